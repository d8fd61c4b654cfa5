//! Points in order of time, under an index that sums up ever longer blocks of them.

use std::io;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::archive::{Archive, Extent, StoredChunk};
use super::chunk::{BLOCK_POINTS, CHUNK_LEVEL, CHUNK_POINTS, Chunk, Cover, LOWER_LEVELS};
use super::pages::Pages;
use super::point::{Block, Point};
use super::strips::Strips;

/// What a chunk adds to the upper levels.
const UPPER_BYTES: usize = (2 << (CHUNK_LEVEL - LOWER_LEVELS)) * size_of::<Option<Block>>();

/// A part of a line in which time does not go back. Chunks let it grow without being moved,
/// and be copied without its points. A position counts from the first point that it ever had.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sweep {
    /// Its place among all the sweeps that its line has had. Parts that were made apart share it.
    pub number: u64,
    /// None is empty, and all but the last are full. Those on disk come first.
    chunks: Pages<Slot>,
    /// The levels above the chunks' own, as many as it takes for one block to cover all. Each is
    /// one list, since a wide view reads it from end to end. For the chunks on disk they begin
    /// at [`CHUNK_LEVEL`].
    upper: Vec<Pages<Block>>,
    strips: Strips,
    held: Range<usize>,
    stored_chunks: usize,
    chunk_bytes: usize,
    /// A chunk on disk is asked for, and not waited for.
    pub(super) is_non_blocking: bool,
    /// It goes on from the sweep before it, and was only made apart from that.
    pub is_continuation: bool,
}

#[derive(Clone, Debug)]
enum Slot {
    Held(Arc<Chunk>),
    Stored(Arc<StoredChunk>),
}

/// A sweep as an archive's table has it.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedSweep {
    number: u64,
    chunks: Vec<(Extent, Block)>,
    rest: Vec<Point>,
}

impl Sweep {
    pub(super) fn numbered(number: u64) -> Self {
        Self {
            number,
            ..Self::default()
        }
    }

    /// The positions of the points that it has.
    pub(crate) fn held(&self) -> Range<usize> {
        self.held.clone()
    }

    pub(crate) fn get(&self, at: usize) -> Option<Point> {
        match self.chunks.get(at / CHUNK_POINTS)? {
            Slot::Held(chunk) => chunk.get(at % CHUNK_POINTS),
            Slot::Stored(stored) => stored.points(self.is_non_blocking)?.get(at % CHUNK_POINTS),
        }
    }

    pub(crate) fn last(&self) -> Option<Point> {
        self.get(self.held.end.checked_sub(1)?)
    }

    /// From its first time to its last.
    pub(crate) fn span(&self) -> Option<RangeInclusive<f64>> {
        let last = self.held.end.checked_sub(1)? / CHUNK_POINTS;
        Some(self.times_of(self.held.start / CHUNK_POINTS)?[0]..=self.times_of(last)?[1])
    }

    pub(crate) fn range(&self, positions: Range<usize>) -> impl Iterator<Item = Point> {
        self.parts(positions)
            .flat_map(|(chunk, inside)| inside.filter_map(move |at| chunk.get(at)))
    }

    /// The times and values at those positions.
    pub(crate) fn read(&self, positions: Range<usize>) -> Vec<[f64; 2]> {
        let mut points = Vec::with_capacity(positions.len());
        for (chunk, inside) in self.parts(positions) {
            points.extend_from_slice(&chunk.points[inside]);
        }
        points
    }

    /// The first position whose time is not early.
    pub(crate) fn partition_point(&self, is_early: impl Fn(f64) -> bool) -> usize {
        self.search(is_early).start
    }

    pub(crate) fn within(&self, span: &RangeInclusive<f64>) -> Range<usize> {
        let first = self.search(|time| time < *span.start()).start;
        first..self.search(|time| time <= *span.end()).end.max(first)
    }

