//! Commands for a worker that sleeps in `zmq_poll`.

use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;

/// Sends to a worker, and wakes it.
pub(crate) struct Outbox<T> {
    letters: Sender<T>,
    bell: Arc<Mutex<zmq::Socket>>,
}

/// The worker's end.
pub(crate) struct Inbox<T> {
    letters: Receiver<T>,
    /// Readable when there may be letters.
    pub bell: zmq::Socket,
}

pub(crate) fn mailbox<T>(context: &zmq::Context) -> zmq::Result<(Outbox<T>, Inbox<T>)> {
    let endpoint = super::private_endpoint();
    let (button, bell) = (context.socket(zmq::PAIR)?, context.socket(zmq::PAIR)?);
    button.set_linger(0)?;
    bell.bind(&endpoint)?;
    button.connect(&endpoint)?;
    let (sender, letters) = crossbeam_channel::unbounded();
    let outbox = Outbox {
        letters: sender,
        bell: Arc::new(Mutex::new(button)),
    };
    Ok((outbox, Inbox { letters, bell }))
}

impl<T> Outbox<T> {
    /// A letter to a worker that has ended is dropped.
    pub(crate) fn send(&self, letter: T) {
        if self.letters.send(letter).is_ok() {
            // If this fails the bell is ringing already.
            let _ = super::raw::send(&mut self.bell.lock(), &mut zmq::Message::new(), false);
        }
    }
}

impl<T> Clone for Outbox<T> {
    fn clone(&self) -> Self {
        Self {
            letters: self.letters.clone(),
            bell: self.bell.clone(),
        }
    }
}

impl<T> Inbox<T> {
    /// Everything that is waiting.
    pub(crate) fn take(&self) -> Vec<T> {
        while self.bell.recv_msg(zmq::DONTWAIT).is_ok() {}
        self.letters.try_iter().collect()
    }
}
