//! Numbers over time.

use std::collections::VecDeque;
use std::io;
use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::archive::Archive;
use super::point::{Block, Point};
use super::run::{Run, SavedRun};

/// Each jump back in time begins a run. Past this many runs, the oldest is dropped.
const MAX_RUNS: usize = 4096;

/// The points of one sender's series. No query scans the whole line, and clones share the points.
///
/// In a snapshot, a line that is on disk answers at once with what is in memory, and asks for
/// the rest. A job that needs every point takes [`Line::complete`].
#[derive(Clone, Debug, Default)]
pub struct Line {
    pub(super) runs: VecDeque<Run>,
    is_cut: bool,
}

/// A place in a line, which stays the same while older points go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position {
    pub run: u64,
    pub at: usize,
}

/// Figures over the points of a span, gaps aside.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Statistics {
    pub count: u64,
    pub min: f64,
    pub max: f64,
    pub mean: f64,
    /// The standard deviation of the population.
    pub std: f64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedLine(Vec<SavedRun>, bool);

impl Statistics {
    /// The root of the mean square.
    pub fn rms(&self) -> f64 {
        self.mean.hypot(self.std)
    }

    /// The figures of `scale * value + offset`.
    pub fn scaled(self, scale: f64, offset: f64) -> Self {
        let [low, high, mean] = [self.min, self.max, self.mean].map(|value| scale * value + offset);
        Self {
            count: self.count,
            min: low.min(high),
            max: low.max(high),
            mean,
            std: scale.abs() * self.std,
        }
    }
}

impl Line {
    /// A copy that waits for the disk, and so has every point.
    pub fn complete(&self) -> Self {
        let mut line = self.clone();
        line.set_non_blocking(false);
        line
    }

    /// Whether some of its points could not be read from the disk, and were left out.
    pub fn is_damaged(&self) -> bool {
        self.runs.iter().any(Run::is_damaged)
    }

    /// The last point since the clock last jumped.
    pub fn latest(&self) -> Option<Point> {
        self.runs.back()?.last()
    }

    /// From its earliest time to its latest.
    pub fn span(&self) -> Option<RangeInclusive<f64>> {
        let spans = self.runs.iter().filter_map(Run::span);
        spans.reduce(|a, b| a.start().min(*b.start())..=a.end().max(*b.end()))
    }

    /// The time of the oldest point, if older ones have been dropped to stay within a limit.
    pub fn cut_at(&self) -> Option<f64> {
        Some(*self.runs.front().filter(|_| self.is_cut)?.span()?.start())
    }

    /// The last point up to that time. Where the clock has passed it twice, the later pass counts.
    pub fn at(&self, time: f64) -> Option<Point> {
        let run = self.run_at(time)?;
        run.get(run.within(&(time..=time)).end.checked_sub(1)?)
            .filter(|it| it.time <= time)
    }

