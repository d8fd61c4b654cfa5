//! A table that leaves out its lesser columns where it has no room for all.

use eframe::egui::Ui;
use egui_extras::Table;

use crate::gui::kit::widgets;

const GAP: f32 = 8.0;

#[derive(Clone, Copy)]
pub struct Column<K> {
    pub kind: K,
    title: &'static str,
    least_width: f32,
    /// Its part of the room to spare.
    growth: f32,
    /// The column with the highest is left out first. One with 0 always stays.
    expendability: u8,
}

impl<K> Column<K> {
    pub const fn new(kind: K, title: &'static str, least_width: f32) -> Self {
        Self {
            kind,
            title,
            least_width,
            growth: 1.0,
            expendability: 0,
        }
    }

    pub const fn wide(mut self) -> Self {
        self.growth = 4.0;
        self
    }

    pub const fn expendable(mut self, expendability: u8) -> Self {
        self.expendability = expendability;
        self
    }
}

/// Also returns the kinds of the columns that it has.
pub fn table<'a, K: Copy>(ui: &'a mut Ui, id: &str, all: &[Column<K>]) -> (Table<'a>, Vec<K>) {
    let room = ui.available_width() - GAP;
    let shown = fitting(all, room);
    let spare = (room - width_of(&shown)).max(0.0);
    let growth: f32 = shown.iter().map(|it| it.growth).sum();
    let width = |column: &Column<K>| column.least_width + spare * column.growth / growth;
    let total: f32 = shown.iter().map(width).sum();
    let shares = Vec::from_iter(shown.iter().map(|it| (it.title, width(it) / total)));
    let kinds = shown.iter().map(|it| it.kind).collect();
    (widgets::table(ui, id, &shares), kinds)
}

fn width_of<K>(columns: &[Column<K>]) -> f32 {
    columns.iter().map(|it| it.least_width + GAP).sum()
}

fn fitting<K: Copy>(all: &[Column<K>], room: f32) -> Vec<Column<K>> {
    let mut shown = all.to_vec();
    while width_of(&shown) > room
        && let Some(highest @ 1..) = shown.iter().map(|it| it.expendability).max()
    {
        shown.retain(|it| it.expendability < highest);
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_expendable_columns_go_first_and_the_others_never() {
        let all = [
            Column::new('a', "", 92.0),
            Column::new('b', "", 92.0).expendable(2),
            Column::new('c', "", 92.0).expendable(1),
        ];
        for (room, expected) in [(300.0, "abc"), (299.0, "ac"), (199.0, "a"), (0.0, "a")] {
            let kinds = String::from_iter(fitting(&all, room).iter().map(|it| it.kind));
            assert_eq!(kinds, expected);
        }
    }
}
