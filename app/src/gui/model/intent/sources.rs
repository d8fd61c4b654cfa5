//! What can be asked of a source.

use mads_core::bag::Note;
use mads_core::store::SourceId;
use mads_core::wire::Format;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PlaybackIntent {
    Seek(f64),
    Play(bool),
    Speed(f64),
}

#[derive(Clone, Debug, PartialEq)]
pub enum SourcesIntent {
    /// Narrows it to these subscriptions, or widens it to everything if there are none.
    Watch(SourceId, Vec<String>),
    /// Says what each message's last frame is, or with none that it is from MADS.
    Declare(SourceId, Option<Format>),
    /// The system's key store has its edit password now.
    NotePasswordStored(SourceId),
    Clear(SourceId),
    Close(SourceId),
    /// Opens the exchange of that name on the same server.
    OpenRun(SourceId, String),
    Playback(SourceId, PlaybackIntent),
    /// These are stored beside that recording.
    ShowNotes(SourceId, Vec<Note>),
    SetHistoryMib(usize),
}
