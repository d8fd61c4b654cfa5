//! Encryption, and the keys in the broker's folder.

use mads_core::broker::{Command, Encryption};
use mads_core::file::IfExists;
use mads_core::keys::{KeyError, NamedKey};

use crate::gui::kit::theme::Tone;
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::effects::Outcome;
use crate::gui::model::effects::{Effects, Outbox};
use crate::gui::model::intent::{
    Banner, Contents, FileIntent, Intent, Purpose, SecurityIntent, ShellIntent,
};

pub enum SecurityOutcome {
    /// What the folder holds.
    Listed(SecurityModel),
}

impl Outcome for SecurityOutcome {}

#[derive(Default)]
pub struct SecurityModel {
    pub keys: Vec<Result<NamedKey, String>>,
    /// The names of those whose secret key is there too.
    pub pairs: Vec<String>,
}

impl SecurityModel {
    pub fn update(&self, intent: SecurityIntent, broker: &BrokerModel, effects: &mut Effects) {
        let Some(keys) = broker.key_folder() else {
            // The folder is on the broker's computer, and the status lists it.
            return match intent {
                SecurityIntent::AddClient(name, Some(key)) => {
                    effects.request(Command::Enrol(NamedKey { name, key }))
                }
                SecurityIntent::Revoke(named) => effects.request(Command::Revoke(named.key)),
                _ => {}
            };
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
            let files: Vec<Result<NamedKey, String>> = files.collect();
            let names = files.iter().flatten().map(|it| it.name.clone());
            let pairs = names.filter(|name| keys.folder.has_secret(name)).collect();
            outbox.send(SecurityOutcome::Listed(SecurityModel {
                keys: files,
                pairs,
            }));
        });
    }

    pub fn take_in(
        &mut self,
        SecurityOutcome::Listed(listed): SecurityOutcome,
        broker: &BrokerModel,
        effects: &mut Effects,
    ) {
        let status = &broker.status;
        if status.encrypted
            && status.state.is_up()
            && status.authorised.iter().ne(listed.keys.iter().flatten())
        {
            effects.request(Command::Reload);
        }
        *self = listed;
    }
}

/// What MADS's agents take, in every version, to connect with that client's key.
pub fn agent_flags(client: &str, broker: &str, folder: &str) -> String {
    let own = (broker != "broker").then(|| format!(" --key_broker={broker}"));
    format!(
        "--crypto --key_client={client}{} --keys_dir={folder}",
        own.unwrap_or_default()
    )
}

pub fn save_files(client: &str, broker: &Encryption) -> Intent {
    let contents = Contents::Keys(client.to_owned(), broker.clone());
    FileIntent::Browse(Purpose::Write(format!("{client}-keys.zip"), contents)).into()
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
            // The client's files include the broker's public key.
            match folder.generate(key_name, IfExists::Refuse) {
                Ok(_) | Err(KeyError::Exists { .. }) => {}
                Err(error) => return Err(error),
            }
            let flags = agent_flags(&name, key_name, "FOLDER");
            let next = format!(
                "Unpack the files of {name} in a folder on its computer, and start the agent with {flags}"
            );
            outbox.request(ShellIntent::Notify(Banner::new(
                Tone::Good,
                next,
                [("Save its files…", save_files(&name, keys))],
            )));
        }
        SecurityIntent::Revoke(named) => folder.revoke(named.key)?,
        SecurityIntent::Encrypt(false) | SecurityIntent::Refresh => {}
    }
    Ok(())
}
