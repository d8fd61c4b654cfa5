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
use mads_core::plan::ProcessStatus;
use mads_core::settings::Role;

use super::processes::{self, Row};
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
    Process(String),
    /// The connections of inspectors, and those with no name.
    Others,
}

impl Choice {
    fn of(row: &Row<'_>) -> Self {
        match (row.process, row.agent) {
            (Some(process), _) => Self::Process(process.name.clone()),
            (None, Some(agent)) => Self::Agent(agent.name.clone(), agent.address),
            (None, None) => Self::Others,
        }
    }
}

impl AgentsView {
    pub fn chosen_process<'a>(&self, status: &'a Status) -> Option<&'a ProcessStatus> {
        self.chosen_row(&processes::rows(status))?.process
    }

    /// An agent that was chosen before it started has another address afterwards.
    fn chosen_row<'a>(&self, rows: &[Row<'a>]) -> Option<Row<'a>> {
        let mut rows = rows.iter().copied();
        match self.chosen.as_ref()? {
            Choice::Process(name) => {
                rows.find(|row| row.process.is_some_and(|it| it.name == *name))
            }
            Choice::Agent(name, address) => rows
                .filter(|row| row.agent.is_some_and(|it| it.name == *name))
                .min_by_key(|row| row.agent.is_some_and(|it| it.address != *address)),
            Choice::Others => None,
        }
    }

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
        let mut shown = processes::rows(status);
        widgets::sides(
            ui,
            |ui| {
                commands::tell_all_ui(ui, broker, intents);
                widgets::text_field(ui, &mut self.filter, "Filter the agents", "Filter", 90.0);
            },
            |ui| {
                widgets::cell(
                    ui,
                    RichText::new(state::summary(&shown, problems)).font(theme::bold(13.5)),
                )
            },
        );
        processes::all_buttons_ui(ui, broker, intents);
        commands::logger_ui(ui, broker, intents);

        let chosen = self.chosen_row(&shown).map(|row| Choice::of(&row));
        let chosen = chosen.or(self.chosen.clone());
        let filter = self.filter.trim().to_lowercase();
        shown.retain(|row| row.matches(&filter));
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
        let row = self.chosen_row(&processes::rows(status));
        area.follow_focus(ui, |ui| match row {
            Some(row) => details::details_ui(ui, row, inputs, &mut self.is_asking_why, intents),
            None if self.chosen == Some(Choice::Others) => {
                widgets::heading(ui, "Other connections");
                widgets::hint(ui, "Those of inspectors, and those that fit no agent.");
                connections::connections_ui(ui, &other_connections(status), inputs.sources.now);
            }
            None => details::unchosen_ui(ui, inputs.broker),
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
