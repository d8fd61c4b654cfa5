//! An uplink's thread, which owns its socket.

use std::io::{self, ErrorKind, IoSlice, Read as _, Write as _};

use mio::net::TcpStream;
use mio::{Events, Poll};
use parking_lot::Mutex;
use socket2::{SockAddr, SockRef, Socket, Type};

use super::state::State;
use crate::zmtp::codec::Fault;
use crate::{Cancel, Waker};

/// What the system holds of one large message moves unseen, so that is kept small.
const SEND_BUFFER_BYTES: usize = 256 << 10;

/// It returns before the connection is made. mio's type for tcp serves for any stream socket.
pub(super) fn connect(address: &SockAddr) -> io::Result<TcpStream> {
    let stream = match address.as_socket() {
        Some(address) => {
            let stream = TcpStream::connect(address)?;
            let _only_for_speed = stream.set_nodelay(true);
            stream
        }
        None => {
            let socket = Socket::new(address.domain(), Type::STREAM, None)?;
            socket.set_nonblocking(cfg!(unix))?;
            socket.connect(address)?;
            socket.set_nonblocking(true)?;
            TcpStream::from_std(socket.into())
        }
    };
    let _the_default_works_too = SockRef::from(&stream).set_send_buffer_size(SEND_BUFFER_BYTES);
    Ok(stream)
}

/// Moves bytes both ways, until the connection ends or it is cancelled.
pub(super) fn carry(
    mut poll: Poll,
    stream: &mut TcpStream,
    state: &Mutex<State>,
    waker: &Waker,
    cancel: &Cancel,
) -> io::Result<()> {
    let mut events = Events::with_capacity(4);
    let mut buffer = vec![0; 64 << 10];
    while !cancel.is_cancelled() {
        match poll.poll(&mut events, None) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            polled => polled?,
        }
        if let Some(error) = stream.take_error()? {
            return Err(lost_connection(error));
        }
        let mut state = state.lock();
        while let Some(length) = unless_blocked(stream.read(&mut buffer))? {
            if length == 0 {
                return Err(io::Error::other("the broker has closed the connection"));
            }
            state.receive(&buffer[..length]).map_err(broken_protocol)?;
        }
        while !state.unwritten.is_empty() {
            let (front, back) = state.unwritten.as_slices();
            let written = stream.write_vectored(&[IoSlice::new(front), IoSlice::new(back)]);
            let Some(length) = unless_blocked(written)? else {
                break;
            };
            state.on_written(length);
        }
        drop(state);
        waker.wake();
    }
    Ok(())
}

fn unless_blocked(outcome: io::Result<usize>) -> io::Result<Option<usize>> {
    match outcome {
        Ok(length) => Ok(Some(length)),
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::WouldBlock | ErrorKind::NotConnected
            ) =>
        {
            Ok(None)
        }
        Err(error) => Err(lost_connection(error)),
    }
}

fn lost_connection(error: io::Error) -> io::Error {
    match error.kind() {
        ErrorKind::ConnectionReset | ErrorKind::BrokenPipe => {
            io::Error::other("the broker has closed the connection")
        }
        _ => error,
    }
}

pub(super) fn broken_protocol(fault: Fault) -> io::Error {
    io::Error::other(match fault {
        Fault::OtherSocketType(_) => "that port is not for publishers".to_owned(),
        Fault::Other(reason) => reason,
        _ => "it does not answer as a MADS broker does".to_owned(),
    })
}
