//! Decodes on all cores, while the owner evaluates what has been decoded.

use super::{Columns, Decoder, SeriesKey};
use crate::pipeline::{CORES, Pipeline};
use crate::wire::Message;

/// More threads would only wait for the evaluator.
const MAX_THREADS: usize = 8;
/// With this many batches ahead, a thread has work while the owner is held up for a moment.
const BATCHES_FOR_A_THREAD: usize = 4;
/// A batch can be one huge message, so their size in all has a bound too.
const MAX_BYTES: usize = 16 << 20;
/// Each topic has a cost in each batch, so more topics get larger batches.
const BATCH_BYTES_FOR_A_TOPIC: usize = 24 << 10;
const LEAST_BATCH_BYTES: usize = 128 << 10;
const MAX_BATCH_BYTES: usize = 2 << 20;

/// Messages go in, and their columns come out in the same order, a batch at a time.
pub(crate) struct ParallelDecoder {
    pub decoder: Decoder,
    /// The next batch.
    gathered: Vec<Message>,
    gathered_bytes: usize,
    batch_bytes: usize,
    pipeline: Pipeline<Decoded>,
    most_batches: usize,
    /// Of the batches in the pipeline.
    started_bytes: usize,
}

pub(crate) struct Decoded {
    pub messages: Vec<Message>,
    pub columns: Columns,
    bytes: usize,
}

impl ParallelDecoder {
    pub(crate) fn new<'a>(keys: impl IntoIterator<Item = &'a SeriesKey>) -> Self {
        let mut parallel = Self::default();
        parallel.keep(keys);
        parallel
    }

    /// From the next messages on, it reads the fields that these are made from.
    pub(crate) fn keep<'a>(&mut self, keys: impl IntoIterator<Item = &'a SeriesKey>) {
        if !self.gathered.is_empty() {
            self.start_batch();
        }
        self.decoder.keep(keys);
        let bytes = BATCH_BYTES_FOR_A_TOPIC * self.decoder.topics().count();
        self.batch_bytes = bytes.clamp(LEAST_BATCH_BYTES, MAX_BATCH_BYTES);
    }

    /// Takes the source's next messages. After each call, take all that [`Self::next_due`] has.
    pub(crate) fn add(&mut self, mut messages: Vec<Message>) {
        self.gathered_bytes += messages.iter().map(Message::footprint).sum::<usize>();
        if self.gathered.is_empty() {
            self.gathered = messages;
        } else {
            self.gathered.append(&mut messages);
        }
        if self.gathered_bytes >= self.batch_bytes {
            self.start_batch();
        }
    }

    /// The oldest batch, if that is decoded. It waits only if there is no room for another.
    pub(crate) fn next_due(&mut self) -> Option<Decoded> {
        let is_full = self.pipeline.len() >= self.most_batches || self.started_bytes >= MAX_BYTES;
        if is_full || self.pipeline.has_result() {
            self.next()
        } else {
            None
        }
    }

    /// Waits for the oldest batch, however small. There is none if all messages have come out.
    pub(crate) fn next(&mut self) -> Option<Decoded> {
        if let Some(decoded) = self.pipeline.take() {
            self.started_bytes -= decoded.bytes;
            Some(decoded)
        } else if self.gathered.is_empty() {
            None
        } else {
            Some(self.decode_here())
        }
    }

    fn start_batch(&mut self) {
        self.started_bytes += self.gathered_bytes;
        let Some(task) = self.decoder.task_for(&self.gathered) else {
            let decoded = self.decode_here();
            return self.pipeline.add_result(decoded);
        };
        let messages = std::mem::take(&mut self.gathered);
        let bytes = std::mem::take(&mut self.gathered_bytes);
        self.pipeline.start(move || Decoded {
            columns: task.decode(&messages),
            messages,
            bytes,
        });
    }

    fn decode_here(&mut self) -> Decoded {
        Decoded {
            columns: self.decoder.decode(&self.gathered),
            messages: std::mem::take(&mut self.gathered),
            bytes: std::mem::take(&mut self.gathered_bytes),
        }
    }
}

impl Default for ParallelDecoder {
    fn default() -> Self {
        let threads = CORES.min(MAX_THREADS);
        Self {
            decoder: Decoder::default(),
            gathered: Vec::new(),
            gathered_bytes: 0,
            batch_bytes: LEAST_BATCH_BYTES,
            pipeline: Pipeline::new("decoding", threads),
            most_batches: BATCHES_FOR_A_THREAD * threads,
            started_bytes: 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::signal::tests::{sent, signals};

    #[test]
    fn every_message_comes_out_in_order_as_one_thread_decodes_it() {
        let signal = signals("").compile("x + y", &Default::default()).unwrap();
        let messages = Vec::from_iter((0..20_000).map(f64::from).map(|at| {
            let topic = if at % 3.0 == 0.0 { "u" } else { "t" };
            sent(at, topic, &format!(r#""t":{at},"x":{at},"y":"on""#))
        }));
        let mut parallel = ParallelDecoder::new([&signal.key]);
        let mut batches = Vec::new();
        for few in messages.chunks(300) {
            parallel.add(few.to_vec());
            batches.extend(std::iter::from_fn(|| parallel.next_due()));
            assert!(parallel.pipeline.len() < parallel.most_batches);
        }
        batches.extend(std::iter::from_fn(|| parallel.next()));
        assert!(batches.len() > 10);
        assert!(batches.iter().flat_map(|it| &it.messages).eq(&messages));
        let mut alone = Decoder::new([&signal.key]);
        for batch in batches {
            let expected = alone.decode(&batch.messages);
            assert!(format!("{:?}", batch.columns) == format!("{expected:?}"));
        }
    }
}
