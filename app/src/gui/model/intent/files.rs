//! Asking for a path, and what is then done with it.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use mads_core::broker::Encryption;
use mads_core::file::IfExists;
use mads_core::recording::Location;
use mads_core::settings::{Edit, toml_string};
use mads_core::store::SourceId;

use super::Intent;
use super::broker::BrokerIntent;
use super::controls::TrialsIntent;
use super::plots::SaveReport;
use super::plots::{PlotsIntent, Report, SignalsIntent, TableContents};
use super::recording::{RecordingIntent, RunsIntent};
use super::session::SessionIntent;

#[derive(Clone, Debug, PartialEq)]
pub enum FileIntent {
    /// Asks for a path, in the system's dialog if there is one.
    Browse(Purpose),
    Write {
        contents: Contents,
        path: PathBuf,
        if_exists: IfExists,
    },
}

/// What a path is wanted for. A new file comes with a name to suggest.
#[derive(Clone, Debug, PartialEq)]
pub enum Purpose {
    /// Settings, a recording or a layout, by the name's ending.
    Open,
    OpenRecording,
    /// A folder whose files are one recording.
    OpenFolder,
    OpenLayout,
    Create,
    Write(String, Contents),
    Record(String, SourceId),
    Export(String, TableContents),
    Report(String, Report),
    /// The messages that arrived from a source in that span.
    Cut(String, SourceId, RangeInclusive<f64>),
    UseSignals,
    ExportRun(String, SourceId),
    /// The folder for the runs that this source announces.
    KeepRuns(SourceId),
    /// The folder for the bags of trials.
    KeepTrials,
    KeyFolder,
    /// The value of this key of the settings.
    Setting(Vec<String>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Contents {
    Text(String),
    /// It can hold passwords, so only its owner may read the file.
    Settings(String),
    /// The files of the client of that name, with its secret key, for a broker with these keys.
    Keys(String, Encryption),
}

impl FileIntent {
    /// Asks where to save a text.
    pub fn save_text(name: &str, text: String) -> Self {
        Self::Browse(Purpose::Write(name.to_owned(), Contents::Text(text)))
    }
}

impl Purpose {
    /// What is to be done with the path.
    pub fn intent(self, path: PathBuf, if_exists: IfExists) -> Intent {
        let is_json = path
            .extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("json"));
        match self {
            Self::Open | Self::OpenRecording if let Some(location) = Location::of_name(&path) => {
                SessionIntent::OpenRecording(location).into()
            }
            Self::Open if is_json => PlotsIntent::OpenLayout(path).into(),
            Self::Open => SessionIntent::OpenFile(path).into(),
            Self::OpenRecording | Self::OpenFolder => {
                SessionIntent::OpenRecording(path.into()).into()
            }
            Self::OpenLayout => PlotsIntent::OpenLayout(path).into(),
            Self::Create => SessionIntent::CreateFile(path).into(),
            Self::Write(_, contents) => FileIntent::Write {
                contents,
                path,
                if_exists,
            }
            .into(),
            Self::Record(_, source) => RecordingIntent::Start {
                source,
                path,
                if_exists,
            }
            .into(),
            Self::Export(_, contents) => PlotsIntent::Export {
                contents,
                path,
                if_exists,
            }
            .into(),
            Self::Report(_, report) => SaveReport {
                report,
                path,
                if_exists,
            }
            .into(),
            Self::Cut(_, source, span) => RecordingIntent::Cut {
                source,
                span,
                path,
                if_exists,
            }
            .into(),
            Self::UseSignals => SignalsIntent::UseFile(Some(path)).into(),
            Self::ExportRun(_, source) => RunsIntent::Export {
                source,
                path,
                if_exists,
            }
            .into(),
            Self::KeepRuns(source) => RunsIntent::Keep(source, Some(path)).into(),
            Self::KeepTrials => TrialsIntent::Keep(Some(path)).into(),
            Self::KeyFolder => BrokerIntent::UseKeyFolder(path).into(),
            Self::Setting(key) => Edit::Set(key, toml_string(&path.to_string_lossy(), None)).into(),
        }
    }

    /// What is to be done with files that are opened together. Their recordings are one.
    pub fn intents(self, paths: Vec<PathBuf>) -> Vec<Intent> {
        let (recordings, others): (Vec<_>, Vec<_>) = paths
            .into_iter()
            .partition(|path| Location::of_name(path).is_some());
        let others = others
            .into_iter()
            .map(|path| self.clone().intent(path, IfExists::Refuse));
        let recording = Location::of_paths(recordings).map(SessionIntent::OpenRecording);
        recording
            .map(Intent::from)
            .into_iter()
            .chain(others)
            .collect()
    }

    pub fn suggested_name(&self) -> Option<&str> {
        match self {
            Self::Write(name, _)
            | Self::Record(name, _)
            | Self::Export(name, _)
            | Self::Report(name, _)
            | Self::Cut(name, ..)
            | Self::ExportRun(name, _) => Some(name),
            _ => None,
        }
    }
}
