//! What both the window and `mads-broker` know of the window's preferences.

use std::path::{Path, PathBuf};

use mads_core::broker::Encryption;
use mads_core::file::{JsonFormat, Owner, Unusable};
use mads_core::keys::KeyFolder;
use serde::Deserialize;

pub const FILE_NAME: &str = "studio.json";

pub const FORMAT: JsonFormat = JsonFormat {
    may_omit_version: true,
    ..JsonFormat::new("a file of preferences", 1)
};

#[derive(Default, Deserialize)]
struct ServedFiles {
    #[serde(default)]
    files: Vec<ServedFile>,
}

#[derive(Deserialize)]
struct ServedFile {
    real_path: PathBuf,
    encrypted: bool,
    key_folder: PathBuf,
    key_name: String,
}

/// The keys with which the window serves that settings file, if it encrypts it.
pub fn encryption_of(settings: &Path) -> Result<Option<Encryption>, Unusable> {
    let (Some(user), Ok(real_path)) = (crate::folders::of_user(), settings.canonicalize()) else {
        return Ok(None);
    };
    let stored: Option<ServedFiles> =
        FORMAT.load(&user.config_dir().join(FILE_NAME), Owner::User)?;
    let mut files = stored.unwrap_or_default().files.into_iter();
    let file = files.find(|it| it.encrypted && it.real_path == real_path);
    Ok(file.map(|it| Encryption::new(KeyFolder::new(it.key_folder), &it.key_name)))
}
