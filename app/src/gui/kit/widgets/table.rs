//! A striped table that fills its pane.

use eframe::egui::{Align, Button, Layout, Response, RichText, Sense, Ui, vec2};
use egui_extras::{Column, Table, TableBuilder};

use super::{ROW_HEIGHT, icons};

const GAP: f32 = 8.0;

/// Each column has a title, and its share of the width.
pub fn table<'a>(ui: &'a mut Ui, id: &str, columns: &[(&str, f32)]) -> Table<'a> {
    let shares = Vec::from_iter(columns.iter().map(|(_, share)| *share));
    table_builder(ui, id, &shares).header(ROW_HEIGHT, |mut row| {
        for (title, _) in columns {
            row.col(|ui| _ = ui.label(RichText::new(*title).small().weak()));
        }
    })
}

/// The same, for a caller that draws the titles itself.
pub fn table_builder<'a>(ui: &'a mut Ui, id: &str, shares: &[f32]) -> TableBuilder<'a> {
    ui.spacing_mut().item_spacing = vec2(GAP, 0.0);
    ui.style_mut().interaction.selectable_labels = false;
    let room = ui.available_width() - GAP * (shares.len() + 1) as f32;
    let table = TableBuilder::new(ui)
        .id_salt(id)
        .striped(true)
        .sense(Sense::click())
        .auto_shrink(false)
        .min_scrolled_height(0.0)
        .cell_layout(Layout::left_to_right(Align::Center));
    shares.iter().fold(table, |table, share| {
        table.column(Column::exact(room * share).clip(true))
    })
}

/// A title that sorts by its column. `is_reversed` is none unless the rows are sorted by it.
pub fn sort_title(ui: &mut Ui, title: &str, is_reversed: Option<bool>) -> Response {
    let arrow = match is_reversed {
        None => "",
        Some(false) => icons::CARET_DOWN,
        Some(true) => icons::CARET_UP,
    };
    let button = Button::new(RichText::new(format!("{title}{arrow}")).small().weak()).frame(false);
    ui.add(button).accessible_name(format!("Sort by {title}"))
}
