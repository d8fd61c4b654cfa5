//! What an uplink has sent, and what the broker has answered.

use std::collections::{BTreeSet, VecDeque};
use std::io;
use std::time::Instant;

use bytes::{Bytes, BytesMut};

use crate::wire::Message;
use crate::zmtp::codec::{Codec, Event, Fault, GREETING_BYTES, OWN_PREFIX_MARK, PAUSE_MARK};
use crate::zmtp::frame::Header;

/// A PING follows this much, so that a slow link can be told from a dead one.
const PING_BYTES: usize = 32 << 10;
/// No broker's subscription is longer.
const MAX_FRAME_BYTES: usize = 32 << 20;

pub(super) struct State {
    codec: Codec,
    greeting_left: usize,
    pub is_ready: bool,
    unread: BytesMut,
    pub unwritten: VecDeque<u8>,
    /// How much of that leads up to the last PING or message. The rest only answers heartbeats.
    awaited_bytes: usize,
    pub prefixes: BTreeSet<Vec<u8>>,
    /// Those of the broker's own journal and alarms.
    pub brokers_prefixes: BTreeSet<Vec<u8>>,
    pub is_paused: bool,
    pub sent: u64,
    /// For each PING that has no answer yet, the messages that were sent before it.
    pub pings: VecDeque<u64>,
    bytes_since_ping: usize,
    pub confirmed: u64,
    /// When the broker last took bytes, or answered.
    pub progress_at: Instant,
    /// Why the connection has ended.
    pub failure: Option<String>,
}

impl State {
    pub(super) fn new(codec: Codec) -> Self {
        let mut state = Self {
            codec,
            greeting_left: GREETING_BYTES,
            is_ready: false,
            unread: BytesMut::new(),
            unwritten: VecDeque::new(),
            awaited_bytes: 0,
            prefixes: BTreeSet::new(),
            brokers_prefixes: BTreeSet::new(),
            is_paused: false,
            sent: 0,
            pings: VecDeque::new(),
            bytes_since_ping: 0,
            confirmed: 0,
            progress_at: Instant::now(),
            failure: None,
        };
        state.take_output();
        state
    }

    pub(super) fn check(&self) -> io::Result<()> {
        let Some(reason) = &self.failure else {
            return Ok(());
        };
        Err(io::Error::other(match self.sent - self.confirmed {
            0 => reason.clone(),
            unconfirmed => format!(
                "{reason}, and the last {} may be lost",
                crate::text::counted(unconfirmed as usize, "message")
            ),
        }))
    }

    pub(super) fn add(&mut self, message: &Message) -> Result<(), Fault> {
        let mut frames = Vec::from_iter(message.frames().map(Bytes::copy_from_slice));
        frames.resize(frames.len().max(1), Bytes::new());
        self.codec.seal(false, frames)?;
        self.sent += 1;
        self.bytes_since_ping += self.take_output();
        self.awaited_bytes = self.unwritten.len();
        if self.bytes_since_ping >= PING_BYTES {
            self.ping()?;
        }
        Ok(())
    }

    pub(super) fn ping(&mut self) -> Result<(), Fault> {
        self.codec.ping()?;
        self.take_output();
        self.awaited_bytes = self.unwritten.len();
        self.pings.push_back(self.sent);
        self.bytes_since_ping = 0;
        Ok(())
    }

    pub(super) fn on_written(&mut self, length: usize) {
        self.unwritten.drain(..length);
        if self.awaited_bytes > 0 {
            self.awaited_bytes = self.awaited_bytes.saturating_sub(length);
            self.progress_at = Instant::now();
        }
    }

    /// Returns how many bytes the codec had for the broker.
    fn take_output(&mut self) -> usize {
        let before = self.unwritten.len();
        for chunk in self.codec.take_output() {
            self.unwritten.extend(&chunk[..]);
        }
        self.unwritten.len() - before
    }

    pub(super) fn receive(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        let (greeting, frames) = bytes.split_at(bytes.len().min(self.greeting_left));
        self.greeting_left -= greeting.len();
        self.codec.feed(Bytes::copy_from_slice(greeting))?;
        self.take_output();
        self.unread.extend_from_slice(frames);
        while let Some(header) = Header::parse(&self.unread) {
            if header.size > MAX_FRAME_BYTES {
                return Err(Fault::TooLarge);
            } else if header.total() > self.unread.len() {
                break;
            }
            let frame = self.unread.split_to(header.total());
            self.codec.feed(frame.freeze())?;
            let is_answered = self.take_output() > 0;
            match self.codec.next_event() {
                Some(event) => self.follow(event),
                // The codec hides a PONG, which is the only frame that has no effect.
                None if !is_answered && let Some(sent) = self.pings.pop_front() => {
                    self.confirmed = sent;
                    self.progress_at = Instant::now();
                }
                None => {}
            }
        }
        Ok(())
    }

    fn follow(&mut self, event: Event) {
        match event {
            Event::Ready { .. } => self.is_ready = true,
            Event::Subscription { is_on, prefix } => self.set_subscription(is_on, &prefix),
            Event::Message(frames) => {
                for (is_on, prefix) in frames.subscriptions() {
                    self.set_subscription(is_on, prefix);
                }
            }
            Event::Applying(_) | Event::OtherCommand => {}
        }
    }

    fn set_subscription(&mut self, is_on: bool, prefix: &[u8]) {
        if prefix == PAUSE_MARK {
            self.is_paused = is_on;
            return;
        }
        let (prefixes, prefix) = match prefix.strip_prefix(OWN_PREFIX_MARK) {
            Some(own) => (&mut self.brokers_prefixes, own),
            None => (&mut self.prefixes, prefix),
        };
        if is_on {
            prefixes.insert(prefix.to_vec());
        } else {
            prefixes.remove(prefix);
        }
    }
}
