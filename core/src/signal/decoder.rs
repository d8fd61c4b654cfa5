//! Reads a source's messages into the columns that an evaluator takes.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::SeriesKey;
use crate::series::{Arrival, ArrivalClock, Epochs, Field, Intake, Reading, TimeUnit};
use crate::simulation::EPOCH_TOPIC;
use crate::topic::Topic;
use crate::wire::{Message, Selection};

/// What some messages of one source hold.
#[derive(Clone, Debug, Default)]
pub(crate) struct Columns {
    /// A field may have several parts.
    pub parts: Vec<(SeriesKey, Arc<Intake>)>,
    /// The parts may also have messages before this number, and after `until`. Those do not count.
    pub first: u64,
    /// Every message up to this moment is in them, or in earlier columns.
    pub until: Option<Arrival>,
}

#[derive(Debug, Default)]
pub(crate) struct Decoder {
    wanted: Arc<Wanted>,
    /// They are followed only if a field is timed by them.
    epochs: Option<Epochs>,
    pub clock: ArrivalClock,
}

/// The fields of each topic, and where those are.
#[derive(Debug, Default)]
struct Wanted {
    topics: Vec<TopicFields>,
    places: foldhash::HashMap<Topic, usize>,
}

#[derive(Debug, Default)]
struct TopicFields {
    keys: Vec<SeriesKey>,
    selection: Selection,
}

/// All that another thread needs to decode some messages.
pub(super) struct Task {
    wanted: Arc<Wanted>,
    arrivals: Arc<[Arrival]>,
}

impl Decoder {
    #[cfg(test)]
    pub(crate) fn new<'a>(keys: impl IntoIterator<Item = &'a SeriesKey>) -> Self {
        let mut decoder = Self::default();
        decoder.keep(keys);
        decoder
    }

    /// From now on it reads the fields that these are made from.
    pub(crate) fn keep<'a>(&mut self, keys: impl IntoIterator<Item = &'a SeriesKey>) {
        let mut wanted = Wanted::default();
        for key in SeriesKey::parts(keys) {
            let Some((_, field)) = key.as_field() else {
                continue;
            };
            let place = *wanted.places.entry(field.topic.clone()).or_insert_with(|| {
                wanted.topics.push(TopicFields::default());
                wanted.topics.len() - 1
            });
            wanted.topics[place].keys.push(key.clone());
            if field.timing.unit == Some(TimeUnit::Epochs) {
                self.epochs.get_or_insert_default();
            }
        }
        for topic in &mut wanted.topics {
            topic.selection = Field::selection(&fields_of(&topic.keys));
        }
        self.wanted = Arc::new(wanted);
    }

    /// The topics that it needs.
    pub(crate) fn topics(&self) -> impl Iterator<Item = Topic> {
        let epochs = self.epochs.as_ref().map(|_| EPOCH_TOPIC.into());
        self.wanted.places.keys().cloned().chain(epochs)
    }

    pub(crate) fn fields(&self) -> Vec<Field> {
        let of_topics = self.wanted.topics.iter();
        let fields = of_topics.flat_map(|it| fields_of(&it.keys));
        fields.cloned().collect()
    }

    pub(crate) fn reads(&self, message: &Message) -> bool {
        self.wanted.places.contains_key(message.topic())
    }

    /// Takes the source's next messages, on any topics.
    pub(crate) fn decode(&mut self, messages: &[Message]) -> Columns {
        let task = self.task(messages);
        let Some(epochs) = &mut self.epochs else {
            return task.decode(messages);
        };
        let mut columns = task.no_columns();
        let mut start = 0;
        for (end, message) in messages.iter().enumerate() {
            if let Some(epoch) = Epochs::read(message) {
                // A result goes by the epochs that were known when it came.
                task.read(messages, start..end, Some(epochs), &mut columns);
                epochs.add(epoch);
                start = end;
            }
        }
        task.read(messages, start..messages.len(), Some(epochs), &mut columns);
        columns
    }

    /// Takes them for another thread to decode, unless they depend on the epochs among them.
    pub(super) fn task_for(&mut self, messages: &[Message]) -> Option<Task> {
        self.epochs.is_none().then(|| self.task(messages))
    }

    /// Says that nothing has arrived until that time.
    pub(crate) fn silence_until(&mut self, time: f64) -> Columns {
        Columns {
            until: Some(self.clock.look_at(time)),
            ..Columns::default()
        }
    }

    fn task(&mut self, messages: &[Message]) -> Task {
        let arrivals = messages.iter().map(|message| Arrival {
            is_own_time: message.has_own_time,
            ..self.clock.next(message.received_at())
        });
        Task {
            arrivals: arrivals.collect(),
            wanted: self.wanted.clone(),
        }
    }
}

impl Task {
    /// The messages are those that it was made for.
    pub(super) fn decode(&self, messages: &[Message]) -> Columns {
        let mut columns = self.no_columns();
        self.read(messages, 0..messages.len(), None, &mut columns);
        columns
    }

    fn no_columns(&self) -> Columns {
        Columns {
            until: self.arrivals.last().copied(),
            ..Columns::default()
        }
    }

    /// It goes through them once, since another core has written them and they are slow to fetch.
    fn read(
        &self,
        messages: &[Message],
        part: Range<usize>,
        epochs: Option<&Epochs>,
        columns: &mut Columns,
    ) {
        let Wanted { topics, places } = &*self.wanted;
        let expected = part.len().div_ceil(topics.len().max(1));
        let mut readings: BTreeMap<usize, Box<Reading<'_>>> = BTreeMap::new();
        let mut at = part.start;
        while at < part.end {
            let topic = messages[at].topic();
            let Some(&place) = places.get(topic) else {
                at += 1;
                continue;
            };
            let reading = readings.entry(place).or_insert_with(|| {
                let TopicFields { keys, selection } = &topics[place];
                Reading::new(
                    &fields_of(keys),
                    selection,
                    epochs,
                    &self.arrivals,
                    expected,
                )
                .into()
            });
            loop {
                reading.add(at as u32, &messages[at]);
                at += 1;
                if at == part.end || messages[at].topic() != topic {
                    break;
                }
            }
        }
        for (place, reading) in readings {
            let intakes = reading.finish().into_iter().map(Arc::new);
            columns
                .parts
                .extend(topics[place].keys.iter().cloned().zip(intakes));
        }
    }
}

impl Columns {
    /// Adds what messages of one topic hold for fields of that topic.
    pub(crate) fn read(
        &mut self,
        keys: &[SeriesKey],
        messages: &[(Arrival, &Message)],
        epochs: Option<&Epochs>,
        threads: usize,
    ) {
        let by_field = Intake::read(messages, &fields_of(keys), epochs, threads);
        for (key, parts) in keys.iter().zip(by_field) {
            let parts = parts.into_iter().map(|part| (key.clone(), Arc::new(part)));
            self.parts.extend(parts);
        }
    }
}

fn fields_of(keys: &[SeriesKey]) -> Vec<&Field> {
    Vec::from_iter(keys.iter().map(|key| key.first_field().1))
}
