//! Whether all of a run has been heard.

use super::{Run, RunState};
use crate::text::counted;

impl Run {
    /// What has been missed so far, such as `it begins in epoch 13 and lacks 2 later epochs`.
    pub fn gaps(&self) -> Option<String> {
        sentence_of(self.missed())
    }

    /// The same once no more will be heard, so that a missing end counts too.
    pub fn gaps_at_the_end(&self) -> Option<String> {
        let mut missed = self.missed();
        if self.state() == RunState::Running
            && let Some(last) = self.epoch()
        {
            missed.push(format!(
                "ends in epoch {}, before the run does",
                last.number
            ));
        }
        sentence_of(missed)
    }

    fn missed(&self) -> Vec<String> {
        let Some(last) = self.epoch() else {
            return vec!["has no epoch".to_owned()];
        };
        let mut missed = Vec::new();
        if self.first_epoch > 0 {
            missed.push(format!("begins in epoch {}", self.first_epoch));
        }
        let span = last.number.saturating_sub(self.first_epoch) as usize + 1;
        let skipped = span.saturating_sub(self.epochs.len() + self.forgotten_epochs as usize);
        if skipped > 0 {
            missed.push(format!("lacks {}", counted(skipped, "later epoch")));
        }
        missed
    }
}

fn sentence_of(mut clauses: Vec<String>) -> Option<String> {
    let last = clauses.pop()?;
    Some(if clauses.is_empty() {
        format!("it {last}")
    } else {
        format!("it {} and {last}", clauses.join(", "))
    })
}
