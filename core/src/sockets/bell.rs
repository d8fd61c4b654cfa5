//! Wakes a thread that sleeps in `zmq_poll`.

use std::sync::LazyLock;
use std::time::Duration;

use parking_lot::Mutex;

use crate::cancel::OnCancel;
use crate::{Cancel, Waker};

/// It rings at a cancellation, and whenever its waker is called.
pub(crate) struct Bell {
    socket: zmq::Socket,
    waker: Waker,
    _on_cancel: OnCancel,
}

impl Bell {
    pub(crate) fn new(cancel: &Cancel) -> zmq::Result<Self> {
        // A socket's own context could not be closed while a waker is still about.
        static CONTEXT: LazyLock<zmq::Context> = LazyLock::new(zmq::Context::new);
        let endpoint = super::private_endpoint();
        let button = CONTEXT.socket(zmq::PAIR)?;
        let socket = CONTEXT.socket(zmq::PAIR)?;
        button.set_linger(0)?;
        socket.bind(&endpoint)?;
        button.connect(&endpoint)?;
        let button = Mutex::new(button);
        // If sending fails, the bell is ringing already or has gone.
        let ring = move || {
            let _ = super::raw::send(&mut button.lock(), &mut zmq::Message::new(), false);
        };
        let waker = Waker::new(ring);
        let on_cancel = waker.clone();
        Ok(Self {
            socket,
            waker,
            _on_cancel: cancel.on_cancel(move || on_cancel.wake()),
        })
    }

    pub(crate) fn waker(&self) -> Waker {
        self.waker.clone()
    }

    /// Waits until it rings, one of the sockets has a message, or the time is up.
    pub(crate) fn wait(&self, sockets: &[&zmq::Socket], timeout: Duration) -> zmq::Result<()> {
        let all = [&self.socket].into_iter().chain(sockets.iter().copied());
        let mut items: Vec<zmq::PollItem<'_>> =
            all.map(|it| it.as_poll_item(zmq::POLLIN)).collect();
        super::poll(&mut items, timeout)?;
        while items[0].is_readable() && self.socket.recv_msg(zmq::DONTWAIT).is_ok() {}
        Ok(())
    }
}
