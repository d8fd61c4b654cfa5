//! What the policy needs to know.

use mads_core::admin::Route;
use mads_core::broker::Status;
use mads_core::settings::{Exposure, Role, Settings};
use mads_core::store::SourceId;

use crate::gui::kit::format;
use crate::gui::model::effects::Tasks;
use crate::gui::model::intent::OpeningId;
use crate::gui::model::session::{Risks, Session, Sessions};

#[derive(Debug, Default)]
pub struct Facts<'a> {
    pub connected_agents: usize,
    /// For the plan and its processes.
    pub status: Option<&'a Status>,
    /// Whether the broker goes on without this window.
    pub runs_elsewhere: bool,
    /// The data ports that a relaunch would move: whose, from where, and to where.
    pub moving_ports: &'a [(Role, u16, u16)],
    /// How the broker is reached, and what it serves.
    pub route: Option<(&'a Route, &'a Settings)>,
    pub is_demo: bool,
    pub is_encrypted: bool,
    /// Whether the user has agreed that the broker listens beyond this computer.
    pub may_listen_widely: bool,
    /// What a launch from the file, as it is on disk, would open without that consent.
    pub unconsented: Option<&'a Exposure>,
    /// Whether a new broker that read the file now would be configured like the running one.
    pub runs_as_its_file_says: bool,
    pub has_edits: bool,
    /// The settings with those edits, if they are valid.
    pub draft: Option<&'a Settings>,
    /// The sources that are being recorded, with the names of their files.
    pub recordings: Vec<(&'a SourceId, String)>,
    /// The title of the trial that is running.
    pub trial: Option<String>,
    /// How many alarms are watched.
    pub alarms: usize,
    /// The names of the dashboards that have plots, and are stored.
    pub dashboards: Vec<&'a str>,
    /// The titles of the long jobs.
    pub tasks: Vec<&'a str>,
    /// The session that is ready to begin.
    pub next: Option<(OpeningId, &'a Risks)>,
}

impl<'a> Facts<'a> {
    pub fn gather(sessions: &'a Sessions, tasks: &'a Tasks) -> Self {
        let of_window = Self {
            tasks: tasks.shown().map(|(title, _)| title).collect(),
            next: sessions.prepared(),
            ..Self::default()
        };
        let Some(session) = sessions.open() else {
            return of_window;
        };
        let Session {
            broker,
            settings,
            recorders,
            ..
        } = session;
        Self {
            connected_agents: broker.status.connected_agents(),
            status: Some(&broker.status),
            runs_elsewhere: !broker.ends_with_window(),
            moving_ports: &broker.status.moving_ports,
            route: broker.route.as_ref().zip(broker.status.served.as_ref()),
            dashboards: (session.plots.shown.iter())
                .filter(|it| !it.layout.plots.is_empty() && !it.is_temporary)
                .map(|it| it.name.as_str())
                .collect(),
            trial: session
                .trials
                .running(&session.sources)
                .map(|it| it.marker.title()),
            is_demo: broker.is_demo,
            alarms: session.watched_alarms(),
            is_encrypted: broker.is_encrypted(),
            may_listen_widely: broker.may_listen_widely(),
            unconsented: broker.status.unconsented.as_ref(),
            runs_as_its_file_says: broker.status.runs_as_its_file_says(),
            has_edits: settings.draft.is_unsaved(),
            draft: settings.draft.settings().ok(),
            recordings: recorders
                .iter()
                .map(|(id, it)| (id, format::file_name(&it.path)))
                .collect(),
            ..of_window
        }
    }
}
