//! A recording in numbered parts, each a whole bag.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use super::{Admission, BagError, Writer, size_of};
use crate::file::IfExists;
use crate::wire::Message;

/// Writes `NAME-0001.bag` and so on. It numbers on from the highest part that exists.
#[derive(Debug)]
pub struct Rotation {
    name: PathBuf,
    part_bytes: u64,
    keep: usize,
    writer: Writer,
    number: u64,
    /// What the open part will take with its index.
    bytes: u64,
    /// The parts that this has finished and not deleted, the oldest first.
    finished: VecDeque<PathBuf>,
    earlier_count: u64,
}

impl Rotation {
    /// Of its own parts it keeps the last `keep`, the open one among them.
    pub fn create(
        name: &Path,
        part_bytes: u64,
        keep: usize,
        subscriptions: &[String],
    ) -> Result<Self, BagError> {
        let folder = name
            .parent()
            .filter(|it| *it != Path::new(""))
            .unwrap_or(Path::new("."));
        let prefix = format!("{}-", name.file_stem().unwrap_or_default().display());
        let number_of = |entry: std::fs::DirEntry| -> Option<u64> {
            let other = entry.file_name().to_string_lossy().to_lowercase();
            let digits = other
                .strip_prefix(&prefix.to_lowercase())?
                .strip_suffix(".bag")?;
            digits
                .parse()
                .ok()
                .filter(|_| (4..10).contains(&digits.len()))
        };
        let entries = std::fs::read_dir(folder).map_err(BagError::creating(name))?;
        let mut number = entries.flatten().filter_map(number_of).max().unwrap_or(0);
        let writer = next_part(name, &mut number, Admission::new(subscriptions))?;
        Ok(Self {
            name: name.to_owned(),
            part_bytes,
            keep,
            writer,
            number,
            bytes: 0,
            finished: VecDeque::new(),
            earlier_count: 0,
        })
    }

    /// As [`Writer::write`].
    pub fn write(&mut self, messages: &[Message]) -> Result<(), BagError> {
        let mut start = 0;
        for (at, message) in messages.iter().enumerate() {
            let size = if self.admission().takes(message.topic()) {
                size_of(message)
            } else {
                0
            };
            if self.bytes > 0 && size > 0 && self.bytes + size > self.part_bytes {
                self.writer
                    .write(&messages[std::mem::replace(&mut start, at)..at])?;
                self.rotate()?;
            }
            self.bytes += size;
        }
        self.writer.write(&messages[start..])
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
        self.finished.push_back(self.writer.path().to_owned());
        self.writer.finish().map(|()| self.finished.into())
    }

    fn rotate(&mut self) -> Result<(), BagError> {
        let next = next_part(
            &self.name,
            &mut self.number,
            self.writer.admission().clone(),
        )?;
        let full = std::mem::replace(&mut self.writer, next);
        (self.earlier_count, self.bytes) = (self.earlier_count + full.count(), 0);
        self.finished.push_back(full.path().to_owned());
        full.finish()?;
        for oldest in self
            .finished
            .drain(..(self.finished.len() + 1).saturating_sub(self.keep.max(1)))
        {
            // Somebody may have moved it away to keep it.
            let _ = std::fs::remove_file(oldest);
        }
        Ok(())
    }
}

fn next_part(name: &Path, number: &mut u64, admission: Admission) -> Result<Writer, BagError> {
    loop {
        *number += 1;
        let mut file_name = name.file_stem().unwrap_or_default().to_owned();
        file_name.push(format!("-{number:04}.bag"));
        match Writer::create(&name.with_file_name(file_name), IfExists::Refuse, &[])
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
