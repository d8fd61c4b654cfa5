//! A press that makes two strokes a second. One in a thousand meets a chip of metal.

use std::f64::consts::PI;
use std::time::Duration;

use mads_core::Value;

use super::agent::Behaviour;
use super::sensing::{batch, reading};

const SAMPLE_RATE_HZ: f64 = 500.0;
const STROKE_SECONDS: f64 = 0.5;
const PEAK_KN: f64 = 40.0;
const STROKES_PER_BAD_ONE: u64 = 1000;
/// It comes early, so that nobody has to wait for it.
const FIRST_BAD_STROKE: u64 = 24;

#[derive(Default)]
pub struct Press {
    started_at: Option<f64>,
}

impl Behaviour for Press {
    fn produce(&mut self, seconds: f64, period: Duration) -> Value {
        let start = *self
            .started_at
            .get_or_insert(seconds - period.as_secs_f64());
        let sample = |time: f64| reading(force(time - start), 0.15);
        Value::object([
            ("sample_rate", SAMPLE_RATE_HZ.into()),
            ("force", batch(seconds, period, SAMPLE_RATE_HZ, sample)),
        ])
    }
}

/// In kilonewtons, that many seconds after the start.
fn force(seconds: f64) -> f64 {
    let strokes = seconds / STROKE_SECONDS;
    let pulse = |from: f64, to: f64| {
        let share = ((strokes.fract() - from) / (to - from)).clamp(0.0, 1.0);
        (PI * share).sin().powi(2)
    };
    let usual = PEAK_KN * pulse(0.1, 0.7);
    if strokes as u64 % STROKES_PER_BAD_ONE == FIRST_BAD_STROKE {
        // The chip hardly raises the peak, so a plot against time does not give it away.
        usual + 0.3 * PEAK_KN * pulse(0.46, 0.62)
    } else {
        usual
    }
}
