//! Passes a batch of messages to the subscribers. The work is by the run, not by the message.

use std::io::IoSlice;
use std::sync::atomic::Ordering::Relaxed;

use super::buffer::Buffer;
use super::pause::PauseBuffer;
use super::queue::SHARED_BYTES;
use super::scan::{Scanned, Span};
use super::send::MAX_SLICES;
use super::{Engine, Links, PeerId, frame};
use crate::broker::report::{Report, Reporter};
use crate::broker::{Count, Level};
use crate::topic;
use crate::wire::Message;

/// These say who a publisher is, and what agents are doing.
const OVERHEARD: [&str; 4] = [
    topic::AGENT_EVENT,
    topic::CLOCKSYNC,
    topic::CONTROL,
    topic::LOGGER_STATUS,
];
/// Longer messages on the overheard topics are not copied.
const MAX_OVERHEARD_BYTES: usize = 64 << 10;
/// While other publishers wait, a smaller batch is written together with theirs.
const GATHERED_BYTES: usize = 16 << 10;
/// Shorter runs cost less to copy together than to write one by one.
const SHORT_RUN_BYTES: usize = 1024;
/// How long subscribers have to catch up after a pause.
const CATCH_UP_SECONDS: f64 = 30.0;

impl<L: Links> Engine<L> {
    /// The batch has whole messages only. It has no publisher if the broker has made it.
    pub(super) fn on_messages(&mut self, publisher: Option<PeerId>, batch: Buffer, spans: &[Span]) {
        if let Some(id) = publisher {
            self.count_received(id, batch.bytes(), spans);
        }
        if self.pause.is_some() {
            return self.hold(publisher, batch.bytes(), spans);
        }
        if let Some(tap) = &mut self.tap {
            tap.see(publisher, batch.bytes(), spans, self.now.unix);
        }
        self.forward(batch, spans);
        self.shed_overflow();
    }

    pub(super) fn publish(&mut self, frames: &[Vec<u8>]) {
        let mut bytes = Vec::new();
        frame::put_message(&mut bytes, frames);
        if frames
            .first()
            .is_some_and(|topic| topic == topic::CONTROL.as_bytes())
        {
            overhear(&self.reporter, None, &bytes, self.now.unix);
        }
        let spans = Scanned::of(&mut bytes).spans;
        self.on_messages(None, bytes.into(), &spans);
    }

    pub(super) fn pause(&mut self) {
        self.pause.get_or_insert_with(PauseBuffer::default);
    }

    pub(super) fn resume(&mut self) {
        let Some(pause) = self.pause.take() else {
            return;
        };
        if pause.refused() > 0 {
            let text = format!(
                "{} messages did not fit in the pause, and were lost",
                pause.refused()
            );
            self.reporter.log(Level::Error, text);
        }
        let before = self.memory.used();
        for mut block in pause.into_blocks() {
            if let Some(tap) = &mut self.tap {
                for (range, publisher, arrived_at) in block.origins {
                    let bytes = &mut block.bytes[range];
                    let spans = Scanned::of(bytes).spans;
                    tap.see(publisher, bytes, &spans, arrived_at);
                }
                tap.deliver(self.now.uptime);
            }
            let spans = Scanned::of(&mut block.bytes).spans;
            self.forward(block.bytes.into(), &spans);
        }
        self.meters.held.store(0, Relaxed);
        // Subscribers may still be catching up with the pause before.
        let earlier = self.allowance.map_or(0, |(bytes, _)| bytes);
        let bytes = (earlier + self.memory.used().saturating_sub(before))
            .min(self.setup.max_queue_bytes.saturating_mul(2));
        self.allowance = Some((bytes, self.now.uptime + CATCH_UP_SECONDS));
    }

    fn count_received(&mut self, id: PeerId, bytes: &[u8], spans: &[Span]) {
        let Some(peer) = self.peers.get_mut(&id) else {
            return;
        };
        let mut total = Count::default();
        for span in spans {
            let name = &bytes[span.topic.clone()];
            total += span.count;
            self.reports.peers_have_changed |= peer.ledger.add_published(
                name,
                span.count,
                &bytes[span.range.clone()],
                self.now.uptime,
            );
            if OVERHEARD.iter().any(|it| it.as_bytes() == name) {
                overhear(
                    &self.reporter,
                    Some(id),
                    &bytes[span.range.clone()],
                    self.now.unix,
                );
            }
        }
        self.meters.received.add(total);
        self.reports.traffic_has_changed = true;
    }

