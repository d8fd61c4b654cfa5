//! The queue between whatever receives messages and whatever looks at them.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};

use crate::wire::{Message, pack_frame};

/// The most that waits in one stream. One message may pass it, so that any size gets through.
const MAX_WAITING_BYTES: usize = 128 << 20;

/// Where a source puts its messages. It never blocks.
#[derive(Clone, Debug)]
pub struct Inlet {
    batches: Sender<Batch>,
    gauge: Arc<Gauge>,
    is_lossless: bool,
}

/// Where the messages of a source come out, in order.
#[derive(Debug)]
pub struct Stream {
    pub(crate) batches: Receiver<Batch>,
    gauge: Arc<Gauge>,
}

#[derive(Debug, Default)]
struct Gauge {
    waiting_bytes: AtomicUsize,
    skipped: AtomicU64,
}

/// Copies of the messages of one burst, in one buffer.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    packed: Vec<u8>,
    /// For each message: when it arrived, and where it ends.
    index: Vec<(f64, usize)>,
}

impl Batch {
    fn footprint(&self) -> usize {
        self.packed.capacity() + self.index.capacity() * size_of::<(f64, usize)>()
    }
}

impl Stream {
    /// A stream that skips and counts messages while it is full.
    pub fn lossy() -> (Inlet, Self) {
        Self::new(false)
    }

    /// A stream that holds up its subscriber while it is full. A broker cannot be held up, so as
    /// a tap it is lossy all the same.
    pub fn lossless() -> (Inlet, Self) {
        Self::new(true)
    }

    fn new(is_lossless: bool) -> (Inlet, Self) {
        let (sender, batches) = crossbeam_channel::unbounded();
        let gauge: Arc<Gauge> = Arc::default();
        let inlet = Inlet {
            batches: sender,
            gauge: gauge.clone(),
            is_lossless,
        };
        (inlet, Self { batches, gauge })
    }

    /// The next few messages; none if none came in time.
    pub fn receive(&self, timeout: Duration) -> Vec<Message> {
        (self.batches.recv_timeout(timeout))
            .map_or_else(|_| Vec::new(), |batch| self.unpack(&batch))
    }

    /// How many messages have been skipped for lack of room.
    pub fn skipped(&self) -> u64 {
        self.gauge.skipped.load(Relaxed)
    }

    pub(crate) fn unpack(&self, batch: &Batch) -> Vec<Message> {
        self.gauge
            .waiting_bytes
            .fetch_sub(batch.footprint(), Relaxed);
        let mut start: usize = 0;
        let message = |&(received_at, end): &(f64, usize)| {
            Message::from_packed(
                received_at,
                &batch.packed[std::mem::replace(&mut start, end)..end],
            )
        };
        batch.index.iter().map(message).collect()
    }
}

impl Inlet {
    fn has_room(&self, batch: &Batch) -> bool {
        self.gauge.waiting_bytes.load(Relaxed) + batch.packed.len() < MAX_WAITING_BYTES
    }

    /// Whether a source that can wait should do so before it takes another message.
    pub(super) fn asks_to_wait(&self, batch: &Batch) -> bool {
        self.is_lossless && !self.has_room(batch)
    }

    /// Copies a message into `batch`, or counts it as skipped.
    pub(crate) fn collect(
        &self,
        batch: &mut Batch,
        received_at: f64,
        frames: &[impl Deref<Target = [u8]>],
    ) {
        if !self.has_room(batch) {
            self.gauge.skipped.fetch_add(1, Relaxed);
            return;
        }
        for frame in frames {
            pack_frame(&mut batch.packed, frame);
        }
        batch.index.push((received_at, batch.packed.len()));
    }

    /// Hands over what has been collected, and leaves `batch` empty.
    pub(crate) fn deliver(&self, batch: &mut Batch) {
        if !batch.index.is_empty() {
            self.gauge
                .waiting_bytes
                .fetch_add(batch.footprint(), Relaxed);
            // With the stream gone, the gauge stays full and nothing more is copied.
            let _ = self.batches.send(std::mem::take(batch));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_stream_skips_and_counts_until_it_is_read() {
        let (inlet, stream) = Stream::lossy();
        let put = |frames: &[&[u8]]| {
            let mut batch = Batch::default();
            inlet.collect(&mut batch, 1.0, frames);
            inlet.deliver(&mut batch);
        };
        put(&[b"big", &vec![0; MAX_WAITING_BYTES]]);
        put(&[b"skipped"]);
        assert_eq!(stream.skipped(), 1);
        assert_eq!(stream.receive(Duration::ZERO)[0].topic(), b"big");
        put(&[b"t", b"", b"x"]);
        assert_eq!(
            stream.receive(Duration::ZERO),
            [Message::new(1.0, &["t", "", "x"])]
        );
    }
}
