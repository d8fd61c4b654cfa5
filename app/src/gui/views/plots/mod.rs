//! The Plots pane: the plotted fields, over one shared span of time.

mod axes;
mod line;

use std::ops::RangeInclusive;

use eframe::egui::{Color32, ComboBox, Id, RichText, ScrollArea, Sense, Ui, Vec2, vec2};
use egui_plot::{HoverPosition, Line, PlotBounds};
use mads_core::store::Field;

use crate::gui::action::Action;
use crate::gui::state::{Plot, Session, State};
use crate::gui::theme::palette;
use crate::gui::{format, icons, widgets};
use axes::{clock_time, is_drawable};

const SPANS: [f64; 6] = [2.0, 10.0, 30.0, 120.0, 600.0, 3600.0];
const SPAN_LIMITS: RangeInclusive<f64> = 0.005..=86_400.0;
const MIN_PLOT_HEIGHT: f32 = 150.0;
const FRAME_SECONDS: f32 = 1.0 / 30.0;

pub struct PlotsView {
    seconds: f64,
    /// Where the span ends, unless it follows the present.
    frozen_at: Option<f64>,
}

/// One field, ready to draw.
struct Trace<'a> {
    field: &'a Field,
    colour: Color32,
    points: Vec<[f64; 2]>,
    latest: Option<f64>,
}

impl Default for PlotsView {
    fn default() -> Self {
        Self {
            seconds: 10.0,
            frozen_at: None,
        }
    }
}

impl PlotsView {
    pub fn ui(&mut self, ui: &mut Ui, state: &State, session: &Session, actions: &mut Vec<Action>) {
        let plots: &[Plot] = session.plots.all();
        if plots.is_empty() {
            return widgets::empty(
                ui,
                icons::CHART_LINE,
                "Nothing is plotted yet. Click a topic, and then any number in its message.",
            );
        }
        self.controls_ui(ui, state.now, actions);
        let end: f64 = self.frozen_at.unwrap_or(state.now);
        let span: RangeInclusive<f64> = end - self.seconds..=end;
        let gaps: f32 = ui.spacing().item_spacing.y * (plots.len() - 1) as f32;
        let height: f32 =
            ((ui.available_height() - gaps) / plots.len() as f32 - 1.0).max(MIN_PLOT_HEIGHT);
        let traces: Vec<Vec<Trace<'_>>> = traces(ui, state, plots, &span);
        // One width for all the value axes keeps the time axes in line.
        let widths = traces
            .iter()
            .map(|traces| axes::value_axis_width(value_range(traces), height.into()));
        let axis_width: f32 = widths.fold(0.0, f32::max);
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            for (plot, traces) in plots.iter().zip(&traces) {
                let bottom: f32 = ui.cursor().top() + height;
                legend_ui(ui, traces, actions);
                self.plot_ui(
                    ui,
                    plot.id,
                    traces,
                    span.clone(),
                    vec2(axis_width, bottom - ui.cursor().top()),
                );
            }
        });
    }

    fn controls_ui(&mut self, ui: &mut Ui, now: f64, actions: &mut Vec<Action>) {
        ui.horizontal(|ui| {
            let (icon, label) = if self.frozen_at.is_some() {
                (icons::PLAY, "Follow")
            } else {
                (icons::PAUSE, "Freeze")
            };
            let help = "Stop or resume scrolling. Data keeps coming either way.";
            if widgets::button(ui, icon, label)
                .on_hover_text(help)
                .clicked()
            {
                self.frozen_at = self.frozen_at.is_none().then_some(now);
            }
            let name = |seconds: f64| {
                if seconds < 1.0 {
                    format!("{:.0} ms", seconds * 1000.0)
                } else {
                    format::duration(seconds.round())
                }
            };
            let spans = ComboBox::from_id_salt("span")
                .width(76.0)
                .selected_text(name(self.seconds))
                .show_ui(ui, |ui| {
                    for seconds in SPANS {
                        ui.selectable_value(&mut self.seconds, seconds, name(seconds));
                    }
                });
            spans
                .response
                .accessible_name("Time span")
                .on_hover_text("The span of time that is shown");
            widgets::sides(
                ui,
                |ui| {
                    if widgets::button(ui, icons::TRASH, "Clear plots").clicked() {
                        actions.push(Action::ClearPlots);
                    }
                },
                |ui| {
                    widgets::cell(
                        ui,
                        RichText::new(
                            "Drag to look back. Ctrl+wheel zooms. Double-click follows again.",
                        )
                        .small()
                        .weak(),
                    )
                },
            );
        });
    }

    /// `room` is the width of the value axis, and the height of the plot.
    fn plot_ui(
        &mut self,
        ui: &mut Ui,
        id: u64,
        traces: &[Trace<'_>],
        span: RangeInclusive<f64>,
        room: Vec2,
    ) {
        let height: f32 = room.y;
        let (start, end): (f64, f64) = span.into_inner();
        let (low, high): (f64, f64) = value_range(traces);
        let (width, seconds): (f64, f64) = (ui.available_width().into(), self.seconds);
        let plot = egui_plot::Plot::new(("plot", id))
            .height(height.max(60.0))
            .y_axis_min_width(room.x)
            .grid_color(palette(ui.visuals()).line)
            .grid_spacing(4.0..=30.0)
            .link_cursor(Id::unique("time"), [true, false])
            .x_grid_spacer(move |input| axes::time_marks(input.bounds, width))
            .x_axis_formatter(move |mark, span| axes::time_label(mark, span, width))
            .y_grid_spacer(move |input| axes::value_marks(input.bounds, height.into()))
            .y_axis_formatter(|mark, _| axes::value_label(mark))
            .label_formatter(move |position| match position {
                HoverPosition::NearDataPoint {
                    plot_name,
                    position,
                    ..
                } => Some(format!(
                    "{plot_name}\n{} at {}",
                    format::reading(position.y),
                    clock_time(position.x, seconds / 1000.0)
                )),
                HoverPosition::Elsewhere { .. } => None,
            })
            // The span is shared by all plots, so the gestures are handled below.
            .allow_drag(false)
            .allow_zoom(false)
            .allow_scroll(false)
            .allow_boxed_zoom(false)
            .allow_axis_zoom_drag(false)
            .allow_double_click_reset(false);
        let shown = plot.show(ui, |plot| {
            plot.set_plot_bounds(PlotBounds::from_min_max([start, low], [end, high]));
            for trace in traces {
                let name: String = format::excerpt(&trace.field.to_string(), 80);
                // Unseen, for the tooltip. `line::paint` draws it.
                let points: Vec<[f64; 2]> = trace
                    .points
                    .iter()
                    .copied()
                    .filter(|&[_, value]| is_drawable(value))
                    .collect();
                plot.line(Line::new(name, points).width(0.0).color(trace.colour));
            }
        });
        for trace in traces {
            line::paint(ui, &shown.transform, &trace.points, trace.colour);
        }

        let (response, pixels): (_, f64) = (
            shown.response,
            shown.transform.frame().width().max(1.0).into(),
        );
        if response.double_clicked() {
            self.frozen_at = None;
        } else if response.dragged() && response.drag_delta().x != 0.0 {
            self.frozen_at = Some(
                (end - f64::from(response.drag_delta().x) * seconds / pixels).min(mads_core::now()),
            );
        } else if let Some(pointer) = response.hover_pos() {
            self.seconds = (seconds / f64::from(ui.input(|input| input.zoom_delta())))
                .clamp(*SPAN_LIMITS.start(), *SPAN_LIMITS.end());
            // A frozen plot zooms around the pointer; one that follows keeps the present in view.
            let at: f64 = shown.transform.value_from_position(pointer).x;
            self.frozen_at = self
                .frozen_at
                .map(|_| at + (end - at) * self.seconds / seconds);
        }
        let has_moving_data: bool = traces
            .iter()
            .any(|trace| trace.points.last().is_some_and(|&[time, _]| time >= start));
        if self.frozen_at.is_none() && has_moving_data {
            ui.ctx()
                .request_repaint_after_secs(FRAME_SECONDS.max((seconds / pixels) as f32));
        }
    }
}

