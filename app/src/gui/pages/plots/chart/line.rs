//! Draws a series.
//!
//! egui joins the segments of a line with mitres, and at a sharp turn a mitre reaches far past its
//! point: a spike that is not in the data. So the line is cut at each sharp turn.

use eframe::egui::{Color32, Painter, Pos2, Rangef, Shape};

use super::Chart;
use super::strokes::{Strokes, WIDTH};
use crate::gui::model::intent::Medium;
use crate::gui::pages::plots::axes::{Axis, is_drawable};

/// A piece with no more points than this has no joins worth making.
const SHORT_PIECE: usize = 6;

/// Points that are this far apart, in points of the screen, are marked.
const SPARSE: f32 = 16.0;

/// The lengths of each style's dashes, and of the gap between them.
const DASHES: [&[f32]; 6] = [&[], &[6.0], &[1.5], &[9.0, 1.5], &[14.0], &[7.0, 1.5, 1.5]];
const DASH_GAP: f32 = 3.0;

/// How a line is drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pen {
    pub colour: Color32,
    /// 0 is a solid line, and the others have dashes.
    pub style: usize,
}

impl Pen {
    pub fn solid(colour: Color32) -> Self {
        Self { colour, style: 0 }
    }

    /// A short piece of line, for a legend.
    pub fn paint_sample(self, painter: &Painter, ends: [Pos2; 2], width: f32) {
        if self.dashes().is_empty() {
            painter.line_segment(ends, (width, self.colour));
        } else {
            painter.extend(self.dashed(&ends, width));
        }
    }

    fn dashes(self) -> &'static [f32] {
        DASHES[self.style % DASHES.len()]
    }

    fn dashed(self, path: &[Pos2], width: f32) -> Vec<Shape> {
        let gaps = vec![DASH_GAP; self.dashes().len()];
        Shape::dashed_line_with_offset(path, (width, self.colour), self.dashes(), &gaps, 0.0)
    }
}

impl Chart {
    /// A value that cannot be drawn breaks the line.
    pub fn paint_line(
        &self,
        axis: &Axis,
        points: &[[f64; 2]],
        pen: Pen,
        may_mark: bool,
        medium: Medium,
    ) {
        let colour = pen.colour;
        let is_sparse = may_mark && points.len() as f32 * SPARSE < self.frame.width();
        // Where the line fills every column of pixels, dashes would only cost time.
        let is_dashed =
            !pen.dashes().is_empty() && (points.len() as f32) < 1.5 * self.frame.width();
        let mut strokes = Strokes::new(colour, self.painter.pixels_per_point());
        for path in points.split(|point| !point.iter().all(|&value| is_drawable(value))) {
            let mut path = Vec::from_iter(path.iter().map(|&point| self.screen(axis, point)));
            // A segment between two equal points would have no direction.
            path.dedup_by(|next, kept| next.distance_sq(*kept) < 0.01);
            if is_sparse || path.len() == 1 {
                let inside = path.iter().filter(|point| {
                    path.len() == 1 || self.frame.x_range().shrink(0.5).contains(point.x)
                });
                self.painter
                    .extend(inside.map(|&point| Shape::circle_filled(point, 2.2, colour)));
            }
            if is_dashed {
                for part in visible_parts(&path, self.frame.y_range()) {
                    self.painter.extend(pen.dashed(&part, WIDTH + 0.3));
                }
            } else if medium == Medium::Vector {
                self.painter.add(Shape::line(path, (WIDTH, colour)));
            } else {
                self.paint_solid(&path, colour, &mut strokes);
            }
        }
        self.painter.add(strokes.finish());
    }

    fn paint_solid(&self, path: &[Pos2], colour: Color32, strokes: &mut Strokes) {
        for piece in gentle_pieces(path) {
            if piece.len() > SHORT_PIECE {
                self.painter
                    .add(Shape::line(piece.to_vec(), (WIDTH, colour)));
            } else {
                for ends in piece.windows(2) {
                    strokes.add(ends[0], ends[1]);
                }
            }
        }
    }
}

/// A line that goes far above or below the frame would have millions of dashes there.
fn visible_parts(path: &[Pos2], heights: Rangef) -> Vec<Vec<Pos2>> {
    let mut parts: Vec<Vec<Pos2>> = Vec::new();
    for ends in path.windows(2) {
        let [from, to] = [ends[0], ends[1]];
        if from.y.max(to.y) < heights.min || from.y.min(to.y) > heights.max {
            continue;
        }
        let [first, second] = [from, to].map(|end| {
            if heights.contains(end.y) {
                end
            } else {
                from.lerp(to, (heights.clamp(end.y) - from.y) / (to.y - from.y))
            }
        });
        match parts.last_mut() {
            Some(part) if part.last() == Some(&first) => part.push(second),
            _ => parts.push(vec![first, second]),
        }
    }
    parts
}

/// Pieces of the line that share their ends, and turn by less than a right angle.
fn gentle_pieces(line: &[Pos2]) -> impl Iterator<Item = &[Pos2]> {
    let is_sharp = |at: usize| (line[at] - line[at - 1]).dot(line[at + 1] - line[at]) <= 0.0;
    let ends = (1..line.len()).filter(move |&at| at + 1 == line.len() || is_sharp(at));
    let mut start: usize = 0;
    ends.map(move |end| &line[std::mem::replace(&mut start, end)..=end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_cut_at_its_peaks_only() {
        let line = [(0.0, 0.0), (1.0, 5.0), (2.0, 9.0), (3.0, 0.0)].map(Pos2::from);
        assert_eq!(
            gentle_pieces(&line).collect::<Vec<_>>(),
            [&line[..3], &line[2..]]
        );
    }

    #[test]
    fn only_what_is_in_view_of_a_line_gets_dashes() {
        let line = [(0.0, 5.0), (2.0, 5.0), (4.0, 15.0), (6.0, 15.0), (6.0, 5.0)].map(Pos2::from);
        let parts = [
            vec![(0.0, 5.0), (2.0, 5.0), (3.0, 10.0)],
            vec![(6.0, 10.0), (6.0, 5.0)],
        ];
        assert_eq!(
            visible_parts(&line, Rangef::new(0.0, 10.0)),
            parts.map(|it| Vec::from_iter(it.into_iter().map(Pos2::from)))
        );
    }
}
