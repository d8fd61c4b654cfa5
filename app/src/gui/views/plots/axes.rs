//! The ranges, marks and labels of a plot's axes.

use std::ops::RangeInclusive;

use egui_plot::GridMark;

use crate::units;

/// Beyond this, the arithmetic of the axes overflows.
const LARGEST_VALUE: f64 = 1e300;
/// The room, in points, that a label needs along each axis.
const TIME_LABEL_WIDTH: f64 = 110.0;
const VALUE_LABEL_HEIGHT: f64 = 34.0;
#[rustfmt::skip]
const TIME_STEPS: [f64; 21] = [
    0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5,
    1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0, 120.0, 300.0, 900.0, 3600.0, 10_800.0,
];

pub fn is_drawable(value: f64) -> bool {
    value.abs() <= LARGEST_VALUE
}

/// The values with a margin, which a constant has too.
pub fn value_range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let extents = values
        .filter(|&value| is_drawable(value))
        .map(|value| (value, value));
    let (low, high) = extents
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        .unwrap_or((0.0, 1.0));
    let size: f64 = low.abs().max(high.abs());
    let margin: f64 = if high - low > (size * 1e-12).max(1e-30) {
        (high - low) * 0.08
    } else {
        (size * 0.05).max(0.5)
    };
    (low - margin, high + margin)
}

/// Marks at round clock times.
pub fn time_marks(bounds: (f64, f64), width: f64) -> Vec<GridMark> {
    let least: f64 = (bounds.1 - bounds.0) / width.max(1.0) * TIME_LABEL_WIDTH;
    marks(
        bounds,
        TIME_STEPS
            .into_iter()
            .find(|&step| step >= least)
            .unwrap_or(least),
    )
}

/// Marks at multiples of 1, 2 or 5.
pub fn value_marks(bounds: (f64, f64), height: f64) -> Vec<GridMark> {
    let least: f64 = (bounds.1 - bounds.0) / height.max(1.0) * VALUE_LABEL_HEIGHT;
    let steps = [1.0, 2.0, 5.0, 10.0].map(|digit| digit * 10_f64.powf(least.log10().floor()));
    marks(
        bounds,
        steps
            .into_iter()
            .find(|&step| step >= least)
            .unwrap_or(least),
    )
}

fn marks((start, end): (f64, f64), step_size: f64) -> Vec<GridMark> {
    let indices = (start / step_size).ceil() as i64..=(end / step_size).floor() as i64;
    indices
        .take(200)
        .map(|index| GridMark {
            value: index as f64 * step_size,
            step_size,
        })
        .collect()
}

/// A label that would stick out past the right edge is left out.
pub fn time_label(mark: GridMark, span: &RangeInclusive<f64>, width: f64) -> String {
    let room: f64 = (span.end() - mark.value) / (span.end() - span.start()) * width;
    let needed: f64 = if mark.step_size < 1.0 { 44.0 } else { 30.0 };
    if room < needed {
        String::new()
    } else {
        clock_time(mark.value, mark.step_size)
    }
}

/// Room for the longest label.
pub fn value_axis_width(bounds: (f64, f64), height: f64) -> f32 {
    let lengths = value_marks(bounds, height)
        .into_iter()
        .map(|mark| value_label(mark).len());
    12.0 + 8.5 * lengths.fold(4, usize::max) as f32
}

/// With as many digits as tell one mark from the next.
pub fn value_label(GridMark { value, step_size }: GridMark) -> String {
    let place: f64 = (step_size.log10() + 1e-9).floor();
    if value == 0.0 {
        "0".to_owned()
    } else if (-6.0..6.0).contains(&place) {
        format!("{value:.decimals$}", decimals = (-place).max(0.0) as usize)
    } else {
        format!(
            "{value:.digits$e}",
            digits = (value.abs().log10().floor() - place).clamp(0.0, 15.0) as usize
        )
    }
}

pub fn clock_time(time: f64, resolution: f64) -> String {
    let rounded: f64 = (time * 1000.0).round() / 1000.0;
    units::local_time(
        rounded,
        if resolution < 1.0 {
            "%H:%M:%S%.3f"
        } else {
            "%H:%M:%S"
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(values: &[f64], labels: &[&str]) {
        let marks = value_marks(value_range(values.iter().copied()), 170.0);
        assert_eq!(
            marks.into_iter().map(value_label).collect::<Vec<_>>(),
            labels
        );
    }

    #[test]
    fn any_values_get_an_axis_whose_labels_differ() {
        check(&[24.71, f64::NAN, 25.38], &["24.8", "25.0", "25.2", "25.4"]);
        check(&[42.0], &["40", "41", "42", "43", "44"]);
        check(
            &[16_777_216.0, 16_777_219.0],
            &["16777216", "16777217", "16777218", "16777219"],
        );
        check(&[0.0, 3e-9, f64::MAX], &["0", "1e-9", "2e-9", "3e-9"]);
    }
}
