//! Parquet tables. They are read a block of rows at a time, and an empty cell costs next to nothing.

mod column;
mod durations;
mod pages;

use std::fs::File;
use std::io::{Read as _, Seek as _, SeekFrom};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Arc;

use parquet::basic::Repetition;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::file::reader::RowGroupReader as _;
use parquet::record::reader::{ReaderIter, TreeBuilder};
use parquet::schema::types::{SchemaDescriptor, Type};

use self::column::{Column, value_of};
use self::pages::CheckedGroup;
use super::table::{self, Cell, Heading, MAX_COLUMNS, Rows};
use super::{FileRequest, Reader, RecordingError};
use crate::Value;

/// A file's description of its columns is held whole, at several times this size.
const MAX_FOOTER_BYTES: u32 = 32 << 20;
const BLOCK_CELLS: usize = 256 << 10;
const MAX_BLOCK_ROWS: usize = 1024;

/// The cells that a row has, each after its column.
type Row = Vec<(usize, Value)>;

struct ParquetRows {
    file: Arc<File>,
    footer: Rc<ParquetMetaData>,
    heading: Heading,
    /// For each column.
    is_needed: Vec<bool>,
    next_group: usize,
    group: Group,
    /// The rows that have been decoded, and the next of them. Their memory serves again.
    block: Vec<Row>,
    next_row: usize,
    /// The present row.
    cells: Vec<Value>,
    filled: Vec<usize>,
    rows_read: u64,
}

/// A group of rows that is being read.
#[derive(Default)]
struct Group {
    rows_left: usize,
    flat: Vec<Column>,
    /// The columns of lists and structures, and their rows.
    nested: Option<(Vec<usize>, ReaderIter)>,
}

pub(super) fn read(request: &FileRequest<'_>) -> Result<Box<dyn Reader>, RecordingError> {
    let file = request.open().map_err(|cause| request.error(cause))?;
    let footer = Rc::new(guarded(|| read_footer(&file)).map_err(|cause| request.error(cause))?);
    let file = Arc::new(file);
    let fields = footer.file_metadata().schema().get_fields();
    let heading = Heading {
        names: fields.iter().map(|it| it.name().to_owned()).collect(),
        units: durations::units_of(footer.file_metadata()).unwrap_or_default(),
        ..Heading::default()
    };
    table::read(request, || {
        Ok(ParquetRows {
            file: file.clone(),
            footer: footer.clone(),
            heading: heading.clone(),
            is_needed: vec![true; heading.names.len()],
            next_group: 0,
            group: Group::default(),
            block: Vec::new(),
            next_row: 0,
            cells: vec![Value::Null; heading.names.len()],
            filled: Vec::new(),
            rows_read: 0,
        })
    })
}

fn read_footer(mut file: &File) -> Result<ParquetMetaData, ParquetError> {
    let refusal = |cause: String| Err(ParquetError::General(cause));
    let mut end = [0; 8];
    let has_end = file
        .seek(SeekFrom::End(-8))
        .and_then(|_| file.read_exact(&mut end));
    let [a, b, c, d, magic @ ..] = end;
    if has_end.is_err() || !magic.starts_with(b"PAR") {
        return refusal("it is not Parquet, or it is cut short".to_owned());
    } else if u32::from_le_bytes([a, b, c, d]) > MAX_FOOTER_BYTES {
        let limit = MAX_FOOTER_BYTES >> 20;
        return refusal(format!(
            "the description of its columns is past the limit of {limit} MiB"
        ));
    }
    let footer = ParquetMetaDataReader::new().parse_and_finish(file)?;
    if footer.file_metadata().schema_descr().num_columns() > MAX_COLUMNS {
        return refusal(format!("it has more than {MAX_COLUMNS} columns"));
    }
    Ok(footer)
}

