//! Small texts over a chart's data.

use eframe::egui::text::LayoutJob;
use eframe::egui::{Align2, Color32, Pos2, Rect, Sense, Shape, Stroke, TextStyle, Ui, pos2, vec2};

use super::Chart;
use crate::gui::kit::theme::palette;
use crate::gui::kit::{format, widgets};

/// Small text on a ground that hides what is under it. It is moved, and wraps, to stay `inside`.
/// Returns where it is.
pub fn paint_tag(
    ui: &Ui,
    inside: Rect,
    at: Pos2,
    anchor: Align2,
    text: String,
    colour: Color32,
) -> Rect {
    let painter = ui.painter_at(inside);
    let padding = vec2(4.0, 1.5);
    let font = TextStyle::Small.resolve(ui.style());
    let mut job = LayoutJob::simple(text, font, colour, inside.width() - 2.0 * padding.x);
    job.wrap.max_rows = 2;
    let galley = painter.layout_job(job);
    let size = galley.size() + 2.0 * padding;
    let wanted = anchor.anchor_size(at, size).min;
    let corner = wanted.min(inside.max - size).max(inside.min);
    let ground = palette(ui.visuals()).well.gamma_multiply(0.88);
    let area = Rect::from_min_size(corner, size);
    painter.rect_filled(area, 3, ground);
    painter.galley(corner + padding, galley, colour);
    area
}

impl Chart {
    pub fn tag(&self, ui: &Ui, at: Pos2, anchor: Align2, text: impl ToString, colour: Color32) {
        paint_tag(
            ui,
            self.frame.shrink(2.0),
            at,
            anchor,
            text.to_string(),
            colour,
        );
    }

    /// What the pointer is at. `number` tells several apart.
    pub fn pointer_tag(&self, ui: &Ui, number: usize, at: Pos2, text: &str) {
        self.tag(
            ui,
            at + [6.0, -6.0].into(),
            Align2::LEFT_BOTTOM,
            text,
            palette(ui.visuals()).text,
        );
        self.speak(ui, ("pointer", number), format!("At the pointer: {text}"));
    }

    /// Gives screen readers what is only painted.
    pub fn speak(&self, ui: &Ui, id: (&str, usize), words: String) {
        let corner = Rect::from_min_size(self.frame.min, [1.0; 2].into());
        widgets::spoken_as(
            ui.interact(corner, ui.scope_id().with(id), Sense::hover()),
            words,
        );
    }

    /// A remark in the top right corner, which screen readers get too. A small chart leaves out
    /// what follows a ` · `.
    pub fn caption(&self, ui: &Ui, text: &str) {
        let fits = 6.2 * text.chars().count() as f32 <= self.frame.width();
        let shown = match text.split_once(" · ") {
            Some((gist, _)) if !fits => gist,
            _ => text,
        };
        let colour = palette(ui.visuals()).weak;
        self.tag(ui, self.frame.right_top(), Align2::RIGHT_TOP, shown, colour);
        self.response.clone().accessible_name(text);
    }

    pub fn paint_thresholds(&self, ui: &Ui, thresholds: &[f64]) {
        let colour = palette(ui.visuals()).error;
        for &value in thresholds {
            let y = self.screen_y(&self.y, value);
            if self.frame.y_range().contains(y) {
                let ends = [pos2(self.frame.left(), y), pos2(self.frame.right(), y)];
                self.painter.extend(Shape::dashed_line(
                    &ends,
                    Stroke::new(1.0, colour),
                    6.0,
                    4.0,
                ));
                self.tag(ui, ends[0], Align2::LEFT_BOTTOM, value, colour);
            }
        }
    }

    /// Marks the point that is nearest to the pointer, with its values.
    pub fn tag_nearest<'a>(&self, ui: &Ui, points: impl Iterator<Item = &'a [f64; 2]>) {
        if let Some((point, ())) = self.nearest_to_pointer(points.map(|it| (*it, ()))) {
            let values = point.map(format::reading).join(", ");
            self.mark_pointed(ui, self.screen(&self.y, point), &values);
        }
    }

    /// Each point comes with what the caller wants to know of it.
    pub fn nearest_to_pointer<T>(
        &self,
        points: impl Iterator<Item = ([f64; 2], T)>,
    ) -> Option<([f64; 2], T)> {
        let pointer = self.response.hover_pos()?;
        let places = points.map(|it| (self.screen(&self.y, it.0), it));
        let in_view = places.filter(|(at, _)| self.frame.contains(*at));
        let distances = in_view.map(|(at, it)| (at.distance_sq(pointer), it));
        Some(distances.min_by(|a, b| a.0.total_cmp(&b.0))?.1)
    }

    pub fn mark_pointed(&self, ui: &Ui, at: Pos2, text: &str) {
        let colour = palette(ui.visuals()).text;
        self.painter.circle_stroke(at, 4.0, (1.0, colour));
        self.pointer_tag(ui, 0, at, text);
    }
}
