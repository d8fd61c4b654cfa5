//! The one way to ask a job to stop.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Weak};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, TryRecvError};
use parking_lot::Mutex;

type Callback = Box<dyn FnOnce() + Send>;

/// A request to stop, which ends every wait that was given it. Clones are the same request.
#[derive(Clone)]
pub struct Cancel(Arc<Shared>);

struct Shared {
    /// `None` once cancelled.
    waiting: Mutex<Option<Waiting>>,
    receiver: Receiver<()>,
    _parent: Mutex<Option<OnCancel>>,
}

struct Waiting {
    callbacks: HashMap<u64, Callback>,
    next_id: u64,
    /// Nothing is sent: dropping it wakes every receiver.
    _sender: Sender<()>,
}

/// A callback that is withdrawn when this is dropped.
#[must_use]
#[derive(Debug)]
pub struct OnCancel(Weak<Shared>, u64);

impl Cancel {
    /// Asks the job to stop.
    pub fn cancel(&self) {
        let waiting = self.0.waiting.lock().take();
        if let Some(Waiting {
            callbacks,
            _sender: sender,
            ..
        }) = waiting
        {
            drop(sender);
            for callback in callbacks.into_values() {
                callback();
            }
        }
    }

    /// Whether the job has been asked to stop.
    pub fn is_cancelled(&self) -> bool {
        self.0.receiver.try_recv() == Err(TryRecvError::Disconnected)
    }

    /// Waits that long, and returns whether it was not cancelled meanwhile.
    pub fn sleep(&self, time: Duration) -> bool {
        self.0
            .receiver
            .recv_timeout(time)
            .is_err_and(|error| error.is_timeout())
    }

    /// For `select!`: a channel that becomes ready at the cancellation.
    pub fn receiver(&self) -> &Receiver<()> {
        &self.0.receiver
    }

    /// Calls `callback` at the cancellation, or now if that is past. It must not block.
    pub fn on_cancel(&self, callback: impl FnOnce() + Send + 'static) -> OnCancel {
        let mut guard = self.0.waiting.lock();
        let Some(waiting) = guard.as_mut() else {
            drop(guard);
            callback();
            return OnCancel(Weak::new(), 0);
        };
        waiting.next_id += 1;
        waiting
            .callbacks
            .insert(waiting.next_id, Box::new(callback));
        OnCancel(Arc::downgrade(&self.0), waiting.next_id)
    }

    /// A token that is cancelled when this one is. Cancelling the child does not affect its parent.
    pub fn child(&self) -> Self {
        let child = Self::default();
        let weak = Arc::downgrade(&child.0);
        let link = self.on_cancel(move || {
            if let Some(child) = weak.upgrade() {
                Self(child).cancel();
            }
        });
        *child.0._parent.lock() = Some(link);
        child
    }

    /// Completes at the cancellation.
    pub async fn cancelled(&self) {
        let (sender, receiver) = tokio::sync::oneshot::channel::<()>();
        let _callback = self.on_cancel(|| drop(sender));
        let _ = receiver.await;
    }
}

impl Default for Cancel {
    fn default() -> Self {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        let waiting = Waiting {
            callbacks: HashMap::new(),
            next_id: 0,
            _sender: sender,
        };
        Self(Arc::new(Shared {
            waiting: Mutex::new(Some(waiting)),
            receiver,
            _parent: Mutex::default(),
        }))
    }
}

impl fmt::Debug for Cancel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Cancel").field(&self.is_cancelled()).finish()
    }
}

impl Drop for OnCancel {
    fn drop(&mut self) {
        if let Some(shared) = self.0.upgrade() {
            let mut guard = shared.waiting.lock();
            let callback = guard
                .as_mut()
                .and_then(|waiting| waiting.callbacks.remove(&self.1));
            // The callback may own a token, whose drop takes this lock.
            drop((guard, callback));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reaches_children_waits_and_callbacks_but_not_parents() {
        let parent = Cancel::default();
        let child = parent.child();
        let other = parent.child();
        let (sender, calls) = crossbeam_channel::unbounded();
        let note = |name: &'static str| {
            let sender = sender.clone();
            child.on_cancel(move || sender.send(name).unwrap())
        };
        let _kept = note("kept");
        drop(note("withdrawn"));
        other.cancel();
        assert!(!parent.is_cancelled() && child.sleep(Duration::ZERO));
        parent.cancel();
        assert!(!child.sleep(Duration::MAX) && parent.child().is_cancelled());
        let _late = note("late");
        assert_eq!(Vec::from_iter(calls.try_iter()), ["kept", "late"]);
    }
}
