//! A part in memory, with the records of each topic together.

use std::io;

use foldhash::HashMap;

use super::blocks::{BlockWriter, Sorted};
use super::directory::{Amount, Block, Directory, Entry};
use super::topic_of_record;
use super::totals::Totals;
use crate::bag::format;
use crate::topic::Topic;

/// A topic with less in a part shares a block with others, so that it compresses well.
const SMALL_BYTES: usize = 32 << 10;
const SHARED_BLOCK_BYTES: usize = 64 << 10;
/// A larger topic is cut, so that a short span can be read by itself.
const BLOCK_BYTES: usize = 512 << 10;

#[derive(Default)]
pub(super) struct Draft {
    topics: Vec<Gathered>,
    places: HashMap<Topic, usize>,
    /// The place of the last message's topic, which the next mostly has too.
    last: usize,
    bytes: usize,
    unwritten_bytes: usize,
}

struct Gathered {
    topic: Topic,
    amount: Amount,
    records: Vec<u8>,
    /// For each block that is full: where it ends, and its latest time.
    cuts: Vec<(usize, i64)>,
    /// How much of the records is in the open part.
    written: usize,
}

/// The directory of a closed part, and the blocks that it lists.
#[derive(Default)]
pub(super) struct Packed {
    pub directory: Directory,
    pub blocks: Vec<u8>,
}

impl Draft {
    /// Of blocks that have no directory.
    pub(super) fn of(blocks: Vec<Vec<u8>>, totals: &Totals) -> Self {
        let mut draft = Self::default();
        for record in Sorted::of(blocks, |_| true).records() {
            let topic = topic_of_record(&record);
            let gets_entry = |entries| totals.admits(topic, entries);
            draft.add(record.nanoseconds, topic, record.frames(), gets_entry);
        }
        draft
    }

    /// Of its records.
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn has_unwritten(&self) -> bool {
        self.unwritten_bytes > 0
    }

    pub(super) fn amounts(&self) -> impl Iterator<Item = (&Topic, Amount)> {
        self.topics.iter().map(|it| (&it.topic, it.amount))
    }

    /// Times must not go back. For a new topic, `gets_entry` is told how many there are; if it
    /// refuses, the message is filed under the empty topic.
    #[inline]
    pub(super) fn add<'a>(
        &mut self,
        time: i64,
        topic: &[u8],
        frames: impl Iterator<Item = &'a [u8]>,
        gets_entry: impl FnOnce(usize) -> bool,
    ) {
        let last = self.topics.get(self.last);
        if last.is_none_or(|it| it.topic.as_bytes() != topic) {
            self.last = match self.places.get(topic) {
                Some(&place) => place,
                None if gets_entry(self.topics.len()) => self.place_for(topic),
                None => self.place_for(&[]),
            };
        }
        let gathered = &mut self.topics[self.last];
        let start = gathered.records.len();
        if start - gathered.cuts.last().map_or(0, |(end, _)| *end) >= BLOCK_BYTES {
            gathered.cuts.push((start, gathered.amount.latest));
        }
        format::put_plain_record(time, frames, &mut gathered.records);
        let length = gathered.records.len() - start;
        gathered.amount.messages += 1;
        gathered.amount.record_bytes += length as u64;
        gathered.amount.earliest = gathered.amount.earliest.min(time);
        gathered.amount.latest = time;
        self.bytes += length;
        self.unwritten_bytes += length;
    }

    /// The records that were added since the last call.
    pub(super) fn take_unwritten(&mut self) -> Vec<u8> {
        let mut records = Vec::with_capacity(std::mem::take(&mut self.unwritten_bytes));
        for gathered in &mut self.topics {
            records.extend_from_slice(&gathered.records[gathered.written..]);
            gathered.written = gathered.records.len();
        }
        records
    }

    pub(super) fn pack(mut self, writer: &mut BlockWriter) -> io::Result<Packed> {
        self.topics.sort_by(|a, b| a.topic.cmp(&b.topic));
        let mut packed = Packed::default();
        packed.add_block(writer, &format::header(0), Amount::NONE)?;
        let mut small = Vec::new();
        let mut small_bytes = 0;
        for gathered in self.topics {
            if gathered.records.len() >= SMALL_BYTES {
                packed.add_large(writer, gathered)?;
                continue;
            }
            small_bytes += gathered.records.len();
            small.push(gathered);
            if small_bytes >= SHARED_BLOCK_BYTES {
                packed.add_small(writer, std::mem::take(&mut small))?;
                small_bytes = 0;
            }
        }
        if !small.is_empty() {
            packed.add_small(writer, small)?;
        }
        Ok(packed)
    }

    fn place_for(&mut self, topic: &[u8]) -> usize {
        let topic = Topic::from(topic);
        *self.places.entry(topic.clone()).or_insert_with(|| {
            self.topics.push(Gathered {
                topic,
                amount: Amount::NONE,
                records: Vec::new(),
                cuts: Vec::new(),
                written: 0,
            });
            self.topics.len() - 1
        })
    }
}

impl Packed {
    fn add_large(&mut self, writer: &mut BlockWriter, gathered: Gathered) -> io::Result<()> {
        let first = self.next_block();
        let mut amount = gathered.amount;
        let mut times = amount;
        let mut start = 0;
        let last = (gathered.records.len(), amount.latest);
        for (end, latest) in gathered.cuts.into_iter().chain([last]) {
            times.latest = latest;
            amount.stored_bytes += self.add_block(writer, &gathered.records[start..end], times)?;
            times.earliest = latest;
            start = end;
        }
        self.directory.entries.push(Entry {
            topic: gathered.topic,
            blocks: first..self.next_block(),
            amount,
        });
        Ok(())
    }

    fn add_small(&mut self, writer: &mut BlockWriter, topics: Vec<Gathered>) -> io::Result<()> {
        let block = self.next_block();
        let records = Vec::from_iter(topics.iter().map(|it| &it.records[..])).concat();
        let all = topics
            .iter()
            .fold(Amount::NONE, |sum, it| sum.plus(it.amount));
        let length = self.add_block(writer, &records, all)?;
        for gathered in topics {
            let mut amount = gathered.amount;
            amount.stored_bytes = (length * amount.record_bytes).div_ceil(all.record_bytes);
            self.directory.entries.push(Entry {
                topic: gathered.topic,
                blocks: block..block + 1,
                amount,
            });
        }
        Ok(())
    }

    /// Returns its length in the file.
    fn add_block(
        &mut self,
        writer: &mut BlockWriter,
        records: &[u8],
        times: Amount,
    ) -> io::Result<u64> {
        let frame = writer.pack(records)?;
        self.blocks.extend_from_slice(&frame);
        self.directory.blocks.push(Block {
            length: frame.len() as u32,
            earliest: times.earliest,
            latest: times.latest,
        });
        Ok(frame.len() as u64)
    }

    fn next_block(&self) -> u32 {
        self.directory.blocks.len() as u32
    }
}
