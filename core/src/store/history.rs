//! Everything that the store holds, within one budget.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::{Field, Series, SourceId, TopicHistory};
use crate::topic::Topic;
use crate::wire::{Decoded, Message};

/// The most topics of one source that are listed. Messages on any further one are skipped.
pub const MAX_TOPICS: usize = 20_000;
/// A longer first frame is not a name: its sender has put the payload there.
const MAX_TOPIC_BYTES: usize = 1024;

/// The messages and series of every source.
#[derive(Debug)]
pub struct History {
    pub(super) sources: BTreeMap<SourceId, SourceHistory>,
    pub(super) series: HashMap<Field, Series>,
    pub(super) inspected: Option<Arc<Inspected>>,
    budget: usize,
    /// At least what is held: it is corrected whenever it passes the budget.
    footprint: usize,
}

/// The topics of one source.
#[derive(Debug, Default)]
pub struct SourceHistory {
    topics: BTreeMap<Topic, TopicHistory>,
    pub(super) skipped_upstream: u64,
    unlisted: u64,
    evicted: u64,
}

/// A message, decoded for display.
#[derive(Debug)]
#[non_exhaustive]
pub struct Inspected {
    /// Where it came from.
    pub source: SourceId,
    /// Its frames.
    pub message: Message,
    /// What they say.
    pub decoded: Decoded,
}

impl SourceHistory {
    /// Every topic, in order of name.
    pub fn topics(&self) -> impl ExactSizeIterator<Item = (&Topic, &TopicHistory)> {
        self.topics.iter()
    }

    /// One topic.
    pub fn topic(&self, topic: &Topic) -> Option<&TopicHistory> {
        self.topics.get(topic)
    }

    /// Messages that never got here: they came too fast, or their topic is past the limits.
    pub fn skipped(&self) -> u64 {
        self.skipped_upstream + self.unlisted
    }

    /// Old messages that were dropped to stay within the budget.
    pub fn evicted(&self) -> u64 {
        self.evicted
    }
}

impl History {
    pub(super) fn new(budget: usize) -> Self {
        Self {
            sources: BTreeMap::new(),
            series: HashMap::new(),
            inspected: None,
            budget,
            footprint: 0,
        }
    }

    /// One source.
    pub fn source(&self, source: &SourceId) -> Option<&SourceHistory> {
        self.sources.get(source)
    }

    /// The series of a tracked field.
    pub fn series(&self, field: &Field) -> Option<&Series> {
        self.series.get(field)
    }

    /// The latest message of the inspected topic.
    pub fn inspected(&self) -> Option<&Arc<Inspected>> {
        self.inspected.as_ref()
    }

    pub(super) fn add_messages(&mut self, source: &SourceId, messages: Vec<Message>) {
        let Some(source) = self.sources.get_mut(source) else {
            return;
        };
        for message in messages {
            self.footprint += message.footprint();
            if let Some(topic) = source.topics.get_mut(message.topic()) {
                topic.push(message);
            } else if source.topics.len() < MAX_TOPICS && message.topic().len() <= MAX_TOPIC_BYTES {
                let fresh = TopicHistory::new(message.received_at());
                source
                    .topics
                    .entry(message.topic().into())
                    .or_insert(fresh)
                    .push(message);
            } else {
                source.unlisted += 1;
            }
        }
    }

    pub(super) fn add_points(&mut self, field: &Field, arrived_at: f64, values: &[f64]) {
        if let Some(series) = self.series.get_mut(field) {
            self.footprint -= series.footprint();
            series.add(arrived_at, values);
            self.footprint += series.footprint();
        }
    }

    pub(super) fn add_series(&mut self, field: Field, series: Series) {
        self.footprint += series.footprint();
        self.series.insert(field, series);
    }

    /// Cuts the largest topics and series down to one common size, so that a chatty topic never
    /// evicts a slow one. Returns what was dropped, to be freed outside the lock.
    pub(super) fn keep_budget(&mut self) -> Vec<Message> {
        let mut dropped: Vec<Message> = Vec::new();
        if self.footprint <= self.budget {
            return dropped;
        }
        // A little more is freed than needed, so that this does not run for every message.
        let share: usize = fair_share(self.sizes().collect(), self.budget - self.budget / 64);
        for source in self.sources.values_mut() {
            let before: usize = dropped.len();
            source
                .topics
                .values_mut()
                .for_each(|topic| topic.shrink_to(share, &mut dropped));
            source.evicted += (dropped.len() - before) as u64;
        }
        self.series
            .values_mut()
            .for_each(|series| series.shrink_to(share));
        self.footprint = self.sizes().sum();
        dropped
    }

    fn sizes(&self) -> impl Iterator<Item = usize> {
        let topics = self
            .sources
            .values()
            .flat_map(|source| source.topics.values());
        (topics.map(|topic| topic.footprint)).chain(self.series.values().map(Series::footprint))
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

#[cfg(test)]
mod tests {
    use super::*;

    fn history(budget: usize) -> (History, SourceId) {
        let mut history = History::new(budget);
        history.sources.insert("s".into(), SourceHistory::default());
        (history, "s".into())
    }

    #[test]
    fn a_chatty_topic_does_not_evict_a_slow_one() {
        let (mut history, source) = history(100_000);
        for n in 0..10_000 {
            let topic = if n % 100 == 0 { "slow" } else { "chatty" };
            history.add_messages(&source, vec![Message::new(n.into(), &[topic, "payload"])]);
            history.keep_budget();
            assert!(history.sizes().sum::<usize>() <= 100_000);
        }
        let source = history.source(&source).unwrap();
        let held = |topic: &str| source.topic(&topic.into()).unwrap().messages.len() as u64;
        assert_eq!(held("slow"), 100);
        assert!(held("chatty") > 500);
        assert_eq!(held("chatty") + source.evicted(), 9900);
    }

    #[test]
    fn topics_past_the_limit_are_counted() {
        let (mut history, source) = history(usize::MAX);
        let messages = (0..MAX_TOPICS + 5).map(|n| Message::new(0.0, &[n.to_string()]));
        history.add_messages(&source, messages.collect());
        let source = history.source(&source).unwrap();
        assert_eq!((source.topics().len(), source.skipped()), (MAX_TOPICS, 5));
    }
}
