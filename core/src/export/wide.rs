//! Turns rows of one value each into a row for each time, with a column for each series.
//!
//! The rows come in any order and may not fit in memory, so they are sorted in parts on disk.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek as _, SeekFrom};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

const PART_BYTES: usize = 8 << 20;
/// As many as a spreadsheet has.
pub(super) const MAX_COLUMNS: usize = 16_000;
/// That of an entry which only makes sure of its row.
const NO_COLUMN: usize = usize::MAX;

#[derive(Default)]
pub(super) struct Wide {
    /// Each column's heading, and whether it has any text.
    pub columns: Vec<(String, bool)>,
    places: HashMap<String, usize>,
    entries: Vec<Entry>,
    bytes: usize,
    scratch: Option<File>,
    /// Where each sorted part begins in that file, with the number of its entries.
    parts: Vec<(u64, usize)>,
}

/// One of several places at which a file is being read.
struct Cursor {
    file: Rc<File>,
    position: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Cell {
    Number(f64),
    /// What a double cannot hold, as it was sent, and whether it is a number all the same.
    Text(Box<str>, bool),
}

/// A time or NaN, a column, and its value.
type Entry = (f64, usize, Cell);
/// The cells that a row has, each after its column.
pub(super) type SparseRow = Vec<(usize, Cell)>;
type Part = Box<dyn Iterator<Item = io::Result<Entry>>>;

impl Wide {
    /// The column of that heading, which is added if it is new.
    pub(super) fn column(&mut self, heading: &str) -> io::Result<usize> {
        if let Some(&place) = self.places.get(heading) {
            return Ok(place);
        } else if self.columns.len() == MAX_COLUMNS {
            return Err(too_many_columns());
        }
        self.places.insert(heading.to_owned(), self.columns.len());
        self.columns.push((heading.to_owned(), false));
        Ok(self.columns.len() - 1)
    }

    /// Gives that time a row, even if no series has a value then.
    pub(super) fn add_time(&mut self, time: f64) -> io::Result<()> {
        self.push((time, NO_COLUMN, Cell::Number(f64::NAN)))
    }

    pub(super) fn add(&mut self, heading: &str, time: Option<f64>, cell: Cell) -> io::Result<()> {
        let column = self.column(heading)?;
        if let Cell::Text(text, _) = &cell {
            self.columns[column].1 = true;
            self.bytes += text.len();
        }
        self.push((time.unwrap_or(f64::NAN), column, cell))
    }

    fn push(&mut self, entry: Entry) -> io::Result<()> {
        self.bytes += size_of::<Entry>();
        self.entries.push(entry);
        if self.bytes >= PART_BYTES {
            self.write_part()
        } else {
            Ok(())
        }
    }

    /// The same as [`Self::sparse_rows`], with a place for every column.
    pub(super) fn rows(
        &mut self,
        mut take: impl FnMut(Option<f64>, &[Option<Cell>]) -> io::Result<()>,
    ) -> io::Result<u64> {
        let mut cells = vec![None; self.columns.len()];
        self.sparse_rows(|time, row| {
            cells.fill(None);
            for (column, cell) in row {
                cells[column] = Some(cell);
            }
            take(time, &cells)
        })
    }

