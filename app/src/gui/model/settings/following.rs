//! Keeps the draft in step with a file that other programs may change, or break.

use mads_core::broker::{Command, State, Status};
use mads_core::settings::{Draft, Tag};

use super::{Place, SettingsModel, SettingsOutcome};
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::effects::Effects;

/// What a broker says of its file. It changes whenever the file does.
#[derive(Clone, Default, PartialEq)]
pub struct FileState {
    served: Option<Tag>,
    broken: Option<Tag>,
    problem: Option<String>,
}

impl FileState {
    fn of(status: &Status) -> Self {
        Self {
            served: status.served.as_ref().and(status.served_tag),
            broken: status.broken_tag,
            problem: status.file_problem.clone(),
        }
    }
}

impl SettingsModel {
    pub(super) fn follow_file(&mut self, broker: &BrokerModel, effects: &mut Effects) {
        let status = &broker.status;
        let state = FileState::of(status);
        if state == self.file_state {
            return;
        }
        let earlier = std::mem::replace(&mut self.file_state, state.clone());
        if let Some(served) = &status.served {
            if self.draft.text().is_empty() && !self.draft.can_undo() {
                // The first text of a broker elsewhere is no step that could be undone.
                self.draft
                    .replace_with(Draft::new(served.text().to_owned()));
            } else if state.problem.is_none() {
                self.draft.follow_disk(served.text());
            }
        }
        if state.problem.is_some() {
            // A file that cannot be read at all leaves the draft as it is.
            broker.drive(effects, move |admin, outbox| {
                if let Ok(text) = admin.read_settings() {
                    outbox.send(SettingsOutcome::Unserved(text, state));
                }
            });
        } else if let State::Failed(failure) = &status.state
            && earlier.problem.is_some()
            && failure.occupant.is_none()
        {
            // The fault that kept the broker from starting is mended.
            effects.request(Command::Start);
        }
    }

    /// `state` is what led to the reading. If that has changed since, the text is out of date.
    pub(super) fn take_unserved(&mut self, text: &str, state: &FileState) {
        if *state != self.file_state {
            return;
        }
        let revision = self.draft.revision();
        self.draft.follow_disk(text);
        if let Err(error) = self.draft.settings()
            && self.draft.revision() != revision
        {
            self.seek(Place::Line(error.line));
        }
    }
}
