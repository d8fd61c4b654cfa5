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

impl Line {
    /// If it `replaces`, a point takes the place of an earlier one of the same time.
    pub(crate) fn add(&mut self, column: &Column, replaces: bool) {
        let mut points: Vec<Point> = Vec::with_capacity(column.times.len().min(2 * CHUNK_POINTS));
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
        // No time has passed while the computer slept, but the line has a gap there.
        let is_far = time - latest.time > latest.stale_after + LEAST_SILENCE;
        let follows_gap = span.follows_gap() || parting.is_some() || is_far;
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
        self.growth.latest = Some(Latest {
            time,
            arrived_at: span.arrived_at,
            stale_after: span.stale_after,
        });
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
