//! The other fields against the first, as paths.

use eframe::egui::{Rect, Shape, Ui};
use mads_core::series::Continuity;
use mads_core::signal::distribution::{self, Coordinate, Path};
use mads_core::text::excerpt;

use super::tile::Tile;
use crate::gui::kit::widgets;
use crate::gui::model::intent::{Intent, Medium};
use crate::gui::model::layout::{Features, Figures, Material, Samples, View, ViewKind};
use crate::gui::pages::plots::axes::{self, Axis};
use crate::gui::pages::plots::chart::{Chart, Pen, Surround};
use crate::gui::pages::plots::scene::TileInputs;
use crate::gui::pages::plots::stack::Stacks;

pub const VIEW: View = View::named("xy");

pub struct XyTile;

impl Tile for XyTile {
    fn kind(&self) -> ViewKind {
        ViewKind {
            view: VIEW,
            label: "XY",
            features: Features {
                shows_values: true,
                ..Features::of_series()
            },
            analyse: Some(paths),
        }
    }

    fn ui(&mut self, ui: &mut Ui, tile: TileInputs<'_>, _: &mut Stacks, _: &mut Vec<Intent>) {
        let figures = tile.figures::<Vec<Path>>();
        let Some((paths, lines)) = figures.filter(|(paths, _)| !paths.is_empty()) else {
            let sentence = if tile.plot.traces.len() > 1 {
                "Waiting for values of two fields."
            } else {
                "Drag a second field here. The first is X, and the others are Y."
            };
            return widgets::empty(ui, "", sentence);
        };
        let points = || paths.iter().flat_map(|it| &it.points);
        let x = Axis::fitting(points().map(|it| it[0]), false);
        let y = tile.value_axis(points().map(|it| it[1]), tile.shared_unit(1));
        let chart = Chart::show(ui, x, y, Surround::default());
        for (path, line) in paths.iter().zip(&lines[1..]) {
            paint_path(&chart, path, line.pen, tile.medium);
        }
        chart.paint_thresholds(ui, &tile.plot.thresholds);
        chart.caption(
            ui,
            &format!("X is {}{}", excerpt(&lines[0].name, 40), tile.remark()),
        );
        chart.tag_nearest(ui, points());
    }
}

/// One for each line but the first, which is X.
fn paths(material: &Material<'_>) -> Figures {
    let mut paths: Vec<Path> = Vec::new();
    if let [x, others @ ..] = &material.samples[..] {
        for y in others {
            let coordinates = [x, y].map(coordinate);
            paths.push(distribution::path(coordinates, y.span, material.cancel));
        }
    }
    Box::new(paths)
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
