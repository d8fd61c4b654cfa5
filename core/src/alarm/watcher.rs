//! Runs a file's alarms over messages. It has no thread and no clock of its own.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use super::Episode;
use super::capture::Captures;
use crate::series::HANDOVER_SECONDS;
use crate::signal::{Blindness, Finding, Judge, Outages, Rule, Signals, SourceId};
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
    outages: Outages,
    /// What undid the settings of the clock at the last step.
    correction: f64,
    now: f64,
}

/// What a watcher has to tell.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// Something has happened to an alarm.
    Found(Finding),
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
            outages: Outages::new(),
            correction: 0.0,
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
        let findings = self.judge.keep(signals, &self.home, self.now);
        self.judge.set_outages(&self.outages);
        self.act_on(findings)
    }

    /// Takes messages from before a break, at whose end the watch begins. They raise nothing.
    pub(super) fn catch_up(&mut self, messages: &[Message], unseen: Range<f64>) {
        self.now = unseen.end;
        let unseen = unseen.start..unseen.end - HANDOVER_SECONDS;
        self.judge.catch_up(&self.home, messages, unseen);
    }

    pub(super) fn topics_of_conditions(&self) -> Vec<(&str, Topic)> {
        self.judge.topics_of_conditions()
    }

    /// Goes on with a raising of an earlier watch, before any message has come, unless the rule has
    /// changed. Returns whether it does.
    pub(super) fn resume(&mut self, episode: &Episode) -> bool {
        let rule = self.rule(&episode.alarm);
        rule.is_some_and(|it| it.describe() == episode.cause)
            && self.judge.resume(&episode.alarm, &episode.sender)
    }

    /// The alarms that cannot see now.
    pub fn blind(&self) -> impl Iterator<Item = (&String, &Blindness)> {
        self.judge.blind()
    }

    /// These are all the outages that there are now. The alarms that they concern are blind.
    pub fn set_outages(&mut self, outages: Outages) {
        self.judge.set_outages(&outages);
        self.outages = outages;
    }

    /// Some of a source's messages are missing before the next, for that cause.
    pub fn miss(&mut self, source: &SourceId, cause: &str) {
        self.judge.miss(source, cause);
    }

    /// Nobody has listened for that many seconds, so they count toward no silence.
    pub(super) fn excuse_silences(&mut self, seconds: f64) {
        self.judge.excuse_silences(seconds);
    }

    /// Takes the next messages of a recording, and from `gaps` the spans before them that it has
    /// missed. No sender is blamed for those.
    pub fn add_with_gaps(
        &mut self,
        mut messages: &[Message],
        gaps: &mut Vec<Range<f64>>,
    ) -> Vec<Event> {
        let home = self.home.clone();
        let mut events = Vec::new();
        while let Some(gap) = gaps.first()
            && let Some(place) = messages.iter().position(|it| it.received_at() > gap.start)
        {
            let gap = gaps.remove(0);
            events.extend(self.add(&home, &messages[..place]));
            messages = &messages[place..];
            // The watch begins with the first message.
            if self.now != 0.0 {
                events.extend(self.wait_until(gap.start));
                self.excuse_silences(gap.end - gap.start);
                self.miss(&home, "the recording has a gap");
            }
        }
        events.extend(self.add(&home, messages));
        events
    }

    /// Forgets the senders that have gone: of one alarm, or of all.
    pub fn acknowledge(&mut self, alarm: Option<&str>) -> Vec<Event> {
        let findings = self.judge.acknowledge(alarm, self.now);
        self.act_on(findings)
    }

    /// For live sources, before their messages are added. `uptime` never jumps, and so shows
    /// whether `now` has.
    pub fn compare_clocks(&mut self, now: f64, uptime: f64) {
        self.judge.compare_clocks(now, uptime);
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
            let findings = self.judge.add(source, step);
            self.follow_clock();
            if *source == self.home {
                self.captures.hold(step);
            }
            events.append(&mut self.act_on(findings));
        }
        events
    }

    /// Says that nothing more has been received at that time.
    pub fn wait_until(&mut self, now: f64) -> Vec<Event> {
        self.now = now;
        let findings = self.judge.wait_until(now - HANDOVER_SECONDS);
        self.follow_clock();
        self.act_on(findings)
    }

    /// Judges the samples that were waiting for other topics, and completes the recordings.
    pub fn finish(&mut self) -> Vec<Event> {
        let findings = self.judge.finish();
        let mut events = self.act_on(findings);
        self.captures.write(f64::INFINITY, &mut events);
        events
    }

    fn follow_clock(&mut self) {
        let correction = self.judge.correction(&self.home);
        let jump = std::mem::replace(&mut self.correction, correction) - correction;
        if jump != 0.0 {
            self.captures.shift(jump);
        }
    }

    fn act_on(&mut self, findings: Vec<Finding>) -> Vec<Event> {
        let mut events = Vec::new();
        for finding in findings {
            events.push(Event::Found(finding.clone()));
            if let Finding::Changed(change) = finding
                && change.is_raised
                && let Some(capture) = self.rule(&change.alarm).and_then(|it| it.record)
            {
                self.captures.begin(&change, capture, &mut events);
            }
        }
        if self.captures.is_wanted() {
            self.captures.oldest_waiting = self.judge.oldest_waiting();
        }
        self.captures.write(self.now, &mut events);
        events
    }
}
