//! Decides from the evaluator's points when alarms are raised, cleared and blind.

mod alarm;
mod cause;
mod condition;
mod senders;
mod sight;
mod silence;
mod step;

use std::collections::BTreeMap;
use std::ops::Range;

use alarm::Alarm;
use cause::Names;

use super::compile::Compiler;
use super::{Columns, Decoder, Evaluator, SeriesKey, Signals, SourceId};
use crate::topic::Topic;
use crate::wire::Message;

/// What a judge has found.
#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    /// An alarm has been raised, or cleared.
    Changed(Transition),
    /// An alarm has gone blind, is blind for another cause, or sees again.
    Sight(SightChange),
    /// At the end: the condition of this alarm never had a value.
    NeverSaw(String),
}

/// An alarm has been raised, or cleared, for one sender.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Transition {
    /// Its name.
    pub alarm: String,
    /// It is empty unless the signal is split.
    pub sender: String,
    /// What it is now.
    pub is_raised: bool,
    /// Whether the alarm is raised for another sender too.
    pub has_others_raised: bool,
    /// That of the sample which decided it.
    pub time: f64,
    /// When that sample arrived.
    pub arrived_at: f64,
}

/// What an alarm can see has changed.
#[derive(Clone, Debug, PartialEq)]
pub struct SightChange {
    /// Its name.
    pub alarm: String,
    /// There is none if it sees again.
    pub blindness: Option<Blindness>,
    /// By this computer's clock.
    pub at: f64,
}

/// Why an alarm cannot see.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Blindness {
    /// Such as "oil has stopped coming".
    pub cause: String,
    /// It has had no value since the watch began, which is usual for a while.
    pub is_initial: bool,
    /// One of several senders has gone, and can be forgotten.
    pub is_of_one_sender: bool,
}

/// For each topic of a source whose messages cannot come now, the reason.
pub type Outages = BTreeMap<(SourceId, Topic), String>;

#[derive(Default)]
pub(crate) struct Judge {
    evaluator: Evaluator,
    decoders: BTreeMap<SourceId, Decoder>,
    alarms: BTreeMap<String, Alarm>,
    names: Names,
    /// Some alarm does not know yet when its watch has begun.
    has_new_alarms: bool,
}

impl Judge {
    /// Alarms that are the same as before keep their state. Those that go are cleared.
    pub(crate) fn keep(&mut self, signals: &Signals, home: &SourceId, now: f64) -> Vec<Finding> {
        let mut compiler = Compiler::new(signals, home);
        let mut earlier = std::mem::take(&mut self.alarms);
        for (name, rule) in &signals.alarms {
            let Ok(trigger) = rule.compile(&mut compiler) else {
                continue;
            };
            let is_same = earlier
                .get(name)
                .is_some_and(|it| it.is(&trigger, rule.seconds));
            let kept = is_same.then(|| earlier.remove(name)).flatten();
            let alarm = kept.unwrap_or_else(|| Alarm::new(name, trigger, rule.seconds));
            self.alarms.insert(name.clone(), alarm);
        }
        self.names = Names::of(signals, home);
        self.has_new_alarms = true;
        self.evaluator.keep(self.alarms.values().map(Alarm::key));
        let fields = Vec::from_iter(self.alarms.values().flat_map(|it| &it.fields));
        for source in fields.iter().map(|it| it.first_field().0).chain([home]) {
            self.decoders.entry(source.clone()).or_default();
        }
        for (source, decoder) in &mut self.decoders {
            decoder.keep(
                fields
                    .iter()
                    .copied()
                    .filter(|it| it.first_field().0 == source),
            );
        }
        let mut findings = Vec::new();
        for alarm in earlier.into_values() {
            alarm.withdraw(now, &mut findings);
        }
        findings
    }

    /// Takes messages from before a break, at whose end the watch begins. They give the inputs their
    /// values, and raise nothing.
    pub(crate) fn catch_up(&mut self, source: &SourceId, messages: &[Message], unseen: Range<f64>) {
        self.add(source, messages);
        self.wait_until(unseen.end);
        for alarm in self.alarms.values_mut() {
            alarm.begin_anew(unseen.start);
        }
    }

    /// Each topic of each alarm that has a `when`, after the alarm's name.
    pub(crate) fn topics_of_conditions(&self) -> Vec<(&str, Topic)> {
        let mut topics = Vec::new();
        for (name, alarm) in self.alarms.iter().filter(|(_, it)| !it.is_of_silence()) {
            let own = alarm.fields.iter().map(|it| &it.first_field().1.topic);
            topics.extend(own.map(|topic| (name.as_str(), topic.clone())));
        }
        topics
    }

    /// Has a new alarm begin as raised for that sender. Returns whether there is such an alarm.
    pub(crate) fn resume(&mut self, name: &str, sender: &str) -> bool {
        let alarm = self.alarms.get_mut(name);
        alarm.map(|it| it.resume(sender)).is_some()
    }

