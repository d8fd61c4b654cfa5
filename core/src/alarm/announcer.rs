//! Publishes the changes of alarms, on a thread of its own so that a slow broker holds none up.
//! Through an outage they wait, in their order.

use std::collections::BTreeSet;
use std::io;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, select_biased};

use crate::signal::Transition;
use crate::source::{JoinOptions, Outlet, Source, SourceError};
use crate::stream::backoff;
use crate::text::counted;
use crate::{Cancel, Value, Worker};

const MAX_WAITING: usize = 10_000;
const MAX_FAILURES: usize = 100;
const LONGEST_RETRY: Duration = Duration::from_secs(2);
/// A change that this many new connections refuse must not hold up the others.
const MAX_REFUSALS: usize = 5;
/// After an outage, subscribers get this long to connect again. Those that were seen before it
/// get longer.
const RETURN_WAIT: Duration = Duration::from_secs(1);
const LONGEST_RETURN_WAIT: Duration = Duration::from_secs(10);
const RETURN_CHECK_PERIOD: Duration = Duration::from_millis(100);

/// Dropping it makes a last attempt to send what it was given.
#[derive(Debug)]
pub struct Announcer {
    /// Dropped before the worker, which ends when this is empty and gone.
    changes: Sender<Change>,
    destinations: Sender<Destination>,
    /// For taking back a destination that the worker has not needed yet.
    unused_destination: Receiver<Destination>,
    failure: Sender<String>,
    failures: Receiver<String>,
    ending: Receiver<Result<(), SourceError>>,
    _worker: Worker,
}

#[derive(Debug)]
struct Change {
    topic: String,
    payload: Value,
}

#[derive(Debug)]
struct Destination {
    source: Source,
    options: JoinOptions,
}

/// The thread's side.
struct Courier {
    destinations: Receiver<Destination>,
    destination: Option<Destination>,
    outlet: Option<Outlet>,
    /// Those of the last connection.
    subscriptions: BTreeSet<Vec<u8>>,
    failure: Sender<String>,
    cancel: Cancel,
}

impl Transition {
    /// As it is printed and published.
    pub fn payload(&self) -> Value {
        let state = if self.is_raised { "raised" } else { "cleared" };
        let always = [
            ("alarm", self.alarm.as_str().into()),
            ("state", state.into()),
            ("time", self.time.into()),
        ];
        let sender = (!self.sender.is_empty()).then(|| ("sender", self.sender.as_str().into()));
        Value::object(always.into_iter().chain(sender))
    }
}

impl Announcer {
    /// It connects at once, and again after a failure.
    pub fn start(destination: Source, options: JoinOptions) -> io::Result<Self> {
        let announcer = Self::without_destination()?;
        announcer.direct(destination, options);
        Ok(announcer)
    }

    /// Changes wait until it is given one.
    pub(super) fn without_destination() -> io::Result<Self> {
        let (changes, waiting) = crossbeam_channel::bounded(MAX_WAITING);
        let (destinations, new_destinations) = crossbeam_channel::bounded(1);
        let (failure, failures) = crossbeam_channel::bounded(MAX_FAILURES);
        let courier = Courier {
            destinations: new_destinations.clone(),
            destination: None,
            outlet: None,
            subscriptions: BTreeSet::new(),
            failure: failure.clone(),
            cancel: Cancel::default(),
        };
        let cancel = courier.cancel.clone();
        let (end, ending) = crossbeam_channel::bounded(1);
        let work = move || _ = end.send(courier.run(&waiting));
        Ok(Self {
            ending,
            changes,
            destinations,
            unused_destination: new_destinations,
            failure,
            failures,
            _worker: Worker::spawn_with("announcer", cancel, work)?,
        })
    }

    /// From now on changes go there, also those that are waiting.
    pub(super) fn direct(&self, source: Source, mut options: JoinOptions) {
        // The last changes are sent also when a signal has ended the watch.
        options.cancel = Cancel::default();
        let _ = self.unused_destination.try_recv();
        let _ = self.destinations.try_send(Destination { source, options });
    }

    /// Returns at once.
    pub fn send(&self, topic: &str, transition: &Transition) {
        let change = Change {
            topic: topic.to_owned(),
            payload: transition.payload(),
        };
        if self.changes.try_send(change).is_err() && self.failures.is_empty() {
            let _ = self.failure.try_send(format!(
                "So many changes of alarms are waiting that later ones are not published on {topic:?}."
            ));
        }
    }

