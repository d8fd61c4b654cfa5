//! Publishes on a network.

use std::collections::BTreeSet;
use std::io;
use std::time::{Duration, Instant};

use super::{JoinError, Network};
use crate::broker::Role;
use crate::sockets::{self, Event, Monitored, raw};

/// A connection to a broker's frontend. Dropping it waits until what was sent has left, for as
/// long as the network's timeout.
pub struct Publisher {
    /// An XPUB, which unlike a PUB shows the subscriptions that have reached it.
    zmq: Monitored,
    prefixes: BTreeSet<Vec<u8>>,
    has_been_disconnected: bool,
}

impl Network {
    /// Connects to the frontend.
    pub fn publisher(&self) -> Result<Publisher, JoinError> {
        let mut zmq: Monitored = self.connect(Role::Publisher, zmq::XPUB)?;
        zmq.socket.set_linger(linger_ms(self.options.timeout))?;
        // With its queue full, a send then fails instead of dropping the message unseen.
        raw::set_option(&mut zmq.socket, zmq_sys::ZMQ_XPUB_NODROP, 1)?;
        Ok(Publisher {
            zmq,
            prefixes: BTreeSet::new(),
            has_been_disconnected: false,
        })
    }
}

impl Publisher {
    /// Waits until somebody subscribes to `topic`, and returns whether anybody does. Until then
    /// a message on that topic would not leave this process.
    pub fn wait_for_subscriber(&mut self, topic: &[u8], timeout: Duration) -> bool {
        let start: Instant = Instant::now();
        loop {
            self.follow_subscriptions();
            let is_wanted: bool = self.prefixes.iter().any(|prefix| topic.starts_with(prefix));
            let left: Duration = timeout.saturating_sub(start.elapsed());
            if is_wanted
                || left.is_zero()
                || sockets::poll(&mut [self.zmq.socket.as_poll_item(zmq::POLLIN)], left).is_err()
            {
                return is_wanted;
            }
        }
    }

    /// Sends a message of these frames. It fails with `WouldBlock` if the broker is not keeping up.
    pub fn send(&mut self, frames: &[impl AsRef<[u8]>]) -> io::Result<()> {
        self.follow_subscriptions();
        let frames: Vec<zmq::Message> = frames.iter().map(|frame| frame.as_ref().into()).collect();
        Ok(sockets::send(&mut self.zmq.socket, frames)?)
    }

    /// Closes the connection, and fails if what was sent has not left within `timeout`.
    pub fn finish(self, timeout: Duration) -> io::Result<()> {
        self.zmq.socket.set_linger(linger_ms(timeout))?;
        let start: Instant = Instant::now();
        drop(self);
        // libzmq does not say whether it gave up, but only then does closing take the whole time.
        if start.elapsed() >= timeout.mul_f64(0.95) {
            return Err(io::Error::new(
                io::ErrorKind::TimedOut,
                "the broker did not take the last messages",
            ));
        }
        Ok(())
    }

    /// Whether messages may have been lost because the connection broke.
    pub(super) fn has_been_disconnected(&self) -> bool {
        self.has_been_disconnected
    }

    fn follow_subscriptions(&mut self) {
        while let Some(event) = self.zmq.next_event() {
            self.has_been_disconnected |= matches!(event, Event::Disconnected { .. });
        }
        while let Ok(frame) = self.zmq.socket.recv_bytes(zmq::DONTWAIT) {
            match frame.split_first() {
                Some((1, prefix)) => self.prefixes.insert(prefix.to_vec()),
                Some((0, prefix)) => self.prefixes.remove(prefix),
                _ => continue,
            };
        }
    }
}

fn linger_ms(timeout: Duration) -> i32 {
    timeout.as_millis().try_into().unwrap_or(i32::MAX)
}
