//! The memory that sockets are read into. It belongs to a pool, so an idle peer holds none.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::zmtp::frame::Header;

/// How much is read at once. Smaller reads make system calls most of the cost of forwarding.
pub(super) const READ_BYTES: usize = 256 << 10;
/// The start of a message that is no longer than this is copied out, and the buffer goes back.
const SMALL_BYTES: usize = 16 << 10;
/// A frame this large is read up to its end and no further, so that no part of the next is moved.
const LARGE_FRAME_BYTES: usize = 128 << 10;
const MAX_POOLED: usize = 16;
const MAX_POOLED_BYTES: usize = 4 << 20;

#[derive(Clone, Default)]
pub(super) struct Pool(Arc<Mutex<Vec<Vec<u8>>>>);

#[derive(Default)]
pub(super) struct Buffer {
    /// All of it is initialised, so that it can be read into.
    memory: Vec<u8>,
    filled: usize,
    /// Where it goes when it is dropped. A small one has no pool.
    pool: Option<Pool>,
}

impl Pool {
    /// A buffer to read into, which begins with what was `kept` from the last read.
    pub(super) fn resume(&self, kept: Buffer) -> Buffer {
        if kept.pool.is_some() {
            kept
        } else {
            self.copy(kept.bytes())
        }
    }

    /// What is to be kept until the next read, if nothing in the buffer could be used.
    pub(super) fn suspend(&self, buffer: Buffer) -> Buffer {
        if buffer.filled > SMALL_BYTES {
            buffer
        } else {
            self.keep(buffer.bytes())
        }
    }

    /// A copy of the bytes that follow the last whole message.
    pub(super) fn keep(&self, bytes: &[u8]) -> Buffer {
        if bytes.len() > SMALL_BYTES {
            self.copy(bytes)
        } else {
            Buffer::from(bytes.to_vec())
        }
    }

    /// Frees what a burst has left behind, a little at a time.
    pub(super) fn trim(&self) {
        let mut pooled = self.0.lock();
        if pooled.len() > 1 {
            pooled.remove(0);
        }
    }

    fn copy(&self, bytes: &[u8]) -> Buffer {
        let mut memory = self.0.lock().pop().unwrap_or_else(|| vec![0; READ_BYTES]);
        memory.resize(memory.len().max(bytes.len()), 0);
        memory[..bytes.len()].copy_from_slice(bytes);
        Buffer {
            memory,
            filled: bytes.len(),
            pool: Some(self.clone()),
        }
    }
}

impl Buffer {
    pub(super) fn bytes(&self) -> &[u8] {
        &self.memory[..self.filled]
    }

    pub(super) fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.memory[..self.filled]
    }

    pub(super) fn capacity(&self) -> usize {
        self.memory.capacity()
    }

    pub(super) fn set_filled(&mut self, filled: usize) {
        self.filled = filled;
    }

    /// Where the next read goes. It grows with what has come, not with what a header announces.
    pub(super) fn room(&mut self, unfinished: Option<(Header, usize)>) -> &mut [u8] {
        let (least, most) = match unfinished {
            Some((header, missing)) if header.size >= LARGE_FRAME_BYTES => {
                (missing.min(READ_BYTES), missing)
            }
            _ => (SMALL_BYTES, READ_BYTES),
        };
        let length = self.memory.len();
        if length - self.filled < least {
            let longer = (self.filled + most).clamp(length + length / 4, 4 * length);
            self.memory.reserve_exact(longer - length);
            self.memory.resize(longer, 0);
        }
        let end = self.memory.len().min(self.filled + most);
        &mut self.memory[self.filled..end]
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        self.bytes()
    }
}

impl From<Vec<u8>> for Buffer {
    fn from(memory: Vec<u8>) -> Self {
        Self {
            filled: memory.len(),
            memory,
            pool: None,
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Some(Pool(pooled)) = self.pool.take_if(|_| self.memory.len() <= MAX_POOLED_BYTES) {
            let mut pooled = pooled.lock();
            if pooled.len() < MAX_POOLED {
                pooled.push(std::mem::take(&mut self.memory));
            }
        }
    }
}
