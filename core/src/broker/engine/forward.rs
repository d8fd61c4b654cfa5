//! Passes a batch of messages to the subscribers. The work for each of them is by the topic, not by
//! the message.

use std::io::IoSlice;
use std::sync::atomic::Ordering::Relaxed;

use super::backlog::{LaneId, Run};
use super::buffer::Buffer;
use super::overhearing::is_overheard;
use super::pause::PauseBuffer;
use super::scan::{Scanned, Span};
use super::{Engine, Links, PeerId};
use crate::broker::{Count, Level};
use crate::topic;
use crate::zmtp::frame;

/// While other publishers wait, a smaller batch is written together with theirs.
const GATHERED_BYTES: usize = 16 << 10;

/// Where the messages of a batch go.
#[derive(Default)]
struct Routed {
    topics: Vec<RoutedTopic>,
    /// For each span, its place in `topics`.
    spans: Vec<usize>,
    subscribers: Vec<PeerId>,
}

struct RoutedTopic {
    route: usize,
    count: Count,
    /// Of its messages on the wire.
    length: usize,
}

impl<L: Links> Engine<L> {
    /// The batch has whole messages only. It has no publisher if the broker has made it.
    pub(super) fn on_messages(&mut self, publisher: Option<PeerId>, batch: Buffer, spans: &[Span]) {
        if let Some(id) = publisher {
            self.count_received(id, batch.bytes(), spans);
        }
        self.show_own_taps(publisher, batch.bytes(), spans);
        if self.pause.is_some() {
            return self.hold(publisher, batch.bytes(), spans);
        }
        if let Some(tap) = &mut self.tap {
            tap.see(publisher, batch.bytes(), spans, self.now.unix);
        }
        let length = batch.bytes().len();
        let routed = self.route(batch.bytes(), spans);
        let may_wait = length < GATHERED_BYTES && !self.readable.is_empty();
        let begun = if may_wait {
            Vec::new()
        } else {
            self.write_at_once(batch.bytes(), &routed.subscribers)
        };
        self.queue(batch, spans, &routed);
        for (id, written) in begun {
            self.skip(id, written);
        }
        self.allow_for_oversize(length);
        self.shed_overflow();
    }

    pub(super) fn publish(&mut self, frames: &[Vec<u8>]) {
        let mut bytes = Vec::new();
        frame::put_message(&mut bytes, frames);
        let topic = frames.first().map_or(&[][..], Vec::as_slice);
        if topic == topic::CONTROL.as_bytes() {
            self.overhearing.copy(None, &bytes, 1, self.now);
            self.overhearing.report_copies(&self.reporter, self.now);
        } else if topic != topic::SUBSCRIPTIONS.as_bytes() {
            self.overhearing.beat(None, topic, self.now);
        }
        let spans = Scanned::of(&mut bytes).spans;
        self.on_messages(None, bytes.into(), &spans);
    }

    /// The message goes ahead of their backlog.
    pub(super) fn send_to(&mut self, subscribers: &[PeerId], frames: &[Vec<u8>]) {
        let mut bytes = Vec::new();
        frame::put_message(&mut bytes, frames);
        let topic = frames.first().map_or(&[][..], Vec::as_slice);
        let count = Count::one(frames.iter().map(Vec::len).sum());
        for &id in subscribers {
            if let Some(peer) = self.peers.get_mut(&id) {
                peer.ledger.add_passed(topic, count);
                peer.outbox().copy(&bytes, 1, self.now.uptime);
                self.write_later(id);
            }
        }
        self.reports.traffic_has_changed = true;
    }

    pub(super) fn pause(&mut self) {
        if self.pause.is_none() {
            self.pause = Some(PauseBuffer::default());
            self.demand.set_paused(true);
        }
    }

    pub(super) fn resume(&mut self) {
        let Some(pause) = self.pause.take() else {
            return;
        };
        self.demand.set_paused(false);
        if pause.refused() > 0 {
            let text = format!(
                "{} messages did not fit in the pause, and were lost",
                pause.refused()
            );
            self.reporter.log(Level::Error, text);
        }
        let before = self.backlog.bytes();
        for mut block in pause.into_blocks() {
            if let Some(tap) = &mut self.tap {
                for origin in block.origins {
                    let bytes = &mut block.bytes[origin.range];
                    let spans = Scanned::of(bytes).spans;
                    tap.see(origin.publisher, bytes, &spans, origin.arrived_at);
                }
                tap.deliver(self.now.uptime);
            }
            // Nothing is written here, so that the subscribers take turns with everybody else.
            let spans = Scanned::of(&mut block.bytes).spans;
            let routed = self.route(&block.bytes, &spans);
            self.queue(block.bytes.into(), &spans, &routed);
        }
        self.meters.held.store(0, Relaxed);
        self.allow_for_release(self.backlog.bytes().saturating_sub(before));
    }

    fn count_received(&mut self, id: PeerId, bytes: &[u8], spans: &[Span]) {
        let Some(peer) = self.peers.get_mut(&id) else {
            return;
        };
        let mut total = Count::default();
        for span in spans {
            let name = &bytes[span.topic.clone()];
            let messages = &bytes[span.range.clone()];
            total += span.count;
            let noted = peer
                .ledger
                .add_published(name, span.count, messages, self.now);
            self.reports.peers_have_changed |= noted.is_new_topic;
            if is_overheard(name) {
                self.overhearing
                    .copy(Some(id), messages, span.count.messages, self.now);
                if name == topic::CONTROL.as_bytes() || name == topic::INFO.as_bytes() {
                    self.overhearing.hurry(&self.reporter, self.now);
                }
            } else if noted.is_beat {
                self.overhearing.beat(Some(id), name, self.now);
                if self.now.uptime >= peer.sample_due {
                    peer.sample_due = self.overhearing.sample(id, messages, self.now);
                }
            }
        }
        self.meters.received.add(total);
        self.reports.traffic_has_changed = true;
    }

