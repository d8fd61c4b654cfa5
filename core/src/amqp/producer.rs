//! Publishes to an exchange, and has the server confirm each message.

use std::collections::VecDeque;
use std::time::Duration;

use lapin::options::{BasicPublishOptions, ConfirmSelectOptions};
use lapin::types::ShortString;
use lapin::{BasicProperties, Channel, Confirmation, PublisherConfirm};

use super::address::short;
use super::server::Server;
use super::{AmqpError, Exchange, body};
use crate::Value;
use crate::source::{NO_SUBSCRIBER, Tally};
use crate::topic::Topic;
use crate::wire::{Encoding, Message};

/// How much is sent ahead of the server's confirmations.
const MAX_UNCONFIRMED: usize = 1000;
const MAX_UNCONFIRMED_BYTES: usize = 16 << 20;
/// A durable queue then keeps the message through a restart.
const PERSISTENT: u8 = 2;

pub(crate) struct Producer {
    name: ShortString,
    unconfirmed: VecDeque<(Topic, PublisherConfirm)>,
    unconfirmed_bytes: usize,
    channel: Channel,
    server: Server,
}

impl Producer {
    pub fn open(
        exchange: &Exchange,
        timeout: Duration,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Self, AmqpError> {
        let server = Server::connect(exchange, timeout, is_cancelled)?;
        let channel: Channel = server.channel_to_exchange()?;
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
    pub fn publish(
        &mut self,
        key: &str,
        payload: &Value,
        encoding: Encoding,
        tally: &mut Tally,
    ) -> Result<(), AmqpError> {
        let key: ShortString = short("routing key", key)?;
        match rmp_serde::to_vec(payload)
            .ok()
            .filter(|_| encoding == Encoding::MsgPack)
        {
            Some(packed) => self.put(key, &packed, "application/msgpack", tally),
            None => self.put(
                key,
                payload.to_string().as_bytes(),
                "application/json",
                tally,
            ),
        }
    }

    /// Sends a MADS message as plain JSON, with a `.` for each `/` in its topic.
    pub fn send(&mut self, message: &Message, tally: &mut Tally) -> Result<(), AmqpError> {
        let key: String = Topic::from(message.topic()).to_string().replace('/', ".");
        match (short("routing key", &key), body::json(message)) {
            (Ok(key), Ok(json)) => return self.put(key, &json, "application/json", tally),
            (Err(_), _) => tally.refuse("No routing key can hold", message.topic()),
            (_, Err(reason)) => tally.refuse(reason, message.topic()),
        }
        Ok(())
    }

    /// Waits until the server has taken charge of all that was sent.
    pub fn flush(&mut self, tally: &mut Tally) -> Result<(), AmqpError> {
        self.unconfirmed_bytes = 0;
        while let Some((key, confirmation)) = self.unconfirmed.pop_front() {
            match self.server.call(confirmation)? {
                Confirmation::Ack(None) => tally.sent += 1,
                // lapin gives a returned message to the next confirmation, which may be another's.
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

    fn put(
        &mut self,
        key: ShortString,
        body: &[u8],
        content_type: &'static str,
        tally: &mut Tally,
    ) -> Result<(), AmqpError> {
        let (topic, returned) = (
            Topic::from(key.as_str()),
            BasicPublishOptions {
                mandatory: true,
                ..Default::default()
            },
        );
        let properties = BasicProperties::default()
            .with_content_type(content_type.into())
            .with_delivery_mode(PERSISTENT);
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
