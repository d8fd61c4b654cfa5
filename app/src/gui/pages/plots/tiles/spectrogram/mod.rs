//! The first line's spectrum over time.

use eframe::egui::{Color32, ColorImage, Rect, TextureOptions, Ui};
use mads_core::signal::{Spectrogram, Spectrum};
use mads_core::text::excerpt;

use super::picture::Picture;
use super::rows;
use super::spectrum::decibels;
use super::tile::Tile;
use crate::gui::kit::{format, widgets};
use crate::gui::model::intent::Intent;
use crate::gui::model::layout::{Features, Figures, Material, Plot, View, ViewKind};
use crate::gui::model::plots::Analysis;
use crate::gui::pages::plots::axes::{self, Axis};
use crate::gui::pages::plots::chart::{Chart, WHOLE_TEXTURE, colour_at};
use crate::gui::pages::plots::scene::TileInputs;
use crate::gui::pages::plots::stack::Stacks;

pub const VIEW: View = View::named("spectrogram");

/// From the darkest colour to the brightest.
const DECIBELS: f64 = 60.0;

const COLUMNS: usize = 400;

#[derive(Default)]
pub struct SpectrogramTile {
    /// It depends on how many bins share a row.
    picture: Picture<Analysis, usize>,
}

/// A spectrogram in rows that are each a pixel high at least. A thinner one could vanish, with the
/// tone in it.
struct Rows<'a> {
    spectrogram: &'a Spectrogram,
    count: usize,
    bins_in_each: usize,
}

impl Tile for SpectrogramTile {
    fn kind(&self) -> ViewKind {
        ViewKind {
            view: VIEW,
            label: "Spectrogram",
            features: Features {
                has_time_axis: true,
                is_offered_for_lines: true,
                ..Features::of_series()
            },
            analyse: Some(transform),
        }
    }

    fn ui(
        &mut self,
        ui: &mut Ui,
        tile: TileInputs<'_>,
        stacks: &mut Stacks,
        intents: &mut Vec<Intent>,
    ) {
        let figures = tile.figures::<Option<Spectrogram>>();
        let Some((analysis, (Some(spectrogram), lines))) = tile.analysis().zip(figures) else {
            let chart = stacks.begin(ui, tile, Axis::blank(), None);
            let fewest = Spectrum::FEWEST_SAMPLES;
            chart.caption(
                ui,
                &format!("A spectrogram needs {fewest} points in a row, or more"),
            );
            return stacks.finish(ui, &chart, tile, intents);
        };
        let Spectrogram {
            span,
            resolution,
            columns,
        } = spectrogram;
        let line = lines[0];
        let bins = columns.iter().map(Vec::len).fold(1, usize::max);
        let mut ranges = tile
            .plot
            .range
            .into_iter()
            .chain([[0.0, bins as f64 * resolution]]);
        let y = ranges
            .find_map(|ends| Axis::fixed(ends, false))
            .unwrap_or_else(Axis::blank);
        let chart = stacks.begin(ui, tile, y.titled(tile.title_or("Hz")), None);

        let pixels = f64::from(chart.frame.height() * ui.pixels_per_point());
        let bins_in_each = ((chart.y.high - chart.y.low) / resolution / pixels)
            .ceil()
            .max(1.0) as usize;
        let rows = Rows {
            spectrogram,
            count: bins.div_ceil(bins_in_each),
            bins_in_each,
        };
        let corner =
            |time: f64, bin: f64| chart.screen(&chart.y, [time + line.shift, bin * resolution]);
        let area = Rect::from_two_pos(
            corner(*span.start(), -0.5),
            corner(*span.end(), (rows.count * bins_in_each) as f64 - 0.5),
        );
        let top = loudest(columns.iter().flatten());
        let texture =
            self.picture
                .texture(ui, analysis, bins_in_each, TextureOptions::NEAREST, || {
                    rows.image(top)
                });
        chart
            .painter
            .image(texture, area, WHOLE_TEXTURE, Color32::WHITE);
        let mut title = "Spectrogram".to_owned();
        if tile.scene.lines.len() > 1 {
            title += &format!(" of {}", excerpt(&line.name, 30));
        }
        let remark = tile.remark();
        let bottom = top - DECIBELS;
        chart.caption(
            ui,
            &format!("{title}{remark} · dark {bottom:.0} dB, bright {top:.0} dB"),
        );
        stacks.finish(ui, &chart, tile, intents);
        rows.tag_pointed(ui, &chart, area, tile.unit_of(line));
    }

    fn form_rows(&self, ui: &mut Ui, plot: &mut Plot) {
        rows::window_row(ui, plot);
        widgets::form_row(ui, "Axis", |ui| rows::range_ui(ui, plot));
        rows::label_row(ui, plot);
    }
}

impl Rows<'_> {
    /// `top` is the level of the brightest colour.
    fn image(&self, top: f64) -> ColorImage {
        let columns = &self.spectrogram.columns;
        let mut image = ColorImage::filled([columns.len(), self.count], Color32::TRANSPARENT);
        for (x, column) in columns.iter().enumerate() {
            for (row, bins) in column.chunks(self.bins_in_each).enumerate() {
                image[(x, self.count - 1 - row)] =
                    colour_at(1.0 + (loudest(bins) - top) / DECIBELS);
            }
        }
        image
    }

    fn tag_pointed(&self, ui: &Ui, chart: &Chart, area: Rect, unit: &str) {
        let Some(pointer) = chart.response.hover_pos().filter(|it| area.contains(*it)) else {
            return;
        };
        let Spectrogram {
            columns,
            resolution,
            ..
        } = self.spectrogram;
        let share = (pointer - area.left_bottom()) / area.size();
        let column = columns.get((share.x * columns.len() as f32) as usize);
        let row = (-share.y * self.count as f32) as usize;
        let bins = column.into_iter().flatten().enumerate();
        let in_row = bins.skip(row * self.bins_in_each).take(self.bins_in_each);
        if let Some((bin, &amplitude)) = in_row.max_by(|a, b| a.1.total_cmp(b.1)) {
            let hertz = axes::value_label(bin as f64 * resolution, *resolution);
            let text = format!("{hertz} Hz, {} {unit}", format::reading(amplitude.into()));
            chart.pointer_tag(ui, 0, pointer, text.trim_end());
        }
    }
}

/// In decibels.
fn loudest<'a>(amplitudes: impl IntoIterator<Item = &'a f32>) -> f64 {
    let most = amplitudes
        .into_iter()
        .copied()
        .fold(f32::MIN_POSITIVE, f32::max);
    decibels(most.into())
}

fn transform(material: &Material<'_>) -> Figures {
    let spectrogram = material.samples.first().and_then(|it| {
        Spectrogram::of(
            it.line,
            it.span,
            it.signal,
            material.window,
            COLUMNS,
            material.cancel,
        )
    });
    Box::new(spectrogram)
}
