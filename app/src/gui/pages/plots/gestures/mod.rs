//! Panning, zooming and placing cursors on a time plot.

mod keys;
mod snap;
mod viewport;

use eframe::egui::{
    Context, CursorIcon, DragAndDrop, Key, PointerButton, Popup, Pos2, Rect, StrokeKind, Ui,
};
pub use keys::{follow_command, show_whole};
use snap::Sample;
use viewport::Viewport;

use crate::gui::kit::focus;
use crate::gui::kit::theme::palette;
use crate::gui::model::intent::Intent;
use crate::gui::model::layout::{Snap, Timeline};
use crate::gui::pages::plots::axes;
use crate::gui::pages::plots::chart::Chart;
use crate::gui::pages::plots::scene::{PlotLine, TileInputs};

pub const HELP: &str = "Wheel: zoom the time. Ctrl+wheel: zoom the values.
Drag: look back. Right-drag or Shift+drag: zoom to a box.
Double-click: follow again or show all, and fit the values.
Right-click: formulas, alarms, notes and searches.
Click a name to change its line, or drag it to another plot.
Click a colour to hide its line; with Alt, to hide the others.
Drag the space between two plots to resize them.
+ and −: zoom the time. Shift+arrows: pan. Space: freeze.
Alt+arrows: move cursor A; with Shift too, cursor B.
Esc: remove the cursors.";

/// How near, in points, the pointer must be to take a cursor, or a box to end at the present.
const REACH: f32 = 8.0;

/// The points of scrolling that zoom by a factor of e.
const SCROLL_PER_ZOOM: f32 = 250.0;

#[derive(Clone, Copy)]
enum Drag {
    Pan,
    Cursor(usize),
    /// Moves the source of the trace with that index against the others.
    Shift(usize),
    /// A zoom box. Its first corner is in data values, so that it moves with the data.
    Box([f64; 2]),
}

/// What lasts from one frame to the next.
#[derive(Default)]
pub struct Gestures {
    /// The time that the pointer was at in the last frame.
    pub hover: Option<(Timeline, f64)>,
    next_hover: Option<(Timeline, f64)>,
    drag: Option<Drag>,
    pub pointed: Option<Pointed>,
    /// In the last frame, something was open that Escape closes.
    was_escape_taken: bool,
}

/// Where a time plot's menu was opened.
#[derive(Clone, Copy)]
pub struct Pointed {
    /// Its index in the scene.
    pub line: usize,
    pub time: f64,
    pub level: Option<f64>,
}

/// By what the wheel multiplies a span. The wheel is used up, so the page does not scroll as well.
pub fn take_zoom_factor(ui: &Ui) -> f64 {
    let scroll = ui.input_mut(|input| std::mem::take(&mut input.smooth_scroll_delta.y));
    (-scroll / SCROLL_PER_ZOOM).exp().into()
}

impl Gestures {
    /// Returns whether the next frame will differ.
    pub fn end_frame(&mut self, context: &Context) -> bool {
        self.was_escape_taken = is_escape_taken(context);
        let earlier = std::mem::replace(&mut self.hover, self.next_hover.take());
        earlier != self.hover
    }

