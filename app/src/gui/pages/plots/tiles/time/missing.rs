//! Data that did exist and is missing, which must not be taken for silence.

use eframe::egui::{Align2, Color32, Rect, Ui};

use crate::gui::kit::theme::palette;
use crate::gui::pages::plots::chart::Chart;
use crate::gui::pages::plots::scene::Scene;

pub fn shade(ui: &Ui, chart: &Chart, scene: &Scene<'_>) {
    let colours = palette(ui.visuals());
    let cover = |from: f64, to: f64, colour: Color32| {
        let left = chart.screen_x(from);
        let area = Rect::from_x_y_ranges(
            left..=chart.screen_x(to).max(left + 1.0),
            chart.frame.y_range(),
        );
        chart
            .painter
            .rect_filled(area, 0, colour.gamma_multiply(0.16));
        area
    };
    let cut_at = scene
        .lines
        .iter()
        .filter_map(|line| line.cut_at)
        .reduce(f64::max);
    if let Some(cut_at) = cut_at.filter(|cut_at| cut_at > scene.span.start()) {
        let area = cover(*scene.span.start(), cut_at, colours.weak);
        chart.tag(
            ui,
            area.right_bottom(),
            Align2::RIGHT_BOTTOM,
            "Older points are not in memory",
            colours.weak,
        );
    }
    let gaps: Vec<Rect> = scene
        .gaps
        .iter()
        .map(|gap| cover(*gap.start(), *gap.end(), colours.warning))
        .collect();
    if let Some(area) = gaps.last() {
        chart.tag(
            ui,
            area.left_top(),
            Align2::LEFT_TOP,
            "Messages were skipped",
            colours.warning,
        );
    }
}
