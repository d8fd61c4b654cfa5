//! Runs a network's alarms for a window, on a thread and on streams of their own.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use crossbeam_channel::{Receiver, Select, Sender, TryRecvError};

use super::history::History;
use super::{Announcer, Episode, Event, Watcher};
use crate::signal::{Signals, SourceId};
use crate::source::{JoinOptions, Source};
use crate::stream::Stream;
use crate::wire::{Format, Message};
use crate::{Cancel, Waker, Worker};

/// With alarms to run, the time is looked at this often.
const TICK: Duration = Duration::from_millis(200);
/// A rest between rounds lets messages gather, so that a round's fixed cost is shared.
const REST: Duration = Duration::from_millis(10);
const NEWS_PERIOD: Duration = Duration::from_millis(250);
const ROUND_MESSAGES: usize = 8192;
const ROUND_BYTES: usize = 8 << 20;
const MAX_TROUBLES: usize = 20;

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
    /// Read these sources, each in its format, and no others.
    Listen(Vec<(SourceId, Stream, Option<Format>)>),
    /// Publish changes there, also those that have been waiting.
    Announce(Box<(Source, JoinOptions)>),
    /// Somebody has seen the episodes up to this number: of one alarm, or of all.
    Acknowledge(Option<String>, u64),
    /// Somebody has seen the troubles.
    DismissTroubles,
}

/// What a service knows at one moment.
#[derive(Clone, Debug, Default)]
pub struct AlarmStatus {
    /// The oldest first.
    pub episodes: Vec<Episode>,
    /// The number of the last episode of earlier runs of the program.
    pub restored: u64,
    /// The recordings that are not complete yet.
    pub recording: Vec<PathBuf>,
    /// How many messages came too fast to be judged, and when the last did.
    pub missed: Option<(u64, f64)>,
    /// Why something else may have been missed.
    pub troubles: Vec<String>,
}

struct Job {
    watcher: Watcher,
    has_alarms: bool,
    streams: Vec<(SourceId, Stream, Option<Format>)>,
    announcer: Option<Announcer>,
    history: History,
    /// There is none if the file there could not be read.
    history_path: Option<PathBuf>,
    status: AlarmStatus,
    has_news: bool,
}

