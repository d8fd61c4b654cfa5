//! The blobs in shared memory that a burst of a broker's tap refers to.
//!
//! The broker's thread must not copy them. So the first stream to come to a burst does, and keeps
//! them for the others: by the time that a recorder gets there, they may have been overwritten.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use crate::wire::Message;

/// What may be kept for streams that are behind. Past it, each reads the blobs for itself.
const MAX_KEPT_BYTES: usize = 256 << 20;
static KEPT_BYTES: AtomicUsize = AtomicUsize::new(0);

/// Each with its place in the burst.
#[derive(Debug, Default)]
pub(super) struct SharedBlobs(Mutex<Vec<(usize, Message)>>);

impl SharedBlobs {
    /// Puts in the place of each reference the message with its blob, where that can be read.
    pub(super) fn fill_in(&self, messages: &mut [Message]) {
        for (place, message) in messages
            .iter_mut()
            .enumerate()
            .filter(|(_, it)| it.publisher().is_some() && it.is_reference())
        {
            let mut kept = self.0.lock();
            if let Ok(found) = kept.binary_search_by_key(&place, |(at, _)| *at) {
                *message = kept[found].1.clone();
            } else if let Some(whole) = message.with_shared_blob() {
                if KEPT_BYTES.load(Relaxed) < MAX_KEPT_BYTES
                    && kept.last().is_none_or(|(at, _)| *at < place)
                {
                    KEPT_BYTES.fetch_add(whole.footprint(), Relaxed);
                    kept.push((place, whole.clone()));
                }
                *message = whole;
            }
        }
    }
}

impl Drop for SharedBlobs {
    fn drop(&mut self) {
        for (_, message) in self.0.get_mut() {
            KEPT_BYTES.fetch_sub(message.footprint(), Relaxed);
        }
    }
}
