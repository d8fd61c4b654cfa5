//! The command line of `mads-studio`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use mads_core::broker::StateFolder;
use mads_core::settings::DraftStore;
use mads_core::source::Source;

use crate::cli::{BrokerFlags, ClientKeyFlags};

/// The MADS broker with a window: edit the settings, plot topics, test subscriptions.
#[derive(Clone, Debug, clap::Parser)]
#[command(name = "mads-studio")]
pub struct Args {
    /// The settings file to serve, a director.toml to run, or a recording to open
    #[arg(conflicts_with = "settings")]
    pub(in crate::gui) file: Option<PathBuf>,

    /// The same, when the desktop names it and the user has not.
    #[arg(skip)]
    pub(in crate::gui) opened: Option<PathBuf>,

    #[command(flatten)]
    pub(in crate::gui) broker: BrokerFlags,

    /// Run a broker on loopback with simulated agents; with a file, on that file's ports
    #[arg(long, conflicts_with_all = ["crypto", "state", "plan"])]
    pub(in crate::gui) demo: bool,

    /// Inspect another broker instead of running one: tcp://host:port, host, room:NAME,
    /// sub://host:port, amqp://… or a recording
    #[arg(long, value_name = "SOURCE", conflicts_with_all = ["file", "settings", "demo", "plan"])]
    pub(in crate::gui) attach: Option<Source>,

    /// Ask for typed paths instead of opening the system's file dialogs
    #[arg(long)]
    pub(in crate::gui) no_file_dialogs: bool,

    #[command(flatten)]
    pub(in crate::gui) keys: ClientKeyFlags,

    /// The first file that is served, to which `--state` belongs.
    #[arg(skip)]
    pub(in crate::gui) first_served: Arc<OnceLock<PathBuf>>,
}

impl Args {
    /// For the broker of that file. Two networks must not share one.
    pub(in crate::gui) fn state_folder(
        &self,
        real_path: &Path,
        store: Option<&DraftStore>,
    ) -> Option<StateFolder> {
        let first = self.first_served.get_or_init(|| real_path.to_owned());
        match &self.broker.state {
            Some(path) if first == real_path => Some(StateFolder::at(path)),
            _ => store.map(|store| StateFolder::of_file(store, "broker")),
        }
    }
}
