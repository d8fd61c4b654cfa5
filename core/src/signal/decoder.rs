//! Reads a source's messages into the columns that an evaluator takes. It can run on another thread.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::SeriesKey;
use crate::series::{Arrival, ArrivalClock, Epochs, Intake, TimeUnit};
use crate::simulation::EPOCH_TOPIC;
use crate::topic::Topic;
use crate::wire::Message;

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
    /// The fields of each topic, and where those are.
    fields: Vec<Vec<SeriesKey>>,
    places: HashMap<Topic, usize>,
    /// They are followed only if a field is timed by them.
    epochs: Option<Epochs>,
    pub clock: ArrivalClock,
    threads: usize,
}

/// Messages, by the place of their topic's fields.
type ByTopic<'a> = BTreeMap<usize, Vec<(Arrival, &'a Message)>>;

impl Decoder {
    /// It decodes on up to that many threads.
    pub(crate) fn new<'a>(keys: impl IntoIterator<Item = &'a SeriesKey>, threads: usize) -> Self {
        let mut decoder = Self {
            threads,
            ..Self::default()
        };
        decoder.keep(keys);
        decoder
    }

    /// From now on it reads the fields that these are made from.
    pub(crate) fn keep<'a>(&mut self, keys: impl IntoIterator<Item = &'a SeriesKey>) {
        self.fields.clear();
        self.places.clear();
        for key in SeriesKey::parts(keys) {
            let Some((_, field)) = key.as_field() else {
                continue;
            };
            let place = *self.places.entry(field.topic.clone()).or_insert_with(|| {
                self.fields.push(Vec::new());
                self.fields.len() - 1
            });
            self.fields[place].push(key.clone());
            if field.timing.unit == Some(TimeUnit::Epochs) {
                self.epochs.get_or_insert_default();
            }
        }
    }

    /// The topics that it needs.
    pub(crate) fn topics(&self) -> impl Iterator<Item = Topic> {
        let epochs = self.epochs.as_ref().map(|_| EPOCH_TOPIC.into());
        self.places.keys().cloned().chain(epochs)
    }

    pub(crate) fn reads(&self, message: &Message) -> bool {
        self.places.contains_key(message.topic())
    }

    /// Takes the source's next messages, on any topics.
    pub(crate) fn decode(&mut self, messages: &[Message]) -> Columns {
        let mut columns = Columns::default();
        let mut by_topic: ByTopic<'_> = ByTopic::new();
        for message in messages {
            let arrival = self.clock.next(message.received_at());
            columns.until = Some(arrival);
            if self.epochs.is_some()
                && let Some(epoch) = Epochs::read(message)
            {
                // A result goes by the epochs that were known when it came.
                self.read(std::mem::take(&mut by_topic), &mut columns);
                self.epochs.get_or_insert_default().add(epoch);
            }
            if let Some(&place) = self.places.get(message.topic()) {
                by_topic.entry(place).or_default().push((arrival, message));
            }
        }
        self.read(by_topic, &mut columns);
        columns
    }

    /// Says that nothing has arrived until that time.
    pub(crate) fn silence_until(&mut self, time: f64) -> Columns {
        Columns {
            until: Some(self.clock.look_at(time)),
            ..Columns::default()
        }
    }

    fn read(&self, by_topic: ByTopic<'_>, columns: &mut Columns) {
        for (place, messages) in by_topic {
            columns.read(
                &self.fields[place],
                &messages,
                self.epochs.as_ref(),
                self.threads,
            );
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
        let fields = Vec::from_iter(keys.iter().map(|key| key.first_field().1));
        for (key, parts) in keys
            .iter()
            .zip(Intake::read(messages, &fields, epochs, threads))
        {
            let parts = parts.into_iter().map(|part| (key.clone(), Arc::new(part)));
            self.parts.extend(parts);
        }
    }
}
