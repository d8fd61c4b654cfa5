//! The Parquet form of a table, written a group of rows at a time.

use std::fs::File;
use std::io;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};

use crate::Value;

const SCHEMA: &str = "message series {
    required binary series (STRING);
    required double time;
    optional double value;
    optional binary text (STRING);
}";
const GROUP_BYTES: usize = 32 << 20;

pub(super) struct Parquet {
    writer: SerializedFileWriter<File>,
    group: Group,
}

#[derive(Default)]
struct Group {
    series: Vec<ByteArray>,
    times: Vec<f64>,
    /// The values that are not null, and for each row 1 if it has one.
    values: (Vec<f64>, Vec<i16>),
    texts: (Vec<ByteArray>, Vec<i16>),
    bytes: usize,
}

impl Parquet {
    pub fn new(file: File) -> io::Result<Self> {
        let schema = parquet::schema::parser::parse_message_type(SCHEMA)?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY);
        Ok(Self {
            writer: SerializedFileWriter::new(
                file,
                Arc::new(schema),
                Arc::new(properties.build()),
            )?,
            group: Group::default(),
        })
    }

    /// An integer that `value` has to round is also given in `text`.
    pub fn row(
        &mut self,
        series: &str,
        time: f64,
        number: Option<&Value>,
        state: Option<&str>,
    ) -> io::Result<()> {
        let value: Option<f64> = number.and_then(Value::as_point);
        let text: Option<ByteArray> = match (number, value) {
            (Some(Value::Integer(whole)), Some(value)) if value as i128 != *whole => {
                Some(whole.to_string().as_str().into())
            }
            _ => state.map(ByteArray::from),
        };
        let group: &mut Group = &mut self.group;
        group.bytes += 100 + series.len() + text.as_ref().map_or(0, ByteArray::len);
        group.series.push(series.into());
        group.times.push(time);
        group.values.1.push(value.is_some().into());
        group.values.0.extend(value);
        group.texts.1.push(text.is_some().into());
        group.texts.0.extend(text);
        if group.bytes >= GROUP_BYTES {
            self.write_group()?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        if !self.group.times.is_empty() {
            self.write_group()?;
        }
        self.writer.close()?;
        Ok(())
    }

    fn write_group(&mut self) -> Result<(), ParquetError> {
        let Group {
            series,
            times,
            values,
            texts,
            ..
        } = std::mem::take(&mut self.group);
        let mut group = self.writer.next_row_group()?;
        write_column::<ByteArrayType>(&mut group, &series, None)?;
        write_column::<DoubleType>(&mut group, &times, None)?;
        write_column::<DoubleType>(&mut group, &values.0, Some(&values.1))?;
        write_column::<ByteArrayType>(&mut group, &texts.0, Some(&texts.1))?;
        group.close().map(drop)
    }
}

fn write_column<T: DataType>(
    group: &mut SerializedRowGroupWriter<'_, File>,
    values: &[T::T],
    is_present: Option<&[i16]>,
) -> Result<(), ParquetError> {
    let mut column =
        (group.next_column()?).ok_or_else(|| ParquetError::General("no such column".into()))?;
    column.typed::<T>().write_batch(values, is_present, None)?;
    column.close()
}
