//! Runs a network's alarms for a window, on a thread and on streams of their own.

use std::collections::BTreeMap;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use crossbeam_channel::{Receiver, Select, Sender, TryRecvError};

use super::history::History;
use super::{Announcer, BlindSpan, Episode, Event, Watcher};
use crate::signal::{Blindness, Finding, Outages, Signals, SourceId};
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
const MAX_ORDERS: usize = 1024;
/// The history says this often that the alarms still run, so that a kill leaves little in doubt.
const HEARTBEAT_SECONDS: f64 = 60.0;
/// After a fault, it starts again this much later.
const RESTART_DELAY: Duration = Duration::from_secs(1);
/// A round that comes this late shows that the computer slept, or that its clock was set.
const ABSENCE_SECONDS: f64 = 30.0;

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
    /// These are all the outages that there are now.
    Outages(Outages),
    /// Publish changes there, also those that have been waiting.
    Announce(Box<(Source, JoinOptions)>),
    /// Somebody has seen the episodes up to this number: of one alarm, or of all.
    Acknowledge(Option<String>, u64),
    /// Somebody has seen the troubles, and the blind spans that have ended.
    DismissTroubles,
    /// Has the thread fail.
    #[cfg(test)]
    Panic,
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
    /// The alarms that cannot see now.
    pub blind: BTreeMap<String, Blindness>,
    /// The oldest first.
    pub blind_spans: Vec<BlindSpan>,
    /// Why something else may have been missed.
    pub troubles: Vec<String>,
}

