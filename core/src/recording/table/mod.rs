//! What tables of any format share: a row is a message, whose shape is in the names of the columns.

mod cell;
mod clock;
mod date_syntax;
mod dates;
mod layout;
mod marks;
mod names;
mod numbers;
pub(super) mod objects;
mod pace;
mod projection;
mod shape;

use std::path::PathBuf;

pub(super) use cell::{Cell, is_missing};
pub(super) use dates::is_date_or_time;
pub(super) use layout::logged_topic;
pub(super) use names::{is_time_name, is_unit};
pub(super) use numbers::{Numbers, is_number};

use self::clock::Clock;
use self::layout::Layout;
use self::marks::Marks;
use super::sorting::{Sorted, Unsorted};
use super::{BATCH_BYTES, FileRequest, Reader, RecordingError, Span};
use crate::text::counted;
use crate::wire::{self, Compression, Format, Message, Packer};

/// The most columns that are read: more than a spreadsheet has.
pub(super) const MAX_COLUMNS: usize = 20_000;
/// A batch ends after this many rows, even if none was wanted.
const BATCH_ROWS: usize = 16_384;

/// A table's rows, one at a time.
pub(super) trait Rows {
    fn heading(&self) -> &Heading;

    /// Moves to the next row, and returns whether there is one. An error names its place.
    fn advance(&mut self) -> Result<bool, String>;

    /// The columns in which the row has something.
    fn filled(&self) -> &[usize];

    fn cell(&self, column: usize) -> Option<Cell<'_>>;

    /// Such as "line 7".
    fn place(&self) -> String;

    fn progress(&self) -> f64;

    /// Before the first row: only the columns that `is_needed` will be looked at.
    fn narrow(&mut self, _is_needed: impl Fn(usize) -> bool) {}

    /// What was odd about the rows, once they have ended.
    fn remarks(&self) -> Vec<String> {
        Vec::new()
    }
}

/// What a table says of its columns.
#[derive(Clone, Debug, Default)]
pub(super) struct Heading {
    pub names: Vec<String>,
    /// From a row below the names, or from the types of the columns.
    pub units: Vec<String>,
    pub numbers: Numbers,
}

struct TableReader<R> {
    path: PathBuf,
    rows: R,
    clock: Clock,
    layout: Layout,
    marks: Option<Marks>,
    span: Span,
    /// The frame that says that a payload is JSON.
    header: Vec<u8>,
    keys: Vec<f64>,
    /// How many rows have no time, and where the first is.
    untimed: Option<(usize, String)>,
    /// The error of a row with a word for its time, which is a footer if no time follows.
    footer: Option<String>,
    has_ended: bool,
    warnings: Vec<String>,
}

/// `open` is called twice, since the time is chosen by the first rows.
pub(super) fn read<R: Rows + 'static>(
    request: &FileRequest<'_>,
    open: impl Fn() -> Result<R, String>,
) -> Result<Box<dyn Reader>, RecordingError> {
    let clock = Clock::of(open().map_err(|cause| request.error(cause))?, request)?;
    let mut rows = open().map_err(|cause| request.error(cause))?;
    let layout = Layout::of(rows.heading(), clock.column(), request);
    rows.narrow(|column| layout.uses(column) || clock.uses(column));
    let needs_sorting = layout.is_by_series() || clock.runs_backwards();
    let heading = rows.heading();
    let marks = (layout.is_anybodys() && request.options.decimal.is_none())
        .then(|| Marks::new(heading.numbers, heading.names.len()));
    let reader = TableReader {
        path: request.path.to_owned(),
        rows,
        clock,
        layout,
        marks,
        footer: None,
        span: request.part.span,
        header: wire::header(Format::Json, Compression::None),
        keys: Vec::new(),
        untimed: None,
        has_ended: false,
        warnings: Vec::new(),
    };
    Ok(if needs_sorting {
        Box::new(Sorted::new(reader))
    } else {
        Box::new(reader)
    })
}

impl<R: Rows> TableReader<R> {
    fn fill(&mut self, batch: &mut Packer) -> Result<(), String> {
        let mut bytes = 0;
        self.keys.clear();
        for _ in 0..BATCH_ROWS {
            if !self.rows.advance()? {
                self.end();
                break;
            }
            let Some(time) = self.time_of_row()? else {
                self.untimed.get_or_insert_with(|| (0, self.rows.place())).0 += 1;
                continue;
            };
            if !self.span.contains(time) {
                continue;
            }
            let key = self.layout.write(&self.rows, time, |topic, json| {
                bytes += batch.add(time, None, [topic.as_bytes(), &self.header, json]);
            });
            let key = if self.clock.runs_backwards() {
                time
            } else {
                key
            };
            self.keys.resize(batch.len(), key);
            if bytes >= BATCH_BYTES {
                break;
            }
        }
        Ok(())
    }

    fn time_of_row(&mut self) -> Result<Option<f64>, String> {
        let at_row = |cause| format!("{}: {cause}", self.rows.place());
        match self.clock.read(&self.rows) {
            Ok(None) => Ok(None),
            Ok(Some(_)) if let Some(error) = self.footer.take() => Err(error),
            Ok(time) => {
                if let Some(marks) = &mut self.marks {
                    marks.check(&self.rows).map_err(at_row)?;
                }
                Ok(time)
            }
            Err(cause) if self.clock.could_be_at_footer(&self.rows) => {
                self.footer.get_or_insert_with(|| at_row(cause));
                Ok(None)
            }
            Err(cause) => Err(at_row(cause)),
        }
    }

    fn end(&mut self) {
        self.has_ended = true;
        let path = self.path.display();
        if let Some((count, first)) = &self.untimed {
            let count = counted(*count, "row");
            self.warnings.push(format!(
                "Left out of {path}: {count} with no time. The first is {first}."
            ));
        }
        let remarks = self.rows.remarks().into_iter();
        self.warnings
            .extend(remarks.map(|it| format!("{path}: {it}")));
    }
}

impl<R: Rows> Reader for TableReader<R> {
    fn next_batch(&mut self) -> Result<Option<Vec<Message>>, RecordingError> {
        if self.has_ended {
            return Ok(None);
        }
        let mut batch = Packer::default();
        self.fill(&mut batch)
            .map_err(|cause| RecordingError::reading(self.path.display(), cause))?;
        let mut messages = batch.into_shared();
        // Our own tables and the logger's may hold times of arrival.
        if self.layout.is_anybodys() {
            messages.iter_mut().for_each(|it| it.has_own_time = true);
        }
        Ok(Some(messages))
    }

    fn progress(&self) -> f64 {
        self.rows.progress()
    }

    fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }
}

impl<R: Rows> Unsorted for TableReader<R> {
    fn take_keys(&mut self) -> Vec<f64> {
        std::mem::take(&mut self.keys)
    }
}
