//! Who gets a topic from a broker now.

use std::collections::BTreeSet;

use super::{Peer, is_tool};
use crate::settings::Routing;
use crate::topic::Topic;

/// The agents by name, and other subscribers by address.
pub fn receivers_of(topic: &[u8], peers: &[Peer], routing: &Routing) -> BTreeSet<String> {
    let subscribers = peers.iter().filter(|peer| peer.receives(topic));
    subscribers
        .filter(|peer| keeps(peer, topic, routing))
        .map(name_of)
        .collect()
}

/// For a pattern the broker is given only its beginning, and the agent drops the rest.
fn keeps(peer: &Peer, topic: &[u8], routing: &Routing) -> bool {
    let declared = peer.agent.as_ref().and_then(|it| routing.agent(&it.name));
    let subscriptions = declared.map_or(&[][..], |it| &it.subscriptions);
    let wants = |prefix: &Topic| {
        let mut behind = subscriptions
            .iter()
            .filter(|it| it.wire_prefix().as_bytes() == prefix.as_bytes())
            .peekable();
        topic.starts_with(prefix.as_bytes())
            && (behind.peek().is_none() || behind.any(|it| it.matches(topic)))
    };
    peer.topics.iter().any(wants)
}

/// Only the time of connecting suggests a tool's name, so that may be any other program.
fn name_of(peer: &Peer) -> String {
    match (&peer.agent, peer.address) {
        (Some(agent), _) if !(agent.inferred && is_tool(&agent.name)) => agent.name.clone(),
        (_, Some(address)) => address.to_string(),
        (_, None) => format!("ipc connection {}", peer.id),
    }
}
