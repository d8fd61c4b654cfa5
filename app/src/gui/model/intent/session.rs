//! Opening and leaving a network or a recording.

use std::path::PathBuf;

use mads_core::amqp::Exchange;
use mads_core::recording::{Database, Location};

use crate::gui::model::preferences::SavedConnection;

#[derive(Clone, Debug, PartialEq)]
pub enum NetworkIntent {
    /// The network of the first key is the one that had the second, as after a reinstallation.
    Unite(String, String),
}

/// Tells a prepared session from a later one, so that an answer about one never begins another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OpeningId(u64);

impl OpeningId {
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// What the system's key store is to have of a password.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PasswordUse {
    /// What it has already, which is used if no password is given.
    AsBefore,
    Store,
    /// Nothing.
    Once,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SessionIntent {
    OpenFile(PathBuf),
    CreateFile(PathBuf),
    OpenRecording(Location),
    /// Opens it as a recording or, if it has several runs, lists them.
    OpenDatabase(Box<Database>, PasswordUse),
    StartDemo,
    Attach(SavedConnection),
    Bind {
        exchange: Box<Exchange>,
        bindings: Vec<String>,
        stores_password: bool,
    },
    /// Asks that exchange's server for its exchanges.
    ListExchanges(Box<Exchange>),
    /// Drops the remembered connection to this address.
    Forget(String),
    /// Ends the session, and begins the one that is prepared.
    Switch {
        to: OpeningId,
        may_listen_widely: bool,
    },
    /// The same, where the broker stays stopped.
    EditOnly(OpeningId),
    /// Moves the addresses in that file to loopback, and opens it again.
    KeepLocal(OpeningId),
    /// Goes back to the start screen.
    Leave,
    /// Quits, and leaves `mads-broker` running in the window's place.
    HandOver,
}
