//! Writes a journal's folder. It has no thread and no clock.

mod recovery;

use std::fs::{self, File};
use std::io::{self, Write as _};

use tempfile::NamedTempFile;

use super::blocks::{BlockReader, BlockWriter};
use super::catalog::{Catalog, PartInfo};
use super::directory::{Amount, Directory};
use super::draft::Draft;
use super::manifest::Manifest;
use super::part::{self, PartName};
use super::totals::Totals;
use super::{JournalStatus, nanoseconds, seconds, summary, topic_of};
use crate::bag::{Admission, format};
use crate::file::{self, FolderLock};
use crate::wire::{self, Message};
use crate::zmtp::frame;

/// A part has a sixteenth of the journal's size in records, within these bounds.
const MIN_PART_BYTES: u64 = 64 << 10;
const MAX_PART_BYTES: u64 = 16 << 20;
/// An open part is closed after this many writes, so that it stays quick to read.
const MAX_WRITES: usize = 1200;
/// An open part with fewer is hardly on the disk yet, so its successor need not wait for that.
const RECENT_WRITES: usize = 10;
/// While nothing arrives, the manifest says this often that nothing was missed.
const HEARTBEAT_SECONDS: f64 = 60.0;
const STAGED_PREFIX: &str = ".part-";

/// After any error it must be dropped. Opening the folder again finds all that was written.
pub(super) struct Store {
    pub catalog: Catalog,
    pub manifest: Manifest,
    pub totals: Totals,
    pub max_bytes: u64,
    /// What the closed parts take on the disk.
    pub closed_bytes: u64,
    pub writer: BlockWriter,
    pub reader: BlockReader,
    admission: Admission,
    draft: Draft,
    open_part: Option<OpenPart>,
    /// The draft's number and era.
    number: u64,
    era: u32,
    /// The latest time of arrival, and the time that the next record gets.
    arrived: i64,
    next_time: i64,
    written_until: i64,
    lock: FolderLock,
}

/// The file that has the draft's records, in case of a kill.
struct OpenPart {
    file: File,
    bytes: u64,
    writes: usize,
}

impl Store {
    pub(super) fn part_bytes(&self) -> u64 {
        (self.max_bytes / 16).clamp(MIN_PART_BYTES, MAX_PART_BYTES)
    }

    pub(super) fn written_until(&self) -> f64 {
        seconds(self.written_until)
    }

    /// The messages that follow arrived at that time.
    pub(super) fn arrive(&mut self, time: f64) -> io::Result<()> {
        let time = nanoseconds(time);
        if time < self.arrived {
            self.close_part()?;
            self.era += 1;
            self.manifest.renew_id();
            self.next_time = time;
            self.written_until = time;
        }
        self.next_time = self.next_time.max(time);
        self.arrived = time;
        Ok(())
    }

    /// Adds whole messages as they are on the wire.
    pub(super) fn add_wire(&mut self, bytes: &[u8]) -> io::Result<()> {
        for message in frame::messages(bytes) {
            let frames = frame::frames(message).map(|(_, body)| body);
            let mut start = frames.clone();
            let first = start.next().unwrap_or_default();
            let second = start.next();
            if self.admission.passes_as_it_is(first) && !wire::is_reference(second) {
                self.add(topic_of(first, second.is_none()), frames)?;
            } else {
                let message = Message::new(0.0, &Vec::from_iter(frames));
                self.add_message(&message.with_shared_blob().unwrap_or(message))?;
            }
        }
        Ok(())
    }

    /// It leaves out what a recording does.
    pub(super) fn add_message(&mut self, message: &Message) -> io::Result<()> {
        match self.admission.admit(message) {
            Some(message) => self.add(message.topic(), message.frames()),
            None => Ok(()),
        }
    }

