//! The file of a part: a head, which zstd skips, and blocks, which it unpacks to a bag.
//!
//! The head is zstd's u32 mark and u32 length of a skippable frame, `MJNL`, a u32 version, and the
//! same with each bit inverted. In a closed part a block with the directory follows within it.

use std::fmt;
use std::fs::File;
use std::io::{self, Read as _, Seek as _, SeekFrom};
use std::ops::Range;
use std::path::Path;

use super::blocks::{BlockReader, Blocks};
use super::directory::Directory;
use crate::bag::format::take;

const SKIPPABLE: u32 = 0x184D_2A50;
const MARK: [u8; 4] = *b"MJNL";
const VERSION: u32 = 1;
/// The mark and the two versions.
const TAG_BYTES: u32 = 12;
const HEAD_BYTES: u64 = 8 + TAG_BYTES as u64;
pub(super) const ALL_TIMES: Range<i64> = i64::MIN..i64::MAX;
const ENDING: &str = ".bag.zst";

/// Parts are numbered as they begin. One that was made of several has all their numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct PartName {
    pub first: u64,
    pub last: u64,
    /// It is being added to, or was when its broker was killed.
    pub is_open: bool,
}

pub(super) struct PartFile {
    file: File,
    pub length: u64,
    /// There is none if the head is damaged, or is not ours.
    blocks_at: Option<u64>,
    /// There is none in an open part, or if it is damaged or does not fit the file.
    pub directory: Option<Directory>,
}

/// The start of a file. An open part has no directory.
pub(super) fn head(packed_directory: &[u8]) -> Vec<u8> {
    let length = TAG_BYTES + packed_directory.len() as u32;
    let fields = [
        SKIPPABLE.to_le_bytes(),
        length.to_le_bytes(),
        MARK,
        VERSION.to_le_bytes(),
        (!VERSION).to_le_bytes(),
    ];
    [fields.as_flattened(), packed_directory].concat()
}

impl PartName {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (first, last) = text.strip_suffix(ENDING)?.split_once('-')?;
        let is_open = last == "open";
        let name = Self {
            first: first.parse().ok()?,
            last: if is_open { first } else { last }.parse().ok()?,
            is_open,
        };
        let is_ours = name.to_string() == text && name.first <= name.last && name.last < u64::MAX;
        is_ours.then_some(name)
    }

    pub(super) fn closed(self) -> Self {
        Self {
            is_open: false,
            ..self
        }
    }
}

impl fmt::Display for PartName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_open {
            write!(f, "{:010}-open{ENDING}", self.first)
        } else {
            write!(f, "{:010}-{:010}{ENDING}", self.first, self.last)
        }
    }
}

impl PartFile {
    pub(super) fn open(path: &Path, reader: &mut BlockReader) -> io::Result<Self> {
        let mut open = || {
            // Opening a pipe would wait for ever.
            if !path.metadata()?.is_file() {
                return Err(io::Error::other("it is not an ordinary file"));
            }
            Self::read_head(File::open(path)?, reader)
        };
        open().map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))
    }

    fn read_head(file: File, reader: &mut BlockReader) -> io::Result<Self> {
        let mut part = Self {
            length: file.metadata()?.len(),
            file,
            blocks_at: None,
            directory: None,
        };
        let Some((version, blocks_at)) = parse_head(&part.read(0..HEAD_BYTES)?) else {
            return Ok(part);
        };
        if version > VERSION {
            return Err(io::Error::other(format!(
                "it is from a newer MADS Studio: it has version {version}, and this one reads up to {VERSION}"
            )));
        }
        if !(HEAD_BYTES..=part.length).contains(&blocks_at) {
            return Ok(part);
        }
        part.blocks_at = Some(blocks_at);
        let fits = |directory: &Directory| {
            let lengths = directory.blocks.iter().map(|it| u64::from(it.length));
            blocks_at + lengths.sum::<u64>() == part.length
        };
        let bytes = reader.unpack(&part.read(HEAD_BYTES..blocks_at)?);
        part.directory = bytes.and_then(|it| Directory::decode(&it)).filter(fits);
        Ok(part)
    }

    pub(super) fn has_head(&self) -> bool {
        self.blocks_at.is_some()
    }

    /// The blocks that may have a message of those topics and times.
    pub(super) fn blocks(
        &self,
        reader: &mut BlockReader,
        is_wanted: impl Fn(&[u8]) -> bool,
        times: &Range<i64>,
    ) -> io::Result<Blocks> {
        match &self.directory {
            Some(directory) => self.listed_blocks(directory, reader, is_wanted, times),
            None => Ok(reader.unpack_all(&self.read(self.blocks_at.unwrap_or(0)..self.length)?)),
        }
    }

    /// The same by its directory.
    pub(super) fn listed_blocks(
        &self,
        directory: &Directory,
        reader: &mut BlockReader,
        is_wanted: impl Fn(&[u8]) -> bool,
        times: &Range<i64>,
    ) -> io::Result<Blocks> {
        let mut offset = self.blocks_at.unwrap_or(0);
        let mut is_chosen = vec![false; directory.blocks.len()];
        for entry in &directory.entries {
            let topic = entry.topic.as_bytes();
            if topic.is_empty() || is_wanted(topic) {
                is_chosen[entry.blocks.start as usize..entry.blocks.end as usize].fill(true);
            }
        }
        let mut blocks = Blocks::default();
        for (block, is_chosen) in directory.blocks.iter().zip(is_chosen) {
            let bytes = offset..offset + u64::from(block.length);
            offset = bytes.end;
            if is_chosen && block.latest >= times.start && block.earliest < times.end {
                match reader.unpack(&self.read(bytes)?) {
                    Some(records) => blocks.sound.push(records),
                    None => blocks.has_holes = true,
                }
            }
        }
        Ok(blocks)
    }

    pub(super) fn all_blocks(&self, reader: &mut BlockReader) -> io::Result<Blocks> {
        self.blocks(reader, |_| true, &ALL_TIMES)
    }

    /// As many of those bytes as it has.
    fn read(&self, bytes: Range<u64>) -> io::Result<Vec<u8>> {
        let length = bytes.end.min(self.length).saturating_sub(bytes.start);
        let mut found = Vec::new();
        found.try_reserve_exact(length as usize)?;
        (&self.file).seek(SeekFrom::Start(bytes.start))?;
        (&self.file).take(length).read_to_end(&mut found)?;
        Ok(found)
    }
}

/// The version, and where the head ends. The inverted copy tells a newer version from damage.
fn parse_head(mut bytes: &[u8]) -> Option<(u32, u64)> {
    let mut next = || take(&mut bytes).map(u32::from_le_bytes);
    let [skippable, length, mark, version, inverted] =
        [next()?, next()?, next()?, next()?, next()?];
    let is_ours = skippable == SKIPPABLE && mark.to_le_bytes() == MARK && version == !inverted;
    is_ours.then_some((version, 8 + u64::from(length)))
}
