//! Everything that can be asked of the window's state, by a view, a key or a finished job.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;

use eframe::egui::{ColorImage, Rect};
use mads_core::amqp::Exchange;
use mads_core::bag::Writer;
use mads_core::broker::Command;
use mads_core::file::IfExists;
use mads_core::health::Check;
use mads_core::keys::{NamedKey, PublicKey};
use mads_core::settings::{Endpoint, StoredText as Snapshot};
use mads_core::store::SourceId;
use mads_core::wire::Encoding;
use mads_core::{Progress, Value};

use super::board::{Board, Change, Trace};
use super::dock::Pane;
use super::preferences::{SavedConnection, ThemeChoice};
use super::state::{Dialog, Edit, Opening, Selected};
use super::theme::Tone;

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
    /// Shows the cue's pane, which then acts on it.
    Cue(Cue),
    ResetLayout,
    SetTheme(ThemeChoice),

    /// Asks for a path, in the system's dialog if there is one.
    Browse(Purpose),
    Picked(Purpose, PathBuf),
    /// The system's dialog has already asked whether to replace a file that is there.
    Write {
        output: Output,
        path: PathBuf,
        if_exists: IfExists,
    },
    /// The settings files of the MADS installations that were found.
    Installed(Vec<PathBuf>),
    StartDemo,
    Attach(SavedConnection),
    Bind {
        exchange: Box<Exchange>,
        bindings: Vec<String>,
        stores_password: bool,
    },
    /// Drops the remembered connection to this address.
    Forget(String),
    /// It is ready to replace the session or, if it is a guest, to join it.
    Opened(Box<Opening>),
    /// Ends the session, and begins this one if there is one.
    Switch(Option<Box<Opening>>),
    /// The ports of the session before are free.
    Begin(Box<Opening>),
    /// A session could not be prepared, for this reason, or that was cancelled.
    NotOpened(Option<String>),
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

    Select(Selected),
    /// The picture in the selected blob and its full size, or why there is none.
    Previewed(Result<(ColorImage, [u32; 2]), String>),
    Published(String),
    Source(SourceId, SourceAction),
    SetHistoryMib(usize),
    Plots(Change),
    UseBoard(Box<Board>),
    /// Saves this part of the window as a picture.
    Photograph(Rect),
    Cancel(Progress),
}

/// A command that only a pane can carry out, from what it alone knows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cue {
    /// Takes the focus.
    Enter(Pane),
    NewAgent,
    FreezeOrFollow,
    /// Multiplies the plots' span of time.
    Zoom(f64),
    /// Moves the plots by this share of their span.
    Pan(f64),
    /// Moves that cursor likewise.
    MoveCursor(usize, f64),
}

impl Cue {
    pub fn pane(self) -> Pane {
        match self {
            Self::Enter(pane) => pane,
            Self::NewAgent => Pane::Settings,
            _ => Pane::Plots,
        }
    }
}

#[derive(Debug)]
pub enum SourceAction {
    /// Narrows it to these subscriptions, or widens it to everything if there are none.
    Watch(Vec<String>),
    Clear,
    Close,
    Publish {
        topic: String,
        payload: Value,
        encoding: Encoding,
    },
    /// The file for its recording has been made.
    Record(Box<Writer>, PathBuf),
    StopRecording,
    /// Opens the exchange of that name on the same server.
    OpenRun(String),
    OpenNewRuns(bool),
    Playback(PlaybackAction),
}

#[derive(Debug)]
pub enum PlaybackAction {
    Seek(f64),
    Play(bool),
    Speed(f64),
    /// Publishes the recording on another source's network, from this time on.
    Replay {
        to: SourceId,
        from: f64,
    },
}

/// What a new file is to hold.
#[derive(Clone, Debug)]
pub enum Output {
    Text(String),
    /// It can hold passwords, so only its owner may read the file.
    Settings(String),
    Picture(Arc<ColorImage>),
    Recording(SourceId),
    Table(Vec<(Trace, Extent)>),
}

/// How much of a trace is exported.
#[derive(Clone, Debug)]
pub enum Extent {
    Span(RangeInclusive<f64>),
    Held,
    /// Every sample in its recording, as it was sent. For a live source, what is held.
    WholeFile,
}

/// What a path is wanted for.
#[derive(Clone, Debug)]
pub enum Purpose {
    /// Settings, a recording or a layout, by the name's ending.
    Open,
    OpenRecording,
    OpenLayout,
    Create,
    /// A name to suggest for a new file, and its contents.
    Write(String, Output),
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
    /// The news that a job has ended, with any warnings after it.
    pub fn done(text: String, warnings: &[String]) -> Self {
        match warnings {
            [] => Self::Notify(Tone::Good, text),
            _ => Self::Notify(Tone::Warning, format!("{text} {}", warnings.join(" "))),
        }
    }

    /// Asks where to save a text.
    pub fn save_text(name: &str, text: String) -> Self {
        Self::Browse(Purpose::Write(name.to_owned(), Output::Text(text)))
    }

    pub fn save_copy(settings: String) -> Self {
        Self::Browse(Purpose::Write(
            "mads.ini".to_owned(),
            Output::Settings(settings),
        ))
    }

    pub fn confirmed(self) -> Self {
        Self::Confirmed(Box::new(self))
    }

    pub fn error(error: impl ToString) -> Self {
        Self::Notify(Tone::Error, error.to_string())
    }
}
