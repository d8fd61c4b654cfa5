//! Bounds, in bytes, what waits for slow subscribers.
//!
//! libzmq can only count messages, drops silently at its limit, and does not tell how long a
//! queue is. So its limit is off. A sample of the frames reports when it leaves the last queue,
//! which gives the total; past the bound, the connections that take no bytes are closed.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crate::broker::port::Port;
use crate::sockets::{self, raw};

/// How often subscribers are looked at while much is queued.
pub(super) const LOOK_PERIOD: Duration = Duration::from_millis(10);
/// One sampled message stands for this much memory.
const SAMPLE_BYTES: usize = 32 << 10;
/// With less than this queued nobody is behind.
const NOTICEABLE_BYTES: usize = 256 << 10;
/// A subscriber that has taken nothing for this long is shown as falling behind.
const BEHIND_SECONDS: f64 = 0.5;
/// A subscriber that keeps up can still be unable to take bytes for a moment.
const STALLED_SECONDS: f64 = 0.1;
/// How long subscribers have to catch up after a pause.
const CATCH_UP_TIME: Duration = Duration::from_secs(30);

/// The memory that a message takes while it waits in that many queues.
pub(super) fn weight(bytes: usize, frames: usize, queues: usize) -> usize {
    // Each frame has a 64-byte slot in each queue, and about as much around its bytes.
    bytes + frames * 64 * (queues + 1)
}

pub(super) struct Backlog {
    queued: Arc<AtomicUsize>,
    limit: usize,
    /// Room beyond the limit for what a pause has just released, and until when.
    allowance: Option<(usize, Instant)>,
    /// The weight still to pass before the next sample.
    until_sample: usize,
    random: fastrand::Rng,
    blocked_subscribers: usize,
    looked_at: Instant,
    was_noticeable: bool,
}

impl Backlog {
    pub(super) fn new(limit: usize, queued: Arc<AtomicUsize>) -> Self {
        Self {
            queued,
            limit,
            allowance: None,
            until_sample: SAMPLE_BYTES,
            random: fastrand::Rng::new(),
            blocked_subscribers: 0,
            looked_at: Instant::now(),
            was_noticeable: false,
        }
    }

    pub(super) fn queued(&self) -> usize {
        self.queued.load(Ordering::Relaxed)
    }

    /// While this holds, nothing more should be read from publishers.
    pub(super) fn is_full(&self) -> bool {
        self.queued()
            > self
                .limit
                .saturating_add(self.allowance.map_or(0, |(bytes, _)| bytes))
    }

    pub(super) fn allow_for(&mut self, released: usize) {
        // Subscribers may still be catching up with the pause before.
        let earlier: usize = self.allowance.map_or(0, |(bytes, _)| bytes);
        self.allowance = Some((
            (earlier + released).min(self.limit),
            Instant::now() + CATCH_UP_TIME,
        ));
    }

    /// Sends the frames of one message, and leaves each of them empty.
    pub(super) fn send(
        &mut self,
        socket: &mut zmq::Socket,
        frames: &mut [zmq::Message],
        bytes: usize,
    ) -> zmq::Result<()> {
        let share: usize = self.share(weight(bytes, frames.len(), self.blocked_subscribers.max(1)));
        let Some((last, earlier)) = frames.split_last_mut() else {
            return Ok(());
        };
        (earlier.iter_mut()).try_for_each(|frame| raw::send(socket, frame, true))?;
        if share == 0 {
            return raw::send(socket, last, false);
        }
        let last: zmq::Message = std::mem::replace(last, zmq::Message::new());
        raw::send_counted(socket, last, share, self.queued.clone())
    }

    /// How much memory a message stands for. A small one is picked with a chance that follows its
    /// weight, at random intervals, so that no rhythm of topics can hide one of them.
    fn share(&mut self, weight: usize) -> usize {
        if weight >= SAMPLE_BYTES {
            return weight;
        }
        let mut share: usize = 0;
        while self.until_sample <= weight {
            self.until_sample += self.random.usize(SAMPLE_BYTES / 2..=SAMPLE_BYTES * 3 / 2);
            share += SAMPLE_BYTES;
        }
        self.until_sample -= weight;
        share
    }

