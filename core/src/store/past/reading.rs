//! Works out series over a span of the journal, on a thread of its own.

use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::blocks::is_block;
use super::journal::Journal;
use super::seam::Seam;
use crate::index::Index;
use crate::series::{ChunkCache, Series};
use crate::signal::{Evaluator, SeriesKey};
use crate::source::Lookback;
use crate::topic::Topic;
use crate::wire::Message;
use crate::{Cancel, Waker, Worker};

/// A series that grows is shown anew this often.
const NEWS_PERIOD: Duration = Duration::from_millis(200);
/// Enough for the evaluator to know a sender's pace and clock when the span begins.
const WARM_UP: Lookback = Lookback {
    messages: 12,
    seconds: 12.0,
    max_bytes: 8 << 20,
};

/// What is to be read. Series that have the same share one reading.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Task {
    pub topics: Vec<Topic>,
    /// On the broker's clock.
    pub span: Range<f64>,
    /// It also takes the last message before the span, whose value may hold, unless that came
    /// before this time.
    pub floor: f64,
    /// With one, it ends there instead, and the held messages go on.
    pub seam: Option<Seam>,
}

/// The series of a span.
#[derive(Debug)]
pub(super) struct Outcome {
    /// On the broker's clock.
    pub span: Range<f64>,
    pub series: HashMap<SeriesKey, Arc<Series>>,
    /// For the messages after the seam.
    pub evaluator: Option<Evaluator>,
}

#[derive(Debug)]
pub(super) enum News {
    /// With the share that is done.
    Growing(Outcome, f64),
    Done(io::Result<Outcome>),
}

#[derive(Debug)]
pub(super) struct Reading {
    pub task: Task,
    /// Those that are still to get its outcome.
    pub keys: Vec<SeriesKey>,
    pub progress: f64,
    news: Arc<Mutex<Option<News>>>,
    worker: Worker,
}

/// What every reading is given.
#[derive(Clone, Debug)]
pub(in crate::store) struct Context {
    pub cache: Arc<ChunkCache>,
    /// It is called when there is more to show.
    pub waker: Waker,
}

struct Job {
    task: Task,
    keys: Vec<SeriesKey>,
    journal: Journal,
    context: Context,
    news: Arc<Mutex<Option<News>>>,
}

impl Reading {
    pub(super) fn start(
        task: Task,
        keys: Vec<SeriesKey>,
        journal: &Journal,
        context: &Context,
    ) -> io::Result<Self> {
        let news = Arc::<Mutex<Option<News>>>::default();
        let job = Job {
            task: task.clone(),
            keys: keys.clone(),
            journal: journal.clone(),
            context: context.clone(),
            news: news.clone(),
        };
        let work = move |cancel: Cancel| job.tell(News::Done(job.run(&cancel)));
        Ok(Self {
            task,
            keys,
            progress: 0.0,
            news,
            worker: Worker::spawn("history", work)?,
        })
    }

    pub(super) fn take_news(&self) -> Option<News> {
        let has_ended = self.worker.has_ended();
        let news = self.news.lock().take();
        if has_ended && news.is_none() {
            return Some(News::Done(Err(io::Error::other("an internal error"))));
        }
        news
    }

    /// It stops once no series is left.
    pub(super) fn retain(&mut self, is_wanted: impl FnMut(&SeriesKey) -> bool) {
        self.keys.retain(is_wanted);
        if self.keys.is_empty() {
            self.worker.cancel();
        }
    }
}

impl Job {
    fn run(&self, cancel: &Cancel) -> io::Result<Outcome> {
        let Self { task, journal, .. } = self;
        let mut span = task.span.clone();
        let mut boundary = None;
        if let Some(seam) = &task.seam {
            span.end = boundary.insert(seam.find(journal, cancel)?).time;
            span.start = span.start.min(span.end).max(task.floor);
        }
        let limit = task.seam.as_ref().map_or(f64::INFINITY, |it| it.at);
        let correction = task.seam.as_ref().map_or(0.0, |it| it.correction);
        let earlier = self.messages_before(span.start, cancel)?;
        let last = earlier.last().map(Message::received_at);
        let since = last.filter(|it| *it >= task.floor).unwrap_or(span.start);
        let covered = since..span.end;
        let mut index = self.index_of(&covered);
        if !index.begin(&self.keys) {
            return Ok(outcome_of(&index, &covered));
        }
        index.correct_clock(correction);
        self.warm_up(&mut index, earlier, since..span.start, limit)?;
        if boundary.is_some() {
            span.end = span.end.next_up();
        }
        let mut shown_at = Instant::now();
        let warnings =
            journal.read_ahead(&task.topics, span, cancel, |mut messages, progress| {
                if let Some(boundary) = &mut boundary {
                    boundary.cut(&mut messages);
                }
                journal.localise(&mut messages, limit);
                index.add(messages)?;
                if shown_at.elapsed() >= NEWS_PERIOD {
                    shown_at = Instant::now();
                    self.tell(News::Growing(outcome_of(&index, &covered), progress));
                }
                Ok(())
            })?;
        let mut evaluator = None;
        match boundary {
            Some(_) => evaluator = index.hand_over(correction, warnings)?,
            None => index.end(warnings)?,
        }
        Ok(Outcome {
            evaluator,
            ..outcome_of(&index, &covered)
        })
    }

    /// That of a block is kept, since the journal's past changes only with its version.
    fn index_of(&self, covered: &Range<f64>) -> Index {
        let Self { task, journal, .. } = self;
        let folder = journal.folder.clone();
        let index = if task.seam.is_none() && is_block(&task.span) {
            let reading = (&task.span, covered, journal.clock_offset, journal.format);
            Index::of_version(&journal.status.version, &format!("{reading:?}"), folder)
        } else {
            Index::temporary_in(folder)
        };
        index.with_cache(self.context.cache.clone())
    }

    fn messages_before(&self, start: f64, cancel: &Cancel) -> io::Result<Vec<Message>> {
        let mut messages = Vec::new();
        for topic in &self.task.topics {
            messages.extend(self.journal.last_before(topic, start, WARM_UP, cancel)?);
        }
        messages.sort_by(|a, b| a.received_at().total_cmp(&b.received_at()));
        Ok(messages)
    }

    /// Adds the messages from just before a span. Only those within `lead_in` keep their points.
    fn warm_up(
        &self,
        index: &mut Index,
        mut messages: Vec<Message>,
        lead_in: Range<f64>,
        limit: f64,
    ) -> io::Result<()> {
        let earlier = messages.partition_point(|it| it.received_at() < lead_in.start);
        self.journal.localise(&mut messages, limit);
        let kept = messages.split_off(earlier);
        index.add(messages)?;
        index.forget_points()?;
        index.add(kept)?;
        // The last message may be from long ago, and an integral must not count the time since.
        let start = (lead_in.end + self.journal.clock_offset).min(limit.next_down());
        index.restart_filters_at(start)
    }

    fn tell(&self, news: News) {
        *self.news.lock() = Some(news);
        self.context.waker.wake();
    }
}

fn outcome_of(index: &Index, span: &Range<f64>) -> Outcome {
    let series = index.all().map(|(key, series, _)| {
        let mut series = series.non_blocking();
        if let Some(warning) = index.warnings().first() {
            series.notes.trouble = Some(warning.clone());
        }
        (key.clone(), Arc::new(series))
    });
    Outcome {
        span: span.clone(),
        series: series.collect(),
        evaluator: None,
    }
}
