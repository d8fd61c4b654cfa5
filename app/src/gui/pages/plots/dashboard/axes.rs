//! The ranges, marks and labels of a plot's axes.

use std::ops::RangeInclusive;

use jiff::tz::TimeZone;

use crate::units;
use crate::units::is_date;

/// Beyond this, the arithmetic of the axes overflows.
const LARGEST_VALUE: f64 = 1e300;

/// The room, in points, that a label needs along each axis.
const TIME_LABEL_WIDTH: f32 = 110.0;

pub const LABEL_HEIGHT: f32 = 30.0;

pub const LABEL_WIDTH: f32 = 64.0;

const DAY: f64 = 86_400.0;

#[rustfmt::skip]
const CLOCK_STEPS: [f64; 18] = [
    1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0, 120.0, 300.0, 600.0, 900.0, 1800.0, 3600.0, 7200.0,
    10_800.0, 21_600.0, 43_200.0, DAY,
];

/// Positions along an axis are values or, if it is logarithmic, their logarithms.
#[derive(Clone, Debug, Default)]
pub struct Axis {
    pub low: f64,
    pub high: f64,
    pub is_log: bool,
    pub marks: Vec<(f64, String)>,
    /// Of a left axis.
    pub title: String,
}

pub fn is_drawable(value: f64) -> bool {
    value.abs() <= LARGEST_VALUE
}

impl Axis {
    /// An axis with a margin around the values, even if all are equal. `labels` is how many fit.
    pub fn fitting(values: impl Iterator<Item = f64>, is_log: bool, labels: f32) -> Self {
        let positions = values.map(|value| if is_log { value.log10() } else { value });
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
        Self::between(low - margin, high + margin, is_log, labels)
    }

    /// An axis with exactly these ends, if there can be one.
    pub fn fixed([low, high]: [f64; 2], is_log: bool, labels: f32) -> Option<Self> {
        let [low, high] = [low, high].map(|end| if is_log { end.log10() } else { end });
        let is_wide_enough = high - low > (low.abs() * 1e-13).max(1e-30);
        (is_drawable(low) && is_drawable(high) && is_wide_enough)
            .then(|| Self::between(low, high, is_log, labels))
    }

    fn between(low: f64, high: f64, is_log: bool, labels: f32) -> Self {
        let labels = labels.max(3.5).into();
        let marks: Vec<(f64, String)> = if !is_log {
            round_marks(low, high, labels).collect()
        } else {
            log_marks(low, high, labels)
        };
        Self {
            low,
            high,
            is_log,
            marks,
            title: String::new(),
        }
    }

