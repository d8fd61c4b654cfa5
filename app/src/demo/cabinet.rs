//! A heated cabinet, with its thermometers and its thermostat.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use mads_core::Value;

use super::agent::Behaviour;
use super::sensing::reading;

const FIRST_CELSIUS: f64 = 24.0;

/// Where the temperature would settle with the heater off, and on.
const COLD_CELSIUS: f64 = 14.0;
const HOT_CELSIUS: f64 = 40.0;

const TIME_CONSTANT_SECONDS: f64 = 20.0;

/// The air that the agents share.
#[derive(Clone, Default)]
pub struct Cabinet(Arc<Mutex<Air>>);

struct Air {
    celsius: f64,
    is_heated: bool,
    /// When it had that temperature.
    at: Option<f64>,
}

impl Default for Air {
    fn default() -> Self {
        Self {
            celsius: FIRST_CELSIUS,
            is_heated: false,
            at: None,
        }
    }
}

impl Air {
    fn advance_to(&mut self, seconds: f64) {
        let elapsed = self.at.replace(seconds).map_or(0.0, |it| seconds - it);
        let goal = if self.is_heated {
            HOT_CELSIUS
        } else {
            COLD_CELSIUS
        };
        self.celsius +=
            (goal - self.celsius) * (1.0 - (-elapsed.max(0.0) / TIME_CONSTANT_SECONDS).exp());
    }
}

impl Cabinet {
    /// It reads too high by `bias`.
    pub fn thermometer(&self, bias: f64) -> Thermometer {
        let cabinet = self.clone();
        Thermometer { cabinet, bias }
    }

    pub fn thermostat(&self) -> Thermostat {
        Thermostat {
            cabinet: self.clone(),
            measured: None,
            setpoint: FIRST_CELSIUS,
        }
    }

    fn air(&self) -> MutexGuard<'_, Air> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Thermometer {
    cabinet: Cabinet,
    bias: f64,
}

impl Behaviour for Thermometer {
    fn produce(&mut self, seconds: f64, _period: Duration) -> Value {
        let mut air = self.cabinet.air();
        air.advance_to(seconds);
        let humidity = 46.0 - 2.0 * (air.celsius - FIRST_CELSIUS);
        Value::object([
            ("temperature", reading(air.celsius + self.bias, 0.015)),
            ("humidity", reading(humidity, 0.1)),
        ])
    }
}

/// Subscribes to `sensor`, and so also hears the badly calibrated `sensor_backup`.
pub struct Thermostat {
    cabinet: Cabinet,
    measured: Option<f64>,
    setpoint: f64,
}

impl Behaviour for Thermostat {
    fn produce(&mut self, seconds: f64, _period: Duration) -> Value {
        let mut air = self.cabinet.air();
        air.advance_to(seconds);
        air.is_heated = self.measured.is_some_and(|celsius| celsius < self.setpoint);
        Value::object([
            ("heating", Value::Bool(air.is_heated)),
            ("measured", self.measured.map_or(Value::Null, Value::Float)),
            ("setpoint", self.setpoint.into()),
        ])
    }

    fn consume(&mut self, _topic: &[u8], payload: &Value) {
        let number = |key| payload.get(key).and_then(Value::as_point);
        self.measured = number("temperature").or(self.measured);
        self.setpoint = number("celsius").unwrap_or(self.setpoint);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_temperature_follows_the_set_point() {
        let cabinet = Cabinet::default();
        let mut thermometer = cabinet.thermometer(0.0);
        let mut thermostat = cabinet.thermostat();
        let mut seconds = 0.0;
        for wanted in [32.0, 18.0] {
            thermostat.consume(b"setpoint", &Value::object([("celsius", wanted.into())]));
            for _ in 0..120 {
                seconds += 0.5;
                thermostat.consume(b"sensor", &thermometer.produce(seconds, Duration::ZERO));
                thermostat.produce(seconds, Duration::ZERO);
            }
            assert!((cabinet.air().celsius - wanted).abs() < 1.0);
        }
    }
}
