//! The Events pane: when agents started, stopped and spoke up, as lanes and as a list.

use eframe::egui::{Align2, Color32, Rect, RichText, ScrollArea, Sense, TextStyle, Ui, pos2, vec2};
use mads_core::store::{AgentEvent, SourceHistory};
use mads_core::text::{counted, excerpt};

use crate::gui::features::message::Selected;
use crate::gui::features::plots::{PlotsIntent, TimeView};
use crate::gui::features::sources::Sources;
use crate::gui::intent::Intent;
use crate::gui::kit::theme::{Palette, palette};
use crate::gui::kit::widgets::ROW_HEIGHT;
use crate::gui::kit::{icons, widgets};
use crate::units;

const LANE_HEIGHT: f32 = 14.0;
const NAME_WIDTH: f32 = 92.0;
/// The lanes take at most this share of the pane, and go to the agents that reported last.
const LANES_SHARE: f32 = 0.45;

pub fn events_ui(
    ui: &mut Ui,
    sources: &Sources,
    selected: Option<&Selected>,
    time: &TimeView,
    intents: &mut Vec<Intent>,
) {
    let history = &sources.history;
    let selected = selected.and_then(|selected| sources.get(&selected.source));
    let source = selected.or(sources.first());
    let found = source.and_then(|open| Some((open, history.source(&open.id)?)));
    let Some((open, source)) = found.filter(|(_, source)| !source.events().is_empty()) else {
        let sentence =
            "No agent has reported yet. Start-ups, shutdowns, errors and markers appear here.";
        return widgets::empty(ui, icons::FLAG, sentence);
    };
    if sources.are_several() {
        widgets::heading(ui, &open.name());
    }
    let (timeline, present) = sources.present(&open.id);
    let end = open
        .playback()
        .map_or(present, |playback| *playback.span.end());
    lanes_ui(ui, source, end);
    if source.dropped_events() > 0 {
        let count = counted(source.dropped_events() as usize, "older event");
        widgets::hint(ui, format!("{count} removed, to make room."));
    }
    if open.is_live() {
        ui.ctx()
            .request_repaint_after_secs((10.0 - sources.now % 10.0) as f32);
    }
    ui.spacing_mut().item_spacing.y = 0.0;
    let events = source.events();
    ScrollArea::vertical().auto_shrink(false).show_rows(
        ui,
        ROW_HEIGHT,
        events.len(),
        |ui, range| {
            for event in events.iter().rev().skip(range.start).take(range.len()) {
                if event_ui(ui, event) {
                    let mut time = time.clone();
                    time.freeze(
                        &timeline,
                        (event.at + time.seconds(&timeline) / 2.0).min(end),
                    );
                    time.cursors = Some((timeline.clone(), [event.at; 2]));
                    intents.push(PlotsIntent::GoTo(time).into());
                }
            }
        },
    );
}

fn look(event: &AgentEvent, colours: &Palette) -> (&'static str, Color32) {
    match event.kind.as_str() {
        _ if event.is_error => (icons::X_CIRCLE, colours.error),
        "startup" => (icons::PLAY, colours.good),
        "shutdown" => (icons::STOP, colours.weak),
        "message" => (icons::INFO, colours.accent),
        _ => (icons::FLAG, colours.warning),
    }
}

/// A bar from each start-up to its shutdown, and a tick for every event.
fn lanes_ui(ui: &mut Ui, source: &SourceHistory, end: f64) {
    let (events, colours) = (source.events(), palette(ui.visuals()));
    let most: usize =
        ((ui.available_height() * LANES_SHARE / LANE_HEIGHT) as usize).saturating_sub(1);
    let mut agents: Vec<(&str, &str)> = Vec::new();
    for event in events.iter().rev() {
        if agents.len() < most && !agents.contains(&(&event.agent, &event.host)) {
            agents.push((&event.agent, &event.host));
        }
    }
    agents.sort_unstable();
    let size = vec2(
        ui.available_width(),
        (agents.len() + 1) as f32 * LANE_HEIGHT,
    );
    let (area, _) = ui.allocate_exact_size(size, Sense::hover());
    let (painter, font) = (ui.painter_at(area), TextStyle::Small.resolve(ui.style()));
    let start = events.front().map_or(end, |first| first.at).min(end - 1.0);
    let x = |time: f64| {
        area.left()
            + NAME_WIDTH
            + ((time - start) / (end - start)) as f32 * (area.width() - NAME_WIDTH - 2.0)
    };
    for (lane, &(agent, host)) in agents.iter().enumerate() {
        let y = area.top() + (lane as f32 + 0.5) * LANE_HEIGHT;
        painter.text(
            pos2(area.left(), y),
            Align2::LEFT_CENTER,
            excerpt(agent, 13),
            font.clone(),
            colours.text,
        );
        painter.hline(x(start)..=x(end), y, (1.0, colours.line));
        let bar = |from: f64, to: f64| {
            painter.rect_filled(
                Rect::from_x_y_ranges(x(from)..=x(to), y - 3.0..=y + 3.0),
                2,
                colours.good.gamma_multiply(0.45),
            )
        };
        let mut running_since = None;
        for event in events
            .iter()
            .filter(|event| (&*event.agent, &*event.host) == (agent, host))
        {
            if ["startup", "shutdown"].contains(&event.kind.as_str()) {
                if let Some(since) = running_since {
                    bar(since, event.at);
                }
                running_since = (event.kind == "startup").then_some(event.at);
            }
            painter.vline(
                x(event.at),
                y - 5.0..=y + 5.0,
                (2.0, look(event, colours).1),
            );
        }
        if let Some(since) = running_since {
            bar(since, end);
        }
    }
    for (time, anchor) in [(start, Align2::LEFT_BOTTOM), (end, Align2::RIGHT_BOTTOM)] {
        painter.text(
            pos2(x(time), area.bottom()),
            anchor,
            units::local_time(time, "%H:%M:%S"),
            font.clone(),
            colours.weak,
        );
    }
}

/// Returns whether it was clicked.
fn event_ui(ui: &mut Ui, event: &AgentEvent) -> bool {
    let (icon, colour) = look(event, palette(ui.visuals()));
    let [agent, kind, detail] =
        [&event.agent, &event.kind, &event.detail].map(|text| excerpt(text, 300));
    let atoms = (
        RichText::new(units::local_time(event.at, "%H:%M:%S"))
            .monospace()
            .weak(),
        RichText::new(icon).color(colour),
        eframe::egui::AtomExt::atom_shrink(format!("{agent}: {kind}  {detail}"), true),
        eframe::egui::Atom::grow(),
    );
    let button = eframe::egui::Button::selectable(false, atoms)
        .truncate()
        .min_size(vec2(ui.available_width(), ROW_HEIGHT));
    let whole = format!("{agent} on {}: {kind} {detail}", excerpt(&event.host, 60));
    let button = ui.add(button).accessible_name(whole.trim_end());
    button
        .on_hover_text(format!("{whole}\nClick to see that moment in the plots."))
        .clicked()
}
