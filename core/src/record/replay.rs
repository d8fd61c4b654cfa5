//! Publishes a recording.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::Progress;
use crate::source::{Feed, JoinOptions, Outlet, Source, SourceError};
use crate::topic;
use crate::wire::Message;

/// These make agents act, or describe agents that are no longer there.
const ONLY_IF_NAMED: [&str; 4] = [
    topic::CONTROL,
    topic::METADATA,
    topic::AGENT_EVENT,
    topic::CLOCKSYNC,
];
const GLANCE: Duration = Duration::from_millis(50);

/// What to publish, and how fast.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Replay {
    /// The recording.
    pub path: PathBuf,
    /// Subscriptions that choose the messages; all if there are none. `control`, `metadata`,
    /// `agent_event` and `clocksync` are sent only if one of these is exactly that.
    pub topics: Vec<String>,
    /// 1 is as recorded, and infinity is as fast as the network takes it.
    pub speed: f64,
    /// Messages from before this time are left out.
    pub from: f64,
}

/// How a replay went.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Replayed {
    /// Messages that have left.
    pub sent: u64,
    /// What the user should know: damage in the file, and topics that nobody subscribes to.
    pub warnings: Vec<String>,
}

impl Replay {
    /// All of a recording, at its own pace.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            topics: Vec::new(),
            speed: 1.0,
            from: f64::NEG_INFINITY,
        }
    }

    /// Publishes until the end, or until it is cancelled.
    pub fn run(
        &self,
        to: &Source,
        options: &JoinOptions,
        progress: &Progress,
    ) -> Result<Replayed, SourceError> {
        let mut feed = Feed::open(&Source::Recording(self.path.clone()), &self.topics, options)?;
        let mut outlet = Outlet::open(to, options)?;
        let (mut pace, mut done): (Pace, f64) = (Pace::default(), 0.0);
        'file: while progress.goes_on(done)
            && let Some(messages) = feed.receive(GLANCE)?
        {
            let step: f64 = (feed.progress().unwrap_or(1.0) - done) / messages.len().max(1) as f64;
            for (index, message) in messages
                .iter()
                .enumerate()
                .filter(|(_, it)| self.includes(it))
            {
                let due: Duration = pace.due(message.received_at(), self.speed);
                while let Some(left) = due
                    .checked_sub(pace.elapsed())
                    .filter(|left| !left.is_zero())
                {
                    if !progress.goes_on(done + index as f64 * step) {
                        break 'file;
                    }
                    std::thread::sleep(left.min(GLANCE));
                }
                outlet.send(message)?;
                // The first may have waited for the subscriptions.
                pace.started_at.get_or_insert_with(Instant::now);
            }
            done = feed.progress().unwrap_or(1.0);
        }
        let tally = outlet.finish()?;
        Ok(Replayed {
            sent: tally.sent(),
            warnings: [feed.take_news(), tally.warnings()].concat(),
        })
    }

    fn includes(&self, message: &Message) -> bool {
        let is_over = |name: &str| name.as_bytes() == topic::first_level(message.topic());
        let is_named = |name: &String| is_over(name) || name.as_bytes() == message.topic();
        let is_allowed: bool =
            !ONLY_IF_NAMED.into_iter().any(is_over) || self.topics.iter().any(is_named);
        is_allowed && message.received_at() >= self.from
    }
}

/// Turns recorded times into waits on the monotonic clock.
#[derive(Default)]
struct Pace {
    started_at: Option<Instant>,
    previous: Option<f64>,
    seconds: f64,
}

impl Pace {
    fn elapsed(&self) -> Duration {
        self.started_at
            .map_or(Duration::ZERO, |start| start.elapsed())
    }

    /// When, after the first message, this one is due. A clock that was set back costs no time.
    fn due(&mut self, time: f64, speed: f64) -> Duration {
        self.seconds += self
            .previous
            .replace(time)
            .map_or(0.0, |previous| (time - previous).max(0.0));
        Duration::try_from_secs_f64(self.seconds / speed).unwrap_or(Duration::MAX)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pace_goes_on_after_the_recorders_clock_was_set_back() {
        let mut pace = Pace::default();
        let due = [5000.0, 5002.0, 1402.0, 1406.0].map(|time| pace.due(time, 2.0).as_secs_f64());
        assert_eq!(due, [0.0, 1.0, 1.0, 3.0]);
        assert_eq!(pace.due(1500.0, f64::INFINITY), Duration::ZERO);
    }
}