    /// Of the points at those positions. It takes time in proportion to their number's logarithm.
    pub(crate) fn summary(&self, positions: Range<usize>) -> Option<Block> {
        let mut at = positions.start.max(self.held.start);
        let end = positions.end.min(self.held.end);
        let mut total: Option<Block> = None;
        while at < end {
            let longest = at.trailing_zeros().min((end - at).ilog2()) as usize;
            let levels = 0..(longest + 1).saturating_sub(BLOCK_POINTS.ilog2() as usize);
            let whole = |level: usize| {
                Some((
                    self.block(level, at / (BLOCK_POINTS << level))?,
                    BLOCK_POINTS << level,
                ))
            };
            let (block, length) = match levels.rev().find_map(whole) {
                Some(found) => found,
                None => {
                    let length = (BLOCK_POINTS - at % BLOCK_POINTS).min(end - at);
                    (Block::of_all(&self.read(at..at + length))?, length)
                }
            };
            total = Some(total.map_or(block, |total| total.join(block)));
            at += length;
        }
        total
    }

    /// The first of those positions that has what is sought. `has_it` is asked of a summary and
    /// the number of its points.
    pub(crate) fn find(
        &self,
        mut positions: Range<usize>,
        has_it: impl Fn(&Block, usize) -> bool,
    ) -> Option<usize> {
        let has = |part: Range<usize>| {
            self.summary(part.clone())
                .is_some_and(|it| has_it(&it, part.len()))
        };
        while positions.len() > 1 {
            let middle = aligned_middle(&positions);
            if has(positions.start..middle) {
                positions.end = middle
            } else {
                positions.start = middle
            }
        }
        has(positions.clone()).then_some(positions.start)
    }

    /// Covers the points in `span`, in order, with about the largest blocks that last at most
    /// `grain`. What has not been read from the disk yet gives a coarser block.
    pub(super) fn cover(
        &self,
        span: &RangeInclusive<f64>,
        grain: f64,
        take: &mut impl FnMut(Block),
    ) {
        let inside = self.within(span);
        if inside.is_empty() {
            return;
        }
        let Some(own) = self.span() else {
            return;
        };
        let cover = Cover {
            from: *span.start(),
            to: *span.end(),
            grain,
        };
        // With evenly spaced points, the blocks of this level are the largest that fit.
        let columns = ((own.end().min(cover.to) - own.start().max(cover.from)) / grain).max(1.0);
        let blocks_in_a_column = (inside.len() as f64 / columns) as usize / BLOCK_POINTS;
        let fitting = blocks_in_a_column.max(1).ilog2() as usize;
        let first = self.cover_from_strip(fitting, &inside, &cover, take);
        let is_stored = first < self.stored_chunks * CHUNK_POINTS;
        let least = if is_stored { CHUNK_LEVEL } else { LOWER_LEVELS };
        let level = fitting.clamp(least, LOWER_LEVELS + self.upper.len() - 1);
        let size = BLOCK_POINTS << level;
        for index in first / size..inside.end.div_ceil(size) {
            self.descend(level, index, &cover, take);
        }
    }

    /// Covers those of the points `inside` that are on disk, if a strip of that level has them.
    /// Returns the first position that is left to cover.
    fn cover_from_strip(
        &self,
        level: usize,
        inside: &Range<usize>,
        cover: &Cover,
        take: &mut impl FnMut(Block),
    ) -> usize {
        let end = inside.end.div_ceil(CHUNK_POINTS).min(self.stored_chunks);
        let chunks = inside.start / CHUNK_POINTS..end;
        let tree_of = |number| self.stored(number)?.blocks(self.is_non_blocking);
        let Some(strip) = self.strips.get(level, chunks.clone(), tree_of) else {
            return inside.start;
        };
        for number in chunks {
            for (node, block) in strip.of_chunk(number) {
                if cover.must_split(block, take)
                    && let Some(stored) = self.stored(number)
                {
                    stored.split(node, block, cover, self.is_non_blocking, take);
                }
            }
        }
        end * CHUNK_POINTS
    }

