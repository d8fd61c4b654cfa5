//! Notices a cell which shows that numbers such as 1.250 are being read in the wrong way.

use super::numbers::{Numbers, shows_decimal};
use super::{Cell, Rows};

const MARKS: [char; 2] = ['.', ','];

pub(super) struct Marks {
    numbers: Numbers,
    /// One for each column, or one for all if the first rows have shown nothing.
    seen: Vec<Seen>,
}

/// For each of the marks, a cell.
#[derive(Clone, Default)]
struct Seen {
    /// That was taken to have this decimal mark, and could have the other.
    assumed: [Option<String>; 2],
    /// That can only have this decimal mark.
    shown: [Option<String>; 2],
}

impl Marks {
    pub(super) fn new(numbers: Numbers, columns: usize) -> Self {
        let count = if numbers.is_open() { 1 } else { columns };
        Self {
            numbers,
            seen: vec![Seen::default(); count],
        }
    }

    pub(super) fn check(&mut self, rows: &impl Rows) -> Result<(), String> {
        for column in rows.filled() {
            let Some(Cell::Written(text)) = rows.cell(*column) else {
                continue;
            };
            let Some(at) = text.bytes().rposition(|it| it == b'.' || it == b',') else {
                continue;
            };
            let mark = char::from(text.as_bytes()[at]);
            let place = (*column).min(self.seen.len() - 1);
            let seen = &mut self.seen[place];
            let is_doubtful = could_be_thousands(&text[..at], &text[at + 1..]);
            let example = if is_doubtful {
                let decimal = self.numbers.decimal().unwrap_or(mark);
                &mut seen.assumed[usize::from(decimal == MARKS[1])]
            } else {
                &mut seen.shown[usize::from(mark == MARKS[1])]
            };
            if example.is_none() && (is_doubtful || shows_decimal(text, mark)) {
                *example = Some(crate::text::excerpt(text, 40));
                seen.check()?;
            }
        }
        Ok(())
    }
}

impl Seen {
    fn check(&self) -> Result<(), String> {
        for pair in self.assumed.iter().zip(self.shown.iter().rev()) {
            if let (Some(assumed), Some(shown)) = pair {
                return Err(format!(
                    "{shown} leaves in doubt what {assumed} is. Settle that with --decimal comma or --decimal point"
                ));
            }
        }
        Ok(())
    }
}

/// Of what is before a mark, and after it.
fn could_be_thousands(before: &str, after: &str) -> bool {
    let is_digits = |text: &str| text.bytes().all(|it| it.is_ascii_digit());
    let before = before.trim_start_matches(['-', '+', '−']);
    after.len() == 3
        && (1..=3).contains(&before.len())
        && !before.starts_with('0')
        && is_digits(before)
        && is_digits(after)
}
