//! The queues between whatever receives messages and whatever looks at them.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use arc_swap::ArcSwap;
use crossbeam_channel::{Receiver, Sender, TryRecvError};

use crate::wire::{Message, pack_frame};

/// The most that waits in one stream. One burst may pass it, so that any size gets through.
const MAX_WAITING_BYTES: usize = 128 << 20;
/// How often a source that can wait looks for room.
pub(super) const WAIT_FOR_ROOM: Duration = Duration::from_millis(2);

/// Where a source puts its messages, for one stream or several. It takes no lock.
#[derive(Clone, Debug)]
pub struct Inlet {
    queues: Arc<ArcSwap<Vec<Queue>>>,
    is_lossless: bool,
}

/// Where the messages of a source come out, in order.
#[derive(Debug)]
pub struct Stream {
    pub(crate) deliveries: Receiver<Delivery>,
    gauge: Arc<Gauge>,
}

#[derive(Clone, Debug)]
struct Queue {
    deliveries: Sender<Delivery>,
    gauge: Arc<Gauge>,
}

#[derive(Debug, Default)]
struct Gauge {
    waiting_bytes: AtomicUsize,
    skipped: AtomicU64,
    /// Those skipped since the last delivery.
    untold: AtomicU64,
    is_closed: AtomicBool,
}

#[derive(Debug)]
pub(crate) struct Delivery {
    skipped_before: u64,
    batch: Arc<Batch>,
}

/// Copies of the messages of one burst, in one buffer.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    packed: Vec<u8>,
    /// For each message: when it arrived, and where it ends.
    index: Vec<(f64, usize)>,
    /// Messages that were not even copied, because no stream had room when the burst began.
    uncopied: u64,
    /// Messages that were left out from among the others, to spare the source.
    passed_over: u64,
}

impl Batch {
    /// Counts a message as skipped. Only for an inlet that [`Inlet::may_pass_over`].
    pub(crate) fn pass_over(&mut self) {
        self.passed_over += 1;
    }

    fn footprint(&self) -> usize {
        size_of::<Self>()
            + self.packed.capacity()
            + self.index.capacity() * size_of::<(f64, usize)>()
    }

    fn add<'a>(&mut self, received_at: f64, frames: impl Iterator<Item = &'a [u8]>) {
        frames.for_each(|frame| pack_frame(&mut self.packed, frame));
        self.index.push((received_at, self.packed.len()));
    }
}

impl Stream {
    /// A stream that skips and counts messages while it is full. As a broker's tap it also skips
    /// the part of a flood whose copying would slow the broker, unless that is being recorded.
    pub fn lossy() -> (Inlet, Self) {
        Self::new(false)
    }

    /// A stream that holds up its subscriber while it is full. A broker cannot be held up, so as
    /// a tap it skips and counts then.
    pub fn lossless() -> (Inlet, Self) {
        Self::new(true)
    }

    fn new(is_lossless: bool) -> (Inlet, Self) {
        let inlet = Inlet {
            queues: Arc::default(),
            is_lossless,
        };
        let stream: Self = inlet.branch();
        (inlet, stream)
    }

    /// The next few messages; none if none came in time.
    pub fn receive(&self, timeout: Duration) -> Vec<Message> {
        (self.deliveries.recv_timeout(timeout))
            .map_or_else(|_| Vec::new(), |it| self.unpack(&it.batch))
    }

    /// How many messages have been skipped for lack of room.
    pub fn skipped(&self) -> u64 {
        self.gauge.skipped.load(Relaxed)
    }

    /// Takes no more messages. Those that are waiting can still be received.
    pub(crate) fn close(&self) {
        self.gauge.is_closed.store(true, Relaxed);
    }

    pub(crate) fn waiting_bytes(&self) -> usize {
        self.gauge.waiting_bytes.load(Relaxed)
    }

    /// The next few messages, after the number that were skipped just before them.
    pub(crate) fn try_receive(&self) -> Result<(u64, Vec<Message>), TryRecvError> {
        match self.deliveries.try_recv() {
            Ok(delivery) => Ok((delivery.skipped_before, self.unpack(&delivery.batch))),
            Err(error) => match self.gauge.untold.swap(0, Relaxed) {
                0 => Err(error),
                skipped => Ok((skipped, Vec::new())),
            },
        }
    }

