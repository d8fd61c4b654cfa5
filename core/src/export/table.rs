//! Rows of series, time and value, and where they go.

use std::borrow::Cow;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::csv_rows::{self, CsvRows, write_decimal};
use super::label::Label;
use super::output::{Output, is_parquet};
use super::parquet::Parquet;
use super::wide::{Cell, Wide};
use crate::Value;
use crate::file::IfExists;
use crate::series::Point;
use crate::text::printable;

/// A double has every integer below this.
const EXACT_INTEGERS: f64 = 9e15;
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
    /// Of the latest row that was added by name.
    label: Option<Arc<Label>>,
}

enum Format {
    Csv(CsvRows),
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

    pub(super) fn heading<'a>(self, series: &'a str, unit: &str) -> Cow<'a, str> {
        if self.has_units && !unit.is_empty() {
            format!("{series} [{unit}]").into()
        } else {
            series.into()
        }
    }

    #[inline]
    pub(super) fn write_time(self, time: Option<f64>, out: &mut String) {
        let Some(time) = time else { return };
        if self.has_iso_times
            && !self.is_spectrum
            && let Ok(instant) = jiff::Timestamp::from_microsecond((time * 1e6).round() as i64)
        {
            let local = instant.to_zoned(jiff::tz::TimeZone::system());
            *out += &local.strftime("%Y-%m-%dT%H:%M:%S%.6f%:z").to_string();
        } else {
            write_decimal(time, out);
        }
    }

    pub(super) fn bom(self) -> &'static str {
        if self.has_bom { "\u{feff}" } else { "" }
    }
}

impl Table {
    /// Parquet if the name ends in `.parquet`, and otherwise CSV. `-` is standard output. A file
    /// appears only when the table is finished.
    pub fn create(path: &Path, if_exists: IfExists, form: Form) -> io::Result<Self> {
        Self::open(path, if_exists, form, false)
    }

    fn open(path: &Path, if_exists: IfExists, form: Form, is_live: bool) -> io::Result<Self> {
        let (output, is_terminal) = Output::create(path, if_exists)?;
        let format = if form.is_wide {
            Format::Wide {
                rows: Box::default(),
                is_parquet: is_parquet(path),
            }
        } else if is_parquet(path) {
            Format::Parquet(Box::new(parquet_for(&output, form, is_live)?))
        } else {
            Format::Csv(CsvRows::new(form, is_terminal))
        };
        Ok(Self {
            form,
            format,
            output,
            rows: 0,
            safe_rows: 0,
            is_live,
            is_terminal,
            snapshot_due: Instant::now(),
            label: None,
        })
    }

    /// The same for a live source, whose rows cannot be had again: the file appears at once, and
    /// is whole at every moment, unless it is wide.
    pub fn create_live(path: &Path, if_exists: IfExists, form: Form) -> io::Result<Self> {
        let mut table = Self::open(path, if_exists, form, !form.is_wide)?;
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
        let label = match self.label.take() {
            Some(latest) if latest.is(series, unit) => latest,
            _ => self.label(series, unit),
        };
        let outcome = self.row_read_as(&label, time, value, value);
        self.label = Some(label);
        outcome
    }

