//! A client's socket together with the events of its connection.

use zmq_sys::{
    ZMQ_EVENT_DISCONNECTED as DISCONNECTED, ZMQ_EVENT_HANDSHAKE_FAILED_AUTH as FAILED_AUTH,
    ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL as FAILED_PROTOCOL,
    ZMQ_EVENT_HANDSHAKE_SUCCEEDED as SUCCEEDED,
    ZMQ_PROTOCOL_ERROR_ZMTP_MECHANISM_MISMATCH as MECHANISM_MISMATCH,
};

/// A socket whose connections are reported. The reports must be read, or they pile up.
pub(crate) struct Monitored {
    pub socket: zmq::Socket,
    /// Readable when there are events.
    pub events: zmq::Socket,
}

#[derive(Debug)]
pub(crate) enum Event {
    /// The handshake is done.
    Ready,
    Disconnected,
    /// One side encrypts and the other does not.
    EncryptionMismatch,
    /// The server refused the client's key or address.
    Denied,
}

impl Monitored {
    pub(crate) fn new(context: &zmq::Context, kind: zmq::SocketType) -> zmq::Result<Self> {
        let socket = context.socket(kind)?;
        let events = context.socket(zmq::PAIR)?;
        socket.set_linger(0)?;
        // At a limit, libzmq's I/O thread would wait for us.
        events.set_rcvhwm(0)?;
        let endpoint = super::private_endpoint();
        socket.monitor(
            &endpoint,
            (DISCONNECTED | SUCCEEDED | FAILED_AUTH | FAILED_PROTOCOL) as i32,
        )?;
        events.connect(&endpoint)?;
        Ok(Self { socket, events })
    }

    /// The next event, if one is waiting.
    pub(crate) fn next_event(&self) -> Option<Event> {
        let mut frames: Vec<zmq::Message> = Vec::new();
        while super::receive(&self.events, &mut frames).ok()? {
            if let Some(event) = frames.first().and_then(|frame| parse(frame)) {
                return Some(event);
            }
        }
        None
    }
}

impl Drop for Monitored {
    fn drop(&mut self) {
        // With nobody left to read it, the next event would block the I/O thread for ever.
        super::raw::end_monitor(&mut self.socket);
    }
}

fn parse(frame: &[u8]) -> Option<Event> {
    let (kind, value) = frame.split_first_chunk()?;
    match (
        u16::from_ne_bytes(*kind).into(),
        u32::from_ne_bytes(*value.first_chunk()?),
    ) {
        (SUCCEEDED, _) => Some(Event::Ready),
        (DISCONNECTED, _) => Some(Event::Disconnected),
        (FAILED_PROTOCOL, MECHANISM_MISMATCH) => Some(Event::EncryptionMismatch),
        (FAILED_AUTH, _) => Some(Event::Denied),
        _ => None,
    }
}
