//! What a client sees of the broker.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use parking_lot::{Condvar, Mutex};
use serde::{Deserialize, Serialize};

use super::counters::Meters;
use super::log::Log;
use super::{Addresses, AlarmSummary, Counters, KeptEncryption, LogLine, Peer, Rate, Refusal};
use crate::Waker;
use crate::discovery::Advertising;
use crate::health::{AgentState, AgentStatus, Change, Problem, RollCall, is_tool};
use crate::host::Interface;
use crate::journal::{Catalog, JournalStatus};
use crate::keys::{NamedKey, PublicKey};
use crate::plan::{PlanStatus, ProcessStatus};
use crate::settings::{Endpoint, Exposure, Role, Settings, Tag};

/// Whether the broker is at work.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum State {
    /// Reading the settings and binding the ports.
    #[default]
    Starting,
    /// Forwarding.
    Running,
    /// Holding messages.
    Paused,
    /// Its ports are free.
    Stopped,
    /// It could not start.
    Failed(Failure),
}

/// Why a broker could not start, or could not carry out a command.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[error("{message}")]
pub struct Failure {
    /// The cause, with the file, key or address that it concerns.
    pub message: String,
    /// If a port was taken: the settings URI that a broker which holds it would have.
    pub occupant: Option<Endpoint>,
}

/// An address to give to agents.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SettingsUri {
    /// The address.
    pub uri: Endpoint,
    /// The interface, or another word on where it works.
    pub label: String,
}

/// The broker at one moment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    /// Whether it is at work.
    pub state: State,
    /// Its process, and when it began. Together they tell it from a broker that has replaced it.
    pub process: u32,
    /// In seconds since the Unix epoch.
    pub started_at: f64,
    /// The file that it serves, on its own computer.
    pub path: String,
    /// The section of that with its own keys.
    pub section: String,
    /// Its state folder, likewise.
    pub state_folder: Option<String>,
    /// What its journal holds, unless that is off.
    pub journal: Option<Arc<JournalStatus>>,
    /// Its addresses, while it has them.
    pub bound: Option<Addresses>,
    /// Where other computers can administer it, if they can.
    pub edit_address: Option<Endpoint>,
    /// Every way to reach its settings, the most widely useful first.
    pub settings_uris: Vec<SettingsUri>,
    /// The last good contents of the settings file.
    #[serde(skip)]
    pub served: Option<Settings>,
    /// Their version.
    pub served_tag: Option<Tag>,
    /// What a launch from them would open to other computers, while consent to that is lacking.
    pub unconsented: Option<Exposure>,
    /// Why the file, as it is now, is not what is served.
    pub file_problem: Option<String>,
    /// The version of the file, while that is not TOML.
    pub broken_tag: Option<Tag>,
    /// Whether the file's keys for the broker differ from those that it runs with.
    pub needs_relaunch: bool,
    /// The data ports that a relaunch would move: whose, from where, and to where.
    pub moving_ports: Vec<(Role, u16, u16)>,
    /// Why the last relaunch fell back on the earlier addresses.
    pub relaunch_problem: Option<String>,
    /// Its room.
    pub room: String,
    /// Whether agents can find it by that.
    pub advertising: Advertising,
    /// Whether it runs with encryption.
    pub encrypted: bool,
    /// If that was turned on by an administrator, and is kept in the state folder.
    pub kept_encryption: Option<KeptEncryption>,
    /// Its own public key, with encryption.
    pub own_key: Option<PublicKey>,
    /// The keys that get in, with encryption.
    pub authorised: Vec<NamedKey>,
    /// Who was refused, in the order of their first attempts.
    pub refusals: Vec<Refusal>,
    /// Every connection.
    pub peers: Arc<[Peer]>,
    /// Every agent, declared or seen.
    pub agents: Arc<[AgentStatus]>,
    /// Their comings and goings, the oldest first.
    pub history: Arc<[Change]>,
    /// The latest commands to them, and what they have done.
    pub roll_calls: Vec<RollCall>,
    /// The file that lists its processes.
    pub plan: Option<PlanStatus>,
    /// Those processes, in the plan's order.
    pub processes: Arc<[ProcessStatus]>,
    /// There is none unless it runs the alarms of its state folder.
    pub alarms: Option<AlarmSummary>,
    /// All that is wrong, the worst first.
    pub problems: Arc<[Problem]>,
    /// Whether the logger is paused, if one has said so in the last few seconds.
    pub logger_paused: Option<bool>,
    /// The totals, as of the last second.
    pub counters: Counters,
    /// The traffic of each of the last seconds, the latest last. Silence comes in steps.
    pub rates: VecDeque<Rate>,
}

