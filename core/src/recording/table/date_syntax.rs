//! Splits a date or a time of day into its parts, whatever they mean.

use winnow::ascii::digit1;
use winnow::combinator::{alt, opt, preceded, terminated};
use winnow::error::EmptyError;
use winnow::prelude::*;
use winnow::stream::AsChar;
use winnow::token::{one_of, rest, take_while};

/// As in `24.03.2026 10:00` or `Mar 24, 26`.
#[derive(Debug, PartialEq)]
pub(super) struct DateParts<'a> {
    pub first: &'a str,
    /// The one after the first part.
    pub separator: char,
    pub second: &'a str,
    pub third: &'a str,
    pub rest: Option<&'a str>,
}

/// As in `2 days, 10:00:01.5 PM UTC`. A part that it lacks is empty.
#[derive(Debug, PartialEq)]
pub(super) struct TimeParts<'a> {
    pub days: &'a str,
    pub hours: &'a str,
    pub minutes: &'a str,
    pub seconds: &'a str,
    pub fraction: &'a str,
    pub half_of_day: &'a str,
    pub zone: &'a str,
}

impl<'a> DateParts<'a> {
    pub(super) fn of(text: &'a str) -> Option<Self> {
        date.parse(text).ok()
    }
}

impl<'a> TimeParts<'a> {
    pub(super) fn of(text: &'a str) -> Option<Self> {
        time.parse(text).ok()
    }
}

fn date<'a>(input: &mut &'a str) -> Result<DateParts<'a>, EmptyError> {
    let part = || alt((digits(4), take_while(3..=9, AsChar::is_alpha)));
    let gap = take_while(1.., ['T', '_', ',', ' ']);
    let after_gap = preceded(gap, rest.verify(|it: &str| !it.is_empty()));
    Ok(DateParts {
        first: part().parse_next(input)?,
        separator: one_of(['-', '/', '.', ' ']).parse_next(input)?,
        second: preceded(opt(' '), part()).parse_next(input)?,
        third: preceded((one_of(['-', '/', '.', ',', ' ']), opt(' ')), digits(4))
            .parse_next(input)?,
        rest: opt(after_gap).parse_next(input)?,
    })
}

fn time<'a>(input: &mut &'a str) -> Result<TimeParts<'a>, EmptyError> {
    let days = terminated(digits(5), (" day", opt('s'), opt(','), ' '));
    let sixtieths = || preceded(one_of([':', '.']), digits(2));
    let fraction = preceded(one_of(['.', ',', ':']), digit1);
    let half_of_day = (one_of(['A', 'a', 'P', 'p']), one_of(['M', 'm'])).take();
    Ok(TimeParts {
        days: or_empty(days).parse_next(input)?,
        hours: digits(4).parse_next(input)?,
        minutes: sixtieths().parse_next(input)?,
        seconds: or_empty(sixtieths()).parse_next(input)?,
        fraction: or_empty(fraction).parse_next(input)?,
        half_of_day: preceded(opt(' '), or_empty(half_of_day)).parse_next(input)?,
        zone: preceded(opt(' '), rest).parse_next(input)?,
    })
}

fn digits<'a>(most: usize) -> impl Parser<&'a str, &'a str, EmptyError> {
    take_while(1..=most, AsChar::is_dec_digit)
}

fn or_empty<'a>(
    part: impl Parser<&'a str, &'a str, EmptyError>,
) -> impl Parser<&'a str, &'a str, EmptyError> {
    opt(part).map(Option::unwrap_or_default)
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use proptest::prelude::*;
    use regex::Regex;

    use super::*;

    /// The same syntax in another notation, which is too slow for each row of a table.
    static DATE: LazyLock<Regex> = LazyLock::new(|| {
        let part = "([0-9]{1,4}|[A-Za-z]{3,9})";
        let end = "([0-9]{1,4})(?:[T_, ]+([^T_, ].*))?";
        Regex::new(&format!("^{part}[-/. ] ?{part}[-/., ] ?{end}$")).unwrap()
    });
    static TIME: LazyLock<Regex> = LazyLock::new(|| {
        let clock = "([0-9]{1,4})[:.]([0-9]{1,2})(?:[:.]([0-9]{1,2}))?(?:[.,:]([0-9]+))?";
        let days = "(?:([0-9]{1,5}) days?,? )?";
        Regex::new(&format!("^{days}{clock} ?([AaPp][Mm])? ?(.*)$")).unwrap()
    });

    fn groups<'a>(pattern: &Regex, text: &'a str) -> Option<Vec<&'a str>> {
        let found = pattern.captures(text)?;
        let groups = found.iter().skip(1);
        Some(groups.map(|it| it.map_or("", |it| it.as_str())).collect())
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_date_has_the_parts_of_its_pattern(
            text in "(([0-9]{1,5}|Mar|é)[-/., ]{1,2}){2}[0-9]{1,5}[T_, ]{0,2}(10:00|x)?"
        ) {
            let parts = DateParts::of(&text)
                .map(|it| vec![it.first, it.second, it.third, it.rest.unwrap_or("")]);
            prop_assert_eq!(parts, groups(&DATE, &text));
        }

        #[test]
        fn a_time_has_the_parts_of_its_pattern(
            text in "(2 days?,? )?[0-9]{1,5}([:.,][0-9]{0,3}){1,4} {0,2}(PM|am|A)? ?(UTC|é)?"
        ) {
            let parts = TimeParts::of(&text).map(|it| {
                vec![it.days, it.hours, it.minutes, it.seconds, it.fraction, it.half_of_day, it.zone]
            });
            prop_assert_eq!(parts, groups(&TIME, &text));
        }
    }
}
