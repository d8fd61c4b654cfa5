//! The few messages that are on show, decoded whole.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{History, SourceId, TopicHistory};
use crate::Value;
use crate::topic::Topic;
use crate::wire::{self, Decoded, Message};

/// A request for one message of a topic.
#[derive(Clone, Debug, PartialEq)]
pub struct Probe {
    pub(super) source: SourceId,
    topic: Topic,
    which: Which,
}

/// Which message of a topic. If that is no longer held, it is the nearest that is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Which {
    /// The one that came last.
    #[default]
    Latest,
    /// The last that had come by this time.
    At(f64),
    /// The one with this number. A topic's first is 0.
    Number(u64),
}

/// A message, decoded for display.
#[derive(Debug)]
#[non_exhaustive]
pub struct Inspected {
    /// Its number in its topic.
    pub number: u64,
    /// Its frames.
    pub message: Message,
    /// What they say.
    pub decoded: Decoded,
    /// The payload of the message before it, if that is held and can be read.
    pub previous: Option<Value>,
}

impl Probe {
    /// That message of that topic.
    pub fn new(source: SourceId, topic: Topic, which: Which) -> Self {
        Self {
            source,
            topic,
            which,
        }
    }

    pub(super) fn is_on_topic_of(&self, other: &Self) -> bool {
        (&self.source, &self.topic) == (&other.source, &other.topic)
    }

    fn number_in(&self, topic: &TopicHistory) -> u64 {
        let wanted: u64 = match self.which {
            Which::Latest => u64::MAX,
            Which::At(time) => topic.count_until(time).saturating_sub(1),
            Which::Number(number) => number,
        };
        wanted
            .max(topic.held().start)
            .min(topic.count().saturating_sub(1))
    }
}

/// Decodes what the probes ask for now, and returns whether any of it is new.
pub(super) fn refresh(history: &Mutex<History>, probes: &[Probe]) -> bool {
    let mut known: Vec<(Probe, Arc<Inspected>)> = history.lock().inspected.clone();
    let (old_count, mut current): (usize, Vec<(Probe, Arc<Inspected>)>) = (known.len(), Vec::new());
    for probe in probes {
        if let Some(inspected) = find(history, probe, &known) {
            known.push((probe.clone(), inspected.clone()));
            current.push((probe.clone(), inspected));
        }
    }
    let is_old = |(probe, inspected): &(Probe, Arc<Inspected>)| {
        (known[..old_count].iter())
            .any(|(old, known)| old == probe && Arc::ptr_eq(known, inspected))
    };
    let has_news: bool = !current.iter().all(is_old);
    // `known` frees the old ones, outside the lock.
    history.lock().inspected = current;
    has_news
}

fn find(
    history: &Mutex<History>,
    probe: &Probe,
    known: &[(Probe, Arc<Inspected>)],
) -> Option<Arc<Inspected>> {
    let decoded_already = |number: u64| {
        let mut of_topic = known
            .iter()
            .filter(|(known, _)| known.is_on_topic_of(probe));
        of_topic.find_map(|(_, known)| (known.number == number).then(|| known.clone()))
    };
    // The message that is being read stays, even when the budget drops it.
    if let Which::Number(number) = probe.which
        && let Some(kept) = decoded_already(number)
    {
        return Some(kept);
    }
    let (number, message, previous): (u64, Message, Option<Message>) = {
        let history = history.lock();
        let topic: &TopicHistory = history.source(&probe.source)?.topic(&probe.topic)?;
        let number: u64 = probe.number_in(topic);
        let previous = number
            .checked_sub(1)
            .and_then(|number| topic.message(number));
        (number, topic.message(number)?.clone(), previous.cloned())
    };
    decoded_already(number).or_else(|| {
        Some(Arc::new(Inspected {
            number,
            decoded: wire::decode(&message),
            message,
            previous: previous.and_then(|previous| wire::decode(&previous).payload.ok()),
        }))
    })
}
