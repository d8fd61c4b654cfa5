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
    /// Of all its messages, and maybe of others among them. Fields share them.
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

/// Memory that serves one message after another.
#[derive(Default)]
pub(super) struct Scratch {
    /// The name of the message's sender, for the field at hand.
    pub sender: String,
    sender_of_sample: String,
    indices: Vec<usize>,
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
    /// With room for one value of each of that many messages.
    pub(super) fn new(arrivals: Arc<[Arrival]>, messages: usize) -> Self {
        Self {
            entries: Vec::with_capacity(messages),
            values: Values::of_numbers(Vec::with_capacity(messages)),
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

    /// `message` is the payload's place among the arrivals.
    #[inline]
    pub(super) fn add(
        &mut self,
        sampler: &Sampler<'_>,
        payload: &Payload<'_>,
        message: u32,
        epochs: Option<&Epochs>,
        scratch: &mut Scratch,
    ) {
        let arrived_at = self.arrivals[message as usize].at;
        let Some((values, mut first)) = sampler.batch(payload, arrived_at) else {
            let added = self.add_rows(sampler, payload, message, &scratch.sender);
            if added.is_none() {
                self.add_each(sampler, payload, message, epochs, scratch);
            }
            return;
        };
        if let Some(epochs) = epochs {
            epochs.place(&mut first);
        }
        self.begin_entry(message, &scratch.sender, first.unit);
        self.add_stamp(first.stamp);
        self.values.numbers.reserve(values.len());
        for value in values {
            self.add_value(sampler.field, value);
        }
        self.extend_entry();
    }

    /// The quick way for rows such as `[time, x, y]`. It adds nothing unless each row is whole.
    fn add_rows(
        &mut self,
        sampler: &Sampler<'_>,
        payload: &Payload<'_>,
        message: u32,
        sender: &str,
    ) -> Option<()> {
        let columns = sampler.columns.as_ref()?;
        let Value::Array(rows) = payload.find(&columns.rows, &[])? else {
            return None;
        };
        let arrived_at = self.arrivals[message as usize].at;
        let first = columns.sample(rows.first()?, arrived_at)?;
        let earlier_stamps = self.stamps.len();
        self.begin_entry(message, sender, first.unit);
        for row in rows {
            let Some(sample) = columns.sample(row, arrived_at) else {
                self.stamps.truncate(earlier_stamps);
                self.entries.pop();
                return None;
            };
            self.add_stamp(sample.stamp);
        }
        for value in rows.iter().filter_map(|row| columns.value(row)) {
            self.add_value(sampler.field, value);
        }
        self.extend_entry();
        Some(())
    }

    /// An entry has samples of one sender, and either all of them have a time or none.
    fn add_each(
        &mut self,
        sampler: &Sampler<'_>,
        payload: &Payload<'_>,
        message: u32,
        epochs: Option<&Epochs>,
        scratch: &mut Scratch,
    ) {
        let arrived_at = self.arrivals[message as usize].at;
        let mut was_stamped: Option<bool> = None;
        let take = |mut sample: Sample<'_>, indices: &[usize]| {
            if let Some(epochs) = epochs {
                epochs.place(&mut sample);
            }
            let is_stamped = Some(sample.stamp.is_some());
            let is_first = sampler.has_own_senders || was_stamped != is_stamped;
            was_stamped = is_stamped;
            if sampler.has_own_senders {
                sampler.name_sender(payload, indices, &mut scratch.sender_of_sample);
                self.begin_entry(message, &scratch.sender_of_sample, sample.unit);
            } else if is_first {
                self.begin_entry(message, &scratch.sender, sample.unit);
            }
            if is_first || sampler.has_own_times {
                self.add_stamp(sample.stamp);
            }
            self.add_value(sampler.field, sample.value);
            self.extend_entry();
        };
        sampler.each_sample(payload, arrived_at, &mut scratch.indices, take);
    }

    /// `unit` is that of its first sample's time.
    #[inline(always)]
    fn begin_entry(&mut self, message: u32, sender: &str, unit: Option<TimeUnit>) {
        let stamp = self.stamps.len() as u32;
        let row = self.values.len() as u32;
        let sender = match self.senders.last() {
            Some(latest) if is_same_name(latest, sender) => self.senders.len() - 1,
            _ => self.place_of(label(sender)),
        };
        self.entries.push(Entry {
            message,
            sender: sender as u32,
            stamps: stamp..stamp,
            rows: row..row,
        });
        self.unit = unit.or(self.unit);
    }

    #[inline(always)]
    fn add_stamp(&mut self, stamp: Option<Stamp>) {
        if let Some(stamp) = stamp {
            self.stamps.push(stamp);
        }
    }

    /// Gives the last entry all that has been added since it began.
    #[inline]
    fn extend_entry(&mut self) {
        if let Some(entry) = self.entries.last_mut() {
            entry.stamps.end = self.stamps.len() as u32;
            entry.rows.end = self.values.len() as u32;
        }
    }

    #[inline(always)]
    fn add_value(&mut self, field: &Field, value: &Value) {
        match *value {
            _ if !field.inner.is_empty() => self.values.numbers.push(field.inner_number(value)),
            Value::Float(number) if number.is_finite() => self.values.numbers.push(number),
            Value::Integer(whole) if let Ok(small) = i32::try_from(whole) => {
                self.values.numbers.push(small.into());
            }
            _ => self.add_unusual(field, value),
        }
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
            Value::Integer(_) => sent.as_long_integer().is_some(),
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::wire::Message;

    fn intake_of(messages: &[Message], field: &Field) -> String {
        let sampler = Sampler::new(field);
        let arrivals = vec![Arrival::default(); messages.len()];
        let mut intake = Intake::new(arrivals.into(), messages.len());
        for (place, message) in (0..).zip(messages) {
            let payload = crate::wire::decode(message).payload.unwrap();
            let payload = (&payload).into();
            intake.add(&sampler, &payload, place, None, &mut Scratch::default());
        }
        format!("{intake:?}")
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn whole_and_broken_rows_give_the_same_by_the_quick_way(
            batches in prop::collection::vec(
                prop::collection::vec(
                    prop::sample::select(&["[1.5,2]", "[1750000000500,\"on\"]", "[3,null]", "[null,4]", "[5]", "{\"0\":6,\"1\":7}"]),
                    0..4,
                ),
                1..4,
            ),
        ) {
            let message = |rows: &Vec<&str>| Message::new(0.0, &["t", &format!(r#"{{"ok":true,"d":[{}]}}"#, rows.join(","))]);
            let messages = Vec::from_iter(batches.iter().map(message));
            let mut quick: Field = "t:/d/*/1".parse().unwrap();
            quick.timing.stamp = "/d/*/0".parse().ok();
            // A condition rules the quick way out.
            let mut general = quick.clone();
            general.conditions = [("/ok".parse().unwrap(), true.into())].into();
            prop_assert!(Sampler::new(&quick).columns.is_some() && Sampler::new(&general).columns.is_none());
            prop_assert_eq!(intake_of(&messages, &quick), intake_of(&messages, &general));
        }
    }
}
