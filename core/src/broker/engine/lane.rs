//! The waiting messages that one set of subscribers is to get, in order.

use std::collections::{BTreeSet, VecDeque};

use bytes::Bytes;

use super::PeerId;
use super::memory::{Charge, Memory};
use super::routes::Audience;

/// Short runs are copied together up to this size. A segment is freed as a whole.
const SEGMENT_BYTES: usize = 32 << 10;
/// A run counts as this much at least, so that tiny messages cannot fill the memory with index.
const MIN_RUN_BYTES: usize = 2 * size_of::<Run>();

pub(super) struct Lane {
    pub audience: Audience,
    /// The number of each reader's next run. What lies before the first of them is freed.
    readers: BTreeSet<(u64, PeerId)>,
    segments: VecDeque<Segment>,
    /// The number that the next run gets.
    end: u64,
    memory: Memory,
    _overhead: Charge,
}

/// Whole messages that arrived together.
pub(super) struct Piece<'a> {
    /// When they arrived, in nanoseconds of uptime. It orders the pieces of all lanes.
    pub stamp: u64,
    pub messages: u64,
    pub bytes: &'a [u8],
    /// What `bytes` are a part of, unless that is still growing.
    pub owner: Option<&'a Bytes>,
}

struct Segment {
    first_run: u64,
    runs: Vec<Run>,
    contents: Contents,
}

enum Contents {
    Growing(Vec<u8>, Charge),
    Closed(Bytes),
}

/// It ends where the next one starts, or with its segment.
struct Run {
    stamp: u64,
    start: u32,
    messages: u32,
}

impl Lane {
    pub(super) fn new(audience: Audience, memory: &Memory) -> Self {
        let overhead = size_of::<Self>() + audience.len() * size_of::<(u64, PeerId)>();
        Self {
            audience,
            readers: BTreeSet::new(),
            segments: VecDeque::new(),
            end: 0,
            memory: memory.clone(),
            _overhead: memory.charge(overhead),
        }
    }

    /// The reader is to get all that is added from now on. Returns its position.
    pub(super) fn join(&mut self, reader: PeerId) -> u64 {
        self.readers.insert((self.end, reader));
        self.end
    }

    /// Moves a reader on, and returns whether more waits for it here.
    pub(super) fn advance(&mut self, reader: PeerId, from: u64, to: u64) -> bool {
        self.readers.remove(&(from, reader));
        let has_more = to < self.end;
        if has_more {
            self.readers.insert((to, reader));
        }
        let oldest = self.readers.first().map_or(self.end, |&(run, _)| run);
        let is_read = |segment: &mut Segment| segment.end() <= oldest;
        while self.segments.pop_front_if(is_read).is_some() {}
        has_more
    }

    pub(super) fn has_readers(&self) -> bool {
        !self.readers.is_empty()
    }

    /// Copies messages in. With the stamp of the last run, they become a part of that if they can.
    pub(super) fn copy(&mut self, bytes: &[u8], messages: u64, stamp: u64) {
        if !self.has_room_for(bytes.len()) {
            let contents = Contents::Growing(Vec::new(), self.memory.charge(0));
            self.add_segment(contents, Vec::new());
        }
        let Some(segment) = self.segments.back_mut() else {
            return;
        };
        let Contents::Growing(contents, charge) = &mut segment.contents else {
            return;
        };
        match segment.runs.last_mut() {
            Some(last) if last.stamp == stamp => last.messages += messages as u32,
            _ => {
                segment.runs.push(Run {
                    stamp,
                    start: contents.len() as u32,
                    messages: messages as u32,
                });
                self.end += 1;
            }
        }
        contents.extend_from_slice(bytes);
        charge.raise_to(contents.len().max(segment.runs.len() * MIN_RUN_BYTES));
        if contents.len() >= SEGMENT_BYTES {
            segment.close();
        }
    }

    /// Adds messages that count in the memory already.
    pub(super) fn share(&mut self, bytes: Bytes, messages: u64, stamp: u64) {
        let run = Run {
            stamp,
            start: 0,
            messages: messages as u32,
        };
        self.add_segment(Contents::Closed(bytes), vec![run]);
    }

    /// Each run from that position on.
    pub(super) fn pieces(&self, from: u64) -> impl Iterator<Item = Piece<'_>> {
        let first = self.segments.partition_point(|it| it.end() <= from);
        self.segments.range(first..).flat_map(move |segment| {
            let skipped = from.saturating_sub(segment.first_run) as usize;
            (skipped..segment.runs.len()).map(|index| segment.piece(index))
        })
    }

    fn has_room_for(&self, length: usize) -> bool {
        match self.segments.back().map(|it| &it.contents) {
            Some(Contents::Growing(bytes, _)) => bytes.len() + length <= SEGMENT_BYTES,
            _ => false,
        }
    }

    fn add_segment(&mut self, contents: Contents, runs: Vec<Run>) {
        if let Some(last) = self.segments.back_mut() {
            last.close();
        }
        let segment = Segment {
            first_run: self.end,
            runs,
            contents,
        };
        self.end = segment.end();
        self.segments.push_back(segment);
    }
}

impl Segment {
    fn end(&self) -> u64 {
        self.first_run + self.runs.len() as u64
    }

    fn close(&mut self) {
        let contents = std::mem::replace(&mut self.contents, Contents::Closed(Bytes::new()));
        self.contents = match contents {
            Contents::Growing(mut bytes, charge) => {
                bytes.shrink_to_fit();
                self.runs.shrink_to_fit();
                Contents::Closed(charge.share(bytes.into()))
            }
            closed => closed,
        };
    }

    fn piece(&self, index: usize) -> Piece<'_> {
        let (bytes, owner) = match &self.contents {
            Contents::Growing(bytes, _) => (&bytes[..], None),
            Contents::Closed(bytes) => (&bytes[..], Some(bytes)),
        };
        let run = &self.runs[index];
        let next = self.runs.get(index + 1);
        let end = next.map_or(bytes.len(), |next| next.start as usize);
        Piece {
            stamp: run.stamp,
            messages: run.messages.into(),
            bytes: &bytes[run.start as usize..end],
            owner,
        }
    }
}
