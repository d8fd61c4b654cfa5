//! Feeds the claimed series from the messages that are held.
//!
//! Each field reads its topic from a position of its own. So one that is claimed late catches up a
//! slice at a time, while new messages keep coming in.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::source::HeldSource;
use super::{SeriesKey, SourceId};
use crate::series::{Curve, Field, Intake, Series};
use crate::signal::SeriesSet;
use crate::topic::Topic;
use crate::wire::Message;

/// A slice is several times what comes in at once, so that a late series does catch up.
const SLICE_MESSAGES: usize = 16_384;
const SLICE_BYTES: usize = 8 << 20;
/// A payload of this size can hold a million points, so it ends its slice.
const LAST_OF_SLICE_BYTES: usize = 1 << 20;
const SLICE_POINTS: usize = 1 << 19;
const MAX_THREADS: usize = 4;
/// How many times a field's clocks are copied while its topic's history turns over once.
const CHECKPOINTS: u64 = 32;

/// The series that are made from held messages.
#[derive(Debug, Default)]
pub(super) struct Tracking {
    set: SeriesSet,
    readers: HashMap<SeriesKey, Reader>,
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

/// How far a field has read its topic.
#[derive(Clone, Debug, Default)]
struct Reader {
    /// The number of the next message that it is to be given.
    next: u64,
    /// When the last that it was given arrived.
    read_until: Option<f64>,
    /// Its clocks as they were before some of the held messages. A field with the same clock
    /// starts from one of these, and so gets exactly the same times.
    checkpoints: VecDeque<(u64, Arc<Series>)>,
}

impl Tracking {
    /// Keeps the series of these keys, and no others.
    pub(super) fn keep(&mut self, keys: &[&SeriesKey], sources: &BTreeMap<SourceId, HeldSource>) {
        self.set.keep(keys.iter().copied());
        let mut earlier = std::mem::take(&mut self.readers);
        for member in &mut self.set.members {
            let Some((source, field)) = member
                .key
                .as_field()
                .filter(|_| !earlier.contains_key(&member.key))
            else {
                continue;
            };
            let first_held = sources
                .get(source)
                .and_then(|it| it.topics.get(&field.topic))
                .map_or(0, |it| it.history.held().start);
            let twins = earlier.iter().filter(|(key, _)| {
                first_held > 0 && key.lead().0 == source && shares_clock(key.lead().1, field)
            });
            let checkpoints = twins
                .flat_map(|(_, it)| &it.checkpoints)
                .filter(|(number, _)| *number >= first_held);
            let mut reader = Reader::default();
            if let Some((number, clocks)) = checkpoints.min_by_key(|(number, _)| *number) {
                (reader.next, member.series) = (*number, clocks.clone());
                Arc::make_mut(&mut member.series).mark_cut();
            }
            self.readers.insert(member.key.clone(), reader);
        }
        self.readers.extend(
            self.set
                .members
                .iter()
                .filter_map(|it| earlier.remove_entry(&it.key)),
        );
    }

    /// Empties those fields, and what is made from them. `next` gives the message to go on from.
    pub(super) fn restart(&mut self, next: impl Fn(&SourceId, &Field) -> Option<u64>) {
        let next = |key: &SeriesKey| {
            key.as_field()
                .and_then(|(source, field)| next(source, field))
        };
        self.set.restart(|key| next(key).is_some());
        for (key, reader) in &mut self.readers {
            if let Some(next) = next(key) {
                *reader = Reader {
                    next,
                    ..Reader::default()
                };
            }
        }
    }

    pub(super) fn reads(&self, topic: &Topic) -> bool {
        self.readers.keys().any(|key| key.lead().1.topic == *topic)
    }

    /// Each series, and whether it has had all the messages that are held.
    pub(super) fn snapshot(&self) -> HashMap<SeriesKey, (Arc<Series>, bool)> {
        self.set
            .members
            .iter()
            .map(|it| (it.key.clone(), (it.series.clone(), !it.is_behind)))
            .collect()
    }

    pub(super) fn curve_sizes(&self) -> impl Iterator<Item = usize> {
        self.set
            .members
            .iter()
            .flat_map(|it| it.series.curves().map(|(_, curve)| Curve::footprint(curve)))
    }

