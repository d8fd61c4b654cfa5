//! Where the values of a span lie: one signal's in bins, and two signals' against each other.

use std::collections::HashMap;
use std::iter::Peekable;
use std::ops::RangeInclusive;

use super::Signal;
use crate::Cancel;
use crate::series::{Continuity, Line, Point};

/// A longer path is given as the places that it has visited.
const LONGEST_PATH: usize = 1 << 15;
const CELLS: f64 = 256.0;
const POINTS_BETWEEN_LOOKS: usize = 1 << 16;

/// Two signals against each other.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path {
    /// A NaN is a gap.
    pub points: Vec<[f64; 2]>,
    /// Of each point.
    pub times: Vec<f64>,
    /// The points are samples from each part of the plane that has any, and are not to be joined.
    pub is_scatter: bool,
}

/// One axis of a path.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Coordinate<'a> {
    pub line: &'a Line,
    pub signal: &'a Signal,
    pub continuity: Continuity,
}

/// A point of a path, after its time.
type Timed = (f64, [f64; 2]);

/// Goes through one axis's points.
struct Walk<I: Iterator<Item = Point>> {
    points: Peekable<I>,
    continuity: Continuity,
    held: Option<Point>,
    /// The first point after the span.
    beyond: Option<Point>,
    /// The time of the path's last point.
    end: f64,
}

/// How many of the values fall in each of `bins` equal parts of `range`.
pub fn histogram(
    line: &Line,
    signal: &Signal,
    span: &RangeInclusive<f64>,
    range: RangeInclusive<f64>,
    bins: usize,
    cancel: &Cancel,
) -> Vec<u64> {
    let mut counts: Vec<u64> = vec![0; bins.max(1)];
    let last = counts.len() - 1;
    for point in quantities(line, signal, span, cancel).filter(|it| range.contains(&it.value)) {
        counts[(((point.value - range.start()) / (range.end() - range.start()) * bins as f64)
            as usize)
            .min(last)] += 1;
    }
    counts
}