impl Status {
    /// Whether another broker that read the file now would come up as this one is.
    pub fn runs_as_its_file_says(&self) -> bool {
        self.file_problem.is_none() && self.relaunch_problem.is_none() && !self.needs_relaunch
    }

    /// The names of the agents that are running.
    pub fn agent_names(&self) -> BTreeSet<&str> {
        self.agents
            .iter()
            .filter(|it| it.state == AgentState::Running)
            .map(|it| it.name.as_str())
            .collect()
    }

    /// The process of that name, the instances of that table, or else those that run that agent.
    pub fn processes_named(&self, name: &str) -> Vec<&ProcessStatus> {
        let called = Vec::from_iter(self.processes.iter().filter(|it| it.is_called(name)));
        if !called.is_empty() {
            return called;
        }
        let of_agent = self.processes.iter();
        let mut found = Vec::from_iter(of_agent.filter(|it| it.section.as_deref() == Some(name)));
        // A plan may keep another variant of an agent at hand.
        if found.iter().any(|it| it.is_active()) {
            found.retain(|it| it.is_active());
        } else if found.iter().any(|it| it.is_enabled) {
            found.retain(|it| it.is_enabled);
        }
        found
    }

    /// Those that a command to `NAME` or `NAME@HOST` goes to, in place of an agent on this computer.
    pub fn processes_meant_by(&self, target: &str) -> Vec<&ProcessStatus> {
        let mut agents = self.agents.iter();
        let agent = agents.find(|it| it.address.is_none() && it.is_meant_by(target));
        let found = self.processes_named(agent.map_or(target, |it| &it.name));
        let is_connected = agent.is_some_and(|it| !it.connections.is_empty());
        if is_connected && !found.iter().any(|it| it.state.is_alive()) {
            // It was started in another way.
            return Vec::new();
        }
        found
    }

    /// The connections that a message on that topic would go to.
    pub fn subscribers_of(&self, topic: &[u8]) -> impl Iterator<Item = &Peer> {
        self.peers.iter().filter(move |peer| peer.receives(topic))
    }

    /// Whether other computers can reach any of the sockets.
    pub fn is_open_to_network(&self) -> bool {
        self.bound
            .iter()
            .any(|bound| bound.by_role().iter().any(|(_, at)| !at.is_local()))
    }

    /// How many agents are connected. One may have a connection of each role, so those without a
    /// name are counted by role.
    pub fn connected_agents(&self) -> usize {
        let with_role = |role: Role| {
            let is_agent = |peer: &&Peer| peer.agent.as_ref().is_none_or(|it| !is_tool(&it.name));
            self.peers
                .iter()
                .filter(move |peer| peer.role == role)
                .filter(is_agent)
        };
        let roles = [Role::Publisher, Role::Subscriber];
        let named = roles
            .into_iter()
            .flat_map(with_role)
            .filter_map(|peer| Some(&peer.agent.as_ref()?.name));
        let connections = roles.map(|role| with_role(role).count());
        named
            .collect::<BTreeSet<_>>()
            .len()
            .max(connections[0])
            .max(connections[1])
    }
}

impl State {
    /// Whether the ports are bound.
    pub fn is_up(&self) -> bool {
        matches!(self, Self::Running | Self::Paused)
    }
}

impl Failure {
    pub(crate) fn new(message: impl ToString) -> Self {
        Self {
            message: message.to_string(),
            occupant: None,
        }
    }
}

