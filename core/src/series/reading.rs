//! Decodes the messages of one topic into an intake for each field.

use std::sync::Arc;

use super::intake::Scratch;
use super::sampler::Sampler;
use super::{Arrival, Epochs, Field, Intake};
use crate::pipeline::{CORES, in_parts};
use crate::wire::{Message, PayloadReader, Selection};

const BYTES_FOR_A_THREAD: usize = 400 << 10;

/// With fewer, what their payload takes is not worth measuring.
const MANY_SAMPLES: usize = 1 << 17;

/// Each thread takes this much at a time, so that none waits long for another.
const PART_BYTES: usize = 32 << 10;

impl Intake {
    /// For each field, what the messages hold, in one part or several. Many bytes are shared among
    /// up to `most_threads`.
    pub(crate) fn read(
        messages: &[(Arrival, &Message)],
        fields: &[&Field],
        epochs: Option<&Epochs>,
        most_threads: usize,
    ) -> Vec<Vec<Self>> {
        let selection = Field::selection(fields);
        let read = |messages: &[(Arrival, &Message)]| {
            let arrivals = messages.iter().map(|(arrival, _)| *arrival).collect();
            let mut reading = Reading::new(fields, &selection, epochs, &arrivals, messages.len());
            for (place, (_, message)) in (0..).zip(messages) {
                reading.add(place, message);
            }
            reading.finish()
        };
        let bytes: usize = messages.iter().map(|(_, it)| it.footprint()).sum();
        let most_threads = most_threads.min(*CORES).min(messages.len());
        let threads = (bytes / BYTES_FOR_A_THREAD).min(most_threads).max(1);
        if threads == 1 {
            return Vec::from_iter(read(messages).into_iter().map(|it| vec![it]));
        }
        let size = messages.len().div_ceil(bytes / PART_BYTES);
        let mut by_field: Vec<Vec<Self>> = fields.iter().map(|_| Vec::new()).collect();
        for part in in_parts(messages, size, threads, read) {
            for (parts, intake) in by_field.iter_mut().zip(part) {
                parts.push(intake);
            }
        }
        by_field
    }
}

/// Decodes each message of one topic once, for some fields of that topic.
pub(crate) struct Reading<'a> {
    fields: Vec<FieldReading<'a>>,
    reader: PayloadReader<'a>,
    epochs: Option<&'a Epochs>,
    scratch: Scratch,
}

struct FieldReading<'a> {
    sampler: Sampler<'a>,
    /// Its senders are told apart otherwise than those of the field before.
    has_new_split: bool,
    intake: Intake,
}

impl<'a> Reading<'a> {
    /// `selection` is that of the fields. With no `epochs`, a time that counts those stays a number.
    /// About `expected` of the arrivals are of this topic.
    pub(crate) fn new(
        fields: &[&'a Field],
        selection: &'a Selection,
        epochs: Option<&'a Epochs>,
        arrivals: &Arc<[Arrival]>,
        expected: usize,
    ) -> Self {
        let reading = |(at, field): (usize, &&'a Field)| FieldReading {
            sampler: Sampler::new(field),
            has_new_split: at == 0 || field.split != fields[at - 1].split,
            intake: Intake::new(arrivals.clone(), expected),
        };
        Self {
            fields: fields.iter().enumerate().map(reading).collect(),
            reader: PayloadReader::new(selection),
            epochs,
            scratch: Scratch::default(),
        }
    }

    /// `place` is the message's among the arrivals.
    #[inline]
    pub(crate) fn add(&mut self, place: u32, message: &Message) {
        let Ok(value) = self.reader.read(message) else {
            return self
                .fields
                .iter_mut()
                .for_each(|it| it.intake.unreadable += 1);
        };
        let payload = value.into();
        for field in &mut self.fields {
            if field.has_new_split {
                field
                    .sampler
                    .name_sender(&payload, &[], &mut self.scratch.sender);
            }
            field.intake.add(
                &field.sampler,
                &payload,
                place,
                self.epochs,
                &mut self.scratch,
            );
        }
        if let Some(FieldReading { intake, .. }) = self.fields.first_mut()
            && intake.samples() >= MANY_SAMPLES
        {
            let bytes = message.payload_bytes() + 2 * value.footprint();
            intake.decoded_bytes = intake.decoded_bytes.max(bytes);
        }
    }

    /// Gives an intake for each field.
    pub(crate) fn finish(self) -> Vec<Intake> {
        Vec::from_iter(self.fields.into_iter().map(|it| it.intake))
    }
}
