//! How a signal's frequencies change over time.

use std::ops::RangeInclusive;

use super::Taper;
use super::segments::{FEWEST_SAMPLES, Stretches, Transform};
use crate::Cancel;
use crate::series::Line;

const LONGEST_SEGMENT: usize = 1024;
/// A segment is at most this share of the samples in view, unless it would be very short.
const SEGMENTS_IN_VIEW: usize = 32;

/// Amplitudes by time and frequency.
#[derive(Clone, Debug, PartialEq)]
pub struct Spectrogram {
    /// From the start of the first column to the end of the last.
    pub span: RangeInclusive<f64>,
    /// The hertz from one bin to the next.
    pub resolution: f64,
    /// The amplitude in each bin from 0 Hz up. Of several segments a column has the greatest,
    /// so that a short burst shows. It is empty where there are no samples.
    pub columns: Vec<Vec<f32>>,
}

impl Spectrogram {
    /// Of a line's values times `scale`, in about `most_columns` or fewer.
    pub fn of(
        line: &Line,
        span: &RangeInclusive<f64>,
        scale: f64,
        taper: Taper,
        most_columns: usize,
        cancel: &Cancel,
    ) -> Option<Self> {
        let (seconds, stretches) = (
            span.end() - span.start(),
            Stretches::of(line, span, cancel)?,
        );
        let wanted = ((seconds / stretches.step) as usize / SEGMENTS_IN_VIEW)
            .clamp(4 * FEWEST_SAMPLES, LONGEST_SEGMENT);
        let length: usize = 1 << wanted.min(stretches.usual_length()).ilog2();
        let hop = length / 4;
        // Columns and segments are fixed in time, not to the view, so that a moving plot does not
        // shimmer.
        let width = (1.001 * hop as f64 * stretches.step).max(seconds / most_columns as f64);
        let (width, mut transform) = (
            ((4.0 * width.log2()).ceil() / 4.0).exp2(),
            Transform::new(length, stretches.step, taper),
        );
        let first = (span.start() / width).floor();
        let mut columns: Vec<Vec<f32>> =
            vec![Vec::new(); ((span.end() / width).floor() - first) as usize + 1];
        for (run, stretch) in stretches.all.iter().filter(|(_, it)| it.len() >= length) {
            let last = stretch.end - length;
            for start in [stretch.start, last]
                .into_iter()
                .chain((stretch.start.next_multiple_of(hop)..last).step_by(hop))
            {
                let (time, powers) = transform
                    .powers(run, start)
                    .filter(|_| !cancel.is_cancelled())?;
                let Some(column) = columns.get_mut(((time / width).floor() - first) as usize)
                else {
                    continue;
                };
                column.resize(powers.len(), 0.0);
                for (shown, power) in column.iter_mut().zip(powers) {
                    *shown = shown.max((power.sqrt() * scale.abs()) as f32);
                }
            }
        }
        let span = first * width..=(first + columns.len() as f64) * width;
        Some(Self {
            span,
            resolution: 1.0 / (length as f64 * stretches.step),
            columns,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_shows_at_its_time_and_frequency_and_a_gap_is_empty() {
        let value = |t: f64| {
            if (60.0..60.6).contains(&t) {
                3.0 * (std::f64::consts::TAU * 500.0 * t).sin()
            } else {
                0.0
            }
        };
        let times = (0..400_000)
            .map(|n| f64::from(n) / 4000.0)
            .filter(|t| !(20.0..30.0).contains(t));
        let line = Line::from_iter(times.map(|t| [t, value(t)]));
        let found = Spectrogram::of(
            &line,
            &(0.0..=100.0),
            1.0,
            Taper::Hann,
            50,
            &Cancel::default(),
        )
        .unwrap();
        let at = |time: f64| {
            &found.columns[(time / found.span.end() * found.columns.len() as f64) as usize]
        };
        let bin = (500.0 / found.resolution).round() as usize;
        assert!((at(60.3)[bin] - 3.0).abs() < 0.01 && at(50.0)[bin] == 0.0 && at(25.0).is_empty());
    }
}
