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
    /// Works out what a save would change, and goes on to `Commit`.
    Save,
    /// Saves the text that was reviewed.
    Commit(Box<Review>),
    SaveAndQuit,
    /// Moves the broker to every interface or to loopback, saves, and relaunches.
    OpenToNetwork(bool),
    /// Drops the unsaved edits, and the copy of them that is kept against a crash.
    DiscardDraft,
}