    fn hold(&mut self, publisher: Option<PeerId>, bytes: &[u8], spans: &[Span]) {
        let Some(pause) = &mut self.pause else { return };
        let limit = self.setup.max_queue_bytes;
        let was_full = pause.refused() > 0;
        let messages = spans.iter().map(|span| span.count.messages).sum();
        let refused = pause.push(bytes, messages, publisher, self.now.unix, limit);
        self.meters.held.fetch_add(messages - refused, Relaxed);
        self.meters.dropped.fetch_add(refused, Relaxed);
        if let Some(peer) = publisher.and_then(|id| self.peers.get_mut(&id)) {
            peer.ledger.dropped += refused;
        }
        if refused > 0 && !was_full {
            let text = format!(
                "The pause has filled {} MiB: newer messages are being lost",
                limit >> 20
            );
            self.reporter.log(Level::Error, text);
        }
    }

    /// Finds and counts each subscriber's part of the batch.
    fn route(&mut self, bytes: &[u8], spans: &[Span]) -> Routed {
        self.routes.limit_cache();
        let mut routed = Routed::default();
        for span in spans {
            let route = self.routes.find(&bytes[span.topic.clone()]);
            let place = &mut self.routes.get_mut(route).place_in_batch;
            let place = *place.get_or_insert_with(|| {
                routed.topics.push(RoutedTopic {
                    route,
                    count: Count::default(),
                    length: 0,
                });
                routed.topics.len() - 1
            });
            routed.topics[place].count += span.count;
            routed.topics[place].length += span.range.len();
            routed.spans.push(place);
        }
        for topic in &routed.topics {
            let route = self.routes.get_mut(topic.route);
            route.place_in_batch = None;
            self.meters.forwarded.add(topic.count);
            for id in route.subscribers.iter() {
                let Some(peer) = self.peers.get_mut(id) else {
                    continue;
                };
                if peer.owed_of_batch == 0 {
                    routed.subscribers.push(*id);
                }
                peer.owed_of_batch += topic.length;
                peer.ledger.add_passed(route.topic.as_bytes(), topic.count);
            }
        }
        self.reports.traffic_has_changed = true;
        routed
    }

    /// Writes straight from the batch to those who get all of it, and for whom nothing waits.
    /// Returns those whose socket took only a part, with its length.
    fn write_at_once(&mut self, bytes: &[u8], subscribers: &[PeerId]) -> Vec<(PeerId, usize)> {
        let mut begun = Vec::new();
        for &id in subscribers {
            let Some(peer) = self.peers.get_mut(&id) else {
                continue;
            };
            let is_free = !peer.is_blocked && peer.queued_bytes() == 0 && peer.unsealed.is_none();
            if !is_free || peer.owed_of_batch < bytes.len() {
                continue;
            }
            let written = self.links.write(id, &[IoSlice::new(bytes)]);
            if written == bytes.len() {
                peer.owed_of_batch = 0;
            } else {
                peer.is_blocked = true;
                begun.push((id, written));
            }
        }
        begun
    }

    /// Puts in the backlog what any subscriber is still owed of the batch.
    fn queue(&mut self, batch: Buffer, spans: &[Span], routed: &Routed) {
        let lanes = Vec::from_iter(routed.topics.iter().map(|topic| self.join_lane(topic)));
        let mut runs: Vec<Run> = Vec::new();
        for (span, &place) in spans.iter().zip(&routed.spans) {
            let Some(lane) = lanes[place] else { continue };
            match runs.last_mut() {
                Some(last) if last.lane == lane && last.range.end == span.range.start => {
                    last.range.end = span.range.end;
                    last.messages += span.count.messages;
                }
                _ => runs.push(Run {
                    lane,
                    range: span.range.clone(),
                    messages: span.count.messages,
                }),
            }
        }
        if runs.is_empty() {
            return;
        }
        self.backlog.add(batch, &runs, self.now.uptime);
        for &id in &routed.subscribers {
            if let Some(peer) = self.peers.get_mut(&id)
                && std::mem::take(&mut peer.owed_of_batch) > 0
            {
                self.write_later(id);
            }
        }
    }

    /// There is no lane if nobody is owed the topic's messages.
    fn join_lane(&mut self, topic: &RoutedTopic) -> Option<LaneId> {
        let audience = &self.routes.get_mut(topic.route).subscribers;
        let coming = Count {
            messages: topic.count.messages,
            bytes: topic.length as u64,
        };
        let mut lane = None;
        for id in audience.iter() {
            if let Some(peer) = self.peers.get_mut(id)
                && peer.owed_of_batch > 0
            {
                let lane = *lane.get_or_insert_with(|| self.backlog.lane_for(audience));
                self.backlog.join(lane, *id, &mut peer.cursor, coming);
            }
        }
        lane
    }

    /// Drops the first bytes that wait for a subscriber, because its socket has taken them.
    fn skip(&mut self, id: PeerId, mut bytes: usize) {
        let Some(peer) = self.peers.get_mut(&id) else {
            return;
        };
        while peer.wire.is_empty() && peer.cursor.owed.bytes > 0 {
            self.backlog.take(id, &mut peer.cursor, &mut peer.wire);
            let skipped = bytes.min(peer.wire.bytes());
            peer.wire.advance(skipped);
            bytes -= skipped;
        }
    }
}
