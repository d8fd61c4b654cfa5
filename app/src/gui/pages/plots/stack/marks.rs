//! The alarms, the notes and what controls have sent, on a time axis. Their names stand once, above the stack.

use std::collections::BTreeSet;

use eframe::egui::{
    Align2, Color32, Rangef, Rect, Sense, Shape, Stroke, TextStyle, Ui, pos2, vec2,
};
use mads_core::bag::Note;
use mads_core::store::SourceId;
use mads_core::text::excerpt;

use crate::gui::kit::theme::palette;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::controls::SendMark;
use crate::gui::pages::plots::chart::Chart;
use crate::gui::pages::plots::scene::TileInputs;
use crate::units;

pub const HEADING_HEIGHT: f32 = 15.0;

/// Marks that are nearer to each other than this, in points, are drawn as one.
const LEAST_WIDTH: f32 = 2.0;

/// A send that another follows this closely is only a tick, or a slider would hide the lines.
const CROWDED_WIDTH: f32 = 30.0;
const TICK_LENGTH: f32 = 7.0;

struct Mark<'a> {
    kind: Kind,
    /// On the screen.
    extent: Rangef,
    text: &'a str,
    /// It is drawn short, and has no name.
    is_tick: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Alarm,
    Note,
    Send,
}

/// It does not depend on what is in view, so the plot keeps its size while it scrolls.
pub fn needs_heading(tile: TileInputs<'_>) -> bool {
    tile.scene.is_simulated()
        || !tile.inputs.episodes.is_empty()
        || notes(tile).next().is_some()
        || sends(tile).next().is_some()
}

/// An alarm is a band from its raising to its clearing, and a note or a send is a line.
pub fn paint(ui: &Ui, chart: &Chart, tile: TileInputs<'_>) {
    for mark in in_view(chart, tile) {
        let colour = mark.kind.colour(ui);
        let area = Rect::from_x_y_ranges(mark.extent, chart.frame.y_range());
        if mark.kind == Kind::Alarm {
            chart
                .painter
                .rect_filled(area, 0, colour.gamma_multiply(0.16));
            chart
                .painter
                .rect_filled(area.with_max_y(area.top() + 4.0), 0, colour);
        } else {
            let length = if mark.is_tick {
                TICK_LENGTH
            } else {
                area.height()
            };
            let ends = [area.left_top(), area.left_top() + vec2(0.0, length)];
            let dots = Shape::dashed_line(&ends, Stroke::new(1.0, colour), 2.0, 2.0);
            chart.painter.extend(dots);
        }
    }
}

/// Above the frame. Where names crowd, the latest are shown, and a tooltip has each in full.
pub fn paint_heading(ui: &Ui, chart: &Chart, tile: TileInputs<'_>) {
    let font = TextStyle::Small.resolve(ui.style());
    let frame = chart.frame;
    if tile.scene.is_simulated() {
        let text = if units::is_date(tile.scene.edge) {
            "Simulated time, UTC"
        } else {
            "Epoch number"
        };
        let colour = palette(ui.visuals()).weak;
        ui.painter()
            .text(frame.right_top(), Align2::RIGHT_BOTTOM, text, font, colour);
        return;
    }
    let mut free_until = frame.right();
    for (index, mark) in in_view(chart, tile).into_iter().rev().enumerate() {
        if mark.extent.min > free_until || mark.is_tick {
            continue;
        }
        let colour = mark.kind.colour(ui);
        let chars = ((frame.width() / 8.0) as usize).min(40);
        let text = format!("{} {}", mark.kind.icon(), excerpt(mark.text, chars));
        let galley = ui.painter().layout_no_wrap(text, font.clone(), colour);
        let width = galley.size().x;
        let left = (mark.extent.min - 5.0).min(free_until - width);
        if left < ui.max_rect().left() {
            break;
        }
        free_until = left - 8.0;
        let corner = pos2(left, frame.top() - HEADING_HEIGHT);
        ui.painter().galley(corner, galley, colour);
        let area = Rect::from_min_size(corner, vec2(width, HEADING_HEIGHT));
        let label = ui.interact(area, ui.scope_id().with(("mark", index)), Sense::hover());
        let whole = excerpt(mark.text, 400);
        widgets::spoken_as(label, format!("{} on the plot: {whole}", mark.kind.name()))
            .on_hover_text(whole);
    }
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Alarm => "Alarm",
            Self::Note => "Note",
            Self::Send => "Send",
        }
    }

    fn icon(self) -> &'static str {
        match self {
            Self::Alarm => icons::BELL,
            Self::Note => icons::NOTE_PENCIL,
            Self::Send => icons::PAPER_PLANE_TILT,
        }
    }

    fn colour(self, ui: &Ui) -> Color32 {
        match self {
            Self::Alarm => palette(ui.visuals()).error,
            Self::Note => palette(ui.visuals()).warning,
            Self::Send => palette(ui.visuals()).accent,
        }
    }
}

