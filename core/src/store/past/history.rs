//! All of a live source's messages for a job: those of the journal, and then the held ones.

use std::io;
use std::ops::{ControlFlow, RangeInclusive};

use super::journal::Journal;
use super::seam::{DELAYS, Seam};
use crate::journal::ROUNDING;
use crate::store::source::HeldSource;
use crate::topic::Topic;
use crate::wire::Message;
use crate::{Cancel, text};

/// The messages of one topic or of all, at one moment. Their times are on our clock.
#[derive(Debug)]
pub struct History {
    journal: Journal,
    topic: Option<Topic>,
    seam: Seam,
    /// Held messages from before the seam that the journal lacks, in order of arrival.
    only_held: Vec<Message>,
    /// The held messages that follow the journal's, in order of arrival.
    pub latest: Vec<Message>,
}

impl History {
    pub(super) fn new(
        source: &HeldSource,
        topic: Option<Topic>,
        seam: Seam,
        journal: &Journal,
    ) -> Self {
        let mut only_held = Vec::new();
        let mut latest = Vec::new();
        for (name, &next) in &seam.next {
            let Some(held) = source.topics.get(name) else {
                continue;
            };
            // A held message that came just before the journal's first may be that one.
            let since = journal.since(name).unwrap_or(f64::INFINITY) - DELAYS[0];
            let earlier = held.arrivals_from(0).zip(held.history.held().start..next);
            only_held.extend(earlier.map(|(it, _)| it).filter(|(it, _)| it.at < since));
            latest.extend(held.arrivals_from(next));
        }
        let [only_held, latest] = [only_held, latest].map(|mut messages| {
            messages.sort_by_key(|(arrival, _)| arrival.number);
            Vec::from_iter(messages.into_iter().map(|(_, message)| message.clone()))
        });
        Self {
            journal: journal.clone(),
            topic,
            seam,
            only_held,
            latest,
        }
    }

    /// The number that a topic's first message in [`Self::latest`] has, or will have.
    pub fn first_number(&self, topic: &Topic) -> u64 {
        self.seam.next.get(topic).copied().unwrap_or(0)
    }

    /// Gives `take` those of a span that come before [`Self::latest`], with the share that is
    /// done. Returns what is missing from them, as sentences.
    pub fn read_earlier(
        &self,
        span: &RangeInclusive<f64>,
        cancel: &Cancel,
        mut take: impl FnMut(Vec<Message>, f64) -> io::Result<()>,
    ) -> io::Result<Vec<String>> {
        let Self { journal, seam, .. } = self;
        if *span.start() >= seam.at {
            return Ok(Vec::new());
        }
        let mut boundary = seam.find(journal, cancel)?;
        let start = journal.broker_time(*span.start()) - ROUNDING;
        let mut end = boundary.time;
        if *span.end() < seam.at {
            end = end.min(journal.broker_time(*span.end()));
        }
        let mut only_held = self.only_held.iter().peekable();
        let mut merge = |mut messages: Vec<Message>, until: f64, progress: f64| {
            let count = messages.len();
            let due = std::iter::from_fn(|| only_held.next_if(|it| it.received_at() <= until));
            messages.extend(due.cloned());
            if messages.len() > count {
                messages.sort_by(|a, b| a.received_at().total_cmp(&b.received_at()));
            }
            messages.retain(|it| span.contains(&it.received_at()));
            take(messages, progress)
        };
        let topics = self.topic.as_slice();
        let mut sink = |mut messages: Vec<Message>, progress: f64| {
            boundary.cut(&mut messages);
            journal.localise(&mut messages, seam.at);
            let until = messages.last().map(Message::received_at);
            merge(messages, until.unwrap_or(f64::NEG_INFINITY), progress)?;
            Ok(ControlFlow::Continue(()))
        };
        let mut warnings = journal.read(topics, start..end + ROUNDING, cancel, &mut sink)?;
        merge(Vec::new(), f64::INFINITY, 1.0)?;
        let gaps = journal.gaps();
        let within =
            gaps.filter(|it| it.until > *span.start() && it.since < span.end().min(seam.at));
        warnings.extend(within.map(|it| it.to_string()));
        let is_thinned = |topic: &&Topic| {
            let until = journal.thinned_until(topic);
            until.is_some_and(|it| it > *span.start())
        };
        let thinned = Vec::from_iter(seam.next.keys().filter(is_thinned).map(Topic::to_string));
        if !thinned.is_empty() {
            let names = text::list(thinned, 3);
            warnings.push(format!(
                "The journal no longer has the oldest messages of {names}."
            ));
        }
        Ok(warnings)
    }
}
