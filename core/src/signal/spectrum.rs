//! The amplitudes of a signal's frequencies, averaged over a span by Welch's method.

use std::ops::RangeInclusive;

use serde::Serialize;

use super::segments::{FEWEST_SAMPLES, Stretches, Transform};
use super::{Signal, Taper};
use crate::Cancel;
use crate::series::Line;

const LONGEST_SEGMENT: usize = 1 << 16;
/// A stretch up to this long is not halved for the sake of averaging.
const SHORT_STRETCH: usize = 4096;
const MAX_PEAKS: usize = 20;
/// A peak is at least this many times as high as the median bin.
const PROMINENCE: f64 = 4.0;
/// Less than this share of the constant part is only its rounding.
const ROUNDING: f64 = 1e-14;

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
    /// How many single samples were missing, and have been filled in.
    pub filled: usize,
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

    /// Of one of a signal's lines. There is none for too few samples, or if it is cancelled.
    pub fn of(
        line: &Line,
        span: &RangeInclusive<f64>,
        signal: &Signal,
        taper: Taper,
        cancel: &Cancel,
    ) -> Option<Self> {
        let stretches = Stretches::of(line, signal, span, cancel)?;
        let length = match stretches.usual_length() {
            short @ ..=SHORT_STRETCH => short,
            long => (1 << (long / 2).ilog2()).clamp(SHORT_STRETCH, LONGEST_SEGMENT),
        };
        let mut transform = Transform::new(length, &stretches, taper);
        let mut sums = vec![0.0; length / 2 + 1];
        let mut segments = 0;
        for stretch in &stretches.all {
            for start in transform.starts(&stretch.positions) {
                if cancel.is_cancelled() {
                    return None;
                }
                let (_, powers) = transform.powers(stretch, start)?;
                sums.iter_mut()
                    .zip(powers)
                    .for_each(|(sum, power)| *sum += power);
                segments += 1;
            }
        }
        let amplitudes = Vec::from_iter(
            sums.into_iter()
                .map(|sum| (sum / segments as f64).sqrt() * signal.calibration.scale.abs()),
        );
        let resolution = 1.0 / (length as f64 * stretches.step);
        let level = line.statistics(span.clone())?.mean * signal.calibration.scale;
        Some(Self {
            peaks: peaks(&amplitudes, resolution, taper, level),
            resolution,
            amplitudes,
            segments,
            gaps: stretches.gaps,
            filled: stretches.filled,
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

/// `level` is the signal's constant part.
fn peaks(amplitudes: &[f64], resolution: f64, taper: Taper, level: f64) -> Vec<Peak> {
    let mut sorted = amplitudes.to_vec();
    sorted.sort_by(f64::total_cmp);
    let floor = (PROMINENCE * sorted[sorted.len() / 2])
        .max(1e-6 * sorted[sorted.len() - 1])
        .max(ROUNDING * level.abs());
    // The window spreads a drift, or a tone that is too slow for a segment, over the bins below.
    let lowest = taper.reach().max(2);
    let is_peak = |&at: &usize| {
        let near = |bin: usize| amplitudes.get(bin).copied().unwrap_or(0.0);
        amplitudes[at] > floor
            && (1..=taper.reach())
                .all(|by| near(at + by) <= amplitudes[at] && near(at - by) < amplitudes[at])
    };
    let mut peaks = Vec::from_iter((lowest..amplitudes.len()).filter(is_peak).map(|at| {
        let below = amplitudes[at - 1];
        let above = amplitudes.get(at + 1).copied();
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
    let mut low: f64 = 0.0;
    let mut high: f64 = 0.5;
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
    use crate::series::{ALL_TIME, Field};
    use crate::signal::SeriesKey;

    fn signal(stamp: Option<&str>, rate: Option<f64>) -> Signal {
        let mut field: Field = "t:/x".parse().unwrap();
        field.timing.stamp = stamp.map(|it| it.parse().unwrap());
        field.timing.rate = rate;
        SeriesKey::field("s".into(), field).into()
    }

    fn stamped() -> Signal {
        signal(Some("/t"), None)
    }

    /// Of a tone of 1, from the true and the reported time of each sample.
    fn of_tone(hz: f64, signal: &Signal, times: impl Iterator<Item = [f64; 2]>) -> Spectrum {
        let point = |[taken, told]: [f64; 2]| [1.8e9 + told, (TAU * hz * taken).sin()];
        let line = Line::from_iter(times.map(point));
        Spectrum::of(&line, &ALL_TIME, signal, Taper::Hann, &Cancel::default()).unwrap()
    }

    #[test]
    fn bunched_arrivals_are_evenly_spaced_and_a_lost_burst_is_a_gap() {
        for (burst, lost) in [
            (2, 0..0),
            (4, 0..0),
            (25, 0..0),
            (25, 2500..2525),
            (250, 0..0),
        ] {
            let times = |n: u32| {
                let arrival = f64::from((n / burst + 1) * burst) / 250.0;
                [f64::from(n) / 250.0, arrival + f64::from(n % burst) * 2e-5]
            };
            for rate in [None, Some(250.0)] {
                let kept = (0..15_000).filter(|n| !lost.contains(n));
                let found = of_tone(10.0, &signal(None, rate), kept.map(times));
                check(found.peaks[0], 10.0, 1.0);
                assert_eq!((found.gaps, found.is_resampled), (lost.len().min(1), false));
            }
        }
    }

    #[test]
    fn arrivals_that_jitter_or_stall_are_evenly_spaced() {
        let mut random = fastrand::Rng::with_seed(5);
        for jitter in [0.0, 0.003, 0.02] {
            let mut arrival: f64 = 0.0;
            let times = (0..5000).map(|n| {
                let taken = f64::from(n) / 250.0;
                let stall = if n == 3000 { 0.3 } else { 0.0 };
                arrival = (taken + stall + jitter * random.f64()).max(arrival + 1e-5);
                [taken, arrival]
            });
            let found = of_tone(90.0, &signal(None, None), times);
            check(found.peaks[0], 90.0, 1.0);
        }
    }

    #[test]
    fn the_stamps_of_an_agent_that_sends_in_bursts_are_evenly_spaced() {
        let mut field: Field = "t:/x".parse().unwrap();
        field.timing.stamp = "/timestamp".parse().ok();
        field.timing.aligned = true;
        let signal = SeriesKey::field("s".into(), field).into();
        let times = |n: u32| {
            [
                f64::from(n) / 100.0,
                f64::from(n / 20 * 200 + n % 20) / 1000.0,
            ]
        };
        check(
            of_tone(10.0, &signal, (0..5000).map(times)).peaks[0],
            10.0,
            1.0,
        );
    }

    #[test]
    fn stamps_that_repeat_are_evenly_spaced() {
        for rate in [30.0, 100.0, 1000.0] {
            let times = (0..20_000).map(|n| f64::from(n) / rate);
            let coarse = times.map(|t| [t, (t * 25.0 + 1e-6).floor() / 25.0]);
            let found = of_tone(11.0, &stamped(), coarse);
            check(found.peaks[0], 11.0, 1.0);
            assert_eq!((found.gaps, found.is_resampled), (0, false));
        }
    }

    #[test]
    fn blocks_with_pauses_are_segments() {
        let time = |n: u32| f64::from(n / 1024) + f64::from(n % 1024) / 8000.0;
        let found = of_tone(437.0, &stamped(), (0..20 * 1024).map(|n| [time(n); 2]));
        check(found.peaks[0], 437.0, 1.0);
        assert_eq!((found.segments, found.gaps), (20, 19));
    }

    #[test]
    fn single_samples_that_are_lost_or_null_are_filled_in() {
        let is_kept = |n: &u32| n % 100 != 50;
        let time = |n: u32| f64::from(n) / 100.0;
        let lost = (0..6000).filter(is_kept).map(|n| [time(n); 2]);
        let null = (0..6000).map(|n| [if is_kept(&n) { time(n) } else { f64::NAN }, time(n)]);
        for found in [
            of_tone(0.3, &stamped(), lost.clone()),
            of_tone(0.3, &signal(None, None), lost),
            of_tone(0.3, &stamped(), null),
        ] {
            check(found.peaks[0], 0.3, 1.0);
            assert!(found.peaks[1..].iter().all(|it| it.amplitude < 1e-3));
            assert_eq!((found.gaps, found.filled), (0, 60));
        }
    }

    #[test]
    fn a_tone_keeps_its_amplitude_though_a_tenth_of_the_arrivals_are_lost() {
        let mut random = fastrand::Rng::with_seed(1);
        let kept = Vec::from_iter((0..1200).filter(|_| random.u8(..10) > 0));
        let times = kept.into_iter().map(|n| [f64::from(n) / 20.0; 2]);
        check(of_tone(2.0, &signal(None, None), times).peaks[0], 2.0, 1.0);
    }

    #[test]
    fn a_drift_and_a_tone_too_slow_for_a_segment_are_no_peaks() {
        for (taper, _) in Taper::NAMED {
            for slow in [|t: f64| 50.0 * t, |t: f64| 50.0 * (TAU * 0.3 * t).sin()] {
                let times = (0..1000).map(|n| f64::from(n) / 1000.0);
                let point = |t: f64| [t, slow(t) + 9.0 * (TAU * 200.0 * t).sin()];
                let line = Line::from_iter(times.map(point));
                let found = Spectrum::of(&line, &ALL_TIME, &stamped(), taper, &Cancel::default());
                let peaks = found.unwrap().peaks;
                assert!((peaks[0].hz - 200.0).abs() < 0.1, "{taper:?} {peaks:?}");
            }
        }
    }

    fn spectrum(taper: Taper, times: impl Iterator<Item = f64>) -> Spectrum {
        let value = |t: f64| 1e6 + 80.0 * (TAU * 61.37 * t).sin() + 5.0 * (TAU * 407.9 * t).cos();
        let line = Line::from_iter(times.map(|t| [1.8e9 + t, value(t)]));
        let signal = Signal {
            calibration: crate::series::Calibration {
                scale: -0.5,
                ..Default::default()
            },
            ..stamped()
        };
        Spectrum::of(&line, &ALL_TIME, &signal, taper, &Cancel::default()).unwrap()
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
                assert_eq!(found.gaps, usize::from(lost.len() > 1));
                assert_eq!(found.filled, usize::from(lost.len() == 1));
                assert!(!found.is_resampled);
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
                &stamped(),
                Taper::Hann,
                &Cancel::default(),
            )
        };
        assert_eq!((of(15), of(99).unwrap().peaks), (None, Vec::new()));
    }
}
