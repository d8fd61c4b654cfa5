//! One sender's numbers and texts over time.

mod growth;
mod joining;
mod passes;

use std::collections::VecDeque;
use std::io;
use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::growth::Growth;
pub(crate) use self::growth::MAX_MOVED_POINTS;
use super::archive::Archive;
use super::point::{Block, Point};
use super::sweep::{SavedSweep, Sweep};
use super::{Calibration, Pace, States};

/// Each jump back in time begins a sweep. Past this many sweeps, the oldest is dropped.
const MAX_SWEEPS: usize = 4096;

/// The points of one sender's series. No query scans the whole line, and clones share the points.
///
/// In a snapshot, a line that is on disk answers at once with what is in memory, and asks for
/// the rest. A job that needs every point takes [`Line::complete`].
#[derive(Clone, Debug, Default)]
pub struct Line {
    pub(super) sweeps: VecDeque<Sweep>,
    is_cut: bool,
    states: States,
    pace: Pace,
    growth: Growth,
}

/// A place in a line, which stays the same while older points go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    sweep: u64,
    at: usize,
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
pub(super) struct SavedLine {
    sweeps: Vec<SavedSweep>,
    is_cut: bool,
    states: States,
    pace: Pace,
}

impl Statistics {
    /// The root of the mean square.
    pub fn rms(&self) -> f64 {
        self.mean.hypot(self.std)
    }

    /// The figures of the calibrated values.
    pub fn calibrated(self, calibration: &Calibration) -> Self {
        let [low, high, mean] =
            [self.min, self.max, self.mean].map(|value| calibration.apply(value));
        Self {
            count: self.count,
            min: low.min(high),
            max: low.max(high),
            mean,
            std: calibration.scale.abs() * self.std,
        }
    }
}

