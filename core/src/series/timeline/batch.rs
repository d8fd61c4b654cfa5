//! What one message holds for one sender.

use std::ops::Range;

use crate::series::pace::LEAST_SILENCE;
use crate::series::{Arrival, Stamp, Values};

/// A step of this many mean steps is a gap inside a batch.
const GAP_STEPS: f64 = 12.0;
/// Steps that differ by less are equal: stamps near today's date are rounded to a quarter of this.
pub(super) const ROUNDING: f64 = 1.5e-6;
/// A shorter batch is taken as evenly spaced only if its steps are nearly equal.
const LONG_BATCH: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct Batch<'a> {
    pub arrival: Arrival,
    /// None, or one for the message, or one for each sample.
    pub stamps: &'a [Stamp],
    pub values: &'a Values,
    pub rows: Range<usize>,
}

/// A copy that waits for later messages to show where it belongs.
#[derive(Clone, Debug)]
pub(super) struct HeldBatch {
    arrival: Arrival,
    stamps: Vec<Stamp>,
    values: Values,
    /// How many samples its sender had sent by its end.
    pub count: u64,
}

/// How the samples of a batch with stamps of their own are spaced.
pub(super) struct Spacing {
    pub mean: f64,
    pub longest: f64,
    /// The steps differ only by rounding.
    pub is_exact: bool,
    pub repeats: bool,
    pub is_even: bool,
}

impl<'a> Batch<'a> {
    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn hold(&self, count: u64) -> HeldBatch {
        let mut values = Values::default();
        values.extend(self.values, self.rows.clone());
        HeldBatch {
            arrival: self.arrival,
            stamps: self.stamps.to_vec(),
            values,
            count,
        }
    }

    /// Those of its samples.
    pub(super) fn part(&self, part: Range<usize>) -> Self {
        let has_own_stamps = self.stamps.len() == self.len();
        Self {
            stamps: if has_own_stamps {
                &self.stamps[part.clone()]
            } else {
                self.stamps
            },
            rows: self.rows.start + part.start..self.rows.start + part.end,
            ..*self
        }
    }

    /// Its parts between the places at which its clock restarts, or leaves samples out.
    pub(super) fn unbroken_parts(&self) -> impl Iterator<Item = Self> + use<'a> {
        let stamps = self.stamps;
        let duration = stamps[stamps.len() - 1].seconds - stamps[0].seconds;
        let longest = match GAP_STEPS * duration / stamps.len() as f64 {
            longest if longest > 0.0 && !stamps.windows(2).any(repeats) => longest,
            _ => f64::INFINITY,
        };
        let is_unbroken = move |a: &Stamp, b: &Stamp| {
            (-LEAST_SILENCE..=longest).contains(&(b.seconds - a.seconds))
        };
        let whole = self.clone();
        let mut end = 0;
        stamps.chunk_by(is_unbroken).map(move |part| {
            end += part.len();
            whole.part(end - part.len()..end)
        })
    }

    /// A copy in order of time, if it is not in order.
    pub(super) fn sorted(&self) -> Option<HeldBatch> {
        if self.stamps.is_sorted_by_key(|it| it.seconds) {
            return None;
        }
        let mut order = Vec::from_iter(0..self.len());
        order.sort_by(|&a, &b| self.stamps[a].seconds.total_cmp(&self.stamps[b].seconds));
        let mut sorted = self.part(0..0).hold(0);
        for index in order {
            let row = self.rows.start + index;
            sorted.stamps.push(self.stamps[index]);
            sorted.values.extend(self.values, row..row + 1);
        }
        Some(sorted)
    }

    /// There is none unless it has several stamps. They count `per_second` to a second.
    pub(super) fn spacing(&self, per_second: f64) -> Option<Spacing> {
        let [first, .., last] = self.stamps else {
            return None;
        };
        let mut shortest = f64::INFINITY;
        let mut longest: f64 = 0.0;
        for pair in self.stamps.windows(2) {
            let step = pair[1].since(pair[0]);
            shortest = if step < shortest { step } else { shortest };
            longest = if step > longest { step } else { longest };
        }
        let mean = last.since(*first) / (self.len() - 1) as f64;
        let is_even = match self.len() {
            ..3 => false,
            3..LONG_BATCH => longest <= 1.5 * mean,
            _ => longest <= GAP_STEPS * mean,
        };
        Some(Spacing {
            mean: mean / per_second,
            longest: longest / per_second,
            is_exact: (longest - shortest) / per_second <= ROUNDING,
            repeats: shortest == 0.0,
            is_even: is_even && mean > 0.0,
        })
    }
}

impl HeldBatch {
    pub(super) fn batch(&self) -> Batch<'_> {
        Batch {
            arrival: self.arrival,
            stamps: &self.stamps,
            values: &self.values,
            rows: 0..self.values.len(),
        }
    }
}

fn repeats(pair: &[Stamp]) -> bool {
    pair[0].seconds == pair[1].seconds
}
