//! Reads a bag in order, holding only a little of it at a time.

use std::fs::File;
use std::io::{self, BufReader, Read as _, Seek as _, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::BagError;
use super::format::{self, FOOTER_BYTES, HEADER_BYTES, MAX_RECORD_BYTES, TRAILER_BYTES, take};
use crate::wire::Message;

/// How much is read at a time.
const FEW_BYTES: u64 = 256 << 10;

pub(crate) struct Reader {
    path: PathBuf,
    file: BufReader<File>,
    has_crc: bool,
    /// The bytes of records that are still to be read.
    left: Range<u64>,
    /// Where those began.
    start: u64,
    /// Where the index's offsets are, and their number. They lead past a damaged record.
    index: Option<(u64, u64)>,
    body: Vec<u8>,
    damaged: u64,
    warnings: Vec<String>,
}

impl Reader {
    pub(crate) fn open(path: &Path) -> Result<Self, BagError> {
        let failed = BagError::reading(path);
        // Opening a pipe would wait for ever.
        if !std::fs::metadata(path).map_err(&failed)?.is_file() {
            return Err(BagError::NotABag { path: path.into() });
        }
        let file = File::open(path).map_err(&failed)?;
        let mut reader = Self {
            path: path.to_owned(),
            left: HEADER_BYTES..file.metadata().map_err(&failed)?.len(),
            file: BufReader::with_capacity(FEW_BYTES as usize, file),
            start: HEADER_BYTES,
            has_crc: false,
            index: None,
            body: Vec::new(),
            damaged: 0,
            warnings: Vec::new(),
        };
        if reader.left.end < HEADER_BYTES || reader.bytes_at(0).map_err(&failed)? != *format::HEADER
        {
            return Err(BagError::NotABag { path: path.into() });
        }
        match u32::from_le_bytes(reader.bytes_at(4).map_err(&failed)?) {
            format::VERSION => {}
            version => {
                return Err(BagError::Version {
                    path: path.into(),
                    version,
                });
            }
        }
        reader.has_crc =
            u32::from_le_bytes(reader.bytes_at(8).map_err(&failed)?) & format::HAS_CRC != 0;
        if let Some((footer, count)) = reader.find_footer() {
            (reader.left.end, reader.index) = (footer, Some((footer + FOOTER_BYTES, count)));
        }
        reader.restrict(reader.left.clone())?;
        Ok(reader)
    }

    /// Goes on to read just these bytes, which begin with a record.
    pub(crate) fn restrict(&mut self, bytes: Range<u64>) -> Result<(), BagError> {
        self.file
            .seek(SeekFrom::Start(bytes.start))
            .map_err(BagError::reading(&self.path))?;
        (self.start, self.left) = (bytes.start, bytes);
        Ok(())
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

    /// The next messages. There are none only at the end.
    pub(crate) fn next_few(&mut self) -> Result<Vec<Message>, BagError> {
        let (start, mut messages): (u64, Vec<Message>) = (self.left.start, Vec::new());
        while !self.left.is_empty() && (messages.is_empty() || self.left.start - start < FEW_BYTES)
        {
            match self.record().map_err(BagError::reading(&self.path))? {
                Some(message) => messages.push(message),
                None => self.pass_damage().map_err(BagError::reading(&self.path))?,
            }
        }
        if self.left.is_empty() && self.damaged > 1 {
            let (path, count) = (self.path.display(), std::mem::take(&mut self.damaged));
            self.warnings
                .push(format!("{path} has {count} damaged records in all."));
        }
        Ok(messages)
    }

    /// There is none if it is damaged or cut short.
    fn record(&mut self) -> io::Result<Option<Message>> {
        let Some(room) = (self.left.end - self.left.start).checked_sub(4) else {
            return Ok(None);
        };
        let mut length: [u8; 4] = [0; 4];
        self.file.read_exact(&mut length)?;
        let length: u64 = u32::from_le_bytes(length).into();
        if length > room.min(MAX_RECORD_BYTES as u64) {
            return Ok(None);
        }
        self.body.resize(length as usize, 0);
        self.file.read_exact(&mut self.body)?;
        Ok(format::decode(&self.body, self.has_crc).inspect(|_| self.left.start += 4 + length))
    }

    fn pass_damage(&mut self) -> io::Result<()> {
        let (path, at) = (self.path.display().to_string(), self.left.start);
        let Some((offsets, count)) = self.index else {
            let lost = self.left.end - at;
            self.warnings.push(format!(
                "{path} is cut short or damaged: it is read up to its last whole record, and the \
                 {lost} bytes after that are not."
            ));
            self.left.end = at;
            return Ok(());
        };
        if self.damaged == 0 {
            self.warnings.push(format!(
                "{path} has a damaged record at byte {at}, which is left out."
            ));
        }
        self.damaged += 1;
        let (mut candidates, mut next): (Range<u64>, u64) = (0..count, self.left.end);
        while !candidates.is_empty() {
            let middle = candidates.start.midpoint(candidates.end);
            match u64::from_le_bytes(self.bytes_at(offsets + 8 * middle)?) {
                offset if offset > at => (candidates.end, next) = (middle, next.min(offset)),
                _ => candidates.start = middle + 1,
            }
        }
        self.left.start = self.file.seek(SeekFrom::Start(next))?;
        Ok(())
    }

    /// Where the footer is and how many records it lists, if it and the trailer agree.
    fn find_footer(&mut self) -> Option<(u64, u64)> {
        let trailer_at = self.left.end.checked_sub(TRAILER_BYTES)?;
        let trailer: [u8; TRAILER_BYTES as usize] = self.bytes_at(trailer_at).ok()?;
        let mut trailer = trailer.strip_prefix(format::TRAILER)?;
        let footer_at = u64::from_le_bytes(take(&mut trailer)?);
        let offset_bytes = trailer_at
            .checked_sub(footer_at)?
            .checked_sub(FOOTER_BYTES)?;
        let footer: [u8; 12] = self.bytes_at(footer_at).ok()?;
        let count = u64::from_le_bytes(take(&mut footer.strip_prefix(format::FOOTER)?)?);
        let agrees = trailer == format::VERSION.to_le_bytes()
            && footer_at >= HEADER_BYTES
            && count.checked_mul(8) == Some(offset_bytes);
        agrees.then_some((footer_at, count))
    }

    /// Bypasses the buffer, so the caller must seek before it reads on.
    fn bytes_at<const N: usize>(&mut self, offset: u64) -> io::Result<[u8; N]> {
        let mut bytes: [u8; N] = [0; N];
        self.file.seek(SeekFrom::Start(offset))?;
        self.file.get_mut().read_exact(&mut bytes)?;
        Ok(bytes)
    }
}
