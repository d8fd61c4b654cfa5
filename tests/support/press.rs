//! A recording of a press, whose figures are known.

use std::f64::consts::TAU;
use std::path::Path;

pub const START: f64 = 1_750_000_000.0;

/// By how many seconds `echo` follows `force`.
pub const ECHO_SECONDS: f64 = 0.13;

/// A stroke each second at 50 Hz, on the topic `press`: half a sine of `height`, from half past.
/// Each message has one second.
pub fn record(path: &Path, seconds: impl Iterator<Item = u32>, height: impl Fn(u32) -> f64) {
    let force = |time: f64| (-height(time as u32) * (TAU * time).sin()).max(0.0);
    let row = |sample: u32| {
        let time = f64::from(sample) / 50.0;
        let echo = force((time - ECHO_SECONDS).max(0.0));
        let stamp = START + time;
        format!(
            r#"{{"t":{stamp:.2},"force":{:.4},"echo":{echo:.4}}}"#,
            force(time)
        )
    };
    let message = |second: u32| {
        let rows = Vec::from_iter((50 * second..50 * (second + 1)).map(row)).join(",");
        let arrival = START + f64::from(second + 1);
        (arrival, "press", format!(r#"{{"d":[{rows}]}}"#))
    };
    super::write_bag(path, seconds.map(message));
}
