//! One figure against the number of its cycle.

use eframe::egui::{Pos2, Ui};
use mads_core::series::ALL_TIME;

use super::listing::{Column, Listing, Subject};
use crate::gui::kit::theme::palette;
use crate::gui::pages::plots::axes::Axis;
use crate::gui::pages::plots::chart::{Chart, Surround};
use crate::gui::pages::plots::scene::TileInputs;

/// How far beside the pointer, in points, a cycle may be.
const REACH: f32 = 6.0;

/// The axis has room for this many cycles at least, so that its labels are whole numbers.
const FEWEST_IN_VIEW: usize = 20;

/// Gives the index of a cycle that is clicked.
pub fn trend_ui(
    ui: &mut Ui,
    tile: TileInputs<'_>,
    subject: &Subject<'_>,
    listing: &Listing,
    selected: Option<usize>,
) -> Option<usize> {
    let figure = listing.choices.trend;
    let first = subject.first_number() as f64;
    let count = subject.cycles().len().max(FEWEST_IN_VIEW) as f64;
    let margin = (count / 100.0).max(1.0);
    let ends = [first - margin, first + count - 1.0 + margin];
    let x = Axis::fixed(ends, false).unwrap_or_else(Axis::blank);
    let extremes = listing
        .trend
        .statistics(ALL_TIME)
        .map(|it| [it.min, it.max]);
    let values = extremes.iter().flatten().chain(&tile.plot.thresholds);
    let unit = figure.unit(subject.unit);
    let y = tile.value_axis(values.copied(), &unit);
    let chart = Chart::show(ui, x, y, Surround::default());

    let columns = chart.frame.width() as usize;
    let mut outline = listing.trend.outline(0.0..=count, columns, f64::INFINITY);
    outline.iter_mut().for_each(|point| point[0] += first);
    chart.paint_line(&chart.y, &outline, subject.line.pen, true, tile.medium);
    chart.paint_thresholds(ui, &tile.plot.thresholds);
    let value_of = |index: usize| subject.value(index, Column::Figure(figure));
    let place =
        |index: usize| Some(chart.screen(&chart.y, [first + index as f64, value_of(index)?]));
    let colours = palette(ui.visuals());
    if let Some(index) = listing.oddest
        && subject.cycles()[index]
            .oddness
            .is_some_and(|it| it.stands_out())
        && let Some(at) = place(index)
    {
        chart.painter.circle_stroke(at, 5.0, (1.5, colours.warning));
    }
    if let Some(at) = selected.and_then(place) {
        chart.painter.circle_filled(at, 3.0, colours.text);
    }
    chart.caption(ui, &format!("{} of each cycle", figure.name()));

    let pointer = chart.response.hover_pos()?;
    let [number, _] = chart.values_at(pointer);
    let reach = (chart.x.span() * f64::from(REACH / chart.frame.width())).max(1.0);
    let near = number - first - reach..=number - first + reach;
    let places = listing.trend.points(near).map(|it| it.time as usize);
    let places = places.filter_map(|index| Some((index, place(index)?)));
    let distance = |at: Pos2| at.distance_sq(pointer);
    let (index, at) = places.min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)))?;
    let value = subject.show(figure, value_of(index)?);
    let text = format!("No. {}: {value} {unit}", subject.number(index));
    chart.mark_pointed(ui, at, text.trim_end());
    chart.response.clicked().then_some(index)
}
