//! What the three programs' command lines share: flags, errors, exit codes and signals.

mod flags;
mod manuals;
mod passwords;
pub mod plan;
pub mod signals;

use std::io::{self, Write as _};
use std::process::ExitCode;

use clap::{Arg, ArgAction, Parser};
pub use flags::{BrokerFlags, ClientKeyFlags, KeyFlags};
use mads_core::text::printable;

/// The job ran, and has said itself what failed.
#[derive(Debug)]
pub struct Exit(pub u8);

impl std::fmt::Display for Exit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "exit code {}", self.0)
    }
}

impl std::error::Error for Exit {}

/// Parses the command line and runs the job. A failed job exits 1, and a wrong call 2.
pub fn run<Args: Parser>(job: impl FnOnce(Args) -> anyhow::Result<()>) -> ExitCode {
    mads_core::raise_open_file_limit();
    let version = Arg::new("version")
        .short('v')
        .long("version")
        .action(ArgAction::Version);
    let command = Args::command()
        .version(env!("CARGO_PKG_VERSION"))
        .disable_version_flag(true)
        .arg(version.help("Print the version"));
    let name = command.get_name().to_owned();
    let outcome = match manuals::requested() {
        Some(request) => request.write(command),
        None => {
            match command
                .try_get_matches()
                .and_then(|found| Args::from_arg_matches(&found))
            {
                Ok(args) => job(args),
                Err(error) => return wrong_call(&name, &error),
            }
        }
    };
    let Err(error) = outcome else {
        return ExitCode::SUCCESS;
    };
    if let Some(Exit(code)) = error.downcast_ref() {
        return (*code).into();
    }
    if let Some(error) = error.downcast_ref() {
        return wrong_call(&name, error);
    }
    // Whoever read the output, such as `head`, has all that it wanted.
    if (error.downcast_ref::<io::Error>())
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    complain(&format!("{name}: {error:#}"));
    ExitCode::FAILURE
}

/// A wrong call that the parser of the command line cannot see.
pub fn misuse(cause: impl std::fmt::Display) -> anyhow::Error {
    clap::Error::raw(clap::error::ErrorKind::ValueValidation, cause).into()
}

fn wrong_call(name: &str, error: &clap::Error) -> ExitCode {
    use clap::error::ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand as NoCommand;
    if !error.use_stderr() || error.kind() == NoCommand {
        let _ = error.print();
        return (error.exit_code() as u8).into();
    }
    complain(&format!("{name}: {}", cause_of(error)));
    complain(&format!("Try '{name} --help'."));
    2.into()
}

/// Without the advice on usage that follows it.
fn cause_of(error: &clap::Error) -> String {
    let text = passwords::hidden_in(&error.render().to_string());
    let cause: Vec<&str> = text
        .lines()
        .take_while(|line| !line.is_empty())
        .map(str::trim)
        .collect();
    cause.join(" ").trim_start_matches("error: ").to_owned()
}

/// Writes one line to standard error. If that is closed there is nobody to tell.
pub fn complain(line: &str) {
    let line = passwords::hidden_in(line);
    let _ = writeln!(io::stderr(), "{}", printable(&line));
}
