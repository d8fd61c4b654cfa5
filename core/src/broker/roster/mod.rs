//! Works out which agent is behind each connection, and how each agent is doing.

mod history;
mod instance;
mod matching;
mod record;
mod sections;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::net::IpAddr;

use instance::{Instance, START_UP_SECONDS};
use matching::{Basis, Label, SETTLING_SECONDS};
use record::{AgentKey, Record};
use sections::Sections;

use super::report::Fetch;
use crate::Value;
use crate::health::{ADMINISTRATOR, BOARD_VERSION, Change, Identity, Peer, Request};
use crate::settings::{Role, Settings, Tag, near_miss};

const MAX_INSTANCES: usize = 4096;
const MAX_NAME_CHARS: usize = 128;
/// How long an agent has to reconnect once the broker has closed its connection, or is back.
const RETURN_SECONDS: f64 = 30.0;
/// A request that no connection follows is a problem after the first of these, and until the
/// second.
const UNANSWERED_SECONDS: [f64; 2] = [1.5, 3600.0];

type InstanceId = u64;

#[derive(Debug, Default)]
pub(super) struct Roster {
    /// This computer's addresses.
    pub own_addresses: Vec<IpAddr>,
    pub own_name: String,
    peers: BTreeMap<u64, Peer>,
    /// When the engine last counted them.
    counted_at: f64,
    /// Those that have left since the last update, and whether the broker closed them.
    leaving: Vec<(u64, bool)>,
    instances: BTreeMap<InstanceId, Instance>,
    next_id: InstanceId,
    labels: HashMap<u64, Label>,
    /// What connections have said of themselves since the last update.
    claims: HashMap<u64, Claim>,
    needs_labels: bool,
    served: Option<Tag>,
    sections: Sections,
    /// Of the served settings, for the agents that were asked about.
    digests: HashMap<String, Tag>,
    records: BTreeMap<AgentKey, Record>,
    /// The oldest first.
    history: VecDeque<Change>,
    /// Those that the log does not have yet.
    news: Vec<Change>,
}

#[derive(Debug)]
struct Claim {
    name: String,
    version: Option<String>,
    hostname: Option<String>,
    basis: Basis,
    has_shut_down: Option<bool>,
    at: f64,
}

impl Roster {
    /// The list is whole but for those that have just left, which stay until the next update.
    pub(super) fn set_peers(&mut self, peers: Vec<Peer>, have_changed: bool, now: f64) {
        let listed = HashSet::<u64>::from_iter(
            peers
                .iter()
                .map(|peer| peer.id)
                .chain(self.leaving.iter().map(|(id, _)| *id)),
        );
        self.leaving.extend(
            self.peers
                .keys()
                .filter(|id| !listed.contains(id))
                .map(|&id| (id, false)),
        );
        self.peers
            .extend(peers.into_iter().map(|peer| (peer.id, peer)));
        self.needs_labels |= have_changed;
        self.counted_at = now;
    }

    /// `peer` has its last counts.
    pub(super) fn note_departure(&mut self, peer: Peer, was_closed: bool) {
        self.leaving.push((peer.id, was_closed));
        self.peers.insert(peer.id, peer);
        self.needs_labels = true;
    }

    pub(super) fn note_fetch(&mut self, fetch: &Fetch) {
        if fetch.agent == ADMINISTRATOR {
            return;
        }
        let instance = Instance {
            version: fetch.version.clone(),
            digest: Some(instance::digest(&fetch.settings, &fetch.agent)),
            is_board: fetch.has_old_protocol && fetch.version == BOARD_VERSION,
            ..Instance::new(
                &fetch.agent,
                self.remote(fetch.host),
                fetch.at,
                &fetch.settings,
            )
        };
        let instance = self.add(instance);
        self.labels.insert(
            fetch.peer,
            Label {
                instance,
                basis: Basis::Certain,
            },
        );
        self.needs_labels = true;
    }

    /// Takes in an `agent_event`.
    pub(super) fn note_event(&mut self, peer: u64, event: &Value, now: f64) {
        let has_shut_down = match event.get("event").and_then(Value::as_str) {
            Some("shutdown") => Some(true),
            Some("startup") => Some(false),
            _ => self
                .claims
                .get(&peer)
                .and_then(|earlier| earlier.has_shut_down),
        };
        self.note_claim(peer, event, Basis::Certain, has_shut_down, now);
    }

    /// Takes in a message on `clocksync`. Only some kinds have their sender's name.
    pub(super) fn note_clock(&mut self, peer: u64, message: &Value, now: f64) {
        let is_named = self.claims.contains_key(&peer)
            || self
                .labels
                .get(&peer)
                .is_some_and(|label| label.basis >= Basis::Firm);
        if !is_named
            && matches!(
                message.get("type").and_then(Value::as_str),
                Some("announce" | "pong")
            )
        {
            self.note_claim(peer, message, Basis::Firm, None, now);
        }
    }

    /// The agents that were connected when the broker last ran reconnect with no request.
    pub(super) fn expect_agents(&mut self, now: f64) {
        for instance in self.instances.values_mut().filter(|it| it.is_expected) {
            instance.awaited_until = [now + RETURN_SECONDS; 2];
            instance.is_expected = false;
        }
    }

    /// Brings everything up to date, and returns the connections that have left, with their agents.
    pub(super) fn update(&mut self, served: &Settings, now: f64) -> Vec<Peer> {
        if self.served.replace(served.tag()) != Some(served.tag()) {
            self.sections = Sections::of(served);
            self.digests = HashMap::new();
            self.needs_labels = true;
        }
        self.relabel(served, now);
        let left = self.remove_leaving(now);
        // Their places are free now.
        self.needs_labels |= !left.is_empty();
        self.relabel(served, now);
        self.update_records(served, now);
        self.claims
            .retain(|_, claim| now - claim.at < START_UP_SECONDS);
        self.drop_ended_instances(now);
        left
    }

