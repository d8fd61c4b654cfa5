//! The pages of a group of rows, with checks of the sizes that they claim. The library fills as
//! much memory as a page asks for, so one damaged number would take gigabytes.

use std::fs::File;
use std::io::{self, BufRead as _, BufReader, Read};
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::Compression;
use parquet::bloom_filter::Sbbf;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::reader::{ChunkReader, Length, RowGroupReader, SerializedPageReader};
use parquet::record::reader::RowIter;
use parquet::schema::types::Type;

pub(super) struct CheckedGroup<'a> {
    pub file: &'a Arc<File>,
    pub metadata: &'a RowGroupMetaData,
}

/// The file, as the pages of one column read it.
struct CheckedFile {
    file: Arc<File>,
    /// The most bytes that the column's compression can make of one.
    greatest_ratio: u64,
}

/// A page's header. The library also opens one that it has read before, at the wrong place, so a
/// refusal must wait until it reads.
struct CheckedHeader {
    bytes: BufReader<File>,
    is_plausible: bool,
}

struct CheckedPages(SerializedPageReader<CheckedFile>);

impl RowGroupReader for CheckedGroup<'_> {
    fn metadata(&self) -> &RowGroupMetaData {
        self.metadata
    }

    fn num_columns(&self) -> usize {
        self.metadata.num_columns()
    }

    fn get_column_page_reader(&self, column: usize) -> Result<Box<dyn PageReader>> {
        let chunk = self.metadata.column(column);
        let (start, length) = chunk.byte_range();
        if start.saturating_add(length) > self.file.len() {
            return Err(damaged("a column goes on past the file's end"));
        }
        let file = CheckedFile {
            file: self.file.clone(),
            greatest_ratio: match chunk.compression() {
                Compression::SNAPPY => 32,
                Compression::LZ4 | Compression::LZ4_RAW => 256,
                _ => 1 << 16,
            },
        };
        let rows = usize::try_from(self.metadata.num_rows())?;
        let pages = SerializedPageReader::new(Arc::new(file), chunk, rows, None)?;
        Ok(Box::new(CheckedPages(pages)))
    }

    fn get_column_bloom_filter(&self, _: usize) -> Option<&Sbbf> {
        None
    }

    fn get_row_iter(&self, projection: Option<Type>) -> Result<RowIter<'_>> {
        RowIter::from_row_group(projection, self)
    }
}

impl Length for CheckedFile {
    fn len(&self) -> u64 {
        self.file.len()
    }
}

impl ChunkReader for CheckedFile {
    type T = CheckedHeader;

    fn get_read(&self, start: u64) -> Result<CheckedHeader> {
        let mut bytes = self.file.get_read(start)?;
        let sizes = page_sizes(bytes.fill_buf()?);
        let is_plausible = sizes
            .is_some_and(|[whole, stored]| whole <= stored.saturating_mul(self.greatest_ratio));
        Ok(CheckedHeader {
            bytes,
            is_plausible,
        })
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        self.file.get_bytes(start, length)
    }
}

impl Read for CheckedHeader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.is_plausible {
            return Err(io::Error::other("a page's size is damaged"));
        }
        self.bytes.read(buffer)
    }
}

impl PageReader for CheckedPages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        match self.0.get_next_page()? {
            // A dictionary's values are distinct, so each takes a byte, but for two booleans.
            Some(Page::DictionaryPage {
                buf, num_values, ..
            }) if num_values as usize > buf.len() + 1 => {
                Err(damaged("a dictionary has fewer values than it says"))
            }
            page => Ok(page),
        }
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.0.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.0.skip_next_page()
    }

    fn at_record_boundary(&mut self) -> Result<bool> {
        self.0.at_record_boundary()
    }
}

impl Iterator for CheckedPages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Result<Page>> {
        self.get_next_page().transpose()
    }
}

fn damaged(cause: &str) -> ParquetError {
    ParquetError::General(cause.to_owned())
}

/// A header begins with the page's type, its whole size and its stored size.
fn page_sizes(mut header: &[u8]) -> Option<[u64; 2]> {
    next_field(&mut header)?;
    Some([next_field(&mut header)?, next_field(&mut header)?])
}

/// Takes a field of Thrift's compact protocol, if it follows the one before and is a 32-bit count.
fn next_field(bytes: &mut &[u8]) -> Option<u64> {
    let (&tag, rest) = bytes.split_first()?;
    let length = rest.iter().take(5).position(|byte| *byte < 0x80)? + 1;
    let (digits, rest) = rest.split_at(length);
    *bytes = rest;
    let zigzag = digits
        .iter()
        .rfold(0, |number, digit| number << 7 | u64::from(digit & 0x7f));
    let count = zigzag / 2;
    (tag >> 4 == 1 && zigzag % 2 == 0 && i32::try_from(count).is_ok()).then_some(count)
}
