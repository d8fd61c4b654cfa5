//! Dates and times of day as people write them.

use super::date_syntax::{DateParts, TimeParts};
use crate::recording::DateOrder;

const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];

/// A date, and whatever follows it.
pub(super) struct Date<'a> {
    year: u32,
    /// The other two numbers, as they follow each other.
    pair: [u32; 2],
    /// If its form says so.
    order: Option<DateOrder>,
    /// The year, the month and the day if the year came first, where all have two digits.
    reversed: Option<[u32; 3]>,
    /// It is written as 26-03-24, as dates that begin with the year often are.
    pub could_begin_with_year: bool,
    pub time: Option<&'a str>,
}

/// A time of day, or a duration.
pub(super) struct Time<'a> {
    whole_seconds: u64,
    /// The digits after the point.
    fraction: &'a str,
    zone: &'a str,
    has_no_hours: bool,
}

pub(in crate::recording) fn is_date_or_time(text: &str) -> bool {
    let is_time = |text| {
        Time::of(text)
            .is_some_and(|it| it.zone.len() <= 12 && !it.zone.contains([',', ';', '\t', '|']))
    };
    match Date::of(text) {
        Some(date) => date.time.is_none_or(is_time),
        None => text.contains(':') && is_time(text),
    }
}

fn number(digits: &str) -> Option<u32> {
    digits.parse().ok()
}

fn full_year(short: u32) -> u32 {
    short + if short < 70 { 2000 } else { 1900 }
}

fn month_named(name: &str) -> Option<u32> {
    let start = name.get(..3)?;
    let place = MONTHS
        .iter()
        .position(|it| start.eq_ignore_ascii_case(it))?;
    Some(place as u32 + 1)
}

impl<'a> Date<'a> {
    pub(super) fn of(text: &'a str) -> Option<Self> {
        let found = DateParts::of(text)?;
        let last = number(found.third)?;
        let is_short = found.first.len() == 2 && found.third.len() == 2;
        let reversed = match (number(found.first), number(found.second), last) {
            (Some(year), Some(month @ 1..=12), 1..=31) if is_short => {
                Some([full_year(year), month, last])
            }
            _ => None,
        };
        let date = |year, pair, order| Self {
            year,
            pair,
            order,
            reversed,
            could_begin_with_year: reversed.is_some() && found.separator == '-',
            time: found.rest,
        };
        if found.first.len() == 4
            && let Some(year) = number(found.first)
        {
            let month = number(found.second).or_else(|| month_named(found.second))?;
            return Some(date(year, [month, last], Some(DateOrder::MonthFirst)));
        }
        let year = match (found.third.len(), last) {
            (4, _) => last,
            (2, _) => full_year(last),
            _ => return None,
        };
        Some(
            match (number(found.first), number(found.second), found.separator) {
                (None, Some(day), _) => date(
                    year,
                    [month_named(found.first)?, day],
                    Some(DateOrder::MonthFirst),
                ),
                (Some(day), None, _) => date(
                    year,
                    [day, month_named(found.second)?],
                    Some(DateOrder::DayFirst),
                ),
                // Wherever dates have points, the day comes first.
                (Some(day), Some(month @ ..=12), '.') => {
                    date(year, [day, month], Some(DateOrder::DayFirst))
                }
                (Some(first), Some(second), '/' | '-' | '.') => date(year, [first, second], None),
                _ => return None,
            },
        )
    }

    /// Whether its form leaves open which number is the day.
    pub(super) fn has_open_order(&self) -> bool {
        self.order.is_none()
    }

    pub(super) fn depends_on_order(&self) -> bool {
        self.could_begin_with_year || (self.has_open_order() && self.pair[0] != self.pair[1])
    }

    /// The order, if only one makes a date of it.
    pub(super) fn only_order(&self) -> Option<DateOrder> {
        match self.pair {
            [32..=99, _] if self.could_begin_with_year => Some(DateOrder::YearFirst),
            _ if self.could_begin_with_year => None,
            [13..=31, 1..=12] => Some(DateOrder::DayFirst),
            [1..=12, 13..=31] => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }

    /// In ISO 8601, at that time of day.
    pub(super) fn iso(&self, order: DateOrder, time: Option<&Time<'_>>) -> Option<String> {
        let [year, month, day] = match (self.order.unwrap_or(order), self.reversed) {
            (_, Some(reversed)) if order == DateOrder::YearFirst => reversed,
            (DateOrder::YearFirst, _) => return None,
            (DateOrder::MonthFirst, _) => [self.year, self.pair[0], self.pair[1]],
            (DateOrder::DayFirst, _) => [self.year, self.pair[1], self.pair[0]],
        };
        let date = format!("{year:04}-{month:02}-{day:02}");
        let Some(Time {
            whole_seconds,
            fraction,
            zone,
            ..
        }) = time
        else {
            return Some(date);
        };
        let hour = whole_seconds / 3600;
        let minute = whole_seconds / 60 % 60;
        let second = whole_seconds % 60;
        let iso = format!("{date}T{hour:02}:{minute:02}:{second:02}.{fraction:0<9.9} {zone}");
        Some(iso.trim_end().to_owned())
    }
}

impl<'a> Time<'a> {
    pub(super) fn of(text: &'a str) -> Option<Self> {
        let found = TimeParts::of(text)?;
        let mut parts = [
            number(found.hours)?,
            number(found.minutes)?,
            number(found.seconds).unwrap_or(0),
        ];
        let mut fraction = found.fraction;
        // A spreadsheet shows 12:34.5 for minutes and seconds.
        let has_no_hours = text.matches(':').count() == 1 && text.contains(['.', ',']);
        if has_no_hours {
            parts = [0, parts[0], parts[1]];
            if fraction.is_empty() {
                fraction = found.seconds;
            }
        } else if parts[1] > 59 {
            return None;
        }
        match found.half_of_day.as_bytes() {
            [b'a' | b'A', _] => parts[0] %= 12,
            [b'p' | b'P', _] => parts[0] = parts[0] % 12 + 12,
            _ => {}
        }
        let [hours, minutes, seconds] = parts.map(u64::from);
        let days = u64::from(number(found.days).unwrap_or(0));
        (seconds <= 60).then(|| Self {
            whole_seconds: ((days * 24 + hours) * 60 + minutes) * 60 + seconds,
            fraction,
            zone: found.zone,
            has_no_hours,
        })
    }

    /// After how many seconds a clock that shows it begins again.
    pub(super) fn period(&self) -> f64 {
        if self.has_no_hours { 3600.0 } else { 86_400.0 }
    }

    /// Since midnight. There are none if anything follows the time.
    pub(super) fn seconds(&self) -> Option<f64> {
        let number = format!("{}.{}", self.whole_seconds, self.fraction);
        matches!(self.zone, "" | "Z").then(|| number.parse().ok())?
    }
}
