//! Points in order of time, under an index that sums up ever longer blocks of them.

use std::collections::VecDeque;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use crate::Value;

const BLOCK_POINTS: usize = 32;
/// Each level's blocks are twice as long as those below. The lower levels are kept with their
/// points. The upper ones are kept together, since a wide view reads them from end to end.
const LOWER_LEVELS: usize = 3;
const UPPER_LEVELS: usize = 5;
const TOP: usize = LOWER_LEVELS + UPPER_LEVELS - 1;
const CHUNK_POINTS: usize = BLOCK_POINTS << TOP;

/// One sample of a line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    /// In seconds.
    pub time: f64,
    /// NaN is a gap.
    pub value: f64,
    /// What rounding took from an integer past 2^53.
    remainder: i16,
}

/// What is known of some neighbouring points without looking at them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Block {
    pub from: f64,
    pub to: f64,
    pub first: f64,
    pub last: f64,
    /// NaN if all are gaps: `f64::min` and `max` pass over a NaN.
    pub min: f64,
    pub max: f64,
    pub sum: f64,
    pub squares: f64,
    /// Of the points that are not gaps.
    pub count: u64,
}

/// A stretch of a line in which time does not go back. Chunks let it grow without being moved,
/// and be copied without its points.
#[derive(Clone, Debug, Default)]
pub(super) struct Run {
    /// None is empty, and all but the last are full.
    chunks: VecDeque<Arc<Chunk>>,
    upper: [VecDeque<Block>; UPPER_LEVELS],
}

#[derive(Clone, Debug, Default)]
struct Chunk {
    points: Vec<[f64; 2]>,
    /// As long as the last remainder that is not 0 needs.
    remainders: Vec<i16>,
    lower: [Vec<Block>; LOWER_LEVELS],
}

impl Point {
    pub(super) fn new(time: f64, value: f64) -> Self {
        Self {
            time,
            value,
            remainder: 0,
        }
    }

    /// A gap, unless the value is a number.
    pub(super) fn of(time: f64, sent: &Value) -> Self {
        if let Value::Float(value) = *sent {
            return Self::new(time, if value.is_finite() { value } else { f64::NAN });
        }
        let number: Option<Value> = sent.as_number();
        let value: f64 = (number.as_ref().and_then(Value::as_point)).unwrap_or(f64::NAN);
        let remainder: i16 = match number {
            Some(Value::Integer(whole)) => (whole - value as i128).try_into().unwrap_or(0),
            _ => 0,
        };
        Self {
            time,
            value,
            remainder,
        }
    }

    /// The value with every digit that was sent.
    pub fn exact(&self) -> Value {
        if self.value.fract() == 0.0 && self.value.abs() <= u64::MAX as f64 {
            Value::Integer(self.value as i128 + i128::from(self.remainder))
        } else {
            Value::Float(self.value)
        }
    }
}

impl Block {
    pub fn of([time, value]: [f64; 2]) -> Self {
        let counted: f64 = if value.is_nan() { 0.0 } else { value };
        Self {
            from: time,
            to: time,
            first: value,
            last: value,
            min: value,
            max: value,
            sum: counted,
            squares: counted * counted,
            count: u64::from(!value.is_nan()),
        }
    }

    fn fits(&self, span: &RangeInclusive<f64>, grain: f64) -> bool {
        self.from >= *span.start() && self.to <= *span.end() && self.to - self.from <= grain
    }

    pub fn join(self, next: Self) -> Self {
        Self {
            to: next.to,
            last: next.last,
            min: self.min.min(next.min),
            max: self.max.max(next.max),
            sum: self.sum + next.sum,
            squares: self.squares + next.squares,
            count: self.count + next.count,
            ..self
        }
    }
}

impl Run {
    pub fn len(&self) -> usize {
        (self.chunks.back()).map_or(0, |last| {
            (self.chunks.len() - 1) * CHUNK_POINTS + last.points.len()
        })
    }

    pub fn get(&self, position: usize) -> Option<Point> {
        let chunk: &Chunk = self.chunks.get(position / CHUNK_POINTS)?;
        let [time, value] = *chunk.points.get(position % CHUNK_POINTS)?;
        let remainder: Option<&i16> = chunk.remainders.get(position % CHUNK_POINTS);
        Some(Point {
            time,
            value,
            remainder: remainder.copied().unwrap_or(0),
        })
    }