    /// Replaces the points from position `start` on. They must be in memory.
    pub(super) fn replace_from(&mut self, start: usize, points: &[Point]) {
        self.rewrite(start, points.len(), |chunk, at, part| {
            chunk.replace_from(at, &points[part])
        });
    }

    /// Adds points that come after its last. A number that is not finite is a gap.
    pub(super) fn append(&mut self, times: &[f64], numbers: &[f64]) {
        self.rewrite(self.held.end, times.len(), |chunk, at, part| {
            let samples = times[part.clone()].iter().zip(&numbers[part]);
            let points = samples.map(|(&time, &number)| Point::finite(time, number));
            chunk.replace_numbers(at, points.map(|it| [it.time, it.value]));
        });
    }

    /// Has `write` put `count` points in place of those from `start` on. It is given each chunk, a
    /// position in that, and which of the points go there.
    fn rewrite(
        &mut self,
        start: usize,
        count: usize,
        write: impl Fn(&mut Chunk, usize, Range<usize>),
    ) {
        let changed = start..self.held.end.max(start + count);
        self.held.end = start + count;
        let mut written = 0;
        for number in start / CHUNK_POINTS..changed.end.div_ceil(CHUNK_POINTS) {
            let kept = start.saturating_sub(number * CHUNK_POINTS);
            let added = (count - written).min(CHUNK_POINTS - kept);
            let mut chunk = self.take_chunk(number).unwrap_or_default();
            if kept + added > 0 {
                write(Arc::make_mut(&mut chunk), kept, written..written + added);
                self.chunk_bytes += chunk.footprint();
                *self.chunks.slot(number) = Some(Slot::Held(chunk));
            }
            written += added;
        }
        self.reindex(LOWER_LEVELS, changed);
    }

    /// The position of the first point that is in memory.
    pub(super) fn first_in_memory(&self) -> usize {
        self.held.start.max(self.stored_chunks * CHUNK_POINTS)
    }

    pub(super) fn footprint(&self) -> usize {
        self.chunk_bytes + (self.held.end - self.first_in_memory()) * UPPER_BYTES / CHUNK_POINTS
    }

    /// Drops the oldest chunk unless it is the only one, and returns whether it has.
    pub(super) fn drop_oldest(&mut self) -> bool {
        let start = self.held.start;
        if self.held.len() <= CHUNK_POINTS {
            return false;
        }
        self.take_chunk(start / CHUNK_POINTS);
        self.held.start += CHUNK_POINTS;
        self.reindex(LOWER_LEVELS, start..self.held.start);
        self.chunks.drop_before(self.held.start / CHUNK_POINTS);
        self.drop_blocks(self.upper.len(), self.held.start);
        true
    }

    /// Moves the whole chunks before that position to the disk.
    pub(super) fn store_before(
        &mut self,
        position: usize,
        archive: &Arc<Archive>,
    ) -> io::Result<()> {
        let per_chunk: usize = 1 << (CHUNK_LEVEL - LOWER_LEVELS);
        for number in self.stored_chunks..position.min(self.held.end) / CHUNK_POINTS {
            let Some(Slot::Held(chunk)) = self.chunks.get(number) else {
                break;
            };
            let blocks = (number * per_chunk..)
                .take(per_chunk)
                .filter_map(|it| self.block(LOWER_LEVELS, it));
            let stored = archive.store(chunk, &Vec::from_iter(blocks))?;
            self.take_chunk(number);
            *self.chunks.slot(number) = Some(Slot::Stored(stored));
            self.stored_chunks = number + 1;
        }
        self.drop_blocks(
            CHUNK_LEVEL - LOWER_LEVELS,
            self.stored_chunks * CHUNK_POINTS,
        );
        Ok(())
    }

    pub(super) fn is_damaged(&self) -> bool {
        matches!(self.chunks.get(0), Some(Slot::Stored(stored)) if stored.archive.is_damaged())
    }

