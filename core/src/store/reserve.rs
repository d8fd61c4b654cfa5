//! The part of the budget that is kept free for work on huge messages.
//!
//! Such a message takes many times its size for a moment: on its way to the store, and while it is
//! decoded. For ordinary messages that is too little to count.

use std::time::{Duration, Instant};

/// A message of this size is huge. So is work that takes `HUGE_WORK_BYTES`.
const HUGE_MESSAGE_BYTES: usize = 2 << 20;
const HUGE_WORK_BYTES: usize = 16 << 20;
/// In the sender's socket or the broker, in a batch, and as a message.
const COPIES_ON_THE_WAY: usize = 3;
/// Huge messages may be rare, and the room must be there for the next.
const MEMORY: Duration = Duration::from_secs(600);

#[derive(Debug, Default)]
pub(super) struct Reserve {
    message: Peak,
    waiting: Peak,
    work: Peak,
}

/// The most bytes of late.
#[derive(Debug, Default)]
struct Peak(Option<(usize, Instant)>);

impl Reserve {
    pub(super) fn note_message(&mut self, bytes: usize) {
        if bytes >= HUGE_MESSAGE_BYTES {
            self.message.note(bytes);
        }
    }

    /// That much has waited to be taken in.
    pub(super) fn note_waiting(&mut self, bytes: usize) {
        if self.message.bytes() + self.work.bytes() > 0 {
            self.waiting.note(bytes);
        }
    }

    /// Decoding has taken that much at once.
    pub(super) fn note_work(&mut self, bytes: usize) {
        if bytes >= HUGE_WORK_BYTES {
            self.work.note(bytes);
        }
    }

    pub(super) fn largest_message(&self) -> usize {
        self.message.bytes()
    }

    pub(super) fn bytes(&self) -> usize {
        // An allocator keeps much of what work has freed, in pieces that the next cannot use.
        let work = 2 * self.work.bytes();
        COPIES_ON_THE_WAY * self.message.bytes() + self.waiting.bytes() + work
    }
}

impl Peak {
    fn note(&mut self, bytes: usize) {
        let known = self.bytes();
        // One of about the same size keeps the peak fresh.
        if bytes >= known - known / 4 {
            self.0 = Some((bytes.max(known), Instant::now()));
        }
    }

    fn bytes(&self) -> usize {
        match self.0 {
            Some((bytes, at)) if at.elapsed() < MEMORY => bytes,
            _ => 0,
        }
    }
}
