//! The ways in which a payload can say a time.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{FieldError, dates};
use crate::Value;

/// Further from 1970 than this, in seconds, a number is not a time: calendars end there.
pub(crate) const FURTHEST: f64 = 2.5e11;

/// Whole numbers in this range of seconds are dates. Others may count anything.
const LIKELY_DATES: std::ops::Range<f64> = 1e9..4e9;

/// A time that a payload gives, on its sender's clock.
#[derive(Clone, Copy, Debug)]
pub struct Stamp {
    /// Since 1970, or since the sender's clock began.
    pub seconds: f64,
    /// What `seconds` is rounded by, which near today's date is up to 120 ns.
    residual: f32,
    /// It is a small whole number, and nothing has said that it counts seconds.
    pub(super) has_unknown_unit: bool,
}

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

impl Stamp {
    pub(super) fn at(seconds: f64) -> Self {
        Self::of_parts(seconds, 0.0)
    }

    /// Of a value and, if that is a number, with the unit that it was read in.
    #[inline(always)]
    pub(super) fn read(
        value: &Value,
        unit: Option<TimeUnit>,
        arrived_at: f64,
    ) -> Option<(Self, Option<TimeUnit>)> {
        match value {
            Value::Float(_) => count(value, unit).map(|(seconds, unit)| (Self::at(seconds), unit)),
            _ => Self::read_with_all_digits(value, unit, arrived_at),
        }
    }

    fn read_with_all_digits(
        value: &Value,
        unit: Option<TimeUnit>,
        arrived_at: f64,
    ) -> Option<(Self, Option<TimeUnit>)> {
        let (seconds, read_in) = read(value, unit, arrived_at)?;
        let mut stamp = Self::at(seconds);
        match (value, read_in) {
            (Value::Integer(whole), Some(read_in)) if let Ok(whole) = i64::try_from(*whole) => {
                let count = read_in.symbol_and_count().1;
                if seconds.abs() > 1e6 && count > 1 {
                    let fraction = (whole % count) as f64 / count as f64;
                    stamp = Self::of_parts((whole / count) as f64, fraction);
                }
                stamp.has_unknown_unit = unit.is_none()
                    && read_in == TimeUnit::Seconds
                    && !LIKELY_DATES.contains(&seconds);
            }
            (Value::Object(_), _) if let Some([whole, fraction]) = pair(value) => {
                stamp = Self::of_parts(whole, fraction);
            }
            _ => {}
        }
        Some((stamp, read_in))
    }

    /// For seconds since midnight.
    pub(super) fn on_day(self, day: &dates::Day) -> Self {
        let whole = self.seconds.floor();
        Self::of_parts(day.instant(whole), self.seconds - whole)
    }

    /// The seconds after an earlier one, to the nanosecond.
    #[inline]
    pub(super) fn since(self, earlier: Self) -> f64 {
        (self.seconds - earlier.seconds) + f64::from(self.residual - earlier.residual)
    }

    fn of_parts(whole: f64, fraction: f64) -> Self {
        let seconds = whole + fraction;
        Self {
            seconds,
            residual: ((whole - seconds) + fraction) as f32,
            has_unknown_unit: false,
        }
    }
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

    /// The unit that a key's last word gives, as in `millis`, `t_us`, `timeMs` and `TimeUS`.
    pub(super) fn of_key(key: &str) -> Option<Self> {
        let word = last_word(key).to_ascii_lowercase();
        let joined = word.strip_prefix("timestamp").or(word.strip_prefix("time"));
        // `times` and `timestamps` are plurals.
        Some(
            match joined.filter(|unit| unit.len() > 1).unwrap_or(&word) {
                "s" | "sec" | "secs" | "seconds" => Self::Seconds,
                "ms" | "msec" | "msecs" | "milli" | "millis" | "milliseconds" => Self::Milliseconds,
                "us" | "µs" | "usec" | "usecs" | "micro" | "micros" | "microseconds" => {
                    Self::Microseconds
                }
                "ns" | "nsec" | "nsecs" | "nano" | "nanos" | "nanoseconds" => Self::Nanoseconds,
                _ => return None,
            },
        )
    }

    pub(super) fn per_second(self) -> f64 {
        self.symbol_and_count().1 as f64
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

    fn symbol_and_count(self) -> (&'static str, i64) {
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

/// The seconds that a value stands for, in the unit that its key names if it is a number. Of
/// several readings it takes the one nearest to `near`.
pub(crate) fn seconds_under_key(value: &Value, key: &str, near: f64) -> Option<f64> {
    Some(read(value, TimeUnit::of_key(key), near)?.0)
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
        Value::Object(_) => {
            let [whole, fraction] = pair(value)?;
            (whole.abs() < FURTHEST).then_some((whole + fraction, None))
        }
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

#[inline(always)]
fn count(value: &Value, unit: Option<TimeUnit>) -> Option<(f64, Option<TimeUnit>)> {
    let number = value.as_point()?;
    let unit = unit.unwrap_or(TimeUnit::guess(number));
    let seconds = match value {
        // Nanoseconds are past 2^53, so they are divided before they are rounded.
        Value::Integer(whole) if number.abs() > 9e15 => {
            let count = i128::from(unit.symbol_and_count().1);
            (whole / count) as f64 + (whole % count) as f64 / count as f64
        }
        // A division is slow, even by one.
        _ if unit == TimeUnit::Seconds => number,
        _ => number / unit.per_second(),
    };
    (seconds.abs() < FURTHEST).then_some((seconds, Some(unit)))
}

/// Whole seconds and their fraction, as ROS, Protocol Buffers, C and Rust name them.
fn pair(value: &Value) -> Option<[f64; 2]> {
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
    let fraction = fraction.or((value.entries().len() == 1).then_some(0.0));
    Some([part(&WHOLE)?, fraction?])
}

/// Words end at a sign, and before a capital that follows a small letter.
fn last_word(key: &str) -> &str {
    let key = key.trim_end_matches([')', ']']);
    let word = key
        .rsplit(|it: char| !it.is_alphabetic())
        .next()
        .unwrap_or(key);
    let begins_word = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    let start = word.as_bytes().windows(2).rposition(begins_word);
    &word[start.map_or(0, |before| before + 1)..]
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
    fn a_keys_last_word_gives_its_unit_in_any_spelling() {
        let keys =
            "timeMs TimeUS time_usec t-ns TIME_MS timems time(s) millis times ts status items";
        let units = keys
            .split(' ')
            .map(|key| TimeUnit::of_key(key).map_or("?".into(), |it| it.to_string()));
        assert_eq!(
            Vec::from_iter(units).join(" "),
            "ms us us ns ms ms s ms ? ? ? ?"
        );
    }

    #[test]
    fn a_step_between_stamps_keeps_its_nanoseconds() {
        let stamp = |json: &str| {
            let value = crate::wire::parse_json(json.as_bytes()).unwrap();
            Stamp::read(&value, None, 1.75e9).unwrap().0
        };
        let step =
            stamp("1750000000500000107").since(stamp(r#"{"sec":1750000000,"nsec":500000000}"#));
        assert!((step - 107e-9).abs() < 1e-12, "{step}");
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
