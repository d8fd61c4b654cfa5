//! The queues between whatever receives messages and whatever looks at them.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::time::Duration;

use arc_swap::ArcSwap;
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, TryRecvError};

use super::blobs::SharedBlobs;
use crate::topic::Topic;
use crate::wire::{Message, Packer};
use crate::{Cancel, Waker};

/// The most that waits in one stream. One burst may pass it, so that any size gets through.
const MAX_WAITING_BYTES: usize = 128 << 20;

/// Where a source puts its messages, for one stream or several. It takes no lock.
#[derive(Clone, Debug)]
pub struct Inlet {
    queues: Arc<ArcSwap<Vec<Queue>>>,
    feedback: Arc<Feedback>,
    is_lossless: bool,
    shares_memory: bool,
    max_bytes: usize,
}

/// How the streams tell their source that they have moved on.
#[derive(Debug)]
struct Feedback {
    room: (Waker, Receiver<()>),
    on_confirmation: ArcSwap<Waker>,
}

/// Where the messages of a source come out, in order.
#[derive(Debug)]
pub struct Stream {
    pub(crate) deliveries: Receiver<Delivery>,
    gauge: Arc<Gauge>,
    feedback: Arc<Feedback>,
}

#[derive(Clone, Debug)]
struct Queue {
    deliveries: Sender<Delivery>,
    gauge: Arc<Gauge>,
}

#[derive(Debug, Default)]
struct Gauge {
    waiting_bytes: AtomicUsize,
    max_bytes: usize,
    /// How many messages have been put in, taken out, and confirmed by the reader.
    offered: AtomicU64,
    received: AtomicU64,
    confirmed: AtomicU64,
    skipped: AtomicU64,
    /// Those skipped since the last delivery.
    untold: AtomicU64,
    is_closed: AtomicBool,
    is_dropped: AtomicBool,
    has_ended: AtomicBool,
}

#[derive(Debug)]
pub(crate) struct Delivery {
    skipped_before: u64,
    batch: Arc<Batch>,
}

/// Copies of the messages of one burst, in one buffer.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    messages: Packer,
    /// In place of copies, for a reader that keeps few.
    shared: Vec<Message>,
    shared_bytes: usize,
    /// Messages that were not even copied, because no stream had room.
    uncopied: u64,
    /// Messages that were left out from among the others, to spare the source.
    passed_over: u64,
    /// For the first stream: what it has missed so far, by topic.
    pub unseen: Vec<Unseen>,
    blobs: SharedBlobs,
}

/// Messages on one topic that a stream has missed. They are among those that it counts as skipped.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Unseen {
    pub topic: Topic,
    pub messages: u64,
    pub bytes: u64,
    pub last_at: f64,
}

/// What one look at a stream gives.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Arrived {
    /// How many messages were skipped just before these.
    pub skipped: u64,
    pub unseen: Vec<Unseen>,
    pub messages: Vec<Message>,
}

impl Batch {
    /// Counts messages that are left out: by choice, for an inlet that [`Inlet::may_pass_over`], or
    /// else because no stream has room.
    pub(crate) fn leave_out(&mut self, count: u64, by_choice: bool) {
        *(if by_choice {
            &mut self.passed_over
        } else {
            &mut self.uncopied
        }) += count;
    }

    /// Returns the bytes in the frames.
    pub(crate) fn add<'a>(
        &mut self,
        received_at: f64,
        publisher: Option<u64>,
        frames: impl Iterator<Item = &'a [u8]>,
    ) -> usize {
        self.messages.add(received_at, publisher, frames)
    }

    fn len(&self) -> usize {
        self.messages.len() + self.shared.len()
    }

    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn footprint(&self) -> usize {
        let unseen = self
            .unseen
            .iter()
            .map(|it| size_of::<Unseen>() + it.topic.as_bytes().len());
        size_of::<Self>() + self.messages.footprint() + self.shared_bytes + unseen.sum::<usize>()
    }
}

impl Stream {
    /// A stream that skips and counts messages while it is full. As a broker's tap it also skips
    /// the part of a flood whose copying would slow the broker, unless that is being recorded.
    pub fn lossy() -> (Inlet, Self) {
        Self::lossy_up_to(MAX_WAITING_BYTES)
    }

    pub(crate) fn lossy_up_to(bytes: usize) -> (Inlet, Self) {
        Self::new(false, bytes)
    }

