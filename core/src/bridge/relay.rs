//! One direction of a bridge, with the buffer that outlasts the far side's absence.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::crossing::{Crossing, Fate};
use crate::amqp::AmqpError;
use crate::source::{Feed, JoinOptions, Outlet, Source, SourceError, Tally};
use crate::wire::Message;

const GLANCE: Duration = Duration::from_millis(20);
/// This many are sent before their confirmations are waited for. After a failure they are all sent
/// again, so some may arrive twice.
const BATCH: usize = 500;
const FIRST_RETRY: Duration = Duration::from_millis(200);
const LONGEST_RETRY: Duration = Duration::from_secs(5);

pub(super) struct Relay<'a> {
    feed: Feed,
    crossing: Crossing,
    destination: &'a Source,
    /// While the far side is down: when to try again.
    outlet: Result<Outlet, Instant>,
    /// How long that wait was. It lasts until a message has crossed.
    wait: Option<Duration>,
    /// This many go one at a time: to try a new connection, or to find the one that was refused.
    singles: usize,
    /// Each message, after the number of those that the feed gave before it.
    buffer: VecDeque<(u64, Message)>,
    buffered_bytes: usize,
    max_bytes: usize,
    received: u64,
    /// Since the user was last told.
    dropped: u64,
    tally: Tally,
    options: &'a JoinOptions,
    report: &'a (dyn Fn(&str) + Sync),
}

impl<'a> Relay<'a> {
    pub fn new(
        feed: Feed,
        crossing: Crossing,
        (destination, outlet): (&'a Source, Outlet),
        max_bytes: usize,
        options: &'a JoinOptions,
        report: &'a (dyn Fn(&str) + Sync),
    ) -> Self {
        Self {
            feed,
            crossing,
            destination,
            outlet: Ok(outlet),
            wait: None,
            singles: 0,
            buffer: VecDeque::new(),
            buffered_bytes: 0,
            max_bytes,
            received: 0,
            dropped: 0,
            tally: Tally::default(),
            options,
            report,
        }
    }

    /// Returns how many messages have crossed.
    pub fn run(mut self) -> Result<u64, SourceError> {
        loop {
            if self.options.cancelled.load(Relaxed) {
                self.feed.stop_listening();
            }
            let has_work: bool = self.outlet.is_ok() && !self.buffer.is_empty();
            let received: Option<Vec<Message>> =
                self.feed
                    .receive(if has_work { Duration::ZERO } else { GLANCE })?;
            self.feed
                .take_news()
                .iter()
                .for_each(|news| (self.report)(news));
            match received {
                Some(messages) => messages
                    .into_iter()
                    .for_each(|message| self.take_in(&message)),
                None if !has_work => return self.finish(),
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

    fn take_in(&mut self, message: &Message) {
        match self.crossing.fate(message) {
            Fate::Crosses(message) => {
                self.buffered_bytes += message.footprint();
                self.buffer.push_back((self.received, message));
            }
            Fate::Refused(reason) => self.tally.refuse(reason, message.topic()),
            Fate::Stays => {}
        }
        self.received += 1;
        // One message may pass the bound, so that any size gets through.
        while self.buffered_bytes > self.max_bytes && self.buffer.len() > 1 {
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
        let count: usize = (self.buffer.len()).min(if self.singles > 0 { 1 } else { BATCH });
        let outlet: &mut Outlet = match &mut self.outlet {
            Ok(outlet) if count > 0 => outlet,
            Err(due) if Instant::now() >= *due => return self.reconnect(),
            _ => return,
        };
        let sent = (self.buffer.range(..count)).try_for_each(|(_, message)| outlet.send(message));
        match sent.and_then(|()| outlet.flush()) {
            Ok(tally) => {
                self.announce_return();
                self.tally.add(tally);
                self.discard(count);
                self.singles = self.singles.saturating_sub(1);
            }
            // It closes the channel, and does not say which message it means.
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
        if !self.tally.has(REFUSED) {
            let destination: &Source = self.destination;
            (self.report)(&format!(
                "{destination} refuses a message, which is left out: {reason}."
            ));
        }
        self.tally.refuse(REFUSED, self.buffer[0].1.topic());
        self.discard(1);
    }

    fn reconnect(&mut self) {
        match Outlet::open(self.destination, self.options) {
            Ok(outlet) => self.outlet = Ok(outlet),
            Err(error) => self.wait_after(&error),
        }
    }

    fn wait_after(&mut self, error: &SourceError) {
        if self.wait.is_none() {
            let destination: &Source = self.destination;
            (self.report)(&format!(
                "{destination} is down, so messages are kept for it: {error}."
            ));
        }
        let wait: Duration = (self.wait).map_or(FIRST_RETRY, |wait| (2 * wait).min(LONGEST_RETRY));
        (self.outlet, self.wait) = (Err(Instant::now() + wait), Some(wait));
        self.singles = self.singles.max(1);
    }

    fn announce_return(&mut self) {
        if self.wait.take().is_some() {
            let (kept, dropped) = (self.buffer.len(), std::mem::take(&mut self.dropped));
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

    fn finish(self) -> Result<u64, SourceError> {
        self.tally
            .warnings()
            .iter()
            .for_each(|warning| (self.report)(warning));
        let (left, dropped) = (self.buffer.len(), self.dropped);
        if left > 0 || dropped > 0 {
            (self.report)(&format!(
                "Messages still waiting for {}: {left}; dropped: {dropped}.",
                self.destination
            ));
        }
        self.outlet.ok().map(Outlet::finish).transpose()?;
        Ok(self.tally.sent())
    }
}
