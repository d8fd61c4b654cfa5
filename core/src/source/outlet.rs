//! Publishes messages so that none is lost unnoticed.

use std::collections::BTreeSet;
use std::io;
use std::time::{Duration, Instant};

use super::publisher::prefix_of;
use super::{JoinError, JoinOptions, Network, Publisher, Source, SourceError, Tally};
use crate::Value;
use crate::amqp::Producer;
use crate::sockets::{Bell, Monitored};
use crate::stream::NO_SUBSCRIBER;
use crate::wire::{self, Encoding, Message};

/// A broker passes on its subscriptions right after the handshake, but never says "that is all".
const SUBSCRIPTION_WAIT: Duration = Duration::from_secs(1);

/// How long subscribers have to return to a broker that has started again.
const RETURN_WAIT: Duration = Duration::from_secs(30);

/// A connection for publishing, which waits where a plain publisher would drop.
pub struct Outlet {
    way: Way,
    tally: Tally,
}

enum Way {
    Broker(Box<Frontend>),
    Exchange(Box<Producer>),
}

struct Frontend {
    publisher: Publisher,
    network: Network,
    opened_at: Instant,
    /// The subscriptions of before an outage that have not returned yet.
    awaited: BTreeSet<Vec<u8>>,
    /// A connection to the settings socket, once it is needed.
    probe: Option<Monitored>,
}

impl Outlet {
    /// Connects to a network or an exchange.
    pub fn open(destination: &Source, options: &JoinOptions) -> Result<Self, SourceError> {
        let way = match destination {
            Source::Network(address) => {
                let network = Network::join(address, options)?;
                Way::Broker(Box::new(Frontend {
                    publisher: network.publisher()?,
                    network,
                    opened_at: Instant::now(),
                    awaited: BTreeSet::new(),
                    probe: None,
                }))
            }
            Source::Exchange(exchange) => Way::Exchange(Box::new(Producer::open(
                exchange,
                options.timeout,
                &options.cancel,
            )?)),
            Source::Recording(path) => return Err(SourceError::NotANetwork(path.clone())),
        };
        let tally = Tally::default();
        Ok(Self { way, tally })
    }

    /// The form that the destination's settings ask for.
    pub fn encoding(&self) -> Encoding {
        match &self.way {
            Way::Broker(frontend) => frontend.network.encoding(),
            Way::Exchange(_) => Encoding::PlainJson,
        }
    }

    /// Sends a payload. To a MADS broker it goes as from an agent, with its time and host.
    pub fn publish(
        &mut self,
        topic: &str,
        mut payload: Value,
        encoding: Encoding,
    ) -> Result<(), SourceError> {
        match &mut self.way {
            Way::Broker(frontend) => {
                wire::stamp(&mut payload, frontend.network.settings().timecode_fps());
                self.send(&Message::new(
                    crate::now(),
                    &wire::encode(topic.as_bytes(), &payload, encoding)
                        .map_err(io::Error::other)?,
                ))
            }
            Way::Exchange(producer) => {
                Ok(producer.publish(topic, &payload, encoding, &mut self.tally)?)
            }
        }
    }

    /// Sends a message: to a MADS broker as it is, and to an exchange as plain JSON with a `.` for
    /// each `/` in its topic.
    pub fn send(&mut self, message: &Message) -> Result<(), SourceError> {
        match &mut self.way {
            Way::Broker(frontend) => frontend.send(message, &mut self.tally),
            Way::Exchange(producer) => Ok(producer.convert(message, None, &mut self.tally)?),
        }
    }

    /// Sends for a bridge. On an exchange, the message is marked as having been at `place`, and one
    /// that `is_from_exchange` keeps its key, properties and body. For a broker, such a one must
    /// end in JSON text, which goes in the form that the settings ask for.
    pub(crate) fn relay(
        &mut self,
        message: &Message,
        is_from_exchange: bool,
        place: &str,
    ) -> Result<(), SourceError> {
        match &mut self.way {
            Way::Broker(frontend) if is_from_exchange => {
                let (json, compresses) = (
                    message.frames().last().unwrap_or_default(),
                    frontend.network.encoding() == Encoding::Json,
                );
                let frames = wire::encode_json(message.topic(), json, compresses)
                    .map_err(io::Error::other)?;
                frontend.send(
                    &Message::new(message.received_at(), &frames),
                    &mut self.tally,
                )
            }
            Way::Broker(frontend) => frontend.send(message, &mut self.tally),
            Way::Exchange(producer) if is_from_exchange => {
                Ok(producer.forward(message, place, &mut self.tally)?)
            }
            Way::Exchange(producer) => {
                Ok(producer.convert(message, Some(place), &mut self.tally)?)
            }
        }
    }

