//! The store's worker.

mod commands;

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
pub(super) use commands::Command;
use crossbeam_channel::{Receiver, Select, TryRecvError};

use super::claim::Wanted;
use super::held::Held;
use super::past::Context;
use super::{Probe, Snapshot, SourceId, inspection};
use crate::series::ChunkCache;
use crate::simulation::START_TOPIC;
use crate::stream::{Inlet, Stream};
use crate::wire::Message;
use crate::{Cancel, Waker};

/// However fast messages come, there is a new snapshot this often.
const NEWS_PERIOD: Duration = Duration::from_millis(30);
/// A client is woken only this often for messages that change nothing but its lists: a redraw can
/// cost a whole core.
const LIST_PERIOD: Duration = Duration::from_secs(1);
/// Nobody can read a payload that changes more often than this.
const INSPECT_PERIOD: Duration = Duration::from_millis(100);
/// A rest between rounds lets messages gather, so that a round's fixed cost is shared, and a
/// source need not wake this thread for each one.
const REST: Duration = Duration::from_millis(4);
/// While a point waits for other inputs, the time is looked at this often.
const TICK: Duration = Duration::from_millis(50);
/// And this often while something waits for a journal to be written.
const JOURNAL_TICK: Duration = Duration::from_millis(100);
const LONG_ROUND: Duration = Duration::from_millis(100);
/// What one round takes from one source, so that none can starve another.
const ROUND_MESSAGES: usize = 4096;
const ROUND_BYTES: usize = 2 << 20;
/// A message that has waited for this many seconds shows that decoding does not keep up. An older
/// one is from a recording.
const LATE_SECONDS: Range<f64> = 0.2..600.0;

pub(super) struct Ingest {
    held: Held,
    snapshot: Arc<ArcSwap<Snapshot>>,
    waker: Waker,
    /// What an indexer calls.
    on_index: Waker,
    streams: Vec<(SourceId, Stream)>,
    tees: BTreeMap<u64, (SourceId, Inlet)>,
    claims: BTreeMap<u64, Wanted>,
    inspection: Chore,
    publication: Chore,
    wake_due: Option<Instant>,
    woken_at: Instant,
}

/// Work that is put off, so that it takes no more than a tenth of the time.
#[derive(Default)]
struct Chore {
    due: Option<Instant>,
    took: Duration,
}

impl Ingest {
    pub(super) fn new(
        budget: usize,
        snapshot: Arc<ArcSwap<Snapshot>>,
        waker: Waker,
        cache: Arc<ChunkCache>,
        on_index: Waker,
    ) -> Self {
        let mut held = Held::default();
        held.budget = budget;
        held.cache = cache;
        Self {
            held,
            snapshot,
            waker,
            on_index,
            streams: Vec::new(),
            tees: BTreeMap::new(),
            claims: BTreeMap::new(),
            inspection: Chore::default(),
            publication: Chore::default(),
            wake_due: None,
            woken_at: Instant::now(),
        }
    }

    /// Runs until it is cancelled, and goes on after a panic.
    pub(super) fn run(mut self, commands: &Receiver<Command>, cancel: &Cancel) {
        while !cancel.is_cancelled() {
            if catch_unwind(AssertUnwindSafe(|| self.round(commands, cancel))).is_err() {
                self.held.recover();
                self.show_at_once();
                cancel.sleep(INSPECT_PERIOD);
            }
        }
    }

    fn round(&mut self, commands: &Receiver<Command>, cancel: &Cancel) {
        self.handle_all(commands);
        let started = Instant::now();
        let taken_at = crate::now();
        let has_messages = self.take_in();
        self.advance_pasts();
        let has_points = self.held.advance_series(!has_messages);
        self.held.keep_budget();
        // A snapshot that waited for the next long round would be old, and hold on to much.
        let is_busy = has_points && started.elapsed() >= LONG_ROUND;
        if is_busy || self.held.busy_since.is_some() {
            self.held.busy_since = is_busy.then_some(taken_at);
            self.publish();
        }
        if has_messages || has_points {
            let due = if has_points {
                started
            } else {
                self.woken_at + LIST_PERIOD
            };
            self.wake_due = Some(self.wake_due.map_or(due, |earlier| earlier.min(due)));
            self.publication.put_off(NEWS_PERIOD);
            self.inspection.put_off(INSPECT_PERIOD);
        }
        self.do_what_is_due();
        if !has_messages && !has_points {
            self.wait(commands, cancel);
        } else if self
            .streams
            .iter()
            .all(|(_, stream)| stream.waiting_bytes() <= ROUND_BYTES)
        {
            cancel.sleep(REST.saturating_sub(started.elapsed()));
        }
    }

    fn advance_pasts(&mut self) {
        if self.held.pasts.is_empty() {
            return;
        }
        let context = Context {
            cache: self.held.cache.clone(),
            waker: self.on_index.clone(),
        };
        let probes = Vec::from_iter(probes_in(&self.claims));
        if self.held.advance_pasts(&probes, &context) {
            self.inspection.due = Some(Instant::now());
            self.show_at_once();
        }
    }

