//! Figures over the last seconds of a series, or over its last samples.

use std::collections::VecDeque;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::signal) enum Figure {
    Mean,
    Rms,
    Deviation,
    Lowest,
    Highest,
}

/// The greatest value within a length of time. Each entry is greater than those after it.
#[derive(Clone, Debug, Default)]
pub(super) struct Peak(VecDeque<Held>);

/// A weighted mean, or a spread, over a length of time.
///
/// A running sum would keep the rounding error of one huge value for good. So the older entries
/// each have the sum of themselves and of the later ones among them, and the newer have one sum.
#[derive(Clone, Debug, Default)]
pub(super) struct Average<S = Sum> {
    /// The oldest last.
    older: Vec<(Weighted, S)>,
    newer: Vec<Weighted>,
    newer_sum: S,
}

/// What is kept of some weighted values. Two of them can be joined.
pub(super) trait Summary: Copy + Default {
    fn add(&mut self, weight: f64, value: f64);
    fn join(&mut self, other: Self);
    fn result(&self) -> f64;

    /// The result for a single value.
    fn of_one(value: f64) -> f64 {
        let mut only = Self::default();
        only.add(1.0, value);
        only.result()
    }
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

/// It gives the mean.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sum {
    weight: f64,
    total: f64,
}

/// It gives the standard deviation. Squares about the mean keep their digits far from zero.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spread {
    weight: f64,
    mean: f64,
    squares: f64,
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

impl<S: Summary> Average<S> {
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
        Some(self.sum_since(start, rounding)?.result())
    }

    /// The same, with a value that has held for that many seconds after the last entry.
    pub(super) fn with_held(&mut self, start: f64, seconds: f64, value: f64) -> f64 {
        let mut sum = self.sum_since(start, 0.0).unwrap_or_default();
        sum.add(seconds, value);
        sum.result()
    }

    #[inline]
    fn sum_since(&mut self, start: f64, rounding: f64) -> Option<S> {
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
            sum.join(later);
        }
        let inside = oldest.until - start;
        let is_whole = inside + rounding >= oldest.weight;
        sum.add(if is_whole { oldest.weight } else { inside }, oldest.value);
        Some(sum)
    }

    fn turn_over(&mut self) {
        let mut sum = S::default();
        self.older.extend(self.newer.drain(..).rev().map(|entry| {
            sum.add(entry.weight, entry.value);
            (entry, sum)
        }));
        self.newer_sum = S::default();
    }
}

impl Summary for Sum {
    #[inline]
    fn add(&mut self, weight: f64, value: f64) {
        self.weight += weight;
        self.total += weight * value;
    }

    #[inline]
    fn join(&mut self, other: Self) {
        self.weight += other.weight;
        self.total += other.total;
    }

    #[inline]
    fn result(&self) -> f64 {
        self.total / self.weight
    }
}

impl Summary for Spread {
    #[inline]
    fn add(&mut self, weight: f64, value: f64) {
        self.join(Self {
            weight,
            mean: value,
            squares: 0.0,
        });
    }

    #[inline]
    fn join(&mut self, other: Self) {
        let share = other.weight / (self.weight + other.weight);
        let distance = other.mean - self.mean;
        self.squares += other.squares + self.weight * share * distance * distance;
        self.mean += share * distance;
        self.weight += other.weight;
    }

    #[inline]
    fn result(&self) -> f64 {
        (self.squares / self.weight).sqrt()
    }
}
