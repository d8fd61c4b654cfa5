//! From where space is seen. There is no perspective, so a length is the same all over the tile.

use eframe::egui::{PointerButton, Ui, Vec2};
use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::grid::Grid;
use crate::gui::pages::plots::chart::Chart;
use crate::gui::pages::plots::gestures::take_zoom_factor;

const DEGREES_PER_POINT: f64 = 0.4;

/// The room for labels around a grid that fits.
const MARGIN: Vec2 = Vec2::new(62.0, 40.0);

/// How much nearer and further than the whole grid the camera can go.
const MOST_ZOOM: [f64; 2] = [1e-6, 100.0];

/// The names of the standard views, with their azimuth and elevation.
pub const STANDARD_VIEWS: [(&str, [f64; 2]); 4] = [
    ("Corner", [30.0, 25.0]),
    ("Top", [0.0, 90.0]),
    ("Front", [0.0, 0.0]),
    ("Side", [90.0, 0.0]),
];

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Camera {
    /// Its azimuth and its elevation, in degrees. At 0 and 0 it sees the front, with X to the right.
    pub angles: [f64; 2],
    /// With none, all is in view.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub focus: Option<Focus>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Focus {
    centre: [f64; 3],
    /// How much is seen from the bottom to the top.
    height: f64,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Up {
    Z,
    Y,
}

/// A camera in one frame.
pub struct Projection {
    right: DVec3,
    up: DVec3,
    centre: DVec3,
    pub height: f64,
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            angles: STANDARD_VIEWS[0].1,
            focus: None,
        }
    }
}

impl Up {
    pub fn axis(self) -> usize {
        match self {
            Self::Y => 1,
            Self::Z => 2,
        }
    }
}

impl Camera {
    pub fn projection(&self, upright: Up, grid: &Grid, size: Vec2) -> Projection {
        let [azimuth, elevation] = self.angles.map(f64::to_radians);
        let vertical = DVec3::AXES[upright.axis()];
        let right = DVec3::X * azimuth.cos() + vertical.cross(DVec3::X) * azimuth.sin();
        let up = vertical.cross(right) * elevation.sin() + vertical * elevation.cos();
        if let Some(Focus { centre, height }) = self.focus
            && height > 0.0
        {
            let centre = centre.into();
            return Projection {
                right,
                up,
                centre,
                height,
            };
        }
        let sides = grid.high - grid.low;
        let floor = sides.reject_from_normalized(vertical).length();
        // Room for the floor's diagonal keeps the scale still while the camera goes round.
        let [wide, high] = if self.angles[0] % 90.0 == 0.0 {
            [right, up].map(|direction| sides.dot(direction.abs()))
        } else {
            let high = floor * elevation.sin().abs() + sides.dot(vertical) * elevation.cos().abs();
            [floor, high]
        };
        let room = (size - 2.0 * MARGIN).max(size / 2.0);
        let per_point = (wide / f64::from(room.x)).max(high / f64::from(room.y));
        Projection {
            right,
            up,
            centre: grid.low.midpoint(grid.high),
            height: per_point * f64::from(size.y),
        }
    }

    /// A drag orbits, or with Shift or another button pans. The wheel zooms, and a double-click fits.
    pub fn moved(mut self, ui: &Ui, chart: &Chart, projection: &Projection, grid: &Grid) -> Self {
        let response = &chart.response;
        let drag = response.drag_delta();
        let mut centre = projection.centre;
        let mut height = projection.height;
        if response.dragged_by(PointerButton::Primary) && !ui.input(|it| it.modifiers.shift) {
            let [azimuth, elevation] = self.angles;
            self.angles = [
                (azimuth - DEGREES_PER_POINT * f64::from(drag.x)) % 360.0,
                (elevation + DEGREES_PER_POINT * f64::from(drag.y)).clamp(-90.0, 90.0),
            ];
        } else if drag != Vec2::ZERO {
            centre -= projection.along(chart.values_at(chart.frame.center() + drag));
        }
        if let Some(pointer) = response.hover_pos() {
            let factor = take_zoom_factor(ui) / f64::from(ui.input(|it| it.zoom_delta()));
            if factor != 1.0 {
                let [least, most] = MOST_ZOOM.map(|it| it * grid.size());
                height = (height * factor).clamp(least, most);
                let pointed = projection.along(chart.values_at(pointer));
                centre += pointed * (1.0 - height / projection.height);
            }
        }
        if response.double_clicked() {
            self.focus = None;
        } else if centre != projection.centre || height != projection.height {
            let centre = centre.into();
            self.focus = Some(Focus { centre, height });
        }
        self
    }
}

impl Projection {
    /// How far right of and above the middle of the tile it is seen.
    pub fn flat(&self, point: DVec3) -> [f64; 2] {
        let offset = point - self.centre;
        [offset.dot(self.right), offset.dot(self.up)]
    }

    pub fn towards_viewer(&self) -> DVec3 {
        self.right.cross(self.up)
    }

    fn along(&self, [right, up]: [f64; 2]) -> DVec3 {
        self.right * right + self.up * up
    }
}
