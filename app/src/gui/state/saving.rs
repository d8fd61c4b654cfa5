//! Editing the settings file, and saving it.

use mads_core::broker::{self, Command};
use mads_core::settings::{
    self, Addresses, Endpoint, MAX_FILE_BYTES, SaveError, Settings, toml_string,
};

use super::{Answer, Dialog, Edit, Question, Session, State};
use crate::gui::action::Action;
use crate::gui::dock::Pane;
use crate::gui::theme::Tone;

const DRAFT_PERIOD_SECONDS: f64 = 0.5;

impl State {
    /// The settings of somebody else's broker are only shown.
    pub(super) fn edit(&mut self, edit: Edit) {
        let Some(session) = self
            .session
            .as_mut()
            .filter(|session| session.hosted().is_some())
        else {
            return;
        };
        let (shown, news): (Option<String>, Option<String>) = match &edit {
            Edit::AddAgent(name, _) | Edit::DuplicateAgent { copy: name, .. } => {
                (Some(name.clone()), None)
            }
            Edit::RenameAgent { name, new_name } => (
                Some(new_name.clone()),
                Some(format!(
                    "{name} is now {new_name}, and its topic is the same. Once this is saved, \
                     start that agent under its new name: -n {new_name}."
                )),
            ),
            _ => (None, None),
        };
        match session.editor.apply(edit, self.uptime) {
            Ok(()) => {
                session.section = shown.unwrap_or(std::mem::take(&mut session.section));
                news.map(|text| Action::Notify(Tone::Info, text))
                    .into_iter()
                    .for_each(self.jobs.poster());
            }
            Err(error) => self.jobs.poster()(Action::error(format!("Not changed: {error}."))),
        }
    }

    /// Copies unsaved edits to the vault, or removes the copy once there are none. Unless it is
    /// urgent, typing does so only now and then.
    pub fn keep_draft(&mut self, is_urgent: bool) {
        let Some(Session {
            editor,
            hosted: Some(hosted),
            ..
        }) = &mut self.session
        else {
            return;
        };
        let (revision, kept_at): (u64, f64) = hosted.draft_kept;
        // The last write may have failed, or another window may have removed it.
        let is_due: bool = revision != editor.revision() || (is_urgent && editor.is_unsaved());
        let Some(vault) = hosted.vault.clone().filter(|_| is_due) else {
            return;
        };
        if !is_urgent && (0.0..DRAFT_PERIOD_SECONDS).contains(&(self.uptime - kept_at)) {
            return self
                .context
                .request_repaint_after_secs(DRAFT_PERIOD_SECONDS as f32);
        }
        hosted.draft_kept = (editor.revision(), self.uptime);
        let draft: Option<(String, String)> = editor
            .is_unsaved()
            .then(|| (editor.saved().to_owned(), editor.text().to_owned()));
        self.jobs.run(move || {
            let failure = vault.set_draft(draft).err()?;
            Some(Action::Notify(
                Tone::Warning,
                format!("Unsaved edits would not survive a crash: {failure}"),
            ))
        });
    }

    pub(super) fn discard_draft(&mut self) {
        self.edit(Edit::Revert);
        self.keep_draft(true);
    }

    pub(super) fn list_versions(&mut self) {
        if let Some(vault) = self.hosted().and_then(|hosted| hosted.vault.clone()) {
            self.jobs
                .run(move || Some(Action::Versions(vault.versions())));
        }
    }

    pub(super) fn save(&mut self, then: Option<Action>) {
        let Some((session, hosted)) = self.session.as_ref().zip(self.hosted()) else {
            return;
        };
        let (path, vault, editor) = (
            hosted.memory.path.clone(),
            hosted.vault.clone(),
            &session.editor,
        );
        let refusal: Option<String> = match editor.settings() {
            Err(error) => Some(format!("agents could not read it ({error})")),
            Ok(_) if editor.plain_text().trim().is_empty() => Some("it is empty".to_owned()),
            Ok(_) if editor.text().len() > MAX_FILE_BYTES => {
                Some(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20))
            }
            Ok(_) => None,
        };
        if let Some(reason) = refusal {
            let told = vec![
                Action::ShowPane(Pane::Settings),
                not_saved(&reason, editor.text()),
            ];
            return self.jobs.poster()(Action::Sequence(told));
        }
        let (draft, loaded): (String, String) =
            (editor.text().to_owned(), editor.saved().to_owned());
        self.jobs.run(move || {
            // The watcher tells only of valid files, and only after a moment.
            match settings::save_if_unchanged(&path, settings::Tag::of(&loaded), &draft) {
                Ok(()) => {}
                Err(SaveError::Conflict { on_disk }) => {
                    return Some(Action::ChangedOnDisk(on_disk));
                }
                Err(error) => return Some(not_saved(&error.to_string(), &draft)),
            }
            let failure = vault
                .filter(|_| loaded != draft)
                .and_then(|vault| vault.add_version(loaded).err());
            let warning = failure.map(|error| {
                Action::Notify(
                    Tone::Warning,
                    format!("Saved, but the earlier version is not kept: {error}"),
                )
            });
            Some(Action::Sequence(
                [Action::Saved(draft)]
                    .into_iter()
                    .chain(warning)
                    .chain(then)
                    .collect(),
            ))
        });
    }

    pub(super) fn saved(&mut self, text: String) {
        self.session
            .iter_mut()
            .for_each(|session| session.editor.mark_saved(text.clone()));
        self.list_versions();
        // The save may be the cure.
        if self
            .hosted()
            .is_some_and(|hosted| matches!(hosted.status.state, broker::State::Failed(_)))
        {
            self.jobs.poster()(Action::Broker(Command::Start));
        }
    }

    /// Rewrites the hosts of the broker's three addresses, saves, and relaunches.
    pub(super) fn open_to_network(&mut self, is_open: bool) {
        let settings = self
            .session
            .as_ref()
            .and_then(|session| session.editor.settings().ok());
        match settings.map(|settings| with_hosts(settings, if is_open { "*" } else { "127.0.0.1" }))
        {
            Some(Ok(edited)) => {
                self.edit(Edit::Replace(edited.text().to_owned()));
                self.save(Some(Action::Broker(Command::Relaunch).confirmed()));
            }
            Some(Err(error)) => self.jobs.poster()(Action::error(format!("Not changed: {error}."))),
            None => {}
        }
    }
}

/// The settings with each tcp address of the broker moved to `host`.
pub(super) fn with_hosts(settings: &Settings, host: &str) -> anyhow::Result<Settings> {
    let mut edited: Settings = settings.clone();
    for (role, address) in Addresses::of(settings, "broker")?.by_role() {
        let path: [&str; 2] = ["broker", &role.address_key()];
        if let Endpoint::Tcp { port, .. } = address {
            let moved: String = Endpoint::tcp(host, *port).to_string();
            edited = edited.set(&path, &toml_string(&moved, settings.source_of(&path)))?;
        }
    }
    Ok(edited)
}

fn not_saved(reason: &str, draft: &str) -> Action {
    Action::ShowDialog(Some(Dialog::Question(Box::new(Question {
        title: "The settings were not saved".to_owned(),
        paragraphs: vec![
            format!("The reason: {reason}."),
            "The file is as it was, and your edits are still here.".to_owned(),
        ],
        diff: Vec::new(),
        answers: vec![Answer {
            label: "Save a copy…",
            action: Action::save_copy(draft.to_owned()),
        }],
    }))))
}
