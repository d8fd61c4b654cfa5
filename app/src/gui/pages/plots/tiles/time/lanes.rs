//! Each line's states, as a lane of labelled bands.

use eframe::egui::text::{LayoutJob, TextWrapping};
use eframe::egui::{Align2, Rangef, Rect, TextStyle, Ui, pos2};
use mads_core::series::Band;
use mads_core::text::{self, excerpt};

use crate::gui::kit::theme::palette;
use crate::gui::pages::plots::chart::Chart;
use crate::gui::pages::plots::scene::{LEAST_STATE_WIDTH, PlotLine};

/// Of a lane that is beside numbers.
pub const THIN_HEIGHT: f32 = 20.0;

/// A label is cut short only in a band that is this wide, where it can still be recognised.
const WIDE_BAND: f32 = 90.0;

const PADDING: f32 = 4.0;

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
        let colour = line.state_colour(ui, text);
        chart
            .painter
            .rect_filled(stripe, 0, colour.gamma_multiply(0.28));
        chart.painter.vline(left, stripe.y_range(), (1.0, colour));
    }
    if area.width() > 3.0 * PADDING {
        paint_label(ui, chart, band, area);
    }
}

/// A band with no room for its label goes by its colour, which the legend explains.
fn paint_label(ui: &Ui, chart: &Chart, band: &Band, area: Rect) {
    let colour = palette(ui.visuals()).text;
    let font = TextStyle::Small.resolve(ui.style());
    let mut galley = chart
        .painter
        .layout_no_wrap(label(band), font.clone(), colour);
    let room = area.width() - 1.5 * PADDING;
    if galley.size().x > room {
        if area.width() < WIDE_BAND {
            return;
        }
        let mut job = LayoutJob::simple_singleline(label(band), font, colour);
        job.wrap = TextWrapping::truncate_at_width(room);
        galley = chart.painter.layout_job(job);
    }
    let corner = pos2(
        area.left() + PADDING,
        area.center().y - galley.size().y / 2.0,
    );
    chart.painter.galley(corner, galley, colour);
}

fn paint_marks(ui: &Ui, chart: &Chart, line: &PlotLine<'_>, rows: Rangef) {
    let place = |time: f64| chart.screen_x(time + line.shift);
    let marks = &line.lane.marks;
    for (index, (time, text)) in marks.iter().enumerate() {
        let x = place(*time);
        let colour = line.state_colour(ui, text);
        chart.painter.vline(x, rows, (LEAST_STATE_WIDTH, colour));
        if marks
            .get(index + 1)
            .is_none_or(|next| place(next.0) - x > ROOM_FOR_A_TAG)
        {
            let at = pos2(x + LEAST_STATE_WIDTH, rows.min);
            chart.tag(ui, at, Align2::LEFT_TOP, excerpt(text, 12), colour);
        }
    }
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
