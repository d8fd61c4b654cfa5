//! The keys that this window keeps for a broker whose encryption it has turned on.

use std::path::Path;

use mads_core::broker::Encryption;
use mads_core::keys::{KeyError, KeyFolder, PublicKey};
use mads_core::settings::Tag;
use mads_core::source::{Address, JoinError, Network};

use crate::gui::model::preferences::{ClientKeys, SavedConnection};
use crate::gui::model::sources::join_options;

const OWN: &str = "window";
const BROKER: &str = "broker";

/// A folder with the window's pair, the broker's public key, and the pairs made for agents.
#[derive(Clone, Debug, PartialEq)]
pub struct OwnKeys(KeyFolder);

impl OwnKeys {
    /// For the broker at that address, under the folder of the preferences.
    pub fn at(preferences: &Path, address: &str) -> Self {
        let name = Tag::of(address).to_string();
        Self(KeyFolder::new(preferences.join("keys").join(name)))
    }

    pub fn is_used_by(&self, connection: &SavedConnection) -> bool {
        connection.keys.as_ref() == Some(&self.for_connection())
    }

    pub fn for_connection(&self) -> ClientKeys {
        ClientKeys {
            folder: self.0.path().to_owned(),
            own: OWN.to_owned(),
            broker: BROKER.to_owned(),
            editor: None,
        }
    }

    /// As a broker's key folder, from which a client's files are saved.
    pub fn for_clients(&self) -> Encryption {
        Encryption::new(self.0.clone(), BROKER)
    }

    pub(super) fn public_key(&self) -> Result<PublicKey, KeyError> {
        self.0.pair_or_new(OWN)
    }

    pub(super) fn store_broker_key(&self, key: PublicKey) -> Result<(), KeyError> {
        self.0.store_broker_key(BROKER, key)
    }

    /// Whether there are any, and the broker has not gone back to plain text. It asks the broker.
    pub fn are_needed(&self, address: &Address) -> bool {
        let Ok(credentials) = self.0.credentials(OWN, BROKER) else {
            return false;
        };
        let mut options = join_options();
        options.credentials = Some(credentials);
        match Network::join(address, &options) {
            Err(JoinError::TakesNoKeys { .. }) => {
                self.forget_broker();
                false
            }
            _ => true,
        }
    }

    /// Each try with keys is a refusal in the log of a plain broker.
    pub(super) fn forget_broker(&self) {
        let _ = std::fs::remove_file(self.0.path().join(format!("{BROKER}.pub")));
    }
}
