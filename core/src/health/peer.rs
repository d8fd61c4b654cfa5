//! What the broker knows of a connection.

use std::fmt;
use std::net::SocketAddr;
use std::ops::{AddAssign, Sub};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::settings::Role;
use crate::topic::Topic;
use crate::wire::Form;

/// A number of messages, and the bytes in their frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Count {
    /// Whole messages, however many frames each has.
    pub messages: u64,
    /// Their bytes.
    pub bytes: u64,
}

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
    /// All of a subscriber's prefixes, or the first 256 topics seen from a publisher.
    pub topics: Arc<[Topic]>,
    /// The name of its key, with encryption.
    pub key_name: Option<String>,
    /// Over ipc on Linux, the id of its process.
    pub process: Option<u32>,
    /// Whether it speaks ZMTP 3.0, as boards do, rather than 3.1.
    #[serde(default)]
    pub has_old_protocol: bool,
    /// Whether a message has waited for it for over a second, or it has stopped reading.
    pub falling_behind: bool,
    /// Whether its computer answers nothing. The connection is kept for its return.
    #[serde(default)]
    pub is_unanswering: bool,
    /// What it has sent or been passed, and what waits for it.
    pub traffic: Traffic,
    /// The agent that it belongs to, where that can be told.
    pub agent: Option<Identity>,
}

/// The exact counters of one connection, as of the last second.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Traffic {
    /// What a publisher has sent, or what has been passed to a subscriber's queue.
    pub total: Count,
    /// The same for its first 256 topics, in order of name. The rest are only in the total.
    pub by_topic: Vec<(Topic, Count)>,
    /// The forms in which a publisher has sent those topics in the last minute.
    pub forms: Vec<(Topic, Form)>,
    /// A publisher's messages that were one frame of JSON. They are only in the total.
    #[serde(skip_serializing_if = "super::is_default")]
    pub without_topic: u64,
    /// When a publisher last sent on a topic of its own, in seconds since the Unix epoch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_at: Option<f64>,
    /// Since when a subscriber has taken nothing of what it was sent, if that is long.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stalled_since: Option<f64>,
    /// What waits for it.
    pub queued_bytes: u64,
    /// For how long the oldest of that has waited.
    pub queued_seconds: f64,
    /// A publisher's messages that did not fit in a pause.
    pub dropped: u64,
}

/// Which agent is behind a connection.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Identity {
    /// Its section in the settings.
    pub name: String,
    /// The version of MADS that it gave, such as `v2.5.2`; empty if it gave none.
    pub version: String,
    /// The connection did not say so itself: the name fits its host, its timing and its topics.
    pub inferred: bool,
    /// Another agent would fit as well.
    #[serde(skip_serializing_if = "super::is_default")]
    pub is_guess: bool,
    /// Whether it uses MADS's Arduino library.
    pub is_board: bool,
    /// For a subscriber, its section's entries as they were when it started, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sub_topic: Option<Arc<[String]>>,
}

impl Peer {
    /// Whether a message on that topic reaches it now.
    pub fn receives(&self, topic: &[u8]) -> bool {
        !self.is_unanswering && self.prefix_for(topic).is_some()
    }

    /// Its longest subscription that takes a topic, whether or not it can be reached.
    pub fn prefix_for(&self, topic: &[u8]) -> Option<&Topic> {
        if self.role != Role::Subscriber {
            return None;
        }
        let matching = self
            .topics
            .iter()
            .filter(|it| topic.starts_with(it.as_bytes()));
        matching.max_by_key(|it| it.as_bytes().len())
    }

    /// Whether it subscribes only to what every agent does by itself.
    pub fn awaits_only_commands(&self) -> bool {
        self.role == Role::Subscriber
            && !self.topics.is_empty()
            && self.own_topics().next().is_none()
    }

    /// Its topics, less those that agents use by themselves.
    pub fn own_topics(&self) -> impl Iterator<Item = &[u8]> {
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
        let doubt = match (agent.is_guess, agent.inferred) {
            (true, _) => ", a guess",
            (false, true) => ", inferred",
            (false, false) => "",
        };
        if f.alternate() {
            write!(f, "{} ({place}{doubt})", agent.name)
        } else {
            write!(f, "{place} ({}{doubt})", agent.name)
        }
    }
}

impl Count {
    /// One message of that size.
    pub(crate) fn one(bytes: usize) -> Self {
        Self {
            messages: 1,
            bytes: bytes as u64,
        }
    }
}

impl AddAssign for Count {
    fn add_assign(&mut self, other: Self) {
        self.messages += other.messages;
        self.bytes += other.bytes;
    }
}

impl Sub for Count {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            messages: self.messages - other.messages,
            bytes: self.bytes - other.bytes,
        }
    }
}
