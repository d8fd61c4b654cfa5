//! How a line's samples follow each other, and which of them are missing.

use std::ops::RangeInclusive;

use super::Signal;
use crate::series::Line;

/// How many of the latest samples it is judged by.
const JUDGED_SAMPLES: usize = 1 << 16;
/// The longest few steps may be outages, and say nothing of the usual ones.
const OUTAGES: usize = 3;
/// Samples come in bursts if the mean step is this many times the short ones.
const BUNCHING: f64 = 3.0;
/// By how many seconds the arrival of a batch may be off.
const BATCH_JITTER: f64 = 0.5;

/// Where the times of a signal's samples come from.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Times {
    Measured,
    /// The arrival of each, with the sender's rate if that is given.
    Arrivals(Option<f64>),
    /// The samples of a batch are spread between two arrivals.
    Spread,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Pattern {
    /// Nearly all steps are the same, so each missing sample shows.
    Even,
    /// Bunched arrivals, or stamps that repeat. The pauses between them are about this long.
    Bursts(f64),
    Irregular,
}

/// What lies between two samples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Between {
    Nothing,
    OneMissing,
    Gap,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Cadence {
    times: Times,
    pattern: Pattern,
    /// The time from one sample to the next, roughly.
    step: f64,
    /// A longer step is a gap, unless the samples after it make up for it.
    longest_step: f64,
}

impl Times {
    fn of(signal: &Signal) -> Self {
        let (_, field) = signal.key.first_field();
        let timing = &field.timing;
        let has_own_stamps = timing.stamp.as_ref().is_some_and(|it| it.unrolls());
        if field.pointer.unrolls() {
            return if timing.rate.is_some() || has_own_stamps {
                Self::Measured
            } else {
                Self::Spread
            };
        }
        // A formula may also have points at the times of its other inputs.
        let fields = signal.key.fields();
        let is_shared = fields.iter().all(|(_, it)| it.timing.rate == timing.rate);
        // MADS's `timestamp` says when an agent sent a value on, which bunches as arrivals do.
        let is_measured = timing
            .stamp
            .as_ref()
            .is_some_and(|it| it.steps() != ["timestamp"] || !timing.aligned);
        match timing.rate {
            Some(rate) if is_shared && rate.is_normal() => Self::Arrivals(Some(rate)),
            _ if is_measured => Self::Measured,
            _ => Self::Arrivals(None),
        }
    }
}

impl Cadence {
    /// There is none if the span has no two samples in a row.
    pub(super) fn of(line: &Line, signal: &Signal, span: &RangeInclusive<f64>) -> Option<Self> {
        let steps = sorted_steps(line, span)?;
        let share = |share: f64| steps[(steps.len() as f64 * share) as usize];
        let median = share(0.5);
        let usual = &steps[..steps.len() - OUTAGES.min(steps.len() / 16)];
        // A short span has few pauses, and they are all that tells the time.
        let usual = if usual.last() > Some(&0.0) {
            usual
        } else {
            &steps
        };
        let mean = usual.iter().sum::<f64>() / usual.len() as f64;
        let times = Times::of(signal);
        let has_repeats = share(0.1) == 0.0;
        let is_bunched = match times {
            Times::Measured => has_repeats,
            Times::Arrivals(_) | Times::Spread => has_repeats || mean > BUNCHING * share(0.25),
        };
        // Where samples are lost, a long step is a whole number of the usual ones.
        let is_whole = |step: f64| (step / median - (step / median).round()).abs() < 0.25;
        let has_usual_steps =
            share(0.8) < 1.25 * median && [0.85, 0.9, 0.95].map(share).into_iter().all(is_whole);
        let is_even = share(0.005) > 0.75 * median && has_usual_steps;
        let mut cadence = Self {
            times,
            pattern: Pattern::Irregular,
            step: mean,
            longest_step: 5.0 * share(0.95).max(mean),
        };
        if is_bunched {
            let pause = step_at_share_of_time(usual, 0.5);
            let is_regular = step_at_share_of_time(usual, 0.25) > 0.75 * pause
                && step_at_share_of_time(usual, 0.9) < 1.25 * pause;
            cadence.pattern = Pattern::Bursts(pause);
            cadence.longest_step = pause * if is_regular { 1.75 } else { 5.0 };
        } else if is_even && times != Times::Spread {
            cadence.pattern = Pattern::Even;
            cadence.step = median;
            cadence.longest_step = 1.5 * median;
        }
        Some(cadence)
    }

