//! ZeroMQ addresses.

use std::net::{IpAddr, ToSocketAddrs as _};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{fmt, io};

use socket2::SockAddr;

/// An address that a socket binds or connects to.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Endpoint {
    /// `tcp://host:port`.
    Tcp {
        /// A name, an IP address or an interface; `*` for every interface.
        host: String,
        /// 0, also written `*`, lets the system choose.
        port: u16,
    },
    /// `ipc://path`.
    Ipc(PathBuf),
}

/// Why a text is not an address.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not an address: {reason}")]
pub struct EndpointError {
    text: String,
    reason: &'static str,
}

impl Endpoint {
    /// The tcp address of that host and port.
    pub fn tcp(host: impl Into<String>, port: u16) -> Self {
        let host = host.into();
        Self::Tcp { host, port }
    }

    /// The host of a tcp address.
    pub fn host(&self) -> Option<&str> {
        match self {
            Self::Tcp { host, .. } => Some(host),
            Self::Ipc(_) => None,
        }
    }

    /// The port of a tcp address that names one.
    pub fn port(&self) -> Option<u16> {
        match self {
            Self::Tcp { port, .. } if *port > 0 => Some(*port),
            _ => None,
        }
    }

    /// Whether only this computer can reach it.
    pub(crate) fn is_local(&self) -> bool {
        matches!(self.host(), None | Some("localhost" | "lo" | "lo0"))
            || self.ip().is_some_and(|ip| ip.is_loopback())
    }

    /// Whether binding it listens on every interface.
    pub(crate) fn is_wildcard(&self) -> bool {
        self.host() == Some("*") || self.ip().is_some_and(|ip| ip.is_unspecified())
    }

    /// Where a program on this computer reaches a socket bound to this address.
    pub fn seen_from_here(&self) -> Self {
        match self {
            Self::Tcp { port, .. } if self.is_wildcard() => Self::tcp("127.0.0.1", *port),
            other => other.clone(),
        }
    }

    /// For a socket of the system. A host must be a number by now.
    pub(crate) fn socket_address(&self) -> io::Result<SockAddr> {
        match self {
            Self::Ipc(path) => ipc_address(path),
            Self::Tcp { host, port } => {
                let mut found = (host.trim_matches(['[', ']']), *port).to_socket_addrs()?;
                Ok(found.next().ok_or(io::ErrorKind::AddrNotAvailable)?.into())
            }
        }
    }

    pub(crate) fn ip(&self) -> Option<IpAddr> {
        self.host()?.trim_matches(['[', ']']).parse().ok()
    }
}

/// Linux has socket names that are not files.
pub(crate) fn is_abstract(path: &Path) -> bool {
    cfg!(target_os = "linux") && path.as_os_str().as_encoded_bytes().starts_with(b"@")
}

pub(crate) fn ipc_address(path: &Path) -> io::Result<SockAddr> {
    match path.to_str() {
        Some(name) if is_abstract(path) => SockAddr::unix(name.replacen('@', "\0", 1)),
        _ => SockAddr::unix(path),
    }
}

impl FromStr for Endpoint {
    type Err = EndpointError;

    fn from_str(text: &str) -> Result<Self, EndpointError> {
        let refuse = |reason: &'static str| EndpointError {
            text: text.to_owned(),
            reason,
        };
        if let Some(path) = text.strip_prefix("ipc://") {
            return if path.is_empty() || path.contains('\0') {
                Err(refuse("a path must follow ipc://"))
            } else {
                Ok(Self::Ipc(path.into()))
            };
        }
        let rest = text
            .strip_prefix("tcp://")
            .ok_or_else(|| refuse("it must start with tcp:// or ipc://"))?;
        let (host, port) = rest
            .rsplit_once(':')
            .filter(|(_, port)| !port.ends_with(']'))
            .ok_or_else(|| refuse("it has no port, as in tcp://host:9092"))?;
        // libzmq reads 99999 as 34463, so the range is checked here.
        let port: u16 = match port {
            "*" => 0,
            digits => digits
                .parse()
                .map_err(|_| refuse("the port must be a number up to 65535"))?,
        };
        let fits = |c: char| c.is_alphanumeric() || ".-_:[]%".contains(c);
        if host != "*" && (host.is_empty() || !host.chars().all(fits)) {
            return Err(refuse("the host must be a name, an IP address or *"));
        }
        Ok(Self::tcp(host, port))
    }
}

impl TryFrom<String> for Endpoint {
    type Error = EndpointError;

    fn try_from(text: String) -> Result<Self, EndpointError> {
        text.parse()
    }
}

impl From<Endpoint> for String {
    fn from(endpoint: Endpoint) -> Self {
        endpoint.to_string()
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp { host, port: 0 } => write!(f, "tcp://{host}:*"),
            Self::Tcp { host, port } => write!(f, "tcp://{host}:{port}"),
            Self::Ipc(path) => write!(f, "ipc://{}", path.display()),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_bad_address_is_refused_with_the_reason() {
        let cases = [
            ("localhost:9090", "start with tcp://"),
            ("tcp://*", "no port"),
            ("tcp://[::1]", "no port"),
            ("tcp://*:99999", "up to 65535"),
            ("tcp://:1", "the host"),
            ("tcp://a b:1", "the host"),
            ("tcp://a\0:1", "the host"),
            ("ipc://", "a path"),
        ];
        for (text, reason) in cases {
            let error = text.parse::<Endpoint>().unwrap_err().to_string();
            assert!(error.contains(reason), "{error}");
        }
    }

    #[test]
    fn only_loopback_and_ipc_are_local() {
        let is_local = |text: &str| text.parse::<Endpoint>().unwrap().is_local();
        assert!(
            ["tcp://127.0.0.9:1", "tcp://[::1]:1", "ipc:///a"]
                .into_iter()
                .all(is_local)
        );
        assert!(
            !["tcp://*:1", "tcp://eth0:1", "tcp://10.0.0.1:1"]
                .into_iter()
                .any(is_local)
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn what_parses_prints_as_itself(text in "(tcp|ipc)://[a1è*:.\\[\\]/ ]{0,6}(:[0-9*]{0,5})?") {
            if let Ok(endpoint) = text.parse::<Endpoint>() {
                prop_assert_eq!(endpoint.to_string().parse(), Ok(endpoint));
            }
        }
    }
}
