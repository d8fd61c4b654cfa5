//! The parts of the toolbar that every kind of session has.

use eframe::egui::{Frame, Margin, RichText, Ui};

use super::{cell, copy_button, spoken_as};
use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::{icons, theme};

pub fn state_pill(ui: &mut Ui, tone: Option<Tone>, icon: &str, word: &str) {
    let colours = palette(ui.visuals());
    let colour = tone.map_or(colours.weak, |tone| tone.colour(ui.visuals()));
    let frame = Frame::new()
        .fill(colours.tint(colour))
        .corner_radius(12)
        .inner_margin(Margin::symmetric(10, 0));
    frame.show(ui, |ui| {
        ui.set_min_size([76.0, 24.0].into());
        ui.spacing_mut().item_spacing.x = 6.0;
        ui.label(RichText::new(icon).size(15.0).color(colour));
        ui.label(RichText::new(word).font(theme::bold(13.0)).color(colour));
    });
}

pub fn settings_uri(ui: &mut Ui, uri: &str, help: &str) {
    ui.spacing_mut().item_spacing.x = 2.0;
    ui.scope(|ui| {
        ui.set_max_width((ui.available_width() - 28.0).max(20.0));
        cell(ui, RichText::new(uri).monospace()).on_hover_text(help);
    });
    copy_button(ui, uri, "Copy the settings address");
}

pub fn lock(ui: &mut Ui) {
    let lock = RichText::new(icons::LOCK)
        .size(15.0)
        .color(palette(ui.visuals()).good);
    spoken_as(ui.label(lock), "Encrypted").on_hover_text("The connection is encrypted");
}
