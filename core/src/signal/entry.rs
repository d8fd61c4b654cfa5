//! How a definition is written in a file. The rest of the program knows only [`Definition`].

use std::collections::BTreeMap;
use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::{Body, Definition, Rgb, SourceId};
use crate::Pointer;
use crate::series::{Calibration, Field, FieldError, TimeUnit, Timing};
use crate::topic::Topic;

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Entry {
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    formula: Option<String>,
    /// In place of the field's, for a topic that cannot be written there.
    #[serde(skip_serializing_if = "Option::is_none")]
    topic: Option<Topic>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<SourceId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<Pointer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time_unit: Option<TimeUnit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rate: Option<f64>,
    #[serde(skip_serializing_if = "Not::not")]
    align: bool,
    #[serde(skip_serializing_if = "Not::not")]
    replaces: bool,
    #[serde(rename = "where", skip_serializing_if = "BTreeMap::is_empty")]
    conditions: BTreeMap<Pointer, serde_json::Value>,
    #[serde(deserialize_with = "pointers", skip_serializing_if = "Vec::is_empty")]
    split: Vec<Pointer>,
    #[serde(skip_serializing_if = "Not::not")]
    decimal_comma: bool,
    #[serde(skip_serializing_if = "Not::not")]
    hold: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    scale: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    offset: Option<f64>,
    #[serde(skip_serializing_if = "String::is_empty")]
    unit: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    color: Option<Rgb>,
}

/// One pointer, or a list of them.
fn pointers<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<Pointer>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a pointer, or a list of pointers")]
    enum Pointers {
        One(Pointer),
        List(Vec<Pointer>),
    }
    Ok(match Pointers::deserialize(deserializer)? {
        Pointers::One(pointer) => vec![pointer],
        Pointers::List(pointers) => pointers,
    })
}

impl TryFrom<Entry> for Definition {
    type Error = String;

    fn try_from(mut entry: Entry) -> Result<Self, String> {
        let calibration = Calibration {
            scale: entry.scale.take().unwrap_or(1.0),
            offset: entry.offset.take().unwrap_or(0.0),
            unit: std::mem::take(&mut entry.unit),
        };
        let color = entry.color.take();
        if !calibration.scale.is_finite() || !calibration.offset.is_finite() {
            return Err("`scale` and `offset` are finite numbers".to_owned());
        }
        let body =
            match (entry.field.take(), entry.formula.take()) {
                (Some(field), None) => entry.into_field(&field)?,
                (None, Some(text)) if entry == Entry::default() => Body::Formula(text),
                (None, Some(_)) => return Err(
                    "a formula has the times and senders of its inputs, and takes no keys for them"
                        .to_owned(),
                ),
                _ => return Err("it takes either a `field` or a `formula`".to_owned()),
            };
        Ok(Self {
            body,
            calibration,
            color,
        })
    }
}

impl Entry {
    fn into_field(self, text: &str) -> Result<Body, String> {
        let field: Field = text
            .parse()
            .map_err(|error: FieldError| error.to_string())?;
        let timing = Timing {
            stamp: self.time,
            unit: self.time_unit,
            rate: self.rate,
            aligned: self.align,
            replaces: self.replaces,
        };
        let effective = timing.effective();
        if effective.rate != timing.rate {
            return Err("`rate` is a number above 0".to_owned());
        } else if effective != timing {
            return Err("`align` and `time_unit` need a `time`".to_owned());
        } else if self
            .conditions
            .values()
            .any(|it| !(it.is_string() || it.is_number() || it.is_boolean()))
        {
            return Err("`where` compares with a text, a number, true or false".to_owned());
        }
        let field = Field {
            topic: self.topic.unwrap_or(field.topic),
            pointer: field.pointer,
            timing,
            split: self.split,
            decimal_comma: self.decimal_comma,
            conditions: self.conditions,
            hold: self.hold,
            inner: Vec::new(),
        };
        Ok(Body::Field(Box::new(field), self.source))
    }

    fn of_field(field: Field, source: Option<SourceId>) -> Self {
        let is_written_whole = field
            .to_string()
            .parse()
            .is_ok_and(|it: Field| it.topic == field.topic);
        let timing = field.timing.effective();
        Self {
            field: Some(if is_written_whole {
                field.to_string()
            } else {
                format!(":{}", field.pointer)
            }),
            topic: (!is_written_whole).then_some(field.topic),
            source,
            time: timing.stamp,
            time_unit: timing.unit,
            rate: timing.rate,
            align: timing.aligned,
            replaces: timing.replaces,
            conditions: field.conditions,
            split: field.split,
            decimal_comma: field.decimal_comma,
            hold: field.hold,
            ..Self::default()
        }
    }
}

impl From<Definition> for Entry {
    fn from(definition: Definition) -> Self {
        let Calibration {
            scale,
            offset,
            unit,
        } = definition.calibration;
        let rest = match definition.body {
            Body::Field(field, source) => Self::of_field(*field, source),
            Body::Formula(text) => Self {
                formula: Some(text),
                ..Self::default()
            },
        };
        Self {
            scale: (scale != 1.0).then_some(scale),
            offset: (offset != 0.0).then_some(offset),
            unit,
            color: definition.color,
            ..rest
        }
    }
}
