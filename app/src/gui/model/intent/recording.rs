//! What can be asked about recordings, their notes, and runs.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use mads_core::bag::Note;
use mads_core::file::IfExists;
use mads_core::store::SourceId;

use crate::gui::model::preferences::RunChoices;

#[derive(Clone, Debug, PartialEq)]
pub enum NotesIntent {
    Add(SourceId, Note),
    /// Only one that is stored beside a recording can be taken back.
    Remove(SourceId, Note),
}

#[derive(Clone, Debug, PartialEq)]
pub enum RecordingIntent {
    Start {
        source: SourceId,
        path: PathBuf,
        if_exists: IfExists,
    },
    /// Records a run in this folder, under its own name.
    Keep(SourceId, PathBuf),
    Stop(SourceId),
    /// Records the trial that began at `start` in this folder, until it ends.
    KeepTrial {
        source: SourceId,
        start: f64,
        folder: PathBuf,
        stem: String,
    },
    /// Writes the messages that arrived in a span as a bag, or as MCAP.
    Cut {
        source: SourceId,
        span: RangeInclusive<f64>,
        path: PathBuf,
        if_exists: IfExists,
    },
    /// Publishes an open recording on another source's network, from this time on.
    Replay {
        recording: SourceId,
        to: SourceId,
        from: f64,
        options: ReplayOptions,
        /// The topics that controls send on, which are left out.
        commands: Vec<String>,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ReplayOptions {
    /// It begins again at its end, until it is cancelled.
    pub loops: bool,
    /// Each message's `timestamp` and `timecode` are moved to now.
    pub restamps: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RunsIntent {
    /// For the runs that this source announces.
    Choose(SourceId, RunChoices),
    /// Records each of them in this folder. With none, it stops doing so.
    Keep(SourceId, Option<PathBuf>),
    /// Reads the folders of recorded runs again.
    ListRecorded,
    Export {
        source: SourceId,
        path: PathBuf,
        if_exists: IfExists,
    },
}
