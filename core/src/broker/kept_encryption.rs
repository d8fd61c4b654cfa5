//! Encryption that an administrator has turned on, as the state folder keeps it.

use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Encryption, StateFolder};
use crate::file::{self, Access, Flaw, IfExists, JsonFormat, Owner, Unusable};
use crate::keys::{KeyFolder, PublicKey};

const FORMAT: JsonFormat = JsonFormat::new("a record of encryption", 1);

/// How long the administrator has to come back with the new keys.
pub const TRIAL_SECONDS: f64 = 60.0;

/// Encryption that was turned on by an administrator, and not by the broker's flags.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeptEncryption {
    /// The state folder, on the broker's computer.
    pub folder: String,
    /// The administrator's key, until they have come back with it.
    pub awaited: Option<PublicKey>,
}

/// Turning it off is written down too, so that a running broker never takes a lost file for that.
#[derive(Serialize, Deserialize)]
struct Stored {
    version: u64,
    is_on: bool,
}

impl StateFolder {
    /// Where the keys are of encryption that an administrator has turned on.
    pub fn keys(&self) -> Encryption {
        Encryption::new(KeyFolder::new(self.join("keys")), "broker")
    }

    /// Turns off encryption that an administrator has turned on, and says whether there was any.
    /// A running broker follows within two seconds. The keys stay, for the next time.
    pub fn stop_encrypting(&self) -> io::Result<bool> {
        if let Ok(None | Some(false)) = self.is_encrypting() {
            return Ok(false);
        }
        // The file keeps its owner, who must still be able to read it after root has done this.
        self.record_encryption(false, Access::Usual)?;
        Ok(true)
    }

    pub(super) fn keep_encrypting(&self) -> io::Result<()> {
        self.record_encryption(true, Access::Private)
    }

    /// There is no answer if it has never been turned on.
    pub(super) fn is_encrypting(&self) -> Result<Option<bool>, Unusable> {
        // A damaged file must not be set aside, or the next start would be in plain text.
        match FORMAT.load::<Stored>(&self.encryption_file(), Owner::User) {
            Err(Unusable {
                flaw: Flaw::Unreadable(error),
                ..
            }) if error.kind() == io::ErrorKind::NotADirectory => Ok(None),
            loaded => Ok(loaded?.map(|stored| stored.is_on)),
        }
    }

    fn record_encryption(&self, is_on: bool, access: Access) -> io::Result<()> {
        let json = serde_json::to_vec(&Stored {
            version: FORMAT.version,
            is_on,
        })?;
        file::write(&self.encryption_file(), &json, IfExists::Replace, access)
    }

    fn encryption_file(&self) -> PathBuf {
        self.join("encryption.json")
    }
}

impl KeptEncryption {
    /// What the broker's own user types to turn it off.
    pub fn command_to_stop(&self) -> String {
        format!("mads-inspect stop-encrypting \"{}\"", self.folder)
    }
}
