//! What the simulated agents measure: a motor on a test rig, in a heated cabinet.

use std::f64::consts::TAU;
use std::time::Duration;

use mads_core::Value;
use mads_core::topic::METADATA;

use super::agent::Behaviour;
use super::tool::Tool;

const SAMPLE_RATE_HZ: f64 = 1000.0;
const SECONDS_BETWEEN_SPIKES: f64 = 7.0;

/// Each agent under the name of its section.
pub fn agents() -> [(&'static str, Box<dyn Behaviour>); 7] {
    [
        ("sensor", Box::new(Thermometer { bias: 0.0 })),
        ("sensor_backup", Box::new(Thermometer { bias: -1.8 })),
        ("imu", Box::new(Imu)),
        ("vibration", Box::new(Accelerometer)),
        ("tool", Box::new(Tool)),
        ("thermostat", Box::<Thermostat>::default()),
        ("logger", Box::<Logger>::default()),
    ]
}

struct Thermometer {
    bias: f64,
}

impl Behaviour for Thermometer {
    fn produce(&mut self, seconds: f64, _period: Duration) -> Value {
        let swing: f64 = 1.2 * wave(seconds, 1.0 / 45.0) + 0.15 * wave(seconds, 1.0 / 7.0);
        Value::object([
            ("temperature", reading(24.0 + self.bias + swing, 0.015)),
            ("humidity", reading(46.0 - 2.5 * swing, 0.1)),
        ])
    }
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
        let count = (period.as_secs_f64() * SAMPLE_RATE_HZ) as usize;
        let sample = |earlier: usize| {
            let time = seconds - earlier as f64 / SAMPLE_RATE_HZ;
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
            (
                "samples",
                Value::Array((0..count).rev().map(sample).collect()),
            ),
        ])
    }
}

/// Subscribes to `sensor`, and so also hears the badly calibrated `sensor_backup`.
#[derive(Default)]
struct Thermostat {
    temperature: Option<f64>,
}

impl Behaviour for Thermostat {
    fn produce(&mut self, _seconds: f64, _period: Duration) -> Value {
        Value::object([
            (
                "heating",
                Value::Bool(self.temperature.is_some_and(|celsius| celsius < 24.0)),
            ),
            (
                "measured",
                self.temperature.map_or(Value::Null, Value::Float),
            ),
        ])
    }

    fn consume(&mut self, _topic: &[u8], payload: &Value) {
        self.temperature = payload
            .get("temperature")
            .and_then(Value::as_point)
            .or(self.temperature);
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

/// A value with bell-shaped noise, to three decimals.
fn reading(value: f64, noise: f64) -> Value {
    let deviation: f64 = 2.0 * (fastrand::f64() + fastrand::f64() + fastrand::f64() - 1.5);
    Value::Float(((value + noise * deviation) * 1000.0).round() / 1000.0)
}
