//! Publishes messages so that none is lost unnoticed.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::{JoinError, JoinOptions, Network, Publisher, Source, SourceError};
use crate::Value;
use crate::wire::{self, Encoding, Message};

/// A broker passes on its subscriptions right after the handshake, but never says "that is all".
const SUBSCRIPTION_WAIT: Duration = Duration::from_secs(1);
const WAIT_FOR_ROOM: Duration = Duration::from_millis(1);

/// A connection for publishing, which waits where a plain publisher would drop.
pub struct Outlet {
    publisher: Publisher,
    timecode_fps: u32,
    options: JoinOptions,
    opened_at: Instant,
}

impl Outlet {
    /// Connects to a network.
    pub fn open(destination: &Source, options: &JoinOptions) -> Result<Self, SourceError> {
        let Source::Network(address) = destination else {
            return Err(SourceError::NotANetwork(destination.clone()));
        };
        let network = Network::join(address, options)?;
        Ok(Self {
            publisher: network.publisher()?,
            timecode_fps: network.settings().timecode_fps(),
            options: options.clone(),
            opened_at: Instant::now(),
        })
    }

    /// Sends a payload as an agent would, with its time and host. Returns as [`Outlet::send`].
    pub fn publish(
        &mut self,
        topic: &str,
        mut payload: Value,
        encoding: Encoding,
    ) -> Result<bool, SourceError> {
        wire::stamp(&mut payload, self.timecode_fps);
        self.send(&Message::new(
            crate::now(),
            &wire::encode(topic.as_bytes(), &payload, encoding),
        ))
    }

    /// Sends a message's frames as they are. Returns whether anybody subscribes to its topic: if
    /// not, it is not sent.
    pub fn send(&mut self, message: &Message) -> Result<bool, SourceError> {
        let patience: Duration = SUBSCRIPTION_WAIT.saturating_sub(self.opened_at.elapsed());
        let is_wanted: bool = self
            .publisher
            .wait_for_subscriber(message.topic(), patience);
        if self.publisher.has_been_disconnected() {
            return Err(
                io::Error::new(io::ErrorKind::ConnectionReset, "the broker has gone").into(),
            );
        }
        let (frames, start): (Vec<&[u8]>, Instant) = (message.frames().collect(), Instant::now());
        while is_wanted && let Err(error) = self.publisher.send(&frames) {
            if error.kind() != io::ErrorKind::WouldBlock {
                return Err(error.into());
            } else if self.options.cancelled.load(Relaxed) {
                return Err(JoinError::Cancelled.into());
            } else if start.elapsed() > self.options.timeout {
                return Err(io::Error::new(
                    io::ErrorKind::TimedOut,
                    "the broker takes no more messages",
                )
                .into());
            }
            std::thread::sleep(WAIT_FOR_ROOM);
        }
        Ok(is_wanted)
    }

    /// Waits until all has left, and fails if it does not.
    pub fn finish(self) -> Result<(), SourceError> {
        Ok(self.publisher.finish(self.options.timeout)?)
    }
}
