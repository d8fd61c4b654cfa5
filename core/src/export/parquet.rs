//! The Parquet form of a table, of which a whole file can be written at any moment.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Seek as _, Write};
use std::sync::Arc;

use parking_lot::Mutex;
use parquet::basic::{Compression, Type as Physical};
use parquet::column::writer::ColumnCloseResult;
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{
    SerializedColumnWriter, SerializedFileWriter, SerializedRowGroupWriter,
};
use parquet::schema::types::Type;

use super::Form;
use super::label::Label;
use crate::pipeline::Pipeline;

pub(super) const GROUP_BYTES: usize = 32 << 20;
const GROUP_ROWS: usize = 1 << 17;
/// This many full groups may wait to be encoded.
const WAITING_GROUPS: usize = 2;
/// A column of numbers has a dictionary while that is no larger, as for a converter of 12 bits.
/// Filling a larger one takes long, and measurements rarely repeat.
const NUMBERS_DICTIONARY_BYTES: usize = 64 << 10;

pub(super) struct Parquet {
    /// Holds the full groups of rows, which another thread encodes.
    scratch: Arc<Mutex<SerializedFileWriter<File>>>,
    encoder: Pipeline<Result<(), ParquetError>>,
    schema: String,
    group: Group,
    has_units: bool,
}

#[derive(Default)]
struct Group {
    /// Each with the number of consecutive rows that have it.
    labels: Vec<(Arc<Label>, usize)>,
    times: Nullable<f64>,
    values: Nullable<f64>,
    texts: Nullable<ByteArray>,
    /// Of its names and texts.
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
            scratch: Arc::new(Mutex::new(writer(scratch, &schema)?)),
            encoder: Pipeline::new("encoding", 1),
            schema,
            group: Group::default(),
            has_units: form.has_units,
        })
    }

    #[inline(always)]
    pub(super) fn row(
        &mut self,
        label: &Arc<Label>,
        time: Option<f64>,
        value: Option<f64>,
        text: Option<Cow<'_, str>>,
    ) -> io::Result<()> {
        let group = &mut self.group;
        match group.labels.last_mut() {
            Some((last, rows)) if Arc::ptr_eq(last, label) => *rows += 1,
            _ => group.labels.push((label.clone(), 1)),
        }
        group.bytes += label.heading.len() + text.as_deref().map_or(0, str::len);
        group.times.push(time);
        group.values.push(value);
        group.texts.push(text.as_deref().map(ByteArray::from));
        if group.times.levels.len() >= GROUP_ROWS || group.bytes >= GROUP_BYTES {
            self.end_group()?;
        }
        Ok(())
    }

    /// Writes a file of all the rows so far. The full groups are copied without being decoded.
    pub(super) fn write_to(&mut self, out: impl Write + Send) -> io::Result<()> {
        while let Some(encoded) = self.encoder.take() {
            encoded?;
        }
        let mut scratch = self.scratch.lock();
        scratch.flush()?;
        let mut file = writer(out, &self.schema)?;
        let copied = copy_groups(&scratch, &mut file);
        // Reading has moved the position at which the next group is written.
        scratch.inner().seek(io::SeekFrom::End(0))?;
        copied?;
        if !self.group.labels.is_empty() {
            self.group.write_to(&mut file, self.has_units)?;
        }
        file.close()?;
        Ok(())
    }

    fn end_group(&mut self) -> Result<(), ParquetError> {
        if self.encoder.len() >= WAITING_GROUPS {
            self.encoder.take().transpose()?;
        }
        let group = std::mem::take(&mut self.group);
        let scratch = self.scratch.clone();
        let has_units = self.has_units;
        self.encoder
            .start(move || group.write_to(&mut scratch.lock(), has_units));
        Ok(())
    }
}

fn copy_groups(
    scratch: &SerializedFileWriter<File>,
    file: &mut SerializedFileWriter<impl Write + Send>,
) -> Result<(), ParquetError> {
    for full in scratch.flushed_row_groups() {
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
            group.append_column(scratch.inner(), written)?;
        }
        group.close()?;
    }
    Ok(())
}

impl Group {
    fn write_to(
        &self,
        file: &mut SerializedFileWriter<impl Write + Send>,
        has_units: bool,
    ) -> Result<(), ParquetError> {
        let mut group = file.next_row_group()?;
        self.write_labels(&mut group, |label| &label.name)?;
        self.times.write_to::<DoubleType>(&mut group)?;
        self.values.write_to::<DoubleType>(&mut group)?;
        self.texts.write_to::<ByteArrayType>(&mut group)?;
        if has_units {
            self.write_labels(&mut group, |label| &label.unit)?;
        }
        group.close().map(drop)
    }

    /// The writer wants a handle of the text for each row. A few of those serve again and again.
    fn write_labels(
        &self,
        group: &mut SerializedRowGroupWriter<'_, impl Write + Send>,
        text_of: impl Fn(&Label) -> &ByteArray,
    ) -> Result<(), ParquetError> {
        const HANDLES: usize = 1024;
        let mut column = next_column(group)?;
        let writer = column.typed::<ByteArrayType>();
        let mut texts: Vec<ByteArray> = Vec::new();
        let mut filled = 0;
        for (label, rows) in &self.labels {
            let text = text_of(label);
            for _ in 0..*rows {
                match texts.get_mut(filled) {
                    Some(earlier) if std::ptr::eq(earlier.data(), text.data()) => {}
                    Some(earlier) => *earlier = text.clone(),
                    None => texts.push(text.clone()),
                }
                filled += 1;
                if filled == HANDLES {
                    writer.write_batch(&texts, None, None)?;
                    filled = 0;
                }
            }
        }
        writer.write_batch(&texts[..filled], None, None)?;
        column.close()
    }
}

impl<T> Nullable<T> {
    pub(super) fn write_to<D: DataType<T = T>>(
        &self,
        group: &mut SerializedRowGroupWriter<'_, impl Write + Send>,
    ) -> Result<(), ParquetError> {
        write_column::<D>(group, &self.present, Some(&self.levels))
    }

    #[inline]
    pub(super) fn push(&mut self, value: Option<T>) {
        self.levels.push(value.is_some().into());
        if let Some(value) = value {
            self.present.push(value);
        }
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
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        // Series take turns, so the least and greatest name would let a reader skip nothing.
        .set_column_statistics_enabled("series".into(), EnabledStatistics::None)
        .set_offset_index_disabled(true);
    for column in schema.get_fields() {
        if column.is_primitive() && column.get_physical_type() == Physical::DOUBLE {
            let name = column.name().into();
            properties =
                properties.set_column_dictionary_page_size_limit(name, NUMBERS_DICTIONARY_BYTES);
        }
    }
    SerializedFileWriter::new(out, Arc::new(schema), Arc::new(properties.build()))
}

pub(super) fn write_column<T: DataType>(
    group: &mut SerializedRowGroupWriter<'_, impl Write + Send>,
    values: &[T::T],
    levels: Option<&[i16]>,
) -> Result<(), ParquetError> {
    let mut column = next_column(group)?;
    column.typed::<T>().write_batch(values, levels, None)?;
    column.close()
}

fn next_column<'a>(
    group: &'a mut SerializedRowGroupWriter<'_, impl Write + Send>,
) -> Result<SerializedColumnWriter<'a>, ParquetError> {
    let column = group.next_column()?;
    column.ok_or_else(|| ParquetError::General("no such column".into()))
}
