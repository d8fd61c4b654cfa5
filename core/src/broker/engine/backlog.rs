//! The messages that wait for subscribers. Each is stored once, in the lane of those who get it,
//! so neither memory nor the work of queueing grows with their number.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

use foldhash::HashMap;

use super::PeerId;
use super::buffer::Buffer;
use super::lane::Lane;
use super::memory::Memory;
use super::queue::{Queue, SHARED_BYTES};
use super::routes::Audience;
use crate::broker::Count;

/// How much a subscriber takes out for its socket at once, and how much of that may be a copy.
const TAKEN_BYTES: usize = 512 << 10;
const COPIED_BYTES: usize = 64 << 10;
/// Messages that follow each other within this time can share a stamp.
const STAMP_NANOSECONDS: u64 = 100_000_000;

pub(super) type LaneId = u64;

pub(super) struct Backlog {
    lanes: HashMap<LaneId, Lane>,
    ids: HashMap<Audience, LaneId>,
    next_id: LaneId,
    stamp: u64,
    /// The lane whose last run has that stamp, while that run may still grow.
    growing: Option<LaneId>,
    memory: Memory,
}

/// What one subscriber has yet to take out of the backlog.
#[derive(Default)]
pub(super) struct Cursor {
    positions: BTreeMap<LaneId, u64>,
    /// The messages, and their bytes on the wire.
    pub owed: Count,
}

/// Neighbouring messages of a batch that go to one lane.
pub(super) struct Run {
    pub lane: LaneId,
    pub range: Range<usize>,
    pub messages: u64,
}

impl Backlog {
    pub(super) fn new(memory: Memory) -> Self {
        Self {
            lanes: HashMap::default(),
            ids: HashMap::default(),
            next_id: 0,
            stamp: 0,
            growing: None,
            memory,
        }
    }

    /// What counts against the bound.
    pub(super) fn bytes(&self) -> usize {
        self.memory.used()
    }

    /// The lane lasts until all who have joined it have read it to its end.
    pub(super) fn lane_for(&mut self, audience: &Audience) -> LaneId {
        *self.ids.entry(audience.clone()).or_insert_with(|| {
            self.next_id += 1;
            let lane = Lane::new(audience.clone(), &self.memory);
            self.lanes.insert(self.next_id, lane);
            self.next_id
        })
    }

    /// The reader is owed `coming`, which the next [`Backlog::add`] puts in that lane.
    pub(super) fn join(&mut self, id: LaneId, reader: PeerId, cursor: &mut Cursor, coming: Count) {
        let Some(lane) = self.lanes.get_mut(&id) else {
            return;
        };
        cursor.owed += coming;
        cursor.positions.entry(id).or_insert_with(|| {
            // It has had the last run, or is not to get it.
            self.growing = None;
            lane.join(reader)
        });
    }

    /// A run that nearly fills the batch's buffer keeps that, and the others are copied.
    pub(super) fn add(&mut self, batch: Buffer, runs: &[Run], now: f64) {
        let fills_buffer = |run: &&Run, capacity: usize| {
            run.range.len() >= SHARED_BYTES && 4 * run.range.len() > 3 * capacity
        };
        let kept = runs.iter().find(|run| fills_buffer(run, batch.capacity()));
        let kept = kept.map(|run| run.range.clone());
        let charge = self.memory.charge(kept.as_ref().map_or(0, Range::len));
        let batch = charge.share(batch);
        for run in runs {
            let stamp = self.stamp_for(run.lane, now);
            let Some(lane) = self.lanes.get_mut(&run.lane) else {
                continue;
            };
            if kept.as_ref() == Some(&run.range) {
                lane.share(batch.slice(run.range.clone()), run.messages, stamp);
            } else {
                lane.copy(&batch[run.range.clone()], run.messages, stamp);
            }
        }
    }

    /// Moves a reader's oldest messages to its queue, in the order of their arrival.
    pub(super) fn take(&mut self, reader: PeerId, cursor: &mut Cursor, queue: &mut Queue) {
        let mut lanes = Vec::with_capacity(cursor.positions.len());
        let mut oldest = BinaryHeap::new();
        for (&id, &position) in &cursor.positions {
            let mut pieces = self.lanes[&id].pieces(position).peekable();
            oldest.extend(pieces.peek().map(|it| Reverse((it.stamp, lanes.len()))));
            lanes.push((pieces, position));
        }
        let mut copied = 0;
        while queue.bytes() < TAKEN_BYTES
            && copied < COPIED_BYTES
            && let Some(Reverse((_, index))) = oldest.pop()
        {
            let (pieces, position) = &mut lanes[index];
            let Some(piece) = pieces.next() else { continue };
            *position += 1;
            oldest.extend(pieces.peek().map(|it| Reverse((it.stamp, index))));
            let since = piece.stamp as f64 / 1e9;
            match piece.owner {
                Some(owner) if piece.bytes.len() >= SHARED_BYTES => {
                    queue.share(owner.slice_ref(piece.bytes), piece.messages, since);
                }
                _ => {
                    queue.copy(piece.bytes, piece.messages, since);
                    copied += piece.bytes.len();
                }
            }
            cursor.owed.messages -= piece.messages;
            cursor.owed.bytes -= piece.bytes.len() as u64;
        }
        let reached = Vec::from_iter(lanes.into_iter().map(|(_, position)| position));
        let mut reached = reached.into_iter();
        cursor.positions.retain(|&id, position| {
            let from = std::mem::replace(position, reached.next().unwrap_or(u64::MAX));
            from == *position || self.advance(id, reader, from, *position)
        });
    }

    /// Frees what waited only for this reader.
    pub(super) fn leave(&mut self, reader: PeerId, cursor: &Cursor) {
        for (&id, &position) in &cursor.positions {
            self.advance(id, reader, position, u64::MAX);
        }
    }

    fn advance(&mut self, id: LaneId, reader: PeerId, from: u64, to: u64) -> bool {
        let Some(lane) = self.lanes.get_mut(&id) else {
            return false;
        };
        let has_more = lane.advance(reader, from, to);
        if !lane.has_readers() {
            self.ids.remove(&lane.audience);
            self.lanes.remove(&id);
        }
        has_more
    }

    /// A stamp is later than all before it, unless it continues the last run.
    fn stamp_for(&mut self, lane: LaneId, now: f64) -> u64 {
        let now = (now * 1e9) as u64;
        if self.growing != Some(lane) || now > self.stamp + STAMP_NANOSECONDS {
            self.stamp = now.max(self.stamp + 1);
            self.growing = Some(lane);
        }
        self.stamp
    }
}
