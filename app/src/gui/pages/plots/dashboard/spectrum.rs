//! Amplitudes against frequency, with a list of the peaks.

use eframe::egui::{Align2, FontId, Rect, Ui, pos2, vec2};
use mads_core::series::Line;
use mads_core::signal::{Peak, Spectrum};
use mads_core::text::counted;

use super::axes::Axis;
use super::chart::{Chart, Margins};
use super::gestures::SCROLL_PER_ZOOM;
use super::scene::PlotLine;
use super::{Tile, axes, chart, line, overlays};
use crate::gui::kit::theme::palette;
use crate::gui::kit::{format, widgets};
use crate::gui::model::intent::Intent;
use crate::gui::model::plots::Figures;

const LIST_WIDTH: f32 = 176.0;

const ROW_HEIGHT: f32 = 17.0;

const LISTED_PEAKS: usize = 8;

/// How near, in points, the pointer must be to a peak.
const REACH: f32 = 10.0;

struct Shown<'a> {
    line: &'a PlotLine<'a>,
    spectrum: &'a Spectrum,
    bins: &'a Line,
}

pub fn decibels(amplitude: f64) -> f64 {
    20.0 * amplitude.log10()
}

pub fn spectrum_ui(ui: &mut Ui, tile: Tile<'_>, intents: &mut Vec<Intent>) {
    let mut shown: Vec<Shown<'_>> = Vec::new();
    if let Some((lines, Figures::Spectra(spectra))) = tile.analysis() {
        shown.extend(lines.into_iter().zip(spectra).filter_map(|(line, it)| {
            it.as_ref().map(|(spectrum, bins)| Shown {
                line,
                spectrum,
                bins,
            })
        }));
    }
    if shown.is_empty() {
        let is_awaited =
            tile.analysis().is_none() && tile.scene.lines.iter().any(|it| it.statistics.is_some());
        return widgets::empty(
            ui,
            "",
            &if is_awaited {
                "Working it out…".to_owned()
            } else {
                format!(
                    "A spectrum needs {} points in a row, or more.",
                    Spectrum::FEWEST_SAMPLES
                )
            },
        );
    }
    let (options, across) = (tile.plot.spectrum, chart::labels_that_fit(ui)[0] * 0.6);
    let highest = shown
        .iter()
        .map(|it| it.spectrum.resolution * it.spectrum.amplitudes.len() as f64)
        .fold(0.0, f64::max);
    let fixed = |ends: [f64; 2]| Axis::fixed(ends, false, across);
    let mut x = options
        .hertz
        .and_then(fixed)
        .or_else(|| fixed([0.0, highest * 1.04]))
        .unwrap_or_default();
    x.marks.iter_mut().for_each(|(_, label)| *label += " Hz");

    let mut peaks = Vec::from_iter(
        shown
            .iter()
            .flat_map(|it| it.spectrum.peaks.iter().map(move |peak| (it, peak))),
    );
    peaks.retain(|(_, peak)| (x.low..=x.high).contains(&peak.hz));
    peaks.sort_by(|a, b| b.1.amplitude.total_cmp(&a.1.amplitude));
    // Rounding noise, many decades down, would squeeze a logarithmic axis.
    let floor = shown
        .iter()
        .flat_map(|it| &it.spectrum.amplitudes)
        .fold(f64::MIN_POSITIVE, |most, it| most.max(it * 1e-8));
    let height = |amplitude: f64| {
        if options.is_in_decibels {
            decibels(amplitude.max(floor))
        } else {
            amplitude.max(floor)
        }
    };
    let outline = |it: &Shown<'_>| {
        let points = it
            .bins
            .outline(x.low..=x.high, ui.available_width() as usize, f64::INFINITY);
        line::clipped(
            points
                .into_iter()
                .map(|[hertz, amplitude]| [hertz, height(amplitude)])
                .collect(),
            &(x.low..=x.high),
        )
    };
    let outlines = Vec::from_iter(shown.iter().map(outline));
    let heights = outlines
        .iter()
        .flatten()
        .map(|it| it[1])
        .chain(peaks.iter().map(|(_, it)| height(it.amplitude)));
    let mut y = chart::value_axis(ui, tile.plot, heights);
    if options.is_in_decibels {
        y.title = chart::title_or(
            tile.plot,
            format!("dB re 1 {}", chart::shared_unit(tile.plot)).trim_end(),
        );
    }
    let has_list = ui.available_width() > 2.5 * LIST_WIDTH;
    let chart = Chart::show(
        ui,
        x,
        y,
        Margins {
            left: 0.0,
            right: if has_list { LIST_WIDTH } else { 0.0 },
        },
    );

    for (outline, it) in outlines.iter().zip(&shown) {
        line::paint(
            &chart,
            &chart.y,
            outline,
            it.line.colour,
            false,
            tile.medium,
        );
    }
    overlays::thresholds(ui, &chart, &tile.plot.thresholds);
    let describe = |it: &Shown<'_>, peak: &Peak| {
        let amplitude = match options.is_in_decibels {
            true => format!("{:.1} dB", decibels(peak.amplitude)),
            false => format!(
                "{} {}",
                format::reading(peak.amplitude),
                tile.plot.traces[it.line.trace].calibration.unit
            ),
        };
        [
            format!(
                "{} Hz",
                axes::value_label(peak.hz, it.spectrum.resolution / 2.0)
            ),
            amplitude.trim_end().to_owned(),
        ]
    };
    let listed = ((chart.frame.height() / ROW_HEIGHT) as usize).clamp(1, LISTED_PEAKS);
    for (row, (it, peak)) in peaks.iter().take(listed).enumerate() {
        chart.painter.circle_filled(
            chart.screen(&chart.y, [peak.hz, height(peak.amplitude)]),
            2.5,
            it.line.colour,
        );
        if has_list {
            peak_row(ui, &chart, row, it.line, describe(it, peak));
        }
    }
    let first = peaks
        .first()
        .filter(|_| !has_list)
        .map(|(it, peak)| format!("Peak at {} · ", describe(it, peak).join(", ")));
    chart.caption(
        ui,
        &format!(
            "{}{}{}",
            first.unwrap_or_default(),
            method(&shown),
            tile.remark()
        ),
    );
    flaws(ui, &chart, &shown);

    if let Some(pointer) = chart.response.hover_pos() {
        let place = |peak: &Peak| chart.screen(&chart.y, [peak.hz, height(peak.amplitude)]);
        let nearest = |a: &(&Shown<'_>, Peak), b: &(&Shown<'_>, Peak)| {
            place(&a.1)
                .distance(pointer)
                .total_cmp(&place(&b.1).distance(pointer))
        };
        let near = peaks
            .iter()
            .map(|(it, peak)| (*it, **peak))
            .filter(|(_, peak)| (place(peak).x - pointer.x).abs() <= REACH);
        let bins = shown.iter().filter_map(|it| {
            it.bins.nearest(chart.values_at(pointer)[0]).map(|bin| {
                (
                    it,
                    Peak {
                        hz: bin.time,
                        amplitude: bin.value,
                    },
                )
            })
        });
        if let Some((it, peak)) = near.min_by(nearest).or_else(|| bins.min_by(nearest)) {
            chart
                .painter
                .circle_stroke(place(&peak), 5.0, (1.0, palette(ui.visuals()).text));
            chart.pointer_tag(ui, 0, place(&peak), &describe(it, &peak).join(", "));
        }
        intents.extend(zoom(ui, &chart, tile, chart.values_at(pointer)[0], highest));
    }
}