    pub(super) fn shrink_curves_to(&mut self, bytes: usize) {
        for member in self.set.members.iter_mut().filter(|it| {
            it.series
                .curves()
                .any(|(_, curve)| curve.footprint() > bytes)
        }) {
            Arc::make_mut(&mut member.series)
                .curves_mut()
                .for_each(|(_, curve)| curve.shrink_to(bytes));
        }
    }

    /// Gives each series a slice of what it has not had.
    pub(super) fn advance(&mut self, sources: &BTreeMap<SourceId, HeldSource>) -> Advance {
        let mut advance = Advance::default();
        for (next, places) in self.groups() {
            let keys = Vec::from_iter(places.iter().map(|&at| self.set.members[at].key.clone()));
            let (id, field) = keys[0].lead();
            let Some((source, topic)) = sources
                .get(id)
                .and_then(|it| Some((it, it.topics.get(&field.topic)?)))
            else {
                places
                    .iter()
                    .for_each(|&at| self.set.members[at].is_behind = false);
                continue;
            };
            let numbers = topic.history.held();
            let first = numbers.start.max(next);
            let messages =
                slice_of((first..numbers.end).filter_map(|number| topic.message(number)));
            let fields = Vec::from_iter(keys.iter().map(|key| key.lead().1));
            let intakes = Intake::read(&messages, &fields, &source.epochs, MAX_THREADS);
            let working_bytes = intakes.iter().flatten().map(Intake::working_bytes).sum();
            advance.working_bytes = advance.working_bytes.max(working_bytes);
            for (&at, parts) in places.iter().zip(intakes) {
                self.set.members[at].add(parts);
            }
            advance.has_points |= !messages.is_empty();
            for (&at, key) in places.iter().zip(&keys) {
                let (member, reader) = (
                    &mut self.set.members[at],
                    self.readers.entry(key.clone()).or_default(),
                );
                reader.next = first + messages.len() as u64;
                member.is_behind = reader.next < numbers.end;
                if first > next {
                    Arc::make_mut(&mut member.series).mark_cut();
                    if let Some(from) = reader.read_until {
                        let to = messages
                            .first()
                            .map_or(topic.history.last_at(), |it| it.received_at());
                        advance.unread.push((id.clone(), from..=to));
                    }
                }
                if let Some(last) = messages.last() {
                    reader.read_until = Some(last.received_at());
                }
                if key.lead().1.timing.follows_a_device() {
                    reader.checkpoint(&member.series, &numbers);
                }
            }
        }
        advance.has_points |= self.set.derive(SLICE_POINTS);
        advance
    }

    /// The places of the fields that want the same messages next, so that each is decoded once.
    fn groups(&self) -> Vec<(u64, Vec<usize>)> {
        let mut groups: BTreeMap<(&SourceId, &Topic, u64), Vec<usize>> = BTreeMap::new();
        for (place, member) in self.set.members.iter().enumerate() {
            if let Some(((source, field), reader)) =
                member.key.as_field().zip(self.readers.get(&member.key))
            {
                groups
                    .entry((source, &field.topic, reader.next))
                    .or_default()
                    .push(place);
            }
        }
        groups
            .into_iter()
            .map(|((.., next), places)| (next, places))
            .collect()
    }
}

impl Reader {
    fn checkpoint(&mut self, series: &Series, held: &std::ops::Range<u64>) {
        while self
            .checkpoints
            .pop_front_if(|(number, _)| *number < held.start)
            .is_some()
        {}
        if self
            .checkpoints
            .back()
            .is_none_or(|(number, _)| self.next - number > (held.end - held.start) / CHECKPOINTS)
        {
            self.checkpoints
                .push_back((self.next, Arc::new(series.emptied())));
        }
    }
}

/// The first of these messages. A compressed one counts as what it expands to.
fn slice_of<'a>(unread: impl Iterator<Item = &'a Message>) -> Vec<&'a Message> {
    let mut slice = Vec::new();
    let mut bytes = 0;
    for message in unread.take(SLICE_MESSAGES) {
        slice.push(message);
        let payload_bytes = message.payload_bytes();
        bytes += payload_bytes.max(message.footprint());
        if bytes >= SLICE_BYTES || payload_bytes >= LAST_OF_SLICE_BYTES {
            break;
        }
    }
    slice
}

fn shares_clock(a: &Field, b: &Field) -> bool {
    (&a.topic, &a.timing, &a.split, &a.conditions) == (&b.topic, &b.timing, &b.split, &b.conditions)
}
