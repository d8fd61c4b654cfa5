//! The review before a save, and the save.

use mads_core::broker::Command;
use mads_core::settings::{Edit, EditError, SaveError, Tag, review};

use super::{SettingsModel, SettingsOutcome};
use crate::gui::kit::theme::Tone;
use crate::gui::model::broker::{BrokerModel, BrokerOutcome, lockout_warning};
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::{
    Answer, Contents, Dialog, FileIntent, Pane, Purpose, Question, Rejected, Review,
    SettingsIntent, ShellIntent,
};

#[derive(Clone, Copy, PartialEq)]
pub enum AfterSave {
    Nothing,
    Relaunch,
    Quit,
}

impl SettingsModel {
    /// A `proposal` is reviewed with the draft, and made only if the user agrees to the save.
    pub(super) fn review(
        &mut self,
        proposal: Option<Edit>,
        broker: &BrokerModel,
        effects: &mut Effects,
    ) {
        let has_changes =
            (self.draft.is_unsaved() || proposal.is_some()) && !self.draft.has_conflict();
        let rejected: Vec<String> = self.rejected.iter().map(Rejected::sentence).collect();
        if !has_changes && !rejected.is_empty() {
            return effects.notify(
                Tone::Error,
                format!("Nothing was saved. {}", rejected.join(" ")),
            );
        }
        if !has_changes || (proposal.is_none() && self.draft.settings().is_err()) {
            // There is nothing to compare, and the save gives the reason if it refuses.
            return self.save(AfterSave::Nothing, broker, effects);
        }
        let settings = match &proposal {
            Some(edit) => self.draft.preview(edit.clone()),
            None => self
                .draft
                .settings()
                .cloned()
                .map_err(|error| EditError::WouldBreak(error.clone())),
        };
        let settings = match settings {
            Ok(settings) => settings,
            Err(error) => return effects.notify(Tone::Error, format!("Not changed: {error}.")),
        };
        if std::mem::replace(&mut self.is_reviewing, true) {
            return;
        }
        let saved = self.draft.saved().to_owned();
        let live = self.draft.live_topics().to_vec();
        let status = broker.status.clone();
        let route = broker.route.clone();
        effects.spawn(move |outbox, _| {
            let obstacle = route.and_then(|route| route.obstacle_in(&settings));
            let running = Vec::from_iter(status.agent_names());
            let mut sentences = Vec::from_iter(obstacle.as_deref().map(lockout_warning));
            sentences.extend(rejected);
            sentences.extend(review::effects(&saved, &settings, &running, &live));
            let review = Review {
                diff: review::diff(&saved, settings.text()),
                effects: sentences,
                text: settings.text().to_owned(),
                saved,
                proposal,
            };
            outbox.send(SettingsOutcome::Reviewed(Box::new(review)));
        });
    }

    pub(super) fn commit(&mut self, review: Review, broker: &BrokerModel, effects: &mut Effects) {
        if let Some(edit) = review.proposal {
            self.edit(edit, effects);
        }
        if review.text == self.draft.text() {
            self.write(review.saved, AfterSave::Nothing, broker, effects);
        } else {
            // The draft has changed since the review began, so it is reviewed again.
            effects.request(SettingsIntent::Save);
        }
    }

    pub(super) fn save(&self, after: AfterSave, broker: &BrokerModel, effects: &mut Effects) {
        self.write(self.draft.saved().to_owned(), after, broker, effects);
    }

    /// Writes the draft, if the file still holds `base`.
    fn write(&self, base: String, after: AfterSave, broker: &BrokerModel, effects: &mut Effects) {
        let text = self.draft.text().to_owned();
        let store = self.store.clone();
        if let Some(flaw) = self.draft.flaw() {
            effects.show(Pane::Settings);
            return effects.request(not_saved(&flaw, text));
        }
        broker.drive(effects, move |admin, outbox| {
            match admin.save_settings(Tag::of(&base), &text) {
                Ok(()) => {}
                Err(SaveError::Conflict { on_disk }) => {
                    return outbox.send(SettingsOutcome::ChangedOnDisk(on_disk));
                }
                Err(error) => return outbox.request(not_saved(&error.to_string(), text)),
            }
            if let Some(store) = store
                && base != text
                && let Err(error) = store.add_version(base)
            {
                outbox.notify(
                    Tone::Warning,
                    format!("Saved, but the earlier version is not kept: {error}"),
                );
            }
            // The broker's status shows a failure, and `confirm` reads that.
            if after != AfterSave::Relaunch {
                let _ = admin.command(Command::Reload);
            } else if admin.command(Command::Relaunch).is_ok() {
                outbox.send(BrokerOutcome::Relaunched);
            }
            outbox.send(SettingsOutcome::Saved(text, after));
        });
    }
}

fn not_saved(reason: &str, text: String) -> ShellIntent {
    let copy = FileIntent::Browse(Purpose::Write(
        "mads.ini".to_owned(),
        Contents::Settings(text),
    ));
    ShellIntent::Open(Dialog::Question(Box::new(Question {
        title: "The settings were not saved".to_owned(),
        paragraphs: vec![
            format!("The reason: {reason}."),
            "Your edits are still here.".to_owned(),
        ],
        diff: Vec::new(),
        answers: vec![Answer {
            label: "Save a copy…",
            intents: vec![copy.into()],
        }],
    })))
}

#[cfg(test)]
mod tests {
    use mads_core::settings::Draft;

    use super::*;
    use crate::gui::model::intent::Intent;

    #[test]
    fn a_job_makes_the_review_and_only_the_reviewed_text_is_saved() {
        let mut effects = Effects::for_test();
        let mut broker = BrokerModel::default();
        broker.rights.edit = true;
        let mut model = SettingsModel::new(Draft::new("[a]\n".into()), None, &mut effects);
        model.update(Edit::Type("[b]\n".into()).into(), &broker, &mut effects);
        model.update(SettingsIntent::Save, &broker, &mut effects);
        assert_eq!(effects.take_requests(), []);
        let Some(SettingsOutcome::Reviewed(review)) = effects.next_outcome().take() else {
            panic!("another outcome")
        };
        assert_eq!(
            String::from_iter(review.diff.iter().map(|line| line.mark)),
            "-+"
        );

        model.update(Edit::Type("[c]\n".into()).into(), &broker, &mut effects);
        model.update(SettingsIntent::Commit(review), &broker, &mut effects);
        assert_eq!(
            effects.take_requests(),
            [Intent::from(SettingsIntent::Save)]
        );
    }
}
