//! Publishes to an exchange, and has the server confirm each message.

use std::collections::VecDeque;
use std::time::Duration;

use lapin::options::{BasicPublishOptions, ConfirmSelectOptions};
use lapin::types::ShortString;
use lapin::{BasicProperties, Channel, Confirmation, PublisherConfirm};

use super::address::short;
use super::envelope::{Envelope, Properties};
use super::server::Server;
use super::{AmqpError, Exchange, body};
use crate::stream::{NO_SUBSCRIBER, Tally};
use crate::topic::Topic;
use crate::wire::{Encoding, Message};
use crate::{Cancel, Value};

/// How much is sent ahead of the server's confirmations.
const MAX_UNCONFIRMED: usize = 1000;
const MAX_UNCONFIRMED_BYTES: usize = 16 << 20;

pub(crate) struct Producer {
    name: ShortString,
    unconfirmed: VecDeque<(Topic, PublisherConfirm)>,
    unconfirmed_bytes: usize,
    channel: Channel,
    server: Server,
}

impl Producer {
    pub(crate) fn open(
        exchange: &Exchange,
        timeout: Duration,
        cancel: &Cancel,
    ) -> Result<Self, AmqpError> {
        let server = Server::connect(exchange, timeout, cancel)?;
        let channel = server.channel_to_exchange()?;
        server.call(channel.confirm_select(ConfirmSelectOptions::default()))?;
        Ok(Self {
            name: short("exchange's name", &exchange.name)?,
            unconfirmed: VecDeque::new(),
            unconfirmed_bytes: 0,
            channel,
            server,
        })
    }

    /// Sends a payload under exactly that key.
    pub(crate) fn publish(
        &mut self,
        key: &str,
        payload: &Value,
        encoding: Encoding,
        tally: &mut Tally,
    ) -> Result<(), AmqpError> {
        let key = short("routing key", key)?.as_str().into();
        let (body, content_type) = match encoding {
            Encoding::MsgPack => {
                let packed = rmp_serde::to_vec(payload)
                    .map_err(|error| AmqpError::BadMessage(error.to_string()))?;
                (packed, "application/msgpack")
            }
            Encoding::Json | Encoding::PlainJson => {
                (payload.to_string().into_bytes(), "application/json")
            }
        };
        self.put(
            Envelope {
                key,
                properties: Properties::persistent(content_type),
            },
            &body,
            tally,
        )
    }

    /// Sends a MADS message as plain JSON, with a `.` for each `/` in its topic. A bridge gives the
    /// `place` that it comes from.
    pub(crate) fn convert(
        &mut self,
        message: &Message,
        place: Option<&str>,
        tally: &mut Tally,
    ) -> Result<(), AmqpError> {
        let key = Topic::from(message.topic()).to_string().replace('/', ".");
        match (short("routing key", &key), body::json(message)) {
            (Ok(_), Ok(json)) => {
                let mut properties = Properties::persistent("application/json");
                if let Some(place) = place {
                    properties.add_to_trail(place);
                }
                return self.put(
                    Envelope {
                        key: key.into(),
                        properties,
                    },
                    &json,
                    tally,
                );
            }
            (Err(_), _) => tally.refuse("No routing key can hold", message.topic()),
            (_, Err(reason)) => tally.refuse(reason, message.topic()),
        }
        Ok(())
    }

    /// Relays a message from the exchange at `place`, keeping its key, body and properties.
    pub(crate) fn forward(
        &mut self,
        message: &Message,
        place: &str,
        tally: &mut Tally,
    ) -> Result<(), AmqpError> {
        let Some((body, mut properties)) = body::parts(message) else {
            return self.convert(message, Some(place), tally);
        };
        properties.remove_user_other_than(&self.server.exchange.user);
        properties.add_to_trail(place);
        self.put(
            Envelope {
                key: message.topic().into(),
                properties,
            },
            body,
            tally,
        )
    }

    /// Waits until the server has taken charge of all that was sent.
    pub(crate) fn flush(&mut self, tally: &mut Tally) -> Result<(), AmqpError> {
        self.unconfirmed_bytes = 0;
        while let Some((key, confirmation)) = self.unconfirmed.pop_front() {
            match self.server.call(confirmation)? {
                Confirmation::Ack(None) => tally.sent += 1,
                // lapin may attach this to another message's confirmation, so `key` is not used.
                Confirmation::Ack(Some(returned)) => tally.refuse(
                    NO_SUBSCRIBER,
                    returned.delivery.routing_key.as_str().as_bytes(),
                ),
                // Other queues may have taken it, so sending it again would repeat it there.
                _ => tally.refuse("The server or a full queue refused", key.as_bytes()),
            }
        }
        Ok(())
    }

    fn put(&mut self, envelope: Envelope, body: &[u8], tally: &mut Tally) -> Result<(), AmqpError> {
        let topic = Topic::from(envelope.key.as_slice());
        self.server.envelopes.lock().to_send.push_back(envelope);
        let returned = BasicPublishOptions {
            mandatory: true,
            ..Default::default()
        };
        let key = ShortString::default();
        let properties = BasicProperties::default();
        let confirmation = self.server.call(self.channel.basic_publish(
            self.name.clone(),
            key,
            returned,
            body,
            properties,
        ));
        if confirmation.is_err() {
            // If the server has closed the channel, an earlier message's confirmation says why.
            self.flush(tally)?;
        }
        self.unconfirmed.push_back((topic, confirmation?));
        self.unconfirmed_bytes += body.len();
        if self.unconfirmed.len() >= MAX_UNCONFIRMED
            || self.unconfirmed_bytes >= MAX_UNCONFIRMED_BYTES
        {
            self.flush(tally)?;
        }
        Ok(())
    }
}