fn peak_row(
    ui: &Ui,
    chart: &Chart,
    row: usize,
    line: &PlotLine<'_>,
    [hertz, amplitude]: [String; 2],
) {
    let area = Rect::from_min_size(
        chart.frame.right_top() + vec2(0.0, row as f32 * ROW_HEIGHT),
        vec2(LIST_WIDTH, ROW_HEIGHT),
    );
    for (text, right) in [(&hertz, area.center().x - 4.0), (&amplitude, area.right())] {
        ui.painter().text(
            pos2(right, area.center().y),
            Align2::RIGHT_CENTER,
            text,
            FontId::monospace(11.5),
            line.colour,
        );
    }
    chart.speak(ui, ("peak", row), format!("Peak at {hertz}, {amplitude}"));
}

fn method(shown: &[Shown<'_>]) -> String {
    let Spectrum {
        resolution,
        segments,
        ..
    } = shown[0].spectrum;
    let averaged = if *segments > 1 {
        format!(", mean of {segments}")
    } else {
        String::new()
    };
    format!(
        "Bins of {} Hz{averaged}",
        axes::value_label(*resolution, resolution / 10.0)
    )
}

fn flaws(ui: &Ui, chart: &Chart, shown: &[Shown<'_>]) {
    let gaps = shown
        .iter()
        .map(|it| it.spectrum.gaps)
        .max()
        .filter(|it| *it > 0)
        .map(|count| format!("{} left out", counted(count, "gap")));
    let filled = shown
        .iter()
        .map(|it| it.spectrum.filled)
        .max()
        .filter(|it| *it > 0)
        .map(|count| format!("{} filled in", counted(count, "sample")));
    let uneven = shown
        .iter()
        .any(|it| it.spectrum.is_resampled)
        .then(|| "Uneven times: high frequencies read low".to_owned());
    if let Some(text) = gaps
        .into_iter()
        .chain(filled)
        .chain(uneven)
        .reduce(|a, b| format!("{a}. {b}"))
    {
        chart.tag(
            ui,
            chart.frame.right_top() + vec2(0.0, 20.0),
            Align2::RIGHT_TOP,
            &text,
            palette(ui.visuals()).warning,
        );
        chart.speak(ui, ("flaws", 0), text);
    }
}

/// The wheel zooms around `hertz`, a drag pans, and a double-click shows all again.
fn zoom(ui: &Ui, chart: &Chart, tile: Tile<'_>, hertz: f64, highest: f64) -> Option<Intent> {
    if chart.response.double_clicked() {
        return Some(tile.edit(|plot| (plot.spectrum.hertz, plot.range) = (None, None)));
    }
    let scroll = ui.input_mut(|input| std::mem::take(&mut input.smooth_scroll_delta.y));
    let moved = f64::from(chart.response.drag_delta().x / chart.frame.width());
    let (factor, old) = (
        f64::from((-scroll / SCROLL_PER_ZOOM).exp()),
        chart.x.high - chart.x.low,
    );
    let width = (old * factor).max(highest * 1e-5);
    let low = (hertz - (hertz - chart.x.low) * width / old - moved * width)
        .min(highest - width)
        .max(0.0);
    (scroll != 0.0 || moved != 0.0).then(|| {
        tile.edit(|plot| plot.spectrum.hertz = (width < highest).then_some([low, low + width]))
    })
}
