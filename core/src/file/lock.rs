//! Opens a file so that no other writer of ours can. Readers are not kept out.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

/// No system offers a wait for a lock that has a time limit.
const RETRY_PERIOD: Duration = Duration::from_millis(5);

/// Locks the file at `path`, if there is one, and waits that long for another writer.
pub(super) fn existing(path: &Path, timeout: Duration) -> io::Result<Option<File>> {
    let start = Instant::now();
    loop {
        match try_existing(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(error) if is_busy(&error) && start.elapsed() < timeout => {
                std::thread::sleep(RETRY_PERIOD);
            }
            Err(error) if is_busy(&error) => {
                let reason = "another program, or another job of this one, is writing it";
                return Err(io::Error::new(io::ErrorKind::ResourceBusy, reason));
            }
            outcome => return outcome.map(Some),
        }
    }
}

/// Makes a file that is locked from the start.
#[cfg_attr(windows, expect(unused_variables))]
pub(super) fn new(path: &Path, is_private: bool) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    if is_private {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    open(options.create_new(true), path)
}

/// Locks a file that is surely not being written. On a file system with no locks, none is.
pub(super) fn abandoned(path: &Path) -> Option<File> {
    let file = open(&mut File::options(), path).ok()?;
    // `open` has the lock already, unless there are none.
    #[cfg(unix)]
    file.try_lock().ok()?;
    Some(file)
}

fn try_existing(path: &Path) -> io::Result<File> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    // Checked here, because the system lets root write a read-only file.
    if metadata.permissions().readonly() {
        let kind = io::ErrorKind::PermissionDenied;
        return Err(io::Error::new(kind, "the file is read-only"));
    }
    let file = open(&mut File::options(), path)?;
    // The previous writer may have replaced the file between our opening and our locking it.
    if !super::path::leads_to(path, &file)? {
        return Err(io::ErrorKind::WouldBlock.into());
    }
    Ok(file)
}

#[cfg(unix)]
fn open(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    let file = options.read(true).write(true).open(path)?;
    match file.try_lock() {
        Err(fs::TryLockError::WouldBlock) => Err(io::ErrorKind::WouldBlock.into()),
        // Some network file systems have no locks.
        Ok(()) | Err(fs::TryLockError::Error(_)) => Ok(file),
    }
}

/// A lock on Windows would keep readers out too, so the file is only shared with them.
#[cfg(windows)]
fn open(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    use std::os::windows::fs::OpenOptionsExt as _;

    use windows_sys::Win32::Storage::FileSystem::{FILE_SHARE_DELETE, FILE_SHARE_READ};
    options.share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE);
    options.read(true).write(true).open(path)
}

/// Whether a lock was refused because another has it.
pub(crate) fn is_busy(error: &io::Error) -> bool {
    const SHARING_VIOLATION: i32 = 32;
    matches!(
        error.kind(),
        io::ErrorKind::WouldBlock | io::ErrorKind::ResourceBusy
    ) || (cfg!(windows) && error.raw_os_error() == Some(SHARING_VIOLATION))
}
