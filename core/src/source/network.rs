//! Joins a MADS network as an agent does: by asking its broker for the settings.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs as _};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::Address;
use crate::broker::Role;
use crate::discovery::Listener;
use crate::keys::Credentials;
use crate::settings::{Endpoint, EndpointError, Settings};
use crate::sockets::{self, Event, Monitored};

/// How often a wait looks up to see whether it has been cancelled.
const GLANCE: Duration = Duration::from_millis(50);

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
    /// Once this is set, every wait ends.
    pub cancelled: Arc<AtomicBool>,
}

/// Why a network could not be joined.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum JoinError {
    #[error("no broker advertised room {room:?} within {seconds} s")]
    NoSuchRoom { room: String, seconds: f64 },
    #[error(
        "no answer from {at} within {seconds} s: is the broker running, and is that its address?"
    )]
    NoAnswer { at: Endpoint, seconds: f64 },
    #[error(
        "{at} hangs up: it is not a MADS broker, it does not match in encryption, or its public key is another"
    )]
    HangsUp { at: Endpoint },
    #[error("{at} is encrypted: joining it takes keys")]
    NeedsKeys { at: Endpoint },
    #[error("{at} is not encrypted: join it without keys")]
    TakesNoKeys { at: Endpoint },
    #[error("{at} refused our key or our address: it needs our public key in its key folder")]
    Denied { at: Endpoint },
    #[error("{at} did not send usable settings: {reason}")]
    BadReply { at: Endpoint, reason: String },
    #[error("[agents] in the served settings: {0}")]
    BadAddress(#[from] EndpointError),
    #[error("cannot connect to {at}: {reason}")]
    Unreachable { at: Endpoint, reason: String },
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
            cancelled: Arc::default(),
        }
    }
}

impl From<zmq::Error> for JoinError {
    fn from(error: zmq::Error) -> Self {
        Self::Io(error.into())
    }
}

