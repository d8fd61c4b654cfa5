//! Stays bound to an exchange.
//!
//! The one rule for acknowledging: a named queue gives up a message only once every stream that it
//! was put into has confirmed it. A queue of our own keeps nothing past its connection, so its
//! messages are acknowledged once they are passed on.

use std::hash::{BuildHasher as _, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use tokio::sync::Notify;

use super::declaration::{MAX_QUEUED_BYTES, MAX_QUEUED_MESSAGES};
use super::ledger::Ledger;
use super::queue::{Bindings, Delivery, PREFETCH, Queue};
use super::server::Server;
use super::{AmqpError, Exchange, body};
use crate::stream::{Inlet, Link, LinkCell, backoff};
use crate::text::counted;
use crate::topic::Topic;
use crate::wire::{Compression, Message};
use crate::{Cancel, Waker, Worker, simulation};

/// How often the exchange and the backlog are looked at.
const CHECK_PERIOD: Duration = Duration::from_secs(1);
/// For how long a stopped run is still listened to.
const LAST_WORDS: Duration = Duration::from_secs(2);
const LONGEST_RETRY: Duration = Duration::from_secs(10);
/// Short, because a run's exchange is made just after the run is announced, and its first messages
/// follow at once. So does the first announcement, once a platform has made its own exchange.
const LONGEST_RETRY_FOR_A_RUN: Duration = Duration::from_secs(1);
/// What is unacknowledged is outside the queue's bounds, and would fill the server's memory. So a
/// reader that confirms late holds no more than a full queue, and as much again.
const MAX_HELD_MESSAGES: usize = 2 * MAX_QUEUED_MESSAGES as usize;
const MAX_HELD_BYTES: usize = 2 * MAX_QUEUED_BYTES as usize;

/// How a reader takes an exchange's messages.
#[derive(Clone, Copy, Debug, Default)]
pub struct ConsumerOptions {
    /// The reader takes many messages before it confirms any, so the server must send far ahead of
    /// the acknowledgements.
    pub confirms_late: bool,
    /// Each message gets its properties as one more frame.
    pub keeps_properties: bool,
    /// Of a run, what the components say of their state comes too, whatever the bindings are.
    pub follows_components: bool,
}

/// Feeds an [`Inlet`] from an exchange until it is dropped. It waits while the inlet is full.
#[derive(Debug)]
pub(crate) struct Consumer {
    exchange: Exchange,
    options: ConsumerOptions,
    shared: Arc<Shared>,
    _worker: Worker,
}

#[derive(Debug)]
struct Shared {
    bindings: ArcSwap<Bindings>,
    /// Ends the taking of messages, but not the acknowledging.
    pause: Cancel,
    /// There is something for the thread to do.
    changed: Notify,
}

struct Work {
    exchange: Exchange,
    options: ConsumerOptions,
    timeout: Duration,
    inlet: Inlet,
    link: LinkCell,
    shared: Arc<Shared>,
    cancel: Cancel,
    ledger: Ledger,
    digests: RandomState,
    /// The tags of this connection's messages that earlier bindings brought into a named queue.
    unwanted: Vec<u64>,
    has_told_of_quorum: bool,
}

impl Consumer {
    /// Returns at once. With no bindings it receives everything.
    pub(crate) fn start(
        exchange: &Exchange,
        bindings: &[String],
        options: ConsumerOptions,
        timeout: Duration,
        inlet: Inlet,
        link: LinkCell,
    ) -> Result<Self, AmqpError> {
        let cancel = Cancel::default();
        let shared = Arc::new(Shared {
            bindings: ArcSwap::from_pointee(Bindings::new(exchange, options, bindings)?),
            pause: cancel.child(),
            changed: Notify::new(),
        });
        if exchange.queue.is_some() {
            let shared = shared.clone();
            inlet.on_confirmation(Waker::new(move || shared.changed.notify_one()));
        }
        let work = Work {
            exchange: exchange.clone(),
            options,
            timeout,
            inlet,
            link,
            shared: shared.clone(),
            cancel: cancel.clone(),
            ledger: Ledger::default(),
            digests: RandomState::new(),
            unwanted: Vec::new(),
            has_told_of_quorum: false,
        };
        let worker = Worker::spawn_with("consumer", cancel, || work.run());
        Ok(Self {
            exchange: exchange.clone(),
            options,
            shared,
            _worker: worker.map_err(|error| exchange.unreachable(error))?,
        })
    }

    /// Changes the bindings, with no gap in what both the old and the new ones match.
    pub(crate) fn watch(&self, bindings: &[String]) -> Result<(), AmqpError> {
        self.shared
            .bindings
            .store(Bindings::new(&self.exchange, self.options, bindings)?.into());
        self.shared.changed.notify_one();
        Ok(())
    }

    /// Takes no more messages, but can still acknowledge.
    pub(crate) fn pause(&self) {
        self.shared.pause.cancel();
    }
}

impl Work {
    fn run(mut self) {
        let mut waits = backoff(LONGEST_RETRY);
        while !self.cancel.is_cancelled() {
            let outcome = self.open().and_then(|mut queue| {
                waits = backoff(LONGEST_RETRY);
                let reason = self.consume(&mut queue);
                self.tell_of_overflow(queue.fullness.take_likely_overflow());
                let reason = reason?;
                queue.close().map(|()| reason)
            });
            let error = match outcome {
                Ok(reason) => return self.link.set(Link::Ended(reason)),
                Err(error @ AmqpError::Login { .. }) => {
                    return self.link.set(Link::Failed(error.to_string()));
                }
                Err(error) => error,
            };
            if self.cancel.is_cancelled()
                && self.exchange.queue.is_some()
                && self.ledger.has_begun()
            {
                return self.link.warn(format!(
                    "The server did not confirm the last acknowledgements, so some messages may \
                     come again: {error}."
                ));
            }
            let mut wait = waits.next().unwrap_or(LONGEST_RETRY);
            let is_of_runs =
                self.exchange.is_run || self.exchange.name == simulation::MANAGEMENT_EXCHANGE;
            if is_of_runs && matches!(error, AmqpError::NoExchange { .. }) {
                wait = wait.min(LONGEST_RETRY_FOR_A_RUN);
            }
            self.link.set(Link::Down(error.to_string()));
            self.cancel.sleep(wait);
        }
    }

    fn open(&mut self) -> Result<Queue, AmqpError> {
        let server = Server::connect(&self.exchange, self.timeout, &self.cancel)?;
        let bindings = self.shared.bindings.load_full();
        let queue = Queue::open(server, bindings, self.confirms_late())?;
        if queue.is_quorum && !self.has_told_of_quorum {
            self.has_told_of_quorum = true;
            self.link.warn(format!(
                "The queue {:?} is a quorum queue, so RabbitMQ 4 drops what is left in it after 20 \
                 reads. Read all of it, and delete it: it is then made anew, with no such limit.",
                self.queue_name()
            ));
        }
        Ok(queue)
    }

    fn confirms_late(&self) -> bool {
        self.options.confirms_late && self.exchange.queue.is_some()
    }

    fn queue_name(&self) -> &str {
        self.exchange.queue.as_deref().unwrap_or_default()
    }

    fn tell_of_overflow(&self, waiting: Option<u32>) {
        if let Some(count) = waiting {
            self.link.warn(format!(
                "The queue {:?} was full, or nearly, with {}. Older ones may be missing: the \
                 server drops them, and does not say how many.",
                self.queue_name(),
                counted(count as usize, "message")
            ));
        }
    }

    /// Returns why there is no more to come.
    fn consume(&mut self, queue: &mut Queue) -> Result<&'static str, AmqpError> {
        self.ledger.forget_tags();
        self.unwanted.clear();
        self.link.set(Link::UP);
        let mut check_due = Instant::now() + CHECK_PERIOD;
        let mut ending = None;
        loop {
            let is_last = self.cancel.is_cancelled();
            self.acknowledge(queue)?;
            if is_last {
                return Ok("it was closed");
            }
            let deliveries = self.receive(queue, check_due)?;
            self.tell_of_overflow(queue.fullness.take_proven_overflow());
            let is_quiet = deliveries.is_empty() && Instant::now() >= check_due;
            if self.pass_on(&deliveries, queue) && ending.is_none() {
                ending = Some("the run has stopped");
                check_due = Instant::now() + LAST_WORDS;
            }
            let bindings = self.shared.bindings.load_full();
            match ending {
                _ if self.shared.pause.is_cancelled() => {}
                Some(reason) if is_quiet => {
                    // A named queue's bindings would keep the exchange alive. If the exchange is
                    // gone, so are they, and the error does not matter.
                    let _ = queue.bind(Arc::default());
                    if self.ledger.is_settled() {
                        return Ok(reason);
                    }
                    self.link.set(Link::Ended(reason));
                    self.shared.pause.cancel();
                }
                None if Instant::now() >= check_due || !Arc::ptr_eq(&bindings, &queue.bindings) => {
                    check_due = Instant::now() + CHECK_PERIOD;
                    if !Arc::ptr_eq(&bindings, &queue.bindings) {
                        queue.give_back(std::mem::take(&mut self.unwanted))?;
                    }
                    match queue.bind(bindings) {
                        Err(AmqpError::NoExchange { .. }) => {
                            ending = Some("the exchange was deleted")
                        }
                        other => other?,
                    }
                    // This comes before the acknowledgements, which make room in a full queue.
                    self.link.set(queue.link()?);
                    self.tell_of_overflow(queue.fullness.take_likely_overflow());
                }
                _ => {}
            }
        }
    }

    /// Waits for deliveries, or for anything else that there is to do.
    fn receive(&self, queue: &mut Queue, deadline: Instant) -> Result<Vec<Delivery>, AmqpError> {
        let interruption = async {
            tokio::select! {
                () = self.shared.changed.notified() => {}
                () = self.cancel.cancelled() => {}
            }
        };
        if self.shared.pause.is_cancelled() {
            queue.server.wait_for(CHECK_PERIOD, interruption);
            return Ok(Vec::new());
        }
        queue.receive(
            deadline.saturating_duration_since(Instant::now()),
            interruption,
        )
    }

    /// Returns whether the end of a run is among them.
    fn pass_on(&mut self, mut deliveries: &[Delivery], queue: &Queue) -> bool {
        let mut has_stopped = false;
        // What is not passed on must not be entered in the ledger.
        while !deliveries.is_empty() && self.inlet.wait_for_room(&self.shared.pause) {
            // A compressed body can grow a thousandfold, so each waits for room by itself.
            let is_compressed =
                |it: &Delivery| body::compression(&it.envelope.properties) != Compression::None;
            let count = deliveries
                .iter()
                .position(is_compressed)
                .map_or(deliveries.len(), |at| at + 1);
            has_stopped |= self.pass_on_now(&deliveries[..count], queue);
            deliveries = &deliveries[count..];
        }
        has_stopped
    }

    fn pass_on_now(&mut self, deliveries: &[Delivery], queue: &Queue) -> bool {
        let is_named = self.exchange.queue.is_some();
        let now = crate::now();
        let mut messages: Vec<Message> = Vec::new();
        let mut blocker = None;
        for Delivery {
            tag,
            is_redelivered,
            envelope,
            body,
        } in deliveries
        {
            if is_named && !queue.bindings.matches(&envelope.key) {
                blocker = self.hold_back(*tag, &envelope.key).or(blocker);
            } else if !is_named
                || self.ledger.add(
                    *tag,
                    self.digests.hash_one((&envelope.key, body)),
                    body.len(),
                    *is_redelivered,
                )
            {
                messages.push(body::message(
                    envelope,
                    body,
                    self.options.keeps_properties,
                    now,
                ));
            }
        }
        self.inlet.put_now(&messages);
        if let Some(error) = blocker.or_else(|| self.check_held()) {
            self.link.set(Link::Failed(error.to_string()));
            self.shared.pause.cancel();
        }
        self.exchange.is_run && messages.iter().any(simulation::is_end_of_run)
    }

    fn check_held(&self) -> Option<AmqpError> {
        let messages = self.ledger.open_messages();
        let is_too_much =
            messages >= MAX_HELD_MESSAGES || self.ledger.open_bytes() >= MAX_HELD_BYTES;
        (self.confirms_late() && is_too_much).then(|| AmqpError::HoldsTooMuch {
            queue: self.queue_name().to_owned(),
        })
    }

    /// Leaves a message unacknowledged. Too many of those keep the server from sending others.
    fn hold_back(&mut self, tag: u64, key: &[u8]) -> Option<AmqpError> {
        let queue = self.queue_name().to_owned();
        let key = Topic::from(key);
        if self.unwanted.is_empty() {
            self.link.warn(format!(
                "The queue {queue:?} also has messages that were not asked for, such as on \
                 {key:?}. They stay in it."
            ));
        }
        self.unwanted.push(tag);
        (self.unwanted.len() >= PREFETCH.into()).then_some(AmqpError::Blocking { queue, key })
    }

    fn acknowledge(&mut self, queue: &mut Queue) -> Result<(), AmqpError> {
        if self.exchange.queue.is_none() {
            return queue.acknowledge_all();
        }
        match self.inlet.unconfirmed() {
            Some(unconfirmed) => queue.acknowledge_each(self.ledger.settle(unconfirmed)),
            None => Ok(()),
        }
    }
}
