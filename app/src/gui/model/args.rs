//! The command line of `mads-studio`.

use std::path::PathBuf;

use mads_core::source::Source;

use crate::cli::{BrokerFlags, ClientKeyFlags};

/// The MADS broker with a window: edit the settings, plot topics, test subscriptions.
#[derive(Clone, Debug, clap::Parser)]
#[command(name = "mads-studio")]
pub struct Args {
    /// The settings file to serve, or a recording to open
    #[arg(conflicts_with = "settings")]
    pub(in crate::gui) file: Option<PathBuf>,

    /// The same, when the desktop names it and the user has not.
    #[arg(skip)]
    pub(in crate::gui) opened: Option<PathBuf>,

    #[command(flatten)]
    pub(in crate::gui) broker: BrokerFlags,

    /// Run a broker on loopback with simulated agents; with a file, on that file's ports
    #[arg(long, conflicts_with = "crypto")]
    pub(in crate::gui) demo: bool,

    /// Inspect another broker instead of running one: tcp://host:port, host, room:NAME,
    /// sub://host:port, amqp://… or a recording
    #[arg(long, value_name = "SOURCE", conflicts_with_all = ["file", "settings", "demo"])]
    pub(in crate::gui) attach: Option<Source>,

    /// Ask for typed paths instead of opening the system's file dialogs
    #[arg(long)]
    pub(in crate::gui) no_file_dialogs: bool,

    #[command(flatten)]
    pub(in crate::gui) keys: ClientKeyFlags,
}
