//! Blocks: the records of a bag, each few in a zstd frame with a checksum.

use std::io;
use std::ops::Range;

use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::{self, CParameter};

use crate::bag::format::{self, MAX_RECORD_BYTES, Record};

const FRAME_MAGIC: [u8; 4] = zstd_safe::MAGICNUMBER.to_le_bytes();
const USUAL_LEVEL: i32 = 1;
const FAST_LEVEL: i32 = -7;
/// No frame of zstd grows by more.
const MAX_RATIO: usize = 1 << 15;

pub(super) struct BlockWriter(Compressor<'static>);

pub(super) struct BlockReader(Decompressor<'static>);

/// What could be read of some blocks.
#[derive(Default)]
pub(super) struct Blocks {
    pub sound: Vec<Vec<u8>>,
    /// Something between them was damaged.
    pub has_holes: bool,
    /// Their end was damaged or missing.
    pub is_cut: bool,
}

/// Some records of some blocks, in the order of their times.
#[derive(Default)]
pub(super) struct Sorted {
    blocks: Vec<Vec<u8>>,
    places: Vec<Place>,
}

struct Place {
    time: i64,
    block: usize,
    bytes: Range<usize>,
}

impl BlockWriter {
    pub(super) fn new() -> io::Result<Self> {
        let mut compressor = Compressor::new(USUAL_LEVEL)?;
        compressor.set_parameter(CParameter::ChecksumFlag(true))?;
        Ok(Self(compressor))
    }

    /// Trades room for speed, or no longer.
    pub(super) fn hurry(&mut self, is_hurried: bool) -> io::Result<()> {
        let level = if is_hurried { FAST_LEVEL } else { USUAL_LEVEL };
        self.0.set_parameter(CParameter::CompressionLevel(level))
    }

    pub(super) fn pack(&mut self, bytes: &[u8]) -> io::Result<Vec<u8>> {
        self.0.compress(bytes)
    }
}

impl BlockReader {
    pub(super) fn new() -> io::Result<Self> {
        Decompressor::new().map(Self)
    }

    /// There is nothing if the frame is damaged.
    pub(super) fn unpack(&mut self, frame: &[u8]) -> Option<Vec<u8>> {
        let size = usize::try_from(zstd_safe::get_frame_content_size(frame).ok()??).ok()?;
        if size > MAX_RECORD_BYTES || size / MAX_RATIO > frame.len() {
            return None;
        }
        self.0.decompress(frame, size).ok()
    }

    /// Finds the frames that follow each other, and goes on after a damaged one.
    pub(super) fn unpack_all(&mut self, mut bytes: &[u8]) -> Blocks {
        let mut blocks = Blocks::default();
        while !bytes.is_empty() {
            let length = zstd_safe::find_frame_compressed_size(bytes).ok();
            let frame = length.and_then(|length| bytes.get(..length));
            let found = frame.and_then(|frame| Some((self.unpack(frame)?, frame.len())));
            let passed = match found {
                Some((block, length)) => {
                    blocks.sound.push(block);
                    blocks.has_holes |= std::mem::take(&mut blocks.is_cut);
                    length
                }
                None => {
                    blocks.is_cut = true;
                    memchr::memmem::find(&bytes[1..], &FRAME_MAGIC).map_or(bytes.len(), |at| at + 1)
                }
            };
            bytes = &bytes[passed..];
        }
        blocks
    }
}

impl Sorted {
    pub(super) fn of(blocks: Vec<Vec<u8>>, mut is_wanted: impl FnMut(&Record<'_>) -> bool) -> Self {
        let mut places = Vec::new();
        for (block, bytes) in blocks.iter().enumerate() {
            let wanted = format::plain_records(bytes).filter(|(record, _)| is_wanted(record));
            places.extend(wanted.map(|(record, bytes)| Place {
                time: record.nanoseconds,
                block,
                bytes,
            }));
        }
        places.sort_by_key(|place| place.time);
        Self { blocks, places }
    }

    /// The time of a record, and its bytes.
    pub(super) fn get(&self, index: usize) -> Option<(i64, &[u8])> {
        let place = self.places.get(index)?;
        Some((place.time, &self.blocks[place.block][place.bytes.clone()]))
    }

    /// The earliest time and the latest.
    pub(super) fn times(&self) -> Option<[i64; 2]> {
        Some([self.places.first()?.time, self.places.last()?.time])
    }

    pub(super) fn records(&self) -> impl Iterator<Item = Record<'_>> {
        let bytes = (0..self.places.len()).filter_map(|index| self.get(index));
        bytes.filter_map(|(_, bytes)| Some(format::plain_records(bytes).next()?.0))
    }
}
