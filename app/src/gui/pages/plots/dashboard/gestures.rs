//! Panning, zooming and placing cursors on a time plot.

use eframe::egui::{CursorIcon, Key, PointerButton, Pos2, Rect, StrokeKind, Ui};

use super::axes::Axis;
use super::chart::Chart;
use super::{Pointed, Shared, Tile, snap};
use crate::gui::kit::theme::palette;
use crate::gui::model::intent::{Intent, PaneCommand};
use crate::gui::model::layout::{Change, Snap, TimeView, Timeline, View};

pub const HELP: &str = "Wheel: zoom the time. Ctrl+wheel: zoom the values.
Drag: look back. Right-drag or Shift+drag: zoom to a box.
Double-click: follow again or show all, and fit the values.
Right-click: formulas, alarms, notes and searches.
Click a name to change its line, or drag it to another plot.
Click a colour to hide its line; with Alt, to hide the others.
Drag the space between two plots to resize them.
+ and −: zoom the time. Shift+arrows: pan. Space: freeze.
Alt+arrows: move cursor A; with Shift too, cursor B.";

/// How near, in points, the pointer must be to take a cursor, or a box to end at the present.
const REACH: f32 = 8.0;

/// The points of scrolling that zoom by a factor of e.
pub const SCROLL_PER_ZOOM: f32 = 250.0;

#[derive(Clone, Copy)]
pub enum Drag {
    Pan,
    Cursor(usize),
    /// Moves the source of the trace with that index against the others.
    Shift(usize),
    /// A zoom box. Its first corner is in data values, so that it moves with the data.
    Box([f64; 2]),
}

pub fn follow(
    ui: &Ui,
    chart: &Chart,
    tile: Tile<'_>,
    right: Option<&Axis>,
    shared: &mut Shared,
    intents: &mut Vec<Intent>,
) {
    let (response, timeline) = (&chart.response, &tile.scene.timeline);
    let (mut time, mut range) = (tile.plotted.layout.time.clone(), tile.plot.range);
    let Some(pointer) = response.interact_pointer_pos().or(response.hover_pos()) else {
        return;
    };
    let cursor_near = |position: Pos2| {
        let places = time
            .cursors_on(timeline)?
            .map(|at| chart.frame.x_range().clamp(chart.screen_x(at)));
        // Where both are at one time, B comes away and A stays.
        let is_one = time.cursors_on(timeline).is_some_and(|[a, b]| a == b);
        let mut near = (0..2).filter(|&index| (places[index] - position.x).abs() <= REACH);
        if is_one {
            near.next_back()
        } else {
            near.next()
        }
    };
    if cursor_near(pointer).is_some() {
        ui.ctx().set_cursor_icon(CursorIcon::ResizeHorizontal);
    }
    let sample_near =
        |position: Pos2| snap::sample(chart, tile, right, chart.frame.clamp(position));
    if response.drag_started() {
        let (origin, modifiers) = ui.input(|input| {
            (
                input.pointer.press_origin().unwrap_or(pointer),
                input.modifiers,
            )
        });
        shared.drag = Some(match cursor_near(origin) {
            _ if modifiers.shift || response.dragged_by(PointerButton::Secondary) => {
                Drag::Box(chart.values_at(origin))
            }
            _ if modifiers.command && *timeline == Timeline::Overlay => Drag::Shift(
                sample_near(origin).map_or(tile.plot.traces.len() - 1, |(index, _)| {
                    tile.scene.lines[index].trace
                }),
            ),
            Some(index) => Drag::Cursor(index),
            None => Drag::Pan,
        });
    }
    let ([at, level], sample) = (
        chart.values_at(chart.frame.clamp(pointer)),
        sample_near(pointer),
    );
    let (line, grain) = (
        &tile.scene.lines[sample.map_or(0, |(index, _)| index)],
        tile.scene.seconds() / f64::from(chart.frame.width()),
    );
    let trace = &tile.plot.traces[line.trace];
    let on_sample = sample
        .map(|(_, time)| time)
        .filter(|time| (time - at).abs() <= grain * f64::from(REACH))
        .unwrap_or(at);
    if response.secondary_clicked() {
        let level = right
            .filter(|_| trace.style.is_on_right_axis)
            .map_or(level, |axis| axis.value(chart.y.share(level)));
        let step =
            (chart.y.value(1.0) - chart.y.value(0.0)).min(level.abs().max(1e-30) * 10.0) / 20.0;
        let level = super::axes::rounded(level, step).filter(|_| tile.plot.view == View::Time);
        shared.pointed = Some(Pointed {
            line: sample.map_or(0, |(index, _)| index),
            time: on_sample,
            level,
        });
    }
    match shared
        .drag
        .filter(|_| response.dragged() || response.drag_stopped())
    {
        Some(Drag::Pan) => pan(chart, tile, &mut time, &mut range),
        Some(Drag::Cursor(index)) => {
            let snapped = match time.snap {
                Snap::Anywhere => None,
                Snap::Samples => sample.map(|(_, time)| time),
                Snap::Edges => snap::edge(line, &trace.calibration, at, grain),
            };
            if let Some((_, cursors)) = &mut time.cursors {
                cursors[index] = snapped.unwrap_or(at);
            }
        }
        Some(Drag::Shift(index)) => {
            time.freeze(timeline, *tile.scene.span.end());
            if let Some(trace) = tile.plot.traces.get(index) {
                *time.origins.entry(trace.lead_source().clone()).or_default() -=
                    f64::from(response.drag_delta().x) * grain;
            }
        }
        Some(Drag::Box(corner)) => {
            let area =
                Rect::from_two_pos(chart.screen(&chart.y, corner), pointer).intersect(chart.frame);
            let accent = palette(ui.visuals()).accent;
            chart.painter.rect(
                area,
                0,
                accent.gamma_multiply(0.12),
                (1.0, accent),
                StrokeKind::Inside,
            );
            if response.drag_stopped() {
                zoom_to(area, chart, tile, &mut time, &mut range);
            }
        }
        None if response.double_clicked() => {
            time.follow();
            range = None;
            if matches!(timeline, Timeline::Recording(_) | Timeline::Overlay) {
                show_whole(timeline, &mut time);
            }
        }
        None => {
            shared.next_hover = Some((timeline.clone(), on_sample));
            if ui.input(|input| input.key_pressed(Key::Escape)) {
                time.cursors = None;
            }
            zoom(ui, pointer, chart, tile, &mut time, &mut range);
        }
    }
    if time != tile.plotted.layout.time {
        intents.push(Change::Time(time).into());
    }
    // Zooming stops where the axis would have no room left.
    if range != tile.plot.range
        && range.is_none_or(|range| Axis::fixed(range, tile.plot.is_log, 1.0).is_some())
    {
        intents.push(tile.edit(|plot| plot.range = range));
    }
}

