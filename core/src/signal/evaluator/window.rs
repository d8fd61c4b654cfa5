//! Figures over the last seconds of a series, or over its last samples.

use std::collections::VecDeque;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::signal) enum Figure {
    Mean,
    Rms,
    Lowest,
    Highest,
}

/// The greatest value within a length of time. Each entry is greater than those after it.
#[derive(Clone, Debug, Default)]
pub(super) struct Peak(VecDeque<Held>);

/// A weighted mean over a length of time.
///
/// A running sum would keep the rounding error of one huge value for good. So the older entries
/// each have the sum of themselves and of the later ones among them, and the newer have one sum.
#[derive(Clone, Debug, Default)]
pub(super) struct Average {
    /// The oldest last.
    older: Vec<(Weighted, Sum)>,
    newer: Vec<Weighted>,
    newer_sum: Sum,
}

#[derive(Clone, Copy, Debug)]
struct Held {
    until: f64,
    value: f64,
}

/// A value that stands for the time from `until - weight` to `until`.
#[derive(Clone, Copy, Debug)]
struct Weighted {
    until: f64,
    weight: f64,
    value: f64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Sum {
    weight: f64,
    total: f64,
}

impl Peak {
    #[inline]
    pub(super) fn add(&mut self, until: f64, value: f64) {
        while self.0.pop_back_if(|last| last.value <= value).is_some() {}
        self.0.push_back(Held { until, value });
    }

    /// Of the values that held after that time.
    #[inline]
    pub(super) fn since(&mut self, start: f64) -> f64 {
        while self.0.pop_front_if(|first| first.until <= start).is_some() {}
        self.0.front().map_or(f64::NAN, |first| first.value)
    }
}

impl Average {
    #[inline]
    pub(super) fn add(&mut self, until: f64, weight: f64, value: f64) {
        if weight > 0.0 {
            self.newer.push(Weighted {
                until,
                weight,
                value,
            });
            self.newer_sum.add(weight, value);
        }
    }

    /// Over the time after `start`. There is none if no value stands for any of that.
    #[inline]
    pub(super) fn since(&mut self, start: f64, rounding: f64) -> Option<f64> {
        let sum = self.sum_since(start, rounding)?;
        Some(sum.total / sum.weight)
    }

    /// The same, with a value that has held for that many seconds after the last entry.
    pub(super) fn with_held(&mut self, start: f64, seconds: f64, value: f64) -> f64 {
        let mut sum = self.sum_since(start, 0.0).unwrap_or_default();
        sum.add(seconds, value);
        sum.total / sum.weight
    }

    #[inline]
    fn sum_since(&mut self, start: f64, rounding: f64) -> Option<Sum> {
        let oldest = loop {
            if self.older.is_empty() {
                self.turn_over();
            }
            let (oldest, _) = *self.older.last()?;
            if oldest.until > start + rounding {
                break oldest;
            }
            self.older.pop();
        };
        let mut sum = self.newer_sum;
        if let [.., (_, later), _] = self.older[..] {
            sum.weight += later.weight;
            sum.total += later.total;
        }
        let inside = oldest.until - start;
        let is_whole = inside + rounding >= oldest.weight;
        sum.add(if is_whole { oldest.weight } else { inside }, oldest.value);
        Some(sum)
    }

    fn turn_over(&mut self) {
        let mut sum = Sum::default();
        self.older.extend(self.newer.drain(..).rev().map(|entry| {
            sum.add(entry.weight, entry.value);
            (entry, sum)
        }));
        self.newer_sum = Sum::default();
    }
}

impl Sum {
    #[inline]
    fn add(&mut self, weight: f64, value: f64) {
        self.weight += weight;
        self.total += weight * value;
    }
}
