//! Tables of text, with any separator.

mod dialect;
mod records;

use self::dialect::{Dialect, is_comment, is_tag};
use self::records::Records;
use super::table::{self, Cell, Heading, MAX_COLUMNS, Numbers, Rows};
use super::text::Text;
use super::{FileRequest, Reader, RecordingError};
use crate::text::counted;

struct CsvRows {
    records: Records<Text>,
    heading: Heading,
    filled: Vec<usize>,
    /// How many rows end before the last column, and the line of the first.
    short: Option<(usize, u64)>,
    /// Likewise, of whole rows that a `#` makes comments.
    commented: Option<(usize, u64)>,
    has_labels: bool,
    remark: Option<String>,
}

pub(super) fn read(request: &FileRequest<'_>) -> Result<Box<dyn Reader>, RecordingError> {
    let text = || {
        request
            .open()
            .and_then(Text::new)
            .map_err(|it| it.to_string())
    };
    let mut dialect = text()
        .and_then(Dialect::of)
        .map_err(|cause| request.error(cause))?;
    if dialect.heading.names.len() > MAX_COLUMNS {
        let line = dialect.lines_before_rows.max(1);
        return Err(request.error(format!("line {line} has more than {MAX_COLUMNS} columns")));
    }
    if let Some(mark) = request.options.decimal {
        dialect.heading.numbers = Numbers::with(mark);
    } else if let Some(example) = dialect.doubt.take() {
        let recording = request.path.display().to_string();
        return Err(RecordingError::AmbiguousNumbers { recording, example });
    }
    table::read(request, || {
        let mut records = Records::new(text()?, dialect.separator, dialect.quote);
        while records.lines_read() < dialect.lines_before_rows && records.advance()? {}
        Ok(CsvRows {
            records,
            heading: dialect.heading.clone(),
            filled: Vec::new(),
            short: None,
            commented: None,
            has_labels: dialect.has_labels,
            remark: dialect.remark.clone(),
        })
    })
}

impl CsvRows {
    /// A logger that is started again may add its header again.
    fn repeats_header(&self) -> bool {
        let mut names = self.heading.names.iter().enumerate();
        names.len() > 1 && names.all(|(column, name)| self.records.cell(column) == name)
    }
}

impl Rows for CsvRows {
    fn heading(&self) -> &Heading {
        &self.heading
    }

    fn advance(&mut self) -> Result<bool, String> {
        let columns = self.heading.names.len();
        while self.records.advance()? {
            let records = &self.records;
            self.filled.clear();
            self.filled
                .extend((0..records.len()).filter(|it| !records.cell(*it).is_empty()));
            let Some(last) = self.filled.last() else {
                continue;
            };
            let first = records.cell(0);
            let is_tagged = is_tag(first) && records.len() == columns && columns > 1;
            if self.repeats_header() || (is_comment(first) && !is_tagged) {
                continue;
            } else if is_tagged && is_comment(first) && !self.has_labels {
                self.commented.get_or_insert_with(|| (0, records.line())).0 += 1;
                continue;
            } else if *last >= columns {
                let place = self.place();
                let columns = counted(columns, "column");
                return Err(format!(
                    "{place} has {} cells, and the table has {columns}",
                    last + 1
                ));
            } else if records.len() < columns {
                self.short.get_or_insert_with(|| (0, records.line())).0 += 1;
            }
            return Ok(true);
        }
        Ok(false)
    }

    fn filled(&self) -> &[usize] {
        &self.filled
    }

    fn cell(&self, column: usize) -> Option<Cell<'_>> {
        let text = self.records.cell(column);
        (!text.is_empty()).then_some(Cell::Written(text))
    }

    fn place(&self) -> String {
        format!("line {}", self.records.line())
    }

    fn progress(&self) -> f64 {
        self.records.text().progress()
    }

    fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::from_iter(self.remark.clone());
        let tallies = [
            ("cells are missing at the end of", self.short),
            ("a # leaves out", self.commented),
        ];
        for (what, tally) in tallies {
            if let Some((count, line)) = tally {
                let count = counted(count, "row");
                remarks.push(format!("{what} {count}. The first is line {line}."));
            }
        }
        remarks
    }
}
