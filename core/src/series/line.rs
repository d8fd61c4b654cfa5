//! Numbers over time.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use super::Point;
use super::run::{Block, Run};

/// Each jump back in time begins a run. Past this many runs, the oldest is dropped.
const MAX_RUNS: usize = 4096;

/// The points of one sender's field. No query scans the whole line, and clones share the points.
#[derive(Clone, Debug, Default)]
pub struct Line {
    pub(super) runs: VecDeque<Run>,
    is_cut: bool,
}

/// Figures over the points of a span, gaps aside.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Statistics {
    pub count: u64,
    pub min: f64,
    pub max: f64,
    pub mean: f64,
    pub rms: f64,
}

impl Statistics {
    /// The figures of `scale * value + offset`.
    pub fn scaled(self, scale: f64, offset: f64) -> Self {
        let [low, high, mean] = [self.min, self.max, self.mean].map(|value| scale * value + offset);
        let variance: f64 = (self.rms.powi(2) - self.mean.powi(2)).max(0.0);
        Self {
            count: self.count,
            min: low.min(high),
            max: low.max(high),
            mean,
            rms: (scale.powi(2) * variance + mean.powi(2)).sqrt(),
        }
    }
}

impl Line {
    /// The last point since the clock last jumped.
    pub fn latest(&self) -> Option<Point> {
        self.runs.back()?.last()
    }

    /// The time of the oldest point, if older ones have been dropped to stay within a limit.
    pub fn cut_at(&self) -> Option<f64> {
        Some(self.runs.front().filter(|_| self.is_cut)?.get(0)?.time)
    }

    /// The last point up to that time. Where the clock has passed it twice, the later pass counts.
    pub fn at(&self, time: f64) -> Option<Point> {
        let before = |run: &Run| run.get(run.count_while(|t| t <= time).checked_sub(1)?);
        let mut covering = self
            .runs
            .iter()
            .rev()
            .filter(|run| run.last().is_some_and(|last| last.time >= time));
        let latest = || {
            self.runs
                .iter()
                .filter_map(before)
                .max_by(|a, b| a.time.total_cmp(&b.time))
        };
        covering.find_map(before).or_else(latest)
    }

    /// The point that is nearest to that time, on either side.
    pub fn nearest(&self, time: f64) -> Option<Point> {
        let distance = |point: &Point| (point.time - time).abs();
        let around = self.runs.iter().rev().flat_map(|run| {
            let next = run.count_while(|t| t <= time);
            run.range(next.saturating_sub(1)..next + 1)
        });
        around.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    /// Every point in a span, gaps included.
    pub fn points(&self, span: RangeInclusive<f64>) -> impl Iterator<Item = Point> {
        self.runs
            .iter()
            .flat_map(move |run| run.range(run.within(&span)))
    }

    /// Up to `most` of the last points in a span, with no jump of the clock among them.
    pub fn last_points(&self, span: RangeInclusive<f64>, most: usize) -> Vec<Point> {
        let mut runs = self.runs.iter().rev().map(|run| (run, run.within(&span)));
        runs.find(|(_, inside)| !inside.is_empty())
            .map_or_else(Vec::new, |(run, inside)| {
                let first = inside.start.max(inside.end.saturating_sub(most));
                run.range(first..inside.end).collect()
            })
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
            mean: total.sum / total.count as f64,
            rms: (total.squares / total.count as f64).sqrt(),
        })
    }

    pub(super) fn begin_run(&mut self) {
        if self.runs.len() == MAX_RUNS {
            self.runs.pop_front();
            self.is_cut = true;
        }
        self.runs.push_back(Run::default());
    }

    /// Replaces the last `count` points of the latest run.
    pub(super) fn replace_last(&mut self, count: usize, points: &[Point]) {
        if let Some(run) = self.runs.back_mut() {
            run.replace_from(run.len().saturating_sub(count), points);
        }
    }

    pub(super) fn footprint(&self) -> usize {
        self.runs.iter().map(Run::footprint).sum()
    }

    /// Drops the oldest points until no more than `bytes` are taken.
    pub(super) fn shrink_to(&mut self, bytes: usize) {
        let mut excess = self.footprint().saturating_sub(bytes);
        while excess > 0
            && let Some(run) = self.runs.front_mut()
        {
            excess = excess.saturating_sub(run.drop_oldest().unwrap_or(excess));
            self.is_cut = true;
            if run.len() == 0 && self.runs.len() > 1 {
                self.runs.pop_front();
            }
        }
    }
}

/// A line of these times and values, which are in order of time.
impl FromIterator<[f64; 2]> for Line {
    fn from_iter<I: IntoIterator<Item = [f64; 2]>>(points: I) -> Self {
        let point = |[time, value]: [f64; 2]| Point::new(time, value);
        let mut line = Self::default();
        line.begin_run();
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
        assert_eq!((figures.mean, figures.rms), (-3.0, 5.0));
        let scaled = figures.scaled(-2.0, 2.0);
        assert_eq!((scaled.min, scaled.max, scaled.mean), (0.0, 16.0, 8.0));
        assert_eq!(scaled.rms, 128_f64.sqrt());
        assert_eq!(line.statistics(1.5..=2.5), None);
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
