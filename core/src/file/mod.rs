//! The one way to write a file: locked, complete before it gets its name, and with its access kept.

mod access;
mod folder;
mod lock;
mod path;
mod staging;
mod versioned;
mod writeback;

use std::fs::{self, File};
use std::io::{self, Read as _, Seek as _, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use backon::{BlockingRetryable as _, ConstantBuilder};
pub(crate) use folder::FolderLock;
pub(crate) use lock::is_busy;
pub(crate) use path::{link_target, open_stream};
pub(crate) use staging::StagingFolder;
use tempfile::TempPath;
pub use versioned::{Flaw, JsonFormat, Owner, Unusable};
use writeback::Writeback;
pub(crate) use writeback::start_writeback;

/// The most that a power cut can take from a file that grows.
const SYNC_PERIOD: Duration = Duration::from_secs(5);
/// How long an edit waits for the edits of other programs.
const EDIT_TIMEOUT: Duration = Duration::from_secs(20);
const EDIT_ATTEMPTS: usize = 5;

/// What to do about a file that has the name already.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfExists {
    /// Fail with [`io::ErrorKind::AlreadyExists`].
    Refuse,
    /// Replace it, unless another program is writing it.
    Replace,
}

/// Who may read a new file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Whoever could read the file that it replaces, or else the system's default.
    Usual,
    /// Its owner only.
    Private,
}

/// A file that is being written under a temporary name. Dropping it before it is published leaves
/// the disk as it was, and what a kill leaves goes when the next file is written in that folder. A
/// symbolic link is followed rather than replaced.
#[derive(Debug)]
pub struct NewFile {
    file: File,
    /// Absent once the file is published.
    temporary: Option<TempPath>,
    target: PathBuf,
    /// The file that has the name now, locked.
    replaced: Option<File>,
    access: Access,
    /// A rename would change who has access, or cannot work.
    must_overwrite: bool,
    unsynced_since: Option<Instant>,
    writeback: Writeback,
}

/// Makes a folder, and any above it, that only this user can enter.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut folder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
    folder.recursive(true).create(path)
}

/// Whether one of our programs has it open for writing.
pub(crate) fn is_being_written(path: &Path) -> bool {
    lock::existing(path, Duration::ZERO).is_err_and(|it| it.kind() == io::ErrorKind::ResourceBusy)
}

/// Lets only its owner read an existing file.
pub fn make_private(path: &Path) -> io::Result<()> {
    access::make_private(path)
}

/// Fails if writing that much in a folder would leave its disk nearly full. Work that nobody is
/// watching must stop before it takes the last room from the system and the settings.
pub(crate) fn check_room(folder: &Path, bytes: u64) -> io::Result<()> {
    const MOST_RESERVED: u64 = 256 << 20;
    match fs4::statvfs(folder) {
        Ok(disk) if disk.available_space() < bytes + MOST_RESERVED.min(disk.total_space() / 20) => {
            Err(io::Error::new(
                io::ErrorKind::StorageFull,
                "the disk is nearly full",
            ))
        }
        // A disk that cannot tell is tried.
        _ => Ok(()),
    }
}

/// Writes a whole file.
pub fn write(path: &Path, contents: &[u8], if_exists: IfExists, access: Access) -> io::Result<()> {
    let mut file = NewFile::create(path, if_exists, access)?;
    file.write_all(contents)?;
    file.finish()
}

/// Replaces a file with what `change` makes of it. `change` reads the file itself, which is locked
/// meanwhile, and is called again if a program that takes no lock has written it.
pub fn update<E>(
    path: &Path,
    mut change: impl FnMut() -> Result<Vec<u8>, E>,
) -> io::Result<Result<(), E>> {
    let target = link_target(path)?;
    for _ in 0..EDIT_ATTEMPTS {
        let replaced = lock::existing(&target, EDIT_TIMEOUT)?;
        let version = path::version(&target);
        let contents = match change() {
            Ok(contents) => contents,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let mut file = NewFile::stage(target.clone(), replaced, Access::Usual)?;
        file.must_overwrite |= path::has_other_names(&target);
        file.write_all(&contents)?;
        file.file.sync_all()?;
        if path::version(&target) == version {
            match file.finish() {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                outcome => return outcome.map(Ok),
            }
        }
    }
    Err(io::Error::other("another program keeps changing it"))
}

/// Renames a file, over any other of that name. Windows refuses while a program has either open, as
/// a virus scanner does for a moment, so there it tries for a second.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    retry_while_open(|| fs::rename(from, to))
}

