//! Editing the settings file, and saving it.

mod following;
mod saving;

use following::FileState;
use mads_core::broker::{Command, State};
use mads_core::settings::{Draft, DraftStore, Edit, JOURNAL_KEY, StoredText, USUAL_JOURNAL_MIB};
use saving::AfterSave;

use crate::gui::kit::theme::Tone;
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::effects::Effects;
use crate::gui::model::effects::Outcome;
use crate::gui::model::intent::{Banner, Pane, Rejected, Review, SettingsIntent, ShellIntent};
use crate::gui::model::sources::LiveTopics;

pub const RESTORED: &str =
    "Edits that were not saved last time are back on the mads.ini page. Revert drops them.";

/// While the user types, the draft is stored only this often.
const DRAFT_PERIOD_SECONDS: f64 = 0.5;

pub enum SettingsOutcome {
    Reviewed(Box<Review>),
    /// This text is on disk now.
    Saved(String, AfterSave),
    /// The file was found to hold this instead of what was loaded.
    ChangedOnDisk(String),
    /// The text of a file that the broker does not serve, and what the broker said of it then.
    Unserved(String, FileState),
    /// The earlier texts of the file, the latest first.
    Versions(Vec<StoredText>),
    DraftStored,
    /// Where the drafts of a broker elsewhere are kept, and the edits that were left there.
    Restored(Option<StoredText>, DraftStore),
}

impl Outcome for SettingsOutcome {}

/// A place in the file.
pub enum Place {
    Section(String),
    Line(usize),
}

/// The place that the page was last asked to show.
#[derive(Default)]
pub struct Sought {
    /// Rises with each request.
    pub number: u64,
    pub place: Option<Place>,
}

pub struct SettingsModel {
    pub draft: Draft,
    pub rejected: Vec<Rejected>,
    /// The notice that offers to undo the last edit.
    undo_offer: Option<String>,
    /// The revision of the live topics that the draft has.
    live_revision: u64,
    pub sought: Sought,
    /// What the broker last said of its file.
    file_state: FileState,
    is_reviewing: bool,
    /// Where the draft and the earlier versions are kept, if anywhere.
    store: Option<DraftStore>,
    pub versions: Vec<StoredText>,
    /// The revision of the draft that was last handed to the store.
    stored_revision: u64,
    /// When it can be stored next; never while the store is still at work.
    next_store_at: f64,
}

impl SettingsModel {
    pub fn new(draft: Draft, store: Option<DraftStore>, effects: &mut Effects) -> Self {
        let model = Self {
            draft,
            rejected: Vec::new(),
            undo_offer: None,
            live_revision: 0,
            sought: Sought::default(),
            file_state: FileState::default(),
            is_reviewing: false,
            store,
            versions: Vec::new(),
            stored_revision: 0,
            next_store_at: 0.0,
        };
        model.list_versions(effects);
        model
    }

    pub fn store(&self) -> Option<&DraftStore> {
        self.store.as_ref()
    }

    pub fn update(&mut self, intent: SettingsIntent, broker: &BrokerModel, effects: &mut Effects) {
        match intent {
            SettingsIntent::OpenSection(name) => {
                self.seek(Place::Section(name));
                effects.show(Pane::Settings);
            }
            SettingsIntent::OpenLine(line) => {
                self.seek(Place::Line(line));
                effects.show(Pane::Settings);
            }
            _ if !broker.rights.edit && intent != SettingsIntent::DiscardDraft => {}
            SettingsIntent::Edit(edit) => self.edit(edit, effects),
            SettingsIntent::Reject(entry) => {
                self.rejected.retain(|it| !it.is_of_same_field(&entry));
                self.rejected.push(entry);
            }
            SettingsIntent::DropRejected(entry) => {
                self.rejected.retain(|it| !it.is_of_same_field(&entry))
            }
            SettingsIntent::Save => self.review(None, broker, effects),
            SettingsIntent::Propose(edit) => self.review(Some(edit), broker, effects),
            SettingsIntent::Commit(review) => self.commit(*review, broker, effects),
            SettingsIntent::SaveAndQuit => self.save(AfterSave::Quit, broker, effects),
            SettingsIntent::OpenToNetwork(is_open) => {
                let Ok(settings) = self.draft.settings() else {
                    return;
                };
                let moved = if is_open {
                    settings.with_broker_host("*").map_err(Into::into)
                } else {
                    settings.kept_to_this_computer()
                };
                match moved {
                    Ok(moved) => {
                        self.edit(Edit::Replace(moved.text().to_owned()), effects);
                        self.save(AfterSave::Relaunch, broker, effects);
                    }
                    Err(error) => effects.notify(Tone::Error, format!("Not changed: {error}.")),
                }
            }
            SettingsIntent::KeepJournal(is_kept) => {
                let key = vec![broker.status.section.clone(), JOURNAL_KEY.to_owned()];
                let mib = if is_kept { USUAL_JOURNAL_MIB } else { 0 };
                self.edit(Edit::Set(key, mib.to_string()), effects);
                self.save(AfterSave::Relaunch, broker, effects);
            }
            SettingsIntent::DiscardDraft => {
                self.edit(Edit::Revert, effects);
                self.store_draft(effects);
            }
        }
    }

