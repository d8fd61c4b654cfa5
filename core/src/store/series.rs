//! Numbers over time, with an index that makes drawing cost by the pixel.

use std::collections::VecDeque;
use std::ops::{Range, RangeInclusive};

/// Each level of the index sums up 2^4 entries of the one below.
const FAN_OUT_BITS: usize = 4;
const LEVELS: usize = 5;

/// The points of one field, in order of time. A NaN value is a gap.
#[derive(Debug, Default)]
pub struct Series {
    points: VecDeque<[f64; 2]>,
    /// How many points have been dropped from the front. Blocks are aligned to the first ever.
    dropped: usize,
    /// The least and the greatest value in each block, for blocks of 16, 256 and so on.
    index: [VecDeque<Extent>; LEVELS],
    /// The usual time between two messages.
    period: Option<f64>,
}

/// Both are NaN for a block that is all gaps: `f64::min` and `max` pass over a NaN.
#[derive(Clone, Copy, Debug)]
struct Extent {
    min: f64,
    max: f64,
}

impl Extent {
    fn of(value: f64) -> Self {
        Self {
            min: value,
            max: value,
        }
    }

    fn join(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }
}

const fn shift(level: usize) -> usize {
    FAN_OUT_BITS * (level + 1)
}

impl Series {
    /// The time and the value of the latest point.
    pub fn latest(&self) -> Option<[f64; 2]> {
        self.points.back().copied()
    }

    /// The points to draw for a span of time that is `columns` pixels wide: about two for each
    /// column, its least and its greatest, so that no spike is lost. A NaN value breaks the line.
    pub fn outline(&self, span: RangeInclusive<f64>, columns: usize) -> Vec<[f64; 2]> {
        let (start, end): (f64, f64) = span.into_inner();
        let first: usize = self.points.partition_point(|&[time, _]| time < start);
        let last: usize = self
            .points
            .partition_point(|&[time, _]| time <= end)
            .max(first);
        let width: f64 = (end - start) / columns.max(1) as f64;
        // One point on each side carries the line to the edge.
        let mut outline: Vec<[f64; 2]> =
            Vec::from_iter(first.checked_sub(1).map(|i| self.points[i]));
        let mut at: usize = first;
        while at < last {
            let [time, value] = self.points[at];
            // Columns are fixed in time, not to the view, so that a moving plot does not shimmer.
            let edge: f64 = ((time / width).floor() + 1.0) * width;
            let next: usize = self
                .points
                .partition_point(|&[t, _]| t < edge || t <= time)
                .clamp(at + 1, last);
            if next - at <= 2 {
                outline.extend(self.points.range(at..next));
            } else {
                let Extent { min, max } = self.extent(at..next);
                let values: [f64; 2] = if value - min < max - value {
                    [min, max]
                } else {
                    [max, min]
                };
                outline.extend([[time, values[0]], [self.points[next - 1][0], values[1]]]);
            }
            at = next;
        }
        outline.extend(self.points.get(last));
        outline
    }

    /// Adds the values of one message. Several are a batch, and share the time since the last.
    pub(super) fn add(&mut self, arrived_at: f64, values: &[f64]) {
        let Some([previous, _]) = self.latest() else {
            return values
                .iter()
                .for_each(|&value| self.push(arrived_at, value));
        };
        // If the clock is set back, points wait at the latest time rather than fall out of order.
        let end: f64 = arrived_at.max(previous);
        let gap: f64 = end - previous;
        let period: f64 = self.period.unwrap_or(gap);
        self.period = Some(period + (gap - period) / 8.0);
        // After a silence, the batch still covers only about its usual time.
        let step: f64 = gap.min(3.0 * period) / values.len() as f64;
        for (later, &value) in (0..values.len()).rev().zip(values) {
            self.push((end - later as f64 * step).max(previous), value);
        }
    }

    pub(super) fn footprint(&self) -> usize {
        // The index adds a fifteenth.
        self.points.len() * (size_of::<[f64; 2]>() + 1)
    }

