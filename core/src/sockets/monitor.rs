//! A socket together with the events of its connections.

use zmq_sys::{
    ZMQ_EVENT_ACCEPT_FAILED as ACCEPT_FAILED, ZMQ_EVENT_ACCEPTED as ACCEPTED,
    ZMQ_EVENT_DISCONNECTED as DISCONNECTED, ZMQ_EVENT_HANDSHAKE_FAILED_AUTH as FAILED_AUTH,
    ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL as FAILED_PROTOCOL,
    ZMQ_EVENT_HANDSHAKE_SUCCEEDED as SUCCEEDED,
    ZMQ_PROTOCOL_ERROR_ZMTP_CRYPTOGRAPHIC as CRYPTOGRAPHIC,
    ZMQ_PROTOCOL_ERROR_ZMTP_MECHANISM_MISMATCH as MECHANISM_MISMATCH,
};

use super::raw::{self, RawFd};

/// A socket whose connections are reported. The reports must be read, or they pile up.
pub(crate) struct Monitored {
    pub socket: zmq::Socket,
    /// Readable when there are events.
    pub events: zmq::Socket,
}

/// What happened to a connection. `remote` is an address such as `tcp://10.0.0.7:50312`.
#[derive(Debug)]
pub(crate) enum Event {
    Accepted {
        descriptor: RawFd,
        is_ipc: bool,
        remote: String,
    },
    /// A client must wait, because the process may open no more files.
    OutOfFiles,
    /// The handshake is done.
    Ready,
    /// Sent before the descriptor is closed, so before its number can be reused.
    Disconnected { descriptor: RawFd },
    /// One side encrypts and the other does not.
    EncryptionMismatch { remote: String },
    /// The client encrypted for another server's key.
    WrongServerKey { remote: String },
    /// The server refused the client's key or address.
    Denied,
}

impl Monitored {
    pub(crate) fn new(context: &zmq::Context, kind: zmq::SocketType) -> zmq::Result<Self> {
        let (mut socket, events) = (context.socket(kind)?, context.socket(zmq::PAIR)?);
        socket.set_linger(0)?;
        // At a limit, libzmq's I/O thread would wait for us.
        events.set_rcvhwm(0)?;
        let endpoint = super::private_endpoint();
        let wanted =
            ACCEPTED | ACCEPT_FAILED | DISCONNECTED | SUCCEEDED | FAILED_AUTH | FAILED_PROTOCOL;
        raw::monitor(&mut socket, Some(&endpoint), wanted)?;
        events.connect(&endpoint)?;
        Ok(Self { socket, events })
    }

    /// The next event, if one is waiting.
    pub(crate) fn next_event(&self) -> Option<Event> {
        let mut frames: Vec<zmq::Message> = Vec::new();
        while super::receive(&self.events, &mut frames).ok()? {
            if let Some(event) = parse(&frames) {
                return Some(event);
            }
        }
        None
    }
}

impl Drop for Monitored {
    fn drop(&mut self) {
        // With nobody left to read it, the next event would block the I/O thread for ever.
        let _ = raw::monitor(&mut self.socket, None, 0);
    }
}

fn parse(frames: &[zmq::Message]) -> Option<Event> {
    let [kind, _count, value, local, remote] = frames else {
        return None;
    };
    let number = |frame: &zmq::Message| Some(u64::from_ne_bytes(*frame.first_chunk()?));
    let (kind, value) = (number(kind)?, number(value)?);
    let remote = String::from_utf8_lossy(remote).into_owned();
    Some(match (kind as u32, value as u32) {
        (ACCEPTED, _) => Event::Accepted {
            descriptor: value as RawFd,
            is_ipc: local.starts_with(b"ipc://"),
            remote,
        },
        (ACCEPT_FAILED, error) if error as i32 == zmq_sys::errno::EMFILE => Event::OutOfFiles,
        (SUCCEEDED, _) => Event::Ready,
        (DISCONNECTED, _) => Event::Disconnected {
            descriptor: value as RawFd,
        },
        (FAILED_PROTOCOL, MECHANISM_MISMATCH) => Event::EncryptionMismatch { remote },
        (FAILED_PROTOCOL, CRYPTOGRAPHIC) => Event::WrongServerKey { remote },
        (FAILED_AUTH, _) => Event::Denied,
        _ => return None,
    })
}
