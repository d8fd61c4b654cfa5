//! One line less another.

use std::ops::RangeInclusive;

use super::Pair;
use crate::Cancel;
use crate::series::Point;
use crate::signal::Channel;

/// The outline has the least and the greatest difference of about this many parts of the span.
const COLUMNS: f64 = 2000.0;

/// It is taken at the samples of both lines, each read between its own.
#[derive(Clone, Debug)]
pub struct Difference {
    /// The few points that draw it as all would. A NaN is a gap in either line.
    pub outline: Vec<[f64; 2]>,
    /// Where it is furthest from 0.
    pub largest: Point,
    /// Over its time.
    pub mean: f64,
    /// The root of its mean square over its time.
    pub rms: f64,
}

/// Keeps the extremes of each column, and the gaps.
struct Thinning {
    outline: Vec<[f64; 2]>,
    width: f64,
    column: f64,
    extremes: Option<[Point; 2]>,
}

impl Difference {
    /// `channel` less `reference`. There is none if they never both have a value in the span.
    pub fn of(
        channel: Channel<'_>,
        reference: Channel<'_>,
        span: &RangeInclusive<f64>,
        cancel: &Cancel,
    ) -> Option<Self> {
        let pair = Pair::of([channel, reference], span)?;
        let end = *pair.span.end();
        let mut readers = [0, 1].map(|index| pair.reader(index, cancel));
        let mut thinning = Thinning {
            outline: Vec::new(),
            width: (end - pair.span.start()) / COLUMNS,
            column: f64::NAN,
            extremes: None,
        };
        let mut largest: Option<Point> = None;
        let mut seconds = 0.0;
        let mut sum = 0.0;
        let mut squares = 0.0;
        let mut time = *pair.span.start();
        loop {
            // Points of one time are paired in order.
            let [own, other] = readers.each_mut().map(|reader| {
                reader.advance(time);
                reader.value_at(time)
            });
            let point = Point::new(time, own - other);
            thinning.add(point);
            if largest.map_or(!point.value.is_nan(), |it| {
                point.value.abs() > it.value.abs()
            }) {
                largest = Some(point);
            }
            let nexts = readers.iter_mut().filter_map(|it| it.next_time());
            let next = nexts.fold(f64::INFINITY, f64::min);
            if next > end && time >= end {
                break;
            }
            let next = next.min(end);
            // A held value stays until just before the next point.
            let [own, other] = readers.each_mut().map(|it| it.value_at(next));
            let reached = own - other;
            thinning.add(Point::new(next, reached));
            if !(point.value + reached).is_nan() {
                let step = next - time;
                seconds += step;
                sum += step * point.value.midpoint(reached);
                squares += step * point.value.powi(2).midpoint(reached.powi(2));
            }
            time = next;
        }
        thinning.end_column();
        let largest = largest?;
        let has_time = seconds > 0.0;
        Some(Self {
            outline: thinning.outline,
            largest,
            mean: if has_time {
                sum / seconds
            } else {
                largest.value
            },
            rms: if has_time {
                (squares / seconds).sqrt()
            } else {
                largest.value.abs()
            },
        })
    }
}

impl Thinning {
    fn add(&mut self, point: Point) {
        let column = (point.time / self.width).floor();
        if column != self.column {
            self.end_column();
            self.column = column;
        }
        match &mut self.extremes {
            // A gap shows if it outlasts its column.
            Some(_) if point.value.is_nan() => {}
            Some([low, high]) if !low.value.is_nan() => {
                if point.value < low.value {
                    *low = point;
                } else if point.value > high.value {
                    *high = point;
                }
            }
            _ => self.extremes = Some([point; 2]),
        }
    }

    fn end_column(&mut self) {
        if let Some(mut extremes) = self.extremes.take() {
            extremes.sort_by(|a, b| a.time.total_cmp(&b.time));
            self.outline.extend(extremes.map(|it| [it.time, it.value]));
        }
    }
}
