//! The bytes that are next for one peer's socket.

use std::collections::VecDeque;
use std::io::IoSlice;

use bytes::Bytes;

use crate::zmtp::frame::{self, Header};

/// Small pieces are copied together, up to this much.
const TAIL_BYTES: usize = 128 << 10;
/// A piece of this size is worth sharing rather than copying.
pub(super) const SHARED_BYTES: usize = 4 << 10;

/// Bytes in order. A piece begins and ends with a message, unless it is added as having none.
#[derive(Default)]
pub(super) struct Queue {
    chunks: VecDeque<Chunk>,
    /// The latest small pieces, which follow the chunks.
    tail: Vec<u8>,
    tail_messages: u64,
    tail_since: f64,
    /// How much of the first chunk has been taken.
    taken: usize,
    bytes: usize,
}

struct Chunk {
    bytes: Bytes,
    messages: u64,
    /// When it was added, in seconds of uptime.
    since: f64,
}

impl Queue {
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn is_empty(&self) -> bool {
        self.bytes == 0
    }

    /// When the oldest of it was added.
    pub(super) fn since(&self) -> Option<f64> {
        let first = self.chunks.front().map(|chunk| chunk.since);
        first.or((!self.tail.is_empty()).then_some(self.tail_since))
    }

    /// Those that have not been taken whole.
    pub(super) fn messages(&self) -> u64 {
        let first = self.chunks.front().filter(|chunk| chunk.messages > 0);
        let taken = first.map_or(0, |it| {
            it.messages
                .min(frame::messages(&it.bytes[..self.taken]).count() as u64)
        });
        self.chunks.iter().map(|chunk| chunk.messages).sum::<u64>() + self.tail_messages - taken
    }

    pub(super) fn copy(&mut self, bytes: &[u8], messages: u64, now: f64) {
        if self.tail.len() + bytes.len() > TAIL_BYTES {
            self.close_tail();
        }
        if self.tail.is_empty() {
            self.tail_since = now;
        }
        self.tail.extend_from_slice(bytes);
        self.tail_messages += messages;
        self.bytes += bytes.len();
    }

    pub(super) fn share(&mut self, bytes: Bytes, messages: u64, now: f64) {
        if bytes.is_empty() {
            return;
        }
        self.close_tail();
        self.bytes += bytes.len();
        self.chunks.push_back(Chunk {
            bytes,
            messages,
            since: now,
        });
    }

    /// Shares it or copies it, by its size.
    pub(super) fn add(&mut self, bytes: Bytes, messages: u64, now: f64) {
        if bytes.len() >= SHARED_BYTES {
            self.share(bytes, messages, now)
        } else {
            self.copy(&bytes, messages, now)
        }
    }

    /// The first of it, in at most that many pieces.
    pub(super) fn slices(&self, most: usize) -> Vec<IoSlice<'_>> {
        let mut taken = self.taken;
        let chunks = self
            .chunks
            .iter()
            .map(|chunk| &chunk.bytes[std::mem::take(&mut taken)..]);
        let tail = (!self.tail.is_empty()).then_some(&self.tail[..]);
        chunks.chain(tail).take(most).map(IoSlice::new).collect()
    }

    /// Drops the first bytes, which have been sent.
    pub(super) fn advance(&mut self, bytes: usize) {
        self.bytes -= bytes;
        self.taken += bytes;
        if self.is_empty() {
            *self = Self::default();
            return;
        }
        while let Some(sent) = self
            .chunks
            .pop_front_if(|chunk| chunk.bytes.len() <= self.taken)
        {
            self.taken -= sent.bytes.len();
        }
        if self.chunks.is_empty() && self.taken > 0 {
            self.close_tail();
        }
    }

    /// The next frame. Its body is either in the same piece as its header, or is the next piece.
    pub(super) fn take_frame(&mut self) -> Option<(Header, Bytes)> {
        let header = Header::parse(&self.first()?[..])?;
        self.advance(header.length);
        let body = if header.size == 0 {
            Bytes::new()
        } else {
            self.first()?.slice(..header.size)
        };
        self.advance(header.size);
        Some((header, body))
    }

    /// The size of the next message.
    pub(super) fn next_message_size(&self) -> usize {
        let mut taken = self.taken;
        let pieces = self
            .chunks
            .iter()
            .map(|chunk| &chunk.bytes[std::mem::take(&mut taken)..]);
        let mut size = 0;
        let mut skipped = 0;
        for mut piece in pieces.chain([&self.tail[..]]) {
            piece = &piece[std::mem::take(&mut skipped)..];
            while let Some(header) = Header::parse(piece) {
                size += header.size;
                if !header.has_more() {
                    return size;
                }
                skipped = header.total().saturating_sub(piece.len());
                piece = piece.get(header.total()..).unwrap_or_default();
            }
        }
        size
    }

    fn first(&mut self) -> Option<Bytes> {
        if self.chunks.is_empty() {
            self.close_tail();
        }
        Some(self.chunks.front()?.bytes.slice(self.taken..))
    }

    fn close_tail(&mut self) {
        if !self.tail.is_empty() {
            self.chunks.push_back(Chunk {
                bytes: std::mem::take(&mut self.tail).into(),
                messages: std::mem::take(&mut self.tail_messages),
                since: self.tail_since,
            });
        }
    }
}
