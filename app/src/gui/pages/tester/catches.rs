//! What a subscription catches.

use eframe::egui::{RichText, Ui};
use mads_core::settings::Routing;
use mads_core::text::{self, counted, excerpt};
use mads_core::topic::Subscription;

use super::marks;
use super::names::KnownTopic;
use super::rows::{Look, MAX_MISSES, MAX_ROWS, MAX_TRIED, miss_ui, more_ui};
use crate::gui::kit::theme::Tone;
use crate::gui::kit::widgets;

/// Returns the topic whose receivers the user has asked for.
pub fn catches_ui(
    ui: &mut Ui,
    topics: &[KnownTopic],
    subscriptions: &[Subscription],
    routing: Option<&Routing>,
) -> Option<String> {
    let mut caught = Vec::new();
    let mut others = Vec::new();
    for topic in topics {
        let is_match = |it: &&Subscription| it.matches(topic.name.as_bytes());
        match subscriptions.iter().find(is_match) {
            Some(subscription) => caught.push((topic, subscription)),
            None => others.push(topic),
        }
    }
    if subscriptions.iter().any(|it| it.text().is_empty()) {
        let text = "Type a subscription above. This is what the empty one catches.";
        widgets::hint(ui, text);
    }
    let count = text::count(caught.len() as u64);
    let all = counted(topics.len(), "topic");
    widgets::section(ui, &format!("Catches {count} of {all}"));
    let mut picked = None;
    for (topic, subscription) in caught.iter().take(MAX_ROWS) {
        if caught_ui(ui, topic, subscription, routing) {
            picked = Some(topic.name.clone());
        }
    }
    more_ui(ui, caught.len(), MAX_ROWS);
    let slips = others.iter().take(MAX_TRIED).filter_map(|topic| {
        let mut misses = subscriptions.iter().filter_map(|it| it.miss(&topic.name));
        Some((topic, misses.find(|miss| miss.is_slip)?))
    });
    for (topic, miss) in slips.take(MAX_MISSES) {
        miss_ui(ui, &topic.name, "", &miss);
    }
    picked
}

/// Returns whether its button was clicked.
fn caught_ui(
    ui: &mut Ui,
    topic: &KnownTopic,
    subscription: &Subscription,
    routing: Option<&Routing>,
) -> bool {
    let name_width = (ui.available_width() * 0.33).clamp(120.0, 280.0);
    let button = |ui: &mut Ui| {
        let name = format!("Who receives {}?", excerpt(&topic.name, 60));
        ui.small_button("Who receives it?").accessible_name(name)
    };
    let (button, ()) = widgets::sides(ui, button, |ui| {
        Look::of_tone(Tone::Good, ui).icon_ui(ui);
        widgets::column(ui, name_width, |ui| {
            marks::topic_ui(ui, &topic.name, subscription)
        });
        widgets::cell(ui, RichText::new(origin_of(topic, routing)).weak());
    });
    button.clicked()
}

fn origin_of(topic: &KnownTopic, routing: Option<&Routing>) -> String {
    let publishers = routing
        .iter()
        .flat_map(|routing| &routing.agents)
        .filter(|agent| agent.publishes.as_ref() == Some(&topic.name));
    match text::list(publishers.map(|agent| &agent.name), 4) {
        agents if !agents.is_empty() => format!("from {agents}"),
        _ if topic.is_reserved() => "reserved by MADS".to_owned(),
        _ if topic.is_known => "seen in the traffic".to_owned(),
        _ => "typed above".to_owned(),
    }
}
