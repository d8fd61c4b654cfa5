//! Everything that the store holds, within one budget.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Inspected, Probe, SourceHistory, SourceId};
use crate::series::{Curve, Field, Series, TimeUnit};
use crate::wire::Message;

/// The messages and series of every source.
#[derive(Debug)]
pub struct History {
    pub(super) sources: BTreeMap<SourceId, SourceHistory>,
    pub(super) series: Vec<Tracked>,
    pub(super) inspected: Vec<(Probe, Arc<Inspected>)>,
    pub(super) budget: usize,
    /// At least what the topics take: it is corrected whenever the budget is passed.
    message_bytes: usize,
    series_bytes: usize,
    restarts: u64,
}

#[derive(Debug)]
pub(super) struct Tracked {
    pub source: SourceId,
    pub field: Field,
    pub series: Series,
    /// The number of the next message of its topic that it is to be given.
    pub next: u64,
}

impl History {
    pub(super) fn new(budget: usize) -> Self {
        Self {
            sources: BTreeMap::new(),
            series: Vec::new(),
            inspected: Vec::new(),
            budget,
            message_bytes: 0,
            series_bytes: 0,
            restarts: 0,
        }
    }

    /// One source.
    pub fn source(&self, source: &SourceId) -> Option<&SourceHistory> {
        self.sources.get(source)
    }

    /// The series of a tracked field.
    pub fn series(&self, source: &SourceId, field: &Field) -> Option<&Series> {
        let mut tracked = self.series.iter();
        Some(
            &tracked
                .find(|it| it.field == *field && it.source == *source)?
                .series,
        )
    }

    /// The message that a probe asks for. Until that is decoded, it is another of the same topic.
    pub fn inspected(&self, probe: &Probe) -> Option<&Arc<Inspected>> {
        let of_topic = (self.inspected.iter()).filter(|(known, _)| known.is_on_topic_of(probe));
        Some(&of_topic.max_by_key(|(known, _)| known == probe)?.1)
    }

    /// The memory that messages, topics and series take.
    pub fn used_bytes(&self) -> usize {
        self.message_bytes + self.series_bytes
    }

    /// How often an internal error has made the worker start again, with empty series.
    pub fn restarts(&self) -> u64 {
        self.restarts
    }

    /// A series may be half changed, and a message that it was reading may be the cause.
    pub(super) fn recover(&mut self) {
        self.restarts += 1;
        for tracked in &mut self.series {
            let topic = (self.sources.get(&tracked.source))
                .and_then(|source| source.topic(&tracked.field.topic));
            tracked.next = topic.map_or(0, |topic| topic.count());
            tracked.series.clear();
        }
    }

    pub(super) fn add_messages(&mut self, id: &SourceId, messages: Vec<Message>) {
        let Some(source) = self.sources.get_mut(id) else {
            return;
        };
        let is_plotted = |topic: &_| (self.series.iter()).any(|it| it.field.topic == *topic);
        for message in messages {
            self.message_bytes += source.add(message, &is_plotted);
        }
    }

    /// Their points have counted epochs so far, and can now have simulated times.
    pub(super) fn restart_series_timed_by_epochs(&mut self, id: &SourceId) {
        for tracked in &mut self.series {
            if tracked.source == *id && tracked.field.timing.unit == Some(TimeUnit::Epochs) {
                tracked.series.clear();
                tracked.next = 0;
            }
        }
    }

    /// Empties a source and its series. Returns what it held, to be freed outside the lock.
    pub(super) fn clear(&mut self, id: &SourceId) -> SourceHistory {
        for tracked in self.series.iter_mut().filter(|it| it.source == *id) {
            tracked.series.clear();
            tracked.next = 0;
        }
        self.inspected.retain(|(probe, _)| probe.source != *id);
        let source: &mut SourceHistory = self.sources.entry(id.clone()).or_default();
        let held: SourceHistory = std::mem::replace(source, source.successor());
        self.message_bytes = self.fixed_bytes() + self.topic_sizes().sum::<usize>();
        held
    }

    /// Cuts the largest curves, and then the largest topics, down to a common size, so that a
    /// chatty one never evicts a slow one. Curves come first, with up to three quarters of the
    /// budget, so they outlive the messages. Returns what was dropped, to be freed outside the lock.
    pub(super) fn keep_budget(&mut self) -> Vec<Message> {
        let mut dropped: Vec<Message> = Vec::new();
        self.series_bytes = self.curve_sizes().sum();
        if self.used_bytes() <= self.budget {
            return dropped;
        }
        // A little more is freed than needed, so that this does not run for every message.
        let fixed: usize = self.fixed_bytes();
        let room: usize = (self.budget - self.budget / 64).saturating_sub(fixed);
        let share: usize = fair_share(self.curve_sizes().collect(), room - room / 4);
        let curves = self.series.iter_mut().flat_map(|it| it.series.curves_mut());
        curves.for_each(|curve| curve.shrink_to(share));
        self.series_bytes = self.curve_sizes().sum();

        let share: usize = fair_share(
            self.topic_sizes().collect(),
            room.saturating_sub(self.series_bytes),
        );
        for source in self.sources.values_mut() {
            source.shrink_topics_to(share, &mut dropped);
        }
        self.message_bytes = fixed + self.topic_sizes().sum::<usize>();
        dropped
    }

    fn fixed_bytes(&self) -> usize {
        self.sources.values().map(SourceHistory::fixed_bytes).sum()
    }

    fn topic_sizes(&self) -> impl Iterator<Item = usize> {
        (self.sources.values())
            .flat_map(|source| source.topics.values().map(|topic| topic.footprint))
    }

    fn curve_sizes(&self) -> impl Iterator<Item = usize> {
        (self.series.iter())
            .flat_map(|it| it.series.curves().map(|(_, curve)| Curve::footprint(curve)))
    }
}

/// The largest size to which all can be capped so that they fit in `budget`.
fn fair_share(mut sizes: Vec<usize>, mut budget: usize) -> usize {
    sizes.sort_unstable();
    for (done, &size) in sizes.iter().enumerate() {
        let share: usize = budget / (sizes.len() - done);
        if size > share {
            return share;
        }
        budget -= size;
    }
    usize::MAX
}
