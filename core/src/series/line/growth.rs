//! How a line takes the evaluator's points: its gaps, its late points, and the jumps of its clock.

use std::sync::Arc;

use super::{Line, Position};
use crate::series::chunk::CHUNK_POINTS;
use crate::series::intake::label;
use crate::series::pace::{LEAST_SILENCE, Steps};
use crate::series::{Column, Point, Span, SpanKind, Values};

/// A late point is put in its place only if that moves no more points than this.
pub(crate) const MAX_MOVED_POINTS: usize = 1 << 16;

/// What a line remembers in order to take its next points.
#[derive(Clone, Debug, Default)]
pub(super) struct Growth {
    message_steps: Steps,
    latest: Option<Latest>,
    /// What the next point that comes in order is parted from the line by.
    parting: Option<Parting>,
    /// The points before this are on disk, so a late one begins a new sweep.
    pub stored: Position,
}

/// The last point that came in order.
#[derive(Clone, Copy, Debug)]
struct Latest {
    time: f64,
    arrived_at: f64,
    stale_after: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Parting {
    Gap,
    Sweep,
}

impl Latest {
    fn of(time: f64, span: &Span) -> Self {
        Self {
            time,
            arrived_at: span.arrived_at,
            stale_after: span.stale_after,
        }
    }

    fn is_just_before(&self, time: f64) -> bool {
        self.time <= time && !self.is_long_before(time)
    }

    /// No time has passed while the computer slept, but the line has a gap there.
    fn is_long_before(&self, time: f64) -> bool {
        time - self.time > self.stale_after + LEAST_SILENCE
    }
}

impl Line {
    /// If it `replaces`, a point takes the place of an earlier one of the same time.
    pub(crate) fn add(&mut self, column: &Column, replaces: bool) {
        if !replaces && self.is_continued_by(column) {
            self.append(column);
        } else {
            self.merge(column, replaces);
        }
    }

    /// Whether it has only numbers, which follow the line's last in order and with no gap.
    fn is_continued_by(&self, column: &Column) -> bool {
        let (Some(mut latest), Some(last)) = (self.growth.latest, self.latest()) else {
            return false;
        };
        let times = &column.times;
        let is_unbroken = column.spans().all(|(span, rows)| {
            let earlier = std::mem::replace(&mut latest, Latest::of(times[rows.end - 1], span));
            span.kind == SpanKind::Continues && earlier.is_just_before(times[rows.start])
        });
        is_unbroken
            && self.growth.parting.is_none()
            && self.states.is_empty()
            && !column.values.has_details()
            && times.first().is_some_and(|first| last.time <= *first)
            && is_ascending(times)
    }

    fn append(&mut self, column: &Column) {
        for (span, rows) in column.spans() {
            self.follow_pace(column.times[rows.end - 1], span);
        }
        if let Some(sweep) = self.sweeps.back_mut() {
            sweep.append(&column.times, &column.values.numbers);
        }
    }

    fn merge(&mut self, column: &Column, replaces: bool) {
        let mut points: Vec<Point> = Vec::new();
        for (span, rows) in column.spans() {
            let first = column.times[rows.start];
            match span.kind {
                SpanKind::Untimed => continue,
                SpanKind::Timer => {
                    if !column.values.has_value(rows.start) {
                        self.growth.parting.get_or_insert(Parting::Gap);
                    }
                    continue;
                }
                SpanKind::Late => {}
                SpanKind::Stray => {
                    self.end_sweep(&mut points, replaces);
                    self.growth.parting = Some(Parting::Sweep);
                }
                _ => {
                    self.part_before(first, span, &mut points, replaces);
                    self.follow_pace(column.times[rows.end - 1], span);
                }
            }
            let start = points.len();
            let numbers = &column.values.numbers[rows.clone()];
            let samples = column.times[rows.clone()].iter().zip(numbers);
            points.extend(samples.map(|(&time, &number)| Point::finite(time, number)));
            if column.values.has_details() || !self.states.is_empty() {
                for (point, row) in points[start..].iter_mut().zip(rows) {
                    self.add_detail(point, &column.values, row);
                }
            }
            if points.len() >= CHUNK_POINTS {
                self.sort_in(&mut points, replaces);
            }
        }
        self.sort_in(&mut points, replaces);
    }

    fn add_detail(&mut self, point: &mut Point, values: &Values, row: usize) {
        if let Some(sent) = values.detail(row) {
            point.keep_digits_of(sent);
        }
        let text = values.text(row).map(label);
        if self.states.at(point.time).map(|it| &**it) != text {
            self.states.note(point.time, text.map(Arc::from));
        }
    }

