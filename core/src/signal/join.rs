//! The values that one series has at the times of another.

use super::Signal;
use super::program::Column;
use crate::series::{Curve, Run};

/// Past this many of its points for each time, a line is searched rather than read through.
const DENSE: usize = 16;

/// The times of a formula's first input.
pub(super) struct Times<'a> {
    pub run: &'a Run,
    /// Where `points` begin in that run.
    pub start: usize,
    pub points: &'a [[f64; 2]],
}

impl Times<'_> {
    /// The first input's own values.
    pub(super) fn column(&self, signal: &Signal, curve: &Curve) -> Column {
        self.finish(
            self.points.iter().map(|&[_, value]| value).collect(),
            signal,
            curve,
        )
    }

    /// The latest value at or before each time. A series that `is_in_step` comes from the same
    /// messages, so samples that share a time are paired in order, and so are runs.
    pub(super) fn column_of(&self, signal: &Signal, curve: &Curve, is_in_step: bool) -> Column {
        let (line, mut numbers) = (curve.line(), Vec::with_capacity(self.points.len()));
        let twin = line
            .runs()
            .iter()
            .rfind(|run| is_in_step && run.number == self.run.number);
        while let rest @ [[time, _], ..] = &self.points[numbers.len()..] {
            let run = twin.or_else(|| line.run_at(*time));
            // Another run may take over where this one ends, or where it begins.
            let edges = line
                .runs()
                .iter()
                .filter_map(Run::span)
                .flat_map(|it| [*it.start(), it.end().next_up()]);
            let edge = edges
                .filter(|edge| twin.is_none() && edge > time)
                .fold(f64::INFINITY, f64::min);
            let rest = &rest[..rest.partition_point(|[time, _]| *time < edge)];
            match run {
                Some(run) => {
                    let earlier =
                        self.start + numbers.len() - self.run.partition_point(|it| it < *time);
                    look_up(run, rest, twin.map(|_| earlier), &mut numbers);
                }
                None => numbers.extend(rest.iter().map(|_| f64::NAN)),
            }
        }
        self.finish(numbers, signal, curve)
    }

    fn finish(&self, mut numbers: Vec<f64>, signal: &Signal, curve: &Curve) -> Column {
        numbers
            .iter_mut()
            .for_each(|value| *value = signal.apply(*value));
        let rows = self
            .points
            .iter()
            .zip(&numbers)
            .take_while(|_| !curve.states().is_empty());
        let texts = rows
            .map(|([time, _], value)| curve.states().at(*time).filter(|_| value.is_nan()).cloned());
        Column {
            texts: texts.collect(),
            numbers,
        }
    }
}

/// `earlier` is how many samples before these share the first one's time, if those are paired.
fn look_up(run: &Run, points: &[[f64; 2]], earlier: Option<usize>, values: &mut Vec<f64>) {
    let inside = run.within(&(points[0][0]..=points[points.len() - 1][0]));
    if inside.len() > DENSE * points.len() {
        let at = |time: f64| run.get(run.partition_point(|it| it <= time).checked_sub(1)?);
        return values.extend(
            points
                .iter()
                .map(|&[time, _]| at(time).map_or(f64::NAN, |it| it.value)),
        );
    }
    let others = run.read(inside.start.saturating_sub(1)..inside.end);
    let (mut next, mut value) = (0, f64::NAN);
    let mut take = |time: f64| {
        while let Some(&[at, other]) = others.get(next).filter(|[at, _]| *at <= time) {
            (next, value) = (next + 1, other);
            if at == time && earlier.is_some() {
                break;
            }
        }
        value
    };
    (0..earlier.unwrap_or(0)).for_each(|_| _ = take(points[0][0]));
    values.extend(points.iter().map(|&[time, _]| take(time)));
}
