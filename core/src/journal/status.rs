//! What a journal holds, and what it has missed.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::text;
use crate::topic::Topic;

/// A journal at one moment. Its times are on the broker's clock.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JournalStatus {
    /// It changes only when the past may have gained messages, as after a clock was set back.
    pub version: String,
    /// Every message that arrived before this can be read, lies in a gap, or has been forgotten.
    /// It stands still while nothing arrives.
    pub written_until: f64,
    /// Where it is, on the broker's computer.
    pub folder: String,
    /// What it takes on the disk.
    pub bytes: u64,
    /// What it may take.
    pub max_bytes: u64,
    /// The largest topics, in the order of their names.
    pub topics: Vec<Reach>,
    /// How many others it has.
    pub unlisted_topics: usize,
    /// How far back those reach.
    pub unlisted_since: Option<f64>,
    /// Its gaps, in the order in which they were found.
    pub gaps: Vec<Gap>,
    /// The latest damage that this broker has found, which is among those too.
    pub new_damage: Option<Gap>,
    /// Why it stores nothing now, as a sentence.
    pub stopped: Option<String>,
}

/// What a journal has of one topic.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reach {
    /// Its name.
    pub topic: Topic,
    /// It has no older message.
    pub since: f64,
    /// Whether there were older ones, which have been deleted to make room.
    pub is_thinned: bool,
    /// The time of its latest message.
    pub until: f64,
    /// How many it has.
    pub messages: u64,
    /// What they take on the disk.
    pub bytes: u64,
}

/// A span in which some or all messages are missing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gap {
    /// Its start.
    pub since: f64,
    /// Its end.
    pub until: f64,
    /// Why they are missing.
    pub cause: GapCause,
}

/// Why a journal has a gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "each is displayed as its meaning")]
pub enum GapCause {
    NotRunning,
    Overload,
    DiskFull,
    WriteFailed,
    Damaged,
    ClockSet,
}

impl JournalStatus {
    /// How far back any topic reaches.
    pub fn since(&self) -> Option<f64> {
        let listed = self.topics.iter().map(|it| it.since);
        listed.chain(self.unlisted_since).reduce(f64::min)
    }

    /// How far back a topic may reach.
    pub fn since_of(&self, topic: &[u8]) -> Option<f64> {
        let listed = self.reach_of(topic).map(|it| it.since);
        listed.or(self.unlisted_since)
    }

    /// Such as `12.5 of 1,024 MiB`.
    pub fn usage(&self) -> String {
        let used = self.bytes as f64 / f64::from(1 << 20);
        format!("{used:.1} of {} MiB", text::count(self.max_bytes >> 20))
    }

    /// What it has of a topic that is listed.
    pub fn reach_of(&self, topic: &[u8]) -> Option<&Reach> {
        let place = self
            .topics
            .binary_search_by(|it| it.topic.as_bytes().cmp(topic));
        self.topics.get(place.ok()?)
    }
}

impl Reach {
    pub(crate) fn sentence_on_loss(&self) -> String {
        format!(
            "The journal has {:?} only from {}: older messages were deleted to make room.",
            self.topic,
            local_time(self.since)
        )
    }
}

impl Gap {
    /// From its start to its end.
    pub fn span(&self) -> Range<f64> {
        self.since..self.until
    }
}

/// A clause, such as `the disk was nearly full`.
impl fmt::Display for GapCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotRunning => "the broker or its journal was not running",
            Self::Overload => "messages came faster than they could be stored",
            Self::DiskFull => "the disk was nearly full",
            Self::WriteFailed => "the journal could not be written",
            Self::Damaged => "a part of the journal was damaged",
            Self::ClockSet => "the clock was set forward, or the computer slept",
        })
    }
}

/// A sentence, in local time.
impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let since = local_time(self.since);
        let seconds = (self.until - self.since).max(0.01);
        let span = if seconds < 60.0 {
            format!("of {seconds:.2} s from {since}")
        } else {
            format!("from {since} to {}", local_time(self.until))
        };
        write!(f, "The journal has a gap {span}: {}.", self.cause)
    }
}

fn local_time(seconds: f64) -> String {
    let instant = jiff::Timestamp::from_second(seconds as i64).unwrap_or_default();
    let local = instant.to_zoned(jiff::tz::TimeZone::system());
    local.strftime("%Y-%m-%d %H:%M:%S").to_string()
}