struct Job {
    watcher: Watcher,
    home: SourceId,
    folder: PathBuf,
    signals: Signals,
    outages: Outages,
    /// When the last round was, if it had alarms to run.
    watched_at: Option<f64>,
    /// When the watcher was last told the time.
    ticked_at: Instant,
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
        Self::spawn(waker, move |inbox, cancel, show| {
            Job::new(home, folder, history_path).run(inbox, cancel, show)
        })
    }

    /// The same with no history, and with recordings in a temporary folder that goes with it.
    pub fn start_temporary(home: SourceId, waker: Waker) -> io::Result<Self> {
        Self::spawn(waker, move |inbox, cancel, show| {
            match tempfile::tempdir() {
                Ok(folder) => {
                    Job::new(home, folder.path().to_owned(), None).run(inbox, cancel, show)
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

    /// How it was a moment ago.
    pub fn status(&self) -> Arc<AlarmStatus> {
        self.status.load_full()
    }
}

impl Job {
    fn new(home: SourceId, folder: PathBuf, mut history_path: Option<PathBuf>) -> Self {
        let mut status = AlarmStatus::default();
        let history = history_path
            .as_deref()
            .map_or(Ok(History::default()), History::read)
            .unwrap_or_else(|unusable| {
                let consequence = if unusable.kept_as.is_some() {
                    "The alarms' history begins anew"
                } else {
                    history_path = None;
                    "New alarms are not stored"
                };
                status.troubles.push(format!("{consequence}: {unusable}."));
                History::default()
            });
        status.restored = history.episodes.last().map_or(0, |last| last.number);
        Self {
            watcher: Watcher::new(home.clone(), folder.clone()),
            home,
            folder,
            signals: Signals::default(),
            outages: Outages::new(),
            watched_at: None,
            ticked_at: Instant::now(),
            streams: Vec::new(),
            announcer: None,
            history,
            history_path,
            status,
            has_news: false,
        }
    }

    /// Runs until it is cancelled, and starts again after a panic.
    fn run(mut self, orders: &Receiver<Order>, cancel: &Cancel, show: impl Fn(AlarmStatus)) {
        while catch_unwind(AssertUnwindSafe(|| self.watch(orders, cancel, &show))).is_err() {
            self.recover(cancel, &show);
        }
        self.history.end_all(crate::now());
        if self.has_alarms() {
            self.history.watched_until = Some(crate::now());
        }
        self.save();
    }

    fn watch(&mut self, orders: &Receiver<Order>, cancel: &Cancel, show: &impl Fn(AlarmStatus)) {
        show(self.status());
        let mut shown_at: Option<Instant> = None;
        while !cancel.is_cancelled() {
            orders.try_iter().for_each(|order| self.obey(order));
            self.note_watching();
            let is_behind = self.take_in();
            self.follow_sight();
            if self.has_news && shown_at.is_none_or(|at| at.elapsed() >= NEWS_PERIOD) {
                self.save();
                show(self.status());
                shown_at = Some(Instant::now());
                self.has_news = false;
            }
            if !is_behind {
                self.wait(orders, cancel);
            }
        }
        orders.try_iter().for_each(|order| self.obey(order));
        self.take_in();
        let events = self.watcher.finish();
        self.handle(events);
    }

    /// Every alarm is blind until a new watcher runs it.
    fn recover(&mut self, cancel: &Cancel, show: &impl Fn(AlarmStatus)) {
        let failed_at = crate::now();
        let blindness = Blindness {
            cause: "the alarms stopped with a fault, and were started again".to_owned(),
            is_initial: false,
            is_of_one_sender: false,
        };
        self.history.end_all(failed_at);
        let names = self.signals.alarms.keys();
        self.status.blind = names
            .map(|name| (name.clone(), blindness.clone()))
            .collect();
        self.status.recording.clear();
        show(self.status());
        cancel.sleep(RESTART_DELAY);
        self.note_absence(failed_at, &blindness.cause, false);
        self.watcher = Watcher::new(self.home.clone(), self.folder.clone());
        self.watcher.set_outages(self.outages.clone());
        self.watcher.keep(&self.signals);
    }

    fn has_alarms(&self) -> bool {
        !self.signals.alarms.is_empty()
    }

    /// Keeps in the history from when to when nothing was watching.
    fn note_watching(&mut self) {
        let now = crate::now();
        let earlier = self.watched_at.replace(now);
        if !self.has_alarms() {
            self.watched_at = None;
            self.has_news |= earlier.is_some() && self.history.watched_until.take().is_some();
            return;
        }
        match (earlier, self.history.watched_until) {
            (None, Some(until)) => self.note_absence(until, "the window was closed", true),
            (Some(at), _) if now - at > ABSENCE_SECONDS => {
                self.note_absence(at, "the computer was asleep, or its clock was set", false);
            }
            (_, Some(until)) if (now - until).abs() < HEARTBEAT_SECONDS => return,
            _ => {}
        }
        self.history.watched_until = Some(now);
        self.has_news = true;
    }

    fn note_absence(&mut self, from: f64, cause: &str, is_dismissed: bool) {
        self.history.add_span(BlindSpan {
            alarm: None,
            cause: cause.to_owned(),
            from,
            to: Some(crate::now().max(from)),
            is_dismissed,
        });
        self.has_news = true;
    }

    fn follow_sight(&mut self) {
        if !self.watcher.blind().eq(&self.status.blind) {
            let blind = self.watcher.blind();
            self.status.blind = blind.map(|(name, it)| (name.clone(), it.clone())).collect();
            self.has_news = true;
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
        if self.has_alarms() || self.has_news || !self.status.recording.is_empty() {
            let _ = select.ready_timeout(TICK);
        } else {
            select.ready();
        }
    }

    fn obey(&mut self, order: Order) {
        match order {
            Order::Keep(signals) => {
                let events = self.watcher.keep(&signals);
                self.signals = signals;
                self.handle(events);
            }
            Order::Outages(outages) => {
                self.watcher.set_outages(outages.clone());
                self.outages = outages;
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
                let events = self.watcher.acknowledge(alarm.as_deref());
                self.handle(events);
            }
            Order::DismissTroubles => {
                for span in &mut self.history.blind_spans {
                    span.is_dismissed |= span.to.is_some();
                }
                self.status.troubles.clear();
                self.has_news = true;
            }
            #[cfg(test)]
            Order::Panic => panic!("as the test has asked"),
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
        let now = crate::now();
        self.watcher.compare_clocks(now, crate::uptime());
        let mut is_behind = false;
        let mut has_messages = false;
        let mut events = Vec::new();
        self.streams.retain(|(source, stream, format)| {
            let mut messages: Vec<Message> = Vec::new();
            let mut bytes = 0;
            let stop = loop {
                if messages.len() >= ROUND_MESSAGES || bytes >= ROUND_BYTES {
                    break None;
                }
                let mut arrived = match stream.try_receive() {
                    Ok(arrived) => arrived,
                    Err(error) => break Some(error),
                };
                if arrived.skipped > 0 {
                    events.append(&mut self.watcher.add(source, &messages));
                    messages.clear();
                    self.watcher.miss(source, "messages came too fast");
                }
                bytes += arrived
                    .messages
                    .iter()
                    .map(Message::footprint)
                    .sum::<usize>();
                arrived
                    .messages
                    .iter_mut()
                    .for_each(|it| it.declare(*format));
                messages.append(&mut arrived.messages);
            };
            has_messages |= !messages.is_empty();
            events.append(&mut self.watcher.add(source, &messages));
            stream.confirm_received();
            is_behind |= stop.is_none();
            stop != Some(TryRecvError::Disconnected)
        });
        // Messages tell the time themselves, but only that of their own source.
        if !is_behind && (!has_messages || self.ticked_at.elapsed() >= TICK) {
            self.ticked_at = Instant::now();
            events.append(&mut self.watcher.wait_until(now));
        }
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
                Event::Found(Finding::Changed(transition)) => {
                    let rule = self.watcher.rule(&transition.alarm);
                    let cause = rule.map(|it| it.describe()).unwrap_or_default();
                    if let Some(topic) = rule.and_then(|it| it.publish.clone())
                        && transition.is_published()
                        && let Some(announcer) = self.announcer()
                    {
                        announcer.send(&topic, &transition);
                    }
                    self.history.add(transition, cause);
                }
                Event::Found(Finding::Sight(change)) => self.history.add_sight(change),
                Event::Found(Finding::NeverSaw(_)) => {}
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
        if let Some(path) = self.history_path.clone().filter(|_| {
            !self.history.is_empty() || self.history_path.as_ref().is_some_and(|it| it.exists())
        }) && let Err(error) = self.history.write(&path)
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
            blind_spans: self.history.blind_spans.clone(),
            ..self.status.clone()
        }
    }
}