    /// Notes who is falling behind, and returns the descriptor and id of those who must go.
    pub(super) fn look(&mut self, backend: &mut Port, now: Instant) -> Vec<(raw::RawFd, u64)> {
        let queued: usize = self.queued();
        let is_noticeable: bool = queued >= NOTICEABLE_BYTES.min(self.limit);
        let elapsed: Duration = now - self.looked_at;
        if !(is_noticeable || self.was_noticeable) || elapsed < LOOK_PERIOD {
            return Vec::new();
        }
        let seconds: f64 = if self.was_noticeable {
            elapsed.as_secs_f64()
        } else {
            0.0
        };
        (self.looked_at, self.was_noticeable) = (now, is_noticeable);
        self.allowance = (self.allowance.filter(|&(_, until)| now < until))
            .map(|(bytes, until)| (bytes.min(queued), until));

        let blocked: Vec<(raw::RawFd, u64, f64)> = score(backend, is_noticeable, seconds);
        self.blocked_subscribers = blocked.len();
        if !self.is_full() {
            return Vec::new();
        }
        // Stalled subscribers share the same frames, so closing only the worst may free nothing.
        let worst: f64 = blocked
            .iter()
            .map(|&(.., seconds)| seconds)
            .fold(0.0, f64::max);
        let stalled = blocked
            .into_iter()
            .filter(|&(.., seconds)| seconds >= STALLED_SECONDS.max(worst / 2.0));
        stalled
            .map(|(descriptor, id, _)| (descriptor, id))
            .collect()
    }
}

/// Updates how long each subscriber has been blocked, and lists those who are now.
fn score(backend: &mut Port, is_noticeable: bool, seconds: f64) -> Vec<(raw::RawFd, u64, f64)> {
    backend.follow_events();
    let mut items: Vec<zmq::PollItem<'_>> = (backend.connections())
        .map(|(descriptor, _)| zmq::PollItem::from_fd(descriptor, zmq::POLLOUT))
        .collect();
    if sockets::poll(&mut items, Duration::ZERO).is_err() {
        return Vec::new();
    }
    let mut blocked: Vec<(raw::RawFd, u64, f64)> = Vec::new();
    let mut has_news: bool = false;
    for ((descriptor, subscriber), item) in backend.connections().zip(&items) {
        if !is_noticeable {
            subscriber.blocked_seconds = 0.0;
        } else if item.get_revents().is_empty() {
            subscriber.blocked_seconds += seconds;
            blocked.push((descriptor, subscriber.id, subscriber.blocked_seconds));
        } else {
            // Halved, not reset: one that reads too slowly is writable now and then.
            subscriber.blocked_seconds /= 2.0;
        }
        let is_behind: bool = subscriber.blocked_seconds >= BEHIND_SECONDS;
        has_news |= std::mem::replace(&mut subscriber.falling_behind, is_behind) != is_behind;
    }
    if has_news {
        backend.note_change();
    }
    blocked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_pause_does_not_take_back_the_room_of_a_long_one() {
        let mut backlog = Backlog::new(1000, Arc::new(AtomicUsize::new(1500)));
        assert!(backlog.is_full());
        backlog.allow_for(900);
        backlog.allow_for(1);
        assert!(!backlog.is_full());
    }

    #[test]
    fn the_samples_of_each_topic_add_up_to_its_weight() {
        let mut backlog = Backlog::new(0, Arc::default());
        backlog.random.seed(7);
        let weights = [200, 200, 8000, SAMPLE_BYTES - 8400, 1 << 20];
        let mut totals = [0; 5];
        for _ in 0..200_000 {
            for (total, weight) in totals.iter_mut().zip(weights) {
                *total += backlog.share(weight);
            }
        }
        for (total, weight) in totals.into_iter().zip(weights) {
            let ratio = total as f64 / (weight as f64 * 200_000.0);
            assert!((0.9..1.1).contains(&ratio), "{weight}: {ratio}");
        }
    }
}