    pub fn take_in(
        &mut self,
        outcome: SettingsOutcome,
        broker: &BrokerModel,
        effects: &mut Effects,
    ) {
        match outcome {
            SettingsOutcome::Reviewed(review) => {
                self.is_reviewing = false;
                effects.request(SettingsIntent::Commit(review));
            }
            SettingsOutcome::Saved(text, after) => {
                self.draft.mark_saved(text);
                self.list_versions(effects);
                match after {
                    AfterSave::Quit => effects.request(ShellIntent::Quit),
                    // The saved settings may fix what made the broker fail.
                    AfterSave::Nothing if matches!(broker.status.state, State::Failed(_)) => {
                        effects.request(Command::Start)
                    }
                    AfterSave::Nothing | AfterSave::Relaunch => {}
                }
            }
            SettingsOutcome::ChangedOnDisk(text) => {
                self.draft.follow_disk(&text);
                effects.show(Pane::Settings);
            }
            SettingsOutcome::Unserved(text, state) => self.take_unserved(&text, &state),
            SettingsOutcome::Versions(versions) => self.versions = versions,
            SettingsOutcome::Restored(unsaved, store) => {
                if let Some(StoredText { base, text, .. }) = unsaved
                    && !self.draft.is_unsaved()
                {
                    self.draft
                        .replace_with(Draft::restored(base.clone(), text, &base));
                    self.file_state = FileState::default();
                    effects.notify(Tone::Info, RESTORED);
                }
                self.store = Some(store);
                self.stored_revision = self.draft.revision();
                self.list_versions(effects);
            }
            SettingsOutcome::DraftStored => {
                self.next_store_at = effects.uptime + DRAFT_PERIOD_SECONDS
            }
        }
    }

    pub fn refresh(&mut self, broker: &BrokerModel, live: &LiveTopics, effects: &mut Effects) {
        if std::mem::replace(&mut self.live_revision, live.revision) != live.revision {
            self.draft.set_live_topics(&live.names);
        }
        self.follow_file(broker, effects);
        if let Some(served) = &broker.status.served {
            self.draft.fall_back_to(served);
        }
        if self.store.is_some() && self.stored_revision != self.draft.revision() {
            if effects.uptime >= self.next_store_at {
                self.store_draft(effects);
            } else {
                effects
                    .context
                    .request_repaint_after_secs(DRAFT_PERIOD_SECONDS as f32);
            }
        }
    }

    /// Keeps a copy of the unsaved edits, or removes the copy once there are none.
    pub fn store_draft(&mut self, effects: &mut Effects) {
        // Edits are stored again, since a write may have failed, or another window removed them.
        let is_due = self.stored_revision != self.draft.revision() || self.draft.is_unsaved();
        let Some(store) = self.store.clone() else {
            return;
        };
        if !is_due {
            return;
        }
        self.stored_revision = self.draft.revision();
        self.next_store_at = f64::INFINITY;
        let edits = self
            .draft
            .is_unsaved()
            .then(|| (self.draft.saved().to_owned(), self.draft.text().to_owned()));
        effects.with_files(move |outbox| {
            if let Err(error) = store.set_draft(edits) {
                outbox.notify(
                    Tone::Warning,
                    format!("Unsaved edits would not survive a crash: {error}"),
                );
            }
            outbox.send(SettingsOutcome::DraftStored);
        });
    }

    fn edit(&mut self, edit: Edit, effects: &mut Effects) {
        if let Err(error) = self.draft.apply(edit.clone(), effects.uptime) {
            return effects.notify(Tone::Error, format!("Not changed: {error}."));
        }
        self.rejected.retain(|it| it.outlasts(&edit));
        if let Some(text) = self.undo_offer.take() {
            effects.request(ShellIntent::DismissNotice(text));
        }
        match edit {
            Edit::DeleteAgent(name) => {
                let text = format!("Deleted the agent {name}.");
                self.undo_offer = Some(text.clone());
                effects.request(ShellIntent::Notify(Banner::new(
                    Tone::Info,
                    text,
                    [("Undo the deletion", Edit::Undo.into())],
                )));
            }
            Edit::AddAgent(name, _) | Edit::DuplicateAgent { copy: name, .. } => {
                self.seek(Place::Section(name))
            }
            Edit::RenameAgent { name, new_name } => {
                let advice = format!(
                    "{name} is now {new_name}, and its topic is the same. Once this is saved, \
                     start that agent under its new name: -n {}.",
                    shlex::try_quote(&new_name).unwrap_or_default()
                );
                effects.notify(Tone::Info, advice);
                self.seek(Place::Section(new_name));
            }
            _ => {}
        }
    }

    fn seek(&mut self, place: Place) {
        self.sought.number += 1;
        self.sought.place = Some(place);
    }

    fn list_versions(&self, effects: &mut Effects) {
        if let Some(store) = self.store.clone() {
            effects
                .with_files(move |outbox| outbox.send(SettingsOutcome::Versions(store.versions())));
        }
    }
}
