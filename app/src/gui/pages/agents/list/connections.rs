//! A card for each connection.

use std::cmp::Reverse;

use eframe::egui::{Align, Grid, RichText, Ui, vec2};
use mads_core::broker::{Count, Peer, Traffic};
use mads_core::settings::Role;
use mads_core::text::{self, counted, excerpt};
use mads_core::topic::Topic;

use crate::gui::kit::theme::Tone;
use crate::gui::kit::widgets;
use crate::units;

const LINE_HEIGHT: f32 = 18.0;

/// Three lines, and the margins of their card.
const CARD_HEIGHT: f32 = 3.0 * LINE_HEIGHT + 20.0;

/// A connection's details name this many of its busiest topics.
const LISTED_TOPICS: usize = 12;

pub fn connections_ui(ui: &mut Ui, peers: &[&Peer], now: f64) {
    for peer in peers {
        // A card that is out of view only takes its room.
        if ui
            .clip_rect()
            .y_range()
            .expand(CARD_HEIGHT)
            .contains(ui.cursor().top())
        {
            ui.push_id(peer.id, |ui| {
                widgets::card(ui, |ui| connection_ui(ui, peer, now))
            });
        } else {
            ui.allocate_space(vec2(0.0, CARD_HEIGHT));
        }
    }
}

fn connection_ui(ui: &mut Ui, peer: &Peer, now: f64) {
    ui.spacing_mut().item_spacing = vec2(6.0, 0.0);
    ui.spacing_mut().interact_size.y = LINE_HEIGHT;
    widgets::sides(
        ui,
        |ui| {
            ui.label(counted(peer.traffic.total.messages as usize, "message"))
                .on_hover_ui(|ui| counts_ui(ui, &peer.traffic));
        },
        |ui| agent_ui(ui, peer),
    );
    let place = peer
        .address
        .map_or("over ipc".to_owned(), |at| format!("at {at}"));
    widgets::sides(
        ui,
        |ui| {
            widgets::age(ui, peer.since, now)
                .on_hover_text(units::local_time(peer.since, "Since %Y-%m-%d %H:%M:%S"));
        },
        |ui| widgets::cell(ui, RichText::new(format!("{} {place}", peer.role)).weak()),
    );
    ui.horizontal(|ui| topics_ui(ui, peer));
}

fn agent_ui(ui: &mut Ui, peer: &Peer) {
    let key = peer
        .key_name
        .as_ref()
        .map(|name| format!(" Its key is {name}."))
        .unwrap_or_default();
    let Some(agent) = &peer.agent else {
        let reason = if peer.awaits_only_commands() {
            "It listens only for commands, as every agent that just publishes does."
        } else {
            "It has not said who it is, and no settings request fits it."
        };
        ui.weak("unnamed").on_hover_text(format!("{reason}{key}"));
        return;
    };
    let name = excerpt(&agent.name, 60);
    let (mark, basis) = match (agent.is_guess, agent.inferred) {
        (true, _) => ("  a guess", "It would fit another agent as well"),
        (false, true) => (
            "  inferred",
            "Inferred from its computer, its time of connecting and its topics",
        ),
        (false, false) => ("", "The connection gave this name itself"),
    };
    let mut text = eframe::egui::text::LayoutJob::default();
    let mut append =
        |part: RichText| part.append_to(&mut text, ui.style(), Default::default(), Align::Center);
    append(RichText::new(&name).color(ui.visuals().text_color()));
    if agent.inferred {
        append(RichText::new(mark).small().weak());
    }
    widgets::cell(ui, text).on_hover_text(format!("{basis}.{key}"));
}

/// A connection's messages and bytes, by topic.
fn counts_ui(ui: &mut Ui, traffic: &Traffic) {
    let mut busiest: Vec<&(Topic, Count)> = traffic.by_topic.iter().collect();
    busiest.sort_by_key(|(_, count)| Reverse(count.messages));
    busiest.truncate(LISTED_TOPICS);
    let others = busiest
        .iter()
        .fold(traffic.total, |rest, (_, count)| rest - *count);
    let named = busiest
        .iter()
        .map(|(topic, count)| (excerpt(&topic.to_string(), 60), *count));
    let rest = (others.messages > 0 || busiest.is_empty()).then(|| {
        let name = if busiest.is_empty() {
            "All topics"
        } else {
            "Other topics"
        };
        (name.to_owned(), others)
    });
    Grid::new("counts").show(ui, |ui| {
        for (name, count) in named.chain(rest) {
            ui.label(name);
            ui.label(counted(count.messages as usize, "message"));
            ui.weak(units::bytes(count.bytes as f64));
            ui.end_row();
        }
    });
}

fn topics_ui(ui: &mut Ui, peer: &Peer) {
    let traffic = &peer.traffic;
    if peer.is_unanswering {
        widgets::badge(ui, Tone::Error, "no answer").on_hover_text(format!(
            "Its computer or its link is down. The connection is kept, and {} wait for it.",
            units::bytes(traffic.queued_bytes as f64)
        ));
    }
    if peer.falling_behind && traffic.queued_bytes == 0 {
        widgets::badge(ui, Tone::Error, "not reading")
            .on_hover_text("It has not taken what it was sent 10 s ago.");
    } else if peer.falling_behind {
        let bytes = units::bytes(traffic.queued_bytes as f64);
        let age = units::duration(traffic.queued_seconds);
        widgets::badge(ui, Tone::Error, &format!("{bytes}, {age} behind")).on_hover_text(
            "It reads too slowly. This much waits for it, and the oldest message has waited this \
             long.",
        );
    }
    if traffic.dropped > 0 {
        widgets::badge(
            ui,
            Tone::Error,
            &format!("{} lost", text::count(traffic.dropped)),
        )
        .on_hover_text("These of its messages did not fit in a pause");
    }
    widgets::cell(
        ui,
        text::list(
            peer.topics.iter().map(|topic| topic_name(topic, peer)),
            LISTED_TOPICS,
        ),
    );
}

pub fn topic_name(topic: &Topic, peer: &Peer) -> String {
    match topic.as_bytes() {
        [] if peer.role == Role::Subscriber => "everything".to_owned(),
        _ => topic.label(),
    }
}
