//! The list of agents, and all that is known of the chosen one.

mod commands;
mod connections;
mod details;
mod start_command;
mod state;
mod table;

use std::collections::HashSet;
use std::net::IpAddr;

use eframe::egui::{RichText, ScrollArea, Ui};
use mads_core::broker::{Peer, Status};
use mads_core::health::AgentStatus;
use mads_core::settings::Role;

use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::{theme, widgets};
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::intent::Intent;
use crate::gui::model::problems::ProblemsModel;
use crate::gui::model::session::Session;
use crate::gui::model::sources::Sources;

#[derive(Clone, Copy)]
pub struct AgentsInputs<'a> {
    pub broker: &'a BrokerModel,
    pub problems: &'a ProblemsModel,
    pub sources: &'a Sources,
}

impl<'a> AgentsInputs<'a> {
    pub fn of(session: &'a Session) -> Self {
        Self {
            broker: &session.broker,
            problems: &session.problems,
            sources: &session.sources,
        }
    }
}

#[derive(Default)]
pub struct AgentsView {
    chosen: Option<Choice>,
    /// Whether the details answer why it gets nothing.
    is_asking_why: bool,
    filter: String,
}

/// A row of the list.
#[derive(Clone, PartialEq)]
enum Choice {
    Agent(String, Option<IpAddr>),
    /// The connections of inspectors, and those with no name.
    Others,
}

impl AgentsView {
    pub fn choose(&mut self, agent: String) {
        self.chosen = Some(Choice::Agent(agent, None));
        self.is_asking_why = false;
    }

    /// Returns whether a row was clicked.
    pub fn table_ui(
        &mut self,
        ui: &mut Ui,
        inputs: AgentsInputs<'_>,
        intents: &mut Vec<Intent>,
    ) -> bool {
        let AgentsInputs {
            broker, problems, ..
        } = inputs;
        let status = &broker.status;
        widgets::sides(
            ui,
            |ui| {
                commands::tell_all_ui(ui, broker, intents);
                widgets::text_field(ui, &mut self.filter, "Filter the agents", "Filter", 90.0);
            },
            |ui| {
                widgets::cell(
                    ui,
                    RichText::new(state::summary(&status.agents, problems)).font(theme::bold(13.5)),
                )
            },
        );
        commands::logger_ui(ui, broker, intents);

        let filter = self.filter.trim().to_lowercase();
        let mut shown = Vec::from_iter(status.agents.iter());
        if !filter.is_empty() {
            shown.retain(|it| it.name_and_host().to_lowercase().contains(&filter));
        }
        // What has never run comes last. The others keep their places, so that no row moves as it
        // changes.
        shown.sort_by_key(|it| it.host.is_none());
        let chosen = match &self.chosen {
            Some(Choice::Agent(name, address)) => find(&status.agents, name, *address)
                .map(|it| Choice::Agent(it.name.clone(), it.address)),
            other => other.clone(),
        };
        let others = other_connections(status).len();
        let Some(clicked) = table::table_ui(ui, &shown, others, chosen.as_ref(), inputs) else {
            return false;
        };
        self.chosen = Some(clicked);
        self.is_asking_why = false;
        true
    }

    pub fn details_ui(&mut self, ui: &mut Ui, inputs: AgentsInputs<'_>, intents: &mut Vec<Intent>) {
        let status = &inputs.broker.status;
        let area = ScrollArea::vertical()
            .id_salt("details")
            .auto_shrink(false)
            .min_scrolled_height(0.0);
        area.follow_focus(ui, |ui| match &self.chosen {
            Some(Choice::Others) => {
                widgets::heading(ui, "Other connections");
                widgets::hint(ui, "Those of inspectors, and those that fit no agent.");
                connections::connections_ui(ui, &other_connections(status), inputs.sources.now);
            }
            Some(Choice::Agent(name, address))
                if let Some(agent) = find(&status.agents, name, *address) =>
            {
                details::details_ui(ui, agent, inputs, &mut self.is_asking_why, intents);
            }
            _ => details::unchosen_ui(ui, inputs.broker),
        });
    }
}

fn other_connections(status: &Status) -> Vec<&Peer> {
    let owned = HashSet::<&u64>::from_iter(status.agents.iter().flat_map(|it| &it.connections));
    let peers = status.peers.iter();
    peers
        .filter(|it| it.role != Role::Settings && !owned.contains(&it.id))
        .collect()
}

/// An agent that was chosen before it started has another address afterwards.
fn find<'a>(
    agents: &'a [AgentStatus],
    name: &str,
    address: Option<IpAddr>,
) -> Option<&'a AgentStatus> {
    agents
        .iter()
        .filter(|it| it.name == name)
        .min_by_key(|it| it.address != address)
}
