//! All that is known of one agent.

use std::collections::BTreeSet;

use eframe::egui::{Grid, Label, RichText, Ui};
use mads_core::health::{AgentStatus, Observation, feeders_of, why_nothing_arrives};
use mads_core::settings::Role;
use mads_core::text::{self, excerpt};

use super::AgentsInputs;
use super::connections::{connections_ui, topic_name};
use super::start_command::start_command;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::intent::{Intent, SettingsIntent};
use crate::gui::model::security::agent_flags;
use crate::gui::pages::agents::events::{Happening, happenings};
use crate::units;

const LISTED: usize = 12;

const LISTED_EVENTS: usize = 5;

pub fn unchosen_ui(ui: &mut Ui, broker: &BrokerModel) {
    if !broker.status.agent_names().is_empty() {
        widgets::hint(
            ui,
            "Click an agent to see its connections, its topics and its events.",
        );
    } else if let Some(example) = command_for("feedback", broker) {
        widgets::hint(
            ui,
            "No agent is running. Click one for the command that starts it. Each takes the settings address, as in:",
        );
        command_ui(ui, &example);
    }
}

pub fn details_ui(
    ui: &mut Ui,
    agent: &AgentStatus,
    inputs: AgentsInputs<'_>,
    is_asking_why: &mut bool,
    intents: &mut Vec<Intent>,
) {
    let AgentsInputs { broker, sources } = inputs;
    let (status, section) = (&broker.status, broker.routing.agent(&agent.name));
    widgets::sides(
        ui,
        |ui| {
            if section.is_some()
                && widgets::button(ui, icons::SLIDERS_HORIZONTAL, "Its settings").clicked()
            {
                intents.push(SettingsIntent::OpenSection(agent.name.clone()).into());
            }
            ui.toggle_value(
                is_asking_why,
                widgets::with_icon(icons::QUESTION, "Why does it get nothing?"),
            )
            .accessible_name("Why does it get nothing?");
        },
        |ui| widgets::heading(ui, &excerpt(&agent.name_and_host(), 40)),
    );
    let seen = Observation {
        routing: &broker.routing,
        agents: &status.agents,
        peers: &status.peers,
        problems: &status.problems,
    };
    if *is_asking_why {
        widgets::card(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for check in why_nothing_arrives(agent, seen).iter().take(LISTED) {
                widgets::statement(ui, check.severity.into(), &check.message);
            }
        });
    }

    let own = Vec::from_iter(
        status
            .peers
            .iter()
            .filter(|it| agent.connections.contains(&it.id)),
    );
    let topics_of = |role: Role| {
        let topics = own
            .iter()
            .filter(|it| it.role == role)
            .flat_map(|peer| peer.topics.iter().map(|topic| topic_name(topic, peer)));
        text::list(BTreeSet::from_iter(topics), LISTED)
    };
    let declared = |topics: String| {
        if topics.is_empty() {
            "nothing".to_owned()
        } else {
            format!("nothing now; its section says {topics}")
        }
    };
    let or = |seen: String, other: String| if seen.is_empty() { other } else { seen };
    let subscriptions = section
        .into_iter()
        .flat_map(|it| &it.subscriptions)
        .map(|it| format!("{:?}", it.text()));
    let facts = [
        (
            "Publishes",
            or(
                topics_of(Role::Publisher),
                declared(text::list(section.and_then(|it| it.publishes.as_ref()), 1)),
            ),
        ),
        (
            "Subscribes to",
            or(
                topics_of(Role::Subscriber),
                declared(text::list(subscriptions, LISTED)),
            ),
        ),
        (
            "Is fed by",
            or(
                text::list(feeders_of(&agent.connections, seen), LISTED),
                "nobody".to_owned(),
            ),
        ),
    ];
    Grid::new("facts")
        .num_columns(2)
        .spacing([12.0, 2.0])
        .min_row_height(18.0)
        .show(ui, |ui| {
            for (title, text) in facts {
                ui.weak(title);
                ui.add(Label::new(text).wrap());
                ui.end_row();
            }
            if let Some(command) = command_for(&agent.name, broker).filter(|_| !agent.is_board) {
                ui.weak("Starts with");
                command_ui(ui, &command);
                ui.end_row();
            }
        });
    if !own.is_empty() {
        connections_ui(ui, &own, sources.now);
    }
    let events = happenings(sources.first(), sources, broker);
    ui.add_space(4.0);
    for event in events
        .iter()
        .rev()
        .filter(|it| it.agent == agent.name)
        .take(LISTED_EVENTS)
    {
        event_ui(ui, event);
    }
}

fn command_for(name: &str, broker: &BrokerModel) -> Option<String> {
    let flags = broker.status.encrypted.then(|| {
        agent_flags(
            "NAME",
            broker.file().map_or("broker", |it| &it.key_name),
            "FOLDER",
        )
    });
    start_command(name, broker.routing.agent(name), &broker.status, flags)
}

fn command_ui(ui: &mut Ui, command: &str) {
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        widgets::copy_button(ui, command, "Copy the command");
        widgets::cell(ui, RichText::new(text::printable(command)).monospace());
    });
}

fn event_ui(ui: &mut Ui, event: &Happening<'_>) {
    let (icon, colour) = event.look(ui.visuals());
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.horizontal(|ui| {
        ui.label(
            RichText::new(units::local_time(event.at, "%m-%d %H:%M:%S"))
                .monospace()
                .weak(),
        );
        ui.colored_label(colour, icon);
        widgets::cell(
            ui,
            excerpt(&format!("{}  {}", event.kind, event.detail), 300),
        );
    });
}
