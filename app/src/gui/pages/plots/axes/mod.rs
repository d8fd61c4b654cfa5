//! The range of a plot's axis, and the ticks that fit along it.

mod labels;
mod marks;
mod ticks;

use std::ops::RangeInclusive;

pub use labels::{rounded, time_label, value_label};
pub use marks::decimal_steps;
pub use ticks::{LABEL_HEIGHT, Ruler, Tick, label_width};

/// Beyond this, the arithmetic of the axes overflows.
const LARGEST_VALUE: f64 = 1e300;

/// Positions along an axis are values or, if it is logarithmic, their logarithms.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub low: f64,
    pub high: f64,
    pub is_log: bool,
    pub quantity: Quantity,
    /// Of a left axis.
    pub title: String,
}

/// What an axis measures, which decides its labels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quantity {
    /// There is nothing to measure, as in a plot of texts.
    None,
    Value,
    Frequency,
    Time {
        is_simulated: bool,
    },
}

pub fn is_drawable(value: f64) -> bool {
    value.abs() <= LARGEST_VALUE
}

impl Axis {
    /// An axis with a margin around the values, even if all are equal.
    pub fn fitting(values: impl IntoIterator<Item = f64>, is_log: bool) -> Self {
        let positions = values
            .into_iter()
            .map(|value| if is_log { value.log10() } else { value });
        let extents = positions.filter(|&it| is_drawable(it)).map(|it| (it, it));
        let (low, high) = extents
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            .unwrap_or((0.0, 1.0));
        let size = low.abs().max(high.abs());
        let margin: f64 = if high - low > (size * 1e-12).max(1e-30) {
            (high - low) * 0.08
        } else {
            (size * 0.05).max(0.5)
        };
        Self::between(low - margin, high + margin, is_log)
    }

    /// An axis with exactly these ends, if there can be one.
    pub fn fixed(ends: [f64; 2], is_log: bool) -> Option<Self> {
        let [low, high] = ends.map(|end| if is_log { end.log10() } else { end });
        let is_wide_enough = high - low > (low.abs() * 1e-13).max(1e-30);
        (is_drawable(low) && is_drawable(high) && is_wide_enough)
            .then(|| Self::between(low, high, is_log))
    }

    pub fn of_time(span: &RangeInclusive<f64>, is_simulated: bool) -> Self {
        Self {
            quantity: Quantity::Time { is_simulated },
            ..Self::between(*span.start(), *span.end(), false)
        }
    }

    pub fn blank() -> Self {
        Self {
            quantity: Quantity::None,
            ..Self::between(0.0, 1.0, false)
        }
    }

    pub fn titled(self, title: String) -> Self {
        Self { title, ..self }
    }

    pub fn span(&self) -> f64 {
        self.high - self.low
    }

    /// Its middle stays.
    pub fn resize(&mut self, span: f64) {
        let middle = self.low.midpoint(self.high);
        self.low = middle - span / 2.0;
        self.high = middle + span / 2.0;
    }

    /// How far along the axis a value is, from 0 to 1. On a logarithmic axis, a value that is not
    /// positive gives -1.
    pub fn share(&self, value: f64) -> f64 {
        if self.is_log && value <= 0.0 {
            return -1.0;
        }
        let position = if self.is_log { value.log10() } else { value };
        (position - self.low) / (self.high - self.low)
    }

    pub fn value(&self, share: f64) -> f64 {
        let position = self.low + share * (self.high - self.low);
        if self.is_log {
            10_f64.powf(position)
        } else {
            position
        }
    }

    fn between(low: f64, high: f64, is_log: bool) -> Self {
        Self {
            low,
            high,
            is_log,
            quantity: Quantity::Value,
            title: String::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fixed_range_must_have_room_in_it() {
        for (range, is_log) in [
            ([1.0, 1.0], false),
            ([2.0, 1.0], false),
            ([0.0, 1.0], true),
            ([0.0, f64::NAN], false),
        ] {
            assert!(Axis::fixed(range, is_log).is_none(), "{range:?}");
        }
    }
}
