//! The table of a run's results, in CSV or Parquet.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use parquet::data_type::{ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::writer::SerializedFileWriter;

use super::output::{Output, is_parquet};
use super::parquet::{Nullable, write_column, writer};
use super::table::{as_text, cell_of};
use crate::Value;
use crate::file::IfExists;
use crate::text::printable;

const COLUMNS: [&str; 7] = [
    "run",
    "epoch",
    "simulated_time",
    "component",
    "quantity",
    "unit",
    "value",
];
const SCHEMA: &str = "message results {
    required binary run (STRING);
    required int64 epoch;
    optional int64 simulated_time (TIMESTAMP(MICROS, true));
    required binary component (STRING);
    required binary quantity (STRING);
    required binary unit (STRING);
    optional double value;
    optional binary text (STRING);
}";
const GROUP_ROWS: usize = 100_000;

/// A table that is being written. A file appears only when it is finished.
pub struct ResultTable {
    format: Format,
    rows: u64,
    is_terminal: bool,
}

pub(super) struct ResultRow {
    pub epoch: i64,
    pub time: Option<f64>,
    pub component: Arc<str>,
    pub quantity: Arc<str>,
    pub unit: String,
    pub value: Value,
}

enum Format {
    Csv(Box<csv::Writer<Output>>),
    Parquet(Box<(SerializedFileWriter<Output>, Group)>),
}

#[derive(Default)]
struct Group {
    runs: Vec<ByteArray>,
    epochs: Vec<i64>,
    times: Nullable<i64>,
    /// The component, the quantity and the unit.
    names: [Vec<ByteArray>; 3],
    values: Nullable<f64>,
    texts: Nullable<ByteArray>,
}

impl ResultTable {
    /// Parquet if the name ends in `.parquet`, and otherwise CSV. `-` is standard output.
    pub fn create(path: &Path, if_exists: IfExists) -> io::Result<Self> {
        let (output, is_terminal) = Output::create(path, if_exists)?;
        let format = if is_parquet(path) {
            Format::Parquet(Box::new((writer(output, SCHEMA)?, Group::default())))
        } else {
            let mut table = csv::Writer::from_writer(output);
            table.write_record(COLUMNS)?;
            Format::Csv(Box::new(table))
        };
        Ok(Self {
            format,
            rows: 0,
            is_terminal,
        })
    }

    pub(super) fn row(&mut self, run: &str, row: ResultRow) -> io::Result<()> {
        let ResultRow {
            epoch,
            time,
            component,
            quantity,
            unit,
            value,
        } = row;
        let time = time
            .and_then(|seconds| Timestamp::from_microsecond((seconds * 1e6).round() as i64).ok());
        self.rows += 1;
        match &mut self.format {
            Format::Csv(table) => {
                let time = time.map(|it| it.to_string()).unwrap_or_default();
                let [run, component, quantity, unit] =
                    [run, &component, &quantity, &unit].map(as_text);
                let cells = [
                    run,
                    epoch.to_string().into(),
                    time.into(),
                    component,
                    quantity,
                    unit,
                    cell_of(&value),
                ];
                let shown = cells.map(|cell| {
                    if self.is_terminal {
                        printable(&cell).into()
                    } else {
                        cell
                    }
                });
                Ok(table.write_record(shown.iter().map(|cell| cell.as_bytes()))?)
            }
            Format::Parquet(both) => {
                let (file, group) = &mut **both;
                group.runs.push(run.into());
                group.epochs.push(epoch);
                group.times.push(time.map(Timestamp::as_microsecond));
                for (column, name) in group.names.iter_mut().zip([&*component, &quantity, &unit]) {
                    column.push(name.into());
                }
                group.values.push(value.as_point());
                group.texts.push(value.as_str().map(ByteArray::from));
                if group.runs.len() == GROUP_ROWS {
                    std::mem::take(group).write_to(file)?;
                }
                Ok(())
            }
        }
    }

    /// Completes the table, and gives the number of its rows.
    pub fn finish(self) -> io::Result<u64> {
        let output = match self.format {
            Format::Csv(table) => table.into_inner().map_err(|error| error.into_error())?,
            Format::Parquet(both) => {
                let (mut file, group) = *both;
                if !group.runs.is_empty() {
                    group.write_to(&mut file)?;
                }
                file.into_inner()?
            }
        };
        output.finish().map(|()| self.rows)
    }
}

impl Group {
    fn write_to(
        &self,
        file: &mut SerializedFileWriter<impl Write + Send>,
    ) -> Result<(), ParquetError> {
        let mut group = file.next_row_group()?;
        write_column::<ByteArrayType>(&mut group, &self.runs, None)?;
        write_column::<Int64Type>(&mut group, &self.epochs, None)?;
        self.times.write_to::<Int64Type>(&mut group)?;
        for names in &self.names {
            write_column::<ByteArrayType>(&mut group, names, None)?;
        }
        self.values.write_to::<DoubleType>(&mut group)?;
        self.texts.write_to::<ByteArrayType>(&mut group)?;
        group.close().map(drop)
    }
}
