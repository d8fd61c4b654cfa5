//! The rows of a plot's form that several kinds have.

use eframe::egui::Ui;
use mads_core::signal::Taper;

use crate::gui::kit::{format, widgets};
use crate::gui::model::layout::Plot;

pub fn axis_row(ui: &mut Ui, plot: &mut Plot) {
    widgets::form_row(ui, "Axis", |ui| {
        range_ui(ui, plot);
        ui.checkbox(&mut plot.is_log, "Logarithmic");
    });
    label_row(ui, plot);
}

pub fn label_row(ui: &mut Ui, plot: &mut Plot) {
    widgets::form_row(ui, "Label", |ui| {
        widgets::text_field(
            ui,
            &mut plot.label,
            "Label of the axis",
            "beside the axis",
            150.0,
        )
    });
}

pub fn range_ui(ui: &mut Ui, plot: &mut Plot) {
    let shown = plot
        .range
        .map(|range| range.map(format::reading).join(", "))
        .unwrap_or_default();
    let ends = |text: &str| match widgets::numbers(text)?[..] {
        [] => Ok(None),
        [low, high] if low < high => Ok(Some([low, high])),
        _ => Err("expected the low end, a comma, and the high end".to_owned()),
    };
    plot.range = widgets::typed_value(ui, "Range", &shown, "fit, or low, high", 150.0, ends)
        .unwrap_or(plot.range);
}

pub fn window_row(ui: &mut Ui, plot: &mut Plot) {
    widgets::form_row(ui, "Window", |ui| {
        widgets::choice(ui, &mut plot.spectrum.window, &Taper::NAMED)
    });
}

pub fn thresholds_row(ui: &mut Ui, plot: &mut Plot) {
    widgets::form_row(ui, "Thresholds", |ui| {
        let shown = Vec::from_iter(plot.thresholds.iter().map(f64::to_string)).join(", ");
        if let Some(typed) = widgets::typed_value(
            ui,
            "Thresholds",
            &shown,
            "such as -2.5, 80",
            150.0,
            widgets::numbers,
        ) {
            plot.thresholds = typed;
        }
    });
}
