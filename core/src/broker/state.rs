//! The folder in which a broker keeps all that must outlive a restart.

use std::io;
use std::path::{Path, PathBuf};

use crate::file::FolderLock;
use crate::settings::DraftStore;

/// A broker's private folder. Only the broker that holds it may write there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StateFolder(PathBuf);

impl StateFolder {
    /// The folder at `path`. It is made when a broker starts.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self(std::path::absolute(&path).unwrap_or(path))
    }

    /// The usual one for the broker that reads `section` of that store's settings file.
    pub fn of_file(store: &DraftStore, section: &str) -> Self {
        let mut path = store.folder().to_owned();
        if section != "broker" {
            path.as_mut_os_string().push(format!("-{section}"));
        }
        Self::at(path)
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The path of a file or a folder in it, which need not exist.
    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.join(name)
    }

    /// Makes it if need be, and keeps other brokers from writing there.
    pub(super) fn hold(&self) -> io::Result<FolderLock> {
        FolderLock::take(&self.0, "broker.lock")
    }
}
