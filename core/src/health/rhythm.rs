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
    /// The lengths of the silences from which it has returned, and when the last one ended.
    pauses: VecDeque<f64>,
    resumed_at: f64,
}

impl Rhythm {
    pub(super) fn beginning_at(at: f64) -> Self {
        Self {
            last_at: at,
            steadiness: Steadiness::default(),
            pauses: VecDeque::new(),
            resumed_at: at,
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
            self.pauses.push_front(step);
            self.pauses.truncate(PAUSES);
            self.resumed_at = at;
        } else if !self.pauses.is_empty()
            && at - self.resumed_at > FORGETTING_SECONDS.max(10.0 * self.usual_pause())
        {
            self.pauses.clear();
        }
        self.steadiness.add(step);
    }

    /// It is infinite unless the sender is steady.
    pub(super) fn stale_after(&self) -> f64 {
        self.steadiness.stale_after()
    }

    /// The same, but longer for one that works in cycles.
    pub(super) fn allowance(&self) -> f64 {
        self.stale_after().max(2.0 * self.usual_pause())
    }

    /// The longest from which it has twice returned.
    fn usual_pause(&self) -> f64 {
        let mut pauses = Vec::from_iter(self.pauses.iter().copied());
        pauses.sort_by(|a, b| b.total_cmp(a));
        pauses.get(1).copied().unwrap_or(0.0)
    }
}
