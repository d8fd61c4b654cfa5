//! Keeps the backlog within its bound, and makes the two exceptions to that.

use super::{Departure, Engine, Links};
use crate::settings::Role;

/// How long subscribers have to catch up after a pause.
const CATCH_UP_SECONDS: f64 = 30.0;
/// How long they have for a message that is larger than the bound.
const OVERSIZE_SECONDS: f64 = 5.0;

/// Room beyond the bound.
#[derive(Default)]
pub(super) struct Allowances {
    release: Option<Allowance>,
    oversize: Option<Allowance>,
}

#[derive(Clone, Copy)]
struct Allowance {
    bytes: usize,
    until: f64,
}

impl Allowances {
    pub(super) fn has_oversize(&self) -> bool {
        self.oversize.is_some()
    }

    fn bytes(&self) -> usize {
        let allowances = self.release.iter().chain(&self.oversize);
        allowances.map(|it| it.bytes).sum()
    }
}

impl<L: Links> Engine<L> {
    /// For what a pause has added to the backlog.
    pub(super) fn allow_for_release(&mut self, bytes: usize) {
        // Subscribers may still be catching up with the pause before.
        let earlier = self.allowances.release.map_or(0, |it| it.bytes);
        self.allowances.release = Some(Allowance {
            bytes: (earlier + bytes).min(self.setup.max_queue_bytes.saturating_mul(2)),
            until: self.now.uptime + CATCH_UP_SECONDS,
        });
    }

    /// For a batch of that length, which has just been queued.
    pub(super) fn allow_for_oversize(&mut self, length: usize) {
        if length > self.setup.max_queue_bytes {
            self.allowances.oversize = Some(Allowance {
                bytes: length,
                until: self.now.uptime + OVERSIZE_SECONDS,
            });
        }
    }

    /// An allowance ends at its time, and shrinks as subscribers take what it was for.
    pub(super) fn end_allowances(&mut self) {
        let now = self.now.uptime;
        let used = self.backlog.bytes();
        self.allowances.release.take_if(|it| now >= it.until);
        if let Some(release) = &mut self.allowances.release {
            release.bytes = release.bytes.min(used);
        }
        let has_left = used <= self.setup.max_queue_bytes;
        let oversize = &mut self.allowances.oversize;
        if oversize.take_if(|it| has_left || now >= it.until).is_some() {
            self.shed_overflow();
            self.wake_waiting_senders();
        }
    }

    /// Past the bound, subscribers that do not answer go first, and then the one that is owed most.
    pub(super) fn shed_overflow(&mut self) {
        let bound = self.setup.max_queue_bytes;
        while self.backlog.bytes() > bound.saturating_add(self.allowances.bytes()) {
            let worst = self
                .peers
                .iter()
                .filter(|(_, peer)| peer.role == Role::Subscriber && peer.queued_bytes() > 0)
                .max_by_key(|(_, peer)| {
                    // Cutting one that is owed little would lose its messages for no gain.
                    let is_lost = peer.is_unanswering && peer.queued_bytes() > bound / 8;
                    (is_lost, peer.queued_bytes())
                });
            let Some((&id, _)) = worst else { return };
            self.close(id, Departure::Overflow);
        }
    }
}
