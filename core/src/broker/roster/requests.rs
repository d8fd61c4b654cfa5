//! Requests for the settings, and those that no connection has followed.

use std::collections::{BTreeMap, HashSet};

use super::instance::{Instance, SLACK_SECONDS};
use super::matching::Basis;
use super::{InstanceId, Roster};
use crate::broker::report::Fetch;
use crate::health::{ADMINISTRATOR, AgentState, BOARD_VERSION, Peer, Request, is_tool};
use crate::settings::{Role, near_miss};

/// A request for a name with no section is a problem within this time after it.
const UNANSWERED_SECONDS: std::ops::Range<f64> = 1.5..3600.0;
/// An agent with a section has this long to connect. If it does not, that is shown for the second.
const CONNECTING_SECONDS: f64 = 10.0;
const FAILED_SECONDS: f64 = 600.0;
const MAX_REQUESTS: usize = 100;

impl Roster {
    pub(in crate::broker) fn note_fetch(&mut self, fetch: &Fetch) {
        if fetch.agent == ADMINISTRATOR {
            return;
        }
        let address = self.remote(fetch.host);
        let at = self.clock.of_unix(fetch.at);
        let mut instance = Instance::fetching(&fetch.agent, address, at, &fetch.settings);
        instance.version.clone_from(&fetch.version);
        instance.is_board = fetch.has_old_protocol && fetch.version == BOARD_VERSION;
        // One that is started again each second would otherwise never be late.
        let mut latest_first = self.instances.values().rev();
        if let Some(earlier) =
            latest_first.find(|it| it.name == fetch.agent && it.address == address)
            && !earlier.has_connected
            && !earlier.may_have_connected
            && at - earlier.at < CONNECTING_SECONDS
        {
            instance.first_asked_at = earlier.first_asked_at;
        }
        let id = self.add(instance);
        self.askers.insert(fetch.peer, id);
    }

    /// The latest request of each agent that no connection has followed.
    pub(in crate::broker) fn unanswered_requests(&self, now: f64) -> Vec<Request> {
        let mut latest = BTreeMap::new();
        for (&id, instance) in &self.instances {
            latest.insert((&instance.name, instance.address), (id, instance));
        }
        let is_corrected = |wrong: &Instance| {
            let later = latest
                .values()
                .filter(|(_, it)| it.at > wrong.at && it.has_connected);
            near_miss(&wrong.name, later.map(|(_, it)| &*it.name)).is_some()
        };
        let mut names = HashSet::new();
        let mut requests = Vec::new();
        let unconnected = latest
            .values()
            .filter(|(_, it)| !it.has_connected && !it.is_tool());
        for &(id, instance) in unconnected.rev() {
            let has_failed = self.has_failed(id, instance, now);
            let is_unanswered = (instance.topics.is_none() || instance.is_board)
                && UNANSWERED_SECONDS.contains(&(now - instance.at))
                && names.len() < MAX_REQUESTS
                && names.insert(&instance.name)
                && !is_corrected(instance);
            if has_failed || is_unanswered {
                requests.push(Request {
                    agent: instance.key(),
                    host: self.host_of(instance),
                    is_board: instance.is_board,
                    at: self.clock.unix(instance.first_asked_at),
                    has_failed,
                });
            }
        }
        requests
    }

    /// A connection is leaving. If nothing explains it, it may have been that of any recent request.
    pub(super) fn credit_requests_with(&mut self, peer: &Peer) {
        if !self.is_unexplained(peer) {
            return;
        }
        let address = self.address_of(peer);
        for instance in self.instances.values_mut() {
            instance.may_have_connected |=
                instance.address == address && is_in_time(instance, peer);
        }
    }

    fn has_failed(&self, id: InstanceId, instance: &Instance, now: f64) -> bool {
        let is_running = || {
            let record = self.records.get(&instance.key());
            record.is_some_and(|it| it.status.state == AgentState::Running)
        };
        let may_be_its_own = |peer: &Peer| match self.labels.get(&peer.id) {
            _ if self.address_of(peer) != instance.address => false,
            Some(label) if label.instance == id => true,
            Some(_) => self.is_unexplained(peer) && is_in_time(instance, peer),
            None => peer.role != Role::Settings && instance.precedes(peer),
        };
        instance.topics.is_some()
            && !instance.may_have_connected
            && !is_tool(&instance.name)
            && now - instance.first_asked_at >= CONNECTING_SECONDS
            && now - instance.at < FAILED_SECONDS
            && !is_running()
            && !self.peers.values().any(may_be_its_own)
    }

    /// A guess explains a connection only if its agent is known to run.
    fn is_unexplained(&self, peer: &Peer) -> bool {
        let is_explained = self.labels.get(&peer.id).is_some_and(|label| {
            let instance = self.instances.get(&label.instance);
            label.basis >= Basis::Firm || instance.is_some_and(|it| it.has_connected)
        });
        peer.role != Role::Settings && !is_explained
    }
}

fn is_in_time(instance: &Instance, peer: &Peer) -> bool {
    (-SLACK_SECONDS..=CONNECTING_SECONDS).contains(&(peer.since - instance.at))
}
