//! Decides when alarms are raised and cleared.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::compile::Compiler;
use super::rule::Trigger;
use super::set::Member;
use super::{Calculator, Rule, SeriesKey, SeriesSet, Signal, Signals, SourceId};
use crate::series::{Curve, Line, Position};
use crate::topic::Topic;
use crate::wire::Message;

/// For how long a sample waits for the values that other topics have at its time.
const PATIENCE: f64 = 2.0;
/// Rounding must not decide whether a condition has held for long enough.
const ROUNDING: f64 = 1e-6;
const TRIM_SECONDS: f64 = 1.0;

/// An alarm has been raised, or cleared.
#[derive(Clone, Debug, PartialEq)]
pub struct Transition {
    /// Its name.
    pub alarm: String,
    /// What it is now.
    pub is_raised: bool,
    /// That of the sample which decided it.
    pub time: f64,
    /// When that sample arrived.
    pub arrived_at: f64,
}

#[derive(Default)]
pub(crate) struct Judge {
    calculator: Calculator,
    alarms: BTreeMap<String, Alarm>,
    trimmed_at: f64,
}

struct Alarm {
    trigger: Trigger,
    seconds: f64,
    /// The fields on other topics than the first, which a sample may have to wait for.
    others: Vec<SeriesKey>,
    /// It is raised while that of any sender is.
    senders: BTreeMap<Arc<str>, Verdict>,
    is_raised: bool,
    /// For a silence: when the last sample came, or else when the watch began.
    heard_at: Option<f64>,
}

#[derive(Default)]
struct Verdict {
    is_raised: bool,
    changed_at: Option<f64>,
    holds_since: Option<f64>,
    /// In the line that can change it: `when` or, while it is raised, `until`.
    next: Position,
    /// Recent arrivals, each with the latest time that the line had then.
    arrivals: VecDeque<(f64, f64)>,
}

impl Judge {
    /// Alarms that are the same as before keep their state. Those that go while raised are cleared.
    pub(crate) fn keep(&mut self, signals: &Signals, home: &SourceId, now: f64) -> Vec<Transition> {
        let (mut compiler, mut earlier) = (
            Compiler::new(signals, home),
            std::mem::take(&mut self.alarms),
        );
        let compiled = signals
            .alarms
            .iter()
            .filter_map(|(name, rule)| Some((name, rule, rule.compile(&mut compiler).ok()?)));
        for (name, Rule { seconds, .. }, trigger) in compiled {
            let is_same = earlier
                .get(name)
                .is_some_and(|it| (&it.trigger, it.seconds) == (&trigger, *seconds));
            let kept = is_same.then(|| earlier.remove(name)).flatten();
            self.alarms.insert(
                name.clone(),
                kept.unwrap_or_else(|| Alarm::new(trigger, *seconds, &self.calculator.set)),
            );
        }
        if self.calculator.set.members.is_empty() {
            self.calculator = Calculator::new([], 1);
        }
        self.calculator
            .keep(self.alarms.values().flat_map(|it| it.trigger.keys()));
        let gone = earlier.into_iter().filter(|(_, it)| it.is_raised);
        gone.map(|(alarm, _)| Transition {
            alarm,
            is_raised: false,
            time: now,
            arrived_at: now,
        })
        .collect()
    }

    pub(crate) fn topics(&self) -> impl Iterator<Item = Topic> {
        self.calculator.topics()
    }

    /// Why an alarm may miss what it watches for, for those that are asked about.
    pub(crate) fn troubles(&self, is_asked: impl Fn(&str) -> bool) -> Vec<(String, String)> {
        let set = &self.calculator.set;
        let has_any = set
            .members
            .iter()
            .any(|it| it.series.notes.shortfall().is_some());
        let trouble = |(name, alarm): (&String, &Alarm)| {
            let parts = SeriesKey::parts(alarm.trigger.keys());
            Some((
                name.clone(),
                parts
                    .into_iter()
                    .find_map(|key| set.get(key)?.series.notes.shortfall())?,
            ))
        };
        self.alarms
            .iter()
            .filter(|(name, _)| has_any && is_asked(name))
            .filter_map(trouble)
            .collect()
    }

