//! The alarms and the notes on a time axis.

use std::collections::HashSet;

use eframe::egui::{Align2, Color32, Pos2, Rect, Shape, Stroke, Ui, pos2};
use mads_core::store::SourceId;
use mads_core::text::excerpt;

use super::Tile;
use super::chart::Chart;
use crate::gui::kit::theme::palette;
use crate::gui::model::layout::{Timeline, View};

/// A mark that is nearer than this to the last label, in points, gets none.
const LABEL_ROOM: f32 = 70.0;

/// A band from each raising to its clearing.
pub fn alarms(ui: &Ui, chart: &Chart, tile: Tile<'_>) {
    let Some(home) = tile
        .plotted
        .sources
        .first()
        .filter(|_| !tile.scene.is_simulated)
    else {
        return;
    };
    let (colour, shift) = (palette(ui.visuals()).error, offset(tile, &home.id));
    let (mut labelled, mut shaded) = (f32::NEG_INFINITY, f32::NEG_INFINITY);
    for episode in tile.inputs.episodes {
        let span = episode.arrivals(tile.plotted.sources.now);
        let [left, right] = [span.start(), span.end()].map(|time| chart.screen_x(time + shift));
        if right < chart.frame.left()
            || left > chart.frame.right()
            || (right > shaded - 2.0 && right <= shaded)
        {
            continue;
        }
        shaded = right.max(left + 2.0);
        let band =
            Rect::from_x_y_ranges(left..=shaded, chart.frame.y_range()).intersect(chart.frame);
        chart
            .painter
            .rect_filled(band, 0, colour.gamma_multiply(0.16));
        chart
            .painter
            .rect_filled(band.with_max_y(band.top() + 4.0), 0, colour);
        if (band.left() - labelled).abs() > LABEL_ROOM && tile.plot.view == View::Time {
            labelled = band.left();
            label(
                ui,
                chart,
                band.right_top().min(pos2(band.left() + 3.0, band.top())) + [0.0, 5.0].into(),
                "Alarm",
                &episode.alarm,
                colour,
            );
        }
    }
}

pub fn notes(ui: &Ui, chart: &Chart, tile: Tile<'_>) {
    let (colour, mut seen) = (palette(ui.visuals()).warning, HashSet::new());
    let sources = tile
        .plot
        .traces
        .iter()
        .map(|it| it.lead_source())
        .filter(|it| !tile.scene.is_simulated && seen.insert(*it));
    let mut places: Vec<(f32, &str)> = Vec::new();
    for source in sources {
        let shift = offset(tile, source);
        places.extend(
            tile.plotted
                .sources
                .notes_of(source)
                .map(|note| (chart.screen_x(note.time + shift), note.text.as_str())),
        );
    }
    places.retain(|(x, _)| chart.frame.x_range().contains(*x));
    places.sort_by(|a, b| a.0.total_cmp(&b.0));
    places.dedup_by(|next, kept| next.0 - kept.0 < 2.0);
    for (index, &(x, text)) in places.iter().enumerate() {
        let ends = [pos2(x, chart.frame.top()), pos2(x, chart.frame.bottom())];
        chart.painter.extend(Shape::dashed_line(
            &ends,
            Stroke::new(1.0, colour),
            3.0,
            3.0,
        ));
        let room = places
            .get(index + 1)
            .map_or(f32::INFINITY, |next| next.0 - x);
        let is_pointed_at = chart
            .response
            .hover_pos()
            .is_some_and(|it| (it.x - x).abs() < 5.0);
        if room > LABEL_ROOM || is_pointed_at {
            let chars = if is_pointed_at {
                120
            } else {
                ((room / 7.0) as usize).min(40)
            };
            label(
                ui,
                chart,
                pos2(x + 1.0, chart.frame.top() + 20.0),
                "Note",
                &excerpt(text, chars),
                colour,
            );
        }
    }
}

fn label(ui: &Ui, chart: &Chart, at: Pos2, kind: &str, text: &str, colour: Color32) {
    chart.tag(ui, at, Align2::LEFT_TOP, text, colour);
    chart.speak(
        ui,
        (kind, at.x as usize),
        format!("{kind} on the plot: {text}"),
    );
}

/// What brings a source's times of arrival to the plot's timeline.
pub fn offset(tile: Tile<'_>, source: &SourceId) -> f64 {
    match tile.scene.timeline {
        Timeline::Stamps(_) => tile
            .scene
            .lines
            .iter()
            .find_map(|it| it.data)
            .map_or(0.0, |it| it.pace().lead),
        _ => tile.plotted.shift(source, &tile.scene.timeline),
    }
}
