//! The thread of an alarm service.

mod intake;
mod recall;

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
pub(crate) use recall::Memory;

use super::history::History;
use super::service::Host;
use super::{AlarmStatus, Announcer, BlindSpan, Event, Lookout, Order, Publication, Watcher};
use crate::Cancel;
use crate::rate_limit::RateLimit;
use crate::signal::{Blindness, Finding, Outages, Signals, SourceId, Transition};
use crate::stream::Stream;
use crate::wire::Format;

const NEWS_PERIOD: Duration = Duration::from_millis(250);
const MAX_TROUBLES: usize = 20;
/// The history says this often that the alarms still run, so that a kill leaves little in doubt.
const HEARTBEAT_SECONDS: f64 = 60.0;
/// After a fault, it starts again this much later.
const RESTART_DELAY: Duration = Duration::from_secs(1);
/// A round that comes this late shows that the computer slept, or that its clock was set.
const ABSENCE_SECONDS: f64 = 30.0;
/// After this many writings in a row, an alarm that chatters has the history written only so often.
const WRITING_BURST: u32 = 20;
const WRITING_SECONDS: f64 = 15.0;

pub(super) struct Job {
    host: Host,
    watcher: Watcher,
    home: SourceId,
    folder: PathBuf,
    signals: Signals,
    stand_ins: BTreeSet<String>,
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
    writings: RateLimit,
    is_unsaved: bool,
    has_had_signals: bool,
    /// It is read when the first alarms come.
    pub memory: Option<Memory>,
    lookout: Lookout,
    status: AlarmStatus,
    has_news: bool,
    /// Those who wait for the next status.
    askers: Vec<Sender<()>>,
}

