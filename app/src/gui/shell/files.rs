//! Asking for a path, and writing a file there.

use std::io;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::time::{Duration, Instant};

use futures_lite::future;
use mads_core::broker::Encryption;
use mads_core::file::{self, Access, IfExists};
use mads_core::settings::{Edit, toml_string};
use mads_core::source::Source;
use mads_core::store::SourceId;

use super::{Dialog, ShellIntent};
use crate::gui::effects::Effects;
use crate::gui::features::broker::BrokerIntent;
use crate::gui::features::plots::{PlotsIntent, Report, TableContents};
use crate::gui::features::recording::RecordingIntent;
use crate::gui::features::runs::RunsIntent;
use crate::gui::features::signals::SignalsIntent;
use crate::gui::intent::Intent;
use crate::gui::kit::theme::Tone;
use crate::gui::session::SessionIntent;

/// Without a desktop portal, the dialog reports a cancellation sooner than a person could cancel.
const FASTEST_CANCEL: Duration = Duration::from_millis(600);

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

pub struct Files {
    /// Whether the system's file dialogs are used.
    pub(super) has_dialogs: bool,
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
            Self::Open if Source::recording(&path).is_some() => {
                SessionIntent::OpenRecording(path).into()
            }
            Self::Open if is_json => PlotsIntent::OpenLayout(path).into(),
            Self::Open => SessionIntent::OpenFile(path).into(),
            Self::OpenRecording => SessionIntent::OpenRecording(path).into(),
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
            Self::Report(_, report) => PlotsIntent::Report {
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
            Self::KeyFolder => BrokerIntent::UseKeyFolder(path).into(),
            Self::Setting(key) => Edit::Set(key, toml_string(&path.to_string_lossy(), None)).into(),
        }
    }

    pub(super) fn suggested_name(&self) -> Option<&str> {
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

impl Files {
    /// `folder` is where a dialog begins.
    pub fn update(&self, intent: FileIntent, folder: Option<&Path>, effects: &mut Effects) {
        match intent {
            FileIntent::Browse(purpose) if self.has_dialogs => browse(purpose, folder, effects),
            FileIntent::Browse(purpose) => {
                effects.request(ShellIntent::Open(Dialog::TypePath(purpose)))
            }
            FileIntent::Write {
                contents,
                path,
                if_exists,
            } => {
                effects.with_files(move |outbox| match write(&contents, &path, if_exists) {
                    Ok(()) => outbox.notify(Tone::Good, format!("Wrote {}.", path.display())),
                    Err(error) => outbox.notify(
                        Tone::Error,
                        format!("Cannot write {}: {error}", path.display()),
                    ),
                });
            }
        }
    }
}

fn browse(purpose: Purpose, folder: Option<&Path>, effects: &mut Effects) {
    let mut dialog = rfd::AsyncFileDialog::new();
    if let Some(folder) = folder {
        dialog = dialog.set_directory(folder);
    }
    // macOS makes a dialog only on the main thread. Any thread may wait for it.
    let picked: Pin<Box<dyn Future<Output = Option<rfd::FileHandle>> + Send>> = match &purpose {
        // macOS merges all filters, and takes `*` for an extension.
        Purpose::Open if cfg!(target_os = "macos") => Box::pin(dialog.pick_file()),
        Purpose::Open => {
            dialog = dialog.add_filter("MADS settings", &["ini", "toml"]);
            Box::pin(dialog.add_filter("All files", &["*"]).pick_file())
        }
        Purpose::OpenRecording => {
            Box::pin(dialog.add_filter("MADS recordings", &["bag"]).pick_file())
        }
        Purpose::OpenLayout => {
            Box::pin(dialog.add_filter("Layouts of plots", &["json"]).pick_file())
        }
        Purpose::UseSignals => Box::pin(dialog.add_filter("Signals", &["toml"]).pick_file()),
        Purpose::Create => Box::pin(named(dialog, "mads.ini").save_file()),
        Purpose::Write(name, _)
        | Purpose::Record(name, _)
        | Purpose::Export(name, _)
        | Purpose::Report(name, _)
        | Purpose::Cut(name, ..)
        | Purpose::ExportRun(name, _) => Box::pin(named(dialog, name).save_file()),
        Purpose::KeepRuns(_) | Purpose::KeyFolder => Box::pin(dialog.pick_folder()),
        Purpose::Setting(path) if path.last().is_some_and(|key| key.ends_with("_dir")) => {
            Box::pin(dialog.pick_folder())
        }
        Purpose::Setting(_) => Box::pin(dialog.pick_file()),
    };
    let opened_at = Instant::now();
    effects.spawn(move |outbox, cancel| {
        let closed = async {
            cancel.cancelled().await;
            None
        };
        match future::block_on(future::or(picked, closed)) {
            // The system's dialog has already asked whether to replace a file that is there.
            Some(file) => outbox.request(purpose.intent(file.path().to_owned(), IfExists::Replace)),
            None if opened_at.elapsed() < FASTEST_CANCEL => {
                outbox.request(ShellIntent::Open(Dialog::TypePath(purpose)))
            }
            None => {}
        }
    });
}

/// Windows adds an extension to a typed name only if a filter has it.
fn named(dialog: rfd::AsyncFileDialog, name: &str) -> rfd::AsyncFileDialog {
    let extension = name.rsplit('.').next().unwrap_or_default();
    dialog
        .set_file_name(name)
        .add_filter(format!("{} files", extension.to_uppercase()), &[extension])
}

fn write(contents: &Contents, path: &Path, if_exists: IfExists) -> io::Result<()> {
    match contents {
        Contents::Text(text) => file::write(path, text.as_bytes(), if_exists, Access::Usual),
        Contents::Settings(text) => file::write(path, text.as_bytes(), if_exists, Access::Private),
        Contents::Keys(client, keys) => file::write(
            path,
            &keys.folder.bundle(client, &keys.key_name)?,
            if_exists,
            Access::Private,
        ),
    }
}