    /// A stream that holds up its subscriber while it is full. A broker cannot be held up, so as
    /// a tap it skips and counts then.
    pub fn lossless() -> (Inlet, Self) {
        Self::new(true, MAX_WAITING_BYTES)
    }

    /// The same for a reader that keeps few messages. Those of a burst share their memory, which
    /// is much faster for small ones.
    pub(crate) fn lossless_in_passing(bytes: usize) -> (Inlet, Self) {
        let (mut inlet, stream) = Self::new(true, bytes);
        inlet.shares_memory = true;
        (inlet, stream)
    }

    fn new(is_lossless: bool, max_bytes: usize) -> (Inlet, Self) {
        let inlet = Inlet {
            queues: Arc::default(),
            feedback: Arc::new(Feedback {
                room: Waker::channel(),
                on_confirmation: ArcSwap::default(),
            }),
            is_lossless,
            shares_memory: false,
            max_bytes,
        };
        let stream = inlet.branch();
        (inlet, stream)
    }

    /// The next few messages, or none after waiting that long. So it is at the end too, which
    /// [`Stream::has_ended`] then tells.
    pub fn receive(&self, timeout: Duration) -> Vec<Message> {
        match self.deliveries.recv_timeout(timeout) {
            Ok(delivery) => return self.unpack(delivery.batch),
            // A loop that never asks about the end must not spin there.
            Err(RecvTimeoutError::Disconnected) if self.gauge.has_ended.swap(true, Relaxed) => {
                std::thread::sleep(timeout)
            }
            Err(_) => {}
        }
        Vec::new()
    }

    /// The same, where the wait also ends at a cancellation.
    pub fn receive_unless(&self, cancel: &Cancel, timeout: Duration) -> Vec<Message> {
        self.wait(cancel, timeout);
        self.receive(Duration::ZERO)
    }

    pub(crate) fn wait(&self, cancel: &Cancel, timeout: Duration) {
        let mut select = crossbeam_channel::Select::new();
        select.recv(&self.deliveries);
        select.recv(cancel.receiver());
        let _ = select.ready_timeout(timeout);
    }

    /// Whether [`Stream::receive`] has found that every inlet is gone, and nothing is left.
    pub fn has_ended(&self) -> bool {
        self.gauge.has_ended.load(Relaxed)
    }

    /// The first `count` of the messages received are safe, so that a source may forget them.
    pub(crate) fn confirm(&self, count: u64) {
        if self.gauge.confirmed.fetch_max(count, Relaxed) < count {
            self.feedback.on_confirmation.load().wake();
        }
    }

    pub(crate) fn confirm_received(&self) {
        self.confirm_all_but(0);
    }

    /// All that were received are safe, except that many of the latest.
    pub(crate) fn confirm_all_but(&self, latest: u64) {
        self.confirm(self.gauge.received.load(Relaxed).saturating_sub(latest));
    }

    /// How many messages have been skipped for lack of room.
    pub fn skipped(&self) -> u64 {
        self.gauge.skipped.load(Relaxed)
    }

    /// Takes no more messages. Those that are waiting can still be received.
    pub(crate) fn close(&self) {
        self.gauge.is_closed.store(true, Relaxed);
        self.feedback.room.0.wake();
    }

    pub(crate) fn waiting_bytes(&self) -> usize {
        self.gauge.waiting_bytes.load(Relaxed)
    }

    /// The next few messages, with what was missed before them.
    pub(crate) fn try_receive(&self) -> Result<Arrived, TryRecvError> {
        match self.deliveries.try_recv() {
            Ok(Delivery {
                skipped_before,
                batch,
            }) => Ok(Arrived {
                skipped: skipped_before,
                unseen: batch.unseen.clone(),
                messages: self.unpack(batch),
            }),
            Err(error) => match self.gauge.untold.swap(0, Relaxed) {
                0 => Err(error),
                skipped => Ok(Arrived {
                    skipped,
                    ..Arrived::default()
                }),
            },
        }
    }

    fn unpack(&self, mut batch: Arc<Batch>) -> Vec<Message> {
        self.gauge
            .waiting_bytes
            .fetch_sub(batch.footprint(), Relaxed);
        self.gauge.received.fetch_add(batch.len() as u64, Relaxed);
        self.feedback.room.0.wake();
        if !batch.shared.is_empty() {
            return match Arc::get_mut(&mut batch) {
                Some(only) => std::mem::take(&mut only.shared),
                None => batch.shared.clone(),
            };
        }
        let mut messages = batch.messages.copies();
        batch.blobs.fill_in(&mut messages);
        messages
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.gauge.is_dropped.store(true, Relaxed);
        self.close();
    }
}

