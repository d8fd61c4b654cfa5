//! What is known of one source.

use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::topic::HeldTopic;
use super::{AgentEvent, HeldMessages, Journal, TopicHistory};
use crate::bag::{MAX_NOTES, Note};
use crate::series::{Arrival, ArrivalClock, Epochs, HANDOVER_SECONDS};
use crate::simulation::Tracker;
use crate::stream::Unseen;
use crate::topic::{Topic, Watch};
use crate::wire::{Format, Message};

/// The most topics of one source that are listed.
pub const MAX_TOPICS: usize = 20_000;
/// A longer first frame is not a name: its sender has put the payload there.
const MAX_TOPIC_BYTES: usize = 1024;
/// A topic that has been silent for this many seconds can lose its place to a new one.
const LONG_SILENCE: f64 = 60.0;
const MAX_EVENTS: usize = 5000;
const MAX_GAPS: usize = 1000;

/// The topics and events of one source.
#[derive(Clone, Debug, Default)]
pub struct SourceHistory {
    /// In order of name. It is filled in for a snapshot only.
    topics: Vec<(Topic, Arc<TopicHistory>)>,
    revision: u64,
    events: Arc<VecDeque<AgentEvent>>,
    dropped_events: u64,
    notes: Arc<VecDeque<Note>>,
    first_at: Option<f64>,
    simulations: Tracker,
    gaps: VecDeque<RangeInclusive<f64>>,
    skipped: u64,
    evicted: u64,
    forgotten_topics: u64,
    whole_since: Option<f64>,
}

/// A source's messages, and the history that its snapshots are made from.
#[derive(Debug, Default)]
pub(super) struct HeldSource {
    pub topics: BTreeMap<Topic, HeldTopic>,
    pub epochs: Epochs,
    pub format: Option<Format>,
    history: SourceHistory,
    /// The latest snapshot, unless something has changed since.
    snapshot: Option<Arc<SourceHistory>>,
    clock: ArrivalClock,
    last: Option<Arrival>,
    /// The uptime at which messages were last taken in.
    taken_at: f64,
    /// No more messages will come.
    pub has_ended: bool,
    /// The user has had its earlier topics forgotten.
    pub is_cleared: bool,
    /// When silent topics were last looked for.
    tidied_at: f64,
}

impl SourceHistory {
    /// Every topic, in order of name.
    pub fn topics(&self) -> impl ExactSizeIterator<Item = (&Topic, &TopicHistory)> {
        self.topics.iter().map(|(name, topic)| (name, &**topic))
    }

    /// One topic.
    pub fn topic(&self, topic: &Topic) -> Option<&TopicHistory> {
        let position = self
            .topics
            .binary_search_by(|(name, _)| name.cmp(topic))
            .ok()?;
        Some(&self.topics[position].1)
    }

    /// How many older reports of agents have gone, for lack of room.
    pub fn dropped_events(&self) -> u64 {
        self.dropped_events
    }

    /// A number that changes whenever a topic comes or goes.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The latest reports of agents, the oldest first.
    pub fn events(&self) -> &VecDeque<AgentEvent> {
        &self.events
    }

    /// The latest of its `marker` events.
    pub fn notes(&self) -> &VecDeque<Note> {
        &self.notes
    }

    /// When its first message arrived.
    pub fn first_at(&self) -> Option<f64> {
        self.first_at
    }

    /// The simulation runs that it has announced, and its own.
    pub fn simulations(&self) -> &Tracker {
        &self.simulations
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
}

impl HeldSource {
    /// An empty one whose revision follows this one's.
    pub(crate) fn successor(&self) -> Self {
        let history = SourceHistory {
            revision: self.history.revision + 1,
            ..SourceHistory::default()
        };
        Self {
            history,
            format: self.format,
            ..Self::default()
        }
    }

    pub(super) fn declare(&mut self, format: Option<Format>) {
        self.format = format;
        self.snapshot = None;
        for topic in self.topics.values_mut() {
            // A history that nobody shares is summarised anew.
            Arc::make_mut(&mut topic.history);
            topic.messages.iter_mut().for_each(|it| it.declare(format));
        }
    }

    pub(super) fn snapshot(&mut self) -> Arc<SourceHistory> {
        let make = || {
            let topics = self
                .topics
                .iter_mut()
                .map(|(name, topic)| (name.clone(), topic.summarise()));
            Arc::new(SourceHistory {
                topics: topics.collect(),
                ..self.history.clone()
            })
        };
        self.snapshot.get_or_insert_with(make).clone()
    }

