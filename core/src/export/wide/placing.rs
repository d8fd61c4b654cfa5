//! Shares the cells of one time among rows, since a series can have several samples at that time.

use std::cmp::Reverse;

use super::cells::{Cell, Entry};

type Rows<'a> = Vec<Vec<(usize, Cell<'a>)>>;

pub(super) struct Placer {
    /// For each column, how many rows of the present time are not free. Between times it is 0.
    depths: Vec<usize>,
}

impl Placer {
    pub(super) fn new(columns: usize) -> Self {
        Self {
            depths: vec![0; columns],
        }
    }

    /// The values of one message stay in one row.
    pub(super) fn by_message<'a>(&mut self, mut entries: Vec<Entry<'a>>) -> Rows<'a> {
        entries.sort_by_key(|it| it.message);
        let mut rows = vec![Vec::with_capacity(entries.len().min(self.depths.len()))];
        for message in entries.chunk_by(|a, b| a.message == b.message) {
            let first_free = message.iter().map(|it| self.depths[it.column]).max();
            self.place(message, first_free.unwrap_or(0), &mut rows);
        }
        self.clear(&entries);
        rows
    }

    /// With no messages to go by, only columns that have as many values are taken to belong together.
    pub(super) fn by_count<'a>(&mut self, mut entries: Vec<Entry<'a>>) -> Rows<'a> {
        for entry in &entries {
            self.depths[entry.column] += 1;
        }
        entries.sort_by_key(|it| Reverse(self.depths[it.column]));
        let has_same_count = |a: &Entry, b: &Entry| self.depths[a.column] == self.depths[b.column];
        let groups = Vec::from_iter(entries.chunk_by(has_same_count));
        self.clear(&entries);

        let mut rows = vec![Vec::with_capacity(entries.len().min(self.depths.len()))];
        let mut first_free = 0;
        for group in groups {
            self.place(group, first_free, &mut rows);
            first_free = rows.len();
        }
        self.clear(&entries);
        rows
    }

    fn place<'a>(&mut self, entries: &[Entry<'a>], first_row: usize, rows: &mut Rows<'a>) {
        for entry in entries {
            let depth = self.depths[entry.column].max(first_row);
            if depth == rows.len() {
                rows.push(Vec::new());
            }
            rows[depth].push((entry.column, entry.cell));
            self.depths[entry.column] = depth + 1;
        }
    }

    fn clear(&mut self, entries: &[Entry<'_>]) {
        for entry in entries {
            self.depths[entry.column] = 0;
        }
    }
}
