//! What is known of one topic.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use crate::series::Arrival;
use crate::stream::Unseen;
use crate::wire::{Format, Message};

/// Seconds of activity that are remembered.
const SECONDS: usize = 30;

/// How many equal parts of its whole time a topic's messages are counted in.
const PARTS: usize = 64;

/// How busy a topic is, and which of its messages are held.
#[derive(Clone, Debug)]
pub struct TopicHistory {
    /// Those that reached the store.
    count: u64,
    total: u64,
    bytes: u64,
    first_at: f64,
    last_at: f64,
    first_held: u64,
    /// The size and the format of the latest message.
    latest: (usize, Format),
    /// The waits before the last few messages, the latest first.
    waits: [f64; 4],
    /// For each second: which one it is, its messages and its bytes.
    activity: [(i64, u32, u64); SECONDS],
    /// The messages in each part of the time since the first, and the seconds in a part.
    parts: ([u32; PARTS], f64),
}

/// A topic's latest messages, with the history that snapshots share.
#[derive(Debug)]
pub(super) struct HeldTopic {
    pub messages: VecDeque<Message>,
    pub footprint: usize,
    pub history: Arc<TopicHistory>,
    eras: VecDeque<Era>,
}

/// What consecutive messages share of their arrivals, and so do not hold themselves.
#[derive(Clone, Copy, Debug)]
struct Era {
    /// The number of the first of them in their topic.
    first: u64,
    /// This plus a message's order is its number in its source.
    base: u64,
    correction: f64,
    lag: f64,
}

impl HeldTopic {
    pub(super) fn new(first_at: f64) -> Self {
        let history = TopicHistory {
            count: 0,
            total: 0,
            bytes: 0,
            first_at,
            last_at: first_at,
            first_held: 0,
            latest: (0, Format::Raw),
            waits: [0.0; 4],
            activity: [(0, 0, 0); SECONDS],
            parts: ([0; PARTS], 1e-3),
        };
        Self {
            messages: VecDeque::new(),
            footprint: 0,
            history: Arc::new(history),
            eras: VecDeque::new(),
        }
    }

    /// The message with that number, if it is held.
    pub(super) fn message(&self, number: u64) -> Option<&Message> {
        self.messages.get(
            number
                .checked_sub(self.history.first_held)?
                .try_into()
                .ok()?,
        )
    }

    /// The held messages from that number on, with their arrivals.
    pub(super) fn arrivals_from(&self, first: u64) -> impl Iterator<Item = (Arrival, &Message)> {
        let first = first.clamp(self.history.first_held, self.history.count);
        let later = self
            .messages
            .range((first - self.history.first_held) as usize..);
        let mut place = self
            .eras
            .partition_point(|it| it.first <= first)
            .saturating_sub(1);
        later.zip(first..).map(move |(message, number)| {
            if self
                .eras
                .get(place + 1)
                .is_some_and(|it| it.first == number)
            {
                place += 1;
            }
            let arrival = Arrival {
                number: self.eras[place].base + u64::from(message.order),
                at: message.received_at(),
                correction: self.eras[place].correction,
                lag: self.eras[place].lag,
                is_own_time: message.has_own_time,
            };
            (arrival, message)
        })
    }

    /// How many messages had come by that time, counting all that are no longer held.
    pub(super) fn count_until(&self, time: f64) -> u64 {
        self.history.first_held
            + self.messages.partition_point(|it| it.received_at() <= time) as u64
    }

    /// The time from which none of its messages has gone to the budget.
    pub(super) fn whole_since(&self) -> f64 {
        if self.history.first_held == 0 {
            return f64::NEG_INFINITY;
        }
        let oldest = self.messages.front().map(Message::received_at);
        oldest.unwrap_or(self.history.last_at).next_up()
    }

    pub(super) fn push(&mut self, mut message: Message, arrival: Arrival) {
        message.order = arrival.number as u32;
        let era = Era {
            first: self.history.count,
            base: arrival.number - u64::from(message.order),
            correction: arrival.correction,
            lag: arrival.lag,
        };
        if self.eras.back().is_none_or(|it| {
            it.base != era.base || it.correction != era.correction || it.lag != era.lag
        }) {
            self.eras.push_back(era);
        }
        let history = Arc::make_mut(&mut self.history);
        history.count += 1;
        history.add(message.received_at(), 1, message.size() as u64);
        self.footprint += message.footprint();
        self.messages.push_back(message);
    }

    pub(super) fn count(&mut self, unseen: &Unseen) {
        Arc::make_mut(&mut self.history).add(unseen.last_at, unseen.messages, unseen.bytes);
    }

    /// Brings into the history what is not worth working out for each message.
    pub(crate) fn summarise(&mut self) -> Arc<TopicHistory> {
        if let (Some(history), Some(latest)) =
            (Arc::get_mut(&mut self.history), self.messages.back())
        {
            history.latest = (latest.size(), latest.format());
        }
        self.history.clone()
    }

    /// Drops the oldest messages until no more than `bytes` are taken, and gives their number.
    pub(crate) fn shrink_to(&mut self, bytes: usize) -> u64 {
        let before = self.messages.len();
        while self.footprint > bytes
            && let Some(oldest) = self.messages.pop_front()
        {
            self.footprint -= oldest.footprint();
        }
        self.messages.shrink_to(self.messages.len() * 2);
        let dropped = (before - self.messages.len()) as u64;
        Arc::make_mut(&mut self.history).first_held += dropped;
        while self
            .eras
            .get(1)
            .is_some_and(|it| it.first <= self.history.first_held)
        {
            self.eras.pop_front();
        }
        dropped
    }
}

