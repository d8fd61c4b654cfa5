//! What one sender has given a series, which takes its samples as they come.

use std::io;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::archive::Archive;
use super::chunk::CHUNK_POINTS;
use super::clock::{Clock, Pace};
use super::line::SavedLine;
use super::{Line, Point, Position, States, Timing};

/// A late point is put in its place only if that moves no more points than this.
pub(crate) const MAX_MOVED_POINTS: usize = 1 << 16;

const LONG_BATCH: usize = 256;

/// What one sender gave a series.
#[derive(Clone, Debug, Default)]
pub struct Curve {
    clock: Clock,
    samples: Samples,
}

#[derive(Clone, Debug, Default)]
struct Samples {
    line: Line,
    states: States,
    /// Points that are yet to be sorted into the line.
    pending: Vec<Point>,
    replaces: bool,
    /// The points before this have been passed on, so a late one begins a new run.
    frozen: Position,
    change: Option<Change>,
}

/// Where a curve differs from what it was when it was last asked.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Change {
    pub run: u64,
    pub time: f64,
    /// Points have moved in time, rather than been added.
    pub is_move: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedCurve(Pace, SavedLine, States);

impl Change {
    pub(crate) fn and(self, other: Option<Self>) -> Self {
        let other = other.unwrap_or(self);
        let earlier = if (other.run, other.time) < (self.run, self.time) {
            other
        } else {
            self
        };
        Self {
            is_move: self.is_move || other.is_move,
            ..earlier
        }
    }
}

impl Curve {
    /// Its numbers.
    pub fn line(&self) -> &Line {
        &self.samples.line
    }

    /// Its texts.
    pub fn states(&self) -> &States {
        &self.samples.states
    }

    /// How often its sender sends.
    pub fn pace(&self) -> Pace {
        self.clock.pace
    }

    /// A copy that waits for the disk, and so has every point.
    pub fn complete(&self) -> Self {
        let mut curve = self.clone();
        curve.set_hasty(false);
        curve
    }

    /// The time from which points may still move, while a device's clock is being aligned.
    pub(crate) fn unsettled_from(&self) -> Option<f64> {
        self.clock.alignment.unsettled_from()
    }

    pub(crate) fn frozen(&self) -> Position {
        self.samples.frozen
    }

    /// From now on, no point comes before that place.
    pub(crate) fn freeze(&mut self, place: Position) {
        self.samples.frozen = self.samples.frozen.max(place);
    }

    /// For a curve that is worked out from another, whose pace it takes. The caller changes what
    /// is given from that time on.
    pub(crate) fn edit(&mut self, pace: Pace, change: Option<Change>) -> (&mut Line, &mut States) {
        self.clock.pace = pace;
        self.samples.change = change
            .map(|it| it.and(self.samples.change))
            .or(self.samples.change);
        (&mut self.samples.line, &mut self.samples.states)
    }

    pub(crate) fn take_change(&mut self) -> Option<Change> {
        self.samples.change.take()
    }

    pub(crate) fn drop_before(&mut self, place: Position) {
        self.samples.line.drop_before(place);
    }

    /// Freezes the points before that place, and moves them to the disk.
    pub(crate) fn store_before(
        &mut self,
        place: Position,
        archive: &Arc<Archive>,
    ) -> io::Result<()> {
        self.freeze(place);
        self.samples.line.store_before(place, archive)
    }

    pub(crate) fn footprint(&self) -> usize {
        self.samples.line.footprint() + self.samples.states.footprint()
    }

    /// Drops the oldest of everything, in proportion, until no more than `bytes` are taken.
    pub(crate) fn shrink_to(&mut self, bytes: usize) {
        let kept = bytes as f64 / self.footprint() as f64;
        if kept < 1.0 {
            let Samples { line, states, .. } = &mut self.samples;
            line.shrink_to((line.footprint() as f64 * kept) as usize);
            states.keep_share(kept);
        }
    }

    /// One with no points, whose clock goes on from where this one's is.
    pub(super) fn emptied(&self) -> Self {
        Self {
            clock: self.clock.clone(),
            samples: Samples::default(),
        }
    }

    pub(super) fn set_hasty(&mut self, is_hasty: bool) {
        self.samples.line.set_hasty(is_hasty);
    }

    pub(super) fn saved(&self) -> SavedCurve {
        SavedCurve(self.pace(), self.line().saved(), self.states().clone())
    }

    pub(super) fn restored(
        SavedCurve(pace, line, states): SavedCurve,
        archive: &Arc<Archive>,
    ) -> Self {
        let mut curve = Self::default();
        (curve.clock.pace, curve.samples.line, curve.samples.states) =
            (pace, Line::restored(line, archive), states);
        curve
    }

