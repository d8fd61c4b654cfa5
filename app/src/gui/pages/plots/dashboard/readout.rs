//! Current values, large enough to read from across a room.

use eframe::egui::text::LayoutJob;
use eframe::egui::{Align2, Rect, Sense, TextStyle, Ui, vec2};
use mads_core::text::excerpt;

use super::scene::PlotLine;
use super::{Tile, axes, legend};
use crate::gui::kit::theme::palette;
use crate::gui::kit::{icons, theme, widgets};
use crate::gui::model::layout::Timeline;

pub fn readout_ui(ui: &mut Ui, tile: Tile<'_>) {
    let is_shown = |line: &&PlotLine<'_>| !tile.plot.traces[line.trace].style.is_hidden;
    let lines: Vec<&PlotLine<'_>> = tile.scene.lines.iter().filter(is_shown).collect();
    let area = ui.available_rect_before_wrap();
    let colours = palette(ui.visuals());
    ui.painter().rect_filled(area, 4, colours.well);
    // Cells about three times as wide as they are high suit a number.
    let columns: usize = ((lines.len() as f32 * area.aspect_ratio() / 3.0)
        .sqrt()
        .round() as usize)
        .clamp(1, lines.len().max(1));
    let size = area.size() / vec2(columns as f32, lines.len().div_ceil(columns) as f32);
    let frozen = frozen_remark(tile);
    for (index, line) in lines.into_iter().enumerate() {
        let cell = Rect::from_min_size(
            area.min + size * vec2((index % columns) as f32, (index / columns) as f32),
            size,
        );
        let text = line
            .reading
            .text(&tile.plot.traces[line.trace].calibration.unit, |value| {
                legend::plain_digits(line).show(value)
            });
        let warning = warning(ui, tile, line);
        let colour = if warning.is_some() {
            colours.warning
        } else if frozen.is_some() || line.absence.is_some() {
            colours.weak
        } else {
            line.colour
        };
        // Whole steps of size keep the font's cache small, and the digits still.
        let fitting: f32 =
            ((size.y - 36.0) * 0.75).min(size.x * 1.45 / text.chars().count().max(9) as f32);
        let font = theme::bold((fitting / 4.0).floor().clamp(3.0, 32.0) * 4.0);
        let painter = ui.painter_at(cell);
        let drawn = painter.text(cell.center(), Align2::CENTER_CENTER, &text, font, colour);
        let small = TextStyle::Body.resolve(ui.style());
        painter.text(
            drawn.center_top(),
            Align2::CENTER_BOTTOM,
            excerpt(&line.name, 48),
            small.clone(),
            colours.weak,
        );
        let marks = (frozen.iter().map(|text| format!("{} {text}", icons::PAUSE)))
            .chain(warning.map(|text| format!("{} {text}", icons::WARNING)));
        let marks = Vec::from_iter(marks).join("  ");
        let remark = line.absence.clone().unwrap_or(marks);
        let rows = (cell.bottom() - drawn.bottom()) / ui.text_style_height(&TextStyle::Body);
        let mut job = LayoutJob::simple(remark.clone(), small, colour, size.x - 8.0);
        job.wrap.max_rows = (rows as usize).max(1);
        let galley = painter.layout_job(job);
        let is_cut = galley.elided;
        let corner = drawn.center_bottom() - vec2(galley.size().x / 2.0, 0.0);
        painter.galley(corner, galley, colour);
        let response = ui.interact(cell, ui.scope_id().with(index), Sense::hover());
        let response = widgets::spoken_as(
            response,
            format!("Readout of {}: {text} {remark}", line.name),
        );
        if is_cut {
            response.on_hover_text(remark);
        }
    }
    ui.ctx().request_repaint_after_secs(1.0);
}

/// A value of the past must not be taken for the present one.
fn frozen_remark(tile: Tile<'_>) -> Option<String> {
    let scene = tile.scene;
    let word = match scene.timeline {
        Timeline::Recording(_) | Timeline::Overlay => "Recorded",
        _ => tile
            .plotted
            .layout
            .time
            .frozen_at(&scene.timeline)
            .map(|_| "Frozen")?,
    };
    let time = axes::time_label(*scene.span.end(), 1.0, scene.is_simulated);
    Some(format!("{word} at {time}"))
}

fn warning(ui: &Ui, tile: Tile<'_>, line: &PlotLine<'_>) -> Option<String> {
    let is_passed = |threshold: &f64| {
        line.reading
            .number()
            .is_some_and(|value| value > *threshold)
    };
    let passed = tile
        .plot
        .thresholds
        .iter()
        .copied()
        .filter(is_passed)
        .reduce(f64::max);
    let remarks = passed
        .map(|threshold| format!("above {threshold}"))
        .into_iter()
        .chain(match line.absence {
            Some(_) => None,
            None => legend::stale_remark(ui, line),
        });
    remarks.reduce(|a, b| format!("{a}, {b}"))
}
