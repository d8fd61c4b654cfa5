//! `mads-inspect`: one file for each command.

mod admin;
mod alarms;
mod bridge;
mod check;
mod content;
mod cycles;
mod demo;
mod doctor;
mod echo;
mod edit;
mod export;
mod fields;
mod journal;
mod keypair;
mod listen;
mod matching;
mod measure;
mod meter;
mod part;
mod password;
mod plan;
mod play;
mod publish;
mod record;
mod restart;
mod rooms;
mod spectrum;
mod stats;
mod status;
mod stop_encrypting;
mod top;
mod watch;

use std::io::{self, Write as _};
use std::process::ExitCode;
use std::sync::OnceLock;
use std::time::Duration;

use mads_core::Cancel;
use mads_core::file::IfExists;
use mads_core::source::{JoinOptions, Source};
use mads_core::text::printable;

use crate::cli::{self, ClientKeyFlags};

/// Looks into a MADS network from the command line.
#[derive(Debug, clap::Parser)]
#[command(name = "mads-inspect")]
#[command(
    after_help = "A SOURCE or DEST is tcp://host:port, host:port, host, ipc://path, room:NAME or \
                  amqp[s]://user:password@host:port/vhost?exchange=NAME[&queue=NAME]. \
                  A SOURCE can also be a recording (.bag, .mcap, .csv, .tsv, .parquet, .jsonl or ./folder), \
                  a broker's journal (with --since), \
                  mongodb://host/DATABASE[?simulation=ID], or sub://host:port for a plain ZeroMQ publisher. \
                  A settings FILE can be a broker's: tcp://host:port, ipc://path or room:NAME."
)]
struct Args {
    #[command(subcommand)]
    command: Command,

    #[command(flatten, next_help_heading = "Options of every command")]
    common: Common,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Print messages
    Echo(listen::Args),
    /// Show how busy each topic is
    Top(listen::Args),
    /// Write fields as CSV or Parquet
    Export(export::Args),
    /// Show the count, extremes, mean, RMS and deviation of fields
    Stats(measure::Args),
    /// Show the frequencies in a field, and their amplitudes
    Spectrum(spectrum::Args),
    /// Show the figures of each cycle of a repeating signal, and the oddest
    Cycles(cycles::Args),
    /// Run the alarms of a signals file
    Watch(watch::Args),
    /// List when a broker's alarms were raised, or acknowledge one
    Alarms(alarms::Args),
    /// Record messages in MADS's bag format, or as MCAP
    Record(record::Args),
    /// Publish a recording
    Play(play::Args),
    /// Publish one message
    Pub(publish::Args),
    /// Relay messages between two networks or exchanges
    Bridge(bridge::Args),
    /// Run simulated agents
    Demo(demo::Args),
    /// List the rooms that are advertised on the local network
    Rooms(rooms::Args),
    /// Find out why agents cannot join
    Doctor(doctor::Args),
    /// Show which subscriptions or agents receive a topic
    Match(matching::Args),
    /// Show a broker's agents, or an exchange's queues and run, and their problems
    Status(status::Args),
    /// Check a director.toml, and list its processes in order
    Plan(plan::Args),
    /// Start a process of a broker's plan
    Start(plan::StartArgs),
    /// List the problems in a settings file
    Check(check::Args),
    #[command(flatten)]
    Edit(edit::Command),
    #[command(flatten)]
    Admin(admin::Command),
    #[command(flatten)]
    Agent(restart::Command),
    /// Set the password with which other computers can administer a broker
    Password(password::Args),
    /// Make a key pair for an encrypted network
    Keypair(keypair::Args),
    /// Turn off encryption that an administrator has turned on, as the broker's own user
    StopEncrypting(stop_encrypting::Args),
}

#[derive(Debug, clap::Args)]
struct Common {
    /// Print JSON, and nothing else
    #[arg(long, global = true)]
    json: bool,

    /// How long to wait for a broker
    #[arg(long, global = true, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    timeout: Duration,

    #[command(flatten)]
    keys: ClientKeyFlags,

