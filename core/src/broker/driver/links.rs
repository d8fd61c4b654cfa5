//! The engine's links, over real sockets.

use std::collections::BTreeMap;
use std::io::{self, IoSlice, Read as _, Write as _};
use std::net::{Shutdown, SocketAddr};

use crossbeam_channel::Sender;
use foldhash::{HashMap, HashSet};
use mio::net::{TcpListener, TcpStream};
use mio::{Interest, Registry, Token};
use socket2::SockRef;

use super::{Mailbox, keep_alive, next_id};
use crate::Worker;
use crate::broker::attachments::{Attachment, Readers};
use crate::broker::engine::{Links, Order, PeerId, Received, Sealing};
use crate::broker::report::Reporter;
use crate::settings::SocketOptions;
use crate::sockets::raw;

pub(super) struct Sockets {
    registry: Registry,
    links: HashMap<PeerId, Link>,
    /// Those that the engine has closed gracefully, until their peers have learnt of it.
    closing: BTreeMap<PeerId, Link>,
    options: SocketOptions,
    pub readers: Readers,
    /// The engine bounds how many of these there are.
    sealings: Sender<Sealing>,
    _sealer: Worker,
}

#[derive(Default)]
pub(super) struct Answering {
    pub lost: HashSet<PeerId>,
    /// These were lost at the last check, and can be written to again.
    pub returned: Vec<PeerId>,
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
    /// Nothing is written to such a peer. The system would send that again ever more seldom, while
    /// its probes find the peer within seconds of its return.
    is_unanswering: bool,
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
        Ok(Self {
            registry,
            links: HashMap::default(),
            closing: BTreeMap::new(),
            options: SocketOptions::default(),
            readers: Readers::new(mailbox, reporter),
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
        let id = next_id();
        let mut stream = TcpStream::from_std(socket.into());
        self.registry
            .register(&mut stream, Token(id as usize), Interest::READABLE)?;
        let link = Link {
            stream,
            is_tcp: address.is_some(),
            is_closing: false,
            watches_room: false,
            lacks_room: false,
            is_unanswering: false,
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
        if event.is_read_closed() || event.is_error() {
            self.closing.remove(&id);
        }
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

    /// Whether the settings allow probing idle connections.
    pub(super) fn may_probe(&self) -> bool {
        self.options.keep_alive.is_some()
    }

    /// Asks the system which peers answer nothing. It tells only on Linux.
    pub(super) fn check_answers(&mut self) -> Answering {
        for link in self.closing.values_mut().filter(|it| it.is_unanswering) {
            link.check_answers();
            link.end_stream();
        }
        let mut answering = Answering::default();
        for (&id, link) in &mut self.links {
            let was_unanswering = link.is_unanswering;
            link.check_answers();
            if link.is_unanswering {
                answering.lost.insert(id);
            } else if was_unanswering {
                answering.returned.push(id);
            }
        }
        answering
    }

    /// Frees a file for a newcomer. Returns whether there was a closed connection to give way.
    pub(super) fn shed_closing(&mut self) -> bool {
        self.closing.pop_first().is_some()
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
            let _ = keep_alive::set(&socket, options.keep_alive);
        }
    }

    fn check_answers(&mut self) {
        let socket = SockRef::from(&self.stream);
        self.is_unanswering =
            self.is_tcp && keep_alive::is_unanswering(&socket, self.is_unanswering);
    }

    /// The peer gets what the system still holds for it, and then the end.
    fn end_stream(&self) {
        if !self.is_unanswering {
            let _it_has_gone_already = self.stream.shutdown(Shutdown::Write);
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
        let Some(link) = self.links.get_mut(&peer).filter(|it| !it.is_unanswering) else {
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

    fn unread_bytes(&self, peer: PeerId) -> usize {
        let link = self.links.get(&peer);
        link.map_or(0, |it| raw::unread_bytes(&SockRef::from(&it.stream)))
    }

    fn close(&mut self, peer: PeerId) {
        if let Some(mut link) = self.links.remove(&peer) {
            let _closing_does_it_too = self.registry.deregister(&mut link.stream);
        }
    }

    /// The system gives up a closed socket's last packets within minutes, but not an open one's.
    fn close_gracefully(&mut self, peer: PeerId) {
        if let Some(link) = self.links.remove(&peer)
            && link.is_tcp
            && !link.is_closing
        {
            link.end_stream();
            self.closing.insert(peer, link);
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
