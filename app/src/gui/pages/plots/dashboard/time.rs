//! Values against time.

use eframe::egui::{Align2, Ui};

use super::axes::Axis;
use super::chart::{Chart, Margins};
use super::scene::{PlotLine, Reading};
use super::{Shared, Tile, chart, gestures, lanes, legend, line, marks, overlays};
use crate::gui::kit::format;
use crate::gui::kit::theme::palette;
use crate::gui::model::intent::Intent;
use crate::gui::model::layout::Timeline;
use crate::units;

pub fn time_ui(ui: &mut Ui, tile: Tile<'_>, shared: &mut Shared, intents: &mut Vec<Intent>) {
    let Tile { plot, scene, .. } = tile;
    let is_on_right = |line: &PlotLine<'_>| plot.traces[line.trace].style.is_on_right_axis;
    let values = |on_right: bool| {
        let lines = scene
            .lines
            .iter()
            .filter(move |line| is_on_right(line) == on_right);
        lines
            .flat_map(|line| &line.outline)
            .map(|&[_, value]| value)
    };
    let mut left = chart::value_axis(
        ui,
        plot,
        values(false).chain(plot.thresholds.iter().copied()),
    );
    let banded = scene
        .lines
        .iter()
        .filter(|line| !line.lane.is_empty())
        .count();
    let headroom: f32 =
        (banded as f32 * lanes::THIN_HEIGHT / (ui.available_height() - 20.0)).min(0.5);
    if plot.range.is_none() {
        left.high += (left.high - left.low) * f64::from(headroom / (1.0 - headroom));
    }
    let has_numbers = values(false).any(|value| !value.is_nan());
    if !has_numbers && plot.range.is_none() && plot.thresholds.is_empty() {
        left.marks.clear();
    }
    let first_on_right = scene.lines.iter().find(|line| is_on_right(line));
    let right =
        first_on_right.map(|_| Axis::fitting(values(true), false, chart::labels_that_fit(ui)[1]));

    let chart = chart(ui, tile, left, right.as_ref(), shared);
    if let Some((line, axis)) = first_on_right.zip(right.as_ref()) {
        chart.label_right_axis(ui, axis, line.colour);
    }
    chart.response.clone().accessible_name(spoken(tile, &chart));

    overlays::missing_data(ui, &chart, scene);
    lanes::paint(ui, &chart, &scene.lines, has_numbers || right.is_some());
    // One run must show through another.
    let opacity: f32 = if scene.timeline == Timeline::Overlay {
        0.7
    } else {
        1.0
    };
    let mut marked = Vec::new();
    let hover = shared
        .hover
        .as_ref()
        .and_then(|(on, time)| (*on == scene.timeline).then_some(*time));
    for (index, line) in scene.lines.iter().enumerate() {
        let (axis, style) = (
            right
                .as_ref()
                .filter(|_| is_on_right(line))
                .unwrap_or(&chart.y),
            &plot.traces[line.trace].style,
        );
        line::paint(
            &chart,
            axis,
            &line.outline,
            line.colour.gamma_multiply(opacity),
            !line.is_stepped,
            tile.medium,
        );
        if let (Some(hover), Reading::Number { time, value }, false) =
            (hover, &line.reading, style.is_hidden)
        {
            let at = chart.screen(axis, [if line.is_stepped { hover } else { *time }, *value]);
            marked.push((index, at, *value));
        }
    }
    for (index, at, value) in marked {
        let line = &scene.lines[index];
        chart
            .painter
            .circle(at, 3.5, line.colour, (1.0, palette(ui.visuals()).well));
        // The legend has the cursors' values then.
        if line.at_cursors.is_some() {
            chart.pointer_tag(ui, index, at, &legend::plain_digits(line).show(value));
        }
    }
    if plot.is_log && values(false).any(|value| value <= 0.0) {
        let text = "Values up to 0 are below this axis";
        chart.tag(
            ui,
            chart.frame.left_bottom(),
            Align2::LEFT_BOTTOM,
            text,
            palette(ui.visuals()).warning,
        );
    }
    if scene.is_simulated {
        let text = if units::is_date(scene.edge) {
            "Simulated time, UTC"
        } else {
            "Epoch number"
        };
        chart.tag(
            ui,
            chart.frame.right_top(),
            Align2::RIGHT_TOP,
            text,
            palette(ui.visuals()).weak,
        );
    }
    overlays::thresholds(ui, &chart, &plot.thresholds);
    finish(ui, &chart, tile, right.as_ref(), shared, intents);
}

/// The frame of a plot that shares the time axis.
pub fn chart(
    ui: &mut Ui,
    tile: Tile<'_>,
    left: Axis,
    right: Option<&Axis>,
    shared: &mut Shared,
) -> Chart {
    let own = Margins {
        left: left.width(),
        right: right.map_or(0.0, |axis| axis.width() - 8.0),
    };
    shared.needed_margins = shared.needed_margins.max(own);
    let margins = shared.margins.max(own);
    let x = Axis::of_time(
        &tile.scene.span,
        ui.available_width() - margins.left - margins.right,
        tile.scene.is_simulated,
    );
    Chart::show(ui, x, left, margins)
}

/// Adds what all such plots have over their data, and follows the pointer.
pub fn finish(
    ui: &Ui,
    chart: &Chart,
    tile: Tile<'_>,
    right: Option<&Axis>,
    shared: &mut Shared,
    intents: &mut Vec<Intent>,
) {
    let scene = tile.scene;
    marks::alarms(ui, chart, tile);
    marks::notes(ui, chart, tile);
    let hover = shared
        .hover
        .as_ref()
        .and_then(|(on, time)| (*on == scene.timeline).then_some(*time));
    overlays::cursors(
        ui,
        chart,
        hover,
        tile.plotted.layout.time.cursors_on(&scene.timeline),
        scene.is_simulated,
    );
    gestures::follow(ui, chart, tile, right, shared, intents);
}

fn spoken(tile: Tile<'_>, chart: &Chart) -> String {
    let [low, high] = [0.0, 1.0].map(|share| format::reading(chart.y.value(share)));
    let seconds = format::interval(tile.scene.seconds());
    let first = tile.scene.lines.first().map_or("", |line| &line.name);
    let clock = if tile.scene.is_simulated {
        " of simulated time"
    } else {
        ""
    };
    format!("Time plot of {first} over {seconds}{clock}, from {low} to {high}")
}
