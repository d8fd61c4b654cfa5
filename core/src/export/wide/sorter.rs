//! Sorts groups of bytes by their times. They may not fit in memory, so parts are sorted on disk.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek as _, SeekFrom, Write};
use std::ops::Range;

const PART_BYTES: usize = 8 << 20;
const BUFFER_BYTES: usize = 16 << 10;

#[derive(Default)]
pub(super) struct Sorter {
    /// Each group's time, and its place in `bytes`. The last one ends where those do.
    groups: Vec<(f64, Range<usize>)>,
    bytes: Vec<u8>,
    scratch: Option<File>,
    /// Where each sorted part begins in that file, with the number of its groups.
    parts: Vec<(u64, usize)>,
}

/// Sorted groups, each as its time, its length and its bytes.
struct Part<'a> {
    reader: Box<dyn Read + 'a>,
    left: usize,
    /// Of the group whose bytes come next.
    time: f64,
}

/// One of several places at which a file is being read.
struct Cursor<'a> {
    file: &'a File,
    position: u64,
}

impl Sorter {
    /// What `write` adds joins the last group, if that has the same time. A NaN equals no other.
    #[inline]
    pub(super) fn add(&mut self, time: f64, write: impl FnOnce(&mut Vec<u8>)) -> io::Result<()> {
        let start = self.bytes.len();
        write(&mut self.bytes);
        match self.groups.last_mut() {
            Some((latest, place)) if *latest == time => place.end = self.bytes.len(),
            _ => self.groups.push((time, start..self.bytes.len())),
        }
        if self.bytes.len() + size_of_val(&self.groups[..]) >= PART_BYTES {
            self.store_part()?;
        }
        Ok(())
    }

    /// Gives each time once, from the earliest, with all its bytes in the order in which they came.
    /// Each NaN comes by itself, at the end.
    pub(super) fn drain(
        &mut self,
        mut take: impl FnMut(f64, &[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut last_part = Vec::new();
        let count = self.write_sorted(&mut last_part)?;
        let scratch = self.scratch.take();
        let mut parts = Vec::new();
        if let Some(file) = &scratch {
            for (position, count) in self.parts.drain(..) {
                let reader = BufReader::with_capacity(BUFFER_BYTES, Cursor { file, position });
                parts.push(Part::new(reader, count));
            }
        }
        parts.push(Part::new(&last_part[..], count));
        let mut order = BinaryHeap::new();
        for (place, part) in parts.iter_mut().enumerate() {
            order.extend(part.advance()?.map(|key| Reverse((key, place))));
        }
        let mut bytes = Vec::new();
        while let Some(Reverse((_, place))) = order.pop() {
            let part = &mut parts[place];
            let time = part.time;
            part.read_group(&mut bytes)?;
            order.extend(part.advance()?.map(|key| Reverse((key, place))));
            let next_time = order.peek().map(|Reverse((_, place))| parts[*place].time);
            if next_time != Some(time) {
                take(time, &bytes)?;
                bytes.clear();
            }
        }
        Ok(())
    }

    pub(super) fn store_part(&mut self) -> io::Result<()> {
        let mut file = self.scratch.take().map_or_else(tempfile::tempfile, Ok)?;
        let position = file.stream_position()?;
        let mut out = BufWriter::with_capacity(16 * BUFFER_BYTES, file);
        let count = self.write_sorted(&mut out)?;
        self.scratch = Some(out.into_inner().map_err(|error| error.into_error())?);
        self.parts.push((position, count));
        Ok(())
    }

    /// Takes the groups out of memory, and gives their number.
    fn write_sorted(&mut self, out: &mut impl Write) -> io::Result<usize> {
        let count = self.groups.len();
        self.groups.sort_by_key(|(time, _)| sortable(*time));
        for (time, place) in self.groups.drain(..) {
            out.write_all(&time.to_le_bytes())?;
            out.write_all(&(place.len() as u32).to_le_bytes())?;
            out.write_all(&self.bytes[place])?;
        }
        self.bytes.clear();
        Ok(count)
    }
}

impl<'a> Part<'a> {
    fn new(reader: impl Read + 'a, left: usize) -> Self {
        Self {
            reader: Box::new(reader),
            left,
            time: f64::NAN,
        }
    }

    /// Moves to the next group, and gives what that sorts by.
    fn advance(&mut self) -> io::Result<Option<i64>> {
        if self.left == 0 {
            return Ok(None);
        }
        self.left -= 1;
        self.time = f64::from_le_bytes(self.read()?);
        Ok(Some(sortable(self.time)))
    }

    fn read_group(&mut self, out: &mut Vec<u8>) -> io::Result<()> {
        let length = u32::from_le_bytes(self.read()?);
        let start = out.len();
        out.resize(start + length as usize, 0);
        self.reader.read_exact(&mut out[start..])
    }

    fn read<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.reader.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

impl Read for Cursor<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.file.seek(SeekFrom::Start(self.position))?;
        let count = self.file.read(out)?;
        self.position += count as u64;
        Ok(count)
    }
}

/// An integer that sorts as the time does, with NaN last.
fn sortable(time: f64) -> i64 {
    let bits = (time + 0.0).to_bits().cast_signed();
    if bits < 0 { bits ^ i64::MAX } else { bits }
}
