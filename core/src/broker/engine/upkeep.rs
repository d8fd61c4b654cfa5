//! What the engine does as time passes: heartbeats, bounds and reports.

use std::time::Duration;

use super::connection::Connection;
use super::{Departure, Engine, Links, PeerId};
use crate::broker::Refusal;
use crate::broker::report::Report;
use crate::settings::Heartbeat;
use crate::topic;
use crate::wire::{self, Encoding};
use crate::zmtp::codec::{self, Codec};

/// How often the peers are looked at, unless heartbeats need more.
const TICK_SECONDS: f64 = 0.2;
const GREETING_SECONDS: f64 = 0.1;
const HANDSHAKE_SECONDS: f64 = 30.0;
/// For the peers' counters, and for the table of subscriptions.
const REPORT_SECONDS: f64 = 1.0;

/// What the supervisor has yet to be told.
#[derive(Default)]
pub(super) struct Reports {
    /// Somebody has come or gone, or has another topic.
    pub peers_have_changed: bool,
    pub traffic_has_changed: bool,
    traffic_due: f64,
    table_due: f64,
}

impl<L: Links> Engine<L> {
    /// Returns the seconds until the next tick.
    pub(super) fn tick(&mut self) -> f64 {
        self.shed_stalled_senders();
        self.check_liveness();
        self.check_readers();
        self.greet_those_who_wait();
        self.shed_stalled_holders();
        self.shed_overflow();
        self.report_peers();
        self.overhearing.report_copies(&self.reporter, self.now);
        let has_publishers = !self.publishers.is_empty();
        self.overhearing
            .report_beats(has_publishers, &self.reporter, self.now);
        self.publish_table();
        self.pool.trim();
        let periods = self
            .setup
            .heartbeat
            .map(|it| it.interval.min(it.timeout).as_secs_f64() / 2.0);
        periods.unwrap_or(TICK_SECONDS).clamp(0.01, TICK_SECONDS)
    }

    pub(super) fn ping(&mut self, id: PeerId) {
        let Some(peer) = self.peers.get_mut(&id) else {
            return;
        };
        peer.liveness.pinged_at = self.now.uptime;
        peer.liveness.doubted_since.get_or_insert(self.now.uptime);
        let time_to_live = self.setup.heartbeat.map(|it| it.time_to_live);
        let mut ping = Vec::new();
        codec::put_ping(&mut ping, time_to_live.unwrap_or_default());
        peer.outbox().copy(&ping, 0, self.now.uptime);
        self.write_later(id);
    }

    /// A peer may want our part of the handshake before it goes on with its own.
    fn greet_those_who_wait(&mut self) {
        let waiting = self.peers.iter().filter(|(_, peer)| {
            !peer.withheld.is_empty() && self.now.uptime - peer.since.uptime >= GREETING_SECONDS
        });
        for id in Vec::from_iter(waiting.map(|(&id, _)| id)) {
            self.send_withheld(id);
        }
    }

    fn check_liveness(&mut self) {
        let now = self.now;
        let heartbeat = self.setup.heartbeat;
        let (mut gone, mut pinged): (Vec<(PeerId, Departure)>, Vec<PeerId>) = Default::default();
        for (&id, peer) in &self.peers {
            self.reports.traffic_has_changed |= peer.queued_bytes() > 0;
            if !peer.is_ready && now.uptime - peer.since.uptime > HANDSHAKE_SECONDS {
                let refusal = Refusal::new(
                    peer.address.map(|it| it.ip()),
                    "It did not finish its handshake",
                    now.unix,
                );
                gone.push((id, Departure::Refused(refusal)));
            } else if has_missed_heartbeat(peer, heartbeat, now.uptime) {
                gone.push((id, Departure::Dropped("it has missed its heartbeat".into())));
            } else if let Some(heartbeat) = heartbeat
                && peer.takes_commands
                && now.uptime - peer.liveness.pinged_at >= heartbeat.interval.as_secs_f64()
            {
                pinged.push(id);
            }
        }
        for id in pinged {
            self.ping(id);
        }
        for (id, departure) in gone {
            self.close(id, departure);
        }
    }

    pub(super) fn report_peers_now(&mut self) {
        self.reports.traffic_due = self.now.uptime;
        self.report_peers();
        self.overhearing.report_copies(&self.reporter, self.now);
    }

    fn report_peers(&mut self) {
        let reports = &mut self.reports;
        let now = self.now;
        if reports.peers_have_changed
            || (reports.traffic_has_changed && now.uptime >= reports.traffic_due)
        {
            let ready = self
                .peers
                .iter()
                .filter(|(_, peer)| peer.is_ready && !peer.is_administrator);
            let peers = ready.map(|(&id, peer)| peer.describe(id, now)).collect();
            if self.reporter.send(Report::Peers {
                peers,
                have_changed: reports.peers_have_changed,
            }) {
                // A queue that is reported must also be reported when it has gone.
                reports.traffic_has_changed =
                    self.peers.values().any(|peer| peer.queued_bytes() > 0);
                reports.peers_have_changed = false;
                reports.traffic_due = now.uptime + REPORT_SECONDS - TICK_SECONDS / 2.0;
            }
        }
    }

    fn publish_table(&mut self) {
        if self.setup.has_subscription_table && self.now.uptime >= self.reports.table_due {
            self.reports.table_due = (self.reports.table_due + REPORT_SECONDS)
                .max(self.now.uptime + REPORT_SECONDS / 2.0);
            let table = wire::encode(
                topic::SUBSCRIPTIONS.as_bytes(),
                &self.routes.table(),
                Encoding::PlainJson,
            );
            if let (Ok(frames), None) = (table, &self.pause) {
                self.publish(&frames);
            }
        }
    }
}

fn has_missed_heartbeat(peer: &Connection, heartbeat: Option<Heartbeat>, now: f64) -> bool {
    let is_past = |since: f64, limit: Duration| now - since > limit.as_secs_f64();
    // Nothing is read from a peer whose codec is away.
    let Some(asked) = peer.codec.as_ref().map(Codec::time_to_live) else {
        return false;
    };
    let liveness = &peer.liveness;
    // A PING waits behind the peer's queue, so taking bytes from that is a sign of life too.
    let unanswered = liveness.doubted_since.zip(heartbeat);
    unanswered.is_some_and(|(since, it)| is_past(since.max(liveness.drained_at), it.timeout))
        || asked.is_some_and(|limit| is_past(liveness.heard_at.max(liveness.drained_at), limit))
}
