//! Publishes the changes of alarms, on a thread of its own so that a slow broker holds none up.

use std::io;

use crossbeam_channel::{Receiver, Sender};

use crate::signal::Transition;
use crate::source::{JoinOptions, Outlet, Source, SourceError};
use crate::{Cancel, Value, Worker};

const MAX_WAITING: usize = 10_000;

/// Dropping it waits until what it was given has been sent.
#[derive(Debug)]
pub struct Announcer {
    /// Dropped before the worker, which ends when this is empty and gone.
    outgoing: Sender<(String, Value)>,
    failures: (Sender<String>, Receiver<String>),
    _worker: Worker,
}

impl Transition {
    /// As it is printed and published.
    pub fn payload(&self) -> Value {
        let state = if self.is_raised { "raised" } else { "cleared" };
        Value::object([
            ("alarm", self.alarm.as_str().into()),
            ("state", state.into()),
            ("time", self.time.into()),
        ])
    }
}

impl Announcer {
    /// It connects at once, and again after a failure.
    pub fn start(destination: Source, mut options: JoinOptions) -> io::Result<Self> {
        let ((outgoing, inbox), failures) = (
            crossbeam_channel::bounded::<(String, Value)>(MAX_WAITING),
            crossbeam_channel::bounded(1),
        );
        let failed: Sender<String> = failures.0.clone();
        // The last changes are sent also when a signal has ended the watch.
        options.cancel = Cancel::default();
        let _worker = Worker::spawn("announcer", move |cancel| {
            let mut outlet = Outlet::open(&destination, &options).ok();
            for (topic, payload) in &inbox {
                let mut send = || -> Result<(), SourceError> {
                    let mut open = outlet
                        .take()
                        .map_or_else(|| Outlet::open(&destination, &options), Ok)?;
                    open.publish(&topic, payload.clone(), open.encoding())?;
                    open.flush()?;
                    outlet = Some(open);
                    Ok(())
                };
                // The first try may only find that the broker has been restarted.
                if let Err(error) = send().or_else(|_| send()) {
                    let _ = failed.try_send(format!(
                        "A change of an alarm was not published on {topic:?}: {error}."
                    ));
                    if cancel.is_cancelled() {
                        return;
                    }
                }
            }
        })?;
        Ok(Self {
            outgoing,
            failures,
            _worker,
        })
    }

    /// Returns at once.
    pub fn send(&self, topic: &str, transition: &Transition) {
        if self
            .outgoing
            .try_send((topic.to_owned(), transition.payload()))
            .is_err()
        {
            let _ = self.failures.0.try_send(format!(
                "Alarms change faster than they can be published on {topic:?}."
            ));
        }
    }

    /// What has gone wrong since the last call.
    pub fn take_failure(&self) -> Option<String> {
        self.failures.1.try_recv().ok()
    }
}