fn persist_new(temporary: TempPath, target: &Path) -> io::Result<()> {
    let mut left = Some(temporary);
    retry_while_open(|| {
        let outcome = left
            .take()
            .map_or(Ok(()), |it| it.persist_noclobber(target));
        outcome.map_err(|refusal| {
            left = Some(refusal.path);
            refusal.error
        })
    })
}

fn retry_while_open<T>(attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    const SHARING_VIOLATION: i32 = 32;
    let is_open = |error: &io::Error| {
        cfg!(windows)
            && (matches!(
                error.kind(),
                io::ErrorKind::PermissionDenied | io::ErrorKind::ResourceBusy
            ) || error.raw_os_error() == Some(SHARING_VIOLATION))
    };
    let waits = ConstantBuilder::new()
        .with_delay(Duration::from_millis(50))
        .with_max_times(20);
    attempt
        .retry(waits)
        .sleep(std::thread::sleep)
        .when(is_open)
        .call()
}

impl NewFile {
    /// Begins a file that is to be called `path`.
    pub fn create(path: &Path, if_exists: IfExists, access: Access) -> io::Result<Self> {
        let target = link_target(path)?;
        if if_exists == IfExists::Refuse && target.is_file() {
            return Err(already_exists());
        }
        let replaced = retry_while_open(|| lock::existing(&target, Duration::ZERO))?;
        Self::stage(target, replaced, access)
    }

    fn stage(target: PathBuf, replaced: Option<File>, access: Access) -> io::Result<Self> {
        let starts_private = access == Access::Private || replaced.is_some();
        let make_in = |folder: &Path| staging::file_in(folder, starts_private);
        let (staged, mut must_overwrite) = match make_in(folder_of(&target)) {
            Ok(staged) => (staged, false),
            // The file may be writable though its folder is not.
            Err(error) if replaced.is_some() && is_forbidden(&error) => {
                (make_in(&std::env::temp_dir())?, true)
            }
            Err(error) => return Err(error),
        };
        let (file, temporary) = staged.into_parts();
        if access == Access::Private {
            access::make_private(&temporary)?;
        } else if replaced.is_some() && !must_overwrite {
            must_overwrite = access::copy(&target, &temporary).is_err();
        }
        Ok(Self {
            file,
            temporary: Some(temporary),
            target,
            replaced,
            access,
            must_overwrite,
            unsynced_since: None,
            writeback: Writeback::default(),
        })
    }

    /// Gives the file its name now. It can still be added to, and stays locked.
    pub fn publish(&mut self) -> io::Result<()> {
        let Some(mut temporary) = self.temporary.take() else {
            return Ok(());
        };
        self.file.sync_all()?;
        match self.replaced.take() {
            Some(_) if !self.must_overwrite && rename(&temporary, &self.target).is_ok() => {
                temporary.disable_cleanup(true);
                Ok(())
            }
            // A file that is mounted by itself, as in a container, cannot be renamed over.
            Some(replaced) => self.overwrite(replaced),
            None => match persist_new(temporary, &self.target) {
                Ok(()) => Ok(()),
                Err(_) if self.target.exists() => Err(already_exists()),
                // Some file systems have no rename that spares an existing file.
                Err(_) => self.overwrite(lock::new(&self.target, false)?),
            },
        }
    }

