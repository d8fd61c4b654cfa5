//! A file of chunks, which lets a line be longer than the memory.
//!
//! It is a row of records, each followed by its CRC-32. A finished file ends with a record
//! that is its table, and then that record's offset.
//!
//! Where there is no file, or it takes no more, records go to an overflow. The archive then serves
//! as before, but cannot be finished.

use std::io::{self, Seek as _, SeekFrom, Write as _};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use arc_swap::ArcSwapOption;
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cache::{ChunkCache, Part};
use super::chunk::{CHUNK_LEVEL, Chunk, Cover, LOWER_LEVELS};
use super::encoding;
use super::overflow::{Overflow, read_at};
use super::point::Block;
use crate::open_files::OptionalFile;

/// Offsets from this one on are in the overflow.
const OVERFLOW_START: u64 = 1 << 62;

#[derive(Debug)]
pub(crate) struct Archive {
    file: Option<Mutex<OptionalFile>>,
    is_file_full: AtomicBool,
    overflow: Arc<Overflow>,
    added_bytes: AtomicU64,
    cache: Arc<ChunkCache>,
    is_damaged: AtomicBool,
}

/// Where a chunk's two records begin, and where the second ends.
pub(super) type Extent = [u64; 3];

const LEAVES: usize = 1 << (CHUNK_LEVEL - LOWER_LEVELS);

/// A chunk's blocks. The halves of block `n` are `2n` and `2n + 1`, and block 1 is the whole.
pub(super) type Tree = [Block; 2 * LEAVES];

/// A chunk on disk. Its blocks are read apart from its points, as a wide view needs only those.
#[derive(Debug)]
pub(super) struct StoredChunk {
    pub archive: Arc<Archive>,
    pub extent: Extent,
    blocks: ArcSwapOption<Tree>,
    points: ArcSwapOption<Chunk>,
}

impl Archive {
    pub(crate) fn new(
        file: Option<OptionalFile>,
        overflow: Arc<Overflow>,
        cache: Arc<ChunkCache>,
    ) -> Arc<Self> {
        Arc::new(Self {
            file: file.map(Mutex::new),
            is_file_full: AtomicBool::new(false),
            overflow,
            added_bytes: AtomicU64::new(0),
            cache,
            is_damaged: AtomicBool::new(false),
        })
    }

    /// One that goes when it is dropped.
    #[cfg(test)]
    pub(crate) fn scratch() -> Arc<Self> {
        Self::new(None, Arc::default(), Arc::default())
    }

    /// Whether a record could not be read, so that some points have been left out of an answer.
    pub(crate) fn is_damaged(&self) -> bool {
        self.is_damaged.load(Relaxed)
    }

    /// The size of the chunks that have been stored in it.
    pub(crate) fn added_bytes(&self) -> u64 {
        self.added_bytes.load(Relaxed)
    }

    /// Adds nothing more to its file.
    pub(crate) fn spare_disk(&self) {
        self.is_file_full.store(true, Relaxed);
    }

    /// Fails unless the file then has everything.
    pub(crate) fn finish(&self, table: &impl Serialize) -> io::Result<()> {
        let start = self.append_to_file(&record(packed(table)?))?;
        self.append_to_file(&start.to_le_bytes()).map(drop)
    }

    pub(crate) fn table<T: DeserializeOwned>(&self) -> io::Result<T> {
        let end = self.file()?.lock().0.seek(SeekFrom::End(-8))?;
        let mut start = [0; 8];
        read_at(&self.file()?.lock().0, end, &mut start)?;
        rmp_serde::from_slice(&self.read(u64::from_le_bytes(start), end)?).map_err(io::Error::other)
    }

    pub(super) fn store(
        self: &Arc<Self>,
        chunk: &Chunk,
        blocks: &[Block],
    ) -> io::Result<Arc<StoredChunk>> {
        let mut records = record(packed(&blocks)?);
        let middle = records.len() as u64;
        records.append(&mut record(encoding::encode(chunk)));
        let start = match self.append_to_file(&records) {
            Ok(start) => start,
            Err(_) => OVERFLOW_START + self.overflow.append(&records)?,
        };
        let length = records.len() as u64;
        self.added_bytes.fetch_add(length, Relaxed);
        Ok(self.chunk_at([start, start + middle, start + length]))
    }

    pub(super) fn chunk_at(self: &Arc<Self>, extent: Extent) -> Arc<StoredChunk> {
        Arc::new(StoredChunk {
            archive: self.clone(),
            extent,
            blocks: ArcSwapOption::empty(),
            points: ArcSwapOption::empty(),
        })
    }

    fn file(&self) -> io::Result<&Mutex<OptionalFile>> {
        self.file.as_ref().ok_or(io::ErrorKind::NotFound.into())
    }

    /// Gives the offset of these bytes. After one failure, the file takes no more.
    fn append_to_file(&self, bytes: &[u8]) -> io::Result<u64> {
        if self.is_file_full.load(Relaxed) {
            return Err(io::ErrorKind::StorageFull.into());
        }
        let file = &mut self.file()?.lock().0;
        file.seek(SeekFrom::End(0))
            .and_then(|start| file.write_all(bytes).map(|()| start))
            .inspect_err(|_| self.spare_disk())
    }

