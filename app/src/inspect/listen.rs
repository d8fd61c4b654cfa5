//! What the commands that listen share: their flags, and the loop that feeds them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use mads_core::source::{Feed, Source};
use mads_core::wire::Message;

use super::Common;
use super::meter::Meter;
use crate::cli;

/// How often the signals and the clock are looked at.
const GLANCE: Duration = Duration::from_millis(50);

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// The network (such as localhost or tcp://rig:9092) or exchange to listen to, or a .bag
    pub source: Source,

    /// A prefix or a pattern with + and #, or for an exchange with * and #; repeat it for several [default: everything]
    #[arg(long, value_name = "SUBSCRIPTION")]
    pub topic: Vec<String>,

    /// Stop after this many messages
    #[arg(short = 'n', long, value_name = "COUNT")]
    count: Option<usize>,

    /// Stop after this long; in a recording, after this much of it
    #[arg(long, value_name = "S", value_parser = super::seconds)]
    seconds: Option<Duration>,
}

/// An open source, and when to stop reading it.
pub struct Listener {
    feed: Feed,
    left: usize,
    /// How many of the source's messages have been handed over or passed over.
    taken: u64,
    seconds: Option<Duration>,
    started_at: Instant,
    /// The time of a recording's first message.
    first_at: Option<f64>,
    should_stop: Arc<AtomicBool>,
    meter: Meter,
}

impl Args {
    pub fn open(&self, common: &Common) -> anyhow::Result<Listener> {
        self.open_for(&self.topic, common)
    }

    pub fn open_for(&self, topics: &[String], common: &Common) -> anyhow::Result<Listener> {
        Ok(Listener {
            feed: Feed::open(&self.source, topics, &common.join_options()?)?,
            left: self.count.unwrap_or(usize::MAX),
            taken: 0,
            seconds: self.seconds,
            started_at: Instant::now(),
            first_at: None,
            should_stop: cli::stop_flag()?,
            meter: Meter::hidden(),
        })
    }
}

impl Listener {
    /// Shows on a terminal how much of a recording has been read.
    pub fn with_meter(self) -> Self {
        let meter: Meter = self
            .feed
            .progress()
            .map_or_else(Meter::hidden, |_| Meter::new());
        Self { meter, ..self }
    }

    pub fn is_live(&self) -> bool {
        self.feed.progress().is_none()
    }

    /// The next few messages, or none if none has come for a moment. `None` is the end.
    pub fn next(&mut self) -> anyhow::Result<Option<Vec<Message>>> {
        self.next_of(|_| true)
    }

    /// The same, where only the messages that it `is_counted` count towards the end.
    pub fn next_of(
        &mut self,
        is_counted: impl Fn(&Message) -> bool,
    ) -> anyhow::Result<Option<Vec<Message>>> {
        // The caller has come back for more, so it has dealt with what it had.
        self.feed.confirm(self.taken);
        let is_interrupted: bool = self.should_stop.load(Ordering::Relaxed);
        if self.left == 0 || (is_interrupted && !self.is_live()) {
            return Ok(None);
        }
        if is_interrupted
            || self
                .seconds
                .is_some_and(|limit| self.started_at.elapsed() >= limit)
        {
            // What has already arrived is still handed over.
            self.feed.stop_listening();
        }
        let received: Option<Vec<Message>> = self.feed.receive(GLANCE)?;
        for news in self.feed.take_news() {
            self.meter.beside(|| cli::complain(&news));
        }
        let Some(mut messages) = received else {
            return Ok(None);
        };
        let is_last = |message: &Message| {
            self.left -= usize::from(is_counted(message));
            self.left == 0
        };
        (messages.iter().position(is_last)).inspect(|last| messages.truncate(last + 1));
        self.taken += messages.len() as u64;
        if let Some(share) = self.feed.progress() {
            self.meter.show(share);
            self.end_at_the_time_limit(&mut messages);
        }
        Ok(Some(messages))
    }

    fn end_at_the_time_limit(&mut self, messages: &mut Vec<Message>) {
        if let (Some(limit), Some(first)) = (self.seconds, messages.first()) {
            let end: f64 = *self.first_at.get_or_insert(first.received_at()) + limit.as_secs_f64();
            if let Some(count) = messages.iter().position(|it| it.received_at() > end) {
                messages.truncate(count);
                self.left = 0;
            }
        }
    }
}
