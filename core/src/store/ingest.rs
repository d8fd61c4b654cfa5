//! The store's worker.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Select, TryRecvError};
use parking_lot::Mutex;

use super::{AgentEvent, History, Probe, SourceHistory, SourceId, inspection, tracking};
use crate::Waker;
use crate::series::{Epochs, Field, Filter};
use crate::simulation::Run;
use crate::stream::Stream;
use crate::wire::Message;

/// However fast messages come, a client hears of new points this often.
const NEWS_PERIOD: Duration = Duration::from_millis(30);
/// And this often of messages that change nothing but its lists: a redraw can cost a whole core.
const LIST_PERIOD: Duration = Duration::from_secs(1);
/// Nobody can read a payload that changes more often than this.
const INSPECT_PERIOD: Duration = Duration::from_millis(100);
/// A rest between rounds lets messages gather, so that a round's fixed cost is shared, and a
/// source need not wake this thread for each one.
const REST: Duration = Duration::from_millis(4);
/// What one round takes from one source, so that none can starve another.
const ROUND_MESSAGES: usize = 4096;
const ROUND_BYTES: usize = 2 << 20;

#[derive(Debug)]
pub(super) enum Order {
    Open(SourceId, Stream),
    Clear(SourceId),
    Close(SourceId),
    Track(Vec<(SourceId, Field, Filter)>),
    Inspect(Vec<Probe>),
    Budget(usize),
}

pub(super) struct Ingest {
    history: Arc<Mutex<History>>,
    waker: Waker,
    streams: Vec<(SourceId, Stream)>,
    probes: Vec<Probe>,
    /// When the client is to be woken, and when the probes are to be looked at anew.
    news_due: Option<Instant>,
    inspection_due: Option<Instant>,
    inspection_took: Duration,
    woken_at: Instant,
}

impl Ingest {
    pub(super) fn new(history: Arc<Mutex<History>>, waker: Waker) -> Self {
        Self {
            history,
            waker,
            streams: Vec::new(),
            probes: Vec::new(),
            news_due: None,
            inspection_due: None,
            inspection_took: Duration::ZERO,
            woken_at: Instant::now(),
        }
    }

    /// Runs until the sender of orders is dropped, and goes on after a panic.
    pub(super) fn run(mut self, orders: &Receiver<Order>) {
        while catch_unwind(AssertUnwindSafe(|| self.work(orders))).is_err() {
            self.history.lock().recover();
            self.news_due = Some(Instant::now());
            std::thread::sleep(INSPECT_PERIOD);
        }
    }

    fn work(&mut self, orders: &Receiver<Order>) {
        loop {
            loop {
                match orders.try_recv() {
                    Ok(order) => self.obey(order),
                    Err(TryRecvError::Empty) => break,
                    Err(TryRecvError::Disconnected) => return,
                }
            }
            let started: Instant = Instant::now();
            let has_messages: bool = self.take_in();
            let has_points: bool = tracking::advance(&self.history);
            let has_news: bool = has_messages || has_points;
            let _freed_outside_the_lock: Vec<Message> = self.history.lock().keep_budget();
            if has_news {
                let due: Instant = match has_points {
                    true => started + NEWS_PERIOD,
                    false => (started + NEWS_PERIOD).max(self.woken_at + LIST_PERIOD),
                };
                self.news_due = Some(self.news_due.map_or(due, |earlier| earlier.min(due)));
                // Showing huge payloads may take a tenth of the time, and no more.
                let period: Duration = INSPECT_PERIOD.max(10 * self.inspection_took);
                self.inspection_due.get_or_insert(started + period);
            }
            self.do_what_is_due();
            match has_news {
                true if self
                    .streams
                    .iter()
                    .any(|(_, stream)| stream.waiting_bytes() > ROUND_BYTES) => {}
                true => std::thread::sleep(REST.saturating_sub(started.elapsed())),
                false => self.wait(orders),
            }
        }
    }

    fn do_what_is_due(&mut self) {
        let now: Instant = Instant::now();
        if self.inspection_due.take_if(|due| *due <= now).is_some() {
            if inspection::refresh(&self.history, &self.probes) {
                self.news_due = Some(now);
            }
            self.inspection_took = now.elapsed();
        }
        if self.news_due.take_if(|due| *due <= now).is_some() {
            self.woken_at = now;
            self.waker.wake();
        }
    }

    fn wait(&self, orders: &Receiver<Order>) {
        let mut select = Select::new();
        select.recv(orders);
        for (_, stream) in &self.streams {
            select.recv(&stream.deliveries);
        }
        match self.news_due.into_iter().chain(self.inspection_due).min() {
            Some(deadline) => drop(select.ready_deadline(deadline)),
            None => drop(select.ready()),
        }
    }

    fn obey(&mut self, order: Order) {
        let now: Instant = Instant::now();
        match order {
            Order::Open(source, stream) => {
                self.obey(Order::Clear(source.clone()));
                self.streams.retain(|(id, _)| *id != source);
                self.streams.push((source, stream));
            }
            Order::Clear(source) => {
                let _freed_outside_the_lock: SourceHistory = self.history.lock().clear(&source);
            }
            Order::Close(source) => {
                self.obey(Order::Clear(source.clone()));
                self.streams.retain(|(id, _)| *id != source);
                self.history.lock().sources.remove(&source);
            }
            Order::Track(fields) => tracking::track(&self.history, &fields),
            Order::Inspect(probes) => {
                self.probes = probes;
                self.inspection_due = Some(now);
                return;
            }
            Order::Budget(bytes) => self.history.lock().budget = bytes,
        }
        self.news_due = Some(now);
    }

    /// Returns whether anything came.
    fn take_in(&mut self) -> bool {
        let mut has_news: bool = false;
        self.streams.retain(|(source, stream)| {
            let (mut count, mut bytes): (usize, usize) = (0, 0);
            while count < ROUND_MESSAGES && bytes < ROUND_BYTES {
                let (skipped, messages): (u64, Vec<Message>) = match stream.try_receive() {
                    Ok(arrived) => arrived,
                    Err(TryRecvError::Empty) => break,
                    Err(TryRecvError::Disconnected) => return false,
                };
                count += messages.len();
                bytes += messages.iter().map(Message::footprint).sum::<usize>();
                add(&self.history, source, skipped, messages);
                has_news = true;
            }
            stream.confirm_received();
            true
        });
        has_news
    }
}

/// `skipped` messages were lost just before these.
fn add(history: &Mutex<History>, id: &SourceId, skipped: u64, messages: Vec<Message>) {
    let events: Vec<AgentEvent> = messages.iter().filter_map(AgentEvent::of).collect();
    let runs: Vec<Run> = messages.iter().filter_map(Run::of).collect();
    let epochs: Vec<(i64, [f64; 2])> = messages.iter().filter_map(Epochs::read).collect();
    let mut history = history.lock();
    if let Some(source) = history.sources.get_mut(id) {
        if skipped > 0 {
            source.note_gap(
                skipped,
                messages
                    .first()
                    .map_or_else(crate::now, Message::received_at),
            );
        }
        source.add_events(events);
        source.add_runs(runs);
        let are_first = !source.epochs.are_known() && !epochs.is_empty();
        for epoch in epochs {
            Arc::make_mut(&mut source.epochs).add(epoch);
        }
        if are_first {
            history.restart_series_timed_by_epochs(id);
        }
    }
    history.add_messages(id, messages);
}
