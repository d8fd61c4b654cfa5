//! Points in order of time, under an index that sums up ever longer blocks of them.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use super::pages::Pages;
use crate::Value;

const BLOCK_POINTS: usize = 32;
/// How many levels of the index are stored in the chunks. Each higher level is one list, since a
/// wide view reads it from end to end. A level's blocks are twice as long as those below.
const LOWER_LEVELS: usize = 3;
/// The level at which a block is a whole chunk.
const CHUNK_LEVEL: usize = 7;
const CHUNK_POINTS: usize = BLOCK_POINTS << CHUNK_LEVEL;
/// What a chunk adds to the upper levels.
const UPPER_BYTES: usize = (2 << (CHUNK_LEVEL - LOWER_LEVELS)) * size_of::<Option<Block>>();

/// One sample of a line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    /// In seconds.
    pub time: f64,
    /// NaN is a gap.
    pub value: f64,
    /// The rounding error of `value`, for an integer above 2^53.
    remainder: i16,
}

/// A summary of consecutive points.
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
    chunks: Pages<Arc<Chunk>>,
    /// As many levels as it takes for one block to cover all.
    upper: Vec<Pages<Block>>,
    /// The points that are held, counted from the first that ever was.
    held: Range<usize>,
    chunk_bytes: usize,
}

