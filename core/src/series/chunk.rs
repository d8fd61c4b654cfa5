//! A few thousand points, with the lowest levels of their index.

use super::point::{Block, Point};

pub(super) const BLOCK_POINTS: usize = 32;
/// How many levels of the index a chunk has. A level's blocks are twice as long as those below.
pub(super) const LOWER_LEVELS: usize = 3;
/// The level at which a block is a whole chunk.
pub(super) const CHUNK_LEVEL: usize = 7;
pub(super) const CHUNK_POINTS: usize = BLOCK_POINTS << CHUNK_LEVEL;

#[derive(Clone, Debug, Default)]
pub(super) struct Chunk {
    pub points: Vec<[f64; 2]>,
    /// The remainder of each point. Trailing zeros need not be stored.
    pub remainders: Vec<i16>,
    lower: [Vec<Block>; LOWER_LEVELS],
}

/// A span of time, and the longest block that may stand for its points.
#[derive(Clone, Copy)]
pub(super) struct Cover {
    pub from: f64,
    pub to: f64,
    pub grain: f64,
}

impl Cover {
    /// Passes the block on if it fits. Returns whether its parts must be looked at instead.
    pub(super) fn must_split(&self, block: &Block, take: &mut impl FnMut(Block)) -> bool {
        let fits =
            block.from >= self.from && block.to <= self.to && block.to - block.from <= self.grain;
        if fits {
            take(*block);
        }
        !fits && block.to >= self.from && block.from <= self.to
    }
}

impl Chunk {
    pub(super) fn new(points: Vec<[f64; 2]>, remainders: Vec<i16>) -> Self {
        let mut chunk = Self {
            points,
            remainders,
            ..Self::default()
        };
        chunk.reindex(0);
        chunk
    }

    pub(super) fn get(&self, position: usize) -> Option<Point> {
        let [time, value] = *self.points.get(position)?;
        let remainder = self.remainders.get(position).copied().unwrap_or(0);
        Some(Point {
            time,
            value,
            remainder,
        })
    }

    pub(super) fn block(&self, level: usize, index: usize) -> Option<Block> {
        self.lower.get(level)?.get(index).copied()
    }

    /// Covers the points of a block with its parts.
    pub(super) fn split(
        &self,
        level: usize,
        index: usize,
        cover: &Cover,
        take: &mut impl FnMut(Block),
    ) {
        let Some(below) = level.checked_sub(1) else {
            let points = self
                .points
                .iter()
                .skip(index * BLOCK_POINTS)
                .take(BLOCK_POINTS);
            let inside = points.filter(|[time, _]| (cover.from..=cover.to).contains(time));
            return inside.for_each(|&point| take(Block::of(point)));
        };
        for half in [2 * index, 2 * index + 1] {
            if self.lower[below]
                .get(half)
                .is_some_and(|block| cover.must_split(block, take))
            {
                self.split(below, half, cover, take);
            }
        }
    }

    pub(super) fn replace_from(&mut self, position: usize, points: &[Point]) {
        self.replace_numbers(position, points.iter().map(|it| [it.time, it.value]));
        for (at, point) in (position..).zip(points).filter(|(_, it)| it.remainder != 0) {
            self.remainders.resize(at, 0);
            self.remainders.push(point.remainder);
        }
    }

    /// The same for times and values that have no remainders.
    pub(super) fn replace_numbers(
        &mut self,
        position: usize,
        points: impl ExactSizeIterator<Item = [f64; 2]>,
    ) {
        self.points.truncate(position);
        self.remainders.truncate(position);
        // Growing by powers of two ends at exactly a chunk.
        let room = (position + points.len()).next_power_of_two();
        self.points.reserve_exact(room - position);
        self.points.extend(points);
        self.reindex(position);
    }

    pub(super) fn footprint(&self) -> usize {
        let blocks: usize = self.lower.iter().map(Vec::capacity).sum();
        size_of::<Self>()
            + self.points.capacity() * size_of::<[f64; 2]>()
            + self.remainders.capacity() * size_of::<i16>()
            + blocks * size_of::<Block>()
    }

    fn reindex(&mut self, position: usize) {
        let mut stale = position / BLOCK_POINTS;
        let blocks = self.points[stale * BLOCK_POINTS..]
            .chunks(BLOCK_POINTS)
            .filter_map(Block::of_all);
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
}
