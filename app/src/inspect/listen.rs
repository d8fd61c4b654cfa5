//! What the commands that listen share: their flags, and the loop that feeds them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use mads_core::Cancel;
use mads_core::source::{Feed, Losses, Request, Source};
use mads_core::topic::{Subscription, Topic};
use mads_core::wire::{Format, Message};

use super::Common;
use super::meter::Meter;
use crate::cli;

/// In a silence, a command still gets its turn this often, to redraw or to sync its file.
const TURN_PERIOD: Duration = Duration::from_millis(250);

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// The network (such as localhost or tcp://rig:9092) or exchange to listen to, or a recording
    pub source: Source,

    /// A prefix or a pattern with + and #, or for an exchange with * and #; repeat it for several
    /// [default: everything]
    #[arg(long, value_name = "SUBSCRIPTION")]
    pub topic: Vec<String>,

    /// Read each message's last frame as json or msgpack, for senders other than MADS's
    #[arg(long)]
    format: Option<Format>,

    #[command(flatten)]
    content: super::content::Args,

    /// Stop after this many messages
    #[arg(short = 'n', long, value_name = "COUNT")]
    count: Option<usize>,

    /// Stop after this long; in a recording, after this much of it
    #[arg(long, value_name = "S", value_parser = super::seconds)]
    seconds: Option<Duration>,

    #[command(flatten)]
    pub part: super::part::Args,
}

/// An open source, and when to stop reading it.
pub struct Listener {
    feed: Feed,
    left: usize,
    /// How many of the source's messages have been handed over.
    taken: u64,
    deadline: Option<Instant>,
    stop: Cancel,
    meter: Meter,
    /// What has been said of the source, if it is a recording.
    pub warnings: Vec<String>,
}

impl Args {
    pub fn request(&self, common: &Common) -> anyhow::Result<Request> {
        self.part.check(&self.source)?;
        self.content.check(&self.source)?;
        Ok(Request {
            topics: self.topic.clone(),
            format: self.format,
            predicate: self.content.predicate.clone(),
            join: common.join_options()?,
            seconds: self.seconds.map(|limit| limit.as_secs_f64()),
            ..self.part.request()
        })
    }

    /// The source, to be read as the flags say.
    pub fn settled_source(&self) -> Source {
        match &self.source {
            Source::Recording(location) => Source::Recording(self.part.settled(location)),
            live => live.clone(),
        }
    }

    pub fn open(&self, request: &Request) -> anyhow::Result<Listener> {
        let feed = Feed::open(&self.settled_source(), request)?;
        let limit = match feed.progress() {
            None => self.seconds,
            Some(_) => None,
        };
        Ok(Listener {
            feed,
            left: self.count.unwrap_or(usize::MAX),
            taken: 0,
            deadline: limit.and_then(|limit| Instant::now().checked_add(limit)),
            stop: request.join.cancel.clone(),
            meter: Meter::hidden(),
            warnings: Vec::new(),
        })
    }

    /// Unless told otherwise, publishers are asked for these topics only.
    pub fn subscriptions_for(&self, topics: impl IntoIterator<Item = Topic>) -> Vec<String> {
        let names = BTreeSet::from_iter(topics.into_iter().map(|topic| topic.to_string()));
        let catches_itself =
            |name: &String| Subscription::new(self.source.syntax(), name).matches(name.as_bytes());
        if self.topic.is_empty() && names.iter().all(catches_itself) {
            Vec::from_iter(names)
        } else {
            self.topic.clone()
        }
    }

    /// After how many messages it stops.
    pub fn count(&self) -> Option<usize> {
        self.count
    }

    /// Not even `--force` replaces the source.
    pub fn check_output(&self, output: &Path) -> anyhow::Result<()> {
        let is_source = |source: &PathBuf| {
            output.is_file() && same_file::is_same_file(source, output).unwrap_or(false)
        };
        match &self.source {
            Source::Recording(source) if source.files().iter().any(is_source) => {
                anyhow::bail!("{} is the recording that is being read", output.display())
            }
            _ => Ok(()),
        }
    }
}

impl Listener {
    /// Shows on a terminal how much of a recording has been read.
    pub fn with_meter(mut self) -> Self {
        if !self.is_live() {
            self.meter = Meter::new();
        }
        self
    }

    pub fn hide_meter(&mut self) {
        self.meter = Meter::hidden();
    }

    pub fn is_live(&self) -> bool {
        self.feed.progress().is_none()
    }

    pub fn losses(&self) -> Losses {
        self.feed.losses()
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
        if self.left == 0 || self.is_cut_short() {
            return Ok(None);
        }
        let time_left = self
            .deadline
            .map(|at| at.saturating_duration_since(Instant::now()));
        if time_left == Some(Duration::ZERO) {
            self.feed.stop_listening();
        }
        let received = self
            .feed
            .receive(time_left.unwrap_or(Duration::MAX).min(TURN_PERIOD));
        self.report_news();
        let Some(mut messages) = received? else {
            return Ok(None);
        };
        let has_limit = self.left < usize::MAX;
        let is_last = |message: &Message| {
            self.left -= usize::from(is_counted(message));
            self.left == 0
        };
        if has_limit && let Some(last) = messages.iter().position(is_last) {
            messages.truncate(last + 1);
        }
        self.taken += messages.len() as u64;
        self.meter.show(self.feed.progress().unwrap_or(0.0));
        Ok(Some(messages))
    }

    /// All that was handed over is printed or written, so a named queue may forget it.
    pub fn confirm(&self) {
        self.confirm_first(self.taken);
    }

    /// The same for only that many messages.
    pub fn confirm_first(&self, count: u64) {
        self.feed.confirm(count);
    }

    /// Fails if reading was interrupted, so that a partial result is not mistaken for a whole one.
    pub fn check_complete(&self) -> anyhow::Result<()> {
        anyhow::ensure!(
            !self.is_cut_short(),
            "interrupted before the end of the recording, so there is no whole result"
        );
        Ok(())
    }

    fn report_news(&mut self) {
        for news in self.feed.take_news() {
            self.meter.beside(|| cli::complain(&news));
            self.warnings.extend((!self.is_live()).then_some(news));
        }
    }

    fn is_cut_short(&self) -> bool {
        self.left > 0 && !self.is_live() && self.stop.is_cancelled()
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if self.is_live() {
            self.feed.stop_listening();
            self.feed.close();
            self.report_news();
        }
    }
}
