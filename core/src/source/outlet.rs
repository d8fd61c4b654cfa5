//! Publishes messages so that none is lost unnoticed.

use std::io;
use std::time::{Duration, Instant};

use super::{JoinError, JoinOptions, Network, Publisher, Source, SourceError, Tally};
use crate::Value;
use crate::amqp::Producer;
use crate::stream::NO_SUBSCRIBER;
use crate::wire::{self, Encoding, Message};

/// A broker passes on its subscriptions right after the handshake, but never says "that is all".
const SUBSCRIPTION_WAIT: Duration = Duration::from_secs(1);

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
    timecode_fps: u32,
    options: JoinOptions,
    opened_at: Instant,
}

impl Outlet {
    /// Connects to a network or an exchange.
    pub fn open(destination: &Source, options: &JoinOptions) -> Result<Self, SourceError> {
        let way = match destination {
            Source::Network(address) => {
                let network = Network::join(address, options)?;
                Way::Broker(Box::new(Frontend {
                    publisher: network.publisher()?,
                    timecode_fps: network.settings().timecode_fps(),
                    options: options.clone(),
                    opened_at: Instant::now(),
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

    /// Sends a payload. To a MADS broker it goes as from an agent, with its time and host.
    pub fn publish(
        &mut self,
        topic: &str,
        mut payload: Value,
        encoding: Encoding,
    ) -> Result<(), SourceError> {
        match &mut self.way {
            Way::Broker(frontend) => {
                wire::stamp(&mut payload, frontend.timecode_fps);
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
    /// that `is_from_exchange` keeps its key, properties and body.
    pub(crate) fn relay(
        &mut self,
        message: &Message,
        is_from_exchange: bool,
        place: &str,
    ) -> Result<(), SourceError> {
        match &mut self.way {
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

    /// Waits until all has left, and fails if it does not.
    pub fn finish(mut self) -> Result<Tally, SourceError> {
        let tally = self.flush()?;
        if let Way::Broker(frontend) = self.way {
            frontend.publisher.finish(frontend.options.timeout)?;
        }
        Ok(tally)
    }
}

impl Frontend {
    fn send(&mut self, message: &Message, tally: &mut Tally) -> Result<(), SourceError> {
        let patience = SUBSCRIPTION_WAIT.saturating_sub(self.opened_at.elapsed());
        let is_wanted = self
            .publisher
            .wait_for_subscriber(message.topic(), patience);
        if self.publisher.has_been_disconnected() {
            return Err(
                io::Error::new(io::ErrorKind::ConnectionReset, "the broker has gone").into(),
            );
        } else if !is_wanted {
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
            } else if self.options.cancel.is_cancelled() {
                return Err(JoinError::Cancelled.into());
            } else if start.elapsed() > self.options.timeout {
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
