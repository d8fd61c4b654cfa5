//! Where the programs keep their own files.

use std::path::{Path, PathBuf};

use directories::ProjectDirs;
use mads_core::broker::StateFolder;
use mads_core::index::IndexFolder;
use mads_core::settings::DraftStore;

pub const NAME: &str = "MADS Studio";

pub fn of_user() -> Option<ProjectDirs> {
    ProjectDirs::from("", "", NAME)
}

/// The window and the commands share it.
pub fn indexes() -> IndexFolder {
    of_user()
        .map(|it| IndexFolder::at(it.cache_dir().join("index")))
        .unwrap_or_default()
}

/// The one that the window also uses for that settings file.
pub fn state_of_broker(settings: &Path, section: &str) -> Option<StateFolder> {
    let store = DraftStore::new(of_user()?.config_dir(), settings);
    Some(StateFolder::of_file(&store, section))
}

/// Where the alarms record, given the folder with their network's other files.
pub fn alarm_recordings(network: &Path) -> PathBuf {
    const FOLDER: &str = "recordings";
    in_local_data(network, FOLDER).unwrap_or_else(|| network.join(FOLDER))
}

/// Where a broker keeps its journal, if not in its state folder.
pub fn journal_beside(state: Option<&StateFolder>) -> Option<PathBuf> {
    in_local_data(state?.path(), "journals")
}

/// The place for the large files of a folder that is among the user's settings. Those are backed up
/// and, on Windows, copied at each login.
fn in_local_data(folder: &Path, kind: &str) -> Option<PathBuf> {
    let user = of_user()?;
    let place = user.data_local_dir().join(kind).join(folder.file_name()?);
    let is_usual = folder.starts_with(user.config_dir());
    is_usual.then_some(place)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alarms_record_in_the_local_data_folder_and_not_among_the_settings() {
        let user = of_user().unwrap();
        assert_eq!(
            alarm_recordings(&user.config_dir().join("files/abc")),
            user.data_local_dir().join("recordings/abc")
        );
    }

    #[test]
    fn a_journal_goes_there_too_unless_a_state_folder_is_named() {
        let user = of_user().unwrap();
        let usual = StateFolder::at(user.config_dir().join("files/abc"));
        let local = user.data_local_dir().join("journals/abc");
        assert_eq!(journal_beside(Some(&usual)), Some(local));
        assert_eq!(journal_beside(Some(&StateFolder::at("/srv/rig"))), None);
    }
}
