//! What the rows of one series share.

use std::io;
use std::sync::OnceLock;

use parquet::data_type::ByteArray;

use super::Form;
use super::csv_rows::text_cell;
use super::wide::Wide;

/// A series' name and unit, as each kind of table writes them.
pub(super) struct Label {
    pub name: ByteArray,
    pub unit: ByteArray,
    /// The name with its unit, as a wide table has it.
    pub heading: String,
    column: OnceLock<u16>,
    /// What a row of CSV has before its time, and after its value.
    pub csv_start: String,
    pub csv_end: String,
}

impl Label {
    pub(super) fn new(name: &str, unit: &str, form: Form, is_terminal: bool) -> Self {
        let csv_end = if form.has_units {
            format!(",{}\n", text_cell(unit, is_terminal))
        } else {
            "\n".to_owned()
        };
        Self {
            name: name.into(),
            unit: unit.into(),
            heading: form.heading(name, unit).into_owned(),
            column: OnceLock::new(),
            csv_start: format!("{},", text_cell(name, is_terminal)),
            csv_end,
        }
    }

    /// A label serves one table only.
    #[inline]
    pub(super) fn column_in(&self, table: &mut Wide) -> io::Result<u16> {
        if let Some(column) = self.column.get() {
            return Ok(*column);
        }
        let column = table.column(&self.heading)?;
        Ok(*self.column.get_or_init(|| column))
    }

    pub(super) fn is(&self, name: &str, unit: &str) -> bool {
        self.name.data() == name.as_bytes() && self.unit.data() == unit.as_bytes()
    }
}
