//! A broker's journal as the store reads it.

use std::io;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use crate::Cancel;
use crate::bag::{Dialect, Note};
use crate::index::IndexFolder;
use crate::journal::{Gap, JournalStatus, ROUNDING};
use crate::recording::{BATCH_BYTES, Part, Recording, Span};
use crate::source::{Lookback, Request};
use crate::topic::Topic;
use crate::wire::{Format, Message};

/// A message can be read within this many seconds of its arrival, whatever the status says.
pub(super) const WRITING_SECONDS: f64 = 2.0;
/// About a page of a journal elsewhere.
const BATCHES_AHEAD: usize = 32;

/// The journal of a live source's broker, in which that source's history goes on.
#[derive(Clone, Debug)]
pub struct Journal {
    /// Its messages.
    pub recording: Arc<dyn Recording>,
    /// What it holds.
    pub status: Arc<JournalStatus>,
    /// By how many seconds our clock is ahead of the broker's.
    pub clock_offset: f64,
    /// The time from which the source has passed on all messages, with no outage.
    pub listening_since: f64,
    /// The subscriptions that narrow the source.
    pub watched: Vec<String>,
    /// What the source's last frames are declared to be.
    pub format: Option<Format>,
    /// Where long series are put while they are claimed.
    pub folder: IndexFolder,
}

/// Takes a batch, and the share of the span that has been read.
pub(super) type Sink<'a> = &'a mut dyn FnMut(Vec<Message>, f64) -> io::Result<ControlFlow<()>>;

impl Journal {
    /// How far back it reaches for a topic, on our clock.
    pub fn since(&self, topic: &Topic) -> Option<f64> {
        Some(self.status.since_of(topic.as_bytes())? + self.clock_offset)
    }

    /// The time on our clock before which it has deleted a topic's messages, if it has.
    pub fn thinned_until(&self, topic: &Topic) -> Option<f64> {
        let reach = self.status.reach_of(topic.as_bytes())?;
        reach.is_thinned.then_some(reach.since + self.clock_offset)
    }

    /// Its gaps, on our clock.
    pub fn gaps(&self) -> impl Iterator<Item = Gap> {
        self.status.gaps.iter().map(|gap| Gap {
            since: gap.since + self.clock_offset,
            until: gap.until + self.clock_offset,
            cause: gap.cause,
        })
    }

    /// Whether it has messages of a topic from before that time on our clock.
    pub fn reaches_before(&self, topic: &Topic, time: f64) -> bool {
        self.since(topic).is_some_and(|it| it + ROUNDING < time)
    }

    /// The last notes and markers of trials from before the source was listening, on our clock.
    pub fn notes(&self, most: usize, cancel: &Cancel) -> io::Result<Vec<Note>> {
        let topics = Dialect::BOTH.map(|it| Topic::from(it.topic()));
        let span = f64::NEG_INFINITY..self.broker_time(self.listening_since);
        let mut notes = Vec::new();
        self.read(&topics, span, cancel, &mut |mut messages, _| {
            self.localise(&mut messages, self.listening_since);
            notes.extend(messages.iter().filter_map(Note::of));
            notes.drain(..notes.len().saturating_sub(most));
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(notes)
    }

    /// The time of a topic's latest message, on our clock.
    pub(super) fn until(&self, topic: &Topic) -> Option<f64> {
        Some(self.status.reach_of(topic.as_bytes())?.until + self.clock_offset)
    }

    pub(super) fn broker_time(&self, time: f64) -> f64 {
        time - self.clock_offset
    }

    /// Moves messages to our clock. The offset is not exact, so they are kept before `limit`.
    pub(super) fn localise(&self, messages: &mut [Message], limit: f64) {
        for message in messages {
            let time = message.received_at() + self.clock_offset;
            message.set_received_at(time.min(limit.next_down()));
        }
    }

    /// Reads those topics, or with none all that are watched. The span and the messages are on the
    /// broker's clock. Gives what the reader warns of.
    pub(super) fn read(
        &self,
        topics: &[Topic],
        span: Range<f64>,
        cancel: &Cancel,
        sink: Sink<'_>,
    ) -> io::Result<Vec<String>> {
        if span.is_empty() {
            return Ok(Vec::new());
        }
        let part = Part {
            span: Span {
                since: Some(span.start).filter(|it| it.is_finite()),
                until: Some(span.end).filter(|it| it.is_finite()),
            },
            topics: match topics {
                [] => self.watched.clone(),
                _ => Request::default().narrowed_to(topics.to_vec()).topics,
            },
            ..Part::default()
        };
        let is_wanted = |message: &Message| {
            let topic = message.topic();
            topics.is_empty() || topics.iter().any(|it| it.as_bytes() == topic)
        };
        let reader = self.recording.read(&part, cancel);
        let mut reader = reader.map_err(io::Error::other)?;
        while let Some(mut messages) = reader.next_batch().map_err(io::Error::other)? {
            if cancel.is_cancelled() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            messages.iter_mut().for_each(|it| it.declare(self.format));
            messages.retain(|it| span.contains(&it.received_at()) && is_wanted(it));
            if sink(messages, reader.progress())?.is_break() {
                break;
            }
        }
        Ok(reader.take_warnings())
    }

    /// The same for a long span: the next messages are fetched while the sink is at work.
    pub(super) fn read_ahead(
        &self,
        topics: &[Topic],
        span: Range<f64>,
        cancel: &Cancel,
        mut sink: impl FnMut(Vec<Message>, f64) -> io::Result<()>,
    ) -> io::Result<Vec<String>> {
        let (sender, batches) = crossbeam_channel::bounded(BATCHES_AHEAD);
        let fetch = move || {
            self.read(topics, span, cancel, &mut |messages, progress| {
                // A huge message takes several places, so that the bytes have a bound too.
                let bytes: usize = messages.iter().map(Message::footprint).sum();
                let fillers = vec![Vec::new(); (bytes / (2 * BATCH_BYTES)).min(BATCHES_AHEAD)];
                for batch in [messages].into_iter().chain(fillers) {
                    if sender.send((batch, progress)).is_err() {
                        return Ok(ControlFlow::Break(()));
                    }
                }
                Ok(ControlFlow::Continue(()))
            })
        };
        std::thread::scope(move |scope| {
            let thread = std::thread::Builder::new().name("history".into());
            let fetcher = thread.spawn_scoped(scope, fetch)?;
            for (messages, progress) in batches {
                sink(messages, progress)?;
            }
            let has_panicked = |_| io::Error::other("an internal error");
            fetcher.join().map_err(has_panicked)?
        })
    }

    /// A topic's last messages before that time on the broker's clock, however long ago they came.
    pub(super) fn last_before(
        &self,
        topic: &Topic,
        time: f64,
        wanted: Lookback,
        cancel: &Cancel,
    ) -> io::Result<Vec<Message>> {
        let within = f64::NEG_INFINITY..time;
        let tail = wanted.search(&*self.recording, &self.status, topic, within, cancel)?;
        let mut messages = Vec::from(tail.messages);
        messages.iter_mut().for_each(|it| it.declare(self.format));
        Ok(messages)
    }
}
