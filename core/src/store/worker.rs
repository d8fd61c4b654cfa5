//! The store's worker.

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use crossbeam_channel::{Receiver, Select, Sender, TryRecvError};

use super::claim::Wanted;
use super::held::Held;
use super::past::Context;
use super::{HeldMessages, History, Journal, Probe, Snapshot, SourceId, inspection};
use crate::index::{IndexFolder, Indexer};
use crate::recording::Location;
use crate::series::ChunkCache;
use crate::simulation::START_TOPIC;
use crate::stream::{Inlet, Stream};
use crate::topic::Topic;
use crate::wire::{Format, Message};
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

#[derive(Debug)]
pub(super) enum Command {
    Open(SourceId, Stream),
    Index(SourceId, Location, IndexFolder),
    /// An index has grown.
    ShowIndexes,
    /// Parts of them have been read for a view, or have turned out to be damaged.
    CheckIndexes,
    Journal(SourceId, Option<Box<Journal>>),
    History {
        source: SourceId,
        topic: Option<Topic>,
        reply: Sender<History>,
    },
    Clear(SourceId),
    Close(SourceId),
    Declare(SourceId, Option<Format>),
    Claim(u64, Wanted),
    Release(u64),
    Budget(usize),
    Copy {
        source: SourceId,
        reply: Sender<HeldMessages>,
        tee: Option<(u64, Inlet)>,
    },
    CopyTopic {
        source: SourceId,
        topic: Topic,
        from: u64,
        reply: Sender<(u64, Vec<Message>)>,
    },
    /// The sender is dropped once that is done.
    EndTee(u64, Sender<()>),
    /// A tee's reader has confirmed messages, which the next round passes on to their source.
    Confirm,
}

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

    fn handle_all(&mut self, commands: &Receiver<Command>) {
        let mut series_have_changed = false;
        let mut recalls_have_changed = false;
        for command in commands
            .try_iter()
            .filter(|it| !matches!(it, Command::Confirm))
        {
            series_have_changed |= matches!(
                command,
                Command::Index(..) | Command::Close(_) | Command::Declare(..)
            );
            if let Command::Journal(source, journal) = command {
                if self.held.follow_journal(source, journal.map(|it| *it)) {
                    recalls_have_changed = true;
                    self.inspection.due = Some(Instant::now());
                    self.show_at_once();
                }
                continue;
            }
            let claim = self.handle(command);
            recalls_have_changed |= matches!(claim, Some(Wanted::Past(..)));
            series_have_changed |= matches!(claim, Some(Wanted::Series(_)));
            if matches!(claim, Some(Wanted::Message(_))) {
                self.inspection.due = Some(Instant::now());
            } else {
                self.show_at_once();
            }
        }
        if series_have_changed {
            let keys = self.claims.values().filter_map(|wanted| match wanted {
                Wanted::Series(key) => Some(key),
                Wanted::Past(..) | Wanted::Message(_) => None,
            });
            self.held.keep(&Vec::from_iter(keys));
        }
        if series_have_changed || recalls_have_changed {
            let recalls = self.claims.iter().filter_map(|(id, wanted)| match wanted {
                Wanted::Past(key, span) => Some((*id, key, span)),
                Wanted::Series(_) | Wanted::Message(_) => None,
            });
            self.held.recall(&Vec::from_iter(recalls));
        }
    }

    /// A plot that follows the present must not fetch again what has just been cleared, in the
    /// moment before the window renews its claim. Gives one of the claims that have changed.
    fn shorten_open_recalls(&mut self, source: &SourceId) -> Option<Wanted> {
        let mut changed = None;
        for wanted in self.claims.values_mut() {
            if let Wanted::Past(key, span) = wanted
                && key.first_field().0 == source
                && span.end == f64::INFINITY
            {
                span.start = crate::now();
                changed = Some(wanted.clone());
            }
        }
        changed
    }

    /// Gives the claim that was made, changed or released, if that is what the command did.
    fn handle(&mut self, command: Command) -> Option<Wanted> {
        match command {
            Command::Claim(id, wanted) => {
                return Some(self.claims.entry(id).or_insert(wanted).clone());
            }
            Command::Release(id) => return self.claims.remove(&id),
            Command::Open(source, stream) => self.begin_anew(source, Some(stream)),
            Command::Close(source) => {
                self.held.indexers.remove(&source);
                self.begin_anew(source, None);
            }
            Command::Index(source, location, folder) => {
                // Without a thread for it, the series are those of the messages that are held.
                let indexer = Indexer::start(
                    location,
                    folder,
                    self.held.cache.clone(),
                    self.on_index.clone(),
                );
                self.held
                    .indexers
                    .extend(indexer.ok().map(|it| (source, it)));
            }
            Command::CheckIndexes => self.held.indexers.values().for_each(Indexer::check),
            Command::Clear(source) => {
                self.held.clear(&source);
                if let Some(held) = self.held.sources.get_mut(&source) {
                    held.is_cleared = true;
                }
                return self.shorten_open_recalls(&source);
            }
            Command::History {
                source,
                topic,
                reply,
            } => {
                if let Some(past) = self.held.pasts.get_mut(&source) {
                    past.request_history(topic, reply);
                }
            }
            Command::Declare(source, format) => {
                self.held.declare(&source, format);
                self.inspection.due = Some(Instant::now());
            }
            Command::Budget(bytes) => self.held.budget = bytes,
            Command::Copy { source, reply, tee } => {
                // The one who asked may have given up.
                let _ = self
                    .held
                    .sources
                    .get(&source)
                    .map(|it| reply.send(it.held()));
                self.tees
                    .extend(tee.map(|(id, inlet)| (id, (source, inlet))));
            }
            Command::CopyTopic {
                source,
                topic,
                from,
                reply,
            } => {
                if let Some(topic) = self.held.topic(&source, &topic) {
                    let first = from.max(topic.history.held().start);
                    let messages = topic.arrivals_from(first).map(|(_, it)| it.clone());
                    let _ = reply.send((first, messages.collect()));
                }
            }
            Command::EndTee(id, _done) => {
                if let Some((source, _)) = self.tees.get(&id).cloned() {
                    self.take_in_all_of(&source);
                }
                self.tees.remove(&id);
            }
            Command::Confirm | Command::ShowIndexes | Command::Journal(..) => {}
        }
        None
    }

    /// With no stream, the source is forgotten.
    fn begin_anew(&mut self, source: SourceId, stream: Option<Stream>) {
        if self.tees.values().any(|(teed, _)| *teed == source) {
            self.take_in_all_of(&source);
            self.tees.retain(|_, (teed, _)| *teed != source);
        }
        self.held.pasts.remove(&source);
        self.held.clear(&source);
        self.streams.retain(|(id, _)| *id != source);
        match stream {
            Some(stream) => self.streams.push((source, stream)),
            None => _ = self.held.sources.remove(&source),
        }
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
