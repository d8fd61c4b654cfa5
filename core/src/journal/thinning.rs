//! Keeps a journal within its size, and its files few.
//!
//! Both are done by writing some neighbouring parts again as one, without the largest topics.

use std::ops::Range;
use std::{fs, io};

use foldhash::{HashMap, HashSet};

use super::blocks::Sorted;
use super::catalog::PartInfo;
use super::directory::Directory;
use super::draft::Draft;
use super::part::{ALL_TIMES, PartFile, PartName};
use super::store::Store;
use super::totals::Largest;
use super::{MAX_LISTED_TOPICS, seconds, topic_of_record};
use crate::topic::Topic;

/// One step takes no more parts, so that new messages do not wait for long.
const MAX_THINNED_PARTS: usize = 16;

/// Neighbouring parts of one era, by their places in the catalog.
struct Run {
    places: Range<usize>,
    /// Of the records that stay.
    kept_bytes: u64,
}

impl Store {
    /// The rest is for the open part.
    pub(super) fn room_for_closed_parts(&self) -> u64 {
        self.max_bytes.saturating_sub(self.part_bytes())
    }

    pub(super) fn needs_thinning(&self) -> bool {
        self.closed_bytes > self.room_for_closed_parts() && !self.totals.is_empty()
    }

    /// One step: the largest topics lose their oldest messages.
    pub(super) fn thin(&mut self) -> io::Result<()> {
        let Some(largest) = self.totals.largest() else {
            return Ok(());
        };
        match self.oldest_run_with(&largest)? {
            Some(run) => self.rewrite(self.with_small_neighbours(run), &largest.topics),
            None => {
                // Somebody has replaced their files.
                largest.topics.iter().for_each(|it| self.totals.remove(it));
                Ok(())
            }
        }
    }

    /// A part that was closed early joins those before it, if they are small too.
    pub(super) fn merge_last_parts(&mut self) -> io::Result<()> {
        let count = self.catalog.lock().parts.len();
        let Some(last) = count.checked_sub(1).and_then(|it| self.closed_part(it)) else {
            return Ok(());
        };
        let run = self.with_small_neighbours(Run {
            places: count - 1..count,
            kept_bytes: last.amount.record_bytes,
        });
        if run.places.len() > 1 {
            self.rewrite(run, &HashSet::default())?;
        }
        Ok(())
    }

    fn oldest_run_with(&mut self, largest: &Largest) -> io::Result<Option<Run>> {
        let excess = self.closed_bytes - self.room_for_closed_parts();
        // A little more than is needed saves steps, but they must stay among the largest.
        let wanted = (excess + self.max_bytes / 32).min(largest.stored_bytes / 8);
        let is_earlier = |part: &PartInfo| part.name.last < largest.first_part;
        let start = self.catalog.lock().parts.partition_point(is_earlier);
        let mut run = Run {
            places: start..start,
            kept_bytes: 0,
        };
        let mut freed = 0;
        while let Some(part) = self.closed_part(run.places.end) {
            let (_, directory) = self.open_closed(part)?;
            let lost = directory.amount_of(|it| largest.topics.contains(it));
            let kept_bytes = part.amount.record_bytes.saturating_sub(lost.record_bytes);
            if run.places.is_empty() && lost.messages == 0 {
                run.places = run.places.end + 1..run.places.end + 1;
                continue;
            }
            let fits = lost.messages > 0 && self.can_join(&run, part, kept_bytes);
            if !run.places.is_empty() && !fits {
                break;
            }
            run.places.end += 1;
            run.kept_bytes += kept_bytes;
            freed += lost.stored_bytes;
            if freed >= wanted || run.places.len() == MAX_THINNED_PARTS {
                break;
            }
        }
        Ok((!run.places.is_empty()).then_some(run))
    }

    /// A part joins only what is at least half its size, so each record is written only a few times.
    fn with_small_neighbours(&self, mut run: Run) -> Run {
        while let Some(place) = run.places.start.checked_sub(1)
            && let Some(part) = self.closed_part(place)
            && part.amount.record_bytes / 2 < run.kept_bytes
            && self.can_join(&run, part, part.amount.record_bytes)
        {
            run.places.start = place;
            run.kept_bytes += part.amount.record_bytes;
        }
        run
    }

