//! The low-pass and the high-pass.

use std::f64::consts::{PI, SQRT_2};

use super::filter::Step;

/// Of the second order, as a state-variable filter. Unlike a biquad's, its state keeps its meaning
/// when the sample rate changes.
#[derive(Clone, Debug, Default)]
pub(super) struct Butterworth {
    low: f64,
    band: f64,
    high: f64,
    /// The step that it is designed for, and the two numbers that follow from that.
    seconds: f64,
    gain: f64,
    damping: f64,
    pub is_too_fast: bool,
}

impl Butterworth {
    /// The low and the high part after a value has held for that long.
    pub(super) fn while_held(&self, value: f64, seconds: f64, hertz: f64) -> [f64; 2] {
        let [low, band] = self.after_hold(value, seconds, hertz);
        [low, value - low - SQRT_2 * band]
    }

    /// The low and the band part, from the filter's exact response to a step.
    #[cold]
    fn after_hold(&self, value: f64, seconds: f64, hertz: f64) -> [f64; 2] {
        let angle = SQRT_2 * PI * hertz * seconds;
        let decay = (-angle).exp();
        let (sin, cos) = angle.sin_cos();
        let error = self.low - value;
        [
            value + decay * (error * (cos + sin) + SQRT_2 * self.band * sin),
            decay * (self.band * (cos - sin) - SQRT_2 * error * sin),
        ]
    }

    /// Gives the low and the high part. After a gap it starts as if the value had always been there.
    #[inline(always)]
    pub(super) fn next(&mut self, step: Step, hertz: f64) -> [f64; 2] {
        if step.was_held
            && let Some(previous) = step.previous
        {
            [self.low, self.band] = self.after_hold(previous, step.seconds, hertz);
            self.high = step.value - self.low - SQRT_2 * self.band;
            return [self.low, self.high];
        }
        if step.previous.is_none() || hertz * step.seconds >= 0.5 || !self.low.is_finite() {
            self.low = step.value;
            self.band = 0.0;
            self.high = 0.0;
            if step.previous.is_some() && step.period.is_finite() && hertz * step.period >= 0.5 {
                self.is_too_fast = true;
                return [f64::NAN; 2];
            }
            return [step.value, 0.0];
        }
        if step.seconds != self.seconds || self.damping == 0.0 {
            self.seconds = step.seconds;
            self.gain = (PI * hertz * step.seconds).tan();
            self.damping = 1.0 / (1.0 + SQRT_2 * self.gain + self.gain * self.gain);
            self.is_too_fast = false;
        }
        // Both integrators go by trapezoids, which is the bilinear transform.
        let band = self.band + self.gain * self.high;
        let low = self.low + self.gain * self.band;
        self.high = (step.value - low - (SQRT_2 + self.gain) * band) * self.damping;
        self.band = band + self.gain * self.high;
        self.low = low + self.gain * self.band;
        [self.low, self.high]
    }
}
