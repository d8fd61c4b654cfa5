//! `mads-studio`: the window.
//!
//! Each frame, `views` draw from the `State` and return `Action`s, which `State::apply` carries out.

mod action;
mod board;
mod commands;
mod desktop;
mod dock;
mod focus;
mod format;
mod graph;
mod icons;
mod preferences;
mod state;
mod studio;
mod theme;
mod views;
mod widgets;

use std::path::PathBuf;

pub use desktop::main;
use mads_core::source::Source;
use preferences::PreferencesFile;
pub use studio::Studio;

use crate::cli::{BrokerFlags, ClientKeyFlags};

const NAME: &str = "MADS Studio";
const ICON_PNG: &[u8] = include_bytes!("../../../icons/mads-studio-256.png");

/// The MADS broker with a window: edit the settings, plot topics, test subscriptions.
#[derive(Clone, Debug, clap::Parser)]
#[command(name = "mads-studio")]
pub struct Args {
    /// The settings file to serve, or a .bag to open
    #[arg(conflicts_with = "settings")]
    file: Option<PathBuf>,

    #[command(flatten)]
    broker: BrokerFlags,

    /// Run a broker on loopback with simulated agents; with a file, on that file's ports
    #[arg(long, conflicts_with = "crypto")]
    demo: bool,

    /// Inspect another broker instead of running one: tcp://host:port, host, room:NAME, amqp://… or a .bag
    #[arg(long, value_name = "SOURCE", conflicts_with_all = ["file", "settings", "demo"])]
    attach: Option<Source>,

    /// Ask for typed paths instead of opening the system's file dialogs
    #[arg(long)]
    no_file_dialogs: bool,

    #[command(flatten)]
    keys: ClientKeyFlags,
}
