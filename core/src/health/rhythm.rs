//! For how long a sender may say nothing on one topic.

use std::collections::VecDeque;

use crate::series::Steadiness;

/// How many pauses are remembered.
const PAUSES: usize = 8;
/// They are forgotten once it has gone without one for this long, and for ten times their length.
const FORGETTING_SECONDS: f64 = 3600.0;

#[derive(Debug)]
pub(super) struct Rhythm {
    pub last_at: f64,
    steadiness: Steadiness,
    pauses: Pauses,
}

/// The silences from which something that works in cycles has returned.
#[derive(Debug, Default)]
pub(crate) struct Pauses {
    lengths: VecDeque<f64>,
    /// When the last one ended.
    resumed_at: f64,
}

impl Rhythm {
    pub(super) fn beginning_at(at: f64) -> Self {
        Self {
            last_at: at,
            steadiness: Steadiness::default(),
            pauses: Pauses::default(),
        }
    }

    /// A silence that was not its own doing says nothing of its pace.
    pub(super) fn hear(&mut self, at: f64, was_excused: bool) {
        let step = (at - self.last_at).max(0.0);
        self.last_at = at;
        if was_excused {
            return;
        }
        if step > self.stale_after() {
            self.pauses.add(step, at);
        } else {
            self.pauses.forget_if_old(at);
        }
        self.steadiness.add(step);
    }

    /// It is infinite unless the sender is steady.
    pub(super) fn stale_after(&self) -> f64 {
        self.steadiness.stale_after()
    }

    /// The same, but longer for one that works in cycles.
    pub(super) fn allowance(&self) -> f64 {
        self.stale_after().max(self.pauses.allowance())
    }
}

impl Pauses {
    pub(crate) fn add(&mut self, length: f64, ended_at: f64) {
        self.lengths.push_front(length);
        self.lengths.truncate(PAUSES);
        self.resumed_at = ended_at;
    }

    /// For a moment at which it is at work.
    pub(crate) fn forget_if_old(&mut self, now: f64) {
        if !self.lengths.is_empty()
            && now - self.resumed_at > FORGETTING_SECONDS.max(10.0 * self.usual())
        {
            self.lengths.clear();
        }
    }

    /// How long the next may last.
    pub(crate) fn allowance(&self) -> f64 {
        2.0 * self.usual()
    }

    /// The longest from which it has twice returned.
    fn usual(&self) -> f64 {
        let mut lengths = Vec::from_iter(self.lengths.iter().copied());
        lengths.sort_by(|a, b| b.total_cmp(a));
        lengths.get(1).copied().unwrap_or(0.0)
    }
}
