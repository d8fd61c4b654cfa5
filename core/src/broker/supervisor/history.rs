//! Keeps the agents' history in its file.

use super::Supervisor;
use crate::broker::Level;
use crate::broker::roster::{Roster, WRITING_SECONDS};
use crate::health::AgentState;

/// The history is written this soon after a change.
const SOON_SECONDS: f64 = 5.0;
/// While agents run, the file is marked as still true this often.
const CONFIRMING_SECONDS: f64 = 10.0;

/// When the history was last written, and whether it has changed since.
#[derive(Default)]
pub(super) struct Saving {
    at: f64,
    confirmed_at: f64,
    pub is_due: bool,
    pub has_failed: bool,
}

impl Supervisor {
    pub(super) fn restore_history(&mut self) {
        let Some(path) = self.options.history_path.clone() else {
            return;
        };
        let now = self.now();
        if let Err(unusable) = self.roster.restore(&path, self.options.history_owner, now) {
            let consequence = if unusable.kept_as.is_some() {
                "The agents' history begins anew"
            } else {
                self.options.history_path = None;
                "No history of the agents is kept"
            };
            self.log(Level::Warning, format!("{consequence}: {unusable}"));
        }
    }

    pub(super) fn save_history(&mut self, at_once: bool) {
        let now = self.now();
        let Some(path) = self.options.history_path.as_deref() else {
            return;
        };
        let waited = now - self.saving.at;
        let has_running = self
            .status
            .agents
            .iter()
            .any(|it| it.state == AgentState::Running);
        let is_due = (self.saving.is_due && (at_once || waited >= SOON_SECONDS))
            || (waited >= WRITING_SECONDS && has_running);
        if !is_due {
            if has_running && now - self.saving.confirmed_at >= CONFIRMING_SECONDS {
                self.saving.confirmed_at = now;
                let _the_next_write_tells_of_a_fault = Roster::confirm(path);
            }
            return;
        }
        let outcome = self.roster.store(path, self.options.history_owner, now);
        if let Err(error) = &outcome
            && !self.saving.has_failed
        {
            self.log(
                Level::Warning,
                format!("Cannot write {}: {error}", path.display()),
            );
        }
        self.saving = Saving {
            at: now,
            confirmed_at: now,
            is_due: outcome.is_err(),
            has_failed: outcome.is_err(),
        };
    }
}
