//! A bounded history of each source's topics, and of the series drawn from them.
//!
//! One worker holds the messages and does all the decoding. Readers get snapshots, and never wait.

mod claim;
mod event;
mod held;
mod inspection;
mod past;
mod query;
mod reserve;
mod snapshot;
mod source;
mod tee;
mod topic;
mod tracking;
mod worker;

use std::io;
use std::ops::Range;
use std::sync::Arc;

use arc_swap::ArcSwap;
pub use claim::Claim;
use claim::Wanted;
use crossbeam_channel::{Receiver, Sender};
pub use event::AgentEvent;
pub use inspection::{Inspected, Probe, Which};
pub use past::{History, Journal};
pub use query::{Answer, Detail, SenderLine};

pub use snapshot::Snapshot;
pub use source::{MAX_TOPICS, SourceHistory};
pub use tee::{HeldMessages, Tee};
pub use topic::TopicHistory;
use worker::{Command, Ingest};

use crate::index::IndexFolder;
use crate::recording::Location;
use crate::series::ChunkCache;
pub use crate::signal::{SeriesKey, SourceId};
use crate::stream::{Inlet, Stream};
use crate::topic::Topic;
use crate::wire::Format;
use crate::{Waker, Worker};

/// The memory for messages and series, unless another amount is chosen.
pub const DEFAULT_BUDGET_BYTES: usize = 512 << 20;

/// More than the claims of a full layout, and of the one that replaces it.
const MAX_COMMANDS: usize = 8192;

/// Takes in messages until it is dropped. Its methods take effect in order, and wait only if
/// thousands have not yet.
#[derive(Debug)]
pub struct Store {
    snapshot: Arc<ArcSwap<Snapshot>>,
    commands: Sender<Command>,
    _workers: [Worker; 2],
}

impl Store {
    /// An empty store. `waker` is called when a new snapshot is worth showing.
    pub fn start(budget_bytes: usize, waker: Waker) -> io::Result<Self> {
        let snapshot: Arc<ArcSwap<Snapshot>> = Arc::default();
        let (commands, inbox) = crossbeam_channel::bounded(MAX_COMMANDS);
        let cache = Arc::<ChunkCache>::default();
        let news = commands.clone();
        // The worker may be waiting for these threads, so they must not wait for it.
        let on_index = Waker::new(move || _ = news.try_send(Command::ShowIndexes));
        let ingest = Ingest::new(
            budget_bytes,
            snapshot.clone(),
            waker,
            cache.clone(),
            on_index,
        );
        let check = commands.clone();
        let on_fetch = Waker::new(move || _ = check.try_send(Command::CheckIndexes));
        let _workers = [
            Worker::spawn("store", move |cancel| ingest.run(&inbox, &cancel))?,
            Worker::spawn("fetcher", move |cancel| cache.serve(&cancel, &on_fetch))?,
        ];
        Ok(Self {
            snapshot,
            commands,
            _workers,
        })
    }

    /// Until the source is closed, its series cover the whole of that recording, whichever of its
    /// messages are held. They are read from an index, which is built as they are claimed.
    pub fn index(&self, source: SourceId, recording: impl Into<Location>, folder: IndexFolder) {
        self.send(Command::Index(source, recording.into(), folder));
    }

    /// Begins the history of a source anew, and gives the inlet that feeds it.
    pub fn open(&self, source: SourceId) -> Inlet {
        let (inlet, stream) = Stream::lossy();
        self.send(Command::Open(source, stream));
        inlet
    }

    /// Forgets a source's topics and points, and goes on taking in its messages.
    pub fn clear(&self, source: SourceId) {
        self.send(Command::Clear(source));
    }

    /// Says what the last frame of a source's messages is, also of those that are held. With none,
    /// they are in MADS's forms.
    pub fn declare(&self, source: SourceId, format: Option<Format>) {
        self.send(Command::Declare(source, format));
    }

    /// Forgets a source.
    pub fn close(&self, source: SourceId) {
        self.send(Command::Close(source));
    }

    /// Keeps a series while anybody has a claim on it. A new one starts with what is already held,
    /// and waits if its source or topic is not there yet.
    pub fn claim(&self, key: SeriesKey) -> Claim {
        Claim::new(Wanted::Series(key), &self.commands)
    }

    /// Lets a live source's history go on in its broker's journal. It is to be told of each change.
    /// With none, nothing more is read.
    pub fn follow_journal(&self, source: SourceId, journal: Option<Journal>) {
        self.send(Command::Journal(source, journal.map(Box::new)));
    }

    /// Has a claimed series read from the journal what it lacks of those times of arrival.
    pub fn recall(&self, key: SeriesKey, span: Range<f64>) -> Claim {
        Claim::new(Wanted::Past(key, span), &self.commands)
    }

    /// The messages of one topic or of all. There is no answer unless a journal has some that are
    /// not held.
    pub fn history(&self, source: SourceId, topic: Option<Topic>) -> Receiver<History> {
        let (reply, history) = crossbeam_channel::bounded(1);
        self.send(Command::History {
            source,
            topic,
            reply,
        });
        history
    }

    /// Keeps a message decoded, for [`Snapshot::inspected`], while the claim lasts.
    pub fn inspect(&self, probe: Probe) -> Claim {
        Claim::new(Wanted::Message(probe), &self.commands)
    }

    /// Changes the memory for messages and series.
    pub fn set_budget(&self, bytes: usize) {
        self.send(Command::Budget(bytes));
    }

    /// The history as it was a moment ago.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.snapshot.load_full()
    }

    fn send(&self, command: Command) {
        // The worker listens for as long as this handle lives.
        let _ = self.commands.send(command);
    }
}

#[cfg(test)]
mod tests;