    /// Takes messages that arrived at about the same time, or none when only time has passed.
    /// If it `is_end`, nothing is waited for.
    pub(crate) fn add(
        &mut self,
        source: &SourceId,
        messages: &[Message],
        now: f64,
        is_end: bool,
    ) -> Vec<Transition> {
        self.calculator.add(source, messages);
        let mut transitions = Vec::new();
        let began = messages.first().map_or(now, Message::received_at);
        for (name, alarm) in &mut self.alarms {
            let mut tell = |is_raised, time, arrived_at| {
                transitions.push(Transition {
                    alarm: name.clone(),
                    is_raised,
                    time,
                    arrived_at,
                })
            };
            match alarm.trigger.clone() {
                Trigger::Silence(key) => {
                    alarm.listen(&key, &self.calculator.set, [began, now], &mut tell)
                }
                Trigger::Condition { when, until } => alarm.judge(
                    &when,
                    until.as_ref(),
                    &self.calculator.set,
                    (now, is_end),
                    &mut tell,
                ),
            }
        }
        if (now - self.trimmed_at).abs() > TRIM_SECONDS {
            self.trimmed_at = now;
            let unjudged = |curve: &Curve| {
                curve.line().position_after(
                    curve.line().latest().map_or(0.0, |it| it.time) - 2.0 * PATIENCE,
                )
            };
            self.calculator.trim(|curve| {
                Position {
                    run: curve.line().end().run,
                    at: 0,
                }
                .max(unjudged(curve))
            });
        }
        transitions.sort_by(|a, b| {
            a.arrived_at
                .total_cmp(&b.arrived_at)
                .then(a.time.total_cmp(&b.time))
        });
        transitions
    }
}

impl Alarm {
    /// It judges only what comes from now on.
    fn new(trigger: Trigger, seconds: f64, set: &SeriesSet) -> Self {
        let keys = trigger.keys();
        let ((source, lead), mut senders) = (keys[0].lead(), BTreeMap::new());
        let is_other = |key: &&SeriesKey| {
            key.as_field().is_some_and(|(from, it)| {
                (from, &it.topic, &it.conditions) != (source, &lead.topic, &lead.conditions)
            })
        };
        let others = SeriesKey::parts(keys.clone())
            .into_iter()
            .filter(is_other)
            .cloned()
            .collect();
        let earlier = set
            .get(&SeriesKey::field(source.clone(), lead.clone()))
            .into_iter()
            .flat_map(|it| it.series.curves());
        for (sender, curve) in earlier {
            senders.insert(
                sender.clone(),
                Verdict {
                    changed_at: curve.line().latest().map(|it| it.time),
                    ..Verdict::default()
                },
            );
        }
        Self {
            trigger,
            seconds,
            others,
            senders,
            is_raised: false,
            heard_at: None,
        }
    }

    /// The messages that were just added arrived from `began` to `now`.
    fn listen(
        &mut self,
        key: &SeriesKey,
        set: &SeriesSet,
        [began, now]: [f64; 2],
        tell: &mut impl FnMut(bool, f64, f64),
    ) {
        let due = *self.heard_at.get_or_insert(began) + self.seconds;
        let mut heard: Option<f64> = None;
        for (sender, curve) in set.get(key).into_iter().flat_map(|it| it.series.curves()) {
            let (verdict, line) = (
                self.senders.entry(sender.clone()).or_default(),
                curve.line(),
            );
            while let Some((run, at)) = line.next_from(verdict.next) {
                verdict.next = Position {
                    run: run.number,
                    at: run.held().end,
                };
                let has_text = || curve.states().at(run.last()?.time);
                if run
                    .summary(at..run.held().end)
                    .is_some_and(|it| it.count > 0)
                    || has_text().is_some()
                {
                    let is_by_arrival = key.lead().1.timing == Default::default();
                    heard = run.last().map(|it| {
                        if is_by_arrival {
                            it.time.clamp(began.min(now), now)
                        } else {
                            now
                        }
                    });
                }
            }
        }
        if !self.is_raised && heard.map_or(now, |_| began) > due {
            self.is_raised = true;
            tell(true, due, due);
        }
        if let Some(time) = heard {
            self.heard_at = heard;
            if std::mem::take(&mut self.is_raised) {
                tell(false, time, time);
            }
        }
    }

