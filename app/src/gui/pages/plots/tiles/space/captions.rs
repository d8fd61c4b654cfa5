//! The words in the corners of a 3D plot.

use eframe::egui::{Align2, Ui, vec2};
use mads_core::text::counted;

use super::body::Body;
use crate::gui::kit::format;
use crate::gui::kit::theme::palette;
use crate::gui::pages::plots::axes::value_label;
use crate::gui::pages::plots::chart::{Chart, paint_tag};
use crate::gui::pages::plots::scene::TileInputs;
use crate::gui::pages::plots::short_name::shortened;

pub const NEEDS_COORDINATES: &str =
    "A point needs exactly three numbers of one message, with the same scale: x, y and z.";

/// They take no more than the upper third, but screen readers get all.
pub fn paint_readings(ui: &Ui, chart: &Chart, tile: TileInputs<'_>, bodies: &[Body<'_>]) {
    let inside = chart.frame.shrink(2.0);
    let warning = palette(ui.visuals()).warning;
    let mut at = inside.left_top();
    let mut paint = |text: String, colour| {
        if at.y < inside.top() + inside.height() / 3.0 {
            at.y = paint_tag(ui, inside, at, Align2::LEFT_TOP, text, colour).bottom();
        }
    };
    if tile.plot.traces.iter().any(|it| it.pose.is_none()) {
        paint(NEEDS_COORDINATES.to_owned(), warning);
    }
    for (number, body) in bodies.iter().enumerate() {
        let (reading, is_flawed) = body.reading();
        let name = &body.line.name;
        chart.speak(ui, ("pose", number), format!("{name}: {reading}"));
        let text = match bodies {
            [_] => format::capitalised(&reading),
            _ => format!("{}: {reading}", shortened(name, 24)),
        };
        let own = body.line.pen.colour;
        paint(text, if is_flawed { warning } else { own });
    }
}

pub fn paint_caption(
    ui: &Ui,
    chart: &Chart,
    tile: TileInputs<'_>,
    bodies: &[Body<'_>],
    cell: f64,
    unit: &str,
) {
    let length = |value: f64, step: f64| format!("{} {unit}", value_label(value, step));
    let mut caption = format!("Grid of {}", length(cell, cell).trim_end());
    let trails = || bodies.iter().filter_map(|it| it.trails.first());
    if let Some(tolerance) = trails().filter_map(|it| it.tolerance).reduce(f64::max) {
        let tolerance = length(tolerance, tolerance / 10.0);
        caption += &format!(", thinned to within {}", tolerance.trim_end());
    }
    caption += tile.remark();
    let count: usize = trails().map(|it| it.positions).sum();
    let spoken = format!("3D view of {}. {caption}", counted(count, "position"));
    chart.response.clone().accessible_name(spoken);
    let corner = chart.frame.right_bottom() - vec2(2.0, 2.0);
    chart.tag(
        ui,
        corner,
        Align2::RIGHT_BOTTOM,
        caption,
        palette(ui.visuals()).weak,
    );
}
