//! What one sender has given a series: it takes the evaluator's points, and keeps them for drawing.

use std::io;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::archive::Archive;
use super::chunk::CHUNK_POINTS;
use super::intake::label;
use super::line::SavedLine;
use super::pace::{LEAST_SILENCE, Pace, Steps};
use super::{Column, Line, Point, Position, Span, SpanKind, States, Values};

/// A late point is put in its place only if that moves no more points than this.
pub(crate) const MAX_MOVED_POINTS: usize = 1 << 16;

/// What one sender gave a series.
#[derive(Clone, Debug, Default)]
pub struct Curve {
    line: Line,
    states: States,
    pace: Pace,
    message_steps: Steps,
    /// The last point that came in order: its time, and its span.
    latest: Option<(f64, Span)>,
    /// What the next point that comes in order is parted from the line by.
    parting: Option<Parting>,
    /// The points before this are on disk, so a late one begins a new run.
    stored: Position,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Parting {
    Gap,
    Run,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedCurve(Pace, SavedLine, States);

impl Curve {
    /// Its numbers.
    pub fn line(&self) -> &Line {
        &self.line
    }

    /// Its texts.
    pub fn states(&self) -> &States {
        &self.states
    }

    /// How often its sender sends.
    pub fn pace(&self) -> Pace {
        self.pace
    }

    /// A copy that waits for the disk, and so has every point.
    pub fn complete(&self) -> Self {
        let mut curve = self.clone();
        curve.set_non_blocking(false);
        curve
    }

    /// Moves all but the last `spare` points to the disk.
    pub(crate) fn store(&mut self, spare: usize, archive: &Arc<Archive>) -> io::Result<()> {
        let end = self.line.end();
        let at = end.at.saturating_sub(spare);
        self.stored = self.stored.max(Position { at, ..end });
        self.line.store_before(self.stored, archive)
    }

    pub(crate) fn footprint(&self) -> usize {
        self.line.footprint() + self.states.footprint()
    }

    /// Drops the oldest of everything, in proportion, until no more than `bytes` are taken.
    pub(crate) fn shrink_to(&mut self, bytes: usize) {
        let kept = bytes as f64 / self.footprint() as f64;
        if kept < 1.0 {
            let line_bytes = self.line.footprint() as f64 * kept;
            self.line.shrink_to(line_bytes as usize);
            self.states.keep_share(kept);
        }
    }

    pub(super) fn mark_cut(&mut self) {
        self.line.mark_cut();
    }

    pub(super) fn set_non_blocking(&mut self, is_non_blocking: bool) {
        self.line.set_non_blocking(is_non_blocking);
    }

    pub(super) fn saved(&self) -> SavedCurve {
        SavedCurve(self.pace, self.line.saved(), self.states.clone())
    }

    pub(super) fn restored(saved: SavedCurve, archive: &Arc<Archive>) -> Self {
        let SavedCurve(pace, line, states) = saved;
        Self {
            line: Line::restored(line, archive),
            states,
            pace,
            ..Self::default()
        }
    }

    /// If it `replaces`, a point takes the place of an earlier one of the same time.
    pub(super) fn add(&mut self, column: &Column, replaces: bool) {
        let mut points: Vec<Point> = Vec::new();
        for (span, rows) in column.spans() {
            let first = column.times[rows.start];
            match span.kind {
                SpanKind::Untimed => continue,
                SpanKind::Timer => {
                    if !column.values.has_value(rows.start) {
                        self.parting.get_or_insert(Parting::Gap);
                    }
                    continue;
                }
                SpanKind::Late => {}
                SpanKind::Stray => {
                    self.begin_run(&mut points, replaces);
                    self.parting = Some(Parting::Run);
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

    /// Puts a gap before a span that follows one, or begins a run if the time goes back there.
    fn part_before(&mut self, time: f64, span: &Span, points: &mut Vec<Point>, replaces: bool) {
        let parting = self.parting.take();
        let Some((latest, latest_span)) = self.latest else {
            return;
        };
        // No time has passed while the computer slept, but the line has a gap there.
        let is_far = time - latest > latest_span.stale_after + LEAST_SILENCE;
        let follows_gap = span.follows_gap() || parting.is_some() || is_far;
        let goes_back = time < latest - LEAST_SILENCE || (follows_gap && time < latest);
        if goes_back || parting == Some(Parting::Run) {
            self.begin_run(points, replaces);
        } else if follows_gap && time > latest {
            let held = latest_span.stale_after.min((time - latest) / 2.0);
            points.push(Point::new(latest + held, f64::NAN));
            if !self.states.is_empty() {
                self.states.note(latest + held, None);
            }
        }
    }

    fn follow_pace(&mut self, time: f64, span: &Span) {
        if let Some((latest, latest_span)) = self.latest
            && latest_span.arrived_at != span.arrived_at
            && time > latest
        {
            self.pace.period = self.message_steps.add(time - latest);
        }
        self.pace.lead = time - span.arrived_at;
        self.pace.stale_after = Some(span.stale_after).filter(|it| it.is_finite());
        self.latest = Some((time, *span));
    }

    fn begin_run(&mut self, points: &mut Vec<Point>, replaces: bool) {
        self.sort_in(points, replaces);
        self.line.begin_run(self.line.end().run + 1);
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
            self.line.begin_run(self.line.end().run + 1);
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
        self.line.replace_last(moved, points);
        points.clear();
    }

    /// Those that a point of that time goes before. There are none if they cannot be moved.
    fn later_points(&self, time: f64, replaces: bool) -> Option<Vec<Point>> {
        let run = self.line.runs.back()?;
        let is_earlier = |other: f64| other < time || (other == time && !replaces);
        if run.last().is_none_or(|last| is_earlier(last.time)) {
            return Some(Vec::new());
        }
        let at = run.partition_point(is_earlier);
        let place = Position {
            run: run.number,
            at,
        };
        let is_movable = run.held().end - at <= MAX_MOVED_POINTS && place >= self.stored;
        is_movable.then(|| Vec::from_iter(run.range(at..run.held().end)))
    }
}
