//! `mads-broker`: the broker in a terminal, or as a service.

mod console;
mod terminal;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context as _;
use console::Console;
use mads_core::broker::{Options, StateFolder};
use mads_core::plan::Setup;
use mads_core::settings::section_of_program;

use crate::cli::{self, BrokerFlags, KeyFlags};
use crate::preferences;
use crate::rotating_log::RotatingLog;

/// The MADS broker, with no window. It forwards messages, serves mads.ini and advertises itself.
#[derive(Debug, clap::Parser)]
#[command(name = "mads-broker")]
#[command(after_help = "Without -s it serves ./mads.ini, else etc/mads.ini under the prefix.")]
struct Args {
    #[command(flatten)]
    broker: BrokerFlags,

    /// Run as a service: read no keys from the terminal
    #[arg(short, long)]
    daemon: bool,

    /// Keep the agents' states, arrivals and losses in this file, not in the state folder
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,

    /// Also write the log to this file, which is private and is rotated at 1 MiB
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,

    /// For the window's hand-over: go on with this plan, and run only approved commands
    #[arg(long, value_name = "FILE", hide = true, conflicts_with = "plan")]
    continue_plan: Option<PathBuf>,

    #[command(flatten)]
    keys: KeyFlags,
}

pub fn main() -> ExitCode {
    cli::run(|mut args: Args| {
        if let Some(plan) = args.broker.plan.clone() {
            cli::plan::take_flags(&plan, &mut args.broker, &mut args.keys)?;
        }
        let options = options(&args)?;
        let log = args.log.as_deref().map(RotatingLog::open).transpose()?;
        Console::run(options, args.daemon, log)
    })
}

fn options(args: &Args) -> anyhow::Result<Options> {
    let prefix = args.keys.prefix();
    let path = args
        .broker
        .settings
        .clone()
        .or_else(|| prefix.find_settings())
        .with_context(|| {
            format!(
                "there is no mads.ini here or in {}: name one with -s",
                prefix.etc().display()
            )
        })?;
    let mut options = Options::new(path);
    // The name as invoked, not the real one, so that a symbolic link makes a second broker.
    if let Some(program) = std::env::args_os().next() {
        options.section = section_of_program(Path::new(&program));
    }
    options.room = args.broker.room.clone().unwrap_or(options.room);
    options.discovery = !args.broker.no_discovery;
    options.plan = match &args.broker.plan {
        Some(plan) => Some(Setup::Run(std::path::absolute(plan)?)),
        None => args.continue_plan.clone().map(Setup::Offer),
    };
    options.encryption = match args.keys.encryption() {
        // A network that the window has encrypted must not come back in plain text.
        None if args.broker.state.is_none() => preferences::encryption_of(&options.settings_path)
            .context("it is not known whether to encrypt. Open the window once, or name a folder with --state")?,
        flagged => flagged,
    };
    options.prefix = prefix;
    options.state = match &args.broker.state {
        Some(path) => Some(StateFolder::at(path)),
        // The broker will say that there is no such file.
        None if !options.settings_path.exists() => None,
        None => usual_state(&options),
    };
    options.journal_folder = crate::folders::journal_beside(options.state.as_ref());
    let state = options.state.as_ref();
    options.alarm_recordings = state.map(|it| crate::folders::alarm_recordings(it.path()));
    let usual = crate::folders::state_of_broker(&options.settings_path, &options.section);
    options.usual_states = usual.and_then(|it| it.path().parent().map(Path::to_owned));
    options.history_path.clone_from(&args.history);
    // Whoever runs this program has named the file, and so its addresses.
    options.may_listen_widely = true;
    Ok(options)
}

fn usual_state(options: &Options) -> Option<StateFolder> {
    let folder = crate::folders::state_of_broker(&options.settings_path, &options.section);
    if folder.is_none() {
        cli::complain(
            "mads-broker: this user has no home folder, so nothing is kept across a restart. \
             Name a state folder with --state.",
        );
    }
    folder
}
