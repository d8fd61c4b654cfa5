//! What is known of one source.

use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::{AgentEvent, TopicHistory};
use crate::series::Epochs;
use crate::simulation::Run;
use crate::topic::Topic;
use crate::wire::Message;

/// The most topics of one source that are listed.
pub const MAX_TOPICS: usize = 20_000;
/// A longer first frame is not a name: its sender has put the payload there.
const MAX_TOPIC_BYTES: usize = 1024;
/// A topic that has been silent for this many seconds can lose its place to a new one.
const LONG_SILENCE: f64 = 60.0;
const MAX_EVENTS: usize = 5000;
const MAX_RUNS: usize = 200;
const MAX_GAPS: usize = 1000;

/// The topics and events of one source.
#[derive(Debug, Default)]
pub struct SourceHistory {
    pub(super) topics: BTreeMap<Topic, TopicHistory>,
    revision: u64,
    events: VecDeque<AgentEvent>,
    runs: VecDeque<Run>,
    /// Shared with the worker while it decodes.
    pub(super) epochs: Arc<Epochs>,
    gaps: VecDeque<RangeInclusive<f64>>,
    last_at: Option<f64>,
    skipped: u64,
    evicted: u64,
    forgotten_topics: u64,
    whole_since: Option<f64>,
    /// When silent topics were last looked for.
    tidied_at: f64,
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

    /// A number that changes whenever a topic comes or goes.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The latest reports of agents, the oldest first.
    pub fn events(&self) -> &VecDeque<AgentEvent> {
        &self.events
    }

    /// The latest simulation runs that were announced, the oldest first.
    pub fn runs(&self) -> &VecDeque<Run> {
        &self.runs
    }

    /// The latest spans of time in which messages came too fast and were skipped.
    pub fn gaps(&self) -> impl Iterator<Item = &RangeInclusive<f64>> {
        self.gaps.iter()
    }

    /// Messages that never got here: they came too fast, or their topic is past the limits.
    pub fn skipped(&self) -> u64 {
        self.skipped
    }

    /// Old messages that were dropped to stay within the budget.
    pub fn evicted(&self) -> u64 {
        self.evicted
    }

    /// Silent topics that were dropped to make room for new ones.
    pub fn forgotten_topics(&self) -> u64 {
        self.forgotten_topics
    }

    /// The time from which every topic has all its messages, if any has lost some to the budget.
    pub fn whole_since(&self) -> Option<f64> {
        self.whole_since
    }

    /// An empty history whose revision follows this one's.
    pub(super) fn successor(&self) -> Self {
        Self {
            revision: self.revision + 1,
            ..Self::default()
        }
    }

    /// `count` messages were lost after the last that came, and before that time.
    pub(super) fn note_gap(&mut self, count: u64, until: f64) {
        self.skipped += count;
        let mut from: f64 = self.last_at.unwrap_or(until);
        if let Some(earlier) = self.gaps.pop_back_if(|gap| gap.contains(&from)) {
            from = *earlier.start();
        }
        self.gaps.push_back(from..=until);
        self.gaps.drain(..self.gaps.len().saturating_sub(MAX_GAPS));
    }

    pub(super) fn add_runs(&mut self, runs: Vec<Run>) {
        for run in runs {
            self.runs.retain(|known| known.exchange != run.exchange);
            self.runs.push_back(run);
            self.runs.drain(..self.runs.len().saturating_sub(MAX_RUNS));
        }
    }

    pub(super) fn add_events(&mut self, events: Vec<AgentEvent>) {
        self.events.extend(events);
        self.events
            .drain(..self.events.len().saturating_sub(MAX_EVENTS));
    }

    /// Returns by how many bytes it has grown, at most.
    pub(super) fn add(&mut self, message: Message, is_plotted: &dyn Fn(&Topic) -> bool) -> usize {
        let (at, bytes): (f64, usize) = (message.received_at(), message.footprint());
        self.last_at = Some(at);
        if let Some(topic) = self.topics.get_mut(message.topic()) {
            topic.push(message);
            return bytes;
        }
        if self.topics.len() >= MAX_TOPICS && (at - self.tidied_at).abs() > 1.0 {
            self.forget_silent_topics(at, is_plotted);
        }
        if self.topics.len() >= MAX_TOPICS || message.topic().len() > MAX_TOPIC_BYTES {
            self.skipped += 1;
            return 0;
        }
        let (name, mut topic): (Topic, _) = (message.topic().into(), TopicHistory::new(at));
        topic.push(message);
        let bytes: usize = bytes + entry_bytes(&name);
        self.topics.insert(name, topic);
        self.revision += 1;
        bytes
    }

    /// Topics that had one message go first, so that a flood of those spares the slow ones.
    fn forget_silent_topics(&mut self, now: f64, is_plotted: &dyn Fn(&Topic) -> bool) {
        self.tidied_at = now;
        let mut silent: Vec<(bool, f64, Topic)> = (self.topics.iter())
            .filter(|(name, topic)| now - topic.last_at() > LONG_SILENCE && !is_plotted(name))
            .map(|(name, topic)| (topic.count() > 1, topic.last_at(), name.clone()))
            .collect();
        silent.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        for (.., name) in silent.iter().take(MAX_TOPICS / 16) {
            self.topics.remove(name);
            self.forgotten_topics += 1;
            self.revision += 1;
        }
    }

    /// The memory that its topics take with no message in them.
    pub(super) fn fixed_bytes(&self) -> usize {
        self.topics.keys().map(entry_bytes).sum()
    }

    /// Moves the oldest messages of each topic to `dropped`, until none takes more than `bytes`.
    pub(super) fn shrink_topics_to(&mut self, bytes: usize, dropped: &mut Vec<Message>) {
        for topic in self
            .topics
            .values_mut()
            .filter(|topic| topic.footprint > bytes)
        {
            let before: usize = dropped.len();
            topic.shrink_to(bytes, dropped);
            self.evicted += (dropped.len() - before) as u64;
            let since: f64 = topic
                .messages
                .front()
                .map_or(topic.last_at(), Message::received_at);
            self.whole_since = Some(self.whole_since.map_or(since, |known| known.max(since)));
        }
    }
}

/// A tree's nodes are at least half full.
fn entry_bytes(name: &Topic) -> usize {
    2 * size_of::<(Topic, TopicHistory)>() + name.as_bytes().len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_the_limit_a_new_topic_takes_a_silent_ones_place_or_is_counted() {
        let mut source = SourceHistory::default();
        let mut add = |at: f64, name: &str| {
            source.add(Message::new(at, &[name]), &|name| *name == "plotted".into());
        };
        ["slow", "slow", "plotted"]
            .iter()
            .for_each(|name| add(0.0, name));
        (0..MAX_TOPICS + 3).for_each(|n| add(5.0, &n.to_string()));
        add(100.0, "new");
        assert_eq!((source.skipped(), source.forgotten_topics()), (5, 1250));
        for name in ["slow", "plotted", "new"] {
            assert!(source.topic(&name.into()).is_some(), "{name}");
        }
    }
}
