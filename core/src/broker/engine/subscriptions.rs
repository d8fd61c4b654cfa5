//! Subscribers join and leave, and publishers are told.

use super::{Departure, Engine, Links, PeerId};
use crate::broker::Count;
use crate::settings::Role;
use crate::topic::{Topic, Watch};

/// For the subscriptions of one peer, each of which counts as its bytes and this much more.
pub(super) const MAX_SUBSCRIPTION_BYTES: usize = 32 << 20;
const ENTRY_BYTES: usize = 128;
/// What may wait for a publisher, beyond subscribing to everything that is wanted and cancelling
/// it.
const MAX_UNREAD_BYTES: usize = 4 << 20;

impl<L: Links> Engine<L> {
    pub(super) fn on_subscription(
        &mut self,
        id: PeerId,
        is_on: bool,
        prefix: &[u8],
    ) -> Result<(), Departure> {
        let Some(peer) = self
            .peers
            .get_mut(&id)
            .filter(|peer| peer.role == Role::Subscriber)
        else {
            return Ok(());
        };
        self.meters
            .subscriptions_received
            .add(Count::one(1 + prefix.len()));
        self.reports.peers_have_changed = true;
        peer.listed_prefixes.take();
        let bytes = prefix.len() + ENTRY_BYTES;
        // As in libzmq, a second subscription to a prefix changes nothing.
        if is_on && !peer.prefixes.contains(prefix) {
            if peer.prefix_bytes + bytes > MAX_SUBSCRIPTION_BYTES {
                let mib = MAX_SUBSCRIPTION_BYTES >> 20;
                return Err(Departure::Dropped(format!(
                    "its subscriptions take more than {mib} MiB"
                )));
            }
            let topic = Topic::from(prefix);
            peer.prefix_bytes += bytes;
            peer.prefixes.insert(topic.clone());
            if self.routes.subscribe(topic, id) {
                self.want(true, prefix);
            }
        } else if !is_on && peer.prefixes.remove(prefix) {
            peer.prefix_bytes -= bytes;
            self.cancel(id, prefix);
        }
        Ok(())
    }

    pub(super) fn cancel(&mut self, id: PeerId, prefix: &[u8]) {
        if self.routes.cancel(prefix, id) {
            self.want(false, prefix);
        }
    }

    pub(super) fn watch(&mut self, watch: Watch) {
        let Some(tap) = &mut self.tap else { return };
        let earlier = tap.watch.replace(watch.clone());
        // In this order, what is watched before and after is never interrupted.
        for prefix in watch.wire_prefixes() {
            self.want(true, prefix.as_bytes());
        }
        for prefix in earlier.iter().flat_map(Watch::wire_prefixes) {
            self.want(false, prefix.as_bytes());
        }
    }

    /// Passes on the changes so far, all at once.
    pub(super) fn tell_publishers(&mut self) {
        let Some(changes) = self.demand.take_changes() else {
            return;
        };
        let limit = MAX_UNREAD_BYTES + 2 * self.demand.peak_bytes();
        for id in self.publishers.clone() {
            let Some(peer) = self.peers.get_mut(&id) else {
                continue;
            };
            if peer.queued_bytes() > limit {
                self.close(
                    id,
                    Departure::Dropped(
                        "it does not read the subscriptions that are sent to it".into(),
                    ),
                );
                continue;
            }
            let changes = changes[peer.demand_form() as usize].clone();
            if !changes.is_empty() {
                peer.outbox().add(changes, 0, self.now.uptime);
                self.write_later(id);
            }
        }
    }

    pub(super) fn greet_publisher(&mut self, id: PeerId) {
        // Those changes are part of the whole already.
        self.tell_publishers();
        if let Some(peer) = self.peers.get_mut(&id) {
            let whole = self.demand.whole(peer.demand_form());
            peer.outbox().add(whole, 0, self.now.uptime);
            self.publishers.insert(id);
        }
    }

    fn want(&mut self, is_on: bool, prefix: &[u8]) {
        if self.demand.change(is_on, prefix) {
            self.meters
                .subscriptions_forwarded
                .add(Count::one(1 + prefix.len()));
        }
    }
}
