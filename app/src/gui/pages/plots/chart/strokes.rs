//! The short strokes of a noisy line, as one mesh. There are thousands, and a shape for each would
//! take most of a frame.

use eframe::egui::epaint::Vertex;
use eframe::egui::{Color32, Mesh, Pos2, Rect, pos2};

pub const WIDTH: f32 = 1.3;

/// A stroke that goes no more pixels than this to the right, and further up or down, is upright.
const UPRIGHT_PIXELS: f32 = 2.0;

pub struct Strokes {
    mesh: Mesh,
    colour: Color32,
    /// The size of one pixel, in points.
    pixel: f32,
    /// The column of pixels that upright strokes are filling, and from where to where.
    bar: Option<(i32, [f32; 2])>,
    was_vertical: bool,
}

impl Strokes {
    pub fn new(colour: Color32, pixels_per_point: f32) -> Self {
        Self {
            mesh: Mesh::default(),
            colour,
            pixel: 1.0 / pixels_per_point,
            bar: None,
            was_vertical: false,
        }
    }

    pub fn add(&mut self, from: Pos2, to: Pos2) {
        let [left, right] = [from.x, to.x].map(|x| x / self.pixel);
        // The step from one column of a band to the next needs no strip of its own.
        let is_in_band = std::mem::replace(&mut self.was_vertical, left == right);
        let is_flat = (to.y - from.y).abs() < UPRIGHT_PIXELS * self.pixel && !is_in_band;
        if !(0.0..=UPRIGHT_PIXELS).contains(&(right - left)) || is_flat {
            return self.add_slanted(from, to);
        }
        let mut y = from.y;
        let last = right as i32;
        for column in left as i32..=last {
            let share: f32 = if column == last {
                1.0
            } else {
                ((column + 1) as f32 - left) / (right - left)
            };
            let next = from.y + share * (to.y - from.y);
            self.fill(column, y.min(next), y.max(next));
            y = next;
        }
    }

    pub fn finish(mut self) -> Mesh {
        self.end_bar();
        self.mesh
    }

    fn fill(&mut self, column: i32, top: f32, bottom: f32) {
        match &mut self.bar {
            // Only a stroke that touches the bar extends it. Any other comes after a gap.
            Some((open, ends)) if *open == column && top <= ends[1] && bottom >= ends[0] => {
                *ends = [ends[0].min(top), ends[1].max(bottom)]
            }
            _ => {
                self.end_bar();
                self.bar = Some((column, [top, bottom]));
            }
        }
    }

    fn end_bar(&mut self) {
        if let Some((column, [top, bottom])) = self.bar.take() {
            let left: f32 = column as f32 * self.pixel;
            let width: f32 = self.pixel.max(1.0);
            let bar = Rect::from_min_max(pos2(left, top - 0.5), pos2(left + width, bottom + 0.5));
            self.mesh.add_colored_rect(bar, self.colour);
        }
    }

    /// A strip that fades out over one pixel on either side.
    fn add_slanted(&mut self, from: Pos2, to: Pos2) {
        let along = (to - from).normalized();
        let first = self.mesh.vertices.len() as u32;
        let [inner, outer] = [(WIDTH - self.pixel).max(0.0), WIDTH + self.pixel]
            .map(|width| along.rot90() * width / 2.0);
        let solid = self.colour;
        let clear = Color32::TRANSPARENT;
        // Reaching a little past its ends, even the shortest covers a pixel.
        for end in [from - along * 0.25, to + along * 0.25] {
            let across = [
                (end - outer, clear),
                (end - inner, solid),
                (end + inner, solid),
                (end + outer, clear),
            ];
            self.mesh
                .vertices
                .extend(across.map(|(position, colour)| Vertex::untextured(position, colour)));
        }
        self.mesh.indices.extend(
            [0, 1, 4, 1, 4, 5, 1, 2, 5, 2, 5, 6, 2, 3, 6, 3, 6, 7].map(|index| first + index),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spike_is_a_whole_pixel_wide_and_reaches_its_peak_and_no_further() {
        let mut strokes = Strokes::new(Color32::RED, 1.0);
        strokes.add(pos2(10.2, 90.0), pos2(10.3, 20.0));
        strokes.add(pos2(10.3, 20.0), pos2(10.4, 90.0));
        let mesh = strokes.finish();
        assert_eq!(
            (mesh.vertices.len(), mesh.calc_bounds()),
            (4, Rect::from_min_max(pos2(10.0, 19.5), pos2(11.0, 90.5)))
        );
    }
}
