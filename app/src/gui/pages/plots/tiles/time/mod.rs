//! Values and states against time.

mod lanes;
mod missing;

use eframe::egui::{Align2, Ui};

use super::tile::Tile;
use crate::gui::kit::format;
use crate::gui::kit::theme::palette;
use crate::gui::model::intent::Intent;
use crate::gui::model::layout::{Features, Timeline, View, ViewKind};
use crate::gui::pages::plots::axes::{Axis, Quantity};
use crate::gui::pages::plots::chart::{Chart, Pen};
use crate::gui::pages::plots::scene::{Reading, TileInputs};
use crate::gui::pages::plots::stack::Stacks;

pub struct TimeTile;

impl Tile for TimeTile {
    fn kind(&self) -> ViewKind {
        ViewKind {
            view: View::TIME,
            label: "Time",
            features: Features {
                has_time_axis: true,
                draws_lines: true,
                shows_values: true,
                takes_overlays: true,
                is_offered_for_lines: true,
                ..Features::of_series()
            },
            analyse: None,
        }
    }

    fn ui(
        &mut self,
        ui: &mut Ui,
        tile: TileInputs<'_>,
        stacks: &mut Stacks,
        intents: &mut Vec<Intent>,
    ) {
        let TileInputs { plot, scene, .. } = tile;
        let has_numbers = values(tile, false).any(|value| !value.is_nan());
        let on_right = scene
            .lines
            .iter()
            .find(|it| tile.trace_of(it).style.is_on_right_axis);
        let right =
            on_right.map(|line| (Axis::fitting(values(tile, true), false), line.pen.colour));
        let left = left_axis(tile, has_numbers, ui.available_height());
        let chart = stacks.begin(ui, tile, left, right);
        chart.response.clone().accessible_name(spoken(tile, &chart));

        missing::shade(ui, &chart, scene);
        lanes::paint(ui, &chart, &scene.lines, has_numbers || on_right.is_some());
        // One recording must show through another.
        let opacity = if scene.timeline == Timeline::Overlay {
            0.7
        } else {
            1.0
        };
        for line in &scene.lines {
            let axis = chart.value_axis(tile.trace_of(line).style.is_on_right_axis);
            let pen = Pen {
                colour: line.pen.colour.gamma_multiply(opacity),
                ..line.pen
            };
            chart.paint_line(axis, &line.outline, pen, !line.is_stepped, tile.medium);
        }
        if let Some(hover) = scene.hover {
            mark_readings(ui, &chart, tile, hover);
        }
        if plot.is_log && values(tile, false).any(|value| value <= 0.0) {
            let text = "Values up to 0 are below this axis";
            let colour = palette(ui.visuals()).warning;
            chart.tag(
                ui,
                chart.frame.left_bottom(),
                Align2::LEFT_BOTTOM,
                text,
                colour,
            );
        }
        chart.paint_thresholds(ui, &plot.thresholds);
        stacks.finish(ui, &chart, tile, intents);
    }
}

/// Those that are drawn against the left or the right axis.
fn values(tile: TileInputs<'_>, on_right: bool) -> impl Iterator<Item = f64> {
    let lines = tile.scene.lines.iter();
    let own = lines.filter(move |it| tile.trace_of(it).style.is_on_right_axis == on_right);
    own.flat_map(|line| &line.outline).map(|&[_, value]| value)
}

/// It leaves room at its top for the lanes of states.
fn left_axis(tile: TileInputs<'_>, has_numbers: bool, height: f32) -> Axis {
    let plot = tile.plot;
    let levels = values(tile, false).chain(plot.thresholds.iter().copied());
    let mut axis = tile.value_axis(levels, tile.shared_unit(0));
    if plot.range.is_none() {
        let lanes = tile
            .scene
            .lines
            .iter()
            .filter(|it| !it.lane.is_empty())
            .count();
        let share = (lanes as f32 * lanes::THIN_HEIGHT / (height - 20.0).max(1.0)).min(0.5);
        axis.high += (axis.high - axis.low) * f64::from(share / (1.0 - share));
        if !has_numbers && plot.thresholds.is_empty() {
            axis.quantity = Quantity::None;
        }
    }
    axis
}

/// The samples that the legend gives while the pointer is over the plots.
fn mark_readings(ui: &Ui, chart: &Chart, tile: TileInputs<'_>, hover: f64) {
    for (index, line) in tile.scene.lines.iter().enumerate() {
        let style = &tile.trace_of(line).style;
        if let Reading::Number { time, value } = line.reading
            && !style.is_hidden
        {
            let time = if line.is_stepped { hover } else { time };
            let at = chart.screen(chart.value_axis(style.is_on_right_axis), [time, value]);
            chart
                .painter
                .circle(at, 3.5, line.pen.colour, (1.0, palette(ui.visuals()).well));
            // Somebody who places cursors looks at the line, and not at the legend.
            if line.at_cursors.is_some() && chart.response.contains_pointer() {
                chart.pointer_tag(ui, index, at, &line.show(value));
            }
        }
    }
}

fn spoken(tile: TileInputs<'_>, chart: &Chart) -> String {
    let [low, high] = [0.0, 1.0].map(|share| format::reading(chart.y.value(share)));
    let seconds = format::interval(tile.scene.seconds());
    let first = tile.scene.lines.first().map_or("", |line| &line.name);
    let clock = if tile.scene.is_simulated() {
        " of simulated time"
    } else {
        ""
    };
    format!("Time plot of {first} over {seconds}{clock}, from {low} to {high}")
}
