//! Editing the settings file, and saving it.

use std::io::Write as _;
use std::path::PathBuf;

use mads_core::broker::{self, Addresses, Command};
use mads_core::settings::{self, Endpoint, LoadError, MAX_FILE_BYTES, Settings, toml_string};

use super::{Answer, Dialog, Edit, Question, State};
use crate::gui::action::{Action, Purpose};
use crate::gui::dock::Pane;
use crate::gui::theme::Tone;

impl State {
    /// The settings of somebody else's broker are only shown.
    pub(super) fn edit(&mut self, edit: Edit) {
        if let Some(session) = self
            .session
            .as_mut()
            .filter(|session| session.hosted().is_some())
            && let Err(error) = session.editor.apply(edit, self.now)
        {
            self.jobs.poster()(Action::error(format!("Not changed: {error}.")));
        }
    }

    pub(super) fn save(&mut self, then: Option<Action>) {
        let Some((session, hosted)) = self.session.as_ref().zip(self.hosted()) else {
            return;
        };
        let (path, editor) = (hosted.memory.path.clone(), &session.editor);
        let refusal: Option<String> = match editor.settings() {
            Err(error) => Some(format!("agents could not read it ({error})")),
            Ok(_) if editor.plain_text().trim().is_empty() => Some("it is empty".to_owned()),
            Ok(_) if editor.draft().len() > MAX_FILE_BYTES => {
                Some(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20))
            }
            Ok(_) => None,
        };
        if let Some(reason) = refusal {
            let told = vec![Action::ShowPane(Pane::Settings), not_saved(&reason)];
            return self.jobs.poster()(Action::Sequence(told));
        }
        let (draft, loaded): (String, String) =
            (editor.draft().to_owned(), editor.saved().to_owned());
        self.jobs.run(move || {
            // The watcher tells only of valid files, and only after a moment.
            match settings::read_text(&path) {
                Ok(found) if found != loaded && found != draft => {
                    return Some(Action::ChangedOnDisk(found));
                }
                Ok(_) | Err(LoadError::Missing { .. }) => {}
                Err(error) => return Some(not_saved(&error.to_string())),
            }
            Some(match settings::save_atomically(&path, draft.as_bytes()) {
                Ok(()) => {
                    Action::Sequence([Action::Saved(draft)].into_iter().chain(then).collect())
                }
                Err(error) => not_saved(&format!("cannot write {}: {error}", path.display())),
            })
        });
    }

    pub(super) fn saved(&mut self, text: String) {
        self.session
            .iter_mut()
            .for_each(|session| session.editor.mark_saved(text.clone()));
        // The save may be the cure.
        if self
            .hosted()
            .is_some_and(|hosted| matches!(hosted.status.state, broker::State::Failed(_)))
        {
            self.jobs.poster()(Action::Broker(Command::Start));
        }
    }

    /// Writes the draft to a new file. The broker goes on serving its own.
    pub(super) fn save_copy(&mut self, path: PathBuf) {
        let Some(draft) = self
            .session
            .as_ref()
            .map(|session| session.editor.draft().to_owned())
        else {
            return;
        };
        self.jobs.run(move || {
            let written = std::fs::File::create_new(&path)
                .and_then(|mut file| file.write_all(draft.as_bytes()));
            Some(match written {
                Ok(()) => {
                    Action::Notify(Tone::Good, format!("Saved a copy as {}.", path.display()))
                }
                Err(error) => not_saved(&format!("cannot create {}: {error}", path.display())),
            })
        });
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
        let path: [&str; 2] = ["broker", &format!("{}_address", role.socket_name())];
        if let Endpoint::Tcp { port, .. } = address {
            let moved: String = Endpoint::tcp(host, *port).to_string();
            edited = edited.set(&path, &toml_string(&moved, settings.source_of(&path)))?;
        }
    }
    Ok(edited)
}

fn not_saved(reason: &str) -> Action {
    Action::ShowDialog(Some(Dialog::Question(Box::new(Question {
        title: "The settings were not saved".to_owned(),
        paragraphs: vec![
            format!("The reason: {reason}."),
            "The file is as it was, and your edits are still here.".to_owned(),
        ],
        answers: vec![Answer {
            label: "Save as…",
            action: Action::Browse(Purpose::SaveAs),
        }],
    }))))
}
