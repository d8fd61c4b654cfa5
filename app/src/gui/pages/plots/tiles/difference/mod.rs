//! One run less another, against time.

use eframe::egui::{RichText, Ui};
use mads_core::signal::comparison::Difference;

use super::pairs::{self, Pair};
use super::rows;
use super::tile::{Height, Tile};
use crate::gui::kit::theme::palette;
use crate::gui::kit::{format, widgets};
use crate::gui::model::intent::Intent;
use crate::gui::model::layout::{Features, Figures, Material, Plot, View, ViewKind};
use crate::gui::pages::plots::axes::{self, Axis};
use crate::gui::pages::plots::scene::{PlotLine, TileInputs};
use crate::gui::pages::plots::stack::Stacks;

const VIEW: View = View::named("difference");

pub struct DifferenceTile;

type Pairs = Vec<Pair<Option<Difference>>>;

impl Tile for DifferenceTile {
    fn kind(&self) -> ViewKind {
        ViewKind {
            view: VIEW,
            label: "Difference",
            features: Features {
                has_time_axis: true,
                compares_lines: true,
                takes_overlays: true,
                ..Features::of_series()
            },
            analyse: Some(subtract),
        }
    }

    fn height(&self, plot: &Plot, _: f32) -> Height {
        pairs::height(plot)
    }

    fn ui(
        &mut self,
        ui: &mut Ui,
        tile: TileInputs<'_>,
        stacks: &mut Stacks,
        intents: &mut Vec<Intent>,
    ) {
        let figures = tile.figures::<Pairs>();
        let Some((pairs, lines)) = figures.filter(|(pairs, _)| !pairs.is_empty()) else {
            let chart = stacks.begin(ui, tile, Axis::blank(), None);
            chart.caption(ui, pairs::absence(tile));
            return stacks.finish(ui, &chart, tile, intents);
        };
        pairs::findings_ui(ui, pairs, |ui, pair| {
            let colour = lines[pair.line].pen.colour;
            widgets::cell(ui, RichText::new(finding(tile, pair, &lines)).color(colour));
        });
        let found = || pairs.iter().filter_map(|it| Some((it, it.found.as_ref()?)));
        let points = || found().flat_map(|(_, it)| &it.outline);
        let levels = tile.plot.thresholds.iter().copied().chain([0.0]);
        let y = tile.value_axis(points().map(|it| it[1]).chain(levels), tile.shared_unit(0));
        let chart = stacks.begin(ui, tile, y, None);
        let zero = chart.screen_y(&chart.y, 0.0);
        let stroke = (1.0, palette(ui.visuals()).weak);
        chart.painter.hline(chart.frame.x_range(), zero, stroke);
        for (pair, it) in found() {
            let pen = lines[pair.line].pen;
            chart.paint_line(&chart.y, &it.outline, pen, false, tile.medium);
        }
        chart.paint_thresholds(ui, &tile.plot.thresholds);
        chart
            .response
            .clone()
            .accessible_name("Plot of the difference");
        stacks.finish(ui, &chart, tile, intents);
        if let Some((point, ())) = chart.nearest_to_pointer(points().map(|it| (*it, ()))) {
            let at = chart.screen(&chart.y, point);
            chart.mark_pointed(ui, at, &format::quantity(point[1], tile.shared_unit(0)));
        }
    }

    fn form_rows(&self, ui: &mut Ui, plot: &mut Plot) {
        rows::first_line_row(ui, plot, "Reference");
        rows::axis_row(ui, plot);
        rows::thresholds_row(ui, plot);
    }
}

fn subtract(material: &Material<'_>) -> Figures {
    let pairs: Pairs = pairs::pairs(material, |line, reference, span| {
        Difference::of(line, reference, span, material.cancel)
    });
    Box::new(pairs)
}

/// It begins with the figures, since a narrow tile cuts its end.
fn finding(
    tile: TileInputs<'_>,
    pair: &Pair<Option<Difference>>,
    lines: &[&PlotLine<'_>],
) -> String {
    let [name, reference] = [pair.line, pair.reference].map(|it| &lines[it].name);
    let Some(difference) = &pair.found else {
        return format!("No difference: {name} and {reference} have no time in common here");
    };
    let [largest, mean, rms] = [difference.largest.value, difference.mean, difference.rms]
        .map(|it| format::quantity(it, tile.shared_unit(0)));
    let step = tile.scene.seconds() / 1000.0;
    let time = axes::time_label(difference.largest.time, step, tile.scene.is_simulated());
    let remark = tile.remark();
    format!("Largest {largest} at {time}, mean {mean}, RMS {rms}{remark}: {name} − {reference}")
}
