//! Where the values of a span lie: as an XY path, or as a histogram.

use eframe::egui::{Rect, Shape, Ui};
use mads_core::signal::distribution::Path;
use mads_core::text::{counted, excerpt};

use super::axes::Axis;
use super::chart::{Chart, Margins};
use super::{Tile, axes, chart, line, overlays};
use crate::gui::kit::theme::palette;
use crate::gui::kit::{format, widgets};
use crate::gui::model::plots::Figures;

pub fn xy_ui(ui: &mut Ui, tile: Tile<'_>) {
    let (lines, paths) = match tile.analysis() {
        Some((lines, Figures::Paths(paths))) if paths.len() > 1 => (lines, paths),
        _ if tile.plot.traces.len() > 1 => {
            return widgets::empty(ui, "", "Waiting for values of two fields.");
        }
        _ => {
            return widgets::empty(
                ui,
                "",
                "Drag a second field here. The first is X, and the others are Y.",
            );
        }
    };
    let chart = Chart::around(
        ui,
        tile.plot,
        &Vec::from_iter(paths.iter().map(|it| it.points.clone())),
    );
    let is_drawable = |point: &&[f64; 2]| point.iter().all(|&value| axes::is_drawable(value));
    for (Path { points, is_scatter }, line) in paths.iter().zip(&lines) {
        if *is_scatter {
            let dot = |&point: &[f64; 2]| {
                Shape::rect_filled(
                    Rect::from_center_size(chart.screen(&chart.y, point), [2.0; 2].into()),
                    0,
                    line.colour,
                )
            };
            chart
                .painter
                .extend(points.iter().filter(is_drawable).map(dot));
        } else if let Some(last) = points.last() {
            line::paint(&chart, &chart.y, points, line.colour, false, tile.medium);
            chart.painter.extend(
                Some(last)
                    .filter(is_drawable)
                    .map(|&it| Shape::circle_filled(chart.screen(&chart.y, it), 4.0, line.colour)),
            );
        }
    }
    overlays::thresholds(ui, &chart, &tile.plot.thresholds);
    chart.caption(
        ui,
        &format!("X is {}{}", excerpt(&lines[0].name, 40), tile.remark()),
    );
    nearest_point_tag(ui, &chart, paths.iter().flat_map(|it| &it.points));
}

pub fn histogram_ui(ui: &mut Ui, tile: Tile<'_>) {
    let Some((lines, Figures::Histograms(range, counts))) = tile.analysis() else {
        return widgets::empty(ui, "", "Waiting for values.");
    };
    let ([across, up], bins) = (
        chart::labels_that_fit(ui),
        counts.first().map_or(1, Vec::len),
    );
    let heights = counts
        .iter()
        .flatten()
        .map(|&count| count as f64)
        .chain([0.0, 1.0]);
    let y = Axis {
        title: chart::title_or(tile.plot, "Samples"),
        ..Axis::fitting(heights, tile.plot.is_log, up)
    };
    let chart = Chart::show(
        ui,
        Axis::fitting([*range.start(), *range.end()].into_iter(), false, across),
        y,
        Margins::default(),
    );
    let edge =
        |bin: usize| range.start() + (range.end() - range.start()) * bin as f64 / bins as f64;
    for (counts, line) in counts.iter().zip(lines) {
        for (bin, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
            let bar = Rect::from_two_pos(
                chart.screen(&chart.y, [edge(bin), 0.0]),
                chart.screen(&chart.y, [edge(bin + 1), count as f64]),
            );
            // One sample among millions must still show.
            let bar = bar.with_min_y(bar.top().min(bar.bottom() - 1.5));
            chart.painter.rect_filled(
                bar.shrink2([0.5, 0.0].into()),
                0,
                line.colour.gamma_multiply(0.6),
            );
        }
    }
    for &threshold in &tile.plot.thresholds {
        chart.painter.vline(
            chart.screen_x(threshold),
            chart.frame.y_range(),
            (1.0, palette(ui.visuals()).error),
        );
    }
    let total: u64 = counts.iter().flatten().sum();
    chart.caption(
        ui,
        &format!(
            "{} in {bins} bins{}",
            counted(total as usize, "point"),
            tile.remark()
        ),
    );
    if let Some(pointer) = chart.response.hover_pos()
        && let Some(bin) =
            (0..bins).find(|&bin| (edge(bin)..edge(bin + 1)).contains(&chart.values_at(pointer)[0]))
    {
        let count = counted(counts.iter().map(|it| it[bin] as usize).sum(), "point");
        chart.pointer_tag(
            ui,
            0,
            pointer,
            &format!(
                "{count} from {} to {}",
                format::reading(edge(bin)),
                format::reading(edge(bin + 1))
            ),
        );
    }
}

/// Marks the point that is nearest to the pointer, with its values.
pub fn nearest_point_tag<'a>(ui: &Ui, chart: &Chart, points: impl Iterator<Item = &'a [f64; 2]>) {
    let Some(pointer) = chart.response.hover_pos() else {
        return;
    };
    let distance = |point: &[f64; 2]| chart.screen(&chart.y, *point).distance_sq(pointer);
    if let Some(&point) = points
        .filter(|it| !distance(it).is_nan())
        .min_by(|a, b| distance(a).total_cmp(&distance(b)))
    {
        let at = chart.screen(&chart.y, point);
        chart
            .painter
            .circle_stroke(at, 4.0, (1.0, palette(ui.visuals()).text));
        chart.pointer_tag(ui, 0, at, &point.map(format::reading).join(", "));
    }
}
