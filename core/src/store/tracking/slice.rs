//! The messages that a series takes next, and their decoding, which series share.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::cache::ColumnCache;
use crate::series::{Arrival, Intake};
use crate::signal::{Columns, SeriesKey, SourceId};
use crate::store::source::HeldSource;
use crate::store::topic::HeldTopic;
use crate::topic::Topic;

/// A slice is several times what comes in at once, so that a late series does catch up.
const SLICE_MESSAGES: usize = 16_384;
const SLICE_BYTES: usize = 8 << 20;
/// A payload of this size can hold a million points, so it ends its slice.
const LAST_OF_SLICE_BYTES: usize = 1 << 20;
const MAX_THREADS: usize = 4;

/// Where the slice that begins at a message ends. Most series ask for the same one.
pub(super) type Ends = HashMap<(SourceId, Topic, u64), Option<Arrival>>;

/// How far a series has read one topic.
#[derive(Clone, Debug)]
pub(super) struct Reader {
    pub topic: Topic,
    pub fields: Arc<[SeriesKey]>,
    /// The number of the next message that it is to be given.
    pub next: u64,
    /// When the last that it was given arrived.
    pub read_until: Option<f64>,
}

/// Messages of one source, with none left out on the topics of a series.
pub(super) struct Slice {
    pub source: SourceId,
    /// For each reader of that source.
    pub parts: Vec<(Part, Arc<[SeriesKey]>)>,
    pub until: Option<Arrival>,
    /// No later message is held.
    pub is_last: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Part {
    source: SourceId,
    topic: Topic,
    pub numbers: Range<u64>,
}

/// Decodes each part once for all that want it, and keeps it until the last has had it.
pub(super) struct Decoding<'a> {
    cache: &'a mut ColumnCache,
    parts: HashMap<Part, Shared>,
    pub working_bytes: usize,
}

#[derive(Default)]
struct Shared {
    fields: Vec<SeriesKey>,
    takers: usize,
    intakes: Option<HashMap<SeriesKey, Vec<Arc<Intake>>>>,
}

impl Slice {
    pub(super) fn next_of(
        id: &SourceId,
        source: &HeldSource,
        readers: &[Reader],
        is_idle: bool,
        known_ends: &mut Ends,
    ) -> Self {
        let topics = readers.iter().map(|it| (it, source.topics.get(&it.topic)));
        let ends = topics.clone().filter_map(|(reader, topic)| {
            let start = (id.clone(), reader.topic.clone(), reader.next);
            *known_ends
                .entry(start)
                .or_insert_with(|| end_of_slice(topic?, reader.next))
        });
        let end = ends.min_by_key(|it| it.number);
        let part = |(reader, topic): (&Reader, Option<&HeldTopic>)| {
            let held = topic.map_or(0..0, |it| it.history.held());
            let first = held.start.max(reader.next);
            let numbers = match topic.zip(end) {
                Some((topic, end)) => {
                    let unread = topic.arrivals_from(first);
                    first
                        ..first
                            + unread.take_while(|(it, _)| it.number <= end.number).count() as u64
                }
                None => first..held.end.max(first),
            };
            let part = Part {
                source: id.clone(),
                topic: reader.topic.clone(),
                numbers,
            };
            (part, reader.fields.clone())
        };
        Self {
            source: id.clone(),
            parts: topics.map(part).collect(),
            until: end.or_else(|| source.moment(is_idle)),
            is_last: end.is_none(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.parts.iter().all(|(part, _)| part.numbers.is_empty())
    }
}

impl<'a> Decoding<'a> {
    pub(super) fn new(cache: &'a mut ColumnCache) -> Self {
        Self {
            cache,
            parts: HashMap::new(),
            working_bytes: 0,
        }
    }

    pub(super) fn expect(&mut self, slice: &Slice) {
        for (part, fields) in slice.parts.iter().filter(|(it, _)| !it.numbers.is_empty()) {
            let shared = self.parts.entry(part.clone()).or_default();
            shared.fields.extend_from_slice(fields);
            shared.takers += 1;
        }
    }

    pub(super) fn columns(&mut self, slice: &Slice, source: &HeldSource) -> Columns {
        let first_of = |(part, _): &(Part, _)| {
            let (arrival, _) = source
                .topics
                .get(&part.topic)?
                .arrivals_from(part.numbers.start)
                .next()?;
            Some(arrival.number)
        };
        let mut columns = Columns {
            parts: Vec::new(),
            first: slice.parts.iter().filter_map(first_of).min().unwrap_or(0),
            until: slice.until,
        };
        for (part, fields) in &slice.parts {
            let Some(shared) = self.parts.get_mut(part) else {
                continue;
            };
            let intakes = shared.intakes.get_or_insert_with(|| {
                let intakes = decode(part, &shared.fields, source, self.cache);
                let bytes = intakes
                    .values()
                    .flatten()
                    .map(|it| it.working_bytes())
                    .sum();
                self.working_bytes = self.working_bytes.max(bytes);
                intakes
            });
            for field in fields.iter() {
                let own = intakes.get(field).into_iter().flatten();
                columns
                    .parts
                    .extend(own.map(|it| (field.clone(), it.clone())));
            }
            shared.takers -= 1;
            if shared.takers == 0 {
                self.parts.remove(part);
            }
        }
        columns
    }
}

fn decode(
    part: &Part,
    fields: &[SeriesKey],
    source: &HeldSource,
    cache: &mut ColumnCache,
) -> HashMap<SeriesKey, Vec<Arc<Intake>>> {
    let mut intakes: HashMap<SeriesKey, Vec<Arc<Intake>>> = HashMap::new();
    let mut missing = Vec::new();
    for field in SeriesKey::parts(fields) {
        match cache.get(field, &part.numbers) {
            Some(known) => _ = intakes.insert(field.clone(), known),
            None => missing.push(field.clone()),
        }
    }
    if missing.is_empty() {
        return intakes;
    }
    let topic = source.topics.get(&part.topic);
    let messages = topic
        .into_iter()
        .flat_map(|it| it.arrivals_from(part.numbers.start));
    let messages = Vec::from_iter(messages.take((part.numbers.end - part.numbers.start) as usize));
    let epochs = Some(&source.epochs).filter(|it| it.are_known());
    let mut columns = Columns::default();
    columns.read(&missing, &messages, epochs, MAX_THREADS);
    for (field, intake) in columns.parts {
        intakes.entry(field).or_default().push(intake);
    }
    for field in &missing {
        cache.add(field, &part.numbers, &intakes[field]);
    }
    intakes
}

/// The last message of a slice that begins at `next`, unless all the rest fit in one. A compressed
/// message counts as what it expands to.
fn end_of_slice(topic: &HeldTopic, next: u64) -> Option<Arrival> {
    let mut bytes = 0;
    let mut unread = topic.arrivals_from(next).enumerate();
    let (_, (last, _)) = unread.find(|(index, (_, message))| {
        let payload_bytes = message.payload_bytes();
        bytes += payload_bytes.max(message.footprint());
        index + 1 >= SLICE_MESSAGES || bytes >= SLICE_BYTES || payload_bytes >= LAST_OF_SLICE_BYTES
    })?;
    unread.next().map(|_| last)
}