pub fn show_whole(timeline: &Timeline, time: &mut TimeView) {
    time.set_whole(timeline, true);
    if matches!(timeline, Timeline::Recording(_)) {
        time.freeze(timeline, f64::MAX);
    }
}

/// `end` is where the timeline's span ends now.
pub fn follow_command(command: PaneCommand, timeline: &Timeline, end: f64, time: &mut TimeView) {
    let span = time.seconds(timeline);
    match command {
        PaneCommand::Zoom(factor) => {
            time.set_seconds(timeline, span * factor);
            if time.frozen_at(timeline).is_some() {
                time.freeze(timeline, end + (time.seconds(timeline) - span) / 2.0);
            }
        }
        PaneCommand::Pan(share)
            if *timeline == Timeline::Live && end + share * span >= mads_core::now() =>
        {
            time.follow()
        }
        PaneCommand::Pan(share) => time.freeze(timeline, end + share * span),
        PaneCommand::MoveCursor(index, share) => {
            if let Some((_, cursors)) = &mut time.cursors {
                cursors[index] += share * span;
            }
        }
        _ => {}
    }
}

fn pan(chart: &Chart, tile: Tile<'_>, time: &mut TimeView, range: &mut Option<[f64; 2]>) {
    let moved = chart.response.drag_delta() / chart.frame.size();
    if moved.x != 0.0 {
        end_at(tile, time, chart.x.value(1.0 - f64::from(moved.x)));
    }
    if range.is_some() && moved.y != 0.0 {
        *range = Some([0.0, 1.0].map(|share| chart.y.value(share + f64::from(moved.y))));
    }
}

fn zoom(
    ui: &Ui,
    pointer: Pos2,
    chart: &Chart,
    tile: Tile<'_>,
    time: &mut TimeView,
    range: &mut Option<[f64; 2]>,
) {
    // The wheel is used up here, so that the pane does not scroll as well.
    let (scroll, pinch) = ui.input_mut(|input| {
        (
            std::mem::take(&mut input.smooth_scroll_delta.y),
            input.zoom_delta(),
        )
    });
    let share = (pointer - chart.frame.left_bottom()) / chart.frame.size();
    let timeline = &tile.scene.timeline;
    if scroll != 0.0 {
        time.set_seconds(
            timeline,
            time.seconds(timeline) * f64::from((-scroll / SCROLL_PER_ZOOM).exp()),
        );
        // A plot that stands still zooms around the pointer; one that follows keeps the present in
        // view.
        let playback = tile
            .plot
            .traces
            .first()
            .and_then(|trace| tile.plotted.sources.get(trace.lead_source())?.playback());
        if time.frozen_at(timeline).is_some()
            || *timeline == Timeline::Overlay
            || playback.is_some_and(|it| !it.is_playing)
        {
            end_at(
                tile,
                time,
                chart.x.value(share.x.into()) + f64::from(1.0 - share.x) * time.seconds(timeline),
            );
        }
    }
    if pinch != 1.0 {
        let (fixed, factor): (f64, f64) = ((-share.y).into(), pinch.into());
        *range = Some([0.0, 1.0].map(|end| chart.y.value(fixed + (end - fixed) / factor)));
    }
}

/// A flat box zooms only the time, and a narrow box only the values. If the box ends at the
/// present, the plot keeps following the present.
fn zoom_to(
    area: Rect,
    chart: &Chart,
    tile: Tile<'_>,
    time: &mut TimeView,
    range: &mut Option<[f64; 2]>,
) {
    let ([from, low], [to, high]) = (
        chart.values_at(area.left_bottom()),
        chart.values_at(area.right_top()),
    );
    if area.width() > REACH {
        time.set_seconds(&tile.scene.timeline, to - from);
        if time.is_frozen() || area.right() < chart.frame.right() - REACH {
            end_at(tile, time, to);
        }
    }
    if area.height() > 2.0 * REACH {
        *range = Some([low, high]);
    }
}

fn end_at(tile: Tile<'_>, time: &mut TimeView, end: f64) {
    let scene = tile.scene;
    let latest = match scene.timeline {
        Timeline::Live => scene.edge,
        // No limit: stamps may have been later before a restart, and playback has its own limits.
        _ => f64::INFINITY,
    };
    time.freeze(&scene.timeline, end.min(latest).clamp(-2.5e11, 2.5e11));
}
