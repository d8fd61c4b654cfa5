//! Who gets a topic from a broker now.

use std::collections::BTreeSet;

use super::{Peer, is_tool};
use crate::settings::Routing;
use crate::topic::Topic;

/// The agents by name, and other subscribers by address. Inspectors are left out.
pub fn receivers_of(topic: &[u8], peers: &[Peer], routing: &Routing) -> BTreeSet<String> {
    let name_of = |peer: &Peer| match &peer.agent {
        Some(agent) => agent.name.clone(),
        None => peer.address.map_or_else(
            || format!("ipc connection {}", peer.id),
            |at| at.to_string(),
        ),
    };
    let keeps = |peer: &&Peer| {
        let name = peer.agent.as_ref().map(|it| it.name.as_str());
        let declared = name.and_then(|name| routing.agent(name));
        let subscriptions = declared.map_or(&[][..], |it| &it.subscriptions);
        // For a pattern the broker is given only its beginning, and the agent drops the rest.
        let wants = |prefix: &Topic| {
            let mut behind = subscriptions
                .iter()
                .filter(|it| it.wire_prefix().as_bytes() == prefix.as_bytes())
                .peekable();
            topic.starts_with(prefix.as_bytes())
                && (behind.peek().is_none() || behind.any(|it| it.matches(topic)))
        };
        (declared.is_some() || !name.is_some_and(is_tool)) && peer.topics.iter().any(wants)
    };
    peers
        .iter()
        .filter(|it| it.receives(topic))
        .filter(keeps)
        .map(name_of)
        .collect()
}
