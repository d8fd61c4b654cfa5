//! All that the engine knows of one peer.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::sync::Arc;

use super::backlog::Cursor;
use super::buffer::Buffer;
use super::demand::Form;
use super::editors::Exchange;
use super::ledger::Ledger;
use super::queue::Queue;
use super::reading::Reading;
use super::scan::Scanner;
use super::{Arrival, ListenerId, Now, PeerId};
use crate::broker::{Count, Peer, Traffic};
use crate::keys::PublicKey;
use crate::settings::Role;
use crate::topic::Topic;
use crate::zmtp::codec::{Codec, GREETING_BYTES};
use crate::zmtp::frame::Header;

/// A subscriber whose messages wait this long is shown as falling behind.
const BEHIND_SECONDS: f64 = 1.0;

pub(super) struct Connection {
    pub role: Role,
    pub listener: ListenerId,
    pub address: Option<SocketAddr>,
    pub process: Option<u32>,
    pub since: Now,
    pub key: Option<PublicKey>,
    pub key_name: Option<String>,
    /// It is away while another thread encrypts a large message.
    pub codec: Option<Codec>,
    /// How much of its greeting has yet to come.
    pub greeting_left: usize,
    /// The part of our handshake that waits for its next step.
    pub withheld: Vec<u8>,
    pub is_ready: bool,
    pub takes_commands: bool,
    /// It is one of our own publishers, which tell the broker's subscriptions from others'.
    pub reads_marks: bool,
    pub input: Input,
    /// The bytes that are ready for its socket.
    pub wire: Queue,
    /// With encryption, the frames that have yet to be sealed.
    pub unsealed: Option<Queue>,
    /// What waits for it in the backlog, behind those two.
    pub cursor: Cursor,
    /// Its computer answers nothing.
    pub is_unanswering: bool,
    /// Its socket has no room, and the links will say when it has.
    pub is_blocked: bool,
    /// Whether it is in the engine's lists of those to read from, and to write to.
    pub awaits_read: bool,
    pub awaits_write: bool,
    /// The bytes that it is to get of the batch that is being forwarded.
    pub owed_of_batch: usize,
    pub prefixes: BTreeSet<Topic>,
    /// The same for reports, which share it until it changes.
    pub listed_prefixes: OnceCell<Arc<[Topic]>>,
    pub prefix_bytes: usize,
    /// For a settings peer, the replies that it has not taken yet, and the bytes that they repeat.
    pub unread_replies: Count,
    /// It only asks where to administer the broker, so it is not listed.
    pub is_administrator: bool,
    pub exchange: Exchange,
    pub ledger: Ledger,
    /// When its data is next sampled, in seconds of uptime.
    pub sample_due: f64,
    pub reading: Reading,
    pub liveness: Liveness,
}

/// What has come of an unfinished message.
#[derive(Default)]
pub(super) struct Input {
    pub kept: Buffer,
    pub scanner: Scanner,
    /// The frame that has not all come yet: its header, and how many bytes it lacks.
    pub unfinished: Option<(Header, usize)>,
    /// The bytes of its earlier frames, if the codec has taken those.
    pub in_codec: usize,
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
    pub(super) fn new(arrival: Arrival, codec: Codec, is_encrypted: bool, now: Now) -> Self {
        Self {
            role: arrival.role,
            listener: arrival.listener,
            address: arrival.address,
            process: arrival.process,
            since: now,
            key: None,
            key_name: None,
            codec: Some(codec),
            greeting_left: GREETING_BYTES,
            withheld: Vec::new(),
            is_ready: false,
            takes_commands: false,
            reads_marks: false,
            input: Input::default(),
            wire: Queue::default(),
            unsealed: is_encrypted.then(Queue::default),
            cursor: Cursor::default(),
            is_unanswering: false,
            is_blocked: false,
            awaits_read: false,
            awaits_write: false,
            owed_of_batch: 0,
            listed_prefixes: OnceCell::new(),
            prefixes: BTreeSet::new(),
            prefix_bytes: 0,
            unread_replies: Count::default(),
            is_administrator: false,
            exchange: Exchange::default(),
            ledger: Ledger::default(),
            sample_due: 0.0,
            reading: Reading::default(),
            liveness: Liveness {
                heard_at: now.uptime,
                drained_at: now.uptime,
                pinged_at: now.uptime,
                doubted_since: None,
            },
        }
    }

    pub(super) fn demand_form(&self) -> Form {
        match (self.takes_commands, self.reads_marks) {
            (false, _) => Form::Messages,
            (true, false) => Form::Commands,
            (true, true) => Form::Marked,
        }
    }

    /// Where unencrypted frames for it go.
    pub(super) fn outbox(&mut self) -> &mut Queue {
        self.unsealed.as_mut().unwrap_or(&mut self.wire)
    }

    fn queues(&self) -> impl Iterator<Item = &Queue> {
        [&self.wire].into_iter().chain(&self.unsealed)
    }

    pub(super) fn queued_bytes(&self) -> usize {
        self.queues().map(Queue::bytes).sum::<usize>() + self.cursor.owed.bytes as usize
    }

    /// The messages that wait for it, and their bytes on the wire.
    pub(super) fn owed(&self) -> Count {
        let messages =
            self.queues().map(Queue::messages).sum::<u64>() + u64::from(self.codec.is_none());
        Count {
            messages: messages + self.cursor.owed.messages,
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
        let traffic = self.ledger.traffic(now);
        let topics = match self.role {
            Role::Publisher => traffic.by_topic.iter().map(|it| it.0.clone()).collect(),
            Role::Subscriber | Role::Settings => {
                let list = || self.prefixes.iter().cloned().collect();
                self.listed_prefixes.get_or_init(list).clone()
            }
        };
        let queued_seconds = self.queued_seconds(now);
        let stalled_since = self.stalled_since(now);
        Peer {
            id,
            role: self.role,
            address: self.address,
            since: self.since.unix,
            topics,
            key_name: self.key_name.clone(),
            process: self.process,
            has_old_protocol: !self.takes_commands,
            falling_behind: self.role == Role::Subscriber
                && (queued_seconds >= BEHIND_SECONDS || stalled_since.is_some())
                && !self.is_unanswering,
            is_unanswering: self.is_unanswering,
            traffic: Traffic {
                queued_bytes: self.queued_bytes() as u64,
                queued_seconds,
                stalled_since: stalled_since.map(|at| (now.unix - (now.uptime - at)).round()),
                ..traffic
            },
            agent: None,
        }
    }
}

impl Input {
    /// What the unfinished message takes by the end of the frame that is coming.
    pub(super) fn needed_bytes(&self) -> usize {
        let missing = self.unfinished.map_or(0, |(_, missing)| missing);
        self.in_codec + self.kept.bytes().len() + missing
    }
}

impl Liveness {
    pub(super) fn hear(&mut self, now: f64) {
        self.heard_at = now;
        self.doubted_since = None;
    }
}
