//! A matrix of one message, as colours.

use eframe::egui::{
    Align2, Color32, ColorImage, Rect, Sense, TextStyle, TextureOptions, Ui, pos2, vec2,
};

use super::Tile;
use super::arrays::{Array, Cache};
use super::axes::{Axis, LABEL_HEIGHT};
use crate::gui::kit::theme::palette;
use crate::gui::kit::{format, widgets};

/// From dark to light, so that the order shows without telling colours apart.
const RAMP: [Color32; 5] = [
    Color32::from_rgb(0x2b, 0x1a, 0x5c),
    Color32::from_rgb(0x34, 0x5c, 0x94),
    Color32::from_rgb(0x22, 0x96, 0x8c),
    Color32::from_rgb(0x74, 0xcc, 0x58),
    Color32::from_rgb(0xfa, 0xe6, 0x38),
];

/// A larger matrix is shown with several cells to a pixel.
const MAX_SIDE: usize = 512;

const SCALE_WIDTH: f32 = 12.0;

const SCALE_STEPS: u32 = 48;

pub fn heat_ui(ui: &mut Ui, tile: Tile<'_>, cache: &mut Cache) {
    cache.refresh(tile);
    let Some(array) = cache.arrays.iter().find(|array| !array.values.is_empty()) else {
        return widgets::empty(ui, "", "Waiting for a message that has an array there.");
    };
    let (area, response) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
    let (is_log, labels) = (tile.plot.is_log, area.height() / LABEL_HEIGHT);
    let axis = tile
        .plot
        .range
        .and_then(|range| Axis::fixed(range, is_log, labels))
        .unwrap_or_else(|| Axis::fitting(array.values.iter().copied(), is_log, labels));
    cache
        .picture
        .take_if(|(_, ends, was_log)| (*ends, *was_log) != ([axis.low, axis.high], is_log));
    let (texture, ..) = cache.picture.get_or_insert_with(|| {
        let texture =
            ui.ctx()
                .load_texture("heat map", picture(array, &axis), TextureOptions::NEAREST);
        (texture, [axis.low, axis.high], is_log)
    });
    let map = area
        .with_max_x(area.right() - axis.width() - SCALE_WIDTH - 8.0)
        .shrink2(vec2(0.0, 2.0));
    let whole = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
    ui.painter().rect_filled(map, 0, palette(ui.visuals()).well);
    ui.painter().image(texture.id(), map, whole, Color32::WHITE);
    scale_ui(
        ui,
        &axis,
        Rect::from_min_size(
            map.right_top() + vec2(8.0, 0.0),
            vec2(SCALE_WIDTH, map.height()),
        ),
    );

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
        let (row, column) = (
            (cell.y as usize).min(rows - 1),
            (cell.x as usize).min(array.columns - 1),
        );
        let value = format::reading(array.values[row * array.columns + column]);
        response.on_hover_text_at_pointer(format!("Row {row}, column {column}: {value}"));
    }
}

/// Of the cells that share a pixel, the one furthest from the middle shows, so that no spike is
/// lost.
fn picture(array: &Array, axis: &Axis) -> ColorImage {
    let sides = [array.columns, array.values.len() / array.columns];
    let [width, height] = sides.map(|side| side.min(MAX_SIDE));
    let mut shares = vec![None; width * height];
    for (index, &value) in array
        .values
        .iter()
        .enumerate()
        .filter(|(_, value)| !value.is_nan())
    {
        let (x, y) = (
            index % sides[0] * width / sides[0],
            index / sides[0] * height / sides[1],
        );
        let (pixel, share): (&mut Option<f64>, f64) =
            (&mut shares[y * width + x], axis.share(value));
        if pixel.is_none_or(|shown| (share - 0.5).abs() > (shown - 0.5).abs()) {
            *pixel = Some(share);
        }
    }
    ColorImage::new(
        [width, height],
        shares
            .into_iter()
            .map(|share| share.map_or(Color32::TRANSPARENT, colour))
            .collect(),
    )
}

pub fn colour(share: f64) -> Color32 {
    let place = share.clamp(0.0, 1.0) as f32 * (RAMP.len() - 1) as f32;
    let below = (place as usize).min(RAMP.len() - 2);
    RAMP[below].lerp_to_gamma(RAMP[below + 1], place - below as f32)
}

fn scale_ui(ui: &Ui, axis: &Axis, bar: Rect) {
    let y = |share: f64| bar.bottom() - share as f32 * bar.height();
    for step in 0..SCALE_STEPS {
        let [from, to] = [step, step + 1].map(|it| f64::from(it) / f64::from(SCALE_STEPS));
        ui.painter().rect_filled(
            Rect::from_x_y_ranges(bar.x_range(), y(to) - 0.5..=y(from)),
            0,
            colour(from.midpoint(to)),
        );
    }
    for (position, label) in &axis.marks {
        let at = pos2(
            bar.right() + 5.0,
            y((position - axis.low) / (axis.high - axis.low))
                .clamp(bar.top() + 6.0, bar.bottom() - 6.0),
        );
        let font = TextStyle::Body.resolve(ui.style());
        ui.painter().text(
            at,
            Align2::LEFT_CENTER,
            label,
            font,
            palette(ui.visuals()).text,
        );
    }
}