    /// What a signal cancels.
    #[arg(skip)]
    stop: OnceLock<Cancel>,
}

pub fn main() -> ExitCode {
    crate::allocator::tune();
    cli::run(run)
}

fn run(args: Args) -> anyhow::Result<()> {
    let mut command = args.command;
    let common = args.common;
    if let Some((source, part)) = command.reading() {
        journal::stand_in(source, part, &common)?;
    }
    match command {
        Command::Echo(args) => echo::run(&args, &common),
        Command::Top(args) => top::run(&args, &common),
        Command::Export(args) => export::run(&args, &common),
        Command::Stats(args) => stats::run(&args, &common),
        Command::Spectrum(args) => spectrum::run(&args, &common),
        Command::Cycles(args) => cycles::run(&args, &common),
        Command::Watch(args) => watch::run(&args, &common),
        Command::Alarms(args) => alarms::run(args, &common),
        Command::Record(args) => record::run(&args, &common),
        Command::Play(args) => play::run(&args, &common),
        Command::Pub(args) => publish::run(&args, &common),
        Command::Bridge(args) => bridge::run(args, &common),
        Command::Demo(args) => demo::run(&args, &common),
        Command::Rooms(args) => rooms::run(&args, &common),
        Command::Doctor(args) => doctor::run(args, &common),
        Command::Match(args) => matching::run(&args, &common),
        Command::Status(args) => status::run(&args, &common),
        Command::Plan(args) => plan::run(&args, &common),
        Command::Start(args) => plan::start(args, &common),
        Command::Check(args) => check::run(&args, &common),
        Command::Edit(command) => edit::run(&command, &common),
        Command::Admin(command) => admin::run(command, &common),
        Command::Agent(command) => restart::run(command, &common),
        Command::Password(args) => password::run(&args, &common),
        Command::Keypair(args) => keypair::run(&args, &common),
        Command::StopEncrypting(args) => stop_encrypting::run(&args, &common),
    }
}

impl Command {
    /// What it reads messages from, and which part of that.
    fn reading(&mut self) -> Option<(&mut Source, &mut part::Args)> {
        let listen = match self {
            Self::Echo(listen) | Self::Top(listen) => listen,
            Self::Export(args) => &mut args.listen,
            Self::Stats(args) => &mut args.listen,
            Self::Spectrum(args) => &mut args.measure.listen,
            Self::Cycles(args) => &mut args.measure.listen,
            Self::Watch(args) => &mut args.listen,
            Self::Record(args) => &mut args.listen,
            Self::Play(args) => return Some((&mut args.recording, &mut args.part)),
            _ => return None,
        };
        Some((&mut listen.source, &mut listen.part))
    }
}

impl Common {
    /// From now on a signal cancels the options' token, rather than killing the program.
    fn join_options(&self) -> anyhow::Result<JoinOptions> {
        let mut options = JoinOptions::default();
        options.timeout = self.timeout;
        if self.stop.set(options.cancel.clone()).is_ok() {
            cli::signals::stop_on_signals(&options.cancel)?;
        }
        options.cancel = self.stop.get_or_init(Cancel::default).clone();
        if let Some((folder, own, broker)) = self.keys.client_keys() {
            options.credentials = Some(folder.credentials(&own, &broker)?);
        }
        Ok(options)
    }
}

/// Writes a line to standard output. In JSON too, spelling out a control character is harmless.
fn say(line: impl ToString) -> io::Result<()> {
    writeln!(io::stdout(), "{}", printable(&line.to_string()))
}

fn if_exists(is_forced: bool) -> IfExists {
    if is_forced {
        IfExists::Replace
    } else {
        IfExists::Refuse
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text
        .parse()
        .ok()
        .and_then(|number| Duration::try_from_secs_f64(number).ok());
    duration
        .filter(|duration| !duration.is_zero())
        .ok_or("expected a number of seconds above 0")
}

fn positive(text: &str) -> Result<f64, &'static str> {
    let number: Option<f64> = text.parse().ok();
    number
        .filter(|number| number.is_finite() && *number >= 1e-9)
        .ok_or("expected a number above 0")
}
