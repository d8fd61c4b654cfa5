//! Follows the plan's file.

use std::collections::HashSet;

use super::Driver;
use crate::Severity;
use crate::plan::name::identity;
use crate::plan::{Plan, PlanError, PlanStatus, Setup};
use crate::settings::{self, LoadError};

/// The file's text, or why it has none.
type Contents = Result<String, String>;

pub(super) struct Following {
    pub setup: Setup,
    seen: Option<Contents>,
    taken_up: Option<Contents>,
}

impl Following {
    pub(super) fn new(setup: Setup) -> Self {
        Self {
            setup,
            seen: None,
            taken_up: None,
        }
    }

    /// A file that is being written may be a plan halfway, so a change must be seen twice.
    fn has_changed(&mut self) -> bool {
        let contents = settings::read_text(self.setup.path()).map_err(|it| it.to_string());
        let earlier = self.seen.replace(contents);
        let is_settled = earlier.is_none() || earlier == self.seen;
        if !is_settled || self.seen == self.taken_up {
            return false;
        }
        self.taken_up.clone_from(&self.seen);
        true
    }
}

impl Driver {
    pub(super) fn follow_file(&mut self) {
        let Some(following) = &mut self.following else {
            return;
        };
        if !following.has_changed() {
            return;
        }
        let path = following.setup.path();
        let is_optional = matches!(following.setup, Setup::Offer(_));
        let read = Plan::read(path);
        let mut status = PlanStatus {
            path: path.display().to_string(),
            ..PlanStatus::default()
        };
        let mut state = self.shared.state.lock();
        match read {
            Err(PlanError::Load(LoadError::Missing { .. })) if is_optional => {
                state.machine.load(&[]);
                state.plan = None;
            }
            Err(error) => {
                (self.log)(Severity::Warning, format!("The plan is not used: {error}"));
                status.fault = Some(error.to_string());
                state.plan = Some(status);
            }
            Ok(plan) => {
                (self.log)(Severity::Note, format!("Read the plan {}", status.path));
                for warning in &plan.warnings {
                    (self.log)(Severity::Warning, format!("{}, {warning}", status.path));
                }
                self.sample_seconds = plan.sample_seconds;
                state.machine.load(&plan.instances);
                status.warnings = plan.warnings;
                state.plan = Some(status);
            }
        }
        let memories = state.machine.memories();
        let names = HashSet::<String>::from_iter(memories.map(|it| identity(&it.name).to_owned()));
        drop(state);
        self.shared.screens.lock().retain(|it| names.contains(it));
    }
}
