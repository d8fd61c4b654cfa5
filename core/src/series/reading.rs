//! Decodes the messages of one topic into an intake for each field, on several threads.

use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;

use super::sampler::Sampler;
use super::{Arrival, Epochs, Field, Intake};
use crate::Pointer;
use crate::wire::{self, Message, Selection};

const BYTES_FOR_A_THREAD: usize = 400 << 10;

/// With fewer, what their payload takes is not worth measuring.
const MANY_SAMPLES: usize = 1 << 17;

/// Each thread takes this much at a time, so that none waits long for another.
const PART_BYTES: usize = 32 << 10;

static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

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
        let new = |_| Intake::new(arrivals.clone());
        let mut intakes: Vec<Intake> = self.samplers.iter().map(new).collect();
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