    /// Waits for an exchange's confirmations, and tells of the messages since the last call.
    pub(crate) fn flush(&mut self) -> Result<Tally, SourceError> {
        if let Way::Exchange(producer) = &mut self.way {
            producer.flush(&mut self.tally)?;
        }
        Ok(std::mem::take(&mut self.tally))
    }

    /// A broker confirms nothing. The nearest thing is that it still answers after what was sent,
    /// and has not dropped the connection.
    pub(crate) fn check_delivery(&mut self) -> Result<(), SourceError> {
        let Way::Broker(frontend) = &mut self.way else {
            return Ok(());
        };
        let (options, uri) = (&frontend.network.options, frontend.network.uri());
        let mut probe = frontend
            .probe
            .take()
            .map_or_else(|| options.connect(uri, zmq::REQ), Ok)?;
        options.ask_over(
            &mut probe,
            uri,
            &[frontend.network.version().as_bytes(), b"clock"],
        )?;
        frontend.probe = Some(probe);
        frontend.publisher.subscriptions();
        Ok(frontend.check_connection()?)
    }

    /// The subscriptions that a broker has, or had when it went, or is still awaited to have.
    pub(crate) fn subscriptions(&mut self) -> BTreeSet<Vec<u8>> {
        match &mut self.way {
            Way::Broker(frontend) if frontend.opened_at.elapsed() < RETURN_WAIT => {
                frontend.publisher.subscriptions() | &frontend.awaited
            }
            Way::Broker(frontend) => frontend.publisher.subscriptions().clone(),
            Way::Exchange(_) => BTreeSet::new(),
        }
    }

    /// For its first 30 s, a message waits until those of these subscriptions that match it are
    /// back.
    pub(crate) fn expect(&mut self, subscriptions: BTreeSet<Vec<u8>>) {
        if let Way::Broker(frontend) = &mut self.way {
            frontend.awaited = subscriptions;
        }
    }

    /// Waits until all has left, and fails if it does not.
    pub fn finish(mut self) -> Result<Tally, SourceError> {
        let tally = self.flush()?;
        if let Way::Broker(frontend) = self.way {
            frontend
                .publisher
                .finish(frontend.network.options.timeout)?;
        }
        Ok(tally)
    }
}

impl Frontend {
    fn check_connection(&self) -> io::Result<()> {
        if self.publisher.has_been_disconnected() {
            return Err(io::Error::new(
                io::ErrorKind::ConnectionReset,
                "the broker has gone",
            ));
        }
        Ok(())
    }

    fn wait_for_earlier_subscribers(&mut self, topic: &[u8]) -> Result<(), JoinError> {
        let cancel = &self.network.options.cancel;
        while let Some(left) = RETURN_WAIT.checked_sub(self.opened_at.elapsed())
            && let Some(prefix) = prefix_of(&self.awaited, topic).cloned()
        {
            if self.publisher.subscriptions().contains(&prefix) {
                self.awaited.remove(&prefix);
            } else if cancel.is_cancelled() {
                return Err(JoinError::Cancelled);
            } else {
                self.check_connection()?;
                Bell::new(cancel)?.wait(&self.publisher.sockets(), left)?;
            }
        }
        Ok(())
    }

    fn send(&mut self, message: &Message, tally: &mut Tally) -> Result<(), SourceError> {
        self.wait_for_earlier_subscribers(message.topic())?;
        let patience = SUBSCRIPTION_WAIT.saturating_sub(self.opened_at.elapsed());
        let is_wanted = self
            .publisher
            .wait_for_subscriber(message.topic(), patience);
        self.check_connection()?;
        if !is_wanted {
            tally.refuse(NO_SUBSCRIBER, message.topic());
            return Ok(());
        }
        let start = Instant::now();
        while let Err(error) = self.publisher.send_when_ready(message) {
            if !matches!(
                error.kind(),
                io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted
            ) {
                return Err(error.into());
            } else if self.network.options.cancel.is_cancelled() {
                return Err(JoinError::Cancelled.into());
            } else if start.elapsed() > self.network.options.timeout {
                return Err(io::Error::new(
                    io::ErrorKind::TimedOut,
                    "the broker takes no more messages",
                )
                .into());
            }
        }
        tally.sent += 1;
        Ok(())
    }
}
