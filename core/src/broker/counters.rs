//! How much has passed through the broker.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};

use super::engine::Memory;
use crate::health::Count;

/// The broker's totals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Counters {
    /// From publishers.
    pub received: Count,
    /// To subscribers. A message counts once, whether none or many receive it.
    pub forwarded: Count,
    /// Subscriptions and cancellations from subscribers.
    pub subscriptions_received: Count,
    /// Those of them that publishers needed to know.
    pub subscriptions_forwarded: Count,
    /// Messages that wait for the end of a pause.
    pub held: u64,
    /// Messages lost because a pause ran out of memory, or ended in an internal error.
    pub dropped: u64,
    /// Memory taken by messages that wait for slow subscribers.
    pub queued_bytes: u64,
    /// Messages that were still queued when their subscriber went, counted once for each.
    pub undelivered: u64,
    /// Subscribers that were disconnected for falling too far behind. Each lost its queue.
    pub overflows: u64,
    /// Times that the settings were handed out.
    pub settings_served: u64,
}

/// The traffic of one second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rate {
    /// Messages per second from publishers.
    pub messages_in: f64,
    /// Bytes per second from publishers.
    pub bytes_in: f64,
    /// Messages per second forwarded.
    pub messages_out: f64,
    /// Bytes per second forwarded.
    pub bytes_out: f64,
}

impl Rate {
    pub(super) fn between(before: &Counters, after: &Counters, seconds: f64) -> Self {
        let rate = |of: fn(&Counters) -> u64| (of(after) - of(before)) as f64 / seconds;
        Self {
            messages_in: rate(|c| c.received.messages),
            bytes_in: rate(|c| c.received.bytes),
            messages_out: rate(|c| c.forwarded.messages),
            bytes_out: rate(|c| c.forwarded.bytes),
        }
    }
}

/// The counters as the engine writes them: with no lock that a reader could hold.
#[derive(Debug, Default)]
pub(super) struct Meters {
    pub received: Meter,
    pub forwarded: Meter,
    pub subscriptions_received: Meter,
    pub subscriptions_forwarded: Meter,
    pub held: AtomicU64,
    pub dropped: AtomicU64,
    pub queued: Memory,
    pub undelivered: AtomicU64,
    pub overflows: AtomicU64,
    pub settings_served: AtomicU64,
}

#[derive(Debug, Default)]
pub(super) struct Meter {
    messages: AtomicU64,
    bytes: AtomicU64,
}

impl Meter {
    pub(super) fn add(&self, count: Count) {
        if count.messages > 0 {
            self.messages.fetch_add(count.messages, Relaxed);
            self.bytes.fetch_add(count.bytes, Relaxed);
        }
    }

    fn read(&self) -> Count {
        Count {
            messages: self.messages.load(Relaxed),
            bytes: self.bytes.load(Relaxed),
        }
    }
}

impl Meters {
    pub(super) fn read(&self) -> Counters {
        Counters {
            received: self.received.read(),
            forwarded: self.forwarded.read(),
            subscriptions_received: self.subscriptions_received.read(),
            subscriptions_forwarded: self.subscriptions_forwarded.read(),
            held: self.held.load(Relaxed),
            dropped: self.dropped.load(Relaxed),
            queued_bytes: self.queued.used() as u64,
            undelivered: self.undelivered.load(Relaxed),
            overflows: self.overflows.load(Relaxed),
            settings_served: self.settings_served.load(Relaxed),
        }
    }
}