    /// For a plot with no time axis: marks a line's sample with its values and its time, and lets
    /// the menu put a cursor there.
    pub fn point_at(
        &mut self,
        ui: &Ui,
        chart: &Chart,
        tile: TileInputs<'_>,
        (line, own_time): (&PlotLine<'_>, f64),
        at: Pos2,
        values: &str,
    ) {
        let time = own_time + line.shift;
        let label = axes::time_label(time, 0.001, tile.scene.is_simulated());
        chart.mark_pointed(ui, at, &format!("{values} at {label}"));
        if chart.response.secondary_clicked() {
            let mut lines = tile.scene.lines.iter();
            let index = lines.position(|it| it.trace == line.trace && it.sender == line.sender);
            self.pointed = index.map(|line| Pointed {
                line,
                time,
                level: None,
            });
        }
    }

    pub fn follow(
        &mut self,
        ui: &Ui,
        chart: &Chart,
        tile: TileInputs<'_>,
        intents: &mut Vec<Intent>,
    ) {
        let response = &chart.response;
        let timeline = &tile.scene.timeline;
        let Some(pointer) = response.interact_pointer_pos().or(response.hover_pos()) else {
            return;
        };
        if cursor_near(chart, tile, pointer).is_some() {
            ui.ctx().set_cursor_icon(CursorIcon::ResizeHorizontal);
        }
        if response.drag_started() {
            self.drag = Some(Drag::begin(ui, chart, tile, pointer));
        }
        let sample = snap::sample(chart, tile, pointer);
        let [at, _] = chart.values_at(chart.frame.clamp(pointer));
        let grain = tile.scene.seconds() / f64::from(chart.frame.width());
        let on_sample = sample
            .map(|it| it.time)
            .filter(|time| (time - at).abs() <= grain * f64::from(REACH))
            .unwrap_or(at);
        let line = sample.map_or(0, |it| it.line);
        if response.secondary_clicked() {
            self.pointed = Some(Pointed {
                line,
                time: on_sample,
                level: level_at(chart, tile, line, pointer),
            });
        }
        let mut view = Viewport::of(chart, tile);
        if !response.dragged() && !response.drag_stopped() {
            if response.double_clicked() {
                view.time.follow();
                view.range = None;
                if matches!(timeline, Timeline::Recording(_) | Timeline::Overlay) {
                    show_whole(timeline, &mut view.time);
                }
            } else {
                self.next_hover = Some((timeline.clone(), on_sample));
                if self.is_escape_pressed(ui) {
                    view.time.cursors = None;
                }
                view.zoom(ui, pointer);
            }
            return view.push_changes(intents);
        }
        match self.drag {
            Some(Drag::Pan) => view.pan(),
            Some(Drag::Cursor(index)) => {
                let snapped = match view.time.snap {
                    Snap::Anywhere => None,
                    Snap::Samples => sample.map(|Sample { time, .. }| time),
                    Snap::Edges => tile.scene.lines.get(line).and_then(|line| {
                        snap::edge(line, &tile.trace_of(line).calibration, at, grain)
                    }),
                };
                if let Some((_, cursors)) = &mut view.time.cursors {
                    cursors[index] = snapped.unwrap_or(at);
                }
            }
            Some(Drag::Shift(index)) => {
                view.time.freeze(timeline, *tile.scene.span.end());
                if let Some(trace) = tile.plot.traces.get(index) {
                    let origin = view.time.origins.entry(trace.lead_source().clone());
                    *origin.or_default() -= f64::from(response.drag_delta().x) * grain;
                }
            }
            Some(Drag::Box(corner)) => {
                let corner = chart.screen(&chart.y, corner);
                let area = Rect::from_two_pos(corner, pointer).intersect(chart.frame);
                let accent = palette(ui.visuals()).accent;
                let fill = accent.gamma_multiply(0.12);
                chart
                    .painter
                    .rect(area, 0, fill, (1.0, accent), StrokeKind::Inside);
                if response.drag_stopped() {
                    view.zoom_to(area);
                }
            }
            None => {}
        }
        view.push_changes(intents);
    }

    /// What Escape closes may be gone by the time that the plots are drawn.
    fn is_escape_pressed(&self, ui: &Ui) -> bool {
        ui.input(|input| input.key_pressed(Key::Escape))
            && !self.was_escape_taken
            && !is_escape_taken(ui.ctx())
    }
}

impl Drag {
    fn begin(ui: &Ui, chart: &Chart, tile: TileInputs<'_>, pointer: Pos2) -> Self {
        let origin = ui
            .input(|input| input.pointer.press_origin())
            .unwrap_or(pointer);
        let modifiers = ui.input(|input| input.modifiers);
        if modifiers.shift || chart.response.dragged_by(PointerButton::Secondary) {
            Self::Box(chart.values_at(origin))
        } else if modifiers.command && tile.scene.timeline == Timeline::Overlay {
            let last = tile.plot.traces.len().saturating_sub(1);
            let sample = snap::sample(chart, tile, origin);
            Self::Shift(sample.map_or(last, |it| tile.scene.lines[it.line].trace))
        } else {
            cursor_near(chart, tile, origin).map_or(Self::Pan, Self::Cursor)
        }
    }
}

fn is_escape_taken(context: &Context) -> bool {
    Popup::is_any_open(context)
        || !focus::is_free(context)
        || context.text_edit_focused()
        || DragAndDrop::has_any_payload(context)
}

fn cursor_near(chart: &Chart, tile: TileInputs<'_>, position: Pos2) -> Option<usize> {
    let times = tile.plotted.layout.time.cursors_on(&tile.scene.timeline)?;
    let places = times.map(|at| chart.frame.x_range().clamp(chart.screen_x(at)));
    let mut near = (0..2).filter(|&index| (places[index] - position.x).abs() <= REACH);
    // Where both are at one time, B comes away and A stays.
    if times[0] == times[1] {
        near.next_back()
    } else {
        near.next()
    }
}

/// The round value at the pointer, on that line's axis.
fn level_at(chart: &Chart, tile: TileInputs<'_>, line: usize, pointer: Pos2) -> Option<f64> {
    if !tile.plot.features.draws_lines {
        return None;
    }
    let trace = tile.trace_of(tile.scene.lines.get(line)?);
    let axis = chart.value_axis(trace.style.is_on_right_axis);
    let share = (chart.frame.bottom() - chart.frame.clamp(pointer).y) / chart.frame.height();
    let level = axis.value(share.into());
    let step = (axis.value(1.0) - axis.value(0.0)).min(level.abs().max(1e-30) * 10.0) / 20.0;
    axes::rounded(level, step)
}
