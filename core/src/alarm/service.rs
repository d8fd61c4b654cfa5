//! Runs a network's alarms for a broker or a window, on a thread and on streams of their own.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use crossbeam_channel::{Receiver, Sender};

use super::AlarmStatus;
use super::job::{Job, Memory};
use crate::signal::{Outages, Signals, SourceId, Transition};
use crate::source::{JoinOptions, Source};
use crate::stream::Stream;
use crate::wire::Format;
use crate::{Cancel, Waker, Worker};

const MAX_ORDERS: usize = 1024;
/// A stalled disk must not hold up whoever waits for the orders to take effect.
const SETTLING_TIME: Duration = Duration::from_secs(2);

/// Dropping it completes its recordings and its history.
#[derive(Debug)]
pub struct AlarmService {
    orders: Sender<Order>,
    status: Arc<ArcSwap<AlarmStatus>>,
    _worker: Worker,
}

/// What a service can be told.
#[derive(Debug)]
pub enum Order {
    /// Run these alarms.
    Keep(Signals),
    /// These alarms are a broker's. Their changes are not published from here, and their blind
    /// spans are not kept.
    StandIn(BTreeSet<String>),
    /// Drop the episodes with these numbers, which a broker has too.
    Forget(Vec<u64>),
    /// Read these sources, each in its format, and no others.
    Listen(Vec<(SourceId, Stream, Option<Format>)>),
    /// These are all the outages that there are now.
    Outages(Outages),
    /// Publish changes there, also those that have been waiting.
    Announce(Box<(Source, JoinOptions)>),
    /// Somebody has seen the episodes up to this number: of one alarm, or of all.
    Acknowledge(Option<String>, u64),
    /// Somebody has seen the troubles, and the blind spans that have ended.
    DismissTroubles,
    /// Show the status now, and then answer.
    Report(Sender<()>),
    /// Has the thread fail.
    #[cfg(test)]
    Panic,
}

/// A change of an alarm, which a broker is to publish.
#[derive(Debug)]
pub(crate) struct Publication {
    pub topic: String,
    pub change: Transition,
}

/// The program that a service runs in.
pub(super) enum Host {
    Window,
    /// It is woken for each publication.
    Broker(Sender<Publication>, Waker),
}

impl AlarmService {
    /// Recordings go to `folder`. `waker` is called when the status changes.
    pub fn start(
        home: SourceId,
        folder: PathBuf,
        history_path: Option<PathBuf>,
        waker: Waker,
    ) -> io::Result<Self> {
        Self::spawn(waker, move |inbox, cancel, show| {
            Job::new(Host::Window, home, folder, history_path).run(inbox, cancel, show)
        })
    }

    /// The same with no history, and with recordings in a temporary folder that goes with it.
    pub fn start_temporary(home: SourceId, waker: Waker) -> io::Result<Self> {
        Self::spawn(waker, move |inbox, cancel, show| {
            match tempfile::tempdir() {
                Ok(folder) => {
                    let recordings = folder.path().to_owned();
                    Job::new(Host::Window, home, recordings, None).run(inbox, cancel, show)
                }
                Err(error) => show(AlarmStatus {
                    troubles: vec![format!(
                        "No alarm is watched, because there is no temporary folder: {error}."
                    )],
                    ..AlarmStatus::default()
                }),
            }
        })
    }

    /// The same in a broker, which publishes the changes itself. Its source has the empty name.
    pub(crate) fn start_in_broker(
        folder: PathBuf,
        history_path: PathBuf,
        memory: Option<Memory>,
        publications: Sender<Publication>,
        waker: Waker,
    ) -> io::Result<Self> {
        let host = Host::Broker(publications, waker.clone());
        Self::spawn(waker, move |inbox, cancel, show| {
            let mut job = Job::new(host, SourceId::default(), folder, Some(history_path));
            job.memory = memory;
            job.run(inbox, cancel, show)
        })
    }

    fn spawn(
        waker: Waker,
        work: impl FnOnce(&Receiver<Order>, &Cancel, &dyn Fn(AlarmStatus)) + Send + 'static,
    ) -> io::Result<Self> {
        let (orders, inbox) = crossbeam_channel::bounded(MAX_ORDERS);
        let status = Arc::<ArcSwap<AlarmStatus>>::default();
        let shared = status.clone();
        let _worker = Worker::spawn("alarms", move |cancel| {
            work(&inbox, &cancel, &|status| {
                shared.store(Arc::new(status));
                waker.wake();
            });
        })?;
        Ok(Self {
            orders,
            status,
            _worker,
        })
    }

    /// Orders take effect in turn. It waits only if a great many have not yet.
    pub fn send(&self, order: Order) {
        // The worker listens for as long as this handle lives.
        let _ = self.orders.send(order);
    }

    /// Waits until the status shows what the orders so far have done. Returns whether it does.
    pub(crate) fn settle(&self) -> bool {
        let (answer, answered) = crossbeam_channel::bounded(1);
        self.send(Order::Report(answer));
        answered.recv_timeout(SETTLING_TIME).is_ok()
    }

    /// How it was a moment ago.
    pub fn status(&self) -> Arc<AlarmStatus> {
        self.status.load_full()
    }
}
