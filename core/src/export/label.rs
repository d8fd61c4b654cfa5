//! What the rows of one series share.

use parquet::data_type::ByteArray;

use super::Form;
use super::csv_rows::text_cell;

/// A series' name and unit, as each kind of table writes them.
pub(super) struct Label {
    pub name: ByteArray,
    pub unit: ByteArray,
    /// In a wide table.
    pub heading: String,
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
            csv_start: format!("{},", text_cell(name, is_terminal)),
            csv_end,
        }
    }

    pub(super) fn is(&self, name: &str, unit: &str) -> bool {
        self.name.data() == name.as_bytes() && self.unit.data() == unit.as_bytes()
    }
}