    /// Adds all of `bytes` at the end, or none of them. Call it now and then even with no bytes,
    /// so that the last ones are synced.
    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        if !bytes.is_empty() {
            let end = self.file.stream_position()?;
            if let Err(error) = self.file.write_all(bytes) {
                let _ = self.truncate(end);
                return Err(error);
            }
            self.unsynced_since.get_or_insert_with(Instant::now);
            self.note_written(bytes.len());
        }
        self.sync_if_due()
    }

    /// Writes over a part of the file, or past its end.
    pub(crate) fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.unsynced_since.get_or_insert_with(Instant::now);
        self.file.seek(SeekFrom::Start(offset))?;
        self.file.write_all(bytes)
    }

    /// Syncs a published file whose oldest unsynced bytes have waited long enough.
    pub(crate) fn sync_if_due(&mut self) -> io::Result<()> {
        let is_due = |since: &mut Instant| since.elapsed() >= SYNC_PERIOD;
        if self.temporary.is_none() && self.unsynced_since.take_if(is_due).is_some() {
            self.file.sync_data()?;
        }
        Ok(())
    }

    /// A published file is synced by time instead.
    fn note_written(&mut self, bytes: usize) {
        if !self.is_published() {
            self.writeback.add(&self.file, bytes);
        }
    }

    /// Takes back the end of the file.
    pub(crate) fn truncate(&mut self, length: u64) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(length))?;
        self.file.set_len(length)
    }

    /// Begins a new version of a published file. The old version stays until the new is published.
    pub(crate) fn begin_again(&mut self) -> io::Result<()> {
        if self.temporary.is_none() {
            *self = self.next_version()?;
        }
        Ok(())
    }

    /// The same, where this version can still be added to.
    pub(crate) fn next_version(&self) -> io::Result<Self> {
        let published = self.file.try_clone()?;
        Self::stage(self.target.clone(), Some(published), self.access)
    }

    /// Whether it is published, and nobody has moved, replaced or deleted it since.
    pub(crate) fn has_its_name(&self) -> bool {
        path::leads_to(&self.target, &self.file).unwrap_or(false)
    }

    pub(crate) fn is_published(&self) -> bool {
        self.temporary.is_none()
    }

    /// Another handle of it, for a library that must own what it writes to.
    pub(crate) fn handle(&self) -> io::Result<File> {
        self.file.try_clone()
    }

    /// The folder in which it gets its name.
    pub(crate) fn folder(&self) -> &Path {
        folder_of(&self.target)
    }

    /// Publishes it, and waits until it is on the disk.
    pub fn finish(mut self) -> io::Result<()> {
        self.publish()?;
        self.sync()
    }

    pub(crate) fn sync(&mut self) -> io::Result<()> {
        self.unsynced_since = None;
        self.file.sync_all()
    }

    /// The part past the old end goes first, so that a full disk leaves the old contents whole.
    fn overwrite(&mut self, mut target: File) -> io::Result<()> {
        if self.access == Access::Private {
            access::make_private(&self.target)?;
        }
        let old = target.metadata()?.len();
        let new = self.file.metadata()?.len();
        let mut copy = |start: u64, end: u64| {
            self.file.seek(SeekFrom::Start(start))?;
            target.seek(SeekFrom::Start(start))?;
            io::copy(&mut (&self.file).take(end - start), &mut target)
        };
        if let Err(error) = copy(old.min(new), new) {
            let _ = target.set_len(old);
            return Err(error);
        }
        copy(0, old.min(new))?;
        target.set_len(new)?;
        target.seek(SeekFrom::End(0))?;
        self.file = target;
        Ok(())
    }
}

impl Write for NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = self.file.write(bytes)?;
        self.note_written(length);
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn folder_of(target: &Path) -> &Path {
    target.parent().unwrap_or(Path::new("."))
}

fn is_forbidden(error: &io::Error) -> bool {
    use io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
    matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem)
}

fn already_exists() -> io::Error {
    io::Error::new(io::ErrorKind::AlreadyExists, "it already exists")
}

#[cfg(test)]
mod tests;
