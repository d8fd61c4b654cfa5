//! A few of the journal's messages around each one that is on show.

use std::collections::VecDeque;
use std::io;
use std::ops::{ControlFlow, Range};

use crossbeam_channel::{Receiver, TryRecvError};

use super::journal::Journal;
use super::seam::{DELAYS, Seam};
use crate::journal::ROUNDING;
use crate::source::Lookback;
use crate::store::Which;
use crate::store::topic::HeldTopic;
use crate::topic::Topic;
use crate::wire::Message;
use crate::{Cancel, Waker, Worker};

/// What an excerpt has on each side of its moment.
const SIDE: Lookback = Lookback {
    messages: 64,
    seconds: 0.0,
    max_bytes: 2 << 20,
};
/// Messages of one time are not parted, up to this size.
const MAX_TIED_BYTES: usize = 16 << 20;
/// This many stay that no probe wants.
const MAX_SPARE: usize = 2;
/// Excerpts are numbered from here, where no held message's number gets.
const FIRST_NUMBER: u64 = 1 << 62;

#[derive(Debug, Default)]
pub(super) struct Excerpts {
    /// The oldest first.
    known: VecDeque<Excerpt>,
    fetch: Option<Fetch>,
    /// How many numbers have been given out.
    numbered: u64,
}

/// Consecutive messages of one topic, with times on our clock.
#[derive(Debug)]
pub(in crate::store) struct Excerpt {
    topic: Topic,
    /// The moment that it was read for.
    moment: f64,
    first: u64,
    messages: Vec<Message>,
}

#[derive(Debug)]
struct Fetch {
    topic: Topic,
    moment: f64,
    messages: Receiver<Vec<Message>>,
    _worker: Worker,
}

impl Excerpts {
    /// The one that has that message. `moment` is its time, unless it is asked for by number.
    pub(super) fn get(&self, topic: &Topic, which: Which, moment: Option<f64>) -> Option<&Excerpt> {
        let mut newest_first = self.known.iter().rev();
        newest_first.find(|it| it.topic == *topic && it.serves(which, moment))
    }

    pub(super) fn is_fetching(&self) -> bool {
        self.fetch.is_some()
    }

    pub(super) fn fetch(
        &mut self,
        topic: Topic,
        moment: f64,
        seam: Seam,
        journal: Journal,
        waker: Waker,
    ) {
        let (reply, messages) = crossbeam_channel::bounded(1);
        let wanted = topic.clone();
        let work = move |cancel: Cancel| {
            if let Ok(messages) = read(&wanted, moment, &seam, &journal, &cancel) {
                let _unless_dropped = reply.send(messages);
            }
            waker.wake();
        };
        self.fetch = Worker::spawn("history", work).ok().map(|_worker| Fetch {
            topic,
            moment,
            messages,
            _worker,
        });
    }

    /// Whether a fetch has worked, once it has ended.
    pub(super) fn take_in(&mut self) -> Option<bool> {
        let messages = match self.fetch.as_ref()?.messages.try_recv() {
            Ok(messages) => Some(messages),
            Err(TryRecvError::Disconnected) => None,
            Err(TryRecvError::Empty) => return None,
        };
        let Fetch { topic, moment, .. } = self.fetch.take()?;
        let Some(messages) = messages else {
            return Some(false);
        };
        let first = FIRST_NUMBER + self.numbered;
        self.numbered += messages.len() as u64;
        self.known.push_back(Excerpt {
            topic,
            moment,
            first,
            messages,
        });
        Some(true)
    }

    /// Keeps the latest few, and those that begin with these numbers.
    pub(super) fn keep(&mut self, firsts: &[u64]) {
        let mut older = self.known.len().saturating_sub(MAX_SPARE);
        self.known.retain(|it| {
            let is_recent = older == 0;
            older = older.saturating_sub(1);
            is_recent || firsts.contains(&it.first)
        });
    }

    pub(super) fn clear(&mut self) {
        self.known.clear();
        self.fetch = None;
    }