    fn judge(
        &mut self,
        when: &Signal,
        until: Option<&Signal>,
        set: &SeriesSet,
        (now, is_end): (f64, bool),
        tell: &mut impl FnMut(bool, f64, f64),
    ) {
        let Some((raising, clearing)) = set.get(&when.key).zip(set.get(&until.unwrap_or(when).key))
        else {
            return;
        };
        let latest = |member: &Member| {
            member
                .series
                .curves()
                .filter_map(|(_, it)| Some(it.line().latest()?.time))
                .reduce(f64::min)
        };
        let others = self
            .others
            .iter()
            .map(|key| set.get(key).and_then(latest).unwrap_or(f64::NEG_INFINITY));
        let known = if is_end {
            f64::INFINITY
        } else {
            others.fold(f64::INFINITY, f64::min)
        };
        let mut raised = self.senders.values().filter(|it| it.is_raised).count();
        let mut changes: Vec<(f64, f64, bool)> = Vec::new();
        for (sender, curve) in raising.series.curves() {
            let only = || {
                clearing
                    .series
                    .curves()
                    .next()
                    .filter(|_| clearing.series.curves().len() == 1)
                    .map(|(_, it)| it)
            };
            let lines = [Some(curve), clearing.series.curve(sender).or_else(only)]
                .map(|it| it.map(Curve::line));
            let verdict = self.senders.entry(sender.clone()).or_default();
            let changed = [raising, clearing][usize::from(verdict.is_raised)]
                .changes
                .iter()
                .filter(|(name, _)| name == sender);
            for (_, change) in changed {
                verdict.rewind(
                    lines[usize::from(verdict.is_raised)],
                    change.run,
                    change.time,
                );
            }
            let horizon = known.max(verdict.wait(lines.into_iter().flatten(), now));
            loop {
                let side = usize::from(verdict.is_raised);
                let (signal, wanted) = if verdict.is_raised {
                    (until.unwrap_or(when), until.is_some())
                } else {
                    (when, true)
                };
                let seconds = if verdict.is_raised { 0.0 } else { self.seconds };
                let Some(time) = lines[side]
                    .and_then(|line| verdict.scan(line, signal, wanted, seconds, horizon))
                else {
                    break;
                };
                (verdict.is_raised, verdict.changed_at, verdict.holds_since) =
                    (!verdict.is_raised, Some(time), None);
                if until.is_some() {
                    verdict.next = lines[1 - side]
                        .map(|line| line.position_after(time))
                        .unwrap_or_default();
                }
                let arrival = verdict
                    .arrivals
                    .iter()
                    .find(|(_, latest)| *latest >= time)
                    .map_or(now, |(arrival, _)| *arrival);
                changes.push((time, arrival, verdict.is_raised));
            }
        }
        if raising.series.curves().len() > 1 {
            changes.sort_by(|a, b| a.0.total_cmp(&b.0));
        }
        for (time, arrival, is_raised) in changes {
            raised = if is_raised { raised + 1 } else { raised - 1 };
            if std::mem::replace(&mut self.is_raised, raised > 0) != (raised > 0) {
                tell(is_raised, time, arrival);
            }
        }
    }
}

impl Verdict {
    /// A late sample is judged too, and those after it again, but none before the last change.
    fn rewind(&mut self, line: Option<&Line>, run: u64, time: f64) {
        let Some(run) = line.and_then(|it| it.runs().iter().rfind(|it| it.number == run)) else {
            return;
        };
        let since = self.changed_at.unwrap_or(f64::NEG_INFINITY);
        let at = run.partition_point(|it| it < time || it <= since);
        if self.next == Position::default() && self.changed_at.is_some() {
            self.next = Position {
                run: run.number,
                at,
            };
        } else if run.number == self.next.run && at < self.next.at {
            self.next.at = at;
            self.holds_since.take_if(|since| *since >= time);
        }
    }

    /// Notes how far the lines are, and gives the time up to which they have waited long enough.
    fn wait<'a>(&mut self, lines: impl Iterator<Item = &'a Line>, now: f64) -> f64 {
        let latest = lines
            .filter_map(Line::latest)
            .map(|it| it.time)
            .fold(f64::NEG_INFINITY, f64::max);
        if self
            .arrivals
            .back()
            .is_none_or(|(_, known)| *known != latest)
        {
            self.arrivals.push_back((now, latest));
        }
        let has_waited = |(arrival, _): &&(f64, f64)| !(0.0..PATIENCE).contains(&(now - arrival));
        // Those that have only just waited long enough still tell when their samples arrived.
        while self
            .arrivals
            .get(1)
            .is_some_and(|(arrival, _)| (now - arrival).abs() > 2.0 * PATIENCE)
            && self.arrivals.len() > 64
        {
            self.arrivals.pop_front();
        }
        self.arrivals
            .iter()
            .rfind(has_waited)
            .map_or(f64::NEG_INFINITY, |(_, latest)| *latest)
    }

    /// Goes on to the first sample at which the line has been `wanted` for that long.
    fn scan(
        &mut self,
        line: &Line,
        signal: &Signal,
        wanted: bool,
        seconds: f64,
        horizon: f64,
    ) -> Option<f64> {
        while let Some((run, at)) = line.next_from(self.next) {
            let is_latest = run.number == line.end().run;
            self.holds_since.take_if(|_| run.number != self.next.run);
            self.next = Position {
                run: run.number,
                at,
            };
            for point in run.range(at..run.held().end) {
                if is_latest && point.time > horizon {
                    return None;
                }
                self.next.at += 1;
                if point.value.is_nan() {
                    continue;
                } else if (signal.apply(point.value) != 0.0) != wanted {
                    self.holds_since = None;
                } else if point.time - *self.holds_since.get_or_insert(point.time)
                    >= seconds - ROUNDING
                {
                    return Some(point.time);
                }
            }
        }
        None
    }
}
