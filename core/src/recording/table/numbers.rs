//! Numbers as spreadsheets write them: with a decimal comma, or with marks between thousands.

use crate::Value;
use crate::recording::DecimalMark;

/// These group digits in any country.
const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// How one table writes its numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::recording) struct Numbers {
    /// The one of `.` and `,` that is between thousands, if either is.
    grouping: Option<char>,
    /// Some cells have a decimal point, and some a decimal comma.
    is_mixed: bool,
}

impl Numbers {
    /// As some of its cells show. Only they can tell what 1,250 is.
    pub(in crate::recording) fn of<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> Self {
        let is_decimal = |mark| cells.clone().any(|cell| shows_decimal(cell, mark));
        let has_point = is_decimal('.');
        let has_comma = is_decimal(',');
        let grouping = match (has_point, has_comma) {
            (true, false) => Some(','),
            (false, true) => Some('.'),
            _ => None,
        };
        Self {
            grouping,
            is_mixed: has_point && has_comma,
        }
    }

    /// As the user says.
    pub(in crate::recording) fn with(decimal: DecimalMark) -> Self {
        let grouping = match decimal {
            DecimalMark::Point => ',',
            DecimalMark::Comma => '.',
        };
        Self {
            grouping: Some(grouping),
            is_mixed: false,
        }
    }

    /// A cell such as 1,250, if no other shows what its comma is.
    pub(in crate::recording) fn doubt<'a>(
        mut cells: impl Iterator<Item = &'a str> + Clone,
    ) -> Option<&'a str> {
        if cells
            .clone()
            .any(|it| shows_decimal(it, '.') || shows_decimal(it, ','))
        {
            return None;
        }
        cells.find(|it| it.contains(',') && read_with(it, ',', None).is_some())
    }

    /// Whether nothing has shown its decimal mark.
    pub(super) fn is_open(self) -> bool {
        self == Self::default()
    }

    pub(super) fn decimal(self) -> Option<char> {
        self.grouping.map(|it| if it == '.' { ',' } else { '.' })
    }

    pub(in crate::recording) fn groups_with_points(self) -> bool {
        self.grouping == Some('.')
    }

    pub(super) fn read(self, text: &str) -> Option<Value> {
        // Each row of a table has its time tried as a number.
        if text.contains(':') {
            return None;
        }
        let with_point = |grouping| read_with(text, '.', grouping);
        let with_comma = |grouping| read_with(text, ',', grouping);
        match self.grouping {
            Some('.') => with_comma(Some('.')).or_else(|| with_point(None)),
            Some(_) => with_point(Some(',')).or_else(|| with_comma(None)),
            None => with_point(None)
                .or_else(|| with_comma(None))
                .or_else(|| text.contains('.').then(|| with_point(Some(',')))?)
                .or_else(|| text.contains(',').then(|| with_comma(Some('.')))?),
        }
    }
}

/// Whether it is a number only if that is its decimal mark.
pub(super) fn shows_decimal(cell: &str, mark: char) -> bool {
    let other = if mark == '.' { ',' } else { '.' };
    cell.contains(mark)
        && read_with(cell, mark, Some(other)).is_some()
        && read_with(cell, other, Some(mark)).is_none()
}

/// Whether it is one in any table.
pub(in crate::recording) fn is_number(text: &str) -> bool {
    Numbers::default().read(text).is_some() || text.parse::<f64>().is_ok()
}

/// Whether JSON has it as a number just as it is written, with no digit lost.
pub(super) fn is_json_number(text: &str) -> bool {
    fn after_digits(bytes: &[u8]) -> Option<&[u8]> {
        let count = bytes.iter().take_while(|it| it.is_ascii_digit()).count();
        (count > 0).then(|| &bytes[count..])
    }
    let unsigned = text.strip_prefix('-').unwrap_or(text).as_bytes();
    let rest = match after_digits(unsigned) {
        _ if matches!(unsigned, [b'0', b'0'..=b'9', ..]) => None,
        Some([]) => {
            return unsigned.len() < 19
                || text.parse::<i64>().is_ok()
                || text.parse::<u64>().is_ok();
        }
        Some([b'.', fraction @ ..]) => after_digits(fraction),
        other => other,
    };
    match rest {
        Some([]) => true,
        Some([b'e' | b'E', ..]) => text.parse().is_ok_and(f64::is_finite),
        _ => false,
    }
}

/// A whole number with zeros before it, or with too many digits, is a name and stays text.
fn read_with(text: &str, decimal: char, grouping: Option<char>) -> Option<Value> {
    let unsigned = text.strip_prefix(['-', '+', '−']).unwrap_or(text);
    if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == decimal) {
        return None;
    }
    let (whole, rest) =
        unsigned.split_at(unsigned.find([decimal, 'e', 'E']).unwrap_or(unsigned.len()));
    let mut plain = String::with_capacity(text.len());
    if text.starts_with(['-', '−']) {
        plain.push('-');
    }
    let is_mark = |c: char| Some(c) == grouping || SPACERS.contains(&c);
    let is_grouped = whole.contains(is_mark);
    for (place, group) in whole.split(is_mark).enumerate() {
        let fits = match place {
            0 => !is_grouped || ((1..=3).contains(&group.len()) && !group.starts_with('0')),
            _ => group.len() == 3,
        };
        if !fits || !group.bytes().all(|it| it.is_ascii_digit()) {
            return None;
        }
        plain += group;
    }
    if rest.is_empty() {
        return is_json_number(&plain).then(|| plain.parse().ok().map(Value::Integer))?;
    }
    if let Some(fraction) = rest.strip_prefix(decimal) {
        plain.push('.');
        plain += fraction;
    } else {
        plain += rest;
    }
    let number: f64 = plain.parse().ok()?;
    number.is_finite().then_some(Value::Float(number))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_tables_other_cells_say_what_a_mark_means() {
        let cases: [(&[&str], &str, Option<f64>); 13] = [
            (&[], "1,250", Some(1.25)),
            (&["0.5"], "1,250", Some(1250.0)),
            (&["0,5"], "1.250", Some(1250.0)),
            (&["2.000,5"], "1.250", Some(1250.0)),
            (&[], "-1.234,5", Some(-1234.5)),
            (&[], "1,234.5", Some(1234.5)),
            (&[], "1\u{a0}234,5", Some(1234.5)),
            (&[], "+1,5E-03", Some(0.0015)),
            (&[], ".5", Some(0.5)),
            (&[], "007", None),
            (&[], "192.168.100.200", None),
            (&[], "1,2,3", None),
            (&[], "6943e4620", None),
        ];
        for (others, text, number) in cases {
            let read = Numbers::of(others.iter().copied()).read(text);
            assert_eq!(read.and_then(|it| it.as_point()), number, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn what_is_passed_on_as_a_number_is_one_in_json(text in "[-+0-9.eE]{0,7}") {
            let parsed = serde_json::from_str::<f64>(&text);
            prop_assert_eq!(is_json_number(&text), parsed.is_ok());
        }
    }
}
