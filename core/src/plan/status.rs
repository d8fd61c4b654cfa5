//! What a client sees of a plan.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Launch;

/// The plan's file, as a broker has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanStatus {
    /// On the broker's computer.
    pub path: String,
    /// Why the file, as it is now, is not the plan that is followed.
    pub fault: Option<String>,
    /// What was skipped in it.
    pub warnings: Vec<String>,
}

/// Whether a process is at work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ProcessState {
    /// It starts once its `after` is ready, or the delay after a failure has passed.
    Waiting,
    /// It runs, and has not passed its `ready` test.
    Starting,
    /// It runs.
    Running,
    /// It has ended with an error, and stays down.
    Failed,
    /// It was not started, was stopped, or has ended without an error.
    #[default]
    #[serde(other)]
    Stopped,
}

/// One process of a plan.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ProcessStatus {
    /// As in the plan.
    pub name: String,
    /// Whether it is at work.
    pub state: ProcessState,
    /// Its id, while it runs.
    pub pid: Option<u32>,
    /// How often it was started after the first time.
    pub restarts: u32,
    /// Of its last run. Death by a signal gives 128 and the signal's number.
    pub exit_code: Option<i32>,
    /// The name under which it has joined the network.
    pub agent: Option<String>,
    /// The section of the settings that it has used, or that its command suggests.
    pub section: Option<String>,
    /// The name of its table in the plan.
    pub table: String,
    /// That table's command, before the templates are filled in.
    pub written_command: String,
    /// What its next start runs.
    pub launch: Launch,
    /// Whether it starts with the others.
    pub is_enabled: bool,
    /// Whether its command may be run.
    pub is_approved: bool,
    /// It has been told to end, and has not yet.
    pub is_ending: bool,
    /// It runs with a command that the plan no longer gives it.
    pub has_older_command: bool,
    /// It runs, though the plan no longer lists it.
    pub is_unlisted: bool,
    /// Its `ready` test is taking long.
    pub is_late: bool,
    /// The table that keeps it from starting.
    pub waits_for: Option<String>,
    /// Whether nothing will start that table.
    pub waits_in_vain: bool,
    /// When its present run began, in seconds since the Unix epoch.
    pub since: Option<f64>,
    /// A program that its command names, and that has changed since then.
    pub rebuilt: Option<String>,
    /// Its latest failure, until it is stopped or has run for a while.
    pub crash: Option<Crash>,
    /// With its children.
    pub usage: Option<Usage>,
    /// Of its own connections, where the system tells which those are.
    pub rates: Option<Rates>,
    /// The names that its command suggests for its agent.
    #[serde(skip)]
    pub(crate) likely_names: Arc<[String]>,
}

/// How a process has failed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Crash {
    /// There is none if it could not be started, or if nobody saw its end.
    pub exit_code: Option<i32>,
    /// The end of its output, or why it could not be started.
    pub last_lines: Vec<String>,
}

/// What a process and its children take.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// In percent of one core.
    pub processor: f32,
    /// Resident, in bytes.
    pub memory: u64,
    /// By these two, a connection to the broker is known to be its own.
    #[serde(skip)]
    pub(crate) pids: Vec<u32>,
    #[serde(skip)]
    pub(crate) tcp_ports: Vec<u16>,
}

/// Messages per second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rates {
    /// What it sends.
    pub published: f64,
    /// What is passed to it.
    pub delivered: f64,
}

impl ProcessState {
    /// Whether there is a process.
    pub fn is_alive(self) -> bool {
        matches!(self, Self::Starting | Self::Running)
    }
}

impl ProcessStatus {
    /// Whether it runs, or will by itself.
    pub fn is_active(&self) -> bool {
        self.state.is_alive() || self.state == ProcessState::Waiting
    }

    /// Whether that is its name or its table's.
    pub fn is_called(&self, name: &str) -> bool {
        self.name == name || self.table == name
    }
}

impl fmt::Display for ProcessState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Waiting => "waiting",
            Self::Starting => "starting",
            Self::Running => "running",
            Self::Stopped => "stopped",
            Self::Failed => "failed",
        })
    }
}
