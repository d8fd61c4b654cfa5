//! The engine's links, over real sockets.

use std::io::{self, IoSlice, Read as _, Write as _};
use std::net::SocketAddr;

use crossbeam_channel::Sender;
use foldhash::HashMap;
use mio::net::{TcpListener, TcpStream};
use mio::{Interest, Registry, Token};
use socket2::{SockRef, TcpKeepalive};

use super::{Mailbox, next_id};
use crate::Worker;
use crate::broker::attachments::{Attachment, Readers};
use crate::broker::engine::{Links, Order, PeerId, Received, Sealing};
use crate::broker::report::Reporter;
use crate::settings::{KeepAlive, SocketOptions};
use crate::sockets::raw;

pub(super) struct Sockets {
    registry: Registry,
    links: HashMap<PeerId, Link>,
    options: SocketOptions,
    pub readers: Readers,
    /// The engine bounds how many of these there are.
    sealings: Sender<Sealing>,
    _sealer: Worker,
}

struct Link {
    /// It may be an ipc socket: the calls for reading and writing are the same.
    stream: TcpStream,
    is_tcp: bool,
    /// The peer has closed its side, so no further event will come.
    is_closing: bool,
    /// Whether the poller tells of room to write, and whether the engine waits for that.
    watches_room: bool,
    lacks_room: bool,
}

impl Sockets {
    pub(super) fn new(
        registry: Registry,
        mailbox: Mailbox,
        reporter: Reporter,
    ) -> io::Result<Self> {
        let (sealings, jobs) = crossbeam_channel::unbounded::<Sealing>();
        let engine = mailbox.clone();
        let _sealer = Worker::spawn("sealer", move |cancel| {
            for job in jobs.iter().take_while(|_| !cancel.is_cancelled()) {
                engine.send(Order::Sealed(job.run()));
            }
        })?;
        let ((links, options), readers) = (Default::default(), Readers::new(mailbox, reporter));
        Ok(Self {
            registry,
            links,
            options,
            readers,
            sealings,
            _sealer,
        })
    }

    /// Gives the peer's id, and its address or else its process.
    pub(super) fn accept(
        &mut self,
        listener: &TcpListener,
    ) -> io::Result<(PeerId, Option<SocketAddr>, Option<u32>)> {
        let (socket, address) = SockRef::from(listener).accept()?;
        socket.set_nonblocking(true)?;
        let address = address
            .as_socket()
            .map(|it| SocketAddr::new(it.ip().to_canonical(), it.port()));
        let process = address.map_or_else(|| raw::peer_process(&socket), |_| None);
        let (id, mut stream) = (next_id(), TcpStream::from_std(socket.into()));
        self.registry
            .register(&mut stream, Token(id as usize), Interest::READABLE)?;
        let link = Link {
            stream,
            is_tcp: address.is_some(),
            is_closing: false,
            watches_room: false,
            lacks_room: false,
        };
        link.tune(&self.options);
        self.links.insert(id, link);
        Ok((id, address, process))
    }

    pub(super) fn tune(&mut self, options: SocketOptions) {
        if options != self.options {
            for link in self.links.values() {
                link.tune(&options);
            }
            self.options = options;
        }
    }

    /// Whether a peer can now be read from, and written to. There is no answer for a listener.
    pub(super) fn on_event(
        &mut self,
        id: PeerId,
        event: &mio::event::Event,
    ) -> Option<(bool, bool)> {
        let link = self.links.get_mut(&id)?;
        link.is_closing |= event.is_read_closed() || event.is_error();
        let has_room = event.is_writable() && std::mem::take(&mut link.lacks_room);
        // An ipc socket would wake this thread each time that its peer reads.
        if event.is_writable() && !has_room && link.watches_room {
            link.watches_room = self
                .registry
                .reregister(&mut link.stream, Token(id as usize), Interest::READABLE)
                .is_err();
        }
        Some((event.is_readable() || link.is_closing, has_room))
    }

    /// The peers that have long left data unacknowledged. Keep-alive probes only idle connections.
    pub(super) fn unanswering(&self) -> Vec<PeerId> {
        let Some(limit) = self.options.keep_alive.map(KeepAlive::limit) else {
            return Vec::new();
        };
        let is_silent = |link: &Link| {
            link.is_tcp && raw::unacknowledged_for(&SockRef::from(&link.stream)) > limit
        };
        self.links
            .iter()
            .filter(|(_, link)| is_silent(link))
            .map(|(&id, _)| id)
            .collect()
    }
}

impl Link {
    /// An option that the system refuses keeps its default, which works.
    fn tune(&self, options: &SocketOptions) {
        let socket = SockRef::from(&self.stream);
        let (send, receive) = if self.is_tcp {
            options.tcp_buffers
        } else {
            options.ipc_buffers
        };
        let _ = send.map(|bytes| socket.set_send_buffer_size(bytes));
        let _ = receive.map(|bytes| socket.set_recv_buffer_size(bytes));
        if self.is_tcp {
            let _ = socket.set_tcp_nodelay(true);
            let _ = socket.set_keepalive(options.keep_alive.is_some());
            if let Some(it) = options.keep_alive {
                let probing = TcpKeepalive::new()
                    .with_time(it.idle)
                    .with_interval(it.interval);
                let _ = socket.set_tcp_keepalive(&probing.with_retries(it.probes));
                #[cfg(target_os = "macos")]
                raw::limit_retransmission(&socket, it.limit());
            }
        }
    }
}

impl Links for Sockets {
    fn read(&mut self, peer: PeerId, buffer: &mut [u8]) -> Option<Received> {
        let link = self.links.get_mut(&peer)?;
        match link.stream.read(buffer) {
            Ok(0) => None,
            // On Unix a short read has emptied the socket, which saves the call that would say so.
            Ok(bytes) => Some(Received {
                bytes,
                has_more: bytes == buffer.len() || link.is_closing || cfg!(windows),
            }),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Some(Received {
                bytes: 0,
                has_more: false,
            }),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => Some(Received {
                bytes: 0,
                has_more: true,
            }),
            Err(_) => None,
        }
    }

    fn write(&mut self, peer: PeerId, slices: &[IoSlice<'_>]) -> usize {
        let Some(link) = self.links.get_mut(&peer) else {
            return 0;
        };
        let outcome = match slices {
            [only] => link.stream.write(only),
            _ => link.stream.write_vectored(slices),
        };
        let written = match outcome {
            Ok(written) => written,
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted
                ) =>
            {
                0
            }
            // What the peer sent before it went is still read, up to the end that closes it.
            Err(_) => return 0,
        };
        if written < slices.iter().map(|slice| slice.len()).sum() {
            link.lacks_room = true;
            if !link.watches_room || cfg!(windows) {
                let both = Interest::READABLE | Interest::WRITABLE;
                link.watches_room = self
                    .registry
                    .reregister(&mut link.stream, Token(peer as usize), both)
                    .is_ok();
            }
        }
        written
    }

    fn close(&mut self, peer: PeerId) {
        if let Some(mut link) = self.links.remove(&peer) {
            let _closing_does_it_too = self.registry.deregister(&mut link.stream);
        }
    }

    fn seal(&mut self, job: Sealing) {
        // The sealer runs for as long as this does.
        let _ = self.sealings.send(job);
    }

    fn attach(&mut self, job: Attachment) -> Result<(), Attachment> {
        self.readers.complete(job)
    }
}
