//! Which panes have anything to show for a session's kinds of sources.

use super::Session;
use crate::gui::model::intent::Pane;
use crate::gui::model::sources::OpenSource;

impl Session {
    pub fn has_pane(&self, pane: Pane) -> bool {
        let sources = &self.sources;
        let has_broker = sources.first().is_some_and(OpenSource::is_broker);
        let has_agents = || {
            has_broker
                || sources.runs().next().is_some()
                || sources.iter().any(|it| it.bound().is_some())
        };
        let has_events = |source: &OpenSource| {
            let history = sources.history.source(&source.id);
            source.is_broker() || history.is_some_and(|it| !it.events().is_empty())
        };
        match pane {
            Pane::Broker | Pane::Settings | Pane::Security => has_broker,
            Pane::Agents => has_agents(),
            Pane::Events => sources.iter().any(has_events),
            Pane::Alarms => self.alarms.is_running(),
            Pane::Problems => self.alarms.is_running() || has_agents(),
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
}
