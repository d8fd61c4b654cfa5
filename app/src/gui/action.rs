//! Everything that can be asked of the window's state, by a view, a key or a finished job.

use std::path::PathBuf;

use mads_core::broker::Command;
use mads_core::doctor::Check;
use mads_core::keys::{KeyFolder, NamedKey, PublicKey};
use mads_core::settings::Endpoint;
use mads_core::source::Address;
use mads_core::store::Field;
use mads_core::topic::Topic;

use super::dock::Pane;
use super::preferences::ThemeChoice;
use super::state::{Dialog, Edit, Opening};
use super::theme::Tone;
use super::vault::Snapshot;

#[derive(Debug)]
pub enum Action {
    /// Skips the question that the action would otherwise raise.
    Confirmed(Box<Action>),
    /// One after the other.
    Sequence(Vec<Action>),
    ShowDialog(Option<Dialog>),
    /// Chooses among the answers of the question on show.
    Answer(usize),
    Notify(Tone, String),
    DismissNotice(String),
    ShowPane(Pane),
    ResetLayout,
    SetTheme(ThemeChoice),

    /// Asks for a path, in the system's dialog if there is one.
    Browse(Purpose),
    Picked(Purpose, PathBuf),
    /// The system's dialog has already asked whether to replace a file that is there.
    WriteFile {
        path: PathBuf,
        contents: String,
        may_replace: bool,
    },
    StartDemo,
    /// With the folder, our key's name and the broker's, if the network is encrypted.
    Attach(Address, Option<(KeyFolder, String, String)>),
    /// Ends the session, and begins this one if there is one.
    Switch(Option<Box<Opening>>),
    /// The ports of the session before are free.
    Begin(Box<Opening>),
    /// A session could not be prepared, for this reason.
    NotOpened(String),
    Quit,
    /// Quits, and leaves `mads-broker` running in the window's place.
    HandOver,

    Broker(Command),
    /// Notes that the user knows the broker to listen beyond this computer.
    AllowListeningWidely,
    NextUri,
    /// A broker answers at the address that ours could not bind.
    RivalFound(Endpoint),
    OverflowsSeen,
    /// Listens on every interface, or on loopback only.
    OpenToNetwork(bool),
    /// Sends a `control` command to every agent.
    Control(&'static str),
    PauseLogger(bool),
    RunDoctor,
    /// The findings for the session of that number.
    DoctorDone(u64, Vec<Check>),
    Keys(KeyAction),

    Edit(Edit),
    /// Saves the settings and, if that works, goes on to the other action.
    Save(Option<Box<Action>>),
    /// This text is on disk now.
    Saved(String),
    /// The file was found to hold this instead of what was loaded.
    ChangedOnDisk(String),
    /// Forgets the copy of the unsaved edits that is kept against a crash.
    DiscardDraft,
    /// The earlier texts of the settings file, the latest first.
    Versions(Vec<Snapshot>),
    /// Shows the form of this section.
    OpenSection(String),

    SelectTopic(Topic),
    /// Plots a field, or takes it off its plot.
    TogglePlot(Field),
    ClearPlots,
}

/// What a path is wanted for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Purpose {
    Open,
    Create,
    /// A new file with these contents, and a name to suggest for it.
    Write(&'static str, String),
    KeyFolder,
    /// The value of this key of the settings.
    Setting(Vec<String>),
}

#[derive(Debug)]
pub enum KeyAction {
    /// Makes the broker's pair if there is none, and restarts with or without encryption.
    Encrypt(bool),
    /// The keys are ready for that.
    Restart {
        encrypted: bool,
    },
    /// Authorises that public key, or makes a new pair.
    AddClient(String, Option<PublicKey>),
    Revoke(NamedKey),
    /// Reads the folder again.
    Refresh,
    /// What the folder holds.
    Listed(Vec<Result<NamedKey, String>>),
}

impl Action {
    pub fn confirmed(self) -> Self {
        Self::Confirmed(Box::new(self))
    }

    pub fn error(error: impl ToString) -> Self {
        Self::Notify(Tone::Error, error.to_string())
    }
}
