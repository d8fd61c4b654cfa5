//! The worker that forwards messages from publishers to subscribers.
//!
//! It waits for nothing but its sockets, and reads no frame but the topic.

mod backlog;
mod demand;
mod hold;
mod ration;
mod sampler;
mod tap;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use backlog::Backlog;
use demand::Demand;
use hold::Hold;
use sampler::Sampler;
use tap::Tap;

use super::counters::Meters;
use super::port::{MAX_LISTED_TOPICS, Origin, Port};
use super::report::{Report, Reporter};
use super::{Count, Level};
use crate::keys::NamedKey;
use crate::settings::BrokerConfig;
use crate::sockets::{self, Inbox, raw};
use crate::stream::Inlet;
use crate::topic::{self, Topic, Watch};
use crate::wire::{self, Encoding, Message};

/// How often peers are reported.
const TICK: Duration = Duration::from_millis(200);
const TABLE_PERIOD: Duration = Duration::from_secs(1);
/// A burst ends after this many messages or bytes, so that commands and subscriptions get a turn.
const BURST_MESSAGES: u64 = 1024;
const BURST_BYTES: u64 = 4 << 20;
/// Longer messages on the overheard topics are not copied.
const MAX_OVERHEARD_BYTES: usize = 64 << 10;

pub(super) enum Order {
    Pause,
    Resume,
    Publish(Vec<Vec<u8>>),
    AdmitOnly(Vec<NamedKey>),
    Watch(Watch),
    #[cfg(test)]
    Panic,
    Stop,
}

pub(super) struct Forwarder {
    frontend: Port,
    backend: Port,
    inbox: Inbox<Order>,
    demand: Demand,
    backlog: Backlog,
    /// Present during a pause.
    hold: Option<Hold>,
    max_queue_bytes: usize,
    sampler: Sampler,
    tap: Option<Tap>,
    /// What the counters have yet to be told: they cost per burst, not per message.
    forwarded: Count,
    /// When the subscription table is next due, if it is on.
    table_due: Option<Instant>,
    meters: Arc<Meters>,
    reporter: Reporter,
}

impl Forwarder {
    pub(super) fn new(
        [frontend, backend]: [Port; 2],
        inbox: Inbox<Order>,
        config: &BrokerConfig,
        tap: Option<(Inlet, Watch)>,
        meters: Arc<Meters>,
        reporter: Reporter,
    ) -> Self {
        Self {
            frontend,
            backend,
            inbox,
            demand: Demand::default(),
            backlog: Backlog::new(config.max_queue_bytes, meters.queued_bytes.clone()),
            hold: None,
            max_queue_bytes: config.max_queue_bytes,
            sampler: Sampler::default(),
            tap: tap.map(|(inlet, watch)| Tap::new(inlet, watch)),
            forwarded: Count::default(),
            table_due: config.subscription_table.then(Instant::now),
            meters,
            reporter,
        }
    }

    /// Polls the sockets' descriptors, not the sockets: `zmq_poll` would ask every socket for its
    /// state, at a system call each. A descriptor signals only once, and any call on its socket
    /// may use up that signal, so both data sockets are read dry before each wait.
    pub(super) fn run(mut self) -> zmq::Result<()> {
        if let Some(tap) = &self.tap {
            self.ask_for(true, &tap.watch.clone())?;
        }
        let descriptors: [raw::RawFd; 5] = [
            self.inbox.bell.get_fd()?,
            self.frontend.zmq.events.get_fd()?,
            self.backend.zmq.events.get_fd()?,
            self.backend.zmq.socket.get_fd()?,
            self.frontend.zmq.socket.get_fd()?,
        ];
        let mut frames: Vec<zmq::Message> = Vec::new();
        let mut tick_due: Instant = Instant::now();
        let mut has_signal: bool = true;
        loop {
            if has_signal && !self.obey()? {
                self.drop_held();
                return Ok(());
            }
            let may_read: bool = !self.backlog.is_full() || self.hold.is_some();
            let mut is_busy: bool = may_read && self.burst(&mut frames)?;
            let now: Instant = Instant::now();
            if now >= tick_due {
                self.tick(now)?;
                tick_due = now + TICK;
            }
            self.flush();
            self.shed_stalled_subscribers(now);
            is_busy |= self.pass_subscriptions(&mut frames)?;

            let mut items = descriptors.map(|fd| zmq::PollItem::from_fd(fd, zmq::POLLIN));
            let (watched, timeout): (usize, Duration) = match (is_busy, may_read) {
                (true, _) => (items.len(), Duration::ZERO),
                (false, true) => (items.len(), tick_due - now),
                (false, false) => (items.len() - 1, backlog::LOOK_PERIOD),
            };
            sockets::poll(&mut items[..watched], timeout)?;
            has_signal = items[..3].iter().any(zmq::PollItem::is_readable);
        }
    }

