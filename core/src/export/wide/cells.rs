//! The cells of a wide table as bytes, in which form they wait in memory and on disk.
//!
//! Each is its column as a u16, its message as a u32, its kind as a u8, and then an f64 or a sized text.

use crate::bag::format::{take, take_sized};

const NUMBER: u8 = 0;
const TEXT: u8 = 1;
const DIGITS: u8 = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::export) enum Cell<'a> {
    Number(f64),
    Text(&'a str),
    /// A number that a double cannot hold, as it was sent.
    Digits(&'a str),
}

/// A cell that has no row yet.
pub(super) struct Entry<'a> {
    pub column: usize,
    pub message: u32,
    pub cell: Cell<'a>,
}

impl Cell<'_> {
    #[inline]
    pub(super) fn encode(self, column: u16, message: u32, out: &mut Vec<u8>) {
        out.extend(column.to_le_bytes());
        out.extend(message.to_le_bytes());
        let (kind, text) = match self {
            Self::Number(number) => {
                out.push(NUMBER);
                return out.extend(number.to_le_bytes());
            }
            Self::Text(text) => (TEXT, text),
            Self::Digits(text) => (DIGITS, text),
        };
        out.push(kind);
        out.extend((text.len() as u32).to_le_bytes());
        out.extend(text.as_bytes());
    }
}

/// Takes the first cell.
#[inline]
pub(super) fn decode<'a>(bytes: &mut &'a [u8]) -> Option<Entry<'a>> {
    let column = u16::from_le_bytes(take(bytes)?).into();
    let message = u32::from_le_bytes(take(bytes)?);
    let cell = match take(bytes)? {
        [NUMBER] => Cell::Number(f64::from_le_bytes(take(bytes)?)),
        [TEXT] => Cell::Text(str::from_utf8(take_sized(bytes)?).ok()?),
        _ => Cell::Digits(str::from_utf8(take_sized(bytes)?).ok()?),
    };
    Some(Entry {
        column,
        message,
        cell,
    })
}
