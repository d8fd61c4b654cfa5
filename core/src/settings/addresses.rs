//! Where a broker listens, and what it offers there.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Endpoint, EndpointError, Settings};
use crate::Value;
use crate::topic::{AGENT_EVENT, CLOCKSYNC, CONTROL, INFO};

/// Which of the broker's three sockets a connection is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Role {
    /// The frontend.
    Publisher,
    /// The backend.
    Subscriber,
    /// The settings service.
    Settings,
}

impl Role {
    pub(crate) const ALL: [Self; 3] = [Self::Publisher, Self::Subscriber, Self::Settings];

    /// The name of its socket, as in the keys `frontend_address` and `frontend_ipc`.
    pub(crate) fn socket_name(self) -> &'static str {
        match self {
            Self::Publisher => "frontend",
            Self::Subscriber => "backend",
            Self::Settings => "settings",
        }
    }

    /// The key in the settings that has the address of its socket.
    pub(crate) fn address_key(self) -> String {
        format!("{}_address", self.socket_name())
    }

    /// Whether agents use this topic on its socket by themselves.
    pub(crate) fn is_automatic(self, name: &[u8]) -> bool {
        let topics: &[&str] = match self {
            Self::Publisher => &[CLOCKSYNC, AGENT_EVENT, INFO],
            Self::Subscriber | Self::Settings => &[CLOCKSYNC, CONTROL],
        };
        topics.iter().any(|it| it.as_bytes() == name)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Publisher => "publisher",
            Self::Subscriber => "subscriber",
            Self::Settings => "settings",
        })
    }
}

/// Why a broker cannot start from its section.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub(super) String);

/// Where a broker's three sockets listen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Addresses {
    /// For publishers.
    pub(crate) frontend: Endpoint,
    /// For subscribers.
    pub(crate) backend: Endpoint,
    /// For settings requests.
    pub settings: Endpoint,
}

/// What a settings file would offer to other computers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exposure {
    /// The addresses that reach beyond this computer.
    pub addresses: Vec<Endpoint>,
    /// Whether the edit port is among them.
    #[serde(default)]
    pub is_editable: bool,
    /// Each agent that has an attachment, and the path as written.
    pub attachments: Vec<(String, String)>,
}

impl Settings {
    /// With each tcp address of `[broker]` moved to `host`.
    pub fn with_broker_host(&self, host: &str) -> Result<Self, ConfigError> {
        let mut edited = self.clone();
        for (role, address) in Addresses::of(self, "broker")?.by_role() {
            let path = ["broker", &role.address_key()];
            if let Endpoint::Tcp { port, .. } = address {
                let moved = Endpoint::tcp(host, *port).to_string();
                let toml = super::toml_string(&moved, self.source_of(&path));
                edited = edited
                    .set(&path, &toml)
                    .map_err(|error| ConfigError(error.to_string()))?;
            }
        }
        Ok(edited)
    }
}

impl Addresses {
    /// The addresses in a broker's section, or else the usual ports on loopback.
    pub fn of(settings: &Settings, section: &str) -> Result<Self, ConfigError> {
        let address = |role: Role, default_port: u16| {
            let key = role.address_key();
            let refuse = |why: String| ConfigError(format!("{key} in [{section}]: {why}"));
            match settings.get(&[section, &key]) {
                None => Ok(Endpoint::tcp("127.0.0.1", default_port)),
                Some(Value::Text(text)) => text.parse().map_err(|e| refuse(format!("{e}"))),
                Some(other) => Err(refuse(format!("{other} is not an address in quotes"))),
            }
        };
        Ok(Self {
            frontend: address(Role::Publisher, 9090)?,
            backend: address(Role::Subscriber, 9091)?,
            settings: address(Role::Settings, 9092)?,
        })
    }

    /// Each address with the role of those who connect to it.
    pub fn by_role(&self) -> [(Role, &Endpoint); 3] {
        [
            (Role::Publisher, &self.frontend),
            (Role::Subscriber, &self.backend),
            (Role::Settings, &self.settings),
        ]
    }

    /// Each role for which `[agents]` has the wrong port, with that port and the right one.
    pub(crate) fn port_mismatches(&self, settings: &Settings) -> Vec<(Role, u16, u16)> {
        let mismatch = |(role, bound): (Role, &Endpoint)| match settings.agents_address(role) {
            Ok(Endpoint::Tcp { port: told, .. }) => {
                Some((role, told, bound.port().filter(|&port| port != told)?))
            }
            _ => None,
        };
        self.by_role()
            .into_iter()
            .take(2)
            .filter_map(mismatch)
            .collect()
    }

    /// Each role whose port is another in `other`, with both ports.
    pub(crate) fn moves_to(&self, other: &Self) -> Vec<(Role, u16, u16)> {
        let pairs = self.by_role().into_iter().zip(other.by_role()).take(2);
        pairs
            .filter_map(|((role, old), (_, new))| Some((role, old.port()?, new.port()?)))
            .filter(|(_, old, new)| old != new)
            .collect()
    }

    /// Two sockets that cannot both be bound, because they have the same address.
    pub(crate) fn clash(&self) -> Option<(Role, Role)> {
        let all = self.by_role();
        let clashes = |a: &Endpoint, b: &Endpoint| match (a, b) {
            (Endpoint::Ipc(a), Endpoint::Ipc(b)) => a == b,
            _ => {
                let same_host = a.host() == b.host() || a.is_wildcard() || b.is_wildcard();
                a.port().is_some() && a.port() == b.port() && same_host
            }
        };
        let pairs = [(0, 1), (0, 2), (1, 2)].map(|(a, b)| (all[a], all[b]));
        pairs
            .into_iter()
            .find(|(a, b)| clashes(a.1, b.1))
            .map(|(a, b)| (a.0, b.0))
    }
}

impl Exposure {
    /// What a broker with these settings would offer; nothing if it stays on this computer.
    pub fn of(settings: &Settings, section: &str) -> Option<Self> {
        let all = Addresses::of(settings, section).ok()?;
        let outward = all.by_role().into_iter().filter(|(_, at)| !at.is_local());
        let edit = settings
            .edit_address(section)
            .ok()
            .flatten()
            .filter(|at| !at.is_local());
        let addresses: Vec<Endpoint> = outward
            .map(|(_, at)| at.clone())
            .chain(edit.clone())
            .collect();
        let attachment = |(name, _): (&str, &Value)| {
            Some((name.to_owned(), settings.attachment_of(name)?.to_owned()))
        };
        (!addresses.is_empty()).then(|| Self {
            addresses,
            is_editable: edit.is_some(),
            attachments: settings.sections().filter_map(attachment).collect(),
        })
    }
}

impl Settings {
    /// The file that an agent is sent with the settings, as its section names it.
    pub(crate) fn attachment_of(&self, agent: &str) -> Option<&str> {
        let written = self.get(&[agent, "attachment"])?.as_str()?;
        (!written.is_empty()).then_some(written)
    }

    /// The address that `[agents]` gives to publishers or to subscribers.
    pub(crate) fn agents_address(&self, role: Role) -> Result<Endpoint, EndpointError> {
        let key = role.address_key();
        match self.get(&["agents", &key]).and_then(Value::as_str) {
            Some(text) => text.parse(),
            None => Ok(Endpoint::tcp("localhost", 9090 + role as u16)),
        }
    }
}
