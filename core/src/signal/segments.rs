//! Cuts a line into segments of evenly spaced samples, and transforms them.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use realfft::{RealFftPlanner, RealToComplex};

use super::cadence::{Between, Cadence};
use super::{Signal, Taper};
use crate::Cancel;
use crate::series::{Line, Sweep};

pub(super) const FEWEST_SAMPLES: usize = 16;
const READ_AT_ONCE: usize = 1 << 16;

/// Where a line has samples with no gap between them.
pub(super) struct Stretches<'a> {
    /// Each has at least [`FEWEST_SAMPLES`].
    pub all: Vec<Stretch<'a>>,
    /// The time from one sample to the next.
    pub step: f64,
    /// How many gaps there are among the samples.
    pub gaps: usize,
    /// How many single samples are missing, and get filled in.
    pub filled: usize,
    cadence: Cadence,
}

pub(super) struct Stretch<'a> {
    sweep: &'a Sweep,
    pub positions: Range<usize>,
    /// The positions before which one sample is missing, with no point in its place.
    holes: Vec<usize>,
    /// Of its times since `began`.
    fit: Fit,
    began: f64,
}

/// The straight line through the times of samples against their number, by Welford's method.
#[derive(Default)]
struct Fit {
    count: f64,
    mean_number: f64,
    mean_time: f64,
    variance: f64,
    covariance: f64,
}

/// Transforms segments of one length.
pub(super) struct Transform {
    plan: Arc<dyn RealToComplex<f64>>,
    weights: Vec<f64>,
    step: f64,
    cadence: Cadence,
    /// Some samples were too unevenly spaced to be taken as they are.
    pub has_resampled: bool,
}

impl<'a> Stretches<'a> {
    /// There are none if the span has too few samples, or if that is cancelled.
    pub(super) fn of(
        line: &'a Line,
        signal: &Signal,
        span: &RangeInclusive<f64>,
        cancel: &Cancel,
    ) -> Option<Self> {
        let mut found = Self {
            all: Vec::new(),
            step: 0.0,
            gaps: 0,
            filled: 0,
            cadence: Cadence::of(line, signal, span)?,
        };
        let mut count: usize = 0;
        for sweep in line.sweeps() {
            let added = found.add_sweep(sweep, sweep.within(span), cancel);
            let goes_on = sweep.is_continuation && count > 0 && added > 0;
            count += added - usize::from(goes_on);
        }
        found.gaps = count.saturating_sub(1);
        let total = |part: fn(&Fit) -> f64| found.all.iter().map(|it| part(&it.fit)).sum::<f64>();
        let fitted = total(|it| it.covariance) / total(|it| it.variance);
        found.step = found.cadence.step_given(fitted);
        (!found.all.is_empty() && found.step > 0.0 && !cancel.is_cancelled()).then_some(found)
    }

    /// Gives how many stretches it has found, with those that are too short to keep.
    fn add_sweep(&mut self, sweep: &'a Sweep, inside: Range<usize>, cancel: &Cancel) -> usize {
        let parts = inside.clone().step_by(READ_AT_ONCE);
        let points = parts
            .take_while(|_| !cancel.is_cancelled())
            .flat_map(|start| sweep.read(start..inside.end.min(start + READ_AT_ONCE)));
        let mut open: Option<Stretch<'a>> = None;
        let mut latest: f64 = 0.0;
        let mut count: usize = 0;
        for (at, [time, value]) in (inside.start..).zip(points) {
            if value.is_nan() {
                continue;
            }
            if let Some(stretch) = &mut open {
                // The others were held up, or have a stamp that is coarser than the rate.
                if self.cadence.ends_burst(time - latest) {
                    stretch
                        .fit
                        .add((stretch.len() - 1) as f64, latest - stretch.began);
                }
                let blanks = at - stretch.positions.end;
                let later = || sweep.range(at..inside.end).map(|it| it.time);
                match self.cadence.between(latest, time, blanks, later) {
                    Between::Nothing => {}
                    Between::OneMissing => stretch.holes.extend((blanks == 0).then_some(at)),
                    Between::Gap => self.keep(open.take()),
                }
            }
            count += usize::from(open.is_none());
            let stretch = open.get_or_insert_with(|| Stretch {
                sweep,
                positions: at..at,
                holes: Vec::new(),
                fit: Fit::default(),
                began: time,
            });
            stretch.positions.end = at + 1;
            latest = time;
        }
        self.keep(open);
        count
    }

    fn keep(&mut self, stretch: Option<Stretch<'a>>) {
        if let Some(stretch) = stretch.filter(|it| it.positions.len() >= FEWEST_SAMPLES) {
            let numbers = stretch.sweep.summary(stretch.positions.clone());
            self.filled += stretch.len() - numbers.map_or(0, |it| it.count as usize);
            self.all.push(stretch);
        }
    }

    /// A length that the stretches with nine tenths of the samples have.
    pub(super) fn usual_length(&self) -> usize {
        let mut lengths = Vec::from_iter(self.all.iter().map(|it| it.positions.len()));
        lengths.sort_unstable();
        let mut spare = lengths.iter().sum::<usize>() / 10;
        let is_needed = |length: &usize| {
            spare
                .checked_sub(*length)
                .inspect(|left| spare = *left)
                .is_none()
        };
        lengths
            .into_iter()
            .find(is_needed)
            .unwrap_or(FEWEST_SAMPLES)
    }
}

