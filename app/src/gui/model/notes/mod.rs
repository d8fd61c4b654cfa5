//! Notes about a moment. A network gets one as an event, and a recording in a file beside it.

use mads_core::bag::Note;
use mads_core::topic::AGENT_EVENT;

use crate::gui::kit::theme::Tone;
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::{NotesIntent, Outgoing, PublishIntent};
use crate::gui::model::sources::{AGENT_NAME, Sources, with_notes_file};

pub fn update(intent: NotesIntent, broker: &BrokerModel, sources: &Sources, effects: &mut Effects) {
    let is_added = matches!(intent, NotesIntent::Add(..));
    let (NotesIntent::Add(id, note) | NotesIntent::Remove(id, note)) = intent;
    let Some(source) = sources.get(&id) else {
        return;
    };
    let Some(playback) = source.playback() else {
        let encoding = broker.encoding_on(source);
        return effects.request(PublishIntent::Send(Outgoing {
            to: id,
            topic: AGENT_EVENT.to_owned(),
            payload: note.event(AGENT_NAME),
            encoding,
        }));
    };
    let Some(path) = playback.recording.location().path() else {
        return effects.notify(
            Tone::Error,
            "Notes are kept beside a file, and this recording has none.",
        );
    };
    let change = move |notes: &mut Vec<Note>| {
        notes.retain(|it| *it != note);
        notes.extend(is_added.then(|| note.clone()));
    };
    with_notes_file(
        id,
        path,
        move |path| Note::change_beside(path, change),
        effects,
    );
}
