//! Threads that have a name and an owner.

use std::sync::Arc;
use std::thread::JoinHandle;
use std::{fmt, io};

use crate::Cancel;

/// A thread that is cancelled, and then joined, when this is dropped.
#[derive(Debug)]
pub struct Worker {
    cancel: Cancel,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    /// Starts `work`, which is to end soon after its token is cancelled.
    pub fn spawn(name: &str, work: impl FnOnce(Cancel) + Send + 'static) -> io::Result<Self> {
        let cancel = Cancel::default();
        Self::spawn_with(name, cancel.clone(), || work(cancel))
    }

    /// The same, for work that has its token already.
    pub fn spawn_with(
        name: &str,
        cancel: Cancel,
        work: impl FnOnce() + Send + 'static,
    ) -> io::Result<Self> {
        let thread = std::thread::Builder::new().name(name.into()).spawn(work)?;
        Ok(Self {
            cancel,
            thread: Some(thread),
        })
    }

    /// Whether the work is done.
    pub fn has_ended(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }

    /// Asks it to stop, without waiting for that.
    pub fn cancel(&self) {
        self.cancel.cancel();
    }

    /// Lets it run on with no owner. This is only for a wait that nothing can cancel, such as the
    /// look-up of a name.
    pub fn detach(mut self) {
        self.thread = None;
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some(thread) = self.thread.take() {
            self.cancel.cancel();
            // The panic hook has already reported a panic.
            let _ = thread.join();
        }
    }
}

/// A runtime for one worker's timers and UDP sockets.
pub(crate) fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
}

/// Called from a worker when it has news, so that a client need not poll. It must not block.
#[derive(Clone)]
pub struct Waker(Arc<dyn Fn() + Send + Sync>);

impl Waker {
    /// Wraps a callback, such as a request to repaint.
    pub fn new(wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self(Arc::new(wake))
    }

    /// A waker that makes a channel ready. Calls that come before a receive count as one.
    pub fn channel() -> (Self, crossbeam_channel::Receiver<()>) {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        (
            Self::new(move || sender.try_send(()).unwrap_or_default()),
            receiver,
        )
    }

    /// Calls it.
    pub fn wake(&self) {
        (self.0)();
    }
}

impl Default for Waker {
    fn default() -> Self {
        Self::new(|| {})
    }
}

impl fmt::Debug for Waker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Waker")
    }
}
