//! Reads a bag in order, holding only a little of it at a time.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::BagError;
use super::format::{self, FOOTER_BYTES, HEADER_BYTES, TRAILER_BYTES, take};
use super::records::{FEW_BYTES, Records};
use crate::wire::{Message, Packer};

pub(crate) struct Reader {
    path: PathBuf,
    records: Records,
    /// The bytes of records that are still to be read.
    left: Range<u64>,
    /// Where those began.
    start: u64,
    pub(super) has_footer: bool,
    /// How many stretches have been left out, and their bytes.
    damaged: (u64, u64),
    warnings: Vec<String>,
}

impl Reader {
    pub(crate) fn open(path: &Path) -> Result<Self, BagError> {
        let failed = BagError::reading(path);
        // Opening a pipe would wait for ever.
        if !std::fs::metadata(path).map_err(&failed)?.is_file() {
            return Err(BagError::NotABag { path: path.into() });
        }
        let mut records = File::open(path).and_then(Records::new).map_err(&failed)?;
        if records.end < HEADER_BYTES || records.bytes_at(0).map_err(&failed)? != *format::HEADER {
            return Err(BagError::NotABag { path: path.into() });
        }
        match u32::from_le_bytes(records.bytes_at(4).map_err(&failed)?) {
            format::VERSION => {}
            version => {
                return Err(BagError::Version {
                    path: path.into(),
                    version,
                });
            }
        }
        records.has_crc =
            u32::from_le_bytes(records.bytes_at(8).map_err(&failed)?) & format::HAS_CRC != 0;
        let footer = find_footer(&mut records);
        records.end = footer.unwrap_or(records.end);
        Ok(Self {
            path: path.to_owned(),
            left: HEADER_BYTES..records.end,
            records,
            start: HEADER_BYTES,
            has_footer: footer.is_some(),
            damaged: (0, 0),
            warnings: Vec::new(),
        })
    }

    /// Goes on to read just these bytes, which begin with a record.
    pub(crate) fn restrict(&mut self, bytes: Range<u64>) {
        self.records.end = self.records.end.min(bytes.end);
        self.start = bytes.start;
        self.left = bytes.start..self.records.end;
    }

    pub(crate) fn position(&self) -> u64 {
        self.left.start
    }

    pub(crate) fn progress(&self) -> f64 {
        (self.left.start - self.start) as f64 / (self.left.end - self.start).max(1) as f64
    }

    pub(crate) fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }

    /// The next messages. There are none only at the end. They share their memory.
    pub(crate) fn next_few(&mut self) -> Result<Vec<Message>, BagError> {
        let start: u64 = self.left.start;
        let mut messages = Packer::with_capacity(0, FEW_BYTES as usize * 5 / 4);
        while !self.left.is_empty() && (messages.is_empty() || self.left.start - start < FEW_BYTES)
        {
            let at = self.left.start;
            let found = match self.records.read_buffered(at) {
                None => self
                    .records
                    .read(at)
                    .map_err(BagError::reading(&self.path))?,
                buffered => buffered,
            };
            match found {
                Some((record, end)) => {
                    messages.add(record.received_at, None, record.frames());
                    self.left.start = end;
                }
                None => self.pass_damage().map_err(BagError::reading(&self.path))?,
            }
        }
        if self.left.is_empty() && self.damaged.0 > 1 {
            let path = self.path.display();
            let (count, bytes) = std::mem::take(&mut self.damaged);
            self.warnings.push(format!(
                "{path} is damaged in {count} places, of {bytes} bytes in all."
            ));
        }
        Ok(messages.into_shared())
    }

    fn pass_damage(&mut self) -> io::Result<()> {
        let path = self.path.display();
        let at = self.left.start;
        let next = self.records.after_damage(at)?;
        self.left.start = next.unwrap_or(self.left.end);
        let lost = self.left.start - at;
        self.warnings.extend(match next {
            None => Some(format!(
                "{path} is too damaged to search: the {lost} bytes from byte {at} on are left out."
            )),
            Some(_) if self.left.is_empty() && !self.has_footer => Some(format!(
                "{path} is cut short or damaged: it is read up to its last whole record, and the \
                 {lost} bytes after that are not."
            )),
            Some(_) => (self.damaged.0 == 0)
                .then(|| format!("{path} has a damaged record at byte {at}, which is left out.")),
        });
        self.damaged = (self.damaged.0 + 1, self.damaged.1 + lost);
        Ok(())
    }
}

/// Where the footer is, if it and the trailer agree.
fn find_footer(records: &mut Records) -> Option<u64> {
    let trailer_at = records.end.checked_sub(TRAILER_BYTES)?;
    let trailer: [u8; TRAILER_BYTES as usize] = records.bytes_at(trailer_at).ok()?;
    let mut trailer = trailer.strip_prefix(format::TRAILER)?;
    let footer_at = u64::from_le_bytes(take(&mut trailer)?);
    let offset_bytes = trailer_at
        .checked_sub(footer_at)?
        .checked_sub(FOOTER_BYTES)?;
    let footer: [u8; 12] = records.bytes_at(footer_at).ok()?;
    let count = u64::from_le_bytes(take(&mut footer.strip_prefix(format::FOOTER)?)?);
    let agrees = trailer == format::VERSION.to_le_bytes()
        && footer_at >= HEADER_BYTES
        && count.checked_mul(8) == Some(offset_bytes);
    agrees.then_some(footer_at)
}
