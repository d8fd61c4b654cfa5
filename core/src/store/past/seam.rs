//! Where the journal ends and the held messages go on, with none left out and none repeated.
//!
//! The journal has the broker's times of arrival and the store has ours, so no time parts them
//! exactly. The first few held messages are looked for in the journal instead.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash as _, Hasher as _};
use std::io;
use std::ops::ControlFlow;

use super::journal::{Journal, WRITING_SECONDS};
use crate::Cancel;
use crate::journal::ROUNDING;
use crate::store::source::HeldSource;
use crate::topic::Topic;
use crate::wire::Message;

/// This many messages are compared, since a single one may be sent again and again.
const SAMPLE_MESSAGES: usize = 32;
/// They are those of this many seconds at most.
const SAMPLE_SECONDS: f64 = 1.0;
/// A message that seems to be written may not be, by this many seconds.
const OFFSET_ERROR: f64 = 0.1;
/// How long a message may have been on its way: usually, and at most.
pub(super) const DELAYS: [f64; 2] = [1.0, 30.0];
/// With no message to look for, the seam is in the middle of a silence of this many seconds.
const SILENCE_SECONDS: f64 = 1.0;

/// A place among the held messages of some topics.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Seam {
    /// On our clock.
    pub at: f64,
    /// For each topic, the number of its first message after it.
    pub next: BTreeMap<Topic, u64>,
    /// What undoes the settings of our clock there.
    pub correction: f64,
    /// The first messages after it.
    sample: Vec<Message>,
}

/// The same place in the journal.
pub(super) struct Boundary {
    /// On the broker's clock.
    pub time: f64,
    /// The first message after it, while that is still to come.
    first_held: Option<Awaited>,
}

struct Awaited {
    digest: u64,
    /// How many messages just like it come before it, at the same time.
    twins: usize,
}

/// A message of the journal.
struct Entry {
    time: f64,
    digest: u64,
}

impl Seam {
    /// The first from that time on. There is none until the journal can be read up to it.
    pub(super) fn choose(
        source: &HeldSource,
        topics: &[Topic],
        not_before: f64,
        journal: &Journal,
    ) -> Option<Self> {
        let now = crate::now();
        let written_until = journal.status.written_until + journal.clock_offset;
        let held = || {
            let names = topics.iter();
            names.filter_map(|name| Some((name, source.topics.get(name)?)))
        };
        let from = held().fold(not_before, |from, (_, it)| from.max(it.whole_since()));
        let mut first = Vec::new();
        for (_, topic) in held().filter(|(name, _)| journal.since(name).is_some()) {
            let later = topic.arrivals_from(topic.count_until(from.next_down()));
            first.extend(later.take(SAMPLE_MESSAGES));
        }
        first.sort_by_key(|(arrival, _)| arrival.number);
        let Some(&(anchor, _)) = first.first() else {
            let at = from + SILENCE_SECONDS / 2.0;
            let next = held().map(|(name, it)| (name.clone(), it.count_until(at)));
            return (now - from >= SILENCE_SECONDS).then(|| Self {
                at,
                next: next.collect(),
                correction: source.moment(false).map_or(0.0, |it| it.setback()),
                sample: Vec::new(),
            });
        };
        if written_until < anchor.at && now - anchor.at < WRITING_SECONDS {
            return None;
        }
        let last = (anchor.at + SAMPLE_SECONDS).min(written_until - OFFSET_ERROR);
        let sample = first
            .iter()
            .take(SAMPLE_MESSAGES)
            .take_while(|(it, _)| it.number == anchor.number || it.at <= last);
        let next = held().map(|(name, topic)| {
            let before = topic.count_until(anchor.at.next_down());
            let later = topic.arrivals_from(before);
            let ties = later.take_while(|(it, _)| it.number < anchor.number);
            (name.clone(), before + ties.count() as u64)
        });
        Some(Self {
            at: anchor.at,
            next: next.collect(),
            correction: anchor.setback(),
            sample: sample.map(|(_, message)| (*message).clone()).collect(),
        })
    }

    /// If the journal lacks the first message, it goes by the time.
    pub(super) fn find(&self, journal: &Journal, cancel: &Cancel) -> io::Result<Boundary> {
        let expected = journal.broker_time(self.at);
        let by_time = Boundary {
            time: expected - ROUNDING,
            first_held: None,
        };
        if self.sample.is_empty() {
            return Ok(by_time);
        }
        let digests = Vec::from_iter(self.sample.iter().map(digest));
        let mut topics = Vec::from_iter(self.sample.iter().map(|it| Topic::from(it.topic())));
        topics.sort();
        topics.dedup();
        for delay in DELAYS {
            let span = expected - delay..expected + SAMPLE_SECONDS + DELAYS[0];
            let mut entries = Vec::new();
            journal.read(&topics, span, cancel, &mut |messages, _| {
                entries.extend(messages.iter().map(Entry::of));
                Ok(ControlFlow::Continue(()))
            })?;
            let found = Boundary::before(&digests, &entries, expected)
                .or_else(|| Boundary::before(&digests[..1], &entries, expected));
            if let Some(boundary) = found {
                return Ok(boundary);
            }
        }
        Ok(by_time)
    }
}

impl Boundary {
    /// Before the run of those messages that is nearest to the expected time.
    fn before(digests: &[u64], entries: &[Entry], expected: f64) -> Option<Self> {
        let is_match = |run: &[Entry]| run.iter().map(|it| &it.digest).eq(digests);
        let distance = |place: &usize| (entries[*place].time - expected).abs();
        let runs = entries.windows(digests.len()).enumerate();
        let places = runs.filter_map(|(place, run)| is_match(run).then_some(place));
        let place = places.min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        let Entry { time, digest } = entries[place];
        let ties = entries[..place].iter().rev();
        let twins = ties
            .take_while(|it| it.time == time)
            .filter(|it| it.digest == digest);
        Some(Self {
            time,
            first_held: Some(Awaited {
                digest,
                twins: twins.count(),
            }),
        })
    }

    /// Leaves those that come before it. It must be given the journal's messages in their order.
    pub(super) fn cut(&mut self, messages: &mut Vec<Message>) {
        messages.retain(|message| {
            let time = message.received_at();
            time < self.time || (time == self.time && self.is_still_ahead_at(message))
        });
    }

    fn is_still_ahead_at(&mut self, message: &Message) -> bool {
        match &mut self.first_held {
            Some(awaited) if awaited.digest != digest(message) => {}
            Some(Awaited { twins, .. }) if *twins > 0 => *twins -= 1,
            _ => self.first_held = None,
        }
        self.first_held.is_some()
    }
}

impl Entry {
    fn of(message: &Message) -> Self {
        Self {
            time: message.received_at(),
            digest: digest(message),
        }
    }
}

fn digest(message: &Message) -> u64 {
    let mut hasher = DefaultHasher::new();
    message.frames().for_each(|frame| frame.hash(&mut hasher));
    hasher.finish()
}