impl TopicHistory {
    /// The size and the format of the latest message.
    pub fn latest(&self) -> (usize, Format) {
        self.latest
    }

    /// The numbers of the messages that are held. The first that ever came is 0.
    pub fn held(&self) -> Range<u64> {
        self.first_held..self.count
    }

    /// About how many messages had come by that time.
    pub fn count_until(&self, time: f64) -> f64 {
        let (counts, seconds) = &self.parts;
        let position = (time - self.first_at) / seconds;
        let share = |(part, &count): (usize, &u32)| {
            f64::from(count) * (position - part as f64).clamp(0.0, 1.0)
        };
        counts.iter().enumerate().map(share).sum()
    }

    /// Whether it has been silent for much longer than is usual for it.
    pub fn is_stale(&self, now: f64) -> bool {
        let usual: f64 = if self.total > 1 {
            self.recent_gap()
        } else {
            10.0
        };
        now - self.last_at > (3.0 * usual).max(3.0)
    }

    /// When the latest message arrived.
    pub fn last_at(&self) -> f64 {
        self.last_at
    }

    /// How many messages have reached the store, including those no longer held.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// How many there have been, including those that a broker's tap could only count.
    pub fn total(&self) -> u64 {
        self.total
    }

    /// The size of all those.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Messages and bytes per second, over the last few seconds, or longer for a slow topic.
    pub fn rates(&self, now: f64) -> (f64, f64) {
        let over = |seconds: i64| {
            let first = now as i64 - seconds;
            let sum = |(m, b): (f64, f64), (messages, bytes): (f64, f64)| (m + messages, b + bytes);
            let (messages, bytes) = (first..=now as i64)
                .map(|s| self.during(s))
                .fold((0.0, 0.0), sum);
            let elapsed: f64 = (now - self.first_at.max(first as f64)).max(1.0);
            // A young topic's interval begins with a message, which is half a period early.
            let share: f64 = if self.first_at >= first as f64 && messages > 1.0 {
                1.0 - 0.5 / messages
            } else {
                1.0
            };
            (
                messages,
                (share * messages / elapsed, share * bytes / elapsed),
            )
        };
        match over(4) {
            (messages, rates) if messages >= 20.0 || now - self.last_at > 4.0 * self.mean_gap() => {
                rates
            }
            _ => over(SECONDS as i64 - 1).1,
        }
    }

    /// The messages in each of the last whole seconds, the latest last.
    pub fn activity(&self, now: f64) -> impl Iterator<Item = f64> {
        (now as i64 - (SECONDS as i64 - 1)..now as i64).map(|second| self.during(second).0)
    }

    fn add(&mut self, at: f64, number: u64, size: u64) {
        if self.total == 0 {
            // A journal may have told of it long before.
            self.first_at = at;
            self.last_at = at;
        }
        let few = number.try_into().unwrap_or(u32::MAX);
        let second = at as i64;
        let slot = &mut self.activity[second.rem_euclid(SECONDS as i64) as usize];
        let (_, messages, bytes) = if slot.0 == second { *slot } else { (0, 0, 0) };
        *slot = (second, messages.saturating_add(few), bytes + size);
        let (counts, seconds) = &mut self.parts;
        while at - self.first_at >= *seconds * PARTS as f64 {
            let pair = |part: usize| {
                counts
                    .get(2 * part..2 * part + 2)
                    .map_or(0, |it| it[0].saturating_add(it[1]))
            };
            *counts = std::array::from_fn(pair);
            *seconds *= 2.0;
        }
        let count = &mut counts[(((at - self.first_at) / *seconds) as usize).min(PARTS - 1)];
        *count = count.saturating_add(few);
        let [a, b, c, _] = self.waits;
        self.waits = [at - self.last_at, a, b, c];
        self.total += number;
        self.bytes += size;
        self.last_at = at;
    }

    /// The longest wait before any of the last few messages, or the mean wait if that is longer.
    fn recent_gap(&self) -> f64 {
        self.waits.into_iter().fold(self.mean_gap(), f64::max)
    }

    fn mean_gap(&self) -> f64 {
        (self.last_at - self.first_at) / self.total as f64
    }

    fn during(&self, second: i64) -> (f64, f64) {
        match self.activity[second.rem_euclid(SECONDS as i64) as usize] {
            (which, messages, bytes) if which == second => (messages.into(), bytes as f64),
            _ => (0.0, 0.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_is_right_for_fast_and_slow_topics_and_falls_in_silence() {
        for hertz in [0.5, 100.0] {
            let mut topic = HeldTopic::new(1000.0);
            for n in 0..=(60.0 * hertz) as u32 {
                topic.push(
                    Message::new(1000.0 + f64::from(n) / hertz, &["t", "123456789"]),
                    Arrival::default(),
                );
            }
            let topic = topic.summarise();
            assert!((topic.count_until(1030.0) / hertz - 30.0).abs() < 2.0);
            let (messages, bytes) = topic.rates(1060.01);
            assert!(
                (messages / hertz - 1.0).abs() < 0.05,
                "{messages} for {hertz}"
            );
            assert!((bytes / messages - 10.0).abs() < 1e-9);
            assert_eq!(topic.rates(1075.0), (0.0, 0.0));
            assert!(!topic.is_stale(1062.5) && topic.is_stale(1067.0));
        }
    }
}
