//! The topics that MADS itself uses, and which of them are not passed on unasked.

use std::collections::HashSet;

/// Remote-control commands. Agents subscribe to it by themselves.
pub const CONTROL: &str = "control";
/// Where every agent reports its start-up and shutdown.
pub const AGENT_EVENT: &str = "agent_event";
/// The logger's report, each second, of whether it is paused.
pub(crate) const LOGGER_STATUS: &str = "logger_status";
/// Free-form notes, and the logger's pause switch.
pub const METADATA: &str = "metadata";
/// Clock synchronisation. Subscribing agents subscribe to it by themselves.
pub const CLOCKSYNC: &str = "clocksync";
/// The broker's table of subscriptions, if `subscription_table` is on.
pub(crate) const SUBSCRIPTIONS: &str = "subscriptions";
/// Where agents publish their settings when they are told to.
const INFO: &str = "info";

/// The keys of an `agent_event` that hold the agent's settings, and so its passwords.
pub(crate) const SETTINGS_KEYS: [&str; 2] = ["settings", "modified_settings"];

/// Each topic, and its rule for a recording, a replay and a bridge.
#[rustfmt::skip]
const TABLE: [(&str, [Rule; 3]); 7] = {
    use Rule::{LeaveOut, LeaveOutWithSubtopics as LeaveOutAll, Pass, RemoveSettings};
    [
        (CONTROL,       [LeaveOut,       LeaveOutAll, LeaveOutAll]),
        (METADATA,      [LeaveOut,       LeaveOutAll, LeaveOut]),
        (INFO,          [LeaveOut,       LeaveOut,    LeaveOut]),
        (AGENT_EVENT,   [RemoveSettings, LeaveOutAll, LeaveOutAll]),
        (CLOCKSYNC,     [Pass,           LeaveOutAll, LeaveOutAll]),
        (LOGGER_STATUS, [Pass,           Pass,        Pass]),
        (SUBSCRIPTIONS, [Pass,           Pass,        Pass]),
    ]
};

/// A way of passing messages on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Recording,
    Replay,
    Bridge,
}

/// What becomes of the messages on a topic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    Pass,
    /// They pass without [`SETTINGS_KEYS`].
    RemoveSettings,
    LeaveOut,
    /// Such as `control/valve` too, which a plugin may obey.
    LeaveOutWithSubtopics,
}

/// The table's rules for one purpose, less the topics that the user has named.
#[derive(Clone, Debug)]
pub(crate) struct ReservedTopics {
    purpose: Purpose,
    named: HashSet<Vec<u8>>,
}

impl ReservedTopics {
    pub(crate) fn new(purpose: Purpose, subscriptions: &[String]) -> Self {
        let named = subscriptions
            .iter()
            .map(|text| text.as_bytes().to_vec())
            .collect();
        Self { purpose, named }
    }

    pub(crate) fn rule(&self, topic: &[u8]) -> Rule {
        let first_level = topic
            .split(|byte| b"/.".contains(byte))
            .next()
            .unwrap_or_default();
        let Some((_, rules)) = TABLE
            .iter()
            .find(|(name, _)| name.as_bytes() == first_level)
        else {
            return Rule::Pass;
        };
        let rule = rules[self.purpose as usize];
        let applies = topic == first_level || rule == Rule::LeaveOutWithSubtopics;
        let is_named = self.named.contains(topic) || self.named.contains(first_level);
        if applies && !is_named {
            rule
        } else {
            Rule::Pass
        }
    }

    pub(crate) fn leaves_out(&self, topic: &[u8]) -> bool {
        matches!(
            self.rule(topic),
            Rule::LeaveOut | Rule::LeaveOutWithSubtopics
        )
    }
}

/// The topics that MADS itself publishes on.
pub fn reserved() -> impl Iterator<Item = &'static str> + Clone {
    TABLE.iter().map(|(name, _)| *name)
}

/// Whether MADS itself publishes on it.
pub fn is_reserved(topic: &str) -> bool {
    reserved().any(|name| name == topic)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(purpose: Purpose, named: &[&str], left_out: &[&str]) {
        let named: Vec<String> = named.iter().map(ToString::to_string).collect();
        let rules = ReservedTopics::new(purpose, &named);
        let topics = reserved().chain(["control/valve", "controller", "info.kernel"]);
        let found: Vec<&str> = topics
            .filter(|it| rules.leaves_out(it.as_bytes()))
            .collect();
        assert_eq!(found, left_out);
    }

    #[test]
    fn commands_and_settings_are_passed_on_only_by_name() {
        let all = [
            "control",
            "metadata",
            "info",
            "agent_event",
            "clocksync",
            "control/valve",
        ];
        check(Purpose::Recording, &["", "c", "#"], &all[..3]);
        check(Purpose::Replay, &[], &all);
        check(Purpose::Bridge, &[], &all);
        check(Purpose::Bridge, &["control"], &all[1..5]);
        check(Purpose::Recording, &["info", "metadata"], &["control"]);
    }
}
