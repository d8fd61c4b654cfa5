//! The one way to drive a broker, whether it runs in this process or somewhere else.

mod alarms;
mod client;
mod journal;
mod locate;
mod remote;
mod route;
mod sharing;

use std::sync::Arc;

pub use alarms::{ask_about_alarms, fetch_recording, report_of};
pub use client::{AdminError, Client, Login};
pub use remote::Remote;
pub use route::Route;
pub use sharing::{Shared, SignalCopies};

use crate::broker::{Broker, Command, Failure, LogLine, Reply, Status};
use crate::recording::Recording;
use crate::settings::{self, SaveError, Tag};

/// What may be done with a broker. Its settings can always be read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rights {
    /// See its counters, its agents, its problems and its log.
    pub observe: bool,
    /// Pause, resume and relaunch it, and publish through it.
    pub control: bool,
    /// Stop and start it, change its room, and encrypt it with keys of the user's choice.
    pub configure: bool,
    /// Save its settings.
    pub edit: bool,
    /// Enrol and revoke its clients' keys.
    pub manage_keys: bool,
    /// Turn its encryption off.
    pub stop_encrypting: bool,
}

/// How current what is known of a broker is, and why more may not be done.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Contact {
    /// It answers.
    #[default]
    Live,
    /// It has not answered yet.
    Connecting,
    /// It does not answer, and the status is the last that came.
    Stale {
        /// When that came, in seconds since the Unix epoch.
        since: f64,
        /// What fails.
        reason: String,
    },
    /// It can be administered with a password.
    NeedsPassword {
        /// Whether one was tried.
        was_refused: bool,
    },
    /// It answers, but cannot be administered in full, for this reason.
    Limited(String),
}

/// A broker, as its operator sees it.
pub trait Admin: Send + Sync {
    /// What may be done with it.
    fn rights(&self) -> Rights;

    /// Whether the status is current. It never waits.
    fn contact(&self) -> Contact;

    /// How it is reached, if a change of its settings could end that.
    fn route(&self) -> Option<Route>;

    /// The latest that is known. It never waits.
    fn status(&self) -> Arc<Status>;

    /// The lines that are still held, from that number on. It never waits.
    fn log_from(&self, number: u64) -> Vec<LogLine>;

    /// Its journal, with times on the broker's clock. There is none if it keeps none, or if that
    /// may not be read. It never waits.
    fn journal(&self) -> Option<Arc<dyn Recording>>;

    /// By how many seconds our clock is ahead of the broker's. It never waits.
    fn clock_offset(&self) -> f64 {
        0.0
    }

    /// Returns once the command has taken effect, or with the reason why it has not.
    fn command(&self, command: Command) -> Result<Reply, Failure>;

    /// What its file holds now, even if that cannot be served.
    fn read_settings(&self) -> Result<String, SaveError>;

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
            manage_keys: true,
            stop_encrypting: true,
        }
    }

    fn contact(&self) -> Contact {
        Contact::Live
    }

    fn route(&self) -> Option<Route> {
        None
    }

    fn status(&self) -> Arc<Status> {
        self.status()
    }

    fn log_from(&self, number: u64) -> Vec<LogLine> {
        self.log_from(number)
    }

    fn journal(&self) -> Option<Arc<dyn Recording>> {
        self.journal()
    }

    fn command(&self, command: Command) -> Result<Reply, Failure> {
        self.command(command)
    }

    fn read_settings(&self) -> Result<String, SaveError> {
        Ok(settings::read_text(self.settings_path())?)
    }

    fn save_settings(&self, base: Tag, text: &str) -> Result<(), SaveError> {
        settings::save_if_unchanged(self.settings_path(), base, text)
    }
}
