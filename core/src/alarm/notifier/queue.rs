//! The notices that wait to be posted, and how several become one post.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::alarm::status::headline;
use crate::alarm::{BLIND_SECONDS, BlindSpan};
use crate::file::{JsonFormat, Owner};
use crate::text::{self, excerpt};

const FORMAT: JsonFormat = JsonFormat::new("a list of notices", 1);
/// Past this many different ones, they are only counted.
const MAX_WAITING: usize = 10_000;
/// Services such as ntfy take up to 4 KiB.
const MAX_POST_BYTES: usize = 3000;
const MAX_TEXT_CHARS: usize = 600;
const RAISED: &str = "alarm-raised";

/// What is posted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    /// That of the problem.
    pub code: String,
    /// Our own sentence.
    pub text: String,
    /// In seconds since the Unix epoch.
    pub time: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Queue {
    version: u64,
    /// The oldest first.
    waiting: Vec<Waiting>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Waiting {
    #[serde(flatten)]
    notice: Notice,
    /// How often it has come.
    count: u64,
}

/// A notice that stands for the first few that wait.
pub(super) struct Post {
    pub notice: Notice,
    counts: Vec<u64>,
}

impl Notice {
    /// `title` is the alarm's name with its sender, and `rule` says what it watches for.
    pub fn raised(title: &str, rule: &str, time: f64) -> Self {
        Self::new(RAISED, &format!("{}.", headline(title, rule)), time)
    }

    /// For a time in which no alarm was running. There is none for a short one.
    pub(crate) fn of_absence(span: &BlindSpan) -> Option<Self> {
        let seconds = span.to? - span.from;
        if span.alarm.is_some() || seconds < BLIND_SECONDS {
            return None;
        }
        let duration = jiff::SignedDuration::from_secs(seconds.round() as i64);
        let text = format!("All alarms were blind for {duration:#}: {}.", span.cause);
        Some(Self::new("alarm-blind", &text, span.from))
    }

    /// For an alarm that has been blind for too long.
    pub fn blind(alarm: &str, cause: &str, time: f64) -> Self {
        let text = format!("The alarm {alarm} is blind: {cause}.");
        Self::new("alarm-blind", &text, time)
    }

    pub(crate) fn new(code: &str, text: &str, time: f64) -> Self {
        Self {
            code: code.to_owned(),
            text: excerpt(text, MAX_TEXT_CHARS),
            time,
        }
    }
}

impl Queue {
    pub(super) fn read(path: &Path) -> io::Result<Self> {
        Ok(FORMAT.load(path, Owner::Program)?.unwrap_or_default())
    }

    pub(super) fn write(&mut self, path: &Path) -> io::Result<()> {
        if self.waiting.is_empty() && !path.exists() {
            return Ok(());
        }
        self.version = FORMAT.version;
        FORMAT.store(path, Owner::Program, self)
    }

    pub(super) fn len(&self) -> usize {
        self.waiting.len()
    }

    pub(super) fn add(&mut self, mut notice: Notice) {
        let is_known = self.waiting.iter().any(|it| it.notice.text == notice.text);
        if !is_known && self.waiting.len() >= MAX_WAITING {
            notice.text = "Yet another alarm or error has come.".to_owned();
        }
        let mut all = self.waiting.iter_mut();
        match all.find(|it| it.notice.text == notice.text) {
            Some(known) => known.count += 1,
            None => self.waiting.push(Waiting { notice, count: 1 }),
        }
    }

    /// Each has a post of its own if that many are allowed.
    pub(super) fn next_post(&self, allowed: usize) -> Option<Post> {
        let first = self.waiting.first()?;
        let most = if self.len() <= allowed { 1 } else { self.len() };
        let mut notice = first.notice.clone();
        notice.text = first.sentence();
        let mut counts = vec![first.count];
        for next in &self.waiting[1..most] {
            let sentence = next.sentence();
            if notice.text.len() + sentence.len() >= MAX_POST_BYTES {
                break;
            }
            notice.text = format!("{}\n{sentence}", notice.text);
            if next.notice.code == RAISED {
                RAISED.clone_into(&mut notice.code);
            }
            counts.push(next.count);
        }
        Some(Post { notice, counts })
    }

    /// One that has come again since the post was made goes on waiting.
    pub(super) fn remove(&mut self, posted: &Post, now: f64) {
        for (waiting, count) in self.waiting.iter_mut().zip(&posted.counts) {
            waiting.count = waiting.count.saturating_sub(*count);
            waiting.notice.time = now;
        }
        self.waiting.retain(|it| it.count > 0);
    }
}

impl Waiting {
    fn sentence(&self) -> String {
        match self.count {
            1 => self.notice.text.clone(),
            count => format!("{} ({} times)", self.notice.text, text::count(count)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_is_merged_into_few_posts_that_name_every_alarm() {
        let mut queue = Queue::default();
        queue.add(Notice::new("agent-lost", "pump is lost.", 1.0));
        for number in (0..500).chain([7, 7]) {
            queue.add(Notice::raised(&format!("a{number}"), "x > 1", 2.0));
        }
        assert_eq!(queue.next_post(501).unwrap().notice.text, "pump is lost.");
        let mut texts = Vec::new();
        while let Some(post) = queue.next_post(1) {
            assert_eq!(post.notice.code, RAISED);
            assert!(post.notice.text.len() <= MAX_POST_BYTES);
            queue.remove(&post, 3.0);
            texts.push(post.notice.text);
        }
        assert_eq!(texts.len(), 4);
        let all = texts.concat();
        assert!((0..500).all(|number| all.contains(&format!("Alarm a{number}: x > 1."))));
        assert!(all.contains("pump is lost.") && all.contains("a7: x > 1. (3 times)"));
    }

    #[test]
    fn a_repeat_during_a_post_is_not_lost() {
        let mut queue = Queue::default();
        queue.add(Notice::raised("hot", "x > 1", 1.0));
        let post = queue.next_post(5).unwrap();
        queue.add(Notice::raised("hot", "x > 1", 2.0));
        queue.remove(&post, 2.0);
        let next = queue.next_post(5).unwrap();
        assert_eq!(next.notice, Notice::raised("hot", "x > 1", 2.0));
    }

    #[test]
    fn version_1_opens_whole() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let text = include_str!("../../../../tests/fixtures/notices-v1.json");
        std::fs::write(&file, text).unwrap();
        let queue = Queue::read(file.path()).unwrap();
        let expected: serde_json::Value = serde_json::from_str(text).unwrap();
        assert_eq!(serde_json::to_value(queue).unwrap(), expected);
    }
}
