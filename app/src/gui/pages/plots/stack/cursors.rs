//! The two cursors, and the line that follows the pointer over all plots.

use eframe::egui::{Align2, Shape, Stroke, Ui, pos2};

use crate::gui::kit::icons;
use crate::gui::kit::theme::palette;
use crate::gui::pages::plots::axes;
use crate::gui::pages::plots::chart::Chart;
use crate::gui::pages::plots::scene::{Reading, TileInputs};

/// A name stands this far from its cursor, clear of the ring and of a spike.
const NAME_GAP: f32 = 6.0;

/// Cursors that are nearer than this have their names on their outer sides.
const NAME_ROOM: f32 = 30.0;

pub fn paint_lines(ui: &Ui, chart: &Chart, tile: TileInputs<'_>, opacity: f32) {
    let colours = palette(ui.visuals());
    let cursors = tile.plotted.layout.time.cursors_on(&tile.scene.timeline);
    for time in cursors.into_iter().flatten() {
        let x = chart.screen_x(time);
        let ends = [pos2(x, chart.frame.top()), pos2(x, chart.frame.bottom())];
        // With dashes, it is not taken for a part of the data.
        let stroke = Stroke::new(1.0, colours.text.gamma_multiply(opacity));
        chart
            .painter
            .extend(Shape::dashed_line(&ends, stroke, 4.0, 3.0));
    }
    if let Some(time) = tile.scene.hover {
        let stroke = (1.0, colours.weak.gamma_multiply(0.7 * opacity));
        chart
            .painter
            .vline(chart.screen_x(time), chart.frame.y_range(), stroke);
    }
}

pub fn paint_tags(ui: &Ui, chart: &Chart, tile: TileInputs<'_>) {
    if let Some(cursors) = tile.plotted.layout.time.cursors_on(&tile.scene.timeline) {
        if tile.plot.features.draws_lines {
            paint_names(ui, chart, cursors, chart.frame.top());
            paint_rings(chart, tile, cursors);
        } else {
            // A picture has its caption at the top.
            paint_names(ui, chart, cursors, chart.frame.center().y);
        }
    }
    if let Some(time) = tile.scene.hover
        && chart.response.contains_pointer()
    {
        let per_point = tile.scene.seconds() / f64::from(chart.frame.width());
        let label = axes::time_label(time, per_point.min(1.0) * 10.0, tile.scene.is_simulated());
        let at = pos2(chart.screen_x(time) + 2.0, chart.frame.bottom());
        chart.tag(
            ui,
            at,
            Align2::LEFT_BOTTOM,
            label,
            palette(ui.visuals()).text,
        );
    }
}

fn paint_names(ui: &Ui, chart: &Chart, cursors: [f64; 2], top: f32) {
    let colour = palette(ui.visuals()).text;
    let frame = chart.frame;
    let [a, b] = cursors.map(|time| chart.screen_x(time));
    let count = if (a - b).abs() < 1.0 { 1 } else { 2 };
    for (row, (name, x, other)) in [("A", a, b), ("B", b, a)]
        .into_iter()
        .take(count)
        .enumerate()
    {
        // One that is out of view waits at the edge, from where it can be dragged back.
        let waiting = pos2(frame.x_range().clamp(x), top + 18.0 * row as f32);
        let is_crowded = count == 2 && (0.0..NAME_ROOM).contains(&(other - x));
        if x < frame.left() {
            let text = format!("{} {name}", icons::CARET_LEFT);
            chart.tag(ui, waiting, Align2::LEFT_TOP, text, colour);
        } else if x > frame.right() {
            let text = format!("{name} {}", icons::CARET_RIGHT);
            chart.tag(ui, waiting, Align2::RIGHT_TOP, text, colour);
        } else if is_crowded || x > frame.right() - NAME_ROOM {
            chart.tag(ui, pos2(x - NAME_GAP, top), Align2::RIGHT_TOP, name, colour);
        } else {
            chart.tag(ui, pos2(x + NAME_GAP, top), Align2::LEFT_TOP, name, colour);
        }
    }
}

/// Around the sample that each cursor reads of each line.
fn paint_rings(chart: &Chart, tile: TileInputs<'_>, cursors: [f64; 2]) {
    for line in &tile.scene.lines {
        let style = &tile.trace_of(line).style;
        for (reading, cursor) in line.at_cursors.iter().flatten().zip(cursors) {
            if let Reading::Number { time, value } = *reading
                && !style.is_hidden
            {
                let time = if line.is_stepped { cursor } else { time };
                let at = chart.screen(chart.value_axis(style.is_on_right_axis), [time, value]);
                chart.painter.circle_stroke(at, 3.5, (1.3, line.pen.colour));
            }
        }
    }
}
