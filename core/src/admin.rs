//! The one way to drive a broker, whether it runs in this process or somewhere else.

use std::sync::Arc;

use crate::broker::{Broker, Command, Failure, LogLine, Reply, SettingsUri, State, Status};
use crate::settings::{self, SaveError, Tag};
use crate::source::{Connection, Link};

/// What may be done with a broker. Its settings can always be read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rights {
    /// See its counters, its connections and its log.
    pub observe: bool,
    /// Pause, resume and relaunch it, and publish through it.
    pub control: bool,
    /// Stop and start it, and change its room and its encryption.
    pub configure: bool,
    /// Save its settings.
    pub edit: bool,
}

/// A broker, as its operator sees it.
pub trait Admin: Send + Sync {
    /// What may be done with it.
    fn rights(&self) -> Rights;

    /// The latest that is known. It never waits.
    fn status(&self) -> Arc<Status>;

    /// The lines that are still held, from that number on. It never waits.
    fn log_from(&self, number: u64) -> Vec<LogLine>;

    /// Returns once the command has taken effect, or with the reason why it has not.
    fn command(&self, command: Command) -> Result<Reply, Failure>;

    /// Saves a text that was made from the version `base`, unless the file has changed since.
    fn save_settings(&self, base: Tag, text: &str) -> Result<(), SaveError>;
}

impl Admin for Broker {
    fn rights(&self) -> Rights {
        Rights {
            observe: true,
            control: true,
            configure: true,
            edit: true,
        }
    }

    fn status(&self) -> Arc<Status> {
        self.status()
    }

    fn log_from(&self, number: u64) -> Vec<LogLine> {
        self.log_from(number)
    }

    fn command(&self, command: Command) -> Result<Reply, Failure> {
        self.command(command)
    }

    fn save_settings(&self, base: Tag, text: &str) -> Result<(), SaveError> {
        settings::save_if_unchanged(self.settings_path(), base, text)
    }
}

/// Somebody else's broker, of which a client knows only what any agent does.
impl Admin for Connection {
    fn rights(&self) -> Rights {
        Rights::default()
    }

    fn status(&self) -> Arc<Status> {
        let network = self
            .network()
            .filter(|_| matches!(self.link(), Link::Up { .. }));
        Arc::new(network.map_or_else(Status::default, |network| Status {
            state: State::Running,
            settings_uris: vec![SettingsUri {
                uri: network.uri().clone(),
                label: "connected".to_owned(),
            }],
            served: Some(network.settings().clone()),
            served_tag: Some(network.settings().tag()),
            ..Status::default()
        }))
    }

    fn log_from(&self, _number: u64) -> Vec<LogLine> {
        Vec::new()
    }

    fn command(&self, _command: Command) -> Result<Reply, Failure> {
        Err(Failure::new("this broker can only be watched"))
    }

    fn save_settings(&self, _base: Tag, _text: &str) -> Result<(), SaveError> {
        Err(SaveError::ReadOnly)
    }
}
