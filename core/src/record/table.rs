//! Rows of series, time and value, as CSV or Parquet.

mod columns;

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::Value;
use columns::Parquet;

/// A table that is being written.
pub struct Table {
    sink: Sink,
    rows: u64,
    /// Where it is written, and where it goes when it is finished.
    pending: Option<(TempPath, PathBuf)>,
}

enum Sink {
    Csv(Box<csv::Writer<Box<dyn Write + Send>>>),
    Parquet(Box<Parquet>),
}

impl Table {
    /// CSV with the columns `series`, `time` and `value`.
    pub fn csv(out: impl Write + Send + 'static) -> io::Result<Self> {
        let mut writer: csv::Writer<Box<dyn Write + Send>> =
            csv::Writer::from_writer(Box::new(out));
        writer
            .write_record(["series", "time", "value"])
            .map_err(io_error)?;
        Ok(Self {
            sink: Sink::Csv(Box::new(writer)),
            rows: 0,
            pending: None,
        })
    }

    /// Parquet if the name ends in `.parquet`, and otherwise CSV. The file appears, or replaces
    /// the one that is there, only when the table is finished.
    pub fn create(path: &Path) -> io::Result<Self> {
        let has_extension = |wanted: &str| {
            path.extension()
                .is_some_and(|it| it.eq_ignore_ascii_case(wanted))
        };
        if has_extension("bag") {
            return Err(io::Error::other(
                "that is the name of a recording; use .csv or .parquet",
            ));
        }
        let (file, pending): (File, Option<(TempPath, PathBuf)>) = match std::fs::metadata(path) {
            // A pipe or a device cannot be replaced.
            Ok(existing) if !existing.is_file() => (File::create(path)?, None),
            _ => {
                let (file, target) = crate::settings::replacement_for(path)?;
                let (file, temporary) = file.into_parts();
                (file, Some((temporary, target)))
            }
        };
        let sink: Sink = match has_extension("parquet") {
            true => Sink::Parquet(Box::new(Parquet::new(file)?)),
            false => Self::csv(file)?.sink,
        };
        Ok(Self {
            sink,
            rows: 0,
            pending,
        })
    }

    /// Adds a row for a number or a state, and returns whether the value was either.
    pub fn row(&mut self, series: &str, time: f64, value: &Value) -> io::Result<bool> {
        let (number, state): (Option<Value>, Option<&str>) = (value.as_number(), value.as_state());
        match (&mut self.sink, &number, state) {
            (_, None, None) => return Ok(false),
            (Sink::Parquet(table), ..) => table.row(series, time, number.as_ref(), state)?,
            (Sink::Csv(table), ..) => {
                let cell: Cow<'_, str> = match &number {
                    Some(Value::Integer(whole)) => whole.to_string().into(),
                    Some(float) => float.to_string().into(),
                    None => as_text(state.unwrap_or_default()),
                };
                (table.write_record([&*as_text(series), &time.to_string(), &cell]))
                    .map_err(io_error)?;
            }
        }
        self.rows += 1;
        Ok(true)
    }

    /// Passes on the CSV rows so far.
    pub fn flush(&mut self) -> io::Result<()> {
        match &mut self.sink {
            Sink::Csv(table) => table.flush(),
            Sink::Parquet(_) => Ok(()),
        }
    }

    /// Completes the file, and gives the number of its rows. Dropping it instead leaves no file.
    pub fn finish(self) -> io::Result<u64> {
        match self.sink {
            Sink::Csv(mut table) => table.flush()?,
            Sink::Parquet(table) => table.finish()?,
        }
        if let Some((temporary, target)) = self.pending {
            File::options().write(true).open(&temporary)?.sync_all()?;
            temporary.persist(target)?;
        }
        Ok(self.rows)
    }
}

/// A spreadsheet would run text that begins like a formula.
fn as_text(text: &str) -> Cow<'_, str> {
    match text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        true => format!("'{text}").into(),
        false => text.into(),
    }
}

/// Keeps the kind, by which a closed pipe is known.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
