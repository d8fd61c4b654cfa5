//! The look of the graph's nodes and lines.

use eframe::egui::emath::TSTransform;
use eframe::egui::epaint::CubicBezierShape;
use eframe::egui::text::{LayoutJob, TextWrapping};
use eframe::egui::{
    Align2, Color32, FontId, Painter, Pos2, Rect, Shape, Stroke, StrokeKind, Vec2, vec2,
};

use super::graph::{Curve, Kind, Link, NOTES_ZOOM, Node, Origin};
use super::status::Status;
use crate::gui::kit::theme::{Palette, Tone};
use crate::gui::kit::{format, icons, theme};

/// How something stands out from the rest of the graph.
#[derive(Clone, Copy, PartialEq)]
pub enum Emphasis {
    Usual,
    /// Something else is being looked at.
    Faded,
    /// It is under the pointer, or touches what is.
    Pointed,
    Selected,
    /// It has the topic that is being tested.
    Lit,
}

pub struct Drawing<'a> {
    pub painter: Painter,
    pub view: TSTransform,
    pub colours: &'a Palette,
}

/// A line on the screen.
pub struct Path {
    pub points: Vec<Pos2>,
}

impl Path {
    pub fn middle(&self) -> Pos2 {
        let mut left: f32 = self.steps().map(|[a, b]| a.distance(b)).sum::<f32>() / 2.0;
        for [a, b] in self.steps() {
            let length = a.distance(b);
            if left < length {
                return a.lerp(b, left / length);
            }
            left -= length;
        }
        self.points.first().copied().unwrap_or_default()
    }

    pub fn distance_to(&self, point: Pos2) -> f32 {
        let distance = |[a, b]: [Pos2; 2]| {
            let share = (point - a).dot(b - a) / a.distance_sq(b).max(f32::EPSILON);
            point.distance(a.lerp(b, share.clamp(0.0, 1.0)))
        };
        self.steps().map(distance).fold(f32::INFINITY, f32::min)
    }

    fn steps(&self) -> impl Iterator<Item = [Pos2; 2]> {
        self.points.windows(2).map(|pair| [pair[0], pair[1]])
    }
}

