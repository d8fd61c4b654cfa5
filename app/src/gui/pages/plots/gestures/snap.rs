//! From the pointer to the sample or the edge that is meant.

use eframe::egui::{Pos2, vec2};
use mads_core::series::Calibration;

use crate::gui::pages::plots::chart::Chart;
use crate::gui::pages::plots::scene::{PlotLine, TileInputs};

/// A spike this near to the pointer, in points, is the one that is meant.
const REACH: f32 = 4.0;

const MOST_SEARCHED: usize = 1 << 16;

/// How far, in points, a change of state is looked for.
const MOST_GRAINS: f64 = 200.0;

/// A sample that is drawn.
#[derive(Clone, Copy)]
pub struct Sample {
    /// Its index in the scene.
    pub line: usize,
    pub time: f64,
}

/// The one that is nearest to the pointer.
pub fn sample(chart: &Chart, tile: TileInputs<'_>, pointer: Pos2) -> Option<Sample> {
    if !tile.plot.features.draws_lines {
        return None;
    }
    let pointer = chart.frame.clamp(pointer);
    let [from, at, to] = [-REACH, 0.0, REACH].map(|by| chart.values_at(pointer + vec2(by, 0.0))[0]);
    let mut candidates: Vec<(f32, Sample)> = Vec::new();
    for (index, line) in tile.scene.lines.iter().enumerate() {
        let trace = tile.trace_of(line);
        let data = match line.data {
            Some(data) if !trace.style.is_hidden => data,
            _ => continue,
        };
        // A mark of a rare state is met like a spike, at any height.
        for (time, _) in &line.lane.marks {
            let time = time + line.shift;
            let distance = (chart.screen_x(time) - pointer.x).abs();
            if distance <= REACH {
                candidates.push((distance, Sample { line: index, time }));
            }
        }
        let axis = chart.value_axis(trace.style.is_on_right_axis);
        let extremes = data.extremes(from - line.shift..=to - line.shift);
        for point in extremes
            .into_iter()
            .flatten()
            .chain(data.nearest(at - line.shift))
        {
            let time = point.time + line.shift;
            if point.value.is_nan() || !tile.scene.span.contains(&time) {
                continue;
            }
            let off = chart.screen(axis, [time, trace.calibration.apply(point.value)]) - pointer;
            // Further to the side, only the time counts: the pointer is not on a steep line.
            let distance = if off.x.abs() <= REACH + 0.5 {
                off.length()
            } else {
                1e4 + off.x.abs() + off.y.abs() / 100.0
            };
            candidates.push((distance, Sample { line: index, time }));
        }
    }
    let nearest = candidates.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
    nearest.map(|(_, sample)| sample)
}

/// The nearest change of state, or where the line crosses the middle between its low and its high
/// level.
pub fn edge(line: &PlotLine<'_>, calibration: &Calibration, near: f64, grain: f64) -> Option<f64> {
    let data = line.data?;
    let nearest = |a: &f64, b: &f64| (a - near).abs().total_cmp(&(b - near).abs());
    let reach = 2.0 * f64::from(REACH) * grain;
    // An outline has only the extremes of each column, so the samples themselves decide.
    let exact = |(level, drawn): (f64, f64)| {
        let own = drawn - line.shift;
        let span = own - 2.0 * grain..=own + 2.0 * grain;
        let points = (data.at(*span.start()).into_iter())
            .chain(data.points(span.clone()).take(MOST_SEARCHED))
            .chain(data.after(*span.end()));
        let points =
            Vec::from_iter(points.map(|it| [it.time + line.shift, calibration.apply(it.value)]));
        crossings(&points, level, line.is_stepped)
            .min_by(nearest)
            .unwrap_or(drawn)
    };
    let own = near - line.shift;
    let changes = data
        .states()
        .changes(own - MOST_GRAINS * grain..=own + MOST_GRAINS * grain, grain);
    drawn_edge(&line.outline, near, reach)
        .map(exact)
        .into_iter()
        .chain(changes.iter().skip(1).map(|it| it.0 + line.shift))
        .min_by(nearest)
}

/// The level and the time of the nearest edge. A spike counts only within `reach` of it.
fn drawn_edge(outline: &[[f64; 2]], near: f64, reach: f64) -> Option<(f64, f64)> {
    let edge_at = |level: f64| {
        let times = crossings(outline, level, false);
        Some((
            level,
            times.min_by(|a, b| (a - near).abs().total_cmp(&(b - near).abs()))?,
        ))
    };
    let values = Vec::from_iter(outline.iter().map(|it| it[1]).filter(|it| !it.is_nan()));
    let [least, most] = range_without_spikes(&values, 1)?;
    let [low, high] = [5, 3, 1]
        .into_iter()
        .find_map(|width| range_without_spikes(&values, width))?;
    let middle = least.midpoint(most);
    let spike = edge_at(middle)
        .filter(|(_, time)| !(low..=high).contains(&middle) && (time - near).abs() <= reach);
    spike.or_else(|| edge_at(low.midpoint(high)))
}

/// Of the running median of that many values, unless it is constant.
fn range_without_spikes(values: &[f64], width: usize) -> Option<[f64; 2]> {
    let medians = values.windows(width).map(|window| {
        let mut window = window.to_vec();
        *window.select_nth_unstable_by(width / 2, f64::total_cmp).1
    });
    let range = medians
        .map(|it| [it; 2])
        .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
    range.filter(|[low, high]| low < high)
}

/// The times at which a line passes that level. Steps do so at their later point.
fn crossings(points: &[[f64; 2]], level: f64, is_stepped: bool) -> impl Iterator<Item = f64> {
    points.windows(2).filter_map(move |pair| {
        let [from, before] = pair[0];
        let [to, after] = pair[1];
        let share = (level - before) / (after - before);
        let time = from + share * (to - from);
        (0.0..=1.0)
            .contains(&share)
            .then_some(if is_stepped { to } else { time })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edge_lies_between_its_samples_and_a_spike_counts_only_under_the_pointer() {
        let values = [0, 0, 0, 2, 10, 10, 10, 10, 6, 0, 0, 0, 0, 900, 0, 0, 0];
        let outline = Vec::from_iter((0..).zip(values).map(|(n, it)| [f64::from(n), it.into()]));
        let edge = |near: f64| drawn_edge(&outline, near, 0.3).unwrap();
        assert_eq!(edge(1.0), (5.0, 3.375));
        assert_eq!(edge(9.0), (5.0, 8.0 + 1.0 / 6.0));
        assert_eq!(edge(12.4), (450.0, 12.5));
    }
}
