//! Stays bound to an exchange.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use lapin::types::ShortString;
use parking_lot::Mutex;

use super::queue::{Queue, patterns};
use super::server::Server;
use super::{AmqpError, Exchange, body};
use crate::simulation;
use crate::source::Inlet;
use crate::wire::Message;
use crate::worker::{Waker, Worker};

const GLANCE: Duration = Duration::from_millis(20);
/// How often the exchange and the backlog are looked at.
const CHECK_PERIOD: Duration = Duration::from_secs(1);
/// For how long a stopped run is still listened to.
const LAST_WORDS: Duration = Duration::from_secs(2);
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(10);
/// A run's exchange is made just after the run is announced, and its first messages follow at once.
const LONGEST_RETRY_FOR_A_RUN: Duration = Duration::from_secs(1);

/// How a [`Consumer`] is doing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Link {
    /// The first attempt is under way.
    #[default]
    Connecting,
    /// Messages arrive.
    #[non_exhaustive]
    Up {
        /// How many wait on the server.
        backlog: u32,
        /// Whether those fill the queue, or nearly, so that it drops its oldest.
        is_full: bool,
    },
    /// It is not bound, and keeps trying.
    Down(AmqpError),
    /// It has given up, because trying again would not help, or could get the user locked out.
    Failed(AmqpError),
    /// There is nothing more to come, for this reason.
    Ended(&'static str),
}

/// Feeds an [`Inlet`] from an exchange until it is dropped. It waits while the inlet is full.
#[derive(Debug)]
pub struct Consumer {
    exchange: Exchange,
    shared: Arc<Shared>,
    _worker: Worker,
}

#[derive(Debug, Default)]
struct Shared {
    link: Mutex<Link>,
    patterns: Mutex<Vec<ShortString>>,
    /// How many of the messages so far may be acknowledged.
    handled: AtomicU64,
    is_paused: AtomicBool,
    should_stop: AtomicBool,
}

struct Work {
    exchange: Exchange,
    timeout: Duration,
    inlet: Inlet,
    shared: Arc<Shared>,
    waker: Waker,
    /// How many messages have been put into the inlet.
    handed: u64,
    /// Of this connection: each message's place in that count, and its tag.
    unacknowledged: VecDeque<(u64, u64)>,
}

impl Consumer {
    /// Returns at once. With no bindings it receives everything. A message is acknowledged once the
    /// inlet has it. `waker` is called when the link changes.
    pub fn start(
        exchange: &Exchange,
        bindings: &[String],
        timeout: Duration,
        inlet: Inlet,
        waker: Waker,
    ) -> io::Result<Self> {
        Self::start_with(exchange, bindings, timeout, inlet, waker, u64::MAX)
    }

    /// No more than `handled` messages are acknowledged, until [`Consumer::confirm`] raises that.
    pub(crate) fn start_with(
        exchange: &Exchange,
        bindings: &[String],
        timeout: Duration,
        inlet: Inlet,
        waker: Waker,
        handled: u64,
    ) -> io::Result<Self> {
        let shared = Arc::new(Shared {
            patterns: Mutex::new(patterns(exchange, bindings).map_err(io::Error::other)?),
            handled: handled.into(),
            ..Shared::default()
        });
        let work = Work {
            exchange: exchange.clone(),
            timeout,
            inlet,
            shared: shared.clone(),
            waker,
            handed: 0,
            unacknowledged: VecDeque::new(),
        };
        Ok(Self {
            exchange: exchange.clone(),
            shared,
            _worker: Worker::spawn("consumer", move || work.run())?,
        })
    }

    /// Changes the bindings, with no gap in what both the old and the new ones match.
    pub fn watch(&self, bindings: &[String]) -> Result<(), AmqpError> {
        *self.shared.patterns.lock() = patterns(&self.exchange, bindings)?;
        Ok(())
    }

    /// How it is doing now.
    pub fn link(&self) -> Link {
        self.shared.link.lock().clone()
    }

    /// The first `count` messages have been dealt with.
    pub(crate) fn confirm(&self, count: u64) {
        self.shared.handled.fetch_max(count, Relaxed);
    }

    /// Takes no more messages, but can still acknowledge.
    pub(crate) fn pause(&self) {
        self.shared.is_paused.store(true, Relaxed);
    }
}

impl Drop for Consumer {
    fn drop(&mut self) {
        self.shared.should_stop.store(true, Relaxed);
    }
}

