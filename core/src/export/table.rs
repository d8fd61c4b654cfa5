//! Rows of series, time and value, and where they go.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use super::output::{Output, is_parquet};
use super::parquet::Parquet;
use super::wide::{Cell, Wide};
use super::wide_parquet::write_wide;
use crate::Value;
use crate::file::IfExists;
use crate::text::printable;

/// CSV rows gather up to about this size, so that each write ends with a whole row.
const CSV_BUFFER_BYTES: usize = 64 << 10;
/// A live Parquet file is written anew this often, unless that would take over a twentieth of the
/// time.
const SNAPSHOT_PERIOD: Duration = Duration::from_secs(1);

/// How a table is laid out. The default has the columns `series`, `time` and `value`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Form {
    /// It has a row for each time and a column for each series, and is written only at its end.
    pub is_wide: bool,
    /// It has a column `unit` too or, if it is wide, the units in its headings.
    pub has_units: bool,
    /// In CSV, a time is local, with its offset, rather than in seconds.
    pub has_iso_times: bool,
    /// CSV begins with the byte order mark that Excel needs.
    pub has_bom: bool,
    /// Its times and values are frequencies and amplitudes.
    pub is_spectrum: bool,
}

/// A table that is being written. Dropping it leaves no file, unless it is live.
pub struct Table {
    form: Form,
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
    Wide { rows: Box<Wide>, is_parquet: bool },
}

impl Form {
    pub(super) fn axes(self) -> [&'static str; 2] {
        if self.is_spectrum {
            ["hz", "amplitude"]
        } else {
            ["time", "value"]
        }
    }

    fn heading<'a>(self, series: &'a str, unit: &str) -> Cow<'a, str> {
        if self.has_units && !unit.is_empty() {
            format!("{series} [{unit}]").into()
        } else {
            series.into()
        }
    }

    fn time_cell(self, time: Option<f64>) -> String {
        let instant =
            |time: f64| jiff::Timestamp::from_microsecond((time * 1e6).round() as i64).ok();
        match time
            .filter(|_| self.has_iso_times && !self.is_spectrum)
            .and_then(instant)
        {
            Some(instant) => instant
                .to_zoned(jiff::tz::TimeZone::system())
                .strftime("%Y-%m-%dT%H:%M:%S%.6f%:z")
                .to_string(),
            None => time.map(|time| time.to_string()).unwrap_or_default(),
        }
    }

    fn bom(self) -> &'static str {
        if self.has_bom { "\u{feff}" } else { "" }
    }
}