    fn can_join(&self, run: &Run, part: PartInfo, bytes: u64) -> bool {
        let first = self.closed_part(run.places.start);
        first.is_some_and(|it| it.era == part.era) && run.kept_bytes + bytes <= self.part_bytes()
    }

    /// The new part is written before the old ones go, and its name says that it replaces them.
    fn rewrite(&mut self, run: Run, dropped: &HashSet<Topic>) -> io::Result<()> {
        let old = self.catalog.lock().parts[run.places.clone()].to_vec();
        let Some((first, last)) = old.first().zip(old.last()) else {
            return Ok(());
        };
        let name = PartName {
            last: last.name.last,
            ..first.name
        };
        let mut draft = Draft::default();
        let mut directories = Vec::new();
        for &part in &old {
            directories.push(self.copy_kept(part, dropped, &mut draft)?);
        }
        let mut new = None;
        if draft.bytes() > 0 {
            let (directory, amount) = self.write_part(name, draft, true)?;
            self.totals.add(&directory, name.first);
            let era = first.era;
            new = Some(PartInfo { name, era, amount });
        }
        self.catalog.lock().parts.splice(run.places.clone(), new);
        self.closed_bytes += new.map_or(0, |it| it.disk_bytes());
        for (part, directory) in old.iter().zip(&directories) {
            self.totals.subtract(directory);
            self.closed_bytes -= part.disk_bytes();
            if new.is_none_or(|it| it.name != part.name) {
                fs::remove_file(self.catalog.path_of(part.name))?;
            }
        }
        self.note_forgotten(dropped, &directories, name.last + 1);
        Ok(())
    }

    fn copy_kept(
        &mut self,
        part: PartInfo,
        dropped: &HashSet<Topic>,
        draft: &mut Draft,
    ) -> io::Result<Directory> {
        let (file, directory) = self.open_closed(part)?;
        let is_kept = |topic: &[u8]| !dropped.contains(topic);
        let blocks = file.listed_blocks(&directory, &mut self.reader, is_kept, &ALL_TIMES)?;
        if blocks.has_holes {
            self.manifest.mark_once(part.gap_of_damage());
        }
        let named = HashSet::from_iter(directory.entries.iter().map(|it| it.topic.as_bytes()));
        for record in Sorted::of(blocks.sound, |_| true).records() {
            let topic = topic_of_record(&record);
            let filed_under = if named.contains(topic) { topic } else { &[] };
            if is_kept(filed_under) {
                draft.add(record.nanoseconds, filed_under, record.frames(), |_| true);
            }
        }
        Ok(directory)
    }

    /// Moves the start of the dropped topics to `next_part`, and lets go of gaps before all topics.
    fn note_forgotten(&mut self, dropped: &HashSet<Topic>, old: &[Directory], next_part: u64) {
        let entries = old.iter().flat_map(|it| &it.entries);
        let lost_until = HashMap::from_iter(entries.map(|it| (&it.topic, it.amount.latest)));
        let listing = self.catalog.lock();
        let starts = |first_part: u64| {
            let parts = listing.parts.iter();
            let later = parts.filter(move |it| it.name.first >= first_part);
            later.map(|it| it.amount.earliest).min()
        };
        // After a clock was set back, later parts can have earlier times.
        let rest_begins = starts(next_part).unwrap_or(i64::MAX);
        if self.manifest.thinned.len() >= MAX_LISTED_TOPICS {
            self.manifest.thinned.retain(|it| self.totals.has(it));
        }
        for topic in dropped {
            let time = lost_until.get(topic);
            let since = time.map(|it| it.saturating_add(1000).min(rest_begins));
            self.totals.begin_later(topic, next_part, since);
            if since.is_some() {
                self.manifest.note_thinned(topic);
            }
        }
        if let Some(start) = starts(0) {
            self.manifest.begins_at = Some(seconds(start));
            self.manifest.gaps.retain(|gap| gap.until >= seconds(start));
        }
    }

    fn closed_part(&self, place: usize) -> Option<PartInfo> {
        let part = self.catalog.lock().parts.get(place).copied();
        part.filter(|it| !it.name.is_open)
    }

    fn open_closed(&mut self, part: PartInfo) -> io::Result<(PartFile, Directory)> {
        let mut file = PartFile::open(&self.catalog.path_of(part.name), &mut self.reader)?;
        match file.directory.take() {
            Some(directory) => Ok((file, directory)),
            None => Err(io::Error::other(format!("{} is damaged", part.name))),
        }
    }
}
