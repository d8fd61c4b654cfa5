//! How a spectrum was made, and what is wrong with it.

use eframe::egui::{Align2, Ui, vec2};
use mads_core::signal::Spectrum;
use mads_core::text::counted;

use super::shown::Shown;
use crate::gui::kit::theme::palette;
use crate::gui::pages::plots::axes;
use crate::gui::pages::plots::chart::Chart;
use crate::gui::pages::plots::scene::TileInputs;

/// Why there is none.
pub fn absence(tile: TileInputs<'_>) -> String {
    if tile.analysis().is_none() && tile.scene.lines.iter().any(|it| it.statistics.is_some()) {
        "Working it out…".to_owned()
    } else {
        format!(
            "A spectrum needs {} points in a row, or more.",
            Spectrum::FEWEST_SAMPLES
        )
    }
}

pub fn method(spectrum: &Spectrum) -> String {
    let width = axes::value_label(spectrum.resolution, spectrum.resolution / 10.0);
    match spectrum.segments {
        ..=1 => format!("Bins of {width} Hz"),
        segments => format!("Bins of {width} Hz, mean of {segments}"),
    }
}

pub fn tag_flaws(ui: &Ui, chart: &Chart, shown: &[Shown<'_>]) {
    let spectra = || shown.iter().map(|it| it.spectrum);
    let mut flaws = Vec::new();
    if let Some(count @ 1..) = spectra().map(|it| it.gaps).max() {
        flaws.push(format!("{} left out", counted(count, "gap")));
    }
    if let Some(count @ 1..) = spectra().map(|it| it.filled).max() {
        flaws.push(format!("{} filled in", counted(count, "sample")));
    }
    if spectra().any(|it| it.is_resampled) {
        flaws.push("Uneven times: high frequencies read low".to_owned());
    }
    if !flaws.is_empty() {
        let text = flaws.join(". ");
        let at = chart.frame.right_top() + vec2(0.0, 20.0);
        chart.tag(
            ui,
            at,
            Align2::RIGHT_TOP,
            &text,
            palette(ui.visuals()).warning,
        );
        chart.speak(ui, ("flaws", 0), text);
    }
}