    pub(super) fn footprint(&self) -> usize {
        let messages = self.known.iter().flat_map(|it| &it.messages);
        messages.map(Message::footprint).sum()
    }
}

impl Excerpt {
    pub(in crate::store) fn numbers(&self) -> Range<u64> {
        self.first..self.first + self.messages.len() as u64
    }

    pub(in crate::store) fn message(&self, number: u64) -> Option<&Message> {
        let place = usize::try_from(number.checked_sub(self.first)?).ok()?;
        self.messages.get(place)
    }

    /// There is none if a held message is meant after all.
    pub(in crate::store) fn number_of(&self, which: Which) -> Option<u64> {
        let count_until = |time: f64| {
            let count = self.messages.partition_point(|it| it.received_at() <= time);
            count as u64
        };
        let last_by = |time: f64| count_until(time).saturating_sub(1);
        let place = match which {
            Which::Number(number) => number.checked_sub(self.first)?,
            Which::Latest => last_by(f64::INFINITY),
            Which::At(time) => last_by(time),
            Which::After(time) => count_until(time),
            Which::Exactly(time, rank) => (count_until(time.next_down()) + rank).min(last_by(time)),
        };
        Some(self.first + place).filter(|it| self.numbers().contains(it))
    }

    fn serves(&self, which: Which, moment: Option<f64>) -> bool {
        if let Which::Number(number) = which {
            return self.numbers().contains(&number);
        }
        let ends = self.messages.first().zip(self.messages.last());
        moment.is_some_and(|moment| {
            let surrounds = |(first, last): (&Message, &Message)| {
                first.received_at() < moment && moment < last.received_at()
            };
            moment == self.moment || ends.is_some_and(surrounds)
        })
    }
}

/// The time around which the journal is to be read for that message, unless it is held.
/// The source has missed no message since `unbroken_since`.
pub(super) fn moment_for(
    which: Which,
    name: &Topic,
    topic: Option<&HeldTopic>,
    unbroken_since: f64,
    journal: &Journal,
) -> Option<f64> {
    let time = match which {
        Which::Number(_) => return None,
        Which::Latest => f64::INFINITY,
        Which::At(time) | Which::After(time) | Which::Exactly(time, _) => time,
    };
    let whole_since = topic.map_or(unbroken_since, |it| it.whole_since().max(unbroken_since));
    if !journal.reaches_before(name, whole_since) {
        return None;
    }
    let until = journal.until(name).unwrap_or(whole_since);
    let held = topic.and_then(|it| it.message(it.count_until(time).checked_sub(1)?));
    if let Some(arrival) = held.map(Message::received_at) {
        let is_last_of_journal = until <= arrival + DELAYS[0];
        if arrival >= whole_since || is_last_of_journal || !journal.reaches_before(name, time) {
            return None;
        }
    }
    Some(time.min(until).min(whole_since))
}

fn read(
    topic: &Topic,
    moment: f64,
    seam: &Seam,
    journal: &Journal,
    cancel: &Cancel,
) -> io::Result<Vec<Message>> {
    let middle = journal.broker_time(moment);
    let end = journal.broker_time(seam.at);
    let mut messages = journal.last_before(topic, middle - ROUNDING, SIDE, cancel)?;
    messages.drain(..messages.len().saturating_sub(SIDE.messages));
    let mut bytes = 0;
    let mut later = 0;
    let span = middle - ROUNDING..end + DELAYS[0];
    let topics = std::slice::from_ref(topic);
    journal.read(topics, span, cancel, &mut |batch, _| {
        for message in batch {
            bytes += message.footprint();
            later += usize::from(message.received_at() > middle + ROUNDING);
            messages.push(message);
            let max_bytes = match later {
                0 => MAX_TIED_BYTES,
                _ => SIDE.max_bytes,
            };
            if later >= SIDE.messages || bytes >= max_bytes {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    })?;
    let last = messages.last().map(Message::received_at);
    if last.is_some_and(|time| time >= end - DELAYS[1]) {
        seam.find(journal, cancel)?.cut(&mut messages);
    }
    journal.localise(&mut messages, seam.at);
    Ok(messages)
}
