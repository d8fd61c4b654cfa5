//! A recording in numbered parts, each a whole bag.

use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};

use super::{Admission, BagError, Writer, size_of};
use crate::file::{IfExists, StagingFolder};
use crate::wire::Message;

/// Writes `NAME-0001.bag` and so on. It numbers on from the highest part that exists. Dropping it
/// leaves no part, unless it is live.
#[derive(Debug)]
pub struct Rotation {
    /// The name that the parts are called after, in the folder where they are written.
    name: PathBuf,
    part_bytes: u64,
    keep: usize,
    writer: Writer,
    number: u64,
    /// What the open part will take with its index.
    bytes: u64,
    /// The numbers of the parts that this has finished and not deleted, the oldest first.
    finished: VecDeque<u64>,
    earlier_count: u64,
    /// Where the parts wait until all are complete, and the name that they then get.
    staging: Option<(StagingFolder, PathBuf)>,
}

impl Rotation {
    /// Of its own parts it keeps the last `keep`, the open one among them. The parts of a live
    /// source appear one by one, and any others when all are finished.
    pub fn create(
        name: &Path,
        part_bytes: u64,
        keep: usize,
        subscriptions: &[String],
        is_live: bool,
    ) -> Result<Self, BagError> {
        let folder = name
            .parent()
            .filter(|it| *it != Path::new(""))
            .unwrap_or(Path::new("."));
        let mut number = highest_number(folder, name).map_err(BagError::creating(name))?;
        let mut written_name = name.to_owned();
        let mut staging = None;
        if !is_live {
            let hidden = StagingFolder::create_in(folder).map_err(BagError::creating(name))?;
            written_name = hidden.path().join(name.file_name().unwrap_or_default());
            staging = Some((hidden, name.to_owned()));
        }
        let writer = next_part(&written_name, &mut number, Admission::new(subscriptions));
        Ok(Self {
            writer: writer.map_err(|error| as_seen(error, &staging))?,
            name: written_name,
            part_bytes,
            keep,
            number,
            bytes: 0,
            finished: VecDeque::new(),
            earlier_count: 0,
            staging,
        })
    }

    /// As [`Writer::write`].
    pub fn write(&mut self, messages: &[Message]) -> Result<(), BagError> {
        self.write_to_parts(messages)
            .map_err(|error| as_seen(error, &self.staging))
    }

    /// What it takes, and what it has had to leave out.
    pub fn admission(&self) -> &Admission {
        self.writer.admission()
    }

    /// How many messages it has written, also to parts that it has deleted.
    pub fn count(&self) -> u64 {
        self.earlier_count + self.writer.count()
    }

    /// Gives the parts that are there.
    pub fn finish(mut self) -> Result<Vec<PathBuf>, BagError> {
        self.writer
            .finish()
            .map_err(|error| as_seen(error, &self.staging))?;
        self.finished.push_back(self.number);
        let written = self.finished.iter().map(|it| part_name(&self.name, *it));
        let Some((staging, name)) = &self.staging else {
            return Ok(written.collect());
        };
        let mut numbers = self.finished[0]..;
        let publish = |part: PathBuf| loop {
            let target = part_name(name, numbers.next().unwrap_or_default());
            match staging.publish(&part, &target) {
                Ok(()) => return Ok(target),
                // Another program has taken that number meanwhile.
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                Err(error) => return Err(BagError::creating(&target)(error)),
            }
        };
        written.map(publish).collect()
    }

    fn write_to_parts(&mut self, messages: &[Message]) -> Result<(), BagError> {
        let mut start = 0;
        for (at, message) in messages.iter().enumerate() {
            if !self.admission().takes(message.topic()) {
                continue;
            }
            let size = size_of(message);
            if self.bytes > 0 && self.bytes + size > self.part_bytes {
                self.writer.write(&messages[start..at])?;
                self.rotate()?;
                start = at;
            }
            self.bytes += size;
        }
        self.writer.write(&messages[start..])
    }

    fn rotate(&mut self) -> Result<(), BagError> {
        self.finished.push_back(self.number);
        let next = next_part(
            &self.name,
            &mut self.number,
            self.writer.admission().clone(),
        )?;
        let full = std::mem::replace(&mut self.writer, next);
        self.earlier_count += full.count();
        self.bytes = 0;
        full.finish()?;
        let surplus = (self.finished.len() + 1).saturating_sub(self.keep.max(1));
        for oldest in self.finished.drain(..surplus) {
            // Somebody may have moved it away to keep it.
            let _ = std::fs::remove_file(part_name(&self.name, oldest));
        }
        Ok(())
    }
}

/// An error in a hidden part must not name it, or promise that it is kept.
fn as_seen(error: BagError, staging: &Option<(StagingFolder, PathBuf)>) -> BagError {
    match (error, staging) {
        (BagError::Write { cause, .. } | BagError::Create { cause, .. }, Some((_, name))) => {
            BagError::creating(name)(cause)
        }
        (error, _) => error,
    }
}

fn part_name(name: &Path, number: u64) -> PathBuf {
    let mut file_name = name.file_stem().unwrap_or_default().to_owned();
    file_name.push(format!("-{number:04}.bag"));
    name.with_file_name(file_name)
}

/// Of the parts of that name in a folder; 0 if there are none.
fn highest_number(folder: &Path, name: &Path) -> io::Result<u64> {
    let prefix = format!("{}-", name.file_stem().unwrap_or_default().display()).to_lowercase();
    let number_of = |entry: std::fs::DirEntry| -> Option<u64> {
        let other = entry.file_name().to_string_lossy().to_lowercase();
        let digits = other.strip_prefix(&prefix)?.strip_suffix(".bag")?;
        if !(4..10).contains(&digits.len()) {
            return None;
        }
        digits.parse().ok()
    };
    let numbers = std::fs::read_dir(folder)?.flatten().filter_map(number_of);
    Ok(numbers.max().unwrap_or(0))
}

fn next_part(name: &Path, number: &mut u64, admission: Admission) -> Result<Writer, BagError> {
    loop {
        *number += 1;
        match Writer::create(&part_name(name, *number), IfExists::Refuse, &[])
            .and_then(|mut it| it.publish().map(|()| it))
        {
            Err(BagError::Exists { .. }) => {}
            Err(error) => return Err(error),
            Ok(mut writer) => {
                writer.admission = admission;
                return Ok(writer);
            }
        }
    }
}
