//! The Parquet form of a table, of which a whole file can be written at any moment.

use std::fs::File;
use std::io::{self, Seek as _, Write};
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::column::writer::ColumnCloseResult;
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::types::Type;

use super::Form;
use crate::Value;

pub(super) const GROUP_BYTES: usize = 32 << 20;

pub(super) struct Parquet {
    /// Holds the full groups of rows, encoded.
    scratch: SerializedFileWriter<File>,
    schema: String,
    group: Group,
    has_units: bool,
}

#[derive(Default)]
struct Group {
    series: Vec<ByteArray>,
    times: Nullable<f64>,
    values: Nullable<f64>,
    texts: Nullable<ByteArray>,
    /// It is empty if the table has no such column.
    units: Vec<ByteArray>,
    bytes: usize,
}

#[derive(Default)]
pub(super) struct Nullable<T> {
    present: Vec<T>,
    /// For each row, 1 if it has a value.
    levels: Vec<i16>,
}

impl Parquet {
    pub(super) fn new(scratch: File, form: Form) -> io::Result<Self> {
        let [across, up] = form.axes();
        let units = if form.has_units {
            "required binary unit (STRING);"
        } else {
            ""
        };
        let columns = format!(
            "required binary series (STRING); optional double {across}; optional double {up}; optional binary text (STRING);"
        );
        let schema = format!("message series {{ {columns} {units} }}");
        Ok(Self {
            scratch: writer(scratch, &schema)?,
            schema,
            group: Group::default(),
            has_units: form.has_units,
        })
    }

    /// `text` has a string, or an integer, that `value` does not print the same as.
    pub(super) fn row(
        &mut self,
        series: &str,
        unit: &str,
        time: Option<f64>,
        number: Option<&Value>,
        string: Option<&str>,
    ) -> io::Result<()> {
        let value = number.and_then(Value::as_point);
        let text = match (number, value) {
            _ if let Some(string) = string => value
                .is_none_or(|it| it.to_string() != string)
                .then(|| string.into()),
            (Some(Value::Integer(whole)), Some(value)) if value as i128 != *whole => {
                Some(whole.to_string().as_str().into())
            }
            _ => None,
        };
        let group = &mut self.group;
        group.bytes += 100 + series.len() + text.as_ref().map_or(0, ByteArray::len);
        group.series.push(series.into());
        group.units.extend(self.has_units.then(|| unit.into()));
        group.times.push(time);
        group.values.push(value);
        group.texts.push(text);
        if group.bytes >= GROUP_BYTES {
            std::mem::take(group).write_to(&mut self.scratch)?;
        }
        Ok(())
    }

    /// Writes a file of all the rows so far. The full groups are copied without being decoded.
    pub(super) fn write_to(&mut self, out: impl Write + Send) -> io::Result<()> {
        self.scratch.flush()?;
        let mut file = writer(out, &self.schema)?;
        let copied = self.copy_full_groups(&mut file);
        // Reading has moved the position at which the next group is written.
        self.scratch.inner().seek(io::SeekFrom::End(0))?;
        copied?;
        if !self.group.series.is_empty() {
            self.group.write_to(&mut file)?;
        }
        file.close()?;
        Ok(())
    }

    fn copy_full_groups(
        &self,
        file: &mut SerializedFileWriter<impl Write + Send>,
    ) -> Result<(), ParquetError> {
        for full in self.scratch.flushed_row_groups() {
            let mut group = file.next_row_group()?;
            for column in full.columns() {
                let written = ColumnCloseResult {
                    bytes_written: column.compressed_size() as u64,
                    rows_written: full.num_rows() as u64,
                    metadata: column.clone(),
                    bloom_filter: None,
                    column_index: None,
                    offset_index: None,
                };
                group.append_column(self.scratch.inner(), written)?;
            }
            group.close()?;
        }
        Ok(())
    }
}

impl Group {
    fn write_to(
        &self,
        file: &mut SerializedFileWriter<impl Write + Send>,
    ) -> Result<(), ParquetError> {
        let mut group = file.next_row_group()?;
        write_column::<ByteArrayType>(&mut group, &self.series, None)?;
        self.times.write_to::<DoubleType>(&mut group)?;
        self.values.write_to::<DoubleType>(&mut group)?;
        self.texts.write_to::<ByteArrayType>(&mut group)?;
        if !self.units.is_empty() {
            write_column::<ByteArrayType>(&mut group, &self.units, None)?;
        }
        group.close().map(drop)
    }
}

impl<T> Nullable<T> {
    pub(super) fn write_to<D: DataType<T = T>>(
        &self,
        group: &mut SerializedRowGroupWriter<'_, impl Write + Send>,
    ) -> Result<(), ParquetError> {
        write_column::<D>(group, &self.present, Some(&self.levels))
    }

    pub(super) fn push(&mut self, value: Option<T>) {
        self.levels.push(value.is_some().into());
        self.present.extend(value);
    }
}

pub(super) fn writer<W: Write + Send>(
    out: W,
    schema: &str,
) -> Result<SerializedFileWriter<W>, ParquetError> {
    writer_of(out, parquet::schema::parser::parse_message_type(schema)?)
}

pub(super) fn writer_of<W: Write + Send>(
    out: W,
    schema: Type,
) -> Result<SerializedFileWriter<W>, ParquetError> {
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_statistics_enabled(parquet::file::properties::EnabledStatistics::Chunk)
        .set_offset_index_disabled(true);
    SerializedFileWriter::new(out, Arc::new(schema), Arc::new(properties.build()))
}

pub(super) fn write_column<T: DataType>(
    group: &mut SerializedRowGroupWriter<'_, impl Write + Send>,
    values: &[T::T],
    levels: Option<&[i16]>,
) -> Result<(), ParquetError> {
    let mut column = group
        .next_column()?
        .ok_or_else(|| ParquetError::General("no such column".into()))?;
    column.typed::<T>().write_batch(values, levels, None)?;
    column.close()
}
