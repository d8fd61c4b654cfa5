//! How a signal's frequencies change over time.

use std::ops::RangeInclusive;

use super::segments::{FEWEST_SAMPLES, Stretches, Transform};
use super::{Signal, Taper};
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
    /// Of one of a signal's lines, in about `most_columns` or fewer.
    pub fn of(
        line: &Line,
        span: &RangeInclusive<f64>,
        signal: &Signal,
        taper: Taper,
        most_columns: usize,
        cancel: &Cancel,
    ) -> Option<Self> {
        let seconds = span.end() - span.start();
        let stretches = Stretches::of(line, signal, span, cancel)?;
        let wanted = ((seconds / stretches.step) as usize / SEGMENTS_IN_VIEW)
            .clamp(4 * FEWEST_SAMPLES, LONGEST_SEGMENT);
        let length: usize = 1 << wanted.min(stretches.usual_length()).ilog2();
        let hop = length / 4;
        // Columns and segments are fixed in time, not to the view, so that a moving plot does not
        // shimmer.
        let width = (1.001 * hop as f64 * stretches.step).max(seconds / most_columns as f64);
        let width = ((4.0 * width.log2()).ceil() / 4.0).exp2();
        let mut transform = Transform::new(length, &stretches, taper);
        let first = (span.start() / width).floor();
        let mut columns: Vec<Vec<f32>> =
            vec![Vec::new(); ((span.end() / width).floor() - first) as usize + 1];
        for stretch in &stretches.all {
            let positions = &stretch.positions;
            if positions.len() < length {
                continue;
            }
            let last = positions.end - length;
            for start in [positions.start, last]
                .into_iter()
                .chain((positions.start.next_multiple_of(hop)..last).step_by(hop))
            {
                if cancel.is_cancelled() {
                    return None;
                }
                let (time, powers) = transform.powers(stretch, start)?;
                let Some(column) = columns.get_mut(((time / width).floor() - first) as usize)
                else {
                    continue;
                };
                column.resize(powers.len(), 0.0);
                for (shown, power) in column.iter_mut().zip(powers) {
                    *shown = shown.max((power.sqrt() * signal.calibration.scale.abs()) as f32);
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
    use crate::signal::SeriesKey;

    fn signal(stamp: Option<&str>) -> Signal {
        let mut field: crate::series::Field = "t:/x".parse().unwrap();
        field.timing.stamp = stamp.map(|it| it.parse().unwrap());
        SeriesKey::field("s".into(), field).into()
    }

    #[test]
    fn bunched_arrivals_give_the_true_tone_in_every_column() {
        let point = |n: u32| {
            let arrival = f64::from(n / 100 + 1) * 0.4 + f64::from(n % 100) * 2e-5;
            [arrival, (std::f64::consts::TAU * f64::from(n) / 8.0).sin()]
        };
        let line = Line::from_iter((0..5000).map(point));
        let cancel = Cancel::default();
        let found = Spectrogram::of(
            &line,
            &(0.0..=20.1),
            &signal(None),
            Taper::Hann,
            400,
            &cancel,
        );
        let found = found.unwrap();
        let bin = (31.25 / found.resolution).round() as usize;
        for column in &found.columns[5..found.columns.len() - 5] {
            assert!((column[bin] - 1.0).abs() < 0.01);
        }
    }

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
            &signal(Some("/t")),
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
