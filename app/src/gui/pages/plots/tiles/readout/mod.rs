//! Current values, large enough to read from across a room.

use eframe::egui::text::LayoutJob;
use eframe::egui::{Align2, Rect, Sense, TextStyle, Ui, vec2};
use mads_core::text::excerpt;

use super::rows;
use super::tile::Tile;
use crate::gui::kit::theme::palette;
use crate::gui::kit::{icons, theme, widgets};
use crate::gui::model::intent::Intent;
use crate::gui::model::layout::{Features, Plot, Timeline, View, ViewKind};
use crate::gui::pages::plots::axes;
use crate::gui::pages::plots::scene::{PlotLine, TileInputs};
use crate::gui::pages::plots::stack::Stacks;

pub const VIEW: View = View::named("readout");

pub struct ReadoutTile;

impl Tile for ReadoutTile {
    fn kind(&self) -> ViewKind {
        ViewKind {
            view: VIEW,
            label: "Readout",
            features: Features::of_series(),
            analyse: None,
        }
    }

    fn ui(&mut self, ui: &mut Ui, tile: TileInputs<'_>, _: &mut Stacks, _: &mut Vec<Intent>) {
        let shown = tile
            .scene
            .lines
            .iter()
            .filter(|it| !tile.trace_of(it).style.is_hidden);
        let lines = Vec::from_iter(shown);
        let area = ui.available_rect_before_wrap();
        ui.painter()
            .rect_filled(area, 4, palette(ui.visuals()).well);
        // Cells about three times as wide as they are high suit a number.
        let columns = (lines.len() as f32 * area.aspect_ratio() / 3.0)
            .sqrt()
            .round() as usize;
        let columns = columns.clamp(1, lines.len().max(1));
        let size = area.size() / vec2(columns as f32, lines.len().div_ceil(columns) as f32);
        for (index, line) in lines.into_iter().enumerate() {
            let corner = area.min + size * vec2((index % columns) as f32, (index / columns) as f32);
            cell_ui(ui, tile, line, index, Rect::from_min_size(corner, size));
        }
        ui.ctx().request_repaint_after_secs(1.0);
    }

    fn form_rows(&self, ui: &mut Ui, plot: &mut Plot) {
        rows::thresholds_row(ui, plot);
    }
}

fn cell_ui(ui: &Ui, tile: TileInputs<'_>, line: &PlotLine<'_>, index: usize, cell: Rect) {
    let colours = palette(ui.visuals());
    let size = cell.size();
    let frozen = frozen_remark(tile);
    let text = line.value_text(tile.unit_of(line));
    let warning = warning(ui, tile, line);
    let colour = if warning.is_some() {
        colours.warning
    } else if frozen.is_some() || line.absence.is_some() {
        colours.weak
    } else {
        line.pen.colour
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

/// A value of the past must not be taken for the present one.
fn frozen_remark(tile: TileInputs<'_>) -> Option<String> {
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
    let time = axes::time_label(*scene.span.end(), 1.0, scene.is_simulated());
    Some(format!("{word} at {time}"))
}

fn warning(ui: &Ui, tile: TileInputs<'_>, line: &PlotLine<'_>) -> Option<String> {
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
            None => line.stale_remark(ui),
        });
    remarks.reduce(|a, b| format!("{a}, {b}"))
}
