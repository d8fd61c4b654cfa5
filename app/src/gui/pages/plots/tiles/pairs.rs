//! Which line is compared with which.

use std::ops::RangeInclusive;

use eframe::egui::{ScrollArea, Ui};
use mads_core::signal::Channel;

use super::tile::{CAPTIONED_HEIGHT, Height};
use crate::gui::kit::widgets;
use crate::gui::model::layout::{Material, Plot, Samples};
use crate::gui::pages::plots::scene::TileInputs;

pub struct Pair<T> {
    /// Its index among the lines of the analysis.
    pub line: usize,
    pub reference: usize,
    pub found: T,
}

/// Each line of an overlaid run with the same of the first run. Without an overlay, each line with
/// the first. `compare` gets a line, its reference, and the span on their shared clock.
pub fn pairs<T>(
    material: &Material<'_>,
    compare: impl Fn(Channel<'_>, Channel<'_>, &RangeInclusive<f64>) -> T,
) -> Vec<Pair<T>> {
    let all = &material.samples;
    let in_other_run = |line: usize| Some((line, counterpart(&all[line], &all[..line])?));
    let mut indices = Vec::from_iter((0..all.len()).filter_map(in_other_run));
    if indices.is_empty() {
        indices.extend((1..all.len()).map(|line| (line, 0)));
    }
    let pair = |(line, reference): (usize, usize)| {
        let Samples { span, shift, .. } = all[reference];
        let span = span.start() + shift..=span.end() + shift;
        Pair {
            line,
            reference,
            found: compare(all[line].channel(), all[reference].channel(), &span),
        }
    };
    indices.into_iter().map(pair).collect()
}

/// That of the same sender, or else the only one: another run may come from another computer.
fn counterpart(line: &Samples<'_>, earlier: &[Samples<'_>]) -> Option<usize> {
    let first = earlier.iter().position(|it| line.is_another_run_of(it))?;
    let senders = (first..earlier.len()).filter(|&it| earlier[it].trace == earlier[first].trace);
    let senders = Vec::from_iter(senders);
    match senders[..] {
        [only] => Some(only),
        _ => senders
            .into_iter()
            .find(|&it| earlier[it].sender == line.sender),
    }
}

/// With more than two lines, it has room for a second finding.
pub fn height(plot: &Plot) -> Height {
    let findings = if plot.traces.len() > 2 { 2.0 } else { 1.0 };
    Height::AtLeast(CAPTIONED_HEIGHT + findings * widgets::ROW_HEIGHT)
}

/// A row for each. They leave the larger part to the chart, and scroll.
pub fn findings_ui<T>(ui: &mut Ui, pairs: &[Pair<T>], mut row_ui: impl FnMut(&mut Ui, &Pair<T>)) {
    let height = (ui.available_height() * 0.4).max(widgets::ROW_HEIGHT);
    ScrollArea::vertical()
        .id_salt("findings")
        .max_height(height)
        .min_scrolled_height(height)
        .auto_shrink([false, true])
        .show(ui, |ui| {
            for pair in pairs {
                ui.push_id(pair.line, |ui| row_ui(ui, pair));
            }
        });
}

/// Why a plot has no pair.
pub fn absence(tile: TileInputs<'_>) -> &'static str {
    let mut shown = tile.plot.traces.iter().filter(|it| !it.style.is_hidden);
    if shown.nth(1).is_some() {
        "Waiting for values of two lines."
    } else {
        "Drag a second line here, or lay a recording over the plots."
    }
}
