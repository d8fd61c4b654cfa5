//! The Tester pane: which subscriptions match a topic, and why.

mod marks;
mod overlaps;

use std::collections::BTreeSet;

use eframe::egui::{Button, RichText, ScrollArea, TextStyle, Ui};
use mads_core::topic::{Agent, Overlap, Routing, Subscription, Syntax};

use crate::gui::action::Action;
use crate::gui::state::{Session, State};
use crate::gui::theme::Tone;
use crate::gui::{format, widgets};
use crate::units;

/// Longer lists are cut, with a line that says so.
const MAX_ROWS: usize = 200;
const MAX_SUGGESTIONS: usize = 16;

#[derive(Clone, Copy, Default, PartialEq)]
enum Mode {
    #[default]
    Topic,
    Subscription,
}

#[derive(Default)]
pub struct TesterView {
    mode: Mode,
    topic: String,
    subscription: String,
    /// Every topic in the settings or in the traffic.
    names: BTreeSet<String>,
    overlaps: Vec<Overlap>,
    /// The revision of the settings and the number of live topics that those were made from.
    made_from: Option<(u64, usize)>,
}

impl TesterView {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        state: &State,
        session: &Session,
        _actions: &mut Vec<Action>,
    ) {
        self.gather(state, session);
        let routing: &Routing = session.editor.routing();
        ui.horizontal(|ui| {
            let modes = [
                (Mode::Topic, "Who receives a topic"),
                (Mode::Subscription, "What a subscription catches"),
            ];
            widgets::choice(ui, &mut self.mode, &modes);
        });
        let (text, name, hint): (&mut String, &str, &str) = match self.mode {
            Mode::Topic => (
                &mut self.topic,
                "Topic to test",
                "Type a topic, or pick one below",
            ),
            Mode::Subscription => (
                &mut self.subscription,
                "Subscription to test",
                "A prefix such as sens, or a pattern such as room/+/temp",
            ),
        };
        ui.add(
            widgets::text_edit(text, hint, f32::INFINITY)
                .id_salt(name)
                .font(TextStyle::Monospace),
        )
        .accessible_name(name);
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            match self.mode {
                Mode::Topic => {
                    self.suggestions_ui(ui);
                    receivers_ui(ui, routing, &self.topic);
                }
                Mode::Subscription => self.catches_ui(ui, routing),
            }
            overlaps::overlaps_ui(ui, &self.overlaps);
        });
    }

    fn gather(&mut self, state: &State, session: &Session) {
        let history = state.store.read();
        let live = || {
            history
                .source(&session.source)
                .map(|source| source.topics())
        };
        let inputs: (u64, usize) = (
            session.editor.revision(),
            live().map_or(0, |topics| topics.len()),
        );
        if self.made_from.replace(inputs) != Some(inputs) {
            let routing: &Routing = session.editor.routing();
            let live = live()
                .into_iter()
                .flatten()
                .map(|(topic, _)| topic.to_string());
            self.names = routing.topics().map(str::to_owned).chain(live).collect();
            drop(history);
            self.overlaps = routing.overlaps(self.names.iter().map(String::as_str));
        }
    }

    fn suggestions_ui(&mut self, ui: &mut Ui) {
        let is_complete: bool = self.names.contains(&self.topic);
        let fitting = self
            .names
            .iter()
            .filter(|name| is_complete || name.contains(self.topic.as_str()));
        let mut picked: Option<&String> = None;
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = [4.0, 4.0].into();
            for name in fitting.take(MAX_SUGGESTIONS) {
                let shown: String = format::excerpt(name, 40);
                let chip = Button::new(RichText::new(&shown).monospace())
                    .corner_radius(12)
                    .selected(*name == self.topic);
                if ui
                    .add(chip)
                    .accessible_name(format!("Test {shown}"))
                    .clicked()
                {
                    picked = Some(name);
                }
            }
        });
        if let Some(name) = picked {
            self.topic = name.clone();
        }
    }

    fn catches_ui(&self, ui: &mut Ui, routing: &Routing) {
        let subscription = Subscription::new(Syntax::Mads, &self.subscription);
        let caught: Vec<&String> = self
            .names
            .iter()
            .filter(|name| subscription.matches(name.as_bytes()))
            .collect();
        widgets::hint(
            ui,
            match () {
                () if self.subscription.is_empty() => "The empty subscription catches everything.",
                () if subscription.is_prefix() => {
                    "With no + or #, it catches every topic that begins with these characters."
                }
                () => {
                    "Levels are split at /. A + stands for one level, and a final # for all the rest."
                }
            },
        );
        widgets::section(
            ui,
            &format!(
                "Catches {} of {}",
                caught.len(),
                units::counted(self.names.len(), "known topic")
            ),
        );
        for name in caught.iter().take(MAX_ROWS) {
            let publishers = routing
                .agents
                .iter()
                .filter(|agent| agent.publishes.as_ref() == Some(*name));
            let publishers: Vec<&str> = publishers.map(|agent| agent.name.as_str()).collect();
            ui.horizontal(|ui| {
                widgets::tone_icon(ui, Tone::Good);
                widgets::column(ui, 220.0, |ui| marks::topic_ui(ui, name, &subscription));
                let origin: String = if publishers.is_empty() {
                    "seen in the traffic".to_owned()
                } else {
                    format!("from {}", publishers.join(", "))
                };
                widgets::cell(ui, RichText::new(origin).weak());
            });
        }
        more_ui(ui, caught.len());
    }
}

