//! A bounded history of each source's topics, and the numeric series drawn from them.
//!
//! One worker writes it and does all the decoding, outside the lock. Readers take the lock only
//! for work that follows what they show.

mod field;
mod history;
mod ingest;
mod series;
mod topic;

use std::io;
use std::ops::Deref;
use std::sync::Arc;

use crossbeam_channel::Sender;
use parking_lot::Mutex;

pub use field::Field;
pub use history::{History, Inspected, MAX_TOPICS, SourceHistory};
pub use series::Series;
pub use topic::TopicHistory;

use crate::source::{Inlet, Stream};
use crate::topic::Topic;
use crate::worker::{Waker, Worker};
use ingest::{Ingest, Order};

/// The memory for messages and series, unless another amount is chosen.
pub const DEFAULT_BUDGET_BYTES: usize = 512 << 20;

/// The name of a source, such as its address.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceId(Arc<str>);

impl From<&str> for SourceId {
    fn from(name: &str) -> Self {
        Self(name.into())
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
            _worker: Worker::spawn("store", move || ingest.run(&inbox))?,
        })
    }

    /// Begins the history of a source, and gives the inlet that feeds it.
    pub fn open(&self, source: SourceId) -> Inlet {
        let (inlet, stream) = Stream::lossy();
        self.order(Order::Open(source, stream));
        inlet
    }

    /// Forgets a source, its topics and its series.
    pub fn close(&self, source: SourceId) {
        self.order(Order::Close(source));
    }

    /// Keeps a series for these fields and no others. A new one starts with what is already held.
    pub fn track(&self, fields: Vec<Field>) {
        self.order(Order::Track(fields));
    }

    /// Keeps the latest message of this topic decoded, in [`History::inspected`].
    pub fn inspect(&self, source: SourceId, topic: Topic) {
        self.order(Order::Inspect(source, topic));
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
