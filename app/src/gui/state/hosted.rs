//! The broker that runs in this window.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use mads_core::broker::{self, Broker, LogLine, SettingsUri, Status};
use mads_core::keys::NamedKey;
use mads_core::settings::{DraftStore as Vault, Endpoint, StoredText as Snapshot};
use mads_core::source::{JoinError, Network};

use super::sources::join_options;
use super::{Editor, Jobs};
use crate::gui::action::Action;
use crate::gui::preferences::FileMemory;

const MAX_LOG_LINES: usize = 2000;

/// The fields drop in this order: the demo's agents say goodbye, the broker stops, the files go.
pub struct Hosted {
    pub _demo_agents: Option<crate::demo::Agents>,
    pub broker: Broker,
    pub demo_folder: Option<tempfile::TempDir>,
    pub memory: FileMemory,
    pub status: Arc<Status>,
    pub log: VecDeque<LogLine>,
    /// What is in the key folder.
    pub keys: Vec<Result<NamedKey, String>>,
    /// How many times the user has asked for the next settings URI.
    pub uri_turns: usize,
    /// The broker that answers on the ports which this one could not bind.
    pub running_rival: Option<Endpoint>,
    /// How many overflows the user has been shown.
    pub overflows_seen: u64,
    /// Where the draft and the earlier versions are kept, if anywhere.
    pub vault: Option<Vault>,
    pub versions: Vec<Snapshot>,
    /// The revision of the editor that the vault has, and when it got it.
    pub draft_kept: (u64, f64),
    /// When the user last asked for a relaunch.
    pub relaunched_at: f64,
}

impl Hosted {
    pub(super) fn refresh(&mut self, editor: &mut Editor, jobs: &Jobs) {
        let earlier: Arc<Status> = std::mem::replace(&mut self.status, self.broker.status());
        if let Some(served) = &self.status.served
            && earlier.served.as_ref() != Some(served)
        {
            editor.follow_disk(served.text());
        }
        if let broker::State::Failed(failure) = &self.status.state
            && let Some(uri) = failure
                .occupant
                .clone()
                .filter(|_| earlier.state != self.status.state)
        {
            self.running_rival = None;
            jobs.run_aside("probe", move || {
                is_broker(&uri).then_some(Action::RivalFound(uri))
            });
        }
        for line in self
            .broker
            .log_from(self.log.back().map_or(0, |last| last.number + 1))
        {
            log::info!(target: "broker", "{}", line.text);
            self.log.push_back(line);
        }
        self.log
            .drain(..self.log.len().saturating_sub(MAX_LOG_LINES));
    }

    pub fn is_demo(&self) -> bool {
        self.demo_folder.is_some()
    }

    /// Whether another broker that read the file now would come up as this one is.
    pub fn runs_as_its_file_says(&self) -> bool {
        self.status.file_problem.is_none()
            && self.status.relaunch_problem.is_none()
            && !self.status.needs_relaunch
    }

    /// The names of the agents that have a connection of any role.
    pub fn agent_names(&self) -> BTreeSet<&str> {
        self.status
            .peers
            .iter()
            .filter_map(|peer| Some(peer.agent.as_ref()?.name.as_str()))
            .collect()
    }

    /// The settings URI that the toolbar shows.
    pub fn shown_uri(&self) -> Option<&SettingsUri> {
        self.status.settings_uris.iter().cycle().nth(self.uri_turns)
    }

    /// Whether other computers can reach any of the sockets.
    pub fn is_open_to_network(&self) -> bool {
        (self.status.bound.iter()).any(|bound| bound.by_role().iter().any(|(_, at)| !at.is_local()))
    }

    /// An agent may have a connection of each role, so those without a name are counted by role.
    pub fn connected_agents(&self) -> usize {
        let with_role = |role: mads_core::settings::Role| {
            self.status
                .peers
                .iter()
                .filter(move |peer| peer.role == role)
        };
        let roles = [
            mads_core::settings::Role::Publisher,
            mads_core::settings::Role::Subscriber,
        ];
        let named = roles
            .into_iter()
            .flat_map(with_role)
            .filter_map(|peer| Some(&peer.agent.as_ref()?.name));
        let connections = roles.map(|role| with_role(role).count());
        named
            .collect::<BTreeSet<_>>()
            .len()
            .max(connections[0])
            .max(connections[1])
    }

    /// The agents that would read other values if they started again.
    pub fn agents_with_older_settings(&self) -> BTreeSet<&str> {
        let agents = self
            .status
            .peers
            .iter()
            .filter_map(|peer| peer.agent.as_ref());
        agents
            .filter(|agent| agent.has_older_settings)
            .map(|agent| agent.name.as_str())
            .collect()
    }
}

fn is_broker(uri: &Endpoint) -> bool {
    matches!(
        Network::join(&uri.clone().into(), &join_options()),
        Ok(_) | Err(JoinError::NeedsKeys { .. })
    )
}
