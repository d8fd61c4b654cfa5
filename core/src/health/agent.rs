//! What is known of an agent.

use std::fmt;
use std::net::IpAddr;

use serde::{Deserialize, Serialize};

use super::is_default;
use crate::settings::Role;
use crate::topic::Topic;

/// The name under which a client asks only in order to administer a broker.
pub(crate) const ADMINISTRATOR: &str = "administrator";
/// Programs that ask for the settings and need no section: ours, and then MADS's.
const TOOLS: [&str; 10] = [
    ADMINISTRATOR,
    "inspector",
    "studio",
    "doctor",
    "command",
    "dashboard",
    "echo",
    "ini",
    "top",
    "__mads_up_probe__",
];
/// In a target, the broker's own computer.
const HERE: &str = "localhost";

/// What tells one row of agents from another.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AgentKey {
    /// That of its section.
    pub name: String,
    /// Its computer's address, unless that is the broker's own.
    pub address: Option<IpAddr>,
}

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
    /// How many of its programs run.
    #[serde(skip_serializing_if = "is_default")]
    pub instances: usize,
    /// How many more should, and have gone without saying so.
    #[serde(skip_serializing_if = "is_default")]
    pub lost_instances: usize,
    /// When it, or the last of those, was lost.
    #[serde(skip_serializing_if = "is_default")]
    pub lost_at: Option<f64>,
    /// How it was lost, if it is.
    #[serde(skip_serializing_if = "is_default")]
    pub loss: Loss,
    /// How often it has started again, for whatever reason.
    #[serde(skip_serializing_if = "is_default")]
    pub restarts: u64,
    /// In a crash loop, its starts of the last five minutes that followed no shutdown.
    #[serde(skip_serializing_if = "is_default")]
    pub recent_crashes: usize,
    /// Its clock less the broker's, in seconds.
    #[serde(skip_serializing_if = "is_default")]
    pub clock_offset: Option<f64>,
    /// When it last sent on a topic of its own.
    #[serde(skip_serializing_if = "is_default")]
    pub last_message: Option<f64>,
    /// The last error that it has reported.
    #[serde(skip_serializing_if = "is_default")]
    pub last_error: Option<ReportedError>,
    /// It has stopped sending, for no reason that the broker knows of.
    #[serde(skip_serializing_if = "is_default")]
    pub silence: Option<Silence>,
    /// What has changed since it fetched the settings, such as `period 500 → 250`, if that is known.
    #[serde(skip_serializing_if = "is_default")]
    pub changed_settings: Vec<String>,
    /// Another agent would fit its subscriber as well, so what it is passed is in doubt.
    #[serde(skip_serializing_if = "is_default")]
    pub has_guessed_subscriber: bool,
}

/// How an agent was lost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Loss {
    /// The broker no longer lets it in.
    Denied,
    /// It has not returned since the broker started again.
    BrokerRestart,
    /// It was told to restart, ended, and has not returned.
    OwnRestart,
    /// It has gone, or does not answer.
    #[default]
    #[serde(other)]
    Unexplained,
}

/// The `info.error` of an event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReportedError {
    /// In seconds since the Unix epoch.
    pub at: f64,
    /// Its beginning.
    pub text: String,
    /// The agent has not started again since, and nobody has dismissed it.
    pub is_current: bool,
}

/// A steady sender has stopped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Silence {
    /// When it last sent, in seconds since the Unix epoch.
    pub since: f64,
    /// Where it is missed.
    pub topic: Topic,
}

/// Something that has happened to an agent.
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
    /// The text of an error.
    #[serde(default, skip_serializing_if = "is_default")]
    pub detail: String,
}

/// What has happened to an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeKind {
    /// It runs from here on.
    Connected,
    /// It has ended, and said so.
    Stopped,
    /// It has gone without saying so.
    Lost,
    /// The same for one of its instances, while others run.
    InstanceLost,
    /// It has gone without saying so, and started again before it counted as lost.
    Crashed,
    /// It has reported an error.
    Error,
    /// The broker was killed, or its computer went down, so nothing is known from here on.
    BrokerLost,
    /// The broker has stopped, so nothing is known from here on.
    #[serde(other)]
    BrokerStopped,
}

/// Whether a program of this name needs no section.
pub fn is_tool(name: &str) -> bool {
    TOOLS.contains(&name)
}

impl AgentStatus {
    /// What tells it from every other row.
    pub fn key(&self) -> AgentKey {
        AgentKey {
            name: self.name.clone(),
            address: self.address,
        }
    }

    pub(crate) fn is(&self, key: &AgentKey) -> bool {
        self.name == key.name && self.address == key.address
    }

    /// Names it in a command, and not its namesakes: `NAME@HOST`.
    pub fn target(&self) -> String {
        format!("{}{}", self.name, self.target_of_host())
    }

    /// Names all agents of its computer: `@HOST`.
    pub(crate) fn target_of_host(&self) -> String {
        match self.address {
            Some(address) => format!("@{address}"),
            None => format!("@{HERE}"),
        }
    }

    /// Whether `NAME`, `NAME@HOST` or `@HOST` means it. A host is a name or an address.
    pub fn is_meant_by(&self, target: &str) -> bool {
        let is_there = |host: &str| match (self.address, host.parse::<IpAddr>()) {
            (address, _) if host == HERE => address.is_none(),
            (address, Ok(given)) => address.map_or(given.is_loopback(), |own| own == given),
            (_, Err(_)) => self.host.as_deref() == Some(host),
        };
        let parts = target.rsplit_once('@');
        self.name == target
            || parts.is_some_and(|(name, host)| {
                (name.is_empty() || name == self.name) && is_there(host)
            })
    }

    /// Whether it is worth telling it to restart or stop. A board takes no commands.
    pub fn takes_commands(&self) -> bool {
        self.state == AgentState::Running && !self.is_board
    }

    /// The error that it has reported since its last start.
    pub fn current_error(&self) -> Option<&ReportedError> {
        self.last_error.as_ref().filter(|it| it.is_current)
    }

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
