//! Tells of the recordings that a window was making when it was killed.

use std::path::{Path, PathBuf};

use mads_core::bag::Ending;

use crate::gui::kit::format;
use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::{Effects, Outbox};
use crate::gui::model::intent::{Banner, SessionIntent, ShellIntent};
use crate::gui::model::preferences::PreferencesFile;
use crate::units;

/// A file is on the list for as long as it is being written.
pub(super) struct Listed {
    path: PathBuf,
    preferences: PreferencesFile,
}

impl Listed {
    pub(super) fn new(path: &Path, effects: &mut Effects) -> Self {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let listed = path.clone();
        effects.remember(move |preferences| _ = preferences.unfinished.insert(listed.clone()));
        Self {
            path,
            preferences: effects.preferences_file().clone(),
        }
    }

    /// It waits for the disk.
    pub(super) fn strike_off(self) {
        // The next start would find the file finished, and strike it off then.
        let _ = self
            .preferences
            .update(|it| _ = it.unfinished.remove(&self.path));
    }
}

/// For the start of a window.
pub fn report_unfinished(effects: &mut Effects) {
    for path in effects.preferences().unfinished.clone() {
        let preferences = effects.preferences_file().clone();
        effects.with_files(move |outbox| {
            match Ending::of(&path) {
                // Another window is making it.
                Ok(Ending::BeingWritten) => return,
                Ok(Ending::Cut) => report(&path, outbox),
                Ok(Ending::Finished) | Err(_) => {}
            }
            Listed { path, preferences }.strike_off();
        });
    }
}

fn report(path: &Path, outbox: &Outbox) {
    let written_at = path.metadata().and_then(|it| it.modified()).ok();
    let when = written_at
        .and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok())
        .map(|time| units::local_time(time.as_secs_f64(), " on %b %-d at %H:%M:%S"));
    let text = format!(
        "{} was cut short{}, because the window did not close properly. What came before is in {}.",
        format::file_name(path),
        when.unwrap_or_default(),
        path.display()
    );
    let open = SessionIntent::OpenRecording(path.into());
    let notice = Banner::new(Tone::Warning, text, [("Open it", open.into())]);
    outbox.request(ShellIntent::Notify(notice));
}
