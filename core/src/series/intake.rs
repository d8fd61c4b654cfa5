//! What some messages hold for one field. It is decoded apart from the evaluator, on any thread.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;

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
/// The most characters that are kept of a state or a sender's name.
pub(super) const MAX_LABEL_CHARS: usize = 120;

static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// The columns of one field.
#[derive(Debug, Default)]
pub(crate) struct Intake {
    pub entries: Vec<Entry>,
    stamps: Vec<Stamp>,
    values: Values,
    pub unit: Option<TimeUnit>,
    pub unreadable: u64,
    name: String,
    /// About what the largest payload took while it was decoded. Only one field's intake has it.
    decoded_bytes: usize,
}

/// What one message holds for one sender.
#[derive(Debug)]
pub(crate) struct Entry {
    pub arrival: Arrival,
    /// Consecutive entries of one sender share this allocation.
    pub sender: Arc<str>,
    /// The message lacks the field's time for these samples.
    pub is_untimed: bool,
    stamps: Range<usize>,
    rows: Range<usize>,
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
        let pointers = fields.iter().flat_map(|field| field.pointers());
        let selection = Selection::of(pointers.map(Pointer::steps));
        let read_part = |messages: &[(Arrival, &Message)]| {
            let with_room = |_| Self {
                entries: Vec::with_capacity(messages.len()),
                values: Values::of_numbers(Vec::with_capacity(messages.len())),
                ..Self::default()
            };
            let mut intakes: Vec<Self> = fields.iter().map(with_room).collect();
            for (arrival, message) in messages {
                let Ok(payload) = wire::decode_selection(message, &selection) else {
                    intakes.iter_mut().for_each(|intake| intake.unreadable += 1);
                    continue;
                };
                let shared = (&payload).into();
                for (field, intake) in fields.iter().zip(&mut intakes) {
                    intake.add(field, &shared, *arrival, epochs);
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
        };
        let bytes: usize = messages.iter().map(|(_, it)| it.footprint()).sum();
        let most_threads = most_threads.min(*CORES).min(messages.len());
        let threads = (bytes / BYTES_FOR_A_THREAD).min(most_threads).max(1);
        if threads == 1 {
            return Vec::from_iter(read_part(messages).into_iter().map(|it| vec![it]));
        }
        let size = messages.len().div_ceil(bytes / PART_BYTES);
        let mut results: Vec<Vec<Self>> = Vec::from_iter(messages.chunks(size).map(|_| Vec::new()));
        let waiting = Mutex::new(messages.chunks(size).zip(&mut results));
        let next = || waiting.lock().next();
        let work = || {
            while let Some((part, result)) = next() {
                *result = read_part(part);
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

    pub(crate) fn batch(&self, entry: &Entry) -> Batch<'_> {
        Batch {
            arrival: entry.arrival,
            stamps: &self.stamps[entry.stamps.clone()],
            values: &self.values,
            rows: entry.rows.clone(),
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
            + self.stamps.capacity() * size_of::<Stamp>()
            + self.values.footprint()
    }

    fn add(
        &mut self,
        field: &Field,
        payload: &Payload<'_>,
        arrival: Arrival,
        epochs: Option<&Epochs>,
    ) {
        let mut name = std::mem::take(&mut self.name);
        let place = |samples: &mut [Sample<'_>]| {
            if let Some(epochs) = epochs {
                epochs.place(samples);
            }
        };
        if let Some((values, mut first)) = field.batch_in(payload, arrival.at) {
            place(std::slice::from_mut(&mut first));
            let sender = field.sender(payload, &[], &mut name);
            self.add_entry(field, arrival, sender, &[first], values.iter());
        } else {
            let mut samples = field.samples_in(payload, arrival.at);
            place(&mut samples);
            field.by_sender(payload, &samples, &mut name, |sender, samples| {
                for part in samples.chunk_by(|a, b| a.stamp.is_some() == b.stamp.is_some()) {
                    let timed = if field.timing.has_own_times() {
                        part
                    } else {
                        &part[..1]
                    };
                    let values = part.iter().map(|it| it.value);
                    self.add_entry(field, arrival, sender, timed, values);
                }
            });
        }
        self.name = name;
    }

    /// `timed` is the first sample, or all of them if each has a time of its own.
    fn add_entry<'a>(
        &mut self,
        field: &Field,
        arrival: Arrival,
        sender: &str,
        timed: &[Sample<'_>],
        values: impl ExactSizeIterator<Item = &'a Value>,
    ) {
        let first_stamp = self.stamps.len();
        let first_row = self.values.len();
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
        let sender = label(sender);
        let known = self.entries.last().map(|last| &last.sender);
        self.entries.push(Entry {
            arrival,
            sender: match known {
                Some(known) if (known.is_empty() && sender.is_empty()) || **known == *sender => {
                    known.clone()
                }
                _ => sender.into(),
            },
            is_untimed: field.timing.stamp.is_some() && timed[0].stamp.is_none(),
            stamps: first_stamp..self.stamps.len(),
            rows: first_row..self.values.len(),
        });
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

pub(super) fn label(text: &str) -> &str {
    if text.len() <= MAX_LABEL_CHARS {
        return text;
    }
    let end = text.char_indices().nth(MAX_LABEL_CHARS);
    end.map_or(text, |(end, _)| &text[..end])
}