    /// Every connection, oldest first, with its agent where that can be told.
    pub(super) fn peers(&self) -> impl Iterator<Item = Peer> {
        self.peers.values().map(|peer| Peer {
            agent: self.identity(peer),
            ..peer.clone()
        })
    }

    pub(super) fn take_news(&mut self) -> Vec<Change> {
        std::mem::take(&mut self.news)
    }

    pub(super) fn history(&self) -> impl Iterator<Item = Change> {
        self.history.iter().cloned()
    }

    /// The latest request under each name that no connection has followed.
    pub(super) fn unanswered_requests(&self, now: f64) -> Vec<Request> {
        let latest: BTreeMap<&str, &Instance> =
            self.instances.values().map(|it| (&*it.name, it)).collect();
        let is_corrected = |wrong: &Instance| {
            let later = latest
                .values()
                .filter(|it| it.at > wrong.at && it.has_connected)
                .map(|it| &*it.name);
            near_miss(&wrong.name, later).is_some()
        };
        let is_unanswered = |it: &&&Instance| {
            let [from, until] = UNANSWERED_SECONDS;
            !it.has_connected
                && !it.is_tool()
                && (it.topics.is_none() || it.is_board)
                && (from..until).contains(&(now - it.at))
        };
        let unanswered = latest
            .values()
            .rev()
            .filter(is_unanswered)
            .take(100)
            .filter(|it| !is_corrected(it));
        unanswered
            .map(|it| Request {
                name: it.name.clone(),
                host: self.host_of(it),
                is_board: it.is_board,
            })
            .collect()
    }

    fn note_claim(
        &mut self,
        peer: u64,
        payload: &Value,
        basis: Basis,
        has_shut_down: Option<bool>,
        at: f64,
    ) {
        let text = |key: &str| {
            let whole = payload.get(key)?.as_str().filter(|text| !text.is_empty())?;
            Some(whole.chars().take(MAX_NAME_CHARS).collect::<String>())
        };
        if let Some(name) = text("name") {
            self.claims.insert(
                peer,
                Claim {
                    name,
                    version: text("version"),
                    hostname: text("hostname"),
                    basis,
                    has_shut_down,
                    at,
                },
            );
            self.needs_labels = true;
        }
    }

    fn relabel(&mut self, served: &Settings, now: f64) {
        let is_young = |peer: &Peer| now - peer.since < SETTLING_SECONDS;
        if std::mem::replace(&mut self.needs_labels, self.peers.values().any(is_young)) {
            let is_asking = |id: &u64| {
                self.peers
                    .get(id)
                    .is_none_or(|peer| peer.role == Role::Settings)
            };
            let is_current = |id: &u64, label: &Label| {
                self.peers.contains_key(id)
                    || self
                        .instances
                        .get(&label.instance)
                        .is_some_and(|it| now - it.at < START_UP_SECONDS)
            };
            let asking = Vec::from_iter(
                self.labels
                    .iter()
                    .filter(|(id, label)| is_asking(id) && is_current(id, label))
                    .map(|(id, label)| (*id, *label)),
            );
            self.label_peers(served, now);
            self.labels.extend(asking);
        }
    }

    fn remove_leaving(&mut self, now: f64) -> Vec<Peer> {
        let mut left = Vec::new();
        for (id, was_closed) in std::mem::take(&mut self.leaving) {
            let Some(mut peer) = self.peers.remove(&id) else {
                continue;
            };
            peer.agent = self.identity(&peer);
            if let Some(label) = self
                .labels
                .remove(&id)
                .filter(|_| peer.role != Role::Settings)
            {
                self.retire(&peer, label, now);
                if let Some(instance) = self
                    .instances
                    .get_mut(&label.instance)
                    .filter(|it| it.has_connected)
                {
                    let place = peer.role as usize;
                    instance.awaited_until[place] = now
                        + if was_closed {
                            RETURN_SECONDS
                        } else {
                            START_UP_SECONDS
                        };
                    instance.closed_at[place] = was_closed.then_some(now);
                    instance.left_at[place] = (label.basis >= Basis::Firm).then_some(now);
                }
            }
            left.push(peer);
        }
        left
    }

    fn identity(&self, peer: &Peer) -> Option<Identity> {
        let label = self.labels.get(&peer.id)?;
        let instance = self.instances.get(&label.instance)?;
        Some(Identity {
            name: instance.name.clone(),
            version: instance.version.clone(),
            inferred: label.basis != Basis::Certain,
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
        let connected =
            HashSet::<InstanceId>::from_iter(self.labels.values().map(|label| label.instance));
        let latest: HashMap<AgentKey, InstanceId> = self
            .instances
            .iter()
            .filter(|(_, it)| !it.is_tool())
            .map(|(id, it)| (AgentKey::of(it), *id))
            .collect();
        let mut excess = self.instances.len().saturating_sub(MAX_INSTANCES);
        self.instances.retain(|id, it| {
            let is_awaited = it.is_expected
                || now - it.at < 2.0 * START_UP_SECONDS
                || it.awaited_until.iter().any(|until| now < *until);
            let is_kept = connected.contains(id)
                || (excess == 0 && (is_awaited || latest.get(&AgentKey::of(it)) == Some(id)));
            excess = excess.saturating_sub(usize::from(!is_kept));
            is_kept
        });
    }

    fn address_of(&self, peer: &Peer) -> Option<IpAddr> {
        self.remote(peer.address.map(|address| address.ip()))
    }

    /// Nothing for this computer, where an agent may fetch over tcp and then connect over ipc.
    fn remote(&self, host: Option<IpAddr>) -> Option<IpAddr> {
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
