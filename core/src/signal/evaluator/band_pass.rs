//! The band-pass.

use std::f64::consts::{FRAC_1_SQRT_2, PI, TAU};

use realfft::num_complex::Complex64;

use super::filter::Step;

/// After this many time constants, a mode is within a millionth of its end.
const SETTLING_CONSTANTS: f64 = 14.0;

/// A Butterworth filter with two poles for each edge, as a sum of modes. Each is a high-pass of the
/// first order with a complex pole. Their state keeps its meaning when the sample rate changes, and
/// what they do while a value holds is known exactly.
#[derive(Clone, Debug, Default)]
pub(super) struct BandPass {
    states: [Complex64; 2],
    /// The step that `sections` are designed for.
    seconds: Option<f64>,
    sections: [Section; 2],
    pub is_too_fast: bool,
}

/// One of a pair of conjugate poles, and its share of the result.
#[derive(Clone, Copy)]
struct Mode {
    pole: Complex64,
    weight: Complex64,
}

/// A mode after the bilinear transform.
#[derive(Clone, Copy, Debug, Default)]
struct Section {
    feedback: Complex64,
    gain: Complex64,
    weight: Complex64,
}

impl BandPass {
    /// The result after the last value has held for that long, and the age from which it stays 0.
    pub(super) fn while_held(&self, seconds: f64, band: [f64; 2]) -> (f64, f64) {
        let modes = modes(band.map(|hertz| TAU * hertz));
        let slowest = modes[0].pole.re.max(modes[1].pole.re);
        let states = self.after_hold(&modes, seconds);
        let result = sum(states, modes.map(|it| it.weight));
        (result, -SETTLING_CONSTANTS / slowest)
    }

    /// After a gap it starts as if the value had always been there.
    #[inline]
    pub(super) fn next(&mut self, step: Step, band: [f64; 2]) -> f64 {
        let change = step.value - step.previous.unwrap_or(f64::NAN);
        if !change.is_finite() || !self.states.iter().all(|it| it.is_finite()) {
            self.states = Default::default();
            return 0.0;
        }
        if step.was_held {
            let modes = modes(band.map(|hertz| TAU * hertz));
            self.states = self.after_hold(&modes, step.seconds).map(|it| it + change);
            return sum(self.states, modes.map(|it| it.weight));
        }
        let [_, high] = band;
        if high * step.seconds >= 0.5 {
            self.states = Default::default();
            self.is_too_fast = step.period.is_finite() && high * step.period >= 0.5;
            return if self.is_too_fast { f64::NAN } else { 0.0 };
        }
        if self.seconds != Some(step.seconds) {
            self.design(step.seconds, band);
        }
        for (state, section) in self.states.iter_mut().zip(&self.sections) {
            *state = section.feedback * *state + section.gain * change;
        }
        self.is_too_fast = false;
        sum(self.states, self.sections.map(|it| it.weight))
    }

    fn after_hold(&self, modes: &[Mode; 2], seconds: f64) -> [Complex64; 2] {
        [0, 1].map(|at| self.states[at] * (modes[at].pole * seconds).exp())
    }

    fn design(&mut self, seconds: f64, band: [f64; 2]) {
        self.seconds = Some(seconds);
        let half_step = seconds / 2.0;
        let warped = band.map(|hertz| {
            if seconds > 0.0 {
                (PI * hertz * seconds).tan() / half_step
            } else {
                TAU * hertz
            }
        });
        self.sections = modes(warped).map(|Mode { pole, weight }| {
            let gain = (1.0 - pole * half_step).inv();
            Section {
                feedback: (1.0 + pole * half_step) * gain,
                gain,
                weight,
            }
        });
    }
}

/// For a band between these angular frequencies.
fn modes([low, high]: [f64; 2]) -> [Mode; 2] {
    let width = high - low;
    // One pole of the low-pass prototype becomes the two roots of a quadratic equation.
    let half_sum = Complex64::new(-FRAC_1_SQRT_2, FRAC_1_SQRT_2) * (width / 2.0);
    let fast = half_sum - (half_sum * half_sum - low * high).sqrt();
    let slow = low * high / fast;
    [[fast, slow], [slow, fast]].map(|[pole, other]| {
        let distances = (pole - pole.conj()) * (pole - other) * (pole - other.conj());
        Mode {
            pole,
            weight: width * width * pole / distances,
        }
    })
}

/// The conjugate modes double the real part.
#[inline]
fn sum(states: [Complex64; 2], weights: [Complex64; 2]) -> f64 {
    2.0 * (states[0] * weights[0] + states[1] * weights[1]).re
}
