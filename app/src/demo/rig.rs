//! What the simulated agents measure: a motor on a test rig, in a heated cabinet.

use std::f64::consts::TAU;
use std::time::Duration;

use mads_core::Value;
use mads_core::topic::METADATA;

use super::agent::Behaviour;
use super::cabinet::Cabinet;
use super::press::Press;
use super::sensing::{batch, reading};
use super::tool::Tool;

const SAMPLE_RATE_HZ: f64 = 1000.0;
const SECONDS_BETWEEN_SPIKES: f64 = 7.0;

/// Each agent under the name of its section.
pub fn agents() -> [(&'static str, Box<dyn Behaviour>); 8] {
    let cabinet = Cabinet::default();
    [
        ("sensor", Box::new(cabinet.thermometer(0.0))),
        ("sensor_backup", Box::new(cabinet.thermometer(-1.8))),
        ("imu", Box::new(Imu)),
        ("vibration", Box::new(Accelerometer)),
        ("tool", Box::new(Tool)),
        ("press", Box::<Press>::default()),
        ("thermostat", Box::new(cabinet.thermostat())),
        ("logger", Box::<Logger>::default()),
    ]
}

struct Imu;

impl Behaviour for Imu {
    fn produce(&mut self, seconds: f64, _period: Duration) -> Value {
        let axes = |values: [f64; 3], noise: f64| {
            Value::object(
                ["x", "y", "z"]
                    .into_iter()
                    .zip(values.map(|value| reading(value, noise))),
            )
        };
        let roll: f64 = 0.22 * wave(seconds, 0.31) + 0.05 * wave(seconds, 1.1);
        let pitch: f64 = 0.14 * wave(seconds, 0.17);
        let gravity = [
            -pitch.sin(),
            roll.sin() * pitch.cos(),
            roll.cos() * pitch.cos(),
        ];
        let turning: [f64; 3] = [
            0.43 * wave(seconds + 0.81, 0.31),
            0.15 * wave(seconds + 1.47, 0.17),
            0.0,
        ];
        Value::object([
            ("accel", axes(gravity.map(|part| 9.81 * part), 0.03)),
            ("gyro", axes(turning, 0.004)),
        ])
    }
}

struct Accelerometer;

impl Behaviour for Accelerometer {
    fn produce(&mut self, seconds: f64, period: Duration) -> Value {
        let sample = |time: f64| {
            let load: f64 = 0.5 + 0.2 * wave(time, 0.23);
            let is_spike = fastrand::f64() < 1.0 / (SECONDS_BETWEEN_SPIKES * SAMPLE_RATE_HZ);
            let spike: f64 = if is_spike { 2.0 + fastrand::f64() } else { 0.0 };
            reading(
                load * (wave(time, 49.0) + 0.3 * wave(time, 147.0)) + spike,
                0.04,
            )
        };
        Value::object([
            ("sample_rate", SAMPLE_RATE_HZ.into()),
            ("samples", batch(seconds, period, SAMPLE_RATE_HZ, sample)),
        ])
    }
}

/// Reports and obeys as MADS's logger does, but has no database.
#[derive(Default)]
struct Logger {
    is_paused: bool,
}

impl Behaviour for Logger {
    fn produce(&mut self, _seconds: f64, _period: Duration) -> Value {
        Value::object([("logger_paused", Value::Bool(self.is_paused))])
    }

    fn consume(&mut self, topic: &[u8], payload: &Value) {
        if topic == METADATA.as_bytes() {
            self.is_paused = payload
                .get("pause")
                .and_then(Value::as_bool)
                .unwrap_or(self.is_paused);
        }
    }
}

fn wave(seconds: f64, hertz: f64) -> f64 {
    (TAU * (seconds * hertz).fract()).sin()
}