/// The URIs of a settings socket that is bound to `bound`, and perhaps to a socket file.
pub(super) fn settings_uris(
    bound: &Endpoint,
    ipc: Option<&Endpoint>,
    interfaces: &[Interface],
    hostname: &str,
) -> Vec<SettingsUri> {
    let entry = |uri: Endpoint, label: &str| SettingsUri {
        uri,
        label: label.to_owned(),
    };
    let mut uris: Vec<SettingsUri> = Vec::new();
    if let Some(port) = bound.port()
        && bound.is_wildcard()
    {
        let mut outward: Vec<&Interface> =
            interfaces.iter().filter(|i| !i.ip.is_loopback()).collect();
        outward.sort_by_key(|interface| interface.broadcast.is_none());
        let numeric = outward
            .iter()
            .map(|i| entry(Endpoint::tcp(i.ip.to_string(), port), &i.name));
        uris.extend(numeric);
        if let Some(name) = hostname.split('.').next()
            && !uris.is_empty()
        {
            uris.push(entry(
                Endpoint::tcp(format!("{name}.local"), port),
                "by name, with mDNS",
            ));
        }
    }
    let here = bound.seen_from_here();
    let interface = interfaces.iter().find(|i| here.ip() == Some(i.ip.into()));
    let label = match interface {
        _ if here.is_local() => "loopback",
        Some(interface) => &interface.name,
        None => "network",
    };
    uris.push(entry(here, label));
    uris.extend(ipc.map(|uri| entry(uri.clone(), "local socket file")));
    uris
}

/// Where the supervisor posts its news. The workers that own sockets never take these locks.
#[derive(Debug)]
pub(super) struct StatusCell {
    status: Mutex<Arc<Status>>,
    posted: Condvar,
    log: Mutex<Log>,
    /// What the journal holds, while there is one.
    pub catalog: Mutex<Option<Arc<Catalog>>>,
    pub meters: Arc<Meters>,
    waker: Waker,
}

impl StatusCell {
    pub(super) fn new(waker: Waker) -> Self {
        Self {
            status: Mutex::default(),
            posted: Condvar::new(),
            log: Mutex::default(),
            catalog: Mutex::default(),
            meters: Arc::default(),
            waker,
        }
    }

    pub(super) fn status(&self) -> Arc<Status> {
        self.status.lock().clone()
    }

    pub(super) fn wait_for(&self, is_ready: impl Fn(&Status) -> bool) -> Arc<Status> {
        let mut status = self.status.lock();
        self.posted
            .wait_while(&mut status, |status| !is_ready(status));
        status.clone()
    }

    /// Wakes the client only if something has changed, so that an idle window can rest.
    pub(super) fn post(&self, status: &Status) {
        if *self.status() != *status {
            *self.status.lock() = Arc::new(status.clone());
            self.posted.notify_all();
            self.waker.wake();
        }
    }

    pub(super) fn log(&self, line: LogLine) {
        self.log.lock().push(line);
        self.waker.wake();
    }

    pub(super) fn log_from(&self, number: u64) -> Vec<LogLine> {
        self.log.lock().from(number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_addresses_that_work_are_offered() {
        let interfaces =
            [("lo", [127, 0, 0, 1]), ("eth0", [10, 0, 0, 5])].map(|(name, ip)| Interface {
                name: name.into(),
                ip: ip.into(),
                broadcast: None,
            });
        let uris = |host: &str| -> Vec<String> {
            let found = settings_uris(
                &Endpoint::tcp(host, 1),
                None,
                &interfaces,
                "rig.example.org",
            );
            found.iter().map(|entry| entry.uri.to_string()).collect()
        };
        assert_eq!(
            uris("0.0.0.0"),
            ["tcp://10.0.0.5:1", "tcp://rig.local:1", "tcp://127.0.0.1:1"]
        );
        assert_eq!(uris("127.0.0.1"), ["tcp://127.0.0.1:1"]);
        assert_eq!(uris("10.0.0.5"), ["tcp://10.0.0.5:1"]);
    }
}