    /// Handles events and orders, and returns whether to go on.
    fn obey(&mut self) -> zmq::Result<bool> {
        self.frontend.follow_events();
        self.backend.follow_events();
        for order in self.inbox.take() {
            match order {
                Order::Pause => {
                    self.hold
                        .get_or_insert_with(|| Hold::new(self.max_queue_bytes));
                }
                Order::Resume => self.resume()?,
                Order::Publish(frames) => self.publish(frames)?,
                Order::AdmitOnly(keys) => {
                    self.frontend.admit_only(keys.clone());
                    self.backend.admit_only(keys);
                }
                Order::Watch(watch) => {
                    if let Some(tap) = &mut self.tap {
                        let earlier: Watch = std::mem::replace(&mut tap.watch, watch.clone());
                        // In this order, what is watched before and after is never interrupted.
                        self.ask_for(true, &watch)?;
                        self.ask_for(false, &earlier)?;
                    }
                }
                #[cfg(test)]
                Order::Panic => panic!("as ordered"),
                Order::Stop => return Ok(false),
            }
        }
        Ok(true)
    }

    /// Forwards what is waiting, and returns whether there may be more.
    fn burst(&mut self, frames: &mut Vec<zmq::Message>) -> zmq::Result<bool> {
        let mut received = Count::default();
        let arrived_at: f64 = if self.tap.is_some() {
            crate::now()
        } else {
            0.0
        };
        let has_more: bool = loop {
            if received.messages >= BURST_MESSAGES || received.bytes >= BURST_BYTES {
                break true;
            }
            if !sockets::receive(&self.frontend.zmq.socket, frames)? {
                break false;
            }
            let bytes: usize = frames.iter().map(|frame| frame.len()).sum();
            received.add(bytes);
            self.notice(frames, bytes);
            self.pass(frames, bytes, arrived_at)?;
        };
        self.meters.received.add(received);
        Ok(has_more)
    }

    /// Learns who publishes what, from a sample of the messages.
    fn notice(&mut self, frames: &mut [zmq::Message], bytes: usize) {
        let Some(first) = frames.first_mut() else {
            return;
        };
        let is_overheard: bool = bytes <= MAX_OVERHEARD_BYTES
            && (**first == *topic::AGENT_EVENT.as_bytes()
                || **first == *topic::LOGGER_STATUS.as_bytes());
        if !is_overheard && !self.sampler.picks(first) {
            return;
        }
        let mut peer: Option<u64> = None;
        if let Origin::Live(publisher) = self.frontend.origin(first) {
            peer = Some(publisher.id);
            if publisher.topics.len() < MAX_LISTED_TOPICS
                && publisher
                    .topics
                    .insert(Topic::from(&first[..first.len().min(256)]))
            {
                self.frontend.note_change();
            }
        }
        if is_overheard {
            let parts: Vec<&[u8]> = frames.iter().map(|frame| &**frame).collect();
            let message = Message::new(crate::now(), &parts);
            self.reporter.send(Report::Overheard { peer, message });
        }
    }

    /// Takes the frames of one message, to forward or to hold.
    fn pass(
        &mut self,
        frames: &mut Vec<zmq::Message>,
        bytes: usize,
        arrived_at: f64,
    ) -> zmq::Result<()> {
        if let Some(hold) = &mut self.hold {
            if hold.push(frames, bytes, arrived_at) {
                self.meters.held.fetch_add(1, Relaxed);
            } else {
                self.meters.dropped.fetch_add(1, Relaxed);
                if hold.refused() == 1 {
                    let mib: usize = self.max_queue_bytes >> 20;
                    let text =
                        format!("The pause has filled {mib} MiB: newer messages are being lost");
                    self.reporter.log(Level::Error, text);
                }
            }
            return Ok(());
        }
        self.forwarded.add(bytes);
        if let Some(tap) = &mut self.tap {
            tap.see(frames, bytes, arrived_at);
        }
        self.backlog
            .send(&mut self.backend.zmq.socket, frames, bytes)
    }

    fn publish(&mut self, frames: Vec<Vec<u8>>) -> zmq::Result<()> {
        let bytes: usize = frames.iter().map(Vec::len).sum();
        self.pass(
            &mut frames.into_iter().map(zmq::Message::from).collect(),
            bytes,
            crate::now(),
        )
    }

