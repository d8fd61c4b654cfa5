//! Publishes a recording.

use std::time::{Duration, Instant};

use super::{Feed, JoinOptions, Outlet, Request, Source, SourceError};
use crate::recording::{Location, Span};
use crate::topic::{Purpose, ReservedTopics};
use crate::{Elapsed, Progress};

/// A longer silence could be taken for a hang, so it is announced.
const LONG_WAIT: Duration = Duration::from_secs(5);

/// What to publish, and how fast.
#[derive(Clone, Debug)]
pub struct Replay {
    /// The recording.
    pub recording: Location,
    /// Subscriptions that choose the messages; all if there are none. MADS's commands, settings and
    /// reports of agents are sent only if one of these is exactly their topic.
    pub topics: Vec<String>,
    /// 1 is as recorded, and infinity is as fast as the network takes it.
    pub speed: f64,
    /// The longest wait between two messages.
    pub max_gap: Duration,
    /// The part to publish, as [`Request`] has it.
    pub span: Span,
    /// Its start, in seconds after the first message.
    pub from: Option<f64>,
    /// Its end.
    pub to: Option<f64>,
}

/// How a replay went.
#[derive(Clone, Debug, Default)]
pub struct Replayed {
    /// Messages that have left.
    pub sent: u64,
    /// What the user should know: damage in the file, and the messages that were left out.
    pub warnings: Vec<String>,
}

impl Replay {
    /// All of a recording, at its own pace.
    pub fn new(recording: impl Into<Location>) -> Self {
        Self {
            recording: recording.into(),
            span: Span::default(),
            topics: Vec::new(),
            speed: 1.0,
            max_gap: Duration::MAX,
            from: None,
            to: None,
        }
    }

    /// Publishes until the end, or until it is cancelled. `announce` is told of each long wait.
    pub fn run(
        &self,
        to: &Source,
        options: &JoinOptions,
        progress: &Progress,
        announce: &dyn Fn(Duration),
    ) -> Result<Replayed, SourceError> {
        let request = Request {
            topics: self.topics.clone(),
            span: self.span,
            from: self.from,
            to: self.to,
            ..Request::default()
        };
        let mut feed = Feed::open(&Source::Recording(self.recording.clone()), &request)?;
        let mut outlet = Outlet::open(to, options)?;
        let mut reserved = ReservedTopics::new(Purpose::Replay, &self.topics);
        let mut recorded = Elapsed::default();
        let mut due = Duration::ZERO;
        let mut started_at: Option<Instant> = None;
        'file: while !progress.cancel.is_cancelled()
            && let Some(messages) = feed.receive(Duration::MAX)?
        {
            // The feed reads ahead, so its progress is approached a message at a time.
            let begun = progress.share();
            let step = (feed.progress().unwrap_or(0.0) - begun) / messages.len() as f64;
            for (done, message) in messages.iter().enumerate() {
                if reserved.withholds(message.topic()) {
                    continue;
                }
                due = due.saturating_add(self.wait_for(recorded.advance(message.received_at())));
                let wait = due.saturating_sub(started_at.map_or(due, |start| start.elapsed()));
                if wait >= LONG_WAIT {
                    announce(wait);
                }
                if !progress.goes_on(begun + step * (done + 1) as f64)
                    || !(wait.is_zero() || progress.cancel.sleep(wait))
                {
                    break 'file;
                }
                outlet.send(message)?;
                // Timing starts after the first send, which may have waited for subscriptions.
                started_at.get_or_insert_with(Instant::now);
            }
        }
        let tally = outlet.finish()?;
        let mut warnings = feed.take_news();
        warnings.extend(tally.warnings());
        warnings.extend(reserved.warning());
        Ok(Replayed {
            sent: tally.sent(),
            warnings,
        })
    }

    fn wait_for(&self, recorded_seconds: f64) -> Duration {
        let wait = Duration::try_from_secs_f64(recorded_seconds / self.speed);
        wait.unwrap_or(Duration::MAX).min(self.max_gap)
    }
}
