//! Runs the processes that a `director.toml` lists.
//!
//! A [`Plan`] is the file. The `machine` decides what starts and ends, with no process and no
//! clock, and the `driver` gives it both. Processes do not depend on the program that started
//! them: the `record` lets the next broker take them over, with their input and output.

mod command_line;
mod driver;
mod file;
mod machine;
mod name;
mod output;
mod program_files;
mod ready;
mod record;
mod runner;
mod status;
mod system;

pub use command_line::BrokerCall;
pub use file::{FILE_NAME, Instance, Launch, Plan, PlanError, set_command};
#[cfg(any(test, fuzzing))]
pub(crate) use output::check_output;
pub use output::{Output, OutputLine, Span, Style};
pub(crate) use runner::Runner;
pub use runner::{Order, Setup, kill_processes};
pub use status::{Crash, PlanStatus, ProcessState, ProcessStatus, Rates, Usage};
