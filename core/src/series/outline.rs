//! The few points that draw a line as all of its points would.

use std::ops::RangeInclusive;

use super::point::Block;
use super::sweep::Sweep;
use super::{Line, Point};

impl Line {
    /// The points to draw for a span of time that is `columns` pixels wide: about two for each
    /// column, its least and its greatest, so that no spike is lost. A NaN value breaks the line,
    /// as it does wherever the clock jumped, or no point came for longer than `silence`.
    pub fn outline(
        &self,
        span: RangeInclusive<f64>,
        columns: usize,
        silence: f64,
    ) -> Vec<[f64; 2]> {
        let width: f64 = (span.end() - span.start()) / columns.max(1) as f64;
        let mut outline: Vec<[f64; 2]> = Vec::new();
        let silence = silence.max(3.0 * width);
        let mut columns = Vec::new();
        for sweep in &self.sweeps {
            if !sweep.is_continuation {
                trace(&std::mem::take(&mut columns), width, silence, &mut outline);
            }
            columns.append(&mut columns_of(sweep, &span, width));
        }
        trace(&columns, width, silence, &mut outline);
        outline
    }
}

fn columns_of(sweep: &Sweep, span: &RangeInclusive<f64>, width: f64) -> Vec<Block> {
    let inside = sweep.within(span);
    let block = |point: Point| Block::of([point.time, point.value]);
    // One point on each side carries the line to the edge.
    let before = inside.start.checked_sub(1).and_then(|at| sweep.get(at));
    let mut columns = Vec::from_iter(before.map(block));
    let mut edge = f64::NEG_INFINITY;
    sweep.cover(span, width, &mut |next| match columns.last_mut() {
        Some(column) if next.from < edge => *column = column.join_outlines(next),
        _ => {
            // Columns are fixed in time, not to the view, so that a moving plot does not shimmer.
            edge = ((next.from / width).floor() + 1.0) * width;
            columns.push(next);
        }
    });
    columns.extend(sweep.get(inside.end).map(block));
    columns
}

fn trace(columns: &[Block], width: f64, silence: f64, outline: &mut Vec<[f64; 2]>) {
    let mut add = |point: [f64; 2]| {
        let is_news = |last: &[f64; 2]| *last != point && !(last[1].is_nan() && point[1].is_nan());
        if outline.last().map_or(!point[1].is_nan(), is_news) {
            outline.push(point);
        }
    };
    let mut previous: Option<&Block> = None;
    let mut is_upward: bool = false;
    for column in columns {
        // Adjacent columns need no first and last points: the difference would not show.
        if previous.is_none_or(|previous| column.from - previous.to > width) {
            if let Some(previous) = previous {
                add([previous.to, previous.last]);
            }
            if previous.is_none_or(|previous| column.from - previous.to > silence) {
                add([
                    previous.map_or(column.from, |previous| previous.to),
                    f64::NAN,
                ]);
            }
            add([column.from, column.first]);
        }
        let (is_rising, [from, to]) = match previous {
            // A slanted stroke would leave parts of the pixels empty, which looks like a beat.
            Some(previous) if is_band(previous, column, width) => {
                is_upward = !is_upward;
                (
                    is_upward,
                    [((column.from / width).floor() + 0.5) * width; 2],
                )
            }
            _ => (column.first <= column.last, [column.from, column.to]),
        };
        add([from, if is_rising { column.min } else { column.max }]);
        add([to, if is_rising { column.max } else { column.min }]);
        previous = Some(column);
    }
    if let Some(last) = previous {
        add([last.to, last.last]);
    }
}

/// Whether a column's points swing over much the same values as those just before it.
fn is_band(previous: &Block, column: &Block, width: f64) -> bool {
    let shared = column.max.min(previous.max) - column.min.max(previous.min);
    column.count > 2
        && column.from - previous.to <= width
        && shared > (column.max - column.min) / 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_spike_shows_at_every_zoom_among_few_points() {
        let point = |n: u32| [f64::from(n), if n == 123_457 { 9.0 } else { 0.0 }];
        let line = Line::from_iter((0..300_000).map(point));
        for half_span in [2.0, 300.0, 1e4, 1e6] {
            let outline = line.outline(123_457.0 - half_span..=123_457.0 + half_span, 100, 2.0);
            let [time, _] = outline.iter().find(|[_, value]| *value == 9.0).unwrap();
            assert!(
                (time - 123_457.0).abs() <= half_span / 25.0,
                "two columns at most"
            );
            assert!(outline.len() <= 210 && outline.is_sorted_by_key(|&[time, _]| time));
        }
    }

    #[test]
    fn a_tone_of_many_cycles_to_a_pixel_fills_every_column() {
        let line =
            Line::from_iter((0..300_000).map(|n| [f64::from(n), (f64::from(n) * 1.3).sin()]));
        let outline = line.outline(10_000.0..=280_000.0, 100, 2.0);
        let bars = outline
            .windows(2)
            .filter(|it| it[0][0] == it[1][0] && (it[0][1] - it[1][1]).abs() > 1.99);
        let times = Vec::from_iter(bars.map(|it| it[0][0]));
        assert!(
            times.len() >= 99 && times.windows(2).all(|it| it[1] - it[0] == 2700.0),
            "{times:?}"
        );
    }

    #[test]
    fn a_burst_is_left_from_its_last_value_and_gaps_and_silences_break_the_line() {
        let nan = f64::NAN;
        let points = [
            [0.0, 5.0],
            [0.0, 9.0],
            [0.0, 6.0],
            [1.0, 1.0],
            [1.0, nan],
            [2.0, 2.0],
            [9.0, 3.0],
        ];
        assert_eq!(
            format!(
                "{:?}",
                Line::from_iter(points).outline(0.0..=10.0, 100, 5.0)
            ),
            "[[0.0, 5.0], [0.0, 9.0], [0.0, 6.0], [1.0, 1.0], [1.0, NaN], [2.0, 2.0], [2.0, NaN], \
             [9.0, 3.0]]"
        );
    }
}
