//! Writes the settings file, so that no other program's edit is lost.

use std::io;
use std::path::{Path, PathBuf};

use super::{EditError, LoadError, Settings, read_text};
use crate::file;

/// Stands for one version of a text. It is the same in every release and on every computer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Tag(pub(super) u64);

impl Tag {
    /// The FNV-1a hash of its bytes.
    pub fn of(text: &(impl AsRef<[u8]> + ?Sized)) -> Self {
        let mut hasher = fnv::FnvHasher::default();
        std::hash::Hasher::write(&mut hasher, text.as_ref());
        Self(std::hash::Hasher::finish(&hasher))
    }
}

/// As MADS's edit service writes it.
impl std::fmt::Display for Tag {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// Why a settings file was left as it was.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum SaveError {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Edit(#[from] EditError),
    /// The reason that a broker elsewhere, or the link to it, gave.
    #[error("{0}")]
    Remote(String),
    #[error("another program has changed the file")]
    Conflict { on_disk: String },
    #[error("cannot write {}: {cause}", .path.display())]
    Unwritable { path: PathBuf, cause: io::Error },
}

/// Changes the file as it is now. Unlike a broker, an edit can begin with an empty file.
pub fn edit_file(
    path: &Path,
    change: impl Fn(&Settings) -> Result<Settings, EditError>,
) -> Result<(), SaveError> {
    update(path, || {
        let text = read_text(path)?;
        let version = Tag::of(&text);
        let settings = Settings::parse(text).map_err(|error| LoadError::Syntax {
            path: path.to_owned(),
            error,
            version,
        })?;
        Ok(change(&settings)?.text().into())
    })
}

/// Saves a draft that was made from the version `base`, unless the file holds something else by
/// now.
pub(crate) fn save_if_unchanged(path: &Path, base: Tag, draft: &str) -> Result<(), SaveError> {
    update(path, || match read_text(path) {
        Ok(on_disk) if Tag::of(&on_disk) != base && on_disk != draft => {
            Err(SaveError::Conflict { on_disk })
        }
        Ok(_) | Err(LoadError::Missing { .. }) => Ok(draft.into()),
        Err(error) => Err(error.into()),
    })
}

fn update(path: &Path, text: impl FnMut() -> Result<Vec<u8>, SaveError>) -> Result<(), SaveError> {
    file::update(path, text).map_err(|cause| SaveError::Unwritable {
        path: path.to_owned(),
        cause,
    })?
}
