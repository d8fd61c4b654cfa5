//! The passwords of exchanges, in the system's key store. That may ask the user to unlock it, so
//! only jobs reach it.

use anyhow::Context as _;
use mads_core::amqp::{Exchange, Password};
use mads_core::source::Source;

use super::SessionOutcome;
use super::opening::Opening;
use crate::gui::NAME;
use crate::gui::effects::Effects;
use crate::gui::features::sources::Guest;
use crate::gui::kit::theme::Tone;
use crate::gui::shell::preferences::SavedConnection;

pub(super) fn read(exchange: &Exchange) -> anyhow::Result<Password> {
    let password = entry(exchange).and_then(|entry| entry.get_password());
    let advice = "Cannot get the password from the system's key store. Forget the connection, and \
                  make it again";
    Ok(password.context(advice)?.into())
}

/// Stores the password or removes it, and prepares the exchange as a source.
pub(super) fn bind(
    exchange: Exchange,
    bindings: Vec<String>,
    stores_password: bool,
    effects: &mut Effects,
) {
    let mut connection = SavedConnection {
        watched: bindings,
        ..SavedConnection::new(exchange.to_string(), None)
    };
    let mut known = effects.preferences().connections.iter();
    if !stores_password && known.any(|it| it.address == connection.address && it.is_password_stored)
    {
        forget(connection.address.clone(), effects);
    }
    effects.spawn(move |outbox, _| {
        if let Some(password) = exchange.password.as_ref().filter(|_| stores_password) {
            match entry(&exchange).and_then(|entry| entry.set_password(password.reveal())) {
                Ok(()) => connection.is_password_stored = true,
                Err(error) => {
                    let text = format!(
                        "The password is not remembered: the system's key store says: {error}"
                    );
                    outbox.notify(Tone::Warning, text);
                }
            }
        }
        let guest = Guest::Exchange(Box::new(exchange), connection);
        outbox.send(SessionOutcome::Prepared(Some(Opening::guest(guest))));
    });
}

/// A stored password goes with the last connection that uses it.
pub(super) fn forget(address: String, effects: &mut Effects) {
    let with_password = |known: &SavedConnection| match known.address.parse() {
        Ok(Source::Exchange(exchange)) if known.is_password_stored => Some(exchange),
        _ => None,
    };
    let (gone, kept): (Vec<_>, Vec<_>) = effects
        .preferences()
        .connections
        .iter()
        .partition(|it| it.address == address);
    let mut in_use = kept.into_iter().filter_map(with_password);
    if let Some(exchange) = gone.into_iter().find_map(with_password)
        && in_use.all(|other| other.account() != exchange.account())
    {
        effects.spawn(move |outbox, _| {
            match entry(&exchange).and_then(|entry| entry.delete_credential()) {
                Ok(()) | Err(keyring::Error::NoEntry) => {}
                Err(error) => {
                    outbox.notify(
                        Tone::Error,
                        format!("The password is still in the system's key store: {error}"),
                    );
                }
            }
        });
    }
    effects.remember(move |preferences| preferences.connections.retain(|it| it.address != address));
}

fn entry(exchange: &Exchange) -> keyring::Result<keyring::Entry> {
    keyring::Entry::new(NAME, &exchange.account())
}
