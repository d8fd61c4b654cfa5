//! Our queue on the server, and its bindings.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt as _;
use futures_util::future::try_join_all;
use futures_util::stream::Fuse;
use lapin::Channel;
use lapin::options::{
    BasicAckOptions, BasicCancelOptions, BasicConsumeOptions, BasicQosOptions, BasicRejectOptions,
    QueueBindOptions, QueueDeclareOptions,
};
use lapin::types::{FieldTable, ShortString};

use super::address::short;
use super::declaration::declare;
use super::envelope::Envelope;
use super::error::{ACCESS_REFUSED, code};
use super::fullness::Fullness;
use super::server::Server;
use super::{AmqpError, ConsumerOptions, Exchange};
use crate::simulation::{EPOCH_TOPIC, ERROR_TOPIC, READY_TOPIC, STATE_TOPIC};
use crate::stream::Link;
use crate::topic::{Subscription, SubscriptionIndex, Syntax};

/// How many messages the server sends ahead of our acknowledgements.
pub(super) const PREFETCH: u16 = 500;
/// The same for a reader that confirms late. It is the most that AMQP can ask for. Asking for no
/// limit would give 2,000 on a quorum queue.
const LATE_PREFETCH: u16 = u16::MAX;
/// lapin remembers every bind while its channel lives, so the channel is renewed after this many.
const BINDS_PER_CHANNEL: usize = 1000;

/// A queue that only this connection reads.
pub(super) struct Queue {
    name: ShortString,
    pub bindings: Arc<Bindings>,
    deliveries: Fuse<lapin::Consumer>,
    /// An error that came after some good deliveries. It is returned after them.
    failure: Option<AmqpError>,
    pub fullness: Fullness,
    pub is_quorum: bool,
    window: Window,
    binds: usize,
    reading: Channel,
    /// A separate channel: a missing exchange closes it, but `reading` can still deliver.
    binding: Channel,
    pub server: Server,
}

/// How much of its prefetch limit the current subscription has used.
#[derive(Default)]
struct Window {
    unacknowledged: usize,
    /// The tags up to this one belong to earlier subscriptions.
    begins_after: u64,
    latest_tag: u64,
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
    pub(super) fn open(
        server: Server,
        bindings: Arc<Bindings>,
        confirms_late: bool,
    ) -> Result<Self, AmqpError> {
        let binding = server.channel_to_exchange()?;
        let declaration = declare(&server)?;
        let reading = server.channel()?;
        let prefetch = if confirms_late {
            LATE_PREFETCH
        } else {
            PREFETCH
        };
        server.call(reading.basic_qos(prefetch, BasicQosOptions::default()))?;
        let mut queue = Self {
            deliveries: subscribe(&server, &reading, &declaration.name)?,
            name: declaration.name,
            bindings: Arc::default(),
            failure: None,
            fullness: Fullness::new(declaration.messages),
            is_quorum: declaration.is_quorum,
            window: Window::default(),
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
            self.binding = self.server.channel()?;
            self.binds = 0;
        }
        for pattern in patterns {
            let queue = self.name.clone();
            let options = QueueBindOptions::default();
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
            let queue = self.name.clone();
            let exchange = exchange.clone();
            self.server.call(self.binding.queue_unbind(
                queue,
                exchange,
                old.clone(),
                FieldTable::default(),
            ))?;
        }
        Ok(())
    }

    /// The queue's state.
    pub(super) fn link(&self) -> Result<Link, AmqpError> {
        let passive = QueueDeclareOptions::default().passive();
        let asking = self
            .reading
            .queue_declare(self.name.clone(), passive, FieldTable::default());
        let backlog = self.server.call(asking)?.message_count();
        Ok(Link::Up {
            backlog,
            is_full: self.fullness.is_filled_by(backlog),
        })
    }

    /// What has arrived, after waiting for the first until the time is up or `interruption` comes.
    pub(super) fn receive(
        &mut self,
        timeout: Duration,
        interruption: impl Future<Output = ()>,
    ) -> Result<Vec<Delivery>, AmqpError> {
        self.failure.take().map_or(Ok(()), Err)?;
        if self.window.unacknowledged >= LATE_PREFETCH.into() {
            self.subscribe_anew()?;
        }
        let mut ready = (&mut self.deliveries).ready_chunks(PREFETCH.into());
        let exchange = &self.server.exchange;
        let arrival = async {
            tokio::select! {
                biased;
                arrived = ready.next() => Some(arrived),
                () = interruption => None,
            }
        };
        let Some(arrived) = self.server.wait_for(timeout, arrival).flatten() else {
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
            self.fullness.measure(delivery.body.len());
            self.window.unacknowledged += 1;
            self.window.latest_tag = delivery.tag;
        }
        Ok(deliveries)
    }

    /// The prefetch limit is for each subscription, and what the last one was sent stays ours to
    /// acknowledge. Nothing is on its way, since that one has reached its limit.
    fn subscribe_anew(&mut self) -> Result<(), AmqpError> {
        self.unsubscribe()?;
        self.deliveries = subscribe(&self.server, &self.reading, &self.name)?;
        self.window.unacknowledged = 0;
        self.window.begins_after = self.window.latest_tag;
        Ok(())
    }

    fn unsubscribe(&self) -> Result<(), AmqpError> {
        let tag = self.deliveries.get_ref().tag();
        self.server.call(
            self.reading
                .basic_cancel(tag, BasicCancelOptions::default()),
        )
    }

    pub(crate) fn acknowledge_all(&mut self) -> Result<(), AmqpError> {
        if std::mem::take(&mut self.window.unacknowledged) == 0 {
            return Ok(());
        }
        let all = BasicAckOptions { multiple: true };
        self.server
            .call(self.reading.basic_ack(self.window.latest_tag, all))
    }

    pub(crate) fn acknowledge_each(&mut self, tags: Vec<u64>) -> Result<(), AmqpError> {
        self.window.release(&tags);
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
        if self.is_quorum {
            // The server holds back acknowledgements while such a queue is busy, and drops them with
            // the channel. The first request waits for the queue, and the second for their release.
            self.unsubscribe()?;
            self.link()?;
        }
        self.server.call(self.reading.close(200, "done".into()))
    }

    /// Has the server send these again.
    pub(crate) fn give_back(&mut self, tags: Vec<u64>) -> Result<(), AmqpError> {
        self.window.release(&tags);
        let reject = |tag| {
            self.reading
                .basic_reject(tag, BasicRejectOptions { requeue: true })
        };
        self.server
            .call(try_join_all(tags.into_iter().map(reject)))
            .map(drop)
    }
}

impl Window {
    fn release(&mut self, tags: &[u64]) {
        let own = tags.iter().filter(|&&tag| tag > self.begins_after).count();
        self.unacknowledged = self.unacknowledged.saturating_sub(own);
    }
}

fn subscribe(
    server: &Server,
    channel: &Channel,
    queue: &ShortString,
) -> Result<Fuse<lapin::Consumer>, AmqpError> {
    let alone = BasicConsumeOptions {
        exclusive: true,
        ..Default::default()
    };
    let consuming = channel.basic_consume(
        queue.clone(),
        ShortString::default(),
        alone,
        FieldTable::default(),
    );
    match server.try_call(consuming)? {
        Ok(deliveries) => Ok(deliveries.fuse()),
        Err(error)
            if code(&error) == Some(ACCESS_REFUSED) && error.to_string().contains("exclusive") =>
        {
            Err(AmqpError::QueueInUse(queue.to_string()))
        }
        Err(error) => Err(server.exchange.error(&error)),
    }
}
