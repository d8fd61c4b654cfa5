//! Works out which agent is behind each connection, and how each agent is doing.

mod activity;
mod addressing;
mod calls;
mod census;
mod claims;
mod clock;
mod history;
mod instance;
mod lives;
mod matching;
mod record;
mod requests;
mod rows;
mod sections;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::net::IpAddr;

use calls::Calls;
pub(super) use calls::Sending;
use claims::Claim;
pub(super) use clock::Clock;
pub(super) use history::WRITING_SECONDS;
use instance::{Instance, START_UP_SECONDS};
use matching::{Basis, Label, SETTLING_SECONDS};
use record::Record;
use sections::Sections;

use super::engine::Beats;
use crate::health::{AgentKey, Change, Identity, Peer, Silences};
use crate::settings::{Role, Settings, Tag};
use crate::topic::Topic;

const MAX_INSTANCES: usize = 4096;
/// How long an agent has to reconnect once the broker has closed its connection, or is back.
const RETURN_SECONDS: f64 = 30.0;

type InstanceId = u64;

/// How a connection has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    /// Its program or its link has ended it.
    Left,
    /// A relaunch has.
    Closed,
    /// The broker no longer lets it in.
    Denied,
}

/// Its times are those of its [`Clock`], unless they are said to be times of day.
#[derive(Debug, Default)]
pub(super) struct Roster {
    pub clock: Clock,
    pub is_paused: bool,
    /// Whether publishers have been asked for `info`.
    pub hears_answers: bool,
    /// This computer's addresses.
    pub own_addresses: Vec<IpAddr>,
    pub own_name: String,
    peers: BTreeMap<u64, Peer>,
    /// When the engine last counted them.
    counted_at: f64,
    /// Those that have left since the last update.
    leaving: Vec<(u64, Ending)>,
    instances: BTreeMap<InstanceId, Instance>,
    next_id: InstanceId,
    /// For the data connections.
    labels: HashMap<u64, Label>,
    /// For the connections that have asked for the settings.
    askers: HashMap<u64, InstanceId>,
    /// What connections have said of themselves since the last update.
    claims: HashMap<u64, Claim>,
    needs_labels: bool,
    doubts_guesses: bool,
    /// Those with several publishers, which therefore tell nothing of their subscribers.
    shared_processes: HashSet<u32>,
    served: Option<Tag>,
    sections: Sections,
    /// Of the served settings, for the agents that were asked about.
    digests: HashMap<String, Tag>,
    records: BTreeMap<AgentKey, Record>,
    /// The oldest first.
    history: VecDeque<Change>,
    /// Those that the log does not have yet.
    news: Vec<Change>,
    silences: Silences,
    /// The reports of arrivals since the last update, and where the one before them ended.
    beats: Vec<Beats>,
    heard_until: f64,
    watched: Vec<Topic>,
    has_new_subscriptions: bool,
    calls: Calls,
}

impl Roster {
    /// Takes the time of day and the uptime, and gives the roster's time.
    pub(super) fn time_at(&mut self, unix: f64, uptime: f64) -> f64 {
        if self.clock.compare(unix, uptime) {
            // Other computers' clocks may have been set at the same moment.
            for instance in self
                .instances
                .values_mut()
                .filter(|it| it.address.is_some())
            {
                instance.clock.forget();
            }
        }
        self.clock.of_uptime(uptime)
    }

    /// The list is whole but for those that have just left, which stay until the next update.
    pub(super) fn set_peers(&mut self, peers: Vec<Peer>, have_changed: bool, now: f64) {
        let mut listed = HashSet::<u64>::from_iter(peers.iter().map(|peer| peer.id));
        listed.extend(self.leaving.iter().map(|(id, _)| *id));
        let gone = self.peers.keys().filter(|id| !listed.contains(id));
        self.leaving.extend(gone.map(|&id| (id, Ending::Left)));
        for peer in peers {
            self.set_peer(peer, have_changed);
        }
        self.counted_at = now;
    }

    /// `peer` has its last counts.
    pub(super) fn note_departure(&mut self, peer: Peer, ending: Ending) {
        self.leaving.push((peer.id, ending));
        self.set_peer(peer, true);
    }

    /// Brings everything up to date, and returns the connections that have left, with their agents.
    pub(super) fn update(&mut self, served: &Settings, now: f64) -> Vec<Peer> {
        if self.served.replace(served.tag()) != Some(served.tag()) {
            self.sections = Sections::of(served);
            self.digests = HashMap::new();
            self.needs_labels = true;
        }
        self.follow_known_claims();
        let is_young = |it: &Peer| it.role != Role::Settings && now - it.since < SETTLING_SECONDS;
        let has_young = self.peers.values().any(is_young);
        if self.needs_labels {
            self.label_peers(served, now);
        }
        self.follow_activity(now);
        let left = self.remove_leaving(now);
        // Their places are free now.
        if left
            .iter()
            .any(|it| it.role != Role::Settings && it.agent.is_some())
        {
            self.label_peers(served, now);
        }
        self.needs_labels = has_young;
        self.update_records(served, now);
        self.follow_calls(now);
        self.claims
            .retain(|_, claim| now - claim.at < START_UP_SECONDS);
        self.drop_ended_instances(now);
        left
    }

