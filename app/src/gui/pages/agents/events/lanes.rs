//! A lane for each agent: a bar while it runs, and a tick for every event.

use std::collections::{BTreeMap, BTreeSet};

use eframe::egui::{Align2, Rangef, Rect, ScrollArea, Sense, TextStyle, Ui, pos2, vec2};
use mads_core::text::excerpt;

use super::happening::Happening;
use crate::gui::kit::theme::palette;
use crate::gui::kit::widgets;
use crate::units;

const LANE_HEIGHT: f32 = 14.0;

const NAME_WIDTH: f32 = 92.0;

/// The lanes take at most this share of the room, and scroll past it.
const LANES_SHARE: f32 = 0.5;

/// `end` is the latest time of which anything is known.
pub fn lanes_ui(ui: &mut Ui, events: &[Happening<'_>], end: f64) {
    let mut lanes: BTreeMap<(&str, &str), Vec<&Happening<'_>>> = BTreeMap::new();
    let mut hosts: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for event in events.iter().filter(|it| !it.host.is_empty()) {
        hosts.entry(event.agent).or_default().insert(event.host);
    }
    for event in events {
        // An event may not name its host, which matters only for a name that several hosts have.
        let host = if hosts.get(event.agent).is_some_and(|all| all.len() > 1) {
            event.host
        } else {
            ""
        };
        lanes.entry((event.agent, host)).or_default().push(event);
    }
    let start = events.first().map_or(end, |first| first.at).min(end - 1.0);
    let fitting = ((ui.available_height() * LANES_SHARE / LANE_HEIGHT) as usize)
        .saturating_sub(1)
        .max(1);
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let area = ScrollArea::vertical()
            .id_salt("lanes")
            .max_height(fitting as f32 * LANE_HEIGHT)
            .min_scrolled_height(0.0);
        area.show_rows(ui, LANE_HEIGHT, lanes.len(), |ui, range| {
            for ((agent, _), events) in lanes.iter().skip(range.start).take(range.len()) {
                lane_ui(ui, agent, events, [start, end]);
            }
        });
        let (row, response) =
            ui.allocate_exact_size(vec2(ui.available_width(), LANE_HEIGHT), Sense::hover());
        let hidden = lanes.len().saturating_sub(fitting);
        let more = if hidden > 0 {
            format!("{hidden} more: scroll")
        } else {
            String::new()
        };
        let format = if units::local_time(start, "%F") != units::local_time(end, "%F") {
            "%a %b %-d %H:%M"
        } else {
            "%H:%M:%S"
        };
        let texts = [
            (row.left(), Align2::LEFT_CENTER, more.clone()),
            (
                row.left() + NAME_WIDTH,
                Align2::LEFT_CENTER,
                units::local_time(start, format),
            ),
            (
                row.right(),
                Align2::RIGHT_CENTER,
                units::local_time(end, format),
            ),
        ];
        for (x, anchor, text) in texts {
            ui.painter().text(
                pos2(x, row.center().y),
                anchor,
                text,
                TextStyle::Small.resolve(ui.style()),
                palette(ui.visuals()).weak,
            );
        }
        widgets::spoken_as(response, more);
    });
}

fn lane_ui(ui: &mut Ui, agent: &str, events: &[&Happening<'_>], [start, end]: [f64; 2]) {
    let (row, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), LANE_HEIGHT), Sense::hover());
    let painter = ui.painter_at(row);
    let colours = palette(ui.visuals());
    let y = row.center().y;
    let x = |time: f64| {
        row.left()
            + NAME_WIDTH
            + ((time - start) / (end - start)).min(1.0) as f32 * (row.width() - NAME_WIDTH - 2.0)
    };
    let last = events.iter().rev().find(|it| it.is_running.is_some());
    let name_colour = last
        .filter(|it| it.kind == "lost")
        .map_or(colours.text, |_| colours.error);
    painter.text(
        row.left_center(),
        Align2::LEFT_CENTER,
        excerpt(agent, 13),
        TextStyle::Small.resolve(ui.style()),
        name_colour,
    );
    painter.hline(x(start)..=x(end), y, (1.0, colours.line));
    let bar = |from: f64, to: f64| {
        painter.rect_filled(
            Rect::from_x_y_ranges(x(from)..=x(to), Rangef::point(y).expand(3.0)),
            2,
            colours.good.gamma_multiply(0.45),
        )
    };
    let mut running_since = None;
    for event in events {
        if let Some(is_running) = event.is_running
            && let Some(since) =
                std::mem::replace(&mut running_since, is_running.then_some(event.at))
        {
            bar(since, event.at);
        }
        painter.vline(
            x(event.at),
            y - 5.0..=y + 5.0,
            (2.0, event.look(ui.visuals()).1),
        );
    }
    if let Some(since) = running_since {
        bar(since, end);
    }
    widgets::spoken_as(
        response,
        format!(
            "Lane of {}: {}",
            excerpt(agent, 60),
            last.map_or("no start", |it| it.kind)
        ),
    );
}
