//! Which connections have their passwords in the system's key store.

use mads_core::amqp::Exchange;
use mads_core::recording::Database;
use mads_core::source::Source;

use super::opening::Opening;
use super::phase::SessionOutcome;
use crate::gui::model::effects::{Effects, key_store};
use crate::gui::model::preferences::SavedConnection;
use crate::gui::model::sources::Guest;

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
        if stores_password && let Some(password) = &exchange.password {
            connection.is_password_stored = key_store::write(&exchange.account(), password, outbox);
        }
        let guest = Guest::Exchange(Box::new(exchange), connection);
        outbox.send(SessionOutcome::Prepared(Some(Opening::guest(guest))));
    });
}

/// A stored password goes with the last connection that uses it.
pub(super) fn forget(address: String, effects: &mut Effects) {
    let account = |known: &SavedConnection| match known.address.parse() {
        _ if !known.is_password_stored => None,
        Ok(Source::Exchange(exchange)) => Some(exchange.account()),
        Ok(Source::Recording(location)) => location.database().map(Database::account),
        _ => Some(known.address.clone()),
    };
    let (gone, kept): (Vec<_>, Vec<_>) = effects
        .preferences()
        .connections
        .iter()
        .partition(|it| it.address == address);
    let mut in_use = kept.into_iter().filter_map(account);
    if let Some(account) = gone.into_iter().find_map(account)
        && in_use.all(|other| other != account)
    {
        effects.spawn(move |outbox, _| key_store::remove(&account, outbox));
    }
    effects.remember(move |preferences| preferences.connections.retain(|it| it.address != address));
}