#[derive(Clone, Debug, Default)]
struct Chunk {
    points: Vec<[f64; 2]>,
    /// The remainder of each point. Trailing zeros need not be stored.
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
        let number = sent.as_number();
        let value = number
            .as_ref()
            .and_then(Value::as_point)
            .unwrap_or(f64::NAN);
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
    pub(super) fn of([time, value]: [f64; 2]) -> Self {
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

    pub(super) fn join(self, next: Self) -> Self {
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
    pub(super) fn len(&self) -> usize {
        self.held.len()
    }

    pub(super) fn get(&self, position: usize) -> Option<Point> {
        let at = self.held.start.checked_add(position)?;
        let chunk = self.chunks.get(at / CHUNK_POINTS)?;
        let [time, value] = *chunk.points.get(at % CHUNK_POINTS)?;
        let remainder = chunk
            .remainders
            .get(at % CHUNK_POINTS)
            .copied()
            .unwrap_or(0);
        Some(Point {
            time,
            value,
            remainder,
        })
    }

    pub(super) fn last(&self) -> Option<Point> {
        self.get(self.len().checked_sub(1)?)
    }

    pub(super) fn range(&self, positions: Range<usize>) -> impl DoubleEndedIterator<Item = Point> {
        positions.filter_map(|position| self.get(position))
    }

    /// How many points at the start have a time for which `is_early` is true.
    pub(crate) fn count_while(&self, is_early: impl Fn(f64) -> bool) -> usize {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.get(middle).is_some_and(|point| is_early(point.time)) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }

    pub(super) fn within(&self, span: &RangeInclusive<f64>) -> Range<usize> {
        let first = self.count_while(|time| time < *span.start());
        first..self.count_while(|time| time <= *span.end()).max(first)
    }

    /// Covers the points in `span`, in order, with about the largest blocks that last at most
    /// `grain`.
    pub(super) fn cover(
        &self,
        span: &RangeInclusive<f64>,
        grain: f64,
        take: &mut impl FnMut(Block),
    ) {
        let inside = self.within(span);
        let (Some(first), Some(last)) = (
            self.range(inside.clone()).next(),
            self.range(inside.clone()).next_back(),
        ) else {
            return;
        };
        // With evenly spaced points, the blocks of this level are the largest that fit.
        let columns = ((last.time - first.time) / grain).max(1.0);
        let blocks_in_a_column = (inside.len() as f64 / columns) as usize / BLOCK_POINTS;
        let level =
            (blocks_in_a_column.max(1).ilog2() as usize).min(LOWER_LEVELS + self.upper.len() - 1);
        let index_of = |position: usize| (self.held.start + position) / (BLOCK_POINTS << level);
        for index in index_of(inside.start)..=index_of(inside.end - 1) {
            self.descend(level, index, span, grain, take);
        }
    }

    /// Replaces the points from `position` on.
    pub(crate) fn replace_from(&mut self, position: usize, mut points: &[Point]) {
        let start = self.held.start + position;
        let changed = start..self.held.end.max(start + points.len());
        self.held.end = start + points.len();
        for number in start / CHUNK_POINTS..changed.end.div_ceil(CHUNK_POINTS) {
            let kept = start.saturating_sub(number * CHUNK_POINTS);
            let added = points
                .split_off(..points.len().min(CHUNK_POINTS - kept))
                .unwrap_or_default();
            let slot = self.chunks.slot(number);
            self.chunk_bytes -= slot.as_ref().map_or(0, |chunk| chunk.footprint());
            if kept + added.len() == 0 {
                *slot = None;
            } else {
                Arc::make_mut(slot.get_or_insert_default()).replace_from(kept, added);
            }
            self.chunk_bytes += slot.as_ref().map_or(0, |chunk| chunk.footprint());
        }
        self.reindex(changed);
    }

    pub(crate) fn footprint(&self) -> usize {
        self.chunk_bytes + self.len() * UPPER_BYTES / CHUNK_POINTS
    }

    /// Drops the oldest chunk, and gives the bytes that it took.
    pub(crate) fn drop_oldest(&mut self) -> Option<usize> {
        let (start, before) = (self.held.start, self.footprint());
        if self.len() <= CHUNK_POINTS {
            return (std::mem::take(self).len() > 0).then_some(before);
        }
        self.chunk_bytes -= self.chunks.slot(start / CHUNK_POINTS).take()?.footprint();
        self.held.start += CHUNK_POINTS;
        self.reindex(start..self.held.start);
        self.chunks.drop_before(self.held.start / CHUNK_POINTS);
        for (level, blocks) in (LOWER_LEVELS..).zip(&mut self.upper) {
            blocks.drop_before(self.held.start / (BLOCK_POINTS << level));
        }
        Some(before - self.footprint())
    }

    /// Works out the upper blocks over those points anew, and any level that is needed now.
    fn reindex(&mut self, changed: Range<usize>) {
        for level in LOWER_LEVELS.. {
            let (size, is_new) = (
                BLOCK_POINTS << level,
                level - LOWER_LEVELS == self.upper.len(),
            );
            if is_new && level > LOWER_LEVELS && size > 2 * self.len() {
                break;
            } else if is_new {
                self.upper.push(Pages::default());
            }
            let points = if is_new { &self.held } else { &changed };
            for index in points.start / size..points.end.div_ceil(size) {
                let halves =
                    [2 * index, 2 * index + 1].map(|half| self.block(level - 1, half).copied());
                *self.upper[level - LOWER_LEVELS].slot(index) =
                    halves.into_iter().flatten().reduce(Block::join);
            }
        }
    }

    fn block(&self, level: usize, index: usize) -> Option<&Block> {
        if let Some(upper) = level.checked_sub(LOWER_LEVELS) {
            return self.upper[upper].get(index);
        }
        let depth = CHUNK_LEVEL - level;
        self.chunks.get(index >> depth)?.lower[level].get(index % (1 << depth))
    }

    fn descend(
        &self,
        level: usize,
        index: usize,
        span: &RangeInclusive<f64>,
        grain: f64,
        take: &mut impl FnMut(Block),
    ) {
        match self.block(level, index) {
            Some(block) if block.fits(span, grain) => take(*block),
            Some(block) if block.to < *span.start() || block.from > *span.end() => {}
            Some(_) if level > 0 => {
                self.descend(level - 1, 2 * index, span, grain, take);
                self.descend(level - 1, 2 * index + 1, span, grain, take);
            }
            Some(_) => {
                let chunk = self.chunks.get(index >> CHUNK_LEVEL);
                let points = chunk.map_or(&[][..], |chunk| {
                    &chunk.points[index * BLOCK_POINTS % CHUNK_POINTS..]
                });
                for &point in points
                    .iter()
                    .take(BLOCK_POINTS)
                    .filter(|[time, _]| span.contains(time))
                {
                    take(Block::of(point));
                }
            }
            None => {}
        }
    }
}

impl Chunk {
    fn replace_from(&mut self, position: usize, points: &[Point]) {
        self.points.truncate(position);
        self.remainders.truncate(position);
        // Growing by powers of two ends at exactly a chunk.
        let room = (position + points.len()).next_power_of_two();
        self.points.reserve_exact(room - position);
        for point in points {
            if point.remainder != 0 {
                self.remainders.resize(self.points.len(), 0);
                self.remainders.push(point.remainder);
            }
            self.points.push([point.time, point.value]);
        }

        let mut stale = position / BLOCK_POINTS;
        let blocks = self.points[stale * BLOCK_POINTS..]
            .chunks(BLOCK_POINTS)
            .filter_map(|points| points.iter().copied().map(Block::of).reduce(Block::join));
        self.lower[0].truncate(stale);
        self.lower[0].extend(blocks);
        for level in 1..LOWER_LEVELS {
            stale /= 2;
            let (below, above) = self.lower.split_at_mut(level);
            let blocks = below[level - 1][2 * stale..]
                .chunks(2)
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

    #[test]
    fn a_wide_view_reads_as_many_blocks_as_it_has_columns() {
        let mut run = Run::default();
        let points = Vec::from_iter((0..1 << 20).map(|n| Point::new(n.into(), 1.0)));
        run.replace_from(0, &points);
        run.drop_oldest();
        for (grain, most) in [(f64::INFINITY, 40), (65_536.0, 40)] {
            let (mut blocks, mut count) = (0, 0);
            run.cover(&(0.0..=2e6), grain, &mut |block| {
                (blocks, count) = (blocks + 1, count + block.count)
            });
            assert!(
                blocks <= most && count == run.len() as u64,
                "{blocks} {count}"
            );
        }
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
