//! Who gets a topic from a broker now, and who feeds an agent.

use std::collections::BTreeSet;

use super::{Observation, Peer, Subscriber, is_tool};
use crate::settings::Role;

/// The agents by name, and other subscribers by address.
pub fn receivers_of(topic: &[u8], seen: Observation<'_>) -> BTreeSet<String> {
    let subscribers = seen.peers.iter().filter(|peer| peer.receives(topic));
    subscribers
        .filter(|peer| subscriber_of(peer, seen).keeps(topic))
        .map(name_of)
        .collect()
}

/// Those who have published something that these connections receive and keep.
pub fn feeders_of(connections: &[u64], seen: Observation<'_>) -> BTreeSet<String> {
    let own = seen.peers.iter().filter(|it| connections.contains(&it.id));
    let own = Vec::from_iter(own.map(|peer| subscriber_of(peer, seen)));
    let is_kept = |topic: &[u8]| own.iter().any(|it| it.keeps(topic));
    let feeds = |peer: &&Peer| peer.role == Role::Publisher && peer.own_topics().any(is_kept);
    seen.peers.iter().filter(feeds).map(name_of).collect()
}

fn subscriber_of(peer: &Peer, seen: Observation<'_>) -> Subscriber {
    let agent = peer.agent.as_ref();
    let section = agent.and_then(|it| seen.routing.agent(&it.name));
    Subscriber::of(peer, section, seen.agents)
}

/// Only the time of connecting suggests a tool's name, so that may be any other program.
fn name_of(peer: &Peer) -> String {
    match (&peer.agent, peer.address) {
        (Some(agent), _) if !(agent.inferred && is_tool(&agent.name)) => agent.name.clone(),
        (_, Some(address)) => address.to_string(),
        (_, None) => format!("ipc connection {}", peer.id),
    }
}
