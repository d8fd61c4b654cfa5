//! Turns the points of a line into the path that is drawn.

use std::ops::RangeInclusive;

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
}
