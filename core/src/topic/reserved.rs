//! The topics that MADS itself uses, and which of them are not passed on unasked.

use std::collections::{BTreeMap, HashSet};

use super::Topic;
use crate::text::counted;

/// Remote-control commands. Agents subscribe to it by themselves.
pub const CONTROL: &str = "control";
/// Where every agent reports its start-up and shutdown.
pub const AGENT_EVENT: &str = "agent_event";
/// The logger's report, each second, of whether it is paused.
pub(crate) const LOGGER_STATUS: &str = "logger_status";
/// Markers of trials, the GPIO agent's data, and the logger's pause switch.
pub const METADATA: &str = "metadata";
/// Clock synchronisation. Subscribing agents subscribe to it by themselves.
pub const CLOCKSYNC: &str = "clocksync";
/// The broker's table of subscriptions, if `subscription_table` is on.
pub(crate) const SUBSCRIPTIONS: &str = "subscriptions";
/// Where agents publish their settings when they are told to.
pub const INFO: &str = "info";

/// The keys of an `agent_event` that hold the agent's settings, and so its passwords.
pub(crate) const SETTINGS_KEYS: [&str; 2] = ["settings", "modified_settings"];

/// Past this many, or this length, topics under a reserved one are counted together.
const MAX_COUNTED_TOPICS: usize = 10;
const MAX_COUNTED_BYTES: usize = 100;

/// Each topic, and its rule for a recording, a replay and a bridge.
#[rustfmt::skip]
const TABLE: [(&str, [Rule; 3]); 7] = {
    use Rule::{LeaveOut, LeaveOutWithSubtopics as LeaveOutAll, Pass, RemoveSettings};
    [
        (CONTROL,       [LeaveOut,       LeaveOutAll, LeaveOutAll]),
        (METADATA,      [Pass,           LeaveOutAll, LeaveOut]),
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

/// The table's rules for one purpose, less the topics that the user has named, and a count of what
/// they have withheld.
#[derive(Clone, Debug)]
pub(crate) struct ReservedTopics {
    purpose: Purpose,
    named: HashSet<Vec<u8>>,
    /// Further topics that are left out.
    commands: Vec<String>,
    withheld: BTreeMap<Topic, usize>,
}

impl ReservedTopics {
    pub(crate) fn new(purpose: Purpose, subscriptions: &[String]) -> Self {
        let named = subscriptions
            .iter()
            .map(|text| text.as_bytes().to_vec())
            .collect();
        Self {
            purpose,
            named,
            commands: Vec::new(),
            withheld: BTreeMap::new(),
        }
    }

    /// Leaves out these topics too.
    pub(crate) fn with_commands(self, commands: Vec<String>) -> Self {
        Self { commands, ..self }
    }

    pub(crate) fn rule(&self, topic: &[u8]) -> Rule {
        if self.commands.iter().any(|it| it.as_bytes() == topic) {
            return Rule::LeaveOut;
        }
        let first_level = first_level_of(topic);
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

    /// Whether a message on that topic is left out, in which case it is counted.
    pub(crate) fn withholds(&mut self, topic: &[u8]) -> bool {
        if !self.leaves_out(topic) {
            return false;
        }
        let first_level = first_level_of(topic);
        let has_room = self.withheld.len() < MAX_COUNTED_TOPICS && topic.len() <= MAX_COUNTED_BYTES;
        let name = if has_room || topic == first_level || self.withheld.contains_key(topic) {
            Topic::from(topic)
        } else {
            Topic::from(&[first_level, b"/#"].concat()[..])
        };
        *self.withheld.entry(name).or_default() += 1;
        true
    }

    /// A sentence that names and counts what has been withheld, if anything has.
    pub(crate) fn warning(&self) -> Option<String> {
        if self.withheld.is_empty() {
            return None;
        }
        let verb = match self.purpose {
            Purpose::Recording => "recorded",
            Purpose::Replay => "published",
            Purpose::Bridge => "relayed",
        };
        let counts: Vec<String> = self
            .withheld
            .iter()
            .map(|(topic, count)| format!("{} on {topic:?}", counted(*count, "message")))
            .collect();
        Some(format!(
            "Reserved topics were not {verb}: {}.",
            counts.join(", ")
        ))
    }
}

fn first_level_of(topic: &[u8]) -> &[u8] {
    let mut levels = topic.split(|byte| b"/.".contains(byte));
    levels.next().unwrap_or_default()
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
        check(Purpose::Recording, &["", "c", "#"], &["control", "info"]);
        check(Purpose::Replay, &[], &all);
        check(Purpose::Bridge, &[], &all);
        check(Purpose::Bridge, &["control"], &all[1..5]);
        check(Purpose::Recording, &["info"], &["control"]);
    }

    #[test]
    fn every_withheld_message_is_counted_however_many_topics_there_are() {
        let mut rules = ReservedTopics::new(Purpose::Replay, &[]);
        assert!(!rules.withholds(b"t"));
        assert_eq!(rules.warning(), None);
        for n in 0..1000 {
            assert!(rules.withholds(format!("control/{n}").as_bytes()));
        }
        assert!(rules.withholds(b"control/0") && rules.withholds(b"info"));
        let warning = rules.warning().unwrap();
        for part in [
            r#"not published: 990 messages on "control/#", 2 messages on "control/0", "#,
            r#"1 message on "control/9", 1 message on "info"."#,
        ] {
            assert!(warning.contains(part), "{warning}");
        }
    }
}
