//! Current values, large enough to read from across a room.

use eframe::egui::{Align2, Rect, Sense, TextStyle, Ui, vec2};
use mads_core::text::excerpt;

use super::scene::Strand;
use super::{Tile, legend};
use crate::gui::kit::theme::palette;
use crate::gui::kit::{icons, theme, widgets};

pub fn readout_ui(ui: &mut Ui, tile: Tile<'_>) {
    let is_shown = |strand: &&Strand<'_>| !tile.plot.traces[strand.trace].style.is_hidden;
    let strands: Vec<&Strand<'_>> = tile.scene.strands.iter().filter(is_shown).collect();
    let area = ui.available_rect_before_wrap();
    let colours = palette(ui.visuals());
    ui.painter().rect_filled(area, 4, colours.well);
    // Cells about three times as wide as they are high suit a number.
    let columns: usize = ((strands.len() as f32 * area.aspect_ratio() / 3.0)
        .sqrt()
        .round() as usize)
        .clamp(1, strands.len().max(1));
    let size = area.size() / vec2(columns as f32, strands.len().div_ceil(columns) as f32);
    for (index, strand) in strands.into_iter().enumerate() {
        let cell = Rect::from_min_size(
            area.min + size * vec2((index % columns) as f32, (index / columns) as f32),
            size,
        );
        let text = strand
            .reading
            .text(&tile.plot.traces[strand.trace].style.unit, |value| {
                legend::plain_digits(strand).show(value)
            });
        let warning = warning(ui, tile, strand);
        let colour = if warning.is_some() {
            colours.warning
        } else {
            strand.colour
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
            excerpt(&strand.name, 48),
            small.clone(),
            colours.weak,
        );
        let remark = warning
            .map(|text| format!("{} {text}", icons::WARNING))
            .unwrap_or_default();
        painter.text(
            drawn.center_bottom(),
            Align2::CENTER_TOP,
            &remark,
            small,
            colour,
        );
        let response = ui.interact(cell, ui.scope_id().with(index), Sense::hover());
        widgets::spoken_as(
            response,
            format!("Readout of {}: {text} {remark}", strand.name),
        );
    }
    ui.ctx().request_repaint_after_secs(1.0);
}

fn warning(ui: &Ui, tile: Tile<'_>, strand: &Strand<'_>) -> Option<String> {
    let is_passed = |threshold: &f64| {
        strand
            .reading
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
        .chain(legend::stale_remark(ui, strand));
    remarks.reduce(|a, b| format!("{a}, {b}"))
}
