//! Where a line has a value, and where it has a gap.

use std::ops::RangeInclusive;

use super::{Line, Pace, Point};

/// A span is searched for long steps in at most about this many parts, so that the time it takes
/// does not grow with the span.
const SEARCHED_PARTS: f64 = 2000.0;

/// What tells a line's gaps from its usual steps.
#[derive(Clone, Copy, Debug, Default)]
pub struct Continuity {
    /// Of its sender.
    pub pace: Pace,
    /// Each value lasts until the next point.
    pub is_stepped: bool,
}

impl Continuity {
    /// Whether a point's value is known all the way to the next point.
    pub fn joins(&self, point: Point, next: Point) -> bool {
        let step = next.time - point.time;
        let is_usual = !next.value.is_nan() && step <= self.pace.gap();
        !point.value.is_nan() && step >= 0.0 && (self.is_stepped || is_usual)
    }

    /// Whether a line whose last point is `last` has been silent for too long at that time.
    pub fn has_ended(&self, last: Point, time: f64) -> bool {
        match self.pace.stale_after {
            Some(seconds) => time - last.time > seconds,
            None => !self.is_stepped && time - last.time > self.pace.silence(),
        }
    }

    /// Whether a part of the span is a gap. The time before the line's first point is none.
    pub fn has_gap(&self, line: &Line, span: &RangeInclusive<f64>) -> bool {
        let is_gap_at = |time: f64| {
            line.at(time).is_some_and(|point| match line.after(time) {
                Some(next) => point.time < time && !self.joins(point, next),
                None => self.has_ended(point, time),
            })
        };
        let numbers = line.statistics(span.clone()).map_or(0, |it| it.count);
        (numbers as usize) < line.count(span)
            || is_gap_at(*span.start())
            || is_gap_at(*span.end())
            || self.has_long_step(line, span)
    }

    fn has_long_step(&self, line: &Line, span: &RangeInclusive<f64>) -> bool {
        let longest = self.pace.gap();
        if self.is_stepped || longest.is_infinite() {
            return false;
        }
        let grain = longest.max((span.end() - span.start()) / SEARCHED_PARTS);
        let mut is_found = false;
        let mut previous = f64::INFINITY;
        for sweep in line.sweeps() {
            if !sweep.is_continuation {
                previous = f64::INFINITY;
            }
            sweep.cover(span, grain, &mut |block| {
                is_found |= block.from - previous > longest;
                previous = block.to;
            });
        }
        is_found
    }
}

impl Line {
    /// The point that follows the one that [`Line::at`] gives, unless the clock jumps back there.
    pub fn after(&self, time: f64) -> Option<Point> {
        let sweep = self.sweep_at(time)?;
        let next = sweep.within(&(time..=time)).end;
        if next < sweep.held().end {
            return sweep.get(next);
        }
        let mut later = self
            .sweeps
            .iter()
            .skip_while(|it| !std::ptr::eq(*it, sweep));
        let continuation = later.nth(1).filter(|it| it.is_continuation)?;
        continuation.get(continuation.held().start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blank_a_long_step_and_a_silent_end_are_gaps() {
        let times = (0..10_000).map(|n| f64::from(n) / 100.0);
        let point = |t: f64| [t, if t == 70.0 { f64::NAN } else { 1.0 }];
        let line = Line::from_iter(times.filter(|t| !(20.0..30.0).contains(t)).map(point));
        let has_gap = |span: RangeInclusive<f64>, is_stepped: bool| {
            let pace = Pace::default();
            Continuity { pace, is_stepped }.has_gap(&line, &span)
        };
        for whole in [-9.0..=19.0, 30.0..=69.0, 71.0..=101.0] {
            assert!(!has_gap(whole, false));
        }
        for broken in [10.0..=40.0, 10.0..=25.0, 25.0..=40.0] {
            assert!(has_gap(broken.clone(), false) && !has_gap(broken, true));
        }
        assert!(has_gap(60.0..=80.0, true) && has_gap(90.0..=103.0, false));
    }
}
