//! Runs the alarms of the state folder's signals file, for as long as the broker holds that folder.

mod requests;
mod telling;

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use crossbeam_channel::Receiver;

use super::Supervisor;
use crate::alarm::{self, AlarmService, AlarmStatus, HISTORY_FILE, Notifier, Publication};
use crate::broker::alarms::chronicle::Chronicle;
use crate::broker::alarms::signals_file::SignalsFile;
use crate::broker::engine::{Order, OwnTap};
use crate::broker::report::Report;
use crate::broker::{AlarmSummary, Level, StateFolder};
use crate::health::Problem;
use crate::signal::{Edit, Signals, SourceId};
use crate::source::Identity;
use crate::stream::{Inlet, Stream};
use crate::topic::{Subscription, Syntax, Topic, Watch};
use crate::{Severity, Waker, text, wire};

const SIGNALS_FILE: &str = "signals.toml";
const EVENTS_FILE: &str = "events.json";
const NOTICES_FILE: &str = "notices.json";
const RECORDINGS_FOLDER: &str = "recordings";
const MAX_WAITING_PUBLICATIONS: usize = 10_000;

#[derive(Default)]
pub(super) struct Alarms {
    running: Option<Running>,
    /// Why they do not run.
    failure: Option<String>,
    /// These go on counting when the broker is stopped and started.
    signals_revision: u64,
    report_revision: u64,
}

struct Running {
    network: Identity,
    started_at: f64,
    service: AlarmService,
    inlet: Inlet,
    publications: Receiver<Publication>,
    file: SignalsFile,
    /// How many alarms of that it runs.
    count: usize,
    recordings: PathBuf,
    notifier: Notifier,
    chronicle: Chronicle,
    /// What has been told of, and the problems that it makes.
    status: Arc<AlarmStatus>,
    problems: Vec<Problem>,
    /// The keys of the errors in the last list of problems, once there has been one.
    known_errors: Option<BTreeSet<String>>,
}

impl Supervisor {
    /// A failure here never stops the broker.
    pub(super) fn open_alarms(&mut self) {
        let Some(folder) = self.writable_state().cloned() else {
            return;
        };
        if self.alarms.running.is_some() {
            return;
        }
        match self.start_alarms(&folder) {
            Ok(running) => {
                self.alarms.running = Some(running);
                self.alarms.failure = None;
                self.alarms.report_revision += 1;
                self.follow_signals();
            }
            Err(error) => self.alarms.failure = Some(error.to_string()),
        }
    }

    fn start_alarms(&self, folder: &StateFolder) -> io::Result<Running> {
        let reporter = self.reporter.clone();
        let waker = Waker::new(move || _ = reporter.send(Report::Alarms));
        let file = SignalsFile::open(folder.join(SIGNALS_FILE));
        let notices = folder.join(NOTICES_FILE);
        let notifier =
            Notifier::start(file.contents.webhook.clone(), Some(&notices), waker.clone())?;
        let recordings = self.options.alarm_recordings.clone();
        let recordings = recordings.unwrap_or_else(|| folder.join(RECORDINGS_FOLDER));
        let (outlet, publications) = crossbeam_channel::bounded(MAX_WAITING_PUBLICATIONS);
        let history = folder.join(HISTORY_FILE);
        let started_at = crate::now();
        let memory = self.memory_for_alarms(started_at);
        let service =
            AlarmService::start_in_broker(recordings.clone(), history, memory, outlet, waker)?;
        if file.fault.is_none() {
            service.send(alarm::Order::Keep(file.contents.signals.for_broker()));
        }
        let (inlet, stream) = Stream::lossless();
        service.send(alarm::Order::Listen(vec![(
            SourceId::default(),
            stream,
            None,
        )]));
        let (chronicle, unusable) = Chronicle::open(&folder.join(EVENTS_FILE));
        if let Some(unusable) = unusable {
            self.log(
                Level::Warning,
                format!("Earlier events are not shown: {unusable}"),
            );
        }
        Ok(Running {
            network: Identity::of_file(&self.options.settings_path, &self.options.section),
            started_at,
            service,
            inlet,
            publications,
            file,
            count: 0,
            recordings,
            notifier,
            chronicle,
            status: Arc::default(),
            problems: Vec::new(),
            known_errors: None,
        })
    }

    /// Waits a moment for the status to show what the alarms begin with.
    pub(super) fn settle_alarms(&self) {
        if let Some(running) = &self.alarms.running {
            running.service.settle();
        }
    }

    /// The last changes are still published and posted.
    pub(super) fn close_alarms(&mut self) {
        let Some(running) = &self.alarms.running else {
            return;
        };
        running.service.settle();
        self.follow_alarms();
        self.set_alarm_tap(None);
        self.status.alarms = None;
        let Some(mut running) = self.alarms.running.take() else {
            return;
        };
        drop(running.service);
        self.publish_changes(&running.publications);
        running.chronicle.note_stop();
        self.log_unsaved(running.chronicle.save(true));
    }

    /// Once a second.
    pub(super) fn tend_alarms(&mut self) {
        if self.writable_state().is_none() {
            return self.close_alarms();
        }
        self.open_alarms();
        self.reload_signals();
        if let Some(running) = &mut self.alarms.running {
            running.chronicle.remember_topics(&self.status.peers);
            let saved = running.chronicle.save(false);
            self.log_unsaved(saved);
        }
    }

