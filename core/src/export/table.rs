//! Rows of series, time and value, and where they go.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use super::output::{Output, is_parquet};
use super::parquet::Parquet;
use crate::Value;
use crate::file::IfExists;
use crate::text::printable;

/// CSV rows gather up to about this size, so that each write ends with a whole row.
const CSV_BUFFER_BYTES: usize = 64 << 10;
/// A live Parquet file is written anew this often, unless that would take over a twentieth of the
/// time.
const SNAPSHOT_PERIOD: Duration = Duration::from_secs(1);

/// A table that is being written. Dropping it leaves no file, unless it is live.
pub struct Table {
    format: Format,
    output: Output,
    rows: u64,
    /// The rows that would outlive this program.
    safe_rows: u64,
    is_live: bool,
    is_terminal: bool,
    snapshot_due: Instant,
}

enum Format {
    Csv(Box<csv::Writer<Vec<u8>>>),
    Parquet(Box<Parquet>),
}

impl Table {
    /// Parquet if the name ends in `.parquet`, and otherwise CSV. `-` is standard output. A file
    /// appears only when the table is finished.
    pub fn create(path: &Path, if_exists: IfExists) -> io::Result<Self> {
        let (output, is_terminal) = Output::create(path, if_exists)?;
        let format = if is_parquet(path) {
            let scratch = match &output {
                Output::File(file) => {
                    tempfile::tempfile_in(file.folder()).or_else(|_| tempfile::tempfile())
                }
                Output::Stream(_) => tempfile::tempfile(),
            };
            Format::Parquet(Box::new(Parquet::new(scratch?)?))
        } else {
            Format::Csv(Box::new(csv::Writer::from_writer(
                b"series,time,value\n".to_vec(),
            )))
        };
        Ok(Self {
            format,
            output,
            rows: 0,
            safe_rows: 0,
            is_live: false,
            is_terminal,
            snapshot_due: Instant::now(),
        })
    }

    /// The same for a live source, whose rows cannot be had again: the file appears at once, and
    /// is whole at every moment.
    pub fn create_live(path: &Path, if_exists: IfExists) -> io::Result<Self> {
        let mut table = Self {
            is_live: true,
            ..Self::create(path, if_exists)?
        };
        if matches!(table.output, Output::File(_)) {
            table.write_out()?;
        }
        Ok(table)
    }

    /// Whether the rows of a table at `path` wait long before [`Table::flush`] saves them.
    pub fn saves_late(path: &Path) -> bool {
        is_parquet(path)
    }

    /// Adds a row for a number or a state, and returns whether the value was either.
    pub fn row(&mut self, series: &str, time: Option<f64>, value: &Value) -> io::Result<bool> {
        self.row_read_as(series, time, value, value)
    }

    /// The same for a value that a field has read as another, as with a decimal comma.
    pub(super) fn row_read_as(
        &mut self,
        series: &str,
        time: Option<f64>,
        sent: &Value,
        value: &Value,
    ) -> io::Result<bool> {
        let (number, state) = (value.as_number(), value.as_state());
        match (&mut self.format, &number, state) {
            (_, None, None) => return Ok(false),
            (Format::Parquet(table), ..) => {
                table.row(series, time, number.as_ref(), sent.as_str().or(state))?
            }
            (Format::Csv(table), ..) => {
                let [series, cell] = [as_text(series), cell_of(value)].map(|text| {
                    if self.is_terminal {
                        printable(&text).into()
                    } else {
                        text
                    }
                });
                let time = time.map(|time| time.to_string()).unwrap_or_default();
                table.write_record([&*series, &time, &cell])?;
                if table.get_ref().len() >= CSV_BUFFER_BYTES {
                    self.write_out()?;
                }
            }
        }
        self.rows += 1;
        Ok(true)
    }

    /// Writes the rows if that is due. Returns whether all rows would survive a killed program.
    pub fn flush(&mut self) -> io::Result<bool> {
        let is_due = match (&self.format, &self.output) {
            (Format::Csv(_), Output::Stream(_)) => true,
            (Format::Csv(_), Output::File(_)) => self.is_live,
            (Format::Parquet(_), Output::File(_)) => {
                self.is_live && self.rows > self.safe_rows && Instant::now() >= self.snapshot_due
            }
            (Format::Parquet(_), Output::Stream(_)) => false,
        };
        if is_due {
            let start = Instant::now();
            self.write_out()?;
            self.snapshot_due = start + SNAPSHOT_PERIOD.max(20 * start.elapsed());
            self.safe_rows = self.rows;
        }
        Ok(self.safe_rows == self.rows)
    }

    /// Completes the table, and gives the number of its rows.
    pub fn finish(mut self) -> io::Result<u64> {
        self.write_out()?;
        self.output.finish().map(|()| self.rows)
    }

    fn write_out(&mut self) -> io::Result<()> {
        match (&mut self.format, &mut self.output) {
            (Format::Csv(table), output) => {
                let full = std::mem::replace(&mut **table, csv::Writer::from_writer(Vec::new()));
                let rows = full.into_inner().map_err(|error| error.into_error())?;
                match output {
                    Output::File(file) => file.append(&rows)?,
                    Output::Stream(stream) => {
                        stream.write_all(&rows).and_then(|()| stream.flush())?
                    }
                }
            }
            // Parquet ends with its index, so it cannot be added to.
            (Format::Parquet(table), Output::File(file)) => {
                file.begin_again()?;
                table.write_to(file)?;
            }
            (Format::Parquet(table), Output::Stream(stream)) => table.write_to(stream)?,
        }
        match &mut self.output {
            Output::File(file) if self.is_live => file.publish(),
            _ => Ok(()),
        }
    }
}

/// A number or a state, as CSV holds it.
pub(super) fn cell_of(value: &Value) -> Cow<'_, str> {
    match (value.as_str(), value.as_number()) {
        (Some(text), Some(_)) => text.into(),
        (_, Some(Value::Integer(whole))) => whole.to_string().into(),
        (_, Some(float)) => float.to_string().into(),
        (_, None) => as_text(value.as_state().unwrap_or_default()),
    }
}

/// A spreadsheet would run text that begins like a formula.
pub(super) fn as_text(text: &str) -> Cow<'_, str> {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}
