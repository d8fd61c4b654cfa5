//! Parquet has no type for durations. Arrow stores them as whole numbers, and their units in a
//! schema of its own, which is a FlatBuffer.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use parquet::file::metadata::FileMetaData;

/// The numbers of fields, and of a type, in Arrow's `Message.fbs` and `Schema.fbs`.
const MESSAGE_HEADER: usize = 2;
const SCHEMA_FIELDS: usize = 1;
const FIELD_KIND: usize = 2;
const FIELD_TYPE: usize = 3;
const DURATION_UNIT: usize = 0;
const KIND_DURATION: u8 = 18;
const UNITS: [&str; 4] = ["s", "ms", "us", "ns"];

/// A place in a FlatBuffer.
#[derive(Clone, Copy)]
struct Place<'a> {
    buffer: &'a [u8],
    at: usize,
}

/// For each column, its unit if it is a duration.
pub(super) fn units_of(file: &FileMetaData) -> Option<Vec<String>> {
    let mut entries = file.key_value_metadata()?.iter();
    let entry = entries.find(|it| it.key == "ARROW:schema")?;
    let bytes = BASE64_STANDARD.decode(entry.value.as_ref()?).ok()?;
    // Its length comes first, after a mark in all but the oldest files.
    let buffer = bytes.strip_prefix(&[0xff; 4]).unwrap_or(&bytes).get(4..)?;
    let message = Place { buffer, at: 0 }.target()?;
    let schema = message.field(MESSAGE_HEADER)?.target()?;
    let fields = schema.field(SCHEMA_FIELDS)?.target()?;
    let unit = |column: usize| {
        let field = fields.after(4 + 4 * column).target()?;
        if field.field(FIELD_KIND)?.bytes()? != [KIND_DURATION] {
            return None;
        }
        match field.field(FIELD_TYPE)?.target()?.field(DURATION_UNIT) {
            Some(unit) => UNITS.get(unit.short()?).copied(),
            None => Some("ms"),
        }
    };
    let columns = 0..file.schema().get_fields().len();
    Some(Vec::from_iter(
        columns.map(|it| unit(it).unwrap_or_default().to_owned()),
    ))
}

impl Place<'_> {
    fn bytes<const N: usize>(self) -> Option<[u8; N]> {
        self.buffer.get(self.at..)?.first_chunk().copied()
    }

    fn short(self) -> Option<usize> {
        Some(u16::from_le_bytes(self.bytes()?).into())
    }

    fn after(self, bytes: usize) -> Self {
        let at = self.at.saturating_add(bytes);
        Self { at, ..self }
    }

    /// What the offset that is here points to.
    fn target(self) -> Option<Self> {
        Some(self.after(u32::from_le_bytes(self.bytes()?) as usize))
    }

    /// Of the table that is here. One that has its default value is not stored.
    fn field(self, number: usize) -> Option<Self> {
        let back = i32::from_le_bytes(self.bytes()?) as isize;
        let at = self.at.checked_add_signed(back.checked_neg()?)?;
        let offsets = Self { at, ..self };
        let entry = 4 + 2 * number;
        if entry >= offsets.short()? {
            return None;
        }
        let offset = offsets.after(entry).short()?;
        (offset > 0).then(|| self.after(offset))
    }
}
