//! What people remark about a moment: on a network as MADS's `marker` event, and for a recording
//! in a file beside it.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Dialect, Marker};
use crate::file::{JsonFormat, Owner};
use crate::wire::{self, Message};
use crate::{Value, file};

const FORMAT: JsonFormat = JsonFormat::new("a file of notes", 1);
/// The most notes of one source that are kept.
pub const MAX_NOTES: usize = 5000;
const MAX_TEXT_CHARS: usize = 1000;
const MAX_EVENT_BYTES: usize = 64 << 10;

/// A remark about a moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    /// On the clock of the arrivals.
    pub time: f64,
    /// As it was typed.
    pub text: String,
    /// If it starts or stops a trial.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub marker: Option<Marker>,
}

#[derive(Default, Serialize, Deserialize)]
struct NotesFile {
    version: u64,
    notes: Vec<Note>,
}

impl Note {
    /// The most characters in its text.
    pub const MAX_CHARS: usize = MAX_TEXT_CHARS;

    /// One that is about no trial.
    pub fn new(time: f64, text: String) -> Self {
        Self {
            time,
            text,
            marker: None,
        }
    }

    /// The note that a `marker`, `marker in` or `marker out` event is.
    pub(crate) fn of(message: &Message) -> Option<Self> {
        let dialect = Dialect::of_topic(message.topic())?;
        if message.size() > MAX_EVENT_BYTES {
            return None;
        }
        let event = wire::decode(message).payload.ok()?;
        let kind = event
            .get("event")?
            .as_str()
            .filter(|it| it.starts_with("marker"))?;
        let info = event.get("info").unwrap_or(&Value::Null);
        if let Some(marker) = Marker::of(kind, info, dialect) {
            return Some(marker.at(message.received_at()));
        }
        let text = match info.get("note").unwrap_or(info) {
            Value::Text(text) => text.clone(),
            Value::Null => kind.to_owned(),
            other => format!("{kind} {other}"),
        };
        let time = info
            .get("note")
            .and(info.get("time"))
            .and_then(Value::as_point)
            .filter(|it| it.abs() < 2.5e11);
        Some(Self::new(
            time.unwrap_or(message.received_at()),
            text.chars().take(MAX_TEXT_CHARS).collect(),
        ))
    }

    /// The payload for `agent_event`, as from the agent of that name.
    pub fn event(&self, agent: &str) -> Value {
        let info = Value::object([
            ("note", self.text.as_str().into()),
            ("time", self.time.into()),
        ]);
        Value::object([
            ("name", agent.into()),
            ("version", crate::PROTOCOL_VERSION.into()),
            ("event", "marker".into()),
            ("info", info),
        ])
    }

    /// The file beside a recording that has its notes.
    pub fn file_beside(recording: &Path) -> PathBuf {
        recording.with_added_extension("notes.json")
    }

    /// Those that are stored beside a recording.
    pub fn read_beside(recording: &Path) -> io::Result<Vec<Self>> {
        let stored: Option<NotesFile> = FORMAT.load(&Self::file_beside(recording), Owner::User)?;
        Ok(stored.unwrap_or_default().notes)
    }

    /// Changes those, and gives them as they are then. A file that cannot be read is left alone.
    pub fn change_beside(
        recording: &Path,
        change: impl Fn(&mut Vec<Self>),
    ) -> io::Result<Vec<Self>> {
        let mut stored = NotesFile {
            version: FORMAT.version,
            notes: Vec::new(),
        };
        file::update(&Self::file_beside(recording), || -> io::Result<Vec<u8>> {
            stored.notes = Self::read_beside(recording)?;
            change(&mut stored.notes);
            Ok(serde_json::to_vec_pretty(&stored)?)
        })??;
        Ok(stored.notes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_comes_back_from_its_event_with_its_own_time() {
        let note = Note::new(12.5, "=tool \"3\"".into());
        let of = |json: &str| Note::of(&Message::new(99.0, &["agent_event", json]));
        assert_eq!(of(&note.event("studio").to_string()), Some(note));
        assert_eq!(
            of(r#"{"event":"marker"}"#),
            Some(Note::new(99.0, "marker".into()))
        );
        assert_eq!(of(r#"{"event":"startup"}"#), None);
    }

    #[test]
    fn version_1_opens_whole_and_a_damaged_file_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let bag = folder.path().join("a.bag");
        let file = folder.path().join("a.bag.notes.json");
        std::fs::write(
            &file,
            format!(
                "\u{feff}{}",
                include_str!("../../../tests/fixtures/notes-v1.json")
            ),
        )
        .unwrap();
        let notes = Note::change_beside(&bag, |notes| notes.push(notes[0].clone())).unwrap();
        assert_eq!(
            notes,
            vec![Note::new(1_798_000_000.25, "Utensile nuovo, più corto".into()); 2]
        );
        std::fs::write(&file, "{").unwrap();
        assert!(
            Note::change_beside(&bag, Vec::clear).is_err() && std::fs::read(file).unwrap() == b"{"
        );
    }
}