    /// Every connection, oldest first, with its agent where that can be told.
    pub(super) fn peers(&self) -> impl Iterator<Item = Peer> {
        self.peers.values().map(|peer| Peer {
            agent: self.identity(peer),
            since: self.clock.unix(peer.since),
            ..peer.clone()
        })
    }

    pub(super) fn take_news(&mut self) -> Vec<Change> {
        std::mem::take(&mut self.news)
    }

    pub(super) fn history(&self) -> impl Iterator<Item = Change> {
        self.history.iter().cloned()
    }

    fn set_peer(&mut self, mut peer: Peer, may_have_changed: bool) {
        let earlier = self.peers.get(&peer.id);
        peer.since = earlier.map_or(self.clock.of_unix(peer.since), |it| it.since);
        let is_same =
            |it: &Peer| it.topics == peer.topics && it.is_unanswering == peer.is_unanswering;
        if may_have_changed && peer.role != Role::Settings && !earlier.is_some_and(is_same) {
            self.needs_labels = true;
            self.has_new_subscriptions |= peer.role == Role::Subscriber;
        }
        self.peers.insert(peer.id, peer);
    }

    fn remove_leaving(&mut self, now: f64) -> Vec<Peer> {
        let mut left = Vec::new();
        for (id, ending) in std::mem::take(&mut self.leaving) {
            let Some(mut peer) = self.peers.remove(&id) else {
                continue;
            };
            peer.agent = self.identity(&peer);
            self.has_new_subscriptions |= peer.role == Role::Subscriber;
            self.credit_requests_with(&peer);
            if let Some(label) = self.labels.remove(&id) {
                self.retire(&peer, label, ending == Ending::Denied, now);
                self.await_return(peer.role, label, ending, now);
            }
            left.push(peer);
        }
        left
    }

    fn await_return(&mut self, role: Role, label: Label, ending: Ending, now: f64) {
        let Some(instance) = self.instances.get_mut(&label.instance) else {
            return;
        };
        self.doubts_guesses |= !instance.is_tool();
        if !instance.has_connected {
            return;
        }
        let place = role as usize;
        let was_closed = ending == Ending::Closed;
        let seconds = if was_closed {
            RETURN_SECONDS
        } else {
            START_UP_SECONDS
        };
        instance.awaited_until[place] = now + seconds;
        instance.closed_at[place] = was_closed.then_some(now);
        instance.left_at[place] = (label.basis >= Basis::Firm).then_some(now);
        instance.has_just_left |= ending == Ending::Left && label.basis > Basis::Timing;
    }

    fn identity(&self, peer: &Peer) -> Option<Identity> {
        let Label { instance, basis } = match self.askers.get(&peer.id) {
            Some(&instance) => Label {
                instance,
                basis: Basis::Certain,
            },
            None => *self.labels.get(&peer.id)?,
        };
        let instance = self.instances.get(&instance)?;
        Some(Identity {
            name: instance.name.clone(),
            version: instance.version.clone(),
            inferred: basis != Basis::Certain,
            is_guess: basis <= Basis::Likely,
            is_board: instance.is_board,
            sub_topic: match peer.role {
                Role::Subscriber => instance.sub_topic().cloned(),
                _ => None,
            },
        })
    }

    fn add(&mut self, instance: Instance) -> InstanceId {
        self.next_id += 1;
        self.instances.insert(self.next_id, instance);
        self.next_id
    }

    /// Of those with no connection, each agent keeps its latest.
    fn drop_ended_instances(&mut self, now: f64) {
        let instances = &self.instances;
        self.askers.retain(|peer, id| {
            let is_recent = |it: &Instance| now - it.at < START_UP_SECONDS;
            self.peers.contains_key(peer) || instances.get(id).is_some_and(is_recent)
        });
        let mut connected = HashSet::<InstanceId>::from_iter(self.askers.values().copied());
        connected.extend(self.labels.values().map(|label| label.instance));
        let agents = instances.iter().filter(|(_, it)| !it.is_tool());
        let latest: HashMap<_, InstanceId> = agents
            .map(|(id, it)| ((&it.name, it.address), *id))
            .collect();
        let latest = HashSet::<InstanceId>::from_iter(latest.into_values());
        let mut excess = self.instances.len().saturating_sub(MAX_INSTANCES);
        self.instances.retain(|id, it| {
            let is_awaited =
                it.is_expected || now - it.at < 2.0 * START_UP_SECONDS || it.is_awaited(now);
            let is_kept =
                connected.contains(id) || (excess == 0 && (is_awaited || latest.contains(id)));
            excess = excess.saturating_sub(usize::from(!is_kept));
            is_kept
        });
    }

    fn address_of(&self, peer: &Peer) -> Option<IpAddr> {
        self.remote(peer.address.map(|address| address.ip()))
    }

    /// Nothing for this computer, where an agent may fetch over tcp and then connect over ipc.
    pub(super) fn remote(&self, host: Option<IpAddr>) -> Option<IpAddr> {
        host.filter(|ip| !ip.is_loopback() && !self.own_addresses.contains(ip))
    }

    fn host_of(&self, instance: &Instance) -> String {
        let address = || {
            instance
                .address
                .map_or_else(|| self.own_name.clone(), |ip| ip.to_string())
        };
        instance.hostname.clone().unwrap_or_else(address)
    }
}
