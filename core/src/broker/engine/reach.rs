//! Peers whose computer answers nothing. They keep their connections, because an idle libzmq peer
//! would never learn that one was closed while it could not be reached.

use std::net::IpAddr;

use foldhash::{HashMap, HashSet};

use super::connection::Connection;
use super::{Departure, Engine, Links, PeerId};
use crate::settings::Role;

/// A publisher is pinged after this long with nothing from it, and has as long again to answer.
const QUIET_SECONDS: f64 = 10.0;

impl<L: Links> Engine<L> {
    /// These peers do not answer, and all others do.
    pub(in crate::broker) fn set_unanswering(&mut self, ids: &HashSet<PeerId>) {
        for (id, peer) in &mut self.peers {
            let is_unanswering = ids.contains(id);
            self.reports.peers_have_changed |= peer.is_unanswering != is_unanswering;
            peer.is_unanswering = is_unanswering;
        }
    }

    /// For systems that do not tell of unanswered keep-alive probes: pings the quiet publishers,
    /// and returns who does not answer. A subscriber reads no PING while its own queue is full, so
    /// it goes by the publishers of its computer.
    pub(in crate::broker) fn ping_quiet_publishers(&mut self) -> HashSet<PeerId> {
        let now = self.now.uptime;
        let mut unanswering = HashSet::default();
        let mut host_answers: HashMap<IpAddr, bool> = HashMap::default();
        let mut quiet = Vec::new();
        for (&id, peer) in &self.peers {
            let Some(host) = pingable_host(peer) else {
                continue;
            };
            match peer.liveness.doubted_since {
                Some(since) if now - since >= QUIET_SECONDS => _ = unanswering.insert(id),
                None if now - peer.liveness.heard_at >= QUIET_SECONDS => quiet.push(id),
                _ => {}
            }
            *host_answers.entry(host).or_default() |= !unanswering.contains(&id);
        }
        for id in quiet {
            self.ping(id);
        }
        for (&id, peer) in &self.peers {
            let answers = peer.address.and_then(|at| host_answers.get(&at.ip()));
            if answers == Some(&false) && now - peer.liveness.heard_at >= 2.0 * QUIET_SECONDS {
                unanswering.insert(id);
            }
        }
        unanswering
    }

    /// Frees a file for a newcomer. Returns whether there was a peer to give way.
    pub(in crate::broker) fn shed_unanswering(&mut self) -> bool {
        let unanswering = self.peers.iter().filter(|(_, peer)| peer.is_unanswering);
        let longest_silent = unanswering
            .min_by(|(_, a), (_, b)| a.liveness.heard_at.total_cmp(&b.liveness.heard_at));
        let Some((&id, _)) = longest_silent else {
            return false;
        };
        let reason = "its computer does not answer, and the limit on open files is reached";
        self.close(id, Departure::Dropped(reason.into()));
        true
    }
}

fn pingable_host(peer: &Connection) -> Option<IpAddr> {
    let host = peer.address?.ip();
    (peer.role == Role::Publisher && peer.takes_commands && !host.is_loopback()).then_some(host)
}
