//! The file of notes beside a recording.

use std::io;
use std::path::Path;

use mads_core::bag::Note;
use mads_core::store::SourceId;

use crate::gui::kit::format;
use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::SourcesIntent;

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
