//! A striped table that fills its pane.

use eframe::egui::{Align, Layout, RichText, Sense, Ui, vec2};
use egui_extras::{Column, Table, TableBuilder};

use super::ROW_HEIGHT;

const GAP: f32 = 8.0;

/// Each column has a title, and its share of the width.
pub fn table<'a>(ui: &'a mut Ui, id: &str, columns: &[(&str, f32)]) -> Table<'a> {
    ui.spacing_mut().item_spacing = vec2(GAP, 0.0);
    ui.style_mut().interaction.selectable_labels = false;
    let room = ui.available_width() - GAP * (columns.len() + 1) as f32;
    let table = TableBuilder::new(ui)
        .id_salt(id)
        .striped(true)
        .sense(Sense::click())
        .auto_shrink(false)
        .min_scrolled_height(0.0)
        .cell_layout(Layout::left_to_right(Align::Center));
    let table = columns.iter().fold(table, |table, (_, share)| {
        table.column(Column::exact(room * share).clip(true))
    });
    table.header(ROW_HEIGHT, |mut row| {
        for (title, _) in columns {
            row.col(|ui| _ = ui.label(RichText::new(*title).small().weak()));
        }
    })
}