    fn read(&self, start: u64, end: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; end.saturating_sub(start) as usize];
        match start.checked_sub(OVERFLOW_START) {
            Some(offset) => self.overflow.read(offset, &mut bytes)?,
            None => read_at(&self.file()?.lock().0, start, &mut bytes)?,
        }
        match bytes.split_last_chunk() {
            Some((record, crc)) if crc32fast::hash(record) == u32::from_le_bytes(*crc) => {
                bytes.truncate(record.len());
                Ok(bytes)
            }
            _ => Err(io::ErrorKind::InvalidData.into()),
        }
    }

    fn read_or_note<T>(
        &self,
        start: u64,
        end: u64,
        decode: impl Fn(&[u8]) -> Option<T>,
    ) -> Option<T> {
        let decoded = self.read(start, end).ok().and_then(|bytes| decode(&bytes));
        self.is_damaged.fetch_or(decoded.is_none(), Relaxed);
        decoded
    }
}

impl StoredChunk {
    /// If they are not in memory and the reader `is_non_blocking`, they are only asked for.
    pub(super) fn points(self: &Arc<Self>, is_non_blocking: bool) -> Option<Arc<Chunk>> {
        self.points.load_full().or_else(|| {
            if is_non_blocking {
                self.ask_for(Part::Points)
            } else {
                self.read_points(false)
            }
        })
    }

    /// The same for its blocks.
    pub(super) fn blocks(self: &Arc<Self>, is_non_blocking: bool) -> Option<Arc<Tree>> {
        self.blocks.load_full().or_else(|| {
            if is_non_blocking {
                self.ask_for(Part::Blocks)
            } else {
                self.read_blocks(false)
            }
        })
    }

    /// Covers the points of a block of its tree with their parts. That block, which is `whole`,
    /// stands in for what is not in memory yet.
    pub(super) fn split(
        self: &Arc<Self>,
        top: usize,
        whole: &Block,
        cover: &Cover,
        is_non_blocking: bool,
        take: &mut impl FnMut(Block),
    ) {
        let Some(blocks) = self.blocks(is_non_blocking) else {
            return take(*whole);
        };
        let mut points: Option<Option<Arc<Chunk>>> = None;
        let mut node = top;
        loop {
            match cover.must_split(&blocks[node], take) {
                true if node < LEAVES => {
                    node *= 2;
                    continue;
                }
                true => match points.get_or_insert_with(|| self.points(is_non_blocking)) {
                    Some(chunk) => chunk.split(LOWER_LEVELS, node - LEAVES, cover, take),
                    None => take(blocks[node]),
                },
                false => {}
            }
            // On to the second half of the nearest block whose first half is done.
            while node > top && node % 2 == 1 {
                node /= 2;
            }
            if node == top {
                return;
            }
            node += 1;
        }
    }

    /// Reads a part that a non-blocking reader has asked for.
    pub(super) fn fetch(self: &Arc<Self>, part: Part) {
        match part {
            Part::Blocks if self.blocks.load().is_none() => drop(self.read_blocks(true)),
            Part::Points if self.points.load().is_none() => drop(self.read_points(true)),
            Part::Blocks | Part::Points => {}
        }
    }

    pub(super) fn forget(&self, part: Part) {
        match part {
            Part::Blocks => self.blocks.store(None),
            Part::Points => self.points.store(None),
        }
    }

    fn ask_for<T>(self: &Arc<Self>, part: Part) -> Option<T> {
        if !self.archive.is_damaged() {
            self.archive.cache.ask_for(self, part);
        }
        None
    }

    fn read_blocks(self: &Arc<Self>, is_shown: bool) -> Option<Arc<Tree>> {
        let leaves: [Block; LEAVES] =
            self.archive
                .read_or_note(self.extent[0], self.extent[1], |bytes| {
                    rmp_serde::from_slice(bytes).ok()
                })?;
        let mut tree: Tree = std::array::from_fn(|node| leaves[node % LEAVES]);
        (1..LEAVES)
            .rev()
            .for_each(|node| tree[node] = tree[2 * node].join(tree[2 * node + 1]));
        let blocks = Arc::new(tree);
        self.blocks.store(Some(blocks.clone()));
        self.archive
            .cache
            .note(self, Part::Blocks, size_of_val(&blocks[..]), is_shown);
        Some(blocks)
    }

    fn read_points(self: &Arc<Self>, is_shown: bool) -> Option<Arc<Chunk>> {
        let chunk = Arc::new(self.archive.read_or_note(
            self.extent[1],
            self.extent[2],
            encoding::decode,
        )?);
        self.points.store(Some(chunk.clone()));
        self.archive
            .cache
            .note(self, Part::Points, chunk.footprint(), is_shown);
        Some(chunk)
    }
}

fn record(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

fn packed(record: &impl Serialize) -> io::Result<Vec<u8>> {
    rmp_serde::to_vec(record).map_err(io::Error::other)
}
