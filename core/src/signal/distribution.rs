//! Where the values of a span lie: one signal's in bins, and two signals' against each other.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use super::Signal;
use crate::Cancel;
use crate::series::{Line, Point};

/// A longer path is given as the places that it has visited.
const LONGEST_PATH: usize = 1 << 15;
const CELLS: f64 = 256.0;
const POINTS_BETWEEN_LOOKS: usize = 1 << 16;

/// Two signals against each other.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path {
    /// A NaN is a gap.
    pub points: Vec<[f64; 2]>,
    /// The points are samples from each part of the plane that has any, and are not to be joined.
    pub is_scatter: bool,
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

/// At each point of either, the other holds its last value. Points of one time are paired in order.
pub fn path(axes: [(&Line, &Signal); 2], span: &RangeInclusive<f64>, cancel: &Cancel) -> Path {
    let [mut x, mut y] =
        axes.map(|(line, signal)| quantities(line, signal, span, cancel).peekable());
    let mut held = axes.map(|(line, signal)| {
        line.at(span.start().next_down())
            .map_or(f64::NAN, |it| signal.apply(it.value))
    });
    let pairs = std::iter::from_fn(|| {
        let time = x
            .peek()
            .into_iter()
            .chain(y.peek())
            .map(|point| point.time)
            .reduce(f64::min)?;
        for (points, value) in [&mut x, &mut y].into_iter().zip(&mut held) {
            *value = points
                .next_if(|point| point.time <= time)
                .map_or(*value, |point| point.value);
        }
        Some(held)
    });
    if axes
        .iter()
        .all(|(line, _)| line.count(span) <= LONGEST_PATH)
    {
        return Path {
            points: pairs.collect(),
            is_scatter: false,
        };
    }
    let [across, up] = axes.map(|(line, signal)| {
        line.statistics(span.clone()).map_or(1.0, |it| {
            ((it.max - it.min) * signal.scale.abs() / CELLS).max(f64::MIN_POSITIVE)
        })
    });
    let mut cells: HashMap<[i64; 2], [f64; 2], foldhash::fast::FixedState> = HashMap::default();
    for [x, y] in pairs.filter(|pair| !pair[0].is_nan() && !pair[1].is_nan()) {
        cells
            .entry([(x / across).floor() as i64, (y / up).floor() as i64])
            .or_insert([x, y]);
    }
    Path {
        points: cells.into_values().collect(),
        is_scatter: true,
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

    #[test]
    fn a_path_pairs_points_of_one_time_in_order() {
        let x = Line::from_iter([[0.0, 1.0], [0.0, 2.0], [2.0, 3.0]]);
        let y = Line::from_iter([[0.0, 5.0], [0.0, 6.0], [1.0, 7.0]]);
        let found = path(
            [(&x, &signal()), (&y, &signal())],
            &ALL_TIME,
            &Cancel::default(),
        );
        assert_eq!(
            found.points,
            [[1.0, 5.0], [2.0, 6.0], [2.0, 7.0], [3.0, 7.0]]
        );
    }

    #[test]
    fn a_long_path_keeps_its_one_early_excursion() {
        let line = Line::from_iter(
            (0..100_000).map(|n| [f64::from(n), if n == 3 { 9.0 } else { f64::from(n % 2) }]),
        );
        let found = path(
            [(&line, &signal()), (&line, &signal())],
            &ALL_TIME,
            &Cancel::default(),
        );
        assert!(found.is_scatter && found.points.len() == 3 && found.points.contains(&[9.0, 9.0]));
    }
}
