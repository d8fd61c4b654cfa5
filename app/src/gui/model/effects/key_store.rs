//! Passwords in the system's key store. That may ask the user to unlock it, so only jobs reach it.

use anyhow::Context as _;
use mads_core::password::Password;

use super::outcome::Outbox;
use crate::folders::NAME;
use crate::gui::kit::theme::Tone;

pub fn read(account: &str) -> anyhow::Result<Password> {
    let password = keyring::Entry::new(NAME, account).and_then(|entry| entry.get_password());
    let advice = "Cannot get the password from the system's key store. Forget the connection, and make it again";
    Ok(password.context(advice)?.into())
}

/// Returns whether it is stored. If not, the user is told why.
pub fn write(account: &str, password: &Password, outbox: &Outbox) -> bool {
    let stored =
        keyring::Entry::new(NAME, account).and_then(|entry| entry.set_password(password.reveal()));
    if let Err(error) = &stored {
        outbox.notify(
            Tone::Warning,
            format!("The password is not remembered: the system's key store says: {error}"),
        );
    }
    stored.is_ok()
}

pub fn remove(account: &str, outbox: &Outbox) {
    match keyring::Entry::new(NAME, account).and_then(|entry| entry.delete_credential()) {
        Ok(()) | Err(keyring::Error::NoEntry) => {}
        Err(error) => outbox.notify(
            Tone::Error,
            format!("The password is still in the system's key store: {error}"),
        ),
    }
}
