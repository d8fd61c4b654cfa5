//! What the simulated sensors share.

use mads_core::Value;

/// A value with bell-shaped noise, to three decimals.
pub fn reading(value: f64, noise: f64) -> Value {
    let deviation: f64 = 2.0 * (fastrand::f64() + fastrand::f64() + fastrand::f64() - 1.5);
    Value::Float(((value + noise * deviation) * 1000.0).round() / 1000.0)
}
