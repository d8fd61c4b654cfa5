//! From messages to the rows of a table.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io;

use super::Table;
use crate::Pointer;
use crate::pointer::Payload;
use crate::series::{Epochs, Field, Sample, TimeUnit};
use crate::simulation::EPOCH_TOPIC;
use crate::topic::Topic;
use crate::wire::{self, DecodeError, Message, Selection};

/// Writes the samples of some fields, in their order of arrival.
pub struct Export {
    columns: Vec<Column>,
    /// For each topic: the positions of its columns, and what they read of a payload.
    by_topic: HashMap<Topic, (Vec<usize>, Selection)>,
    /// They are followed only if a field is timed by them.
    epochs: Option<Epochs>,
    /// How many messages could not be decoded, and what was wrong with the first.
    unreadable: Option<(u64, Topic, DecodeError)>,
}

struct Column {
    field: Field,
    name: String,
    rows: u64,
    untimed: u64,
}

impl Export {
    /// Each series is named as its field is written.
    pub fn new(fields: Vec<Field>) -> Self {
        let mut positions: HashMap<Topic, Vec<usize>> = HashMap::new();
        for (position, field) in fields.iter().enumerate() {
            positions
                .entry(field.topic.clone())
                .or_default()
                .push(position);
        }
        let with_selection = |(topic, positions): (Topic, Vec<usize>)| {
            let pointers = positions.iter().flat_map(|&at| fields[at].pointers());
            let selection = Selection::of(pointers.map(Pointer::steps));
            (topic, (positions, selection))
        };
        let column = |field: Field| Column {
            name: field.to_string(),
            field,
            rows: 0,
            untimed: 0,
        };
        let uses_epochs = fields
            .iter()
            .any(|it| it.timing.unit == Some(TimeUnit::Epochs));
        Self {
            by_topic: positions.into_iter().map(with_selection).collect(),
            epochs: uses_epochs.then(Epochs::default),
            columns: fields.into_iter().map(column).collect(),
            unreadable: None,
        }
    }

    /// The topics that it needs.
    pub fn topics(&self) -> impl Iterator<Item = Topic> {
        let own = self.by_topic.keys().cloned();
        own.chain(self.epochs.as_ref().map(|_| EPOCH_TOPIC.into()))
    }

    /// Whether a field is on the message's topic.
    pub fn reads(&self, message: &Message) -> bool {
        self.by_topic.contains_key(message.topic())
    }

    /// Adds the rows that a message gives.
    pub fn add(&mut self, message: &Message, table: &mut Table) -> io::Result<()> {
        if let Some(epochs) = &mut self.epochs
            && let Some(epoch) = Epochs::read(message)
        {
            epochs.add(epoch);
        }
        let Some((positions, selection)) = self.by_topic.get(message.topic()) else {
            return Ok(());
        };
        match wire::decode_selection(message, selection) {
            Ok(payload) => {
                let (payload, epochs) = (Payload::from(&payload), self.epochs.as_ref());
                for &position in positions {
                    self.columns[position].add(&payload, message.received_at(), epochs, table)?;
                }
            }
            Err(error) => {
                self.unreadable
                    .get_or_insert((0, message.topic().into(), error))
                    .0 += 1
            }
        }
        Ok(())
    }

    /// What the user should know of the rows so far.
    pub fn warnings(&self) -> Vec<String> {
        let unreadable = self.unreadable.iter().map(|(count, topic, error)| {
            format!("{count} of the messages could not be read. The first, on {topic:?}: {error}.")
        });
        unreadable
            .chain(self.columns.iter().filter_map(Column::warning))
            .collect()
    }
}

impl Column {
    fn add(
        &mut self,
        payload: &Payload<'_>,
        arrived_at: f64,
        epochs: Option<&Epochs>,
        table: &mut Table,
    ) -> io::Result<()> {
        let mut samples = self.field.samples_in(payload, arrived_at);
        if let Some(epochs) = epochs {
            epochs.place(&mut samples);
        }
        let mut named: Vec<(Cow<'_, str>, &[Sample<'_>])> = Vec::new();
        self.field
            .by_sender(payload, &samples, &mut String::new(), |sender, samples| {
                let name = if self.field.split.is_empty() {
                    self.name.as_str().into()
                } else {
                    format!("{} [{sender}]", self.name).into()
                };
                named.push((name, samples));
            });
        for (name, samples) in named {
            for sample in samples {
                if table.row_read_as(
                    &name,
                    "",
                    sample.time,
                    sample.value,
                    &self.field.read(sample.value),
                )? {
                    self.rows += 1;
                    self.untimed += u64::from(sample.time.is_none());
                }
            }
        }
        Ok(())
    }

    fn warning(&self) -> Option<String> {
        let Self { name, untimed, .. } = self;
        match (self.rows, untimed) {
            (0, _) => Some(format!("No message gave a value for {name}.")),
            (_, 0) => None,
            _ => Some(format!("{untimed} of the values of {name} have no time.")),
        }
    }
}