    /// `count` messages were lost after the last that came, and before that time.
    pub(crate) fn note_gap(&mut self, count: u64, until: f64) {
        self.history.skipped += count;
        self.note_unread(self.last.map_or(until, |it| it.at)..=until);
    }

    /// The series lack messages of that span.
    pub(super) fn note_unread(&mut self, span: RangeInclusive<f64>) {
        self.snapshot = None;
        let (mut from, mut until) = span.into_inner();
        if let Some(earlier) = self.history.gaps.pop_back_if(|gap| gap.contains(&from)) {
            from = *earlier.start();
            until = until.max(*earlier.end());
        }
        self.history.gaps.push_back(from..=until);
        self.history
            .gaps
            .drain(..self.history.gaps.len().saturating_sub(MAX_GAPS));
    }

    /// When messages were last skipped.
    pub(super) fn skipped_until(&self) -> f64 {
        let latest = self.history.gaps.back();
        latest.map_or(f64::NEG_INFINITY, |gap| *gap.end())
    }

    /// Lists the topics that only a journal has. Returns by how many bytes it has grown.
    pub(super) fn list_topics_of(&mut self, journal: &Journal) -> usize {
        let watch = Watch::of(&journal.watched);
        let mut bytes = 0;
        for reach in &journal.status.topics {
            let name = reach.topic.as_bytes();
            if !self.is_cleared && !self.topics.contains_key(name) && watch.takes(name) {
                let last_at = reach.until + journal.clock_offset;
                let added = self.add_topic(name, last_at, &|_| true);
                bytes += added.map_or(0, |(_, bytes)| bytes);
                self.snapshot = None;
            }
        }
        bytes
    }

    /// Keeps what a message says of an agent, a run or an epoch.
    pub(crate) fn take_note_of(&mut self, message: &Message) {
        let SourceHistory {
            events,
            dropped_events,
            notes,
            first_at,
            simulations,
            ..
        } = &mut self.history;
        first_at.get_or_insert(message.received_at());
        let mut keep = |event: AgentEvent| {
            let events = Arc::make_mut(events);
            events.push_back(event);
            *dropped_events += events
                .drain(..events.len().saturating_sub(MAX_EVENTS))
                .len() as u64;
        };
        simulations.add_and_tell(message, &mut |event| {
            keep(AgentEvent::of_run(event, message.received_at()))
        });
        let note = Note::of(message);
        if let Some(mut event) = AgentEvent::of(message) {
            if let Some(note) = &note {
                event.detail.clone_from(&note.text);
            }
            keep(event);
        } else if let Some(epoch) = Epochs::read(message) {
            self.epochs.add(epoch);
        }
        if let Some(note) = note {
            let notes = Arc::make_mut(notes);
            notes.push_back(note);
            notes.drain(..notes.len().saturating_sub(MAX_NOTES));
        }
    }

    pub(super) fn held(&self) -> HeldMessages {
        let mut held = Vec::from_iter(self.topics.values().flat_map(|it| it.arrivals_from(0)));
        held.sort_by_key(|(arrival, _)| arrival.number);
        let messages = Vec::from_iter(held.into_iter().map(|(_, message)| message.clone()));
        HeldMessages {
            messages,
            missing: self.history.skipped + self.history.evicted,
        }
    }

    /// Messages are about to be added.
    pub(super) fn look_at_clock(&mut self) {
        self.taken_at = crate::uptime();
        self.clock.compare_with_uptime(crate::now(), self.taken_at);
    }

    /// The moment up to which it has every message. With `is_idle`, none waits to be taken in.
    pub(super) fn moment(&self, is_idle: bool) -> Option<Arrival> {
        let mut moment = self.last?;
        if is_idle && !self.has_ended {
            moment.at += (crate::uptime() - self.taken_at - HANDOVER_SECONDS).max(0.0);
        }
        Some(moment)
    }

    /// Returns by how many bytes it has grown, at most.
    pub(super) fn add(&mut self, message: Message, is_plotted: &dyn Fn(&Topic) -> bool) -> usize {
        let at = message.received_at();
        let bytes = message.footprint();
        let arrival = self.clock.next(at);
        self.last = Some(arrival);
        self.snapshot = None;
        if let Some(topic) = self.topics.get_mut(message.topic()) {
            topic.push(message, arrival);
            return bytes;
        }
        let Some((topic, entry_bytes)) = self.add_topic(message.topic(), at, is_plotted) else {
            self.history.skipped += 1;
            return 0;
        };
        topic.push(message, arrival);
        bytes + entry_bytes
    }

