//! Current values, large enough to read from across a room.

mod limits;

use eframe::egui::text::LayoutJob;
use eframe::egui::{Align2, Rect, Sense, TextStyle, Ui, vec2};
use limits::Limits;
use mads_core::text::excerpt;

use super::rows;
use super::tile::Tile;
use crate::gui::kit::theme::{Tone, palette};
use crate::gui::kit::{icons, theme, widgets};
use crate::gui::model::intent::Intent;
use crate::gui::model::layout::{Features, Plot, Timeline, View, ViewKind};
use crate::gui::pages::plots::axes;
use crate::gui::pages::plots::scene::{Digits, PlotLine, Reading, TileInputs};
use crate::gui::pages::plots::stack::Stacks;

pub const VIEW: View = View::named("readout");

/// The names of its options.
const DECIMALS: &str = "decimals";
const LIMITS: &str = "limits";

const MAX_DECIMALS: usize = 12;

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
        decimals_row(ui, plot);
        let known: Limits = plot.option(LIMITS);
        let mut limits = known.clone();
        limits.form_rows(ui);
        if limits != known {
            plot.set_option(LIMITS, limits);
        }
        // They come with an older layout, or from another view.
        if !plot.thresholds.is_empty() {
            rows::thresholds_row(ui, plot);
        }
    }
}

fn cell_ui(ui: &Ui, tile: TileInputs<'_>, line: &PlotLine<'_>, index: usize, cell: Rect) {
    let colours = palette(ui.visuals());
    let size = cell.size();
    let frozen = frozen_remark(tile);
    let text = value_text(tile, line);
    let findings = findings(ui, tile, line);
    let tone = gravest(&findings);
    let colour = match tone {
        Some(tone @ (Tone::Error | Tone::Warning)) => {
            let colour = tone.colour(ui.visuals());
            ui.painter()
                .rect_filled(cell.shrink(1.0), 4, colours.tint(colour));
            colour
        }
        _ if frozen.is_some() || line.absence.is_some() => colours.weak,
        Some(Tone::Good) => colours.good,
        // A line's own colour could be taken for one of a limit.
        _ if tile.plot.options.contains_key(LIMITS) => colours.text,
        _ => line.pen.colour,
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
    let words = Vec::from_iter(findings.into_iter().map(|(_, words)| words));
    let marks = (frozen.iter().map(|text| format!("{} {text}", icons::PAUSE)))
        .chain(tone.map(|tone| format!("{} {}", tone.icon(), words.join(", "))));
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

fn value_text(tile: TileInputs<'_>, line: &PlotLine<'_>) -> String {
    let unit = tile.unit_of(line);
    match tile.plot.option::<Option<usize>>(DECIMALS) {
        Some(decimals) => {
            let digits = Digits::Decimals(decimals.min(MAX_DECIMALS));
            line.reading.text(unit, |value| digits.show(value))
        }
        None => line.value_text(unit),
    }
}

/// What is to be said of its value. One that is stale, or has a warning, is never called good.
fn findings(ui: &Ui, tile: TileInputs<'_>, line: &PlotLine<'_>) -> Vec<(Tone, String)> {
    let limits: Limits = tile.plot.option(LIMITS);
    let mut findings = Vec::from_iter(limits.judge(&line.reading));
    let thresholds = tile.plot.thresholds.iter().copied();
    let passed = thresholds.filter(|&it| line.reading.number().is_some_and(|value| value > it));
    if let Some(threshold) = passed.reduce(f64::max) {
        findings.push((Tone::Warning, format!("above {threshold}")));
    }
    if line.absence.is_none()
        && let Some(age) = line.stale_remark(ui)
    {
        let tone = if holds(tile, line) {
            Tone::Info
        } else {
            Tone::Warning
        };
        findings.push((tone, age));
    }
    if gravest(&findings) != Some(Tone::Good) {
        findings.retain(|(tone, _)| *tone != Tone::Good);
    }
    findings
}

/// A state, a switch or a set-point that is sent only when it changes is valid however old it is.
fn holds(tile: TileInputs<'_>, line: &PlotLine<'_>) -> bool {
    let is_steady = line.data.is_some_and(|it| it.pace().stale_after.is_some());
    let is_discrete = line.is_stepped || matches!(line.reading, Reading::State(_));
    tile.trace_of(line).field.hold || (is_discrete && !is_steady)
}

fn gravest(findings: &[(Tone, String)]) -> Option<Tone> {
    let mut tones = [Tone::Error, Tone::Warning, Tone::Good, Tone::Info].into_iter();
    tones.find(|tone| findings.iter().any(|(it, _)| it == tone))
}

fn decimals_row(ui: &mut Ui, plot: &mut Plot) {
    let parse = |text: &str| match (text.trim(), text.trim().parse()) {
        ("", _) => Ok(None),
        (_, Ok(decimals @ 0..=MAX_DECIMALS)) => Ok(Some(decimals)),
        _ => Err(format!("type 0 to {MAX_DECIMALS}, or nothing")),
    };
    let decimals: Option<usize> = plot.option(DECIMALS);
    let shown = decimals.map(|it| it.to_string()).unwrap_or_default();
    widgets::form_row(ui, "Decimals", |ui| {
        if let Some(typed) = widgets::typed_value(ui, "Decimals", &shown, "automatic", 90.0, parse)
        {
            plot.set_option(DECIMALS, typed);
        }
    });
}
