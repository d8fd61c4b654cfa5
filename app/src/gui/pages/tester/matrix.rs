//! Every topic against every subscriber. Only the cells in view are worked out.

use std::f32::consts::FRAC_PI_4;
use std::ops::Range;

use eframe::egui::epaint::TextShape;
use eframe::egui::{
    Align2, FontId, Label, Painter, Pos2, Rect, RichText, Role, ScrollArea, Sense, Ui, Vec2,
    WidgetInfo, pos2, vec2,
};
use mads_core::health::{Answer, Listener};
use mads_core::text::{self, excerpt};

use super::names::{KnownTopic, Names, PlainSubscriber};
use super::rows::Look;
use crate::gui::kit::theme::{Palette, palette};
use crate::gui::kit::{focus, widgets};

const CELL: Vec2 = vec2(28.0, 22.0);

/// The room for the names of topics, and for the slanted names of subscribers.
const HEADERS: Vec2 = vec2(200.0, 104.0);

const LEGEND: [(Answer, &str); 5] = [
    (Answer::Receives, "receives it"),
    (Answer::WhenRunning, "when it runs"),
    (Answer::UntilRestarted, "until restarted"),
    (Answer::OnceRestarted, "once restarted"),
    (Answer::Discards, "discards it"),
];

#[derive(Clone, Copy)]
enum Column<'a> {
    Plain(&'a PlainSubscriber),
    Judged(&'a Listener),
}

impl<'a> Column<'a> {
    fn name(self) -> &'a str {
        match self {
            Self::Plain(subscriber) => &subscriber.name,
            Self::Judged(listener) => &listener.name,
        }
    }

    fn answer(self, topic: &str) -> Answer {
        match self {
            Self::Judged(listener) => listener.reception(topic).answer,
            Self::Plain(subscriber) => {
                let mut subscriptions = subscriber.subscriptions.iter();
                if subscriptions.any(|it| it.matches(topic.as_bytes())) {
                    Answer::Receives
                } else {
                    Answer::Misses
                }
            }
        }
    }
}

/// Returns the topic that was clicked.
pub fn matrix_ui(ui: &mut Ui, names: &Names, plain: &[PlainSubscriber]) -> Option<String> {
    let judged = names.listeners.iter().filter(|it| it.subscribes());
    let mut listeners = Vec::from_iter(plain.iter().map(Column::Plain));
    listeners.extend(judged.map(Column::Judged));
    if listeners.is_empty() {
        widgets::hint(
            ui,
            "Nobody subscribes to anything yet. Give an agent a sub_topic, or type a subscription \
             above.",
        );
        return None;
    }
    let colours = palette(ui.visuals());
    legend_ui(ui);
    let size = HEADERS + CELL * vec2(listeners.len() as f32 + 3.0, names.topics.len() as f32);
    let mut clicked = None;
    ScrollArea::both()
        .id_salt("matrix")
        .auto_shrink(false)
        .show_viewport(ui, |ui, viewport| {
            ui.set_min_size(size);
            let origin = ui.min_rect().min + HEADERS;
            let view = viewport.translate(ui.min_rect().min.to_vec2());
            let cells = Rect::from_min_max(view.min + HEADERS, view.max);
            let in_view = |axis: usize, count: usize| -> Range<usize> {
                let first = (viewport.min[axis] / CELL[axis]) as usize;
                first.min(count)
                    ..(first + (cells.size()[axis] / CELL[axis]) as usize + 2).min(count)
            };
            let column_x = |column: usize| origin.x + (column as f32 + 0.5) * CELL.x;
            let right = column_x(listeners.len()).min(view.right());
            let body = Rect::from_min_max(pos2(view.left(), cells.top()), view.max);

            for row in in_view(1, names.topics.len()) {
                let topic = &names.topics[row];
                let line = Rect::from_x_y_ranges(
                    view.left()..=right,
                    origin.y + row as f32 * CELL.y..=origin.y + (row + 1) as f32 * CELL.y,
                );
                let response = ui.interact(
                    line.intersect(body),
                    ui.scope_id().with(row),
                    Sense::click(),
                );
                let ground = if response.hovered() {
                    colours.tint(colours.accent)
                } else if row % 2 == 0 {
                    colours.stripe
                } else {
                    colours.pane
                };
                ui.painter_at(body).rect_filled(line, 0, ground);
                topic_name(
                    &ui.painter_at(body),
                    line.left_center() + vec2(6.0, 0.0),
                    topic,
                    colours,
                );

                for column in in_view(0, listeners.len()) {
                    let centre = pos2(column_x(column), line.center().y);
                    let answer = listeners[column].answer(&topic.name);
                    if answer != Answer::Misses {
                        let look = Look::of(answer, ui);
                        let font = FontId::proportional(15.0);
                        let painter = ui.painter_at(cells);
                        painter.text(centre, Align2::CENTER_CENTER, look.icon, font, look.colour);
                    }
                }
                // This looks at every column, so it waits until somebody asks.
                let summary = || summary(topic, &listeners);
                response.widget_info(|| WidgetInfo::labeled(Role::Button, true, summary()));
                if response
                    .on_hover_ui(|ui| drop(ui.label(summary())))
                    .clicked()
                {
                    clicked = Some(topic.name.clone());
                }
            }
            focus::scroll_into_view(ui);
            let header = ui.painter_at(Rect::from_min_max(
                pos2(cells.left(), view.top()),
                pos2(view.right(), cells.top()),
            ));
            for column in in_view(0, listeners.len()) {
                listener_name(
                    &header,
                    pos2(column_x(column) - 8.0, cells.top() - 13.0),
                    listeners[column],
                    colours,
                );
            }
        });
    clicked
}

fn legend_ui(ui: &mut Ui) {
    ui.horizontal_wrapped(|ui| {
        for (answer, meaning) in LEGEND {
            let look = Look::of(answer, ui);
            let text = RichText::new(format!("{} {meaning} ", look.icon)).color(look.colour);
            ui.add(Label::new(text).extend());
        }
    });
}

fn summary(topic: &KnownTopic, listeners: &[Column<'_>]) -> String {
    let receivers = listeners.iter().filter(|column| {
        let answer = column.answer(&topic.name);
        answer.receives_now() || answer.receives_later() || answer == Answer::Sent
    });
    let reached = text::list(receivers.map(|column| column.name()), 12);
    format!(
        "{} reaches {}",
        excerpt(&topic.name, 80),
        if reached.is_empty() {
            "nobody"
        } else {
            &reached
        }
    )
}

fn topic_name(painter: &Painter, at: Pos2, topic: &KnownTopic, colours: &Palette) {
    let note = if topic.is_reserved() {
        "reserved"
    } else if topic.is_known {
        ""
    } else {
        "typed"
    };
    let name = excerpt(&topic.name, if note.is_empty() { 24 } else { 17 });
    let drawn = painter.text(
        at,
        Align2::LEFT_CENTER,
        name,
        FontId::monospace(12.5),
        colours.text,
    );
    painter.text(
        drawn.right_center() + vec2(6.0, 0.0),
        Align2::LEFT_CENTER,
        note,
        FontId::proportional(10.5),
        colours.weak,
    );
}

fn listener_name(painter: &Painter, at: Pos2, column: Column<'_>, colours: &Palette) {
    let colour = match column {
        Column::Judged(listener) if !listener.is_agent => colours.weak,
        _ => colours.text,
    };
    let name = column.name();
    let text = painter.layout_no_wrap(excerpt(name, 18), FontId::proportional(12.0), colour);
    painter.add(TextShape::new(at, text, colour).with_angle(-FRAC_PI_4));
}
