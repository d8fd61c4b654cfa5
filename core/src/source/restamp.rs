//! Moves a message's `timestamp` and `timecode` to the present, and keeps their spelling.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{Timestamp, Zoned};

use crate::series::seconds_of;
use crate::wire::{self, Message};
use crate::{Value, clock};

/// A number of seconds below this is a device's uptime, and no date.
const EARLIEST_DATE: f64 = 1e8;
/// The length of `2026-03-30T19:49:53`.
const CIVIL_BYTES: usize = 19;

/// There is none if the message has no such stamp, or cannot be read.
pub(super) fn restamp(message: &Message, now: &Zoned, timecode_fps: u32) -> Option<Message> {
    wire::replace_values(message, &["timestamp", "timecode"], |key, old| match old {
        _ if key == "timestamp" => timestamp(old, now),
        Value::Float(_) | Value::Integer(_) => Some(clock::timecode(now, timecode_fps).into()),
        _ => None,
    })
}

fn timestamp(old: &Value, now: &Zoned) -> Option<Value> {
    let instant = now.timestamp();
    match old {
        Value::Object(entries) => {
            let moved = entries.iter().map(|(key, value)| {
                let new = part(key, value, now).unwrap_or_else(|| value.clone());
                (key.clone(), new)
            });
            let is_date = old.get("$date").is_some() || seconds_of(old)? >= EARLIEST_DATE;
            is_date.then(|| Value::Object(moved.collect()))
        }
        Value::Time(_) => Some(Value::Time(instant.to_string())),
        Value::Text(text) => Some(Value::Text(match old.as_number() {
            Some(number) => timestamp(&number, now)?.to_string(),
            None => date_text(text, now)?,
        })),
        Value::Integer(_) | Value::Float(_) => number(old, now),
        _ => None,
    }
}

/// One entry of a time that is an object: MongoDB's, or whole seconds and their fraction.
fn part(key: &str, old: &Value, now: &Zoned) -> Option<Value> {
    let instant = now.timestamp();
    let count = match key {
        "$date" if let Some(long) = old.get("$numberLong") => {
            return Some(Value::object([("$numberLong", part(key, long, now)?)]));
        }
        "$date" if old.as_point().is_none() => return timestamp(old, now),
        "$date" => instant.as_millisecond(),
        _ if key.contains("nano") || key.contains("nsec") => instant.subsec_nanosecond().into(),
        _ if key.contains("usec") => instant.subsec_microsecond().into(),
        _ if key.contains("sec") => instant.as_second(),
        _ => return None,
    };
    Some(match old {
        Value::Text(_) => Value::Text(count.to_string()),
        _ => Value::Integer(count.into()),
    })
}

/// A count since 1970 in the old one's unit, or calendar digits.
fn number(old: &Value, now: &Zoned) -> Option<Value> {
    let seconds = seconds_of(old).filter(|it| *it >= EARLIEST_DATE)?;
    let count = old.as_point()?;
    let is_unit = |per_second: &i128| (count / seconds / *per_second as f64 - 1.0).abs() < 1e-6;
    let units = [1, 1_000, 1_000_000, 1_000_000_000];
    let nanos = now.timestamp().as_nanosecond();
    Some(match (units.into_iter().find(is_unit), old) {
        (Some(per_second), Value::Integer(_)) => Value::Integer(nanos * per_second / 1_000_000_000),
        (Some(per_second), _) => Value::Float((nanos / 1000 * per_second) as f64 / 1e6),
        (None, _) => {
            let digits = now.strftime("%Y%m%d%H%M%S%3f").to_string();
            Value::Integer(digits.get(..old.to_string().len())?.parse().ok()?)
        }
    })
}

