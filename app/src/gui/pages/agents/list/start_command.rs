//! The command line that starts an agent, as far as its section tells.

use mads_core::broker::Status;
use mads_core::settings::Agent;

/// The agents that come with MADS, and are started by their own names.
const BUILT_IN: [&str; 7] = [
    "bridge",
    "dealer",
    "feedback",
    "logger",
    "perf_assess",
    "play",
    "record",
];

/// Words in capitals are for the user to fill in. `key_flags` are those for an encrypted network.
pub fn start_command(
    name: &str,
    section: Option<&Agent>,
    status: &Status,
    key_flags: Option<String>,
) -> Option<String> {
    let uri = &status.settings_uris.first()?.uri;
    let program = if BUILT_IN.contains(&name) {
        name.to_owned()
    } else {
        let kind = match section {
            Some(agent)
                if !agent.subscriptions.is_empty()
                    && agent.declares_topic
                    && agent.publishes.is_some() =>
            {
                "filter"
            }
            Some(agent) if !agent.subscriptions.is_empty() => "sink",
            _ => "source",
        };
        let has_attachment = status
            .served
            .as_ref()
            .is_some_and(|it| it.get(&[name, "attachment"]).is_some());
        format!(
            "{kind}{} -n {}",
            if has_attachment { "" } else { " PLUGIN" },
            shlex::try_quote(name).ok()?
        )
    };
    let keys = key_flags
        .map(|flags| format!(" {flags}"))
        .unwrap_or_default();
    Some(format!(
        "mads {program} -s {}{keys}",
        shlex::try_quote(&uri.to_string()).ok()?
    ))
}

#[cfg(test)]
mod tests {
    use mads_core::broker::SettingsUri;
    use mads_core::settings::{Endpoint, Routing, Settings};

    use super::*;

    #[test]
    fn the_kind_follows_the_section_and_a_name_stays_one_word() {
        let served = Settings::parse("[logger]\n['a; b']\nsub_topic = ['x']\n[pid]\nsub_topic = ['x']\npub_topic = 'y'\nattachment = 'p'").unwrap();
        let routing = Routing::of(&served);
        let uri = SettingsUri {
            uri: Endpoint::tcp("pi", 9092),
            label: String::new(),
        };
        let status = Status {
            served: Some(served),
            settings_uris: vec![uri],
            ..Status::default()
        };
        let commands = Vec::from_iter(
            routing
                .agents
                .iter()
                .map(|it| start_command(&it.name, Some(it), &status, None).unwrap()),
        );
        assert_eq!(
            commands,
            [
                "mads logger -s tcp://pi:9092",
                "mads sink PLUGIN -n 'a; b' -s tcp://pi:9092",
                "mads filter -n pid -s tcp://pi:9092"
            ]
        );
    }
}
