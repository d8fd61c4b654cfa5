//! `mads-inspect pause`, `resume`, `relaunch`, `quit` and `log`, and how each command reaches a broker.

use std::io::{self, IsTerminal as _};
use std::path::Path;
use std::time::Duration;

use mads_core::Cancel;
use mads_core::admin::{AdminError, Client, Login};
use mads_core::broker::{self, Level, LogLine};
use mads_core::source::{Address, JoinError};
use serde_json::json;

use super::{Common, say};
use crate::{cli, units};

const PASSWORD_VARIABLE: &str = "MADS_EDIT_PASSWORD";
const FOLLOWING_PERIOD: Duration = Duration::from_millis(500);

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Make a broker hold messages instead of forwarding them
    Pause { source: Address },
    /// Make a broker deliver what it holds, and continue
    Resume { source: Address },
    /// Make a broker apply the saved [broker] settings
    Relaunch { source: Address },
    /// Stop a broker on this computer
    Quit { source: Address },
    /// Print a broker's log, or the output of one of its processes
    Log {
        source: Address,
        /// Go on printing new lines
        #[arg(short, long)]
        follow: bool,
        /// A process of its plan
        #[arg(long, value_name = "NAME")]
        process: Option<String>,
    },
}

/// A broker that is being administered.
pub struct Administered {
    client: Client,
    cancel: Cancel,
}

pub fn run(command: Command, common: &Common) -> anyhow::Result<()> {
    let (source, order, news) = match command {
        Command::Log {
            source,
            follow,
            process,
        } => {
            return log(
                Administered::at(source, common)?,
                process,
                follow,
                common.json,
            );
        }
        Command::Pause { source } => (
            source,
            broker::Command::Pause,
            "Paused. Messages are held until you resume.",
        ),
        Command::Resume { source } => (source, broker::Command::Resume, "Resumed."),
        Command::Relaunch { source } => (source, broker::Command::Relaunch, "Relaunched."),
        Command::Quit { source } => (source, broker::Command::Stop, "Stopped."),
    };
    Administered::at(source, common)?.ask(|client| client.command(order.clone()))?;
    Ok(if common.json { Ok(()) } else { say(news) }?)
}

impl Administered {
    pub fn at(address: Address, common: &Common) -> anyhow::Result<Self> {
        let options = common.join_options()?;
        let password = std::env::var(PASSWORD_VARIABLE)
            .ok()
            .filter(|it| !it.is_empty());
        let editor = common
            .keys
            .editor_keys()
            .map(|(folder, own, broker)| folder.credentials(&own, &broker));
        let login = Login {
            password: password.map(Into::into),
            editor: editor.transpose()?,
        };
        Ok(Self {
            client: Client::new(address, &options, login),
            cancel: options.cancel,
        })
    }

    /// There is none if the argument is the path of a file.
    pub fn instead_of(file: &Path, common: &Common) -> anyhow::Result<Option<Self>> {
        let address = file.to_str().filter(|text| {
            ["tcp://", "ipc://", "room:"]
                .iter()
                .any(|start| text.starts_with(start))
        });
        address
            .map(|text| Self::at(text.parse()?, common))
            .transpose()
    }

    /// Returns whether the time has passed with no signal.
    pub fn wait(&self, time: Duration) -> bool {
        self.cancel.sleep(time)
    }

    /// Asks the user for the password if the broker wants one.
    pub fn ask<T>(
        &mut self,
        mut request: impl FnMut(&mut Client) -> Result<T, AdminError>,
    ) -> anyhow::Result<T> {
        match request(&mut self.client) {
            Err(AdminError::NeedsPassword) if io::stdin().is_terminal() => {
                self.client
                    .set_password(Some(rpassword::prompt_password("Edit password: ")?.into()));
                Ok(request(&mut self.client)?)
            }
            Err(error @ AdminError::NeedsPassword) => {
                anyhow::bail!("{error}: put that in {PASSWORD_VARIABLE}")
            }
            outcome => Ok(outcome?),
        }
    }
}

/// Lines of a log, and where to go on from.
struct Batch {
    /// Tells its broker from one that has replaced it.
    started_at: f64,
    lines: Vec<LogLine>,
    next: u64,
}

fn log_from(client: &mut Client, next: u64) -> Result<Batch, AdminError> {
    let (status, lines) = client.log_from(next)?;
    Ok(Batch {
        started_at: status.started_at,
        next: lines.last().map_or(next, |last| last.number + 1),
        lines,
    })
}

/// One who follows gets a line once it is whole.
fn output_from(
    client: &mut Client,
    process: &str,
    next: u64,
    follows: bool,
) -> Result<Batch, AdminError> {
    let started_at = client.status()?.started_at;
    let request = broker::Command::ReadOutput {
        process: Some(process.to_owned()),
        after: next,
    };
    let mut output = client.command(request)?.into_output();
    output.lines.retain(|line| !(follows && line.is_open));
    let lines = output.lines.into_iter().map(|line| LogLine {
        number: line.number,
        time: line.time,
        level: Level::Info,
        text: match (line.is_note, line.process == process) {
            (true, _) => format!("--- {}: {}", line.process, line.text),
            (false, true) => line.text,
            (false, false) => format!("{}: {}", line.process, line.text),
        },
    });
    Ok(Batch {
        started_at,
        lines: lines.collect(),
        next: output.revision,
    })
}

fn log(
    mut broker: Administered,
    process: Option<String>,
    follows: bool,
    as_json: bool,
) -> anyhow::Result<()> {
    let mut next = 0;
    let mut started_at = None;
    let mut is_down = false;
    loop {
        let batch = broker.ask(|client| match &process {
            Some(process) => output_from(client, process, next, follows),
            None => log_from(client, next),
        });
        match batch {
            // A broker that has started again counts from 0.
            Ok(batch)
                if started_at
                    .replace(batch.started_at)
                    .is_some_and(|at| at != batch.started_at) =>
            {
                next = 0;
                continue;
            }
            Ok(batch) => {
                next = batch.next;
                is_down = false;
                batch
                    .lines
                    .iter()
                    .try_for_each(|line| print(line, as_json))?;
            }
            Err(error) => match error.downcast_ref() {
                Some(AdminError::Join(JoinError::Cancelled)) if follows => return Ok(()),
                Some(AdminError::Join(_) | AdminError::LockedOut) if started_at.is_some() => {
                    if !is_down {
                        cli::complain(&format!("mads-inspect: still trying, but {error}"));
                    }
                    is_down = true;
                }
                _ => return Err(error),
            },
        }
        if !follows || !broker.wait(FOLLOWING_PERIOD) {
            return Ok(());
        }
    }
}

fn print(
    LogLine {
        number,
        time,
        level,
        text,
    }: &LogLine,
    as_json: bool,
) -> io::Result<()> {
    let (name, mark) = match level {
        Level::Banner | Level::Info => ("info", ""),
        Level::Warning => ("warning", "Warning: "),
        Level::Error => ("error", "Error: "),
    };
    if as_json {
        say(json!({"number": number, "time": time, "level": name, "text": text}))
    } else {
        say(format!(
            "{} {mark}{text}",
            units::local_time(*time, "[%Y-%m-%d %H:%M:%S]")
        ))
    }
}
