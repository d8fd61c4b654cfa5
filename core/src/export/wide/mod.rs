//! Turns rows of one value each, in any order, into a row for each time with a column for each series.

mod cells;
mod csv;
mod parquet;
mod placing;
mod sorter;

use std::collections::HashMap;
use std::io;

pub(super) use cells::Cell;
use placing::Placer;
use sorter::Sorter;

/// As many as a spreadsheet has.
pub(super) const MAX_COLUMNS: usize = 16_000;

#[derive(Default)]
pub(super) struct Wide {
    columns: Vec<Column>,
    places: HashMap<String, u16>,
    cells: Sorter,
    /// The message that the next cells are of. A plotted line does not know.
    pub message: Option<u32>,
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
        let encode = |out: &mut Vec<u8>| cell.encode(column, self.message.unwrap_or(0), out);
        self.cells.add(time.unwrap_or(f64::NAN), encode)
    }

    /// Gives each row in order of time, and then their number. Two samples of one series at one time
    /// take two rows, and each sample with no time takes one at the end.
    fn rows(
        &mut self,
        mut take: impl FnMut(Option<f64>, &Row<'_>) -> io::Result<()>,
    ) -> io::Result<u64> {
        let mut count = 0;
        let mut placer = Placer::new(self.columns.len());
        let knows_messages = self.message.is_some();
        self.cells.drain(|time, mut bytes| {
            let mut entries = Vec::with_capacity(self.columns.len().min(bytes.len() / 8));
            entries.extend(std::iter::from_fn(|| cells::decode(&mut bytes)));
            let rows = if knows_messages {
                placer.by_message(entries)
            } else {
                placer.by_count(entries)
            };
            for mut row in rows {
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
        let mut wide = Wide {
            message: Some(0),
            ..Wide::default()
        };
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

    #[test]
    fn a_line_with_fewer_values_at_one_time_is_not_put_beside_another_messages_values() {
        let mut wide = Wide::default();
        let lines = [
            ("fault", vec![(5.0, 77.0), (6.0, 78.0)]),
            ("x", vec![(5.0, 1.0), (5.0, 2.0), (5.0, 3.0), (6.0, 4.0)]),
            (
                "y",
                vec![(5.0, -1.0), (5.0, -2.0), (5.0, -3.0), (6.0, -4.0)],
            ),
        ];
        for (name, points) in lines {
            let column = wide.column(name).unwrap();
            for (time, value) in points {
                wide.add(column, Some(time), Cell::Number(value)).unwrap();
            }
        }
        let mut text = Vec::new();
        wide.write_csv(Default::default(), false, &mut text)
            .unwrap();
        assert_eq!(
            String::from_utf8(text).unwrap(),
            "time,fault,x,y\n5,,1,-1\n5,,2,-2\n5,,3,-3\n5,77,,\n6,78,4,-4\n"
        );
    }
}