impl Job {
    pub(super) fn new(
        host: Host,
        home: SourceId,
        folder: PathBuf,
        mut history_path: Option<PathBuf>,
    ) -> Self {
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
            host,
            watcher: Watcher::new(home.clone(), folder.clone()),
            home,
            folder,
            signals: Signals::default(),
            stand_ins: BTreeSet::new(),
            outages: Outages::new(),
            watched_at: None,
            ticked_at: Instant::now(),
            streams: Vec::new(),
            announcer: None,
            has_had_signals: false,
            memory: None,
            history,
            history_path,
            writings: RateLimit::new(WRITING_BURST, WRITING_SECONDS),
            is_unsaved: false,
            lookout: Lookout::default(),
            status,
            has_news: false,
            askers: Vec::new(),
        }
    }

    /// Runs until it is cancelled, and starts again after a panic.
    pub(super) fn run(
        mut self,
        orders: &Receiver<Order>,
        cancel: &Cancel,
        show: impl Fn(AlarmStatus),
    ) {
        while catch_unwind(AssertUnwindSafe(|| self.watch(orders, cancel, &show))).is_err() {
            self.recover(cancel, &show);
        }
        self.history.end_all(crate::now());
        self.save();
    }

    fn watch(&mut self, orders: &Receiver<Order>, cancel: &Cancel, show: &impl Fn(AlarmStatus)) {
        show(self.status());
        let mut shown_at: Option<Instant> = None;
        while !cancel.is_cancelled() {
            orders.try_iter().for_each(|order| self.obey(order, cancel));
            self.note_watching();
            let is_behind = self.take_in();
            self.follow_sight();
            self.is_unsaved |= self.has_news;
            let is_asked = !self.askers.is_empty();
            let is_due = is_asked || shown_at.is_none_or(|at| at.elapsed() >= NEWS_PERIOD);
            let may_write = is_asked || self.writings.allowed(crate::uptime()) > 0;
            if self.is_unsaved && is_due && may_write {
                self.save();
            }
            if is_asked || (self.has_news && is_due) {
                show(self.status());
                shown_at = Some(Instant::now());
                self.has_news = false;
            }
            for asker in self.askers.drain(..) {
                let _ = asker.try_send(());
            }
            if !is_behind {
                self.wait(orders, cancel);
            }
        }
        orders.try_iter().for_each(|order| self.obey(order, cancel));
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

    /// Whether it does more than stand in for a broker.
    fn has_own_alarms(&self) -> bool {
        let mut names = self.signals.alarms.keys();
        names.any(|name| !self.stand_ins.contains(name))
    }

    /// Keeps in the history from when to when nothing was watching.
    fn note_watching(&mut self) {
        let now = crate::now();
        let earlier = self.watched_at.replace(now);
        if !self.has_own_alarms() {
            self.watched_at = None;
            return;
        }
        let absence = match self.host {
            Host::Window => "the window was closed",
            Host::Broker(..) => "the broker was not running",
        };
        match (earlier, self.history.watched_until) {
            (None, Some(until)) => self.note_absence(until, absence, true),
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
        self.lookout.follow(&self.status.blind, crate::uptime());
        if !self.lookout.overdue().eq(&self.status.overdue) {
            self.status.overdue = self.lookout.overdue().cloned().collect();
            self.has_news = true;
        }
    }

    fn obey(&mut self, order: Order, cancel: &Cancel) {
        match order {
            Order::Keep(signals) => self.keep(signals, cancel),
            Order::StandIn(names) => self.stand_ins = names,
            Order::Forget(numbers) => {
                let episodes = &mut self.history.episodes;
                episodes.retain(|it| !numbers.contains(&it.number));
                self.has_news = true;
            }
            Order::Report(asker) => self.askers.push(asker),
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

    fn keep(&mut self, signals: Signals, cancel: &Cancel) {
        // Whether an alarm that goes has cleared is not known.
        self.history
            .cut_short(crate::now(), |name| !signals.alarms.contains_key(name));
        self.lookout
            .retain(|name| signals.alarms.contains_key(name));
        let events = self.watcher.keep(&signals);
        self.signals = signals;
        if !std::mem::replace(&mut self.has_had_signals, true) {
            self.resume(cancel);
        }
        self.handle(events);
        if !self.has_own_alarms() {
            self.has_news |= self.history.watched_until.take().is_some();
        }
    }

    /// Goes on where the last watch has ended, if that was only a moment ago.
    fn resume(&mut self, cancel: &Cancel) {
        if let Some(memory) = self.memory.take() {
            self.recall(&memory, cancel);
        }
        self.history
            .resume(crate::now(), |it| self.watcher.resume(it));
        self.has_news = true;
    }

    fn publish(&mut self, change: &Transition) {
        let rule = self.watcher.rule(&change.alarm);
        let Some(topic) = rule.and_then(|it| it.publish.clone()) else {
            return;
        };
        if !change.is_published() || self.stand_ins.contains(&change.alarm) {
            return;
        }
        if let Host::Broker(publications, waker) = &self.host {
            let change = change.clone();
            let sent = publications.try_send(Publication { topic, change });
            // One call serves all that wait.
            if publications.len() == 1 {
                waker.wake();
            }
            if sent.is_err() {
                self.note_trouble("Alarms changed too fast for all to be published.".to_owned());
            }
        } else if let Some(announcer) = self.announcer() {
            announcer.send(&topic, change);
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

    fn handle(&mut self, events: Vec<Event>) {
        for event in events {
            self.has_news = true;
            match event {
                Event::Found(Finding::Changed(transition)) => {
                    let rule = self.watcher.rule(&transition.alarm);
                    let cause = rule.map(|it| it.describe()).unwrap_or_default();
                    self.publish(&transition);
                    self.history.add(transition, cause);
                }
                Event::Found(Finding::Sight(mut change)) => {
                    if self.stand_ins.contains(&change.alarm) {
                        change.blindness = None;
                    }
                    self.history.add_sight(change);
                }
                Event::Found(Finding::NeverSaw(_)) => {}
                Event::Recording(alarm, path) => {
                    if let Some(episode) = self.history.latest(&alarm) {
                        episode.recording.get_or_insert(path.clone());
                    }
                    if !self.status.recording.contains(&path) {
                        self.status.recording.push(path);
                    }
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
        self.is_unsaved = false;
        if self.has_own_alarms() {
            self.history.watched_until = Some(crate::now());
        }
        let Some(path) = self.history_path.clone() else {
            return;
        };
        if self.history.is_empty() && !path.exists() {
            return;
        }
        self.writings.count(crate::uptime());
        if let Err(error) = self.history.write(&path) {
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
