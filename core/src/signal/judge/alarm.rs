//! One alarm: it judges each sender by itself, and is blind while any of them has no value.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::cause::Names;
use super::condition::{Condition, Terms};
use super::sight::Sight;
use super::silence::Silence;
use super::{Blindness, Finding, SightChange, Transition};
use crate::series::{Arrival, MAX_SENDERS, TimeUnit};
use crate::signal::evaluator::Output;
use crate::signal::rule::Trigger;
use crate::signal::{Outputs, SeriesKey};

const MISSED: &str = "samples came too late to be judged, or with no time";

pub(super) struct Alarm {
    name: String,
    trigger: Trigger,
    seconds: f64,
    is_simulated: bool,
    conditions: BTreeMap<Arc<str>, Condition>,
    /// Until a sender has been heard, there is one with an empty name.
    silences: BTreeMap<Arc<str>, Silence>,
    raised: BTreeSet<Arc<str>>,
    valueless: BTreeSet<Arc<str>>,
    has_had_value: bool,
    sight: Sight,
    /// How far its source had come at the last round.
    now: Option<Arrival>,
    /// Why messages cannot come now.
    pub outage: Option<String>,
    /// Why some are missing since the last round.
    pub missing: Option<String>,
    /// The cause of its blindness is not among its own points.
    is_obstructed: bool,
}

/// Something that has happened to one sender.
#[derive(Debug)]
pub(super) struct Step {
    /// In elapsed time.
    at: f64,
    kind: StepKind,
}

#[derive(Debug)]
pub(super) enum StepKind {
    Changed {
        is_raised: bool,
        time: f64,
        arrived_at: f64,
    },
    HasValue(bool),
    /// Samples up to this elapsed time could not be judged.
    Missed(f64),
}

impl Step {
    pub(super) fn at(at: f64, kind: StepKind) -> Self {
        Self { at, kind }
    }
}

impl Alarm {
    /// It judges only what comes from now on.
    pub(super) fn new(name: &str, trigger: Trigger, seconds: f64) -> Self {
        let fields = trigger.key().fields();
        Self {
            name: name.to_owned(),
            is_simulated: fields
                .iter()
                .all(|(_, it)| it.timing.unit == Some(TimeUnit::Epochs)),
            trigger,
            seconds,
            conditions: BTreeMap::new(),
            silences: BTreeMap::new(),
            raised: BTreeSet::new(),
            valueless: BTreeSet::new(),
            has_had_value: false,
            sight: Sight::default(),
            now: None,
            outage: None,
            missing: None,
            is_obstructed: false,
        }
    }

    pub(super) fn is(&self, trigger: &Trigger, seconds: f64) -> bool {
        self.trigger == *trigger && self.seconds == seconds
    }

    pub(super) fn key(&self) -> &SeriesKey {
        self.trigger.key()
    }

    pub(super) fn is_of_silence(&self) -> bool {
        matches!(self.trigger, Trigger::Silence(_))
    }

    pub(super) fn blindness(&self) -> Option<&Blindness> {
        self.sight.blindness()
    }

    /// Takes a round's points.
    pub(super) fn judge(
        &mut self,
        outputs: Outputs<'_>,
        names: &Names,
        findings: &mut Vec<Finding>,
    ) {
        let Some((output, now)) = outputs.get(self.key()).zip(outputs.moment_of(self.key())) else {
            return;
        };
        let earlier = self.now.replace(now);
        if let Some(cause) = self.missing.take() {
            self.sight
                .lose(blindness_for(cause), earlier.unwrap_or(now).elapsed());
            self.is_obstructed = true;
        }
        if earlier.is_none() && self.is_of_silence() {
            self.silences
                .insert(Arc::default(), Silence::since(now.elapsed()));
        }
        let steps = if self.is_of_silence() {
            self.hear(output, now)
        } else {
            self.follow_conditions(output, now)
        };
        for (sender, step) in steps {
            self.take_step(sender, &step, findings);
            match step.kind {
                StepKind::Changed { .. } => {}
                StepKind::HasValue(_) => self.look(step.at, outputs, names),
                StepKind::Missed(until) if self.blindness().is_none() => {
                    self.sight.lose(blindness_for(MISSED.to_owned()), step.at);
                    self.sight.regain(until);
                }
                StepKind::Missed(_) => {}
            }
        }
        let is_crowded = output.notes.crowded_out > 0;
        let is_waiting = !self.has_had_value && !self.is_of_silence();
        if self.is_obstructed || self.outage.is_some() || is_crowded || is_waiting {
            self.look(now.elapsed(), outputs, names);
        }
        // The first value is not missing while it is waited for.
        let known_until = if is_waiting {
            output.watermark
        } else {
            f64::INFINITY
        };
        self.sight.settle(known_until.min(now.elapsed()));
        self.tell_of_sight(findings);
    }

