//! The other fields against the first, as paths.

mod zoom;

use eframe::egui::{Checkbox, Rect, Shape, Ui};
use mads_core::series::Continuity;
use mads_core::signal::distribution::{self, Coordinate, Path};
use mads_core::text::excerpt;
use zoom::Zoom;

use super::rows;
use super::tile::Tile;
use super::view_state::ViewState;
use crate::gui::kit::{format, widgets};
use crate::gui::model::intent::{Intent, Medium};
use crate::gui::model::layout::{Features, Figures, Material, Plot, Samples, View, ViewKind};
use crate::gui::pages::plots::axes::{self, Axis};
use crate::gui::pages::plots::chart::{Chart, Pen, Surround};
use crate::gui::pages::plots::scene::{PlotLine, TileInputs};
use crate::gui::pages::plots::stack::Stacks;

pub const VIEW: View = View::named("xy");

const EQUAL_SCALES: &str = "has_equal_scales";
const ZOOM: &str = "zoom";

#[derive(Default)]
pub struct XyTile {
    zoom: ViewState<Option<Zoom>>,
}

/// One line against one of X.
struct Pairing {
    /// The index of that line.
    y: usize,
    path: Path,
}

impl Tile for XyTile {
    fn kind(&self) -> ViewKind {
        ViewKind {
            view: VIEW,
            label: "XY",
            features: Features {
                shows_values: true,
                ..Features::of_series()
            },
            analyse: Some(pairings),
        }
    }

    fn ui(
        &mut self,
        ui: &mut Ui,
        tile: TileInputs<'_>,
        stacks: &mut Stacks,
        intents: &mut Vec<Intent>,
    ) {
        let figures = tile.figures::<Vec<Pairing>>();
        let Some((pairings, lines)) = figures.filter(|(pairings, _)| !pairings.is_empty()) else {
            let sentence = if tile.plot.traces.len() > 1 {
                "Waiting for values of two fields from the same sender."
            } else {
                "Drag a second field here. The first is X, and the others are Y."
            };
            return widgets::empty(ui, "", sentence);
        };
        let points = || pairings.iter().flat_map(|it| &it.path.points);
        let mut x = Axis::fitting(points().map(|it| it[0]), false);
        let mut y = tile.value_axis(points().map(|it| it[1]), tile.shared_unit(1));
        let zoom = self.zoom.get(tile, ZOOM);
        if let Some([across, up]) = zoom.and_then(|it| it.axes(y.is_log)) {
            x = across;
            y = up.titled(y.title);
        }
        let surround = Surround {
            has_equal_scales: tile.plot.option::<bool>(EQUAL_SCALES) && !y.is_log,
            ..Surround::default()
        };
        let chart = Chart::show(ui, x, y, surround);
        for pairing in pairings {
            paint_path(&chart, &pairing.path, lines[pairing.y].pen, tile.medium);
        }
        chart.paint_thresholds(ui, &tile.plot.thresholds);
        let name = tile.plotted.series_name(tile.trace_of(lines[0]), None);
        let mut caption = format!("X is {}{}", excerpt(&name, 40), tile.remark());
        if pairings.iter().any(|it| it.path.is_scatter) {
            caption += " · thinned: a shorter span has every point";
        }
        if zoom.is_some() && tile.medium == Medium::Screen {
            caption += " · zoomed: a double-click shows all";
        }
        chart.caption(ui, &caption);
        point_at(ui, &chart, tile, pairings, &lines, stacks);
        intents.extend(self.zoom.set(tile, ZOOM, Zoom::moved(zoom, ui, &chart)));
    }

    fn form_rows(&self, ui: &mut Ui, plot: &mut Plot) {
        let range = plot.range;
        rows::axis_row(ui, plot);
        if plot.range != range {
            plot.options.remove(ZOOM);
        }
        let mut are_equal: bool = plot.option(EQUAL_SCALES);
        let checkbox = Checkbox::new(&mut are_equal, "Equal scales");
        if widgets::form_row(ui, "", |ui| ui.add_enabled(!plot.is_log, checkbox)).changed() {
            plot.set_option(EQUAL_SCALES, are_equal);
        }
        rows::thresholds_row(ui, plot);
    }
}

/// The first trace is X. Where two traces share senders, each sender has its own path.
fn pairings(material: &Material<'_>) -> Figures {
    let samples = Vec::from_iter(material.samples.iter().enumerate());
    let mut traces = samples.chunk_by(|a, b| a.1.trace == b.1.trace);
    let across = traces.next().unwrap_or_default();
    let mut pairings: Vec<Pairing> = Vec::new();
    for up in traces {
        let pairs = || {
            across
                .iter()
                .flat_map(|(_, x)| up.iter().map(move |y| (*x, *y)))
        };
        let shares_senders = pairs().any(|(x, (_, y))| x.sender == y.sender);
        let is_unambiguous = !shares_senders && (across.len() == 1 || up.len() == 1);
        for (x, (index, y)) in pairs() {
            if x.sender == y.sender || is_unambiguous {
                let path = distribution::path([x, y].map(coordinate), y.span, material.cancel);
                pairings.push(Pairing { y: index, path });
            }
        }
    }
    Box::new(pairings)
}

fn point_at(
    ui: &Ui,
    chart: &Chart,
    tile: TileInputs<'_>,
    pairings: &[Pairing],
    lines: &[&PlotLine<'_>],
    stacks: &mut Stacks,
) {
    let timed = pairings.iter().flat_map(|pairing| {
        let points = pairing.path.points.iter().zip(&pairing.path.times);
        points.map(|(point, time)| (*point, (lines[pairing.y], *time)))
    });
    if let Some((point, sample)) = chart.nearest_to_pointer(timed) {
        let values = point.map(format::reading).join(", ");
        let at = chart.screen(&chart.y, point);
        stacks
            .gestures
            .point_at(ui, chart, tile, sample, at, &values);
    }
}

fn coordinate<'a>(samples: &Samples<'a>) -> Coordinate<'a> {
    Coordinate {
        line: samples.line,
        signal: samples.signal,
        continuity: Continuity {
            pace: samples.line.pace(),
            is_stepped: samples.is_stepped,
        },
    }
}

fn paint_path(chart: &Chart, path: &Path, pen: Pen, medium: Medium) {
    let place = |point: &[f64; 2]| {
        let is_drawable = point.iter().all(|&value| axes::is_drawable(value));
        is_drawable.then(|| chart.screen(&chart.y, *point))
    };
    if path.is_scatter {
        let dot =
            |at| Shape::rect_filled(Rect::from_center_size(at, [2.0; 2].into()), 0, pen.colour);
        chart
            .painter
            .extend(path.points.iter().filter_map(place).map(dot));
    } else {
        chart.paint_line(&chart.y, &path.points, pen, false, medium);
        if let Some(latest) = path.points.last().and_then(place) {
            chart.painter.circle_filled(latest, 4.0, pen.colour);
        }
    }
}
