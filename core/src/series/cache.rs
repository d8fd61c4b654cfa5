//! Which chunks of the archives are in memory, and which are to be read for a view.

use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;

use super::archive::StoredChunk;
use crate::{Cancel, Waker};

/// What scans may keep. They have their own share, so that an export does not evict a view.
const SCANNED_BYTES: usize = 8 << 20;
/// A view that finds no room asks again when it is drawn next.
const MAX_REQUESTS: usize = 1 << 16;

#[derive(Clone, Copy, Debug)]
pub(super) enum Part {
    Blocks,
    Points,
}

type Entry = (Weak<StoredChunk>, Part);

#[derive(Debug)]
pub(crate) struct ChunkCache {
    shown: Mutex<Share>,
    scanned: Mutex<Share>,
    shown_bytes: AtomicUsize,
    requests: (Sender<Entry>, Receiver<Entry>),
    asked: AtomicUsize,
}

/// The parts that are in memory, the oldest first, with their sizes.
#[derive(Debug, Default)]
struct Share {
    parts: VecDeque<(Entry, usize)>,
    bytes: usize,
}

impl Default for ChunkCache {
    fn default() -> Self {
        Self {
            shown: Mutex::default(),
            scanned: Mutex::default(),
            shown_bytes: AtomicUsize::new(0),
            requests: crossbeam_channel::bounded(MAX_REQUESTS),
            asked: AtomicUsize::new(0),
        }
    }
}

impl ChunkCache {
    /// The memory for what views have asked for.
    pub(crate) fn set_budget(&self, bytes: usize) {
        self.shown_bytes.store(bytes, Relaxed);
    }

    /// A number that grows whenever a view is answered with less than it asked for.
    pub(crate) fn requests(&self) -> usize {
        self.asked.load(Relaxed)
    }

    /// Reads what views ask for until it is cancelled, and calls `waker` when all is there.
    pub(crate) fn serve(&self, cancel: &Cancel, waker: &Waker) {
        loop {
            crossbeam_channel::select! {
                recv(cancel.receiver()) -> _ => return,
                recv(self.requests.1) -> request => {
                    if let Ok((chunk, part)) = request && let Some(chunk) = chunk.upgrade() {
                        chunk.fetch(part);
                    }
                }
            }
            if self.requests.1.is_empty() {
                waker.wake();
            }
        }
    }

    pub(super) fn ask_for(&self, chunk: &Arc<StoredChunk>, part: Part) {
        self.asked.fetch_add(1, Relaxed);
        let _ = self.requests.0.try_send((Arc::downgrade(chunk), part));
    }

    pub(super) fn note(&self, chunk: &Arc<StoredChunk>, part: Part, bytes: usize, is_shown: bool) {
        let (mut share, most) = if is_shown {
            (
                self.shown.lock(),
                self.shown_bytes.load(Relaxed).max(SCANNED_BYTES),
            )
        } else {
            (self.scanned.lock(), SCANNED_BYTES)
        };
        share
            .parts
            .push_back(((Arc::downgrade(chunk), part), bytes));
        share.bytes += bytes;
        while share.bytes > most
            && let Some(((oldest, part), bytes)) = share.parts.pop_front()
        {
            share.bytes -= bytes;
            if let Some(oldest) = oldest.upgrade() {
                oldest.forget(part);
            }
        }
    }
}
