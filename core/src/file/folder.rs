//! A private folder that one program at a time writes in.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{create_private_folder, lock, path, staging};

/// A child process shares our locks from its fork until it runs its own program.
const RELEASE_TIME: Duration = Duration::from_millis(300);

/// The right to write in a folder. It ends with the drop, or with the process.
#[derive(Debug)]
pub(crate) struct FolderLock {
    path: PathBuf,
    file: File,
}

impl FolderLock {
    /// Makes the folder if need be, and locks the file of that name in it. Fails with
    /// [`io::ErrorKind::ResourceBusy`] if another has that.
    pub(crate) fn take(folder: &Path, name: &str) -> io::Result<Self> {
        create_private_folder(folder)?;
        #[cfg(unix)]
        close_if_empty(folder);
        let path = folder.join(name);
        let file = match lock::new(&path, true) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                // An earlier run's lock does not show that new files can be made.
                staging::file_in(folder, true)?;
                lock::existing(&path, RELEASE_TIME)?.ok_or(io::ErrorKind::NotFound)?
            }
            outcome => outcome?,
        };
        Ok(Self { path, file })
    }

    /// It is not once somebody has deleted or moved the folder.
    pub(crate) fn is_in_force(&self) -> bool {
        path::leads_to(&self.path, &self.file).unwrap_or(false)
    }
}

/// A folder that has other files in it may be shared on purpose, as `/tmp` is.
#[cfg(unix)]
fn close_if_empty(folder: &Path) {
    use std::fs;
    use std::os::unix::fs::PermissionsExt as _;
    let Ok(metadata) = fs::metadata(folder) else {
        return;
    };
    let mode = metadata.permissions().mode();
    let is_shared = mode & 0o1000 != 0;
    let is_empty = fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none());
    if is_empty && !is_shared {
        // Only its owner can, and each file in it is private all the same.
        let _ = fs::set_permissions(folder, fs::Permissions::from_mode(mode & 0o700));
    }
}
