//! Works out from its first lines how a table is written: its separator, and where its header is.

mod header;

use std::collections::BTreeMap;
use std::io::BufRead;

use csv_nose::{Quote, Sniffer};

use super::records::{MAX_ROW_BYTES, Records};
use crate::recording::table::{
    Heading, MAX_COLUMNS, Numbers, is_date_or_time, is_number, is_time_name,
};

/// The sample has at least this much, and this many lines.
const SAMPLE_BYTES: usize = 32 << 10;
const SAMPLE_LINES: usize = 12;
const MAX_SAMPLE_ROWS: usize = 400;
const SNIFFED_BYTES: usize = 4 << 10;
const SEPARATORS: &[u8] = b"\t;,|";

pub(super) struct Dialect {
    pub separator: u8,
    pub quote: u8,
    pub heading: Heading,
    /// The lines of the title, the header and the units.
    pub lines_before_rows: u64,
    /// A number that could be read in two ways.
    pub doubt: Option<String>,
    /// Why the header could be another line.
    pub remark: Option<String>,
    /// Whether the first column has text, so that `#1` in it is no comment.
    pub has_labels: bool,
}

/// The first lines, as one separator splits them.
struct Sample {
    separator: u8,
    /// Those that are not empty.
    rows: Vec<Row>,
    /// How many cells most rows have.
    width: usize,
}

struct Row {
    cells: Vec<String>,
    /// For each cell, whether it is a number, a date or a time.
    values: Vec<bool>,
    last_line: u64,
}

/// How much sense a separator makes of a sample. Earlier fields count for more.
#[derive(PartialEq, PartialOrd)]
struct Fit {
    has_header_and_values: bool,
    splits: bool,
    share_of_values: f64,
}

/// Such a line is passed over.
pub(super) fn is_comment(first_cell: &str) -> bool {
    first_cell.starts_with('#') && first_cell != "#N/A"
}

/// Whether it could be a label such as `#1`, and not a comment.
pub(super) fn is_tag(first_cell: &str) -> bool {
    let rest = first_cell.strip_prefix('#');
    rest.is_some_and(|it| it.starts_with(char::is_alphanumeric))
}

impl Dialect {
    pub(super) fn of(text: impl BufRead) -> Result<Self, String> {
        let head = head_of(text)?;
        let sniffed = Sniffer::new().sniff_bytes(&head[..head.len().min(SNIFFED_BYTES)]);
        let sniffed = sniffed.map(|it| it.dialect).unwrap_or_default();
        // An apostrophe is a quote only in a table that begins with one.
        let quote = match sniffed.quote {
            Quote::Some(quote) if head.first() == Some(&quote) => quote,
            _ => b'"',
        };
        // A title or decimal commas can mislead the sniffer, so the usual separators are tried too.
        let mut separators = match head[..] {
            [b's', b'e', b'p', b'=', stated, b'\n', ..] if stated.is_ascii() => vec![stated],
            _ => [SEPARATORS, b" "].concat(),
        };
        if separators.len() > 1 && b"\t;,|^~".contains(&sniffed.delimiter) {
            separators.retain(|it| *it != sniffed.delimiter);
            separators.insert(0, sniffed.delimiter);
        }
        let samples = separators.into_iter().map(|separator| {
            let sample = Sample::of(&head, separator, quote);
            (sample.fit(), sample)
        });
        let best = samples.reduce(|best, other| if other.0 > best.0 { other } else { best });
        let (_, sample) = best.ok_or("it has no separator")?;
        Ok(sample.into_dialect(quote))
    }
}

/// Whole lines, unless one is too long.
fn head_of(mut text: impl BufRead) -> Result<Vec<u8>, String> {
    let mut head = Vec::new();
    let mut lines = 0;
    while (head.len() < SAMPLE_BYTES || lines < SAMPLE_LINES) && (head.len() < 1 << 20 || lines < 2)
    {
        lines += 1;
        let mut limited = std::io::Read::take(&mut text, MAX_ROW_BYTES as u64);
        match limited.read_until(b'\n', &mut head) {
            Ok(0) => break,
            Ok(MAX_ROW_BYTES) => {
                return Err(format!(
                    "line {lines} is longer than {} MiB",
                    MAX_ROW_BYTES >> 20
                ));
            }
            Ok(_) => {}
            Err(error) => return Err(format!("line {lines}: {error}")),
        }
    }
    if head.trim_ascii().is_empty() && head.len() < SAMPLE_BYTES {
        return Err("it is empty".to_owned());
    }
    Ok(head)
}