    /// The time from one sample to the next: by the signal's `rate`, or else as it was `fitted`.
    pub(super) fn step_given(&self, fitted: f64) -> f64 {
        match self.times {
            Times::Arrivals(Some(rate)) => rate.recip(),
            _ if fitted.is_normal() => fitted,
            _ => self.step,
        }
    }

    /// Whether a sample with that step after it is alone, or the last of a burst.
    pub(super) fn ends_burst(&self, step: f64) -> bool {
        step > self.step / 2.0
    }

    /// What lies between a sample at the time `before` and the next, at `time`. `blanks` points
    /// between them have no number. `later` gives the times from the next one on.
    pub(super) fn between<I: Iterator<Item = f64>>(
        &self,
        before: f64,
        time: f64,
        blanks: usize,
        later: impl FnOnce() -> I,
    ) -> Between {
        let step = time - before;
        let is_usual = step <= self.longest_step;
        match (blanks, self.pattern) {
            (0, _) if is_usual => Between::Nothing,
            (0, Pattern::Even) => match self.lag(before, step, later()) / self.step {
                ..0.5 => Between::Nothing,
                ..1.5 => Between::OneMissing,
                _ => Between::Gap,
            },
            (0, Pattern::Bursts(pause)) if self.lag(before, step, later()) < pause / 2.0 => {
                Between::Nothing
            }
            (1, Pattern::Even) if !is_usual && step < 2.5 * self.step => Between::OneMissing,
            (1, Pattern::Bursts(_) | Pattern::Irregular) if is_usual => Between::OneMissing,
            _ => Between::Gap,
        }
    }

    /// How far, in seconds, the times of evenly spaced samples can stray from even.
    pub(super) fn jitter(&self, step: f64) -> f64 {
        match (self.times, self.pattern) {
            (Times::Arrivals(Some(_)), _) => f64::INFINITY,
            (Times::Spread, _) => BATCH_JITTER.max(self.longest_step),
            (_, Pattern::Bursts(_)) | (Times::Arrivals(_), Pattern::Irregular) => {
                self.longest_step + 2.0 * step
            }
            _ => 2.0 * step,
        }
    }

    /// Spreads each burst over the pause before it. Its last sample is the least delayed.
    pub(super) fn dejitter(&self, points: &mut [[f64; 2]], step: f64) {
        let Pattern::Bursts(pause) = self.pattern else {
            return;
        };
        let mut previous_end: Option<f64> = None;
        for burst in points.chunk_by_mut(|a, b| b[0] - a[0] < pause / 2.0) {
            let end = burst[burst.len() - 1][0];
            let spacing = previous_end.map_or(step, |it| (end - it) / burst.len() as f64);
            for (later, point) in burst.iter_mut().rev().enumerate() {
                point[0] = end - later as f64 * spacing;
            }
            previous_end = Some(end);
        }
    }

    /// How much of a long step the samples after it never make up for. Those that were only held
    /// up come faster than usual until they have.
    fn lag(&self, before: f64, step: f64, later: impl Iterator<Item = f64>) -> f64 {
        let mut least = f64::INFINITY;
        let mut previous: Option<f64> = None;
        for (count, time) in (1..=2 * (step / self.step).min(1e9) as usize + 1).zip(later) {
            if previous.is_some_and(|it| time - it > self.longest_step) {
                break;
            }
            least = least.min(time - before - count as f64 * self.step);
            previous = Some(time);
        }
        least
    }
}

/// Between the latest neighbours that are both numbers, in the sweep that has most of the span.
fn sorted_steps(line: &Line, span: &RangeInclusive<f64>) -> Option<Vec<f64>> {
    let sweep = line
        .sweeps()
        .iter()
        .max_by_key(|it| it.within(span).len())?;
    let inside = sweep.within(span);
    let start = inside.end.saturating_sub(JUDGED_SAMPLES).max(inside.start);
    let points = sweep.read(start..inside.end);
    let pairs = points
        .windows(2)
        .filter(|pair| !pair[0][1].is_nan() && !pair[1][1].is_nan());
    let mut steps = Vec::from_iter(pairs.map(|pair| pair[1][0] - pair[0][0]));
    steps.sort_by(f64::total_cmp);
    (!steps.is_empty()).then_some(steps)
}

/// The step that, with all the shorter ones, takes up that share of the time.
fn step_at_share_of_time(sorted: &[f64], share: f64) -> f64 {
    let mut left = share * sorted.iter().sum::<f64>();
    for &step in sorted {
        left -= step;
        if left < 0.0 {
            return step;
        }
    }
    0.0
}
