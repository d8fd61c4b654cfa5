//! From messages to the rows of a table.

use std::borrow::Cow;
use std::io;

use super::Table;
use crate::series::{Field, Pointer, Sample, TimeUnit};
use crate::simulation::{EPOCH_TOPIC, Epochs};
use crate::topic::Topic;
use crate::wire::{self, DecodeError, Message, Selection};

/// Writes the samples of some fields, in their order of arrival.
pub struct Export {
    columns: Vec<Column>,
    selection: Selection,
    /// They are followed only if a field is timed by them.
    epochs: Option<Epochs>,
    /// How many messages could not be decoded, and what was wrong with the first.
    unreadable: Option<(u64, Topic, DecodeError)>,
}

struct Column {
    field: Field,
    name: String,
    rows: u64,
    unstamped: u64,
}

impl Export {
    /// Each series is named as its field is written.
    pub fn new(fields: Vec<Field>) -> Self {
        let column = |field: Field| Column {
            name: field.to_string(),
            field,
            rows: 0,
            unstamped: 0,
        };
        Self {
            selection: Selection::of(fields.iter().flat_map(Field::pointers).map(Pointer::steps)),
            epochs: (fields
                .iter()
                .any(|field| field.timing.unit == Some(TimeUnit::Epochs)))
            .then(Epochs::default),
            columns: fields.into_iter().map(column).collect(),
            unreadable: None,
        }
    }

    /// The topics that it needs.
    pub fn topics(&self) -> impl Iterator<Item = Topic> {
        let own = self.columns.iter().map(|column| column.field.topic.clone());
        own.chain(self.epochs.as_ref().map(|_| EPOCH_TOPIC.into()))
    }

    /// Whether a field is on the message's topic.
    pub fn reads(&self, message: &Message) -> bool {
        (self.columns.iter()).any(|column| column.field.topic.as_bytes() == message.topic())
    }

    /// Adds the rows that a message gives.
    pub fn add(&mut self, message: &Message, table: &mut Table) -> io::Result<()> {
        if let Some(epochs) = &mut self.epochs {
            Epochs::read(message)
                .into_iter()
                .for_each(|epoch| epochs.add(epoch));
        }
        if !self.reads(message) {
            return Ok(());
        }
        let payload = match wire::decode_selection(message, &self.selection) {
            Ok(payload) => payload,
            Err(error) => {
                self.unreadable
                    .get_or_insert((0, message.topic().into(), error))
                    .0 += 1;
                return Ok(());
            }
        };
        for column in self
            .columns
            .iter_mut()
            .filter(|it| it.field.topic.as_bytes() == message.topic())
        {
            let mut samples = column.field.samples(&payload, message.received_at());
            self.epochs
                .iter()
                .for_each(|epochs| epochs.place(&mut samples));
            let mut named: Vec<(Cow<'_, str>, &[Sample<'_>])> = Vec::new();
            column
                .field
                .by_sender(&payload, &samples, &mut String::new(), |sender, samples| {
                    let is_split: bool = !column.field.split.is_empty();
                    named.push((
                        if is_split {
                            format!("{} [{sender}]", column.name).into()
                        } else {
                            column.name.as_str().into()
                        },
                        samples,
                    ));
                });
            for (name, sample) in named
                .iter()
                .flat_map(|(name, samples)| samples.iter().map(move |it| (name, it)))
            {
                if table.row(name, sample.time, sample.value)? {
                    column.rows += 1;
                    column.unstamped +=
                        u64::from(column.field.timing.stamp.is_some() && !sample.is_stamped);
                }
            }
        }
        Ok(())
    }

    /// What the user should know of the rows so far.
    pub fn warnings(&self) -> Vec<String> {
        let unreadable = self.unreadable.iter().map(|(count, topic, error)| {
            format!("{count} of the messages could not be read. The first, on {topic:?}: {error}.")
        });
        let of_columns = self.columns.iter().filter_map(|Column { name, rows, unstamped, .. }| match (rows, unstamped) {
            (0, _) => Some(format!("No message gave a value for {name}.")),
            (_, 0) => None,
            _ => Some(format!("{unstamped} of the values of {name} had no time, and got that of their arrival.")),
        });
        unreadable.chain(of_columns).collect()
    }
}
