//! Notes about a moment. A network gets one as an event, and a recording in a file beside it.

mod view;

use std::io;
use std::path::Path;

use mads_core::bag::Note;
use mads_core::store::SourceId;
use mads_core::topic::AGENT_EVENT;
pub use view::note_ui;

use crate::gui::effects::Effects;
use crate::gui::features::broker::BrokerModel;
use crate::gui::features::publish::{Outgoing, PublishIntent};
use crate::gui::features::sources::{AGENT_NAME, Sources, SourcesIntent};
use crate::gui::kit::theme::Tone;

#[derive(Clone, Debug, PartialEq)]
pub enum NotesIntent {
    Add(SourceId, Note),
    /// Only one that is stored beside a recording can be taken back.
    Remove(SourceId, Note),
}

pub fn update(intent: NotesIntent, broker: &BrokerModel, sources: &Sources, effects: &mut Effects) {
    let is_added = matches!(intent, NotesIntent::Add(..));
    let (NotesIntent::Add(id, note) | NotesIntent::Remove(id, note)) = intent;
    let Some(source) = sources.get(&id) else {
        return;
    };
    let Some(playback) = source.playback() else {
        let encoding = source.encoding(broker);
        return effects.request(PublishIntent::Send(Outgoing {
            to: id,
            topic: AGENT_EVENT.to_owned(),
            payload: note.event(AGENT_NAME),
            encoding,
        }));
    };
    let change = move |notes: &mut Vec<Note>| {
        notes.retain(|it| *it != note);
        notes.extend(is_added.then(|| note.clone()));
    };
    with_file(
        id,
        playback.recording.path(),
        move |path| Note::change_beside(path, change),
        effects,
    );
}

/// Reads those that are stored beside a recording.
pub fn load(id: SourceId, recording: &Path, effects: &mut Effects) {
    with_file(id, recording, Note::read_beside, effects);
}

fn with_file(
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
                "Cannot use the notes in {}: {error}.",
                Note::file_beside(&path).display()
            ),
        ),
    });
}
