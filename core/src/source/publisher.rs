//! Publishes on a network.

use std::collections::BTreeSet;
use std::io;
use std::time::{Duration, Instant};

use super::{JoinError, Network};
use crate::settings::Role;
use crate::sockets::{self, Event, Monitored, raw};
use crate::wire::Encoded;

/// A connection to a broker's frontend, as an agent has it: it reconnects, and nothing confirms a
/// message. Dropping it waits for the system to take what was sent, up to the network's timeout.
pub struct Publisher {
    /// An XPUB, which unlike a PUB shows the subscriptions that have reached it.
    zmq: Monitored,
    prefixes: BTreeSet<Vec<u8>>,
    has_been_disconnected: bool,
}

impl Network {
    /// Connects to the frontend.
    pub fn publisher(&self) -> Result<Publisher, JoinError> {
        let mut zmq = self.connect(Role::Publisher, zmq::XPUB)?;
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
        let start = Instant::now();
        loop {
            self.follow_subscriptions();
            let is_wanted = prefix_of(&self.prefixes, topic).is_some();
            let left = timeout.saturating_sub(start.elapsed());
            if is_wanted
                || left.is_zero()
                || sockets::poll(&mut [self.zmq.socket.as_poll_item(zmq::POLLIN)], left).is_err()
            {
                return is_wanted;
            }
        }
    }

    /// Sends what [`encode`](crate::wire::encode) gave, or fails as that did. It fails with
    /// `WouldBlock` if the broker is not keeping up.
    pub fn send(&mut self, message: &Encoded) -> io::Result<()> {
        self.follow_subscriptions();
        let frames = message
            .as_ref()
            .map_err(|error| io::Error::other(error.clone()))?;
        Ok(sockets::send(
            &mut self.zmq.socket,
            frames.iter().map(zmq::Message::from).collect(),
        )?)
    }

    /// The prefixes that subscribers have.
    pub(crate) fn subscriptions(&mut self) -> &BTreeSet<Vec<u8>> {
        self.follow_subscriptions();
        &self.prefixes
    }

    /// One of these is readable when the subscriptions or the connection have changed.
    pub(crate) fn sockets(&self) -> [&zmq::Socket; 2] {
        [&self.zmq.socket, &self.zmq.events]
    }

    /// Closes the connection, and waits at most that long for the system to take what was sent.
    pub fn close_within(self, timeout: Duration) {
        let _otherwise_the_usual_time = self.zmq.socket.set_linger(linger_ms(timeout));
    }

    /// Whether messages may have been lost because the connection broke.
    pub(crate) fn has_been_disconnected(&self) -> bool {
        self.has_been_disconnected
    }

    fn follow_subscriptions(&mut self) {
        while let Some(event) = self.zmq.next_event() {
            self.has_been_disconnected |= matches!(event, Event::Disconnected);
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

/// Takes the last entry that does not sort after the topic. If that is not a prefix, any real
/// prefix lies within the bytes that the two share, so the search repeats with those.
pub(super) fn prefix_of<'a>(
    prefixes: &'a BTreeSet<Vec<u8>>,
    mut topic: &[u8],
) -> Option<&'a Vec<u8>> {
    use std::ops::Bound::{Included, Unbounded};
    while let Some(last) = prefixes
        .range::<[u8], _>((Unbounded, Included(topic)))
        .next_back()
    {
        if topic.starts_with(last) {
            return Some(last);
        }
        topic = &topic[..topic.iter().zip(last).take_while(|(a, b)| a == b).count()];
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn looking_up_agrees_with_trying_each(texts in proptest::collection::vec("[ab]{1,4}", 0..6), topic in "[ab]{0,5}") {
            let prefixes = texts.iter().map(|text| text.clone().into_bytes()).collect();
            prop_assert_eq!(prefix_of(&prefixes, topic.as_bytes()).is_some(), texts.iter().any(|text| topic.starts_with(text)));
        }
    }
}