    fn do_what_is_due(&mut self) {
        let probes = probes_in(&self.claims);
        if self
            .inspection
            .run_if_due(|| inspection::refresh(&mut self.held, probes))
            == Some(true)
        {
            self.held.keep_budget();
            self.show_at_once();
        }
        let published = self
            .publication
            .run_if_due(|| self.snapshot.store(self.held.snapshot().into()));
        let is_fresh = published.is_some() || self.publication.due.is_none();
        if is_fresh
            && self
                .wake_due
                .take_if(|due| *due <= Instant::now())
                .is_some()
        {
            self.woken_at = Instant::now();
            self.waker.wake();
        }
    }

    fn publish(&mut self) {
        self.snapshot.store(self.held.snapshot().into());
        self.waker.wake();
    }

    fn show_at_once(&mut self) {
        self.publication.due = Some(Instant::now());
        self.wake_due = Some(Instant::now());
    }

    fn wait(&self, commands: &Receiver<Command>, cancel: &Cancel) {
        let mut select = Select::new();
        select.recv(commands);
        select.recv(cancel.receiver());
        for (_, stream) in &self.streams {
            select.recv(&stream.deliveries);
        }
        let awaits_journal = self.held.pasts.values().any(|it| it.is_waiting);
        let _ = match self
            .publication
            .due
            .or(self.wake_due)
            .into_iter()
            .chain(self.inspection.due)
            .chain(self.held.series.is_waiting().then(|| Instant::now() + TICK))
            .chain(awaits_journal.then(|| Instant::now() + JOURNAL_TICK))
            .min()
        {
            Some(deadline) => select.ready_deadline(deadline),
            None => Ok(select.ready()),
        };
    }

    /// Returns whether anything came.
    fn take_in(&mut self) -> bool {
        let mut has_news = false;
        for place in (0..self.streams.len()).rev() {
            has_news |= self.take_from(place, ROUND_MESSAGES, ROUND_BYTES);
        }
        has_news
    }

    /// Takes what waits now, and no more, so that a flood cannot keep it busy.
    fn take_in_all_of(&mut self, source: &SourceId) {
        if let Some(place) = self.streams.iter().position(|(id, _)| id == source) {
            for _ in 0..self.streams[place].1.deliveries.len() {
                if self.streams.get(place).is_some_and(|(id, _)| id == source) {
                    self.take_from(place, 1, usize::MAX);
                }
            }
        }
    }

    /// Returns whether anything came. A stream that has ended is removed.
    fn take_from(&mut self, place: usize, most: usize, most_bytes: usize) -> bool {
        let Some((source, stream)) = self.streams.get(place) else {
            return false;
        };
        let tees = || {
            self.tees
                .values()
                .filter(|(teed, _)| teed == source)
                .map(|(_, inlet)| inlet)
        };
        let mut count = 0;
        let mut bytes = 0;
        let mut has_news = false;
        let mut has_ended = false;
        let mut is_urgent = false;
        self.held.reserve.note_waiting(stream.waiting_bytes());
        // Once it is late, all that waits is taken, so that the topics' figures are of the present.
        // The series then catch up from what is held.
        let mut waiting = stream.deliveries.len();
        let mut is_late = false;
        while !has_ended && ((count < most && bytes < most_bytes) || (is_late && waiting > 0)) {
            match stream.try_receive() {
                Ok(arrived) => {
                    waiting = waiting.saturating_sub(1);
                    is_late |= arrived.messages.first().is_some_and(|it| {
                        LATE_SECONDS.contains(&(crate::now() - it.received_at()))
                    });
                    count += arrived.messages.len() + arrived.unseen.len();
                    bytes += arrived
                        .messages
                        .iter()
                        .map(Message::footprint)
                        .sum::<usize>();
                    // A run's first messages follow its announcement at once.
                    is_urgent |= arrived
                        .messages
                        .last()
                        .is_some_and(|it| it.topic() == START_TOPIC.as_bytes());
                    tees().for_each(|tee| tee.put_now(&arrived.messages));
                    self.held.add(source, arrived);
                    has_news = true;
                }
                Err(TryRecvError::Empty) => break,
                Err(TryRecvError::Disconnected) => has_ended = true,
            }
        }
        stream.confirm_all_but(tees().filter_map(Inlet::unconfirmed).max().unwrap_or(0));
        if is_late {
            // The queue fills again while the series are at work.
            self.held.keep_budget();
        }
        if has_ended {
            let (source, _) = self.streams.remove(place);
            self.held
                .sources
                .entry(source)
                .and_modify(|it| it.has_ended = true);
        }
        if is_urgent {
            self.wake_due = Some(Instant::now());
        }
        has_news
    }
}

fn probes_in(claims: &BTreeMap<u64, Wanted>) -> impl Iterator<Item = &Probe> {
    claims.values().filter_map(|wanted| match wanted {
        Wanted::Message(probe) => Some(probe),
        Wanted::Series(_) | Wanted::Past(..) => None,
    })
}

impl Chore {
    fn put_off(&mut self, period: Duration) {
        self.due
            .get_or_insert(Instant::now() + period.max(10 * self.took));
    }

    fn run_if_due<T>(&mut self, work: impl FnOnce() -> T) -> Option<T> {
        let start = Instant::now();
        self.due.take_if(|due| *due <= start)?;
        let result = work();
        self.took = start.elapsed();
        Some(result)
    }
}