    /// Takes the samples of one message. `states` has the index and the text of those that are
    /// text.
    pub(super) fn add(
        &mut self,
        arrived_at: f64,
        points: &mut [Point],
        states: Vec<(usize, Arc<str>)>,
        timing: &Timing,
    ) {
        let Self { clock, samples } = self;
        samples.replaces = timing.replaces;
        let (mut states, mut index) = (states.into_iter().peekable(), 0);
        // A clock can restart in the middle of a batch, and what came before belongs to the old
        // one.
        let silence = clock.pace.silence();
        for part in points.chunk_by_mut(|a, b| b.time > a.time - silence) {
            if clock.place(part, arrived_at, timing, &mut |from, by| {
                samples.shift(from, by)
            }) {
                samples.break_before(part[0].time);
            }
            samples.take(part);
            if states.peek().is_some() || !samples.states.is_empty() {
                for (at, point) in (index..).zip(&*part) {
                    samples.states.note(
                        point.time,
                        states
                            .next_if(|(next, _)| *next == at)
                            .map(|(_, text)| text),
                    );
                }
            }
            index += part.len();
        }
    }

    /// Puts what has been added into the line.
    pub(super) fn settle(&mut self) {
        let Self { clock, samples } = self;
        clock
            .alignment
            .apply(&mut |from, by| samples.shift(from, by));
        samples.sort_in();
    }
}

impl Samples {
    /// A long batch that comes in its turn goes straight to the line.
    fn take(&mut self, points: &[Point]) {
        let follows = |latest: Point| {
            let is_in_order =
                |a: &Point, b: &Point| a.time < b.time || (a.time == b.time && !self.replaces);
            latest.time < points[0].time && points.is_sorted_by(is_in_order)
        };
        if points.len() >= LONG_BATCH
            && self.pending.is_empty()
            && self.line.latest().is_some_and(follows)
        {
            self.line.replace_last(0, points);
            return self.note_change(points[0].time, false);
        }
        self.pending.extend_from_slice(points);
        if points.len() >= LONG_BATCH || self.pending.len() >= CHUNK_POINTS {
            self.sort_in();
        }
    }

    fn break_before(&mut self, time: f64) {
        self.sort_in();
        match self.line.latest() {
            Some(latest) if latest.time <= time => {
                self.pending.push(Point::new(latest.time, f64::NAN))
            }
            Some(_) => self.begin_run(),
            None => {}
        }
    }

    fn begin_run(&mut self) {
        self.line.begin_run(self.line.end().run + 1);
    }

    fn note_change(&mut self, time: f64, is_move: bool) {
        self.change = Some(
            Change {
                run: self.line.end().run,
                time,
                is_move,
            }
            .and(self.change),
        );
    }

    /// Moves the latest run's points from that time on.
    fn shift(&mut self, from: f64, by: f64) {
        self.sort_in();
        let Some(run) = self.line.runs.back() else {
            return;
        };
        let frozen = if self.frozen.run == run.number {
            self.frozen.at
        } else {
            0
        };
        let first = run.partition_point(|time| time < from).max(frozen);
        let moved = Vec::from_iter(run.range(first..run.held().end).map(|it| Point {
            time: it.time + by,
            ..it
        }));
        self.line.replace_last(moved.len(), &[]);
        self.note_change(from + by.min(0.0), true);
        if self
            .line
            .latest()
            .zip(moved.first())
            .is_some_and(|(before, first)| first.time < before.time)
        {
            self.begin_run();
        }
        self.line.replace_last(0, &moved);
        for (time, state) in self.states.take_from(from) {
            self.states.note(time + by, state);
        }
    }

    fn sort_in(&mut self) {
        let Some(earliest) = self.pending.iter().map(|point| point.time).reduce(f64::min) else {
            return;
        };
        let later = self.line.runs.back().and_then(|run| {
            let at =
                run.partition_point(|time| time < earliest || (time == earliest && !self.replaces));
            let is_movable = run.held().end - at <= MAX_MOVED_POINTS
                && Position {
                    run: run.number,
                    at,
                } >= self.frozen;
            is_movable.then(|| Vec::from_iter(run.range(at..run.held().end)))
        });
        let mut points = later.unwrap_or_else(|| {
            self.begin_run();
            Vec::new()
        });
        let (moved, pending) = (points.len(), std::mem::take(&mut self.pending));
        if moved == 0 {
            points = pending
        } else {
            points.extend(pending)
        }
        if !points.is_sorted_by(|a, b| a.time <= b.time) {
            points.sort_by(|a, b| a.time.total_cmp(&b.time));
        }
        if self.replaces {
            // The gap that marks a jump has the same time as the point before it, and must not
            // replace that point.
            points.reverse();
            points.dedup_by(|earlier, later| earlier.time == later.time && !later.value.is_nan());
            points.reverse();
        }
        self.line.replace_last(moved, &points);
        self.note_change(earliest, false);
    }
}

#[cfg(test)]
mod tests;
