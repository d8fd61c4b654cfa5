//! The blocks that a wide view reads of a line on disk, copied side by side.
//!
//! Each chunk has its blocks in an allocation of its own. A view of hundreds of chunks would miss
//! the processor's caches for each of them in each frame, and so get slower with more points.

use std::ops::Range;
use std::sync::Arc;

use arc_swap::ArcSwapOption;

use super::archive::Tree;
use super::chunk::{CHUNK_LEVEL, LOWER_LEVELS};
use super::point::Block;

/// Fewer chunks are read as fast where they are.
const FEWEST_CHUNKS: usize = 16;

/// The latest strip of each level that a chunk's tree has. None has more than two blocks for each
/// column of its view. A chunk on disk never changes, so copies of a line share them.
#[derive(Clone, Debug, Default)]
pub(super) struct Strips(Arc<[ArcSwapOption<Strip>; CHUNK_LEVEL - LOWER_LEVELS]>);

#[derive(Debug)]
pub(super) struct Strip {
    chunks: Range<usize>,
    /// How many blocks each chunk has here. It is also the place of the first in that chunk's tree.
    per_chunk: usize,
    blocks: Vec<Block>,
}

impl Strips {
    /// One that has those chunks. There is none while one of their trees is not in memory.
    pub(super) fn get(
        &self,
        level: usize,
        chunks: Range<usize>,
        tree_of: impl Fn(usize) -> Option<Arc<Tree>>,
    ) -> Option<Arc<Strip>> {
        let latest = self.0.get(level.checked_sub(LOWER_LEVELS)?)?;
        if chunks.len() < FEWEST_CHUNKS {
            return None;
        }
        if let Some(strip) = latest.load_full()
            && strip.chunks.start <= chunks.start
            && chunks.end <= strip.chunks.end
        {
            return Some(strip);
        }
        let per_chunk = 1 << (CHUNK_LEVEL - level);
        let mut blocks = Vec::with_capacity(per_chunk * chunks.len());
        for number in chunks.clone() {
            blocks.extend_from_slice(&tree_of(number)?[per_chunk..2 * per_chunk]);
        }
        let strip = Arc::new(Strip {
            chunks,
            per_chunk,
            blocks,
        });
        latest.store(Some(strip.clone()));
        Some(strip)
    }
}

impl Strip {
    /// The blocks of that chunk, each with its place in the chunk's tree.
    pub(super) fn of_chunk(&self, number: usize) -> impl Iterator<Item = (usize, &Block)> {
        let first = (number - self.chunks.start) * self.per_chunk;
        (self.per_chunk..).zip(&self.blocks[first..first + self.per_chunk])
    }
}
