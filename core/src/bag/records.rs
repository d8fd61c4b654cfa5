//! Finds the records in a bag's bytes, also among damaged ones. It needs no index.

use std::fs::File;
use std::io::{self, Read as _, Seek as _, SeekFrom};
use std::ops::Range;

use super::format::{MAX_RECORD_BYTES, Record};

/// How much is read at a time.
pub(super) const FEW_BYTES: u64 = 256 << 10;
/// In a search, a longer topic rules out nearly every place before the disk is asked.
const MAX_SEARCHED_TOPIC_BYTES: u64 = 64 << 10;
/// What is no record may be read this many times over. Only a file made for that needs more.
const EFFORT: u64 = 64;

pub(super) struct Records {
    file: File,
    /// A part of the file, and where it begins.
    buffer: Vec<u8>,
    buffer_at: u64,
    pub has_crc: bool,
    /// Where the records end.
    pub end: u64,
    /// The bytes that may still be read in vain.
    effort: u64,
}

impl Records {
    pub(super) fn new(file: File) -> io::Result<Self> {
        let end = file.metadata()?.len();
        Ok(Self {
            file,
            buffer: Vec::new(),
            buffer_at: 0,
            has_crc: false,
            end,
            effort: end.saturating_mul(EFFORT),
        })
    }

    /// The same as [`Self::read`] if that record is in memory and whole, as nearly all are.
    #[inline]
    pub(super) fn read_buffered(&self, at: u64) -> Option<(Record<'_>, u64)> {
        let length = u32::from_le_bytes(*self.buffered(at..at + 4)?.first_chunk()?);
        let end = at + 4 + u64::from(length);
        if end > self.end {
            return None;
        }
        let record = Record::decode(self.buffered(at + 4..end)?, self.has_crc)?;
        Some((record, end))
    }

    /// The whole record at that place, and where it ends.
    pub(super) fn read(&mut self, at: u64) -> io::Result<Option<(Record<'_>, u64)>> {
        let Some(end) = self.stated_end(at)? else {
            return Ok(None);
        };
        // The sizes come first, so that a damaged length does not make us read much.
        if self.counted_end(at, end)? != Some(end) {
            return Ok(None);
        }
        self.fill(at + 4..end)?;
        let start = (at + 4 - self.buffer_at) as usize;
        let body = &self.buffer[start..(end - self.buffer_at) as usize];
        let record = Record::decode(body, self.has_crc);
        if record.is_none() {
            self.effort = self.effort.saturating_sub(end - at);
        }
        Ok(record.map(|record| (record, end)))
    }

    /// Where to go on after the damaged record at that place. There is none if the search has
    /// taken too long.
    pub(super) fn after_damage(&mut self, at: u64) -> io::Result<Option<u64>> {
        // One of its two ends is usually right, and then its payload is not taken for records.
        let mut ends = [self.stated_end(at)?, self.counted_end(at, self.end)?];
        ends.sort();
        for end in ends.into_iter().flatten() {
            if self.effort > 0 && self.is_boundary(end)? {
                return Ok(Some(end));
            }
        }
        for place in at + 1..self.end {
            if self.effort == 0 {
                return Ok(None);
            } else if self.begins_record(place)? {
                return Ok(Some(place));
            }
        }
        Ok(Some(self.end))
    }

    /// Reads past the buffer without moving it.
    pub(super) fn bytes_at<const N: usize>(&mut self, at: u64) -> io::Result<[u8; N]> {
        if let Some(bytes) = self
            .buffered(at..at + N as u64)
            .and_then(<[u8]>::first_chunk)
        {
            return Ok(*bytes);
        }
        let mut bytes = [0; N];
        self.file.seek(SeekFrom::Start(at))?;
        self.file.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn begins_record(&mut self, at: u64) -> io::Result<bool> {
        self.fill(at..self.end.min(at + 16))?;
        Ok(self
            .size_at(at + 12)?
            .is_some_and(|topic| topic <= MAX_SEARCHED_TOPIC_BYTES)
            && match self.read(at)?.map(|(_, end)| end) {
                // With no checksum, chance could make one record, but hardly two.
                Some(end) => self.has_crc || self.is_boundary(end)?,
                None => false,
            })
    }

    /// Whether the records end there, or something begins whose sizes agree.
    fn is_boundary(&mut self, at: u64) -> io::Result<bool> {
        Ok(match self.stated_end(at)? {
            Some(end) => self.counted_end(at, end)? == Some(end),
            None => at == self.end,
        })
    }

    /// Where a record ends by its length.
    fn stated_end(&mut self, at: u64) -> io::Result<Option<u64>> {
        let length = self
            .size_at(at)?
            .filter(|&length| length <= MAX_RECORD_BYTES as u64);
        Ok(length
            .map(|length| at + 4 + length)
            .filter(|&end| end <= self.end))
    }

    /// Where a record ends by the sizes of its frames, if that is not past `limit`.
    fn counted_end(&mut self, at: u64, limit: u64) -> io::Result<Option<u64>> {
        let Some(topic) = self.size_at(at + 12)? else {
            return Ok(None);
        };
        let mut place = at + 20 + topic;
        let Some(count) = self
            .size_at(place - 4)?
            .filter(|count| place + 4 * count <= limit)
        else {
            return Ok(None);
        };
        for _ in 0..count {
            self.effort = self.effort.saturating_sub(4);
            match self.size_at(place)? {
                Some(size) if place + 4 + size <= limit => place += 4 + size,
                _ => return Ok(None),
            }
        }
        Ok(Some(place + 4 * u64::from(self.has_crc)).filter(|&end| end <= limit))
    }

    fn size_at(&mut self, at: u64) -> io::Result<Option<u64>> {
        let size = (at + 4 <= self.end)
            .then(|| self.bytes_at(at))
            .transpose()?;
        Ok(size.map(|bytes| u32::from_le_bytes(bytes).into()))
    }

    /// Brings those bytes into the buffer.
    fn fill(&mut self, range: Range<u64>) -> io::Result<()> {
        if self.buffered(range.clone()).is_none() {
            let length = (range.end - range.start).max(FEW_BYTES);
            self.buffer.clear();
            self.buffer.reserve_exact(length as usize);
            self.buffer_at = self.file.seek(SeekFrom::Start(range.start))?;
            (&self.file).take(length).read_to_end(&mut self.buffer)?;
        }
        self.buffered(range)
            .map(drop)
            .ok_or(io::ErrorKind::UnexpectedEof.into())
    }

    #[inline]
    fn buffered(&self, range: Range<u64>) -> Option<&[u8]> {
        let start = range.start.checked_sub(self.buffer_at)? as usize;
        self.buffer
            .get(start..start + (range.end - range.start) as usize)
    }
}