impl Table {
    /// Parquet if the name ends in `.parquet`, and otherwise CSV. `-` is standard output. A file
    /// appears only when the table is finished.
    pub fn create(path: &Path, if_exists: IfExists, form: Form) -> io::Result<Self> {
        let (output, is_terminal) = Output::create(path, if_exists)?;
        let format = if form.is_wide {
            Format::Wide {
                rows: Box::default(),
                is_parquet: is_parquet(path),
            }
        } else if is_parquet(path) {
            let scratch = match &output {
                Output::File(file) => {
                    tempfile::tempfile_in(file.folder()).or_else(|_| tempfile::tempfile())
                }
                Output::Stream(_) => tempfile::tempfile(),
            };
            Format::Parquet(Box::new(Parquet::new(scratch?, form)?))
        } else {
            let head = format!(
                "{}series,{}{}\n",
                form.bom(),
                form.axes().join(","),
                if form.has_units { ",unit" } else { "" }
            );
            Format::Csv(Box::new(csv::Writer::from_writer(head.into_bytes())))
        };
        Ok(Self {
            form,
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
    /// is whole at every moment, unless it is wide.
    pub fn create_live(path: &Path, if_exists: IfExists, form: Form) -> io::Result<Self> {
        let mut table = Self {
            is_live: !form.is_wide,
            ..Self::create(path, if_exists, form)?
        };
        if table.is_live && matches!(table.output, Output::File(_)) {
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
        self.row_in(series, "", time, value)
    }

    /// The same for a value in that unit.
    pub fn row_in(
        &mut self,
        series: &str,
        unit: &str,
        time: Option<f64>,
        value: &Value,
    ) -> io::Result<bool> {
        self.row_read_as(series, unit, time, value, value)
    }

    /// Gives a wide table that column now, so that the columns have the order in which they were
    /// asked for.
    pub fn expect(&mut self, series: &str, unit: &str) -> io::Result<()> {
        match &mut self.format {
            Format::Wide { rows, .. } => rows.column(&self.form.heading(series, unit)).map(drop),
            Format::Csv(_) | Format::Parquet(_) => Ok(()),
        }
    }

    /// Gives a wide table a row at that time, even if it stays empty.
    pub(super) fn expect_time(&mut self, time: f64) -> io::Result<()> {
        match &mut self.format {
            Format::Wide { rows, .. } => rows.add_time(time),
            Format::Csv(_) | Format::Parquet(_) => Ok(()),
        }
    }

    /// The same as [`Table::row_in`] for a value that a field has read as another, as with a
    /// decimal comma.
    pub(super) fn row_read_as(
        &mut self,
        series: &str,
        unit: &str,
        time: Option<f64>,
        sent: &Value,
        value: &Value,
    ) -> io::Result<bool> {
        let number = value.as_number();
        let state = value.as_state();
        match (&mut self.format, &number, state) {
            (_, None, None) => return Ok(false),
            (Format::Wide { rows, .. }, ..) => {
                let is_exact = |point: &f64| {
                    number
                        .as_ref()
                        .is_some_and(|it| matches!(it, Value::Float(_)) || point.abs() < 9e15)
                };
                let cell = match value
                    .as_point()
                    .filter(is_exact)
                    .filter(|it| value.as_str().is_none_or(|text| text == it.to_string()))
                {
                    Some(number) => Cell::Number(number),
                    None => Cell::Text(
                        state.map_or_else(|| cell_of(value), Cow::from).into(),
                        number.is_some(),
                    ),
                };
                rows.add(&self.form.heading(series, unit), time, cell)?;
            }
            (Format::Parquet(table), ..) => {
                table.row(series, unit, time, number.as_ref(), sent.as_str().or(state))?
            }
            (Format::Csv(table), ..) => {
                let [series, cell, unit] = [as_text(series), cell_of(value), as_text(unit)]
                    .map(|text| shown(text, self.is_terminal));
                table.write_record(
                    [&*series, &self.form.time_cell(time), &cell, &unit]
                        .iter()
                        .take(3 + usize::from(self.form.has_units)),
                )?;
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
            (Format::Parquet(_), Output::Stream(_)) | (Format::Wide { .. }, _) => false,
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
            (
                Format::Wide {
                    rows,
                    is_parquet: true,
                },
                output,
            ) => self.rows = write_wide(rows, self.form, output)?,
            (Format::Wide { rows, .. }, output) => {
                self.rows = write_wide_csv(rows, self.form, self.is_terminal, output)?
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

/// Gives the number of rows.
fn write_wide_csv(
    wide: &mut Wide,
    form: Form,
    is_terminal: bool,
    out: &mut Output,
) -> io::Result<u64> {
    out.write_all(form.bom().as_bytes())?;
    let mut table = csv::Writer::from_writer(out);
    table.write_field(form.axes()[0])?;
    table.write_record(
        wide.columns
            .iter()
            .map(|(heading, _)| shown(as_text(heading), is_terminal).into_owned()),
    )?;
    let rows = wide.rows(|time, cells| {
        let text = |cell: &Option<Cell>| match cell {
            Some(Cell::Number(number)) => number.to_string(),
            Some(Cell::Text(text, is_number)) => shown(
                if *is_number {
                    Cow::from(&**text)
                } else {
                    as_text(text)
                },
                is_terminal,
            )
            .into_owned(),
            None => String::new(),
        };
        table.write_field(form.time_cell(time))?;
        Ok(table.write_record(cells.iter().map(text))?)
    })?;
    table.flush().map(|()| rows)
}

fn shown(text: Cow<'_, str>, is_terminal: bool) -> Cow<'_, str> {
    if is_terminal {
        printable(&text).into()
    } else {
        text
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
