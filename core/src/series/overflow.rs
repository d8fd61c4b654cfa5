//! Holds the records that have no file of their own: in one temporary file, or else in memory.

use std::fs::File;
use std::io::{self, Read as _, Seek as _, SeekFrom, Write as _};

use parking_lot::Mutex;

use crate::file;

/// The most that is held in memory, once the temporary folder takes no more.
const MAX_MEMORY_BYTES: usize = 1 << 30;
/// The disk is looked at whenever the file has grown by this much.
const CHECKED_BYTES: u64 = 4 << 20;

/// Any number of archives can share it.
#[derive(Debug, Default)]
pub(crate) struct Overflow(Mutex<Contents>);

/// The bytes in memory follow those in the file.
#[derive(Debug, Default)]
struct Contents {
    file: Option<File>,
    file_bytes: u64,
    /// The size up to which the file is known to have room.
    checked_bytes: u64,
    memory: Vec<u8>,
}

impl Overflow {
    /// Gives the offset of these bytes.
    pub(super) fn append(&self, bytes: &[u8]) -> io::Result<u64> {
        let mut contents = self.0.lock();
        let offset = contents.file_bytes + contents.memory.len() as u64;
        if contents.memory.is_empty() && contents.append_to_file(bytes).is_ok() {
            return Ok(offset);
        }
        if contents.memory.len() + bytes.len() > MAX_MEMORY_BYTES
            || contents.memory.try_reserve(bytes.len()).is_err()
        {
            return Err(io::Error::new(
                io::ErrorKind::StorageFull,
                format!(
                    "neither the cache nor {} has room for it, and it is too large for the memory",
                    std::env::temp_dir().display()
                ),
            ));
        }
        contents.memory.extend_from_slice(bytes);
        Ok(offset)
    }

    pub(super) fn read(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        let contents = self.0.lock();
        match &contents.file {
            Some(file) if offset < contents.file_bytes => read_at(file, offset, bytes),
            _ => {
                let start = (offset - contents.file_bytes) as usize;
                let mut rest = contents.memory.get(start..).unwrap_or_default();
                rest.read_exact(bytes)
            }
        }
    }
}

impl Contents {
    fn append_to_file(&mut self, bytes: &[u8]) -> io::Result<()> {
        let end = self.file_bytes + bytes.len() as u64;
        if end > self.checked_bytes {
            file::check_room(&std::env::temp_dir(), CHECKED_BYTES)?;
            self.checked_bytes = end + CHECKED_BYTES;
        }
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(tempfile::tempfile()?),
        };
        file.seek(SeekFrom::Start(self.file_bytes))?;
        file.write_all(bytes)?;
        self.file_bytes = end;
        Ok(())
    }
}

pub(super) fn read_at(mut file: &File, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(bytes)
}
