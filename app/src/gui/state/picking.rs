//! Asking for a path, and using it.

use std::io::Write as _;
use std::path::PathBuf;
use std::pin::Pin;
use std::time::{Duration, Instant};

use mads_core::settings::{save_atomically, toml_string};

use super::memory::Choice;
use super::{Dialog, Edit, State};
use crate::gui::action::{Action, Purpose};
use crate::gui::theme::Tone;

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
            Purpose::Create => Box::pin(dialog.set_file_name("mads.ini").save_file()),
            Purpose::Write(name, _) => Box::pin(dialog.set_file_name(name).save_file()),
            Purpose::KeyFolder => Box::pin(dialog.pick_folder()),
            Purpose::Setting(ref path) if path.last().is_some_and(|key| key.ends_with("_dir")) => {
                Box::pin(dialog.pick_folder())
            }
            Purpose::Setting(_) => Box::pin(dialog.pick_file()),
        };
        let opened_at: Instant = Instant::now();
        self.jobs
            .run_aside("file dialog", move || match pollster::block_on(picked) {
                Some(file) => Some(match purpose {
                    Purpose::Write(_, contents) => Action::WriteFile {
                        path: file.path().to_owned(),
                        contents,
                        may_replace: true,
                    },
                    other => Action::Picked(other, file.path().to_owned()),
                }),
                None => (opened_at.elapsed() < FASTEST_CANCEL)
                    .then(|| Action::ShowDialog(Some(Dialog::TypePath(purpose)))),
            });
    }

    pub(super) fn write_file(&mut self, path: PathBuf, contents: String, may_replace: bool) {
        self.jobs.run(move || {
            let written = if may_replace {
                save_atomically(&path, contents.as_bytes())
            } else {
                std::fs::File::create_new(&path)
                    .and_then(|mut file| file.write_all(contents.as_bytes()))
            };
            Some(match written {
                Ok(()) => Action::Notify(Tone::Good, format!("Wrote {}.", path.display())),
                Err(error) => Action::error(format!("Cannot write {}: {error}", path.display())),
            })
        });
    }

    pub(super) fn use_path(&mut self, purpose: Purpose, path: PathBuf) {
        match purpose {
            Purpose::Open => self.prepare_file(path, Choice::Picked),
            Purpose::Create => self.prepare_file(path, Choice::Created),
            Purpose::Write(_, contents) => self.write_file(path, contents, false),
            Purpose::KeyFolder => self.use_key_folder(path),
            Purpose::Setting(key) => {
                self.edit(Edit::Set(key, toml_string(&path.to_string_lossy(), None)))
            }
        }
    }
}