    pub(super) fn saved(&self) -> SavedSweep {
        let entry = |number: usize| match self.chunks.get(number)? {
            Slot::Stored(stored) => Some((stored.extent, self.block(CHUNK_LEVEL, number)?)),
            Slot::Held(_) => None,
        };
        SavedSweep {
            number: self.number,
            chunks: (0..self.stored_chunks).filter_map(entry).collect(),
            rest: self.range(self.first_in_memory()..self.held.end).collect(),
        }
    }

    pub(super) fn restored(saved: SavedSweep, archive: &Arc<Archive>) -> Self {
        let mut sweep = Self::numbered(saved.number);
        if !saved.chunks.is_empty() {
            sweep
                .upper
                .resize_with(CHUNK_LEVEL - LOWER_LEVELS + 1, Pages::default);
            sweep.stored_chunks = saved.chunks.len();
            sweep.held = 0..saved.chunks.len() * CHUNK_POINTS;
            for (number, (extent, block)) in saved.chunks.into_iter().enumerate() {
                *sweep.chunks.slot(number) = Some(Slot::Stored(archive.chunk_at(extent)));
                *sweep.upper[CHUNK_LEVEL - LOWER_LEVELS].slot(number) = Some(block);
            }
            sweep.reindex(CHUNK_LEVEL + 1, sweep.held());
        }
        sweep.replace_from(sweep.held.end, &saved.rest);
        sweep
    }

    fn chunk(&self, number: usize) -> Option<Arc<Chunk>> {
        match self.chunks.get(number)? {
            Slot::Held(chunk) => Some(chunk.clone()),
            Slot::Stored(stored) => stored.points(self.is_non_blocking),
        }
    }

    fn stored(&self, number: usize) -> Option<&Arc<StoredChunk>> {
        match self.chunks.get(number)? {
            Slot::Stored(stored) => Some(stored),
            Slot::Held(_) => None,
        }
    }

    fn take_chunk(&mut self, number: usize) -> Option<Arc<Chunk>> {
        let Slot::Held(chunk) = self.chunks.slot(number).take()? else {
            return None;
        };
        self.chunk_bytes -= chunk.footprint();
        Some(chunk)
    }

    /// Each chunk that has some of those positions, and where they are in it.
    fn parts(&self, positions: Range<usize>) -> impl Iterator<Item = (Arc<Chunk>, Range<usize>)> {
        let start = positions.start.max(self.held.start);
        let end = positions.end.min(self.held.end);
        let numbers = start / CHUNK_POINTS..if start < end {
            end.div_ceil(CHUNK_POINTS)
        } else {
            0
        };
        numbers.filter_map(move |number| {
            let first = number * CHUNK_POINTS;
            Some((
                self.chunk(number)?,
                start.saturating_sub(first)..CHUNK_POINTS.min(end - first),
            ))
        })
    }

    /// The first and the last time of a chunk.
    fn times_of(&self, number: usize) -> Option<[f64; 2]> {
        match self.chunks.get(number)? {
            Slot::Held(chunk) => Some([chunk.points.first()?[0], chunk.points.last()?[0]]),
            Slot::Stored(_) => self.block(CHUNK_LEVEL, number).map(|it| [it.from, it.to]),
        }
    }

    /// Where the early times end. That is a whole chunk while it is not read from the disk.
    fn search(&self, is_early: impl Fn(f64) -> bool) -> Range<usize> {
        let mut low = self.held.start / CHUNK_POINTS;
        let mut high = self.held.end.div_ceil(CHUNK_POINTS);
        while low < high {
            let middle = low.midpoint(high);
            if self
                .times_of(middle)
                .is_some_and(|[_, last]| is_early(last))
            {
                low = middle + 1
            } else {
                high = middle
            }
        }
        let start = (low * CHUNK_POINTS).min(self.held.end);
        if !self.times_of(low).is_some_and(|[first, _]| is_early(first)) {
            return start..start;
        }
        match self
            .chunk(low)
            .map(|it| it.points.partition_point(|[time, _]| is_early(*time)))
        {
            Some(count) => start + count..start + count,
            None => start..start + CHUNK_POINTS,
        }
    }

