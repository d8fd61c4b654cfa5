//! One bound for the unfinished messages of all peers. A sender that finds no room is not read
//! until there is some, so it loses nothing.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::buffer::READ_BYTES;
use super::{Departure, Engine, Links, PeerId};

/// A sender that has stopped in the middle of a message for this long gives way to one that waits.
const STALLED_SECONDS: f64 = 3.0;

/// Messages that fit in one read are not counted, and never wait.
#[derive(Default)]
pub(super) struct Intake {
    /// What each sender's message takes by the end of the frame that it is sending.
    claims: HashMap<PeerId, usize>,
    total: usize,
    /// The one sender that may pass the bound, since all the others wait for each other.
    favoured: Option<PeerId>,
    waiting: BTreeSet<PeerId>,
}

impl Intake {
    /// Returns whether the claim is granted.
    fn claim(&mut self, id: PeerId, bytes: usize, bound: usize) -> bool {
        let own = self.claims.get(&id).copied().unwrap_or(0);
        if bytes <= own {
            return true;
        }
        let total = self.total - own + bytes;
        if total > bound {
            let mut others = self.claims.keys().filter(|other| **other != id);
            if self.favoured.is_none() && others.all(|other| self.waiting.contains(other)) {
                self.favoured = Some(id);
            }
            if self.favoured != Some(id) {
                return false;
            }
        }
        self.claims.insert(id, bytes);
        self.total = total;
        true
    }
}

impl<L: Links> Engine<L> {
    /// Whether there is room to read on. If not, the peer is read again once there may be.
    pub(super) fn claim_intake(&mut self, id: PeerId) -> bool {
        let bytes = self.peers.get(&id).map_or(0, |it| it.input.needed_bytes());
        if bytes <= READ_BYTES {
            return true;
        }
        let bound = self.setup.max_queue_bytes;
        let follows_oversize = bytes > bound && self.allowances.has_oversize();
        let is_granted = !follows_oversize && self.intake.claim(id, bytes, bound);
        if is_granted {
            self.intake.waiting.remove(&id);
        } else {
            self.intake.waiting.insert(id);
        }
        is_granted
    }

    /// The peer's message is finished, or the peer has gone.
    pub(super) fn release_intake(&mut self, id: PeerId) {
        self.intake.waiting.remove(&id);
        self.intake.favoured.take_if(|favoured| *favoured == id);
        if let Some(bytes) = self.intake.claims.remove(&id) {
            self.intake.total -= bytes;
            self.wake_waiting_senders();
        }
    }

    pub(super) fn wake_waiting_senders(&mut self) {
        for id in self.intake.waiting.clone() {
            self.on_readable(id);
        }
    }

    pub(super) fn shed_stalled_senders(&mut self) {
        if self.intake.waiting.is_empty() {
            return;
        }
        // The silence of a sender that is not read is not its own.
        for id in &self.intake.waiting {
            if let Some(peer) = self.peers.get_mut(id) {
                peer.liveness.hear(self.now.uptime);
            }
        }
        let is_stalled = |id: &&PeerId| {
            let heard_at = self.peers.get(id).map(|peer| peer.liveness.heard_at);
            heard_at.is_some_and(|at| self.now.uptime - at > STALLED_SECONDS)
        };
        let stalled = self.intake.claims.keys().filter(is_stalled);
        if let Some(&id) = stalled.max_by_key(|id| self.intake.claims[id]) {
            let reason = "it has stopped in the middle of a large message, and others are waiting to send theirs";
            self.close(id, Departure::Dropped(reason.into()));
        }
    }
}
