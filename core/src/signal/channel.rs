//! A line as it is measured together with others.

use std::ops::RangeInclusive;

use crate::Cancel;
use crate::series::{Calibration, LEAST_SILENCE, Line, Point};

const POINTS_BETWEEN_LOOKS: usize = 1 << 16;

/// A line's quantities, on a clock that it shares with other lines.
#[derive(Clone, Copy, Debug)]
pub struct Channel<'a> {
    /// It must be complete.
    pub line: &'a Line,
    /// What turns its values into quantities.
    pub calibration: &'a Calibration,
    /// What brings its times to the shared clock.
    pub shift: f64,
    /// Each value lasts until the next point, however near that is.
    pub is_stepped: bool,
}

impl<'a> Channel<'a> {
    /// One that is on the shared clock already.
    pub fn new(line: &'a Line, calibration: &'a Calibration) -> Self {
        Self {
            line,
            calibration,
            shift: 0.0,
            is_stepped: false,
        }
    }

    /// From its earliest time to its latest.
    pub(super) fn span(&self) -> Option<RangeInclusive<f64>> {
        let span = self.line.span()?;
        Some(span.start() + self.shift..=span.end() + self.shift)
    }

    pub(super) fn count(&self, span: &RangeInclusive<f64>) -> usize {
        self.line.count(&self.own(span))
    }

    /// They end early once the work is cancelled.
    pub(super) fn points(
        self,
        span: &RangeInclusive<f64>,
        cancel: &'a Cancel,
    ) -> impl Iterator<Item = Point> + use<'a> {
        let points = self.line.points(self.own(span)).enumerate();
        points
            .take_while(|(index, _)| index % POINTS_BETWEEN_LOOKS != 0 || !cancel.is_cancelled())
            .map(move |(_, point)| self.placed(point))
    }

    /// The last point before that time.
    pub(super) fn before(&self, time: f64) -> Option<Point> {
        let point = self.line.at((time - self.shift).next_down())?;
        Some(self.placed(point))
    }

    /// The first point after that time.
    pub(super) fn after(&self, time: f64) -> Option<Point> {
        Some(self.placed(self.line.after(time - self.shift)?))
    }

    pub(super) fn is_steady(&self) -> bool {
        self.line.pace().stale_after.is_some()
    }

    /// Whether a value stays as it is until the next point, as it does for `integral`.
    pub(super) fn holds(&self, point: Point, next: Point) -> bool {
        self.is_stepped || (!self.is_steady() && next.time - point.time > LEAST_SILENCE)
    }

    /// The value at a time between two neighbouring points. NaN is a gap.
    pub(super) fn between(&self, point: Point, next: Point, time: f64) -> f64 {
        if time <= point.time || self.holds(point, next) {
            return point.value;
        }
        let share = (time - point.time) / (next.time - point.time);
        point.value + share * (next.value - point.value)
    }

    pub(super) fn own(&self, span: &RangeInclusive<f64>) -> RangeInclusive<f64> {
        span.start() - self.shift..=span.end() - self.shift
    }

    fn placed(&self, point: Point) -> Point {
        Point::new(point.time + self.shift, self.calibration.apply(point.value))
    }
}
