//! How a reader says what the store is to keep for it.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crossbeam_channel::Sender;

use super::worker::Command;
use super::{Probe, SeriesKey};

#[derive(Clone, Debug)]
pub(super) enum Wanted {
    Series(SeriesKey),
    /// Those times of arrival of a series.
    Past(SeriesKey, Range<f64>),
    Message(Probe),
}

/// Keeps something in the store until it is dropped. To swap one claim for another without losing
/// what both want, make the new one first.
#[must_use]
#[derive(Debug)]
pub struct Claim {
    pub(super) id: u64,
    commands: Sender<Command>,
}

pub(super) fn next_id() -> u64 {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    NEXT_ID.fetch_add(1, Relaxed)
}

impl Claim {
    pub(super) fn new(wanted: Wanted, commands: &Sender<Command>) -> Self {
        let id = next_id();
        let _ = commands.send(Command::Claim(id, wanted));
        Self {
            id,
            commands: commands.clone(),
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        // The store may have gone first.
        let _ = self.commands.send(Command::Release(self.id));
    }
}
