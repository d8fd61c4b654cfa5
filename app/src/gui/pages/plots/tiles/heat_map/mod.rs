//! A matrix of one message, as colours.

use eframe::egui::{Color32, ColorImage, Sense, TextureOptions, Ui, vec2};

use super::array::{AWAITED, Array, Arrays};
use super::picture::Picture;
use super::rows;
use super::tile::Tile;
use crate::gui::kit::theme::palette;
use crate::gui::kit::{format, widgets};
use crate::gui::model::intent::Intent;
use crate::gui::model::layout::{Features, Plot, View, ViewKind};
use crate::gui::pages::plots::axes::Axis;
use crate::gui::pages::plots::chart::{WHOLE_TEXTURE, colour_at, colour_scale_ui};
use crate::gui::pages::plots::scene::TileInputs;
use crate::gui::pages::plots::stack::Stacks;

/// A larger matrix is shown with several cells to a pixel.
const MAX_SIDE: usize = 512;

#[derive(Default)]
pub struct HeatMapTile {
    arrays: Arrays,
    picture: Picture<Array, Axis>,
}

impl Tile for HeatMapTile {
    fn kind(&self) -> ViewKind {
        ViewKind {
            view: View::HEAT_MAP,
            label: "Heat map",
            features: Features::of_one_message(),
            analyse: None,
        }
    }

    fn ui(&mut self, ui: &mut Ui, tile: TileInputs<'_>, _: &mut Stacks, _: &mut Vec<Intent>) {
        let arrays = self.arrays.read(tile);
        let Some(array) = arrays.iter().find(|it| !it.values.is_empty()) else {
            return widgets::empty(ui, "", AWAITED);
        };
        let (area, response) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
        let axis = tile.value_axis(array.values.iter().copied(), "");
        let map = colour_scale_ui(ui, &axis, area.shrink2(vec2(0.0, 2.0)));
        let texture =
            self.picture
                .texture(ui, array, axis.clone(), TextureOptions::NEAREST, || {
                    image(array, &axis)
                });
        ui.painter().rect_filled(map, 0, palette(ui.visuals()).well);
        ui.painter()
            .image(texture, map, WHOLE_TEXTURE, Color32::WHITE);

        let rows = array.values.len() / array.columns;
        let response = widgets::spoken_as(
            response,
            format!("Heat map of {rows} by {} values", array.columns),
        );
        if let Some(pointer) = response
            .hover_pos()
            .filter(|&pointer| map.contains(pointer))
        {
            let cell = (pointer - map.min) / map.size() * vec2(array.columns as f32, rows as f32);
            let row = (cell.y as usize).min(rows - 1);
            let column = (cell.x as usize).min(array.columns - 1);
            let value = format::reading(array.values[row * array.columns + column]);
            response.on_hover_text_at_pointer(format!("Row {row}, column {column}: {value}"));
        }
    }

    fn form_rows(&self, ui: &mut Ui, plot: &mut Plot) {
        widgets::form_row(ui, "Colours", |ui| {
            rows::range_ui(ui, plot);
            ui.checkbox(&mut plot.is_log, "Logarithmic");
        });
    }
}

/// Of the cells that share a pixel, the one furthest from the middle shows, so that no spike is
/// lost.
fn image(array: &Array, axis: &Axis) -> ColorImage {
    let sides = [array.columns, array.values.len() / array.columns];
    let [width, height] = sides.map(|side| side.min(MAX_SIDE));
    let mut shares = vec![None; width * height];
    for (index, &value) in array
        .values
        .iter()
        .enumerate()
        .filter(|(_, value)| !value.is_nan())
    {
        let x = index % sides[0] * width / sides[0];
        let y = index / sides[0] * height / sides[1];
        let pixel: &mut Option<f64> = &mut shares[y * width + x];
        let share = axis.share(value);
        if pixel.is_none_or(|shown| (share - 0.5).abs() > (shown - 0.5).abs()) {
            *pixel = Some(share);
        }
    }
    ColorImage::new(
        [width, height],
        shares
            .into_iter()
            .map(|share| share.map_or(Color32::TRANSPARENT, colour_at))
            .collect(),
    )
}