/// ISO 8601 with the old one's separator, digits and zone.
fn date_text(old: &str, now: &Zoned) -> Option<String> {
    let (civil, rest) = old.split_at_checked(CIVIL_BYTES)?;
    let separator = civil.get(10..11)?;
    let civil: DateTime = civil.parse().ok()?;
    let fraction = rest.strip_prefix('.').unwrap_or_default();
    let digits = fraction.bytes().take_while(u8::is_ascii_digit).count();
    let zone = if digits > 0 {
        &fraction[digits..]
    } else {
        rest
    };
    let offset = if zone.is_empty() {
        now.offset()
    } else {
        let in_utc: Timestamp = Offset::UTC.to_timestamp(civil).ok()?;
        let ahead = in_utc.as_second() as f64 - seconds_of(&old.into())?;
        Offset::from_seconds((ahead / 60.0).round() as i32 * 60).ok()?
    };
    let present = offset.to_datetime(now.timestamp());
    let mut text = format!(
        "{}{separator}{}",
        present.date(),
        present.strftime("%H:%M:%S")
    );
    if digits > 0 {
        let nanos = format!("{:09}", present.subsec_nanosecond());
        text += &format!(".{nanos:0<digits$.digits$}");
    }
    Some(text + zone)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::{Compression, Format, header};

    fn restamped(frames: &[&[u8]]) -> Vec<Vec<u8>> {
        let now = "2026-05-04T14:03:07.079123+02:00[+02:00]".parse().unwrap();
        let message = Message::new(0.0, frames);
        let message = restamp(&message, &now, 25).unwrap_or(message);
        message.frames().map(Vec::from).collect()
    }

    #[test]
    fn each_spelling_of_a_time_stays() {
        for (old, new) in [
            (
                r#"{"$date":"2020-01-01T00:00:00.000+0100"}"#,
                r#"{"$date":"2026-05-04T13:03:07.079+0100"}"#,
            ),
            (
                r#"{"$date":"2020-01-01T00:00:00Z"}"#,
                r#"{"$date":"2026-05-04T12:03:07Z"}"#,
            ),
            (r#"{"$date":0}"#, r#"{"$date":1777896187079}"#),
            (
                r#"{"$date":{"$numberLong":"1577836800000"}}"#,
                r#"{"$date":{"$numberLong":"1777896187079"}}"#,
            ),
            (
                r#""2020-01-01 00:00:00.999999-03:30""#,
                r#""2026-05-04 08:33:07.079123-03:30""#,
            ),
            (r#""2020-01-01T00:00:00.5""#, r#""2026-05-04T14:03:07.0""#),
            ("1577836800", "1777896187"),
            ("1577836800.25", "1777896187.079123"),
            ("1577836800000", "1777896187079"),
            (r#""1577836800000000""#, r#""1777896187079123""#),
            ("1577836800000000000", "1777896187079123000"),
            ("20200101000000", "20260504140307"),
            (
                r#"{"sec":1577836800,"nanosec":5}"#,
                r#"{"sec":1777896187,"nanosec":79123000}"#,
            ),
            ("48122", "48122"),
            (r#""noon""#, r#""noon""#),
        ] {
            let json = |stamp, code| {
                format!(r#"{{"v": NaN,"timestamp":{stamp},"timecode":{code},"n":1.50}}"#)
            };
            let frames = restamped(&[b"t", json(old, "7").as_bytes()]);
            assert_eq!(String::from_utf8_lossy(&frames[1]), json(new, "50587.04"));
        }
    }

    #[test]
    fn each_form_of_a_message_stays() {
        let old = br#"{"timestamp":1577836800}"#;
        let new = br#"{"timestamp":1777896187}"#;
        let snappy = |json: &[u8]| snap::raw::Encoder::new().compress_vec(json).unwrap();
        assert_eq!(restamped(&[b"t", &snappy(old)])[1], snappy(new));
        assert_eq!(
            restamped(&[b"t", old, b"\0\xff"]),
            [b"t", &new[..], b"\0\xff"]
        );

        let header = header(Format::MsgPack, Compression::None);
        let packed = b"\x82\xa1v\xca\x3f\xc0\0\0\xa9timestamp\xd6\xff\x5e\x0b\xe1\x00";
        let frames = restamped(&[b"t", &header, packed]);
        assert_eq!(frames[2][..18], packed[..18]);
        let payload = wire::decode(&Message::new(0.0, &frames)).payload.unwrap();
        let stamp = payload.get("timestamp").unwrap();
        assert!(matches!(stamp, Value::Time(it) if it.starts_with("2026-05-04T12:03:07.079123")));
    }
}
