//! All that the engine knows of one peer.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::ops::Range;

use foldhash::HashMap;

use super::buffer::Buffer;
use super::codec::{Codec, GREETING_BYTES};
use super::frame::Header;
use super::queue::{Memory, Queue};
use super::scan::Scanner;
use super::{Arrival, ListenerId, Now, PeerId};
use crate::broker::{Count, Peer, Traffic};
use crate::keys::PublicKey;
use crate::settings::Role;
use crate::topic::Topic;

/// A peer's further topics, and those with longer names, are counted together.
pub(crate) const MAX_COUNTED_TOPICS: usize = 256;
const MAX_TOPIC_BYTES: usize = 256;
/// A subscriber whose messages wait this long is shown as falling behind.
const BEHIND_SECONDS: f64 = 0.5;

pub(super) struct Connection {
    pub role: Role,
    pub listener: ListenerId,
    pub address: Option<SocketAddr>,
    pub since: Now,
    pub key: Option<PublicKey>,
    pub key_name: Option<String>,
    /// It is away while another thread encrypts a large message.
    pub codec: Option<Codec>,
    /// How much of its greeting has yet to come, and the part of ours that has yet to go.
    pub greeting_left: usize,
    pub own_greeting: Vec<u8>,
    pub is_ready: bool,
    pub takes_commands: bool,
    pub input: Input,
    /// The bytes that are ready for its socket.
    pub wire: Queue,
    /// With encryption, the frames that have yet to be sealed.
    pub unsealed: Option<Queue>,
    /// Its socket has no room, and the links will say when it has.
    pub is_blocked: bool,
    /// Whether it is in the engine's lists of those to read from, and to write to.
    pub awaits_read: bool,
    pub awaits_write: bool,
    /// What it is to get of the batch that is being forwarded: parts of that, and their messages.
    pub runs: Vec<(Range<usize>, u64)>,
    pub prefixes: BTreeSet<Topic>,
    pub prefix_bytes: usize,
    /// For a settings peer, the replies that it has not taken yet, and the bytes that they repeat.
    pub unread_replies: Count,
    pub ledger: Ledger,
    pub liveness: Liveness,
}

/// What has come of an unfinished message.
#[derive(Default)]
pub(super) struct Input {
    pub kept: Buffer,
    pub scanner: Scanner,
    /// The frame that has not all come yet: its header, and how many bytes it lacks.
    pub unfinished: Option<(Header, usize)>,
}

/// What a publisher has sent, or what has been passed to a subscriber.
#[derive(Default)]
pub(super) struct Ledger {
    total: Count,
    by_topic: HashMap<Topic, Count>,
    pub dropped: u64,
}

/// In seconds of uptime.
pub(super) struct Liveness {
    pub heard_at: f64,
    /// When its socket last took bytes after it had been full.
    pub drained_at: f64,
    pub pinged_at: f64,
    /// When the first PING went that it has not answered.
    pub doubted_since: Option<f64>,
}

impl Connection {
    /// `memory` is where its queues count.
    pub(super) fn new(
        arrival: Arrival,
        codec: Codec,
        is_encrypted: bool,
        memory: &Memory,
        now: Now,
    ) -> Self {
        Self {
            role: arrival.role,
            listener: arrival.listener,
            address: arrival.address,
            since: now,
            key: None,
            key_name: None,
            codec: Some(codec),
            greeting_left: GREETING_BYTES,
            own_greeting: Vec::new(),
            is_ready: false,
            takes_commands: false,
            input: Input::default(),
            wire: Queue::new(memory),
            unsealed: is_encrypted.then(|| Queue::new(memory)),
            is_blocked: false,
            awaits_read: false,
            awaits_write: false,
            runs: Vec::new(),
            prefixes: BTreeSet::new(),
            prefix_bytes: 0,
            unread_replies: Count::default(),
            ledger: Ledger::default(),
            liveness: Liveness {
                heard_at: now.uptime,
                drained_at: now.uptime,
                pinged_at: now.uptime,
                doubted_since: None,
            },
        }
    }

    /// Where unencrypted frames for it go.
    pub(super) fn outbox(&mut self) -> &mut Queue {
        self.unsealed.as_mut().unwrap_or(&mut self.wire)
    }

    pub(super) fn queues(&self) -> impl Iterator<Item = &Queue> {
        [&self.wire].into_iter().chain(&self.unsealed)
    }

    pub(super) fn queued_bytes(&self) -> usize {
        self.queues().map(Queue::bytes).sum()
    }

    /// The messages that wait for it, and their bytes on the wire.
    pub(super) fn owed(&self) -> Count {
        let messages =
            self.queues().map(Queue::messages).sum::<u64>() + u64::from(self.codec.is_none());
        Count {
            messages,
            bytes: self.queued_bytes() as u64,
        }
    }

    /// For how long the oldest of what waits for it has done so.
    pub(super) fn queued_seconds(&self, now: Now) -> f64 {
        self.queues()
            .find_map(Queue::since)
            .map_or(0.0, |since| now.uptime - since)
    }

    pub(super) fn describe(&self, id: PeerId, now: Now) -> Peer {
        let mut by_topic: Vec<(Topic, Count)> = self
            .ledger
            .by_topic
            .iter()
            .map(|(topic, count)| (topic.clone(), *count))
            .collect();
        by_topic.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let topics = match self.role {
            Role::Publisher => by_topic.iter().map(|(topic, _)| topic.clone()).collect(),
            Role::Subscriber | Role::Settings => self
                .prefixes
                .iter()
                .take(MAX_COUNTED_TOPICS)
                .cloned()
                .collect(),
        };
        let queued_seconds = self.queued_seconds(now);
        Peer {
            id,
            role: self.role,
            address: self.address,
            since: self.since.unix,
            topics,
            key_name: self.key_name.clone(),
            falling_behind: self.role == Role::Subscriber && queued_seconds >= BEHIND_SECONDS,
            traffic: Traffic {
                total: self.ledger.total,
                by_topic,
                queued_bytes: self.queued_bytes() as u64,
                queued_seconds,
                dropped: self.ledger.dropped,
            },
            agent: None,
        }
    }
}

impl Ledger {
    /// Returns whether the topic is new to it.
    pub(super) fn add(&mut self, topic: &[u8], count: Count) -> bool {
        self.total += count;
        if let Some(known) = self.by_topic.get_mut(topic) {
            *known += count;
            return false;
        }
        let has_room = self.by_topic.len() < MAX_COUNTED_TOPICS && topic.len() <= MAX_TOPIC_BYTES;
        if has_room {
            self.by_topic.insert(topic.into(), count);
        }
        has_room
    }
}
