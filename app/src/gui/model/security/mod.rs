//! Encryption, and the keys in the broker's folder.

mod elsewhere;
mod own_keys;

use elsewhere::{Elsewhere, Trial};
use mads_core::broker::{Command, Encryption};
use mads_core::file::IfExists;
use mads_core::keys::{KeyError, NamedKey};
pub use own_keys::OwnKeys;

use crate::gui::kit::theme::Tone;
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::effects::Outcome;
use crate::gui::model::effects::{Effects, Outbox};
use crate::gui::model::intent::{
    Banner, Contents, FileIntent, Intent, Purpose, SecurityIntent, ShellIntent,
};
use crate::gui::model::sources::Sources;

pub enum SecurityOutcome {
    /// What the folder holds.
    Listed(Listing),
    OnTrial(Box<Trial>),
    /// A broker that was on trial has been asked.
    Asked {
        has_gone_back: bool,
    },
}

impl Outcome for SecurityOutcome {}

#[derive(Default)]
pub struct SecurityModel {
    /// Where this window makes pairs: in its own broker's key folder, or else among its own keys.
    pub folder: Option<Encryption>,
    pub listing: Listing,
    /// Whom the broker let in when the folder was last read. Other programs add keys too.
    authorised: Vec<NamedKey>,
    trial: Option<Trial>,
}

/// The files in a key folder.
#[derive(Default)]
pub struct Listing {
    pub keys: Vec<Result<NamedKey, String>>,
    /// The names of those whose secret key is there too.
    pub pairs: Vec<String>,
}

impl SecurityModel {
    /// Whether this window has turned on encryption, and the broker has not made that last yet.
    pub fn is_on_trial(&self) -> bool {
        self.trial.is_some()
    }

    pub fn update(
        &self,
        intent: SecurityIntent,
        broker: &BrokerModel,
        sources: &Sources,
        effects: &mut Effects,
    ) {
        let Some(keys) = broker.key_folder() else {
            return self.update_elsewhere(intent, sources, effects);
        };
        if intent == SecurityIntent::Encrypt(false) {
            return effects.request(Command::SetEncryption(None));
        }
        effects.with_files(move |outbox| {
            if let Err(error) = change_folder(intent, &keys, outbox) {
                outbox.notify(Tone::Error, error);
            }
            outbox.send(SecurityOutcome::Listed(Listing::of(&keys)));
        });
    }

    pub fn take_in(
        &mut self,
        outcome: SecurityOutcome,
        broker: &BrokerModel,
        effects: &mut Effects,
    ) {
        match outcome {
            SecurityOutcome::Listed(listing) => {
                let status = &broker.status;
                if status.encrypted
                    && status.state.is_up()
                    && status.authorised.iter().ne(listing.keys.iter().flatten())
                {
                    effects.request(Command::Reload);
                }
                self.listing = listing;
            }
            SecurityOutcome::OnTrial(trial) => self.trial = Some(*trial),
            SecurityOutcome::Asked { has_gone_back } => match self.trial.take() {
                Some(trial) if has_gone_back => trial.go_back(effects),
                Some(trial) => self.trial.insert(trial).ask_again(effects),
                None => {}
            },
        }
    }

    pub fn refresh(&mut self, broker: &BrokerModel, sources: &Sources, effects: &mut Effects) {
        self.trial.take_if(|trial| !trial.follow(broker, effects));
        let folder = broker.key_folder().or_else(|| {
            let elsewhere = Elsewhere::of(sources, effects).filter(Elsewhere::uses_own_keys)?;
            Some(elsewhere.keys.for_clients())
        });
        if folder != self.folder || broker.status.authorised != self.authorised {
            self.folder = folder;
            self.authorised.clone_from(&broker.status.authorised);
            effects.request(SecurityIntent::Refresh);
        }
    }

    /// The broker's key folder is on its own computer, and its status lists that.
    fn update_elsewhere(&self, intent: SecurityIntent, sources: &Sources, effects: &mut Effects) {
        match (intent, self.folder.clone()) {
            (SecurityIntent::Encrypt(is_on), _) => match Elsewhere::of(sources, effects) {
                Some(elsewhere) if is_on => elsewhere.turn_on(effects),
                Some(elsewhere) => elsewhere.turn_off(effects),
                None => effects.notify(Tone::Error, "This window has no folder to keep keys in."),
            },
            (SecurityIntent::AddClient(name, Some(key)), _) => {
                effects.request(Command::Enrol(NamedKey { name, key }))
            }
            (SecurityIntent::AddClient(name, None), Some(keys)) => {
                effects.with_files(move |outbox| {
                    match keys.folder.generate(&name, IfExists::Refuse) {
                        Ok(key) => {
                            offer_files(&name, &keys, outbox);
                            outbox.request(Command::Enrol(NamedKey { name, key }));
                        }
                        Err(error) => outbox.notify(Tone::Error, error),
                    }
                    outbox.send(SecurityOutcome::Listed(Listing::of(&keys)));
                })
            }
            (SecurityIntent::Revoke(named), _) => effects.request(Command::Revoke(named.key)),
            (SecurityIntent::Refresh, Some(keys)) => effects
                .with_files(move |outbox| outbox.send(SecurityOutcome::Listed(Listing::of(&keys)))),
            (SecurityIntent::AddClient(_, None) | SecurityIntent::Refresh, None) => {}
        }
    }
}

impl Listing {
    fn of(Encryption { folder, .. }: &Encryption) -> Self {
        // A folder that is not there yet is made with the first key.
        if !folder.path().exists() {
            return Self::default();
        }
        let files = folder.public_keys().into_iter();
        let keys = Vec::from_iter(files.map(|file| file.map_err(|error| error.to_string())));
        let names = keys.iter().flatten().map(|it| it.name.clone());
        let pairs = names.filter(|name| folder.has_secret(name)).collect();
        Self { keys, pairs }
    }

    /// Whether the secret key of exactly that public key is here.
    pub fn has_pair(&self, named: &NamedKey) -> bool {
        self.pairs.contains(&named.name) && self.keys.iter().flatten().any(|it| it == named)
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
            offer_files(&name, keys, outbox);
        }
        SecurityIntent::Revoke(named) => folder.revoke(named.key)?,
        SecurityIntent::Encrypt(false) | SecurityIntent::Refresh => {}
    }
    Ok(())
}

fn offer_files(name: &str, keys: &Encryption, outbox: &Outbox) {
    let flags = agent_flags(name, &keys.key_name, "FOLDER");
    let next = format!(
        "Unpack the files of {name} in a folder on its computer, and start the agent with {flags}"
    );
    let save = ("Save its files…", save_files(name, keys));
    outbox.request(ShellIntent::Notify(Banner::new(Tone::Good, next, [save])));
}
