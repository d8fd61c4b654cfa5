//! When the alarms could not see what they watch. An outage in the night is still told in the morning.

use std::collections::BTreeMap;

use mads_core::broker::State;
use mads_core::signal::{Body, Signals, SourceId};
use mads_core::topic::Subscription;

use crate::gui::features::sources::Sources;
use crate::units;

const MAX_PAST: usize = 10;

#[derive(Default)]
pub struct Coverage {
    /// The topics that the alarms read, with an alarm that reads each.
    needs: BTreeMap<(SourceId, String), String>,
    /// For each cause that holds now: an alarm that it blinds, and since when.
    causes: BTreeMap<String, (String, f64)>,
    /// Those that have ended, as sentences.
    pub past: Vec<String>,
}

impl Coverage {
    pub fn keep(&mut self, signals: &Signals, home: &SourceId) {
        self.needs.clear();
        for (alarm, rule) in &signals.alarms {
            let formulas = rule.when.iter().chain(&rule.until);
            let names = Vec::from_iter(
                formulas
                    .flat_map(|it| Signals::names_in(it))
                    .chain(rule.silent.clone()),
            );
            for definition in signals.subset(&names).signals.into_values() {
                if let Body::Field(field, source) = definition.body {
                    self.needs
                        .entry((
                            source.unwrap_or_else(|| home.clone()),
                            field.topic.to_string(),
                        ))
                        .or_insert_with(|| alarm.clone());
                }
            }
        }
    }

    pub fn sources(&self) -> impl Iterator<Item = &SourceId> {
        self.needs.keys().map(|(id, _)| id)
    }

    pub fn present(&self) -> impl Iterator<Item = String> {
        self.causes
            .iter()
            .map(|(cause, (alarm, _))| format!("Alarms such as {alarm} see nothing: {cause}."))
    }

    /// `state` is that of the window's own broker.
    pub fn refresh(&mut self, sources: &Sources, state: &State) {
        let mut earlier = std::mem::take(&mut self.causes);
        for ((id, topic), alarm) in &self.needs {
            if let Some(cause) =
                cause(id, topic, sources, state).filter(|it| !self.causes.contains_key(it))
            {
                let known = earlier
                    .remove(&cause)
                    .unwrap_or_else(|| (alarm.clone(), sources.now));
                self.causes.insert(cause, known);
            }
        }
        for (cause, (alarm, since)) in earlier {
            let [from, to] =
                [since, sources.now].map(|it| units::local_time(it, "%b %-d %H:%M:%S"));
            self.past
                .drain(..self.past.len().saturating_sub(MAX_PAST - 1));
            self.past.push(format!(
                "Alarms such as {alarm} saw nothing from {from} to {to}: {cause}."
            ));
        }
    }
}

fn cause(id: &SourceId, topic: &str, sources: &Sources, state: &State) -> Option<String> {
    let Some(source) = sources.get(id).filter(|it| it.is_live()) else {
        return Some(format!("no source {id}"));
    };
    let matches =
        |text: &String| Subscription::new(source.syntax(), text).matches(topic.as_bytes());
    if source.is_own() && matches!(state, State::Stopped | State::Failed(_)) {
        Some("no broker running".to_owned())
    } else if source.problem().is_some() || source.has_ended() {
        Some(format!("no working connection to {}", source.name()))
    } else {
        (!source.watched.is_empty() && !source.watched.iter().any(matches))
            .then(|| format!("the topic {topic:?} left out in Sources"))
    }
}
