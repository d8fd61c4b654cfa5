//! The views that are pictures: a spectrogram, and a camera.

use std::sync::Arc;

use eframe::egui::{
    Align2, Color32, ColorImage, Rect, Sense, TextStyle, TextureHandle, TextureOptions, Ui, pos2,
};
use mads_core::signal::{Spectrogram, Spectrum};
use mads_core::text::excerpt;

use super::axes::Axis;
use super::spectrum::decibels;
use super::{Shared, Tile, chart, heat, time};
use crate::gui::kit::theme::palette;
use crate::gui::kit::{format, widgets};
use crate::gui::model::intent::Intent;
use crate::gui::model::plots::{Analysis, Figures};
use crate::units;

/// From the darkest colour to the brightest.
const DECIBELS: f64 = 60.0;

const WHOLE: Rect = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));

/// A plot's picture, with the analysis that it shows and the bins that share one of its rows.
#[derive(Default)]
pub struct Cache(Option<(Arc<Analysis>, usize, TextureHandle)>);

impl Cache {
    fn texture(
        &mut self,
        ui: &Ui,
        tile: Tile<'_>,
        pooled: usize,
        options: TextureOptions,
        make: impl FnOnce() -> ColorImage,
    ) -> Option<&TextureHandle> {
        let (analysis, _) = tile.inputs.model.analyses.get(tile.plot.id)?;
        self.0.take_if(|(shown, was_pooled, _)| {
            !Arc::ptr_eq(shown, analysis) || *was_pooled != pooled
        });
        Some(
            &self
                .0
                .get_or_insert_with(|| {
                    (
                        analysis.clone(),
                        pooled,
                        ui.ctx().load_texture("plot", make(), options),
                    )
                })
                .2,
        )
    }
}

pub fn spectrogram_ui(
    ui: &mut Ui,
    tile: Tile<'_>,
    cache: &mut Cache,
    shared: &mut Shared,
    intents: &mut Vec<Intent>,
) {
    let Some((lines, Figures::Spectrogram(Some(spectrogram)))) = tile.analysis() else {
        let chart = time::chart(
            ui,
            tile,
            Axis {
                high: 1.0,
                ..Axis::default()
            },
            None,
            shared,
        );
        chart.caption(
            ui,
            &format!(
                "A spectrogram needs {} points in a row, or more",
                Spectrum::FEWEST_SAMPLES
            ),
        );
        return time::finish(ui, &chart, tile, None, shared, intents);
    };
    let Spectrogram {
        span,
        resolution,
        columns,
    } = spectrogram;
    let (line, bins) = (lines[0], columns.iter().map(Vec::len).fold(1, usize::max));
    let fixed = |ends: [f64; 2]| Axis::fixed(ends, false, chart::labels_that_fit(ui)[1]);
    let y = tile
        .plot
        .range
        .and_then(fixed)
        .or_else(|| fixed([0.0, bins as f64 * resolution]))
        .unwrap_or_default();
    let chart = time::chart(
        ui,
        tile,
        Axis {
            title: chart::title_or(tile.plot, "Hz"),
            ..y
        },
        None,
        shared,
    );

    let top = decibels(
        columns
            .iter()
            .flatten()
            .fold(f32::MIN_POSITIVE, |most, it| most.max(*it))
            .into(),
    );
    // A row that is thinner than a pixel could vanish, with the tone in it.
    let pooled = ((chart.y.high - chart.y.low)
        / resolution
        / f64::from(chart.frame.height() * ui.pixels_per_point()))
    .ceil()
    .max(1.0) as usize;
    let rows = bins.div_ceil(pooled);
    let corner =
        |time: f64, bin: f64| chart.screen(&chart.y, [time + line.shift, bin * resolution]);
    let area = Rect::from_two_pos(
        corner(*span.start(), -0.5),
        corner(*span.end(), (rows * pooled) as f64 - 0.5),
    );
    if let Some(texture) = cache.texture(ui, tile, pooled, TextureOptions::NEAREST, || {
        image(columns, rows, pooled, top)
    }) {
        chart
            .painter
            .image(texture.id(), area, WHOLE, Color32::WHITE);
    }
    let of = if tile.scene.lines.len() > 1 {
        format!(" of {}", excerpt(&line.name, 30))
    } else {
        String::new()
    };
    chart.caption(
        ui,
        &format!(
            "Spectrogram{of}{} · dark {:.0} dB, bright {top:.0} dB",
            tile.remark(),
            top - DECIBELS
        ),
    );
    time::finish(ui, &chart, tile, None, shared, intents);

    if let Some(pointer) = chart.response.hover_pos().filter(|it| area.contains(*it)) {
        let cell = (pointer - area.left_bottom()) / area.size();
        let (column, row) = (
            (cell.x * columns.len() as f32) as usize,
            (-cell.y * rows as f32) as usize,
        );
        let in_row = columns
            .get(column)
            .into_iter()
            .flatten()
            .enumerate()
            .skip(row * pooled)
            .take(pooled);
        if let Some((bin, &amplitude)) = in_row.max_by(|a, b| a.1.total_cmp(b.1)) {
            let (hertz, unit) = (
                super::axes::value_label(bin as f64 * resolution, *resolution),
                &tile.plot.traces[line.trace].calibration.unit,
            );
            chart.pointer_tag(
                ui,
                0,
                pointer,
                format!("{hertz} Hz, {} {unit}", format::reading(amplitude.into())).trim_end(),
            );
        }
    }
}

