//! What has happened to the senders of an alarm in one round.

use std::sync::Arc;

/// Each with its sender.
pub(super) type Steps = Vec<(Arc<str>, Step)>;

/// Something that has happened to one sender.
#[derive(Debug)]
pub(super) struct Step {
    /// In elapsed time.
    pub at: f64,
    pub kind: StepKind,
}

#[derive(Debug)]
pub(super) enum StepKind {
    Changed {
        is_raised: bool,
        time: f64,
        arrived_at: f64,
    },
    HasValue(bool),
    /// Samples up to this elapsed time could not be judged.
    Missed(f64),
}

impl Step {
    pub(super) fn at(at: f64, kind: StepKind) -> Self {
        Self { at, kind }
    }
}

/// Each sender's steps stay in their own order, whatever their times.
pub(super) fn in_order(mut steps: Steps) -> Steps {
    for at in 1..steps.len() {
        if steps[at].0 == steps[at - 1].0 {
            steps[at].1.at = steps[at].1.at.max(steps[at - 1].1.at);
        }
    }
    steps.sort_by(|a, b| a.1.at.total_cmp(&b.1.at));
    steps
}
