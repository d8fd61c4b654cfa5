//! All that is known of one agent.

use std::collections::BTreeSet;

use eframe::egui::{Button, Grid, Label, RichText, Ui};
use mads_core::broker::Peer;
use mads_core::health::{AgentStatus, Problem, feeders_of, why_nothing_arrives};
use mads_core::settings::Role;
use mads_core::text::{self, excerpt};
use mads_core::topic::{Subscription, Syntax};

use super::AgentsInputs;
use super::commands::tell_one_ui;
use super::connections::{connections_ui, topic_name};
use super::start_command::start_command;
use super::state::state_text;
use crate::gui::kit::{icons, widgets};
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::intent::{Dialog, Intent, SettingsIntent, ShellIntent};
use crate::gui::model::security::agent_flags;
use crate::gui::pages::agents::events::{Happening, happenings};
use crate::gui::pages::agents::processes::{self, Row};
use crate::units;

const LISTED: usize = 12;

const LISTED_EVENTS: usize = 5;

pub fn unchosen_ui(ui: &mut Ui, broker: &BrokerModel) {
    let hint = "Click an agent to see its topics, its connections and the command that starts it.";
    if !broker.status.processes.is_empty() {
        let hint = "Click a row to start or stop it, and to see its command, its topics and its connections.";
        widgets::empty(ui, icons::CPU, hint);
    } else if broker.status.agent_names().is_empty()
        && let Some(example) = command_for("feedback", broker)
    {
        widgets::heading(ui, "No agent is running");
        widgets::hint(
            ui,
            format!("{hint} Each takes the settings address, as in:"),
        );
        command_ui(ui, &example);
    } else {
        widgets::empty(ui, icons::CPU, hint);
    }
}

pub fn details_ui(
    ui: &mut Ui,
    row: Row<'_>,
    inputs: AgentsInputs<'_>,
    is_asking_why: &mut bool,
    intents: &mut Vec<Intent>,
) {
    if row.process.is_some() {
        processes::details_ui(
            ui,
            &row,
            inputs.broker,
            inputs.problems,
            inputs.sources.now,
            intents,
        );
    }
    if let Some(agent) = row.agent {
        agent_ui(
            ui,
            agent,
            row.process.is_some(),
            inputs,
            is_asking_why,
            intents,
        );
    }
}

fn agent_ui(
    ui: &mut Ui,
    agent: &AgentStatus,
    has_process: bool,
    inputs: AgentsInputs<'_>,
    is_asking_why: &mut bool,
    intents: &mut Vec<Intent>,
) {
    let AgentsInputs {
        broker,
        problems,
        sources,
    } = inputs;
    let status = &broker.status;
    let section = broker.routing.agent(&agent.name);
    if has_process {
        widgets::section(ui, &format!("Its agent, {}", excerpt(&agent.name, 40)));
    } else {
        title_ui(ui, agent, problems.of_agent(agent).next());
    }
    // The process's own details have its failure.
    let others = problems
        .of_agent(agent)
        .filter(|it| it.code != "process-failed");
    for problem in others.take(LISTED_EVENTS) {
        let text = format!("{} {}", problem.message, problem.evidence);
        widgets::statement(ui, problem.severity.into(), &excerpt(&text, 600));
    }
    ui.horizontal_wrapped(|ui| {
        if !has_process {
            tell_one_ui(ui, agent, broker, intents);
        }
        if section.is_some() {
            section_buttons_ui(ui, &agent.name, intents);
        }
        let question = "Why does it get nothing?";
        let button = Button::new(widgets::with_icon(icons::QUESTION, question));
        if ui
            .add(button.selected(*is_asking_why))
            .accessible_name(question)
            .clicked()
        {
            *is_asking_why = !*is_asking_why;
        }
    });
    let seen = broker.observation();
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
            .flat_map(|peer| names_of_topics(peer));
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
            for (title, text) in facts.into_iter().chain(conduct_of(agent, sources.now)) {
                ui.weak(title);
                ui.add(Label::new(text).wrap());
                ui.end_row();
            }
        });
    if !agent.is_board
        && !has_process
        && let Some(command) = command_for(&agent.name, broker)
    {
        widgets::section(ui, "Start command");
        command_ui(ui, &command);
    }
    if !own.is_empty() {
        widgets::section(ui, "Connections");
        connections_ui(ui, &own, sources.now);
    }
    let mut events = happenings(sources.first(), sources, broker);
    events.retain(|it| it.agent == agent.name);
    if !events.is_empty() {
        widgets::section(ui, "Its latest events");
    }
    for event in events.iter().rev().take(LISTED_EVENTS) {
        event_ui(ui, event, sources.now);
    }
}

