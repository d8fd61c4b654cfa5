//! Asking for a path, and using it.

use std::path::PathBuf;
use std::pin::Pin;
use std::time::{Duration, Instant};

use mads_core::settings::toml_string;

use super::opening::Choice;
use super::{Dialog, Edit, State};
use crate::gui::action::{Action, Purpose};

/// With no desktop portal the dialog "is cancelled" sooner than anybody could have done it.
const FASTEST_CANCEL: Duration = Duration::from_millis(600);

impl State {
    pub(super) fn browse(&mut self, purpose: Purpose) {
        let mut dialog = rfd::AsyncFileDialog::new();
        if let Some(folder) = self
            .hosted()
            .filter(|hosted| !hosted.is_demo())
            .and_then(|h| h.memory.path.parent())
        {
            dialog = dialog.set_directory(folder);
        }
        // macOS makes a dialog only on the main thread. Any thread may wait for it.
        let picked: Pin<Box<dyn Future<Output = Option<rfd::FileHandle>> + Send>> = match purpose {
            Purpose::Open => Box::pin(
                (dialog
                    .add_filter("MADS settings", &["ini", "toml"])
                    .add_filter("All files", &["*"]))
                .pick_file(),
            ),
            Purpose::Create | Purpose::SaveAs => {
                Box::pin(dialog.set_file_name("mads.ini").save_file())
            }
            Purpose::KeyFolder => Box::pin(dialog.pick_folder()),
            Purpose::Setting(ref path) if path.last().is_some_and(|key| key.ends_with("_dir")) => {
                Box::pin(dialog.pick_folder())
            }
            Purpose::Setting(_) => Box::pin(dialog.pick_file()),
        };
        let opened_at: Instant = Instant::now();
        self.jobs
            .run_aside("file dialog", move || match pollster::block_on(picked) {
                Some(file) => Some(Action::Picked(purpose, file.path().to_owned())),
                None => (opened_at.elapsed() < FASTEST_CANCEL)
                    .then(|| Action::ShowDialog(Some(Dialog::TypePath(purpose)))),
            });
    }

    pub(super) fn use_path(&mut self, purpose: Purpose, path: PathBuf) {
        match purpose {
            Purpose::Open => self.prepare_file(path, Choice::Picked),
            Purpose::Create => self.prepare_file(path, Choice::Created),
            Purpose::SaveAs => self.save_copy(path),
            Purpose::KeyFolder => self.use_key_folder(path),
            Purpose::Setting(key) => {
                self.edit(Edit::Set(key, toml_string(&path.to_string_lossy(), None)))
            }
        }
    }
}
