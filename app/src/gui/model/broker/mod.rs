//! The broker that the session is about, in this window or elsewhere.

mod agents;
mod capabilities;
mod destination;
mod elsewhere;
mod lockout;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::sync::Arc;

pub use elsewhere::Rival;
pub use lockout::lockout_warning;
use mads_core::admin::{Admin, Contact, Remote, Rights, Route};
use mads_core::broker::{Command, LogLine, Peer, Reply, SettingsUri, State, Status};
use mads_core::health::readable_encoding;
use mads_core::settings::Routing;
use mads_core::source::Address;
use mads_core::wire::{self, Encoding};
use mads_core::{Value, topic};

use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Outcome;
use crate::gui::model::effects::{Effects, Outbox};
use crate::gui::model::intent::{BrokerIntent, Pane, ShellIntent, SourcesIntent};
use crate::gui::model::preferences::FileMemory;
use crate::gui::model::sources::{BrokerJournal, Sources, subscriptions};
use crate::units;

const MAX_LOG_LINES: usize = 2000;

pub enum BrokerOutcome {
    /// A broker answers at the address that ours could not bind.
    RivalFound(Rival),
    SignInEnded,
    Relaunched,
    /// The system's key store has the password for this address.
    PasswordStored(String),
}

impl Outcome for BrokerOutcome {}

/// In a session with no broker it has no rights, and an empty status.
#[derive(Default)]
pub struct BrokerModel {
    pub rights: Rights,
    pub status: Arc<Status>,
    pub contact: Contact,
    /// How it is reached, if a change of its settings could end that.
    pub route: Option<Route>,
    /// Of the served settings.
    pub routing: Arc<Routing>,
    /// When this window first had its status.
    pub watched_since: f64,
    pub is_signing_in: bool,
    pub is_demo: bool,
    /// Where somebody else's broker is.
    pub address: Option<Address>,
    admin: Option<Arc<dyn Admin>>,
    remote: Option<Arc<Remote>>,
    /// Whether its messages were coming in the last frame.
    was_up: bool,
    file: Option<FileMemory>,
    pub log: VecDeque<LogLine>,
    /// How many times the user has asked for the next settings URI.
    uri_turns: usize,
    /// The broker that answers on the ports which this one could not bind.
    pub rival: Option<Rival>,
    pub overflows_seen: u64,
    /// The notice of the latest relaunch, which that of the next replaces.
    relaunch_notice: Option<String>,
    /// The same for the latest command that its agents have obeyed.
    call_notice: Option<String>,
}

impl BrokerModel {
    pub fn hosting(admin: Arc<dyn Admin>, file: FileMemory, is_demo: bool) -> Self {
        Self {
            admin: Some(admin),
            file: Some(file),
            is_demo,
            ..Self::default()
        }
    }

    /// The file that this window serves, for what needs that file itself.
    pub fn file(&self) -> Option<&FileMemory> {
        self.file.as_ref()
    }

    /// The form that its settings ask publishers for.
    pub fn encoding(&self) -> Encoding {
        self.status
            .served
            .as_ref()
            .map(|it| it.encoding_of("agents"))
            .unwrap_or_default()
    }

    /// The form that the subscribers of that topic read, if they differ from what the settings ask
    /// for.
    pub fn encoding_for(&self, topic: &str) -> Encoding {
        let readers = Vec::from_iter(
            self.status
                .subscribers_of(topic.as_bytes())
                .filter_map(|it| it.agent.as_ref()),
        );
        readable_encoding(&readers, self.encoding())
    }

    /// Such a message gets no stamps, which would fill the board's buffer. An event needs them.
    pub fn is_for_board(&self, topic: &str) -> bool {
        let mut subscribers = self.status.subscribers_of(topic.as_bytes());
        topic != topic::AGENT_EVENT && subscribers.any(Peer::may_be_board)
    }

    /// Whether the status is the last that came from a broker that no longer answers.
    pub fn is_stale(&self) -> bool {
        matches!(self.contact, Contact::Stale { .. })
    }

