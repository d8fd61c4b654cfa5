//! Our queue on the server, and its bindings.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt as _;
use futures_util::future::try_join_all;
use futures_util::stream::Fuse;
use lapin::Channel;
use lapin::options::{
    BasicAckOptions, BasicConsumeOptions, BasicQosOptions, BasicRejectOptions, QueueBindOptions,
    QueueDeclareOptions,
};
use lapin::types::{AMQPValue, FieldTable, ShortString};

use super::address::short;
use super::envelope::Envelope;
use super::error::{ACCESS_REFUSED, PRECONDITION_FAILED, RESOURCE_LOCKED, code};
use super::server::Server;
use super::{AmqpError, ConsumerOptions, Exchange};
use crate::simulation::{EPOCH_TOPIC, ERROR_TOPIC, READY_TOPIC, STATE_TOPIC};
use crate::stream::Link;
use crate::topic::{Subscription, SubscriptionIndex, Syntax};

/// The most messages that wait for us on the server. Past it, the server drops the oldest.
const MAX_QUEUED_MESSAGES: u32 = 1_000_000;
/// The most bytes that wait for us on the server.
const MAX_QUEUED_BYTES: u32 = 256 << 20;
/// How many messages the server sends ahead of our acknowledgements.
pub(super) const PREFETCH: u16 = 500;
/// lapin remembers every bind while its channel lives, so the channel is renewed after this many.
const BINDS_PER_CHANNEL: usize = 1000;

/// A queue that only this connection reads.
pub(super) struct Queue {
    name: ShortString,
    pub bindings: Arc<Bindings>,
    deliveries: Fuse<lapin::Consumer>,
    /// An error that came after some good deliveries. It is returned after them.
    failure: Option<AmqpError>,
    /// The mean size of the latest `measured` bodies.
    mean_bytes: f64,
    measured: u16,
    binds: usize,
    reading: Channel,
    /// A separate channel: a missing exchange closes it, but `reading` can still deliver.
    binding: Channel,
    pub server: Server,
}

/// One message from the server.
pub(super) struct Delivery {
    pub tag: u64,
    pub is_redelivered: bool,
    pub envelope: Envelope,
    pub body: Vec<u8>,
}

/// The patterns to bind.
#[derive(Debug, Default)]
pub(super) struct Bindings {
    patterns: BTreeSet<ShortString>,
    index: SubscriptionIndex,
}

impl Bindings {
    /// A run's own topics are always among them, for its clock and its end.
    pub(super) fn new(
        exchange: &Exchange,
        options: ConsumerOptions,
        wanted: &[String],
    ) -> Result<Self, AmqpError> {
        let added: &[&str] = match wanted {
            [] => &["#"],
            _ if exchange.is_run && options.follows_components => {
                &[STATE_TOPIC, EPOCH_TOPIC, READY_TOPIC, ERROR_TOPIC]
            }
            _ if exchange.is_run => &[STATE_TOPIC, EPOCH_TOPIC],
            _ => &[],
        };
        let texts = wanted
            .iter()
            .map(String::as_str)
            .chain(added.iter().copied());
        let subscriptions: Vec<_> = texts
            .clone()
            .map(|text| Subscription::new(Syntax::Amqp, text))
            .collect();
        Ok(Self {
            patterns: texts
                .map(|text| short("binding", text))
                .collect::<Result<_, _>>()?,
            index: SubscriptionIndex::new(&subscriptions),
        })
    }

    pub(super) fn matches(&self, key: &[u8]) -> bool {
        self.index.matches(key)
    }
}

impl Queue {
    /// With a `prefetch` of 0 the server sends all that it has.
    pub(super) fn open(
        server: Server,
        bindings: Arc<Bindings>,
        prefetch: u16,
    ) -> Result<Self, AmqpError> {
        let (binding, reading) = (server.channel_to_exchange()?, server.channel()?);
        let name = declare(&server, &reading)?;
        server.call(reading.basic_qos(prefetch, BasicQosOptions::default()))?;
        let alone = BasicConsumeOptions {
            exclusive: true,
            ..Default::default()
        };
        let consuming = reading.basic_consume(
            name.clone(),
            ShortString::default(),
            alone,
            FieldTable::default(),
        );
        let deliveries = server
            .try_call(consuming)?
            .map_err(|error| match code(&error) {
                Some(ACCESS_REFUSED) if error.to_string().contains("exclusive") => {
                    AmqpError::QueueInUse(name.to_string())
                }
                _ => server.exchange.error(&error),
            })?;
        let mut queue = Self {
            name,
            bindings: Arc::default(),
            deliveries: deliveries.fuse(),
            failure: None,
            mean_bytes: 0.0,
            measured: 0,
            binds: 0,
            reading,
            binding,
            server,
        };
        queue.bind(bindings)?;
        Ok(queue)
    }

    /// Adds the new bindings before it removes the old: an exchange may be deleted with its last
    /// binding. A repeated call detects a deleted exchange, and binds to a recreated one.
    pub(super) fn bind(&mut self, bindings: Arc<Bindings>) -> Result<(), AmqpError> {
        let patterns = &bindings.patterns;
        let exchange = short("exchange's name", &self.server.exchange.name)?;
        self.binds += patterns.len();
        if self.binds > BINDS_PER_CHANNEL {
            (self.binding, self.binds) = (self.server.channel()?, 0);
        }
        for pattern in patterns {
            let (queue, options) = (self.name.clone(), QueueBindOptions::default());
            self.server.call(self.binding.queue_bind(
                queue,
                exchange.clone(),
                pattern.clone(),
                options,
                FieldTable::default(),
            ))?;
        }
        let earlier = std::mem::replace(&mut self.bindings, bindings.clone());
        for old in earlier.patterns.difference(patterns) {
            let (queue, exchange) = (self.name.clone(), exchange.clone());
            self.server.call(self.binding.queue_unbind(
                queue,
                exchange,
                old.clone(),
                FieldTable::default(),
            ))?;
        }
        Ok(())
    }

