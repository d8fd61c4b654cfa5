//! Opening a database: its password, its runs, and those that a network's loggers write to.

use mads_core::Cancel;
use mads_core::health::{AgentState, AgentStatus};
use mads_core::recording::{Database, LoggerDatabase, StoredRun};

use super::phase::SessionOutcome;
use super::{Session, opening, passwords};
use crate::gui::model::effects::{Effects, key_store};
use crate::gui::model::intent::PasswordUse;
use crate::gui::model::preferences::SavedConnection;

/// A database whose server has accepted the login.
pub struct Reached {
    pub database: Database,
    /// Those to choose from, if it is a LogWriter's and its address names none.
    pub runs: Vec<StoredRun>,
    pub(super) connection: SavedConnection,
}

/// Asks the server, and stores the password once that has proved right.
pub(super) fn reach(database: Database, password_use: PasswordUse, effects: &mut Effects) {
    let mut connection = SavedConnection::new(database.to_string(), None);
    connection = connection.with_password_from(effects.preferences());
    if password_use == PasswordUse::Once && connection.is_password_stored {
        passwords::forget(connection.address.clone(), effects);
        connection.is_password_stored = false;
    }
    effects.spawn(
        move |outbox, cancel| match ask(database, connection, cancel) {
            Ok(mut reached) => {
                let Reached {
                    database,
                    connection,
                    ..
                } = &mut reached;
                if password_use == PasswordUse::Store
                    && let Some(password) = &database.password
                {
                    connection.is_password_stored =
                        key_store::write(&database.account(), password, outbox);
                }
                outbox.send(SessionOutcome::Reached(Box::new(reached)));
            }
            Err(error) => opening::report(Err(error), outbox),
        },
    );
}

fn ask(
    mut database: Database,
    connection: SavedConnection,
    cancel: &Cancel,
) -> anyhow::Result<Reached> {
    if connection.is_password_stored && database.password.is_none() {
        database.password = Some(key_store::read(&database.account())?);
    }
    let mut runs = database
        .runs(cancel)
        .map_err(|error| anyhow::anyhow!("Not opened: {error}."))?;
    if database.simulation.is_some() {
        runs.clear();
    }
    Ok(Reached {
        database,
        runs,
        connection,
    })
}

impl Session {
    /// Where the loggers of its settings write, as that is reached from here.
    pub fn logger_databases(&self) -> Vec<Database> {
        let served = self.broker.status.served.as_ref();
        let Some(settings) = served.or(self.settings.draft.settings().ok()) else {
            return Vec::new();
        };
        let mut databases: Vec<Database> = Vec::new();
        for logger in LoggerDatabase::all_in(settings) {
            let database = logger.seen_from_here(self.computer_of(&logger.section).as_deref());
            if !databases.contains(&database) {
                databases.push(database);
            }
        }
        databases
    }

    /// Where an agent runs or last ran, or else where the broker does. None is this computer.
    fn computer_of(&self, agent: &str) -> Option<String> {
        let agents = self
            .broker
            .status
            .agents
            .iter()
            .filter(|it| it.name == agent);
        let last_seen = |it: &&AgentStatus| match it.state {
            AgentState::Running => f64::INFINITY,
            _ => it.last_seen.unwrap_or(0.0),
        };
        let latest = agents.max_by(|a, b| last_seen(a).total_cmp(&last_seen(b)));
        if let Some(address) = latest.and_then(|it| it.address) {
            return Some(address.to_string());
        }
        let network = self.sources.first()?.connection.as_ref()?.network()?;
        network.uri().host().map(str::to_owned)
    }
}
