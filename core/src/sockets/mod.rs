//! What clients need from libzmq beyond the `zmq` crate, and the few calls that need `unsafe`.

mod bell;
mod monitor;
pub(crate) mod raw;

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

pub(crate) use bell::Bell;
pub(crate) use monitor::{Event, Monitored};

/// An in-process address that no other socket has.
fn private_endpoint() -> String {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    format!("inproc://mads-{}", NEXT.fetch_add(1, Ordering::Relaxed))
}

/// Waits until an item is ready. A signal that cuts the wait short is no error.
pub(crate) fn poll(items: &mut [zmq::PollItem<'_>], timeout: Duration) -> zmq::Result<()> {
    let ms = timeout.as_micros().div_ceil(1000).min(3_600_000) as i64;
    match zmq::poll(items, ms) {
        Ok(_) | Err(zmq::Error::EINTR) => Ok(()),
        Err(error) => Err(error),
    }
}

/// Replaces `frames` with the next whole message, if one is waiting.
pub(crate) fn receive(socket: &zmq::Socket, frames: &mut Vec<zmq::Message>) -> zmq::Result<bool> {
    frames.clear();
    loop {
        // Each frame is received in its place: moving one costs more than receiving it.
        let frame = frames.push_mut(zmq::Message::new());
        match socket.recv(frame, zmq::DONTWAIT) {
            Ok(()) if frame.get_more() => {}
            Ok(()) => return Ok(true),
            Err(error) => {
                frames.pop();
                match error {
                    // The frames of a message arrive together, so this is never in the middle of
                    // one.
                    zmq::Error::EAGAIN => return Ok(false),
                    zmq::Error::EINTR => {}
                    _ => return Err(error),
                }
            }
        }
    }
}

/// Sends a message on a socket that never blocks: XPUB, XSUB or ROUTER.
pub(crate) fn send(socket: &mut zmq::Socket, mut frames: Vec<zmq::Message>) -> zmq::Result<()> {
    let mut left = frames.len();
    frames.iter_mut().try_for_each(|frame| {
        left -= 1;
        raw::send(socket, frame, left > 0)
    })
}

/// What a SUB or an XSUB is given of a subscription. libzmq recurses for each byte of one, so a
/// long one would overflow the stack. The shorter prefix lets through all that the whole does.
pub(crate) fn safe_prefix(prefix: &[u8]) -> &[u8] {
    const MAX_BYTES: usize = 1024;
    &prefix[..prefix.len().min(MAX_BYTES)]
}

#[cfg(all(test, unix))]
mod tests {
    /// Without our patches, libzmq aborts at the next heartbeat, or else drops what it has not
    /// read.
    #[test]
    fn all_arrives_from_a_peer_that_left_while_its_pipe_was_full() {
        let folder = tempfile::tempdir().unwrap();
        let address = format!("ipc://{}/full", folder.path().display());
        let reader = zmq::Context::new().socket(zmq::PULL).unwrap();
        reader.set_rcvhwm(10).unwrap();
        reader.set_heartbeat_ivl(200).unwrap();
        reader.set_rcvtimeo(10_000).unwrap();
        reader.bind(&address).unwrap();
        let writer = zmq::Context::new().socket(zmq::PUSH).unwrap();
        writer.connect(&address).unwrap();
        // More than libzmq reads at once, and less than the system holds.
        (0..150).for_each(|n: u8| writer.send(&[n; 80][..], 0).unwrap());
        drop(writer);
        std::thread::sleep(std::time::Duration::from_millis(500));
        (0..150).for_each(|n: u8| assert_eq!(reader.recv_bytes(0).unwrap(), [n; 80]));
    }
}
