//! What a click or a drag on a part of a payload asks to have plotted.

use mads_core::series::{Example, Field, MAX_SUGGESTED_LINES, Sample, Suggestion};
use mads_core::store::{Inspected, SourceId};
use mads_core::text::excerpt;
use mads_core::topic::Topic;
use mads_core::{Pointer, Value};

use super::View;
use super::trace::Trace;

/// Traces, and the view that a new plot of them gets.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub view: View,
    pub traces: Vec<Trace>,
}

impl From<Trace> for Choice {
    fn from(trace: Trace) -> Self {
        Self {
            view: View::TIME,
            traces: vec![trace],
        }
    }
}

impl Choice {
    pub fn of_fields(source: &SourceId, fields: Vec<Field>) -> Self {
        let trace = |field: Field| Trace::of_field(source.clone(), field);
        Self {
            view: View::TIME,
            traces: fields.into_iter().map(trace).collect(),
        }
    }

    /// The likeliest way to plot that place in a message, or why there is none.
    pub fn suggested(
        source: &SourceId,
        inspected: &Inspected,
        place: &Pointer,
    ) -> Result<Self, String> {
        let topic = Topic::from(inspected.message.topic());
        let Ok(payload) = &inspected.decoded.payload else {
            return Err(format!(
                "The messages on {topic:?} cannot be read, so there is nothing to plot."
            ));
        };
        match Example::new(&topic, payload, inspected.previous.as_ref())
            .arrived_at(inspected.message.received_at())
            .suggest(place)
        {
            Suggestion::Lines(fields) if fields.is_empty() => {
                Err("There are no numbers in that. Click a text to plot it as a state.".to_owned())
            }
            Suggestion::Lines(fields) => Ok(Self::of_fields(source, fields).styled_for(payload)),
            Suggestion::Grid(field) => {
                Ok(Self::of_fields(source, vec![field]).viewed_as(View::HEAT_MAP))
            }
            _ => Err(format!(
                "That has more than {MAX_SUGGESTED_LINES} numbers. Search the message, and pick \
                 some."
            )),
        }
    }

    pub fn viewed_as(self, view: View) -> Self {
        Self { view, ..self }
    }

    /// Switches and pins are drawn as steps, since they may be sent only when they change. So are a
    /// simulation's results, which hold for an epoch.
    fn styled_for(mut self, payload: &Value) -> Self {
        for Trace {
            field,
            calibration,
            style,
            ..
        } in &mut self.traces
        {
            let is_switch = |sample: &Sample<'_>| {
                matches!(sample.value, Value::Bool(_) | Value::Integer(0 | 1))
            };
            style.is_stepped = field.timing.replaces;
            style.may_be_switch = field.samples(payload, 0.0).iter().all(is_switch);
            calibration.unit = unit_of(&field.pointer, payload).unwrap_or_default();
        }
        self
    }
}

/// The `UnitOfMeasure` of the SimCES quantity block that holds the value.
fn unit_of(place: &Pointer, payload: &Value) -> Option<String> {
    let mut above = std::iter::successors(place.parent(), Pointer::parent).take(2);
    Some(
        match above.find_map(|block| block.find(payload)?.get("UnitOfMeasure")?.as_str())? {
            "Cel" => "°C".to_owned(),
            ucum => excerpt(&ucum.replace("V.A{r}", "var").replace('.', "·"), 16),
        },
    )
}
