//! How a user names a network, an exchange or a recording.

use std::fmt;
use std::net::Ipv6Addr;
use std::str::FromStr;

use super::SourceError;
use crate::amqp::Exchange;
use crate::recording::Location;
use crate::settings::{Endpoint, EndpointError};
use crate::topic::Syntax;

const DEFAULT_SETTINGS_PORT: u16 = 9092;

/// Anything that messages can come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// A MADS broker.
    Network(Address),
    /// A topic exchange of an AMQP server.
    Exchange(Exchange),
    /// Messages that are stored.
    Recording(Location),
}

impl Source {
    /// How its subscriptions are written.
    pub fn syntax(&self) -> Syntax {
        match self {
            Self::Exchange(_) => Syntax::Amqp,
            _ => Syntax::Mads,
        }
    }

    /// Whether it keeps each message until a reader has taken it.
    pub fn is_named_queue(&self) -> bool {
        matches!(self, Self::Exchange(exchange) if exchange.queue.is_some())
    }
}

/// Reads a [`Location`], an [`Exchange`] or an [`Address`].
impl FromStr for Source {
    type Err = SourceError;

    fn from_str(text: &str) -> Result<Self, SourceError> {
        Ok(match Location::parse(text)? {
            Some(location) => Self::Recording(location),
            None if Exchange::is_meant(text) => Self::Exchange(text.parse()?),
            None => Self::Network(text.parse()?),
        })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Network(address) => address.fmt(f),
            Self::Exchange(exchange) => exchange.fmt(f),
            Self::Recording(location) => location.fmt(f),
        }
    }
}

/// A broker to connect to, or a publisher to listen to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    /// By the address of its settings socket.
    Uri(Endpoint),
    /// By the room that it advertises.
    Room(String),
    /// A bound publisher, or a broker's backend. It serves no settings, and takes no messages.
    Publisher(Endpoint),
}

impl From<Endpoint> for Address {
    fn from(endpoint: Endpoint) -> Self {
        Self::Uri(endpoint)
    }
}

/// Reads `room:NAME`, `tcp://host:port`, `ipc://path`, `host:port`, `host` or `sub://host:port`.
impl FromStr for Address {
    type Err = EndpointError;

    fn from_str(text: &str) -> Result<Self, EndpointError> {
        let text = text.trim();
        if let Some(room) = text.strip_prefix("room:") {
            let name = if room.is_empty() {
                crate::discovery::DEFAULT_ROOM
            } else {
                room
            };
            return Ok(Self::Room(name.to_owned()));
        }
        if let Some(place) = text.strip_prefix("sub://") {
            let endpoint: Endpoint = format!("tcp://{}", place.trim_end_matches('/')).parse()?;
            return Ok(Self::Publisher(endpoint.seen_from_here()));
        }
        let rest = text
            .strip_prefix("tcp://")
            .unwrap_or(text)
            .trim_end_matches('/');
        let uri = if rest.contains("://") {
            text.to_owned()
        } else if rest.parse::<Ipv6Addr>().is_ok() {
            format!("tcp://[{rest}]:{DEFAULT_SETTINGS_PORT}")
        } else if rest.contains(':') && !rest.ends_with(']') {
            format!("tcp://{rest}")
        } else {
            format!("tcp://{rest}:{DEFAULT_SETTINGS_PORT}")
        };
        uri.parse()
            .map(|endpoint: Endpoint| Self::Uri(endpoint.seen_from_here()))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Uri(endpoint) => endpoint.fmt(f),
            Self::Publisher(at) => f.write_str(&at.to_string().replacen("tcp", "sub", 1)),
            Self::Room(name) => write!(f, "room:{name}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_forms_are_completed() {
        let cases = [
            ("rig", "tcp://rig:9092"),
            (" rig:1 ", "tcp://rig:1"),
            ("tcp://rig/", "tcp://rig:9092"),
            ("::1", "tcp://[::1]:9092"),
            ("tcp://*:7", "tcp://127.0.0.1:7"),
            ("ipc:///run/s.ipc", "ipc:///run/s.ipc"),
            ("room:lab 2", "room:lab 2"),
            ("room:", "room:mads"),
            ("sub://arm:5556/", "sub://arm:5556"),
        ];
        for (text, full) in cases {
            assert_eq!(text.parse::<Address>().unwrap().to_string(), full);
        }
        for text in ["", "http://rig", "rig:port", "a b", "sub://arm"] {
            assert!(text.parse::<Address>().is_err(), "{text}");
        }
    }
}