    /// Works out the upper blocks over those points anew, and any level that is needed now.
    fn reindex(&mut self, lowest: usize, changed: Range<usize>) {
        for level in lowest.. {
            let size = BLOCK_POINTS << level;
            let is_new = level - LOWER_LEVELS == self.upper.len();
            if is_new && level > LOWER_LEVELS && size > 2 * self.held.len() {
                break;
            } else if is_new {
                self.upper.push(Pages::default());
            }
            let points = if is_new { &self.held } else { &changed };
            for index in points.start / size..points.end.div_ceil(size) {
                let halves = [2 * index, 2 * index + 1].map(|half| self.block(level - 1, half));
                *self.upper[level - LOWER_LEVELS].slot(index) =
                    halves.into_iter().flatten().reduce(Block::join);
            }
        }
    }

    fn drop_blocks(&mut self, levels: usize, position: usize) {
        for (level, blocks) in (LOWER_LEVELS..).zip(&mut self.upper).take(levels) {
            blocks.drop_before(position / (BLOCK_POINTS << level));
        }
    }

    fn block(&self, level: usize, index: usize) -> Option<Block> {
        if let Some(upper) = level.checked_sub(LOWER_LEVELS) {
            return self.upper.get(upper)?.get(index).copied();
        }
        let depth = CHUNK_LEVEL - level;
        match self.chunks.get(index >> depth)? {
            Slot::Held(chunk) => chunk.block(level, index % (1 << depth)),
            Slot::Stored(stored) => stored
                .points(self.is_non_blocking)?
                .block(level, index % (1 << depth)),
        }
    }

    fn descend(&self, level: usize, index: usize, cover: &Cover, take: &mut impl FnMut(Block)) {
        let Some(block) = self.upper[level - LOWER_LEVELS]
            .get(index)
            .filter(|it| cover.must_split(it, take))
        else {
            return;
        };
        let depth = CHUNK_LEVEL.checked_sub(level);
        match depth.and_then(|depth| Some((self.chunks.get(index >> depth)?, index % (1 << depth))))
        {
            Some((Slot::Stored(stored), _)) => {
                stored.split(1, block, cover, self.is_non_blocking, take)
            }
            Some((Slot::Held(chunk), inside)) if level == LOWER_LEVELS => {
                chunk.split(level, inside, cover, take)
            }
            _ => {
                self.descend(level - 1, 2 * index, cover, take);
                self.descend(level - 1, 2 * index + 1, cover, take);
            }
        }
    }
}

