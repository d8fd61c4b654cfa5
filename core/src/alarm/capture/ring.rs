//! The latest messages, numbered from the first that was held.

use std::collections::VecDeque;

use crate::wire::Message;

/// The most that it holds, however far back an alarm asks for.
pub(super) const MAX_RING_BYTES: usize = 256 << 20;

#[derive(Default)]
pub(super) struct Ring {
    messages: VecDeque<Message>,
    first: u64,
    bytes: usize,
    /// The arrival of the latest message that went for lack of room.
    pub crowded_out_at: Option<f64>,
}

impl Ring {
    pub(super) fn add(&mut self, messages: &[Message]) {
        self.bytes += messages.iter().map(Message::footprint).sum::<usize>();
        self.messages.extend(messages.iter().cloned());
    }

    /// The number of the oldest message that it has.
    pub(super) fn first(&self) -> u64 {
        self.first
    }

    /// The number from which all its messages have arrived at that time or later.
    pub(super) fn number_at(&self, time: f64) -> u64 {
        let earlier = self.messages.iter().rposition(|it| it.received_at() < time);
        self.first + earlier.map_or(0, |at| at as u64 + 1)
    }

    pub(super) fn since(&self, number: u64) -> impl Iterator<Item = &Message> {
        self.messages
            .range(number.saturating_sub(self.first) as usize..)
    }

    /// Drops what arrived before that time, and what it has no room for.
    pub(super) fn trim(&mut self, oldest: f64) {
        while let Some(message) = self
            .messages
            .pop_front_if(|it| it.received_at() < oldest || self.bytes > MAX_RING_BYTES)
        {
            if message.received_at() >= oldest {
                self.crowded_out_at = Some(message.received_at());
            }
            self.first += 1;
            self.bytes -= message.footprint();
        }
    }
}
