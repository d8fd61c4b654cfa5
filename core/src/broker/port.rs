//! One of the broker's three sockets, and the connections on it.

use std::collections::{BTreeSet, HashMap};
use std::net::{Shutdown, SocketAddr};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use super::report::{Report, Reporter};
use super::{Level, Peer, Refusal, Role};
use crate::keys::{NamedKey, PublicKey};
use crate::settings::IpcConfig;
use crate::sockets::raw::{self, RawFd};
use crate::sockets::{Event, Monitored};
use crate::topic::Topic;

/// The most topics that are reported for one peer.
pub(super) const MAX_LISTED_TOPICS: usize = 100;
const WARNING_PERIOD: Duration = Duration::from_secs(60);

pub(super) struct Port {
    pub zmq: Monitored,
    role: Role,
    ipc_buffers: (usize, usize),
    /// The keys that get in; nothing without encryption.
    keys: Option<Vec<NamedKey>>,
    reporter: Reporter,
    connections: HashMap<RawFd, Connection>,
    /// The subscriptions of connections that have closed, until the forwarder takes them.
    orphaned: Vec<Topic>,
    has_news: bool,
    warned_of_files_at: Option<Instant>,
}

#[derive(Debug)]
pub(super) struct Connection {
    pub id: u64,
    pub address: Option<SocketAddr>,
    since: f64,
    pub topics: BTreeSet<Topic>,
    key: Option<PublicKey>,
    pub falling_behind: bool,
    /// How long it has lately been unable to take more bytes.
    pub blocked_seconds: f64,
}

/// Which connection a frame came over.
pub(super) enum Origin<'a> {
    Live(&'a mut Connection),
    /// One that has closed since.
    Closed,
    /// libzmq does not say: so for what a disconnect cancels, and for ipc outside Linux.
    Unknown,
}

impl Port {
    pub(super) fn new(
        zmq: Monitored,
        role: Role,
        ipc: &IpcConfig,
        keys: Option<Vec<NamedKey>>,
        reporter: Reporter,
    ) -> Self {
        Self {
            zmq,
            role,
            ipc_buffers: (ipc.send_buffer, ipc.receive_buffer),
            keys,
            reporter,
            connections: HashMap::new(),
            orphaned: Vec::new(),
            has_news: true,
            warned_of_files_at: None,
        }
    }

    /// Brings the list of connections up to date.
    pub(super) fn follow_events(&mut self) {
        let mut new_ipc: Vec<(RawFd, u64)> = Vec::new();
        while let Some(event) = self.zmq.next_event() {
            match event {
                Event::Accepted {
                    descriptor,
                    is_ipc,
                    remote,
                } => {
                    self.forget(descriptor);
                    let connection = Connection::new(socket_address(&remote));
                    new_ipc.extend(is_ipc.then_some((descriptor, connection.id)));
                    self.connections.insert(descriptor, connection);
                }
                Event::Disconnected { descriptor } => self.forget(descriptor),
                Event::EncryptionMismatch { remote } if self.keys.is_some() => {
                    self.refused(&remote, "It does not use encryption");
                }
                Event::EncryptionMismatch { remote } => {
                    self.refused(&remote, "It uses encryption, and this broker does not");
                }
                Event::WrongServerKey { remote } => {
                    self.refused(&remote, "It has another broker's public key");
                }
                Event::OutOfFiles => self.warn_of_files(),
                // The gate reports whom it denies, and knows why.
                Event::Ready | Event::Denied => {}
            }
        }
        for (descriptor, id) in new_ipc {
            self.size_ipc_buffers(descriptor, id);
        }
    }

    /// Tells the supervisor of the connections, if they have changed.
    pub(super) fn report(&mut self) {
        if self.has_news {
            let peers: Vec<Peer> = self.connections.values().map(|c| self.peer(c)).collect();
            self.has_news = !self.reporter.send(Report::Peers(self.role, peers));
        }
    }

    pub(super) fn note_change(&mut self) {
        self.has_news = true;
    }

