//! The rows of a plot's form that several kinds have.

use eframe::egui::Ui;
use mads_core::signal::Taper;
use mads_core::text::excerpt;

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

/// For a plot whose first line has a part of its own. The chosen one becomes the first.
pub fn first_line_row(ui: &mut Ui, plot: &mut Plot, label: &str) {
    if plot.traces.len() < 2 {
        return;
    }
    widgets::form_row(ui, label, |ui| {
        let is_overlaid = plot
            .traces
            .iter()
            .any(|it| it.source != plot.traces[0].source);
        let mut chosen = 0;
        for (index, trace) in plot.traces.iter().enumerate() {
            let mut name = excerpt(&trace.title(), 40);
            if is_overlaid {
                let source = format::file_name(trace.source.to_string().as_ref());
                name += &format!(" ({})", excerpt(&source, 20));
            }
            ui.selectable_value(&mut chosen, index, &name)
                .accessible_name(format!("{label} {name}"));
        }
        plot.traces[..=chosen].rotate_right(1);
    });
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