impl Line {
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
        let mut line = self.clone();
        line.set_non_blocking(false);
        line
    }

    /// Whether some of its points could not be read from the disk, and were left out.
    pub fn is_damaged(&self) -> bool {
        self.sweeps.iter().any(Sweep::is_damaged)
    }

    /// The last point since the clock last jumped.
    pub fn latest(&self) -> Option<Point> {
        self.sweeps.back()?.last()
    }

    /// From its earliest time to its latest.
    pub fn span(&self) -> Option<RangeInclusive<f64>> {
        let spans = self.sweeps.iter().filter_map(Sweep::span);
        spans.reduce(|a, b| a.start().min(*b.start())..=a.end().max(*b.end()))
    }

    /// The time of the oldest point, if older ones have been dropped to stay within a limit.
    pub fn cut_at(&self) -> Option<f64> {
        if !self.is_cut {
            return None;
        }
        Some(*self.sweeps.front()?.span()?.start())
    }

    /// The last point up to that time. Where the clock has passed it twice, the later pass counts.
    pub fn at(&self, time: f64) -> Option<Point> {
        let sweep = self.sweep_at(time)?;
        sweep
            .get(sweep.within(&(time..=time)).end.checked_sub(1)?)
            .filter(|it| it.time <= time)
    }

    /// The point that is nearest to that time, on either side.
    pub fn nearest(&self, time: f64) -> Option<Point> {
        let distance = |point: &Point| (point.time - time).abs();
        let around = self.sweeps.iter().rev().flat_map(|sweep| {
            let next = sweep.within(&(time..=time)).end;
            [next.saturating_sub(1), next].map(|at| sweep.get(at))
        });
        around
            .flatten()
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    /// Every point in a span, gaps included.
    pub fn points(&self, span: RangeInclusive<f64>) -> impl Iterator<Item = Point> {
        self.sweeps
            .iter()
            .flat_map(move |sweep| sweep.range(sweep.within(&span)))
    }

    /// How many points a span has, gaps included.
    pub fn count(&self, span: &RangeInclusive<f64>) -> usize {
        self.sweeps
            .iter()
            .map(|sweep| sweep.within(span).len())
            .sum()
    }

    /// There are none if the span has no number.
    pub fn statistics(&self, span: RangeInclusive<f64>) -> Option<Statistics> {
        let mut total = Block::of([0.0, f64::NAN]);
        for sweep in &self.sweeps {
            sweep.cover(&span, f64::INFINITY, &mut |block| total = total.join(block));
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
        self.first_with(span, |it| {
            if is_true {
                it.min < 0.0 || it.max > 0.0
            } else {
                it.min <= 0.0 && it.max >= 0.0
            }
        })
    }

    pub(crate) fn sweeps(&self) -> &VecDeque<Sweep> {
        &self.sweeps
    }

    /// The sweep that has the value at that time.
    pub(crate) fn sweep_at(&self, time: f64) -> Option<&Sweep> {
        let begun = self
            .sweeps
            .iter()
            .filter_map(|sweep| Some((sweep, sweep.span().filter(|it| *it.start() <= time)?)));
        // Of equals this takes the last.
        let latest = begun.max_by(|(_, a), (_, b)| a.end().min(time).total_cmp(&b.end().min(time)));
        Some(latest?.0)
    }

    /// The place after its last point.
    fn end(&self) -> Position {
        self.sweeps
            .back()
            .map_or_else(Position::default, |sweep| Position {
                sweep: sweep.number,
                at: sweep.held().end,
            })
    }

    pub(crate) fn mark_cut(&mut self) {
        self.is_cut = true;
    }

    fn begin_sweep(&mut self) {
        let number = self.end().sweep + 1;
        if self.sweeps.len() == MAX_SWEEPS {
            self.sweeps.pop_front();
            self.is_cut = true;
        }
        self.sweeps.push_back(Sweep::numbered(number));
    }

    /// Replaces the last `count` points of the latest sweep, as far as they are in memory.
    fn replace_last(&mut self, count: usize, points: &[Point]) {
        if let Some(sweep) = self.sweeps.back_mut() {
            sweep.replace_from(
                sweep
                    .held()
                    .end
                    .saturating_sub(count)
                    .max(sweep.first_in_memory()),
                points,
            );
        }
    }

    /// Moves all but the last `spare` points to the disk, a few thousand at a time.
    pub(crate) fn store(&mut self, spare: usize, archive: &Arc<Archive>) -> io::Result<()> {
        let mut place = self.end();
        place.at = place.at.saturating_sub(spare);
        place = place.max(self.growth.stored);
        self.growth.stored = place;
        for sweep in &mut self.sweeps {
            if sweep.number < place.sweep {
                sweep.store_before(usize::MAX, archive)?;
            } else if sweep.number == place.sweep {
                sweep.store_before(place.at, archive)?;
            }
        }
        Ok(())
    }

    pub(super) fn saved(&self) -> SavedLine {
        SavedLine {
            sweeps: self.sweeps.iter().map(Sweep::saved).collect(),
            is_cut: self.is_cut,
            states: self.states.clone(),
            pace: self.pace,
        }
    }

    pub(super) fn restored(saved: SavedLine, archive: &Arc<Archive>) -> Self {
        let sweeps = saved.sweeps.into_iter();
        Self {
            sweeps: sweeps.map(|it| Sweep::restored(it, archive)).collect(),
            is_cut: saved.is_cut,
            states: saved.states,
            pace: saved.pace,
            growth: Growth::default(),
        }
    }

    pub(super) fn set_non_blocking(&mut self, is_non_blocking: bool) {
        self.sweeps
            .iter_mut()
            .for_each(|sweep| sweep.is_non_blocking = is_non_blocking);
    }

    pub(crate) fn footprint(&self) -> usize {
        self.points_footprint() + self.states.footprint()
    }

    /// Drops the oldest of everything, in proportion, until no more than `bytes` are taken.
    pub(crate) fn shrink_to(&mut self, bytes: usize) {
        let kept = bytes as f64 / self.footprint() as f64;
        if kept < 1.0 {
            self.shrink_points_to((self.points_footprint() as f64 * kept) as usize);
            self.states.keep_share(kept);
        }
    }

    fn points_footprint(&self) -> usize {
        self.sweeps.iter().map(Sweep::footprint).sum()
    }

    /// Drops the oldest points until no more than `bytes` are taken, or only the last few are left.
    fn shrink_points_to(&mut self, bytes: usize) {
        let mut taken = self.points_footprint();
        while taken > bytes
            && let (count, Some(sweep)) = (self.sweeps.len(), self.sweeps.front_mut())
        {
            taken -= sweep.footprint();
            if sweep.drop_oldest() {
                taken += sweep.footprint();
            } else if count > 1 {
                self.sweeps.pop_front();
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
        self.sweeps
            .iter()
            .find_map(|sweep| sweep.get(sweep.find(sweep.within(span), |block, _| has_it(block))?))
    }
}

/// A line of these times and values, which are in order of time.
impl FromIterator<[f64; 2]> for Line {
    fn from_iter<I: IntoIterator<Item = [f64; 2]>>(points: I) -> Self {
        let point = |[time, value]: [f64; 2]| Point::new(time, value);
        let mut line = Self::default();
        line.begin_sweep();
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
        let scaled = figures.calibrated(&Calibration {
            scale: -2.0,
            offset: 2.0,
            unit: String::new(),
        });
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
