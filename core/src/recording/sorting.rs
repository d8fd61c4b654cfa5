//! Puts the messages of a file that has them in another order into order of arrival. They may not
//! fit in memory, so they are sorted in runs on disk.

use std::cmp::Ordering;
use std::collections::{BinaryHeap, VecDeque};
use std::fs::File;
use std::io::{self, Read as _, Seek as _, SeekFrom, Write as _};
use std::ops::Range;

use super::{BATCH_BYTES, Reader, RecordingError};
use crate::wire::Message;

const RUN_BYTES: usize = if cfg!(test) { 64 << 10 } else { 24 << 20 };
/// How much of each run is in memory while they are merged.
const BLOCK_BYTES: usize = 16 << 10;

/// A reader whose messages are out of order.
pub(super) trait Unsorted: Reader {
    /// What each message of the last batch is sorted by. Equal ones keep their order.
    fn take_keys(&mut self) -> Vec<f64>;
}

/// The latest time of one series so far. As a key, it keeps that series in its own order, even
/// where its clock was set back.
#[derive(Clone, Copy, Default)]
pub(super) struct Latest(Option<f64>);

pub(super) struct Sorted<R> {
    source: R,
    is_read: bool,
    gathered: Vec<Entry>,
    gathered_bytes: usize,
    scratch: Option<File>,
    runs: BinaryHeap<Run>,
    count: u64,
    given: u64,
}

struct Entry {
    key: f64,
    message: Message,
}

/// It is never empty.
struct Run {
    number: usize,
    loaded: VecDeque<Entry>,
    /// Where the rest is in the scratch file.
    blocks: VecDeque<Range<u64>>,
}

impl Latest {
    pub(super) fn advance(&mut self, time: f64) -> f64 {
        *self
            .0
            .insert(self.0.map_or(time, |latest| latest.max(time)))
    }
}

impl<R: Unsorted> Sorted<R> {
    pub(super) fn new(source: R) -> Self {
        Self {
            source,
            is_read: false,
            gathered: Vec::new(),
            gathered_bytes: 0,
            scratch: None,
            runs: BinaryHeap::new(),
            count: 0,
            given: 0,
        }
    }

    fn gather(&mut self, batch: Option<Vec<Message>>) -> io::Result<()> {
        self.is_read = batch.is_none();
        for (message, key) in batch.into_iter().flatten().zip(self.source.take_keys()) {
            self.count += 1;
            self.gathered_bytes += message.footprint();
            self.gathered.push(Entry { key, message });
        }
        if self.gathered.is_empty() || (!self.is_read && self.gathered_bytes < RUN_BYTES) {
            return Ok(());
        }
        self.gathered_bytes = 0;
        let mut entries = std::mem::take(&mut self.gathered);
        entries.sort_by(|a, b| a.key.total_cmp(&b.key));
        let mut blocks = VecDeque::new();
        if !self.is_read {
            blocks = self.store(&entries[1..])?;
            entries.truncate(1);
            entries.shrink_to_fit();
        }
        self.runs.push(Run {
            number: self.runs.len(),
            loaded: entries.into(),
            blocks,
        });
        Ok(())
    }

    fn store(&mut self, entries: &[Entry]) -> io::Result<VecDeque<Range<u64>>> {
        let scratch = match &mut self.scratch {
            Some(file) => file,
            None => self.scratch.insert(tempfile::tempfile()?),
        };
        let mut blocks = VecDeque::new();
        let mut block = Vec::new();
        for (place, entry) in entries.iter().enumerate() {
            entry.write(&mut block);
            if block.len() >= BLOCK_BYTES || place + 1 == entries.len() {
                let start = scratch.stream_position()?;
                scratch.write_all(&block)?;
                blocks.push_back(start..start + block.len() as u64);
                block.clear();
            }
        }
        Ok(blocks)
    }

    fn merge(&mut self) -> io::Result<Vec<Message>> {
        let mut batch = Vec::new();
        let mut bytes = 0;
        while bytes < BATCH_BYTES
            && let Some(mut run) = self.runs.pop()
            && let Some(Entry { message, .. }) = run.loaded.pop_front()
        {
            bytes += message.footprint();
            batch.push(message);
            if run.loaded.is_empty()
                && let Some(block) = run.blocks.pop_front()
                && let Some(scratch) = &mut self.scratch
            {
                let mut stored = vec![0; (block.end - block.start) as usize];
                scratch.seek(SeekFrom::Start(block.start))?;
                scratch.read_exact(&mut stored)?;
                let mut rest = &stored[..];
                while !rest.is_empty() {
                    let entry = Entry::read(&mut rest).ok_or(io::ErrorKind::InvalidData)?;
                    run.loaded.push_back(entry);
                }
            }
            if !run.loaded.is_empty() {
                self.runs.push(run);
            }
        }
        self.given += batch.len() as u64;
        Ok(batch)
    }
}

impl<R: Unsorted> Reader for Sorted<R> {
    /// Its batches are empty until all has been read.
    fn next_batch(&mut self) -> Result<Option<Vec<Message>>, RecordingError> {
        let failed =
            |cause| RecordingError::Unreadable(format!("cannot sort in a temporary file: {cause}"));
        if self.is_read {
            let batch = self.merge().map_err(failed)?;
            return Ok((!batch.is_empty()).then_some(batch));
        }
        let batch = self.source.next_batch()?;
        self.gather(batch).map_err(failed)?;
        Ok(Some(Vec::new()))
    }

    fn progress(&self) -> f64 {
        (self.source.progress() + self.given as f64 / self.count.max(1) as f64) / 2.0
    }

    fn take_warnings(&mut self) -> Vec<String> {
        self.source.take_warnings()
    }
}

impl Entry {
    fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.key.to_ne_bytes());
        out.extend(self.message.received_at().to_ne_bytes());
        out.push(self.message.has_own_time.into());
        out.extend((self.message.frames().count() as u32).to_ne_bytes());
        for frame in self.message.frames() {
            out.extend((frame.len() as u32).to_ne_bytes());
            out.extend_from_slice(frame);
        }
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
            bytes.split_off(..N)?.try_into().ok()
        }
        let key = f64::from_ne_bytes(take(bytes)?);
        let time = f64::from_ne_bytes(take(bytes)?);
        let has_own_time = take(bytes)? == [1];
        let mut frames = Vec::new();
        for _ in 0..u32::from_ne_bytes(take(bytes)?) {
            let length = u32::from_ne_bytes(take(bytes)?);
            frames.push(bytes.split_off(..length as usize)?);
        }
        let mut message = Message::new(time, &frames);
        message.has_own_time = has_own_time;
        Some(Self { key, message })
    }
}

/// The run whose entry is due is the greatest.
impl Ord for Run {
    fn cmp(&self, other: &Self) -> Ordering {
        let key = |run: &Self| run.loaded.front().map_or(f64::INFINITY, |it| it.key);
        key(other)
            .total_cmp(&key(self))
            .then(other.number.cmp(&self.number))
    }
}

impl PartialOrd for Run {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Run {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Run {}