/// At each point of either, the other holds its last value, but not into a gap. Points of one time
/// are paired in order.
pub fn path(axes: [Coordinate<'_>; 2], span: &RangeInclusive<f64>, cancel: &Cancel) -> Path {
    let lasts = axes.iter().filter_map(|it| it.line.at(*span.end()));
    let end = lasts.map(|it| it.time).fold(f64::NEG_INFINITY, f64::max);
    let mut walks = axes.map(|axis| {
        let scaled = |point: Point| Point::new(point.time, axis.signal.apply(point.value));
        Walk {
            points: quantities(axis.line, axis.signal, span, cancel).peekable(),
            continuity: axis.continuity,
            held: axis.line.at(span.start().next_down()).map(scaled),
            beyond: axis.line.after(*span.end()),
            end,
        }
    });
    let steps = std::iter::from_fn(|| {
        let nexts = walks.iter_mut().filter_map(|it| it.points.peek());
        let time = nexts.map(|it| it.time).reduce(f64::min)?;
        let is_broken = walks.iter_mut().any(|it| !it.goes_on());
        let pair = walks.each_mut().map(|it| it.value_at(time));
        let gap = is_broken.then_some((time, [f64::NAN; 2]));
        Some(gap.into_iter().chain([(time, pair)]))
    });
    let pairs = steps.flatten();
    if axes.iter().all(|it| it.line.count(span) <= LONGEST_PATH) {
        // A value whose partner is missing must not stretch its axis.
        let blanked = |(time, pair): Timed| {
            if pair.iter().any(|it| it.is_nan()) {
                (time, [f64::NAN; 2])
            } else {
                (time, pair)
            }
        };
        let is_gap = |(_, [x, _]): &Timed| x.is_nan();
        let mut timed = Vec::from_iter(pairs.map(blanked).skip_while(is_gap));
        timed.dedup_by(|a, b| is_gap(a) && is_gap(b));
        let (times, points) = timed.into_iter().unzip();
        return Path {
            points,
            times,
            is_scatter: false,
        };
    }
    let [across, up] = axes.map(|axis| {
        axis.line.statistics(span.clone()).map_or(1.0, |it| {
            ((it.max - it.min) * axis.signal.calibration.scale.abs() / CELLS).max(f64::MIN_POSITIVE)
        })
    });
    let mut cells: HashMap<[i64; 2], Timed, foldhash::fast::FixedState> = HashMap::default();
    for (time, [x, y]) in pairs.filter(|(_, [x, y])| !x.is_nan() && !y.is_nan()) {
        cells
            .entry([(x / across).floor() as i64, (y / up).floor() as i64])
            .or_insert((time, [x, y]));
    }
    let (times, points) = cells.into_values().unzip();
    Path {
        points,
        times,
        is_scatter: true,
    }
}

impl<I: Iterator<Item = Point>> Walk<I> {
    /// Whether the value that it holds lasts beyond its own time.
    fn goes_on(&mut self) -> bool {
        let next = self.points.peek().copied().or(self.beyond);
        self.held.is_some_and(|held| match next {
            Some(next) => self.continuity.joins(held, next),
            None => !self.continuity.has_ended(held, self.end),
        })
    }

    fn value_at(&mut self, time: f64) -> f64 {
        self.held = self.points.next_if(|it| it.time <= time).or(self.held);
        let goes_on = self.goes_on();
        match self.held {
            Some(held) if held.time == time || goes_on => held.value,
            _ => f64::NAN,
        }
    }
}

fn quantities(
    line: &Line,
    signal: &Signal,
    span: &RangeInclusive<f64>,
    cancel: &Cancel,
) -> impl Iterator<Item = Point> {
    let wanted = line
        .points(span.clone())
        .enumerate()
        .take_while(|(index, _)| index % POINTS_BETWEEN_LOOKS != 0 || !cancel.is_cancelled());
    wanted.map(|(_, point)| Point::new(point.time, signal.apply(point.value)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::series::ALL_TIME;
    use crate::signal::SeriesKey;

    fn signal() -> Signal {
        SeriesKey::field("s".into(), "t:".parse().unwrap()).into()
    }

    #[test]
    fn a_histogram_counts_the_whole_span_and_no_gap() {
        let values = [0.0, 0.4, 0.5, 1.0, f64::NAN];
        let line = Line::from_iter((0..100_000).map(|n| [n as f64, values[n % 5]]));
        assert_eq!(
            histogram(
                &line,
                &signal(),
                &ALL_TIME,
                0.0..=1.0,
                2,
                &Cancel::default()
            ),
            [40_000, 40_000]
        );
    }

    fn path_of(x: &Line, y: &Line, is_stepped: bool) -> Path {
        let signal = signal();
        let axes = [x, y].map(|line| Coordinate {
            line,
            signal: &signal,
            continuity: Continuity {
                is_stepped,
                ..Continuity::default()
            },
        });
        path(axes, &ALL_TIME, &Cancel::default())
    }

    #[test]
    fn a_path_breaks_where_either_line_has_a_gap() {
        let ramp = |seconds: &[u8]| Line::from_iter(seconds.iter().map(|&it| [it.into(); 2]));
        let shown =
            |path: Path| format!("{:?}", Vec::from_iter(path.points.iter().map(|it| it[0])));
        let whole = ramp(&[0, 1, 2, 3, 4, 5, 6]);
        let outage = ramp(&[0, 1, 5, 6]);
        let marked = Line::from_iter([
            [0.0, 0.0],
            [1.0, 1.0],
            [3.0, f64::NAN],
            [5.0, 5.0],
            [6.0; 2],
        ]);
        for (x, y) in [(&whole, &outage), (&outage, &outage), (&whole, &marked)] {
            assert_eq!(shown(path_of(x, y, false)), "[0.0, 1.0, NaN, 5.0, 6.0]");
        }
        assert_eq!(
            shown(path_of(&whole, &ramp(&[0, 1]), false)),
            "[0.0, 1.0, NaN]"
        );
        assert_eq!(path_of(&whole, &outage, true).points[4], [4.0, 1.0]);
    }

    #[test]
    fn a_path_pairs_points_of_one_time_in_order() {
        let x = Line::from_iter([[0.0, 1.0], [0.0, 2.0], [2.0, 3.0]]);
        let y = Line::from_iter([[0.0, 5.0], [0.0, 6.0], [1.0, 7.0]]);
        let found = path_of(&x, &y, false);
        assert_eq!(
            found.points,
            [[1.0, 5.0], [2.0, 6.0], [2.0, 7.0], [3.0, 7.0]]
        );
        assert_eq!(found.times, [0.0, 0.0, 1.0, 2.0]);
    }

    #[test]
    fn a_long_path_keeps_its_one_early_excursion() {
        let line = Line::from_iter(
            (0..100_000).map(|n| [f64::from(n), if n == 3 { 9.0 } else { f64::from(n % 2) }]),
        );
        let found = path_of(&line, &line, false);
        assert!(found.is_scatter && found.points.len() == 3 && found.points.contains(&[9.0, 9.0]));
    }
}
