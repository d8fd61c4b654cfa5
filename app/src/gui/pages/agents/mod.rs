//! The Agents page, which is about runs and queues where the source is an exchange.

mod events;
mod list;
mod runs;

use eframe::egui::Ui;
use events::{EventsInputs, EventsView};
use list::{AgentsInputs, AgentsView};
use runs::{RunsInputs, RunsView};
pub use runs::{export_intent, keep_intent, keep_ui};

use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{Intent, Pane};
use crate::gui::model::session::Session;
use crate::gui::parts::page::{PageInputs, PageView};

#[derive(Default)]
pub struct AgentsPage {
    agents: AgentsView,
    events: EventsView,
    runs: RunsView,
}

impl PageView for AgentsPage {
    fn label(&self, session: &Session) -> Option<(&'static str, &'static str)> {
        let sources = &session.sources;
        let has_runs =
            sources.runs().next().is_some() || sources.iter().any(|it| sources.is_management(it));
        if session.has_pane(Pane::Broker) {
            Some((icons::CPU, "Agents"))
        } else if has_runs {
            Some((icons::CPU, "Runs"))
        } else if session.has_pane(Pane::Agents) {
            Some((icons::CPU, "Queues"))
        } else {
            session
                .has_pane(Pane::Events)
                .then_some((icons::CPU, "Agents"))
        }
    }

    fn ui(&mut self, ui: &mut Ui, inputs: PageInputs<'_>, intents: &mut Vec<Intent>) {
        let session = inputs.session;
        if !session.has_pane(Pane::Agents) {
            return widgets::centre_panel(ui, |ui| self.events_ui(ui, inputs, intents));
        }
        if session.has_pane(Pane::Events) {
            let height = ui.available_height() * 0.3;
            widgets::bottom_panel(ui, "events", height, |ui| {
                self.events_ui(ui, inputs, intents)
            });
        }
        widgets::centre_panel(ui, |ui| {
            inputs.begin_pane(ui, Pane::Agents);
            inputs.dim_if_stale(ui);
            let Session {
                broker,
                runs,
                sources,
                ..
            } = session;
            if !self.runs.ui(ui, RunsInputs { runs, sources }, intents) {
                self.agents
                    .ui(ui, AgentsInputs { broker, sources }, intents);
            }
        });
    }
}

impl AgentsPage {
    fn events_ui(&mut self, ui: &mut Ui, inputs: PageInputs<'_>, intents: &mut Vec<Intent>) {
        let session = inputs.session;
        inputs.begin_pane(ui, Pane::Events);
        let inputs = EventsInputs {
            sources: &session.sources,
            broker: &session.broker,
            selected: session.message.selected(),
            time: &session.plots.layout().time,
        };
        self.events.ui(ui, inputs, intents);
    }
}
