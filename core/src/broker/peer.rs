//! The broker's view of those who connect to it.

use std::fmt;
use std::net::{IpAddr, SocketAddr};

use serde::{Deserialize, Serialize};

use super::Count;
use super::engine::Denial;
use crate::keys::PublicKey;
use crate::settings::Role;
use crate::topic::Topic;

/// One connection. An agent usually has two: one to publish, one to subscribe.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Peer {
    /// Never used twice in one process.
    pub id: u64,
    /// Which socket it is on.
    pub role: Role,
    /// Where it comes from over tcp. Over ipc there is no address.
    pub address: Option<SocketAddr>,
    /// When it connected, in seconds since the Unix epoch.
    pub since: f64,
    /// A subscriber's prefixes, or the topics seen from a publisher; the first 256 of them.
    pub topics: Vec<Topic>,
    /// The name of its key, with encryption.
    pub key_name: Option<String>,
    /// Whether messages are piling up for it.
    pub falling_behind: bool,
    /// What it has sent or been passed, and what waits for it.
    pub traffic: Traffic,
    /// The agent that it belongs to, where that can be told.
    pub agent: Option<Identity>,
}

/// The exact counters of one connection, as of the last second.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Traffic {
    /// What a publisher has sent, or what has been passed to a subscriber's queue.
    pub total: Count,
    /// The same for its first 256 topics, in order of name. The rest are only in the total.
    pub by_topic: Vec<(Topic, Count)>,
    /// What waits for it.
    pub queued_bytes: u64,
    /// For how long the oldest of that has waited.
    pub queued_seconds: f64,
    /// A publisher's messages that did not fit in a pause.
    pub dropped: u64,
}

/// Which agent is behind a connection.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    /// Its section in the settings.
    pub name: String,
    /// The version of MADS that it gave, such as `v2.5.2`; empty if it gave none.
    pub version: String,
    /// The connection did not say so itself: the name fits its host, its timing and its topics.
    pub inferred: bool,
    /// Its section, or `[agents]`, has changed since it fetched the settings.
    pub has_older_settings: bool,
}

/// Attempts to connect that were turned away, from one host and for one reason.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Refusal {
    /// Where from; nothing over ipc.
    pub host: Option<IpAddr>,
    /// Why.
    pub reason: String,
    /// The key that it showed, if that was the reason.
    pub unknown_key: Option<PublicKey>,
    /// Whether that key was allowed once, and has been revoked.
    pub is_revoked: bool,
    /// How many times.
    pub attempts: u64,
    /// The last time, in seconds since the Unix epoch.
    pub last_at: f64,
}

impl Peer {
    /// Whether it subscribes only to what every agent does by itself.
    pub fn awaits_only_commands(&self) -> bool {
        self.role == Role::Subscriber
            && !self.topics.is_empty()
            && self.own_topics().next().is_none()
    }

    /// Its topics, less those that agents use by themselves.
    pub(super) fn own_topics(&self) -> impl Iterator<Item = &[u8]> {
        self.topics
            .iter()
            .map(Topic::as_bytes)
            .filter(|name| !self.role.is_automatic(name))
    }
}

/// Such as `10.0.0.7:50312 (logger)`. With `{:#}` the agent comes first, for a column that may cut
/// off the end.
impl fmt::Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.address.map_or("ipc".to_owned(), |at| at.to_string());
        let Some(agent) = &self.agent else {
            return f.write_str(&place);
        };
        let doubt = if agent.inferred { ", inferred" } else { "" };
        if f.alternate() {
            write!(f, "{} ({place}{doubt})", agent.name)
        } else {
            write!(f, "{place} ({}{doubt})", agent.name)
        }
    }
}

impl Refusal {
    pub(super) fn new(host: Option<IpAddr>, reason: &str, now: f64) -> Self {
        Self {
            host,
            reason: reason.to_owned(),
            unknown_key: None,
            is_revoked: false,
            attempts: 1,
            last_at: now,
        }
    }

    pub(super) fn denied(
        host: Option<IpAddr>,
        denial: Denial,
        key: Option<PublicKey>,
        now: f64,
    ) -> Self {
        Self {
            unknown_key: key.filter(|_| denial == Denial::Key),
            ..Self::new(host, denial.reason(), now)
        }
    }
}
