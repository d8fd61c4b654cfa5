//! Feeds the claimed series from the messages that are held.
//!
//! Each series has an evaluator and a position of its own. So one that is claimed late catches up a
//! slice at a time, while new messages keep coming in.

mod cache;
mod job;
mod slice;

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;
use std::sync::Arc;

use cache::ColumnCache;
use job::Job;
use slice::{Decoding, Ends};

use super::source::HeldSource;
use super::{SeriesKey, SourceId};
use crate::series::{Field, Series};
use crate::signal::Evaluator;
use crate::topic::Topic;

type Sources = BTreeMap<SourceId, HeldSource>;

/// The series that are made from held messages.
#[derive(Debug, Default)]
pub(super) struct Tracking {
    jobs: HashMap<SeriesKey, Job>,
    cache: ColumnCache,
}

/// What one slice has done.
#[derive(Default)]
pub(super) struct Advance {
    pub has_points: bool,
    /// About the most memory that it took for a moment.
    pub working_bytes: usize,
    /// The spans whose messages had gone before a series could read them.
    pub unread: Vec<(SourceId, RangeInclusive<f64>)>,
}

impl Tracking {
    /// Keeps the series of these keys, and no others.
    pub(super) fn keep(&mut self, keys: &[&SeriesKey], sources: &Sources) {
        let mut jobs = HashMap::new();
        let earlier = Vec::from_iter(self.jobs.values());
        for &key in keys.iter().filter(|key| !self.jobs.contains_key(key)) {
            let mut job = Job::new(key);
            job.take_clocks_from(&earlier, sources);
            jobs.insert(key.clone(), job);
        }
        jobs.extend(keys.iter().filter_map(|key| self.jobs.remove_entry(key)));
        self.cache.retain(|field| jobs.contains_key(field));
        self.jobs = jobs;
    }

    /// Makes anew the series that have such a field.
    pub(super) fn restart(&mut self, is_changed: impl Fn(&SourceId, &Field) -> bool) {
        self.cache = ColumnCache::default();
        for (key, job) in &mut self.jobs {
            if key
                .fields()
                .iter()
                .any(|(source, field)| is_changed(source, field))
            {
                *job = Job::new(key);
            }
        }
    }

    /// Begins a series anew, after the messages that this evaluator has had. `next` has the number
    /// of each topic's first.
    pub(super) fn resume(
        &mut self,
        key: &SeriesKey,
        evaluator: Option<Evaluator>,
        next: &BTreeMap<Topic, u64>,
    ) {
        if let Some(job) = self.jobs.get_mut(key) {
            *job = Job::resumed(key, evaluator, next);
        }
    }

    pub(super) fn get(&self, key: &SeriesKey) -> Option<&Series> {
        Some(&self.jobs.get(key)?.series)
    }

    /// Empties every series, which goes on with the next message that comes.
    pub(super) fn skip_all_held(&mut self, sources: &Sources) {
        self.cache = ColumnCache::default();
        for (key, job) in &mut self.jobs {
            *job = Job::new(key);
            job.skip_all_held(sources);
        }
    }

    pub(super) fn reads(&self, topic: &Topic) -> bool {
        self.jobs.values().any(|job| job.reads(topic))
    }

    /// Whether time alone can give some series more points.
    pub(super) fn is_waiting(&self) -> bool {
        self.jobs.values().any(Job::is_waiting)
    }

    /// Each series, and whether it has had all the messages that are held.
    pub(super) fn snapshot(&self) -> HashMap<SeriesKey, (Arc<Series>, bool)> {
        let jobs = self.jobs.iter();
        jobs.map(|(key, job)| (key.clone(), (job.series.clone(), job.is_complete())))
            .collect()
    }

    pub(super) fn line_sizes(&self) -> impl Iterator<Item = usize> {
        let lines = self.jobs.values().flat_map(|job| job.series.lines());
        lines.map(|(_, line)| line.footprint())
    }

    pub(super) fn shrink_lines_to(&mut self, bytes: usize) {
        for Job { series, .. } in self.jobs.values_mut() {
            if series.lines().any(|(_, line)| line.footprint() > bytes) {
                let lines = Arc::make_mut(series).lines_mut();
                lines.for_each(|(_, line)| line.shrink_to(bytes));
            }
        }
    }

    /// That much of the budget is not needed for anything else.
    pub(super) fn use_spare(&mut self, bytes: usize) {
        self.cache.shrink_to(bytes);
    }

    /// Gives each series a slice of what it has not had. With `is_idle`, no message waits to be
    /// taken in, so the time since the last has been a silence.
    pub(super) fn advance(&mut self, sources: &Sources, is_idle: bool) -> Advance {
        let mut advance = Advance::default();
        let mut decoding = Decoding::new(&mut self.cache);
        let mut ends = Ends::new();
        let slices = Vec::from_iter(
            self.jobs
                .values()
                .map(|job| job.next_slices(sources, is_idle, &mut ends)),
        );
        for slice in slices.iter().flatten() {
            decoding.expect(slice);
        }
        for (job, slices) in self.jobs.values_mut().zip(slices) {
            job.take(&slices, &mut decoding, sources, &mut advance);
        }
        advance.working_bytes = decoding.working_bytes;
        advance
    }
}
