//! Encryption, and the keys in the broker's folder.

use std::path::PathBuf;

use mads_core::broker::{Command, Encryption};
use mads_core::file::IfExists;
use mads_core::keys::KeyError;

use super::State;
use crate::gui::action::{Action, KeyAction};
use crate::gui::theme::Tone;

impl State {
    pub(super) fn manage_keys(&mut self, action: KeyAction) {
        let Some(hosted) = self.hosted_mut() else {
            return;
        };
        let Encryption {
            folder, key_name, ..
        } = hosted.memory.keys();
        match action {
            KeyAction::Encrypt(false) => self.manage_keys(KeyAction::Restart { encrypted: false }),
            KeyAction::Encrypt(true) => self.change_keys(move || {
                // Half a pair is not replaced: the start then says which half is missing.
                match folder.generate(&key_name, IfExists::Refuse) {
                    Ok(_) | Err(KeyError::Exists { .. }) => {
                        Ok(Some(Action::Keys(KeyAction::Restart { encrypted: true })))
                    }
                    Err(error) => Err(error),
                }
            }),
            KeyAction::Restart { encrypted } => {
                let (path, name): (PathBuf, String) = (folder.path().to_owned(), key_name.clone());
                self.change_memory(move |memory| {
                    (memory.encrypted, memory.key_folder, memory.key_name) =
                        (encrypted, path.clone(), name.clone());
                });
                self.command(Command::SetEncryption(
                    encrypted.then(|| Encryption::new(folder, key_name)),
                ));
            }
            KeyAction::AddClient(name, Some(key)) => {
                self.change_keys(move || folder.authorise(&name, key).map(|()| None))
            }
            KeyAction::AddClient(name, None) => self.change_keys(move || {
                folder.generate(&name, IfExists::Refuse)?;
                let next: String = format!(
                    "Copy {name}.key, {name}.pub and {key_name}.pub from {} to the agent's key \
                     folder, and start it with --crypto={name}.",
                    folder.path().display()
                );
                Ok(Some(Action::Notify(Tone::Good, next)))
            }),
            KeyAction::Revoke(named) => {
                self.change_keys(move || folder.revoke(named.key).map(|()| None))
            }
            KeyAction::Refresh => self.change_keys(|| Ok(None)),
            KeyAction::Listed(keys) => {
                let is_served: bool = hosted.status.authorised.iter().eq(keys.iter().flatten());
                if hosted.memory.encrypted && hosted.status.state.is_up() && !is_served {
                    let _ = hosted.broker.command(Command::Reload);
                }
                hosted.keys = keys;
            }
        }
    }

    pub(super) fn use_key_folder(&mut self, path: PathBuf) {
        let path: PathBuf = std::path::absolute(&path).unwrap_or(path);
        self.change_memory(move |memory| memory.key_folder.clone_from(&path));
        self.manage_keys(KeyAction::Refresh);
    }

    /// Runs a job on the key folder, and then lists the folder again.
    fn change_keys(&self, job: impl FnOnce() -> Result<Option<Action>, KeyError> + Send + 'static) {
        let Some(Encryption { folder, .. }) = self.hosted().map(|hosted| hosted.memory.keys())
        else {
            return;
        };
        self.jobs.run(move || {
            let outcome: Option<Action> = job().unwrap_or_else(|error| Some(Action::error(error)));
            // A folder that is not there yet is made with the first key.
            let files = if folder.path().exists() {
                folder.public_keys()
            } else {
                Vec::new()
            };
            let keys = files
                .into_iter()
                .map(|file| file.map_err(|error| error.to_string()))
                .collect();
            Some(Action::Sequence(
                [Action::Keys(KeyAction::Listed(keys))]
                    .into_iter()
                    .chain(outcome)
                    .collect(),
            ))
        });
    }
}
