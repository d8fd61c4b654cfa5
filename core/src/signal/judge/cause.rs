//! Finds the input for which an alarm's condition has no value.

use std::collections::HashMap;

use crate::series::Span;
use crate::signal::evaluator::{Latest, Output, Stream};
use crate::signal::{Body, Outputs, SeriesKey, Signals, SourceId, name_with_sender};

/// The names that a file gives to fields.
#[derive(Default)]
pub(super) struct Names(HashMap<SeriesKey, String>);

impl Names {
    pub(super) fn of(signals: &Signals, home: &SourceId) -> Self {
        let mut names = HashMap::new();
        for (name, definition) in signals.signals.iter().rev() {
            if let Body::Field(field, source) = &definition.body {
                let source = source.as_ref().unwrap_or(home).clone();
                names.insert(SeriesKey::field(source, (**field).clone()), name.clone());
            }
        }
        Self(names)
    }

    /// Why a series, which is made from those fields, has no value for that sender.
    pub(super) fn cause(
        &self,
        key: &SeriesKey,
        fields: &[SeriesKey],
        sender: &str,
        outputs: Outputs<'_>,
    ) -> String {
        let faults = fields
            .iter()
            .filter_map(|field| Some((fault_of(outputs.get(field)?, sender)?, field)));
        let Some((fault, field)) = faults.min_by_key(|(fault, _)| *fault) else {
            let trouble = outputs.get(key).and_then(|it| it.notes.trouble.as_deref());
            return match trouble {
                Some(trouble) => format!(
                    "its formula has no value. {}",
                    trouble.trim_end_matches('.')
                ),
                None => "its formula has no value".to_owned(),
            };
        };
        let mut name = match self.0.get(field) {
            Some(name) => name.clone(),
            None => field.first_field().1.to_string(),
        };
        if !field.first_field().1.split.is_empty() {
            name = name_with_sender(&name, sender);
        }
        match fault {
            Fault::Unheard => match outputs.get(field).map(|it| &it.notes) {
                Some(notes) if notes.unstamped > 0 => format!("{name} comes with no time"),
                Some(notes) if notes.unreadable > 0 => {
                    format!("the messages of {name} cannot be read")
                }
                _ => format!("{name} has had no value at {}", field.first_field().1),
            },
            Fault::Stale => format!("{name} has stopped coming"),
            Fault::NoNumber => format!("{name} comes with no number"),
            Fault::Interrupted => format!("samples of {name} are missing"),
            Fault::Text => format!("{name} is a text"),
        }
    }
}

/// The surest cause first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    Unheard,
    Stale,
    NoNumber,
    Interrupted,
    Text,
}

fn fault_of(output: &Output, sender: &str) -> Option<Fault> {
    let only = || match sender {
        "" => output.streams.values().next(),
        _ => output.streams.get(""),
    };
    let stream: Option<&Stream> = output.streams.get(sender).or_else(only);
    let Some((stream, last)) = stream.and_then(|it| Some((it, it.last_sample()?))) else {
        return Some(Fault::Unheard);
    };
    let column = &stream.column;
    let follows_silence = |earlier: &Latest| {
        let first = column.spans().find(|(span, _)| span.is_in_order());
        first.is_some_and(|(span, rows)| column.times[rows.start] + span.offset > earlier.expiry())
    };
    if stream.is_stale() || stream.latest.as_ref().is_some_and(follows_silence) {
        Some(Fault::Stale)
    } else if !last.number.is_finite() || column.values.numbers.iter().any(|it| !it.is_finite()) {
        let is_text = last
            .detail
            .as_ref()
            .is_some_and(|it| it.as_state().is_some());
        Some(if is_text {
            Fault::Text
        } else {
            Fault::NoNumber
        })
    } else if last.span.follows_gap() || column.spans.iter().any(Span::follows_gap) {
        Some(Fault::Interrupted)
    } else {
        None
    }
}
