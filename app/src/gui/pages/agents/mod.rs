//! The Agents page, which is about runs and queues where the source is an exchange.

mod columns;
mod events;
mod list;
mod processes;
mod runs;

use eframe::egui::Ui;
use events::{EventsInputs, EventsView};
use list::{AgentsInputs, AgentsView};
use processes::{OutputInputs, OutputView};
use runs::RunsView;
pub use runs::{export_intent, keep_intent, keep_ui};

use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{Intent, Pane};
use crate::gui::model::session::Session;
use crate::gui::parts::contact::ContactView;
use crate::gui::parts::page::{PageInputs, PageView};

#[derive(Default)]
pub struct AgentsPage {
    /// In a session that has both a broker and exchanges.
    prefers_agents: bool,
    /// What is shown under the table, where that has tabs.
    lower: Lower,
    agents: AgentsView,
    output: OutputView,
    runs: RunsView,
    events: EventsView,
    contact: ContactView,
}

/// What the page's table lists.
#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Agents,
    /// The broker does not tell this window of its agents.
    UnknownAgents,
    Runs,
    /// Those of exchanges that have no runs.
    Queues,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Lower {
    /// On a wide page the details are at the side, and this stands for the first of the others.
    #[default]
    Details,
    /// Of the chosen process.
    Output,
    /// Of all processes and the broker.
    Log,
    Events,
}

impl PageView for AgentsPage {
    fn label(&self, session: &Session) -> Option<(&'static str, &'static str)> {
        let title = if session.has_pane(Pane::Broker) {
            "Agents"
        } else if runs::has_runs(session) {
            "Runs"
        } else if session.has_pane(Pane::Agents) {
            "Queues"
        } else if session.has_pane(Pane::Events) {
            "Agents"
        } else {
            return None;
        };
        Some((icons::CPU, title))
    }

    fn reveal(&mut self, pane: Pane) {
        if pane == Pane::Events {
            self.lower = Lower::Events;
        }
    }

    fn ui(&mut self, ui: &mut Ui, inputs: PageInputs<'_>, intents: &mut Vec<Intent>) {
        let Some(subject) = self.subject(inputs.session) else {
            return widgets::centre_panel(ui, |ui| self.events_ui(ui, None, inputs, intents));
        };
        let room = ui.available_size();
        let has_details = matches!(subject, Subject::Agents | Subject::Runs);
        if has_details && room.x < widgets::NARROW_PAGE {
            widgets::bottom_panel(ui, "lower", room.y * 0.55, |ui| {
                self.lower_ui(ui, subject, true, inputs, intents)
            });
        } else {
            if has_details {
                let (name, share) = match subject {
                    Subject::Runs => ("run", 0.46),
                    _ => ("agent", 0.34),
                };
                widgets::right_panel(ui, name, (room.x * share).clamp(300.0, 640.0), |ui| {
                    self.details_ui(ui, subject, inputs, intents)
                });
            }
            if has_plan(subject, inputs.session) {
                widgets::bottom_panel(ui, "output", room.y * 0.46, |ui| {
                    self.lower_ui(ui, subject, false, inputs, intents)
                });
            } else if inputs.session.has_pane(Pane::Events) {
                widgets::bottom_panel(ui, "events", room.y * 0.38, |ui| {
                    self.events_ui(ui, Some(subject), inputs, intents)
                });
            }
        }
        widgets::centre_panel(ui, |ui| self.table_ui(ui, subject, inputs, intents));
    }
}

impl AgentsPage {
    /// A recording of a MADS network has only events.
    fn subject(&self, session: &Session) -> Option<Subject> {
        let has_exchanges = !runs::listed_sources(&session.sources).is_empty();
        if session.has_pane(Pane::Broker) && (self.prefers_agents || !has_exchanges) {
            Some(if session.broker.rights.observe {
                Subject::Agents
            } else {
                Subject::UnknownAgents
            })
        } else if runs::has_runs(session) {
            Some(Subject::Runs)
        } else {
            has_exchanges.then_some(Subject::Queues)
        }
    }

