//! What can be asked about the settings file.

use derive_more::From;
use mads_core::settings::Edit;
use mads_core::settings::review::DiffLine;

use super::rejected::Rejected;

/// A change of the file, and what it would do.
#[derive(Clone, Debug, PartialEq)]
pub struct Review {
    pub saved: String,
    pub text: String,
    pub diff: Vec<DiffLine>,
    pub effects: Vec<String>,
    /// An edit that is in `text`, but not yet in the draft.
    pub proposal: Option<Edit>,
}

#[derive(Clone, Debug, PartialEq, From)]
pub enum SettingsIntent {
    #[from]
    Edit(Edit),
    /// Keeps an entry that cannot go into the file.
    Reject(Rejected),
    DropRejected(Rejected),
    /// Shows the form of this section.
    OpenSection(String),
    /// Shows this line of the text.
    OpenLine(usize),
    /// As `Save`, with one more edit. That is made only if the save is agreed to.
    Propose(Edit),
    /// Works out what a save would change, and goes on to `Commit`.
    Save,
    /// Saves the text that was reviewed.
    Commit(Box<Review>),
    SaveAndQuit,
    /// Moves the broker to every interface or to loopback, saves, and relaunches.
    OpenToNetwork(bool),
    /// Turns the broker's journal on or off, saves, and relaunches.
    KeepJournal(bool),
    /// Drops the unsaved edits, and the copy of them that is kept against a crash.
    DiscardDraft,
}
