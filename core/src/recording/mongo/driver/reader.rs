//! Merges collections by time.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::ops::{Range, RangeInclusive};

use super::Plan;
use super::client::{Client, Failure};
use super::collection::Collection;
use super::documents::Converter;
use crate::recording::mongo::Database;
use crate::recording::{BATCH_BYTES, Part, Reader, RecordingError};
use crate::wire::Message;

/// About what one page of each collection takes together, and the bounds of a page.
const ALL_PAGES_BYTES: usize = 8 << 20;
const PAGE_BYTES: RangeInclusive<usize> = 32 << 10..=1 << 20;

pub(super) struct Merge {
    name: String,
    collections: Vec<Collection>,
    heads: BinaryHeap<Reverse<Head>>,
    converter: Converter,
    warnings: Vec<String>,
    /// From the first time that is expected to the last.
    times: RangeInclusive<f64>,
    latest: f64,
    /// The last second in which a message so far was inserted, while every id tells that.
    inserted: Option<u32>,
    client: Client,
}

/// The time of a collection's next message.
#[derive(PartialEq)]
struct Head {
    time: f64,
    collection: usize,
}

impl Merge {
    pub(super) fn begin(
        database: &Database,
        client: Client,
        plan: Plan,
        part: &Part,
    ) -> Result<Self, Failure> {
        let share = ALL_PAGES_BYTES / plan.collections.len().max(1);
        let page_bytes = share.clamp(*PAGE_BYTES.start(), *PAGE_BYTES.end());
        let inserted = part.positions().map(seconds_between);
        let mut collections = Vec::new();
        for (name, layout) in &plan.collections {
            let opened =
                Collection::open(&client, name, *layout, part, inserted.as_ref(), page_bytes);
            collections.extend(opened?);
        }
        let times = || collections.iter().filter_map(|it| it.times.as_ref());
        let first = times().map(|it| *it.start()).fold(f64::INFINITY, f64::min);
        let last = times()
            .map(|it| *it.end())
            .fold(f64::NEG_INFINITY, f64::max);
        let first = part.span.since.map_or(first, |since| since.max(first));
        let last = part.span.until.map_or(last, |until| until.min(last));
        let mut merge = Self {
            name: database.to_string(),
            collections,
            heads: BinaryHeap::new(),
            converter: Converter::new(),
            warnings: plan.warnings,
            times: first..=last,
            latest: first,
            inserted: Some(0),
            client,
        };
        (0..merge.collections.len()).try_for_each(|it| merge.queue(it))?;
        Ok(merge)
    }

    fn queue(&mut self, collection: usize) -> Result<(), Failure> {
        let time = self.collections[collection].next_time(&self.client, &mut self.converter)?;
        self.heads
            .extend(time.map(|time| Reverse(Head { time, collection })));
        Ok(())
    }
}

impl Reader for Merge {
    fn next_batch(&mut self) -> Result<Option<Vec<Message>>, RecordingError> {
        let mut messages = Vec::new();
        let mut bytes = 0;
        while bytes < BATCH_BYTES
            && let Some(Reverse(head)) = self.heads.pop()
            && let Some(entry) = self.collections[head.collection].pop()
        {
            self.latest = self.latest.max(head.time);
            self.inserted = self.inserted.zip(entry.inserted).map(|(a, b)| a.max(b));
            bytes += entry.message.footprint();
            messages.push(entry.message);
            self.queue(head.collection)
                .map_err(|cause| RecordingError::reading(&self.name, cause))?;
        }
        Ok((!messages.is_empty()).then_some(messages))
    }

    fn progress(&self) -> f64 {
        let share = (self.latest - self.times.start()) / (self.times.end() - self.times.start());
        match share {
            _ if self.heads.is_empty() => 1.0,
            _ if share.is_finite() => share.clamp(0.0, 1.0),
            _ => 0.0,
        }
    }

    fn take_warnings(&mut self) -> Vec<String> {
        if self.heads.is_empty() {
            self.warnings.extend(self.converter.take_warnings());
        }
        std::mem::take(&mut self.warnings)
    }

    /// Its high half is the first second of insertion of what is to come, and its low half the last
    /// of what has been given. The index of ids then leads to a span, which nothing else does.
    fn position(&self) -> Option<u64> {
        let mut collections = self.collections.iter();
        let least =
            collections.try_fold(u32::MAX, |least, it| Some(least.min(it.least_inserted()?)))?;
        Some(u64::from(least) << 32 | u64::from(self.inserted?))
    }
}

/// The seconds of insertion of all that lies between two positions.
fn seconds_between(positions: Range<u64>) -> RangeInclusive<u32> {
    (positions.start >> 32) as u32..=positions.end as u32
}

impl Eq for Head {}

impl Ord for Head {
    fn cmp(&self, other: &Self) -> Ordering {
        let by_time = self.time.total_cmp(&other.time);
        by_time.then(self.collection.cmp(&other.collection))
    }
}

impl PartialOrd for Head {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
