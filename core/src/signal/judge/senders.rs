//! The senders of an alarm, each of which is judged by itself.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use super::condition::{Condition, Terms};
use super::silence::Silence;
use super::step::{Steps, in_order};
use crate::series::Arrival;
use crate::signal::evaluator::Output;

pub(super) enum Senders {
    Conditions(Conditions),
    Silences(Silences),
}

/// Of an alarm on a condition.
#[derive(Default)]
pub(super) struct Conditions {
    by_sender: BTreeMap<Arc<str>, Condition>,
    /// As of the step that is being taken, whereas the conditions are as of the round's end.
    valueless: BTreeSet<Arc<str>>,
    pub has_had_value: bool,
}

/// Of an alarm on a silence. Until a sender has been heard, there is one with an empty name.
#[derive(Default)]
pub(super) struct Silences(BTreeMap<Arc<str>, Silence>);

impl Senders {
    pub(super) fn count(&self) -> usize {
        match self {
            Self::Conditions(conditions) => conditions.by_sender.len(),
            Self::Silences(silences) => silences.0.len(),
        }
    }

    pub(super) fn raised(&self) -> Vec<Arc<str>> {
        match self {
            Self::Conditions(conditions) => names_if(&conditions.by_sender, |it| it.is_raised),
            Self::Silences(silences) => names_if(&silences.0, |it| it.is_raised),
        }
    }

    pub(super) fn add_raised(&mut self, sender: Arc<str>) {
        match self {
            Self::Conditions(it) => {
                it.by_sender
                    .entry(sender)
                    .or_insert_with(Condition::raised)
                    .resume();
            }
            Self::Silences(it) => _ = it.0.insert(sender, Silence::raised()),
        }
    }

    /// The watch begins now. The conditions keep their values, and for how long those have held.
    pub(super) fn begin_anew(&mut self, rest: Option<&Range<f64>>) {
        match self {
            Self::Conditions(conditions) => {
                for condition in conditions.by_sender.values_mut() {
                    condition.begin_anew(rest);
                }
                conditions.has_had_value = conditions.by_sender.len() > conditions.valueless.len();
            }
            Self::Silences(silences) => silences.0.clear(),
        }
    }

    /// Those that have stopped sending.
    pub(super) fn gone(&self) -> Vec<Arc<str>> {
        match self {
            Self::Conditions(conditions) => names_if(&conditions.by_sender, |it| it.is_stale),
            Self::Silences(_) => self.raised(),
        }
    }

    /// Returns whether it was raised.
    pub(super) fn remove(&mut self, sender: &str) -> bool {
        match self {
            Self::Conditions(conditions) => {
                conditions.valueless.remove(sender);
                conditions
                    .by_sender
                    .remove(sender)
                    .is_some_and(|it| it.is_raised)
            }
            Self::Silences(silences) => silences.0.remove(sender).is_some_and(|it| it.is_raised),
        }
    }
}

impl Conditions {
    /// Takes a round's points.
    pub(super) fn judge(&mut self, output: &Output, now: Arrival, terms: &Terms<'_>) -> Steps {
        // A formula has a stream with no name until its first sender comes.
        if !output.streams.contains_key("")
            && let Some(first) = output.streams.keys().next()
            && let Some(unnamed) = self.by_sender.remove("")
        {
            self.by_sender.entry(first.clone()).or_insert(unnamed);
            if self.valueless.remove("") {
                self.valueless.insert(first.clone());
            }
        }
        let mut all = Vec::new();
        let mut steps = Vec::new();
        for (sender, stream) in &output.streams {
            if !stream.column.is_empty() && !self.by_sender.contains_key(sender) {
                self.by_sender.insert(sender.clone(), Condition::default());
            }
            if let Some(condition) = self.by_sender.get_mut(sender) {
                condition.judge(stream, now.elapsed(), terms, &mut steps);
                all.extend(steps.drain(..).map(|step| (sender.clone(), step)));
            }
        }
        in_order(all)
    }

    pub(super) fn set_has_value(&mut self, sender: Arc<str>, has_value: bool) {
        if has_value {
            self.has_had_value = true;
            self.valueless.remove(&sender);
        } else {
            self.valueless.insert(sender);
        }
    }

    /// A sender that has no value. Before any has had one, it may have an empty name.
    pub(super) fn first_valueless(&self) -> Option<&str> {
        match self.valueless.first() {
            Some(sender) => Some(sender),
            None if self.has_had_value => None,
            None => Some(""),
        }
    }

    /// Whether that sender has gone while another goes on.
    pub(super) fn is_outlived(&self, sender: &str) -> bool {
        self.by_sender.get(sender).is_some_and(|it| it.is_stale)
            && self.by_sender.values().any(|it| !it.is_stale)
    }
}

impl Silences {
    /// Takes a round's points. The watch begins with the first round.
    pub(super) fn hear(&mut self, output: &Output, now: Arrival, seconds: f64) -> Steps {
        if self.0.is_empty() {
            self.0.insert(Arc::default(), Silence::since(now.elapsed()));
        }
        let mut all = Vec::new();
        let mut steps = Vec::new();
        for (sender, stream) in &output.streams {
            let Some(first) = stream.column.spans.first() else {
                continue;
            };
            if !self.0.contains_key(sender) {
                let new = Silence::since(first.arrived_at + now.correction);
                let silence = self.0.remove("").unwrap_or(new);
                self.0.insert(sender.clone(), silence);
            }
            if let Some(silence) = self.0.get_mut(sender) {
                silence.hear(stream, now, seconds, &mut steps);
                all.extend(steps.drain(..).map(|step| (sender.clone(), step)));
            }
        }
        in_order(all)
    }

    pub(super) fn excuse(&mut self, seconds: f64) {
        self.0.values_mut().for_each(|it| it.excuse(seconds));
    }

    /// Finds the silences up to now. Every message before `all_out_until` has been heard.
    pub(super) fn wait(
        &mut self,
        output: &Output,
        all_out_until: f64,
        now: Arrival,
        seconds: f64,
    ) -> Steps {
        let mut all = Vec::new();
        let mut steps = Vec::new();
        for (sender, silence) in &mut self.0 {
            let stream = output.streams.get(sender);
            let watermark = stream.map_or(f64::NEG_INFINITY, |it| it.watermark);
            let until = all_out_until.max(watermark).min(now.elapsed());
            silence.wait_until(until, now, seconds, &mut steps);
            all.extend(steps.drain(..).map(|step| (sender.clone(), step)));
        }
        in_order(all)
    }
}

fn names_if<T>(senders: &BTreeMap<Arc<str>, T>, is_meant: impl Fn(&T) -> bool) -> Vec<Arc<str>> {
    let meant = senders.iter().filter(|(_, state)| is_meant(state));
    meant.map(|(name, _)| name.clone()).collect()
}
