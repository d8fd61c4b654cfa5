//! Writes a bag, so that whatever stops it leaves whole records.

use std::fs::File;
use std::io::{self, Seek as _, Write as _};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tempfile::SpooledTempFile;

use super::BagError;
use super::format::{self, HEADER_BYTES};
use crate::wire::Message;

/// Past this, the index waits in a file beside the bag.
const INDEX_IN_MEMORY: usize = 16 << 20;
/// The most that a power cut can take, as long as messages keep coming.
const SYNC_PERIOD: Duration = Duration::from_secs(5);

/// A recording that is being made.
#[derive(Debug)]
pub struct Writer {
    path: PathBuf,
    file: File,
    offsets: SpooledTempFile,
    /// Of the whole records in the file.
    bytes: u64,
    count: u64,
    first_and_last: Option<[i64; 2]>,
    oversized: u64,
    synced_at: Instant,
}

impl Writer {
    /// Begins a recording. A file that is there is an error, unless it `may_replace` that.
    pub fn create(path: &Path, may_replace: bool) -> Result<Self, BagError> {
        let create = || -> io::Result<File> {
            let mut options = File::options();
            let options = options.write(true).create(true).truncate(true);
            let mut file: File = options.create_new(!may_replace).open(path)?;
            file.write_all(
                &[
                    *format::HEADER,
                    format::VERSION.to_le_bytes(),
                    format::HAS_CRC.to_le_bytes(),
                ]
                .concat(),
            )?;
            Ok(file)
        };
        let file: File = create().map_err(|cause| match cause.kind() {
            io::ErrorKind::AlreadyExists => BagError::Exists { path: path.into() },
            _ => BagError::Create {
                path: path.into(),
                cause,
            },
        })?;
        let folder: &Path = path.parent().unwrap_or(Path::new(""));
        Ok(Self {
            path: path.to_owned(),
            file,
            offsets: tempfile::spooled_tempfile_in(INDEX_IN_MEMORY, Path::new(".").join(folder)),
            bytes: HEADER_BYTES,
            count: 0,
            first_and_last: None,
            oversized: 0,
            synced_at: Instant::now(),
        })
    }

    /// Hands these messages to the system, so that they outlive this program.
    pub fn write(&mut self, messages: &[Message]) -> Result<(), BagError> {
        let (mut records, mut offsets): (Vec<u8>, Vec<u8>) = Default::default();
        for message in messages {
            let offset: u64 = self.bytes + records.len() as u64;
            if format::encode(message, &mut records) {
                offsets.extend(offset.to_le_bytes());
                let time: i64 = format::nanoseconds(message.received_at());
                self.first_and_last.get_or_insert([time; 2])[1] = time;
            } else {
                self.oversized += 1;
            }
        }
        let written = self
            .file
            .write_all(&records)
            .and_then(|()| self.offsets.write_all(&offsets));
        written.map_err(|cause| self.give_up(cause))?;
        self.bytes += records.len() as u64;
        self.count += offsets.len() as u64 / 8;
        if !records.is_empty() && self.synced_at.elapsed() > SYNC_PERIOD {
            self.synced_at = Instant::now();
            self.file.sync_data().map_err(|cause| self.give_up(cause))?;
        }
        Ok(())
    }

    /// How many messages are in the file.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The size of the file.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// How many messages were left out for being past [`MAX_RECORD_BYTES`](super::MAX_RECORD_BYTES).
    pub fn oversized(&self) -> u64 {
        self.oversized
    }

    /// Adds the index. A bag without one can be read too, but not past a damaged record.
    pub fn finish(mut self) -> Result<(), BagError> {
        let [first, last] = self
            .first_and_last
            .unwrap_or_default()
            .map(i64::to_le_bytes);
        let mut write = || -> io::Result<()> {
            self.file.write_all(
                &[
                    &format::FOOTER[..],
                    &self.count.to_le_bytes(),
                    &first,
                    &last,
                ]
                .concat(),
            )?;
            self.offsets.rewind()?;
            io::copy(&mut self.offsets, &mut self.file)?;
            let version: [u8; 4] = format::VERSION.to_le_bytes();
            self.file
                .write_all(&[&format::TRAILER[..], &self.bytes.to_le_bytes(), &version].concat())?;
            self.file.sync_all()
        };
        write().map_err(|cause| self.give_up(cause))
    }

    fn give_up(&mut self, cause: io::Error) -> BagError {
        // If this fails too, a reader stops at the broken record, and says so.
        let _ = self.file.set_len(self.bytes);
        BagError::Write {
            path: self.path.clone(),
            cause,
            kept: self.count,
        }
    }
}