fn image(columns: &[Vec<f32>], rows: usize, pooled: usize, top: f64) -> ColorImage {
    let mut image = ColorImage::filled([columns.len(), rows], Color32::TRANSPARENT);
    for (x, column) in columns.iter().enumerate() {
        for (row, bins) in column.chunks(pooled).enumerate() {
            let amplitude = bins.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
            image[(x, rows - 1 - row)] =
                heat::colour(1.0 + (decibels(amplitude.into()) - top) / DECIBELS);
        }
    }
    image
}

pub fn camera_ui(ui: &mut Ui, tile: Tile<'_>, cache: &mut Cache) {
    let (inspected, (picture, [width, height])) = match tile.analysis() {
        Some((_, Figures::Picture(inspected, Ok(decoded)))) => (inspected, decoded),
        Some((_, Figures::Picture(_, Err(reason)))) => {
            return widgets::empty(ui, "", &format!("No picture: {}.", excerpt(reason, 200)));
        }
        _ => return widgets::empty(ui, "", "Waiting for a picture."),
    };
    let (area, response) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
    let (colours, size) = (
        palette(ui.visuals()),
        eframe::egui::vec2(*width as f32, *height as f32),
    );
    ui.painter().rect_filled(area, 4, colours.well);
    if let Some(texture) = cache.texture(ui, tile, 1, TextureOptions::LINEAR, || picture.clone()) {
        ui.painter().image(
            texture.id(),
            Rect::from_center_size(area.center(), size * (area.size() / size).min_elem()),
            WHOLE,
            Color32::WHITE,
        );
    }
    // A picture that is no longer held, or a camera that has stopped, must not pass for the moment.
    let arrived_at = inspected.message.received_at();
    let off = tile
        .plotted
        .moment_of(&tile.plot.traces[0])
        .unwrap_or(tile.plotted.sources.now)
        - arrived_at;
    let mut caption = units::local_time(arrived_at, "%H:%M:%S%.3f");
    if off.abs() > 2.0 {
        caption += &format!(
            ", {} {}",
            format::age(off.abs()).0,
            if off > 0.0 { "earlier" } else { "later" }
        );
    }
    let text = ui.painter().layout_no_wrap(
        caption.clone(),
        TextStyle::Small.resolve(ui.style()),
        if off.abs() > 2.0 {
            colours.warning
        } else {
            colours.text
        },
    );
    let ground = Align2::RIGHT_TOP.anchor_size(
        area.shrink(2.0).right_top(),
        text.size() + [8.0, 3.0].into(),
    );
    ui.painter()
        .rect_filled(ground, 3, colours.well.gamma_multiply(0.88));
    ui.painter()
        .galley(ground.min + [4.0, 1.5].into(), text, colours.text);
    widgets::spoken_as(
        response,
        format!("Camera picture of {width} by {height} pixels, from {caption}"),
    );
    ui.ctx().request_repaint_after_secs(1.0);
}