    /// Finds a frame's connection, and learns that connection's key.
    pub(super) fn origin(&mut self, frame: &mut zmq::Message) -> Origin<'_> {
        let Some(descriptor) = frame
            .gets("__fd")
            .and_then(|text| text.parse::<RawFd>().ok())
        else {
            return Origin::Unknown;
        };
        // The frame may be from a connection newer than the last event that was read.
        self.follow_events();
        let Some(connection) = self.connections.get_mut(&descriptor) else {
            return Origin::Closed;
        };
        if self.keys.is_some() {
            let key: Option<PublicKey> = frame.gets("User-Id").and_then(PublicKey::parse);
            self.has_news |= std::mem::replace(&mut connection.key, key) != key;
        }
        Origin::Live(connection)
    }

    pub(super) fn take_orphaned_subscriptions(&mut self) -> Vec<Topic> {
        std::mem::take(&mut self.orphaned)
    }

    pub(super) fn connections(&mut self) -> impl Iterator<Item = (RawFd, &mut Connection)> {
        self.connections
            .iter_mut()
            .map(|(&descriptor, connection)| (descriptor, connection))
    }

    /// Closes a connection, and describes it. A ZeroMQ client then connects again by itself.
    pub(super) fn disconnect(&mut self, descriptor: RawFd, id: u64) -> Option<Peer> {
        self.handle(descriptor, id)?.shutdown(Shutdown::Both).ok()?;
        Some(self.peer(self.connections.get(&descriptor)?))
    }

    /// Takes a new list of keys, and disconnects whoever may hold one that has gone.
    ///
    /// A key is known from a connection's frames, so a silent one could hold any. It comes back
    /// through the gate, and had nothing on the way.
    pub(super) fn admit_only(&mut self, keys: Vec<NamedKey>) {
        let is_listed = |key: PublicKey| keys.iter().any(|named| named.key == key);
        if !self.keys.iter().flatten().all(|old| is_listed(old.key)) {
            self.follow_events();
            let suspects: Vec<(RawFd, u64)> = (self.connections())
                .filter(|(_, connection)| !connection.key.is_some_and(is_listed))
                .map(|(descriptor, connection)| (descriptor, connection.id))
                .collect();
            for (descriptor, id) in suspects {
                self.disconnect(descriptor, id);
            }
        }
        self.keys = Some(keys);
        self.has_news = true;
    }

    /// A handle on the connection, if its descriptor still belongs to it.
    fn handle(&mut self, descriptor: RawFd, id: u64) -> Option<socket2::Socket> {
        let handle: socket2::Socket = raw::duplicate(descriptor).ok()?;
        // A close is reported before it happens. With no report by now, the copy is the right one.
        self.follow_events();
        (self.connections.get(&descriptor)?.id == id).then_some(handle)
    }

    /// libzmq sizes the buffers of tcp connections only.
    fn size_ipc_buffers(&mut self, descriptor: RawFd, id: u64) {
        let (send, receive) = self.ipc_buffers;
        if let Some(handle) = self.handle(descriptor, id) {
            // A size that the system refuses leaves its default, which works.
            if send > 0 {
                let _ = handle.set_send_buffer_size(send);
            }
            if receive > 0 {
                let _ = handle.set_recv_buffer_size(receive);
            }
        }
    }

    fn forget(&mut self, descriptor: RawFd) {
        let closed: Option<Connection> = self.connections.remove(&descriptor);
        if let Some(connection) = closed.filter(|_| self.role == Role::Subscriber) {
            self.orphaned.extend(connection.topics);
        }
        self.has_news = true;
    }

    fn warn_of_files(&mut self) {
        if (self.warned_of_files_at).is_none_or(|at| at.elapsed() >= WARNING_PERIOD) {
            self.warned_of_files_at = Some(Instant::now());
            let text = "Agents must wait to connect, since no more files may be opened. Raise \
                        max_open_files, or the system's hard limit";
            self.reporter.log(Level::Error, text);
        }
    }

    fn refused(&self, remote: &str, reason: &'static str) {
        let host = socket_address(remote).map(|address| address.ip());
        self.reporter
            .send(Report::Refused(Refusal::new(host, reason)));
    }

    fn peer(&self, connection: &Connection) -> Peer {
        let key = self
            .keys
            .iter()
            .flatten()
            .find(|named| Some(named.key) == connection.key);
        Peer {
            id: connection.id,
            role: self.role,
            address: connection.address,
            since: connection.since,
            topics: connection
                .topics
                .iter()
                .take(MAX_LISTED_TOPICS)
                .cloned()
                .collect(),
            key_name: key.map(|named| named.name.clone()),
            falling_behind: connection.falling_behind,
            agent: None,
        }
    }
}

impl Connection {
    fn new(address: Option<SocketAddr>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            address,
            since: crate::now(),
            topics: BTreeSet::new(),
            key: None,
            falling_behind: false,
            blocked_seconds: 0.0,
        }
    }
}

fn socket_address(endpoint: &str) -> Option<SocketAddr> {
    let address: SocketAddr = endpoint.strip_prefix("tcp://")?.parse().ok()?;
    Some((address.ip().to_canonical(), address.port()).into())
}
