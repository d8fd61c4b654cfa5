//! The columns and rows that a page is divided into.

use eframe::egui::{CentralPanel, Frame, Panel, Rangef, Ui, UiBuilder};

/// A page that is narrower than this shows one of its columns at a time.
pub const NARROW_PAGE: f32 = 700.0;

const MARGIN: i8 = 10;
const SMALLEST: f32 = 110.0;

struct Size {
    usual: f32,
    largest: f32,
    /// 0 for a width, and 1 for a height.
    axis: usize,
}

/// A panel's size in the last frame.
#[derive(Clone, Copy)]
struct Shown {
    usual: f32,
    actual: f32,
}

/// A column at the left, which the user can resize. When its usual `width` changes with the size of
/// the window, the width that the user has chosen changes in proportion.
pub fn left_panel(ui: &mut Ui, name: &str, width: f32, add: impl FnOnce(&mut Ui)) {
    let largest = ui.available_width() * 0.6;
    let panel = Panel::left(name);
    edge_panel(
        ui,
        panel,
        name,
        Size {
            usual: width,
            largest,
            axis: 0,
        },
        add,
    );
}

pub fn right_panel(ui: &mut Ui, name: &str, width: f32, add: impl FnOnce(&mut Ui)) {
    let largest = ui.available_width() * 0.7;
    let panel = Panel::right(name);
    edge_panel(
        ui,
        panel,
        name,
        Size {
            usual: width,
            largest,
            axis: 0,
        },
        add,
    );
}

pub fn bottom_panel(ui: &mut Ui, name: &str, height: f32, add: impl FnOnce(&mut Ui)) {
    let largest = ui.available_height() * 0.75;
    let panel = Panel::bottom(name);
    edge_panel(
        ui,
        panel,
        name,
        Size {
            usual: height,
            largest,
            axis: 1,
        },
        add,
    );
}

/// Takes the room that the other panels leave, so it comes last.
pub fn centre_panel(ui: &mut Ui, add: impl FnOnce(&mut Ui)) {
    CentralPanel::default()
        .frame(Frame::new().inner_margin(MARGIN))
        .show(ui, add);
}

fn edge_panel(ui: &mut Ui, panel: Panel, name: &str, size: Size, add: impl FnOnce(&mut Ui)) {
    let id = ui.scope_id().with((name, "size"));
    let mut range = Rangef::new(SMALLEST, size.largest.max(SMALLEST));
    if let Some(earlier) = ui.data(|data| data.get_temp::<Shown>(id))
        && earlier.usual != size.usual
    {
        range = Rangef::point(range.clamp(earlier.actual * size.usual / earlier.usual));
    }
    let panel = panel
        .frame(Frame::new().inner_margin(MARGIN))
        .resizable(true)
        .default_size(size.usual)
        .size_range(range);
    let shown = panel.show(ui, |ui| {
        // In a child of its own, what is too wide cannot push the panel's edge.
        let room = ui.available_rect_before_wrap();
        add(&mut ui.new_child(UiBuilder::new().max_rect(room)));
        ui.expand_to_include_rect(room);
    });
    let shown = Shown {
        usual: size.usual.max(1.0),
        actual: shown.response.rect.size()[size.axis],
    };
    ui.data_mut(|data| data.insert_temp(id, shown));
}
