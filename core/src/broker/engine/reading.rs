//! Finds the subscribers that have stopped reading. Slow traffic takes hours to fill the system's
//! buffers, so nothing would wait in the broker.
//!
//! libzmq reads no PING while it is frozen or its own queue is full. But it aborts its program if
//! it finds one in its buffer after the connection has failed, and over ipc any close is a failure.
//! So a PING goes only over tcp, only behind slow traffic, and one at a time.

use super::connection::Connection;
use super::{Engine, Links, Now};
use crate::settings::Role;

const CHECK_SECONDS: f64 = 1.0;
/// A subscriber that has taken nothing for this long is stalled.
const STALLED_SECONDS: f64 = 10.0;
/// Faster traffic fills the buffers within that time.
const SLOW_BYTES_PER_SECOND: f64 = 1e6;

/// How things stood with a subscriber at the last check.
#[derive(Default)]
pub(super) struct Reading {
    checked_at: f64,
    passed_bytes: u64,
    unread_bytes: usize,
    is_stalled: bool,
}

impl<L: Links> Engine<L> {
    pub(super) fn check_readers(&mut self) {
        let now = self.now.uptime;
        // Heartbeats ask the same question.
        let may_ask = self.setup.heartbeat.is_none();
        let mut pinged = Vec::new();
        for (&id, peer) in &mut self.peers {
            let seconds = now - peer.reading.checked_at;
            if peer.role != Role::Subscriber || seconds < CHECK_SECONDS {
                continue;
            }
            let passed = peer.ledger.total.bytes - peer.reading.passed_bytes;
            peer.reading.checked_at = now;
            peer.reading.passed_bytes += passed;
            let is_doubted = peer.liveness.doubted_since.is_some();
            if may_ask && peer.address.is_none() && (passed > 0 || is_doubted) {
                follow_unread(peer, self.links.unread_bytes(id), passed > 0, now);
            } else if may_ask && passed > 0 && !is_doubted && peer.takes_commands {
                let is_slow = passed as f64 / seconds < SLOW_BYTES_PER_SECOND;
                if is_slow && peer.queued_bytes() == 0 {
                    pinged.push(id);
                }
            }
            let is_stalled = peer.stalled_since(self.now).is_some();
            self.reports.traffic_has_changed |= is_stalled != peer.reading.is_stalled;
            peer.reading.is_stalled = is_stalled;
        }
        for id in pinged {
            self.ping(id);
        }
    }
}

impl Connection {
    /// In seconds of uptime, if it is a subscriber that has taken nothing for long.
    pub(super) fn stalled_since(&self, now: Now) -> Option<f64> {
        let since = self.liveness.doubted_since?.max(self.liveness.drained_at);
        let is_reader = self.role == Role::Subscriber && !self.is_unanswering;
        (is_reader && now.uptime - since >= STALLED_SECONDS).then_some(since)
    }
}

/// If it reads nothing, what is unread grows with each message, and never shrinks.
fn follow_unread(peer: &mut Connection, unread: usize, has_traffic: bool, now: f64) {
    let earlier = std::mem::replace(&mut peer.reading.unread_bytes, unread);
    let has_kept_up = unread == earlier && has_traffic && !peer.is_blocked;
    if unread == 0 || unread < earlier || has_kept_up {
        peer.liveness.doubted_since = None;
    } else {
        peer.liveness.doubted_since.get_or_insert(now);
    }
}
