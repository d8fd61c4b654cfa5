//! The CSV form of a wide table.

use std::io::{self, Write};

use super::{Cell, Wide};
use crate::export::Form;
use crate::export::csv_rows::{BUFFER_BYTES, quoted, text_cell, write_decimal};
use crate::export::table::shown;

impl Wide {
    /// Gives the number of rows.
    pub(in crate::export) fn write_csv(
        &mut self,
        form: Form,
        is_terminal: bool,
        mut out: impl Write,
    ) -> io::Result<u64> {
        let mut text = format!("{}{}", form.bom(), form.axes()[0]);
        for column in &self.columns {
            text.push(',');
            text += &text_cell(&column.heading, is_terminal);
        }
        text.push('\n');
        let width = self.columns.len();
        let rows = self.rows(|time, cells| {
            form.write_time(time, &mut text);
            let mut commas = 0;
            for &(column, cell) in cells {
                (commas..=column).for_each(|_| text.push(','));
                commas = column + 1;
                match cell {
                    Cell::Number(number) => write_decimal(number, &mut text),
                    Cell::Text(sent) => text += &text_cell(sent, is_terminal),
                    Cell::Digits(sent) => text += &quoted(shown(sent.into(), is_terminal)),
                }
            }
            (commas..width).for_each(|_| text.push(','));
            text.push('\n');
            if text.len() >= BUFFER_BYTES {
                out.write_all(text.as_bytes())?;
                text.clear();
            }
            Ok(())
        })?;
        out.write_all(text.as_bytes())?;
        out.flush().map(|()| rows)
    }
}
