//! Runs a file's alarms over messages. It has no thread and no clock of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::capture::Captures;
use crate::signal::{Judge, Rule, Signals, SourceId, Transition};
use crate::topic::Topic;
use crate::wire::Message;

/// Messages that arrived within this time are judged together.
const STEP_SECONDS: f64 = 0.05;

/// Runs alarms, and records what they ask for.
pub struct Watcher {
    judge: Judge,
    rules: BTreeMap<String, Rule>,
    /// The source of the fields that name none, which is also the one that is recorded.
    home: SourceId,
    captures: Captures,
    /// The alarms whose trouble has been told.
    troubled: BTreeSet<String>,
    now: f64,
}

/// What a watcher has to tell.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// An alarm has been raised, or cleared.
    Changed(Transition),
    /// The latest raising of this alarm is being recorded in this file.
    Recording(String, PathBuf),
    /// This file is complete, and has this many messages. A raising soon after can reopen it.
    Recorded(PathBuf, u64),
    /// Why something may have been missed, as a sentence.
    Trouble(String),
}

impl Watcher {
    /// Recordings go to `folder`.
    pub fn new(home: SourceId, folder: PathBuf) -> Self {
        Self {
            judge: Judge::default(),
            rules: BTreeMap::new(),
            home,
            captures: Captures::new(folder),
            troubled: BTreeSet::new(),
            now: 0.0,
        }
    }

    /// Runs these alarms from now on. Those that are the same as before go on as they were.
    pub fn keep(&mut self, signals: &Signals) -> Vec<Event> {
        self.rules.clone_from(&signals.alarms);
        self.captures.reach_back(
            self.rules
                .values()
                .filter_map(|it| it.record)
                .map(|it| it.before)
                .reduce(f64::max),
        );
        self.troubled.clear();
        self.judge
            .keep(signals, &self.home, self.now)
            .into_iter()
            .map(Event::Changed)
            .collect()
    }

    /// The topics that it needs, unless it records and so needs all.
    pub fn topics(&self) -> Option<Vec<Topic>> {
        self.rules
            .values()
            .all(|it| it.record.is_none())
            .then(|| self.judge.topics().collect())
    }

    /// The rule of that name.
    pub fn rule(&self, alarm: &str) -> Option<&Rule> {
        self.rules.get(alarm)
    }

    /// Takes a source's next messages.
    pub fn add(&mut self, source: &SourceId, mut messages: &[Message]) -> Vec<Event> {
        let mut events = Vec::new();
        while let Some(first) = messages.first().map(Message::received_at) {
            let count = messages
                .iter()
                .take_while(|it| (it.received_at() - first).abs() <= STEP_SECONDS)
                .count();
            let step = messages.split_off(..count.max(1)).unwrap_or_default();
            self.now = step.last().map_or(first, Message::received_at);
            self.step(source, step, false, &mut events);
        }
        events
    }

    /// Says that nothing has arrived until that time.
    pub fn wait_until(&mut self, now: f64) -> Vec<Event> {
        let mut events = Vec::new();
        self.now = now;
        self.step(&self.home.clone(), &[], false, &mut events);
        events
    }

    /// Judges the samples that were waiting for other topics, and completes the recordings.
    pub fn finish(mut self) -> Vec<Event> {
        let mut events = Vec::new();
        self.step(&self.home.clone(), &[], true, &mut events);
        self.captures.write(f64::INFINITY, &mut events);
        events
    }

    fn step(
        &mut self,
        source: &SourceId,
        messages: &[Message],
        is_end: bool,
        events: &mut Vec<Event>,
    ) {
        if *source == self.home {
            self.captures.hold(messages);
        }
        for transition in self.judge.add(source, messages, self.now, is_end) {
            events.push(Event::Changed(transition.clone()));
            if let Some(capture) = self
                .rules
                .get(&transition.alarm)
                .and_then(|it| it.record)
                .filter(|_| transition.is_raised)
            {
                self.captures.begin(&transition, capture, events);
            }
        }
        self.captures.write(self.now, events);
        for (alarm, trouble) in self.judge.troubles(|alarm| !self.troubled.contains(alarm)) {
            events.push(Event::Trouble(format!(
                "The alarm {alarm} may miss what it watches for. {trouble}"
            )));
            self.troubled.insert(alarm);
        }
    }
}
