//! One sample of a line, and a summary of many.

use serde::{Deserialize, Serialize};

use crate::Value;

/// One sample of a line.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// In seconds.
    pub time: f64,
    /// NaN is a gap.
    pub value: f64,
    /// The rounding error of `value`, for an integer above 2^53.
    pub(super) remainder: i16,
}

/// A summary of consecutive points.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Block {
    pub from: f64,
    pub to: f64,
    pub first: f64,
    pub last: f64,
    /// NaN if all are gaps: `f64::min` and `max` pass over a NaN.
    pub min: f64,
    pub max: f64,
    /// Both sums are of each value less `min`, so that they keep their digits far from zero.
    sum: f64,
    squares: f64,
    /// Of the points that are not gaps.
    pub count: u64,
}

impl Point {
    pub(crate) fn new(time: f64, value: f64) -> Self {
        Self {
            time,
            value,
            remainder: 0,
        }
    }

    /// A gap, unless the value is finite.
    pub(crate) fn finite(time: f64, value: f64) -> Self {
        Self::new(time, if value.is_finite() { value } else { f64::NAN })
    }

    /// For a point whose value was sent as that.
    pub(crate) fn keep_digits_of(&mut self, sent: &Value) {
        if let Some(Value::Integer(whole)) = sent.as_number() {
            self.remainder = (whole - self.value as i128).try_into().unwrap_or(0);
        }
    }

    /// The value with every digit that was sent.
    pub fn exact(&self) -> Value {
        if self.value.fract() == 0.0 && self.value.abs() <= u64::MAX as f64 {
            Value::Integer(self.value as i128 + i128::from(self.remainder))
        } else {
            Value::Float(self.value)
        }
    }
}

impl Block {
    pub(crate) fn of([time, value]: [f64; 2]) -> Self {
        Self {
            from: time,
            to: time,
            first: value,
            last: value,
            min: value,
            max: value,
            sum: 0.0,
            squares: 0.0,
            count: u64::from(!value.is_nan()),
        }
    }

    pub(super) fn of_all(points: &[[f64; 2]]) -> Option<Self> {
        let mut block = Self::of(*points.first()?);
        [block.to, block.last] = *points.last()?;
        block.count = 0;
        // A comparison passes over a NaN too, and is faster than `f64::min`.
        let mut min = f64::INFINITY;
        let mut max = f64::NEG_INFINITY;
        for &[_, value] in points {
            min = if value < min { value } else { min };
            max = if value > max { value } else { max };
        }
        for &[_, value] in points.iter().filter(|[_, value]| !value.is_nan()) {
            block.sum += value - min;
            block.squares += (value - min).powi(2);
            block.count += 1;
        }
        if block.count > 0 {
            block.min = min;
            block.max = max;
        }
        Some(block)
    }

    pub(crate) fn join(self, next: Self) -> Self {
        let mut joined = self.join_outlines(next);
        joined.sum = 0.0;
        joined.squares = 0.0;
        for part in [self, next].into_iter().filter(|part| part.count > 0) {
            let above = part.min - joined.min;
            let count = part.count as f64;
            joined.sum += part.sum + count * above;
            joined.squares += part.squares + above * (2.0 * part.sum + count * above);
        }
        joined
    }

    /// The same without the sums, which drawing does not need.
    pub(super) fn join_outlines(self, next: Self) -> Self {
        Self {
            to: next.to,
            last: next.last,
            min: self.min.min(next.min),
            max: self.max.max(next.max),
            count: self.count + next.count,
            ..self
        }
    }

    pub(crate) fn mean(&self) -> f64 {
        self.min + self.sum / self.count as f64
    }

    /// Of the population.
    pub(crate) fn variance(&self) -> f64 {
        let count = self.count as f64;
        (self.squares / count - (self.sum / count).powi(2)).max(0.0)
    }
}