    pub(super) fn label(&self, series: &str, unit: &str) -> Arc<Label> {
        Arc::new(Label::new(series, unit, self.form, self.is_terminal))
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

    /// A wide table keeps the values of one message in one row, where several have the same time.
    #[inline]
    pub(super) fn begin_message(&mut self, message: u32) {
        if let Format::Wide { rows, .. } = &mut self.format {
            rows.message = Some(message);
        }
    }

    /// The same as [`Table::row_in`] for a value that a field has read as another, as with a
    /// decimal comma.
    #[inline]
    pub(super) fn row_read_as(
        &mut self,
        label: &Arc<Label>,
        time: Option<f64>,
        sent: &Value,
        value: &Value,
    ) -> io::Result<bool> {
        let point = value.as_point();
        if point.is_none() && value.as_state().is_none() {
            return Ok(false);
        }
        match &mut self.format {
            Format::Wide { rows, .. } => add_wide(rows, label, time, value)?,
            Format::Parquet(table) => {
                table.row(label, time, point, exact_text(sent, value, point))?
            }
            Format::Csv(table) => {
                table.add(label, time, value);
                if table.text.len() >= csv_rows::BUFFER_BYTES {
                    self.write_out()?;
                }
            }
        }
        self.rows += 1;
        Ok(true)
    }

    /// Adds a row for each number that is finite, and returns how many those are.
    #[inline]
    pub(super) fn numbers(
        &mut self,
        label: &Arc<Label>,
        times: &[f64],
        numbers: &[f64],
    ) -> io::Result<u64> {
        if let Format::Parquet(table) = &mut self.format
            && numbers.iter().all(|it| it.is_finite())
        {
            table.numbers(label, times, numbers)?;
            self.rows += numbers.len() as u64;
            return Ok(numbers.len() as u64);
        }
        let before = self.rows;
        for (&time, &number) in times.iter().zip(numbers).filter(|(_, it)| it.is_finite()) {
            match &mut self.format {
                Format::Wide { rows, .. } if number.abs() < EXACT_INTEGERS => {
                    let column = label.column_in(rows)?;
                    // Adding zero takes the sign from -0.
                    rows.add(column, Some(time), Cell::Number(number + 0.0))?;
                }
                Format::Wide { rows, .. } => {
                    add_wide(rows, label, Some(time), &Point::new(time, number).exact())?
                }
                Format::Parquet(table) => table.numbers(label, &[time], &[number])?,
                Format::Csv(table) => {
                    table.add_number(label, time, number);
                    if table.text.len() >= csv_rows::BUFFER_BYTES {
                        self.write_out()?;
                    }
                }
            }
            self.rows += 1;
        }
        Ok(self.rows - before)
    }

    pub(super) fn is_wide(&self) -> bool {
        self.form.is_wide
    }

    pub(super) fn is_live(&self) -> bool {
        self.is_live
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
                let outcome = output.append(table.text.as_bytes());
                table.text.clear();
                outcome?;
            }
            (
                Format::Wide {
                    rows,
                    is_parquet: true,
                },
                output,
            ) => self.rows = rows.write_parquet(self.form, output)?,
            (Format::Wide { rows, .. }, output) => {
                self.rows = rows.write_csv(self.form, self.is_terminal, output)?
            }
            (Format::Parquet(table), _) if table.is_in_place() => table.finish()?,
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

fn parquet_for(output: &Output, form: Form, is_live: bool) -> io::Result<Parquet> {
    match output {
        Output::File(file) if is_live => {
            let scratch = tempfile::tempfile_in(file.folder()).or_else(|_| tempfile::tempfile());
            Parquet::in_scratch(scratch?, form)
        }
        Output::File(file) => Parquet::in_place(file.handle()?, form),
        Output::Stream(_) => Parquet::in_scratch(tempfile::tempfile()?, form),
    }
}

/// The value is a number or a state.
fn add_wide(table: &mut Wide, label: &Label, time: Option<f64>, value: &Value) -> io::Result<()> {
    let column = label.column_in(table)?;
    let number = value.as_number();
    let is_exact = |point: &f64| {
        (matches!(number, Some(Value::Float(_))) || point.abs() < EXACT_INTEGERS)
            && value.as_str().is_none_or(|text| text == point.to_string())
    };
    if let Some(point) = value.as_point().filter(is_exact) {
        return table.add(column, time, Cell::Number(point));
    }
    let text = value.as_state().map_or_else(|| cell_of(value), Cow::from);
    match number {
        Some(_) => table.add(column, time, Cell::Digits(&text)),
        None => table.add(column, time, Cell::Text(&text)),
    }
}

/// A string or an integer that its point does not print the same as.
#[inline]
fn exact_text<'a>(sent: &'a Value, value: &'a Value, point: Option<f64>) -> Option<Cow<'a, str>> {
    match (sent.as_str().or(value.as_state()), value, point) {
        (Some(text), _, Some(point)) if point.to_string() == text => None,
        (Some(text), ..) => Some(text.into()),
        (None, Value::Integer(whole), Some(point)) if point as i128 != *whole => {
            Some(whole.to_string().into())
        }
        _ => None,
    }
}

pub(super) fn shown(text: Cow<'_, str>, is_terminal: bool) -> Cow<'_, str> {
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
