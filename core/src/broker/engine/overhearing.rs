//! What the supervisor is told of the messages that pass: when they came, and copies of a few. A
//! flood from one publisher hides nothing of another's.

use std::collections::{BTreeMap, VecDeque};

use super::memory::{Charge, Memory};
use super::{Now, PeerId};
use crate::broker::report::{Report, Reporter};
use crate::topic::{self, Topic};
use crate::wire::Message;
use crate::zmtp::frame;

/// These say who a publisher is, and what agents are doing.
const OVERHEARD: [&str; 5] = [
    topic::AGENT_EVENT,
    topic::CLOCKSYNC,
    topic::CONTROL,
    topic::INFO,
    topic::LOGGER_STATUS,
];
/// Of one publisher's copies, the latest are kept between two reports: this many, or the second
/// number while the supervisor is behind.
const KEPT: usize = 64;
const KEPT_WHEN_BEHIND: usize = 2;
/// It is behind while this much waits for it. Then only small messages are copied.
const BEHIND_BYTES: usize = 16 << 20;
const SMALL_BYTES: usize = 4 << 10;
/// An event holds its agent's settings, perhaps twice.
const MAX_BYTES: usize = 16 << 20;
/// A publisher's data is sampled each second, or less often if that would copy more than this.
const SAMPLED_BYTES_PER_SECOND: f64 = 32_768.0;
const MAX_SAMPLE_BYTES: usize = 1 << 20;
/// A command or an answer is reported at once, unless the last report is as young as this.
const LEAST_REPORT_SECONDS: f64 = 0.02;
const BEATS_REPORT_SECONDS: f64 = 0.9;

/// A copy of a message.
#[derive(Debug)]
pub(crate) struct Overheard {
    /// There is none if the broker itself has sent it.
    pub peer: Option<PeerId>,
    pub message: Message,
    _charge: Charge,
}

/// When data came, between two moments of uptime.
#[derive(Debug, Default)]
pub(crate) struct Beats {
    pub from: f64,
    pub until: f64,
    pub beats: Vec<Beat>,
}

#[derive(Debug)]
pub(crate) struct Beat {
    pub peer: Option<PeerId>,
    pub topic: Topic,
    pub at: f64,
}

#[derive(Default)]
pub(super) struct Overhearing {
    copies: BTreeMap<Option<PeerId>, VecDeque<Overheard>>,
    /// Counts the copies until the supervisor has read them.
    memory: Memory,
    reported_at: f64,
    beats: Beats,
}

pub(crate) fn is_overheard(topic: &[u8]) -> bool {
    OVERHEARD.iter().any(|it| it.as_bytes() == topic)
}

impl Overhearing {
    /// Takes messages on one of the overheard topics, as they are on the wire.
    pub(super) fn copy(&mut self, peer: Option<PeerId>, messages: &[u8], count: u64, now: Now) {
        let older = (count as usize).saturating_sub(KEPT);
        for message in frame::messages(messages).skip(older) {
            if message.len() <= MAX_BYTES {
                self.keep(peer, message, now);
            }
        }
    }

    /// Takes the first of these messages, and returns when the next sample is due.
    pub(super) fn sample(&mut self, peer: PeerId, messages: &[u8], now: Now) -> f64 {
        let mut seconds: f64 = 1.0;
        if let Some(message) = frame::messages(messages).next()
            && message.len() <= MAX_SAMPLE_BYTES
        {
            self.keep(Some(peer), message, now);
            seconds = seconds.max(message.len() as f64 / SAMPLED_BYTES_PER_SECOND);
        }
        now.uptime + seconds
    }

    pub(super) fn beat(&mut self, peer: Option<PeerId>, topic: &[u8], now: Now) {
        self.beats.beats.push(Beat {
            peer,
            topic: topic.into(),
            at: now.uptime,
        });
    }

    pub(super) fn report_copies(&mut self, reporter: &Reporter, now: Now) {
        if !self.copies.is_empty() {
            let copies = std::mem::take(&mut self.copies).into_values().flatten();
            reporter.send(Report::Overheard(copies.collect()));
            self.reported_at = now.uptime;
        }
    }

    /// For what somebody is waiting for.
    pub(super) fn hurry(&mut self, reporter: &Reporter, now: Now) {
        if now.uptime - self.reported_at >= LEAST_REPORT_SECONDS {
            self.report_copies(reporter, now);
        }
    }

    /// A publisher's last words come before the news that it has gone.
    pub(super) fn report_copies_of(&mut self, peer: PeerId, reporter: &Reporter) {
        if let Some(copies) = self.copies.remove(&Some(peer)) {
            reporter.send(Report::Overheard(copies.into()));
        }
    }

    /// A report with no beat is news too, while there are publishers.
    pub(super) fn report_beats(&mut self, has_publishers: bool, reporter: &Reporter, now: Now) {
        let is_news = has_publishers || !self.beats.beats.is_empty();
        if is_news && now.uptime - self.beats.from >= BEATS_REPORT_SECONDS {
            let mut beats = std::mem::take(&mut self.beats);
            beats.until = now.uptime;
            self.beats.from = now.uptime;
            reporter.send(Report::Beats(beats));
        }
    }

    fn keep(&mut self, peer: Option<PeerId>, message: &[u8], now: Now) {
        let is_behind = self.memory.used() > BEHIND_BYTES;
        if is_behind && message.len() > SMALL_BYTES {
            return;
        }
        let frames = Vec::from_iter(frame::frames(message).map(|(_, body)| body));
        let copies = self.copies.entry(peer).or_default();
        let most = if is_behind { KEPT_WHEN_BEHIND } else { KEPT };
        if copies.len() >= most {
            copies.pop_front();
        }
        copies.push_back(Overheard {
            peer,
            message: Message::new(now.unix, &frames),
            _charge: self.memory.charge(message.len().max(SMALL_BYTES)),
        });
    }
}
