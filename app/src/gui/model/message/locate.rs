//! Finds the message that carried a sample.
//!
//! A sample's time says only roughly when its message arrived, so the messages around that moment
//! are read.

use std::ops::Range;

use mads_core::series::Sample;
use mads_core::store::{Inspected, Probe, Which};

use crate::gui::model::intent::{Sent, Sought};
use crate::gui::model::sources::Sources;

/// How many messages are read on each side at most, and about how many bytes of them.
const MOST_MESSAGES: usize = 48;

const MOST_BYTES: usize = 2 << 20;

/// A message seems this much earlier than its sample, in seconds, if a stamp is rounded.
const ROUNDING: f64 = 0.002;

pub struct Locator {
    sought: Sought,
    /// The numbers of the messages that have been read in vain.
    tried: Range<u64>,
}

pub enum Located {
    NotYet,
    Number(u64),
    Nowhere,
}

impl Locator {
    pub fn new(sought: Sought) -> Self {
        Self {
            sought,
            tried: 0..0,
        }
    }

    /// The messages that the store must decode.
    pub fn probes(&self, sources: &Sources) -> Vec<Probe> {
        let numbers = self.candidates(sources).unwrap_or_default();
        numbers.map(|it| self.probe(Which::Number(it))).collect()
    }

    pub fn locate(&mut self, sources: &Sources) -> Located {
        let Some(numbers) = self.candidates(sources).filter(|it| *it != self.tried) else {
            return Located::NotYet;
        };
        let decoded = |number: u64| {
            let inspected = sources
                .history
                .inspected(&self.probe(Which::Number(number)));
            inspected.filter(|it| it.number == number)
        };
        let Some(messages) = numbers.clone().map(decoded).collect::<Option<Vec<_>>>() else {
            return Located::NotYet;
        };
        self.tried = numbers;
        let fits = messages
            .into_iter()
            .filter_map(|it| Some((self.sought.misfit(it)?, it.number)));
        match fits.min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((_, number)) => Located::Number(number),
            None => Located::Nowhere,
        }
    }

    fn candidates(&self, sources: &Sources) -> Option<Range<u64>> {
        let source = sources.history.source(&self.sought.source)?;
        let probe = self.probe(Which::At(self.sought.arrival));
        if !sources.history.has_inspected(&probe) {
            return None;
        }
        let middle = sources.history.inspected(&probe)?;
        let held = match &middle.excerpt {
            Some(numbers) => numbers.clone(),
            None => source.topic(&self.sought.field.topic)?.held(),
        };
        let side = (MOST_BYTES / middle.message.size().max(1)).clamp(2, MOST_MESSAGES) as u64;
        let start = middle.number.saturating_sub(side).max(held.start);
        Some(start..(middle.number + side + 1).min(held.end))
    }

    fn probe(&self, which: Which) -> Probe {
        Probe::new(
            self.sought.source.clone(),
            self.sought.field.topic.clone(),
            which,
        )
    }
}

impl Sought {
    /// By how many seconds a message is off. There is none if it does not have the sample.
    fn misfit(&self, inspected: &Inspected) -> Option<f64> {
        let arrived_at = inspected.message.received_at();
        let payload = inspected.decoded.payload.as_ref().ok()?;
        let samples = self.field.samples(payload, arrived_at);
        let times = samples
            .iter()
            .filter(|it| self.has_value_of(it))
            .filter_map(|it| Some(it.stamp?.seconds));
        let off = times
            .map(|time| (time - self.time).abs())
            .reduce(f64::min)?;
        let timing = &self.field.timing;
        if timing.stamp.is_some() && !timing.aligned && !timing.replaces {
            return (off <= self.reach).then_some(off);
        }
        // No message arrives before its sample is taken, so one that seems to is the last resort.
        let delay = arrived_at - self.arrival;
        let penalty = if delay < -ROUNDING { self.reach } else { 0.0 };
        (delay.abs() <= self.reach).then_some(delay.abs() + penalty)
    }

    fn has_value_of(&self, sample: &Sample<'_>) -> bool {
        let value = self.field.read(sample.value);
        match &self.value {
            Sent::Number(number) => value.as_point() == Some(*number),
            // A long text is kept only in part.
            Sent::Text(text) => value.as_str().is_some_and(|it| it.starts_with(&**text)),
            Sent::Unknown => true,
        }
    }
}