fn receivers_ui(ui: &mut Ui, routing: &Routing, topic: &str) {
    if topic.is_empty() {
        return;
    }
    let (receivers, others): (Vec<&Agent>, Vec<&Agent>) = routing
        .agents
        .iter()
        .partition(|agent| agent.receives(topic.as_bytes()));
    let title: String = match receivers.len() {
        0 => "No agent receives it".to_owned(),
        count => format!("Received by {}", units::counted(count, "agent")),
    };
    widgets::section(ui, &title);
    for agent in receivers.iter().take(MAX_ROWS) {
        for subscription in agent
            .subscriptions
            .iter()
            .filter(|sub| sub.matches(topic.as_bytes()))
        {
            ui.horizontal(|ui| {
                widgets::tone_icon(ui, Tone::Good);
                let name: String = format::excerpt(&agent.name, 60);
                widgets::column(ui, 130.0, |ui| {
                    widgets::spoken_as(widgets::cell(ui, &name), format!("{name} receives it"))
                });
                widgets::column(ui, 170.0, |ui| marks::topic_ui(ui, topic, subscription));
                widgets::cell(ui, RichText::new(reason(subscription, topic)).weak());
            });
        }
    }
    more_ui(ui, receivers.len());
    let listeners: Vec<&str> = others
        .iter()
        .filter(|agent| !agent.subscriptions.is_empty())
        .map(|agent| agent.name.as_str())
        .collect();
    if !listeners.is_empty() {
        widgets::hint(
            ui,
            format!(
                "Subscribed to other topics only: {}.",
                format::excerpt(&listeners.join(", "), 400)
            ),
        );
    }
}

fn reason(subscription: &Subscription, topic: &str) -> String {
    match format::excerpt(subscription.text(), 60) {
        text if text.is_empty() => "it subscribes to everything".to_owned(),
        _ if subscription.text() == topic => "it subscribes to exactly this".to_owned(),
        text if subscription.is_prefix() => format!("the topic begins with \"{text}\""),
        text => format!("the topic fits \"{text}\""),
    }
}

fn more_ui(ui: &mut Ui, count: usize) {
    if count > MAX_ROWS {
        ui.weak(format!(
            "… and {} more",
            units::count((count - MAX_ROWS) as u64)
        ));
    }
}
