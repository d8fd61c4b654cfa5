//! One direction of a bridge, with the buffer that outlasts the far side's absence.

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use super::crossing::{Crossing, Fate};
use super::drops::Drops;
use super::guard::Guard;
use super::{Bridge, BridgeError};
use crate::amqp::{self, AmqpError};
use crate::source::{Feed, JoinOptions, Outlet, Source, SourceError};
use crate::stream::backoff;
use crate::wire::Message;

/// This many are sent before their confirmations are waited for. After a failure they are all sent
/// again, so some may arrive twice.
const BATCH: usize = 500;
const LONGEST_RETRY: Duration = Duration::from_secs(5);

pub(super) struct Relay<'a> {
    feed: Feed,
    crossing: Crossing,
    guard: Guard,
    source: &'a Source,
    destination: &'a Source,
    /// While the far side is down: when to try again.
    outlet: Result<Outlet, Instant>,
    /// The waits that are still to come in this outage, which lasts until a message has crossed.
    waits: Option<Box<dyn Iterator<Item = Duration> + Send>>,
    /// This many go one at a time: to try a new connection, or to find the one that was refused.
    singles: usize,
    /// Each message with its position in the feed, counted from 0.
    buffer: VecDeque<(u64, Message)>,
    buffered_bytes: usize,
    max_bytes: usize,
    received: u64,
    /// Since the user was last told.
    dropped: u64,
    drops: Drops,
    /// Those that the far broker had when it went.
    subscriptions: BTreeSet<Vec<u8>>,
    options: &'a JoinOptions,
    report: &'a (dyn Fn(&str) + Sync),
}