impl Network {
    /// Finds the broker and fetches its settings.
    pub fn join(address: &Address, options: &JoinOptions) -> Result<Self, JoinError> {
        let uri: Endpoint = match address {
            Address::Uri(endpoint) => endpoint.clone(),
            Address::Room(room) => options.find_room(room)?,
        };
        let ask =
            |version: &[u8]| options.ask(&uri, &[version, b"settings", options.name.as_bytes()]);
        let mut reply: Vec<Vec<u8>> = ask(crate::PROTOCOL_VERSION.as_bytes())?;
        // MADS's broker answers another minor version with its own version alone.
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
        let text: &str = str::from_utf8(text).map_err(|_| refuse("they are not UTF-8".into()))?;
        Ok(Self {
            settings: Settings::parse(text).map_err(|error| refuse(error.to_string()))?,
            version: crate::printable(&String::from_utf8_lossy(version)),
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

    pub(crate) fn version(&self) -> &str {
        &self.version
    }

    /// Sends one more request to the settings socket.
    pub(crate) fn ask(&self, command: &str) -> Result<Vec<Vec<u8>>, JoinError> {
        let frames: [&str; 3] = [&self.version, command, &self.options.name];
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

impl JoinOptions {
    fn find_room(&self, name: &str) -> Result<Endpoint, JoinError> {
        let listener = Listener::start(crate::Waker::default())?;
        let found = self.wait(|| {
            std::thread::sleep(GLANCE);
            let mut rooms = listener
                .rooms()
                .into_iter()
                .filter(|room| room.name == name);
            Ok(rooms.find_map(|room| Some((room.settings_uri_from_here()?, room.encrypted))))
        })?;
        match found {
            Some((at, encrypted)) if encrypted != self.credentials.is_some() => {
                Err(self.mismatch(at))
            }
            Some((at, _)) => Ok(at),
            None => Err(JoinError::NoSuchRoom {
                room: name.to_owned(),
                seconds: self.timeout.as_secs_f64(),
            }),
        }
    }

    fn ask(&self, at: &Endpoint, frames: &[&[u8]]) -> Result<Vec<Vec<u8>>, JoinError> {
        let mut client: Monitored = self.connect(at, zmq::REQ)?;
        sockets::send(
            &mut client.socket,
            frames.iter().map(|&frame| frame.into()).collect(),
        )?;
        let mut reply: Vec<zmq::Message> = Vec::new();
        let answered = self.wait(|| {
            sockets::poll(&mut [client.socket.as_poll_item(zmq::POLLIN)], GLANCE)?;
            Ok(sockets::receive(&client.socket, &mut reply)?.then_some(()))
        })?;
        answered.ok_or_else(|| self.no_answer(at))?;
        Ok(reply.iter().map(|frame| frame.to_vec()).collect())
    }

    /// Each socket has a context of its own, so dropping it waits until its messages have left.
    pub(crate) fn connect(
        &self,
        at: &Endpoint,
        kind: zmq::SocketType,
    ) -> Result<Monitored, JoinError> {
        let numeric: Endpoint = self.look_up(at)?;
        let client = Monitored::new(&zmq::Context::new(), kind)?;
        (client.socket).set_ipv6(numeric.host().is_some_and(|host| host.contains(':')))?;
        // A broker whose cable is pulled closes nothing.
        client.socket.set_tcp_keepalive(1)?;
        client.socket.set_tcp_keepalive_idle(10)?;
        client.socket.set_tcp_keepalive_intvl(2)?;
        client.socket.set_tcp_keepalive_cnt(3)?;
        if let Some(credentials) = &self.credentials {
            credentials.apply(&client.socket)?;
        }
        (client.socket.connect(&numeric.to_string())).map_err(|error| JoinError::Unreachable {
            reason: sockets::raw::exact_error(error),
            at: at.clone(),
        })?;
        let mut has_hung_up: bool = false;
        let ready = self.wait(|| {
            sockets::poll(&mut [client.events.as_poll_item(zmq::POLLIN)], GLANCE)?;
            match client.next_event() {
                Some(Event::Ready) => return Ok(Some(())),
                Some(Event::Denied) => return Err(JoinError::Denied { at: at.clone() }),
                Some(Event::EncryptionMismatch { .. }) => return Err(self.mismatch(at.clone())),
                Some(Event::Disconnected { .. }) => has_hung_up = true,
                _ => {}
            }
            Ok(None)
        })?;
        match ready {
            Some(()) => Ok(client),
            None if has_hung_up => Err(JoinError::HangsUp { at: at.clone() }),
            None => Err(self.no_answer(at)),
        }
    }

    /// libzmq would look a name up on its own thread, which nothing can cancel, and hide a failure.
    fn look_up(&self, at: &Endpoint) -> Result<Endpoint, JoinError> {
        let Endpoint::Tcp { host, port } = at.clone() else {
            return Ok(at.clone());
        };
        if host.contains(':') || at.ip().is_some() {
            return Ok(at.clone());
        }
        let (answer, answers) = crossbeam_channel::bounded(1);
        // Nobody waits for this thread, which ends with the look-up.
        (std::thread::Builder::new().name("look-up".into()))
            .spawn(move || answer.send((host.as_str(), port).to_socket_addrs()))?;
        let unreachable = |reason: &str| JoinError::Unreachable {
            at: at.clone(),
            reason: reason.to_owned(),
        };
        let found = (self.wait(|| Ok(answers.recv_timeout(GLANCE).ok()))?)
            .ok_or_else(|| unreachable("looking up its name takes too long"))?;
        // A MADS broker listens on IPv4 unless it is told otherwise.
        match found.into_iter().flatten().min_by_key(SocketAddr::is_ipv6) {
            Some(SocketAddr::V4(address)) => Ok(Endpoint::tcp(address.ip().to_string(), port)),
            Some(SocketAddr::V6(address)) => Ok(Endpoint::tcp(format!("[{}]", address.ip()), port)),
            None => Err(unreachable("no computer of that name was found")),
        }
    }

    /// Tries until there is a result. There is none if the time runs out.
    fn wait<T>(
        &self,
        mut attempt: impl FnMut() -> Result<Option<T>, JoinError>,
    ) -> Result<Option<T>, JoinError> {
        let start: Instant = Instant::now();
        loop {
            if self.cancelled.load(Ordering::Relaxed) {
                return Err(JoinError::Cancelled);
            }
            let result: Option<T> = attempt()?;
            if result.is_some() || start.elapsed() >= self.timeout {
                return Ok(result);
            }
        }
    }

    fn no_answer(&self, at: &Endpoint) -> JoinError {
        JoinError::NoAnswer {
            at: at.clone(),
            seconds: self.timeout.as_secs_f64(),
        }
    }

    fn mismatch(&self, at: Endpoint) -> JoinError {
        match self.credentials {
            Some(_) => JoinError::TakesNoKeys { at },
            None => JoinError::NeedsKeys { at },
        }
    }
}