    /// Its journal, if it keeps one that may be read.
    pub fn journal(&self) -> Option<BrokerJournal> {
        BrokerJournal::of(self.admin.as_deref()?)
    }

    /// Runs a job that drives it, after those before.
    pub fn drive(
        &self,
        effects: &mut Effects,
        job: impl FnOnce(&dyn Admin, &Outbox) + Send + 'static,
    ) {
        if let Some(admin) = self.admin.clone() {
            effects.with_broker(move |outbox| job(&*admin, outbox));
        }
    }

    /// For a long job, which must not hold up those that drive it.
    pub fn admin(&self) -> Option<Arc<dyn Admin>> {
        self.admin.clone()
    }

    /// Adds the time and the host, as an agent would, unless a board subscribes.
    pub fn stamp(&self, topic: &str, payload: &mut Value) {
        if let Some(settings) = &self.status.served
            && !self.is_for_board(topic)
        {
            wire::stamp(payload, settings.timecode_fps());
        }
    }

    /// Sends a message to its subscribers. `on_sent` runs in the job, with their ids.
    pub fn publish(
        &self,
        topic: String,
        mut payload: Value,
        encoding: Encoding,
        effects: &mut Effects,
        on_sent: impl FnOnce(Vec<u64>, &Outbox) + Send + 'static,
    ) {
        self.stamp(&topic, &mut payload);
        self.drive(effects, move |admin, outbox| {
            let send = || -> anyhow::Result<Reply> {
                let frames = wire::encode(topic.as_bytes(), &payload, encoding)?;
                Ok(admin.command(Command::Publish(frames))?)
            };
            match send() {
                Ok(Reply::Published(receivers)) => on_sent(receivers, outbox),
                Ok(_) => {}
                Err(error) => {
                    outbox.notify(Tone::Error, format!("Nothing was sent, because {error}."))
                }
            }
        });
    }

    pub fn update(&mut self, intent: BrokerIntent, effects: &mut Effects) {
        match intent {
            BrokerIntent::Command(command) => self.command(command, effects),
            BrokerIntent::TellAll(instruction) => {
                self.tell_agents(topic::CONTROL, ("cmd", instruction.name().into()), effects)
            }
            BrokerIntent::PauseLogger(pause) => {
                self.tell_agents(topic::METADATA, ("pause", Value::Bool(pause)), effects)
            }
            BrokerIntent::Watch(watched) => {
                self.command(Command::Watch(subscriptions(&watched)), effects);
                self.remember(effects, move |file| file.watched.clone_from(&watched));
            }
            BrokerIntent::UseKeyFolder(path) => {
                let path = std::path::absolute(&path).unwrap_or(path);
                self.remember(effects, move |file| file.key_folder.clone_from(&path));
            }
            BrokerIntent::SignIn {
                password,
                is_stored,
            } => self.sign_in(password, is_stored, effects),
            BrokerIntent::TakeOver => {
                if let Some(Rival {
                    uri,
                    process: Some(process),
                }) = self.rival.take()
                {
                    self.take_over(uri, process, true, effects);
                }
            }
            BrokerIntent::NextUri => self.uri_turns += 1,
            BrokerIntent::ShowOverflows => {
                self.overflows_seen = self.status.counters.overflows;
                effects.show(Pane::Broker);
            }
        }
    }

    pub fn take_in(&mut self, outcome: BrokerOutcome, effects: &mut Effects) {
        match outcome {
            BrokerOutcome::RivalFound(rival) => self.rival = Some(rival),
            BrokerOutcome::Relaunched => self.tell_of_relaunch(effects),
            BrokerOutcome::SignInEnded => self.is_signing_in = false,
            BrokerOutcome::PasswordStored(address) => {
                effects.request(SourcesIntent::NotePasswordStored(address.as_str().into()))
            }
        }
    }

