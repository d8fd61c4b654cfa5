//! The two lists: who receives a topic, and what a subscription catches.

use eframe::egui::{RichText, Ui};
use mads_core::settings::Routing;
use mads_core::text::{self, counted, excerpt};
use mads_core::topic::{Miss, Subscription, is_reserved};

use super::marks;
use super::names::{KnownTopic, Listener, Names, Origin};
use crate::gui::kit::theme::Tone;
use crate::gui::kit::{icons, widgets};

/// Longer lists are cut, with a line that says so. The matrix has everything.
pub(super) const MAX_ROWS: usize = 60;

pub(super) const MAX_MISSES: usize = 5;

/// Looking for slips costs more than matching, so only so many are tried.
pub(super) const MAX_TRIED: usize = 300;

pub fn receivers_ui(ui: &mut Ui, names: &Names, topic: &str) {
    if topic.is_empty() {
        widgets::hint(ui, "Type a topic, or pick one, to see who receives it.");
        return;
    }
    if is_reserved(topic) {
        widgets::statement(
            ui,
            Tone::Info,
            "This topic is reserved: MADS itself uses it.",
        );
    }
    let from = |origin: Origin| {
        names
            .listeners
            .iter()
            .filter(move |listener| listener.origin == origin)
    };
    let receiving = |origin: Origin| -> Vec<&Listener> {
        from(origin)
            .filter(|listener| listener.catching(topic).is_some())
            .collect()
    };
    let (agents, connections) = (receiving(Origin::File), receiving(Origin::Connection));
    widgets::section(
        ui,
        &match agents.len() {
            0 => "No agent receives it".to_owned(),
            count => format!("Received by {}", counted(count, "agent")),
        },
    );
    rows_ui(ui, &agents, topic);

    let others = from(Origin::File).filter(|listener| {
        !listener.subscriptions.is_empty() && listener.catching(topic).is_none()
    });
    let missed_count = others.clone().count();
    let mut misses: Vec<(&Listener, &Subscription, Miss)> = others
        .take(MAX_TRIED)
        .filter_map(|listener| {
            let misses = listener
                .subscriptions
                .iter()
                .filter_map(|sub| Some((listener, sub, sub.miss(topic)?)));
            misses.min_by_key(|(.., miss)| !miss.is_slip)
        })
        .collect();
    misses.sort_by_key(|(.., miss)| !miss.is_slip);
    for (listener, subscription, miss) in misses.iter().take(MAX_MISSES) {
        miss_ui(
            ui,
            &listener.name,
            &format!("{:?}", subscription.text()),
            miss,
        );
    }
    more_ui(ui, missed_count, misses.len().min(MAX_MISSES));
    if !connections.is_empty() {
        widgets::section(
            ui,
            &format!(
                "Sent right now to {}",
                counted(connections.len(), "connection")
            ),
        );
        rows_ui(ui, &connections, topic);
    }
}

fn rows_ui(ui: &mut Ui, listeners: &[&Listener], topic: &str) {
    for listener in listeners.iter().take(MAX_ROWS) {
        let Some((subscription, is_automatic)) = listener.catching(topic) else {
            continue;
        };
        let reason = match excerpt(subscription.text(), 60) {
            text if is_automatic => format!("agents subscribe to {text} by themselves"),
            _ if subscription.is_catch_all() => "it subscribes to everything".to_owned(),
            _ if subscription.text() == topic => "it subscribes to exactly this".to_owned(),
            text if subscription.is_prefix() => format!("the topic begins with \"{text}\""),
            text => format!("the topic fits \"{text}\""),
        };
        ui.horizontal(|ui| {
            widgets::tone_icon(ui, Tone::Good);
            let name = excerpt(&listener.name, 60);
            widgets::column(ui, name_width(ui), |ui| {
                widgets::spoken_as(widgets::cell(ui, &name), format!("{name} receives it"))
            });
            widgets::column(ui, 150.0, |ui| marks::topic_ui(ui, topic, subscription));
            widgets::cell(ui, RichText::new(reason).weak());
        });
    }
    more_ui(ui, listeners.len(), MAX_ROWS);
}

pub fn catches_ui(
    ui: &mut Ui,
    names: &Names,
    subscriptions: &[Subscription],
    routing: Option<&Routing>,
) {
    let catching = |topic: &KnownTopic| {
        subscriptions
            .iter()
            .find(|it| it.matches(topic.name.as_bytes()))
    };
    let (caught, others): (Vec<&KnownTopic>, Vec<&KnownTopic>) = names
        .topics
        .iter()
        .partition(|topic| catching(topic).is_some());
    if subscriptions.iter().any(|it| it.text().is_empty()) {
        widgets::hint(
            ui,
            "Type a subscription above. This is what the empty one catches.",
        );
    }
    widgets::section(
        ui,
        &format!(
            "Catches {} of {}",
            text::count(caught.len() as u64),
            counted(names.topics.len(), "topic")
        ),
    );
    for (topic, subscription) in caught
        .iter()
        .filter_map(|it| Some((it, catching(it)?)))
        .take(MAX_ROWS)
    {
        let publishers = routing
            .iter()
            .flat_map(|routing| &routing.agents)
            .filter(|agent| agent.publishes.as_ref() == Some(&topic.name));
        let origin = match text::list(publishers.map(|agent| &agent.name), 4) {
            agents if !agents.is_empty() => format!("from {agents}"),
            _ if topic.is_reserved() => "from MADS itself".to_owned(),
            _ if topic.is_known => "seen in the traffic".to_owned(),
            _ => "typed above".to_owned(),
        };
        ui.horizontal(|ui| {
            widgets::tone_icon(ui, Tone::Good);
            widgets::column(ui, name_width(ui), |ui| {
                marks::topic_ui(ui, &topic.name, subscription)
            });
            if topic.is_reserved() {
                widgets::badge(ui, Tone::Info, "reserved");
            }
            widgets::cell(ui, RichText::new(origin).weak());
        });
    }
    more_ui(ui, caught.len(), MAX_ROWS);
    let slips = others.iter().take(MAX_TRIED).filter_map(|topic| {
        Some((
            topic,
            subscriptions
                .iter()
                .find_map(|it| it.miss(&topic.name).filter(|miss| miss.is_slip))?,
        ))
    });
    for (topic, miss) in slips.take(MAX_MISSES) {
        miss_ui(ui, &topic.name, "", &miss);
    }
}

pub(super) fn miss_ui(ui: &mut Ui, name: &str, subscription: &str, miss: &Miss) {
    ui.horizontal(|ui| {
        if miss.is_slip {
            widgets::tone_icon(ui, Tone::Warning);
        } else {
            ui.label(RichText::new(icons::MINUS_CIRCLE).size(15.0).weak());
        }
        widgets::column(ui, name_width(ui), |ui| {
            widgets::cell(ui, RichText::new(excerpt(name, 60)).weak())
        });
        if !subscription.is_empty() {
            widgets::column(ui, 150.0, |ui| {
                widgets::cell(
                    ui,
                    RichText::new(excerpt(subscription, 60)).monospace().weak(),
                )
            });
        }
        let reason = RichText::new(format!("misses: {}", excerpt(&miss.reason, 200)));
        widgets::cell(ui, if miss.is_slip { reason } else { reason.weak() });
    });
}

pub(super) fn name_width(ui: &Ui) -> f32 {
    (ui.max_rect().width() * 0.3).clamp(120.0, 280.0)
}

pub(super) fn more_ui(ui: &mut Ui, count: usize, shown: usize) {
    if count > shown {
        ui.weak(format!(
            "… and {} more",
            text::count((count - shown) as u64)
        ));
    }
}
