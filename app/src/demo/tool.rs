//! A tool that polishes a dome: it spirals in and out, and stays square to the surface.

use std::f64::consts::TAU;
use std::time::Duration;

use mads_core::Value;

use super::agent::Behaviour;

const DOME_RADIUS_MM: f64 = 80.0;
const SECONDS_PER_TURN: f64 = 2.5;
const SECONDS_IN_AND_OUT: f64 = 20.0;

pub struct Tool;

impl Behaviour for Tool {
    fn produce(&mut self, seconds: f64, _period: Duration) -> Value {
        let phase = |period: f64| TAU * (seconds / period).fract();
        let (north, east) = phase(SECONDS_PER_TURN).sin_cos();
        let tilt: f64 = 0.65 + 0.4 * phase(SECONDS_IN_AND_OUT).sin();
        let direction = [east * tilt.sin(), north * tilt.sin(), tilt.cos()];
        let position = direction.map(|part| rounded(DOME_RADIUS_MM * part));
        let (sine, cosine) = (tilt / 2.0).sin_cos();
        let orientation = Value::object([
            ("w", rounded(cosine)),
            ("x", rounded(-north * sine)),
            ("y", rounded(east * sine)),
            ("z", rounded(0.0)),
        ]);
        let pose = Value::object([
            ("position", Value::Array(position.into())),
            ("orientation", orientation),
        ]);
        Value::object([("pose", pose)])
    }
}

fn rounded(value: f64) -> Value {
    Value::Float((value * 1e4).round() / 1e4)
}