    /// The point that is nearest to that time, on either side.
    pub fn nearest(&self, time: f64) -> Option<Point> {
        let distance = |point: &Point| (point.time - time).abs();
        let around = self.runs.iter().rev().flat_map(|run| {
            let next = run.within(&(time..=time)).end;
            [next.saturating_sub(1), next].map(|at| run.get(at))
        });
        around
            .flatten()
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    /// Every point in a span, gaps included.
    pub fn points(&self, span: RangeInclusive<f64>) -> impl Iterator<Item = Point> {
        self.runs
            .iter()
            .flat_map(move |run| run.range(run.within(&span)))
    }

    /// How many points a span has, gaps included.
    pub fn count(&self, span: &RangeInclusive<f64>) -> usize {
        self.runs.iter().map(|run| run.within(span).len()).sum()
    }

    /// There are none if the span has no number.
    pub fn statistics(&self, span: RangeInclusive<f64>) -> Option<Statistics> {
        let mut total = Block::of([0.0, f64::NAN]);
        for run in &self.runs {
            run.cover(&span, f64::INFINITY, &mut |block| total = total.join(block));
        }
        (total.count > 0).then(|| Statistics {
            count: total.count,
            min: total.min,
            max: total.max,
            mean: total.mean(),
            std: total.variance().sqrt(),
        })
    }

    /// The first point in a span that has its least value, and the first with its greatest.
    pub fn extremes(&self, span: RangeInclusive<f64>) -> Option<[Point; 2]> {
        let Statistics { min, max, .. } = self.statistics(span.clone())?;
        Some([
            self.first_with(&span, |it| it.min <= min)?,
            self.first_with(&span, |it| it.max >= max)?,
        ])
    }

    /// The first point in a span whose value is zero, or with `is_true` any other number.
    pub fn first_that_is(&self, is_true: bool, span: &RangeInclusive<f64>) -> Option<Point> {
        self.first_with(span, |it| match is_true {
            true => it.min < 0.0 || it.max > 0.0,
            false => it.min <= 0.0 && it.max >= 0.0,
        })
    }

    pub(crate) fn runs(&self) -> &VecDeque<Run> {
        &self.runs
    }

    /// The run that has the value at that time.
    pub(crate) fn run_at(&self, time: f64) -> Option<&Run> {
        let begun = self
            .runs
            .iter()
            .filter_map(|run| Some((run, run.span().filter(|it| *it.start() <= time)?)));
        // Of equals this takes the last.
        let latest = begun.max_by(|(_, a), (_, b)| a.end().min(time).total_cmp(&b.end().min(time)));
        Some(latest?.0)
    }

    /// The place after its last point.
    pub(crate) fn end(&self) -> Position {
        self.runs
            .back()
            .map_or_else(Position::default, |run| Position {
                run: run.number,
                at: run.held().end,
            })
    }

    pub(crate) fn mark_cut(&mut self) {
        self.is_cut = true;
    }

    pub(crate) fn begin_run(&mut self, number: u64) {
        if self.runs.len() == MAX_RUNS {
            self.runs.pop_front();
            self.is_cut = true;
        }
        self.runs.push_back(Run::numbered(number));
    }

    /// Replaces the last `count` points of the latest run, as far as they are in memory.
    pub(crate) fn replace_last(&mut self, count: usize, points: &[Point]) {
        if let Some(run) = self.runs.back_mut() {
            run.replace_from(
                run.held()
                    .end
                    .saturating_sub(count)
                    .max(run.first_in_memory()),
                points,
            );
        }
    }

    /// Moves the points before that place to the disk, a few thousand at a time.
    pub(super) fn store_before(
        &mut self,
        place: Position,
        archive: &Arc<Archive>,
    ) -> io::Result<()> {
        for run in self
            .runs
            .iter_mut()
            .take_while(|run| run.number <= place.run)
        {
            run.store_before(
                if run.number == place.run {
                    place.at
                } else {
                    usize::MAX
                },
                archive,
            )?;
        }
        Ok(())
    }

    pub(super) fn saved(&self) -> SavedLine {
        SavedLine(self.runs.iter().map(Run::saved).collect(), self.is_cut)
    }

    pub(super) fn restored(SavedLine(runs, is_cut): SavedLine, archive: &Arc<Archive>) -> Self {
        Self {
            runs: runs
                .into_iter()
                .map(|run| Run::restored(run, archive))
                .collect(),
            is_cut,
        }
    }

    pub(super) fn set_non_blocking(&mut self, is_non_blocking: bool) {
        self.runs
            .iter_mut()
            .for_each(|run| run.is_non_blocking = is_non_blocking);
    }

    pub(super) fn footprint(&self) -> usize {
        self.runs.iter().map(Run::footprint).sum()
    }

    /// Drops the oldest points until no more than `bytes` are taken, or only the last few are left.
    pub(super) fn shrink_to(&mut self, bytes: usize) {
        let mut taken = self.footprint();
        while taken > bytes
            && let (count, Some(run)) = (self.runs.len(), self.runs.front_mut())
        {
            taken -= run.footprint();
            if run.drop_oldest() {
                taken += run.footprint();
            } else if count > 1 {
                self.runs.pop_front();
            } else {
                return;
            }
            self.is_cut = true;
        }
    }

    fn first_with(
        &self,
        span: &RangeInclusive<f64>,
        has_it: impl Fn(&Block) -> bool,
    ) -> Option<Point> {
        self.runs
            .iter()
            .find_map(|run| run.get(run.find(run.within(span), |block, _| has_it(block))?))
    }
}

/// A line of these times and values, which are in order of time.
impl FromIterator<[f64; 2]> for Line {
    fn from_iter<I: IntoIterator<Item = [f64; 2]>>(points: I) -> Self {
        let point = |[time, value]: [f64; 2]| Point::new(time, value);
        let mut line = Self::default();
        line.begin_run(0);
        line.replace_last(0, &Vec::from_iter(points.into_iter().map(point)));
        line
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statistics_cover_the_span_and_pass_over_gaps() {
        let line = Line::from_iter([[0.0, 99.0], [1.0, 1.0], [2.0, f64::NAN], [3.0, -7.0]]);
        let figures = line.statistics(0.5..=3.0).unwrap();
        assert_eq!((figures.count, figures.min, figures.max), (2, -7.0, 1.0));
        assert_eq!((figures.mean, figures.rms(), figures.std), (-3.0, 5.0, 4.0));
        let scaled = figures.scaled(-2.0, 2.0);
        assert_eq!((scaled.min, scaled.max, scaled.mean), (0.0, 16.0, 8.0));
        assert_eq!(scaled.std, 8.0);
        assert_eq!(
            line.extremes(0.5..=3.0).unwrap().map(|it| it.time),
            [3.0, 1.0]
        );
        assert_eq!(line.statistics(1.5..=2.5), None);
    }

    #[test]
    fn the_deviation_keeps_its_digits_far_from_zero() {
        let line = Line::from_iter((0..100_000).map(|n| [f64::from(n), 1e12 + f64::from(n % 2)]));
        let figures = line.statistics(0.0..=1e6).unwrap();
        assert_eq!((figures.mean, figures.std), (1e12 + 0.5, 0.5));
    }

    #[test]
    fn a_cursor_tells_milliseconds_apart_at_todays_epoch() {
        let point = |n: u32| {
            [
                1_750_000_000.0 + f64::from(n) / 1000.0,
                f64::from(16_777_216 + n),
            ]
        };
        let line = Line::from_iter((0..10_000).map(point));
        for n in 5000..5010 {
            let [time, value] = point(n);
            assert_eq!(line.nearest(time - 0.0004).unwrap().value, value);
            assert_eq!(line.at(time + 0.0009).unwrap().value, value);
        }
    }
}