impl AlarmService {
    /// Recordings go to `folder`. `waker` is called when the status changes.
    pub fn start(
        home: SourceId,
        folder: PathBuf,
        history_path: Option<PathBuf>,
        waker: Waker,
    ) -> io::Result<Self> {
        let ((orders, inbox), status) = (
            crossbeam_channel::unbounded(),
            Arc::<ArcSwap<AlarmStatus>>::default(),
        );
        let shared = status.clone();
        let _worker = Worker::spawn("alarms", move |cancel| {
            Job::new(Watcher::new(home, folder), history_path).run(&inbox, &cancel, |status| {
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

    /// Returns at once. Orders take effect in turn.
    pub fn send(&self, order: Order) {
        // The worker listens for as long as this handle lives.
        let _ = self.orders.send(order);
    }

    /// How it was a moment ago.
    pub fn status(&self) -> Arc<AlarmStatus> {
        self.status.load_full()
    }
}

impl Job {
    fn new(watcher: Watcher, mut history_path: Option<PathBuf>) -> Self {
        let mut status = AlarmStatus::default();
        let history = history_path
            .as_deref()
            .map_or(Ok(History::default()), History::read)
            .unwrap_or_else(|error| {
                let path = history_path.take().unwrap_or_default();
                status.troubles.push(format!(
                    "{} cannot be read ({error}), so new alarms are not kept in it.",
                    path.display()
                ));
                History::default()
            });
        status.restored = history.episodes.last().map_or(0, |last| last.number);
        Self {
            watcher,
            has_alarms: false,
            streams: Vec::new(),
            announcer: None,
            history,
            history_path,
            status,
            has_news: false,
        }
    }

    fn run(mut self, orders: &Receiver<Order>, cancel: &Cancel, show: impl Fn(AlarmStatus)) {
        show(self.status());
        let mut shown_at: Option<Instant> = None;
        while !cancel.is_cancelled() {
            orders.try_iter().for_each(|order| self.obey(order));
            let is_behind = self.take_in();
            if self.has_news && shown_at.is_none_or(|at| at.elapsed() >= NEWS_PERIOD) {
                self.save();
                show(self.status());
                (shown_at, self.has_news) = (Some(Instant::now()), false);
            }
            if !is_behind {
                self.wait(orders, cancel);
            }
        }
        orders.try_iter().for_each(|order| self.obey(order));
        self.take_in();
        let events = std::mem::replace(
            &mut self.watcher,
            Watcher::new(SourceId::default(), PathBuf::new()),
        )
        .finish();
        self.handle(events);
        for episode in self
            .history
            .episodes
            .iter_mut()
            .filter(|it| it.cleared_at.is_none())
        {
            (episode.cleared_at, episode.is_cut_short) = (
                Some(episode.raised_at + crate::now() - episode.arrived_at),
                true,
            );
            self.has_news = true;
        }
        if self.has_news {
            self.save();
        }
    }

    fn wait(&self, orders: &Receiver<Order>, cancel: &Cancel) {
        cancel.sleep(REST);
        let mut select = Select::new();
        select.recv(orders);
        select.recv(cancel.receiver());
        self.streams
            .iter()
            .for_each(|(_, stream, _)| _ = select.recv(&stream.deliveries));
        if self.has_alarms || self.has_news || !self.status.recording.is_empty() {
            let _ = select.ready_timeout(TICK);
        } else {
            select.ready();
        }
    }

    fn obey(&mut self, order: Order) {
        match order {
            Order::Keep(signals) => {
                self.has_alarms = !signals.alarms.is_empty();
                let events = self.watcher.keep(&signals);
                self.handle(events);
            }
            Order::Listen(streams) => {
                self.take_in();
                self.streams = streams;
            }
            Order::Announce(destination) => {
                let (source, options) = *destination;
                if let Some(announcer) = self.announcer() {
                    announcer.direct(source, options);
                }
            }
            Order::Acknowledge(alarm, number) => {
                let seen = self.history.episodes.iter_mut().filter(|it| {
                    it.number <= number && alarm.as_ref().is_none_or(|name| *name == it.alarm)
                });
                seen.for_each(|episode| episode.is_acknowledged = true);
                self.has_news = true;
            }
            Order::DismissTroubles => {
                (self.status.missed, self.status.troubles, self.has_news) = (None, Vec::new(), true)
            }
        }
    }

    /// It starts when it is first needed, and outlasts every change of its destination.
    fn announcer(&mut self) -> Option<&Announcer> {
        if self.announcer.is_none() {
            match Announcer::without_destination() {
                Ok(announcer) => self.announcer = Some(announcer),
                Err(error) => self.note_trouble(format!("Alarms are not published: {error}.")),
            }
        }
        self.announcer.as_ref()
    }

    /// Returns whether more is waiting.
    fn take_in(&mut self) -> bool {
        let (now, mut is_behind, mut has_messages) = (crate::now(), false, false);
        for place in (0..self.streams.len()).rev() {
            let (source, stream, format) = &self.streams[place];
            let (mut messages, mut bytes, mut has_ended): (Vec<Message>, usize, bool) =
                (Vec::new(), 0, false);
            while messages.len() < ROUND_MESSAGES && bytes < ROUND_BYTES {
                let mut arrived = match stream.try_receive() {
                    Ok(arrived) => arrived,
                    Err(error) => {
                        has_ended = error == TryRecvError::Disconnected;
                        break;
                    }
                };
                if arrived.skipped > 0 {
                    self.status.missed = Some((
                        self.status.missed.map_or(0, |(count, _)| count) + arrived.skipped,
                        now,
                    ));
                    self.has_news = true;
                }
                bytes += arrived
                    .messages
                    .iter()
                    .map(Message::footprint)
                    .sum::<usize>();
                messages.append(&mut arrived.messages);
            }
            messages
                .iter_mut()
                .for_each(|message| message.declare(*format));
            let events = self.watcher.add(source, &messages);
            stream.confirm_received();
            (is_behind, has_messages) = (
                is_behind || stream.waiting_bytes() > ROUND_BYTES / 8,
                has_messages || !messages.is_empty(),
            );
            if has_ended {
                self.streams.remove(place);
            }
            self.handle(events);
        }
        let mut events = if has_messages {
            Vec::new()
        } else {
            self.watcher.wait_until(now)
        };
        events.extend(
            self.announcer
                .as_ref()
                .and_then(Announcer::take_failure)
                .map(Event::Trouble),
        );
        self.handle(events);
        is_behind
    }

    fn handle(&mut self, events: Vec<Event>) {
        for event in events {
            self.has_news = true;
            match event {
                Event::Changed(transition) => {
                    let rule = self.watcher.rule(&transition.alarm);
                    let cause = rule.map(|it| it.describe()).unwrap_or_default();
                    if let Some(topic) = rule.and_then(|it| it.publish.clone())
                        && let Some(announcer) = self.announcer()
                    {
                        announcer.send(&topic, &transition);
                    }
                    self.history.add(transition, cause);
                }
                Event::Recording(alarm, path) => {
                    if let Some(episode) = self.history.latest(&alarm) {
                        episode.recording.get_or_insert(path.clone());
                    }
                    self.status
                        .recording
                        .extend((!self.status.recording.contains(&path)).then_some(path));
                }
                Event::Recorded(path, _) => self.status.recording.retain(|it| *it != path),
                Event::Trouble(trouble) => self.note_trouble(trouble),
            }
        }
    }

    fn note_trouble(&mut self, trouble: String) {
        let troubles = &mut self.status.troubles;
        troubles.retain(|known| *known != trouble);
        troubles.drain(..troubles.len().saturating_sub(MAX_TROUBLES - 1));
        troubles.push(trouble);
    }

    fn save(&mut self) {
        if let Some(path) = self
            .history_path
            .clone()
            .filter(|_| !self.history.episodes.is_empty())
            && let Err(error) = self.history.write(&path)
        {
            self.note_trouble(format!(
                "The alarms' history cannot be written to {}: {error}.",
                path.display()
            ));
        }
    }

    fn status(&self) -> AlarmStatus {
        AlarmStatus {
            episodes: self.history.episodes.clone(),
            ..self.status.clone()
        }
    }
}
