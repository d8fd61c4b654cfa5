//! The few messages that are on show, decoded whole.

use std::ops::Range;
use std::sync::Arc;

use super::SourceId;
use super::held::Held;
use super::past::Whereabouts;
use super::topic::HeldTopic;
use crate::Value;
use crate::topic::Topic;
use crate::wire::{self, Decoded, Message};

/// A payload that takes more memory than this is not compared with the one before it.
const MAX_COMPARED_BYTES: usize = 8 << 20;

/// A request for one message of a topic.
#[derive(Clone, Debug, PartialEq)]
pub struct Probe {
    pub(super) source: SourceId,
    pub(super) topic: Topic,
    pub(super) which: Which,
}

/// Which message of a topic. If that is no longer held, it is the nearest that is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Which {
    /// The one that came last.
    #[default]
    Latest,
    /// The last that had come by this time.
    At(f64),
    /// The first that came after this time.
    After(f64),
    /// The one with this number. A topic's first is 0.
    Number(u64),
    /// Of those that came at just this time, the one with this many before it.
    Exactly(f64, u64),
}

/// A message, decoded for display.
#[derive(Debug)]
pub struct Inspected {
    /// Its number in its topic.
    pub number: u64,
    /// If it is from a journal: the numbers of the messages that were read with it. They say
    /// nothing of its place in its topic.
    pub excerpt: Option<Range<u64>>,
    /// Its frames.
    pub message: Message,
    /// What they say.
    pub decoded: Decoded,
    /// The payload of the message before it, if that is held, can be read, and is not huge.
    pub previous: Option<Value>,
    /// About the memory that all this takes.
    pub(super) footprint: usize,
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

    fn number_in(&self, topic: &HeldTopic) -> u64 {
        let wanted: u64 = match self.which {
            Which::Latest => u64::MAX,
            Which::At(time) => topic.count_until(time).saturating_sub(1),
            Which::After(time) => topic.count_until(time),
            Which::Number(number) => number,
            Which::Exactly(time, rank) => {
                let numbered = (topic.history.held().start..).zip(&topic.messages);
                let mut same = numbered.filter(|(_, it)| it.received_at() == time);
                match same.nth(rank as usize) {
                    Some((number, _)) => number,
                    None => topic.count_until(time).saturating_sub(1),
                }
            }
        };
        wanted
            .max(topic.history.held().start)
            .min(topic.history.count().saturating_sub(1))
    }
}

/// Decodes what the probes ask for now, and returns whether any of it is new.
pub(super) fn refresh<'a>(held: &mut Held, probes: impl Iterator<Item = &'a Probe>) -> bool {
    let mut known = std::mem::take(&mut held.inspected);
    let old_count = known.len();
    let mut has_news = false;
    for probe in probes {
        let past = held.pasts.get(&probe.source);
        let whereabouts = match past.zip(held.sources.get(&probe.source)) {
            Some((past, source)) => past.whereabouts(probe, source),
            None => Whereabouts::Held,
        };
        if matches!(whereabouts, Whereabouts::OnItsWay) {
            // What was on show stays until then.
            let mut earlier = known[..old_count].iter();
            let earlier = earlier.find(|(old, _)| old.is_on_topic_of(probe)).cloned();
            known.extend(earlier.filter(|(old, _)| old != probe));
        } else if let Some(inspected) = find(held, &whereabouts, probe, &known) {
            has_news |= !known[..old_count]
                .iter()
                .any(|(old, it)| old == probe && Arc::ptr_eq(it, &inspected));
            known.push((probe.clone(), inspected));
        }
    }
    held.inspected = known.split_off(old_count);
    has_news
}

fn find(
    held: &Held,
    whereabouts: &Whereabouts<'_>,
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
    let recalled = match whereabouts {
        Whereabouts::Excerpt(excerpt) => excerpt.number_of(probe.which).map(|it| (it, *excerpt)),
        Whereabouts::Held | Whereabouts::OnItsWay => None,
    };
    let topic = held.topic(&probe.source, &probe.topic);
    let number = match recalled {
        Some((number, _)) => number,
        None => probe.number_in(topic?),
    };
    let numbered = |number: u64| match recalled {
        Some((_, excerpt)) => excerpt.message(number),
        None => topic?.message(number),
    };
    let message = numbered(number)?.clone();
    let previous = number.checked_sub(1).and_then(numbered);
    decoded_already(number).or_else(|| {
        let decoded = wire::decode_opened(&message);
        let bytes = decoded.payload.as_ref().map_or(0, Value::footprint);
        let previous = previous.filter(|it| bytes.max(it.size()) <= MAX_COMPARED_BYTES);
        let previous = previous.and_then(|previous| wire::decode_opened(previous).payload.ok());
        Some(Arc::new(Inspected {
            number,
            excerpt: recalled.map(|(_, excerpt)| excerpt.numbers()),
            decoded,
            footprint: message.footprint() + 2 * bytes,
            message,
            previous,
        }))
    })
}
