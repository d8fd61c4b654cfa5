//! Where the programs keep their own files.

use std::path::Path;
#[cfg(feature = "gui")]
use std::path::PathBuf;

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

/// Where the alarms record, given the folder with their network's other files. Those are among the
/// user's settings, which are backed up and, on Windows, copied at each login.
#[cfg(feature = "gui")]
pub fn alarm_recordings(network: &Path) -> PathBuf {
    const FOLDER: &str = "recordings";
    match (of_user(), network.file_name()) {
        (Some(user), Some(name)) if network.starts_with(user.config_dir()) => {
            user.data_local_dir().join(FOLDER).join(name)
        }
        _ => network.join(FOLDER),
    }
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
}