impl Queue {
    fn is_open(&self) -> bool {
        !self.gauge.is_closed.load(Relaxed)
    }

    fn has_room(&self) -> bool {
        self.gauge.waiting_bytes.load(Relaxed) < self.gauge.max_bytes
    }

    fn skip(&self, count: u64) {
        self.gauge.skipped.fetch_add(count, Relaxed);
        self.gauge.untold.fetch_add(count, Relaxed);
    }

    fn offer(&self, batch: &Arc<Batch>, has_room: bool) {
        self.skip(batch.passed_over + batch.uncopied);
        if batch.is_empty() && batch.unseen.is_empty() {
            return;
        }
        if has_room {
            self.gauge
                .waiting_bytes
                .fetch_add(batch.footprint(), Relaxed);
            self.gauge.offered.fetch_add(batch.len() as u64, Relaxed);
            // The stream may have gone this instant.
            let _ = self.deliveries.send(Delivery {
                skipped_before: self.gauge.untold.swap(0, Relaxed),
                batch: batch.clone(),
            });
        } else {
            self.skip(batch.len() as u64);
        }
    }
}

impl Inlet {
    /// One more stream of the messages from now on, with a queue of its own.
    pub fn branch(&self) -> Stream {
        let (sender, deliveries) = crossbeam_channel::unbounded();
        let queue = Queue {
            deliveries: sender,
            gauge: Arc::new(Gauge {
                max_bytes: self.max_bytes,
                ..Gauge::default()
            }),
        };
        self.queues.rcu(|queues| {
            let alive = queues
                .iter()
                .filter(|queue| !queue.gauge.is_dropped.load(Relaxed));
            Vec::from_iter(alive.chain([&queue]).cloned())
        });
        Stream {
            deliveries,
            gauge: queue.gauge,
            feedback: self.feedback.clone(),
        }
    }

    /// Hands over messages as soon as every stream has room, unless that wait is cancelled.
    /// Returns whether they were handed to anybody.
    pub fn put(&self, messages: &[Message], cancel: &Cancel) -> bool {
        let is_taken = self.wait_for_room(cancel);
        if is_taken {
            self.put_now(messages);
        }
        is_taken
    }

    /// The same, which needs no copy for a stream that is [`Stream::lossless_in_passing`].
    pub(crate) fn pass_on(&self, messages: Vec<Message>, cancel: &Cancel) -> bool {
        if !self.shares_memory {
            return self.put(&messages, cancel);
        }
        let is_taken = self.wait_for_room(cancel);
        if is_taken {
            let mut batch = Batch {
                shared_bytes: messages.iter().map(Message::footprint).sum(),
                shared: Packer::compacted(messages),
                ..Batch::default()
            };
            self.deliver(&mut batch, true);
        }
        is_taken
    }

    pub(crate) fn put_now(&self, messages: &[Message]) {
        let mut batch = Batch {
            messages: Packer::of(messages),
            ..Batch::default()
        };
        self.deliver(&mut batch, true);
    }

    /// Returns whether there is room now, and somebody to take messages.
    pub(crate) fn wait_for_room(&self, cancel: &Cancel) -> bool {
        while self.is_any_full() {
            crossbeam_channel::select! {
                recv(self.feedback.room.1) -> _ => {}
                recv(cancel.receiver()) -> _ => return false,
            }
        }
        self.queues.load().iter().any(Queue::is_open)
    }

    /// How many of the latest messages some stream has yet to confirm, unless all streams are gone.
    /// Only the thread that puts messages in gets an exact answer.
    pub(crate) fn unconfirmed(&self) -> Option<u64> {
        let queues = self.queues.load();
        let gauges = queues
            .iter()
            .map(|queue| &queue.gauge)
            .filter(|it| !it.is_dropped.load(Relaxed));
        gauges
            .map(|it| {
                it.offered
                    .load(Relaxed)
                    .saturating_sub(it.confirmed.load(Relaxed))
            })
            .max()
    }

    pub(crate) fn on_confirmation(&self, waker: Waker) {
        self.feedback.on_confirmation.store(waker.into());
    }

    /// Whether a source that can wait for room should do so.
    pub(crate) fn is_lossless(&self) -> bool {
        self.is_lossless
    }

