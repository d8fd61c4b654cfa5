//! The Parquet form of a wide table.
//!
//! Each group of rows has a description of every column, which is held until the end. So a group
//! is measured by its values alone, and is larger where there are more columns.

use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::{LogicalType, Repetition, Type as Physical};
use parquet::data_type::{ByteArray, ByteArrayType, DoubleType};
use parquet::errors::ParquetError;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;

use super::{Cell, Row, Wide};
use crate::export::Form;
use crate::export::parquet::{GROUP_BYTES, write_column, writer_of};

const GROUP_BYTES_FOR_A_COLUMN: usize = 8 << 10;
/// A value and the number of its row.
const VALUE_BYTES: usize = 12;

struct Group {
    columns: Vec<Column>,
    rows: u32,
    bytes: usize,
}

/// The values of one column, with no room for its empty cells.
#[derive(Default)]
struct Column {
    has_text: bool,
    rows: Vec<u32>,
    numbers: Vec<f64>,
    texts: Vec<ByteArray>,
}

impl Wide {
    /// A column is of doubles, unless it has any text. Gives the number of rows.
    pub(in crate::export) fn write_parquet(
        &mut self,
        form: Form,
        out: impl Write + Send,
    ) -> io::Result<u64> {
        let time = super::Column {
            heading: form.axes()[0].to_owned(),
            has_text: false,
        };
        let headings = || std::iter::once(&time).chain(&self.columns);
        let fields = headings().map(|it| field(&it.heading, it.has_text));
        let schema = Type::group_type_builder("series")
            .with_fields(fields.collect::<Result<_, _>>()?)
            .build()?;
        let mut file = writer_of(out, schema)?;
        let columns = headings().map(|it| Column {
            has_text: it.has_text,
            ..Column::default()
        });
        let mut group = Group {
            columns: columns.collect(),
            rows: 0,
            bytes: 0,
        };
        let limit = GROUP_BYTES.max(group.columns.len() * GROUP_BYTES_FOR_A_COLUMN);
        let rows = self.rows(|time, cells| {
            group.add(time, cells);
            if group.bytes >= limit {
                group.write_to(&mut file)?;
            }
            Ok(())
        })?;
        if group.rows > 0 {
            group.write_to(&mut file)?;
        }
        file.close()?;
        Ok(rows)
    }
}

fn field(name: &str, has_text: bool) -> Result<Arc<Type>, ParquetError> {
    let physical = if has_text {
        Physical::BYTE_ARRAY
    } else {
        Physical::DOUBLE
    };
    Type::primitive_type_builder(name, physical)
        .with_repetition(Repetition::OPTIONAL)
        .with_logical_type(has_text.then_some(LogicalType::String))
        .build()
        .map(Arc::new)
}

impl Group {
    fn add(&mut self, time: Option<f64>, cells: &Row<'_>) {
        if let Some(time) = time {
            self.bytes += self.columns[0].add(self.rows, Cell::Number(time));
        }
        for &(series, cell) in cells {
            self.bytes += self.columns[series + 1].add(self.rows, cell);
        }
        self.rows += 1;
    }

    /// It is empty afterwards.
    fn write_to(
        &mut self,
        file: &mut SerializedFileWriter<impl Write + Send>,
    ) -> Result<(), ParquetError> {
        let mut group = file.next_row_group()?;
        let mut levels = vec![0; self.rows as usize];
        for column in &mut self.columns {
            levels.fill(0);
            for row in std::mem::take(&mut column.rows) {
                levels[row as usize] = 1;
            }
            if column.has_text {
                write_column::<ByteArrayType>(
                    &mut group,
                    &std::mem::take(&mut column.texts),
                    Some(&levels),
                )?;
            } else {
                write_column::<DoubleType>(
                    &mut group,
                    &std::mem::take(&mut column.numbers),
                    Some(&levels),
                )?;
            }
        }
        self.rows = 0;
        self.bytes = 0;
        group.close().map(drop)
    }
}

impl Column {
    /// Gives the memory that it takes.
    fn add(&mut self, row: u32, cell: Cell<'_>) -> usize {
        self.rows.push(row);
        let text = match cell {
            Cell::Number(number) if !self.has_text => {
                self.numbers.push(number);
                return VALUE_BYTES;
            }
            Cell::Number(number) => ByteArray::from(number.to_string().as_str()),
            Cell::Text(text) | Cell::Digits(text) => ByteArray::from(text),
        };
        let bytes = VALUE_BYTES + size_of::<ByteArray>() + text.len();
        self.texts.push(text);
        bytes
    }
}
