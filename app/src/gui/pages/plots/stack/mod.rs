//! Plots that lie above each other on one timeline. They line up, and only the lowest has the
//! labels of the time axis.

mod cursors;
mod marks;

use std::collections::BTreeMap;

use eframe::egui::{Color32, Rangef, Rect, Ui, pos2};

use crate::gui::kit::theme::palette;
use crate::gui::model::intent::Intent;
use crate::gui::model::layout::{Plot, PlotId};
use crate::gui::pages::plots::axes::{Axis, Tick};
use crate::gui::pages::plots::chart::{AXIS_HEIGHT, Chart, Margins, Surround, paint_level_labels};
use crate::gui::pages::plots::gestures::Gestures;
use crate::gui::pages::plots::scene::TileInputs;

/// The most that a plot has above and below its frame, besides its title and its legend.
pub const LABELS_HEIGHT: f32 = marks::HEADING_HEIGHT + AXIS_HEIGHT + 2.0;

/// What the plots with a time axis share. Each frame draws with what the one before has found.
#[derive(Default)]
pub struct Stacks {
    pub gestures: Gestures,
    /// For each column of the page, by its left edge.
    margins: BTreeMap<i32, Margins>,
    needed_margins: BTreeMap<i32, Margins>,
    hidden_axes: Vec<HiddenAxis>,
}

/// The time axis of a stack that goes on below what is in view.
struct HiddenAxis {
    /// The plot at the top of the stack.
    first: PlotId,
    /// The highest frame of the stack that is in view.
    frame: Rect,
    tile_width: Rangef,
    ticks: Vec<Tick>,
}

impl Stacks {
    /// A chart against time, with what goes under its data. [`Self::finish`] adds the rest.
    pub fn begin(
        &mut self,
        ui: &mut Ui,
        tile: TileInputs<'_>,
        left: Axis,
        right_axis: Option<(Axis, Color32)>,
    ) -> Chart {
        let is_own = |plot: Option<&&Plot>| plot.is_none_or(|it| it.id == tile.plot.id);
        let is_last = is_own(tile.stack.last());
        let has_heading = is_own(tile.stack.first()) && marks::needs_heading(tile);
        if has_heading {
            ui.add_space(marks::HEADING_HEIGHT);
        }
        let column = ui.max_rect().left() as i32;
        let surround = Surround {
            margins: self.margins.get(&column).copied().unwrap_or_default(),
            right_axis,
            shares_x_labels: !is_last,
            ..Surround::default()
        };
        let x = Axis::of_time(&tile.scene.span, tile.scene.is_simulated());
        let chart = Chart::show(ui, x, left, surround);
        let needed = self.needed_margins.entry(column).or_default();
        *needed = needed.max(chart.needed_margins);
        self.note_axis(ui, &chart, tile, is_last);
        if has_heading {
            marks::paint_heading(ui, &chart, tile);
        }
        cursors::paint_lines(ui, &chart, tile, 1.0);
        chart
    }

    /// Adds what goes over the data, and follows the pointer.
    pub fn finish(
        &mut self,
        ui: &Ui,
        chart: &Chart,
        tile: TileInputs<'_>,
        intents: &mut Vec<Intent>,
    ) {
        // A cursor must show on a line that fills the plot, but not hide the spike that it is on.
        let opacity = if tile.plot.features.draws_lines {
            0.35
        } else {
            1.0
        };
        cursors::paint_lines(ui, chart, tile, opacity);
        marks::paint(ui, chart, tile);
        cursors::paint_tags(ui, chart, tile);
        self.gestures.follow(ui, chart, tile, intents);
    }

    /// Keeps the time axis in view while its stack is scrolled. Call this after the tiles.
    pub fn pin_hidden_axes(&mut self, ui: &Ui) {
        let top = ui.clip_rect().bottom() - AXIS_HEIGHT;
        for axis in self.hidden_axes.drain(..).filter(|it| it.frame.top() < top) {
            let strip = Rect::from_x_y_ranges(axis.tile_width.expand(2.0), top..=top + AXIS_HEIGHT);
            ui.painter()
                .rect_filled(strip, 0, palette(ui.visuals()).pane);
            paint_level_labels(ui, pos2(axis.frame.left(), top), &axis.ticks);
        }
    }

    /// Returns whether the next frame will differ.
    pub fn end_frame(&mut self, ui: &Ui) -> bool {
        let needed = std::mem::take(&mut self.needed_margins);
        let has_moved = needed != self.margins;
        self.margins = needed;
        self.gestures.end_frame(ui.ctx()) || has_moved
    }

    fn note_axis(&mut self, ui: &Ui, chart: &Chart, tile: TileInputs<'_>, is_last: bool) {
        let first = tile.stack.first().map_or(tile.plot.id, |it| it.id);
        if is_last && chart.frame.bottom() + AXIS_HEIGHT <= ui.clip_rect().bottom() + 1.0 {
            self.hidden_axes.retain(|it| it.first != first);
        } else if self.hidden_axes.iter().all(|it| it.first != first) {
            self.hidden_axes.push(HiddenAxis {
                first,
                frame: chart.frame,
                tile_width: ui.max_rect().x_range(),
                ticks: chart.x_ticks.clone(),
            });
        }
    }
}
