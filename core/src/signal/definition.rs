//! What a signal's name stands for, and how that is written in a file.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::SourceId;
use crate::Pointer;
use crate::series::{Field, FieldError, TimeUnit, Timing};
use crate::topic::Topic;

/// What a signal's name stands for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Entry", into = "Entry")]
pub struct Definition {
    /// Where its values come from.
    pub body: Body,
    /// Each value is multiplied by this.
    pub scale: f64,
    /// And then this is added.
    pub offset: f64,
    /// Where it is empty, a formula may have the unit of its inputs.
    pub unit: String,
    /// For plots.
    pub color: Option<Rgb>,
}

/// Where a signal's values come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    /// With no source, it is of whichever is being looked at.
    Field(Box<Field>, Option<SourceId>),
    /// As it was typed.
    Formula(String),
}

/// A colour, written as `#rrggbb`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Rgb(pub [u8; 3]);

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Entry {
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

impl Definition {
    /// Whether it gives the same values, whatever its colour.
    pub fn measures_the_same(&self, other: &Self) -> bool {
        (&self.body, self.scale, self.offset, &self.unit)
            == (&other.body, other.scale, other.offset, &other.unit)
    }
}

impl From<Body> for Definition {
    fn from(body: Body) -> Self {
        Self {
            body,
            scale: 1.0,
            offset: 0.0,
            unit: String::new(),
            color: None,
        }
    }
}

impl TryFrom<Entry> for Definition {
    type Error = String;

    fn try_from(mut entry: Entry) -> Result<Self, String> {
        let (scale, offset) = (
            entry.scale.take().unwrap_or(1.0),
            entry.offset.take().unwrap_or(0.0),
        );
        let (unit, color) = (std::mem::take(&mut entry.unit), entry.color.take());
        if !scale.is_finite() || !offset.is_finite() {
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
            scale,
            offset,
            unit,
            color,
        })
    }
}

impl Entry {
    fn into_field(self, text: &str) -> Result<Body, String> {
        let field: Field = text
            .parse()
            .map_err(|error: FieldError| error.to_string())?;
        if self
            .rate
            .is_some_and(|rate| !(rate.is_finite() && rate >= 1e-9))
        {
            return Err("`rate` is a number above 0".to_owned());
        } else if self.time.is_none() && (self.align || self.time_unit.is_some()) {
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
            timing: Timing {
                stamp: self.time,
                unit: self.time_unit,
                rate: self.rate,
                aligned: self.align,
                replaces: self.replaces,
            },
            split: self.split,
            decimal_comma: self.decimal_comma,
            conditions: self.conditions,
            hold: self.hold,
        };
        Ok(Body::Field(Box::new(field), self.source))
    }

    fn of_field(field: Field, source: Option<SourceId>) -> Self {
        let is_written_whole = field
            .to_string()
            .parse()
            .is_ok_and(|it: Field| it.topic == field.topic);
        let has_stamp = field.timing.stamp.is_some();
        Self {
            field: Some(if is_written_whole {
                field.to_string()
            } else {
                format!(":{}", field.pointer)
            }),
            topic: (!is_written_whole).then_some(field.topic),
            source,
            time: field.timing.stamp,
            time_unit: field.timing.unit.filter(|_| has_stamp),
            rate: field.timing.rate,
            align: field.timing.aligned && has_stamp,
            replaces: field.timing.replaces,
            conditions: field.conditions,
            split: field.split,
            decimal_comma: field.decimal_comma,
            hold: field.hold,
            ..Self::default()
        }
    }
}

impl From<Definition> for Entry {
    fn from(
        Definition {
            body,
            scale,
            offset,
            unit,
            color,
        }: Definition,
    ) -> Self {
        let rest = match body {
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
            color,
            ..rest
        }
    }
}

impl TryFrom<String> for Rgb {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let digits = text
            .strip_prefix('#')
            .filter(|it| it.len() == 6 && !it.starts_with('+'));
        let [_, rgb @ ..] = digits
            .and_then(|it| u32::from_str_radix(it, 16).ok())
            .ok_or("a colour is written as #rrggbb")?
            .to_be_bytes();
        Ok(Self(rgb))
    }
}

impl fmt::Display for Rgb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(f, "#{red:02x}{green:02x}{blue:02x}")
    }
}

impl From<Rgb> for String {
    fn from(colour: Rgb) -> Self {
        colour.to_string()
    }
}