/// What it has done, as far as there is anything to say.
fn conduct_of(agent: &AgentStatus, now: f64) -> Vec<(&'static str, String)> {
    let mut facts = Vec::new();
    if let Some(at) = agent.last_message {
        facts.push(("Last message", units::dated_time(at, now)));
    }
    if agent.instances > 1 {
        facts.push(("Instances", agent.instances.to_string()));
    }
    if agent.restarts > 0 {
        facts.push(("Restarts", text::count(agent.restarts)));
    }
    if let Some(offset) = agent.clock_offset {
        let side = if offset > 0.0 { "ahead of" } else { "behind" };
        let clock = match offset.abs() {
            ..1.0 => "within a second of the broker's".to_owned(),
            seconds => format!("{} {side} the broker's", units::duration(seconds.round())),
        };
        facts.push(("Clock", clock));
    }
    if let Some(error) = agent.last_error.as_ref().filter(|it| !it.is_current) {
        let time = units::dated_time(error.at, now);
        facts.push((
            "Earlier error",
            format!("{time}: {}", excerpt(&error.text, 300)),
        ));
    }
    facts
}

/// A subscriber's prefix is shown as the patterns that it stands for, where those are known.
fn names_of_topics(peer: &Peer) -> Vec<String> {
    let told = peer
        .agent
        .iter()
        .filter_map(|it| it.sub_topic.as_deref())
        .flatten();
    let entries = Vec::from_iter(told.map(|text| Subscription::new(Syntax::Mads, text)));
    let mut names = Vec::new();
    for topic in peer.topics.iter() {
        let is_behind = |it: &&Subscription| it.wire_prefix().as_bytes() == topic.as_bytes();
        let behind = Vec::from_iter(entries.iter().filter(is_behind));
        if peer.role == Role::Subscriber && behind.iter().any(|it| it.text() != it.wire_prefix()) {
            names.extend(behind.iter().map(|it| it.text().to_owned()));
        } else {
            names.push(topic_name(topic, peer));
        }
    }
    names
}

fn title_ui(ui: &mut Ui, agent: &AgentStatus, worst: Option<&Problem>) {
    widgets::sides(
        ui,
        |ui| ui.label(state_text(agent, worst, ui.visuals())),
        |ui| widgets::cell(ui, RichText::new(excerpt(&agent.name, 60)).heading()),
    );
    let mut facts = Vec::new();
    if let Some(host) = &agent.host {
        facts.push(format!("On {}", excerpt(host, 60)));
    }
    if agent.is_board {
        facts.push("A board".to_owned());
    } else if let Some(version) = &agent.version {
        facts.push(format!("MADS {}", excerpt(version, 20)));
    }
    if let Some(at) = agent.last_seen {
        facts.push(units::local_time(at, "Last seen %b %-d %H:%M:%S"));
    }
    if !facts.is_empty() {
        widgets::hint(ui, facts.join("  ·  "));
    }
}

fn section_buttons_ui(ui: &mut Ui, section: &str, intents: &mut Vec<Intent>) {
    if widgets::button(ui, icons::SLIDERS_HORIZONTAL, "Its settings").clicked() {
        intents.push(SettingsIntent::OpenSection(section.to_owned()).into());
    }
    let python = widgets::button(ui, icons::BRACKETS_CURLY, "Python agent…");
    if python
        .on_hover_text("Shows a Python script that runs as this agent")
        .clicked()
    {
        intents.push(ShellIntent::Open(Dialog::PythonAgent(section.to_owned())).into());
    }
}

fn command_for(name: &str, broker: &BrokerModel) -> Option<String> {
    let keys = broker.key_folder();
    let broker_key = keys.as_ref().map_or("broker", |it| &it.key_name);
    let flags = broker
        .status
        .encrypted
        .then(|| agent_flags("NAME", broker_key, "FOLDER"));
    start_command(name, broker.routing.agent(name), &broker.status, flags)
}

fn command_ui(ui: &mut Ui, command: &str) {
    widgets::card(ui, |ui| {
        ui.horizontal_top(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            widgets::copy_button(ui, command, "Copy the command");
            let text = RichText::new(text::printable(command)).monospace();
            ui.add(Label::new(text).wrap().selectable(true));
        });
    });
}

fn event_ui(ui: &mut Ui, event: &Happening<'_>, now: f64) {
    let (icon, colour) = event.look(ui.visuals());
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.horizontal(|ui| {
        ui.label(
            RichText::new(units::dated_time(event.at, now))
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
