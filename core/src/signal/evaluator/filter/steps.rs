//! What each function with a memory makes of one more sample.

use super::{State, Step, rounding};
use crate::signal::evaluator::delay::DelayLine;
use crate::signal::evaluator::median::Median;
use crate::signal::evaluator::window::{Average, Summary};

impl State {
    /// Nothing is added for a gap, and the total goes on after it.
    #[inline]
    pub(super) fn integrate(&mut self, step: Step) -> f64 {
        match step.previous {
            Some(previous) if step.was_held => self.total += previous * step.seconds,
            Some(previous) if step.value.is_finite() => {
                self.total += (previous + step.value) / 2.0 * step.seconds;
            }
            _ => {}
        }
        self.total
    }

    /// A sample stands for the step before it, and a held value for the step after it.
    #[inline]
    pub(super) fn weigh<S: Summary>(
        &mut self,
        step: Step,
        seconds: f64,
        window_of: impl Fn(&mut Self) -> &mut Average<S>,
        of: impl Fn(f64) -> f64,
    ) -> f64 {
        let before = self.clock;
        let clock = before + step.seconds;
        let lacked_weight = self.lacks_weight;
        let lacks_weight = step.follows_silence || clock == 0.0;
        self.clock = clock;
        self.lacks_weight = lacks_weight;
        let window = window_of(self);
        match step.previous {
            Some(previous) if step.was_held => window.add(clock, step.seconds, of(previous)),
            Some(previous) if lacked_weight => window.add(before, step.seconds, of(previous)),
            _ => {}
        }
        if step.value.is_finite() && !step.was_held && !lacks_weight {
            window.add(clock, step.seconds, of(step.value));
        }
        let result = window.since(clock - seconds, rounding(seconds));
        result.unwrap_or_else(|| S::of_one(of(step.value)))
    }

    /// With a `sign` of -1 it gives the least value.
    #[inline]
    pub(super) fn peak(&mut self, step: Step, seconds: f64, sign: f64) -> f64 {
        self.clock += step.seconds;
        if let Some(previous) = step.previous
            && step.was_held
        {
            self.peak.add(self.clock, sign * previous);
        }
        if step.value.is_finite() {
            self.peak.add(self.clock, sign * step.value);
        }
        sign * self.peak.since(self.clock - seconds + rounding(seconds))
    }

    #[inline]
    pub(super) fn average(&mut self, step: Step, count: usize) -> f64 {
        if step.previous.is_none() {
            self.average = Average::default();
        }
        self.clock += 1.0;
        self.average.add(self.clock, 1.0, step.value);
        let mean = self.average.since(self.clock - count as f64, 0.0);
        mean.unwrap_or(f64::NAN)
    }

    #[inline]
    pub(super) fn median(&mut self, step: Step, count: usize) -> f64 {
        if step.previous.is_none() {
            self.median = Median::default();
        }
        self.median.next(step.value, count)
    }

    #[inline]
    pub(super) fn delay(&mut self, step: Step, seconds: f64) -> f64 {
        if step.follows_jump {
            self.delay = DelayLine::default();
        } else if step.follows_silence {
            let last_lasted = step.period.min(step.seconds / 2.0);
            self.delay.add(self.clock + last_lasted, f64::NAN);
        }
        self.clock += step.seconds;
        self.delay.add(self.clock, step.value);
        self.delay
            .advance_to(self.clock - seconds + rounding(seconds))
    }

    /// It keeps its turns through a gap, and takes the shorter way across it.
    #[inline]
    pub(super) fn unwrapped(&mut self, angle: f64, period: f64) -> f64 {
        if angle.is_finite()
            && let Some(last) = self.angle.replace(angle)
            && (angle - last).abs() > period / 2.0
        {
            self.total -= ((angle - last) / period).round();
        }
        angle + self.total * period
    }
}