    fn table_ui(
        &mut self,
        ui: &mut Ui,
        subject: Subject,
        inputs: PageInputs<'_>,
        intents: &mut Vec<Intent>,
    ) {
        let session = inputs.session;
        let Session {
            broker, sources, ..
        } = session;
        inputs.begin_pane(ui, Pane::Agents);
        if session.has_pane(Pane::Broker) && !runs::listed_sources(sources).is_empty() {
            let subjects = [(true, "The broker's agents"), (false, "Exchanges and runs")];
            ui.horizontal(|ui| widgets::choice(ui, &mut self.prefers_agents, &subjects));
        }
        match subject {
            Subject::Agents => {
                inputs.dim_if_stale(ui);
                if self.agents.table_ui(ui, AgentsInputs::of(session), intents)
                    && self.lower != Lower::Output
                {
                    self.lower = Lower::Details;
                }
            }
            Subject::UnknownAgents => self.contact.ui(ui, broker, intents),
            Subject::Runs => {
                if self.runs.table_ui(ui, session, intents) {
                    self.lower = Lower::Details;
                }
            }
            Subject::Queues => self.runs.queues_ui(ui, sources),
        }
    }

    fn lower_ui(
        &mut self,
        ui: &mut Ui,
        subject: Subject,
        has_details: bool,
        inputs: PageInputs<'_>,
        intents: &mut Vec<Intent>,
    ) {
        let Session { broker, plan, .. } = inputs.session;
        let mut tabs = Vec::from_iter(has_details.then_some((Lower::Details, "Details")));
        if has_plan(subject, inputs.session) {
            tabs.extend([(Lower::Output, "Output"), (Lower::Log, "Log")]);
        }
        tabs.push((Lower::Events, "Events"));
        if tabs.iter().all(|(tab, _)| *tab != self.lower) {
            self.lower = tabs[0].0;
        }
        widgets::tabs(ui, &mut self.lower, &tabs);
        let lower = self.lower;
        let process = match lower {
            Lower::Output => self.agents.chosen_process(&broker.status),
            _ => None,
        };
        ui.push_id(lower as u8, |ui| match lower {
            Lower::Details => self.details_ui(ui, subject, inputs, intents),
            Lower::Output if process.is_none() => {
                widgets::empty(ui, icons::LIST, "Click a process to see what it prints.");
            }
            Lower::Output | Lower::Log => {
                let inputs = OutputInputs {
                    broker,
                    output: &plan.output,
                    process,
                };
                self.output.ui(ui, inputs, intents);
            }
            Lower::Events => self.events_ui(ui, Some(subject), inputs, intents),
        });
    }

    fn details_ui(
        &mut self,
        ui: &mut Ui,
        subject: Subject,
        inputs: PageInputs<'_>,
        intents: &mut Vec<Intent>,
    ) {
        if subject == Subject::Runs {
            self.runs.details_ui(ui, &inputs.session.sources, intents);
        } else {
            inputs.dim_if_stale(ui);
            self.agents
                .details_ui(ui, AgentsInputs::of(inputs.session), intents);
        }
    }

    fn events_ui(
        &mut self,
        ui: &mut Ui,
        subject: Option<Subject>,
        inputs: PageInputs<'_>,
        intents: &mut Vec<Intent>,
    ) {
        let session = inputs.session;
        let is_of_runs = subject == Some(Subject::Runs);
        inputs.begin_pane(ui, Pane::Events);
        let inputs = EventsInputs {
            sources: &session.sources,
            broker: &session.broker,
            run: if is_of_runs {
                self.runs.chosen(&session.sources)
            } else {
                None
            },
            selected: session.message.selected(),
            time: &session.plots.layout().time,
        };
        match self.events.ui(ui, inputs, intents) {
            Some(component) if is_of_runs => self.runs.choose_component(component),
            Some(agent) => self.agents.choose(agent),
            None => {}
        }
    }
}

fn has_plan(subject: Subject, session: &Session) -> bool {
    subject == Subject::Agents && !session.broker.status.processes.is_empty()
}
