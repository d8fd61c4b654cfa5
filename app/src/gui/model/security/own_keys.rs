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
/// An empty file, which is there while the broker was last found not to encrypt.
const PLAIN_TEXT_MARK: &str = "not-in-use";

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
        self.note_plain_text(false);
        self.0.store_broker_key(BROKER, key)
    }

    /// Whether there are any, and the broker encrypts. It asks the broker, in the way that worked
    /// last, since a try in the other way is a refusal among the broker's problems.
    pub fn are_needed(&self, address: &Address) -> bool {
        let Ok(credentials) = self.0.credentials(OWN, BROKER) else {
            return false;
        };
        let was_plain = self.0.path().join(PLAIN_TEXT_MARK).exists();
        let mut options = join_options();
        options.credentials = (!was_plain).then_some(credentials);
        let is_plain = match Network::join(address, &options) {
            Err(JoinError::TakesNoKeys { .. }) => true,
            Err(JoinError::NeedsKeys { .. }) => false,
            _ => was_plain,
        };
        self.note_plain_text(is_plain);
        !is_plain
    }

    /// The keys stay, since another broker may have answered at that address for a while.
    pub(super) fn note_plain_text(&self, is_plain: bool) {
        let mark = self.0.path().join(PLAIN_TEXT_MARK);
        let _costs_only_a_refusal = if is_plain {
            std::fs::write(mark, "")
        } else {
            std::fs::remove_file(mark)
        };
    }
}