    /// Puts a gap before a span that follows one, or begins a sweep if the time goes back there.
    fn part_before(&mut self, time: f64, span: &Span, points: &mut Vec<Point>, replaces: bool) {
        let parting = self.growth.parting.take();
        let Some(latest) = self.growth.latest else {
            return;
        };
        let follows_gap = span.follows_gap() || parting.is_some() || latest.is_long_before(time);
        let goes_back = time < latest.time - LEAST_SILENCE || (follows_gap && time < latest.time);
        if goes_back || parting == Some(Parting::Sweep) {
            self.end_sweep(points, replaces);
        } else if follows_gap && time > latest.time {
            let held = latest.stale_after.min((time - latest.time) / 2.0);
            points.push(Point::new(latest.time + held, f64::NAN));
            if !self.states.is_empty() {
                self.states.note(latest.time + held, None);
            }
        }
    }

    fn follow_pace(&mut self, time: f64, span: &Span) {
        if let Some(latest) = self.growth.latest
            && latest.arrived_at != span.arrived_at
            && time > latest.time
        {
            self.pace.period = self.growth.message_steps.add(time - latest.time);
        }
        self.pace.lead = time - span.arrived_at;
        self.pace.stale_after = Some(span.stale_after).filter(|it| it.is_finite());
        self.growth.latest = Some(Latest::of(time, span));
    }

    fn end_sweep(&mut self, points: &mut Vec<Point>, replaces: bool) {
        self.sort_in(points, replaces);
        self.begin_sweep();
    }

    /// Moves the points into the line, each to its place.
    fn sort_in(&mut self, points: &mut Vec<Point>, replaces: bool) {
        if !points.is_sorted_by(|a, b| a.time <= b.time) {
            points.sort_by(|a, b| a.time.total_cmp(&b.time));
        }
        let Some(earliest) = points.first().map(|point| point.time) else {
            return;
        };
        let later = self.later_points(earliest, replaces).unwrap_or_else(|| {
            self.begin_sweep();
            Vec::new()
        });
        let moved = later.len();
        if moved > 0 {
            points.splice(0..0, later);
            points.sort_by(|a, b| a.time.total_cmp(&b.time));
        }
        if replaces {
            points.reverse();
            points.dedup_by(|earlier, later| earlier.time == later.time);
            points.reverse();
        }
        self.replace_last(moved, points);
        points.clear();
    }

    /// Those that a point of that time goes before. There are none if they cannot be moved.
    fn later_points(&self, time: f64, replaces: bool) -> Option<Vec<Point>> {
        let sweep = self.sweeps.back()?;
        let is_earlier = |other: f64| other < time || (other == time && !replaces);
        if sweep.last().is_none_or(|last| is_earlier(last.time)) {
            return Some(Vec::new());
        }
        let at = sweep.partition_point(is_earlier);
        let place = Position {
            sweep: sweep.number,
            at,
        };
        let is_movable = sweep.held().end - at <= MAX_MOVED_POINTS && place >= self.growth.stored;
        is_movable.then(|| Vec::from_iter(sweep.range(at..sweep.held().end)))
    }
}

/// It never stops early, which lets the compiler compare several at once.
fn is_ascending(times: &[f64]) -> bool {
    let pairs = times.iter().zip(times.iter().skip(1));
    pairs.fold(true, |so_far, (a, b)| so_far & (a <= b))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::series::ALL_TIME;

    /// Mostly one that goes on from `time`, and now and then one with any irregularity.
    fn column(random: &mut fastrand::Rng, time: &mut f64) -> Column {
        use SpanKind::{AfterGap, AfterJump, Continues, Late, Stray, Timer};
        let mut column = Column::default();
        for _ in 0..random.usize(1..4) {
            let rare = [AfterGap, AfterJump, Late, Stray, Timer];
            let span = Span {
                length: random.usize(1..200),
                kind: rare.get(random.usize(..60)).copied().unwrap_or(Continues),
                message: 0,
                offset: 0.0,
                arrived_at: *time,
                first_step: 0.0,
                step: None,
                period: 0.01,
                stale_after: 2.0,
            };
            *time += [9.0, -9.0].get(random.usize(..40)).unwrap_or(&0.0);
            for _ in 0..span.length {
                *time += [-0.5, 0.0].get(random.usize(..2000)).unwrap_or(&0.01);
                column.times.push(*time);
                let number = [f64::INFINITY].get(random.usize(..50)).copied();
                column.values.push(number.unwrap_or(random.f64()), None);
            }
            column.spans.push(span);
        }
        column
    }

    #[test]
    fn appending_gives_the_line_that_merging_gives() {
        let random = &mut fastrand::Rng::with_seed(1);
        let mut line = Line::default();
        let mut merged = Line::default();
        let mut time = 0.0;
        let mut appended = 0;
        for _ in 0..400 {
            let column = column(random, &mut time);
            appended += usize::from(line.is_continued_by(&column));
            line.add(&column, false);
            merged.merge(&column, false);
        }
        let described = |line: &Line| {
            let points = Vec::from_iter(line.points(ALL_TIME));
            let figures = line.statistics(ALL_TIME);
            format!(
                "{points:?} {figures:?} {:?} {}",
                line.pace,
                line.sweeps.len()
            )
        };
        assert!((100..380).contains(&appended), "{appended}");
        assert!(described(&line) == described(&merged));
    }
}