impl Stretch<'_> {
    /// With the samples that are missing.
    fn len(&self) -> usize {
        self.positions.len() + self.holes.len()
    }

    /// That many samples from a position on. Those that are missing are filled in.
    fn read(&self, start: usize, length: usize) -> Option<Vec<[f64; 2]>> {
        let mut points = self.sweep.read(start..start + length);
        if points.len() < length {
            return None;
        }
        let first = self.holes.partition_point(|&at| at <= start);
        let end = self.holes.partition_point(|&at| at < start + length);
        if first < end {
            let mut holes = self.holes[first..end].iter().peekable();
            let with_holes = (start..).zip(points).flat_map(|(at, point)| {
                let hole = holes.next_if_eq(&&at).map(|_| [point[0], f64::NAN]);
                hole.into_iter().chain([point])
            });
            points = with_holes.take(length).collect();
        }
        for at in 0..length {
            if points[at][1].is_nan() {
                points[at] = filled_in(&points, at);
            }
        }
        Some(points)
    }
}

/// By the cubic through four neighbours, which follows a fast tone better than a straight line.
fn filled_in(points: &[[f64; 2]], at: usize) -> [f64; 2] {
    let near = |by: isize| {
        let point = points.get(at.checked_add_signed(by)?)?;
        (!point[1].is_nan()).then_some(*point)
    };
    match [-2, -1, 1, 2].map(near) {
        [far_before, Some(before), Some(after), far_after] => {
            let middle = before[1].midpoint(after[1]);
            let outer = far_before.zip(far_after).map(|(a, b)| a[1].midpoint(b[1]));
            let bend = outer.map_or(0.0, |outer| (middle - outer) / 3.0);
            [before[0].midpoint(after[0]), middle + bend]
        }
        [_, before, after, _] => before.or(after).unwrap_or(points[at]),
    }
}

impl Fit {
    fn add(&mut self, number: f64, time: f64) {
        let ahead = number - self.mean_number;
        self.count += 1.0;
        self.mean_number += ahead / self.count;
        self.mean_time += (time - self.mean_time) / self.count;
        self.variance += ahead * (number - self.mean_number);
        self.covariance += ahead * (time - self.mean_time);
    }
}

impl Transform {
    pub(super) fn new(length: usize, stretches: &Stretches<'_>, taper: Taper) -> Self {
        Self {
            plan: RealFftPlanner::new().plan_fft_forward(length),
            weights: taper.weights(length),
            step: stretches.step,
            cadence: stretches.cadence,
            has_resampled: false,
        }
    }

    /// Where the segments of a stretch begin. They overlap by half or more, and cover all of it.
    pub(super) fn starts(&self, stretch: &Range<usize>) -> impl Iterator<Item = usize> + use<> {
        let first = stretch.start;
        let spare = stretch.len().checked_sub(self.weights.len());
        let hops = spare.map_or(0, |spare| spare.div_ceil(self.weights.len() / 2));
        spare.into_iter().flat_map(move |spare| {
            (0..=hops)
                .map(move |hop| first + (hop as u64 * spare as u64 / hops.max(1) as u64) as usize)
        })
    }

    /// The squared amplitude in each bin from 0 Hz up, without the mean. Also gives its middle's
    /// time.
    pub(super) fn powers(
        &mut self,
        stretch: &Stretch<'_>,
        start: usize,
    ) -> Option<(f64, Vec<f64>)> {
        let length = self.weights.len();
        let mut points = stretch.read(start, length)?;
        let is_even = self.is_even(&points);
        self.has_resampled |= !is_even;
        self.cadence.dejitter(&mut points, self.step);
        let mut samples: Vec<f64> = if is_even {
            points.iter().map(|&[_, value]| value).collect()
        } else {
            self.resampled(&points)
        };
        let mean = samples
            .iter()
            .zip(&self.weights)
            .map(|(value, weight)| (value - points[0][1]) * weight)
            .sum::<f64>()
            / length as f64;
        for (sample, weight) in samples.iter_mut().zip(&self.weights) {
            *sample = (*sample - points[0][1] - mean) * weight;
        }
        let mut bins = self.plan.make_output_vec();
        self.plan.process(&mut samples, &mut bins).ok()?;
        // The other bins have only half of a tone. The rest is at the negative frequency.
        let power = |(index, bin): (usize, &realfft::num_complex::Complex64)| {
            bin.norm_sqr() * (if 2 * index % length == 0 { 1.0 } else { 4.0 })
                / (length as f64).powi(2)
        };
        Some((
            points[length / 2][0],
            bins.iter().enumerate().map(power).collect(),
        ))
    }

    /// Whether nine in ten of the times are those of even samples, but for their jitter. The rest
    /// may have been held up.
    fn is_even(&self, points: &[[f64; 2]]) -> bool {
        let delays = || {
            let numbered = points.iter().enumerate();
            numbered.map(|(index, [time, _])| time - points[0][0] - index as f64 * self.step)
        };
        let latest = delays().fold(f64::INFINITY, f64::min) + self.cadence.jitter(self.step);
        delays().filter(|delay| *delay > latest).count() <= points.len() / 10
    }

    fn resampled(&self, points: &[[f64; 2]]) -> Vec<f64> {
        let mut next: usize = 1;
        let value = |index: usize| {
            let time = points[0][0] + index as f64 * self.step;
            while next + 1 < points.len() && points[next][0] < time {
                next += 1;
            }
            let [from, before] = points[next - 1];
            let [to, after] = points[next];
            before
                + ((time - from) / (to - from).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
                    * (after - before)
        };
        (0..points.len()).map(value).collect()
    }
}
