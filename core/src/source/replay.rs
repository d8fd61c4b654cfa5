//! Publishes a recording.

use std::time::{Duration, Instant};

use jiff::Zoned;

use super::restamp::restamp;
use super::{Feed, JoinOptions, Outlet, Request, Source, SourceError};
use crate::recording::{Location, Span};
use crate::signal::Predicate;
use crate::topic::{Purpose, ReservedTopics};
use crate::wire::Message;
use crate::{Elapsed, Progress};

/// A longer silence could be taken for a hang, so it is announced.
const LONG_WAIT: Duration = Duration::from_secs(5);
/// Between two passes of a recording whose messages all have one time.
const USUAL_PAUSE_SECONDS: f64 = 1.0;

/// What to publish, and how fast.
#[derive(Clone, Debug)]
pub struct Replay {
    /// The recording.
    pub recording: Location,
    /// Subscriptions that choose the messages; all if there are none. MADS's commands, settings and
    /// reports of agents are sent only if one of these is exactly their topic.
    pub topics: Vec<String>,
    /// Topics that carry this network's own commands. They are left out, as MADS's are.
    pub commands: Vec<String>,
    /// Only the messages for which this holds.
    pub predicate: Option<Predicate>,
    /// Whether it begins again at its end, until it is cancelled.
    pub loops: bool,
    /// Whether each message's `timestamp` and `timecode` are moved to when it is sent.
    pub restamps: bool,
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
            commands: Vec::new(),
            predicate: None,
            loops: false,
            restamps: false,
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
            predicate: self.predicate.clone(),
            span: self.span,
            from: self.from,
            to: self.to,
            join: JoinOptions {
                cancel: progress.cancel.clone(),
                ..options.clone()
            },
            ..Request::default()
        };
        let recording = Source::Recording(self.recording.clone());
        let mut feed = Feed::open(&recording, &request)?;
        let mut player = Player {
            replay: self,
            outlet: Outlet::open(to, options)?,
            reserved: ReservedTopics::new(Purpose::Replay, &self.topics)
                .with_commands(self.commands.clone()),
            progress,
            announce,
            due: Duration::ZERO,
            started_at: None,
        };
        let mut pause = player.play(&mut feed)?;
        // Each further pass would say the same.
        let mut warnings = feed.take_news();
        warnings.extend(player.reserved.warning());
        while self.loops
            && let Some(seconds) = pause
            && progress.goes_on(0.0)
        {
            player.due = player.due.saturating_add(self.wait_for(seconds));
            pause = match Feed::open(&recording, &request) {
                Err(_) if progress.cancel.is_cancelled() => None,
                feed => player.play(&mut feed?)?,
            };
        }
        let tally = player.outlet.finish()?;
        warnings.extend(tally.warnings());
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

/// A replay that is under way.
struct Player<'a> {
    replay: &'a Replay,
    outlet: Outlet,
    reserved: ReservedTopics,
    progress: &'a Progress,
    announce: &'a dyn Fn(Duration),
    /// When the latest message is to leave, after the first.
    due: Duration,
    started_at: Option<Instant>,
}

impl Player<'_> {
    /// Makes one pass. Gives the recorded seconds that belong before the next, which are the mean
    /// wait between messages. There are none if it has sent nothing, or is cancelled.
    fn play(&mut self, feed: &mut Feed) -> Result<Option<f64>, SourceError> {
        let mut recorded = Elapsed::default();
        let mut waits = 0_u64;
        let mut has_sent = false;
        while !self.progress.cancel.is_cancelled()
            && let Some(messages) = feed.receive(Duration::MAX)?
        {
            // The feed reads ahead, so its progress is approached a message at a time.
            let begun = self.progress.share();
            let step = (feed.progress().unwrap_or(0.0) - begun) / messages.len() as f64;
            for (done, message) in messages.iter().enumerate() {
                if self.reserved.withholds(message.topic()) {
                    continue;
                }
                let seconds = recorded.advance(message.received_at());
                waits += u64::from(seconds > 0.0);
                if !self.progress.goes_on(begun + step * (done + 1) as f64) || !self.wait(seconds) {
                    return Ok(None);
                }
                self.send(message)?;
                has_sent = true;
            }
        }
        Ok(has_sent.then(|| match waits {
            0 => USUAL_PAUSE_SECONDS,
            _ => recorded.seconds() / waits as f64,
        }))
    }

    /// Returns whether it was not cancelled meanwhile.
    fn wait(&mut self, recorded_seconds: f64) -> bool {
        self.due = self
            .due
            .saturating_add(self.replay.wait_for(recorded_seconds));
        let elapsed = self.started_at.map_or(self.due, |start| start.elapsed());
        let wait = self.due.saturating_sub(elapsed);
        if wait >= LONG_WAIT {
            (self.announce)(wait);
        }
        wait.is_zero() || self.progress.cancel.sleep(wait)
    }

    fn send(&mut self, message: &Message) -> Result<(), SourceError> {
        let mut fresh = None;
        if self.replay.restamps {
            fresh = restamp(message, &Zoned::now(), self.outlet.timecode_fps());
        }
        self.outlet.send(fresh.as_ref().unwrap_or(message))?;
        // Timing starts after the first send, which may have waited for subscriptions.
        self.started_at.get_or_insert_with(Instant::now);
        Ok(())
    }
}
