//! The peaks that are in view: their dots, their list, and the one at the pointer.

use std::ops::RangeInclusive;

use eframe::egui::{Align2, FontId, Pos2, Rect, Ui, pos2, vec2};
use mads_core::signal::Peak;

use super::shown::{Heights, Shown, decibels};
use crate::gui::kit::format;
use crate::gui::kit::theme::palette;
use crate::gui::pages::plots::axes;
use crate::gui::pages::plots::chart::Chart;

pub const LIST_WIDTH: f32 = 176.0;

const ROW_HEIGHT: f32 = 17.0;

const LISTED_PEAKS: usize = 8;

/// How near, in points, the pointer must be to a peak.
const REACH: f32 = 10.0;

pub struct Peaks<'a> {
    /// The largest first.
    all: Vec<Found<'a>>,
    heights: Heights,
}

#[derive(Clone, Copy)]
struct Found<'a> {
    of: &'a Shown<'a>,
    peak: Peak,
}

impl<'a> Peaks<'a> {
    pub fn within(hertz: &RangeInclusive<f64>, shown: &'a [Shown<'a>], heights: Heights) -> Self {
        let all = shown.iter().flat_map(|of| {
            of.spectrum
                .peaks
                .iter()
                .map(move |&peak| Found { of, peak })
        });
        let mut all = Vec::from_iter(all.filter(|it| hertz.contains(&it.peak.hz)));
        all.sort_by(|a, b| b.peak.amplitude.total_cmp(&a.peak.amplitude));
        Self { all, heights }
    }

    pub fn heights(&self) -> impl Iterator<Item = f64> {
        self.all
            .iter()
            .map(|it| self.heights.of_amplitude(it.peak.amplitude))
    }

    /// In words.
    pub fn largest(&self) -> Option<String> {
        Some(format!(
            "Peak at {}",
            self.describe(self.all.first()?).join(", ")
        ))
    }

    pub fn paint(&self, ui: &Ui, chart: &Chart, has_list: bool) {
        let listed = ((chart.frame.height() / ROW_HEIGHT) as usize).clamp(1, LISTED_PEAKS);
        for (row, found) in self.all.iter().take(listed).enumerate() {
            chart
                .painter
                .circle_filled(self.place(chart, found), 2.5, found.of.line.pen.colour);
            if has_list {
                self.paint_row(ui, chart, row, found);
            }
        }
    }

    /// A peak that is near the pointer, or else the nearest bin.
    pub fn tag_nearest(&self, ui: &Ui, chart: &Chart, shown: &[Shown<'_>], pointer: Pos2) {
        let distance = |found: &Found<'_>| self.place(chart, found).distance(pointer);
        let nearer = |a: &Found<'_>, b: &Found<'_>| distance(a).total_cmp(&distance(b));
        let peaks = self.all.iter().copied();
        let near = peaks.filter(|it| (self.place(chart, it).x - pointer.x).abs() <= REACH);
        let bins = shown.iter().filter_map(|of| {
            let bin = of.bins.nearest(chart.values_at(pointer)[0])?;
            let peak = Peak {
                hz: bin.time,
                amplitude: bin.value,
            };
            Some(Found { of, peak })
        });
        if let Some(found) = near.min_by(nearer).or_else(|| bins.min_by(nearer)) {
            let at = self.place(chart, &found);
            chart
                .painter
                .circle_stroke(at, 5.0, (1.0, palette(ui.visuals()).text));
            chart.pointer_tag(ui, 0, at, &self.describe(&found).join(", "));
        }
    }

    fn place(&self, chart: &Chart, Found { peak, .. }: &Found<'_>) -> Pos2 {
        chart.screen(
            &chart.y,
            [peak.hz, self.heights.of_amplitude(peak.amplitude)],
        )
    }

    /// Its frequency and its amplitude.
    fn describe(&self, Found { of, peak }: &Found<'_>) -> [String; 2] {
        let amplitude = if self.heights.is_in_decibels {
            format!("{:.1} dB", decibels(peak.amplitude))
        } else {
            format!("{} {}", format::reading(peak.amplitude), of.unit)
        };
        let hertz = axes::value_label(peak.hz, of.spectrum.resolution / 2.0);
        [format!("{hertz} Hz"), amplitude.trim_end().to_owned()]
    }

    fn paint_row(&self, ui: &Ui, chart: &Chart, row: usize, found: &Found<'_>) {
        let [hertz, amplitude] = self.describe(found);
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
                found.of.line.pen.colour,
            );
        }
        chart.speak(ui, ("peak", row), format!("Peak at {hertz}, {amplitude}"));
    }
}
