//! Finds the subscribers through which a command reaches some agents and no other. A guess counts
//! only for the order in which the doubtful ones are asked.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::net::IpAddr;

use super::instance::START_UP_SECONDS;
use super::matching::Basis;
use super::{InstanceId, Roster};
use crate::health::Peer;
use crate::settings::Role;
use crate::topic::{CONTROL, Topic};

/// The subscribers of one computer that get commands.
#[derive(Default)]
pub(super) struct Listeners<'a> {
    /// Those whose instance is known for certain.
    proven: HashMap<InstanceId, Vec<u64>>,
    /// The others, by their own topics.
    groups: BTreeMap<Vec<&'a [u8]>, Group<'a>>,
    /// The running instances whose subscriptions are not known.
    unknown: HashSet<InstanceId>,
}

/// Subscribers with the same topics, and the running instances that would have those.
#[derive(Default)]
struct Group<'a> {
    peers: Vec<&'a Peer>,
    instances: HashSet<InstanceId>,
    /// Some of the subscribers may be of a program that is no known instance.
    has_strangers: bool,
}

/// How a command can get to the instances of one agent.
#[derive(Default)]
pub(super) struct Reach {
    pub certain: BTreeSet<u64>,
    /// For the instances that those may leave out.
    pub doubtful: BTreeSet<u64>,
}

impl Roster {
    pub(super) fn listeners_at(&self, address: Option<IpAddr>, now: f64) -> Listeners<'_> {
        let peers = Vec::from_iter(
            self.peers
                .values()
                .filter(|it| self.address_of(it) == address),
        );
        let mut running = BTreeSet::new();
        let mut in_process: HashMap<u32, Vec<Option<InstanceId>>> = HashMap::new();
        let mut has_nameless_publisher = false;
        for peer in &peers {
            let label = self.labels.get(&peer.id);
            running.extend(label.map(|it| it.instance));
            if peer.role == Role::Publisher {
                has_nameless_publisher |= label.is_none();
                let owner = label
                    .filter(|it| it.basis >= Basis::Firm)
                    .map(|it| it.instance);
                if let Some(process) = peer.process {
                    in_process.entry(process).or_default().push(owner);
                }
            }
        }
        let starting = self.instances.iter().filter(|(_, it)| {
            it.address == address && !it.has_connected && now - it.at < START_UP_SECONDS
        });
        running.extend(starting.map(|(id, _)| *id));

        let mut listeners = Listeners::default();
        for peer in peers
            .into_iter()
            .filter(|it| it.receives(CONTROL.as_bytes()))
        {
            let told = self
                .labels
                .get(&peer.id)
                .filter(|it| it.basis == Basis::Certain);
            let of_process = match peer
                .process
                .and_then(|it| in_process.get(&it))
                .map(Vec::as_slice)
            {
                Some([only]) => *only,
                _ => None,
            };
            match told.map(|it| it.instance).or(of_process) {
                Some(owner) => listeners.proven.entry(owner).or_default().push(peer.id),
                None => listeners
                    .groups
                    .entry(peer.own_topics().collect())
                    .or_default()
                    .peers
                    .push(peer),
            }
        }
        running.retain(|id| !listeners.proven.contains_key(id));
        for id in running {
            let Some(instance) = self.instances.get(&id).filter(|it| !it.is_tool()) else {
                continue;
            };
            let Some(topics) = &instance.topics else {
                listeners
                    .unknown
                    .extend(instance.has_connected.then_some(id));
                continue;
            };
            for prefixes in &topics.prefixes {
                let own = Vec::from_iter(prefixes.iter().map(Topic::as_bytes));
                if let Some(group) = listeners.groups.get_mut(&own) {
                    group.instances.insert(id);
                }
            }
        }
        for (topics, group) in &mut listeners.groups {
            let could_be_own = |peer: &&Peer| {
                let mut owners = group
                    .instances
                    .iter()
                    .filter_map(|id| self.instances.get(id));
                peer.topics.contains(&CONTROL.into()) && owners.any(|it| it.precedes(peer))
            };
            group.has_strangers = group.peers.len() > group.instances.len()
                || (topics.is_empty() && has_nameless_publisher)
                || !group.peers.iter().all(could_be_own);
        }
        listeners
    }
}

impl Listeners<'_> {
    /// `own` are the agent's instances, and `meant` all that are to get the command.
    pub(super) fn reach(&self, own: &[InstanceId], meant: &HashSet<InstanceId>) -> Reach {
        let mut reach = Reach::default();
        for id in own {
            if let Some(peers) = self.proven.get(id) {
                reach.certain.extend(peers);
                continue;
            }
            let mut groups =
                Vec::from_iter(self.groups.values().filter(|it| it.instances.contains(id)));
            if let [only] = groups[..]
                && !only.has_strangers
                && only.instances.is_subset(meant)
                && self.unknown.is_subset(meant)
            {
                reach.certain.extend(only.peers.iter().map(|it| it.id));
                continue;
            }
            if groups.is_empty() {
                // Its program may subscribe to more than its section says.
                let is_unknown = self.unknown.contains(id);
                groups.extend(
                    self.groups
                        .values()
                        .filter(|it| is_unknown || it.has_strangers),
                );
            }
            reach
                .doubtful
                .extend(groups.iter().flat_map(|it| &it.peers).map(|it| it.id));
        }
        reach
    }
}
