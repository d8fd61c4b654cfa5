//! The list of a closed part's blocks and topics.
//!
//! | Part | Layout, little-endian |
//! |---|---|
//! | count | u32 blocks |
//! | block | u32 length in the file, i64 earliest time, i64 latest time |
//! | topic | sized name, u32 first block, u32 end of its blocks, then as 64 bits each: messages, bytes of records, bytes in the file, earliest time, latest time |

use std::ops::Range;

use crate::bag::format::{take, take_sized};
use crate::topic::Topic;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Directory {
    /// They follow each other in the file.
    pub blocks: Vec<Block>,
    pub entries: Vec<Entry>,
}

#[derive(Debug, PartialEq)]
pub(super) struct Block {
    pub length: u32,
    pub earliest: i64,
    pub latest: i64,
}

/// The entry of the empty topic also has the topics that got none of their own.
#[derive(Debug, PartialEq)]
pub(super) struct Entry {
    pub topic: Topic,
    /// Those of a small topic have other small topics too.
    pub blocks: Range<u32>,
    pub amount: Amount,
}

/// Some messages of one topic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Amount {
    pub messages: u64,
    pub record_bytes: u64,
    pub stored_bytes: u64,
    pub earliest: i64,
    pub latest: i64,
}

impl Amount {
    pub(super) const NONE: Self = Self {
        messages: 0,
        record_bytes: 0,
        stored_bytes: 0,
        earliest: i64::MAX,
        latest: i64::MIN,
    };

    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            messages: self.messages.saturating_add(other.messages),
            record_bytes: self.record_bytes.saturating_add(other.record_bytes),
            stored_bytes: self.stored_bytes.saturating_add(other.stored_bytes),
            earliest: self.earliest.min(other.earliest),
            latest: self.latest.max(other.latest),
        }
    }
}

impl Directory {
    /// That of the topics for which `is_counted` holds.
    pub(super) fn amount_of(&self, is_counted: impl Fn(&Topic) -> bool) -> Amount {
        let counted = self.entries.iter().filter(|it| is_counted(&it.topic));
        counted.fold(Amount::NONE, |sum, entry| sum.plus(entry.amount))
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let mut out = Vec::from((self.blocks.len() as u32).to_le_bytes());
        for block in &self.blocks {
            out.extend(block.length.to_le_bytes());
            out.extend(block.earliest.to_le_bytes());
            out.extend(block.latest.to_le_bytes());
        }
        for entry in &self.entries {
            out.extend((entry.topic.as_bytes().len() as u32).to_le_bytes());
            out.extend(entry.topic.as_bytes());
            out.extend(entry.blocks.start.to_le_bytes());
            out.extend(entry.blocks.end.to_le_bytes());
            out.extend(entry.amount.messages.to_le_bytes());
            out.extend(entry.amount.record_bytes.to_le_bytes());
            out.extend(entry.amount.stored_bytes.to_le_bytes());
            out.extend(entry.amount.earliest.to_le_bytes());
            out.extend(entry.amount.latest.to_le_bytes());
        }
        out
    }

    pub(super) fn decode(mut bytes: &[u8]) -> Option<Self> {
        let bytes = &mut bytes;
        let mut directory = Self::default();
        let count = u32::from_le_bytes(take(bytes)?);
        for _ in 0..count {
            directory.blocks.push(Block {
                length: u32::from_le_bytes(take(bytes)?),
                earliest: i64::from_le_bytes(take(bytes)?),
                latest: i64::from_le_bytes(take(bytes)?),
            });
        }
        while !bytes.is_empty() {
            let entry = Entry {
                topic: take_sized(bytes)?.into(),
                blocks: u32::from_le_bytes(take(bytes)?)..u32::from_le_bytes(take(bytes)?),
                amount: Amount {
                    messages: u64::from_le_bytes(take(bytes)?),
                    record_bytes: u64::from_le_bytes(take(bytes)?),
                    stored_bytes: u64::from_le_bytes(take(bytes)?),
                    earliest: i64::from_le_bytes(take(bytes)?),
                    latest: i64::from_le_bytes(take(bytes)?),
                },
            };
            if entry.blocks.is_empty() || entry.blocks.end > count {
                return None;
            }
            directory.entries.push(entry);
        }
        (!directory.entries.is_empty()).then_some(directory)
    }
}

/// A directory that is taken names only blocks that it has, and is written again as it was.
#[cfg(any(test, fuzzing))]
pub(crate) fn check_directory(input: &[u8]) {
    if let Some(directory) = Directory::decode(input) {
        for Entry { blocks, .. } in &directory.entries {
            assert!(!directory.blocks[blocks.start as usize..blocks.end as usize].is_empty());
        }
        directory.amount_of(|_| true);
        assert_eq!(directory.encode(), input);
    }
}

#[cfg(any(test, fuzzing))]
pub(crate) fn directory_seed() -> Vec<u8> {
    let block = Block {
        length: 40,
        earliest: 1,
        latest: 2,
    };
    let entry = Entry {
        topic: "oven".into(),
        blocks: 0..1,
        amount: Amount::NONE,
    };
    let directory = Directory {
        blocks: vec![block],
        entries: vec![entry],
    };
    directory.encode()
}
