//! Small plots outside the dashboard: of a formula that is being typed, and of a whole recording.

use eframe::egui::{Rect, Shape, Stroke, StrokeKind, Ui, UiBuilder, pos2, vec2};
use mads_core::signal::Signal;
use mads_core::store::Detail;

use super::axes::Axis;
use super::chart::{Chart, Pen, Strokes, Surround};
use super::scene::clipped;
use crate::gui::kit::theme::palette;
use crate::gui::kit::{format, widgets};
use crate::gui::model::intent::Medium;
use crate::gui::model::plots::Plotted;
use crate::gui::model::sources::{OpenSource, Sources};

const PREVIEW_HEIGHT: f32 = 130.0;

const PREVIEW_SECONDS: f64 = 10.0;

/// The latest of a signal that has been claimed. It takes its room also without one.
pub fn preview_ui(ui: &mut Ui, signal: Option<&Signal>, sources: &Sources) {
    let (_, area) = ui.allocate_space(vec2(ui.available_width(), PREVIEW_HEIGHT));
    let ui = &mut ui.new_child(UiBuilder::new().max_rect(area).id_salt("preview"));
    let series = signal
        .and_then(|it| sources.history.series(&it.key))
        .map(|(series, _)| series);
    let lines = || {
        series
            .into_iter()
            .flat_map(|it| it.lines())
            .map(|(_, line)| line)
    };
    let Some((signal, latest)) = signal.zip(
        lines()
            .filter_map(|it| it.latest())
            .max_by(|a, b| a.time.total_cmp(&b.time)),
    ) else {
        ui.painter()
            .rect_filled(area, 4, palette(ui.visuals()).well);
        ui.centered_and_justified(|ui| {
            widgets::hint(
                ui,
                if signal.is_some() {
                    "It has no values yet."
                } else {
                    "Its values appear here as you type."
                },
            )
        });
        return;
    };
    let span = latest.time
        - lines()
            .map(|it| 20.0 * it.pace().period)
            .fold(PREVIEW_SECONDS, f64::max)..=latest.time;
    let answer = sources.history.query(
        &signal.key,
        span.clone(),
        Detail {
            columns: area.width() as usize,
            holds_values: false,
        },
    );
    let scaled = |points: &[[f64; 2]]| {
        clipped(
            points
                .iter()
                .map(|&[time, value]| [time, signal.apply(value)])
                .collect(),
            &span,
        )
    };
    let outlines = Vec::from_iter(answer.lines.iter().map(|it| scaled(&it.outline)));
    let y = Axis::fitting(outlines.iter().flatten().map(|it| it[1]), false);
    let chart = Chart::show(ui, Axis::of_time(&span, false), y, Surround::default());
    for (index, outline) in outlines.iter().enumerate() {
        let pen = Pen::solid(palette(ui.visuals()).series_colour(index));
        chart.paint_line(&chart.y, outline, pen, true, Medium::Screen);
    }
    let value = format!(
        "Preview: {} {}",
        format::reading(signal.apply(latest.value)),
        signal.calibration.unit
    );
    chart.caption(
        ui,
        answer.notes.trouble.as_deref().unwrap_or(value.trim_end()),
    );
}

/// The track of a player's slider: how far it has played, what is in view, the first line that is
/// plotted of the recording, and the notes.
pub fn overview_ui(ui: &Ui, area: Rect, plotted: Plotted<'_>, source: &OpenSource) {
    let Some(playback) = source.playback() else {
        return;
    };
    let colours = palette(ui.visuals());
    let painter = ui.painter_at(area.expand(1.0));
    let (from, to) = playback.span.clone().into_inner();
    let x = |time: f64| {
        area.left() + area.width() * ((time - from) / (to - from).max(1e-9)).clamp(0.0, 1.0) as f32
    };
    let edge = colours.line.lerp_to_gamma(colours.weak, 0.5);
    painter.rect(area, 3, colours.control, (1.0, edge), StrokeKind::Inside);
    let (timeline, position) = plotted.sources.present(&source.id);
    let plots = &plotted.layout.plots;
    if plots.iter().any(|it| plotted.timeline_of(it).0 == timeline) {
        let in_view = plotted.layout.time.span(&timeline, position);
        let part = Rect::from_x_y_ranges(x(*in_view.start())..=x(*in_view.end()), area.y_range());
        painter.rect_filled(part, 0, colours.accent.gamma_multiply(0.14));
    }
    let played = area.with_min_y(area.bottom() - 3.0).with_max_x(x(position));
    painter.rect_filled(played, 1, colours.accent);

    let mut traces = plots
        .iter()
        .filter(|it| it.features.draws_lines)
        .flat_map(|it| &it.traces);
    if let Some(trace) = traces.find(|it| *it.lead_source() == source.id && !it.style.is_hidden)
        && let Some((_, line)) = plotted.lines(trace).next()
    {
        let mut outline = line.outline(from..=to, area.width() as usize / 2, f64::INFINITY);
        outline.retain(|[_, value]| !value.is_nan());
        let values = || {
            outline
                .iter()
                .map(|&[_, value]| trace.calibration.apply(value))
        };
        let axis = Axis::fitting(values(), false);
        let y = |value: f64| played.top() - (area.height() - 4.0) * axis.share(value) as f32;
        let points = Vec::from_iter(
            outline
                .iter()
                .zip(values())
                .map(|(it, value)| pos2(x(it[0]), y(value))),
        );
        let colour = trace
            .style
            .color
            .map_or(colours.accent, |it| colours.shown(it));
        let mut strokes = Strokes::new(colour.gamma_multiply(0.7), ui.pixels_per_point());
        for ends in points.windows(2).filter(|ends| ends[0] != ends[1]) {
            strokes.add(ends[0], ends[1]);
        }
        painter.add(strokes.finish());
    }
    for note in plotted
        .sources
        .notes_of(&source.id)
        .filter(|it| playback.span.contains(&it.time))
    {
        let tip = pos2(x(note.time), area.top() + 7.0);
        let corners = vec![tip + vec2(-4.0, -7.0), tip + vec2(4.0, -7.0), tip];
        painter.add(Shape::convex_polygon(
            corners,
            colours.warning,
            Stroke::NONE,
        ));
    }
}