impl Drawing<'_> {
    /// There is none if the curves are out of view.
    pub fn path(&self, curves: &[Curve]) -> Option<Path> {
        let hull = self.view * Rect::from_points(curves.as_flattened());
        if !self.painter.clip_rect().intersects(hull) {
            return None;
        }
        let mut points = vec![self.view * curves.first()?[0]];
        for curve in curves {
            let on_screen = curve.map(|point| self.view * point);
            // The flattening of a level curve is its two ends.
            if on_screen
                .iter()
                .all(|it| (it.y - on_screen[0].y).abs() < 0.5)
            {
                points.push(on_screen[3]);
                continue;
            }
            let shape = CubicBezierShape::from_points_stroke(
                on_screen,
                false,
                Color32::TRANSPARENT,
                Stroke::NONE,
            );
            points.extend((1..=14).map(|step| shape.sample(step as f32 / 14.0)));
        }
        Some(Path { points })
    }

    /// `has_handle` adds the dot from which a line is dragged.
    pub fn node(
        &self,
        node: &Node,
        rect: Rect,
        status: &Status,
        emphasis: Emphasis,
        has_handle: bool,
    ) {
        let place = self.view * rect;
        let zoom = self.view.scaling;
        let colours = self.colours;
        let is_hollow = node.origin() == Some(Origin::Missing);
        let fault = status.tone.map(|tone| {
            if tone == Tone::Error {
                colours.error
            } else {
                colours.warning
            }
        });
        let fill = match node.kind {
            _ if is_hollow => colours.well,
            _ if emphasis == Emphasis::Lit => colours.tint(colours.good),
            Kind::Agent { .. } | Kind::Component => colours.tint(colours.accent),
            Kind::Queue => colours.tint(colours.good),
            Kind::Topic { .. } => colours.control,
        };
        let radius = zoom
            * match node.kind {
                Kind::Agent { .. } | Kind::Component => 6.0,
                Kind::Queue => 0.0,
                Kind::Topic { .. } => 20.0,
            };
        let outline = match (emphasis, fault) {
            (Emphasis::Selected, _) => Stroke::new(2.0, colours.accent),
            (Emphasis::Lit, _) => Stroke::new(2.0, colours.good),
            (Emphasis::Pointed, _) => Stroke::new(1.5, colours.accent),
            (_, Some(colour)) => Stroke::new(1.0, colours.line.lerp_to_gamma(colour, 0.8)),
            (_, None) => Stroke::new(1.0, colours.line.lerp_to_gamma(colours.text, 0.15)),
        };
        if emphasis == Emphasis::Selected {
            self.painter.rect_filled(
                place.expand(4.0),
                radius + 4.0,
                colours.accent.gamma_multiply(0.22),
            );
        }
        if is_hollow {
            self.painter.rect_filled(place, radius, fill);
            self.painter
                .extend(Shape::dashed_line(&pill(place), outline, 4.0, 3.0));
        } else {
            self.painter
                .rect(place, radius, fill, outline, StrokeKind::Inside);
        }
        let (note, colour) = if emphasis == Emphasis::Lit && node.is_agent() {
            (format!("{} subscribed", icons::CHECK), colours.good)
        } else {
            (
                status.note_within(rect.width() - 14.0),
                fault.unwrap_or(colours.weak),
            )
        };
        self.words(node, place, note, colour);
        // The note is hidden at this size, and colour must not be the only sign.
        if zoom < NOTES_ZOOM
            && !is_hollow
            && let Some((tone, colour)) = status.tone.zip(fault)
        {
            self.badge(place.left_top(), tone.icon(), colour);
        }
        if has_handle {
            let size = if emphasis == Emphasis::Pointed {
                5.0
            } else {
                3.5
            };
            let ring = Stroke::new(
                1.2,
                if emphasis == Emphasis::Usual {
                    colours.weak
                } else {
                    colours.accent
                },
            );
            self.painter.circle(
                place.right_center(),
                size * zoom.min(1.2),
                colours.well,
                ring,
            );
        }
        if emphasis == Emphasis::Faded {
            self.painter.rect_filled(
                place.expand2(vec2(5.0 * zoom, 1.0)),
                radius,
                colours.well.gamma_multiply(0.6),
            );
        }
    }

    fn words(&self, node: &Node, place: Rect, note: String, note_colour: Color32) {
        let zoom = self.view.scaling;
        let label = node.label();
        let mut font = match node.kind {
            Kind::Agent { .. } | Kind::Component => theme::bold(13.0),
            Kind::Queue => FontId::proportional(13.0),
            Kind::Topic { .. } => FontId::monospace(12.5),
        };
        // When zoomed out, the note is hidden and the name grows to fill the width.
        if zoom < NOTES_ZOOM {
            let spare = (place.width() / zoom - 14.0) / (label.chars().count().max(1) as f32 * 7.6);
            font.size *= spare.clamp(1.0, (0.85 / zoom).min(1.8));
        }
        let has_note = !note.is_empty() && zoom >= NOTES_ZOOM;
        let lift = vec2(0.0, if has_note { 7.0 * zoom } else { 0.0 });
        let room = place.width() - 6.0 * zoom;
        self.centred(place.center() - lift, label, font, self.colours.text, room);
        if has_note {
            self.centred(
                place.center() + lift * 1.2,
                note,
                FontId::proportional(10.5),
                note_colour,
                room,
            );
        }
    }

    fn centred(&self, centre: Pos2, text: String, font: FontId, colour: Color32, width: f32) {
        let mut job = LayoutJob::simple_singleline(text, self.sized(font), colour);
        job.wrap = TextWrapping::truncate_at_width(width);
        let galley = self.painter.layout_job(job);
        self.painter
            .galley(centre - galley.size() / 2.0, galley, colour);
    }

    /// Halves of a point only, since each size fills the font atlas anew.
    fn sized(&self, font: FontId) -> FontId {
        let size = (font.size * self.view.scaling * 2.0).floor() / 2.0;
        FontId::new(size.max(3.0), font.family)
    }

    pub fn line(&self, path: &Path, link: Link, is_flowing: bool, emphasis: Emphasis) {
        let zoom = self.view.scaling;
        let colours = self.colours;
        let colour = match emphasis {
            _ if link == Link::Accidental => colours.warning,
            Emphasis::Lit => colours.good,
            Emphasis::Selected => colours.accent,
            _ if is_flowing => colours.accent,
            _ => colours.weak,
        };
        let colour = colour.gamma_multiply(if emphasis == Emphasis::Faded {
            0.35
        } else {
            0.9
        });
        let width = match emphasis {
            Emphasis::Usual | Emphasis::Faded => 1.4,
            _ => 2.2,
        };
        let stroke = Stroke::new((width * zoom).max(width * 0.7), colour);
        if emphasis == Emphasis::Selected {
            self.painter.line(
                path.points.clone(),
                Stroke::new(8.0, colours.accent.gamma_multiply(0.22)),
            );
        }
        match link {
            Link::Plain => {
                self.painter.line(path.points.clone(), stroke);
            }
            Link::Accidental => {
                self.painter
                    .extend(Shape::dashed_line(&path.points, stroke, 5.0, 4.0))
            }
            Link::CatchAll => self.painter.extend(Shape::dotted_line(
                &path.points,
                colour,
                5.0,
                stroke.width * 0.6,
            )),
        }
        if let [.., before, tip] = path.points[..] {
            let back = (before.x - tip.x).signum() * 7.0;
            let corners = [Vec2::ZERO, vec2(back, -3.5), vec2(back, 3.5)];
            let arrow = corners.map(|corner| tip + corner * zoom.max(0.6));
            self.painter
                .add(Shape::convex_polygon(arrow.into(), colour, Stroke::NONE));
        }
        if link == Link::Accidental {
            self.badge(path.middle(), icons::WARNING, colour);
        }
    }

    fn badge(&self, centre: Pos2, icon: &str, colour: Color32) {
        let size = (18.0 * self.view.scaling).round().clamp(9.0, 13.0);
        self.painter
            .circle_filled(centre, 0.6 * size, self.colours.well);
        self.painter.text(
            centre,
            Align2::CENTER_CENTER,
            icon,
            FontId::proportional(size),
            colour,
        );
    }

    pub fn rate(&self, path: &Path, rate: f64) {
        if self.view.scaling < NOTES_ZOOM {
            return;
        }
        let font = self.sized(FontId::proportional(10.5));
        let text = self
            .painter
            .layout_no_wrap(format::rate(rate), font, self.colours.text);
        let label = Align2::CENTER_BOTTOM.anchor_size(path.middle() - vec2(2.0, 5.0), text.size());
        self.painter
            .rect_filled(label, 3, self.colours.well.gamma_multiply(0.85));
        self.painter.galley(label.min, text, self.colours.text);
    }

    /// A sentence under `place`, kept inside the canvas.
    pub fn caption(&self, place: Rect, sentence: String, colour: Color32) {
        let canvas = self.painter.clip_rect().shrink(10.0);
        let text = self.painter.layout(
            sentence,
            FontId::proportional(12.5),
            self.colours.text,
            canvas.width().min(260.0),
        );
        let mut rect =
            Align2::CENTER_TOP.anchor_size(place.center_bottom() + vec2(0.0, 22.0), text.size());
        if rect.bottom() > canvas.bottom() {
            rect = Align2::CENTER_BOTTOM
                .anchor_size(place.center_top() - vec2(0.0, 22.0), text.size());
        }
        let shift =
            (canvas.left() - rect.left()).max(0.0) + (canvas.right() - rect.right()).min(0.0);
        let rect = rect.translate(vec2(shift, 0.0));
        self.painter.rect(
            rect.expand(6.0),
            6,
            self.colours.tint(colour),
            (1.0, colour),
            StrokeKind::Inside,
        );
        self.painter.galley(rect.min, text, self.colours.text);
    }
}

/// The outline of a box with round ends.
fn pill(rect: Rect) -> Vec<Pos2> {
    let radius = rect.height() / 2.0;
    let mut points = Vec::new();
    for (centre, side) in [
        (rect.right_center() - vec2(radius, 0.0), 1.0),
        (rect.left_center() + vec2(radius, 0.0), -1.0),
    ] {
        let angles = (0..=12).map(|step| (step as f32 / 12.0 - 0.5) * std::f32::consts::PI);
        points.extend(angles.map(|angle| centre + Vec2::angled(angle) * radius * side));
    }
    points.push(points[0]);
    points
}