    fn unpack(&self, batch: &Batch) -> Vec<Message> {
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

impl Drop for Stream {
    fn drop(&mut self) {
        self.close();
    }
}

impl Queue {
    fn is_open(&self) -> bool {
        !self.gauge.is_closed.load(Relaxed)
    }

    fn has_room(&self) -> bool {
        self.gauge.waiting_bytes.load(Relaxed) < MAX_WAITING_BYTES
    }

    fn skip(&self, count: u64) {
        self.gauge.skipped.fetch_add(count, Relaxed);
        self.gauge.untold.fetch_add(count, Relaxed);
    }

    fn offer(&self, batch: &Arc<Batch>) {
        self.skip(batch.passed_over);
        if batch.uncopied == 0 && self.has_room() {
            self.gauge
                .waiting_bytes
                .fetch_add(batch.footprint(), Relaxed);
            // The stream may have gone this instant.
            let _ = self.deliveries.send(Delivery {
                skipped_before: self.gauge.untold.swap(0, Relaxed),
                batch: batch.clone(),
            });
        } else {
            self.skip(batch.uncopied + batch.index.len() as u64);
        }
    }
}

impl Inlet {
    /// One more stream of the messages from now on, with a queue of its own.
    pub(crate) fn branch(&self) -> Stream {
        let (sender, deliveries) = crossbeam_channel::unbounded();
        let queue = Queue {
            deliveries: sender,
            gauge: Arc::default(),
        };
        self.queues.rcu(|queues| {
            let open = queues.iter().filter(|queue| queue.is_open());
            Vec::from_iter(open.chain([&queue]).cloned())
        });
        Stream {
            deliveries,
            gauge: queue.gauge,
        }
    }

    /// Hands over messages as soon as every stream has room, for as long as it `may_wait`.
    /// Returns whether they were handed to anybody.
    pub fn put(&self, messages: &[Message], may_wait: impl Fn() -> bool) -> bool {
        while self.is_any_full() {
            if !may_wait() {
                return false;
            }
            std::thread::sleep(WAIT_FOR_ROOM);
        }
        let mut batch = Batch::default();
        (messages.iter()).for_each(|message| batch.add(message.received_at(), message.frames()));
        self.deliver(&mut batch);
        self.queues.load().iter().any(Queue::is_open)
    }

    /// Whether a source that can wait should do so before its next burst.
    pub(super) fn asks_to_wait(&self) -> bool {
        self.is_lossless && self.is_any_full()
    }

    /// Whether one lossy stream is all there is. A branch is to have everything.
    pub(crate) fn may_pass_over(&self) -> bool {
        !self.is_lossless && !self.queues.load().iter().skip(1).any(Queue::is_open)
    }

    fn is_any_full(&self) -> bool {
        (self.queues.load().iter()).any(|queue| queue.is_open() && !queue.has_room())
    }

    /// Copies a message into `batch`, unless nobody has room for that.
    pub(crate) fn collect(
        &self,
        batch: &mut Batch,
        received_at: f64,
        frames: &[impl Deref<Target = [u8]>],
    ) {
        let has_taker =
            || (self.queues.load().iter()).any(|queue| queue.is_open() && queue.has_room());
        if batch.uncopied > 0 || (batch.index.is_empty() && !has_taker()) {
            batch.uncopied += 1;
        } else {
            batch.add(received_at, frames.iter().map(|frame| &**frame));
        }
    }

    /// Hands over what has been collected, and leaves `batch` empty.
    pub(crate) fn deliver(&self, batch: &mut Batch) {
        if !batch.index.is_empty() || batch.uncopied + batch.passed_over > 0 {
            let batch: Arc<Batch> = Arc::new(std::mem::take(batch));
            let queues = self.queues.load();
            // A branch that was made during a burst with holes starts with the next.
            let takers: usize = if batch.passed_over > 0 {
                1
            } else {
                queues.len()
            };
            (queues.iter().take(takers).filter(|queue| queue.is_open()))
                .for_each(|queue| queue.offer(&batch));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_passed_over_is_counted_and_a_branch_forbids_it() {
        let (inlet, stream) = Stream::lossy();
        assert!(inlet.may_pass_over() && !Stream::lossless().0.may_pass_over());
        let mut batch = Batch::default();
        batch.pass_over();
        let branch = inlet.branch();
        inlet.collect(&mut batch, 1.0, &[&b"t"[..]]);
        inlet.deliver(&mut batch);
        assert_eq!(
            stream.try_receive(),
            Ok((1, vec![Message::new(1.0, &["t"])]))
        );
        assert_eq!(branch.try_receive(), Err(TryRecvError::Empty));
        assert!(!inlet.may_pass_over());
        drop(branch);
        assert!(inlet.may_pass_over());
    }

    #[test]
    fn a_full_stream_skips_and_counts_while_its_branch_misses_nothing() {
        let (inlet, stream) = Stream::lossy();
        let put = |frames: &[&[u8]]| {
            let mut batch = Batch::default();
            inlet.collect(&mut batch, 1.0, frames);
            inlet.deliver(&mut batch);
        };
        put(&[b"big", &vec![0; MAX_WAITING_BYTES]]);
        put(&[b"uncopied"]);
        let branch = inlet.branch();
        put(&[b"skipped"]);
        assert_eq!((stream.skipped(), branch.skipped()), (2, 0));
        assert_eq!(branch.receive(Duration::ZERO)[0].topic(), b"skipped");
        assert_eq!(stream.receive(Duration::ZERO)[0].topic(), b"big");
        put(&[b"t", b"", b"x"]);
        assert_eq!(
            stream.try_receive(),
            Ok((2, vec![Message::new(1.0, &["t", "", "x"])]))
        );
    }
}
