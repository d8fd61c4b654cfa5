//! By how much one line follows another, from their cross-correlation.

use eframe::egui::{RichText, Ui};
use mads_core::series::Line;
use mads_core::signal::comparison::{Correlation, Delay};

use super::pairs::{self, Pair};
use super::rows;
use super::tile::{Height, Tile, leave_room_for_caption};
use crate::gui::kit::theme::palette;
use crate::gui::kit::{format, widgets};
use crate::gui::model::intent::Intent;
use crate::gui::model::layout::{
    Change, Features, Figures, Material, Plot, Timeline, View, ViewKind,
};
use crate::gui::pages::plots::axes::{self, Axis};
use crate::gui::pages::plots::chart::{Chart, Surround};
use crate::gui::pages::plots::scene::{PlotLine, TileInputs};
use crate::gui::pages::plots::stack::Stacks;

const VIEW: View = View::named("delay");

/// With a weaker correlation, a peak may be chance.
const LEAST_ALIKE: f64 = 0.5;

pub struct DelayTile;

struct Correlated {
    /// The coefficients against their lag.
    curve: Line,
    step: f64,
    delay: Option<Delay>,
}

type Pairs = Vec<Pair<Option<Correlated>>>;

impl Tile for DelayTile {
    fn kind(&self) -> ViewKind {
        ViewKind {
            view: VIEW,
            label: "Delay",
            features: Features {
                compares_lines: true,
                takes_overlays: true,
                ..Features::of_series()
            },
            analyse: Some(correlate),
        }
    }

    fn height(&self, plot: &Plot, _: f32) -> Height {
        pairs::height(plot)
    }

    fn ui(&mut self, ui: &mut Ui, tile: TileInputs<'_>, _: &mut Stacks, intents: &mut Vec<Intent>) {
        let figures = tile.figures::<Pairs>();
        let Some((pairs, lines)) = figures.filter(|(pairs, _)| !pairs.is_empty()) else {
            return widgets::empty(ui, "", pairs::absence(tile));
        };
        pairs::findings_ui(ui, pairs, |ui, pair| {
            finding_ui(ui, tile, pair, &lines, intents)
        });
        let found = || pairs.iter().filter_map(|it| Some((it, it.found.as_ref()?)));
        let reaches = found().filter_map(|(_, it)| Some(*it.curve.span()?.end()));
        let reach = reaches.reduce(f64::max).unwrap_or(1.0);
        let x = Axis::of_time(&(-reach..=reach), false);
        let mut y = Axis::fitting([-1.0, 1.0], false).titled(tile.title_or("Correlation"));
        leave_room_for_caption(&mut y, ui);
        let chart = Chart::show(ui, x, y, Surround::default());
        let mut points = Vec::new();
        let mut peaks = Vec::new();
        for (pair, it) in found() {
            let pen = lines[pair.line].pen;
            let columns = chart.frame.width() as usize;
            let outline = it.curve.outline(-reach..=reach, columns, f64::INFINITY);
            chart.paint_line(&chart.y, &outline, pen, false, tile.medium);
            points.extend(outline);
            if let Some(delay) = it.delay {
                let at = chart.screen(&chart.y, [delay.seconds, delay.coefficient]);
                let rim = (1.0, palette(ui.visuals()).well);
                chart.painter.circle(at, 4.0, pen.colour, rim);
                peaks.push((at, pair));
            }
        }
        chart.caption(ui, &format!("Cross-correlation{}", tile.remark()));
        let pointer = chart.response.hover_pos();
        let pointed = peaks
            .iter()
            .find(|(at, _)| pointer.is_some_and(|it| it.distance(*at) < 8.0));
        match pointed {
            Some(&(at, pair)) => chart.mark_pointed(ui, at, &finding(pair, &lines)),
            None => chart.tag_nearest(ui, points.iter()),
        }
    }

    fn form_rows(&self, ui: &mut Ui, plot: &mut Plot) {
        rows::first_line_row(ui, plot, "Reference");
    }
}

fn correlate(material: &Material<'_>) -> Figures {
    let pairs: Pairs = pairs::pairs(material, |line, reference, span| {
        let correlation = Correlation::of(line, reference, span, material.cancel)?;
        Some(Correlated {
            curve: correlation.points().collect(),
            step: correlation.step,
            delay: correlation.delay,
        })
    });
    Box::new(pairs)
}

fn finding_ui(
    ui: &mut Ui,
    tile: TileInputs<'_>,
    pair: &Pair<Option<Correlated>>,
    lines: &[&PlotLine<'_>],
    intents: &mut Vec<Intent>,
) {
    let [run, first_run] =
        [pair.line, pair.reference].map(|it| tile.trace_of(lines[it]).lead_source());
    let is_overlaid = tile.scene.timeline == Timeline::Overlay && run != first_run;
    let is_current = tile
        .inputs
        .model
        .analyses
        .get(tile.plot.id)
        .is_some_and(|(_, is_old)| !is_old);
    let delay = pair.found.as_ref().and_then(|it| it.delay);
    let align = |ui: &mut Ui| {
        if let Some(delay) = delay
            && is_overlaid
            && tile.is_editable()
        {
            let button = widgets::button_if(ui, is_current, "", "Align")
                .accessible_name("Align the runs by this delay")
                .on_hover_text("Moves that run by the delay");
            if button.clicked() {
                let mut time = tile.plotted.layout.time.clone();
                *time.origins.entry(run.clone()).or_default() += delay.seconds;
                intents.push(Change::Time(time).into());
            }
        }
    };
    let text = RichText::new(finding(pair, lines)).color(lines[pair.line].pen.colour);
    widgets::sides(ui, align, |ui| widgets::cell(ui, text));
}

/// It begins with the figure, since a narrow tile cuts its end.
fn finding(pair: &Pair<Option<Correlated>>, lines: &[&PlotLine<'_>]) -> String {
    let [name, reference] = [pair.line, pair.reference].map(|it| &lines[it].name);
    let Some(correlated) = &pair.found else {
        return format!("No delay: {name} and {reference} have too few samples at the same time");
    };
    let Some(delay) = correlated.delay else {
        return format!("No delay fits {name} and {reference}");
    };
    // A peak is placed between the samples, to about a tenth of their step.
    let interval = |seconds: f64| {
        let rounded = axes::rounded(seconds, correlated.step / 10.0).unwrap_or(seconds) + 0.0;
        if rounded.abs() < 1.0 {
            format::interval(rounded)
        } else {
            format!("{rounded} s")
        }
    };
    let mut remarks = format!("correlation {:.2}", delay.coefficient);
    if delay.coefficient.abs() < LEAST_ALIKE {
        remarks += ", too weak to trust";
    } else if delay.coefficient < 0.0 {
        remarks += ", upside down";
    }
    if let Some(rival) = delay.rival {
        remarks += &format!("; {} fits too", interval(rival));
    }
    format!(
        "Delay {} ({remarks}): {name} after {reference}",
        interval(delay.seconds)
    )
}