    /// Finds the silences up to now. `oldest_waiting` is the arrival of a message that is not out yet.
    pub(super) fn listen(
        &mut self,
        outputs: Outputs<'_>,
        oldest_waiting: Option<f64>,
        findings: &mut Vec<Finding>,
    ) {
        let Some((output, now)) = outputs.get(self.key()).zip(self.now) else {
            return;
        };
        let all_out_until = oldest_waiting.map_or(f64::INFINITY, |at| at + now.correction);
        let mut all = Vec::new();
        for (sender, silence) in &mut self.silences {
            let watermark = output
                .streams
                .get(sender)
                .map_or(f64::NEG_INFINITY, |it| it.watermark);
            let until = all_out_until.max(watermark).min(now.elapsed());
            let mut steps = Vec::new();
            silence.wait_until(until, now, self.seconds, &mut steps);
            all.extend(steps.into_iter().map(|step| (sender.clone(), step)));
        }
        for (sender, step) in in_order(all) {
            self.take_step(sender, &step, findings);
        }
    }

    /// The last sender is never forgotten.
    pub(super) fn forget_gone_senders(&mut self, now: f64, findings: &mut Vec<Finding>) {
        let stale = self
            .conditions
            .iter()
            .filter(|(_, it)| it.is_stale)
            .map(|(name, _)| name);
        let silent = self
            .silences
            .iter()
            .filter(|(_, it)| it.is_raised)
            .map(|(name, _)| name);
        let gone = Vec::from_iter(stale.chain(silent).cloned());
        if gone.len() == self.conditions.len() + self.silences.len() {
            return;
        }
        for sender in gone {
            self.conditions.remove(&sender);
            self.silences.remove(&sender);
            self.valueless.remove(&sender);
            self.clear(sender, now, findings);
            self.is_obstructed = true;
        }
    }

    /// The alarm has been removed, or changed.
    pub(super) fn withdraw(mut self, now: f64, findings: &mut Vec<Finding>) {
        for sender in self.raised.clone() {
            self.clear(sender, now, findings);
        }
        if self.sight.is_told_blind() {
            findings.push(Finding::Sight(SightChange {
                alarm: self.name,
                blindness: None,
                at: now,
            }));
        }
    }

    pub(super) fn finish(&mut self, findings: &mut Vec<Finding>) {
        self.sight.settle(f64::INFINITY);
        self.tell_of_sight(findings);
        if !self.has_had_value && !self.is_of_silence() {
            findings.push(Finding::NeverSaw(self.name.clone()));
        }
    }

    fn follow_conditions(&mut self, output: &Output, now: Arrival) -> Vec<(Arc<str>, Step)> {
        let terms = Terms {
            trigger: &self.trigger,
            seconds: self.seconds,
            is_simulated: self.is_simulated,
            correction: now.correction,
        };
        let mut all = Vec::new();
        let mut steps = Vec::new();
        // A formula has a stream with no name until its first sender comes.
        if !output.streams.contains_key("")
            && let Some(first) = output.streams.keys().next()
            && let Some(unnamed) = self.conditions.remove("")
        {
            self.conditions.insert(first.clone(), unnamed);
            self.name_first_sender(first);
            return self.follow_conditions(output, now);
        }
        for (sender, stream) in &output.streams {
            if !stream.column.is_empty() && !self.conditions.contains_key(sender) {
                self.conditions.insert(sender.clone(), Condition::default());
            }
            if let Some(condition) = self.conditions.get_mut(sender) {
                condition.judge(stream, now.elapsed(), &terms, &mut steps);
                all.extend(steps.drain(..).map(|step| (sender.clone(), step)));
            }
        }
        in_order(all)
    }

