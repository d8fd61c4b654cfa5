//! How far a long job is, and whether it is still wanted.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::Cancel;

/// Shared by a job and whoever watches it. Clones are the same.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// The bits of an `f64`.
    share: Arc<AtomicU64>,
    /// Stops the job.
    pub cancel: Cancel,
}

impl Progress {
    /// For a job that is stopped by `cancel`.
    pub fn new(cancel: Cancel) -> Self {
        Self {
            share: Arc::default(),
            cancel,
        }
    }

    /// For the job: notes the share that is done, and returns whether to go on.
    pub fn goes_on(&self, share: f64) -> bool {
        self.share.store(share.to_bits(), Relaxed);
        !self.cancel.is_cancelled()
    }

    /// From 0 to 1.
    pub fn share(&self) -> f64 {
        f64::from_bits(self.share.load(Relaxed))
    }
}