/// Of all the sources that the stack draws.
fn notes<'a>(tile: TileInputs<'a>) -> impl Iterator<Item = (&'a SourceId, &'a Note)> {
    let traces = tile.stack.iter().flat_map(|it| &it.traces);
    let sources = BTreeSet::from_iter(traces.map(|it| it.lead_source()));
    sources.into_iter().flat_map(move |source| {
        let notes = tile.plotted.sources.all_notes_of(source);
        notes.map(move |note| (source, note))
    })
}

/// On the networks that the stack draws.
fn sends<'a>(tile: TileInputs<'a>) -> impl Iterator<Item = &'a SendMark> {
    let traces = tile.stack.iter().flat_map(|it| &it.traces);
    let sources = BTreeSet::from_iter(traces.map(|it| it.lead_source()));
    let marks = tile.inputs.controls.marks.iter();
    marks.filter(move |it| sources.contains(&it.source))
}

/// From the left.
fn in_view<'a>(chart: &Chart, tile: TileInputs<'a>) -> Vec<Mark<'a>> {
    let sources = tile.plotted.sources;
    let mut marks = Vec::new();
    if tile.scene.is_simulated() {
        return marks;
    }
    let visible = chart.frame.x_range();
    let mut add = |kind: Kind, times: [f64; 2], text: &'a str| {
        let [left, right] = times.map(|time| chart.screen_x(time));
        if right >= visible.min && left <= visible.max {
            let extent = Rangef::new(left.max(visible.min), right.max(left + LEAST_WIDTH));
            marks.push(Mark {
                kind,
                extent,
                text,
                is_tick: false,
            });
        }
    };
    if let Some(home) = sources.first() {
        let shift = tile.arrival_shift(&home.id);
        for episode in tile.inputs.episodes {
            let span = episode.arrivals(sources.now);
            add(
                Kind::Alarm,
                [span.start() + shift, span.end() + shift],
                &episode.alarm,
            );
        }
    }
    for (source, note) in notes(tile) {
        add(
            Kind::Note,
            [note.time + tile.arrival_shift(source); 2],
            &note.text,
        );
    }
    for send in sends(tile) {
        add(
            Kind::Send,
            [send.time + tile.arrival_shift(&send.source); 2],
            &send.text,
        );
    }
    marks.sort_by(|a, b| a.extent.min.total_cmp(&b.extent.min));
    marks.dedup_by(|next, kept| {
        let is_merged = next.kind == kept.kind
            && (next.extent.max - kept.extent.max).abs() < LEAST_WIDTH
            && next.extent.min - kept.extent.min < LEAST_WIDTH;
        // What was sent last is what holds.
        if is_merged && next.kind == Kind::Send {
            kept.text = next.text;
        }
        is_merged
    });
    let mut next_send = f32::INFINITY;
    for mark in marks.iter_mut().rev().filter(|it| it.kind == Kind::Send) {
        mark.is_tick = next_send - mark.extent.min < CROWDED_WIDTH;
        next_send = mark.extent.min;
    }
    marks
}