    /// Brings what the alarms have found into the status, and tells of it.
    pub(super) fn follow_alarms(&mut self) {
        let Some(running) = &mut self.alarms.running else {
            return;
        };
        if let Some(served) = &self.status.served
            && self.launched.is_some()
        {
            running.chronicle.follow(served);
        }
        let has_alarm_news = running.tell_of_alarms(&self.reporter);
        if running.chronicle.take_news() || has_alarm_news {
            self.alarms.report_revision += 1;
        }
        self.status.alarms = Some(AlarmSummary {
            running: running.count,
            signals_revision: self.alarms.signals_revision,
            report_revision: self.alarms.report_revision,
            webhook: running.notifier.status(),
        });
        let publications = running.publications.clone();
        self.publish_changes(&publications);
    }

    pub(super) fn problems_of_alarms(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        if let Some(cause) = &self.alarms.failure {
            let message = "The broker runs no alarm.";
            problems.push(Problem::new("signals", Severity::Error, message, cause));
        }
        let Some(running) = &self.alarms.running else {
            return problems;
        };
        problems.extend_from_slice(&running.problems);
        if let Some(cause) = &running.file.fault {
            let message = match running.count {
                0 => "The broker's signals file cannot be used, so it runs no alarm.",
                _ => "The broker's signals file cannot be used, so its alarms stay as they were.",
            };
            problems.push(Problem::new("signals", Severity::Error, message, cause));
        }
        let webhook = running.notifier.status();
        if let Some(cause) = webhook.failure {
            let message =
                "Problems cannot be posted to the webhook. They wait, and are tried again.";
            let waiting = text::counted(webhook.waiting, "notice");
            let evidence = format!("With {waiting} waiting, {cause}.");
            problems.push(Problem::new(
                "webhook",
                Severity::Warning,
                message,
                evidence,
            ));
        }
        problems
    }

    /// Adds to what a returning user is told.
    pub(super) fn note_occurrence(&mut self, severity: Severity, text: &str) {
        if let Some(running) = &mut self.alarms.running {
            running.chronicle.note(severity, text);
        }
    }

    fn reload_signals(&mut self) {
        let Some(running) = &mut self.alarms.running else {
            return;
        };
        let Some(earlier) = running.file.reload() else {
            return;
        };
        let edits = earlier.edits_to(&running.file.contents.signals);
        if running.file.fault.is_none() {
            let contents = &running.file.contents;
            running.notifier.direct(contents.webhook.clone());
            let signals = contents.signals.for_broker();
            running.service.send(alarm::Order::Keep(signals));
            running.service.settle();
        }
        if let Some(text) = account_of(&earlier, &edits) {
            self.note_occurrence(Severity::Note, &text);
        }
        self.follow_signals();
    }

    /// Subscribes to what the alarms of the file need.
    fn follow_signals(&mut self) {
        let Some(running) = &mut self.alarms.running else {
            return;
        };
        self.alarms.signals_revision += 1;
        let signals = running.file.contents.signals.for_broker();
        let count = signals.alarms.len();
        let has_new_count = std::mem::replace(&mut running.count, count) != count;
        let tap = (count > 0).then(|| OwnTap {
            inlet: running.inlet.clone(),
            watch: watch_for(&signals),
        });
        let fault = running.file.fault.clone();
        self.set_alarm_tap(tap);
        if let Some(fault) = fault {
            self.log(
                Level::Warning,
                format!("Keeping the last good alarms: {fault}"),
            );
        } else if has_new_count {
            self.log(
                Level::Info,
                format!("Running {}", text::counted(count, "alarm")),
            );
        }
    }

    fn publish_changes(&self, publications: &Receiver<Publication>) {
        let Some((launched, served)) = self.launched.as_ref().zip(self.status.served.as_ref())
        else {
            return;
        };
        // Only those that wait now, or an alarm that chatters would never let this return.
        for Publication { topic, change } in publications.try_iter().take(publications.len()) {
            let mut payload = change.payload();
            wire::stamp(&mut payload, served.timecode_fps());
            match wire::encode(topic.as_bytes(), &payload, served.encoding_of("agents")) {
                Ok(frames) => {
                    let (unread, _) = crossbeam_channel::bounded(1);
                    launched.send(Order::Publish(frames, unread));
                }
                Err(error) => self.log(
                    Level::Warning,
                    format!(
                        "A change of the alarm {} is not published: {error}",
                        change.alarm
                    ),
                ),
            }
        }
    }

    fn log_unsaved(&self, saved: io::Result<()>) {
        if let Err(error) = saved {
            self.log(
                Level::Warning,
                format!("Cannot write {EVENTS_FILE}: {error}"),
            );
        }
    }
}

/// An alarm that records needs every topic.
fn watch_for(signals: &Signals) -> Watch {
    let topics = signals.alarm_topics(&SourceId::default());
    let subscription = |(_, topic): &(SourceId, Topic)| {
        let name = str::from_utf8(topic.as_bytes()).ok()?;
        Some(Subscription::new(Syntax::Prefix, name))
    };
    let records = signals.alarms.values().any(|it| it.record.is_some());
    match topics.iter().map(subscription).collect::<Option<Vec<_>>>() {
        Some(subscriptions) if !records => subscriptions.into(),
        _ => Watch::default(),
    }
}

/// Names the changes that bear on what is measured or watched. A new signal or a colour does not.
fn account_of(earlier: &Signals, edits: &[Edit]) -> Option<String> {
    let names = Vec::from_iter(edits.iter().filter_map(|edit| match edit {
        Edit::Alarm(name, _) => Some(format!("the alarm {name}")),
        Edit::Signal(name, new) => {
            let old = earlier.signals.get(name)?;
            let is_same = new.as_ref().is_some_and(|it| it.measures_the_same(old));
            (!is_same).then(|| format!("the signal {name}"))
        }
    }));
    (!names.is_empty()).then(|| format!("Somebody changed {}.", text::list(names, 5)))
}
