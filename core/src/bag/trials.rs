//! Trials, which MADS's `marker in` and `marker out` events begin and end.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::Note;
use crate::Value;
use crate::text::excerpt;
use crate::topic::{AGENT_EVENT, METADATA};
use crate::wire::Message;

/// The two ways in which MADS's own programs write a marker.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    /// That of MADSMetadata: on `agent_event`, with a number as `test#`.
    #[default]
    AgentEvent,
    /// That of `tui.plugin`: on `metadata`, with a text as `trial_number`.
    Metadata,
}

/// The start or the stop of a trial.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Marker {
    /// Whether it is `marker in`.
    pub is_start: bool,
    /// How it is written.
    pub dialect: Dialect,
    /// Of the trial. It may be any text, or none.
    pub number: String,
    /// Names and values, such as the operator's.
    pub details: Vec<(String, String)>,
}

/// What lies between two markers.
#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    /// The one that began it.
    pub marker: Marker,
    /// When that arrived.
    pub start: f64,
    /// When the next marker arrived, if one has.
    pub end: Option<f64>,
    /// Whether that was its stop, and not the start of another.
    pub is_stopped: bool,
}

impl Dialect {
    /// The usual one first.
    pub const BOTH: [Self; 2] = [Self::AgentEvent, Self::Metadata];

    /// Where its markers are published.
    pub fn topic(self) -> &'static str {
        match self {
            Self::AgentEvent => AGENT_EVENT,
            Self::Metadata => METADATA,
        }
    }

    pub(super) fn of_topic(topic: &[u8]) -> Option<Self> {
        let mut both = Self::BOTH.into_iter();
        both.find(|it| it.topic().as_bytes() == topic)
    }

    fn number_key(self) -> &'static str {
        match self {
            Self::AgentEvent => "test#",
            Self::Metadata => "trial_number",
        }
    }

    /// The check boxes of its program.
    fn flags(self) -> &'static [&'static str] {
        match self {
            Self::AgentEvent => &["isATest"],
            Self::Metadata => &[
                "test_selected",
                "cn1_selected",
                "cn2_selected",
                "cn3_selected",
            ],
        }
    }
}

impl Marker {
    /// The most details that are read.
    pub const MAX_DETAILS: usize = 16;
    /// The most characters of a detail that are read.
    pub const MAX_DETAIL_CHARS: usize = 200;
    /// The same marker again within this time is a double click, or has been heard in two ways.
    pub const REPEAT_SECONDS: f64 = 1.0;
    /// The texts that both of MADS's programs always send.
    const USUAL_DETAILS: [&str; 4] = ["user", "operator", "operation", "comment"];

    /// There is none for any other kind of event. Details that are empty or false are left out.
    pub(super) fn of(kind: &str, info: &Value, dialect: Dialect) -> Option<Self> {
        let mut marker = Self {
            is_start: match kind {
                "marker in" => true,
                "marker out" => false,
                _ => return None,
            },
            dialect,
            number: String::new(),
            details: Vec::new(),
        };
        for (key, value) in info.entries() {
            let text = match value {
                Value::Null | Value::Bool(false) => continue,
                Value::Text(text) => excerpt(text.trim(), Self::MAX_DETAIL_CHARS),
                other => excerpt(&other.to_string(), Self::MAX_DETAIL_CHARS),
            };
            if key == Dialect::AgentEvent.number_key() || key == Dialect::Metadata.number_key() {
                marker.number = text;
            } else if !text.is_empty() && marker.details.len() < Self::MAX_DETAILS {
                marker.details.push((excerpt(key, 40), text));
            }
        }
        Some(marker)
    }

    /// The payload for its dialect's topic, as from the agent of that name.
    pub fn event(&self, agent: &str) -> Value {
        let number = match (self.dialect, self.number.parse()) {
            (Dialect::AgentEvent, Ok(number)) => Value::Integer(number),
            _ => self.number.as_str().into(),
        };
        let mut info = vec![(self.dialect.number_key(), number)];
        let flags = self.dialect.flags().iter();
        let own = self.details.iter();
        let entries = own
            .map(|(name, text)| (name.as_str(), text.as_str().into()))
            .chain(Self::USUAL_DETAILS.map(|name| (name, "".into())))
            .chain(flags.map(|&name| (name, Value::Bool(false))));
        for (name, value) in entries {
            if info.iter().all(|(known, _)| *known != name) {
                info.push((name, value));
            }
        }
        let kind = if self.is_start {
            "marker in"
        } else {
            "marker out"
        };
        Value::object([
            ("name", agent.into()),
            ("version", crate::PROTOCOL_VERSION.into()),
            ("event", kind.into()),
            ("info", Value::object(info)),
        ])
    }

    /// Such as `Trial 7`.
    pub fn title(&self) -> String {
        format!("Trial {}", self.number).trim_end().to_owned()
    }

    /// Such as `operator: Ada, comment: new tool`.
    pub fn details_in_words(&self) -> String {
        let details = self.details.iter();
        Vec::from_iter(details.map(|(name, text)| format!("{name}: {text}"))).join(", ")
    }

    /// The note of it, had it arrived at that time.
    pub fn at(self, time: f64) -> Note {
        Note {
            time,
            text: self.in_words(),
            marker: Some(self),
        }
    }

