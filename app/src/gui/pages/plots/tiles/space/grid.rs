//! The box around what is shown: its floor and far walls, and the scales along its edges.

use eframe::egui::{Align2, Color32, Pos2, Rect, TextStyle, Ui, Vec2};
use glam::DVec3;

use super::canvas::{AXIS_NAMES, Canvas, axis_colours};
use crate::gui::kit::theme::palette;
use crate::gui::pages::plots::axes::{LABEL_HEIGHT, decimal_steps, label_width, value_label};

/// The longest side has up to this many cells, and one more at each end.
const CELLS: f64 = 8.0;

/// A grid stays while what is shown takes this share of it, so that it does not jump about.
const LEAST_FILL: f64 = 0.4;

/// Zooming in makes the cells smaller, once they would still be this many points wide.
const LEAST_CELL_WIDTH: f64 = 60.0;
const MOST_SUBDIVISION: f64 = 20.0;

/// An edge that looks shorter than this, in points, has no scale.
const LEAST_SCALE_LENGTH: f32 = 24.0;

/// Its corners are multiples of its step.
#[derive(Clone, Copy)]
pub struct Grid {
    pub low: DVec3,
    pub high: DVec3,
    step: f64,
}

impl Grid {
    pub fn around([low, high]: [DVec3; 2]) -> Self {
        let mut size = (high - low).max_element();
        let distance = low.abs().max(high.abs()).max_element();
        if size <= (distance * 1e-9).max(1e-20) {
            size = (distance * 1e-3).max(1.0);
        }
        let [_, step] = decimal_steps(size / CELLS);
        // A rounding error below 0 must not lower the floor.
        let first = (low / step + 1e-6).floor();
        let last = (high / step - 1e-6).ceil().max(first + 1.0);
        Self {
            low: first * step,
            high: last * step,
            step,
        }
    }

    pub fn suits(&self, [low, high]: [DVec3; 2]) -> bool {
        self.low.cmple(low).all()
            && self.high.cmpge(high).all()
            && (high - low).max_element() >= LEAST_FILL * self.size()
    }

    /// Of its longest side.
    pub fn size(&self) -> f64 {
        (self.high - self.low).max_element()
    }

    /// Returns the size of the cells that it has drawn.
    pub fn paint(&self, ui: &Ui, canvas: &Canvas, unit: &str) -> f64 {
        let [_, roomy] = decimal_steps(LEAST_CELL_WIDTH * canvas.per_point());
        let [_, finest] = decimal_steps(self.step / MOST_SUBDIVISION);
        let step = roomy.max(finest).min(self.step);
        let colours = palette(ui.visuals());
        let stroke = (1.0, colours.well.lerp_to_gamma(colours.line, 0.8));
        let towards_viewer = canvas.projection.towards_viewer();
        let far = DVec3::select(
            towards_viewer.cmpgt(DVec3::splat(-1e-9)),
            self.low,
            self.high,
        );
        for axis in 0..3 {
            for along in [(axis + 1) % 3, (axis + 2) % 3] {
                for value in self.marks(axis, step) {
                    let mut ends = [far; 2];
                    for (end, corner) in ends.iter_mut().zip([self.low, self.high]) {
                        end[axis] = value;
                        end[along] = corner[along];
                    }
                    canvas.paint_segment(ends, stroke);
                }
            }
        }
        let mut labels = Labels {
            ui,
            canvas,
            taken: Vec::new(),
        };
        (0..3).for_each(|axis| self.paint_scale(&mut labels, axis, step, unit));
        step
    }

    fn marks(&self, axis: usize, step: f64) -> Vec<f64> {
        let first = (self.low[axis] / step - 1e-6).ceil() as i64;
        let last = (self.high[axis] / step + 1e-6).floor() as i64;
        (first..=last).map(|it| it as f64 * step).collect()
    }

    /// On that one of the four edges along the axis that is lowest, or else furthest left.
    fn paint_scale(&self, labels: &mut Labels<'_>, axis: usize, step: f64, unit: &str) {
        let canvas = labels.canvas;
        let place = |mut corner: DVec3, value: f64| {
            corner[axis] = value;
            canvas.screen(corner)
        };
        let along = place(self.low, self.high[axis]) - canvas.screen(self.low);
        if along.length() < LEAST_SCALE_LENGTH {
            return;
        }
        let mut outwards = along.normalized().rot90();
        if outwards.y - 0.05 * outwards.x < 0.0 {
            outwards = -outwards;
        }
        let corners = (0..8).map(|bits: usize| {
            let side = |axis: usize| [self.low, self.high][bits >> axis & 1][axis];
            DVec3::from([0, 1, 2].map(side))
        });
        let reach = |corner: &DVec3| canvas.screen(*corner).to_vec2().dot(outwards);
        let edge = corners
            .max_by(|a, b| reach(a).total_cmp(&reach(b)))
            .unwrap_or(self.low);
        let ends = [self.low, self.high].map(|it| place(edge, it[axis]));
        let colours = palette(labels.ui.visuals());
        canvas.chart.painter.line_segment(ends, (1.0, colours.weak));

        let marks = self.marks(axis, step);
        let widths = marks.iter().map(|&it| label_width(&value_label(it, step)));
        let size = Vec2::new(widths.fold(0.0, f32::max), LABEL_HEIGHT);
        let parts = marks.len().saturating_sub(1).max(1);
        let spacing = (along / parts as f32).abs();
        let stride = ((size + Vec2::splat(5.0)) / spacing).min_elem().ceil() as usize;
        let depth = size.dot(outwards.abs());
        for &value in marks.iter().step_by(stride.clamp(1, parts)) {
            let at = place(edge, value);
            let tick = [at, at + 3.0 * outwards];
            canvas.chart.painter.line_segment(tick, (1.0, colours.weak));
            let centre = at + (4.0 + depth / 2.0) * outwards;
            labels.add(centre, value_label(value, step), colours.text);
        }
        let title = match unit {
            "" => AXIS_NAMES[axis].to_owned(),
            _ => format!("{}, {unit}", AXIS_NAMES[axis]),
        };
        let own_depth = Vec2::new(label_width(&title), LABEL_HEIGHT).dot(outwards.abs());
        let centre = ends[0].lerp(ends[1], 0.5) + (5.0 + depth + own_depth / 2.0) * outwards;
        labels.add(centre, title, axis_colours(labels.ui)[axis]);
    }
}

/// Paints each label unless it would lie on an earlier one.
struct Labels<'a> {
    ui: &'a Ui,
    canvas: &'a Canvas,
    taken: Vec<Rect>,
}

impl Labels<'_> {
    fn add(&mut self, centre: Pos2, text: String, colour: Color32) {
        let chart = &self.canvas.chart;
        let font = TextStyle::Small.resolve(self.ui.style());
        let galley = chart.painter.layout_no_wrap(text, font, colour);
        let area = Align2::CENTER_CENTER.anchor_size(centre, galley.size());
        let ink = area.shrink2(Vec2::new(-1.0, 1.5));
        if chart.frame.contains_rect(ink) && !self.taken.iter().any(|it| it.intersects(ink)) {
            self.taken.push(ink);
            chart.painter.galley(area.min, galley, colour);
        }
    }
}
