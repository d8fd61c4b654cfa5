//! The messages that wait for the end of a pause.

use std::collections::VecDeque;

use super::backlog::weight;

pub(super) struct Hold {
    frames: VecDeque<zmq::Message>,
    /// For each message: its frames, its bytes, and when it arrived.
    messages: VecDeque<(usize, usize, f64)>,
    weight: usize,
    limit: usize,
    refused: u64,
}

impl Hold {
    pub(super) fn new(limit: usize) -> Self {
        Self {
            frames: VecDeque::new(),
            messages: VecDeque::new(),
            weight: 0,
            limit,
            refused: 0,
        }
    }

    /// Takes the frames if there is room. After one refusal it refuses all, so that what
    /// subscribers lose is one gap, not a scattering.
    pub(super) fn push(
        &mut self,
        frames: &mut Vec<zmq::Message>,
        bytes: usize,
        arrived_at: f64,
    ) -> bool {
        let new_weight: usize = self.weight + weight(bytes, frames.len(), 1);
        if self.refused > 0 || new_weight > self.limit {
            self.refused += 1;
            return false;
        }
        self.weight = new_weight;
        self.messages.push_back((frames.len(), bytes, arrived_at));
        self.frames.extend(frames.drain(..));
        true
    }

    /// Replaces `frames` with the oldest message, and gives its bytes and its time of arrival.
    pub(super) fn pop(&mut self, frames: &mut Vec<zmq::Message>) -> Option<(usize, f64)> {
        let (count, bytes, arrived_at) = self.messages.pop_front()?;
        frames.clear();
        frames.extend(self.frames.drain(..count));
        Some((bytes, arrived_at))
    }

    /// The memory that it took at its fullest.
    pub(super) fn weight(&self) -> usize {
        self.weight
    }

    pub(super) fn refused(&self) -> u64 {
        self.refused
    }
}
