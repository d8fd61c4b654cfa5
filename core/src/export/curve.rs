//! From a plotted curve to the rows of a table.

use std::io;
use std::ops::RangeInclusive;

use super::Table;
use crate::Value;
use crate::series::{Curve, Point};
use crate::signal::Signal;

/// Writes the points that a curve has in a span, while `goes_on` says so of the share that is done.
/// `shift` is added to their times.
pub fn write_curve(
    table: &mut Table,
    name: &str,
    signal: &Signal,
    curve: &Curve,
    span: RangeInclusive<f64>,
    shift: f64,
    goes_on: impl Fn(f64) -> bool,
) -> io::Result<()> {
    let (curve, mut latest) = (curve.complete(), f64::NAN);
    let count = curve.line().count(&span) as f64;
    for (_, point) in curve
        .line()
        .points(span)
        .enumerate()
        .take_while(|(index, _)| goes_on(*index as f64 / count))
    {
        let value = value_of(signal, &curve, point, &mut latest);
        table.row_in(name, &signal.unit, Some(point.time + shift), &value)?;
    }
    match curve.line().is_damaged() {
        true => Err(io::Error::other(
            "the recording's index was damaged, and is being built again",
        )),
        false => Ok(()),
    }
}

/// `latest` is the time of the point before.
fn value_of(signal: &Signal, curve: &Curve, point: Point, latest: &mut f64) -> Value {
    // The gap that marks a clock's jump has the time of the point before it.
    let is_repeat = std::mem::replace(latest, point.time) == point.time;
    match point.value.is_nan() {
        true => curve
            .states()
            .at(point.time)
            .filter(|_| !is_repeat)
            .map_or(Value::Null, |text| Value::from(&**text)),
        false => signal.value_of(point),
    }
}
