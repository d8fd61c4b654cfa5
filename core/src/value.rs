//! The tree that a payload or a settings file holds.

use std::collections::HashMap;
use std::fmt;

use serde::{Serialize, Serializer};

/// Anything that JSON, MsgPack or TOML can say. Unlike a JSON value it keeps NaN, bytes, and
/// every 64-bit integer.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// `null` or `nil`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A whole number, exactly as sent.
    Integer(i128),
    /// Any other number, NaN and the infinities included.
    Float(f64),
    /// A string.
    Text(String),
    /// A string that holds an object or an array in JSON, with that value.
    JsonText(Box<(String, Value)>),
    /// A MsgPack timestamp or a TOML date, in ISO 8601.
    Time(String),
    /// MsgPack's binary type.
    Bytes(Vec<u8>),
    /// A list.
    Array(Vec<Value>),
    /// Keys and values, in the order in which they were written.
    Object(Vec<(String, Value)>),
}

impl Value {
    /// An object with these entries.
    pub fn object<'a>(entries: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        let owned = entries.into_iter().map(|(k, v)| (k.to_owned(), v));
        Self::Object(owned.collect())
    }

    /// The value under a key of an object. Of repeated keys the last counts, as for agents.
    #[inline]
    pub fn get(&self, key: &str) -> Option<&Value> {
        let mut entries = self.entries().iter().rev();
        // Keys of one length mostly differ at their ends, which spares a call to compare them.
        let last = key.as_bytes().last();
        let is_key = |other: &str| other.as_bytes().last() == last && other == key;
        entries.find(|(k, _)| is_key(k)).map(|(_, value)| value)
    }

    /// The value under one step of a pointer: a key, or an index as RFC 6901 writes it.
    #[inline]
    pub fn child(&self, step: &str) -> Option<&Value> {
        match self.opened() {
            Self::Array(items) => items.get(array_index(step)?),
            _ => self.get(step),
        }
    }

    /// What a string of JSON holds, or else the value itself.
    pub fn opened(&self) -> &Value {
        match self {
            Self::JsonText(both) => &both.1,
            _ => self,
        }
    }

    /// The entries of an object; none for anything else.
    pub fn entries(&self) -> &[(String, Value)] {
        match self.opened() {
            Self::Object(entries) => entries,
            _ => &[],
        }
    }

    /// Whether both say the same. Unlike with `==`, NaN is the same as NaN, and neither the order
    /// of keys nor the spelling of JSON in a string counts.
    pub fn is_same_as(&self, other: &Self) -> bool {
        match (self.opened(), other.opened()) {
            (Self::Float(a), Self::Float(b)) => {
                a.total_cmp(b).is_eq() || (a.is_nan() && b.is_nan())
            }
            (Self::Array(a), Self::Array(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_same_as(b))
            }
            (a @ Self::Object(_), b @ Self::Object(_)) => {
                let ours = a.by_key();
                let theirs = b.by_key();
                let has_same = |(key, value): (&&str, &&Self)| {
                    theirs.get(key).is_some_and(|it| it.is_same_as(value))
                };
                ours.len() == theirs.len() && ours.iter().all(has_same)
            }
            (a, b) => a == b,
        }
    }

    /// The entries of an object, to look up many. Of repeated keys the last counts.
    pub fn by_key(&self) -> HashMap<&str, &Value> {
        let entries = self.entries().iter();
        entries.map(|(key, value)| (key.as_str(), value)).collect()
    }

    /// The text of a string.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::JsonText(both) => Some(&both.0),
            _ => None,
        }
    }

    /// The value of a boolean.
    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Self::Bool(value) => Some(*value),
            _ => None,
        }
    }

    /// The value of a whole number that fits.
    pub fn as_i64(&self) -> Option<i64> {
        match self {
            Self::Integer(value) => i64::try_from(*value).ok(),
            _ => None,
        }
    }

    /// One string or a list of strings, which MADS treats alike.
    pub fn as_strings(&self) -> Option<Vec<&str>> {
        match self {
            Self::Text(text) => Some(vec![text]),
            Self::Array(items) => items.iter().map(Self::as_str).collect(),
            _ => None,
        }
    }

    /// The point that this gives on a plot: a finite number, a boolean, or text that holds one.
    #[inline(always)]
    pub fn as_point(&self) -> Option<f64> {
        let number: f64 = match self {
            Self::Bool(value) => f64::from(u8::from(*value)),
            Self::Integer(value) => *value as f64,
            Self::Float(value) => *value,
            Self::Text(text) => number_in(text)?,
            _ => return None,
        };
        number.is_finite().then_some(number)
    }

    /// That same point with every digit, as an integer or a float.
    #[inline]
    pub(crate) fn as_number(&self) -> Option<Self> {
        let point = self.as_point()?;
        Some(match self {
            Self::Bool(value) => Self::Integer((*value).into()),
            Self::Integer(value) => Self::Integer(*value),
            Self::Text(text) => text
                .trim()
                .parse()
                .map_or(Self::Float(point), Self::Integer),
            _ => Self::Float(point),
        })
    }

    /// The number in a string such as `18,5`.
    pub fn as_comma_number(&self) -> Option<f64> {
        let (whole, fraction) = self.as_str()?.trim().split_once(',')?;
        let number: f64 = format!("{whole}.{fraction}").parse().ok()?;
        number.is_finite().then_some(number)
    }

    /// About the memory that it takes.
    pub(crate) fn footprint(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Text(text) | Self::Time(text) => text.len(),
                Self::Bytes(bytes) => bytes.len(),
                Self::JsonText(both) => both.0.len() + both.1.footprint(),
                Self::Array(items) => items.iter().map(Self::footprint).sum(),
                Self::Object(entries) => entries
                    .iter()
                    .map(|(key, value)| size_of::<String>() + key.len() + value.footprint())
                    .sum(),
                _ => 0,
            }
    }

    /// Text that is not a number, which a plot shows as a state.
    pub(crate) fn as_state(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Time(text) if self.as_point().is_none() => Some(text),
            Self::JsonText(both) => Some(&both.0),
            _ => None,
        }
    }

    /// A whole number that a float cannot tell from its neighbours, such as a serial number.
    pub(crate) fn as_long_integer(&self) -> Option<i128> {
        match self.as_number()? {
            Self::Integer(whole) if whole.unsigned_abs() >> f64::MANTISSA_DIGITS > 0 => Some(whole),
            _ => None,
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Float(number)
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => out.serialize_unit(),
            Self::Bool(value) => out.serialize_bool(*value),
            Self::Integer(value) => match (i64::try_from(*value), u64::try_from(*value)) {
                (Ok(signed), _) => out.serialize_i64(signed),
                (_, Ok(unsigned)) => out.serialize_u64(unsigned),
                _ => out.serialize_f64(*value as f64),
            },
            Self::Float(value) => out.serialize_f64(*value),
            Self::Text(text) | Self::Time(text) => out.serialize_str(text),
            Self::JsonText(both) => out.serialize_str(&both.0),
            Self::Bytes(bytes) => out.serialize_bytes(bytes),
            Self::Array(items) => out.collect_seq(items),
            Self::Object(entries) => out.collect_map(entries.iter().map(|(k, v)| (k, v))),
        }
    }
}

/// Compact JSON, in which NaN and the infinities are `null`.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

fn number_in(text: &str) -> Option<f64> {
    text.trim().parse().ok()
}

/// The index that a step of a pointer is, as RFC 6901 writes it.
#[inline]
pub(crate) fn array_index(step: &str) -> Option<usize> {
    match step.as_bytes() {
        [digit @ b'0'..=b'9'] => Some(usize::from(digit - b'0')),
        [b'1'..=b'9', ..] => step.parse().ok(),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_finite_numbers_give_points() {
        let points = [
            (Value::Bool(true), Some(1.0)),
            (Value::Integer(-3), Some(-3.0)),
            ("181.5".into(), Some(181.5)),
            ("NaN".into(), None),
            ("off".into(), None),
            (f64::INFINITY.into(), None),
            (Value::Null, None),
        ];
        for (value, point) in points {
            assert_eq!(value.as_point(), point, "{value:?}");
        }
    }
}