impl Sample {
    fn of(head: &[u8], separator: u8, quote: u8) -> Self {
        let mut records = Records::new(head, separator, quote);
        let mut rows = Vec::new();
        // What is wrong with a row is reported when the table is read.
        while rows.len() < MAX_SAMPLE_ROWS && records.advance() == Ok(true) {
            let columns = 0..records.len().min(MAX_COLUMNS + 1);
            let cells = Vec::from_iter(columns.map(|it| records.cell(it).to_owned()));
            let is_value = |cell: &String| is_number(cell) || is_date_or_time(cell);
            let row = Row {
                values: cells.iter().map(is_value).collect(),
                cells,
                last_line: records.lines_read(),
            };
            if row.filled() > 0 && !(row.last_line == 1 && row.cells[0].starts_with("sep=")) {
                rows.push(row);
            }
        }
        let plain = Vec::from_iter(rows.iter().filter(|it| !it.is_comment()));
        let mut widths = BTreeMap::new();
        for row in &plain[plain.len() / 2..] {
            *widths.entry(row.cells.len()).or_insert(0) += 1;
        }
        let commonest = widths.into_iter().max_by_key(|(_, count)| *count);
        let width = commonest.map_or(0, |(width, _)| width);
        if separator == b' ' {
            rows.iter_mut().for_each(|it| it.join_names(width));
        }
        Self {
            separator,
            rows,
            width,
        }
    }

    fn fit(&self) -> Fit {
        let header = self.header();
        let below = &self.rows[header.map_or(0, |it| it + 1)..];
        let data = || below.iter().filter(|it| !it.is_comment());
        let values = data().flat_map(|it| &it.values).filter(|it| **it).count();
        let cells: usize = data().map(Row::filled).sum();
        let names = header.map(|it| &self.rows[it].cells[..]);
        let is_unsplit = |names: &[String]| matches!(names, [only] if only.bytes().any(|it| SEPARATORS.contains(&it)));
        Fit {
            has_header_and_values: values > 0 && names.is_some_and(|it| !is_unsplit(it)),
            splits: self.separator != b' ' && names.map_or(self.width, <[String]>::len) > 1,
            share_of_values: values as f64 / cells.max(1) as f64,
        }
    }

    fn into_dialect(self, quote: u8) -> Dialect {
        let mut heading = Heading::default();
        let header = self.header();
        let first_row = match header {
            Some(header) => {
                heading.names.clone_from(&self.rows[header].cells);
                if let Some(name) = heading.names[0]
                    .strip_prefix('#')
                    .filter(|it| !it.is_empty())
                {
                    heading.names[0] = name.trim().to_owned();
                }
                let rows_of_units = self.rows_of_units(header);
                if rows_of_units > 0 {
                    heading.units.clone_from(&self.rows[header + 1].cells);
                }
                header + 1 + rows_of_units
            }
            None => {
                heading.names = vec![String::new(); self.width];
                self.rows.iter().position(Row::has_values).unwrap_or(0)
            }
        };
        let (before, rows) = self.rows.split_at(first_row);
        let cells = rows.iter().flat_map(|it| &it.cells).map(String::as_str);
        heading.numbers = Numbers::of(cells.clone());
        // Between commas, a cell such as "1,2" may be a list, and shows too little.
        let has_both_marks = |it: &str| it.contains('.') && it.contains(',') && is_number(it);
        if self.separator == b','
            && heading.numbers.groups_with_points()
            && !cells.clone().any(has_both_marks)
        {
            heading.numbers = Numbers::default();
        }
        let begins_with_time = heading.names.first().is_some_and(|it| is_time_name(it));
        // Another separator is mostly chosen because the comma is decimal.
        let doubt = match self.separator {
            b',' => Numbers::doubt(cells).map(String::from),
            _ => None,
        };
        Dialect {
            separator: self.separator,
            quote,
            heading,
            doubt,
            remark: header.and_then(|it| self.doubt_about(it)),
            has_labels: !begins_with_time && !rows.iter().any(|it| it.values[0]),
            lines_before_rows: before.last().map_or(0, |it| it.last_line),
        }
    }
}

impl Row {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|it| !it.is_empty()).count()
    }

    /// A header may begin with `#` for a column of numbers.
    fn is_comment(&self) -> bool {
        let first = &self.cells[0];
        let is_labelled = is_tag(first) && self.values.contains(&true);
        is_comment(first) && !is_labelled && (first != "#" || self.filled() == 1)
    }

    fn has_values(&self) -> bool {
        !self.is_comment() && self.values.contains(&true)
    }

    fn is_all_values(&self) -> bool {
        self.values.iter().filter(|it| **it).count() == self.filled()
    }

    /// Undoes the split at spaces within `Force (N)` and `# t`, in a row that has too many cells.
    fn join_names(&mut self, width: usize) {
        if self.cells.len() <= width || self.values.contains(&true) {
            return;
        }
        let mut names: Vec<String> = Vec::new();
        for cell in self.cells.drain(..) {
            match names.last_mut() {
                Some(name) if cell.starts_with(['(', '[']) => *name += &format!(" {cell}"),
                _ => names.push(cell),
            }
        }
        if names.len() > width.max(1) && names[0] == "#" {
            names.remove(0);
            names[0].insert_str(0, "# ");
        }
        self.values.truncate(names.len());
        self.cells = names;
    }
}
