//! What the workers need from libzmq beyond the `zmq` crate.

mod mailbox;
mod monitor;
pub(crate) mod raw;

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

pub(crate) use mailbox::{Inbox, Outbox, mailbox};
pub(crate) use monitor::{Event, Monitored};

/// An in-process address that no other socket has.
fn private_endpoint() -> String {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    format!("inproc://mads-{}", NEXT.fetch_add(1, Ordering::Relaxed))
}

/// Waits until an item is ready. A signal that cuts the wait short is no error.
pub(crate) fn poll(items: &mut [zmq::PollItem<'_>], timeout: Duration) -> zmq::Result<()> {
    let ms: i64 = timeout.as_micros().div_ceil(1000).min(3_600_000) as i64;
    match zmq::poll(items, ms) {
        Ok(_) | Err(zmq::Error::EINTR) => Ok(()),
        Err(error) => Err(error),
    }
}

/// Replaces `frames` with the next whole message, if one is waiting.
pub(crate) fn receive(socket: &zmq::Socket, frames: &mut Vec<zmq::Message>) -> zmq::Result<bool> {
    frames.clear();
    loop {
        match socket.recv_msg(zmq::DONTWAIT) {
            Ok(frame) => {
                let is_last: bool = !frame.get_more();
                frames.push(frame);
                if is_last {
                    return Ok(true);
                }
            }
            // The frames of a message arrive together, so this is never in the middle of one.
            Err(zmq::Error::EAGAIN) => return Ok(false),
            Err(zmq::Error::EINTR) => {}
            Err(error) => return Err(error),
        }
    }
}

/// Sends a message on a socket that never blocks: XPUB, XSUB or ROUTER.
pub(crate) fn send(socket: &mut zmq::Socket, frames: Vec<zmq::Message>) -> zmq::Result<()> {
    let mut left: usize = frames.len();
    frames.into_iter().try_for_each(|frame| {
        left -= 1;
        raw::send(socket, frame, left > 0)
    })
}