    pub fn last(&self) -> Option<Point> {
        self.get(self.len().checked_sub(1)?)
    }

    pub fn range(&self, positions: Range<usize>) -> impl DoubleEndedIterator<Item = Point> {
        positions.filter_map(|position| self.get(position))
    }

    /// How many points have a time that `is_early`.
    pub fn count_while(&self, is_early: impl Fn(f64) -> bool) -> usize {
        let whole: usize = self.tops().partition_point(|top| is_early(top.to));
        match self.chunks.get(whole) {
            Some(chunk) => {
                whole * CHUNK_POINTS + chunk.points.partition_point(|&[time, _]| is_early(time))
            }
            None => self.len(),
        }
    }

    pub fn within(&self, span: &RangeInclusive<f64>) -> Range<usize> {
        let first: usize = self.count_while(|time| time < *span.start());
        first..self.count_while(|time| time <= *span.end()).max(first)
    }

    /// Covers the points in `span`, in order, with the largest blocks that last at most `grain`.
    pub fn cover(&self, span: &RangeInclusive<f64>, grain: f64, take: &mut impl FnMut(Block)) {
        let first: usize = self.tops().partition_point(|top| top.to < *span.start());
        let tops = self
            .tops()
            .range(first..)
            .take_while(|top| top.from <= *span.end());
        for (chunk, top) in (first..).zip(tops) {
            // With evenly spaced points, the blocks this far down are the largest that fit.
            let mut depth: usize = 0;
            while depth < TOP && top.to - top.from > grain * f64::from(1 << depth) {
                depth += 1;
            }
            for index in chunk << depth..(chunk + 1) << depth {
                match self.block(TOP - depth, index) {
                    Some(block) if block.fits(span, grain) => take(*block),
                    _ => self.descend(TOP - depth, index, span, grain, take),
                }
            }
        }
    }

    /// Replaces the points from `position` on.
    pub fn replace_from(&mut self, position: usize, mut points: &[Point]) {
        self.chunks.truncate(position.div_ceil(CHUNK_POINTS));
        let mut kept: usize = position % CHUNK_POINTS;
        while kept > 0 || !points.is_empty() {
            if kept == 0 {
                self.chunks.push_back(Arc::default());
            }
            let (now, later) = points.split_at(points.len().min(CHUNK_POINTS - kept));
            if let Some(chunk) = self.chunks.back_mut() {
                Arc::make_mut(chunk).replace_from(kept, now);
            }
            (kept, points) = (0, later);
        }
        for level in LOWER_LEVELS..=TOP {
            let stale: usize = position / (BLOCK_POINTS << level);
            self.upper[level - LOWER_LEVELS].truncate(stale);
            for index in stale..self.len().div_ceil(BLOCK_POINTS << level) {
                let halves =
                    [2 * index, 2 * index + 1].map(|half| self.block(level - 1, half).copied());
                self.upper[level - LOWER_LEVELS]
                    .extend(halves.into_iter().flatten().reduce(Block::join));
            }
        }
    }

    pub fn footprint(&self) -> usize {
        let blocks: usize = self.upper.iter().map(VecDeque::capacity).sum();
        blocks * size_of::<Block>()
            + self
                .chunks
                .iter()
                .map(|chunk| chunk.footprint())
                .sum::<usize>()
    }

    /// Drops the oldest chunk, and gives the bytes that it took.
    pub fn drop_oldest(&mut self) -> Option<usize> {
        let chunk: Arc<Chunk> = self.chunks.pop_front()?;
        for (level, blocks) in (LOWER_LEVELS..).zip(&mut self.upper) {
            blocks.drain(..blocks.len().min(1 << (TOP - level)));
            if blocks.capacity() > 4 * blocks.len() {
                blocks.shrink_to_fit();
            }
        }
        Some(chunk.footprint())
    }

    /// One for each chunk.
    fn tops(&self) -> &VecDeque<Block> {
        &self.upper[UPPER_LEVELS - 1]
    }

    fn block(&self, level: usize, index: usize) -> Option<&Block> {
        let depth: usize = TOP - level;
        match level.checked_sub(LOWER_LEVELS) {
            Some(upper) => self.upper[upper].get(index),
            None => self.chunks.get(index >> depth)?.lower[level].get(index % (1 << depth)),
        }
    }

