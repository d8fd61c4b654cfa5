//! The list of agents, and beneath it all that is known of the chosen one.

mod commands;
mod connections;
mod details;
mod start_command;
mod table;

use std::net::IpAddr;

use eframe::egui::{Frame, Margin, Panel, ScrollArea, Ui};
use mads_core::health::{AgentState, AgentStatus};
use mads_core::settings::Role;
use mads_core::text::counted;

use crate::gui::kit::focus::FollowFocus as _;
use crate::gui::kit::widgets;
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::intent::Intent;
use crate::gui::model::sources::Sources;
use crate::gui::parts::contact::ContactView;

#[derive(Clone, Copy)]
pub struct AgentsInputs<'a> {
    pub broker: &'a BrokerModel,
    pub sources: &'a Sources,
}

#[derive(Default)]
pub struct AgentsView {
    chosen: Option<Choice>,
    /// Whether the details answer why it gets nothing.
    is_asking_why: bool,
    filter: String,
    contact: ContactView,
}

/// A row of the list.
#[derive(Clone, PartialEq)]
enum Choice {
    Agent(String, Option<IpAddr>),
    /// The connections of inspectors, and those with no name.
    Others,
}

impl AgentsView {
    pub fn ui(&mut self, ui: &mut Ui, inputs: AgentsInputs<'_>, intents: &mut Vec<Intent>) {
        let AgentsInputs { broker, sources } = inputs;
        if !broker.rights.observe {
            return self.contact.ui(ui, broker, intents);
        }
        let status = &broker.status;
        widgets::sides(
            ui,
            |ui| commands::commands_ui(ui, broker, intents),
            |ui| {
                widgets::text_field(ui, &mut self.filter, "Filter the agents", "Filter", 110.0);
                widgets::cell(ui, summary(&status.agents));
            },
        );
        let owned = std::collections::HashSet::<u64>::from_iter(
            status
                .agents
                .iter()
                .flat_map(|it| it.connections.iter().copied()),
        );
        let others = Vec::from_iter(
            status
                .peers
                .iter()
                .filter(|it| it.role != Role::Settings && !owned.contains(&it.id)),
        );

        let frame = Frame::new().inner_margin(Margin {
            top: 6,
            ..Margin::ZERO
        });
        let height = ui.available_height();
        let panel = Panel::bottom("agent")
            .frame(frame)
            .resizable(true)
            .default_size(height * 0.48)
            .size_range(60.0..=(height * 0.8).max(60.0));
        panel.show(ui, |ui| {
            ScrollArea::vertical()
                .id_salt("details")
                .auto_shrink(false)
                .min_scrolled_height(0.0)
                .follow_focus(ui, |ui| match &self.chosen {
                    Some(Choice::Others) => {
                        widgets::heading(ui, "Other connections");
                        widgets::hint(
                            ui,
                            "Those of inspectors, and those that no agent can be told for.",
                        );
                        connections::connections_ui(ui, &others, sources.now);
                    }
                    Some(Choice::Agent(name, address))
                        if let Some(agent) = find(&status.agents, name, *address) =>
                    {
                        details::details_ui(ui, agent, inputs, &mut self.is_asking_why, intents);
                    }
                    _ => details::unchosen_ui(ui, broker),
                });
        });

        let filter = self.filter.trim().to_lowercase();
        let mut shown =
            Vec::from_iter(status.agents.iter().filter(|it| {
                filter.is_empty() || it.name_and_host().to_lowercase().contains(&filter)
            }));
        // What has never run comes last. The others keep their places, so that no row moves as it
        // changes.
        shown.sort_by_key(|it| it.host.is_none());
        let chosen = match &self.chosen {
            Some(Choice::Agent(name, address)) => find(&status.agents, name, *address)
                .map(|it| Choice::Agent(it.name.clone(), it.address)),
            other => other.clone(),
        };
        if let Some(clicked) =
            table::table_ui(ui, &shown, others.len(), chosen.as_ref(), sources.now)
        {
            (self.chosen, self.is_asking_why) = (Some(clicked), false);
        }
    }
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

fn summary(agents: &[AgentStatus]) -> String {
    let states = [
        AgentState::Running,
        AgentState::Lost,
        AgentState::Stopped,
        AgentState::NotStarted,
    ];
    let counts = states.map(|state| (agents.iter().filter(|it| it.state == state).count(), state));
    let parts = Vec::from_iter(
        counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, state)| format!("{count} {state}")),
    );
    if parts.is_empty() {
        counted(0, "agent")
    } else {
        parts.join(", ")
    }
}