    /// Drops the oldest points until no more than `bytes` are taken.
    pub(super) fn shrink_to(&mut self, bytes: usize) {
        let excess: usize = self
            .footprint()
            .saturating_sub(bytes)
            .div_ceil(size_of::<[f64; 2]>() + 1);
        self.points.drain(..excess);
        self.points.shrink_to(self.points.len() * 2);
        for (level, blocks) in self.index.iter_mut().enumerate() {
            let gone: usize =
                ((self.dropped + excess) >> shift(level)) - (self.dropped >> shift(level));
            blocks.drain(..gone);
        }
        self.dropped += excess;
    }

    fn push(&mut self, time: f64, value: f64) {
        let position: usize = self.dropped + self.points.len();
        self.points.push_back([time, value]);
        for (level, blocks) in self.index.iter_mut().enumerate() {
            match blocks.back_mut() {
                Some(block) if !position.is_multiple_of(1 << shift(level)) => {
                    *block = block.join(Extent::of(value));
                }
                _ => blocks.push_back(Extent::of(value)),
            }
        }
    }

    /// Covers the range with the largest blocks that fit.
    fn extent(&self, range: Range<usize>) -> Extent {
        let (mut at, end): (usize, usize) = (self.dropped + range.start, self.dropped + range.end);
        let mut extent = Extent::of(f64::NAN);
        while at < end {
            let fits = |&level: &usize| {
                at.is_multiple_of(1 << shift(level)) && at + (1 << shift(level)) <= end
            };
            let (part, length): (Extent, usize) = match (0..LEVELS).take_while(fits).last() {
                Some(level) => {
                    let block: usize = (at >> shift(level)) - (self.dropped >> shift(level));
                    (self.index[level][block], 1 << shift(level))
                }
                None => (Extent::of(self.points[at - self.dropped][1]), 1),
            };
            extent = extent.join(part);
            at += length;
        }
        extent
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn one_spike_shows_at_every_zoom_among_few_points() {
        let mut series = Series::default();
        for n in 0..300_000 {
            series.add(f64::from(n), &[if n == 123_457 { 9.0 } else { 0.0 }]);
        }
        for half_span in [2.0, 300.0, 1e4, 1e6] {
            let outline = series.outline(123_457.0 - half_span..=123_457.0 + half_span, 100);
            assert!(
                outline.iter().any(|&[_, value]| value == 9.0),
                "{half_span}"
            );
            assert!(outline.len() <= 206 && outline.is_sorted_by_key(|&[time, _]| time));
        }
    }

    #[test]
    fn a_batch_is_spread_over_the_time_since_the_last() {
        let mut series = Series::default();
        series.add(10.0, &[0.0]);
        series.add(11.0, &[1.0, f64::NAN]);
        series.add(5.0, &[3.0]);
        let expected = "[[10.0, 0.0], [10.5, 1.0], [11.0, NaN], [11.0, 3.0]]";
        assert_eq!(format!("{:?}", series.outline(0.0..=20.0, 1000)), expected);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn the_index_agrees_with_a_scan_after_any_eviction(
            rounds in proptest::collection::vec((1..700usize, 0..12_000usize), 1..4),
            seed: u64,
        ) {
            let (mut series, mut random) = (Series::default(), fastrand::Rng::with_seed(seed));
            for (count, kept_bytes) in rounds {
                series.shrink_to(kept_bytes);
                for _ in 0..count {
                    series.add(0.0, &[if random.bool() { f64::NAN } else { random.f64() }]);
                }
            }
            let start = random.usize(0..series.points.len());
            let end = random.usize(start..=series.points.len());
            let scan = series.points.range(start..end).fold(Extent::of(f64::NAN), |e, p| e.join(Extent::of(p[1])));
            prop_assert_eq!(format!("{:?}", series.extent(start..end)), format!("{scan:?}"));
        }
    }
}
