//! Finds a topic's last messages before some time in a journal, however long ago they came.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;

use super::Request;
use crate::Cancel;
use crate::journal::{JournalStatus, ROUNDING};
use crate::recording::{Part, Recording, Span};
use crate::topic::Topic;
use crate::wire::Message;

/// The search looks this many times as far with each step.
const WIDENING: f64 = 4.0;

/// How many messages are wanted.
#[derive(Clone, Copy)]
pub(crate) struct Lookback {
    pub messages: usize,
    /// The time that they are to cover.
    pub seconds: f64,
    /// It ends the search, but leaves at least one.
    pub max_bytes: usize,
}

/// The last of the messages that it is given.
#[derive(Default)]
pub(crate) struct Tail {
    pub messages: VecDeque<Message>,
    /// Earlier ones did not fit.
    pub is_cut: bool,
    bytes: usize,
}

impl Lookback {
    /// All times are on the broker's clock.
    pub(crate) fn search(
        self,
        journal: &dyn Recording,
        status: &JournalStatus,
        topic: &Topic,
        within: Range<f64>,
        cancel: &Cancel,
    ) -> io::Result<Tail> {
        let mut found = Tail::default();
        let Some(since) = status.since_of(topic.as_bytes()) else {
            return Ok(found);
        };
        let earliest = within.start.max(since - ROUNDING);
        let mut until = within.end;
        // The first step crosses the silence of a topic that has stopped.
        let reach = status.reach_of(topic.as_bytes());
        let mut start = reach.map_or(until, |it| it.until.min(until));
        let mut width = self.seconds + 1.0;
        while until > earliest && !found.is_cut {
            start = (start - width).max(within.start);
            let later = found.messages;
            found = self.read(journal, topic, start..until, cancel)?;
            found.extend(later, self.max_bytes);
            let last = found.messages.back();
            let covered = last.map_or(0.0, |it| it.received_at() - start);
            if found.messages.len() >= self.messages && covered >= self.seconds {
                break;
            }
            until = start;
            width *= WIDENING;
        }
        Ok(found)
    }

    fn read(
        self,
        journal: &dyn Recording,
        topic: &Topic,
        span: Range<f64>,
        cancel: &Cancel,
    ) -> io::Result<Tail> {
        let part = Part {
            span: Span {
                since: Some(span.start),
                until: Some(span.end),
            },
            topics: Request::default().narrowed_to(vec![topic.clone()]).topics,
            ..Part::default()
        };
        let mut tail = Tail::default();
        let mut reader = journal.read(&part, cancel).map_err(io::Error::other)?;
        while let Some(mut messages) = reader.next_batch().map_err(io::Error::other)? {
            if cancel.is_cancelled() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            messages
                .retain(|it| it.topic() == topic.as_bytes() && span.contains(&it.received_at()));
            tail.extend(messages, self.max_bytes);
        }
        Ok(tail)
    }
}

impl Tail {
    fn extend(&mut self, messages: impl IntoIterator<Item = Message>, max_bytes: usize) {
        for message in messages {
            self.bytes += message.footprint();
            self.messages.push_back(message);
        }
        while self.bytes > max_bytes && self.messages.len() > 1 {
            self.bytes -= self.messages.pop_front().map_or(0, |it| it.footprint());
            self.is_cut = true;
        }
    }
}
