//! Counts what waits for subscribers. Bytes that several of them share count once.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use bytes::Bytes;

use super::buffer::Buffer;

/// The bytes that count against the bound on queues.
#[derive(Clone, Debug, Default)]
pub(crate) struct Memory(Arc<AtomicUsize>);

/// Counts in a [`Memory`] until it is dropped.
#[derive(Debug)]
pub(super) struct Charge {
    memory: Memory,
    bytes: usize,
}

struct Charged {
    buffer: Buffer,
    _charge: Charge,
}

impl Memory {
    pub(crate) fn used(&self) -> usize {
        self.0.load(Relaxed)
    }

    pub(super) fn charge(&self, bytes: usize) -> Charge {
        self.0.fetch_add(bytes, Relaxed);
        Charge {
            memory: self.clone(),
            bytes,
        }
    }
}

impl Charge {
    /// Makes a buffer's bytes shareable. The charge lasts until the last share is dropped.
    pub(super) fn share(self, buffer: Buffer) -> Bytes {
        Bytes::from_owner(Charged {
            buffer,
            _charge: self,
        })
    }

    pub(super) fn raise_to(&mut self, bytes: usize) {
        if bytes > self.bytes {
            self.memory.0.fetch_add(bytes - self.bytes, Relaxed);
            self.bytes = bytes;
        }
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.memory.0.fetch_sub(self.bytes, Relaxed);
    }
}

impl AsRef<[u8]> for Charged {
    fn as_ref(&self) -> &[u8] {
        self.buffer.bytes()
    }
}
