//! Copies messages for the journal as they are on the wire, a whole span of them at a time.

use super::Now;
use super::scan::Span;
use super::tap_budget::TopicBudget;
use crate::journal::{Burst, Intake};
use crate::topic::Watch;

/// A burst waits no longer than this, so the keeper is woken only now and then.
const GATHERING_SECONDS: f64 = 0.05;
/// While this much waits for the keeper, only slow topics are taken. At twice as much, none is.
const MAX_WAITING_BYTES: usize = 64 << 20;
/// With a longer length before each frame, it still fits in a record of a bag.
const MAX_SPAN_BYTES: usize = 384 << 20;

pub(crate) struct JournalTap {
    pub(super) watch: Watch,
    intake: Intake,
    budget: TopicBudget,
    burst: Burst,
    /// The uptime at which the burst is handed over.
    pub(super) due: Option<f64>,
}

impl JournalTap {
    pub(crate) fn new(intake: Intake, watch: Watch) -> Self {
        Self {
            watch,
            intake,
            budget: TopicBudget::default(),
            burst: Burst::default(),
            due: None,
        }
    }

    pub(super) fn see(&mut self, bytes: &[u8], spans: &[Span], now: Now) {
        let waiting = self.intake.waiting_bytes() + self.burst.bytes.len();
        for span in spans {
            let topic = &bytes[span.topic.clone()];
            if !self.watch.takes(topic) {
                continue;
            }
            let length = span.range.len();
            let has_room = match waiting / MAX_WAITING_BYTES {
                0 => length <= MAX_SPAN_BYTES,
                1 => length <= Burst::FULL_BYTES && self.budget.takes(topic, length, now.unix),
                _ => false,
            };
            if has_room {
                self.burst
                    .bytes
                    .extend_from_slice(&bytes[span.range.clone()]);
            } else {
                self.burst.miss(now.unix);
            }
        }
        self.burst.stamp(now.unix, now.uptime);
        if !self.burst.is_empty() {
            self.due.get_or_insert(now.uptime + GATHERING_SECONDS);
        }
    }

    /// Hands over a burst that is full or due. It never waits.
    pub(super) fn deliver(&mut self, uptime: f64) {
        let is_full = self.burst.bytes.len() >= Burst::FULL_BYTES;
        if self.due.take_if(|due| is_full || uptime >= *due).is_some() {
            self.intake.send(&mut self.burst);
        }
    }
}

impl Drop for JournalTap {
    fn drop(&mut self) {
        self.deliver(f64::INFINITY);
    }
}
