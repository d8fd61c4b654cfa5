//! Whether a topic that has been seen will go on coming.

use crate::health::{Observation, Peer};
use crate::settings::{Role, Routing};

/// What is to be expected of a topic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Supply {
    /// The draft declares it, or something sends it that the draft does not change.
    Lasting,
    /// Only these agents send it, and they have another topic once they are restarted.
    UntilRestarted(Vec<String>),
    /// The same, where the new topic is not saved yet.
    UntilSavedAndRestarted(Vec<String>),
    /// The draft does not declare it, and nobody who has sent it is still connected.
    Ended,
}

impl Supply {
    /// `seen` must have the broker's connections.
    pub fn of(topic: &str, draft: &Routing, seen: Observation<'_>) -> Self {
        if draft.topics().any(|declared| declared == topic) {
            return Self::Lasting;
        }
        let sends_it = |peer: &&Peer| {
            let mut topics = peer.topics.iter();
            peer.role == Role::Publisher && topics.any(|it| it.as_bytes() == topic.as_bytes())
        };
        let mut senders = Vec::new();
        let mut is_saved = true;
        for peer in seen.peers.iter().filter(sends_it) {
            let mut agents = seen.agents.iter();
            let Some(agent) = agents.find(|it| it.connections.contains(&peer.id)) else {
                return Self::Lasting;
            };
            let section = seen.routing.agent(&agent.name);
            let is_served = section.is_some_and(|it| it.publishes.as_deref() == Some(topic));
            // With current settings, it is the agent's program that chooses this topic.
            if !is_served && !agent.has_older_settings {
                return Self::Lasting;
            }
            is_saved &= !is_served;
            senders.push(agent.name.clone());
        }
        senders.sort_unstable();
        senders.dedup();
        if senders.is_empty() {
            Self::Ended
        } else if is_saved {
            Self::UntilRestarted(senders)
        } else {
            Self::UntilSavedAndRestarted(senders)
        }
    }
}
