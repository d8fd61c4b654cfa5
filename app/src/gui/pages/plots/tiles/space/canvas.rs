//! Paints what is in space on a chart.

use eframe::egui::{Color32, Pos2, Stroke, Ui};
use glam::DVec3;
use mads_core::pose::Trail;

use super::camera::Projection;
use crate::gui::kit::theme::palette;
use crate::gui::model::intent::Medium;
use crate::gui::pages::plots::chart::{Chart, Pen};

pub const AXIS_NAMES: [&str; 3] = ["X", "Y", "Z"];

pub struct Canvas {
    pub chart: Chart,
    pub projection: Projection,
}

/// Red, green and blue, as is usual.
pub fn axis_colours(ui: &Ui) -> [Color32; 3] {
    let colours = palette(ui.visuals());
    [colours.error, colours.good, colours.accent]
}

impl Canvas {
    pub fn screen(&self, point: DVec3) -> Pos2 {
        self.chart
            .screen(&self.chart.y, self.projection.flat(point))
    }

    /// The length that one point of the screen stands for.
    pub fn per_point(&self) -> f64 {
        self.projection.height / f64::from(self.chart.frame.height())
    }

    pub fn paint_segment(&self, ends: [DVec3; 2], stroke: impl Into<Stroke>) {
        let ends = ends.map(|it| self.screen(it));
        self.chart.painter.line_segment(ends, stroke);
    }

    pub fn paint_trail(&self, trail: &Trail, pen: Pen, medium: Medium) {
        let mut path = Vec::with_capacity(trail.points.len());
        for point in &trail.points {
            if !point.is_joined {
                path.push([f64::NAN; 2]);
            }
            path.push(self.projection.flat(point.position));
        }
        self.chart
            .paint_line(&self.chart.y, &path, pen, false, medium);
    }
}
