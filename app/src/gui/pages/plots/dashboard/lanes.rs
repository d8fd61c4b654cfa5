//! Each line's states, as a lane of labelled bands.

use eframe::egui::{Align2, Color32, Rangef, Rect, TextStyle, Ui, pos2};
use mads_core::series::Band;
use mads_core::text::{self, excerpt};

use super::chart::Chart;
use super::scene::PlotLine;
use crate::gui::kit::theme::palette;

/// Of a lane that is beside numbers.
pub const THIN_HEIGHT: f32 = 20.0;

/// In points. A briefer state is a mark, or a part of a mixed band.
pub const LEAST_WIDTH: f32 = 3.0;

const LEAST_LABELLED_WIDTH: f32 = 14.0;

/// A mark is labelled if the next is this far away.
const ROOM_FOR_A_TAG: f32 = 60.0;

pub fn paint(ui: &Ui, chart: &Chart, lines: &[PlotLine<'_>], are_thin: bool) {
    let lines = Vec::from_iter(lines.iter().filter(|it| !it.lane.is_empty()));
    let height = if are_thin {
        THIN_HEIGHT
    } else {
        (chart.frame.height() - 4.0) / lines.len() as f32
    };
    for (row, line) in lines.into_iter().enumerate() {
        let top = chart.frame.top() + 3.0 + row as f32 * height;
        let rows = Rangef::new(top, top + height - 2.0);
        for band in &line.lane.bands {
            paint_band(ui, chart, line, band, rows);
        }
        paint_marks(ui, chart, line, rows);
        chart.speak(ui, ("lane", row), spoken(line));
    }
}

/// States that take turns too fast to be told apart lie above each other.
fn paint_band(ui: &Ui, chart: &Chart, line: &PlotLine<'_>, band: &Band, rows: Rangef) {
    let [left, right] = [band.from, band.to].map(|time| {
        chart
            .frame
            .x_range()
            .clamp(chart.screen_x(time + line.shift))
    });
    let area = Rect::from_x_y_ranges(left..=right.max(left + 1.0), rows);
    let height = rows.span() / band.texts.len() as f32;
    for (index, text) in band.texts.iter().enumerate() {
        let top = rows.min + index as f32 * height;
        let stripe = area.with_min_y(top).with_max_y(top + height);
        let colour = colour_of(ui, line, text);
        chart
            .painter
            .rect_filled(stripe, 0, colour.gamma_multiply(0.28));
        chart.painter.vline(left, stripe.y_range(), (1.0, colour));
    }
    if area.width() > LEAST_LABELLED_WIDTH {
        chart.painter.with_clip_rect(area).text(
            pos2(left + 5.0, area.center().y),
            Align2::LEFT_CENTER,
            label(band),
            TextStyle::Small.resolve(ui.style()),
            palette(ui.visuals()).text,
        );
    }
}

fn paint_marks(ui: &Ui, chart: &Chart, line: &PlotLine<'_>, rows: Rangef) {
    let place = |time: f64| chart.screen_x(time + line.shift);
    let marks = &line.lane.marks;
    for (index, (time, text)) in marks.iter().enumerate() {
        let x = place(*time);
        let colour = colour_of(ui, line, text);
        chart.painter.vline(x, rows, (LEAST_WIDTH, colour));
        if marks
            .get(index + 1)
            .is_none_or(|next| place(next.0) - x > ROOM_FOR_A_TAG)
        {
            let at = pos2(x + LEAST_WIDTH, rows.min);
            chart.tag(ui, at, Align2::LEFT_TOP, excerpt(text, 12), colour);
        }
    }
}

/// Neighbours in the palette differ most, so states are coloured in their order of coming.
fn colour_of(ui: &Ui, line: &PlotLine<'_>, text: &str) -> Color32 {
    let colours = palette(ui.visuals());
    let number = line.data.and_then(|it| it.states().number_of(text));
    number.map_or(colours.weak, |number| colours.series_colour(number))
}

fn label(band: &Band) -> String {
    match &band.texts[..] {
        [only] => excerpt(only, 60),
        several => {
            let texts = Vec::from_iter(several.iter().map(|it| excerpt(it, 20)));
            format!("{} by turns", texts.join(", "))
        }
    }
}

fn spoken(line: &PlotLine<'_>) -> String {
    let bands = line.lane.bands.iter().map(label);
    let marks = line.lane.marks.iter();
    let parts = bands.chain(marks.map(|(_, it)| format!("briefly {}", excerpt(it, 20))));
    format!("States of {}: {}", line.name, text::list(parts, 8))
}
