//! Draws a series.
//!
//! egui joins the segments of a line with mitres, and at a sharp turn a mitre reaches far past its
//! point: a spike that is not in the data. So the line is cut at each sharp turn.

use std::ops::RangeInclusive;

use eframe::egui::{Color32, Pos2, Shape};

use super::axes::{Axis, is_drawable};
use super::chart::Chart;
use super::strokes::{Strokes, WIDTH};
use crate::gui::model::intent::Medium;

/// A piece with no more points than this has no joins worth making.
const SHORT_PIECE: usize = 6;

/// Points that are this far apart, in points of the screen, are marked.
const SPARSE: f32 = 16.0;

pub fn paint(
    chart: &Chart,
    axis: &Axis,
    points: &[[f64; 2]],
    colour: Color32,
    may_mark: bool,
    medium: Medium,
) {
    let is_sparse = may_mark && points.len() as f32 * SPARSE < chart.frame.width();
    let mut strokes = Strokes::new(colour, chart.painter.pixels_per_point());
    for run in points.split(|point| !point.iter().all(|&value| is_drawable(value))) {
        let mut run: Vec<Pos2> = run.iter().map(|&point| chart.screen(axis, point)).collect();
        // A segment between two equal points would have no direction.
        run.dedup_by(|next, kept| next.distance_sq(*kept) < 0.01);
        if is_sparse || run.len() == 1 {
            let inside = run.iter().filter(|point| {
                run.len() == 1 || chart.frame.x_range().shrink(0.5).contains(point.x)
            });
            chart
                .painter
                .extend(inside.map(|&point| Shape::circle_filled(point, 2.2, colour)));
        }
        if medium == Medium::Vector {
            chart.painter.add(Shape::line(run, (WIDTH, colour)));
            continue;
        }
        for piece in gentle_pieces(&run) {
            match piece.len() {
                ..=SHORT_PIECE => {
                    for ends in piece.windows(2) {
                        strokes.add(ends[0], ends[1]);
                    }
                }
                _ => {
                    chart
                        .painter
                        .add(Shape::line(piece.to_vec(), (WIDTH, colour)));
                }
            }
        }
    }
    chart.painter.add(strokes.finish());
}

/// Each value holds until the next point, and the last one until `end`.
pub fn stepped(points: &[[f64; 2]], end: f64) -> Vec<[f64; 2]> {
    let nexts = points.iter().skip(1).map(|&[time, _]| time).chain([end]);
    points
        .iter()
        .zip(nexts)
        .flat_map(|(&[time, value], next)| [[time, value], [next.max(time), value]])
        .collect()
}

/// Breaks the line where epochs have no value. An outline leaves out points within `grain`.
pub fn with_gaps(points: &[[f64; 2]], epoch: f64, grain: f64) -> Vec<[f64; 2]> {
    let mut broken: Vec<[f64; 2]> = Vec::with_capacity(points.len());
    for &point in points {
        if let Some(&[earlier, _]) = broken
            .last()
            .filter(|[earlier, _]| point[0] - earlier > 1.5 * epoch + 4.0 * grain)
        {
            broken.push([earlier + epoch, f64::NAN]);
        }
        broken.push(point);
    }
    broken
}

/// Cuts the line at the ends of the span, so that what is outside neither sets the range of the
/// values nor is too far away to draw.
pub fn clipped(points: Vec<[f64; 2]>, span: &RangeInclusive<f64>) -> Vec<[f64; 2]> {
    let mut inside: Vec<[f64; 2]> = Vec::with_capacity(points.len() + 2);
    let mut previous = None;
    for [time, value] in points {
        if let Some([earlier, before]) = previous.replace([time, value]) {
            let edges = [*span.start(), *span.end()]
                .into_iter()
                .filter(|&edge| earlier < edge && edge < time);
            inside.extend(edges.map(|edge| {
                [
                    edge,
                    before + (value - before) * ((edge - earlier) / (time - earlier)),
                ]
            }));
        }
        if span.contains(&time) || (value.is_nan() && !inside.is_empty()) {
            inside.push([time, value]);
        }
    }
    inside
}

/// Pieces of the line that share their ends, and turn by less than a right angle.
fn gentle_pieces(line: &[Pos2]) -> impl Iterator<Item = &[Pos2]> {
    let is_sharp = |at: usize| (line[at] - line[at - 1]).dot(line[at + 1] - line[at]) <= 0.0;
    let ends = (1..line.len()).filter(move |&at| at + 1 == line.len() || is_sharp(at));
    let mut start: usize = 0;
    ends.map(move |end| &line[std::mem::replace(&mut start, end)..=end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_hold_their_value_across_the_whole_span() {
        let steps = stepped(&[[0.0, 5.0], [12.0, 7.0]], 30.0);
        assert_eq!(
            clipped(steps, &(10.0..=20.0)),
            [[10.0, 5.0], [12.0, 5.0], [12.0, 7.0], [20.0, 7.0]]
        );
        assert_eq!(
            clipped(vec![[0.0, 0.0], [40.0, 4.0]], &(10.0..=20.0)),
            [[10.0, 1.0], [20.0, 2.0]]
        );
    }

    #[test]
    fn a_result_is_not_drawn_through_epochs_without_one() {
        let steps = stepped(
            &with_gaps(&[[0.0, 1.0], [10.0, 2.0], [50.0, 3.0]], 10.0, 0.1),
            60.0,
        );
        let runs = steps
            .split(|[_, value]| value.is_nan())
            .filter(|it| !it.is_empty());
        assert_eq!(
            Vec::from_iter(runs.map(|it| [it[0][0], it[it.len() - 1][0]])),
            [[0.0, 20.0], [50.0, 60.0]]
        );
    }

    #[test]
    fn a_line_is_cut_at_its_peaks_only() {
        let line = [(0.0, 0.0), (1.0, 5.0), (2.0, 9.0), (3.0, 0.0)].map(Pos2::from);
        assert_eq!(
            gentle_pieces(&line).collect::<Vec<_>>(),
            [&line[..3], &line[2..]]
        );
    }
}
