//! Draws a series.
//!
//! egui joins the segments of a line with mitres, and at a sharp turn a mitre reaches far past its
//! point: a spike that is not in the data. So the line is cut at each sharp turn.

use eframe::egui::{Color32, Pos2, Shape, Ui};
use egui_plot::{PlotPoint, PlotTransform};

use super::axes::is_drawable;

const WIDTH: f32 = 1.3;

pub fn paint(ui: &Ui, transform: &PlotTransform, points: &[[f64; 2]], colour: Color32) {
    let painter = ui.painter().with_clip_rect(transform.frame().shrink(1.0));
    for run in points.split(|&[_, value]| !is_drawable(value)) {
        let run: Vec<Pos2> = run
            .iter()
            .map(|&[x, y]| transform.position_from_point(&PlotPoint::new(x, y)))
            .collect();
        match run.as_slice() {
            [] => {}
            [point] => drop(painter.circle_filled(*point, 2.0, colour)),
            _ => painter.extend(
                gentle_pieces(&run).map(|piece| Shape::line(piece.to_vec(), (WIDTH, colour))),
            ),
        }
    }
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
}
