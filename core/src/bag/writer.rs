//! Writes a bag, so that whatever stops it leaves whole records.

use std::borrow::Cow;
use std::io::{self, Seek as _, Write as _};
use std::path::{Path, PathBuf};

use tempfile::SpooledTempFile;

use super::BagError;
use super::format::{self, HEADER_BYTES};
use crate::file::{Access, IfExists, NewFile};
use crate::stream::Tally;
use crate::topic::{Purpose, ReservedTopics, Rule, SETTINGS_KEYS};
use crate::wire::{self, Message};

/// Past this, the index waits in a file beside the bag.
const INDEX_IN_MEMORY: usize = 16 << 20;

/// A recording that is being made. People share recordings and play them, so it holds neither
/// agents' settings nor commands, unless their topics were asked for by name.
#[derive(Debug)]
pub struct Writer {
    path: PathBuf,
    file: NewFile,
    reserved: ReservedTopics,
    offsets: SpooledTempFile,
    /// Of the whole records in the file.
    bytes: u64,
    count: u64,
    first_and_last: Option<[i64; 2]>,
    missing: Tally,
}

impl Writer {
    /// Begins a recording of what these subscriptions bring. It gets its name when it is published
    /// or finished.
    pub fn create(
        path: &Path,
        if_exists: IfExists,
        subscriptions: &[String],
    ) -> Result<Self, BagError> {
        let mut file =
            NewFile::create(path, if_exists, Access::Usual).map_err(BagError::creating(path))?;
        let header = [
            *format::HEADER,
            format::VERSION.to_le_bytes(),
            format::HAS_CRC.to_le_bytes(),
        ];
        file.append(&header.concat())
            .map_err(BagError::creating(path))?;
        Ok(Self {
            path: path.to_owned(),
            offsets: tempfile::spooled_tempfile_in(INDEX_IN_MEMORY, file.folder()),
            file,
            reserved: ReservedTopics::new(Purpose::Recording, subscriptions),
            bytes: HEADER_BYTES,
            count: 0,
            first_and_last: None,
            missing: Tally::default(),
        })
    }

    /// Gives the file its final name now, so that a live recording survives a killed program.
    pub fn publish(&mut self) -> Result<(), BagError> {
        self.file.publish().map_err(BagError::creating(&self.path))
    }

    /// Whether messages on that topic are recorded.
    pub fn takes(&self, topic: &[u8]) -> bool {
        !self.reserved.leaves_out(topic)
    }

    /// Hands these messages to the system. Call it now and then even with none, so that the last
    /// ones are synced.
    pub fn write(&mut self, messages: &[Message]) -> Result<(), BagError> {
        let (mut records, mut offsets) = (Vec::new(), Vec::new());
        for message in messages {
            let Some(message) = self.as_recorded(message) else {
                continue;
            };
            let offset = self.bytes + records.len() as u64;
            if format::encode(&message, &mut records) {
                offsets.extend(offset.to_le_bytes());
                let time = format::nanoseconds(message.received_at());
                self.first_and_last.get_or_insert([time; 2])[1] = time;
            } else {
                self.missing.refuse(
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

    /// The messages that it should hold, and cannot.
    pub fn missing(&self) -> &Tally {
        &self.missing
    }

    /// Adds the index. A bag without one can be read too.
    pub fn finish(mut self) -> Result<(), BagError> {
        self.write_index().map_err(|cause| self.give_up(cause))?;
        self.publish()?;
        let (path, kept) = (self.path, self.count);
        self.file
            .finish()
            .map_err(|cause| BagError::Write { path, cause, kept })
    }

    fn as_recorded<'a>(&mut self, message: &'a Message) -> Option<Cow<'a, Message>> {
        match self.reserved.rule(message.topic()) {
            Rule::Pass => Some(Cow::Borrowed(message)),
            Rule::LeaveOut | Rule::LeaveOutWithSubtopics => None,
            Rule::RemoveSettings => {
                let cleaned = match wire::decode(message).payload {
                    Ok(event) if SETTINGS_KEYS.iter().all(|key| event.get(key).is_none()) => {
                        Some(Cow::Borrowed(message))
                    }
                    Ok(_) => wire::rewrite(message, &SETTINGS_KEYS, None).map(Cow::Owned),
                    Err(_) => None,
                };
                if cleaned.is_none() {
                    self.missing.refuse(
                        "Settings cannot be taken out of what is unreadable on",
                        message.topic(),
                    );
                }
                cleaned
            }
        }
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
        self.file.truncate(self.bytes);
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
