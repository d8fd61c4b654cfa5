//! How often a line gets points, for those who draw it.

use serde::{Deserialize, Serialize};

/// How many steps are remembered.
const STEPS: usize = 8;
/// No sender is taken as silent sooner.
pub(crate) const LEAST_SILENCE: f64 = 2.0;

/// How often a sender sends.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Pace {
    /// The usual time between two messages. It is 0 until there are two.
    pub period: f64,
    /// By how much the latest message's time is ahead of its arrival.
    pub lead: f64,
    /// For how long a steady sender's last value holds. Any other's holds until the next.
    pub stale_after: Option<f64>,
}

/// The last few steps, the latest first.
#[derive(Clone, Debug, Default)]
pub(super) struct Steps([f64; STEPS]);

impl Pace {
    /// For how long the sender can say nothing without that being unusual.
    pub fn silence(&self) -> f64 {
        (10.0 * self.period).max(LEAST_SILENCE)
    }

    /// Samples that are further apart than this are not joined by a line. A steady sender's gaps
    /// are points of its line.
    pub fn gap(&self) -> f64 {
        match self.stale_after {
            Some(_) => f64::INFINITY,
            None => self.silence(),
        }
    }
}

impl Steps {
    /// Gives the second longest, so that a single silence does not count but a slower rate soon
    /// does.
    pub(super) fn add(&mut self, step: f64) -> f64 {
        self.0.copy_within(..STEPS - 1, 1);
        self.0[0] = step;
        let mut longest = 0.0;
        let mut second = 0.0;
        // Comparisons are much faster than `f64::max`, which has to look for NaN.
        for step in self.0 {
            let shorter = if step < longest { step } else { longest };
            second = if shorter > second { shorter } else { second };
            longest = if step > longest { step } else { longest };
        }
        if second > 0.0 { second } else { longest }
    }
}
