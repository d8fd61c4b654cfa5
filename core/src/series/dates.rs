//! Times that are written as a date and a time of day.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

const DAY: f64 = 86_400.0;

/// Turns the time of day into an instant near an arrival.
pub(super) struct Day {
    arrived_at: f64,
    zone: TimeZone,
    /// How far local time is ahead of UTC half a day before, and after.
    offsets: [f64; 2],
}

impl Day {
    pub(super) fn around(arrived_at: f64) -> Self {
        Self::in_zone(TimeZone::system(), arrived_at)
    }

    fn in_zone(zone: TimeZone, arrived_at: f64) -> Self {
        let offsets = [-DAY, DAY].map(|side| offset_at(&zone, arrived_at + side / 2.0));
        Self {
            arrived_at,
            zone,
            offsets,
        }
    }

    /// The nearest instant at which the wall clock shows that many seconds since midnight.
    pub(super) fn instant(&self, seconds: f64) -> f64 {
        let [before, after] = self.offsets.map(|offset| {
            let midnight = ((self.arrived_at + offset - seconds) / DAY).round() * DAY - offset;
            (midnight + seconds, offset)
        });
        let doubt = |(time, offset): (f64, f64)| {
            (
                offset_at(&self.zone, time) != offset,
                (time - self.arrived_at).abs(),
            )
        };
        if before == after || doubt(before) <= doubt(after) {
            before.0
        } else {
            after.0
        }
    }
}

fn offset_at(zone: &TimeZone, time: f64) -> f64 {
    zone.to_offset(Timestamp::from_second(time.floor() as i64).unwrap_or_default())
        .seconds()
        .into()
}

/// ISO 8601, or that with a space and a zone after it. A time with no zone is local.
pub(super) fn of_text(text: &str, arrived_at: f64) -> Option<f64> {
    match text.parse::<Timestamp>() {
        Ok(instant) => Some(seconds(instant)),
        Err(_) => in_zone(text, &TimeZone::system(), arrived_at),
    }
}

/// A local time as 14 digits from the year to the second, or 17 to the millisecond.
pub(super) fn of_digits(digits: i128, arrived_at: f64) -> Option<f64> {
    let (whole, millis) = match digits {
        19_700_000_000_000..22_000_000_000_000 => (digits as i64, 0),
        19_700_000_000_000_000..22_000_000_000_000_000 => {
            (digits as i64 / 1000, digits as i64 % 1000)
        }
        _ => return None,
    };
    let [month, day, hour, minute, second] =
        [8, 6, 4, 2, 0].map(|place| (whole / 10_i64.pow(place) % 100) as i8);
    let civil = DateTime::new(
        (whole / 10_i64.pow(10)) as i16,
        month,
        day,
        hour,
        minute,
        second,
        millis as i32 * 1_000_000,
    );
    nearest(readings(civil.ok()?, &TimeZone::system()), arrived_at)
}

fn in_zone(text: &str, local: &TimeZone, arrived_at: f64) -> Option<f64> {
    let is_zone = |&(at, _): &(usize, &str)| {
        text[at + 1..].starts_with(|c: char| c.is_alphabetic() || c == '+' || c == '-')
    };
    let (time, zone) = text.split_at(
        text.match_indices(' ')
            .find(is_zone)
            .map_or(text.len(), |(at, _)| at),
    );
    let pieces = Pieces::parse(time.trim_end()).ok()?;
    let civil = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    // Go writes a name after the offset.
    let zone = zone.split_whitespace().next().unwrap_or_default();
    let offset = match zone.trim_start_matches("UTC").trim_start_matches("GMT") {
        _ if let Some(offset) = pieces.to_numeric_offset() => offset,
        "" | "Z" if !zone.is_empty() => Offset::UTC,
        offset if offset.starts_with(['+', '-']) => {
            return Some(seconds(format!("{civil}{offset}").parse().ok()?));
        }
        name if name.contains('/') => {
            return nearest(readings(civil, &TimeZone::get(name).ok()?), arrived_at);
        }
        // A short name means different zones in different countries, so only our own counts.
        name => {
            let has_name = |instant: &Timestamp| {
                name.is_empty() || local.to_offset_info(*instant).abbreviation() == name
            };
            return nearest(readings(civil, local).filter(has_name), arrived_at);
        }
    };
    offset.to_timestamp(civil).ok().map(seconds)
}

