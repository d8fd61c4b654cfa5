//! `mads-studio`: the window.
//!
//! Each frame, the views draw from the features' models and push `Intent`s. `confirm` decides
//! whether one needs a question first, and the feature's update carries it out.

mod app;
#[cfg(test)]
mod boundaries;
mod confirm;
mod desktop;
mod effects;
mod features;
mod intent;
mod kit;
mod session;
mod shell;

use std::path::PathBuf;

pub use app::Studio;
pub use desktop::main;
use mads_core::source::Source;

pub use crate::awake::Need;
use crate::cli::{BrokerFlags, ClientKeyFlags};

use crate::folders::NAME;
const ICON_PNG: &[u8] = include_bytes!("../../../icons/mads-studio-256.png");

/// The MADS broker with a window: edit the settings, plot topics, test subscriptions.
#[derive(Clone, Debug, clap::Parser)]
#[command(name = "mads-studio")]
pub struct Args {
    /// The settings file to serve, or a .bag to open
    #[arg(conflicts_with = "settings")]
    file: Option<PathBuf>,

    /// The same, when the desktop names it and the user has not.
    #[arg(skip)]
    opened: Option<PathBuf>,

    #[command(flatten)]
    broker: BrokerFlags,

    /// Run a broker on loopback with simulated agents; with a file, on that file's ports
    #[arg(long, conflicts_with = "crypto")]
    demo: bool,

    /// Inspect another broker instead of running one: tcp://host:port, host, room:NAME,
    /// sub://host:port, amqp://… or a .bag
    #[arg(long, value_name = "SOURCE", conflicts_with_all = ["file", "settings", "demo"])]
    attach: Option<Source>,

    /// Ask for typed paths instead of opening the system's file dialogs
    #[arg(long)]
    no_file_dialogs: bool,

    #[command(flatten)]
    keys: ClientKeyFlags,
}
