//! The frame of a plot, the way from values to the screen, and what is painted there.

mod colour_scale;
mod frame;
mod line;
mod strokes;
mod tags;
#[cfg(test)]
mod tests;

pub use colour_scale::{colour_at, colour_scale_ui};
use eframe::egui::{Painter, Pos2, Rect, Response, pos2};
pub use frame::{AXIS_HEIGHT, Margins, Surround, paint_level_labels};
pub use line::Pen;
pub use strokes::Strokes;
pub use tags::paint_tag;

use crate::gui::pages::plots::axes::{Axis, Tick};

/// Positions are clamped to this many frame widths or heights, so that they fit in an `f32`.
const FAR_OUTSIDE: f64 = 1000.0;

/// All of a texture.
pub const WHOLE_TEXTURE: Rect = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));

pub struct Chart {
    pub x: Axis,
    pub y: Axis,
    right: Option<Axis>,
    pub x_ticks: Vec<Tick>,
    /// What its own labels take, which may be less than it was given.
    pub needed_margins: Margins,
    pub frame: Rect,
    pub response: Response,
    /// It paints inside the frame only.
    pub painter: Painter,
}

impl Chart {
    pub fn value_axis(&self, is_on_right: bool) -> &Axis {
        match &self.right {
            Some(right) if is_on_right => right,
            _ => &self.y,
        }
    }

    pub fn screen_x(&self, value: f64) -> f32 {
        self.frame.left()
            + self.frame.width() * self.x.share(value).clamp(-FAR_OUTSIDE, FAR_OUTSIDE) as f32
    }

    pub fn screen_y(&self, axis: &Axis, value: f64) -> f32 {
        self.frame.bottom()
            - self.frame.height() * axis.share(value).clamp(-FAR_OUTSIDE, FAR_OUTSIDE) as f32
    }

    pub fn screen(&self, axis: &Axis, [x, y]: [f64; 2]) -> Pos2 {
        pos2(self.screen_x(x), self.screen_y(axis, y))
    }

    /// The values on the X and the left axis.
    pub fn values_at(&self, position: Pos2) -> [f64; 2] {
        let share = (position - self.frame.left_bottom()) / self.frame.size();
        [
            self.x.value(share.x.into()),
            self.y.value((-share.y).into()),
        ]
    }
}
