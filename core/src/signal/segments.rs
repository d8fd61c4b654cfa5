//! Cuts a line into segments of evenly spaced samples, and transforms them.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use realfft::{RealFftPlanner, RealToComplex};

use super::Taper;
use crate::Cancel;
use crate::series::{Line, Run};

pub(super) const FEWEST_SAMPLES: usize = 16;
const READ_AT_ONCE: usize = 1 << 16;

/// Where a line has samples with no gap between them.
pub(super) struct Stretches<'a> {
    /// Each has at least [`FEWEST_SAMPLES`].
    pub all: Vec<(&'a Run, Range<usize>)>,
    /// The mean time from one sample to the next.
    pub step: f64,
    /// How many gaps there are among the samples.
    pub gaps: usize,
}

/// Transforms segments of one length.
pub(super) struct Transform {
    plan: Arc<dyn RealToComplex<f64>>,
    weights: Vec<f64>,
    step: f64,
    /// Some samples were too unevenly spaced to be taken as they are.
    pub has_resampled: bool,
}

impl<'a> Stretches<'a> {
    /// There are none if the span has too few samples, or if that is cancelled.
    pub(super) fn of(line: &'a Line, span: &RangeInclusive<f64>, cancel: &Cancel) -> Option<Self> {
        let longest_step = longest_step(line, span)?;
        let (mut all, mut count, mut seconds, mut steps) = (Vec::new(), 0_usize, 0.0, 0);
        for run in line.runs() {
            let inside = run.within(span);
            // The position and the time of the open stretch's first sample, and the latest time.
            let (mut open, mut latest): (Option<(usize, f64)>, f64) = (None, 0.0);
            let parts = inside
                .clone()
                .step_by(READ_AT_ONCE)
                .take_while(|_| !cancel.is_cancelled());
            let points =
                parts.flat_map(|start| run.read(start..inside.end.min(start + READ_AT_ONCE)));
            for (at, [time, value]) in (inside.start..).zip(points.chain([[f64::NAN; 2]])) {
                if let Some((start, began)) =
                    open.take_if(|_| value.is_nan() || time - latest > longest_step)
                {
                    count += 1;
                    if at - start >= FEWEST_SAMPLES {
                        all.push((run, start..at));
                        (seconds, steps) = (seconds + (latest - began), steps + (at - start - 1));
                    }
                }
                (open, latest) = (open.or((!value.is_nan()).then_some((at, time))), time);
            }
        }
        (seconds > 0.0 && !cancel.is_cancelled()).then(|| Self {
            all,
            step: seconds / steps as f64,
            gaps: count - 1,
        })
    }

    /// A length that the stretches with nine tenths of the samples have.
    pub(super) fn usual_length(&self) -> usize {
        let mut lengths = Vec::from_iter(self.all.iter().map(|(_, it)| it.len()));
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

/// A longer step is a gap. With a steady clock that is any missing sample, but samples that are
/// timed by their arrival bunch up and spread out.
fn longest_step(line: &Line, span: &RangeInclusive<f64>) -> Option<f64> {
    let run = line
        .runs()
        .iter()
        .max_by_key(|run| run.within(span).len())?;
    let inside = run.within(span);
    let points = run.read(inside.end.saturating_sub(READ_AT_ONCE).max(inside.start)..inside.end);
    let mut steps = Vec::from_iter(points.windows(2).map(|pair| pair[1][0] - pair[0][0]));
    steps.sort_by(f64::total_cmp);
    let share = |share: f64| steps.get((steps.len() as f64 * share) as usize).copied();
    let (short, usual, long) = (share(0.005)?, share(0.5)?, share(0.95)?);
    let is_steady = short > 0.75 * usual && long < 1.25 * usual;
    Some(if is_steady {
        1.5 * usual
    } else {
        5.0 * long.max(steps.iter().sum::<f64>() / steps.len() as f64)
    })
}

impl Transform {
    pub(super) fn new(length: usize, step: f64, taper: Taper) -> Self {
        Self {
            plan: RealFftPlanner::new().plan_fft_forward(length),
            weights: taper.weights(length),
            step,
            has_resampled: false,
        }
    }

    /// Where the segments of a stretch begin. They overlap by half or more, and cover all of it.
    pub(super) fn starts(&self, stretch: &Range<usize>) -> impl Iterator<Item = usize> + use<> {
        let (first, spare) = (stretch.start, stretch.len().checked_sub(self.weights.len()));
        let hops = spare.map_or(0, |spare| spare.div_ceil(self.weights.len() / 2));
        spare.into_iter().flat_map(move |spare| {
            (0..=hops)
                .map(move |hop| first + (hop as u64 * spare as u64 / hops.max(1) as u64) as usize)
        })
    }

    /// The squared amplitude in each bin from 0 Hz up, without the mean. Also gives its middle's
    /// time.
    pub(super) fn powers(&mut self, run: &Run, start: usize) -> Option<(f64, Vec<f64>)> {
        let length = self.weights.len();
        let points = Some(run.read(start..start + length)).filter(|it| it.len() == length)?;
        let first = points[0][0];
        let is_even = (0..).zip(&points).all(|(index, [time, _])| {
            (time - first - f64::from(index) * self.step).abs() < self.step
        });
        self.has_resampled |= !is_even;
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

    fn resampled(&self, points: &[[f64; 2]]) -> Vec<f64> {
        let mut next: usize = 1;
        let value = |index: usize| {
            let time = points[0][0] + index as f64 * self.step;
            while next + 1 < points.len() && points[next][0] < time {
                next += 1;
            }
            let ([from, before], [to, after]) = (points[next - 1], points[next]);
            before
                + ((time - from) / (to - from).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
                    * (after - before)
        };
        (0..points.len()).map(value).collect()
    }
}
