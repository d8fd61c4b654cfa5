//! Works out which agent is behind each connection.
//!
//! Agents give their name when they fetch the settings, but on another connection than those
//! that carry data. Only an `agent_event` names a data connection for certain.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash as _, Hasher as _};
use std::net::IpAddr;

use super::report::Fetch;
use super::{Identity, Peer, Role};
use crate::settings::{Agent, Settings};
use crate::{Value, topic};

/// An agent connects within this long of fetching its settings.
const START_UP_SECONDS: f64 = 5.0;
/// The times of the two come from different threads.
const SLACK_SECONDS: f64 = 0.05;
const MAX_FETCHES: usize = 4096;

#[derive(Debug, Default)]
pub(super) struct Roster {
    /// This computer's addresses.
    pub own_addresses: Vec<IpAddr>,
    peers: Vec<Peer>,
    /// The oldest first.
    fetches: Vec<Fetched>,
    /// The name and version that a connection gave itself, and when.
    declared: HashMap<u64, (String, String, f64)>,
}

#[derive(Debug)]
struct Fetched {
    host: Option<IpAddr>,
    agent: String,
    version: String,
    at: f64,
    digest: u64,
    /// The agent's topics in the settings that it got.
    topics: Option<Agent>,
}

impl Roster {
    pub(super) fn set_peers(&mut self, mut peers: Vec<Peer>, now: f64) {
        peers.sort_by_key(|peer| peer.id);
        self.peers = peers;
        let live: BTreeSet<u64> = self.peers.iter().map(|peer| peer.id).collect();
        // A connection can speak before it has been reported.
        self.declared
            .retain(|id, (.., at)| live.contains(id) || now - *at < START_UP_SECONDS);
    }

    /// The fetches stay: agents outlive a relaunch, and do not ask again.
    pub(super) fn disconnect_all(&mut self) {
        self.peers.clear();
        self.declared.clear();
    }

    pub(super) fn note_fetch(&mut self, fetch: Fetch) {
        if let Some(peer) = fetch.peer {
            self.declared
                .insert(peer, (fetch.agent.clone(), fetch.version.clone(), fetch.at));
        }
        if self.fetches.len() >= MAX_FETCHES {
            self.fetches.drain(..MAX_FETCHES / 4);
        }
        self.fetches.push(Fetched {
            host: self.remote(fetch.host),
            digest: digest(&fetch.settings, &fetch.agent),
            topics: Agent::of(&fetch.settings, &fetch.agent),
            agent: fetch.agent,
            version: fetch.version,
            at: fetch.at,
        });
    }

    pub(super) fn note_event(&mut self, peer: u64, event: &Value, now: f64) {
        let text = |key: &str| {
            Some(
                event
                    .get(key)?
                    .as_str()?
                    .chars()
                    .take(128)
                    .collect::<String>(),
            )
        };
        if let Some(name) = text("name") {
            self.declared
                .insert(peer, (name, text("version").unwrap_or_default(), now));
        }
    }

    /// Every connection, oldest first, with its agent where that can be told.
    pub(super) fn peers(&self, served: &Settings) -> Vec<Peer> {
        let mut peers = self.peers.clone();
        for peer in &mut peers {
            peer.agent = self.identify(peer, served);
        }
        peers
    }

    /// The same with the agents of `earlier`, for when only the counters have changed.
    pub(super) fn peers_as(&self, earlier: &[Peer]) -> Vec<Peer> {
        let agent = |id| {
            earlier[earlier.binary_search_by_key(&id, |it| it.id).ok()?]
                .agent
                .clone()
        };
        self.peers
            .iter()
            .map(|peer| Peer {
                agent: agent(peer.id),
                ..peer.clone()
            })
            .collect()
    }

    /// Nothing for this computer, where an agent may fetch over tcp and then connect over ipc.
    fn remote(&self, host: Option<IpAddr>) -> Option<IpAddr> {
        host.filter(|ip| !ip.is_loopback() && !self.own_addresses.contains(ip))
    }

    pub(super) fn identify(&self, peer: &Peer, served: &Settings) -> Option<Identity> {
        let host = self.remote(peer.address.map(|address| address.ip()));
        let is_from_its_host = |fetch: &&Fetched| fetch.host == host;
        let latest_first = self.fetches.iter().rev().filter(is_from_its_host);
        let is_older = |fetch: &Fetched| fetch.digest != digest(served, &fetch.agent);
        let preceding = latest_first
            .clone()
            .filter(|fetch| fetch.at <= peer.since + SLACK_SECONDS);

        if let Some((name, version, _)) = self.declared.get(&peer.id) {
            let is_its = |fetch: &&Fetched| fetch.agent == *name;
            let fetch = preceding
                .clone()
                .find(is_its)
                .filter(|_| peer.role != Role::Settings);
            return Some(Identity {
                name: name.clone(),
                version: version.clone(),
                inferred: false,
                has_older_settings: fetch.is_some_and(is_older),
            });
        }
        if peer.role == Role::Settings {
            return None;
        }
        let recent = preceding
            .clone()
            .filter(|fetch| peer.since - fetch.at <= START_UP_SECONDS);
        let fits = |fetch: &&Fetched| fetch.topics.as_ref().is_some_and(|agent| fits(agent, peer));
        // With nothing against it: an agent that has no section, or has shown no topic yet.
        let may_fit =
            |fetch: &&Fetched| fetch.topics.is_none() || peer.own_topics().next().is_none();
        let fetch = only_agent(recent.clone().filter(fits))
            .or_else(|| only_agent(recent.clone()).filter(may_fit))
            .or_else(|| only_agent(preceding.filter(fits)))?;
        Some(Identity {
            name: fetch.agent.clone(),
            version: fetch.version.clone(),
            inferred: true,
            has_older_settings: is_older(fetch),
        })
    }
}

/// The first of these fetches, if they are all by one agent.
fn only_agent<'a>(mut fetches: impl Iterator<Item = &'a Fetched>) -> Option<&'a Fetched> {
    let first = fetches.next()?;
    fetches
        .all(|other| other.agent == first.agent)
        .then_some(first)
}

fn fits(agent: &Agent, peer: &Peer) -> bool {
    if peer.role == Role::Publisher {
        return peer.own_topics().any(|seen| {
            agent
                .publishes
                .as_ref()
                .is_some_and(|t| t.as_bytes() == seen)
        });
    }
    let seen: BTreeSet<&[u8]> = peer.own_topics().collect();
    let declared = |read: fn(&topic::Subscription) -> &str| -> BTreeSet<&[u8]> {
        let prefixes = agent.subscriptions.iter().map(|sub| read(sub).as_bytes());
        prefixes
            .filter(|name| !peer.role.is_automatic(name))
            .collect()
    };
    // Agents before 2.4.1 subscribe to a pattern's whole text.
    !seen.is_empty()
        && (seen == declared(topic::Subscription::wire_prefix)
            || seen == declared(topic::Subscription::text))
}

/// Stands for the values that an agent reads. Comments and other agents' keys do not count.
fn digest(settings: &Settings, agent: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    format!("{:?}", [settings.get(&["agents"]), settings.get(&[agent])]).hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests;
