//! How far a long job is, and whether it is still wanted.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Shared by a job and whoever watches it. Clones are the same.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// The bits of an `f64`.
    share: Arc<AtomicU64>,
    cancelled: Arc<AtomicBool>,
}

impl Progress {
    /// One that is also cancelled by raising this flag, as a signal handler can.
    pub fn cancelled_by(cancelled: Arc<AtomicBool>) -> Self {
        let share: Arc<AtomicU64> = Arc::default();
        Self { share, cancelled }
    }

    /// For the job: notes the share that is done, and returns whether to go on.
    pub fn goes_on(&self, share: f64) -> bool {
        self.share.store(share.to_bits(), Relaxed);
        !self.is_cancelled()
    }

    /// From 0 to 1.
    pub fn share(&self) -> f64 {
        f64::from_bits(self.share.load(Relaxed))
    }

    /// Asks the job to stop.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Whether it has been asked to stop.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }
}
