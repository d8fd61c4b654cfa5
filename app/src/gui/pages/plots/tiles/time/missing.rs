//! Data that did exist and is missing, which must not be taken for silence.

use eframe::egui::{Align2, Color32, Rect, Ui};
use mads_core::journal::GapCause;

use crate::gui::kit::theme::palette;
use crate::gui::pages::plots::chart::Chart;
use crate::gui::pages::plots::scene::Scene;

/// About that of a tag's text, in points.
const CHARACTER_WIDTH: f32 = 6.2;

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
    let start = match scene.thinned_until {
        Some(until) => Some((until, "Older messages have left the journal")),
        None => cut_at.map(|it| (it, "Older points are not in memory")),
    };
    if let Some((cut_at, text)) = start.filter(|(time, _)| time > scene.span.start()) {
        let area = cover(*scene.span.start(), cut_at, colours.weak);
        chart.tag(
            ui,
            area.right_bottom(),
            Align2::RIGHT_BOTTOM,
            text,
            colours.weak,
        );
    }
    for (number, gap) in scene.journal_gaps.iter().enumerate() {
        let area = cover(gap.since, gap.until, colours.weak).intersect(chart.frame);
        name_gap(ui, chart, area, number, gap.cause);
    }
    if let Some(share) = scene.recalling {
        let text = format!("Reading the journal… {:.0} %", 100.0 * share);
        chart.tag(
            ui,
            chart.frame.center_top(),
            Align2::CENTER_TOP,
            &text,
            colours.weak,
        );
        chart.speak(ui, ("reading", 0), text);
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

/// The words must not hide the line beside it, unless the pointer asks for them.
fn name_gap(ui: &Ui, chart: &Chart, area: Rect, number: usize, cause: GapCause) {
    let text = format!("Gap: {cause}");
    let fits = |text: &str| CHARACTER_WIDTH * text.len() as f32 <= area.width();
    let pointer = chart.response.hover_pos();
    let is_pointed_at = pointer.is_some_and(|it| area.expand(3.0).contains(it));
    let colour = palette(ui.visuals()).weak;
    if is_pointed_at || fits(&text) {
        chart.tag(ui, area.center(), Align2::CENTER_CENTER, &text, colour);
    } else if fits(" Gap ") {
        chart.tag(ui, area.center(), Align2::CENTER_CENTER, "Gap", colour);
    }
    chart.speak(ui, ("gap", number), text);
}
