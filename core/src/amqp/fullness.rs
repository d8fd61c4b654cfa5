//! Whether our queue is full. The server does not say when it drops a message, and over AMQP it
//! gives only a count, so the bytes are worked out from the messages that arrive.

use super::declaration::{MAX_QUEUED_BYTES, MAX_QUEUED_MESSAGES};

/// A queue that has just dropped a message is a little below its bound.
const FULL_SHARE: f64 = 0.9;
/// The mean size is that of about this many of the latest messages.
const RECENT_MESSAGES: u32 = 500;

/// Whether a queue of ours that holds this much is full, or nearly.
pub(super) fn is_full(messages: f64, bytes: f64) -> bool {
    messages >= FULL_SHARE * f64::from(MAX_QUEUED_MESSAGES)
        || bytes >= FULL_SHARE * f64::from(MAX_QUEUED_BYTES)
}

/// Judges one queue by the sizes of its deliveries.
pub(super) struct Fullness {
    mean_bytes: f64,
    measured: u32,
    /// There is none once it has been reported.
    found: Option<Found>,
}

/// The messages that were waiting when the queue was opened. They are the first to arrive.
#[derive(Default)]
struct Found {
    messages: u32,
    arrived: u32,
    bytes: f64,
    largest: f64,
}

impl Fullness {
    /// `waiting` is the count from the queue's declaration.
    pub(super) fn new(waiting: u32) -> Self {
        Self {
            mean_bytes: 0.0,
            measured: 0,
            found: Some(Found {
                messages: waiting,
                ..Found::default()
            }),
        }
    }

    pub(super) fn measure(&mut self, bytes: usize) {
        let bytes = bytes as f64;
        self.measured = (self.measured + 1).min(RECENT_MESSAGES);
        self.mean_bytes += (bytes - self.mean_bytes) / f64::from(self.measured);
        if let Some(found) = &mut self.found
            && found.arrived < found.messages
        {
            found.arrived += 1;
            found.bytes += bytes;
            found.largest = found.largest.max(bytes);
        }
    }

    /// Whether that many messages like the latest fill the queue.
    pub(super) fn is_filled_by(&self, messages: u32) -> bool {
        is_full(messages.into(), f64::from(messages) * self.mean_bytes)
    }

    /// Gives the count at the opening, once, if the messages so far show that it filled the queue.
    pub(super) fn take_proven_overflow(&mut self) -> Option<u32> {
        self.take_overflow(|found| found.bytes)
    }

    /// The same, if the messages that have not arrived are like those that have.
    pub(super) fn take_likely_overflow(&mut self) -> Option<u32> {
        self.take_overflow(|found| {
            found.bytes * f64::from(found.messages) / f64::from(found.arrived.max(1))
        })
    }

    fn take_overflow(&mut self, bytes_of: impl Fn(&Found) -> f64) -> Option<u32> {
        // Dropping a large message leaves as much room.
        let was_full = |it: &mut Found| is_full(it.messages.into(), bytes_of(it) + it.largest);
        self.found.take_if(was_full).map(|it| it.messages)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    /// Each part is a count of deliveries and their size.
    fn after(waiting: u32, parts: &[(usize, usize)]) -> Fullness {
        let mut fullness = Fullness::new(waiting);
        for &(count, bytes) in parts {
            (0..count).for_each(|_| fullness.measure(bytes));
        }
        fullness
    }

    #[test]
    fn a_queue_that_was_full_by_either_bound_is_reported_once() {
        for mut full in [
            after(1_000_000, &[]),
            after(255, &[(255, MIB)]),
            after(2, &[(2, 90 * MIB)]),
            after(5255, &[(5000, 10), (255, MIB)]),
        ] {
            assert!(full.take_proven_overflow().is_some());
            assert_eq!(full.take_likely_overflow(), None);
        }
        let mut barely_read = after(255, &[(1, MIB)]);
        assert_eq!(barely_read.take_proven_overflow(), None);
        assert_eq!(barely_read.take_likely_overflow(), Some(255));
    }

    #[test]
    fn a_large_first_message_and_later_traffic_are_no_overflow() {
        assert_eq!(after(9000, &[(1, 8 * MIB)]).take_proven_overflow(), None);
        for mut roomy in [
            after(9000, &[(1, 8 * MIB), (8999, 10)]),
            after(200, &[(900, MIB)]),
            after(0, &[(900, MIB)]),
        ] {
            assert_eq!(roomy.take_likely_overflow(), None);
        }
    }
}
