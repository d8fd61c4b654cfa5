//! Dates and times of day as people write them.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::recording::DateOrder;

const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];

static DATE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let part = "([0-9]{1,4}|[A-Za-z]{3,9})";
    Regex::new(&format!(
        "^{part}([-/. ]) ?{part}[-/., ] ?([0-9]{{1,4}})(?:[T_, ]+(.+))?$"
    ))
    .ok()
});
static TIME: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let clock = "([0-9]{1,4})[:.]([0-9]{1,2})(?:[:.]([0-9]{1,2}))?(?:[.,:]([0-9]+))?";
    Regex::new(&format!(
        "^(?:([0-9]{{1,5}}) days?,? )?{clock} ?([AaPp][Mm])? ?(.*)$"
    ))
    .ok()
});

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

fn number(found: &Captures<'_>, group: usize) -> Option<u32> {
    found.get(group)?.as_str().parse().ok()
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
        let found = DATE.as_ref()?.captures(text)?;
        let last = number(&found, 4)?;
        let is_short = found[1].len() == 2 && found[4].len() == 2;
        let reversed = match (number(&found, 1), number(&found, 3), last) {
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
            could_begin_with_year: reversed.is_some() && &found[2] == "-",
            time: found.get(5).map(|it| it.as_str()),
        };
        if found[1].len() == 4
            && let Some(year) = number(&found, 1)
        {
            let month = number(&found, 3).or_else(|| month_named(&found[3]))?;
            return Some(date(year, [month, last], Some(DateOrder::MonthFirst)));
        }
        let year = match (found[4].len(), last) {
            (4, _) => last,
            (2, _) => full_year(last),
            _ => return None,
        };
        Some(match (number(&found, 1), number(&found, 3), &found[2]) {
            (None, Some(day), _) => date(
                year,
                [month_named(&found[1])?, day],
                Some(DateOrder::MonthFirst),
            ),
            (Some(day), None, _) => date(
                year,
                [day, month_named(&found[3])?],
                Some(DateOrder::DayFirst),
            ),
            // Wherever dates have points, the day comes first.
            (Some(day), Some(month @ ..=12), ".") => {
                date(year, [day, month], Some(DateOrder::DayFirst))
            }
            (Some(first), Some(second), "/" | "-" | ".") => date(year, [first, second], None),
            _ => return None,
        })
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
        let found = TIME.as_ref()?.captures(text)?;
        let text_of = |group| found.get(group).map_or("", |it| it.as_str());
        let mut parts = [
            number(&found, 2)?,
            number(&found, 3)?,
            number(&found, 4).unwrap_or(0),
        ];
        let mut fraction = text_of(5);
        // A spreadsheet shows 12:34.5 for minutes and seconds.
        let has_no_hours = text.matches(':').count() == 1 && text.contains(['.', ',']);
        if has_no_hours {
            parts = [0, parts[0], parts[1]];
            if fraction.is_empty() {
                fraction = text_of(4);
            }
        } else if parts[1] > 59 {
            return None;
        }
        match text_of(6).as_bytes() {
            [b'a' | b'A', _] => parts[0] %= 12,
            [b'p' | b'P', _] => parts[0] = parts[0] % 12 + 12,
            _ => {}
        }
        let [hours, minutes, seconds] = parts.map(u64::from);
        let days = u64::from(number(&found, 1).unwrap_or(0));
        (seconds <= 60).then(|| Self {
            whole_seconds: ((days * 24 + hours) * 60 + minutes) * 60 + seconds,
            fraction,
            zone: text_of(7),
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
