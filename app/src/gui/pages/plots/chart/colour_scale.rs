//! Values as colours.

use eframe::egui::{Align2, Color32, Rect, Ui, vec2};

use super::frame::{margin_for, paint_upright_labels};
use crate::gui::kit::theme::palette;
use crate::gui::pages::plots::axes::{Axis, Ruler};

/// From dark to light, so that the order shows without telling colours apart.
const RAMP: [Color32; 5] = [
    Color32::from_rgb(0x2b, 0x1a, 0x5c),
    Color32::from_rgb(0x34, 0x5c, 0x94),
    Color32::from_rgb(0x22, 0x96, 0x8c),
    Color32::from_rgb(0x74, 0xcc, 0x58),
    Color32::from_rgb(0xfa, 0xe6, 0x38),
];

const BAR_WIDTH: f32 = 12.0;

const STEPS: u32 = 48;

/// For a share of the scale, from 0 to 1.
pub fn colour_at(share: f64) -> Color32 {
    let place = share.clamp(0.0, 1.0) as f32 * (RAMP.len() - 1) as f32;
    let below = (place as usize).min(RAMP.len() - 2);
    RAMP[below].lerp_to_gamma(RAMP[below + 1], place - below as f32)
}

/// Paints the scale along the right edge of the `area`, and gives what is left of that.
pub fn colour_scale_ui(ui: &Ui, axis: &Axis, area: Rect) -> Rect {
    let ticks = Ruler::upright(area.height()).ticks(axis);
    let left = area.right() - margin_for(&ticks) - BAR_WIDTH;
    let bar = Rect::from_min_size([left, area.top()].into(), vec2(BAR_WIDTH, area.height()));
    let y = |share: f64| bar.bottom() - share as f32 * bar.height();
    for step in 0..STEPS {
        let [from, to] = [step, step + 1].map(|it| f64::from(it) / f64::from(STEPS));
        ui.painter().rect_filled(
            Rect::from_x_y_ranges(bar.x_range(), y(to) - 0.5..=y(from)),
            0,
            colour_at(from.midpoint(to)),
        );
    }
    let colour = palette(ui.visuals()).text;
    paint_upright_labels(ui, bar.right_bottom(), Align2::LEFT_CENTER, &ticks, colour);
    area.with_max_x(left - 8.0)
}
