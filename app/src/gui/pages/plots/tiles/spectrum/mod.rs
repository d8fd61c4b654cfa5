//! Amplitudes against frequency.

mod peaks;
mod remarks;
mod shown;

use eframe::egui::Ui;
use mads_core::signal::Spectrum;
use peaks::{LIST_WIDTH, Peaks};
pub use shown::decibels;
use shown::{Heights, Shown, Transformed};

use super::rows;
use super::tile::Tile;
use crate::gui::kit::widgets;
use crate::gui::model::intent::Intent;
use crate::gui::model::layout::{Features, Figures, Material, Plot, View, ViewKind};
use crate::gui::pages::plots::axes::{Axis, Quantity};
use crate::gui::pages::plots::chart::{Chart, Margins, Surround};
use crate::gui::pages::plots::gestures::take_zoom_factor;
use crate::gui::pages::plots::scene::{TileInputs, clipped};
use crate::gui::pages::plots::stack::Stacks;

pub const VIEW: View = View::SPECTRUM;

pub struct SpectrumTile;

impl Tile for SpectrumTile {
    fn kind(&self) -> ViewKind {
        ViewKind {
            view: VIEW,
            label: "Spectrum",
            features: Features {
                takes_overlays: true,
                exports_spectrum: true,
                is_offered_for_lines: true,
                ..Features::of_series()
            },
            analyse: Some(transform),
        }
    }

    fn ui(&mut self, ui: &mut Ui, tile: TileInputs<'_>, _: &mut Stacks, intents: &mut Vec<Intent>) {
        let shown = Shown::all_of(tile);
        if shown.is_empty() {
            return widgets::empty(ui, "", &remarks::absence(tile));
        }
        let highest = shown.iter().map(Shown::highest_hz).fold(0.0, f64::max);
        let mut ranges = tile
            .plot
            .spectrum
            .hertz
            .into_iter()
            .chain([[0.0, highest * 1.04]]);
        let x = ranges
            .find_map(|ends| Axis::fixed(ends, false))
            .unwrap_or_else(Axis::blank);
        let x = Axis {
            quantity: Quantity::Frequency,
            ..x
        };
        let in_view = x.low..=x.high;
        let heights = Heights::of(&shown, tile.plot.spectrum.is_in_decibels);
        let peaks = Peaks::within(&in_view, &shown, heights);
        let outlines = Vec::from_iter(shown.iter().map(|it| {
            let points = it.bins.outline(
                in_view.clone(),
                ui.available_width() as usize,
                f64::INFINITY,
            );
            let placed = points
                .into_iter()
                .map(|[hertz, amplitude]| [hertz, heights.of_amplitude(amplitude)]);
            clipped(placed.collect(), &in_view)
        }));
        let values = outlines
            .iter()
            .flatten()
            .map(|it| it[1])
            .chain(peaks.heights());
        let y = tile.value_axis(values, &heights.title(tile.shared_unit(0)));
        let has_list = ui.available_width() > 3.0 * LIST_WIDTH;
        let surround = Surround {
            margins: Margins {
                left: 0.0,
                right: if has_list { LIST_WIDTH } else { 0.0 },
            },
            ..Surround::default()
        };
        let chart = Chart::show(ui, x, y, surround);

        for (outline, it) in outlines.iter().zip(&shown) {
            chart.paint_line(&chart.y, outline, it.line.pen, false, tile.medium);
        }
        chart.paint_thresholds(ui, &tile.plot.thresholds);
        peaks.paint(ui, &chart, has_list);
        let mut caption = remarks::method(shown[0].spectrum) + tile.remark();
        if !has_list && let Some(largest) = peaks.largest() {
            caption = format!("{largest} · {caption}");
        }
        chart.caption(ui, &caption);
        remarks::tag_flaws(ui, &chart, &shown);
        if let Some(pointer) = chart.response.hover_pos() {
            peaks.tag_nearest(ui, &chart, &shown, pointer);
            intents.extend(zoom(ui, &chart, tile, chart.values_at(pointer)[0], highest));
        }
    }

    fn form_rows(&self, ui: &mut Ui, plot: &mut Plot) {
        rows::window_row(ui, plot);
        widgets::form_row(ui, "Axis", |ui| {
            rows::range_ui(ui, plot);
            if ui.checkbox(&mut plot.is_log, "Logarithmic").changed() {
                plot.spectrum.is_in_decibels = false;
            }
            if ui
                .checkbox(&mut plot.spectrum.is_in_decibels, "dB")
                .changed()
            {
                plot.is_log = false;
                plot.range = None;
            }
        });
        rows::label_row(ui, plot);
        rows::thresholds_row(ui, plot);
    }
}

fn transform(material: &Material<'_>) -> Figures {
    let spectra = material.samples.iter().map(|it| {
        let spectrum = Spectrum::of(
            it.line,
            it.span,
            it.signal,
            material.window,
            material.cancel,
        )?;
        Some(Transformed {
            bins: spectrum.bins().collect(),
            spectrum,
        })
    });
    Box::new(Vec::from_iter(spectra))
}

/// The wheel zooms around `hertz`, a drag pans, and a double-click shows all again.
fn zoom(ui: &Ui, chart: &Chart, tile: TileInputs<'_>, hertz: f64, highest: f64) -> Option<Intent> {
    if chart.response.double_clicked() {
        return Some(tile.edit(|plot| {
            plot.spectrum.hertz = None;
            plot.range = None;
        }));
    }
    let factor = take_zoom_factor(ui);
    let moved = f64::from(chart.response.drag_delta().x / chart.frame.width());
    let old = chart.x.high - chart.x.low;
    let width = (old * factor).max(highest * 1e-5);
    let low = (hertz - (hertz - chart.x.low) * width / old - moved * width)
        .min(highest - width)
        .max(0.0);
    (factor != 1.0 || moved != 0.0).then(|| {
        tile.edit(|plot| plot.spectrum.hertz = (width < highest).then_some([low, low + width]))
    })
}