    /// Gives each row in order of time. Two samples of one series at one time take two rows, and
    /// each sample with no time takes one at the end.
    pub(super) fn sparse_rows(
        &mut self,
        mut take: impl FnMut(Option<f64>, SparseRow) -> io::Result<()>,
    ) -> io::Result<u64> {
        let mut parts = self.stored_parts();
        parts.push(Box::new(self.sorted().into_iter().map(Ok)));
        let mut heads: Vec<Option<Entry>> = vec![None; parts.len()];
        let mut order = BinaryHeap::new();
        let mut waiting = Vec::from_iter(0..parts.len());
        // The rows of one time, and how many of them each column has filled.
        let mut rows = Vec::<SparseRow>::new();
        let mut depths = vec![0; self.columns.len()];
        let mut open = f64::NAN;
        let mut count = 0;
        loop {
            for part in waiting.drain(..) {
                heads[part] = parts[part].next().transpose()?;
                order.extend(
                    heads[part]
                        .as_ref()
                        .map(|(time, ..)| Reverse((sortable(*time), part))),
                );
            }
            let next = order
                .pop()
                .and_then(|Reverse((_, part))| heads[*waiting.push_mut(part)].take());
            if next.as_ref().is_none_or(|(time, ..)| *time != open) {
                count += rows.len() as u64;
                for row in rows.drain(..) {
                    row.iter().for_each(|(column, _)| depths[*column] = 0);
                    take((!open.is_nan()).then_some(open), row)?;
                }
            }
            let Some((time, column, cell)) = next else {
                return Ok(count);
            };
            open = time;
            if depths.get(column).copied().unwrap_or(0) == rows.len() {
                rows.push(SparseRow::new());
            }
            if let Some(depth) = depths.get_mut(column) {
                rows[*depth].push((column, cell));
                *depth += 1;
            }
        }
    }

    fn sorted(&mut self) -> Vec<Entry> {
        self.bytes = 0;
        self.entries.sort_by_key(|(time, ..)| sortable(*time));
        std::mem::take(&mut self.entries)
    }

    fn write_part(&mut self) -> io::Result<()> {
        let entries = self.sorted();
        let file = match &mut self.scratch {
            Some(file) => file,
            None => self.scratch.insert(tempfile::tempfile()?),
        };
        self.parts.push((file.stream_position()?, entries.len()));
        let mut out = BufWriter::new(file);
        entries.iter().try_for_each(|entry| {
            rmp_serde::encode::write(&mut out, entry).map_err(io::Error::other)
        })?;
        out.into_inner().map_err(|error| error.into_error())?;
        Ok(())
    }

    fn stored_parts(&mut self) -> Vec<Part> {
        let Some(file) = self.scratch.take().map(Rc::new) else {
            return Vec::new();
        };
        let read = |(position, count): (u64, usize)| -> Part {
            let file = file.clone();
            let mut reader = BufReader::new(Cursor { file, position });
            let entry = move |_| rmp_serde::from_read(&mut reader).map_err(io::Error::other);
            Box::new((0..count).map(entry))
        };
        self.parts.drain(..).map(read).collect()
    }
}

impl Read for Cursor {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let mut file = &*self.file;
        file.seek(SeekFrom::Start(self.position))?;
        let count = file.read(out)?;
        self.position += count as u64;
        Ok(count)
    }
}

pub(super) fn too_many_columns() -> io::Error {
    io::Error::other(format!("a wide table has at most {MAX_COLUMNS} series"))
}

/// An integer that sorts as the time does, with NaN last.
fn sortable(time: f64) -> i64 {
    let bits = (time + 0.0).to_bits().cast_signed();
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_merged_by_time_across_parts_and_none_is_lost() {
        let mut wide = Wide::default();
        let samples = [
            ("a", Some(2.0)),
            ("a", None),
            ("a", Some(-1.0)),
            ("b", Some(2.0)),
            ("a", Some(2.0)),
            ("b", Some(-3.0)),
        ];
        for (value, (name, time)) in (0..).zip(samples) {
            wide.add(name, time, Cell::Number(value.into())).unwrap();
            if value == 2 || value == 4 {
                wide.write_part().unwrap();
            }
        }
        let mut rows = Vec::new();
        let number = |cell: &Option<Cell>| {
            if let Some(Cell::Number(value)) = cell {
                value.to_string()
            } else {
                "-".to_owned()
            }
        };
        wide.rows(|time, cells| {
            rows.push(format!(
                "{time:?} {}",
                String::from_iter(cells.iter().map(number))
            ));
            Ok(())
        })
        .unwrap();
        assert_eq!(
            rows,
            [
                "Some(-3.0) -5",
                "Some(-1.0) 2-",
                "Some(2.0) 03",
                "Some(2.0) 4-",
                "None 1-"
            ]
        );
    }
}
