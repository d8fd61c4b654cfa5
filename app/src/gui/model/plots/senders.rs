//! Singles out one sender's line of a trace that has several.

use mads_core::Pointer;
use mads_core::series::Field;
use mads_core::signal::{Body, SeriesKey, Signals};

use super::plotted::Plotted;
use crate::gui::model::layout::{Conditions, Plot, Trace, condition_value, values_in_words};

impl Plotted<'_> {
    /// What picks that sender's messages, if the trace has it and others.
    pub fn conditions_of(&self, trace: &Trace, sender: &str) -> Option<Conditions> {
        let senders = || self.lines(trace).map(|(name, _)| &**name);
        if senders().count() < 2 || !senders().any(|it| it == sender) {
            return None;
        }
        let split = &trace.field.split;
        if let Some(words) = words_of(sender, split) {
            let values = words.into_iter().map(condition_value);
            return Some(split.iter().cloned().zip(values).collect());
        }
        let mut conditions = Conditions::new();
        for pointer in split {
            let (series, is_complete) = self.sources.history.series(&key_at(trace, pointer))?;
            let Some(line) = series.line(sender) else {
                // This sender has no such key, unless its messages are yet to be read.
                is_complete.then_some(())?;
                continue;
            };
            let latest = line.latest()?;
            let value = match line.states().at(latest.time) {
                Some(text) => text.to_string().into(),
                None => condition_value(&latest.exact().to_string()),
            };
            conditions.insert(pointer.clone(), value);
        }
        (!conditions.is_empty()).then_some(conditions)
    }

    /// That sender's line of a field, as a trace of its own.
    pub fn line_of(&self, trace: &Trace, sender: &str) -> Option<Trace> {
        if trace.is_formula() {
            return None;
        }
        let mut line = trace.on_source(&trace.source);
        line.name = None;
        narrow(&mut line.field, &self.conditions_of(trace, sender)?);
        Some(line)
    }

    /// Whether the plot has that sender's line as a trace of its own, which then stands for it.
    pub fn is_shown_apart(&self, plot: &Plot, trace: &Trace, sender: &str) -> bool {
        plot.traces.iter().any(|other| {
            other.field.conditions.len() > trace.field.conditions.len()
                && other.draws(
                    trace.lead_source(),
                    &trace.field.topic,
                    &trace.field.pointer,
                )
                && (self.line_of(trace, sender))
                    .is_some_and(|it| it.field.conditions == other.field.conditions)
        })
    }

    /// The series that say which value is which, where the names of senders do not.
    pub(super) fn sender_keys(&self) -> Vec<SeriesKey> {
        let mut keys: Vec<SeriesKey> = Vec::new();
        for trace in self.layout.traces() {
            let split = &trace.field.split;
            let senders = || self.lines(trace).map(|(name, _)| name);
            if senders().count() > 1 && senders().any(|it| words_of(it, split).is_none()) {
                keys.extend(split.iter().map(|pointer| key_at(trace, pointer)));
            }
        }
        keys
    }
}

/// Adds a signal like the one of that name, but of one sender. Gives its name.
pub fn narrowed_signal(signals: &mut Signals, name: &String, conditions: &Conditions) -> String {
    let mut copies = signals.subset([name]);
    let sender = values_in_words(conditions);
    let mut narrowed = name.clone();
    for old in Vec::from_iter(copies.signals.keys().cloned()) {
        if let Some(Body::Field(field, _)) = copies.signals.get_mut(&old).map(|it| &mut it.body) {
            if !conditions.keys().all(|it| field.split.contains(it)) {
                continue;
            }
            narrow(field, conditions);
        }
        let new = copies.free_name(&format!("{old} {sender}"));
        copies.rename(&old, &new);
        if old == *name {
            narrowed = new;
        }
    }
    signals
        .import(&copies)
        .remove(&narrowed)
        .unwrap_or(narrowed)
}

fn narrow(field: &mut Field, conditions: &Conditions) {
    field.split.retain(|it| !conditions.contains_key(it));
    field.conditions.extend(conditions.clone());
}

/// A sender's name is its values with spaces between them. There are none if a value is missing or
/// has a space itself.
pub(super) fn words_of<'a>(sender: &'a str, split: &[Pointer]) -> Option<Vec<&'a str>> {
    let words = match split {
        [_] => vec![sender],
        _ => sender.split(' ').collect(),
    };
    (words.len() == split.len() && !sender.is_empty()).then_some(words)
}

/// The values at one of the pointers that tell a trace's senders apart.
fn key_at(trace: &Trace, pointer: &Pointer) -> SeriesKey {
    let field = Field {
        split: trace.field.split.clone(),
        ..Field::new(trace.field.topic.clone(), pointer.clone())
    };
    SeriesKey::field(trace.lead_source().clone(), field)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_of_one_sender_gets_inputs_of_that_sender_once() {
        let field = |text: &str, split: &[&str]| {
            let mut field: Field = text.parse().unwrap();
            field.split = split.iter().map(|it| it.parse().unwrap()).collect();
            Body::Field(Box::new(field), None)
        };
        let bodies = [
            ("oil", field("t:/c", &["/id"])),
            ("air", field("u:/c", &[])),
            ("rise", Body::Formula("oil - air".into())),
        ];
        let mut signals = Signals::default();
        (signals.signals).extend(bodies.map(|(name, body)| (name.to_owned(), body.into())));
        let tank = Conditions::from([("/id".parse().unwrap(), "tank".into())]);
        for _ in 0..2 {
            assert_eq!(
                narrowed_signal(&mut signals, &"rise".into(), &tank),
                "rise_tank"
            );
        }
        assert_eq!(signals.signals.len(), 5);
        assert_eq!(
            signals.signals["rise_tank"].body,
            Body::Formula("oil_tank - air".into())
        );
        assert!(
            matches!(&signals.signals["oil_tank"].body, Body::Field(it, _) if it.conditions == tank)
        );
    }
}
