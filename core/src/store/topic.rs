//! What is known of one topic.

use std::collections::VecDeque;
use std::ops::Range;

use crate::wire::Message;

/// Seconds of activity that are remembered.
const SECONDS: usize = 30;

/// A topic's latest messages, and how busy it is.
#[derive(Debug)]
pub struct TopicHistory {
    pub(super) messages: VecDeque<Message>,
    pub(super) footprint: usize,
    count: u64,
    bytes: u64,
    first_at: f64,
    last_at: f64,
    /// For each second: which one it is, its messages and its bytes.
    activity: [(i64, u32, u64); SECONDS],
}

impl TopicHistory {
    pub(super) fn new(first_at: f64) -> Self {
        Self {
            messages: VecDeque::new(),
            footprint: 0,
            count: 0,
            bytes: 0,
            first_at,
            last_at: first_at,
            activity: [(0, 0, 0); SECONDS],
        }
    }

    /// The latest message, unless the budget has no room even for that.
    pub fn latest(&self) -> Option<&Message> {
        self.messages.back()
    }

    /// The numbers of the messages that are held. The first that ever came is 0.
    pub fn held(&self) -> Range<u64> {
        self.count - self.messages.len() as u64..self.count
    }

    /// The message with that number, if it is held.
    pub fn message(&self, number: u64) -> Option<&Message> {
        self.messages
            .get(number.checked_sub(self.held().start)?.try_into().ok()?)
    }

    /// How many messages had come by that time, counting all that are no longer held.
    pub fn count_until(&self, time: f64) -> u64 {
        self.held().start + self.messages.partition_point(|it| it.received_at() <= time) as u64
    }

    /// Whether it has been silent for much longer than is usual for it.
    pub fn is_stale(&self, now: f64) -> bool {
        let usual: f64 = if self.count > 1 {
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

    /// How many messages have arrived, including those no longer held.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The size of all those.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Messages and bytes per second, over the last few seconds, or longer for a slow topic.
    pub fn rates(&self, now: f64) -> (f64, f64) {
        let over = |seconds: i64| {
            let first: i64 = now as i64 - seconds;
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

    pub(super) fn push(&mut self, message: Message) {
        let second: i64 = message.received_at() as i64;
        let slot = &mut self.activity[second.rem_euclid(SECONDS as i64) as usize];
        let (_, messages, bytes) = if slot.0 == second { *slot } else { (0, 0, 0) };
        *slot = (
            second,
            messages.saturating_add(1),
            bytes + message.size() as u64,
        );
        self.count += 1;
        self.bytes += message.size() as u64;
        self.last_at = message.received_at();
        self.footprint += message.footprint();
        self.messages.push_back(message);
    }

    /// Moves the oldest messages to `dropped` until no more than `bytes` are taken.
    pub(super) fn shrink_to(&mut self, bytes: usize, dropped: &mut Vec<Message>) {
        while self.footprint > bytes
            && let Some(oldest) = self.messages.pop_front()
        {
            self.footprint -= oldest.footprint();
            dropped.push(oldest);
        }
        self.messages.shrink_to(self.messages.len() * 2);
    }

    /// The longest wait before any of the last few messages, or the mean wait if that is longer.
    fn recent_gap(&self) -> f64 {
        let times = self.messages.iter().rev().take(5).map(Message::received_at);
        let gaps = times
            .clone()
            .zip(times.skip(1))
            .map(|(later, earlier)| later - earlier);
        gaps.fold(self.mean_gap(), f64::max)
    }

    fn mean_gap(&self) -> f64 {
        (self.last_at - self.first_at) / self.count as f64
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
            let mut topic = TopicHistory::new(1000.0);
            for n in 0..=(60.0 * hertz) as u32 {
                topic.push(Message::new(
                    1000.0 + f64::from(n) / hertz,
                    &["t", "123456789"],
                ));
            }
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