impl Work {
    fn run(mut self) {
        let mut wait: Duration = FIRST_RETRY;
        while self.goes_on() {
            let patterns: Vec<ShortString> = self.shared.patterns.lock().clone();
            let server = Server::connect(&self.exchange, self.timeout, &|| !self.goes_on());
            let outcome = server
                .and_then(|server| Queue::open(server, &patterns))
                .and_then(|queue| {
                    wait = FIRST_RETRY;
                    self.consume(queue, patterns)
                });
            let error: AmqpError = match outcome {
                Ok(reason) => return self.report(Link::Ended(reason)),
                Err(error @ AmqpError::Login { .. }) => return self.report(Link::Failed(error)),
                // A named queue would give that message again for ever.
                Err(error @ AmqpError::Unreadable { .. }) if self.exchange.queue.is_some() => {
                    return self.report(Link::Failed(error));
                }
                Err(error) => error,
            };
            let is_early: bool =
                self.exchange.is_run && matches!(error, AmqpError::NoExchange { .. });
            self.report(Link::Down(error));
            // Chance keeps many clients from coming back at one moment.
            let until: Instant = Instant::now() + wait.mul_f64(0.5 + fastrand::f64() / 2.0);
            while self.goes_on() && Instant::now() < until {
                std::thread::sleep(GLANCE);
            }
            wait = (2 * wait).min(if is_early {
                LONGEST_RETRY_FOR_A_RUN
            } else {
                LONGEST_RETRY
            });
        }
    }

    /// Returns why there is no more to come.
    fn consume(
        &mut self,
        mut queue: Queue,
        mut bound: Vec<ShortString>,
    ) -> Result<&'static str, AmqpError> {
        // The server sends those again, under new tags.
        self.unacknowledged.clear();
        self.report(Link::Up {
            backlog: 0,
            is_full: false,
        });
        let mut checked_at: Instant = Instant::now();
        let mut ending: Option<(&'static str, Instant)> = None;
        loop {
            let is_last: bool = !self.goes_on();
            self.acknowledge(&queue)?;
            if is_last {
                return Ok("it was closed");
            }
            let messages: Vec<Message> = self.pass_on(&mut queue)?;
            if self.exchange.is_run && messages.iter().any(simulation::is_end_of_run) {
                ending.get_or_insert(("the run has stopped", Instant::now() + LAST_WORDS));
            }
            match ending {
                Some((reason, due))
                    if Instant::now() >= due
                        && messages.is_empty()
                        && self.unacknowledged.is_empty() =>
                {
                    // A named queue's bindings would keep the exchange alive. They are gone if it is.
                    let _ = queue.bind(&[]);
                    return Ok(reason);
                }
                None if checked_at.elapsed() >= CHECK_PERIOD
                    || *self.shared.patterns.lock() != bound =>
                {
                    (checked_at, bound) = (Instant::now(), self.shared.patterns.lock().clone());
                    match queue.bind(&bound) {
                        Err(AmqpError::NoExchange { .. }) => {
                            ending =
                                Some(("the exchange was deleted", Instant::now() + CHECK_PERIOD))
                        }
                        other => other?,
                    }
                    self.report(queue.link()?);
                }
                _ => {}
            }
        }
    }

    fn pass_on(&mut self, queue: &mut Queue) -> Result<Vec<Message>, AmqpError> {
        if self.shared.is_paused.load(Relaxed) {
            std::thread::sleep(GLANCE);
            return Ok(Vec::new());
        }
        // The server holds back until what it has sent is acknowledged.
        let patience: Duration = if self.unacknowledged.is_empty() {
            GLANCE
        } else {
            GLANCE / 10
        };
        let (deliveries, now) = (queue.receive(patience)?, crate::now());
        let messages: Vec<Message> = deliveries
            .iter()
            .map(|delivery| body::message(delivery, now))
            .collect();
        if !messages.is_empty() && self.inlet.put(&messages, || self.goes_on()) {
            for delivery in &deliveries {
                self.handed += 1;
                self.unacknowledged
                    .push_back((self.handed, delivery.delivery_tag));
            }
        } else if !messages.is_empty() {
            // Nobody took these, so nothing after them may be acknowledged either.
            self.shared.should_stop.store(true, Relaxed);
        }
        Ok(messages)
    }

    fn acknowledge(&mut self, queue: &Queue) -> Result<(), AmqpError> {
        let handled: u64 = self.shared.handled.load(Relaxed);
        let count: usize = self
            .unacknowledged
            .partition_point(|&(place, _)| place <= handled);
        (self.unacknowledged.drain(..count).next_back())
            .map_or(Ok(()), |(_, tag)| queue.acknowledge(tag))
    }

    fn goes_on(&self) -> bool {
        !self.shared.should_stop.load(Relaxed)
    }

    fn report(&self, link: Link) {
        if std::mem::replace(&mut *self.shared.link.lock(), link.clone()) != link {
            self.waker.wake();
        }
    }
}
