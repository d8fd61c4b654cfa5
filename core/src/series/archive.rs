//! A file of chunks, which lets a line be longer than the memory.
//!
//! It is a row of records, each followed by its CRC-32. A finished file ends with a record
//! that is its table, and then that record's offset.

use std::fs::File;
use std::io::{self, Read as _, Seek as _, SeekFrom, Write as _};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use arc_swap::ArcSwapOption;
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cache::{ChunkCache, Part};
use super::chunk::{CHUNK_LEVEL, Chunk, Cover, LOWER_LEVELS};
use super::columns;
use super::point::Block;

#[derive(Debug)]
pub(crate) struct Archive {
    file: Mutex<File>,
    cache: Arc<ChunkCache>,
    is_damaged: AtomicBool,
}

/// Where a chunk's two records begin, and where the second ends.
pub(super) type Extent = [u64; 3];

const LEAVES: usize = 1 << (CHUNK_LEVEL - LOWER_LEVELS);

/// A chunk's blocks. The halves of block `n` are `2n` and `2n + 1`, and block 1 is the whole.
type Tree = [Block; 2 * LEAVES];

/// A chunk on disk. Its blocks are read apart from its points, as a wide view needs only those.
#[derive(Debug)]
pub(super) struct StoredChunk {
    pub archive: Arc<Archive>,
    pub extent: Extent,
    blocks: ArcSwapOption<Tree>,
    points: ArcSwapOption<Chunk>,
}

impl Archive {
    pub(crate) fn new(file: File, cache: Arc<ChunkCache>) -> Arc<Self> {
        Arc::new(Self {
            file: Mutex::new(file),
            cache,
            is_damaged: AtomicBool::new(false),
        })
    }

    /// One that goes when it is dropped.
    #[cfg(test)]
    pub(crate) fn scratch() -> io::Result<Arc<Self>> {
        Ok(Self::new(tempfile::tempfile()?, Arc::default()))
    }

    /// Whether a record could not be read, so that some points have been left out of an answer.
    pub(crate) fn is_damaged(&self) -> bool {
        self.is_damaged.load(Relaxed)
    }

    pub(crate) fn size(&self) -> io::Result<u64> {
        self.file.lock().seek(SeekFrom::End(0))
    }

    pub(crate) fn finish(&self, table: &impl Serialize) -> io::Result<()> {
        let [start, _] = self.append(packed(table)?)?;
        self.file.lock().write_all(&start.to_le_bytes())
    }

    pub(crate) fn table<T: DeserializeOwned>(&self) -> io::Result<T> {
        let mut start = [0; 8];
        let end = {
            let mut file = self.file.lock();
            let end = file.seek(SeekFrom::End(-8))?;
            file.read_exact(&mut start)?;
            end
        };
        rmp_serde::from_slice(&self.read(u64::from_le_bytes(start), end)?).map_err(io::Error::other)
    }

    pub(super) fn store(
        self: &Arc<Self>,
        chunk: &Chunk,
        blocks: &[Block],
    ) -> io::Result<Arc<StoredChunk>> {
        let ([start, middle], [_, end]) = (
            self.append(packed(&blocks)?)?,
            self.append(columns::encode(chunk))?,
        );
        Ok(self.chunk_at([start, middle, end]))
    }

    pub(super) fn chunk_at(self: &Arc<Self>, extent: Extent) -> Arc<StoredChunk> {
        Arc::new(StoredChunk {
            archive: self.clone(),
            extent,
            blocks: ArcSwapOption::empty(),
            points: ArcSwapOption::empty(),
        })
    }

    fn append(&self, mut bytes: Vec<u8>) -> io::Result<[u64; 2]> {
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        let mut file = self.file.lock();
        let start = file.seek(SeekFrom::End(0))?;
        file.write_all(&bytes)?;
        Ok([start, start + bytes.len() as u64])
    }

    fn read(&self, start: u64, end: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; end.saturating_sub(start) as usize];
        {
            let mut file = self.file.lock();
            file.seek(SeekFrom::Start(start))?;
            file.read_exact(&mut bytes)?;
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
    /// If they are not in memory and the reader `is_hasty`, they are only asked for.
    pub(super) fn points(self: &Arc<Self>, is_hasty: bool) -> Option<Arc<Chunk>> {
        self.points.load_full().or_else(|| match is_hasty {
            true => self.ask_for(Part::Points),
            false => self.read_points(false),
        })
    }

    /// Covers its points with their parts. `whole` stands in for what is not in memory yet.
    pub(super) fn split(
        self: &Arc<Self>,
        whole: &Block,
        cover: &Cover,
        is_hasty: bool,
        take: &mut impl FnMut(Block),
    ) {
        let held = self.blocks.load();
        let read = held.is_none().then(|| {
            if is_hasty {
                self.ask_for(Part::Blocks)
            } else {
                self.read_blocks(false)
            }
        });
        let Some(blocks) = held.as_ref().or(read.iter().flatten().next()) else {
            return take(*whole);
        };
        let mut points: Option<Option<Arc<Chunk>>> = None;
        let mut node: usize = 2;
        while node > 1 {
            match cover.must_split(&blocks[node], take) {
                true if node < LEAVES => {
                    node *= 2;
                    continue;
                }
                true => match points.get_or_insert_with(|| self.points(is_hasty)) {
                    Some(chunk) => chunk.split(LOWER_LEVELS, node - LEAVES, cover, take),
                    None => take(blocks[node]),
                },
                false => {}
            }
            // On to the second half of the nearest block whose first half is done.
            node = (node + 1) >> (node + 1).trailing_zeros();
        }
    }

    /// Reads a part that a hasty reader has asked for.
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
            columns::decode,
        )?);
        self.points.store(Some(chunk.clone()));
        self.archive
            .cache
            .note(self, Part::Points, chunk.footprint(), is_shown);
        Some(chunk)
    }
}

fn packed(record: &impl Serialize) -> io::Result<Vec<u8>> {
    rmp_serde::to_vec(record).map_err(io::Error::other)
}
