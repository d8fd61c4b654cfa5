//! Joins a MADS network as an agent does: by asking its broker for the settings.

use std::io;
use std::time::Duration;

use super::Address;
use crate::Cancel;
use crate::keys::Credentials;
use crate::settings::{Endpoint, EndpointError, Role, Settings};
use crate::sockets::Monitored;

/// How to introduce oneself to a broker.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct JoinOptions {
    /// The agent's name, which the broker logs.
    pub name: String,
    /// How long to wait for each answer.
    pub timeout: Duration,
    /// The keys for an encrypted network.
    pub credentials: Option<Credentials>,
    /// Ends every wait.
    pub cancel: Cancel,
}

/// Why a network could not be joined.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum JoinError {
    #[error("no broker advertised room {room:?} within {seconds} s")]
    NoSuchRoom { room: String, seconds: f64 },
    #[error(
        "no answer from {at} within {seconds} s: is the broker running, and is that its address?"
    )]
    NoAnswer { at: Endpoint, seconds: f64 },
    #[error(
        "{at} hangs up: it is not a MADS broker, it does not match in encryption, or its public \
         key is another"
    )]
    HangsUp { at: Endpoint },
    #[error("{at} is encrypted: joining it takes keys")]
    NeedsKeys { at: Endpoint },
    #[error("{at} {}", JoinError::TAKES_NO_KEYS)]
    TakesNoKeys { at: Endpoint },
    #[error("{at} refused our key or our address: it needs our public key in its key folder")]
    Denied { at: Endpoint },
    #[error("{at} did not send usable settings: {reason}")]
    BadReply { at: Endpoint, reason: String },
    #[error("[agents] in the served settings: {0}")]
    BadAddress(#[from] EndpointError),
    #[error("cannot connect to {at}: {reason}")]
    Unreachable { at: Endpoint, reason: String },
    #[error("{0} can only be listened to, and this takes a broker")]
    OnlyPublishes(Address),
    #[error("cancelled")]
    Cancelled,
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// A network whose broker has answered.
#[derive(Clone, Debug)]
pub struct Network {
    uri: Endpoint,
    /// The version in which the broker served the settings.
    version: String,
    settings: Settings,
    pub(super) options: JoinOptions,
}

impl Default for JoinOptions {
    fn default() -> Self {
        Self {
            name: "inspector".to_owned(),
            timeout: Duration::from_secs(5),
            credentials: None,
            cancel: Cancel::default(),
        }
    }
}

impl JoinError {
    /// How the text of [`JoinError::TakesNoKeys`] ends. A link keeps only the text of its failure.
    pub const TAKES_NO_KEYS: &str = "is not encrypted: join it without keys";
}

impl From<zmq::Error> for JoinError {
    fn from(error: zmq::Error) -> Self {
        Self::Io(error.into())
    }
}

impl Network {
    /// Finds the broker and fetches its settings.
    pub fn join(address: &Address, options: &JoinOptions) -> Result<Self, JoinError> {
        let uri = match address {
            Address::Uri(endpoint) => endpoint.clone(),
            Address::Room(room) => options.find_room(room)?,
            Address::Publisher(_) => return Err(JoinError::OnlyPublishes(address.clone())),
        };
        let ask =
            |version: &[u8]| options.ask(&uri, &[version, b"settings", options.name.as_bytes()]);
        let mut reply = ask(crate::PROTOCOL_VERSION.as_bytes())?;
        // If the minor versions differ, MADS's broker replies with only its own version.
        if let [its_version] = reply.as_slice() {
            reply = ask(its_version)?;
        }
        let refuse = |reason: String| JoinError::BadReply {
            at: uri.clone(),
            reason,
        };
        let [version, text, ..] = reply.as_slice() else {
            return Err(refuse("it refuses even its own version".into()));
        };
        let text = str::from_utf8(text).map_err(|_| refuse("they are not UTF-8".into()))?;
        Ok(Self {
            settings: Settings::parse(text).map_err(|error| refuse(error.to_string()))?,
            version: crate::text::printable(&String::from_utf8_lossy(version)),
            uri,
            options: options.clone(),
        })
    }

    /// The address of the broker's settings socket.
    pub fn uri(&self) -> &Endpoint {
        &self.uri
    }

    /// The settings, as they were when the network was joined.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The form that its settings ask publishers for.
    pub fn encoding(&self) -> crate::wire::Encoding {
        self.settings.encoding_of("agents")
    }

    pub(crate) fn version(&self) -> &str {
        &self.version
    }

    /// Sends one more request to the settings socket.
    pub(crate) fn ask(&self, command: &str) -> Result<Vec<Vec<u8>>, JoinError> {
        let frames = [&self.version, command, &self.options.name];
        self.options.ask(&self.uri, &frames.map(str::as_bytes))
    }

    /// Where publishers or subscribers connect: the served port on the broker's host.
    pub(crate) fn data_address(&self, role: Role) -> Result<Endpoint, JoinError> {
        Ok(
            match (self.settings.agents_address(role)?, self.uri.host()) {
                (Endpoint::Tcp { port, .. }, Some(host)) => Endpoint::tcp(host, port),
                (written, _) => written.seen_from_here(),
            },
        )
    }

    /// A socket of that kind whose handshake with the broker is done.
    pub(crate) fn connect(
        &self,
        role: Role,
        kind: zmq::SocketType,
    ) -> Result<Monitored, JoinError> {
        self.options.connect(&self.data_address(role)?, kind)
    }
}
