//! Writes a bag, so that whatever stops it leaves whole records.

use std::io::{self, Seek as _, Write as _};
use std::path::{Path, PathBuf};

use tempfile::SpooledTempFile;

use super::format::{self, FOOTER_BYTES, HEADER_BYTES, TRAILER_BYTES};
use super::trials::TrialEnd;
use super::{Admission, BagError};
use crate::file::{Access, IfExists, NewFile};

use crate::wire::Message;

/// Past this, the index waits in a file beside the bag.
const INDEX_IN_MEMORY: usize = 16 << 20;

/// A recording that is being made.
#[derive(Debug)]
pub struct Writer {
    path: PathBuf,
    file: NewFile,
    pub(super) admission: Admission,
    offsets: SpooledTempFile,
    /// Of the whole records in the file.
    bytes: u64,
    count: u64,
    first_and_last: Option<[i64; 2]>,
    trial_end: Option<TrialEnd>,
}

impl Writer {
    /// Whether a name is that of a bag.
    pub fn is_meant(path: &Path) -> bool {
        path.extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("bag"))
    }

    /// Begins a recording of what these subscriptions bring. It gets its name when it is published
    /// or finished.
    pub fn create(
        path: &Path,
        if_exists: IfExists,
        subscriptions: &[String],
    ) -> Result<Self, BagError> {
        let file =
            NewFile::create(path, if_exists, Access::Usual).map_err(BagError::creating(path))?;
        Self::begin(path, file, Admission::new(subscriptions))
    }

    fn begin(path: &Path, mut file: NewFile, admission: Admission) -> Result<Self, BagError> {
        file.append(&format::header(format::HAS_CRC))
            .map_err(BagError::creating(path))?;
        Ok(Self {
            path: path.to_owned(),
            offsets: tempfile::spooled_tempfile_in(INDEX_IN_MEMORY, file.folder()),
            file,
            admission,
            bytes: HEADER_BYTES,
            count: 0,
            first_and_last: None,
            trial_end: None,
        })
    }

    /// Begins and publishes a recording of everything in a folder, which is made if need be.
    /// Nothing is replaced: a name that is taken gets a number.
    pub fn create_in(folder: &Path, stem: &str) -> Result<Self, BagError> {
        std::fs::create_dir_all(folder).map_err(|cause| BagError::Create {
            path: folder.to_owned(),
            cause,
        })?;
        let mut path = folder.join(format!("{stem}.bag"));
        let mut number = 1;
        loop {
            match Self::create(&path, IfExists::Refuse, &[])
                .and_then(|mut it| it.publish().map(|()| it))
            {
                Err(BagError::Exists { .. }) => number += 1,
                created => return created,
            }
            path = folder.join(format!("{stem}-{number}.bag"));
        }
    }

    /// It takes nothing after the end of the trial that began at that time.
    pub fn end_with_trial(&mut self, start: f64) {
        self.trial_end = Some(TrialEnd::after(start));
    }

    /// The name that it has, or will have.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Gives the file its final name now, so that a live recording survives a killed program.
    pub fn publish(&mut self) -> Result<(), BagError> {
        self.file.publish().map_err(BagError::creating(&self.path))
    }

    /// Hands these messages to the system. Call it now and then even with none, so that the last
    /// ones are synced.
    pub fn write(&mut self, messages: &[Message]) -> Result<(), BagError> {
        let mut records = Vec::new();
        let mut offsets = Vec::new();
        for message in messages {
            if self
                .trial_end
                .as_mut()
                .is_some_and(|it| !it.includes(message))
            {
                continue;
            }
            let Some(message) = self.admission.admit(message) else {
                continue;
            };
            let offset = self.bytes + records.len() as u64;
            if format::encode(&message, &mut records) {
                offsets.extend(offset.to_le_bytes());
                let time = format::nanoseconds(message.received_at());
                self.first_and_last.get_or_insert([time; 2])[1] = time;
            } else {
                self.admission.missing.refuse(
                    "A record holds at most 1 GiB, unlike some on",
                    message.topic(),
                );
            }
        }
        let written = self
            .file
            .append(&records)
            .and_then(|()| self.offsets.write_all(&offsets));
        written.map_err(|cause| self.give_up(cause))?;
        self.bytes += records.len() as u64;
        self.count += offsets.len() as u64 / 8;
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

    /// The size that it has with its index.
    pub(crate) fn finished_bytes(&self) -> u64 {
        self.bytes + FOOTER_BYTES + 8 * self.count + TRAILER_BYTES
    }

    /// What it takes, and what it has had to leave out.
    pub fn admission(&self) -> &Admission {
        &self.admission
    }

    /// Adds the index. A bag without one can be read too.
    pub fn finish(mut self) -> Result<(), BagError> {
        self.complete()
    }

    /// The same, for a recording that may be reopened.
    pub(crate) fn complete(&mut self) -> Result<(), BagError> {
        self.write_index().map_err(|cause| self.give_up(cause))?;
        self.publish()?;
        self.file.sync().map_err(|cause| BagError::Write {
            path: self.path.clone(),
            cause,
            kept: self.count,
        })
    }

    /// Takes the index off a complete recording, so that it can be added to. Returns false if that
    /// fails, or if somebody has moved or deleted the file.
    pub(crate) fn reopen(&mut self) -> bool {
        self.file.has_its_name() && self.file.truncate(self.bytes).is_ok()
    }

    /// Replaces a published recording of everything with one of these messages. After a failure it
    /// is as it was.
    pub(crate) fn rewrite(&mut self, messages: &[Message]) -> Result<(), BagError> {
        const MESSAGES_PER_WRITE: usize = 256;
        let file = self
            .file
            .next_version()
            .map_err(BagError::creating(&self.path))?;
        let mut next = Self::begin(&self.path, file, Admission::new(&[]))?;
        for few in messages.chunks(MESSAGES_PER_WRITE) {
            next.write(few)?;
        }
        next.publish()?;
        *self = next;
        Ok(())
    }

    fn write_index(&mut self) -> io::Result<()> {
        let [first, last] = self
            .first_and_last
            .unwrap_or_default()
            .map(i64::to_le_bytes);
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
        let version = format::VERSION.to_le_bytes();
        self.file
            .write_all(&[&format::TRAILER[..], &self.bytes.to_le_bytes(), &version].concat())
    }

    fn give_up(&mut self, cause: io::Error) -> BagError {
        // If this fails too, a reader stops at the broken record, and says so.
        let _ = self.file.truncate(self.bytes);
        if !self.file.is_published() {
            return BagError::creating(&self.path)(cause);
        }
        BagError::Write {
            path: self.path.clone(),
            cause,
            kept: self.count,
        }
    }
}
