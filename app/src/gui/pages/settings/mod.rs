//! The mads.ini page: the file as a graph, as forms or as text.

mod editor;
mod routing;

use editor::SettingsView;
use eframe::egui::Ui;
use routing::{RoutingInputs, RoutingView};

use crate::gui::kit::{icons, widgets};
use crate::gui::model::intent::{Intent, Pane};
use crate::gui::model::session::Session;
use crate::gui::parts::page::{PageInputs, PageView};

#[derive(Default)]
pub struct SettingsPage {
    shows_graph: bool,
    editor: SettingsView,
    routing: RoutingView,
}

impl PageView for SettingsPage {
    fn label(&self, session: &Session) -> Option<(&'static str, &'static str)> {
        if session.has_pane(Pane::Settings) {
            Some((icons::FLOW_ARROW, "mads.ini"))
        } else {
            Some((icons::FLOW_ARROW, "Routing"))
        }
    }

    fn reveal(&mut self, pane: Pane) {
        self.shows_graph = pane == Pane::Routing;
    }

    fn ui(&mut self, ui: &mut Ui, inputs: PageInputs<'_>, intents: &mut Vec<Intent>) {
        let Session {
            broker,
            settings,
            sources,
            ..
        } = inputs.session;
        let has_file = inputs.session.has_pane(Pane::Settings);
        widgets::centre_panel(ui, |ui| {
            if has_file {
                widgets::tabs(
                    ui,
                    &mut self.shows_graph,
                    &[(true, "Routing"), (false, "Settings")],
                );
            }
            if self.shows_graph || !has_file {
                inputs.begin_pane(ui, Pane::Routing);
                let draft = &settings.draft;
                self.routing.ui(
                    ui,
                    RoutingInputs {
                        broker,
                        draft,
                        sources,
                    },
                    intents,
                );
            } else {
                inputs.begin_pane(ui, Pane::Settings);
                let topics = &sources.live_topics.names;
                self.editor
                    .ui(ui, settings, broker, topics, inputs.command, intents);
            }
        });
    }
}
