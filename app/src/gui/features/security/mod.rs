//! Encryption, and the keys in the broker's folder.

mod view;

use mads_core::broker::{Command, Encryption};
use mads_core::file::IfExists;
use mads_core::keys::{KeyError, NamedKey, PublicKey};
pub use view::SecurityView;

use crate::gui::effects::{Effects, Outbox};
use crate::gui::features::broker::BrokerModel;
use crate::gui::kit::theme::Tone;
use crate::gui::shell::preferences::FileMemory;

#[derive(Clone, Debug, PartialEq)]
pub enum SecurityIntent {
    /// Makes the broker's pair if there is none, and restarts with or without encryption.
    Encrypt(bool),
    /// Authorises that public key, or makes a new pair.
    AddClient(String, Option<PublicKey>),
    Revoke(NamedKey),
    /// Reads the folder again.
    Refresh,
}

pub enum SecurityOutcome {
    /// What the folder holds.
    Listed(Vec<Result<NamedKey, String>>),
}

#[derive(Default)]
pub struct SecurityModel {
    keys: Vec<Result<NamedKey, String>>,
}

impl SecurityModel {
    pub fn update(&self, intent: SecurityIntent, broker: &BrokerModel, effects: &mut Effects) {
        let Some(keys) = broker.file().map(FileMemory::keys) else {
            return;
        };
        if intent == SecurityIntent::Encrypt(false) {
            return effects.request(Command::SetEncryption(None));
        }
        effects.with_files(move |outbox| {
            if let Err(error) = change_folder(intent, &keys, outbox) {
                outbox.notify(Tone::Error, error);
            }
            // A folder that is not there yet is made with the first key.
            let files = keys
                .folder
                .path()
                .exists()
                .then(|| keys.folder.public_keys());
            let files = files
                .into_iter()
                .flatten()
                .map(|file| file.map_err(|error| error.to_string()));
            outbox.send(SecurityOutcome::Listed(files.collect()));
        });
    }

    pub fn take_in(
        &mut self,
        SecurityOutcome::Listed(keys): SecurityOutcome,
        broker: &BrokerModel,
        effects: &mut Effects,
    ) {
        let status = &broker.status;
        if status.encrypted
            && status.state.is_up()
            && status.authorised.iter().ne(keys.iter().flatten())
        {
            effects.request(Command::Reload);
        }
        self.keys = keys;
    }
}

fn change_folder(
    intent: SecurityIntent,
    keys: &Encryption,
    outbox: &Outbox,
) -> Result<(), KeyError> {
    let Encryption { folder, key_name } = keys;
    match intent {
        // Half a pair is not replaced: the start then says which half is missing.
        SecurityIntent::Encrypt(true) => match folder.generate(key_name, IfExists::Refuse) {
            Ok(_) | Err(KeyError::Exists { .. }) => {
                outbox.request(Command::SetEncryption(Some(keys.clone())))
            }
            Err(error) => return Err(error),
        },
        SecurityIntent::AddClient(name, Some(key)) => folder.authorise(&name, key)?,
        SecurityIntent::AddClient(name, None) => {
            folder.generate(&name, IfExists::Refuse)?;
            let next = format!(
                "Copy {name}.key, {name}.pub and {key_name}.pub from {} to the agent's key \
                 folder, and start it with --crypto={name}.",
                folder.path().display()
            );
            outbox.notify(Tone::Good, next);
        }
        SecurityIntent::Revoke(named) => folder.revoke(named.key)?,
        SecurityIntent::Encrypt(false) | SecurityIntent::Refresh => {}
    }
    Ok(())
}
