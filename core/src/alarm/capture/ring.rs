//! The latest messages, numbered from the first that was held.

use std::collections::VecDeque;

use crate::wire::Message;

/// The most that it holds, however far back an alarm asks for.
pub(super) const MAX_RING_BYTES: usize = 256 << 20;

#[derive(Default)]
pub(super) struct Ring {
    /// Each with its arrival, less what `shift` was then.
    messages: VecDeque<(f64, Message)>,
    /// By how much the clock has been set forward in all.
    shift: f64,
    first: u64,
    bytes: usize,
    /// The arrival of the latest message that went for lack of room.
    pub crowded_out_at: Option<f64>,
}

impl Ring {
    pub(super) fn add(&mut self, messages: &[Message]) {
        self.bytes += messages.iter().map(Message::footprint).sum::<usize>();
        let timed = messages
            .iter()
            .map(|it| (it.received_at() - self.shift, it.clone()));
        self.messages.extend(timed);
    }

    /// From now on, all arrivals are given as the clock would show them that is set so far forward.
    pub(super) fn shift(&mut self, seconds: f64) {
        self.shift += seconds;
    }

    /// The number of the oldest message that it has.
    pub(super) fn first(&self) -> u64 {
        self.first
    }

    /// The number from which all its messages have arrived at that time or later.
    pub(super) fn number_at(&self, time: f64) -> u64 {
        let earlier = self
            .messages
            .iter()
            .rposition(|(at, _)| at + self.shift < time);
        self.first + earlier.map_or(0, |at| at as u64 + 1)
    }

    pub(super) fn since(&self, number: u64) -> impl Iterator<Item = &Message> {
        self.timed_since(number).map(|(_, message)| message)
    }

    pub(super) fn timed_since(&self, number: u64) -> impl Iterator<Item = (f64, &Message)> {
        let later = self
            .messages
            .range(number.saturating_sub(self.first) as usize..);
        later.map(|(at, message)| (at + self.shift, message))
    }

    /// Drops what arrived before that time, and what it has no room for.
    pub(super) fn trim(&mut self, oldest: f64) {
        while let Some((at, message)) = self
            .messages
            .pop_front_if(|(at, _)| *at + self.shift < oldest || self.bytes > MAX_RING_BYTES)
        {
            if at + self.shift >= oldest {
                self.crowded_out_at = Some(at + self.shift);
            }
            self.first += 1;
            self.bytes -= message.footprint();
        }
    }
}