    /// The queue's state. The server reports only a count of messages, so the bytes are estimated.
    pub(super) fn link(&self) -> Result<Link, AmqpError> {
        let passive = QueueDeclareOptions::default().passive();
        let asking = self
            .reading
            .queue_declare(self.name.clone(), passive, FieldTable::default());
        let backlog = self.server.call(asking)?.message_count();
        let share_of_bytes = f64::from(backlog) * self.mean_bytes / f64::from(MAX_QUEUED_BYTES);
        Ok(Link::Up {
            backlog,
            is_full: backlog >= MAX_QUEUED_MESSAGES || share_of_bytes >= 0.9,
        })
    }

    /// What has arrived, after waiting for the first until the time is up or `interruption` comes.
    pub(super) fn receive(
        &mut self,
        patience: Duration,
        interruption: impl Future<Output = ()>,
    ) -> Result<Vec<Delivery>, AmqpError> {
        self.failure.take().map_or(Ok(()), Err)?;
        let mut ready = (&mut self.deliveries).ready_chunks(PREFETCH.into());
        let exchange = &self.server.exchange;
        let arrival = async {
            tokio::select! {
                biased;
                arrived = ready.next() => Some(arrived),
                () = interruption => None,
            }
        };
        let Some(arrived) = self.server.wait_for(patience, arrival).flatten() else {
            return Ok(Vec::new());
        };
        let arrived = arrived.ok_or_else(|| exchange.lost("the server ended our subscription"))?;
        let mut deliveries: Vec<Delivery> = Vec::new();
        for outcome in arrived {
            match outcome {
                Ok(mut delivery) => {
                    let envelope = self
                        .server
                        .envelopes
                        .lock()
                        .of_delivery(delivery.delivery_tag);
                    deliveries.push(Delivery {
                        tag: delivery.delivery_tag,
                        is_redelivered: delivery.redelivered,
                        envelope: envelope
                            .ok_or_else(|| exchange.lost("it sent a damaged frame"))?,
                        body: std::mem::take(&mut delivery.data),
                    });
                }
                Err(error) => self.failure = self.failure.take().or(Some(exchange.error(&error))),
            }
        }
        if deliveries.is_empty() {
            return self.failure.take().map_or(Ok(deliveries), Err);
        }
        for delivery in &deliveries {
            self.measured = (self.measured + 1).min(PREFETCH);
            self.mean_bytes +=
                (delivery.body.len() as f64 - self.mean_bytes) / f64::from(self.measured);
        }
        Ok(deliveries)
    }

    pub(crate) fn acknowledge_up_to(&self, tag: u64) -> Result<(), AmqpError> {
        self.server.call(
            self.reading
                .basic_ack(tag, BasicAckOptions { multiple: true }),
        )
    }

    pub(crate) fn acknowledge_each(&self, tags: Vec<u64>) -> Result<(), AmqpError> {
        let acknowledge = |&tag: &u64| self.reading.basic_ack(tag, BasicAckOptions::default());
        tags.chunks(PREFETCH.into()).try_for_each(|tags| {
            self.server
                .call(try_join_all(tags.iter().map(acknowledge)))
                .map(drop)
        })
    }

    /// The server answers this only after the queue has handled every acknowledgement. Any other
    /// request can overtake them.
    pub(super) fn close(&self) -> Result<(), AmqpError> {
        self.server.call(self.reading.close(200, "done".into()))
    }

    /// Has the server send these again.
    pub(crate) fn give_back(&self, tags: Vec<u64>) -> Result<(), AmqpError> {
        let reject = |tag| {
            self.reading
                .basic_reject(tag, BasicRejectOptions { requeue: true })
        };
        self.server
            .call(try_join_all(tags.into_iter().map(reject)))
            .map(drop)
    }
}

/// The bounds also tell a named queue of ours from anybody else's: the server refuses to declare
/// one again with other bounds. So they can never change.
fn declare(server: &Server, channel: &Channel) -> Result<ShortString, AmqpError> {
    let mut bounds = FieldTable::default();
    bounds.insert(
        "x-max-length".into(),
        AMQPValue::LongLongInt(MAX_QUEUED_MESSAGES.into()),
    );
    bounds.insert(
        "x-max-length-bytes".into(),
        AMQPValue::LongLongInt(MAX_QUEUED_BYTES.into()),
    );
    let name = server.exchange.queue.as_deref().unwrap_or_default();
    let options = match name {
        "" => QueueDeclareOptions::exclusive().auto_delete(),
        _ => QueueDeclareOptions::durable(),
    };
    match server.try_call(channel.queue_declare(short("queue's name", name)?, options, bounds))? {
        Ok(queue) if queue.consumer_count() > 0 => Err(AmqpError::QueueInUse(name.to_owned())),
        Ok(queue) => Ok(queue.name().clone()),
        Err(error) if matches!(code(&error), Some(PRECONDITION_FAILED | RESOURCE_LOCKED)) => {
            Err(AmqpError::ForeignQueue(name.to_owned()))
        }
        Err(error) => Err(server.exchange.error(&error)),
    }
}

/// Whether a queue, as the management API lists it, is one that lasts only while we read it.
pub(super) fn is_private_queue(listed: &serde_json::Value) -> bool {
    let bounds = &listed["arguments"];
    listed["exclusive"] == true
        && bounds["x-max-length"] == MAX_QUEUED_MESSAGES
        && bounds["x-max-length-bytes"] == MAX_QUEUED_BYTES
}
