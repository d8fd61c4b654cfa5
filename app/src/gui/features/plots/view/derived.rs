//! Views that are worked out from the points in the span: XY, spectrum and histogram.

use eframe::egui::{Align2, Rect, Ui};
use mads_core::series::{Line, analysis};
use mads_core::text;
use mads_core::text::{counted, excerpt};

use super::axes::{self, Axis};
use super::chart::{self, Chart, Margins};
use super::scene::{MAX_SAMPLES, Strand};
use super::{Tile, line, overlays};
use crate::gui::kit::theme::palette;
use crate::gui::kit::{format, widgets};

const BIN_WIDTH: f32 = 12.0;

pub fn xy_ui(ui: &mut Ui, tile: Tile<'_>) {
    let Some((x, others)) = tile
        .scene
        .strands
        .split_first()
        .filter(|(_, others)| !others.is_empty())
    else {
        return widgets::empty(
            ui,
            "",
            "Drag a second field here. The first is X, and the others are Y.",
        );
    };
    let paths: Vec<Vec<[f64; 2]>> = others
        .iter()
        .map(|y| analysis::pairs(&x.samples, &y.samples))
        .collect();
    let chart = Chart::around(ui, tile.plot, &paths);
    for (path, strand) in paths.iter().zip(others) {
        line::paint(&chart, &chart.y, path, strand.colour, false);
        if let Some(&last) = path
            .last()
            .filter(|last| last.iter().all(|&value| axes::is_drawable(value)))
        {
            chart
                .painter
                .circle_filled(chart.screen(&chart.y, last), 4.0, strand.colour);
        }
    }
    overlays::thresholds(ui, &chart, &tile.plot.thresholds);
    chart.caption(
        ui,
        &format!("X is {}{}", excerpt(&x.name, 40), cut_remark(tile)),
    );
    pointer_tag(ui, tile, &chart, "");
}

pub fn spectrum_ui(ui: &mut Ui, tile: Tile<'_>) {
    let spectra: Vec<Vec<[f64; 2]>> = tile
        .scene
        .strands
        .iter()
        .map(|it| analysis::spectrum(&it.samples))
        .collect();
    let bins = || spectra.iter().flatten();
    let Some(&[hertz, amplitude]) = bins().max_by(|a, b| a[1].total_cmp(&b[1])) else {
        return widgets::empty(
            ui,
            "",
            "A spectrum needs 16 points in the span of time, or more.",
        );
    };
    let highest = bins().map(|bin| bin[0]).fold(0.0, f64::max);
    let x = Axis::fixed([0.0, highest * 1.04], false, chart::labels_that_fit(ui)[0])
        .unwrap_or_default();
    // Rounding noise, many decades down, would squeeze a logarithmic axis.
    let y = chart::value_axis(
        ui,
        tile.plot,
        bins().map(|bin| bin[1].max(amplitude * 1e-8)),
    );
    let chart = Chart::show(ui, x, y, Margins::default());
    for (spectrum, strand) in spectra.iter().zip(&tile.scene.strands) {
        let line: Line = spectrum.iter().copied().collect();
        let outline = line.outline(0.0..=highest, chart.frame.width() as usize, f64::INFINITY);
        line::paint(&chart, &chart.y, &outline, strand.colour, false);
    }
    overlays::thresholds(ui, &chart, &tile.plot.thresholds);
    let count: usize = 2 * spectra.iter().map(Vec::len).max().unwrap_or(0);
    let peak = format!(
        "Peak at {} Hz",
        axes::value_label(hertz, 2.0 * highest / count as f64)
    );
    chart.caption(ui, &format!("{peak} · {}", counted(count, "point")));
    pointer_tag(ui, tile, &chart, " Hz");
}

pub fn histogram_ui(ui: &mut Ui, tile: Tile<'_>) {
    let values = |strand: &Strand| Vec::from_iter(strand.samples.iter().map(|point| point.value));
    let all: Vec<Vec<f64>> = tile.scene.strands.iter().map(values).collect();
    let x = Axis::fitting(
        all.iter().flatten().copied(),
        false,
        chart::labels_that_fit(ui)[0],
    );
    let most = all.iter().map(Vec::len).max().unwrap_or(0);
    let bins: usize = ((ui.available_width() / BIN_WIDTH) as usize)
        .min(2 * most.isqrt())
        .max(5);
    let counts: Vec<Vec<u32>> = all
        .iter()
        .map(|values| analysis::histogram(values.iter().copied(), x.low, x.high, bins))
        .collect();
    let heights = counts
        .iter()
        .flatten()
        .map(|&count| f64::from(count))
        .chain([0.0, 1.0]);
    let chart = Chart::show(
        ui,
        x,
        Axis::fitting(heights, tile.plot.is_log, chart::labels_that_fit(ui)[1]),
        Margins::default(),
    );
    for (counts, strand) in counts.iter().zip(&tile.scene.strands) {
        for (bin, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
            let [left, right] = [bin, bin + 1].map(|edge| chart.x.value(edge as f64 / bins as f64));
            let bar = Rect::from_two_pos(
                chart.screen(&chart.y, [left, 0.0]),
                chart.screen(&chart.y, [right, count.into()]),
            );
            chart.painter.rect_filled(
                bar.shrink2([0.5, 0.0].into()),
                0,
                strand.colour.gamma_multiply(0.6),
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
    let total: u32 = counts.iter().flatten().sum();
    chart.caption(
        ui,
        &format!(
            "{} in {bins} bins{}",
            counted(total as usize, "point"),
            cut_remark(tile)
        ),
    );
    pointer_tag(ui, tile, &chart, "");
}

fn cut_remark(tile: Tile<'_>) -> String {
    if tile
        .scene
        .strands
        .iter()
        .any(|strand| strand.samples.len() == MAX_SAMPLES)
    {
        format!(
            " · the last {} of each field",
            text::count(MAX_SAMPLES as u64)
        )
    } else {
        String::new()
    }
}

/// The values under the pointer.
pub fn pointer_tag(ui: &Ui, tile: Tile<'_>, chart: &Chart, x_unit: &str) {
    if let Some(pointer) = chart.response.hover_pos().filter(|_| !tile.is_posing) {
        let [x, y] = chart.values_at(pointer).map(format::reading);
        let colour = palette(ui.visuals()).text;
        chart.tag(
            ui,
            pointer + [6.0, -6.0].into(),
            Align2::LEFT_BOTTOM,
            format!("{x}{x_unit}, {y}"),
            colour,
        );
    }
}
