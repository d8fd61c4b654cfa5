//! The row of buttons above a 3D plot.

use eframe::egui::{Button, Popup, Ui};
use mads_core::pose::Format;
use mads_core::text::excerpt;

use super::camera::{Camera, STANDARD_VIEWS};
use crate::gui::model::intent::{Intent, PlotsIntent};
use crate::gui::model::layout::Trace;
use crate::gui::pages::plots::scene::TileInputs;

const HELP: &str = "Drag: orbit. Right-drag or Shift+drag: pan. Wheel: zoom. Double-click: fit.";

pub fn buttons_ui(
    ui: &mut Ui,
    tile: TileInputs<'_>,
    camera: &mut Camera,
    intents: &mut Vec<Intent>,
) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        for (name, angles) in STANDARD_VIEWS {
            let button = ui.add(Button::selectable(camera.angles == angles, name).small());
            let button = button.accessible_name(format!("{name} view"));
            if button.on_hover_text(HELP).clicked() {
                camera.angles = angles;
            }
        }
        ui.add_space(6.0);
        let fit = ui.add_enabled(camera.focus.is_some(), Button::new("Fit").small());
        if fit.on_hover_text("Shows all again").clicked() {
            camera.focus = None;
        }
        if tile.is_editable() {
            angles_ui(ui, tile, intents);
        }
    });
}

/// With several frames, it asks which one is meant.
fn angles_ui(ui: &mut Ui, tile: TileInputs<'_>, intents: &mut Vec<Intent>) {
    let is_frame = |trace: &&Trace| trace.pose.as_ref().is_some_and(Format::is_frame);
    let frames = Vec::from_iter(tile.plot.traces.iter().filter(is_frame));
    if frames.is_empty() {
        return;
    }
    let button = ui.small_button("Roll, pitch, yaw");
    let button = button.on_hover_text("Plots a frame's angles over time");
    let mut plot = |frame: &Trace| {
        intents.push(PlotsIntent::PlotAngles(Box::new(frame.clone())).into());
    };
    if let [only] = frames[..] {
        if button.clicked() {
            plot(only);
        }
        return;
    }
    Popup::menu(&button).show(|ui| {
        for frame in frames {
            let name = tile.plotted.series_name(frame, None);
            if ui.button(format!("Of {}", excerpt(&name, 60))).clicked() {
                plot(frame);
            }
        }
    });
}
