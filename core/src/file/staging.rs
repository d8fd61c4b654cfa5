//! The hidden names under which files are written, and the removal of those that a kill has left.
//!
//! A staged file is locked for as long as its writer lives, so one that can be locked is abandoned.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tempfile::{NamedTempFile, TempPath};

use super::lock;

const PREFIX: &str = ".mads-save-";
const RANDOM_CHARS: usize = 6;
/// A folder is searched no more often than this, however many files are written in it.
const SWEEP_PERIOD: Duration = Duration::from_secs(60);

/// A hidden folder for files that are to appear together. Dropping it removes what is still in it.
#[derive(Debug)]
pub(crate) struct StagingFolder {
    path: PathBuf,
    /// One lock stands for all the files, of which there may be more than can be held open.
    _lock: NamedTempFile,
}

impl StagingFolder {
    pub(crate) fn create_in(folder: &Path) -> io::Result<Self> {
        let lock = file_in(folder, true)?;
        let path = folder_beside(lock.path());
        fs::create_dir(&path)?;
        Ok(Self { path, _lock: lock })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Moves one of its files to `target`, unless something has that name.
    pub(crate) fn publish(&self, file: &Path, target: &Path) -> io::Result<()> {
        let mut staged = TempPath::try_from_path(file)?;
        // After a refusal, the caller may try another name.
        staged.disable_cleanup(true);
        match super::persist_new(staged, target) {
            Ok(()) => Ok(()),
            Err(_) if target.symlink_metadata().is_ok() => Err(super::already_exists()),
            // Some file systems have no rename that spares an existing file.
            Err(_) => super::rename(file, target),
        }
    }
}

impl Drop for StagingFolder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.path);
    }
}

/// Makes a locked file with a hidden name.
pub(super) fn file_in(folder: &Path, is_private: bool) -> io::Result<NamedTempFile> {
    if is_sweep_due(folder) {
        sweep(folder);
    }
    let make = |path: &Path| {
        // Another program's sweep can take a file in the moment before it is locked. This error
        // asks for another name.
        let swept = || io::Error::from(io::ErrorKind::AlreadyExists);
        match lock::new(path, is_private) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Err(swept()),
            Ok(_) if !path.exists() => Err(swept()),
            made => made,
        }
    };
    tempfile::Builder::new()
        .prefix(PREFIX)
        .rand_bytes(RANDOM_CHARS)
        .make_in(folder, make)
}

fn is_sweep_due(folder: &Path) -> bool {
    static SWEPT_AT: Mutex<BTreeMap<PathBuf, Instant>> = Mutex::new(BTreeMap::new());
    let mut swept_at = SWEPT_AT.lock();
    swept_at.retain(|_, at| at.elapsed() < SWEEP_PERIOD);
    if swept_at.contains_key(folder) {
        return false;
    }
    swept_at.insert(folder.to_owned(), Instant::now());
    true
}

/// What cannot be removed stays for a later try.
pub(super) fn sweep(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        if entry.file_name().to_str().is_some_and(is_staged_name)
            && entry.file_type().is_ok_and(|it| it.is_file())
            && let Some(_lock) = lock::abandoned(&path)
        {
            let _ = fs::remove_dir_all(folder_beside(&path));
            let _ = fs::remove_file(&path);
        }
    }
}

fn is_staged_name(name: &str) -> bool {
    name.strip_prefix(PREFIX).is_some_and(|random| {
        random.len() == RANDOM_CHARS && random.bytes().all(|it| it.is_ascii_alphanumeric())
    })
}

fn folder_beside(lock: &Path) -> PathBuf {
    lock.with_added_extension("parts")
}
