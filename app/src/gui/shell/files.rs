//! Asking for a path, and writing a file there.

use std::io;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::time::{Duration, Instant};

use futures_lite::future;
use mads_core::file::{self, Access, IfExists};
use mads_core::recording::Location;

use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::{Contents, Dialog, FileIntent, Purpose, ShellIntent};

/// Without a desktop portal, the dialog reports a cancellation sooner than a person could cancel.
const FASTEST_CANCEL: Duration = Duration::from_millis(600);

/// The paths that a dialog ends with.
type Picked = Pin<Box<dyn Future<Output = Vec<PathBuf>> + Send>>;

pub struct Files {
    /// Whether the system's file dialogs are used.
    pub(super) has_dialogs: bool,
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
    let picked: Picked = match &purpose {
        // macOS merges all filters, and takes `*` for an extension.
        Purpose::Open if cfg!(target_os = "macos") => one(dialog.pick_file()),
        Purpose::Open => {
            dialog = dialog.add_filter("MADS settings", &["ini", "toml"]);
            one(dialog.add_filter("All files", &["*"]).pick_file())
        }
        Purpose::OpenRecording => {
            let extensions = Vec::from_iter(Location::extensions());
            let files = dialog.add_filter("Recordings", &extensions).pick_files();
            Box::pin(async { files.await.iter().flatten().map(PathBuf::from).collect() })
        }
        Purpose::OpenLayout => one(dialog.add_filter("Layouts of plots", &["json"]).pick_file()),
        Purpose::UseSignals => one(dialog.add_filter("Signals", &["toml"]).pick_file()),
        Purpose::Create => one(named(dialog, "mads.ini").save_file()),
        Purpose::Write(name, _)
        | Purpose::Record(name, _)
        | Purpose::Export(name, _)
        | Purpose::Report(name, _)
        | Purpose::Cut(name, ..)
        | Purpose::ExportRun(name, _) => one(named(dialog, name).save_file()),
        Purpose::OpenFolder | Purpose::KeepRuns(_) | Purpose::KeepTrials | Purpose::KeyFolder => {
            one(dialog.pick_folder())
        }
        Purpose::Setting(path) if path.last().is_some_and(|key| key.ends_with("_dir")) => {
            one(dialog.pick_folder())
        }
        Purpose::Setting(_) => one(dialog.pick_file()),
    };
    let opened_at = Instant::now();
    effects.spawn(move |outbox, cancel| {
        let closed = async {
            cancel.cancelled().await;
            Vec::new()
        };
        let paths = future::block_on(future::or(picked, closed));
        match &paths[..] {
            [] if opened_at.elapsed() < FASTEST_CANCEL => {
                outbox.request(ShellIntent::Open(Dialog::TypePath(purpose)))
            }
            // The system's dialog has already asked whether to replace a file that is there.
            [path] => outbox.request(purpose.intent(path.clone(), IfExists::Replace)),
            _ => purpose
                .intents(paths)
                .into_iter()
                .for_each(|it| outbox.request(it)),
        }
    });
}

fn one(file: impl Future<Output = Option<rfd::FileHandle>> + Send + 'static) -> Picked {
    Box::pin(async { file.await.iter().map(PathBuf::from).collect() })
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
