//! Lines that are worked out from another.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::run::Run;
use super::{Line, Point};

/// What is done to a line before it is drawn. Nothing is carried across a gap or a clock's jump.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    /// The values as they were sent.
    #[default]
    None,
    /// The change per second since the point before.
    Derivative,
    /// The mean of this many points, up to [`Filter::MAX_AVERAGED`].
    Average(usize),
}

impl Filter {
    /// The longest moving average.
    pub const MAX_AVERAGED: usize = 10_000;

    pub(super) fn of_line(self, line: &Line) -> Line {
        const AT_A_TIME: usize = 1 << 18;
        let mut filtered = Line::default();
        for run in &line.runs {
            filtered.begin_run();
            for start in (0..run.len()).step_by(AT_A_TIME) {
                filtered.replace_last(0, &self.of(run, start..run.len().min(start + AT_A_TIME)));
            }
        }
        filtered
    }

    /// One point for each of those positions.
    pub(super) fn of(self, run: &Run, positions: Range<usize>) -> Vec<Point> {
        match self {
            Self::None => run.range(positions).collect(),
            Self::Derivative => slopes(run, positions),
            Self::Average(count) => averages(run, positions, count.clamp(1, Self::MAX_AVERAGED)),
        }
    }
}

fn slopes(run: &Run, positions: Range<usize>) -> Vec<Point> {
    let mut previous = positions.start.checked_sub(1).and_then(|at| run.get(at));
    let slope = |point: Point| {
        let slope = previous
            .replace(point)
            .map(|before| (point.value - before.value) / (point.time - before.time));
        Point::new(
            point.time,
            slope.filter(|slope| slope.is_finite()).unwrap_or(f64::NAN),
        )
    };
    run.range(positions).map(slope).collect()
}

/// One huge value would ruin a running sum's precision for good. So the points are cut into
/// windows, and each mean adds a suffix sum of the previous window to a prefix sum of its own.
fn averages(run: &Run, positions: Range<usize>, count: usize) -> Vec<Point> {
    let first = positions.start.saturating_sub(count - 1);
    let points: Vec<Point> = run.range(first..positions.end).collect();
    let mut averages: Vec<Point> = Vec::with_capacity(points.len());
    for unbroken in points.chunk_by(|a, b| !a.value.is_nan() && !b.value.is_nan()) {
        let mut ends: Vec<f64> = Vec::new();
        for window in unbroken.chunks(count) {
            let mut beginning: f64 = 0.0;
            for (index, point) in window.iter().enumerate() {
                beginning += point.value;
                let mean = match ends.get(index + 1) {
                    Some(end) => (end + beginning) / count as f64,
                    None => beginning / (index + 1) as f64,
                };
                averages.push(Point::new(point.time, mean));
            }
            ends.clear();
            ends.extend(window.iter().rev().scan(0.0, |sum: &mut f64, point| {
                *sum += point.value;
                Some(*sum)
            }));
            ends.reverse();
        }
    }
    averages.split_off(positions.start - first)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(filter: Filter, values: &[f64], expected: &str) {
        let line = Line::from_iter(
            (0..)
                .zip(values)
                .map(|(n, &value)| [f64::from(n) / 2.0, value]),
        );
        let whole: Vec<f64> = filter
            .of_line(&line)
            .points(0.0..=99.0)
            .map(|p| p.value)
            .collect();
        assert_eq!(format!("{whole:?}"), expected);
        let one_by_one = (0..values.len()).map(|at| filter.of(&line.runs[0], at..at + 1)[0].value);
        assert_eq!(format!("{:?}", Vec::from_iter(one_by_one)), expected);
    }

    #[test]
    fn filters_start_again_after_a_gap_and_recover_from_a_huge_value() {
        let values = [1.0, 3.0, 8.0, 1.0, f64::NAN, 4.0, 6.0];
        check(
            Filter::Derivative,
            &values,
            "[NaN, 4.0, 10.0, -14.0, NaN, NaN, 4.0]",
        );
        check(
            Filter::Average(3),
            &values,
            "[1.0, 2.0, 4.0, 4.0, NaN, 4.0, 5.0]",
        );
        check(
            Filter::Average(2),
            &[2e30, 1.0, 2.0, 4.0],
            "[2e30, 1e30, 1.5, 3.0]",
        );
    }
}
