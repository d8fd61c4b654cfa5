//! Starts, follows and ends a command with all its children, in each system's way.
//!
//! A [`Tree`] never depends on the program that started it. Its output waits in a pipe that stays
//! open, so another program can take it over from its [`Mark`].

mod ports;
mod remains;
mod table;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub(super) use ports::TcpSockets;
pub(super) use remains::Remains;
use serde::{Deserialize, Serialize};
pub(super) use table::{ProcessId, Table};
#[cfg(unix)]
pub(super) use unix::Tree;
#[cfg(windows)]
pub(super) use windows::Tree;

/// What another program needs to find a tree again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Mark {
    /// The process from which the others descend.
    pub leader: ProcessId,
    /// On Windows, the handles that were left with it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub handles: Vec<usize>,
}

/// How a command has ended.
#[derive(Clone, Copy, Debug)]
pub(super) struct Exit {
    /// There is none if nobody saw it.
    pub code: Option<i32>,
}

/// Python holds its output back when that goes to a pipe.
fn unbuffer_python(command: &mut std::process::Command) {
    const VARIABLE: &str = "PYTHONUNBUFFERED";
    if std::env::var_os(VARIABLE).is_none() {
        command.env(VARIABLE, "1");
    }
}
