//! Asking for a path, and using it.

use std::path::PathBuf;
use std::pin::Pin;
use std::time::{Duration, Instant};

use mads_core::file::{self, Access, IfExists};
use mads_core::settings::toml_string;
use mads_core::source::Source;

use super::exporting::png;
use super::memory::Choice;
use super::{Dialog, Edit, State};
use crate::gui::action::{Action, Output, Purpose};
use crate::gui::theme::Tone;

/// With no desktop portal the dialog "is cancelled" sooner than anybody could have done it.
const FASTEST_CANCEL: Duration = Duration::from_millis(600);

impl State {
    pub(super) fn browse(&mut self, purpose: Purpose) {
        if self.args.no_file_dialogs {
            self.dialog = Some(Dialog::TypePath(purpose));
            return;
        }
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
            Purpose::OpenRecording => {
                Box::pin(dialog.add_filter("MADS recordings", &["bag"]).pick_file())
            }
            Purpose::OpenLayout => {
                Box::pin(dialog.add_filter("Layouts of plots", &["json"]).pick_file())
            }
            Purpose::Create => Box::pin(dialog.set_file_name("mads.ini").save_file()),
            Purpose::Write(ref name, _) => Box::pin(dialog.set_file_name(name).save_file()),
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
                    Purpose::Write(_, output) => Action::Write {
                        path: file.path().to_owned(),
                        output,
                        if_exists: IfExists::Replace,
                    },
                    other => Action::Picked(other, file.path().to_owned()),
                }),
                None => (opened_at.elapsed() < FASTEST_CANCEL)
                    .then(|| Action::ShowDialog(Some(Dialog::TypePath(purpose)))),
            });
    }

    pub(super) fn write(&mut self, output: Output, path: PathBuf, if_exists: IfExists) {
        match output {
            Output::Text(text) => {
                self.write_file(path, if_exists, Access::Usual, || Ok(text.into_bytes()))
            }
            Output::Settings(text) => {
                self.write_file(path, if_exists, Access::Private, || Ok(text.into_bytes()))
            }
            Output::Picture(picture) => {
                self.write_file(path, if_exists, Access::Usual, move || png(&picture))
            }
            Output::Recording(source) => self.create_recording(source, path, if_exists),
            Output::Table(traces) => self.export(traces, path, if_exists),
        }
    }

    fn write_file(
        &mut self,
        path: PathBuf,
        if_exists: IfExists,
        access: Access,
        contents: impl FnOnce() -> std::io::Result<Vec<u8>> + Send + 'static,
    ) {
        self.jobs.run(move || {
            let written =
                contents().and_then(|bytes| file::write(&path, &bytes, if_exists, access));
            Some(match written {
                Ok(()) => Action::Notify(Tone::Good, format!("Wrote {}.", path.display())),
                Err(error) => Action::error(format!("Cannot write {}: {error}", path.display())),
            })
        });
    }

    pub(super) fn use_path(&mut self, purpose: Purpose, path: PathBuf) {
        match purpose {
            Purpose::Open if Source::recording(&path).is_some() => self.prepare_recording(path),
            Purpose::Open
                if path
                    .extension()
                    .is_some_and(|it| it.eq_ignore_ascii_case("json")) =>
            {
                self.read_layout(path)
            }
            Purpose::Open => self.prepare_file(path, Choice::Picked),
            Purpose::OpenRecording => self.prepare_recording(path),
            Purpose::OpenLayout => self.read_layout(path),
            Purpose::Create => self.prepare_file(path, Choice::Created),
            Purpose::Write(_, output) => self.write(output, path, IfExists::Refuse),
            Purpose::KeyFolder => self.use_key_folder(path),
            Purpose::Setting(key) => {
                self.edit(Edit::Set(key, toml_string(&path.to_string_lossy(), None)))
            }
        }
    }
}
