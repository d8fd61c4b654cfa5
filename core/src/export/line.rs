//! From a plotted line to the rows of a table.

use std::io;
use std::ops::RangeInclusive;

use super::Table;
use crate::Value;
use crate::series::{Line, Point};
use crate::signal::Signal;

/// Writes the points that a line has in a span, while `goes_on` says so of the share that is done.
/// `shift` is added to their times.
pub fn write_line(
    table: &mut Table,
    name: &str,
    signal: &Signal,
    line: &Line,
    span: RangeInclusive<f64>,
    shift: f64,
    goes_on: impl Fn(f64) -> bool,
) -> io::Result<()> {
    let line = line.complete();
    let mut latest = f64::NAN;
    let count = line.count(&span) as f64;
    for (_, point) in line
        .points(span)
        .enumerate()
        .take_while(|(index, _)| goes_on(*index as f64 / count))
    {
        let value = value_of(signal, &line, point, &mut latest);
        table.row_in(
            name,
            &signal.calibration.unit,
            Some(point.time + shift),
            &value,
        )?;
    }
    if line.is_damaged() {
        Err(io::Error::other(
            "the recording's index was damaged, and is being built again",
        ))
    } else {
        Ok(())
    }
}

/// `latest` is the time of the point before.
fn value_of(signal: &Signal, line: &Line, point: Point, latest: &mut f64) -> Value {
    // The gap that marks a clock's jump has the time of the point before it.
    let is_repeat = std::mem::replace(latest, point.time) == point.time;
    if !point.value.is_nan() {
        return signal.value_of(point);
    }
    match line.states().at(point.time) {
        Some(text) if !is_repeat => Value::from(&**text),
        _ => Value::Null,
    }
}
