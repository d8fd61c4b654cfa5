//! What can be asked of the broker and its keys.

use std::path::PathBuf;

use derive_more::From;
use mads_core::broker::Command;
use mads_core::health::Instruction;
use mads_core::keys::{NamedKey, PublicKey};
use mads_core::password::Password;

#[derive(Clone, Debug, PartialEq, From)]
pub enum BrokerIntent {
    #[from]
    Command(Command),
    /// Sends a command to every agent.
    TellAll(Instruction),
    PauseLogger(bool),
    /// Narrows what the window sees to these subscriptions, or widens it if there are none.
    Watch(Vec<String>),
    UseKeyFolder(PathBuf),
    NextUri,
    /// Shows the log, and takes the overflows so far as seen.
    ShowOverflows,
    SignIn {
        password: Password,
        is_stored: bool,
    },
    /// Stops the broker that serves this window's file, and serves it from here.
    TakeOver,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SecurityIntent {
    /// Makes the broker's pair if there is none, and restarts with or without encryption.
    Encrypt(bool),
    /// Authorises that public key, or makes a new pair.
    AddClient(String, Option<PublicKey>),
    Revoke(NamedKey),
    /// Reads the folder again.
    Refresh,
}
