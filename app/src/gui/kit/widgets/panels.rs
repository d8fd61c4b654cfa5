//! The columns and rows that a page is divided into.

use eframe::egui::{CentralPanel, Frame, Panel, Ui, UiBuilder};

/// A page that is narrower than this shows one of its columns at a time.
pub const NARROW_PAGE: f32 = 700.0;

const MARGIN: i8 = 10;
const SMALLEST: f32 = 150.0;

/// A column at the left, which the user can resize.
pub fn left_panel(ui: &mut Ui, name: &str, width: f32, add: impl FnOnce(&mut Ui)) {
    let room = ui.available_width();
    edge_panel(ui, Panel::left(name), width, room * 0.6, add);
}

pub fn right_panel(ui: &mut Ui, name: &str, width: f32, add: impl FnOnce(&mut Ui)) {
    let room = ui.available_width();
    edge_panel(ui, Panel::right(name), width, room * 0.7, add);
}

pub fn bottom_panel(ui: &mut Ui, name: &str, height: f32, add: impl FnOnce(&mut Ui)) {
    let room = ui.available_height();
    edge_panel(ui, Panel::bottom(name), height, room * 0.75, add);
}

/// Takes the room that the other panels leave, so it comes last.
pub fn centre_panel(ui: &mut Ui, add: impl FnOnce(&mut Ui)) {
    CentralPanel::default()
        .frame(Frame::new().inner_margin(MARGIN))
        .show(ui, add);
}

fn edge_panel(ui: &mut Ui, panel: Panel, size: f32, largest: f32, add: impl FnOnce(&mut Ui)) {
    panel
        .frame(Frame::new().inner_margin(MARGIN))
        .resizable(true)
        .default_size(size)
        .size_range(SMALLEST..=largest.max(SMALLEST))
        .show(ui, |ui| {
            // In a child of its own, what is too wide cannot push the panel's edge.
            let room = ui.available_rect_before_wrap();
            add(&mut ui.new_child(UiBuilder::new().max_rect(room)));
            ui.expand_to_include_rect(room);
        });
}
