//! Gives each pane's view the models that it reads. What a view keeps for itself is only what is
//! being typed, and what is folded or scrolled.

use eframe::egui::Ui;

use super::Pane;
use super::dialog_view::DialogView;
use crate::gui::features::agents::{AgentsInputs, AgentsView};
use crate::gui::features::alarms::alarms_ui;
use crate::gui::features::broker::BrokerView;
use crate::gui::features::events::{EventsInputs, EventsView};
use crate::gui::features::message::MessageView;
use crate::gui::features::plots::PlotsView;
use crate::gui::features::problems::problems_ui;
use crate::gui::features::publish::{PublishInputs, PublishView};
use crate::gui::features::routing::{RoutingInputs, RoutingView};
use crate::gui::features::runs::{RunsInputs, RunsView};
use crate::gui::features::security::SecurityView;
use crate::gui::features::settings::SettingsView;
use crate::gui::features::signals::signals_ui;
use crate::gui::features::sources::{OpenSource, sources_ui};
use crate::gui::features::tester::{TesterInputs, TesterView};
use crate::gui::features::topics::TopicsView;
use crate::gui::intent::Intent;
use crate::gui::kit::focus;
use crate::gui::session::Session;
use crate::gui::shell::preferences::Preferences;

/// A command that only a pane can carry out, from what it alone knows. It lasts for one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PaneCommand {
    /// Takes the focus.
    Enter(Pane),
    NewAgent,
    /// For the section that is on show.
    RenameAgent,
    RenameTopic,
    FreezeOrFollow,
    /// Multiplies the plots' span of time.
    Zoom(f64),
    /// Moves the plots by this share of their span.
    Pan(f64),
    /// Moves that cursor likewise.
    MoveCursor(usize, f64),
}

#[derive(Default)]
pub struct Views {
    pub dialogs: DialogView,
    agents: AgentsView,
    broker: BrokerView,
    events: EventsView,
    message: MessageView,
    plots: PlotsView,
    publish: PublishView,
    routing: RoutingView,
    runs: RunsView,
    security: SecurityView,
    settings: SettingsView,
    tester: TesterView,
    topics: TopicsView,
}

/// Whether a pane has anything to show for the session's kinds of sources.
pub fn applies(
    pane: Pane,
    Session {
        sources,
        alarms,
        signals,
        ..
    }: &Session,
) -> bool {
    let has_broker = sources.first().is_some_and(OpenSource::is_broker);
    let has_runs = || sources.runs().next().is_some();
    match pane {
        Pane::Broker | Pane::Settings | Pane::Security => has_broker,
        Pane::Alarms => alarms.is_running(),
        Pane::Problems
            if alarms.is_running()
                && !(signals.signals().alarms.is_empty() && alarms.episodes().is_empty()) =>
        {
            true
        }
        Pane::Agents | Pane::Problems => {
            has_broker || has_runs() || sources.iter().any(|it| it.bound().is_some())
        }
        Pane::Events => {
            let has_events = |it: &OpenSource| {
                sources
                    .history
                    .source(&it.id)
                    .is_some_and(|it| !it.events().is_empty())
            };
            sources.iter().any(|it| it.is_broker() || has_events(it))
        }
        Pane::Publish => sources.iter().any(OpenSource::is_live),
        Pane::Topics
        | Pane::Message
        | Pane::Plots
        | Pane::Tester
        | Pane::Routing
        | Pane::Signals
        | Pane::Sources => true,
    }
}

impl PaneCommand {
    pub(super) fn pane(self) -> Pane {
        match self {
            Self::Enter(pane) => pane,
            Self::NewAgent | Self::RenameAgent | Self::RenameTopic => Pane::Settings,
            Self::FreezeOrFollow | Self::Zoom(_) | Self::Pan(_) | Self::MoveCursor(..) => {
                Pane::Plots
            }
        }
    }
}

impl Views {
    /// A new session begins with fresh panes.
    pub fn reset(&mut self) {
        *self = Self {
            dialogs: std::mem::take(&mut self.dialogs),
            ..Self::default()
        };
    }

    pub fn pane_ui(
        &mut self,
        ui: &mut Ui,
        pane: Pane,
        session: &Session,
        preferences: &Preferences,
        command: Option<PaneCommand>,
        intents: &mut Vec<Intent>,
    ) {
        if command == Some(PaneCommand::Enter(pane)) {
            focus::give_to_next(ui);
        }
        let Session {
            broker,
            message,
            recorders,
            runs,
            settings,
            sources,
            ..
        } = session;
        let (draft, layout, now) = (&settings.draft, session.plots.layout(), sources.now);
        // What comes from a broker that no longer answers looks as doubtful as it is.
        if broker.is_stale()
            && matches!(
                pane,
                Pane::Agents | Pane::Broker | Pane::Problems | Pane::Security
            )
        {
            ui.multiply_opacity(0.45);
        }
        match pane {
            Pane::Topics => self.topics.ui(ui, sources, message.selected(), intents),
            Pane::Events => self.events.ui(
                ui,
                EventsInputs {
                    sources,
                    broker,
                    selected: message.selected(),
                    time: &layout.time,
                },
                intents,
            ),
            Pane::Sources => sources_ui(
                ui,
                sources,
                recorders,
                runs,
                preferences.history_bytes(),
                intents,
            ),
            Pane::Message => {
                self.message
                    .ui(ui, message, sources, layout, &broker.status.peers, intents)
            }
            Pane::Publish => {
                let inputs = PublishInputs {
                    model: &session.publish,
                    broker,
                    sources,
                    selected: message.selected(),
                    saved: &preferences.messages,
                };
                self.publish.ui(ui, inputs, intents)
            }
            Pane::Plots => self.plots.ui(ui, session.plots_inputs(), command, intents),
            Pane::Broker => self.broker.ui(ui, broker, draft.is_unsaved(), intents),
            Pane::Settings => self.settings.ui(
                ui,
                settings,
                broker,
                &sources.live_topics.names,
                command,
                intents,
            ),
            Pane::Tester => self.tester.ui(
                ui,
                TesterInputs {
                    broker,
                    draft,
                    sources,
                },
                intents,
            ),
            Pane::Routing => self.routing.ui(
                ui,
                RoutingInputs {
                    broker,
                    draft,
                    sources,
                },
                intents,
            ),
            Pane::Security => self
                .security
                .ui(ui, &session.security, broker, now, intents),
            Pane::Problems => problems_ui(
                ui,
                &session.problems,
                broker,
                &session.alarms,
                session.plots_inputs(),
                intents,
            ),
            Pane::Signals => signals_ui(ui, &session.signals, session.plots_inputs(), intents),
            Pane::Alarms => alarms_ui(ui, &session.alarms, session.plots_inputs(), intents),
            Pane::Agents => {
                if !self.runs.ui(ui, RunsInputs { runs, sources }, intents) {
                    self.agents
                        .ui(ui, AgentsInputs { broker, sources }, intents);
                }
            }
        }
    }
}
