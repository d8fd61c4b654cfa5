//! The ways in which a payload can say a time.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{FieldError, dates};
use crate::Value;

/// Further from 1970 than this, in seconds, a number is not a time: calendars end there.
pub(crate) const FURTHEST: f64 = 2.5e11;

/// What a number that is a time counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it")]
pub enum TimeUnit {
    #[serde(rename = "s")]
    Seconds,
    #[serde(rename = "ms")]
    Milliseconds,
    #[serde(rename = "us")]
    Microseconds,
    #[serde(rename = "ns")]
    Nanoseconds,
    /// Seconds since local midnight, on the day that is nearest to the arrival.
    #[serde(rename = "day")]
    Day,
    /// The number of a simulation's epoch, which stands for the simulated time at its start.
    #[serde(rename = "epoch")]
    Epochs,
}

impl TimeUnit {
    /// Every one.
    pub const ALL: &[Self] = &[
        Self::Seconds,
        Self::Milliseconds,
        Self::Microseconds,
        Self::Nanoseconds,
        Self::Day,
        Self::Epochs,
    ];

    /// The unit that a key's name gives, as `millis` and `t_us` do.
    pub(super) fn of_key(key: &str) -> Option<Self> {
        let ending = key.rsplit('_').next()?;
        let names = [
            ("s", Self::Seconds),
            ("ms", Self::Milliseconds),
            ("millis", Self::Milliseconds),
            ("us", Self::Microseconds),
            ("micros", Self::Microseconds),
            ("ns", Self::Nanoseconds),
            ("nanos", Self::Nanoseconds),
        ];
        names
            .into_iter()
            .find_map(|(name, unit)| name.eq_ignore_ascii_case(ending).then_some(unit))
    }

    /// The unit in which that number is a date after 1973.
    fn guess(number: f64) -> Self {
        match number {
            _ if number > 1e17 => Self::Nanoseconds,
            _ if number > 1e14 => Self::Microseconds,
            _ if number > 1e11 => Self::Milliseconds,
            _ => Self::Seconds,
        }
    }

    fn symbol_and_count(self) -> (&'static str, i128) {
        match self {
            Self::Seconds => ("s", 1),
            Self::Milliseconds => ("ms", 1_000),
            Self::Microseconds => ("us", 1_000_000),
            Self::Nanoseconds => ("ns", 1_000_000_000),
            Self::Day => ("day", 1),
            Self::Epochs => ("epoch", 1),
        }
    }
}

impl fmt::Display for TimeUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.symbol_and_count().0)
    }
}

impl FromStr for TimeUnit {
    type Err = FieldError;

    fn from_str(text: &str) -> Result<Self, FieldError> {
        let mut units = Self::ALL.iter().copied();
        units
            .find(|unit| unit.symbol_and_count().0 == text)
            .ok_or(FieldError::BadUnit)
    }
}

/// The seconds that a date stands for.
pub(crate) fn seconds_of(date: &Value) -> Option<f64> {
    Some(read(date, None, crate::now())?.0)
}

/// The seconds that a value stands for and, if it is a number, the unit that it was read in. Of
/// several readings it takes the one nearest to `arrived_at`.
pub(super) fn read(
    value: &Value,
    unit: Option<TimeUnit>,
    arrived_at: f64,
) -> Option<(f64, Option<TimeUnit>)> {
    match value {
        Value::Object(_) if let Some(date) = value.get("$date") => {
            let date = date.get("$numberLong").unwrap_or(date);
            // MongoDB's dates count milliseconds, whatever their size.
            let (seconds, _) = read(date, Some(TimeUnit::Milliseconds), arrived_at)?;
            Some((seconds, None))
        }
        Value::Object(_) => Some((pair(value).filter(|it| it.abs() < FURTHEST)?, None)),
        Value::Text(text) | Value::Time(text) => match value.as_number() {
            Some(number) => read(&number, unit, arrived_at),
            None => Some((dates::of_text(text.trim(), arrived_at)?, None)),
        },
        Value::Integer(_) | Value::Float(_) => {
            let counted = count(value, unit)?;
            let calendar = match value {
                Value::Integer(digits) if unit.is_none() => dates::of_digits(*digits, arrived_at),
                _ => None,
            };
            let is_nearer = |date: &f64| (date - arrived_at).abs() < (counted.0 - arrived_at).abs();
            Some(
                calendar
                    .filter(is_nearer)
                    .map_or(counted, |date| (date, None)),
            )
        }
        _ => None,
    }
}

