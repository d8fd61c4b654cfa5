//! Encryption that an administrator turns on: first on trial, and then for good.
//!
//! Nothing is recorded during the trial, so a broker that is killed then comes back in plain text,
//! as it would have after the minute.

use super::Supervisor;
use crate::broker::{Encryption, Failure, KeptEncryption, Level, State, StateFolder};
use crate::keys::{KeyError, NamedKey, PublicKey};

impl Supervisor {
    /// Makes the broker's pair if there is none, lets that key in, and gives the broker's key.
    pub(super) fn try_encryption(&mut self, caller: &NamedKey) -> Result<PublicKey, Failure> {
        if self.options.encryption.is_some() {
            return Err(Failure::new("the broker is encrypted already"));
        }
        let Some(launched) = &self.launched else {
            return Err(Failure::new("the broker is not running"));
        };
        let config = launched.config.clone();
        let Some(folder) = self.writable_state().cloned() else {
            return Err(Failure::new(
                "the broker has no state folder that it can write in, to keep its keys",
            ));
        };
        let own_key = prepare_keys(&folder.keys(), caller).map_err(Failure::new)?;
        self.use_keys_of(&folder, Some(caller.key));
        if let Err(failure) = self.launch(config) {
            self.forget_encryption();
            return Err(failure);
        }
        let seconds = self.options.encryption_trial_seconds;
        self.trial_ends_at = crate::uptime() + seconds;
        self.log(
            Level::Info,
            format!("Encryption goes off again unless the administrator is back in {seconds} s"),
        );
        Ok(own_key)
    }

    /// Ends the trial. From now on only the broker's own user can turn encryption off.
    pub(super) fn keep_encryption(&mut self) -> Result<(), Failure> {
        if self.status.kept_encryption.is_none() {
            return Err(Failure::new("no encryption is on trial"));
        }
        let Some(folder) = self.writable_state().cloned() else {
            return Err(Failure::new("the broker cannot write in its state folder"));
        };
        folder.keep_encrypting().map_err(|error| {
            let path = folder.path().display();
            Failure::new(format!("cannot write in {path}: {error}"))
        })?;
        self.use_keys_of(&folder, None);
        // The administrator's own plain connections were refused in the change.
        self.status.refusals.retain(|it| it.unknown_key.is_some());
        self.log(Level::Info, "Encryption stays on, also after a restart");
        Ok(())
    }

    /// For the broker's own user, whose choice replaces that of an administrator.
    pub(super) fn set_encryption(&mut self, encryption: Option<Encryption>) -> Result<(), Failure> {
        if encryption.is_none()
            && let Some(folder) = &self.options.state
        {
            folder.stop_encrypting().map_err(|error| {
                let path = folder.path().display();
                Failure::new(format!("cannot write in {path}: {error}"))
            })?;
        }
        self.status.kept_encryption = None;
        self.options.encryption = encryption;
        if self.status.state == State::Stopped {
            self.describe_launch();
            return Ok(());
        }
        self.restart()
    }

    /// For a start. It fails unless the state folder says for certain that plain text is right.
    pub(super) fn restore_encryption(&mut self) -> Result<(), Failure> {
        let (None, Some(folder)) = (&self.options.encryption, self.options.state.clone()) else {
            return Ok(());
        };
        let is_on = folder.is_encrypting().map_err(|unusable| {
            Failure::new(format!(
                "it is not known whether to encrypt: {unusable}. Mend that, name another folder \
                 with --state, or run `{}`",
                described(&folder, None).command_to_stop()
            ))
        })?;
        if is_on == Some(true) {
            self.use_keys_of(&folder, None);
        }
        Ok(())
    }

    /// Goes back to plain text when the trial is over, or when its own user has asked for that.
    pub(super) fn follow_encryption(&mut self) {
        let (Some(kept), Some(folder)) = (&self.status.kept_encryption, &self.options.state) else {
            return;
        };
        let cause = if kept.awaited.is_some() {
            if crate::uptime() < self.trial_ends_at {
                return;
            }
            "the administrator has not come back with the new keys"
        } else {
            match folder.is_encrypting() {
                Ok(Some(false)) => "the broker's own user has turned it off",
                Ok(None) if self.writable_state().is_some() => {
                    let _tried_again_at_the_next_tick = folder.keep_encrypting();
                    return;
                }
                _ => return,
            }
        };
        self.log(Level::Warning, format!("Encryption is off: {cause}"));
        self.forget_encryption();
        // Those who were refused for lack of a key are welcome again.
        self.status.refusals.clear();
        if self.launched.is_some() {
            let _shown_in_the_status = self.restart();
        }
    }

    fn use_keys_of(&mut self, folder: &StateFolder, awaited: Option<PublicKey>) {
        self.options.encryption = Some(folder.keys());
        self.status.kept_encryption = Some(described(folder, awaited));
    }

    fn forget_encryption(&mut self) {
        self.options.encryption = None;
        self.status.kept_encryption = None;
        self.status.encrypted = false;
    }
}

fn described(folder: &StateFolder, awaited: Option<PublicKey>) -> KeptEncryption {
    KeptEncryption {
        folder: folder.path().display().to_string(),
        awaited,
    }
}

/// A pair from an earlier time is used again, since agents may have its public key.
fn prepare_keys(keys: &Encryption, caller: &NamedKey) -> Result<PublicKey, KeyError> {
    let Encryption { folder, key_name } = keys;
    let own_key = folder.pair_or_new(key_name)?;
    let mut known = folder.public_keys().into_iter().flatten();
    if known.any(|it| it.key == caller.key) {
        return Ok(own_key);
    }
    let mut name = caller.name.clone();
    for number in 2.. {
        match folder.authorise(&name, caller.key) {
            Ok(()) => break,
            Err(KeyError::Exists { .. }) => name = format!("{}-{number}", caller.name),
            Err(error) => return Err(error),
        }
    }
    Ok(own_key)
}
