//! Where the programs keep their own files.

use directories::ProjectDirs;
use mads_core::index::IndexFolder;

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