/// There are two in the hour in which the clocks change.
fn readings(civil: DateTime, zone: &TimeZone) -> impl Iterator<Item = Timestamp> + use<> {
    let offsets = match zone.to_ambiguous_timestamp(civil).offset() {
        AmbiguousOffset::Unambiguous { offset } => [offset; 2],
        AmbiguousOffset::Gap { before, after } | AmbiguousOffset::Fold { before, after } => {
            [before, after]
        }
    };
    offsets
        .into_iter()
        .filter_map(move |offset| offset.to_timestamp(civil).ok())
}

fn nearest(instants: impl Iterator<Item = Timestamp>, time: f64) -> Option<f64> {
    instants
        .map(seconds)
        .min_by(|a, b| (a - time).abs().total_cmp(&(b - time).abs()))
}

fn seconds(instant: Timestamp) -> f64 {
    instant.as_second() as f64 + f64::from(instant.subsec_nanosecond()) / 1e9
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(text: &str, arrival: &str) -> Option<String> {
        let rome = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        let arrival = seconds(format!("2026-10-25T{arrival}Z").parse().unwrap());
        let found = in_zone(&format!("2026-10-25 {text}"), &rome, arrival)?;
        Some(
            Timestamp::from_second(found as i64)
                .unwrap()
                .strftime("%H:%M")
                .to_string(),
        )
    }

    #[test]
    fn the_time_of_day_crosses_midnight_and_a_change_of_the_clocks() {
        let rome = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        for (arrival, time_of_day, early) in [
            ("2026-05-05T00:00:01+02:00", 86_399.0, 2.0),
            ("2026-05-04T23:59:59+02:00", 1.0, -2.0),
            ("2026-10-25T02:00:01+01:00", 10_799.0, 2.0),
            ("2026-10-25T02:00:01+01:00", 7200.0, 1.0),
            ("2026-03-29T03:00:01+02:00", 7199.0, 2.0),
        ] {
            let at = seconds(arrival.parse().unwrap());
            assert_eq!(
                at - Day::in_zone(rome.clone(), at).instant(time_of_day),
                early,
                "{arrival}"
            );
        }
    }

    #[test]
    fn a_zone_decides_and_otherwise_the_arrival() {
        let cases = [
            ("02:20:00", "00:21", Some("00:20")),
            ("02:20:00", "01:21", Some("01:20")),
            ("02:20:00 CEST", "01:21", Some("00:20")),
            ("02:20:00 UTC", "00:00", Some("02:20")),
            ("02:20:00 +0100", "00:00", Some("01:20")),
            ("02:20:00.5 -03:00 BRT", "00:00", Some("05:20")),
            ("02:20:00 GMT+02:00", "00:00", Some("00:20")),
            ("02:20:00 IST", "00:00", None),
            ("02:20:00 PM", "00:00", None),
        ];
        for (text, arrival, expected) in cases {
            assert_eq!(read(text, arrival).as_deref(), expected, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn calendar_digits_give_back_the_local_time(millis in 0..4_000_000_000_000_i64) {
            let instant = Timestamp::from_millisecond(millis + 86_400_000).unwrap();
            let digits = instant.to_zoned(TimeZone::system()).strftime("%Y%m%d%H%M%S%3f").to_string();
            prop_assert_eq!(of_digits(digits.parse().unwrap(), seconds(instant)), Some(seconds(instant)));
        }

        #[test]
        fn any_text_is_a_time_or_is_not(text in "(2026-03-29|T| |02:30|:00|Z|UTC|\\+02|é|/){0,7}") {
            prop_assert!(of_text(&text, 0.0).is_none_or(|time| time > 1.7e9));
        }
    }
}
