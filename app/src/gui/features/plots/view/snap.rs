//! From the pointer to the sample or the edge that is meant.

use eframe::egui::{Pos2, vec2};

use super::Tile;
use super::axes::Axis;
use super::chart::Chart;
use super::scene::Strand;
use crate::gui::features::plots::View;
use crate::gui::features::plots::layout::Style;

/// A spike this near to the pointer, in points, is the one that is meant.
const REACH: f32 = 4.0;
const MOST_SEARCHED: usize = 1 << 16;

/// The drawn sample that is nearest to the pointer: its strand's index, and its time.
pub fn sample(
    chart: &Chart,
    tile: Tile<'_>,
    right: Option<&Axis>,
    pointer: Pos2,
) -> Option<(usize, f64)> {
    let [from, at, to] = [-REACH, 0.0, REACH].map(|by| chart.values_at(pointer + vec2(by, 0.0))[0]);
    let mut candidates: Vec<(f32, usize, f64)> = Vec::new();
    for (index, strand) in tile.scene.strands.iter().enumerate() {
        let style = &tile.plot.traces[strand.trace].style;
        let Some(line) = strand
            .curve
            .map(|it| it.line())
            .filter(|_| !style.is_hidden && tile.plot.view == View::Time)
        else {
            continue;
        };
        let axis = right.filter(|_| style.is_on_right_axis).unwrap_or(&chart.y);
        let points = line
            .extremes(from - strand.shift..=to - strand.shift)
            .into_iter()
            .flatten()
            .chain(line.nearest(at - strand.shift));
        for point in points
            .filter(|it| !it.value.is_nan() && tile.scene.span.contains(&(it.time + strand.shift)))
        {
            let time = point.time + strand.shift;
            let off = chart.screen(axis, [time, style.apply(point.value)]) - pointer;
            // Further to the side, only the time counts: the pointer is not on a steep line.
            candidates.push((
                if off.x.abs() <= REACH + 0.5 {
                    off.length()
                } else {
                    1e4 + off.x.abs() + off.y.abs() / 100.0
                },
                index,
                time,
            ));
        }
    }
    candidates
        .into_iter()
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, index, time)| (index, time))
}

/// The nearest change of state, or the first sample after a line has crossed the middle of its
/// range.
pub fn edge(strand: &Strand<'_>, style: &Style, near: f64, grain: f64) -> Option<f64> {
    let nearest = |a: &f64, b: &f64| (a - near).abs().total_cmp(&(b - near).abs());
    let values = || strand.outline.iter().map(|it| it[1]);
    let middle = values()
        .fold(f64::NAN, f64::min)
        .midpoint(values().fold(f64::NAN, f64::max));
    let crosses = |a: f64, b: f64| (a - middle) * (b - middle) <= 0.0 && a != b;
    let drawn = strand
        .outline
        .windows(2)
        .filter(|it| crosses(it[0][1], it[1][1]))
        .map(|it| it[1][0])
        .min_by(nearest);
    // An outline has only the extremes of each column, so the samples themselves decide.
    let exact = |time: f64| {
        let (line, span) = (
            strand.curve?.line(),
            time - strand.shift - 2.0 * grain..=time - strand.shift + 2.0 * grain,
        );
        let points = Vec::from_iter(
            line.at(*span.start())
                .into_iter()
                .chain(line.points(span).take(MOST_SEARCHED)),
        );
        points
            .windows(2)
            .filter(|it| crosses(style.apply(it[0].value), style.apply(it[1].value)))
            .map(|it| it[1].time + strand.shift)
            .min_by(nearest)
    };
    drawn
        .map(|time| exact(time).unwrap_or(time))
        .into_iter()
        .chain(strand.states.iter().skip(1).map(|it| it.0))
        .min_by(nearest)
}
