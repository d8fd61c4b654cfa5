//! The round values of an axis.

use super::labels::{DAY, time_label, value_label};
use super::{Axis, Quantity};
use crate::gui::kit::format;
use crate::units;

#[rustfmt::skip]
const CLOCK_STEPS: [f64; 18] = [
    1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0, 120.0, 300.0, 600.0, 900.0, 1800.0, 3600.0, 7200.0,
    10_800.0, 21_600.0, 43_200.0, DAY,
];

const MAX_MARKS: usize = 200;

pub(super) struct Mark {
    pub position: f64,
    pub label: String,
}

/// The round steps that are nearest to a size, below it and above it.
type Steps = fn(f64) -> [f64; 2];

impl Axis {
    /// Round values that divide it into no more than that many parts, unless a linear axis would
    /// then have fewer than two of them.
    pub(super) fn marks(&self, parts: f64) -> Vec<Mark> {
        match self.quantity {
            Quantity::None => Vec::new(),
            Quantity::Time { is_simulated } => self.time_marks(parts, is_simulated),
            _ if self.is_log => log_marks(self.low, self.high, parts),
            _ => {
                let mut marks = round_marks(self.low, self.high, parts);
                marks.iter_mut().for_each(|it| it.label += self.suffix());
                marks
            }
        }
    }

    /// For an axis too short for round values: its low end, and how much higher the other is.
    pub(super) fn end_marks(&self) -> Vec<Mark> {
        let low = self.value(0.0);
        let span = self.value(1.0) - low;
        let [first, rise] = match self.quantity {
            Quantity::None => return Vec::new(),
            Quantity::Time { is_simulated } => {
                let first = time_label(low, span / 2.0, is_simulated);
                if is_simulated && !units::is_date(low) {
                    [first, value_label(span, span / 10.0)]
                } else {
                    [first, format::interval(span)]
                }
            }
            _ => [low, span].map(|it| value_label(it, span / 10.0) + self.suffix()),
        };
        let ends = [(self.low, first), (self.high, format!("+{rise}"))];
        ends.map(|(position, label)| Mark { position, label })
            .into()
    }

    fn suffix(&self) -> &'static str {
        match self.quantity {
            Quantity::Frequency => " Hz",
            _ => "",
        }
    }

    fn time_marks(&self, parts: f64, is_simulated: bool) -> Vec<Mark> {
        let is_date = units::is_date(self.high);
        let steps: Steps = if is_date { clock_steps } else { decimal_steps };
        let step = step_for(self.high - self.low, parts, steps);
        let zone = if is_date && !is_simulated {
            units::zone_offset(self.high)
        } else {
            0.0
        };
        let mark = |local: f64| Mark {
            position: local - zone,
            label: time_label(local - zone, step, is_simulated),
        };
        multiples(self.low + zone, self.high + zone, step)
            .map(mark)
            .collect()
    }
}

/// It depends on the span alone, so the marks of a plot that scrolls keep their distance.
fn step_for(span: f64, parts: f64, steps: Steps) -> f64 {
    let [_, roomy] = steps(span / parts);
    let [twice_in_view, _] = steps(span / 2.0);
    roomy.min(twice_in_view)
}

/// 1, 2 or 5 times a power of ten.
pub fn decimal_steps(size: f64) -> [f64; 2] {
    let unit = 10_f64.powf(size.log10().floor());
    neighbours(&[0.5, 1.0, 2.0, 5.0, 10.0].map(|digit| digit * unit), size)
}

fn clock_steps(size: f64) -> [f64; 2] {
    match size {
        ..1.0 => decimal_steps(size),
        ..DAY => neighbours(&CLOCK_STEPS, size),
        _ => decimal_steps(size / DAY).map(|days| days * DAY),
    }
}

fn neighbours(steps: &[f64], size: f64) -> [f64; 2] {
    let below = steps.iter().rfind(|&&step| step <= size);
    let above = steps.iter().find(|&&step| step >= size);
    [below, above].map(|step| step.copied().unwrap_or(size))
}

fn multiples(low: f64, high: f64, step: f64) -> impl Iterator<Item = f64> {
    let indices = (low / step).ceil() as i64..=(high / step).floor() as i64;
    indices
        .take(MAX_MARKS)
        .map(move |index| index as f64 * step)
}

fn round_marks(low: f64, high: f64, parts: f64) -> Vec<Mark> {
    let step = step_for(high - low, parts, decimal_steps);
    let mark = |position: f64| Mark {
        position,
        label: value_label(position, step),
    };
    multiples(low, high, step).map(mark).collect()
}

fn log_marks(low: f64, high: f64, parts: f64) -> Vec<Mark> {
    let decades = high - low;
    if decades < 1.0 {
        let mut marks = round_marks(10_f64.powf(low), 10_f64.powf(high), parts * 0.7);
        marks
            .iter_mut()
            .for_each(|it| it.position = it.position.log10());
        return marks;
    }
    let digits: &[f64] = if parts >= 3.0 * decades {
        &[1.0, 2.0, 5.0]
    } else {
        &[1.0]
    };
    let step = step_for(decades, parts, decimal_steps).max(1.0);
    let marks = multiples(low.floor(), high, step).flat_map(|decade| {
        let unit = 10_f64.powf(decade);
        digits.iter().map(move |digit| Mark {
            position: decade + digit.log10(),
            label: value_label(digit * unit, unit),
        })
    });
    marks
        .filter(|it| (low..=high).contains(&it.position))
        .collect()
}
