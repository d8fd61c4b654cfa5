//! What some messages hold for one field. It is decoded apart from the evaluator, on any thread.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;

use super::sampler::Sampler;
use super::timeline::Batch;
use super::{Arrival, Epochs, Field, Sample, Stamp, TimeUnit, Values};
use crate::pointer::Payload;
use crate::wire::{self, Message, Selection};
use crate::{Pointer, Value};

const BYTES_FOR_A_THREAD: usize = 400 << 10;

/// With fewer, what their payload takes is not worth measuring.
const MANY_SAMPLES: usize = 1 << 17;

/// Each thread takes this much at a time, so that none waits long for another.
const PART_BYTES: usize = 16 << 10;
/// A sender's name is looked for among this many before it is stored again.
const RECENT_SENDERS: usize = 8;
/// The most characters that are kept of a state or a sender's name.
pub(super) const MAX_LABEL_CHARS: usize = 120;

static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// The columns of one field.
#[derive(Debug, Default)]
pub(crate) struct Intake {
    pub entries: Vec<Entry>,
    /// Of all its messages. The fields of a topic share them.
    arrivals: Arc<[Arrival]>,
    senders: Vec<Arc<str>>,
    stamps: Vec<Stamp>,
    values: Values,
    pub unit: Option<TimeUnit>,
    pub unreadable: u64,
    /// About what the largest payload took while it was decoded. Only one field's intake has it.
    decoded_bytes: usize,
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
    /// Messages of this size keep all the cores busy for much longer than their threads take to start.
    pub(crate) fn bytes_for_all_cores() -> usize {
        4 * BYTES_FOR_A_THREAD * *CORES
    }

    /// For each field, what the messages hold, in one part or several. Each message is decoded
    /// once, and many bytes are shared among up to `most_threads`. With no `epochs`, a time that
    /// counts those stays a number.
    pub(crate) fn read(
        messages: &[(Arrival, &Message)],
        fields: &[&Field],
        epochs: Option<&Epochs>,
        most_threads: usize,
    ) -> Vec<Vec<Self>> {
        let reading = Reading::new(fields, epochs);
        let bytes: usize = messages.iter().map(|(_, it)| it.footprint()).sum();
        let most_threads = most_threads.min(*CORES).min(messages.len());
        let threads = (bytes / BYTES_FOR_A_THREAD).min(most_threads).max(1);
        if threads == 1 {
            return Vec::from_iter(reading.read(messages).into_iter().map(|it| vec![it]));
        }
        let size = messages.len().div_ceil(bytes / PART_BYTES);
        let mut results: Vec<Vec<Self>> = Vec::from_iter(messages.chunks(size).map(|_| Vec::new()));
        let waiting = Mutex::new(messages.chunks(size).zip(&mut results));
        let next = || waiting.lock().next();
        let work = || {
            while let Some((part, result)) = next() {
                *result = reading.read(part);
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..threads {
                let helper = std::thread::Builder::new().name("decoding".into());
                let _this_thread_does_its_share = helper.spawn_scoped(scope, work);
            }
            work();
        });
        let mut by_field: Vec<Vec<Self>> = fields.iter().map(|_| Vec::new()).collect();
        for part in results {
            for (parts, intake) in by_field.iter_mut().zip(part) {
                parts.push(intake);
            }
        }
        by_field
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
    fn add(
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

/// What decodes messages for some fields of one topic.
struct Reading<'a> {
    samplers: Vec<Sampler<'a>>,
    /// For each of them: whether its senders are told apart as those of the one before are.
    shares_split: Vec<bool>,
    selection: Selection,
    epochs: Option<&'a Epochs>,
}

impl<'a> Reading<'a> {
    fn new(fields: &[&'a Field], epochs: Option<&'a Epochs>) -> Self {
        let pointers = fields.iter().flat_map(|field| field.pointers());
        let shares_split = |at: usize| at > 0 && fields[at].split == fields[at - 1].split;
        Self {
            samplers: fields.iter().map(|field| Sampler::new(field)).collect(),
            shares_split: (0..fields.len()).map(shares_split).collect(),
            selection: Selection::of(pointers.map(Pointer::steps)),
            epochs,
        }
    }

    /// Gives an intake for each field.
    fn read(&self, messages: &[(Arrival, &Message)]) -> Vec<Intake> {
        let arrivals: Arc<[Arrival]> = messages.iter().map(|(arrival, _)| *arrival).collect();
        let with_room = |_| Intake {
            entries: Vec::with_capacity(messages.len()),
            arrivals: arrivals.clone(),
            values: Values::of_numbers(Vec::with_capacity(messages.len())),
            ..Intake::default()
        };
        let mut intakes: Vec<Intake> = self.samplers.iter().map(with_room).collect();
        let mut sender = String::new();
        for (place, (_, message)) in (0..).zip(messages) {
            let Ok(payload) = wire::decode_selection(message, &self.selection) else {
                intakes.iter_mut().for_each(|intake| intake.unreadable += 1);
                continue;
            };
            let shared = (&payload).into();
            for (at, sampler) in self.samplers.iter().enumerate() {
                if !self.shares_split[at] {
                    sampler.name_sender(&shared, &[], &mut sender);
                }
                intakes[at].add(sampler, &shared, place, &sender, self.epochs);
            }
            drop(shared);
            if let Some(first) = intakes.first_mut()
                && first.samples() >= MANY_SAMPLES
            {
                let bytes = message.payload_bytes() + 2 * payload.footprint();
                first.decoded_bytes = first.decoded_bytes.max(bytes);
            }
            payload.discard();
        }
        intakes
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
