//! Splits text into rows of cells. It refuses a row that never ends, and knows each one's line.

use std::io::{self, Read};

use csv::StringRecord;

pub(super) const MAX_ROW_BYTES: usize = 16 << 20;
/// It follows the text, which has no zero. Within a cell, it shows that a quote was left open.
const END: &[u8] = b"\n\0\n";

pub(super) struct Records<R> {
    parser: csv::Reader<Limited<R>>,
    record: StringRecord,
    /// Columns that are lined up with spaces have any number of them.
    is_spaced: bool,
}

struct Limited<R> {
    text: io::Chain<R, &'static [u8]>,
    /// Since the last row.
    bytes: usize,
}

impl<R: Read> Records<R> {
    pub(super) fn new(text: R, separator: u8, quote: u8) -> Self {
        let parser = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(separator)
            .quote(quote)
            .buffer_capacity(64 << 10)
            .from_reader(Limited {
                text: text.chain(END),
                bytes: 0,
            });
        Self {
            parser,
            record: StringRecord::new(),
            is_spaced: separator == b' ',
        }
    }

    /// Returns whether there is another row.
    pub(super) fn advance(&mut self) -> Result<bool, String> {
        let next_line = self.lines_read() + 1;
        self.parser.get_mut().bytes = 0;
        match self.parser.read_record(&mut self.record) {
            Ok(false) => Ok(false),
            Ok(true) if self.record.as_slice() == "\0" => Ok(false),
            Ok(true) if self.record.as_slice().ends_with("\0\n") => {
                let line = self.line() + 1;
                Err(format!("line {line} has a quote that is never closed"))
            }
            Ok(true) => {
                if self.is_spaced {
                    self.record = self.record.iter().filter(|it| !it.is_empty()).collect();
                }
                Ok(true)
            }
            Err(_) if self.parser.get_ref().bytes > MAX_ROW_BYTES => Err(format!(
                "the row at line {next_line} is longer than {} MiB, or has a quote that is never closed",
                MAX_ROW_BYTES >> 20
            )),
            Err(error) => Err(format!("line {}: {error}", self.lines_read() + 1)),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.record.len()
    }

    /// Without the spaces around it. It is empty past the row's end.
    pub(super) fn cell(&self, column: usize) -> &str {
        self.record.get(column).unwrap_or_default().trim_ascii()
    }

    /// The line on which the row begins.
    pub(super) fn line(&self) -> u64 {
        let breaks = self.record.as_slice().matches('\n').count();
        self.lines_read().saturating_sub(breaks as u64)
    }

    pub(super) fn lines_read(&self) -> u64 {
        self.parser.position().line() - 1
    }

    pub(super) fn text(&self) -> &R {
        self.parser.get_ref().text.get_ref().0
    }
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.bytes > MAX_ROW_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let count = self.text.read(out)?;
        self.bytes += count;
        Ok(count)
    }
}
