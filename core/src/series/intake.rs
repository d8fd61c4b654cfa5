//! What some messages hold for one field. It is gathered apart from the series, on any thread.

use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;

use super::{Epochs, Field, Point, Sample, TimeUnit};
use crate::Pointer;
use crate::Value;
use crate::pointer::Payload;
use crate::wire::{self, Message, Selection};

const BYTES_FOR_A_THREAD: usize = 400 << 10;

/// With fewer, what their payload takes is not worth measuring.
const MANY_POINTS: usize = 1 << 17;

/// Each thread takes this much at a time, so that none waits long for another.
const PART_BYTES: usize = 16 << 10;
/// The most characters that are kept of a state or a sender's name.
pub(super) const MAX_LABEL_CHARS: usize = 120;

static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

#[derive(Debug, Default)]
pub(crate) struct Intake {
    pub(super) arrivals: Vec<Arrival>,
    /// Those of all the arrivals, in order.
    pub(super) points: Vec<Point>,
    /// For each point that is a state: its index within its arrival, and its text.
    pub(super) states: Vec<(usize, Arc<str>)>,
    pub(super) unit: Option<TimeUnit>,
    pub(super) unreadable: u64,
    name: String,
    /// About what the largest payload took while it was decoded. Only one field's intake has it.
    decoded_bytes: usize,
}

/// What one message holds for one sender's curve.
#[derive(Debug)]
pub(super) struct Arrival {
    pub at: f64,
    /// Consecutive arrivals from one sender share this allocation.
    pub sender: Arc<str>,
    /// How many of the intake's points belong to this arrival.
    pub points: usize,
    pub states: usize,
}

impl Intake {
    /// Messages of this size keep all the cores busy for much longer than their threads take to start.
    pub(crate) fn bytes_for_all_cores() -> usize {
        4 * BYTES_FOR_A_THREAD * *CORES
    }

    /// For each field, what the messages hold, in one part or several. Each message is decoded
    /// once, and many bytes are shared among up to `most_threads`.
    pub(crate) fn read(
        messages: &[&Message],
        fields: &[&Field],
        epochs: &Epochs,
        most_threads: usize,
    ) -> Vec<Vec<Self>> {
        if messages.is_empty() {
            return Vec::new();
        }
        let selection = Selection::of(
            fields
                .iter()
                .flat_map(|field| field.pointers())
                .map(Pointer::steps),
        );
        let read_part = |messages: &[&Message]| {
            let mut intakes: Vec<Self> = fields.iter().map(|_| Self::default()).collect();
            for message in messages {
                let Ok(payload) = wire::decode_selection(message, &selection) else {
                    intakes.iter_mut().for_each(|intake| intake.unreadable += 1);
                    continue;
                };
                let shared = (&payload).into();
                for (field, intake) in fields.iter().zip(&mut intakes) {
                    intake.add(field, &shared, message.received_at(), epochs);
                }
                drop(shared);
                if let Some(first) = intakes.first_mut()
                    && first.points.len() >= MANY_POINTS
                {
                    let bytes = message.payload_bytes() + 2 * payload.footprint();
                    first.decoded_bytes = first.decoded_bytes.max(bytes);
                }
                payload.discard();
            }
            intakes
        };
        let bytes: usize = messages.iter().map(|it| it.footprint()).sum();
        let most_threads = most_threads.min(*CORES).min(messages.len());
        let threads = (bytes / BYTES_FOR_A_THREAD).clamp(1, most_threads);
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
            (1..threads).for_each(|_| drop(scope.spawn(work)));
            work();
        });
        let mut by_field: Vec<Vec<Self>> = fields.iter().map(|_| Vec::new()).collect();
        for part in results {
            by_field
                .iter_mut()
                .zip(part)
                .for_each(|(parts, intake)| parts.push(intake));
        }
        by_field
    }

    /// About the memory that it takes to decode its messages and to put its points into a line.
    /// They may be copied to be sorted, and a snapshot still holds as many that they push out.
    pub(crate) fn working_bytes(&self) -> usize {
        self.decoded_bytes + 3 * self.points.len() * size_of::<Point>()
    }

    pub(crate) fn add(&mut self, field: &Field, payload: &Payload<'_>, at: f64, epochs: &Epochs) {
        let mut name = std::mem::take(&mut self.name);
        // Points are placed by epoch number until the first epoch is known. At that moment the
        // store builds the series again.
        let place = |samples: &mut [Sample<'_>]| {
            if epochs.are_known() {
                epochs.place(samples);
            }
        };
        if let Some((values, mut first)) = field.batch_in(payload, at) {
            place(std::slice::from_mut(&mut first));
            self.unit = first.unit.or(self.unit);
            let (time, values) = first.time.map_or((0.0, &[][..]), |time| (time, values));
            self.add_arrival(
                field,
                at,
                field.sender(payload, &[], &mut name),
                values.iter().map(|it| (time, it)),
            );
        } else {
            let mut samples = field.samples_in(payload, at);
            place(&mut samples);
            field.by_sender(payload, &samples, &mut name, |sender, samples| {
                self.unit = samples.iter().find_map(|sample| sample.unit).or(self.unit);
                self.add_arrival(
                    field,
                    at,
                    sender,
                    samples.iter().filter_map(|it| Some((it.time?, it.value))),
                );
            });
        }
        self.name = name;
    }

    fn add_arrival<'a>(
        &mut self,
        field: &Field,
        at: f64,
        sender: &str,
        timed: impl Iterator<Item = (f64, &'a Value)>,
    ) {
        let before = (self.points.len(), self.states.len());
        self.points.reserve(timed.size_hint().0);
        for (index, (time, value)) in timed.enumerate() {
            match *value {
                Value::Float(number) => self.points.push(Point::finite(time, number)),
                Value::Integer(whole) if let Ok(small) = i32::try_from(whole) => {
                    self.points.push(Point::new(time, small.into()))
                }
                _ => {
                    let value = field.read(value);
                    self.states
                        .extend(value.as_state().map(|text| (index, label(text).into())));
                    self.points.push(Point::of(time, &value));
                }
            }
        }
        let known = self
            .arrivals
            .last()
            .map(|last| &last.sender)
            .filter(|known| ***known == *label(sender));
        self.arrivals.push(Arrival {
            at,
            sender: known.cloned().unwrap_or_else(|| label(sender).into()),
            points: self.points.len() - before.0,
            states: self.states.len() - before.1,
        });
    }
}

fn label(text: &str) -> &str {
    let end = (text.len() > MAX_LABEL_CHARS)
        .then(|| text.char_indices().nth(MAX_LABEL_CHARS))
        .flatten();
    end.map_or(text, |(end, _)| &text[..end])
}