    fn flush(&mut self) {
        self.meters
            .forwarded
            .add(std::mem::take(&mut self.forwarded));
        if let Some(tap) = &mut self.tap {
            tap.deliver();
        }
    }

    fn resume(&mut self) -> zmq::Result<()> {
        let Some(mut hold) = self.hold.take() else {
            return Ok(());
        };
        if hold.refused() > 0 {
            let text = format!(
                "{} messages did not fit in the pause, and were lost",
                hold.refused()
            );
            self.reporter.log(Level::Error, text);
        }
        self.backlog.allow_for(hold.weight());
        let mut frames: Vec<zmq::Message> = Vec::new();
        while let Some((bytes, arrived_at)) = hold.pop(&mut frames) {
            self.pass(&mut frames, bytes, arrived_at)?;
            if self.forwarded.bytes >= BURST_BYTES {
                self.flush();
            }
        }
        self.meters.held.store(0, Relaxed);
        Ok(())
    }

    fn drop_held(&mut self) {
        let held: u64 = self.meters.held.swap(0, Relaxed);
        if held > 0 {
            self.meters.dropped.fetch_add(held, Relaxed);
            self.reporter.log(
                Level::Error,
                format!("Dropped {held} messages held by the pause"),
            );
        }
    }

    fn tick(&mut self, now: Instant) -> zmq::Result<()> {
        self.frontend.report();
        self.backend.report();
        self.sampler = Sampler::default();
        if let Some(due) = self.table_due.filter(|&due| now >= due) {
            self.table_due = Some((due + TABLE_PERIOD).max(now));
            if self.hold.is_none() {
                let name: &[u8] = topic::SUBSCRIPTIONS.as_bytes();
                if let Ok(frames) = wire::encode(name, &self.demand.table(), Encoding::PlainJson) {
                    self.publish(frames)?;
                }
            }
        }
        Ok(())
    }

    fn shed_stalled_subscribers(&mut self, now: Instant) {
        let queued_bytes: usize = self.backlog.queued();
        for (descriptor, id) in self.backlog.look(&mut self.backend, now) {
            if let Some(peer) = self.backend.disconnect(descriptor, id) {
                self.meters.overflows.fetch_add(1, Relaxed);
                self.reporter.send(Report::Overflow { peer, queued_bytes });
            }
        }
    }

    /// Returns whether there was any to pass, after which both sockets need another look.
    fn pass_subscriptions(&mut self, frames: &mut Vec<zmq::Message>) -> zmq::Result<bool> {
        let mut was_busy: bool = false;
        for _ in 0..BURST_MESSAGES {
            if !sockets::receive(&self.backend.zmq.socket, frames)? {
                break;
            }
            was_busy = true;
            for frame in frames.iter_mut() {
                self.pass_subscription(frame)?;
            }
        }
        for prefix in self.backend.take_orphaned_subscriptions() {
            was_busy = true;
            if self.demand.release(&prefix) {
                self.tell_publishers(false, prefix.as_bytes())?;
            }
        }
        Ok(was_busy)
    }

    fn pass_subscription(&mut self, frame: &mut zmq::Message) -> zmq::Result<()> {
        let (is_subscribe, prefix): (bool, Topic) = match frame.split_first() {
            Some((&kind @ (0 | 1), prefix)) => (kind == 1, prefix.into()),
            _ => return Ok(()),
        };
        self.meters.subscriptions_received.add_one(frame.len());
        let from: demand::Sender<'_> = match self.backend.origin(frame) {
            Origin::Live(subscriber) => demand::Sender::Live(&mut subscriber.topics),
            Origin::Closed => demand::Sender::Closed,
            Origin::Unknown => demand::Sender::Unknown,
        };
        let is_news: bool = self.demand.apply(is_subscribe, &prefix, from);
        self.backend.note_change();
        if is_news {
            self.tell_publishers(is_subscribe, prefix.as_bytes())?;
        }
        Ok(())
    }

    /// The frontend counts subscriptions, so the tap's never cancel those of an agent.
    fn ask_for(&mut self, is_subscribe: bool, watch: &Watch) -> zmq::Result<()> {
        (watch.wire_prefixes().iter())
            .try_for_each(|prefix| self.tell_publishers(is_subscribe, prefix.as_bytes()))
    }

    fn tell_publishers(&mut self, is_subscribe: bool, prefix: &[u8]) -> zmq::Result<()> {
        let frame: Vec<u8> = [&[u8::from(is_subscribe)], sockets::safe_prefix(prefix)].concat();
        self.meters.subscriptions_forwarded.add_one(frame.len());
        raw::send(&mut self.frontend.zmq.socket, &mut frame.into(), false)
    }
}