    pub fn refresh(&mut self, sources: &Sources, effects: &mut Effects) {
        if self.file.is_none() {
            self.attach(sources.first(), effects);
        }
        self.read(effects);
    }

    fn read(&mut self, effects: &mut Effects) {
        let Some(admin) = self.admin.clone() else {
            return;
        };
        let was_observed = self.rights.observe;
        self.rights = admin.rights();
        self.contact = admin.contact();
        self.route = admin.route();
        let earlier = std::mem::replace(&mut self.status, admin.status());
        if !was_observed {
            self.watched_since = effects.now;
            self.overflows_seen = self.status.counters.overflows;
        }
        if was_observed && earlier.started_at == self.status.started_at {
            self.tell_of_calls(&earlier.roll_calls, effects);
        }
        if earlier.served_tag != self.status.served_tag {
            self.routing = self
                .status
                .served
                .as_ref()
                .map(Routing::of)
                .unwrap_or_default()
                .into();
        }
        if let State::Failed(failure) = &self.status.state
            && earlier.state != self.status.state
        {
            self.rival = None;
            if let Some(uri) = failure.occupant.clone() {
                self.look_for_rival(uri, effects);
            }
        }
        for line in admin.log_from(self.log.back().map_or(0, |last| last.number + 1)) {
            log::info!(target: "broker", "{}", line.text);
            self.log.push_back(line);
        }
        self.log
            .drain(..self.log.len().saturating_sub(MAX_LOG_LINES));
    }

    /// The settings URI that the toolbar shows.
    pub fn shown_uri(&self) -> Option<&SettingsUri> {
        self.status.settings_uris.iter().cycle().nth(self.uri_turns)
    }

    fn command(&mut self, command: Command, effects: &mut Effects) {
        match command.clone() {
            Command::SetRoom(room) => {
                self.remember(effects, move |file| file.room.clone_from(&room))
            }
            Command::AllowListeningWidely => {
                self.remember(effects, |file| file.may_listen_widely = true)
            }
            Command::SetEncryption(keys) => {
                self.remember(effects, move |file| file.set_encryption(keys.as_ref()))
            }
            _ => {}
        }
        let is_launch = matches!(
            command,
            Command::Start | Command::Relaunch | Command::SetEncryption(_)
        );
        self.drive(effects, move |admin, outbox| {
            // The status says why a launch has failed, for as long as that holds.
            let is_shown = || {
                is_launch
                    && (admin.status().relaunch_problem.is_some()
                        || matches!(admin.status().state, State::Failed(_)))
            };
            let is_relaunch = command == Command::Relaunch;
            match admin.command(command) {
                Ok(_) if is_relaunch => outbox.send(BrokerOutcome::Relaunched),
                Err(failure) if !is_shown() => outbox.notify(
                    Tone::Error,
                    format!("That was not done, because {failure}."),
                ),
                _ => {}
            }
        });
    }

    /// A relaunch is too quick to be seen.
    fn tell_of_relaunch(&mut self, effects: &mut Effects) {
        let text = units::local_time(
            effects.now,
            "The broker was relaunched at %H:%M:%S, with its saved settings.",
        );
        if let Some(earlier) = self.relaunch_notice.replace(text.clone()) {
            effects.request(ShellIntent::DismissNotice(earlier));
        }
        effects.notify(Tone::Good, text);
    }

    fn tell_agents(&self, topic: &str, entry: (&str, Value), effects: &mut Effects) {
        self.publish(
            topic.to_owned(),
            Value::object([entry]),
            self.encoding_for(topic),
            effects,
            |_, _| {},
        );
    }

    /// Changes how the file is served, also for the next time.
    fn remember(
        &mut self,
        effects: &mut Effects,
        change: impl Fn(&mut FileMemory) + Send + 'static,
    ) {
        let Some(file) = &mut self.file else { return };
        change(file);
        if !self.is_demo {
            let file = file.clone();
            effects.remember(move |preferences| preferences.amend(&file, &change));
        }
    }
}