    fn hear(&mut self, output: &Output, now: Arrival) -> Vec<(Arc<str>, Step)> {
        let mut all = Vec::new();
        let mut steps = Vec::new();
        for (sender, stream) in output
            .streams
            .iter()
            .filter(|(_, it)| !it.column.is_empty())
        {
            if !self.silences.contains_key(sender) {
                let unnamed = self.silences.remove("");
                if unnamed.is_some() {
                    self.name_first_sender(sender);
                }
                let heard_at = stream.column.spans[0].arrived_at + now.correction;
                self.silences
                    .insert(sender.clone(), unnamed.unwrap_or(Silence::since(heard_at)));
            }
            if let Some(silence) = self.silences.get_mut(sender) {
                silence.hear(stream, now, self.seconds, &mut steps);
                all.extend(steps.drain(..).map(|step| (sender.clone(), step)));
            }
        }
        in_order(all)
    }

    fn name_first_sender(&mut self, sender: &Arc<str>) {
        for senders in [&mut self.raised, &mut self.valueless] {
            if senders.remove("") {
                senders.insert(sender.clone());
            }
        }
    }

    fn take_step(&mut self, sender: Arc<str>, step: &Step, findings: &mut Vec<Finding>) {
        match step.kind {
            StepKind::Changed {
                is_raised,
                time,
                arrived_at,
            } => {
                self.raised.remove(&sender);
                findings.push(Finding::Changed(Transition {
                    alarm: self.name.clone(),
                    sender: sender.to_string(),
                    is_raised,
                    has_others_raised: !self.raised.is_empty(),
                    time,
                    arrived_at,
                }));
                self.raised.extend(is_raised.then_some(sender));
            }
            StepKind::HasValue(true) => {
                self.has_had_value = true;
                self.valueless.remove(&sender);
            }
            StepKind::HasValue(false) => _ = self.valueless.insert(sender),
            StepKind::Missed(_) => {}
        }
    }

    fn clear(&mut self, sender: Arc<str>, now: f64, findings: &mut Vec<Finding>) {
        if self.raised.contains(&sender) {
            let kind = StepKind::Changed {
                is_raised: false,
                time: now,
                arrived_at: now,
            };
            self.take_step(sender, &Step::at(now, kind), findings);
        }
    }

    /// Brings its sight up to date, as of that elapsed time.
    fn look(&mut self, at: f64, outputs: Outputs<'_>, names: &Names) {
        let is_crowded = outputs
            .get(self.key())
            .is_some_and(|it| it.notes.crowded_out > 0);
        let crowding = || format!("only the first {MAX_SENDERS} senders are read");
        let obstacle = self.outage.clone().or_else(|| is_crowded.then(crowding));
        // What is judged only now was not seen while the obstacle lasted.
        let at = self
            .now
            .filter(|_| self.is_obstructed)
            .map_or(at, Arrival::elapsed);
        self.is_obstructed = obstacle.is_some();
        let is_initial = !self.has_had_value && !self.is_of_silence();
        let sender = self
            .valueless
            .first()
            .map(|it| &**it)
            .or(is_initial.then_some(""));
        let blindness = obstacle.map(blindness_for).or_else(|| {
            let sender = sender?;
            let is_stale = self.conditions.get(sender).is_some_and(|it| it.is_stale);
            Some(Blindness {
                cause: names.cause(self.key(), sender, outputs),
                is_initial,
                is_of_one_sender: is_stale && self.conditions.values().any(|it| !it.is_stale),
            })
        });
        match blindness {
            Some(blindness) => self.sight.lose(blindness, at),
            None => self.sight.regain(at),
        }
    }

    fn tell_of_sight(&mut self, findings: &mut Vec<Finding>) {
        let correction = self.now.map_or(0.0, |it| it.correction);
        for (blindness, at) in self.sight.changes.drain(..) {
            findings.push(Finding::Sight(SightChange {
                alarm: self.name.clone(),
                blindness,
                at: at - correction,
            }));
        }
    }
}

fn blindness_for(cause: String) -> Blindness {
    Blindness {
        cause,
        is_initial: false,
        is_of_one_sender: false,
    }
}

/// Each sender's steps stay in their own order, whatever their times.
fn in_order(mut steps: Vec<(Arc<str>, Step)>) -> Vec<(Arc<str>, Step)> {
    for at in 1..steps.len() {
        if steps[at].0 == steps[at - 1].0 {
            steps[at].1.at = steps[at].1.at.max(steps[at - 1].1.at);
        }
    }
    steps.sort_by(|a, b| a.1.at.total_cmp(&b.1.at));
    steps
}