    /// The same for messages that were only counted, which keeps their topic's figures exact.
    pub(super) fn count(&mut self, unseen: &Unseen, is_plotted: &dyn Fn(&Topic) -> bool) -> usize {
        self.snapshot = None;
        let found = match self.topics.get_mut(&unseen.topic) {
            Some(topic) => Some((topic, 0)),
            None => self.add_topic(unseen.topic.as_bytes(), unseen.last_at, is_plotted),
        };
        found.map_or(0, |(topic, entry_bytes)| {
            topic.count(unseen);
            entry_bytes
        })
    }

    /// Also gives the memory that it takes. There is none past the limits.
    fn add_topic(
        &mut self,
        name: &[u8],
        at: f64,
        is_plotted: &dyn Fn(&Topic) -> bool,
    ) -> Option<(&mut HeldTopic, usize)> {
        if self.topics.len() >= MAX_TOPICS && (at - self.tidied_at).abs() > 1.0 {
            self.forget_silent_topics(at, is_plotted);
        }
        if self.topics.len() >= MAX_TOPICS || name.len() > MAX_TOPIC_BYTES {
            return None;
        }
        let name = Topic::from(name);
        let bytes = entry_bytes(&name);
        self.history.revision += 1;
        Some((self.topics.entry(name).or_insert(HeldTopic::new(at)), bytes))
    }

    /// Topics that had one message go first, so that a flood of those spares the slow ones.
    fn forget_silent_topics(&mut self, now: f64, is_plotted: &dyn Fn(&Topic) -> bool) {
        self.tidied_at = now;
        let mut silent: Vec<(bool, f64, Topic)> = self
            .topics
            .iter()
            .filter(|(name, topic)| {
                now - topic.history.last_at() > LONG_SILENCE && !is_plotted(name)
            })
            .map(|(name, topic)| {
                (
                    topic.history.count() > 1,
                    topic.history.last_at(),
                    name.clone(),
                )
            })
            .collect();
        silent.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        for (.., name) in silent.iter().take(MAX_TOPICS / 16) {
            self.topics.remove(name);
            self.history.forgotten_topics += 1;
            self.history.revision += 1;
        }
    }

    /// The memory that its topics take with no message in them.
    pub(crate) fn fixed_bytes(&self) -> usize {
        self.topics.keys().map(entry_bytes).sum()
    }

    /// Drops the oldest messages of each topic, until none takes more than `bytes`.
    pub(crate) fn shrink_topics_to(&mut self, bytes: usize) {
        for topic in self
            .topics
            .values_mut()
            .filter(|topic| topic.footprint > bytes)
        {
            self.history.evicted += topic.shrink_to(bytes);
            let since = topic
                .messages
                .front()
                .map_or(topic.history.last_at(), Message::received_at);
            self.history.whole_since = Some(
                self.history
                    .whole_since
                    .map_or(since, |known| known.max(since)),
            );
            self.snapshot = None;
        }
    }
}

/// A snapshot can hold a second copy of each history.
fn entry_bytes(name: &Topic) -> usize {
    2 * size_of::<(Topic, TopicHistory)>() + name.as_bytes().len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_past_the_limit_are_counted() {
        let mut source = HeldSource::default();
        let event = Message::new(0.0, &["agent_event", r#"{"event":"startup"}"#]);
        (0..MAX_EVENTS + 2).for_each(|_| source.take_note_of(&event));
        assert_eq!(
            (
                source.snapshot().events().len(),
                source.snapshot().dropped_events()
            ),
            (MAX_EVENTS, 2)
        );
    }

    #[test]
    fn past_the_limit_a_new_topic_takes_a_silent_ones_place_or_is_counted() {
        let mut source = HeldSource::default();
        let mut add = |at: f64, name: &str| {
            source.add(Message::new(at, &[name]), &|name| *name == "plotted".into());
        };
        for name in ["slow", "slow", "plotted"].iter() {
            add(0.0, name);
        }
        (0..MAX_TOPICS + 3).for_each(|n| add(5.0, &n.to_string()));
        add(100.0, "new");
        let source = source.snapshot();
        assert_eq!((source.skipped(), source.forgotten_topics()), (5, 1250));
        for name in ["slow", "plotted", "new"] {
            assert!(source.topic(&name.into()).is_some(), "{name}");
        }
    }
}