    fn descend(
        &self,
        level: usize,
        index: usize,
        span: &RangeInclusive<f64>,
        grain: f64,
        take: &mut impl FnMut(Block),
    ) {
        match self
            .block(level, index)
            .filter(|block| block.to >= *span.start() && block.from <= *span.end())
        {
            None => {}
            Some(block) if block.fits(span, grain) => take(*block),
            Some(_) if level > 0 => (2 * index..2 * index + 2)
                .for_each(|half| self.descend(level - 1, half, span, grain, take)),
            Some(_) => {
                let points = self.chunks[index >> TOP].points
                    [index * BLOCK_POINTS % CHUNK_POINTS..]
                    .iter()
                    .take(BLOCK_POINTS);
                (points.filter(|[time, _]| span.contains(time)))
                    .for_each(|&point| take(Block::of(point)));
            }
        }
    }
}

impl Chunk {
    fn replace_from(&mut self, position: usize, points: &[Point]) {
        self.points.truncate(position);
        self.remainders.truncate(position);
        // Growing by powers of two ends at exactly a chunk.
        let room: usize = (position + points.len()).next_power_of_two();
        self.points.reserve_exact(room - position);
        for point in points {
            if point.remainder != 0 {
                self.remainders.resize(self.points.len(), 0);
                self.remainders.push(point.remainder);
            }
            self.points.push([point.time, point.value]);
        }

        let mut stale: usize = position / BLOCK_POINTS;
        let blocks = (self.points[stale * BLOCK_POINTS..].chunks(BLOCK_POINTS))
            .filter_map(|points| points.iter().copied().map(Block::of).reduce(Block::join));
        self.lower[0].truncate(stale);
        self.lower[0].extend(blocks);
        for level in 1..LOWER_LEVELS {
            stale /= 2;
            let (below, above) = self.lower.split_at_mut(level);
            let blocks = (below[level - 1][2 * stale..].chunks(2))
                .filter_map(|halves| halves.iter().copied().reduce(Block::join));
            above[0].truncate(stale);
            above[0].extend(blocks);
        }
    }

    fn footprint(&self) -> usize {
        let blocks: usize = self.lower.iter().map(Vec::capacity).sum();
        size_of::<Self>()
            + self.points.capacity() * size_of::<[f64; 2]>()
            + self.remainders.capacity() * size_of::<i16>()
            + blocks * size_of::<Block>()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn long_integers_keep_every_digit() {
        let sent = [0, u64::MAX.into(), -9_007_199_254_740_993, 7].map(Value::Integer);
        let mut run = Run::default();
        run.replace_from(0, &sent.each_ref().map(|value| Point::of(0.0, value)));
        assert_eq!(
            Vec::from_iter(run.range(0..4).map(|point| point.exact())),
            sent
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn the_index_agrees_with_a_scan_after_any_change(
            rounds in proptest::collection::vec((0..300usize, 1..5000usize, any::<bool>()), 1..4),
            seed: u64,
        ) {
            let (mut run, mut plain) = (Run::default(), Vec::<Point>::new());
            let mut random = fastrand::Rng::with_seed(seed);
            for (taken_back, added, drops) in rounds {
                if drops && run.drop_oldest().is_some() {
                    plain.drain(..plain.len().min(CHUNK_POINTS));
                }
                let kept = plain.len().saturating_sub(taken_back);
                plain.truncate(kept);
                for _ in 0..added {
                    let time = plain.last().map_or(0.0, |last| last.time) + f64::from(random.u8(0..3));
                    plain.push(Point::new(time, if random.bool() { f64::NAN } else { random.i8(..).into() }));
                }
                run.replace_from(kept, &plain[kept..]);
            }
            let start = plain[random.usize(..plain.len())].time;
            let span = start..=start + f64::from(random.u16(..9000));
            let inside = plain.iter().filter(|point| span.contains(&point.time));
            prop_assert_eq!(run.within(&span).len(), inside.clone().count());
            let scan = inside.map(|point| Block::of([point.time, point.value])).reduce(Block::join);
            let mut blocks = Vec::new();
            run.cover(&span, f64::from(random.u16(..)), &mut |block| blocks.push(block));
            prop_assert_eq!(format!("{:?}", blocks.into_iter().reduce(Block::join)), format!("{scan:?}"));
        }
    }
}