    /// Marks at round clock times. A label that would stick out at either end is left out.
    pub fn of_time(span: &RangeInclusive<f64>, width: f32, is_simulated: bool) -> Self {
        let (low, high) = (*span.start(), *span.end());
        let per_point: f64 = (high - low) / f64::from(width.max(1.0));
        let least = per_point * f64::from(TIME_LABEL_WIDTH);
        let is_date = is_date(high);
        let step = match CLOCK_STEPS.into_iter().find(|&step| step >= least) {
            _ if least < 1.0 || !is_date => round_step(least),
            Some(step) => step,
            None => round_step(least / DAY) * DAY,
        };
        let zone: f64 = if is_date && !is_simulated {
            units::zone_offset(high)
        } else {
            0.0
        };
        let mark = |local: f64| {
            let (time, label) = (local - zone, time_label(local - zone, step, is_simulated));
            let fits = (high - time).min(time - low + 30.0 * per_point) / per_point
                > 3.8 * label.len() as f64;
            (time, if fits { label } else { String::new() })
        };
        Self {
            low,
            high,
            is_log: false,
            marks: multiples(low + zone, high + zone, step).map(mark).collect(),
            title: String::new(),
        }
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

    /// Room for the longest label, and the title.
    pub fn width(&self) -> f32 {
        (if self.title.is_empty() { 12.0 } else { 26.0 })
            + 8.0
                * self
                    .marks
                    .iter()
                    .map(|(_, label)| label.len())
                    .fold(4, usize::max) as f32
    }
}

/// The nearest number that has no digits below those of `step`.
pub fn rounded(value: f64, step: f64) -> Option<f64> {
    let unit = 10_f64.powf(step.log10().floor());
    value_label((value / unit).round() * unit, unit)
        .parse()
        .ok()
        .filter(|it: &f64| it.is_finite())
}

/// 1, 2 or 5 times a power of ten.
fn round_step(least: f64) -> f64 {
    let steps = [1.0, 2.0, 5.0, 10.0].map(|digit| digit * 10_f64.powf(least.log10().floor()));
    steps
        .into_iter()
        .find(|&step| step >= least)
        .unwrap_or(least)
}

fn multiples(low: f64, high: f64, step: f64) -> impl Iterator<Item = f64> {
    let indices = (low / step).ceil() as i64..=(high / step).floor() as i64;
    indices.take(200).map(move |index| index as f64 * step)
}

fn round_marks(low: f64, high: f64, labels: f64) -> impl Iterator<Item = (f64, String)> {
    let step = round_step((high - low) / labels);
    multiples(low, high, step).map(move |value| (value, value_label(value, step)))
}

fn log_marks(low: f64, high: f64, labels: f64) -> Vec<(f64, String)> {
    if high - low < 1.0 {
        let marks = round_marks(10_f64.powf(low), 10_f64.powf(high), labels * 0.7);
        return marks.map(|(value, label)| (value.log10(), label)).collect();
    }
    let digits: &[f64] = if labels >= 3.0 * (high - low) {
        &[1.0, 2.0, 5.0]
    } else {
        &[1.0]
    };
    let decades = multiples(
        low.floor(),
        high,
        round_step((high - low) / labels).max(1.0),
    );
    let marks = decades.flat_map(|decade| {
        let unit: f64 = 10_f64.powf(decade);
        digits
            .iter()
            .map(move |digit| (decade + digit.log10(), value_label(digit * unit, unit)))
    });
    marks
        .filter(|(position, _)| (low..=high).contains(position))
        .collect()
}

/// With as many digits as tell apart values that are `step` from each other.
pub fn value_label(value: f64, step: f64) -> String {
    let place = (step.log10() + 1e-9).floor();
    if value == 0.0 {
        "0".to_owned()
    } else if (-6.0..6.0).contains(&place) {
        format!("{value:.decimals$}", decimals = (-place).max(0.0) as usize)
    } else {
        let digits: usize =
            ((value.abs().log10() + 1e-9).floor() - place).clamp(0.0, 15.0) as usize;
        format!("{value:.digits$e}")
    }
}

/// With as many digits as tell apart times that are `step` from each other. A simulated time is in
/// UTC, as its messages have it, or is the number of an epoch.
pub fn time_label(time: f64, step: f64, is_simulated: bool) -> String {
    if !is_date(time) {
        return value_label(time, step.min(1.0)) + if is_simulated { "" } else { " s" };
    }
    let (format, unit): (&str, f64) = match step {
        DAY.. => ("%Y-%m-%d", 1.0),
        3600.0.. => ("%b %-d %H:%M", 1.0),
        1.0.. => ("%H:%M:%S", 1.0),
        0.00099.. => ("%H:%M:%S%.3f", 1e-3),
        _ => ("%H:%M:%S%.6f", 1e-6),
    };
    let zone = if is_simulated {
        TimeZone::UTC
    } else {
        TimeZone::system()
    };
    units::time_in(zone, (time / unit).round() * unit, format)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(values: &[f64], is_log: bool, labels: &str) {
        let marks = Axis::fitting(values.iter().copied(), is_log, 5.0).marks;
        assert_eq!(
            Vec::from_iter(marks.into_iter().map(|(_, label)| label)).join(" "),
            labels
        );
    }

    #[test]
    fn any_values_get_an_axis_whose_labels_differ() {
        check(&[24.71, f64::NAN, 25.38], false, "24.8 25.0 25.2 25.4");
        check(&[42.0], false, "40 41 42 43 44");
        check(
            &[16_777_216.0, 16_777_219.0],
            false,
            "16777216 16777217 16777218 16777219",
        );
        check(&[0.0, 3e-9, f64::MAX], false, "0 1e-9 2e-9 3e-9");
        check(&[0.01, -5.0, 0.0, 100.0], true, "0.01 0.1 1 10 100");
        check(&[1.0, 20.0], true, "1 2 5 10 20");
        check(&[20.0, 50.0], true, "20 40");
    }

    #[test]
    fn every_span_gets_times_that_differ() {
        for end in [13.0, 1_750_000_000.0] {
            for seconds in (-3..9).map(|power| 10_f64.powi(power)) {
                let marks = Axis::of_time(&(end - seconds..=end), 800.0, false).marks;
                let mut labels = Vec::from_iter(
                    marks
                        .iter()
                        .map(|(_, label)| label)
                        .filter(|it| !it.is_empty()),
                );
                let count = labels.len();
                labels.dedup();
                assert!(
                    (2..=8).contains(&count) && labels.len() == count,
                    "{seconds}: {marks:?}"
                );
            }
        }
    }

    #[test]
    fn a_fixed_range_must_have_room_in_it() {
        for (range, is_log) in [
            ([1.0, 1.0], false),
            ([2.0, 1.0], false),
            ([0.0, 1.0], true),
            ([0.0, f64::NAN], false),
        ] {
            assert!(Axis::fixed(range, is_log, 5.0).is_none(), "{range:?}");
        }
    }
}
