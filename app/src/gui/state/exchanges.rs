//! Binding to exchanges, keeping their passwords, and following simulation runs.

use anyhow::Context as _;
use mads_core::amqp::{Exchange, Password};
use mads_core::simulation::Run;
use mads_core::source::Source;
use mads_core::store::SourceId;

use super::{Guest, Kind, Opening, State};
use crate::gui::NAME;
use crate::gui::action::Action;
use crate::gui::preferences::SavedConnection;
use crate::gui::theme::Tone;

/// No further run opens by itself once this many sources are open.
const MAX_SOURCES_FOR_RUNS: usize = 24;

/// The system's key store may ask the user to unlock it, so these block.
fn stored_password(exchange: &Exchange) -> keyring::Result<keyring::Entry> {
    keyring::Entry::new(NAME, &exchange.account())
}

pub(super) fn read_password(exchange: &Exchange) -> anyhow::Result<Password> {
    let password = stored_password(exchange).and_then(|entry| entry.get_password());
    Ok(password.context("Cannot get the password from the system's key store. Forget the connection, and make it anew")?.into())
}

impl State {
    pub(super) fn bind(
        &mut self,
        exchange: Exchange,
        bindings: Vec<String>,
        stores_password: bool,
    ) {
        let mut connection = SavedConnection {
            watched: bindings,
            ..SavedConnection::new(exchange.to_string(), None)
        };
        let known = self
            .preferences
            .connections
            .iter()
            .find(|known| known.address == connection.address);
        if !stores_password && known.is_some_and(|known| known.is_password_stored) {
            self.forget(connection.address.clone());
        }
        self.is_opening = true;
        self.jobs.run_aside("key store", move || {
            let password: Option<&Password> =
                exchange.password.as_ref().filter(|_| stores_password);
            let stored = password
                .map(|password| stored_password(&exchange)?.set_password(password.reveal()));
            connection.is_password_stored = matches!(stored, Some(Ok(())));
            let complaint = stored.and_then(Result::err).map(|error| {
                Action::Notify(
                    Tone::Warning,
                    format!("The password is not remembered: the system's key store says: {error}"),
                )
            });
            let opened = Action::Opened(Box::new(Opening::Guest(Guest::Exchange(
                Box::new(exchange),
                connection,
            ))));
            Some(Action::Sequence(
                [opened].into_iter().chain(complaint).collect(),
            ))
        });
    }

    /// A stored password goes with the last connection that uses it.
    pub(super) fn forget(&mut self, address: String) {
        let with_password = |known: &SavedConnection| match known.address.parse() {
            Ok(Source::Exchange(exchange)) if known.is_password_stored => Some(exchange),
            _ => None,
        };
        let (gone, kept): (Vec<&SavedConnection>, Vec<&SavedConnection>) = self
            .preferences
            .connections
            .iter()
            .partition(|it| it.address == address);
        let is_shared = |gone: &Exchange| {
            kept.iter()
                .filter_map(|it| with_password(it))
                .any(|it| it.account() == gone.account())
        };
        if let Some(exchange) = gone
            .into_iter()
            .find_map(with_password)
            .filter(|gone| !is_shared(gone))
        {
            self.jobs.run_aside("key store", move || {
                match stored_password(&exchange).and_then(|entry| entry.delete_credential()) {
                    Ok(()) | Err(keyring::Error::NoEntry) => None,
                    Err(error) => Some(Action::error(format!(
                        "The password is still in the system's key store: {error}"
                    ))),
                }
            });
        }
        self.remember(move |preferences| {
            preferences
                .connections
                .retain(|known| known.address != address)
        });
    }

    /// Opens a run's exchange beside the others, on the server of that source.
    pub(super) fn open_run(&mut self, id: &SourceId, name: &str) {
        if let Some(bound) = self
            .session
            .as_ref()
            .and_then(|session| session.source(id)?.bound())
        {
            let exchange: Exchange = bound.exchange.of_run(name);
            let connection = SavedConnection::new(exchange.to_string(), None);
            self.add_source(Guest::Exchange(Box::new(exchange), connection));
        }
    }

    /// Opens the runs that have been announced since the last look, where that is wanted.
    pub(super) fn follow_runs(&mut self) {
        let Some(session) = &mut self.session else {
            return;
        };
        let mut fresh: Vec<(SourceId, Run)> = Vec::new();
        for source in &mut session.sources {
            if let Kind::Exchange(bound) = &mut source.kind
                && let Some(since) = &mut bound.opens_runs_since
                && let Some(history) = self.store.snapshot().source(&source.id)
            {
                let runs = history
                    .runs()
                    .iter()
                    .filter(|run| run.announced_at > *since);
                fresh.extend(runs.map(|run| (source.id.clone(), run.clone())));
                *since = history
                    .runs()
                    .back()
                    .map_or(*since, |latest| latest.announced_at.max(*since));
            }
        }
        for (id, run) in fresh {
            if self
                .session
                .as_ref()
                .is_some_and(|session| session.sources.len() < MAX_SOURCES_FOR_RUNS)
            {
                self.open_run(&id, &run.exchange);
            } else {
                self.notify(
                    Tone::Warning,
                    format!(
                        "{MAX_SOURCES_FOR_RUNS} sources are open, so new runs are only listed."
                    ),
                );
            }
        }
    }
}
