//! Everything that is drawn. A view reads the state and pushes actions; what it keeps for itself
//! is only what is being typed, and what is folded or scrolled.

mod banners;
mod broker;
mod commands;
mod connect;
mod dialogs;
mod doctor;
mod events;
mod message;
mod playback;
mod plots;
mod publish;
mod routing;
mod runs;
mod security;
mod settings;
mod sources;
mod tester;
mod toolbar;
mod topics;
mod welcome;

pub use banners::banners_ui;
use eframe::egui::Ui;
pub use playback::playback_ui;
pub use plots::dragged_ui;
pub use toolbar::toolbar_ui;

use super::action::{Action, Cue};
use super::dock::Pane;
use super::state::{Session, State};

#[derive(Default)]
pub struct Views {
    /// The session that the rest is about.
    session: Option<u64>,
    broker: broker::BrokerView,
    commands: commands::Palette,
    connect: connect::ConnectForm,
    message: message::MessageView,
    plots: plots::PlotsView,
    publish: publish::PublishView,
    routing: routing::RoutingView,
    security: security::SecurityView,
    settings: settings::SettingsView,
    tester: tester::TesterView,
    topics: topics::TopicsView,
    typed_path: String,
}

impl Views {
    /// The views for this state. A new session begins with fresh ones.
    pub fn of(&mut self, state: &State) -> &mut Self {
        let session: Option<u64> = state.session.as_ref().map(|session| session.number);
        if session.is_some() && session != self.session {
            *self = Self {
                session,
                connect: std::mem::take(&mut self.connect),
                ..Self::default()
            };
        }
        self
    }

    pub fn pane_ui(
        &mut self,
        ui: &mut Ui,
        pane: Pane,
        state: &State,
        session: &Session,
        actions: &mut Vec<Action>,
    ) {
        if session.cue == Some(Cue::Enter(pane)) {
            super::focus::give_to_next(ui);
        }
        match pane {
            Pane::Topics => self.topics.ui(ui, state, session, actions),
            Pane::Message => self.message.ui(ui, state, session, actions),
            Pane::Plots => self.plots.ui(ui, state, session, actions),
            Pane::Broker => self.broker.ui(ui, state, session, actions),
            Pane::Settings => self.settings.ui(ui, session, actions),
            Pane::Tester => self.tester.ui(ui, state, session, actions),
            Pane::Routing => self.routing.ui(ui, state, session, actions),
            Pane::Security => self.security.ui(ui, state, session, actions),
            Pane::Events => events::events_ui(ui, state, session, actions),
            Pane::Sources => sources::sources_ui(ui, state, session, actions),
            Pane::Publish => self.publish.ui(ui, state, session, actions),
            Pane::Doctor => doctor::doctor_ui(ui, session, actions),
        }
    }

    pub fn welcome_ui(&mut self, ui: &mut Ui, state: &State, actions: &mut Vec<Action>) {
        welcome::welcome_ui(ui, state, &mut self.connect, actions);
    }

    pub fn dialog_ui(&mut self, ui: &Ui, state: &State, actions: &mut Vec<Action>) {
        dialogs::dialog_ui(
            ui.ctx(),
            state,
            &mut self.connect,
            &mut self.typed_path,
            &mut self.commands,
            actions,
        );
    }
}
