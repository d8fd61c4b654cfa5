//! What the simulated sensors share.

use std::time::Duration;

use mads_core::Value;

/// A value with bell-shaped noise, to three decimals.
pub fn reading(value: f64, noise: f64) -> Value {
    let deviation: f64 = 2.0 * (fastrand::f64() + fastrand::f64() + fastrand::f64() - 1.5);
    Value::Float(((value + noise * deviation) * 1000.0).round() / 1000.0)
}

/// The samples of the period that ends at that time. `sample` gets the time of each.
pub fn batch(end: f64, period: Duration, hertz: f64, sample: impl Fn(f64) -> Value) -> Value {
    let count = (period.as_secs_f64() * hertz) as usize;
    let times = (0..count).rev().map(|earlier| end - earlier as f64 / hertz);
    Value::Array(times.map(sample).collect())
}
