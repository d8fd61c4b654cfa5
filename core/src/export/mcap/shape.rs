//! The shape of a payload, and its JSON Schema.
//!
//! Foxglove refuses a whole channel for one property that is null, has several types, or is an
//! array of arrays. So a schema does not list such a property, which allows it all the same.

use std::collections::BTreeMap;

use serde_json::json;

use crate::Value;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Shape {
    Boolean,
    Number,
    Text,
    /// Its items are neither arrays nor unlisted.
    Array(Box<Shape>),
    Object(BTreeMap<String, Shape>),
    /// It fits any array.
    EmptyArray,
    /// What no schema lists.
    Other,
}

impl Shape {
    /// Of a value as it is written in JSON.
    pub(super) fn of(value: &Value) -> Self {
        match value {
            Value::Bool(_) => Self::Boolean,
            Value::Integer(_) => Self::Number,
            Value::Float(number) if number.is_finite() => Self::Number,
            Value::Null | Value::Float(_) => Self::Other,
            Value::Text(_) | Value::JsonText(_) | Value::Time(_) => Self::Text,
            Value::Bytes(_) => Self::array_of(Self::Number),
            Value::Array(items) => {
                let item = items.iter().map(Self::of).reduce(Self::union);
                item.map_or(Self::EmptyArray, Self::array_of)
            }
            Value::Object(entries) => {
                let properties = entries.iter().map(|(key, it)| (key.clone(), Self::of(it)));
                Self::Object(properties.collect())
            }
        }
    }

    /// A quick test that a value has just this shape. It may miss one that has.
    pub(super) fn is_of(&self, value: &Value) -> bool {
        match (self, value) {
            (Self::Object(properties), Value::Object(entries)) => {
                let has = |(key, value): &(String, Value)| {
                    properties.get(key).is_some_and(|it| it.is_of(value))
                };
                properties.len() == entries.len() && entries.iter().all(has)
            }
            (Self::Array(item), Value::Array(items)) => {
                !items.is_empty() && items.iter().all(|it| item.is_of(it))
            }
            _ => *self == Self::of(value),
        }
    }

    pub(super) fn is_object(&self) -> bool {
        matches!(self, Self::Object(_))
    }

    /// Whether its schema is true of the other, and lists all that the other's would.
    pub(super) fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Object(own), Self::Object(others)) => others
                .iter()
                .all(|(key, it)| own.get(key).unwrap_or(&Self::Other).covers(it)),
            (Self::Array(own), Self::Array(item)) => own.covers(item),
            (Self::Array(_), Self::EmptyArray) => true,
            _ => self == other || !(self.is_listed() || other.is_listed()),
        }
    }

    /// Takes over the properties that only an earlier shape has, so that one schema serves
    /// payloads with optional keys.
    pub(super) fn inherit(&mut self, earlier: &Self) {
        match (self, earlier) {
            (Self::Object(own), Self::Object(earlier)) => {
                for (key, shape) in earlier {
                    own.entry(key.clone())
                        .and_modify(|it| it.inherit(shape))
                        .or_insert_with(|| shape.clone());
                }
            }
            (Self::Array(own), Self::Array(earlier)) => own.inherit(earlier),
            (own @ Self::EmptyArray, Self::Array(_)) => *own = earlier.clone(),
            _ => {}
        }
    }

    pub(super) fn schema(&self) -> serde_json::Value {
        match self {
            Self::Boolean => json!({"type": "boolean"}),
            Self::Number => json!({"type": "number"}),
            Self::Text => json!({"type": "string"}),
            Self::Array(item) => json!({"type": "array", "items": item.schema()}),
            Self::Object(properties) => {
                let listed = properties.iter().filter(|(_, it)| it.is_listed());
                let listed = listed.map(|(key, it)| (key.clone(), it.schema()));
                json!({"type": "object", "properties": serde_json::Map::from_iter(listed)})
            }
            Self::EmptyArray | Self::Other => json!({}),
        }
    }

    fn is_listed(&self) -> bool {
        !matches!(self, Self::EmptyArray | Self::Other)
    }

    fn array_of(item: Self) -> Self {
        match item {
            Self::Array(_) | Self::EmptyArray | Self::Other => Self::Other,
            item => Self::Array(Box::new(item)),
        }
    }

    /// The shape that is true of both.
    fn union(self, other: Self) -> Self {
        match (self, other) {
            (Self::Object(mut all), Self::Object(others)) => {
                for (key, shape) in others {
                    let both = match all.remove(&key) {
                        Some(known) => known.union(shape),
                        None => shape,
                    };
                    all.insert(key, both);
                }
                Self::Object(all)
            }
            (Self::Array(one), Self::Array(other)) => Self::array_of(one.union(*other)),
            (array @ Self::Array(_), Self::EmptyArray)
            | (Self::EmptyArray, array @ Self::Array(_)) => array,
            (one, other) if one == other => one,
            _ => Self::Other,
        }
    }
}
