//! The process's limit on open files. Each agent takes two, and each series in an index one.

use std::fs::File;
use std::io;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

#[cfg(unix)]
use rlimit::Resource;

/// What is asked for when the settings name no limit. Systems start at 256 or 1,024.
const AMPLE: u64 = 65_536;

static OPTIONAL_FILES: AtomicU64 = AtomicU64::new(0);

/// An open file that the program can do without. Such files get a quarter of the limit.
#[derive(Debug)]
pub(crate) struct OptionalFile(pub File);

impl OptionalFile {
    /// Closes the file and fails if there are too many.
    pub(crate) fn new(file: File) -> io::Result<Self> {
        if OPTIONAL_FILES.load(Relaxed) >= limit() / 4 {
            return Err(io::Error::other("too many files are open"));
        }
        OPTIONAL_FILES.fetch_add(1, Relaxed);
        Ok(Self(file))
    }
}

impl Drop for OptionalFile {
    fn drop(&mut self) {
        OPTIONAL_FILES.fetch_sub(1, Relaxed);
    }
}

/// Raises the limit on open files, as far as the system lets a program do that.
pub fn raise_open_file_limit() {
    #[cfg(unix)]
    let _ = set_limit(None);
}

/// The limit that `max_open_files` leads to, where 0 is the most that is allowed.
#[cfg(unix)]
pub(crate) fn limit_for(max_open_files: Option<u64>) -> io::Result<u64> {
    let (soft, hard) = Resource::NOFILE.get()?;
    Ok(match max_open_files {
        None => AMPLE.min(hard).max(soft),
        Some(0) => hard,
        Some(wanted) => wanted.min(hard),
    })
}

/// Returns the new limit, which macOS may have capped.
#[cfg(unix)]
pub(crate) fn set_limit(max_open_files: Option<u64>) -> io::Result<u64> {
    let wanted = limit_for(max_open_files)?;
    let limit = rlimit::increase_nofile_limit(wanted)?.min(wanted);
    Resource::NOFILE.set(limit, Resource::NOFILE.get_hard()?)?;
    Ok(limit)
}

#[cfg(unix)]
fn limit() -> u64 {
    Resource::NOFILE.get_soft().unwrap_or(AMPLE)
}

#[cfg(windows)]
fn limit() -> u64 {
    AMPLE
}
