//! How often each value comes.

use eframe::egui::{Rect, Ui};
use mads_core::signal::distribution;
use mads_core::text::counted;

use super::tile::Tile;
use crate::gui::kit::theme::palette;
use crate::gui::kit::{format, widgets};
use crate::gui::model::intent::Intent;
use crate::gui::model::layout::{Features, Figures, Material, Samples, View, ViewKind};
use crate::gui::pages::plots::axes::Axis;
use crate::gui::pages::plots::chart::{Chart, Surround};
use crate::gui::pages::plots::scene::TileInputs;
use crate::gui::pages::plots::stack::Stacks;

pub const VIEW: View = View::named("histogram");

const MAX_BINS: usize = 80;

pub struct HistogramTile;

struct Histograms {
    low: f64,
    high: f64,
    bins: usize,
    /// For each line, how many of its points each bin has.
    counts: Vec<Vec<u64>>,
}

impl Tile for HistogramTile {
    fn kind(&self) -> ViewKind {
        ViewKind {
            view: VIEW,
            label: "Histogram",
            features: Features {
                takes_overlays: true,
                ..Features::of_series()
            },
            analyse: Some(count),
        }
    }

    fn ui(&mut self, ui: &mut Ui, tile: TileInputs<'_>, _: &mut Stacks, _: &mut Vec<Intent>) {
        let Some((histograms, lines)) = tile.figures::<Histograms>() else {
            return widgets::empty(ui, "", "Waiting for values.");
        };
        let Histograms { counts, bins, .. } = histograms;
        let heights = counts.iter().flatten().map(|&count| count as f64);
        let x = Axis::fitting([histograms.low, histograms.high], false);
        let y = tile.value_axis(heights.chain([0.0, 1.0]), "Samples");
        let chart = Chart::show(ui, x, y, Surround::default());
        for (counts, line) in counts.iter().zip(lines) {
            for (bin, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
                let [from, to] = histograms.edges(bin);
                let bar = Rect::from_two_pos(
                    chart.screen(&chart.y, [from, 0.0]),
                    chart.screen(&chart.y, [to, count as f64]),
                );
                // One sample among millions must still show.
                let bar = bar.with_min_y(bar.top().min(bar.bottom() - 1.5));
                let colour = line.pen.colour.gamma_multiply(0.6);
                chart
                    .painter
                    .rect_filled(bar.shrink2([0.5, 0.0].into()), 0, colour);
            }
        }
        for &threshold in &tile.plot.thresholds {
            let stroke = (1.0, palette(ui.visuals()).error);
            chart
                .painter
                .vline(chart.screen_x(threshold), chart.frame.y_range(), stroke);
        }
        let total: u64 = counts.iter().flatten().sum();
        let points = counted(total as usize, "point");
        chart.caption(ui, &format!("{points} in {bins} bins{}", tile.remark()));
        histograms.tag_pointed(ui, &chart);
    }
}

impl Histograms {
    fn edges(&self, bin: usize) -> [f64; 2] {
        [bin, bin + 1].map(|it| self.low + (self.high - self.low) * it as f64 / self.bins as f64)
    }

    fn tag_pointed(&self, ui: &Ui, chart: &Chart) {
        let Some(pointer) = chart.response.hover_pos() else {
            return;
        };
        let [value, _] = chart.values_at(pointer);
        for bin in 0..self.bins {
            let [from, to] = self.edges(bin);
            if (from..to).contains(&value) {
                let count = counted(self.counts.iter().map(|it| it[bin] as usize).sum(), "point");
                let [from, to] = [from, to].map(format::reading);
                chart.pointer_tag(ui, 0, pointer, &format!("{count} from {from} to {to}"));
            }
        }
    }
}

fn count(material: &Material<'_>) -> Figures {
    let figures = Vec::from_iter(material.samples.iter().filter_map(|it| {
        Some(
            it.line
                .statistics(it.span.clone())?
                .calibrated(&it.signal.calibration),
        )
    }));
    let mut low = figures
        .iter()
        .map(|it| it.min)
        .reduce(f64::min)
        .unwrap_or(0.0);
    let mut high = figures
        .iter()
        .map(|it| it.max)
        .reduce(f64::max)
        .unwrap_or(0.0);
    if low >= high {
        let margin = (low.abs() * 0.01).max(0.5);
        low -= margin;
        high += margin;
    }
    let most = figures.iter().map(|it| it.count).max().unwrap_or(0);
    let bins = (2 * most.isqrt() as usize).clamp(5, MAX_BINS);
    let histogram = |it: &Samples<'_>| {
        distribution::histogram(
            it.line,
            it.signal,
            it.span,
            low..=high,
            bins,
            material.cancel,
        )
    };
    Box::new(Histograms {
        low,
        high,
        bins,
        counts: material.samples.iter().map(histogram).collect(),
    })
}
