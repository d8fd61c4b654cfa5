//! Tells a table's header from the title above it, and from the units and the rows below it.

use super::{Row, Sample};
use crate::recording::table::{is_missing, is_time_name, is_unit};

impl Sample {
    /// Which row has the names of the columns.
    pub(super) fn header(&self) -> Option<usize> {
        let is_wide = |place: &usize| self.is_wide(&self.rows[*place]);
        let first_data =
            (0..self.rows.len()).find(|it| is_wide(it) && self.rows[*it].is_all_values());
        let above_data = || 0..first_data.unwrap_or(self.rows.len());
        if let Some(place) = above_data().find(|it| self.names_a_time(*it)) {
            return Some(place);
        }
        let mut with_values = (0..self.rows.len())
            .take(above_data().end + 1)
            .filter(|it| self.rows[*it].has_values());
        if let Some(place) = with_values.find_map(|it| self.names_above(it)) {
            return Some(place);
        }
        let first_wide = above_data().find(is_wide);
        if let Some(place) = first_wide.filter(|it| !self.is_data(*it)) {
            return Some(place);
        }
        // The header may be the last line of comment, or a damaged row may be the longer.
        let first_data = first_wide.or(first_data);
        let place = first_data.unwrap_or(1).checked_sub(1)?;
        let row = self.rows.get(place)?;
        let is_commented = row.is_comment() && row.cells.len() == self.width && self.width > 1;
        (first_data.is_none() || is_commented).then_some(place)
    }

    /// What the user should know, if another row could as well have been the header.
    pub(super) fn doubt_about(&self, header: usize) -> Option<String> {
        let row = &self.rows[header];
        let line = row.last_line;
        let is_like_header = |above: &Row| {
            above.last_line + 1 == line
                && above.filled() >= row.filled()
                && !above.cells[0].starts_with('#')
        };
        let is_like_next = |next: &Row| row.has_values() && next.values == row.values;
        if self.names_a_time(header) {
            None
        } else if self.rows[..header].last().is_some_and(is_like_header) {
            Some(format!(
                "line {line} is taken as the header, and what is above it is left out."
            ))
        } else if self.rows.get(header + 1).is_some_and(is_like_next) {
            Some(format!(
                "line {line} is taken as the header, though it has numbers."
            ))
        } else {
            None
        }
    }

    /// How many rows below the header describe the columns. The first has their units.
    pub(super) fn rows_of_units(&self, header: usize) -> usize {
        let [names, units, below @ ..] = &self.rows[header..] else {
            return 0;
        };
        let Some(data) = below.iter().find(|it| it.has_values()) else {
            return 0;
        };
        let time = names.cells.iter().position(|it| is_time_name(it));
        let describes_time = time.is_some_and(|it| units.has_word_at(it) && data.has_value_at(it));
        if units.has_values() || units.is_comment() || !(describes_time || units.has_units_of(data))
        {
            return 0;
        }
        // Campbell's loggers add a row that says how each value was worked out.
        1 + usize::from(self.rows[0].cells[0] == "TOA5" && !below[0].has_values())
    }

    fn is_wide(&self, row: &Row) -> bool {
        !row.is_comment()
            && row.cells.len() >= self.width
            && 2 * row.filled() >= self.width
            && (row.filled() > 1 || self.width == 1 || row.cells[0].is_empty())
    }

    /// Whether that row has the name of a time above one. A line such as `Date,2026-03-04` has not.
    fn names_a_time(&self, place: usize) -> bool {
        let row = &self.rows[place];
        let is_property = row.filled() <= 2 && row.has_values();
        let is_title = row.filled() == 1 && self.width > 1;
        let is_remark = row.is_comment() && row.cells.len() != self.width;
        let rows_below = match row.is_comment() {
            true => 1,
            false if self.rows[0].cells[0] == "TOA5" => 3,
            false => 2,
        };
        let is_above_value = |column: usize| {
            let mut below = self.rows[place + 1..].iter().take(rows_below);
            below.any(|it| it.has_value_at(column))
        };
        let mut names = row.cells.iter().enumerate();
        !is_property
            && !is_title
            && !is_remark
            && names.any(|(column, name)| is_above_value(column) && is_time_name(name))
    }

    /// The header among the rows of words that are right above a row with values.
    fn names_above(&self, data: usize) -> Option<usize> {
        let values = &self.rows[data];
        let mut header = None;
        for (place, row) in self.rows[..data].iter().enumerate().rev() {
            let is_set_apart = row.last_line + 1 < self.rows[place + 1].last_line;
            if row.has_values() || (header.is_some() && is_set_apart) {
                break;
            }
            let is_below_wide = place > 0 && self.is_wide(&self.rows[place - 1]);
            let is_units = is_below_wide && row.has_units_of(values);
            if self.is_wide(row) && row.could_name(values) && !is_units {
                header = Some(place);
                // Only in a table that has words can a row of words be data.
                if values.is_all_values() {
                    break;
                }
            }
        }
        header
    }

    /// Whether a first row that has both words and values is one like the others.
    fn is_data(&self, place: usize) -> bool {
        let row = &self.rows[place];
        let below = &self.rows[place + 1..];
        let recurs = |column: usize| {
            let is_same = |other: &Row| other.cells.get(column) == row.cells.get(column);
            below.first().is_some_and(|it| !it.has_value_at(column)) && below.iter().any(is_same)
        };
        let mut words = (0..row.cells.len()).filter(|it| row.has_word_at(*it));
        row.has_values() && (row.has_value_at(0) || words.all(recurs))
    }
}

impl Row {
    fn has_value_at(&self, column: usize) -> bool {
        self.values.get(column) == Some(&true)
    }

    fn has_word_at(&self, column: usize) -> bool {
        // `Na` is sodium.
        let is_word = |cell: &String| !cell.is_empty() && (cell == "Na" || !is_missing(cell));
        !self.has_value_at(column) && self.cells.get(column).is_some_and(is_word)
    }

    /// Whether it has a word above each of those values. An index in the first column needs none.
    fn could_name(&self, data: &Row) -> bool {
        let is_named =
            |column| self.has_word_at(column) || (column == 0 && self.cells[0].is_empty());
        let mut columns = (0..data.cells.len()).filter(|it| data.has_value_at(*it));
        columns.all(is_named)
    }

    /// Whether it is all in brackets, or has words only above values, and most of them are units.
    fn has_units_of(&self, data: &Row) -> bool {
        let is_bracketed = |cell: &String| cell.is_empty() || cell.starts_with(['(', '[']);
        let is_in_place = |(column, cell): (usize, &String)| {
            matches!(cell.as_str(), "" | "-") || data.has_value_at(column)
        };
        let units = self.cells.iter().filter(|it| is_unit(it)).count();
        let dashes = self.cells.iter().filter(|it| *it == "-").count();
        self.cells.iter().all(is_bracketed)
            || (units > 0
                && 2 * (units + dashes) > self.filled()
                && self.cells.iter().enumerate().all(is_in_place))
    }
}