    fn hold(&mut self, publisher: Option<PeerId>, bytes: &[u8], spans: &[Span]) {
        let Some(pause) = &mut self.pause else { return };
        let (limit, was_full) = (self.setup.max_queue_bytes, pause.refused() > 0);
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

    fn forward(&mut self, batch: Buffer, spans: &[Span]) {
        let subscribers = self.route(batch.bytes(), spans);
        let may_wait = batch.bytes().len() < GATHERED_BYTES && !self.readable.is_empty();
        // Each subscriber that is still owed something, and how much it has taken.
        let mut owed: Vec<(PeerId, usize)> = Vec::new();
        for id in subscribers {
            let written = if may_wait {
                Some(0)
            } else {
                self.write_runs(id, batch.bytes())
            };
            owed.extend(written.map(|written| (id, written)));
        }
        if !owed.is_empty() {
            self.queue_runs(&owed, batch);
        }
    }

    /// Gives each subscriber its runs, and returns those that have any.
    fn route(&mut self, bytes: &[u8], spans: &[Span]) -> Vec<PeerId> {
        self.routes.limit_cache();
        let (mut subscribers, mut places, mut total) = (Vec::new(), Vec::new(), Count::default());
        for span in spans {
            let place = self.routes.find(&bytes[span.topic.clone()]);
            let route = self.routes.get_mut(place);
            if route.in_batch.messages == 0 {
                places.push(place);
            }
            route.in_batch += span.count;
            total += span.count;
            for id in &route.subscribers {
                let Some(peer) = self.peers.get_mut(id) else {
                    continue;
                };
                match peer.runs.last_mut() {
                    Some((run, messages)) if run.end == span.range.start => {
                        (run.end, *messages) = (span.range.end, *messages + span.count.messages);
                    }
                    last => {
                        subscribers.extend(last.is_none().then_some(id));
                        peer.runs.push((span.range.clone(), span.count.messages));
                    }
                }
            }
        }
        for place in places {
            let route = self.routes.get_mut(place);
            let count = std::mem::take(&mut route.in_batch);
            for id in &route.subscribers {
                if let Some(peer) = self.peers.get_mut(id) {
                    peer.ledger.add(route.topic.as_bytes(), count);
                }
            }
        }
        self.meters.forwarded.add(total);
        self.reports.traffic_has_changed = true;
        subscribers
    }

    /// Writes a subscriber's runs straight from the batch, if it can. Unless that was all of them,
    /// it returns how many bytes were taken.
    fn write_runs(&mut self, id: PeerId, bytes: &[u8]) -> Option<usize> {
        let peer = self.peers.get_mut(&id)?;
        let total: usize = peer.runs.iter().map(|(run, _)| run.len()).sum();
        let is_scattered = peer.runs.len() > MAX_SLICES.min(1 + total / SHORT_RUN_BYTES);
        if peer.is_blocked || !peer.wire.is_empty() || peer.unsealed.is_some() || is_scattered {
            return Some(0);
        }
        let slices: Vec<IoSlice<'_>> = peer
            .runs
            .iter()
            .map(|(run, _)| IoSlice::new(&bytes[run.clone()]))
            .collect();
        let written = self.links.write(id, &slices);
        peer.is_blocked = written < total;
        if !peer.is_blocked {
            peer.runs.clear();
        }
        peer.is_blocked.then_some(written)
    }

    fn queue_runs(&mut self, owed: &[(PeerId, usize)], batch: Buffer) {
        let length = batch.bytes().len();
        // A subscriber that needs little of the batch gets a copy, so that it does not hold the
        // rest.
        let needs_much = |runs: &[(std::ops::Range<usize>, u64)]| {
            let total: usize = runs.iter().map(|(run, _)| run.len()).sum();
            total >= SHARED_BYTES.max(length / 4) && total >= runs.len() * SHORT_RUN_BYTES
        };
        let is_worth_sharing = length >= GATHERED_BYTES
            || owed
                .iter()
                .any(|(id, _)| self.peers.get(id).is_some_and(|it| it.is_blocked));
        let is_shared = is_worth_sharing
            && owed
                .iter()
                .any(|(id, _)| self.peers.get(id).is_some_and(|it| needs_much(&it.runs)));
        let fits = 2 * length >= batch.capacity();
        let bytes = self.memory.share(if is_shared && !fits {
            batch.bytes().to_vec().into()
        } else {
            batch
        });
        for &(id, written) in owed {
            let Some(peer) = self.peers.get_mut(&id) else {
                continue;
            };
            let runs = std::mem::take(&mut peer.runs);
            let shares = is_shared && needs_much(&runs);
            for (run, messages) in runs {
                if shares {
                    peer.outbox()
                        .share(bytes.slice(run), messages, self.now.uptime);
                } else {
                    peer.outbox().copy(&bytes[run], messages, self.now.uptime);
                }
            }
            if written > 0 {
                peer.wire.advance(written);
            }
            self.write_later(id);
        }
    }
}

/// Copies the latest of these messages for the supervisor.
fn overhear(reporter: &Reporter, peer: Option<PeerId>, messages: &[u8], now: f64) {
    if let Some(latest) = frame::messages(messages)
        .last()
        .filter(|it| it.len() <= MAX_OVERHEARD_BYTES)
    {
        let frames: Vec<&[u8]> = frame::frames(latest).map(|(_, body)| body).collect();
        reporter.send(Report::Overheard {
            peer,
            message: Message::new(now, &frames),
        });
    }
}