impl<'a> Relay<'a> {
    pub(super) fn new(
        bridge: &Bridge,
        [source, destination]: [&'a Source; 2],
        (feed, outlet): (Feed, Outlet),
        (crossing, guard): (Crossing, Guard),
        options: &'a JoinOptions,
        report: &'a (dyn Fn(&str) + Sync),
    ) -> Self {
        Self {
            feed,
            crossing,
            guard,
            source,
            destination,
            outlet: Ok(outlet),
            waits: None,
            singles: 0,
            buffer: VecDeque::new(),
            buffered_bytes: 0,
            max_bytes: bridge.buffer_bytes,
            received: 0,
            dropped: 0,
            drops: Drops::default(),
            subscriptions: BTreeSet::new(),
            options,
            report,
        }
    }

    /// At the start, this waits until the guard has listened.
    pub(crate) fn check_for_loop(&self) -> Result<(), BridgeError> {
        self.guard.wait_until_it_has_listened();
        match self.guard.loop_to_open() {
            None => Ok(()),
            Some(1) => Err(BridgeError::SameSides),
            Some(count) => Err(BridgeError::Loop(count)),
        }
    }

    /// Returns how many messages have crossed.
    pub(super) fn run(mut self) -> Result<u64, BridgeError> {
        let outcome = self.relay_until_the_end();
        let is_kept = self.is_kept_at_source();
        let left = self.buffer.len();
        let crossed = self.finish();
        outcome?;
        if left > 0 && !is_kept {
            return Err(BridgeError::Undelivered(left));
        }
        Ok(crossed)
    }

    fn relay_until_the_end(&mut self) -> Result<(), BridgeError> {
        loop {
            let has_work = self.outlet.is_ok() && !self.buffer.is_empty();
            let timeout = match &self.outlet {
                Err(due) => due.saturating_duration_since(Instant::now()),
                Ok(_) if has_work => Duration::ZERO,
                Ok(_) => Duration::MAX,
            };
            let received = if self.is_kept_at_source() && self.buffered_bytes > self.max_bytes {
                self.options.cancel.sleep(timeout).then(Vec::new)
            } else {
                self.feed.receive(timeout)?
            };
            if self.options.cancel.is_cancelled() {
                self.check_for_loop()?;
            }
            for news in self.feed.take_news() {
                (self.report)(&news);
            }
            match received {
                Some(messages) => {
                    for message in &messages {
                        self.take_in(message);
                    }
                }
                None if !has_work => return Ok(()),
                None => {}
            }
            self.pass_on();
            self.feed.confirm(
                self.buffer
                    .front()
                    .map_or(self.received, |&(before, _)| before),
            );
        }
    }

    /// A named queue keeps what the buffer has no room for.
    fn is_kept_at_source(&self) -> bool {
        self.source.is_named_queue()
    }

    /// Whether the message has already been at a place that this bridge leads to.
    fn is_returning(&self, message: &Message) -> bool {
        let surroundings = self.guard.surroundings();
        matches!(self.source, Source::Exchange(_))
            && amqp::parts(message).is_some_and(|(_, properties)| {
                properties.trail().any(|place| surroundings.leads_to(place))
            })
    }

    fn take_in(&mut self, message: &Message) {
        match self.crossing.fate(message) {
            Fate::Crosses(_) if self.is_returning(message) => {}
            Fate::Crosses(message) => {
                self.buffered_bytes += message.footprint();
                self.buffer.push_back((self.received, message));
            }
            Fate::Refused(reason) => self.drops.add_one(reason, message.topic(), self.report),
            Fate::Stays => {}
        }
        self.received += 1;
        // One message may pass the bound, so that any size gets through.
        while self.buffered_bytes > self.max_bytes
            && self.buffer.len() > 1
            && !self.is_kept_at_source()
        {
            self.discard(1);
            self.dropped += 1;
            if self.dropped == 1 {
                (self.report)(&format!(
                    "The buffer for {} is full: the oldest messages are being dropped.",
                    self.destination
                ));
            }
        }
    }

    fn pass_on(&mut self) {
        let count: usize = self
            .buffer
            .len()
            .min(if self.singles > 0 { 1 } else { BATCH });
        let outlet = match &mut self.outlet {
            Ok(outlet) if count > 0 => outlet,
            Err(due) if Instant::now() >= *due => return self.reconnect(),
            _ => return,
        };
        let is_from_exchange = matches!(self.source, Source::Exchange(_));
        let place = &self.guard.place;
        let sent = self
            .buffer
            .range(..count)
            .try_for_each(|(_, message)| outlet.relay(message, is_from_exchange, place));
        match sent.and_then(|()| outlet.flush()) {
            Ok(tally) => {
                self.discard(count);
                self.announce_return(count);
                self.drops.add(tally, self.report);
                self.singles = self.singles.saturating_sub(1);
            }
            // The server closes the channel, and does not say which message it refused.
            Err(SourceError::Amqp(AmqpError::BadMessage(reason))) => {
                self.singles = count;
                if count == 1 {
                    self.give_up_first(&reason);
                }
                self.reconnect();
            }
            Err(error) => self.wait_after(&error),
        }
    }

    fn give_up_first(&mut self, reason: &str) {
        const REFUSED: &str = "The server does not take";
        if !self.drops.total.has(REFUSED) {
            let destination = self.destination;
            (self.report)(&format!(
                "{destination} refuses a message, which is left out: {reason}."
            ));
        }
        self.drops.total.refuse(REFUSED, self.buffer[0].1.topic());
        self.discard(1);
    }

    fn reconnect(&mut self) {
        match Outlet::open(self.destination, self.options) {
            Ok(mut outlet) => {
                outlet.expect(std::mem::take(&mut self.subscriptions));
                self.drops.tell_again();
                self.outlet = Ok(outlet);
            }
            Err(error) => self.wait_after(&error),
        }
    }

    fn wait_after(&mut self, error: &SourceError) {
        if let Ok(outlet) = &mut self.outlet {
            self.subscriptions = outlet.subscriptions();
        }
        if self.waits.is_none() && !self.options.cancel.is_cancelled() {
            let destination = self.destination;
            (self.report)(&format!(
                "{destination} is down, so messages are kept for it: {error}. \
                 Those that it had taken, but not yet passed on, may be lost."
            ));
        }
        let waits = self
            .waits
            .get_or_insert_with(|| Box::new(backoff(LONGEST_RETRY)));
        self.outlet = Err(Instant::now() + waits.next().unwrap_or(LONGEST_RETRY));
        self.singles = self.singles.max(1);
    }

    /// What has come while the connection was being made. The next round meets any failure again.
    fn take_in_waiting(&mut self) {
        let began = crate::now();
        while !self.is_kept_at_source()
            && let Ok(Some(messages)) = self.feed.receive(Duration::ZERO)
        {
            messages.iter().for_each(|it| self.take_in(it));
            if messages.last().is_none_or(|it| it.received_at() > began) {
                break;
            }
        }
    }

    fn announce_return(&mut self, sent: usize) {
        if self.waits.take().is_some() {
            self.take_in_waiting();
            let kept = sent + self.buffer.len();
            let dropped = std::mem::take(&mut self.dropped);
            (self.report)(&format!(
                "{} is back. Messages kept for it: {kept}; dropped: {dropped}.",
                self.destination
            ));
        }
    }

    fn discard(&mut self, count: usize) {
        self.buffered_bytes -= self
            .buffer
            .drain(..count)
            .map(|(_, message)| message.footprint())
            .sum::<usize>();
    }

    fn finish(mut self) -> u64 {
        self.feed.close();
        for warning in &[self.feed.take_news(), self.drops.total.warnings()].concat() {
            (self.report)(warning);
        }
        if let Some(warning) = self.crossing.warning() {
            (self.report)(&warning);
        }
        let left = self.buffer.len();
        let dropped = self.dropped;
        if left > 0 || dropped > 0 {
            (self.report)(&format!(
                "Messages still waiting for {}: {left}; dropped: {dropped}.",
                self.destination
            ));
        }
        self.drops.total.sent()
    }
}
