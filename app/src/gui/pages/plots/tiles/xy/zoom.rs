//! The part of the plane that the user has chosen.

use eframe::egui::{Ui, Vec2};
use serde::{Deserialize, Serialize};

use crate::gui::pages::plots::axes::Axis;
use crate::gui::pages::plots::chart::Chart;
use crate::gui::pages::plots::gestures::take_zoom_factor;

/// The ends of each axis.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Zoom {
    x: [f64; 2],
    y: [f64; 2],
}

impl Zoom {
    /// There are none if an axis would have no room.
    pub fn axes(&self, is_log: bool) -> Option<[Axis; 2]> {
        Some([Axis::fixed(self.x, false)?, Axis::fixed(self.y, is_log)?])
    }

    /// The wheel zooms around the pointer, a drag pans, and a double-click shows all again.
    pub fn moved(zoom: Option<Self>, ui: &Ui, chart: &Chart) -> Option<Self> {
        let response = &chart.response;
        let Some(pointer) = response.interact_pointer_pos().or(response.hover_pos()) else {
            return zoom;
        };
        if response.double_clicked() {
            return None;
        }
        let factor = take_zoom_factor(ui) as f32 / ui.input(|input| input.zoom_delta());
        let drag = response.drag_delta();
        if factor == 1.0 && drag == Vec2::ZERO {
            return zoom;
        }
        let corners = [chart.frame.left_bottom(), chart.frame.right_top()];
        let [low, high] =
            corners.map(|it| chart.values_at(pointer + (it - pointer) * factor - drag));
        let moved = Self {
            x: [low[0], high[0]],
            y: [low[1], high[1]],
        };
        moved.axes(chart.y.is_log).map(|_| moved).or(zoom)
    }
}
