//! One cell, and the JSON that it stands for.

use serde::Serialize;

use super::numbers::{Numbers, is_json_number};
use crate::Value;

/// What programs write for a value that they lack.
const MISSING: [&str; 9] = [
    "nan", "-nan", "na", "n/a", "#n/a", "null", "inf", "+inf", "-inf",
];

/// A cell that is not empty.
#[derive(Clone, Copy, Debug)]
pub(in crate::recording) enum Cell<'a> {
    /// In a format that has no types.
    Written(&'a str),
    Typed(&'a Value),
}

/// Who has written a table, which decides what its text means.
#[derive(Clone, Copy)]
pub(super) enum Author {
    Anybody(Numbers),
    /// Text is as it was sent, but for a mark that keeps a spreadsheet from running it.
    Studio,
    /// The logger's database, in which `{"$date": …}` has become a date.
    Logger,
}

pub(in crate::recording) fn is_missing(text: &str) -> bool {
    MISSING.iter().any(|it| text.eq_ignore_ascii_case(it))
}

impl<'a> Cell<'a> {
    /// Whether it says that there is no time. `NaT` is how pandas and MATLAB do.
    pub(super) fn lacks_time(self) -> bool {
        match self {
            Self::Typed(Value::Float(number)) => !number.is_finite(),
            _ => self.text().is_some_and(|it| it == "NaT" || is_missing(it)),
        }
    }

    pub(super) fn text(self) -> Option<&'a str> {
        match self {
            Self::Written(text) => Some(text),
            Self::Typed(Value::Text(text) | Value::Time(text)) => Some(text),
            Self::Typed(_) => None,
        }
    }

    pub(super) fn write(self, author: Author, out: &mut Vec<u8>) {
        match (self, author) {
            (Self::Written(text), Author::Anybody(numbers)) if numbers.groups_with_points() => {
                if !write_with_point(text, out) {
                    write_as_meant(text, numbers, out)
                }
            }
            (Self::Written(text), _) if is_json_number(text) => out.extend(text.as_bytes()),
            (Self::Written(text), Author::Anybody(numbers)) => write_as_meant(text, numbers, out),
            (Self::Written(text), Author::Studio) => write_json(unguarded(text), out),
            (Self::Written(text @ ("true" | "false" | "null" | "[]" | "{}")), Author::Logger) => {
                out.extend(text.as_bytes());
            }
            (_, Author::Logger) if let Some(date) = self.text().filter(|it| is_stored_date(it)) => {
                write_json(&Value::object([("$date", date.into())]), out);
            }
            (Self::Written(text), Author::Logger) => write_json(text, out),
            (Self::Typed(value), _) => write_json(value, out),
        }
    }
}

/// The quick way for a cell such as `-18,5`. Returns whether it was one.
fn write_with_point(text: &str, out: &mut Vec<u8>) -> bool {
    let Some(comma) = text.bytes().position(|it| it == b',') else {
        return false;
    };
    let start = out.len();
    out.extend(text.as_bytes());
    out[start + comma] = b'.';
    let is_number = str::from_utf8(&out[start..]).is_ok_and(is_json_number);
    if !is_number {
        out.truncate(start);
    }
    is_number
}

fn write_as_meant(text: &str, numbers: Numbers, out: &mut Vec<u8>) {
    let is = |word: &str| text.eq_ignore_ascii_case(word);
    match numbers.read(text) {
        Some(number) => write_json(&number, out),
        None if is("true") || is("false") => write_json(&is("true"), out),
        None if is_missing(text) => write_json(&Value::Null, out),
        None => write_json(text, out),
    }
}

pub(super) fn write_json(value: &(impl Serialize + ?Sized), out: &mut Vec<u8>) {
    // Neither writing to memory nor these types can fail.
    let _ = serde_json::to_writer(out, value);
}

/// Without the mark that we put before text that begins like a formula.
pub(super) fn unguarded(text: &str) -> &str {
    let bare = text.strip_prefix('\'');
    bare.filter(|it| it.starts_with(['=', '+', '-', '@', '\t', '\r', '\n']))
        .unwrap_or(text)
}

fn is_stored_date(text: &str) -> bool {
    text.ends_with('Z') && text.parse::<jiff::Timestamp>().is_ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::recording::DecimalMark;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn the_quick_way_reads_a_decimal_comma_as_the_slow_one_does(
            text in "-?[0-9.]{0,4},[0-9]{0,3}([e,.]-?[0-9]{1,3})?"
        ) {
            let numbers = Numbers::with(DecimalMark::Comma);
            let mut quick = Vec::new();
            Cell::Written(&text).write(Author::Anybody(numbers), &mut quick);
            let mut slow = Vec::new();
            write_as_meant(&text, numbers, &mut slow);
            let parsed = |json: &[u8]| crate::wire::parse_json(json).unwrap();
            prop_assert_eq!(parsed(&quick), parsed(&slow));
        }
    }
}
