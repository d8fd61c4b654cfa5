//! What is drawn on a chart besides its data.

use eframe::egui::{Align2, Color32, Rect, Shape, Stroke, Ui, pos2};

use super::axes;
use super::chart::Chart;
use super::scene::Scene;
use crate::gui::kit::icons;
use crate::gui::kit::theme::palette;

/// Shades where data is missing that did exist, so that it is not taken for silence.
pub fn missing_data(ui: &Ui, chart: &Chart, scene: &Scene<'_>) {
    let colours = palette(ui.visuals());
    let shade = |from: f64, to: f64, colour: Color32| {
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
        let area = shade(*scene.span.start(), cut_at, colours.weak);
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
        .map(|gap| shade(*gap.start(), *gap.end(), colours.warning))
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

pub fn thresholds(ui: &Ui, chart: &Chart, thresholds: &[f64]) {
    let colour = palette(ui.visuals()).error;
    for &value in thresholds {
        let y = chart.screen_y(&chart.y, value);
        if chart.frame.y_range().contains(y) {
            let ends = [pos2(chart.frame.left(), y), pos2(chart.frame.right(), y)];
            chart.painter.extend(Shape::dashed_line(
                &ends,
                Stroke::new(1.0, colour),
                6.0,
                4.0,
            ));
            chart.tag(ui, ends[0], Align2::LEFT_BOTTOM, value, colour);
        }
    }
}

/// The line that follows the pointer over all plots, and the two cursors that stay.
pub fn cursors(
    ui: &Ui,
    chart: &Chart,
    hover: Option<f64>,
    cursors: Option<[f64; 2]>,
    is_simulated: bool,
) {
    let colours = palette(ui.visuals());
    let per_point = (chart.x.high - chart.x.low) / f64::from(chart.frame.width());
    let line = |time: f64, colour: Color32| {
        let x = chart.screen_x(time);
        chart.painter.vline(x, chart.frame.y_range(), (1.0, colour));
        chart.frame.x_range().contains(x).then_some(x)
    };
    if let Some([a, b]) = cursors {
        let is_one = (chart.screen_x(a) - chart.screen_x(b)).abs() < 1.0;
        for (time, name, row) in
            [(a, "A", 0.0), (b, "B", 16.0)]
                .into_iter()
                .take(if is_one { 1 } else { 2 })
        {
            // One that is out of view waits at the edge, from where it can be dragged back.
            let (x, name) = match line(time, colours.text) {
                Some(x) => (x + 1.0, name.to_owned()),
                None if time < chart.x.low => {
                    (chart.frame.left(), format!("{} {name}", icons::CARET_LEFT))
                }
                None => (
                    chart.frame.right(),
                    format!("{name} {}", icons::CARET_RIGHT),
                ),
            };
            chart.tag(
                ui,
                pos2(x, chart.frame.center().y + row),
                Align2::LEFT_BOTTOM,
                name,
                colours.text,
            );
        }
    }
    if let Some(time) = hover
        && let Some(x) = line(time, colours.weak)
        && chart.response.contains_pointer()
    {
        let label = axes::time_label(time, per_point.min(1.0) * 10.0, is_simulated);
        chart.tag(
            ui,
            pos2(x + 2.0, chart.frame.bottom()),
            Align2::LEFT_BOTTOM,
            label,
            colours.text,
        );
    }
}
