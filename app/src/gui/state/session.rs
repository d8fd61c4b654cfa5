//! One network on show: our own broker's, or somebody else's.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use mads_core::broker::{self, Broker, LogLine, SettingsUri, Status};
use mads_core::doctor::Check;
use mads_core::keys::{KeyFolder, NamedKey};
use mads_core::settings::Endpoint;
use mads_core::source::{Address, Attachment, JoinError, JoinOptions, Link, Network};
use mads_core::store::{SourceId, Store};
use mads_core::topic::Topic;

use super::{Editor, Jobs, Plots};
use crate::gui::action::Action;
use crate::gui::preferences::FileMemory;
use crate::gui::vault::{Snapshot, Vault};
use crate::threads::Threads;

const MAX_LOG_LINES: usize = 2000;

pub struct Session {
    /// Different for each session of a run.
    pub number: u64,
    pub source: SourceId,
    pub role: Role,
    pub editor: Editor,
    pub plots: Plots,
    pub selected: Option<Topic>,
    /// The section whose form is on show.
    pub section: String,
    /// The names of the topics seen, in order.
    pub live_topics: Vec<String>,
    pub is_examining: bool,
    /// What the doctor found last, and when.
    pub checks: Option<(f64, Vec<Check>)>,
}

pub enum Role {
    Hosted(Box<Hosted>),
    Attached(Box<Attached>),
}

/// The fields drop in this order: the demo's agents say goodbye, the broker stops, the files go.
pub struct Hosted {
    pub _demo_agents: Option<Threads>,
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
}

pub struct Attached {
    pub attachment: Attachment,
    pub address: Address,
    pub keys: Option<(KeyFolder, String, String)>,
    pub link: Link,
}

impl Session {
    pub fn hosted(&self) -> Option<&Hosted> {
        match &self.role {
            Role::Hosted(hosted) => Some(hosted),
            Role::Attached(_) => None,
        }
    }

    pub fn name(&self) -> String {
        match &self.role {
            Role::Hosted(hosted) if hosted.is_demo() => "demo".to_owned(),
            Role::Hosted(hosted) => hosted
                .memory
                .path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
            Role::Attached(attached) => attached.address.to_string(),
        }
    }

    /// Every topic in the settings or in the traffic, in order.
    pub fn known_topics(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self
            .live_topics
            .iter()
            .map(String::as_str)
            .chain(self.editor.routing().topics())
            .collect();
        names.sort();
        names.dedup();
        names
    }

    /// Topics are never removed, so their number tells whether the list is current.
    pub(super) fn list_topics(&mut self, store: &Store) {
        if let Some(source) = store.read().source(&self.source)
            && source.topics().len() != self.live_topics.len()
        {
            self.live_topics = source
                .topics()
                .map(|(topic, _)| topic.to_string())
                .collect();
        }
    }

    pub(super) fn refresh(&mut self, jobs: &Jobs) {
        match &mut self.role {
            Role::Hosted(hosted) => {
                let earlier: Arc<Status> =
                    std::mem::replace(&mut hosted.status, hosted.broker.status());
                if let Some(served) = &hosted.status.served
                    && earlier.served.as_ref() != Some(served)
                {
                    self.editor.follow_disk(served.text());
                }
                if let broker::State::Failed(failure) = &hosted.status.state
                    && let Some(uri) = failure
                        .occupant
                        .clone()
                        .filter(|_| earlier.state != hosted.status.state)
                {
                    hosted.running_rival = None;
                    jobs.run_aside("probe", move || {
                        is_broker(&uri).then_some(Action::RivalFound(uri))
                    });
                }
                for line in hosted.broker.take_log() {
                    log::info!(target: "broker", "{}", line.text);
                    hosted.log.push_back(line);
                }
                hosted
                    .log
                    .drain(..hosted.log.len().saturating_sub(MAX_LOG_LINES));
            }
            Role::Attached(attached) => {
                attached.link = attached.attachment.link();
                if let Link::Up(network) = &attached.link {
                    self.editor.follow_disk(network.settings().text());
                }
            }
        }
    }
}

impl Hosted {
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
        let with_role = |role: broker::Role| {
            self.status
                .peers
                .iter()
                .filter(move |peer| peer.role == role)
        };
        let roles = [broker::Role::Publisher, broker::Role::Subscriber];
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
    let mut options = JoinOptions::default();
    options.name = "studio".to_owned();
    matches!(
        Network::join(&uri.clone().into(), &options),
        Ok(_) | Err(JoinError::NeedsKeys { .. })
    )
}