    /// A stop has no number in it, since `tui.plugin` sends that of the next trial.
    fn in_words(&self) -> String {
        if !self.is_start {
            "End of trial".to_owned()
        } else if self.details.is_empty() {
            self.title()
        } else {
            format!("{} ({})", self.title(), self.details_in_words())
        }
    }
}

impl Trial {
    /// Those that these notes tell of. The order of the notes counts and not their times, since a
    /// clock may have been set. A stop with no start is ignored.
    pub fn all_in<'a>(notes: impl IntoIterator<Item = &'a Note>) -> Vec<Self> {
        let timed = |note: &'a Note| Some((note.time, note.marker.as_ref()?));
        let mut trials: Vec<Self> = Vec::new();
        for (time, marker) in notes.into_iter().filter_map(timed) {
            if let Some(running) = trials.last_mut().filter(|it| it.end.is_none()) {
                running.end = Some(time);
                running.is_stopped = !marker.is_start;
            }
            if marker.is_start {
                trials.push(Self {
                    marker: marker.clone(),
                    start: time,
                    end: None,
                    is_stopped: false,
                });
            }
        }
        trials
    }

    /// One that has not ended lasts until `present`.
    pub fn span(&self, present: f64) -> RangeInclusive<f64> {
        self.start..=self.end.unwrap_or(present).max(self.start)
    }
}

/// Finds the end of a trial among the messages that follow its start.
#[derive(Debug)]
pub(super) struct TrialEnd {
    start: f64,
    is_passed: bool,
}

impl TrialEnd {
    pub(super) fn after(start: f64) -> Self {
        Self {
            start,
            is_passed: false,
        }
    }

    /// Its stop belongs to it, and the start of another trial does not.
    pub(super) fn includes(&mut self, message: &Message) -> bool {
        if self.is_passed {
            return false;
        }
        let Some(marker) = Note::of(message).and_then(|it| it.marker) else {
            return true;
        };
        let elapsed = (message.received_at() - self.start).abs();
        if marker.is_start {
            self.is_passed = elapsed >= Marker::REPEAT_SECONDS;
            return !self.is_passed;
        }
        self.is_passed = elapsed > 0.0;
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn note(time: f64, topic: &str, json: &str) -> Option<Note> {
        Note::of(&Message::new(time, &[topic, json]))
    }

    #[test]
    fn both_dialects_give_trials() {
        let notes = [
            (0.0, "agent_event", r#"{"event":"marker out"}"#),
            (
                1.0,
                "agent_event",
                r#"{"event":"marker in","info":{"user":"","operator":"Ada","test#":7,"isATest":false}}"#,
            ),
            (2.0, "agent_event", r#"{"event":"marker"}"#),
            (3.0, "agent_event", r#"{"event":"marker out"}"#),
            (4.0, "metadata", r#"{"event":"logging Off","pause":true}"#),
            (
                5.0,
                "metadata",
                r#"{"event":"marker in","info":{"trial_number":"08","cn1_selected":true}}"#,
            ),
            (
                6.0,
                "metadata",
                r#"{"event":"marker out","info":{"trial_number":"9"}}"#,
            ),
            (6.5, "other", r#"{"event":"marker in"}"#),
            (7.0, "metadata", r#"{"event":"marker in"}"#),
            (8.0, "agent_event", r#"{"event":"marker in","info":"x"}"#),
        ];
        let notes = notes.map(|(time, topic, json)| note(time, topic, json));
        let trials = Trial::all_in(notes.iter().flatten());
        let summary = |it: &Trial| {
            let words = it.marker.in_words();
            format!("{words} {:?} {}", it.span(10.0), it.is_stopped)
        };
        assert_eq!(
            Vec::from_iter(trials.iter().map(summary)),
            [
                "Trial 7 (operator: Ada) 1.0..=3.0 true",
                "Trial 08 (cn1_selected: true) 5.0..=6.0 true",
                "Trial 7.0..=8.0 false",
                "Trial 8.0..=10.0 false",
            ]
        );
    }

    #[test]
    fn a_trial_ends_with_its_stop_or_before_the_next_start() {
        for (ending, expected) in [("marker out", 4), ("marker in", 3)] {
            let events = [
                (5.0, "marker in"),
                (5.1, "marker in"),
                (6.0, "marker"),
                (7.0, ending),
                (8.0, "x"),
            ];
            let messages = events.map(|(time, kind)| {
                Message::new(time, &["metadata", &format!(r#"{{"event":"{kind}"}}"#)])
            });
            let mut end = TrialEnd::after(5.0);
            assert_eq!(
                messages.iter().filter(|it| end.includes(it)).count(),
                expected
            );
        }
    }

    #[test]
    fn a_marker_is_written_as_its_dialect_has_it_and_comes_back() {
        for (dialect, number) in [
            (Dialect::AgentEvent, r#""test#":12,"#),
            (Dialect::Metadata, r#""trial_number":"12","#),
        ] {
            let marker = Marker {
                is_start: true,
                dialect,
                number: "12".into(),
                details: vec![("comment".into(), r#"a "b", {c}"#.into())],
            };
            let json = marker.event("studio").to_string();
            assert!(json.contains(number) && json.contains(r#""user":"""#));
            assert_eq!(json.matches("comment").count(), 1);
            let read = note(0.0, dialect.topic(), &json).unwrap();
            assert_eq!(read.marker, Some(marker));
        }
    }
}
