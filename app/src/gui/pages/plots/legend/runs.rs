//! Which dashes stand for which run.

use eframe::egui::{Label, Sense, Ui, vec2};
use mads_core::text::excerpt;

use super::entry::{CHAR_WIDTH, ROW_HEIGHT, paint_sample, sample_width};
use crate::gui::kit::theme::palette;
use crate::gui::kit::widgets;
use crate::gui::model::plots::Plotted;
use crate::gui::pages::plots::chart::Pen;

/// Goes in a row that wraps. A single run needs no key.
pub fn runs_key_ui(ui: &mut Ui, plotted: Plotted<'_>) {
    let runs = plotted.runs();
    if runs.len() < 2 {
        return;
    }
    for (style, run) in runs {
        let pen = Pen {
            colour: palette(ui.visuals()).text,
            style,
        };
        let name = excerpt(run.name(), 30);
        let size = vec2(sample_width(pen), ROW_HEIGHT);
        if ui.available_size_before_wrap().x
            < size.x + 8.0 + CHAR_WIDTH * name.chars().count() as f32
        {
            ui.end_row();
        }
        let (area, _) = ui.allocate_exact_size(size, Sense::hover());
        paint_sample(ui, area, pen, false);
        let label = ui.add(Label::new(&name).extend());
        widgets::spoken_as(label, format!("Line style {} is the run {name}", style + 1));
        ui.add_space(6.0);
    }
}
