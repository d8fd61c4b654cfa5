//! Publishes messages so that none is lost unnoticed.

use std::collections::BTreeSet;
use std::io;
use std::time::{Duration, Instant};

use super::publisher::prefix_of;
use super::uplink::Uplink;
use super::{JoinError, JoinOptions, Network, Source, SourceError, Tally};
use crate::Value;
use crate::amqp::Producer;
use crate::settings::{DEFAULT_TIMECODE_FPS, Role};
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
    uplink: Uplink,
    network: Network,
    opened_at: Instant,
    /// The subscriptions of before an outage that have not returned yet.
    awaited: BTreeSet<Vec<u8>>,
}

impl Outlet {
    /// Connects to a network or an exchange.
    pub fn open(destination: &Source, options: &JoinOptions) -> Result<Self, SourceError> {
        let way = match destination {
            Source::Network(address) => {
                let network = Network::join(address, options)?;
                Way::Broker(Box::new(Frontend {
                    uplink: Uplink::open(&network.data_address(Role::Publisher)?, options)?,
                    network,
                    opened_at: Instant::now(),
                    awaited: BTreeSet::new(),
                }))
            }
            Source::Exchange(exchange) => Way::Exchange(Box::new(Producer::open(
                exchange,
                options.timeout,
                &options.cancel,
            )?)),
            Source::Recording(recording) => {
                return Err(SourceError::NotANetwork(recording.to_string()));
            }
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

    /// The steps per second of the timecodes at the destination.
    pub(super) fn timecode_fps(&self) -> u32 {
        match &self.way {
            Way::Broker(frontend) => frontend.network.settings().timecode_fps(),
            Way::Exchange(_) => DEFAULT_TIMECODE_FPS,
        }
    }

    /// Sends a payload. To a MADS broker it goes as from an agent, with its time and host.
    pub fn publish(
        &mut self,
        topic: &str,
        mut payload: Value,
        encoding: Encoding,
    ) -> Result<(), SourceError> {
        if let Way::Broker(frontend) = &self.way {
            wire::stamp(&mut payload, frontend.network.settings().timecode_fps());
        }
        self.publish_as_is(topic, &payload, encoding)
    }

    /// The same with nothing added, as for a board, whose buffer is small.
    pub fn publish_as_is(
        &mut self,
        topic: &str,
        payload: &Value,
        encoding: Encoding,
    ) -> Result<(), SourceError> {
        match &mut self.way {
            Way::Broker(_) => {
                let frames =
                    wire::encode(topic.as_bytes(), payload, encoding).map_err(io::Error::other)?;
                self.send(&Message::new(crate::now(), &frames))
            }
            Way::Exchange(producer) => {
                Ok(producer.publish(topic, payload, encoding, &mut self.tally)?)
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
                let json = message.frames().last().unwrap_or_default();
                let compresses = frontend.network.encoding() == Encoding::Json;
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

    /// Waits until the far side has taken all, and tells of the messages since the last call.
    pub fn flush(&mut self) -> Result<Tally, SourceError> {
        match &mut self.way {
            Way::Broker(frontend) => frontend.uplink.confirm()?,
            Way::Exchange(producer) => producer.flush(&mut self.tally)?,
        }
        Ok(std::mem::take(&mut self.tally))
    }

    /// Whether the broker would hold a message back, as of the last flush. MADS's own does not tell.
    pub fn is_paused(&self) -> bool {
        matches!(&self.way, Way::Broker(frontend) if frontend.uplink.is_paused())
    }

    /// The subscriptions that a broker has, or had when it went, or is still awaited to have.
    pub fn subscriptions(&mut self) -> BTreeSet<Vec<u8>> {
        match &mut self.way {
            Way::Broker(frontend) if frontend.opened_at.elapsed() < RETURN_WAIT => {
                &frontend.uplink.subscriptions() | &frontend.awaited
            }
            Way::Broker(frontend) => frontend.uplink.subscriptions(),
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

    /// Waits until the far side has taken all, and fails if it does not.
    pub fn finish(mut self) -> Result<Tally, SourceError> {
        self.flush()
    }
}

impl Frontend {
    fn wait_for_earlier_subscribers(&mut self, topic: &[u8]) -> Result<(), JoinError> {
        while let Some(left) = RETURN_WAIT.checked_sub(self.opened_at.elapsed())
            && let Some(prefix) = prefix_of(&self.awaited, topic).cloned()
        {
            self.uplink
                .wait_for_subscriptions(left, |prefixes| prefixes.contains(&prefix))?;
            self.awaited.remove(&prefix);
        }
        Ok(())
    }

    fn send(&mut self, message: &Message, tally: &mut Tally) -> Result<(), SourceError> {
        let topic = message.topic();
        self.wait_for_earlier_subscribers(topic)?;
        let limit = SUBSCRIPTION_WAIT.saturating_sub(self.opened_at.elapsed());
        let is_wanted = |prefixes: &BTreeSet<Vec<u8>>| prefix_of(prefixes, topic).is_some();
        if self.uplink.wait_for_subscriptions(limit, is_wanted)? {
            self.uplink.send(message)?;
            tally.sent += 1;
        } else if self.uplink.is_wanted_by_broker(topic) {
            self.uplink.send(message)?;
            tally.send_to_broker_alone(topic);
        } else {
            tally.refuse(NO_SUBSCRIBER, topic);
        }
        Ok(())
    }
}