fn count(value: &Value, unit: Option<TimeUnit>) -> Option<(f64, Option<TimeUnit>)> {
    let number = value.as_point()?;
    let unit = unit.unwrap_or(TimeUnit::guess(number));
    let count = unit.symbol_and_count().1;
    let seconds = match value {
        // Nanoseconds are past 2^53, so they are divided before they are rounded.
        Value::Integer(whole) if number.abs() > 9e15 => {
            (whole / count) as f64 + (whole % count) as f64 / count as f64
        }
        _ => number / count as f64,
    };
    (seconds.abs() < FURTHEST).then_some((seconds, Some(unit)))
}

/// Whole seconds and their fraction, as ROS, Protocol Buffers, C and Rust name them.
fn pair(value: &Value) -> Option<f64> {
    const WHOLE: [&str; 6] = [
        "sec",
        "secs",
        "seconds",
        "_seconds",
        "tv_sec",
        "secs_since_epoch",
    ];
    const NANOS: [&str; 8] = [
        "nanosec",
        "nsec",
        "nsecs",
        "nanos",
        "nanoseconds",
        "_nanoseconds",
        "tv_nsec",
        "nanos_since_epoch",
    ];
    const MICROS: [&str; 3] = ["usec", "usecs", "tv_usec"];
    let part = |keys: &[&str]| keys.iter().find_map(|key| value.get(key)?.as_point());
    let fraction = part(&NANOS)
        .map(|it| it / 1e9)
        .or_else(|| Some(part(&MICROS)? / 1e6));
    // Protocol Buffers leave out a zero. Any other key means that this is something else.
    Some(part(&WHOLE)? + fraction.or((value.entries().len() == 1).then_some(0.0))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds(json: &str, unit: Option<TimeUnit>) -> Option<f64> {
        read(
            &crate::wire::parse_json(json.as_bytes()).unwrap(),
            unit,
            1.75e9,
        )
        .map(|(seconds, _)| seconds)
    }

    #[test]
    fn every_spelling_lands_on_one_instant() {
        for json in [
            "1750000000.5",
            "1750000000500",
            "1750000000500000",
            "1750000000500000000",
            r#""1750000000500""#,
            r#""2025-06-15T15:06:40.5Z""#,
            r#""2025-06-15 17:06:40.5+02:00""#,
            r#"{"sec":1750000000,"nanosec":500000000}"#,
            r#"{"seconds":"1750000000","nanos":500000000}"#,
            r#"{"tv_sec":1750000000,"tv_usec":500000}"#,
            r#"{"$date":"2025-06-15T17:06:40.500+0200"}"#,
            r#"{"$date":{"$numberLong":"1750000000500"}}"#,
        ] {
            assert_eq!(seconds(json, None), Some(1_750_000_000.5), "{json}");
        }
    }

    #[test]
    fn a_given_unit_overrules_the_guess_and_nonsense_is_no_time() {
        assert_eq!(
            seconds("481220", Some(TimeUnit::Milliseconds)),
            Some(481.22)
        );
        assert_eq!(seconds(r#"{"$date":500}"#, None), Some(0.5));
        for json in [
            "true",
            "null",
            "NaN",
            "1e300",
            "-1e12",
            r#""noon""#,
            "[1]",
            r#"{"min":3,"sec":4}"#,
        ] {
            assert_eq!(seconds(json, None), None, "{json}");
        }
    }
}
