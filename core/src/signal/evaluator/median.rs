//! The median of the last samples.

use std::cmp::Ordering;
use std::collections::{BTreeSet, VecDeque};

/// The samples are kept as two sorted halves, so each costs the logarithm of their number.
#[derive(Clone, Debug, Default)]
pub(super) struct Median {
    /// The oldest first.
    window: VecDeque<Ranked>,
    /// It has as many as `upper`, or one more.
    lower: BTreeSet<Ranked>,
    upper: BTreeSet<Ranked>,
}

/// Its number tells it from an equal value.
#[derive(Clone, Copy, Debug)]
struct Ranked {
    value: f64,
    number: u64,
}

impl Median {
    /// Takes a value in, and gives the median of the last `count`.
    pub(super) fn next(&mut self, value: f64, count: usize) -> f64 {
        let number = self.window.back().map_or(0, |last| last.number + 1);
        let newest = Ranked { value, number };
        self.window.push_back(newest);
        if self.lower.last().is_some_and(|middle| newest > *middle) {
            self.upper.insert(newest);
        } else {
            self.lower.insert(newest);
        }
        if self.window.len() > count
            && let Some(oldest) = self.window.pop_front()
            && !self.lower.remove(&oldest)
        {
            self.upper.remove(&oldest);
        }
        if self.lower.len() > self.upper.len() + 1 {
            self.upper.extend(self.lower.pop_last());
        } else if self.lower.len() < self.upper.len() {
            self.lower.extend(self.upper.pop_first());
        }
        let middle = self.lower.last().map_or(f64::NAN, |it| it.value);
        match self.upper.first() {
            Some(next) if self.upper.len() == self.lower.len() => middle.midpoint(next.value),
            _ => middle,
        }
    }
}

impl Ord for Ranked {
    fn cmp(&self, other: &Self) -> Ordering {
        let by_value = self.value.total_cmp(&other.value);
        by_value.then(self.number.cmp(&other.number))
    }
}

impl PartialOrd for Ranked {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Ranked {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Ranked {}
