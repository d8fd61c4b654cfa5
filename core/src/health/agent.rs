//! What is known of an agent.

use std::fmt;
use std::net::IpAddr;

use serde::{Deserialize, Serialize};

use crate::settings::Role;

/// The name under which a client asks only in order to administer a broker.
pub(crate) const ADMINISTRATOR: &str = "administrator";
/// Programs that ask for the settings and need no section: ours, and then MADS's.
const TOOLS: [&str; 9] = [
    ADMINISTRATOR,
    "inspector",
    "studio",
    "doctor",
    "command",
    "dashboard",
    "echo",
    "ini",
    "top",
];

/// Whether an agent is at work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AgentState {
    /// It has a data connection, or had one a moment ago.
    Running,
    /// It said that it would end, and has gone.
    Stopped,
    /// It has gone without saying so.
    Lost,
    /// It has not connected since the broker started.
    #[default]
    #[serde(other)]
    NotStarted,
}

/// An agent that is declared or has been seen. One name on two computers is two agents.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentStatus {
    /// That of its section.
    pub name: String,
    /// Whether it is at work.
    pub state: AgentState,
    /// Its computer's address, unless that is the broker's own.
    pub address: Option<IpAddr>,
    /// Its computer's name if it has given that, or else the address.
    pub host: Option<String>,
    /// Such as `v2.5.2`.
    pub version: Option<String>,
    /// Whether it uses MADS's Arduino library.
    pub is_board: bool,
    /// None of its connections has said who it is.
    pub is_inferred: bool,
    /// When its last connection ended. There is none while it runs.
    pub last_seen: Option<f64>,
    /// The messages that it has sent since the broker started.
    pub published: u64,
    /// Those that were passed to it.
    pub delivered: u64,
    /// Per second, over the last few.
    pub published_rate: f64,
    /// The same for what is passed to it.
    pub delivered_rate: f64,
    /// What waits for it.
    pub queued_bytes: u64,
    /// For how long the oldest of that has waited.
    pub queued_seconds: f64,
    /// Its section, or `[agents]`, has changed since it fetched the settings.
    pub has_older_settings: bool,
    /// A relaunch has closed a connection of its, which has not come back.
    pub is_stranded: bool,
    /// A connection that it had, and that has not come back though the other is there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lacks: Option<Role>,
    /// The ids of its connections.
    pub connections: Vec<u64>,
}

/// An agent has come or gone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// In seconds since the Unix epoch.
    pub at: f64,
    /// Its name.
    pub agent: String,
    /// As in [`AgentStatus::host`].
    pub host: String,
    /// What happened.
    pub kind: ChangeKind,
}

/// How an agent has come or gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeKind {
    /// It runs from here on.
    Connected,
    /// It has ended, and said so.
    Stopped,
    /// It has gone without saying so.
    Lost,
    /// The broker has stopped, so nothing is known from here on.
    #[serde(other)]
    BrokerStopped,
}

/// Whether a program of this name needs no section.
pub fn is_tool(name: &str) -> bool {
    TOOLS.contains(&name)
}

impl AgentStatus {
    /// Such as `scale on pi4`.
    pub fn name_and_host(&self) -> String {
        self.host.as_ref().map_or_else(
            || self.name.clone(),
            |host| format!("{} on {host}", self.name),
        )
    }
}

impl fmt::Display for AgentState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Running => "running",
            Self::Stopped => "stopped",
            Self::Lost => "lost",
            Self::NotStarted => "not started",
        })
    }
}
