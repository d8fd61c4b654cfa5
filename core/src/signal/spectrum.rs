//! The amplitudes of a signal's frequencies, averaged over a span by Welch's method.

use std::ops::RangeInclusive;

use serde::Serialize;

use super::Taper;
use super::segments::{FEWEST_SAMPLES, Stretches, Transform};
use crate::Cancel;
use crate::series::Line;

const LONGEST_SEGMENT: usize = 1 << 16;
/// A stretch up to this long is not halved for the sake of averaging.
const SHORT_STRETCH: usize = 4096;
const MAX_PEAKS: usize = 20;
/// A peak is at least this many times as high as the median bin.
const PROMINENCE: f64 = 4.0;

/// The amplitudes of a signal's frequencies.
#[derive(Clone, Debug, PartialEq)]
pub struct Spectrum {
    /// The hertz from one bin to the next.
    pub resolution: f64,
    /// Of each bin, from 0 Hz up, without the signal's constant part.
    pub amplitudes: Vec<f64>,
    /// The largest first.
    pub peaks: Vec<Peak>,
    /// How many segments are averaged.
    pub segments: usize,
    /// How many gaps the samples have. No segment lies across one.
    pub gaps: usize,
    /// The samples were unevenly spaced, so that high frequencies read low.
    pub is_resampled: bool,
}

/// A tone, which may lie between two bins.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Peak {
    pub hz: f64,
    pub amplitude: f64,
}

impl Spectrum {
    /// The fewest samples in a row that have one.
    pub const FEWEST_SAMPLES: usize = FEWEST_SAMPLES;

    /// Of a line's values times `scale`. There is none for too few samples, or if it is cancelled.
    pub fn of(
        line: &Line,
        span: &RangeInclusive<f64>,
        scale: f64,
        taper: Taper,
        cancel: &Cancel,
    ) -> Option<Self> {
        let stretches = Stretches::of(line, span, cancel)?;
        let length = match stretches.usual_length() {
            short @ ..=SHORT_STRETCH => short,
            long => (1 << (long / 2).ilog2()).clamp(SHORT_STRETCH, LONGEST_SEGMENT),
        };
        let mut transform = Transform::new(length, stretches.step, taper);
        let (mut sums, mut segments) = (vec![0.0; length / 2 + 1], 0);
        for (run, stretch) in &stretches.all {
            for start in transform.starts(stretch) {
                let (_, powers) = transform
                    .powers(run, start)
                    .filter(|_| !cancel.is_cancelled())?;
                sums.iter_mut()
                    .zip(powers)
                    .for_each(|(sum, power)| *sum += power);
                segments += 1;
            }
        }
        let amplitudes = Vec::from_iter(
            sums.into_iter()
                .map(|sum| (sum / segments as f64).sqrt() * scale.abs()),
        );
        let resolution = 1.0 / (length as f64 * stretches.step);
        Some(Self {
            peaks: peaks(&amplitudes, resolution, taper),
            resolution,
            amplitudes,
            segments,
            gaps: stretches.gaps,
            is_resampled: transform.has_resampled,
        })
    }

    /// Each bin's frequency and amplitude.
    pub fn bins(&self) -> impl Iterator<Item = [f64; 2]> {
        self.amplitudes
            .iter()
            .enumerate()
            .map(|(index, &amplitude)| [index as f64 * self.resolution, amplitude])
    }
}

fn peaks(amplitudes: &[f64], resolution: f64, taper: Taper) -> Vec<Peak> {
    let mut sorted = amplitudes.to_vec();
    sorted.sort_by(f64::total_cmp);
    let floor = (PROMINENCE * sorted[sorted.len() / 2]).max(1e-6 * sorted[sorted.len() - 1]);
    let is_peak = |&at: &usize| {
        let near = |bin: usize| amplitudes.get(bin).copied().unwrap_or(0.0);
        amplitudes[at] > floor
            && (1..=taper.reach()).all(|by| {
                near(at + by) <= amplitudes[at] && (at <= by || near(at - by) < amplitudes[at])
            })
    };
    let mut peaks = Vec::from_iter((1..amplitudes.len()).filter(is_peak).map(|at| {
        let (below, above) = (amplitudes[at - 1], amplitudes.get(at + 1).copied());
        let offset = above.map_or(0.0, |above| {
            offset_of(taper, below / amplitudes[at], above / amplitudes[at])
        });
        Peak {
            hz: (at as f64 + offset) * resolution,
            amplitude: amplitudes[at] / taper.response(offset),
        }
    }));
    peaks.sort_by(|a, b| b.amplitude.total_cmp(&a.amplitude));
    peaks.truncate(MAX_PEAKS);
    peaks
}

/// How far a tone is from its highest bin, in bins, going by the shares that the two beside it
/// have.
fn offset_of(taper: Taper, below: f64, above: f64) -> f64 {
    let (mut low, mut high): (f64, f64) = (0.0, 0.5);
    for _ in 0..30 {
        let middle = low.midpoint(high);
        let is_further = taper.response(1.0 - middle) < below.max(above) * taper.response(middle);
        if is_further {
            low = middle
        } else {
            high = middle
        }
    }
    if above >= below { low } else { -low }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;
    use crate::series::ALL_TIME;

    fn spectrum(taper: Taper, times: impl Iterator<Item = f64>) -> Spectrum {
        let value = |t: f64| 1e6 + 80.0 * (TAU * 61.37 * t).sin() + 5.0 * (TAU * 407.9 * t).cos();
        let line = Line::from_iter(times.map(|t| [1.8e9 + t, value(t)]));
        Spectrum::of(&line, &ALL_TIME, -0.5, taper, &Cancel::default()).unwrap()
    }

    #[track_caller]
    fn check(peak: Peak, hz: f64, amplitude: f64) {
        assert!(
            (peak.hz - hz).abs() < 0.03 && (peak.amplitude / amplitude - 1.0).abs() < 0.01,
            "{peak:?}"
        );
    }

    #[test]
    fn every_window_gives_true_peaks_between_bins_whatever_is_lost() {
        for (taper, _) in Taper::NAMED {
            for lost in [0..0, 9000..9200, 700..701] {
                let found = spectrum(
                    taper,
                    (0..20_000)
                        .filter(|n| !lost.contains(n))
                        .map(|n| f64::from(n) / 2000.0),
                );
                check(found.peaks[0], 61.37, 40.0);
                check(found.peaks[1], 407.9, 2.5);
                assert!(
                    found.peaks[2..].iter().all(|it| it.amplitude < 0.1),
                    "{taper:?} {:?}",
                    found.peaks
                );
                assert_eq!((found.gaps, found.is_resampled), (lost.len().min(1), false));
            }
        }
    }

    #[test]
    fn uneven_samples_are_resampled_and_marked() {
        let mut random = fastrand::Rng::with_seed(3);
        let found = spectrum(
            Taper::Hann,
            (0..20_000).scan(0.0, |t, _| {
                *t += random.f64() / 2000.0;
                Some(*t)
            }),
        );
        assert!(
            found.is_resampled
                && (found.peaks[0].hz - 61.37).abs() < 0.1
                && (found.peaks[0].amplitude - 40.0).abs() < 1.0
        );
    }

    #[test]
    fn a_constant_has_no_peak_and_a_few_samples_have_no_spectrum() {
        let of = |count: u32| {
            Spectrum::of(
                &(0..count).map(|n| [n.into(), 0.1]).collect(),
                &ALL_TIME,
                1.0,
                Taper::Hann,
                &Cancel::default(),
            )
        };
        assert_eq!((of(15), of(99).unwrap().peaks), (None, Vec::new()));
    }
}
