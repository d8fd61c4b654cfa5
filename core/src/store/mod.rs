//! A bounded history of each source's topics, and of the series drawn from them.
//!
//! One worker writes it and does all the decoding, outside the lock. Readers take the lock only
//! for work that follows what they show.

mod event;
mod history;
mod ingest;
mod inspection;
mod source;
mod topic;
mod tracking;

use std::ops::Deref;
use std::sync::Arc;
use std::{fmt, io};

use crossbeam_channel::Sender;
pub use event::AgentEvent;
pub use history::History;
use ingest::{Ingest, Order};
pub use inspection::{Inspected, Probe, Which};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
pub use source::{MAX_TOPICS, SourceHistory};
pub use topic::TopicHistory;

use crate::series::{Field, Filter};
use crate::stream::{Inlet, Stream};
use crate::worker::{Waker, Worker};

/// The memory for messages and series, unless another amount is chosen.
pub const DEFAULT_BUDGET_BYTES: usize = 512 << 20;

/// The name of a source, such as its address.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SourceId(Arc<str>);

impl From<&str> for SourceId {
    fn from(name: &str) -> Self {
        Self(name.into())
    }
}

impl fmt::Display for SourceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Takes in messages until it is dropped. Its methods return at once, and take effect in order.
#[derive(Debug)]
pub struct Store {
    history: Arc<Mutex<History>>,
    orders: Sender<Order>,
    _worker: Worker,
}

impl Store {
    /// An empty store. `waker` is called when there is something new to show.
    pub fn start(budget_bytes: usize, waker: Waker) -> io::Result<Self> {
        let history: Arc<Mutex<History>> = Arc::new(Mutex::new(History::new(budget_bytes)));
        let (orders, inbox) = crossbeam_channel::unbounded();
        let ingest = Ingest::new(history.clone(), waker);
        Ok(Self {
            history,
            orders,
            _worker: Worker::spawn("store", move |_| ingest.run(&inbox))?,
        })
    }

    /// Begins the history of a source anew, and gives the inlet that feeds it.
    pub fn open(&self, source: SourceId) -> Inlet {
        let (inlet, stream) = Stream::lossy();
        self.order(Order::Open(source, stream));
        inlet
    }

    /// Forgets a source's topics and points, and goes on taking in its messages.
    pub fn clear(&self, source: SourceId) {
        self.order(Order::Clear(source));
    }

    /// Forgets a source.
    pub fn close(&self, source: SourceId) {
        self.order(Order::Close(source));
    }

    /// Keeps a series for these fields, under these filters, and for no others. A new one starts
    /// with what is already held, and waits if its source or topic is not there yet.
    pub fn track(&self, fields: Vec<(SourceId, Field, Filter)>) {
        self.order(Order::Track(fields));
    }

    /// Keeps these messages decoded, in [`History::inspected`], and no others.
    pub fn inspect(&self, probes: Vec<Probe>) {
        self.order(Order::Inspect(probes));
    }

    /// Changes the memory for messages and series.
    pub fn set_budget(&self, bytes: usize) {
        self.order(Order::Budget(bytes));
    }

    /// The history. Nothing is taken in while this is held.
    pub fn read(&self) -> impl Deref<Target = History> {
        self.history.lock()
    }

    fn order(&self, order: Order) {
        // The worker listens for as long as this handle lives.
        let _ = self.orders.send(order);
    }
}

#[cfg(test)]
mod tests;
