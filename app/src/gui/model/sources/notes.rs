//! Notes that are not among the held messages: beside a recording, or in a broker's journal.

use std::io;
use std::path::Path;

use mads_core::bag::{Marker, Note};
use mads_core::store::SourceId;

use super::{Kind, Sources};
use crate::gui::kit::format;
use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::SourcesIntent;

impl Sources {
    /// With those that only its broker's journal has.
    pub fn all_notes_of(&self, id: &SourceId) -> impl Iterator<Item = &Note> + use<'_> {
        let earlier = self.get(id).into_iter().flat_map(|it| &it.earlier_notes);
        earlier.chain(self.notes_of(id))
    }

    pub(super) fn show_notes(&mut self, id: &SourceId, mut notes: Vec<Note>) {
        if let Some(Kind::Recording(playback)) = self.get_mut(id).map(|it| &mut it.kind) {
            playback.notes = notes;
            return;
        }
        // After an outage, the journal also has those that were heard before it.
        let is_heard = |note: &Note| {
            let is_same = |it: &Note| {
                (it.time - note.time).abs() < Marker::REPEAT_SECONDS && it.text == note.text
            };
            self.notes_of(id).any(is_same)
        };
        notes.retain(|it| !is_heard(it));
        if let Some(source) = self.get_mut(id) {
            source.earlier_notes = notes;
        }
    }
}

/// Reads those that are stored beside a recording.
pub fn load_notes(id: SourceId, recording: &Path, effects: &mut Effects) {
    with_notes_file(id, recording, Note::read_beside, effects);
}

pub fn with_notes_file(
    id: SourceId,
    recording: &Path,
    job: impl FnOnce(&Path) -> io::Result<Vec<Note>> + Send + 'static,
    effects: &mut Effects,
) {
    let path = recording.to_owned();
    effects.with_files(move |outbox| match job(&path) {
        Ok(notes) => outbox.request(SourcesIntent::ShowNotes(id, notes)),
        Err(error) => outbox.notify(
            Tone::Error,
            format!(
                "Cannot use the notes of {}: {error}.",
                format::file_name(&path)
            ),
        ),
    });
}
