//! The colour and the dashes of each line.
//!
//! In a simulation's results, the colour says which component it is, and the dashes which run.

use eframe::egui::Color32;

use super::PlotLine;
use crate::gui::kit::theme::{Palette, SERIES_SHADES};
use crate::gui::model::layout::{Plot, Trace};
use crate::gui::model::plots::{Plotted, component_of};
use crate::gui::pages::plots::chart::Pen;

pub fn assign(lines: &mut [PlotLine<'_>], plot: &Plot, plotted: Plotted<'_>, colours: &Palette) {
    let own = Vec::from_iter(plot.traces.iter().map(|it| {
        it.style
            .color
            .map_or(colours.accent, |rgb| colours.shown(rgb))
    }));
    let mut spare = (0..SERIES_SHADES)
        .map(|index| colours.series_colour(index))
        .filter(|it| !own.contains(it))
        .cycle();
    let runs = plotted.runs();
    for index in 0..lines.len() {
        let earlier = &lines[..index];
        let line = &lines[index];
        let trace = &plot.traces[line.trace];
        let is_further_sender = earlier.last().is_some_and(|it| it.trace == line.trace);
        let colour = if let Some(twin) = earlier.iter().find(|it| it.is_same_result(line, plot)) {
            twin.pen.colour
        } else if let Some(colour) = of_component(line, earlier, plot, plotted, colours) {
            colour
        } else if is_further_sender {
            spare.next().unwrap_or(own[line.trace])
        } else {
            own[line.trace]
        };
        let style = match runs.iter().find(|(_, it)| it.source.id == trace.source) {
            Some((place, _)) if runs.len() > 1 => *place,
            _ => 0,
        };
        lines[index].pen = Pen { colour, style };
    }
}

impl PlotLine<'_> {
    /// Whether both are one quantity of one component, in different runs.
    pub fn is_same_result(&self, other: &Self, plot: &Plot) -> bool {
        let [own, others]: [&Trace; 2] = [self, other].map(|it| &plot.traces[it.trace]);
        own.is_simulated()
            && own.source != others.source
            && self.sender == other.sender
            && own.is_like(others)
    }
}

/// A component's second and third line in one plot are shades of its colour. More shades could not
/// be told apart.
fn of_component(
    line: &PlotLine<'_>,
    earlier: &[PlotLine<'_>],
    plot: &Plot,
    plotted: Plotted<'_>,
    colours: &Palette,
) -> Option<Color32> {
    let trace = &plot.traces[line.trace];
    let component = component_of(trace, line.sender)?;
    let colour = colours.shown(*plotted.layout.components.get(component)?);
    let is_sibling = |other: &&PlotLine<'_>| {
        let others = &plot.traces[other.trace];
        others.source == trace.source && component_of(others, other.sender) == Some(component)
    };
    match earlier.iter().filter(is_sibling).count() {
        0 => Some(colour),
        1 => Some(colour.lerp_to_gamma(colours.text, 0.55)),
        2 => Some(colour.lerp_to_gamma(colours.well, 0.45)),
        _ => None,
    }
}
