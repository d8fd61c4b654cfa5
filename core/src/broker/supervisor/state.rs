//! Holds the state folder while the broker runs.

use std::io;

use super::Supervisor;
use crate::Severity;
use crate::broker::{Level, Options, StateFolder};
use crate::file::{self, FolderLock, Owner};
use crate::health::Problem;

const HISTORY_FILE: &str = "agents.json";
/// How often a folder that cannot be written is tried again.
const RETRY_SECONDS: f64 = 5.0;

/// Whether this broker may write in its state folder.
#[derive(Default)]
pub(super) struct StateAccess {
    /// There is none while the broker is stopped, so that another can take its place.
    lock: Option<io::Result<FolderLock>>,
    tried_at: f64,
    /// The agents' history is in the folder, since no other file was named for it.
    has_history: bool,
    /// Another broker may have run since the history was read.
    is_history_stale: bool,
}

impl StateAccess {
    /// Names the history's file in `options`, so that even a stopped broker can show it.
    pub(super) fn new(options: &mut Options) -> Self {
        let has_history = options.history_path.is_none();
        if has_history {
            options.history_path = options.state.as_ref().map(|it| it.join(HISTORY_FILE));
            options.history_owner = Owner::Program;
        }
        Self {
            has_history,
            is_history_stale: options.starts_stopped,
            ..Self::default()
        }
    }
}

impl Supervisor {
    /// The state folder, if this broker runs and may write there.
    pub(super) fn writable_state(&self) -> Option<&StateFolder> {
        match self.state.lock {
            Some(Ok(_)) => self.options.state.as_ref(),
            _ => None,
        }
    }

    /// A failure here never stops the broker.
    pub(super) fn hold_state(&mut self) {
        let Some(folder) = &self.options.state else {
            return;
        };
        if self.writable_state().is_some() {
            return;
        }
        let earlier = self.state_problem();
        self.state.lock = Some(folder.hold());
        self.state.tried_at = crate::uptime();
        self.name_history_file();
        if matches!(&self.state.lock, Some(Err(error)) if file::is_busy(error)) {
            self.state.is_history_stale = true;
        } else if std::mem::take(&mut self.state.is_history_stale) && self.launched.is_none() {
            self.restore_history();
            self.roster.own_name = crate::host::name();
        }
        if let Some(problem) = self.state_problem()
            && earlier.as_ref() != Some(&problem)
        {
            let text = format!("{} {}", problem.message, problem.evidence);
            self.log(Level::Warning, text);
        }
    }

    pub(super) fn release_state(&mut self) {
        self.state.lock = None;
        self.name_history_file();
    }

    /// What another broker has left there is not replaced before the next relaunch.
    pub(super) fn follow_state(&mut self) {
        if crate::uptime() - self.state.tried_at < RETRY_SECONDS {
            return;
        }
        self.state.tried_at = crate::uptime();
        match &self.state.lock {
            Some(Ok(lock)) if !lock.is_in_force() => {
                self.release_state();
                self.hold_state();
            }
            Some(Err(error)) if !file::is_busy(error) => self.hold_state(),
            _ => {}
        }
    }

    pub(super) fn state_problem(&self) -> Option<Problem> {
        let path = self.options.state.as_ref()?.path().display();
        let evidence = match self.state.lock.as_ref()? {
            Err(error) if file::is_busy(error) => {
                format!("Another broker is using {path}. Give each its own folder with --state.")
            }
            Err(error) => {
                format!("Cannot write in {path}: {error}. Mend that, or name another with --state.")
            }
            Ok(_) if self.state.has_history && self.saving.has_failed => {
                format!("Cannot write {HISTORY_FILE} in {path}. The log has the cause.")
            }
            Ok(_) => return None,
        };
        let message =
            "The broker cannot use its state folder, so it keeps nothing across a restart.";
        Some(Problem::new(
            "state-folder",
            Severity::Warning,
            message,
            evidence,
        ))
    }

    /// The history has no file, and so is not written, while the folder is not this broker's.
    fn name_history_file(&mut self) {
        if self.state.has_history {
            self.options.history_path = self.writable_state().map(|it| it.join(HISTORY_FILE));
        }
    }
}
