//! A message's routing key and properties, as the bytes that its sender wrote.
//!
//! The protocol allows any bytes in both, and tables of any depth. lapin ends the connection on
//! what it cannot parse, so these travel beside it: see `transport`.

use std::ops::Range;

/// The widths of the properties, in the order of their flags.
#[rustfmt::skip]
const WIDTHS: [Width; 14] = {
    use Width::{Fixed, Short, Table};
    [Short, Short, Table, Fixed(1), Fixed(1), Short, Short, Short, Short, Fixed(8), Short, Short, Short, Short]
};
const CONTENT_TYPE: usize = 0;
const CONTENT_ENCODING: usize = 1;
const HEADERS: usize = 2;
const DELIVERY_MODE: usize = 3;
const USER_ID: usize = 11;
/// A durable queue then keeps the message through a restart.
const PERSISTENT: u8 = 2;
/// The header in which bridges list where a message has been, with a space between two places.
const TRAIL: &[u8] = b"x-mads-trail";

#[derive(Clone, Copy)]
enum Width {
    Fixed(usize),
    /// One byte gives the length.
    Short,
    /// Four bytes give the length.
    Table,
}

/// All of a message but its body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Envelope {
    /// At most 255 bytes.
    pub key: Vec<u8>,
    pub properties: Properties,
}

/// The flags of a content header, and the properties that they announce.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Properties(pub Vec<u8>);

impl Properties {
    /// For a message of our own.
    pub(crate) fn persistent(content_type: &'static str) -> Self {
        let mut properties = Self(vec![0, 0]);
        properties.set(CONTENT_TYPE, Some(content_type.as_bytes()));
        properties.set(DELIVERY_MODE, Some(&[PERSISTENT]));
        properties
    }

    pub(crate) fn content_type(&self) -> Option<&[u8]> {
        self.get(CONTENT_TYPE)
    }

    pub(crate) fn content_encoding(&self) -> Option<&[u8]> {
        self.get(CONTENT_ENCODING)
    }

    /// The server refuses a message that names another user than the one who sends it.
    pub(crate) fn remove_user_other_than(&mut self, user: &str) {
        if self
            .get(USER_ID)
            .is_some_and(|named| named != user.as_bytes())
        {
            self.set(USER_ID, None);
        }
    }

    /// The places from which bridges have relayed the message.
    pub(crate) fn trail(&self) -> impl Iterator<Item = &[u8]> {
        let table = self.get(HEADERS).unwrap_or_default();
        let text = trail_in(table).map(|entry| &table[entry.start + TRAIL.len() + 6..entry.end]);
        text.into_iter()
            .flat_map(|text| text.split(|&byte| byte == b' '))
    }

    pub(crate) fn add_to_trail(&mut self, place: &str) {
        let text = Vec::from_iter(self.trail().chain([place.as_bytes()])).join(&b' ');
        let mut table = self.get(HEADERS).unwrap_or_default().to_vec();
        table.drain(trail_in(&table).unwrap_or_default());
        let length = (text.len() as u32).to_be_bytes();
        table.extend([&[TRAIL.len() as u8], TRAIL, b"S", &length, &text].concat());
        self.set(HEADERS, Some(&table));
    }

    fn get(&self, index: usize) -> Option<&[u8]> {
        let (whole, start) = self.span(index)?;
        if whole.is_empty() {
            return None;
        }
        self.0.get(start..whole.end)
    }

    fn set(&mut self, index: usize, value: Option<&[u8]>) {
        let Some((whole, _)) = self.span(index) else {
            return;
        };
        let length = |value: &[u8]| (value.len() as u32).to_be_bytes();
        let sized = value.map(|value| match WIDTHS[index] {
            Width::Fixed(_) => value.to_vec(),
            Width::Short => [&length(value)[3..], value].concat(),
            Width::Table => [&length(value), value].concat(),
        });
        self.0.splice(whole, sized.unwrap_or_default());
        let flags = &mut self.0[index / 8];
        let flag = 0x80 >> (index % 8);
        *flags = if value.is_some() {
            *flags | flag
        } else {
            *flags & !flag
        };
    }

    /// Where a property is or would go, and where its value starts.
    fn span(&self, index: usize) -> Option<(Range<usize>, usize)> {
        let flags = u16::from_be_bytes(*self.0.first_chunk()?);
        (0..=index).try_fold((2..2, 2), |(before, _), at| {
            let width = if flags & (0x8000 >> at) == 0 {
                Width::Fixed(0)
            } else {
                WIDTHS[at]
            };
            let value = width.value_at(&self.0, before.end)?;
            Some((before.end..value.end, value.start))
        })
    }
}

impl Width {
    fn value_at(self, bytes: &[u8], at: usize) -> Option<Range<usize>> {
        let (start, length) = match self {
            Self::Fixed(length) => (at, length),
            Self::Short => (at + 1, usize::from(*bytes.get(at)?)),
            Self::Table => (
                at + 4,
                u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?) as usize,
            ),
        };
        Some(
            start
                ..start
                    .checked_add(length)
                    .filter(|&end| end <= bytes.len())?,
        )
    }
}

/// Where our entry is in a table. Nested tables are stepped over by their length.
fn trail_in(table: &[u8]) -> Option<Range<usize>> {
    let mut at = 0;
    loop {
        let name = Width::Short.value_at(table, at)?;
        let kind = *table.get(name.end)?;
        let width = match kind {
            b'V' => Width::Fixed(0),
            b't' | b'b' | b'B' => Width::Fixed(1),
            b's' | b'u' | b'U' => Width::Fixed(2),
            b'I' | b'i' | b'f' => Width::Fixed(4),
            b'D' => Width::Fixed(5),
            b'l' | b'L' | b'd' | b'T' => Width::Fixed(8),
            _ => Width::Table,
        };
        let end = width.value_at(table, name.end + 1)?.end;
        if (&table[name], kind) == (TRAIL, b'S') {
            return Some(at..end);
        }
        at = end;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_change_leaves_the_other_properties_alone() {
        // Headers, a binary correlation id, and a user.
        let sent = b"\x24\x10\0\0\0\x04\x01ut\x01\x02\xff\xfe\x03bob";
        let mut properties = Properties(sent.to_vec());
        properties.remove_user_other_than("bob");
        assert_eq!(
            (&properties.0[..], properties.content_type()),
            (&sent[..], None)
        );
        properties.remove_user_other_than("me");
        properties.add_to_trail("a");
        properties.add_to_trail("b");
        assert_eq!(
            properties.0,
            b"\x24\0\0\0\0\x19\x01ut\x01\x0cx-mads-trailS\0\0\0\x03a b\x02\xff\xfe"
        );
        assert_eq!(Properties::persistent("a/b").0, b"\x90\0\x03a/b\x02");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_bytes_can_be_read_and_marked(flags: [u8; 2], rest in proptest::collection::vec(0..4_u8, 0..40)) {
            let mut properties = Properties([&flags[..], &rest].concat());
            let content_type = properties.content_type().map(Vec::from);
            properties.remove_user_other_than("me");
            properties.add_to_trail("a");
            prop_assert_eq!(properties.content_type().map(Vec::from), content_type);
            prop_assert!(properties.trail().all(|place| place == b"a"));
        }
    }
}
