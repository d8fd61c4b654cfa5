//! Turns rows of one value each, in any order, into a row for each time with a column for each series.

mod cells;
mod csv;
mod parquet;
mod sorter;

use std::collections::HashMap;
use std::io;

pub(super) use cells::Cell;
use sorter::Sorter;

/// As many as a spreadsheet has.
pub(super) const MAX_COLUMNS: usize = 16_000;

#[derive(Default)]
pub(super) struct Wide {
    columns: Vec<Column>,
    places: HashMap<String, u16>,
    cells: Sorter,
    /// The message that the next cells are of.
    pub message: u32,
}

struct Column {
    heading: String,
    has_text: bool,
}

/// The cells that a row has, each after its column, from the left.
type Row<'a> = [(usize, Cell<'a>)];

impl Wide {
    /// The column of that heading, which is added if it is new.
    pub(super) fn column(&mut self, heading: &str) -> io::Result<u16> {
        if let Some(&place) = self.places.get(heading) {
            return Ok(place);
        } else if self.columns.len() == MAX_COLUMNS {
            return Err(too_many_columns());
        }
        let place = self.columns.len() as u16;
        self.places.insert(heading.to_owned(), place);
        self.columns.push(Column {
            heading: heading.to_owned(),
            has_text: false,
        });
        Ok(place)
    }

    /// Gives that time a row, even if no series has a value then.
    pub(super) fn add_time(&mut self, time: f64) -> io::Result<()> {
        self.cells.add(time, |_| {})
    }

    #[inline]
    pub(super) fn add(&mut self, column: u16, time: Option<f64>, cell: Cell<'_>) -> io::Result<()> {
        if !matches!(cell, Cell::Number(_)) {
            self.columns[usize::from(column)].has_text = true;
        }
        let encode = |out: &mut Vec<u8>| cell.encode(column, self.message, out);
        self.cells.add(time.unwrap_or(f64::NAN), encode)
    }

    /// Gives each row in order of time, and then their number. Two samples of one series at one time
    /// take two rows, and each sample with no time takes one at the end.
    fn rows(
        &mut self,
        mut take: impl FnMut(Option<f64>, &Row<'_>) -> io::Result<()>,
    ) -> io::Result<u64> {
        let mut count = 0;
        // How many rows of the present time each column has filled.
        let mut depths = vec![0; self.columns.len()];
        self.cells.drain(|time, mut bytes| {
            let mut entries = Vec::with_capacity(depths.len().min(bytes.len() / 8));
            entries.extend(std::iter::from_fn(|| cells::decode(&mut bytes)));
            entries.sort_by_key(|it| it.message);
            let mut rows = vec![Vec::with_capacity(entries.len().min(depths.len()))];
            for message in entries.chunk_by(|a, b| a.message == b.message) {
                // The first row that is free in all the columns of the message.
                let first = message.iter().map(|it| depths[it.column]).max();
                for entry in message {
                    let depth = depths[entry.column].max(first.unwrap_or(0));
                    if depth == rows.len() {
                        rows.push(Vec::new());
                    }
                    rows[depth].push((entry.column, entry.cell));
                    depths[entry.column] = depth + 1;
                }
            }
            for mut row in rows {
                row.iter().for_each(|(column, _)| depths[*column] = 0);
                row.sort_unstable_by_key(|(column, _)| *column);
                count += 1;
                take((!time.is_nan()).then_some(time), &row)?;
            }
            Ok(())
        })?;
        Ok(count)
    }
}

pub(super) fn too_many_columns() -> io::Error {
    io::Error::other(format!("a wide table has at most {MAX_COLUMNS} series"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_merged_by_time_across_parts_and_none_is_lost() {
        let mut wide = Wide::default();
        let samples = [
            ("a", Some(2.0), Cell::Number(0.0)),
            ("a", None, Cell::Number(1.0)),
            ("b", None, Cell::Digits("-07")),
            ("a", Some(-1.0), Cell::Text("=x,é")),
            ("b", Some(2.0), Cell::Number(3.5)),
            ("a", Some(2.0), Cell::Number(4.0)),
            ("b", Some(-3.0), Cell::Number(5.0)),
        ];
        for (place, (name, time, cell)) in samples.into_iter().enumerate() {
            let column = wide.column(name).unwrap();
            wide.add(column, time, cell).unwrap();
            if place == 3 || place == 5 {
                wide.cells.store_part().unwrap();
            }
        }
        wide.add_time(0.5).unwrap();
        wide.add_time(2.0).unwrap();
        let mut text = Vec::new();
        assert_eq!(
            wide.write_csv(Default::default(), false, &mut text)
                .unwrap(),
            7
        );
        assert_eq!(
            String::from_utf8(text).unwrap(),
            "time,a,b\n-3,,5\n-1,\"'=x,é\",\n0.5,,\n2,0,3.5\n2,4,\n,1,\n,,-07\n"
        );
    }
}