/// Splitting at the roundest position makes the halves whole blocks, so few chunks are read.
fn aligned_middle(positions: &Range<usize>) -> usize {
    let last = positions.end - 1;
    let shift = (positions.start ^ last).ilog2();
    last >> shift << shift
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::Value;

    #[test]
    fn long_integers_keep_every_digit_on_disk_too() {
        let sent = [0, u64::MAX.into(), -9_007_199_254_740_993, 7].map(Value::Integer);
        let mut sweep = Sweep::default();
        sweep.replace_from(
            0,
            &sent
                .each_ref()
                .map(|value| {
                    let mut point = Point::finite(0.0, value.as_point().unwrap());
                    point.keep_digits_of(value);
                    point
                })
                .repeat(2000),
        );
        sweep.store_before(usize::MAX, &Archive::scratch()).unwrap();
        for start in [0, 7996] {
            assert_eq!(
                Vec::from_iter(sweep.range(start..start + 4).map(|point| point.exact())),
                sent
            );
        }
    }

    #[test]
    fn a_wide_view_reads_as_many_blocks_as_it_has_columns() {
        let mut sweep = Sweep::default();
        let points = Vec::from_iter((0..1 << 20).map(|n| Point::new(n.into(), 1.0)));
        sweep.replace_from(0, &points);
        sweep.drop_oldest();
        for (grain, most) in [(f64::INFINITY, 40), (65_536.0, 40)] {
            let mut blocks = 0;
            let mut count = 0;
            sweep.cover(&(0.0..=2e6), grain, &mut |block| {
                blocks += 1;
                count += block.count;
            });
            assert!(
                blocks <= most && count == sweep.held.len() as u64,
                "{blocks} {count}"
            );
        }
    }

    #[test]
    fn a_wide_view_of_a_line_on_disk_has_each_point_once_wherever_it_moves() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut time = 0.0;
        let points = Vec::from_iter((0..50 * CHUNK_POINTS + 700).map(|_| {
            time += if random.u16(..2000) == 0 { 500.0 } else { 1.0 };
            Point::new(time, random.i8(..).into())
        }));
        let mut sweep = Sweep::default();
        sweep.replace_from(0, &points);
        sweep.store_before(usize::MAX, &Archive::scratch()).unwrap();
        for _ in 0..60 {
            let span = time * 0.4 * random.f64()..=time * (0.7 + 0.4 * random.f64());
            let grain = f64::from(random.u16(200..6000));
            let mut blocks: Vec<Block> = Vec::new();
            sweep.cover(&span, grain, &mut |block| blocks.push(block));
            assert!(blocks.iter().all(|it| it.to - it.from <= grain));
            assert!(blocks.is_sorted_by(|a, b| a.to < b.from));
            assert_eq!(
                format!("{:?}", blocks.into_iter().reduce(Block::join)),
                format!("{:?}", sweep.summary(sweep.within(&span)))
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, ..crate::testing::seeded() })]

        #[test]
        fn the_index_agrees_with_a_scan_after_any_change(
            rounds in proptest::collection::vec((0..300usize, 1..7000usize, any::<bool>()), 1..5),
            is_on_disk: bool,
            seed: u64,
        ) {
            let mut sweep = Sweep::default();
            let mut plain = Vec::<Point>::new();
            let mut random = fastrand::Rng::with_seed(seed);
            let archive = Archive::scratch();
            for (taken_back, added, frees) in rounds {
                if frees && is_on_disk {
                    sweep.store_before(usize::MAX, &archive).unwrap();
                    sweep = Sweep::restored(sweep.saved(), &archive);
                } else if frees {
                    sweep.drop_oldest();
                }
                let kept = plain.len().saturating_sub(taken_back).max(sweep.first_in_memory());
                plain.truncate(kept);
                for _ in 0..added {
                    let time = plain.last().map_or(0.0, |last| last.time) + f64::from(random.u8(0..3));
                    plain.push(Point::new(time, if random.bool() { f64::NAN } else { random.i8(..).into() }));
                }
                sweep.replace_from(kept, &plain[kept..]);
            }
            let start = plain[random.usize(sweep.held())].time;
            let span = start..=start + f64::from(random.u16(..9000));
            let inside = sweep.within(&span);
            prop_assert_eq!(inside.len(), plain[sweep.held()].iter().filter(|it| span.contains(&it.time)).count());
            let scan = Block::of_all(&Vec::from_iter(plain[inside.clone()].iter().map(|it| [it.time, it.value])));
            let mut blocks = Vec::new();
            sweep.cover(&span, f64::from(random.u16(..)), &mut |block| blocks.push(block));
            prop_assert_eq!(format!("{:?}", blocks.into_iter().reduce(Block::join)), format!("{scan:?}"));
            prop_assert_eq!(format!("{:?}", sweep.summary(inside.clone())), format!("{scan:?}"));
            let is_high = |at: &usize| plain[*at].value > 120.0;
            prop_assert_eq!(sweep.find(inside.clone(), |it, _| it.max > 120.0), inside.clone().find(is_high));
        }
    }
}
