//! What some messages hold for one field. It is decoded apart from the evaluator, on any thread.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use super::sampler::Sampler;
use super::timeline::Batch;
use super::{Arrival, Epochs, Field, Sample, Stamp, TimeUnit, Values};
use crate::Value;
use crate::pointer::Payload;

/// A sender's name is looked for among this many before it is stored again.
const RECENT_SENDERS: usize = 8;
/// The most characters that are kept of a state or a sender's name.
pub(super) const MAX_LABEL_CHARS: usize = 120;

/// The columns of one field.
#[derive(Debug)]
pub(crate) struct Intake {
    entries: Vec<Entry>,
    /// Of all its messages. The fields of a topic share them.
    arrivals: Arc<[Arrival]>,
    senders: Vec<Arc<str>>,
    stamps: Vec<Stamp>,
    values: Values,
    pub unit: Option<TimeUnit>,
    pub unreadable: u64,
    /// About what the largest payload took while it was decoded. Only one field's intake has it.
    pub(super) decoded_bytes: usize,
}

/// What one message holds for one sender, as places in its intake. It is small, since there is one
/// for each single value.
#[derive(Debug)]
pub(crate) struct Entry {
    message: u32,
    sender: u32,
    stamps: Range<u32>,
    rows: Range<u32>,
}

impl Entry {
    /// It may miss that two entries have the same sender, but is never wrong in saying so.
    pub(crate) fn shares_sender(&self, other: &Self) -> bool {
        self.sender == other.sender
    }

    pub(crate) fn samples(&self) -> usize {
        self.rows.len()
    }
}

impl Intake {
    /// With room for one value of each message.
    pub(super) fn new(arrivals: Arc<[Arrival]>) -> Self {
        Self {
            entries: Vec::with_capacity(arrivals.len()),
            values: Values::of_numbers(Vec::with_capacity(arrivals.len())),
            arrivals,
            senders: Vec::new(),
            stamps: Vec::new(),
            unit: None,
            unreadable: 0,
            decoded_bytes: 0,
        }
    }

    /// Those of the messages with these numbers.
    pub(crate) fn entries_of(&self, numbers: &RangeInclusive<u64>) -> &[Entry] {
        let ends = [self.arrivals.first(), self.arrivals.last()];
        if ends.iter().flatten().all(|it| numbers.contains(&it.number)) {
            return &self.entries;
        }
        let number_of = |entry: &Entry| self.arrival(entry).number;
        let start = self
            .entries
            .partition_point(|it| number_of(it) < *numbers.start());
        let end = self
            .entries
            .partition_point(|it| number_of(it) <= *numbers.end());
        &self.entries[start..end]
    }

    #[inline]
    pub(crate) fn arrival(&self, entry: &Entry) -> Arrival {
        self.arrivals[entry.message as usize]
    }

    pub(crate) fn sender(&self, entry: &Entry) -> &Arc<str> {
        &self.senders[entry.sender as usize]
    }

    #[inline]
    pub(crate) fn batch(&self, entry: &Entry) -> Batch<'_> {
        Batch {
            arrival: self.arrival(entry),
            stamps: &self.stamps[widened(&entry.stamps)],
            values: &self.values,
            rows: widened(&entry.rows),
        }
    }

    pub(crate) fn samples(&self) -> usize {
        self.values.len()
    }

    /// About the memory that it takes to decode its messages and to put its points into a line.
    /// They pass through a column, and a snapshot still holds as many that they push out.
    pub(crate) fn working_bytes(&self) -> usize {
        self.decoded_bytes + 4 * self.samples() * size_of::<super::Point>()
    }

    pub(crate) fn footprint(&self) -> usize {
        size_of::<Self>()
            + self.entries.capacity() * size_of::<Entry>()
            + size_of_val(&*self.arrivals)
            + self.stamps.capacity() * size_of::<Stamp>()
            + self.values.footprint()
    }

    /// `message` is the payload's place among its messages.
    pub(super) fn add(
        &mut self,
        sampler: &Sampler<'_>,
        payload: &Payload<'_>,
        message: u32,
        sender: &str,
        epochs: Option<&Epochs>,
    ) {
        let field = sampler.field;
        let arrived_at = self.arrivals[message as usize].at;
        let place = |samples: &mut [Sample<'_>]| {
            if let Some(epochs) = epochs {
                epochs.place(samples);
            }
        };
        if let Some((values, mut first)) = sampler.batch(payload, arrived_at) {
            place(std::slice::from_mut(&mut first));
            return self.add_entry(field, message, sender, &[first], values.iter());
        }
        let mut samples = sampler.samples(payload, arrived_at);
        place(&mut samples);
        sampler.by_sender(payload, &samples, sender, |sender, samples| {
            for part in samples.chunk_by(|a, b| a.stamp.is_some() == b.stamp.is_some()) {
                let timed = if sampler.has_own_times {
                    part
                } else {
                    &part[..1]
                };
                let values = part.iter().map(|it| it.value);
                self.add_entry(field, message, sender, timed, values);
            }
        });
    }

    /// `timed` is the first sample, or all of them if each has a time of its own.
    fn add_entry<'a>(
        &mut self,
        field: &Field,
        message: u32,
        sender: &str,
        timed: &[Sample<'_>],
        values: impl ExactSizeIterator<Item = &'a Value>,
    ) {
        let first_stamp = self.stamps.len() as u32;
        let first_row = self.values.len() as u32;
        self.unit = timed[0].unit.or(self.unit);
        self.stamps.extend(timed.iter().filter_map(|it| it.stamp));
        self.values.numbers.reserve(values.len());
        for value in values {
            match *value {
                Value::Float(number) if number.is_finite() => self.values.numbers.push(number),
                Value::Integer(whole) if let Ok(small) = i32::try_from(whole) => {
                    self.values.numbers.push(small.into());
                }
                _ => self.add_unusual(field, value),
            }
        }
        let sender = self.place_of(label(sender)) as u32;
        self.entries.push(Entry {
            message,
            sender,
            stamps: first_stamp..self.stamps.len() as u32,
            rows: first_row..self.values.len() as u32,
        });
    }

    fn place_of(&mut self, sender: &str) -> usize {
        let mut recent = (0..self.senders.len()).rev().take(RECENT_SENDERS);
        let known = recent.find(|&at| is_same_name(&self.senders[at], sender));
        known.unwrap_or_else(|| {
            self.senders.push(sender.into());
            self.senders.len() - 1
        })
    }

    fn add_unusual(&mut self, field: &Field, sent: &Value) {
        let number = field.read(sent).as_number();
        let number = number.as_ref().and_then(Value::as_point);
        let says_more = match sent {
            Value::Integer(whole) => whole.unsigned_abs() > 1 << f64::MANTISSA_DIGITS,
            Value::Text(_) | Value::Time(_) | Value::JsonText(_) => true,
            _ => false,
        };
        let detail = says_more.then(|| Arc::new(sent.clone()));
        self.values.push(number.unwrap_or(f64::NAN), detail);
    }
}

fn widened(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

/// Most names are empty, and `memcmp` can be slow on the dangling pointer of an empty string.
pub(crate) fn is_same_name(a: &str, b: &str) -> bool {
    a.len() == b.len() && (a.is_empty() || a == b)
}

pub(super) fn label(text: &str) -> &str {
    if text.len() <= MAX_LABEL_CHARS {
        return text;
    }
    let end = text.char_indices().nth(MAX_LABEL_CHARS);
    end.map_or(text, |(end, _)| &text[..end])
}
