//! The texts that a series has had over time.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::intake::MAX_LABEL_CHARS;

const MAX_CHANGES: usize = 100_000;
const MAX_NUMBERED: usize = 64;
/// What a change is taken to cost, with its text.
const CHANGE_BYTES: usize = 64 + MAX_LABEL_CHARS;

/// `None` is anything that is not text.
pub type State = Option<Arc<str>>;

/// Each change of text, in order of time. Clones share them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct States {
    changes: Arc<VecDeque<(f64, State)>>,
    /// The first texts, in the order in which they came.
    numbered: Arc<Vec<Arc<str>>>,
    dropped: u64,
}

impl States {
    /// Whether the series has had no text.
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// How many of the oldest changes have gone, for lack of room.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    /// The text that holds at that time.
    pub fn at(&self, time: f64) -> Option<&Arc<str>> {
        self.changes
            .get(self.after(time).checked_sub(1)?)?
            .1
            .as_ref()
    }

    /// How many other texts came before this one first did, for the first few.
    pub fn number_of(&self, text: &str) -> Option<usize> {
        self.numbered.iter().position(|known| **known == *text)
    }

    /// The changes in a span, after the one that holds at its start. Of those within `grain`
    /// seconds of each other, only the first and the last are given.
    pub fn changes(&self, span: RangeInclusive<f64>, grain: f64) -> Vec<(f64, State)> {
        let mut at = self.after(*span.start()).saturating_sub(1);
        let end = self.after(*span.end());
        let mut changes = Vec::new();
        while at < end {
            let next = if grain > 0.0 {
                self.after(self.changes[at].0 + grain).clamp(at + 1, end)
            } else {
                at + 1
            };
            changes.push(self.changes[at].clone());
            changes.extend((next - 1 > at).then(|| self.changes[next - 1].clone()));
            at = next;
        }
        changes
    }

    /// The same changes, all of them.
    pub(super) fn within(&self, span: &RangeInclusive<f64>) -> impl Iterator<Item = &(f64, State)> {
        let end = self.after(*span.end());
        self.changes
            .range(self.after(*span.start()).saturating_sub(1).min(end)..end)
    }

    pub(crate) fn note(&mut self, time: f64, state: State) {
        if self.at(time) == state.as_ref() {
            return;
        }
        if let Some(text) = state
            .as_ref()
            .filter(|it| self.numbered.len() < MAX_NUMBERED && self.number_of(it).is_none())
        {
            Arc::make_mut(&mut self.numbered).push(text.clone());
        }
        let place = self.after(time);
        Arc::make_mut(&mut self.changes).insert(place, (time, state));
        self.drop_oldest(self.changes.len().saturating_sub(MAX_CHANGES));
    }

    /// Adds those of a later line, which has points in that span.
    pub(super) fn extend(&mut self, later: &Self, span: Option<RangeInclusive<f64>>) {
        if let Some(span) = span
            && later.at(*span.start()).is_none()
        {
            self.note(*span.start(), None);
        }
        for (time, state) in later.changes.iter() {
            self.note(*time, state.clone());
        }
        self.dropped += later.dropped;
    }

    pub(super) fn footprint(&self) -> usize {
        self.changes.len() * CHANGE_BYTES
    }

    pub(super) fn keep_share(&mut self, share: f64) {
        self.drop_oldest((self.changes.len() as f64 * (1.0 - share)) as usize);
    }

    fn after(&self, time: f64) -> usize {
        self.changes.partition_point(|&(at, _)| at <= time)
    }

    fn drop_oldest(&mut self, count: usize) {
        if count > 0 {
            Arc::make_mut(&mut self.changes).drain(..count);
            self.dropped += count as u64;
        }
    }
}
