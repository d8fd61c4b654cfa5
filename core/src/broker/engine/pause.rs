//! The messages that wait for the end of a pause.

use std::ops::Range;

use super::PeerId;
use super::buffer::READ_BYTES;
use crate::zmtp::frame;

/// A batch counts as this much at least, so that tiny ones cannot fill the memory with origins.
const MIN_BATCH_BYTES: usize = 64;

/// Where a part of a block came from.
pub(super) struct Origin {
    pub range: Range<usize>,
    pub publisher: Option<PeerId>,
    pub arrived_at: f64,
}

#[derive(Default)]
pub(super) struct PauseBuffer {
    blocks: Vec<Block>,
    memory: usize,
    refused: u64,
}

/// Batches that are kept together, so that they are forwarded together.
#[derive(Default)]
pub(super) struct Block {
    pub bytes: Vec<u8>,
    pub origins: Vec<Origin>,
}

impl PauseBuffer {
    /// Returns how many of the messages found no room. After one refusal it refuses all, so that
    /// what subscribers lose is one gap.
    pub(super) fn push(
        &mut self,
        mut bytes: &[u8],
        messages: u64,
        publisher: Option<PeerId>,
        arrived_at: f64,
        limit: usize,
    ) -> u64 {
        let room = if self.refused > 0 {
            0
        } else {
            limit.saturating_sub(self.memory)
        };
        let mut refused = 0;
        if bytes.len() > room {
            let (count, length) = frame::messages(&bytes[..room])
                .fold((0, 0), |(count, length), it| (count + 1, length + it.len()));
            refused = messages - count;
            bytes = &bytes[..length];
        }
        self.refused += refused;
        if !bytes.is_empty() {
            let block = self.block_for(bytes.len());
            let start = block.bytes.len();
            block.bytes.extend_from_slice(bytes);
            block.origins.push(Origin {
                range: start..block.bytes.len(),
                publisher,
                arrived_at,
            });
            self.memory += bytes.len().max(MIN_BATCH_BYTES);
        }
        refused
    }

    pub(super) fn refused(&self) -> u64 {
        self.refused
    }

    /// The oldest first.
    pub(super) fn into_blocks(self) -> Vec<Block> {
        self.blocks
    }

    fn block_for(&mut self, length: usize) -> &mut Block {
        let last = self.blocks.last_mut();
        if last
            .as_ref()
            .is_none_or(|last| last.bytes.len() + length > READ_BYTES)
        {
            if let Some(full) = last {
                full.bytes.shrink_to_fit();
                full.origins.shrink_to_fit();
            }
            self.blocks.push(Block::default());
        }
        let last = self.blocks.len() - 1;
        &mut self.blocks[last]
    }
}