/// The library panics on some damaged files.
fn guarded<T>(job: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, String> {
    match catch_unwind(AssertUnwindSafe(job)) {
        Ok(Ok(result)) => Ok(result),
        Ok(Err(ParquetError::General(cause))) => Err(crate::text::excerpt(&cause, 200)),
        Ok(Err(ParquetError::External(cause))) => Err(cause.to_string()),
        Ok(Err(error)) => Err(error.to_string()),
        Err(_) => Err("it is damaged".to_owned()),
    }
}

impl ParquetRows {
    fn block_rows(&self) -> usize {
        let columns = self.footer.file_metadata().schema_descr().num_columns();
        (BLOCK_CELLS / columns.max(1)).clamp(1, MAX_BLOCK_ROWS)
    }

    fn open_group(&self) -> Result<Group, ParquetError> {
        let reader = CheckedGroup {
            file: &self.file,
            metadata: self.footer.row_group(self.next_group),
        };
        let schema = self.footer.file_metadata().schema_descr();
        let fields = schema.root_schema().get_fields();
        let is_flat = |field: &Type| {
            field.is_primitive() && field.get_basic_info().repetition() != Repetition::REPEATED
        };
        let mut group = Group {
            rows_left: usize::try_from(reader.metadata.num_rows())?,
            ..Group::default()
        };
        for (leaf, descriptor) in schema.columns().iter().enumerate() {
            let place = schema.get_column_root_idx(leaf);
            if self.is_needed[place] && is_flat(&fields[place]) {
                group.flat.push(Column::new(
                    place,
                    descriptor.clone(),
                    reader.get_column_reader(leaf)?,
                ));
            }
        }
        let is_nested = |place: &usize| self.is_needed[*place] && !is_flat(&fields[*place]);
        let nested = Vec::from_iter((0..fields.len()).filter(is_nested));
        if !nested.is_empty() {
            let root = Type::group_type_builder("nested")
                .with_fields(nested.iter().map(|it| fields[*it].clone()).collect())
                .build()?;
            let rows = TreeBuilder::new()
                .with_batch_size(self.block_rows())
                .as_iter(Arc::new(SchemaDescriptor::new(Arc::new(root))), &reader)?;
            group.nested = Some((nested, rows));
        } else if group.flat.is_empty() {
            group.rows_left = 0;
        }
        Ok(group)
    }

    /// The block stays empty at the end.
    fn read_block(&mut self) -> Result<(), ParquetError> {
        let mut block = std::mem::take(&mut self.block);
        self.next_row = 0;
        while self.group.rows_left == 0 {
            self.group = Group::default();
            if self.next_group == self.footer.num_row_groups() {
                return Ok(());
            }
            self.group = self.open_group()?;
            self.next_group += 1;
        }
        let rows = self.block_rows().min(self.group.rows_left);
        block.resize_with(rows, Row::new);
        self.group.rows_left -= block.len();
        for column in &mut self.group.flat {
            column.add_to(&mut block)?;
        }
        if let Some((places, rows)) = &mut self.group.nested {
            for (row, read) in block.iter_mut().zip(rows) {
                let read = read?;
                let values = read.get_column_iter().map(|(_, field)| value_of(field));
                row.extend(places.iter().copied().zip(values));
            }
        }
        self.block = block;
        Ok(())
    }
}

impl Rows for ParquetRows {
    fn heading(&self) -> &Heading {
        &self.heading
    }

    fn advance(&mut self) -> Result<bool, String> {
        if self.next_row == self.block.len() {
            let next = self.rows_read + 1;
            guarded(|| self.read_block())
                .map_err(|cause| format!("from row {next} on: {cause}"))?;
        }
        for column in self.filled.drain(..) {
            self.cells[column] = Value::Null;
        }
        let Some(row) = self.block.get_mut(self.next_row) else {
            return Ok(false);
        };
        self.next_row += 1;
        self.rows_read += 1;
        for (column, value) in row.drain(..).filter(|(_, it)| *it != Value::Null) {
            self.cells[column] = value;
            self.filled.push(column);
        }
        Ok(true)
    }

    fn narrow(&mut self, is_needed: impl Fn(usize) -> bool) {
        self.is_needed = (0..self.cells.len()).map(is_needed).collect();
    }

    fn filled(&self) -> &[usize] {
        &self.filled
    }

    fn cell(&self, column: usize) -> Option<Cell<'_>> {
        match self.cells.get(column)? {
            Value::Null => None,
            value => Some(Cell::Typed(value)),
        }
    }

    fn place(&self) -> String {
        format!("row {}", self.rows_read)
    }

    fn progress(&self) -> f64 {
        let rows = self.footer.file_metadata().num_rows();
        (self.rows_read as f64 / rows.max(1) as f64).min(1.0)
    }
}