/// The traces of each plot.
fn traces<'a>(
    ui: &Ui,
    state: &State,
    plots: &'a [Plot],
    span: &RangeInclusive<f64>,
) -> Vec<Vec<Trace<'a>>> {
    let (history, columns) = (state.store.read(), ui.available_width() as usize);
    let mut colours = palette(ui.visuals()).series.into_iter().cycle();
    let trace = |(field, colour)| {
        let series = history.series(field);
        Trace {
            field,
            colour,
            points: series
                .map(|series| series.outline(span.clone(), columns))
                .unwrap_or_default(),
            latest: series
                .and_then(|series| series.latest())
                .map(|[_, value]| value),
        }
    };
    plots
        .iter()
        .map(|plot| plot.fields.iter().zip(&mut colours).map(trace).collect())
        .collect()
}

fn value_range(traces: &[Trace<'_>]) -> (f64, f64) {
    axes::value_range(
        traces
            .iter()
            .flat_map(|trace| &trace.points)
            .map(|&[_, value]| value),
    )
}

fn legend_ui(ui: &mut Ui, traces: &[Trace<'_>], actions: &mut Vec<Action>) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = vec2(5.0, 0.0);
        for trace in traces {
            let name: String = format::excerpt(&trace.field.to_string(), 60);
            let value: String = trace.latest.map_or("no value".to_owned(), format::reading);
            let (swatch, _) = ui.allocate_exact_size(Vec2::new(12.0, 4.0), Sense::hover());
            ui.painter().rect_filled(swatch, 2, trace.colour);
            ui.add(eframe::egui::Label::new(&name).extend());
            // Padding keeps the entries still while the digits change.
            let reading = eframe::egui::Label::new(
                RichText::new(format!("{value:>8}"))
                    .monospace()
                    .color(trace.colour),
            );
            widgets::spoken_as(ui.add(reading.extend()), format!("{name} is {value}"));
            if widgets::icon_button(ui, icons::X, &format!("Remove {name}")).clicked() {
                actions.push(Action::TogglePlot(trace.field.clone()));
            }
            ui.add_space(6.0);
        }
    });
}