    #[inline]
    fn add<'a>(&mut self, topic: &[u8], frames: impl Iterator<Item = &'a [u8]>) -> io::Result<()> {
        let gets_entry = |entries| self.totals.admits(topic, entries);
        self.draft.add(self.next_time, topic, frames, gets_entry);
        self.next_time += 1;
        if self.draft.bytes() as u64 >= self.part_bytes() {
            self.close_part()?;
        }
        Ok(())
    }

    /// Makes all that was added readable, and safe from a kill.
    pub(super) fn flush(&mut self) -> io::Result<()> {
        if !self.lock.is_in_force() {
            return Err(io::Error::other("it has been moved or deleted"));
        }
        if self.draft.has_unwritten() {
            self.extend_open_part()?;
        }
        let open_part = self.open_part.as_ref();
        if open_part.is_some_and(|it| it.writes >= MAX_WRITES) {
            self.close_part()?;
        }
        let found_damage = std::mem::take(&mut self.catalog.lock().found_damage);
        for gap in found_damage {
            self.manifest.mark_once(gap);
        }
        if self.manifest.is_unsaved {
            let until = self.written_until();
            self.manifest.save(self.catalog.path(), until)?;
        }
        Ok(())
    }

    /// All that arrived before that time has been flushed. Unless that is noted, the gap of a kill
    /// begins at the last message, which may be hours old.
    pub(super) fn note_silence(&mut self, until: f64) -> io::Result<()> {
        if until - self.written_until().max(self.manifest.saved_until()) < HEARTBEAT_SECONDS {
            return Ok(());
        }
        self.manifest.save(self.catalog.path(), until)
    }

    /// Nothing that arrived before `now` is missing, unless a gap says so.
    pub(super) fn finish(mut self, now: f64) -> io::Result<()> {
        self.close_part()?;
        self.manifest.save(self.catalog.path(), now)
    }

    /// It is exact after [`Self::flush`].
    pub(super) fn status(&self) -> JournalStatus {
        let open_bytes = self.open_part.as_ref().map_or(0, |it| it.bytes);
        let open = self.draft.amounts().map(|(topic, mut amount)| {
            amount.stored_bytes = amount.record_bytes * open_bytes / self.draft.bytes() as u64;
            (topic, amount)
        });
        let topics = self.totals.reaches(open, &self.manifest.thinned);
        JournalStatus {
            written_until: self.written_until(),
            bytes: self.closed_bytes + open_bytes,
            max_bytes: self.max_bytes,
            ..summary::of_topics(topics, &self.manifest)
        }
    }

    pub(super) fn close_part(&mut self) -> io::Result<()> {
        if self.draft.bytes() == 0 {
            return Ok(());
        }
        let allowed = self.closed_bytes.max(self.room_for_closed_parts());
        let name = self.open_name();
        let open_part = self.open_part.take();
        let must_sync = matches!(&open_part, Some(it) if it.writes >= RECENT_WRITES);
        let draft = std::mem::take(&mut self.draft);
        let (directory, amount) = self.write_part(name.closed(), draft, must_sync)?;
        let part = self.list_as_last(name.closed(), amount);
        self.closed_bytes += part.disk_bytes();
        self.totals.add(&directory, name.first);
        self.number += 1;
        if let Some(open_part) = open_part {
            drop(open_part);
            fs::remove_file(self.catalog.path_of(name))?;
        }
        self.merge_last_parts()?;
        while self.closed_bytes > allowed && self.needs_thinning() {
            self.thin()?;
        }
        Ok(())
    }

    /// It gets its name only when it is whole. If it replaces another file it `must_sync`.
    pub(super) fn write_part(
        &mut self,
        name: PartName,
        draft: Draft,
        must_sync: bool,
    ) -> io::Result<(Directory, Amount)> {
        let packed = draft.pack(&mut self.writer)?;
        let head = part::head(&self.writer.pack(&packed.directory.encode())?);
        let mut staged = self.stage()?;
        staged.write_all(&head)?;
        staged.write_all(&packed.blocks)?;
        if must_sync {
            staged.as_file().sync_all()?;
        }
        self.publish(staged, name)?;
        let mut amount = packed.directory.amount_of(|_| true);
        amount.stored_bytes = (head.len() + packed.blocks.len()) as u64;
        Ok((packed.directory, amount))
    }

    fn extend_open_part(&mut self) -> io::Result<()> {
        let mut open_part = match self.open_part.take() {
            Some(open_part) => open_part,
            None => self.begin_open_part()?,
        };
        let block = self.writer.pack(&self.draft.take_unwritten())?;
        open_part.file.write_all(&block)?;
        open_part.bytes += block.len() as u64;
        open_part.writes += 1;
        let amounts = self.draft.amounts();
        let mut amount = amounts.fold(Amount::NONE, |sum, (_, it)| sum.plus(it));
        amount.stored_bytes = open_part.bytes;
        self.open_part = Some(open_part);
        self.list_as_last(self.open_name(), amount);
        Ok(())
    }

    fn begin_open_part(&mut self) -> io::Result<OpenPart> {
        let start = [part::head(&[]), self.writer.pack(&format::header(0))?].concat();
        let mut staged = self.stage()?;
        staged.write_all(&start)?;
        Ok(OpenPart {
            file: self.publish(staged, self.open_name())?,
            bytes: start.len() as u64,
            writes: 0,
        })
    }

    /// Shows readers a part that has all of the draft, in place of the open one.
    fn list_as_last(&mut self, name: PartName, amount: Amount) -> PartInfo {
        let era = self.era;
        let part = PartInfo { name, era, amount };
        let mut listing = self.catalog.lock();
        listing.parts.pop_if(|last| last.name.is_open);
        listing.parts.push(part);
        // Readers see whole microseconds, so no later record may share one with these.
        self.next_time += (-self.next_time).rem_euclid(1000);
        self.written_until = self.next_time;
        part
    }

    fn open_name(&self) -> PartName {
        PartName {
            first: self.number,
            last: self.number,
            is_open: true,
        }
    }

    /// Only its owner can read it.
    fn stage(&self) -> io::Result<NamedTempFile> {
        tempfile::Builder::new()
            .prefix(STAGED_PREFIX)
            .tempfile_in(self.catalog.path())
    }

    fn publish(&self, staged: NamedTempFile, name: PartName) -> io::Result<File> {
        let (file, path) = staged.keep()?;
        file::rename(&path, &self.catalog.path_of(name))?;
        Ok(file)
    }
}
