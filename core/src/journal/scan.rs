//! Reads some topics and a span, in order of arrival, while the journal goes on changing.

use std::io;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::blocks::{BlockReader, Sorted};
use super::catalog::{Catalog, PartInfo, Position};
use super::part::PartFile;
use super::{nanoseconds, topic_of_record};
use crate::topic::Watch;

/// About how many bytes of records come at a time.
const BATCH_BYTES: usize = 256 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Query {
    /// Subscriptions in MADS's syntax; every topic if there are none.
    topics: Vec<String>,
    nanoseconds: Range<i64>,
}

/// All that is needed to go on with a scan.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Bookmark {
    listing: u64,
    /// All up to here has been given.
    at: Position,
    /// The last message that there was at the start.
    end: Position,
}

pub(crate) struct Scan {
    catalog: Catalog,
    watch: Watch,
    times: Range<i64>,
    pub(super) bookmark: Bookmark,
    reader: BlockReader,
    /// What is wanted of the part that is being read, and how much of that has been given.
    records: Sorted,
    given: usize,
    part_end: Position,
    warnings: Vec<String>,
}

impl Query {
    /// It may give a microsecond more at each end.
    pub(crate) fn new(topics: &[String], since: Option<f64>, until: Option<f64>) -> Self {
        let start = since.map_or(i64::MIN, |it| nanoseconds(it).saturating_sub(1000));
        let end = until.map_or(i64::MAX, |it| nanoseconds(it).saturating_add(1000));
        Self {
            topics: topics.to_vec(),
            nanoseconds: start..end,
        }
    }
}

impl Scan {
    pub(crate) fn begin(catalog: &Catalog, query: &Query) -> io::Result<Self> {
        catalog.wait_until_loaded();
        let listing = catalog.lock();
        let start = Position {
            era: 0,
            time: i64::MIN,
        };
        let bookmark = Bookmark {
            listing: listing.id,
            at: start,
            end: listing.parts.last().map_or(start, PartInfo::end),
        };
        let mut scan = Self::resume(catalog, query, bookmark)?;
        for &name in &listing.unreadable {
            let path = catalog.path_of(name);
            scan.warnings.push(format!(
                "{} is damaged, and no message of it can be read.",
                path.display()
            ));
        }
        Ok(scan)
    }

    pub(super) fn resume(catalog: &Catalog, query: &Query, bookmark: Bookmark) -> io::Result<Self> {
        Ok(Self {
            catalog: catalog.clone(),
            watch: Watch::of(&query.topics),
            times: query.nanoseconds.clone(),
            bookmark,
            reader: BlockReader::new()?,
            records: Sorted::default(),
            given: 0,
            part_end: bookmark.at,
            warnings: Vec::new(),
        })
    }

    /// The next records of a bag, with no checksums. There may be none yet. `None` is the end.
    pub(crate) fn next_records(&mut self) -> io::Result<Option<Vec<u8>>> {
        if self.records.get(self.given).is_none() && !self.load_next_part()? {
            return Ok(None);
        }
        let mut batch = Vec::new();
        while batch.len() < BATCH_BYTES
            && let Some((time, record)) = self.records.get(self.given)
        {
            batch.extend_from_slice(record);
            self.given += 1;
            self.bookmark.at = Position {
                era: self.part_end.era,
                time,
            };
        }
        if self.records.get(self.given).is_none() {
            self.bookmark.at = self.part_end;
        }
        Ok(Some(batch))
    }

    /// The share that has been read, from 0 to 1.
    pub(crate) fn progress(&self) -> f64 {
        let first = self.catalog.lock().parts.first().copied();
        let start = self
            .times
            .start
            .max(first.map_or(0, |it| it.amount.earliest)) as f64;
        let end = self.times.end.min(self.bookmark.end.time) as f64;
        ((self.bookmark.at.time as f64 - start) / (end - start).max(1.0)).clamp(0.0, 1.0)
    }

    pub(crate) fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }

    /// Returns whether there was one.
    fn load_next_part(&mut self) -> io::Result<bool> {
        self.records = Sorted::default();
        self.given = 0;
        let Bookmark { at, end, .. } = self.bookmark;
        let Some(part) = self.next_part()? else {
            return Ok(false);
        };
        let file = match PartFile::open(&self.catalog.path_of(part.name), &mut self.reader) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return self.pass_missing(part).map(|()| true);
            }
            opened => opened?,
        };
        self.part_end = part.end().min(end);
        let mut times = self.times.clone();
        times.end = times.end.min(self.part_end.time.saturating_add(1));
        if part.era == at.era {
            times.start = times.start.max(at.time.saturating_add(1));
        }
        let blocks = file.blocks(&mut self.reader, |it| self.watch.takes(it), &times)?;
        // The end of an open part may be being written.
        if blocks.has_holes || (file.directory.is_none() && !part.name.is_open) {
            self.report_damage(part);
        }
        self.records = Sorted::of(blocks.sound, |record| {
            times.contains(&record.nanoseconds) && self.watch.takes(topic_of_record(record))
        });
        Ok(true)
    }

    fn next_part(&self) -> io::Result<Option<PartInfo>> {
        let Bookmark { listing, at, end } = self.bookmark;
        let current = self.catalog.lock();
        if current.id != listing {
            let reason = "it was opened anew while it was being read. Try again";
            return Err(io::Error::other(reason));
        }
        let done = current.parts.partition_point(|it| it.end() <= at);
        let left = current.parts[done..].iter().take_while(|it| {
            let time = it.amount.earliest;
            at < end && Position { era: it.era, time } <= end
        });
        Ok(left.copied().find(|PartInfo { amount, .. }| {
            amount.latest >= self.times.start && amount.earliest < self.times.end
        }))
    }

    /// The writer has replaced a part, or somebody has deleted it.
    fn pass_missing(&mut self, part: PartInfo) -> io::Result<()> {
        if self.catalog.lock().is_snapshot {
            self.catalog.take_snapshot()?;
        }
        self.part_end = self.bookmark.at;
        if self.catalog.lock().parts.contains(&part) {
            let path = self.catalog.path_of(part.name);
            self.warnings
                .push(format!("{} is missing.", path.display()));
            self.part_end = part.end();
        }
        Ok(())
    }

    fn report_damage(&mut self, part: PartInfo) {
        let gap = part.gap_of_damage();
        let path = self.catalog.path_of(part.name);
        self.warnings
            .push(format!("{} is damaged. {gap}", path.display()));
        let mut listing = self.catalog.lock();
        if !listing.found_damage.contains(&gap) {
            listing.found_damage.push(gap);
        }
    }
}