    /// Whether one lossy stream is all there is. A branch is to have everything.
    pub(crate) fn may_pass_over(&self) -> bool {
        !self.is_lossless && !self.queues.load().iter().skip(1).any(Queue::is_open)
    }

    /// Whether the first stream has room, and whether any has.
    pub(crate) fn room(&self) -> (bool, bool) {
        let queues = self.queues.load();
        let takes = |queue: &Queue| queue.is_open() && queue.has_room();
        (queues.first().is_some_and(takes), queues.iter().any(takes))
    }

    fn is_any_full(&self) -> bool {
        self.queues
            .load()
            .iter()
            .any(|queue| queue.is_open() && !queue.has_room())
    }

    /// Copies a message into `batch`, with any blob in shared memory, unless nobody has room for
    /// that.
    pub(crate) fn collect(
        &self,
        batch: &mut Batch,
        received_at: f64,
        frames: &[impl Deref<Target = [u8]>],
    ) {
        if batch.uncopied > 0 || (batch.is_empty() && !self.room().1) {
            batch.uncopied += 1;
        } else if crate::wire::is_reference(frames.get(1).map(|frame| &**frame))
            && let Some(whole) = Message::new(
                received_at,
                &Vec::from_iter(frames.iter().map(|frame| &**frame)),
            )
            .with_shared_blob()
        {
            batch.add(received_at, None, whole.frames());
        } else {
            batch.add(received_at, None, frames.iter().map(|frame| &**frame));
        }
    }

    /// Hands over what has been collected, and leaves `batch` empty. Without `for_first` the first
    /// stream skips it, as the caller has counted on, even if it has room by now.
    pub(crate) fn deliver(&self, batch: &mut Batch, for_first: bool) {
        if !batch.is_empty() || !batch.unseen.is_empty() || batch.uncopied + batch.passed_over > 0 {
            let batch = Arc::new(std::mem::take(batch));
            let queues = self.queues.load();
            // A branch that was made during a burst with holes starts with the next.
            let takers = if batch.passed_over > 0 {
                1
            } else {
                queues.len()
            };
            for (place, queue) in queues
                .iter()
                .enumerate()
                .take(takers)
                .filter(|(_, it)| it.is_open())
            {
                queue.offer(&batch, queue.has_room() && (place > 0 || for_first));
            }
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
        batch.leave_out(1, true);
        let branch = inlet.branch();
        inlet.collect(&mut batch, 1.0, &[&b"t"[..]]);
        inlet.deliver(&mut batch, true);
        assert_eq!(
            stream.try_receive(),
            Ok(Arrived {
                skipped: 1,
                messages: vec![Message::new(1.0, &["t"])],
                ..Arrived::default()
            })
        );
        assert_eq!(branch.try_receive(), Err(TryRecvError::Empty));
        assert!(!inlet.may_pass_over());
        drop(branch);
        assert!(inlet.may_pass_over());
    }

    #[test]
    fn a_message_is_confirmed_only_when_every_stream_has_done_so() {
        let (inlet, shown) = Stream::lossy();
        let put = || inlet.put_now(&[Message::new(0.0, &["t"])]);
        put();
        let recorded = inlet.branch();
        put();
        put();
        while shown.try_receive().is_ok() {}
        assert_eq!(inlet.unconfirmed(), Some(3));
        shown.confirm_received();
        recorded.confirm(1);
        recorded.close();
        assert_eq!(inlet.unconfirmed(), Some(1));
        drop((shown, recorded));
        assert_eq!(inlet.unconfirmed(), None);
    }

    #[test]
    fn the_end_is_told_after_the_last_message() {
        let (inlet, stream) = Stream::lossless();
        inlet.put_now(&[Message::new(0.0, &["t"])]);
        drop(inlet);
        assert_eq!(
            (stream.receive(Duration::MAX).len(), stream.has_ended()),
            (1, false)
        );
        assert_eq!(
            (stream.receive(Duration::MAX).len(), stream.has_ended()),
            (0, true)
        );
    }

    #[test]
    fn a_full_stream_skips_and_counts_while_its_branch_misses_nothing() {
        let (inlet, stream) = Stream::lossy();
        let put = |frames: &[&[u8]]| {
            let mut batch = Batch::default();
            inlet.collect(&mut batch, 1.0, frames);
            inlet.deliver(&mut batch, true);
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
            Ok(Arrived {
                skipped: 2,
                messages: vec![Message::new(1.0, &["t", "", "x"])],
                ..Arrived::default()
            })
        );
    }
}
