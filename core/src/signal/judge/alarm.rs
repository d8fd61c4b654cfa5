//! One alarm: it judges each sender by itself, and is blind while any of them has no value.

use super::cause::Names;
use super::condition::Terms;
use super::senders::{Conditions, Senders, Silences};
use super::sight::Sight;
use super::step::{StepKind, Steps};
use super::{Blindness, Finding, SightChange, Transition};
use crate::series::{Arrival, MAX_SENDERS, TimeUnit};
use crate::signal::rule::Trigger;
use crate::signal::{Outputs, SeriesKey};

const MISSED: &str = "samples came too late to be judged, or with no time";

pub(super) struct Alarm {
    name: String,
    trigger: Trigger,
    seconds: f64,
    is_simulated: bool,
    /// Those that its trigger is made from.
    pub fields: Vec<SeriesKey>,
    senders: Senders,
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

impl Alarm {
    /// It judges only what comes from now on.
    pub(super) fn new(name: &str, trigger: Trigger, seconds: f64) -> Self {
        let parts = SeriesKey::parts([trigger.key()]).into_iter();
        let fields = Vec::from_iter(parts.filter(|it| it.as_field().is_some()).cloned());
        let is_by_epoch = |it: &SeriesKey| it.first_field().1.timing.unit == Some(TimeUnit::Epochs);
        let senders = match trigger {
            Trigger::Silence(_) => Senders::Silences(Silences::default()),
            _ => Senders::Conditions(Conditions::default()),
        };
        Self {
            name: name.to_owned(),
            trigger,
            seconds,
            is_simulated: fields.iter().all(is_by_epoch),
            fields,
            senders,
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

    /// What it has judged so far was before its watch, and it has seen nothing since `unseen_from`.
    pub(super) fn begin_anew(&mut self, unseen_from: f64) {
        let Some(now) = self.now else { return };
        let counts_real_time = self.seconds > 0.0 && !self.is_simulated;
        let rest = counts_real_time.then(|| unseen_from + now.correction..now.elapsed());
        self.senders.begin_anew(rest.as_ref());
        self.sight.begin_anew(now.elapsed());
    }

    pub(super) fn resume(&mut self, sender: &str) {
        self.senders.add_raised(sender.into());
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
        let raised = self.senders.raised().len();
        let steps = match &mut self.senders {
            Senders::Conditions(conditions) => {
                let terms = Terms {
                    trigger: &self.trigger,
                    seconds: self.seconds,
                    is_simulated: self.is_simulated,
                    correction: now.correction,
                };
                conditions.judge(output, now, &terms)
            }
            Senders::Silences(silences) => silences.hear(output, now, self.seconds),
        };
        self.take_steps(steps, raised, outputs, names, findings);
        let is_crowded = output.notes.crowded_out > 0;
        let is_waiting = self.awaits_first_value();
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
        names: &Names,
        oldest_waiting: Option<f64>,
        findings: &mut Vec<Finding>,
    ) {
        let Some((output, now)) = outputs.get(self.key()).zip(self.now) else {
            return;
        };
        let all_out_until = oldest_waiting.map_or(f64::INFINITY, |at| at + now.correction);
        let raised = self.senders.raised().len();
        if let Senders::Silences(silences) = &mut self.senders {
            let steps = silences.wait(output, all_out_until, now, self.seconds);
            self.take_steps(steps, raised, outputs, names, findings);
        }
    }

    pub(super) fn excuse_silence(&mut self, seconds: f64) {
        if let Senders::Silences(silences) = &mut self.senders {
            silences.excuse(seconds);
        }
    }

    /// The last sender is never forgotten.
    pub(super) fn forget_gone_senders(&mut self, now: f64, findings: &mut Vec<Finding>) {
        let gone = self.senders.gone();
        if gone.len() == self.senders.count() {
            return;
        }
        for sender in gone {
            self.forget(&sender, now, findings);
            self.is_obstructed = true;
        }
    }

    /// The alarm has been removed, or changed.
    pub(super) fn withdraw(mut self, now: f64, findings: &mut Vec<Finding>) {
        for sender in self.senders.raised() {
            self.forget(&sender, now, findings);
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
        if self.awaits_first_value() {
            findings.push(Finding::NeverSaw(self.name.clone()));
        }
    }

    fn awaits_first_value(&self) -> bool {
        matches!(&self.senders, Senders::Conditions(it) if !it.has_had_value)
    }

    /// Before these steps, it was raised for that many senders.
    fn take_steps(
        &mut self,
        steps: Steps,
        mut raised: usize,
        outputs: Outputs<'_>,
        names: &Names,
        findings: &mut Vec<Finding>,
    ) {
        for (sender, step) in steps {
            match step.kind {
                StepKind::Changed {
                    is_raised,
                    time,
                    arrived_at,
                } => {
                    let others = raised - usize::from(!is_raised);
                    raised = others + usize::from(is_raised);
                    findings.push(Finding::Changed(Transition {
                        alarm: self.name.clone(),
                        sender: sender.to_string(),
                        is_raised,
                        has_others_raised: others > 0,
                        time,
                        arrived_at,
                    }));
                }
                StepKind::HasValue(has_value) => {
                    if let Senders::Conditions(conditions) = &mut self.senders {
                        conditions.set_has_value(sender, has_value);
                    }
                    self.look(step.at, outputs, names);
                }
                StepKind::Missed(until) if self.blindness().is_none() => {
                    self.sight.lose(blindness_for(MISSED.to_owned()), step.at);
                    self.sight.regain(until);
                }
                StepKind::Missed(_) => {}
            }
        }
    }

    /// That clears it, if it is raised.
    fn forget(&mut self, sender: &str, now: f64, findings: &mut Vec<Finding>) {
        if self.senders.remove(sender) {
            findings.push(Finding::Changed(Transition {
                alarm: self.name.clone(),
                sender: sender.to_owned(),
                is_raised: false,
                has_others_raised: !self.senders.raised().is_empty(),
                time: now,
                arrived_at: now,
            }));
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
        let at = match self.now {
            Some(now) if self.is_obstructed => now.elapsed(),
            _ => at,
        };
        self.is_obstructed = obstacle.is_some();
        let blindness = obstacle
            .map(blindness_for)
            .or_else(|| self.lack_of_value(outputs, names));
        match blindness {
            Some(blindness) => self.sight.lose(blindness, at),
            None => self.sight.regain(at),
        }
    }

    fn lack_of_value(&self, outputs: Outputs<'_>, names: &Names) -> Option<Blindness> {
        let Senders::Conditions(conditions) = &self.senders else {
            return None;
        };
        let sender = conditions.first_valueless()?;
        Some(Blindness {
            cause: names.cause(self.key(), &self.fields, sender, outputs),
            is_initial: !conditions.has_had_value,
            is_of_one_sender: conditions.is_outlived(sender),
        })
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
