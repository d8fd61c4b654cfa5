//! The arrays of one message, against their index or against the first of them.

use eframe::egui::Ui;
use mads_core::text::{counted, excerpt};

use super::array::{AWAITED, Array, Arrays};
use super::rows;
use super::tile::Tile;
use crate::gui::kit::widgets;
use crate::gui::model::intent::Intent;
use crate::gui::model::layout::{Features, Plot, View, ViewKind};
use crate::gui::pages::plots::axes::Axis;
use crate::gui::pages::plots::chart::{Chart, Surround};
use crate::gui::pages::plots::scene::TileInputs;
use crate::gui::pages::plots::stack::Stacks;

pub const VIEW: View = View::named("curve");

/// The option that says whether the first array gives the others their X.
const FIRST_IS_X: &str = "first_is_x";

#[derive(Default)]
pub struct CurveTile {
    arrays: Arrays,
}

impl Tile for CurveTile {
    fn kind(&self) -> ViewKind {
        ViewKind {
            view: VIEW,
            label: "Curve",
            features: Features::of_one_message(),
            analyse: None,
        }
    }

    fn ui(&mut self, ui: &mut Ui, tile: TileInputs<'_>, _: &mut Stacks, _: &mut Vec<Intent>) {
        let arrays = self.arrays.read(tile);
        let longest = arrays.iter().map(|it| it.values.len()).max().unwrap_or(0);
        if longest == 0 {
            return widgets::empty(ui, "", AWAITED);
        }
        let has_x = first_is_x(tile.plot) && arrays.len() > 1;
        let first = usize::from(has_x);
        let path = |array: &Array| {
            if has_x {
                let pairs = arrays[0].values.iter().zip(&array.values);
                pairs.map(|(&x, &y)| [x, y]).collect()
            } else {
                let columns = ui.available_width() as usize;
                array
                    .line
                    .outline(0.0..=longest as f64, columns, f64::INFINITY)
            }
        };
        let paths = Vec::from_iter(arrays[first..].iter().map(|it| path(it)));
        let points = || paths.iter().flatten();
        let x = Axis::fitting(points().map(|it| it[0]), false);
        let y = tile.value_axis(points().map(|it| it[1]), tile.shared_unit(first));
        let chart = Chart::show(ui, x, y, Surround::default());
        for (path, line) in paths.iter().zip(&tile.scene.lines[first..]) {
            chart.paint_line(&chart.y, path, line.pen, true, tile.medium);
        }
        chart.paint_thresholds(ui, &tile.plot.thresholds);
        let against = if has_x {
            excerpt(&tile.scene.lines[0].name, 40)
        } else {
            "their index".to_owned()
        };
        chart.caption(
            ui,
            &format!("{} against {against}", counted(longest, "value")),
        );
        chart.tag_nearest(ui, points());
    }

    fn form_rows(&self, ui: &mut Ui, plot: &mut Plot) {
        if plot.traces.len() > 1 {
            let mut is_on = first_is_x(plot);
            if widgets::form_row(ui, "", |ui| ui.checkbox(&mut is_on, "The first is X")).changed() {
                plot.options.insert(FIRST_IS_X.to_owned(), is_on.into());
            }
        }
        rows::axis_row(ui, plot);
        rows::thresholds_row(ui, plot);
    }
}

fn first_is_x(plot: &Plot) -> bool {
    plot.options.get(FIRST_IS_X).is_some_and(|it| *it == true)
}
