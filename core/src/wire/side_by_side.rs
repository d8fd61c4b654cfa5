//! Shares the decoding of many messages among the cores.

use std::borrow::Borrow;

use super::Message;
use crate::pipeline::{CORES, in_parts};

/// Decoding this much whole takes several times as long as starting a thread.
const PART_BYTES: usize = 32 << 10;
const MAX_THREADS: usize = 8;

/// Gives the results of `work` for consecutive parts of the messages, in order.
pub fn side_by_side<M: Borrow<Message> + Sync, R: Send>(
    messages: &[M],
    work: impl Fn(&[M]) -> R + Sync,
) -> Vec<R> {
    let bytes: usize = messages.iter().map(|it| it.borrow().footprint()).sum();
    let parts = (bytes / PART_BYTES).min(messages.len()).max(1);
    let size = messages.len().div_ceil(parts).max(1);
    in_parts(messages, size, parts.min(*CORES).min(MAX_THREADS), work)
}
