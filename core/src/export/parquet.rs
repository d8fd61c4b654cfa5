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
use crate::file::start_writeback;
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
    groups: Arc<Mutex<SerializedFileWriter<File>>>,
    /// That file is the table itself, and not one from which it is copied.
    is_in_place: bool,
    /// It gives each group back, whose memory serves again.
    encoder: Pipeline<Result<Group, ParquetError>>,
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
    /// It becomes that file, by [`Parquet::finish`].
    pub(super) fn in_place(file: File, form: Form) -> io::Result<Self> {
        Ok(Self {
            is_in_place: true,
            ..Self::in_scratch(file, form)?
        })
    }

    /// It is copied from that file, by [`Parquet::write_to`].
    pub(super) fn in_scratch(scratch: File, form: Form) -> io::Result<Self> {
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
            groups: Arc::new(Mutex::new(writer(scratch, &schema)?)),
            is_in_place: false,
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
        group.add_label(label, 1);
        group.bytes += text.as_deref().map_or(0, str::len);
        group.times.push(time);
        group.values.push(value);
        group.texts.push(text.as_deref().map(ByteArray::from));
        self.end_group_if_full()
    }

    /// Adds a row for each of the numbers, which are finite.
    pub(super) fn numbers(
        &mut self,
        label: &Arc<Label>,
        mut times: &[f64],
        mut numbers: &[f64],
    ) -> io::Result<()> {
        while !numbers.is_empty() {
            let group = &mut self.group;
            let count = numbers.len().min(group.room_for(label));
            group.add_label(label, count);
            group.times.extend(times[..count].iter().copied());
            // Adding zero makes -0 a plain zero, as in the other forms.
            group
                .values
                .extend(numbers[..count].iter().map(|it| it + 0.0));
            group.texts.skip(count);
            times = &times[count..];
            numbers = &numbers[count..];
            self.end_group_if_full()?;
        }
        Ok(())
    }

    pub(super) fn is_in_place(&self) -> bool {
        self.is_in_place
    }

    /// Completes a file that is written in place.
    pub(super) fn finish(&mut self) -> io::Result<()> {
        self.wait_for_encoder()?;
        let mut file = self.groups.lock();
        if !self.group.labels.is_empty() {
            self.group.write_to(&mut file, self.has_units)?;
        }
        file.finish()?;
        file.flush()
    }

    /// Writes a file of all the rows so far. The full groups are copied without being decoded.
    pub(super) fn write_to(&mut self, out: impl Write + Send) -> io::Result<()> {
        self.wait_for_encoder()?;
        let mut scratch = self.groups.lock();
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

    #[inline]
    fn end_group_if_full(&mut self) -> io::Result<()> {
        if self.group.rows() >= GROUP_ROWS || self.group.bytes >= GROUP_BYTES {
            self.end_group()?;
        }
        Ok(())
    }

    fn end_group(&mut self) -> Result<(), ParquetError> {
        let mut next = Group::default();
        if self.encoder.len() >= WAITING_GROUPS || self.encoder.has_result() {
            next = self.encoder.take().transpose()?.unwrap_or_default();
            next.clear();
        }
        let full = std::mem::replace(&mut self.group, next);
        let groups = self.groups.clone();
        let has_units = self.has_units;
        let is_in_place = self.is_in_place;
        self.encoder.start(move || {
            let mut file = groups.lock();
            full.write_to(&mut file, has_units)?;
            if is_in_place {
                start_writeback(file.inner());
            }
            Ok(full)
        });
        Ok(())
    }

    fn wait_for_encoder(&mut self) -> Result<(), ParquetError> {
        while let Some(encoded) = self.encoder.take() {
            encoded?;
        }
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
    fn rows(&self) -> usize {
        self.times.levels.len()
    }

    /// How many rows of that series make it full.
    fn room_for(&self, label: &Label) -> usize {
        let by_bytes = (GROUP_BYTES - self.bytes).div_ceil(label.heading.len().max(1));
        by_bytes.min(GROUP_ROWS - self.rows())
    }

    #[inline]
    fn add_label(&mut self, label: &Arc<Label>, count: usize) {
        match self.labels.last_mut() {
            Some((last, rows)) if Arc::ptr_eq(last, label) => *rows += count,
            _ => self.labels.push((label.clone(), count)),
        }
        self.bytes += count * label.heading.len();
    }

    fn clear(&mut self) {
        self.labels.clear();
        self.times.clear();
        self.values.clear();
        self.texts.clear();
        self.bytes = 0;
    }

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

    fn extend(&mut self, values: impl ExactSizeIterator<Item = T>) {
        self.levels.resize(self.levels.len() + values.len(), 1);
        self.present.extend(values);
    }

    /// Adds that many rows with no value.
    fn skip(&mut self, rows: usize) {
        self.levels.resize(self.levels.len() + rows, 0);
    }

    fn clear(&mut self) {
        self.present.clear();
        self.levels.clear();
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
