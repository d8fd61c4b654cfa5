//! What some messages hold for one field. It is gathered apart from the series, on any thread.

use std::sync::{Arc, LazyLock};

use super::{Epochs, Field, Point, TimeUnit};
use crate::Pointer;
use crate::pointer::Payload;
use crate::wire::{self, Message, Selection};

const BYTES_FOR_A_THREAD: usize = 400 << 10;

/// The most characters that are kept of a state or a sender's name.
pub(super) const MAX_LABEL_CHARS: usize = 120;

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
    /// For each part of the messages in turn, what it holds for each field. Each message is decoded
    /// once, and many bytes are shared among up to `most_threads`.
    pub(crate) fn read(
        messages: &[&Message],
        fields: &[&Field],
        epochs: &Epochs,
        most_threads: usize,
    ) -> Vec<Vec<Self>> {
        static CORES: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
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
                let payload = (&payload).into();
                for (field, intake) in fields.iter().zip(&mut intakes) {
                    intake.add(field, &payload, message.received_at(), epochs);
                }
            }
            intakes
        };
        let bytes: usize = messages.iter().map(|it| it.footprint()).sum();
        let threads = (bytes / BYTES_FOR_A_THREAD).clamp(1, most_threads.min(*CORES));
        let mut parts = messages.chunks(messages.len().div_ceil(threads));
        let own = parts.next().unwrap_or_default();
        std::thread::scope(|scope| {
            let helpers: Vec<_> = parts.map(|part| scope.spawn(|| read_part(part))).collect();
            let joined = helpers.into_iter().map(|it| {
                it.join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            [read_part(own)].into_iter().chain(joined).collect()
        })
    }

    pub(crate) fn add(&mut self, field: &Field, payload: &Payload<'_>, at: f64, epochs: &Epochs) {
        let mut samples = field.samples_in(payload, at);
        // Points are placed by epoch number until the first epoch is known. At that moment the
        // store builds the series again.
        if epochs.are_known() {
            epochs.place(&mut samples);
        }
        field.by_sender(payload, &samples, &mut self.name, |sender, samples| {
            self.unit = samples.iter().find_map(|sample| sample.unit).or(self.unit);
            let before = (self.points.len(), self.states.len());
            let timed = samples
                .iter()
                .filter_map(|it| Some((it.time?, field.read(it.value))));
            for (index, (time, value)) in timed.enumerate() {
                self.points.push(Point::of(time, &value));
                self.states
                    .extend(value.as_state().map(|text| (index, label(text).into())));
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
        });
    }
}

fn label(text: &str) -> &str {
    let end = (text.len() > MAX_LABEL_CHARS)
        .then(|| text.char_indices().nth(MAX_LABEL_CHARS))
        .flatten();
    end.map_or(text, |(end, _)| &text[..end])
}