    pub(crate) fn topics(&self) -> impl Iterator<Item = Topic> {
        self.decoders.values().flat_map(Decoder::topics)
    }

    /// The alarms that are blind now, also those for which that is too new to have been told.
    pub(crate) fn blind(&self) -> impl Iterator<Item = (&String, &Blindness)> {
        let alarms = self.alarms.iter();
        alarms.filter_map(|(name, alarm)| Some((name, alarm.blindness()?)))
    }

    /// The arrival of the oldest message that may still raise an alarm.
    pub(crate) fn oldest_waiting(&self) -> Option<f64> {
        self.evaluator.oldest_waiting()
    }

    /// What undoes the settings of this computer's clock, as far as a source has shown them.
    pub(crate) fn correction(&self, source: &SourceId) -> f64 {
        self.evaluator
            .moment(source)
            .map_or(0.0, |it| it.correction)
    }

    /// For live sources, so that a setting of the clock is not taken for a silence.
    pub(crate) fn compare_clocks(&mut self, now: f64, uptime: f64) {
        for decoder in self.decoders.values_mut() {
            decoder.clock.compare_with_uptime(now, uptime);
        }
    }

    /// Takes a source's next messages.
    pub(crate) fn add(&mut self, source: &SourceId, messages: &[Message]) -> Vec<Finding> {
        let mut findings = Vec::new();
        if self.has_new_alarms
            && let Some(first) = messages.first()
        {
            findings = self.wait_until(first.received_at());
        }
        if let Some(decoder) = self.decoders.get_mut(source) {
            let columns = decoder.decode(messages);
            self.evaluate(source, &columns, &mut findings);
        }
        self.conclude(findings)
    }

    /// Says that no source has had another message until that time.
    pub(crate) fn wait_until(&mut self, now: f64) -> Vec<Finding> {
        let mut findings = Vec::new();
        let decoders = self.decoders.iter_mut();
        let silences = Vec::from_iter(decoders.map(|(id, it)| (id.clone(), it.silence_until(now))));
        for (source, columns) in silences {
            self.evaluate(&source, &columns, &mut findings);
        }
        self.has_new_alarms = false;
        self.conclude(findings)
    }

    /// Nothing more is waited for.
    pub(crate) fn finish(&mut self) -> Vec<Finding> {
        let mut findings = Vec::new();
        self.evaluator.finish(&mut |outputs| {
            for alarm in self.alarms.values_mut() {
                alarm.judge(outputs, &self.names, &mut findings);
            }
        });
        let mut findings = self.conclude(findings);
        for alarm in self.alarms.values_mut() {
            alarm.finish(&mut findings);
        }
        findings
    }

    /// These are all the outages that there are now.
    pub(crate) fn set_outages(&mut self, outages: &Outages) {
        for alarm in self.alarms.values_mut() {
            let mut fields = alarm.fields.iter().map(SeriesKey::first_field);
            let cause = fields.find_map(|(id, it)| outages.get(&(id.clone(), it.topic.clone())));
            alarm.outage = cause.cloned();
        }
    }

    /// Some of a source's messages are missing before the next, for that cause.
    pub(crate) fn miss(&mut self, source: &SourceId, cause: &str) {
        for alarm in self.alarms.values_mut() {
            if alarm.fields.iter().any(|it| it.first_field().0 == source) {
                alarm.missing = Some(cause.to_owned());
            }
        }
    }

    /// The next seconds count toward no silence.
    pub(crate) fn excuse_silences(&mut self, seconds: f64) {
        for alarm in self.alarms.values_mut() {
            alarm.excuse_silence(seconds);
        }
    }

    /// Forgets the senders that have gone: of one alarm, or of all.
    pub(crate) fn acknowledge(&mut self, name: Option<&str>, now: f64) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (own, alarm) in &mut self.alarms {
            if name.is_none_or(|name| name == own) {
                alarm.forget_gone_senders(now, &mut findings);
            }
        }
        findings
    }

    fn evaluate(&mut self, source: &SourceId, columns: &Columns, findings: &mut Vec<Finding>) {
        self.evaluator.add(source, columns, &mut |outputs| {
            for alarm in self.alarms.values_mut() {
                alarm.judge(outputs, &self.names, findings);
            }
        });
    }

    /// Adds the silences that have lasted long enough by now.
    fn conclude(&mut self, mut findings: Vec<Finding>) -> Vec<Finding> {
        let mut oldest_waiting = None;
        for alarm in self.alarms.values_mut().filter(|it| it.is_of_silence()) {
            let waiting = *oldest_waiting.get_or_insert_with(|| self.evaluator.oldest_waiting());
            alarm.listen(
                self.evaluator.outputs(),
                &self.names,
                waiting,
                &mut findings,
            );
        }
        findings
    }
}

impl Transition {
    /// A program that reads the changes takes "cleared" as "all is well".
    pub fn is_published(&self) -> bool {
        self.is_raised || !self.has_others_raised
    }
}
