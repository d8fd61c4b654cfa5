//! What waits to be sent to one peer.

use std::collections::VecDeque;
use std::io::IoSlice;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use bytes::Bytes;

use super::buffer::Buffer;
use super::frame::{self, Header};

/// Small pieces are copied together, up to this much and for this many seconds.
const TAIL_BYTES: usize = 64 << 10;
const TAIL_SECONDS: f64 = 0.1;
/// A piece of this size is worth sharing rather than copying.
pub(super) const SHARED_BYTES: usize = 4 << 10;

/// The memory that some queues take together. What they share counts once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Memory(Arc<AtomicUsize>);

/// Counts in a [`Memory`] until it is dropped.
struct Charge(Memory, usize);

struct Charged(
    Buffer,
    #[expect(dead_code, reason = "it is held for its drop")] Charge,
);

/// Bytes in order. A piece begins and ends with a message, unless it is added as having none.
pub(super) struct Queue {
    chunks: VecDeque<Chunk>,
    /// The latest small pieces, which follow the chunks.
    tail: Vec<u8>,
    tail_messages: u64,
    tail_since: f64,
    /// How much of the first chunk has been taken.
    taken: usize,
    bytes: usize,
    /// For the tail and the list of chunks.
    charge: Charge,
}

struct Chunk {
    bytes: Bytes,
    messages: u64,
    /// When it was added, in seconds of uptime.
    since: f64,
}

impl Memory {
    pub(crate) fn used(&self) -> usize {
        self.0.load(Relaxed)
    }

    /// Makes a buffer's bytes shareable. It counts until the last share is dropped.
    pub(super) fn share(&self, buffer: Buffer) -> Bytes {
        let mut charge = Charge(self.clone(), 0);
        charge.set(buffer.capacity() + size_of::<Charged>());
        Bytes::from_owner(Charged(buffer, charge))
    }
}

impl Charge {
    fn set(&mut self, bytes: usize) {
        if bytes != self.1 {
            self.0.0.fetch_add(bytes.wrapping_sub(self.1), Relaxed);
            self.1 = bytes;
        }
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.set(0);
    }
}

impl AsRef<[u8]> for Charged {
    fn as_ref(&self) -> &[u8] {
        self.0.bytes()
    }
}

impl Queue {
    pub(super) fn new(memory: &Memory) -> Self {
        Self {
            chunks: VecDeque::new(),
            tail: Vec::new(),
            tail_messages: 0,
            tail_since: 0.0,
            taken: 0,
            bytes: 0,
            charge: Charge(memory.clone(), 0),
        }
    }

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

    /// Whether all of it was added in one piece.
    pub(super) fn is_one_piece(&self) -> bool {
        self.chunks.len() + usize::from(!self.tail.is_empty()) <= 1
    }

    pub(super) fn copy(&mut self, bytes: &[u8], messages: u64, now: f64) {
        if self.tail.len() + bytes.len() > TAIL_BYTES || now - self.tail_since > TAIL_SECONDS {
            self.close_tail();
        }
        if self.tail.is_empty() {
            self.tail_since = now;
        }
        self.tail.extend_from_slice(bytes);
        self.tail_messages += messages;
        self.bytes += bytes.len();
        self.recharge();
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
        self.recharge();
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
            let memory = self.charge.0.clone();
            *self = Self::new(&memory);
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
        let (mut size, mut skipped) = (0, 0);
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
            let mut tail = std::mem::take(&mut self.tail);
            tail.shrink_to_fit();
            let (bytes, messages) = (
                self.charge.0.share(tail.into()),
                std::mem::take(&mut self.tail_messages),
            );
            self.chunks.push_back(Chunk {
                bytes,
                messages,
                since: self.tail_since,
            });
            self.recharge();
        }
    }

    fn recharge(&mut self) {
        self.charge
            .set(self.tail.capacity() + self.chunks.capacity() * size_of::<Chunk>());
    }
}