    /// The next thing that has gone wrong.
    pub fn take_failure(&self) -> Option<String> {
        self.failures.try_recv().ok()
    }

    /// Makes the last attempt. It fails if changes are left that could not be sent.
    pub fn finish(self) -> Result<(), SourceError> {
        let ending = self.ending.clone();
        drop(self);
        ending.try_recv().unwrap_or(Ok(()))
    }
}

impl Courier {
    fn run(mut self, waiting: &Receiver<Change>) -> Result<(), SourceError> {
        // An early connection spares the first change a wait, and shows who subscribes.
        select_biased! {
            recv(self.destinations) -> first => self.destination = first.ok(),
            recv(self.cancel.receiver()) -> _ => {}
        }
        if !self.cancel.is_cancelled() || !waiting.is_empty() {
            self.outlet = self.connect().ok();
        }
        for change in waiting {
            if let Err(error) = self.deliver(&change) {
                let count = counted(1 + waiting.len(), "change");
                return Err(SourceError::Link(format!(
                    "{count} of alarms could not be published: {error}"
                )));
            }
        }
        Ok(())
    }

    /// It fails only if the watch ends first.
    fn deliver(&mut self, change: &Change) -> Result<(), SourceError> {
        if let Some(latest) = self.destinations.try_iter().last() {
            self.destination = Some(latest);
            self.disconnect();
        }
        if self.outlet.is_some() && self.publish(change).is_ok() {
            return Ok(());
        }
        let mut waits = backoff(LONGEST_RETRY);
        let mut refusals = 0;
        let mut is_reported = false;
        let began = Instant::now();
        loop {
            let error = match self.connect() {
                Ok(mut outlet) => {
                    // A broker that answers at once has probably been back for long.
                    let was_away = is_reported || began.elapsed() > RETURN_WAIT;
                    self.wait_for_subscribers(&mut outlet, &change.topic, was_away);
                    self.outlet = Some(outlet);
                    let Err(error) = self.publish(change) else {
                        return Ok(());
                    };
                    refusals += 1;
                    error
                }
                Err(error) => error,
            };
            let topic = &change.topic;
            if self.cancel.is_cancelled() {
                return Err(error);
            } else if refusals == MAX_REFUSALS {
                self.report(format!(
                    "A change of an alarm was not published on {topic:?}: {error}."
                ));
                return Ok(());
            } else if !is_reported {
                is_reported = true;
                self.report(format!(
                    "A change of an alarm is held back until it can be published on {topic:?}: {error}."
                ));
            }
            self.cancel.sleep(waits.next().unwrap_or(LONGEST_RETRY));
        }
    }

    fn connect(&mut self) -> Result<Outlet, SourceError> {
        if let Some(latest) = self.destinations.try_iter().last() {
            self.destination = Some(latest);
        }
        match &self.destination {
            Some(Destination { source, options }) => Outlet::open(source, options),
            None => Err(SourceError::Link("no broker is running".to_owned())),
        }
    }

    fn disconnect(&mut self) {
        if let Some(mut outlet) = self.outlet.take() {
            self.subscriptions = outlet.subscriptions();
        }
    }

    fn wait_for_subscribers(&self, outlet: &mut Outlet, topic: &str, was_away: bool) {
        let start = Instant::now();
        self.cancel.sleep(RETURN_WAIT);
        let mut awaited = self.subscriptions.clone();
        awaited.retain(|prefix| topic.as_bytes().starts_with(prefix));
        while was_away
            && !awaited.is_subset(&outlet.subscriptions())
            && start.elapsed() < LONGEST_RETURN_WAIT
            && !self.cancel.is_cancelled()
        {
            self.cancel.sleep(RETURN_CHECK_PERIOD);
        }
    }

    /// It succeeds only once the far side has taken the change.
    fn publish(&mut self, change: &Change) -> Result<(), SourceError> {
        let Some(outlet) = &mut self.outlet else {
            return Err(SourceError::Link("there is no connection".to_owned()));
        };
        let outcome = outlet
            .publish(&change.topic, change.payload.clone(), outlet.encoding())
            .and_then(|()| outlet.flush().map(drop));
        outcome.inspect_err(|_| self.disconnect())
    }

    fn report(&self, failure: String) {
        let _ = self.failure.try_send(failure);
    }
}
