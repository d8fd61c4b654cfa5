//! One source of messages that a session shows.

use std::sync::Arc;

use mads_core::admin::{Login, Remote};
use mads_core::amqp::{Exchange, Monitor, Survey};
use mads_core::bag::Note;
use mads_core::source::{Address, Connection, Inlet, JoinOptions, Link};
use mads_core::store::{Journal, SourceId};
use mads_core::text::excerpt;
use mads_core::topic::Syntax;
use mads_core::wire::Format;

use super::playback::Playback;
use super::runs::RunName;
use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::BrokerIntent;
use crate::gui::model::preferences::SavedConnection;

/// The name of the window's own broker as a source, which layouts store.
pub const OWN_BROKER: &str = "broker";

pub struct OpenSource {
    pub id: SourceId,
    pub kind: Kind,
    pub connection: Option<Arc<Connection>>,
    pub link: Link,
    /// How many times the link has gone down, also between two frames.
    pub outages: u64,
    /// The time of day from which the store has been given all of its messages.
    pub listening_since: f64,
    /// When the user last cleared its history.
    pub cleared_at: Option<f64>,
    /// Those that only its broker's journal has.
    pub earlier_notes: Vec<Note>,
    /// What the store has been told of its broker's journal.
    pub(super) journal: Option<Journal>,
    /// It tells this source from an earlier one of the same name.
    pub opened_at: f64,
    pub inlet: Inlet,
    /// The subscriptions that narrow it, as they were typed.
    pub watched: Vec<String>,
    /// What each message's last frame is, if it is not from MADS.
    pub format: Option<Format>,
    pub(super) run_name: Option<RunName>,
}

pub enum Kind {
    /// The broker in this window.
    Own,
    Attached(Box<Attached>),
    Exchange(Box<Bound>),
    Recording(Playback),
}

pub struct Attached {
    pub address: Address,
    pub saved: SavedConnection,
    pub options: JoinOptions,
    /// Only a session's first source is administered, so this starts when it becomes that.
    pub remote: Option<Arc<Remote>>,
    pub login: Login,
}

pub struct Bound {
    pub exchange: Exchange,
    pub saved: SavedConnection,
    pub(super) monitor: Option<Arc<Monitor>>,
    /// What the monitor knew at the start of this frame.
    pub(super) survey: Option<Arc<Survey>>,
}

impl OpenSource {
    /// Its history begins anew.
    pub(super) fn new(id: SourceId, kind: Kind, watched: Vec<String>, effects: &Effects) -> Self {
        Self {
            inlet: effects.store.open(id.clone()),
            id,
            kind,
            connection: None,
            link: Link::Connecting,
            outages: 0,
            listening_since: effects.now,
            cleared_at: None,
            earlier_notes: Vec::new(),
            journal: None,
            opened_at: effects.uptime,
            watched,
            format: None,
            run_name: None,
        }
    }

    /// For the broker in this window, which is to feed its inlet.
    pub fn own(watched: Vec<String>, effects: &Effects) -> Self {
        Self::new(OWN_BROKER.into(), Kind::Own, watched, effects)
    }

    pub fn is_own(&self) -> bool {
        matches!(self.kind, Kind::Own)
    }

    /// Whether it has settings, agents and keys.
    pub fn is_broker(&self) -> bool {
        self.is_own()
            || self
                .attached()
                .is_some_and(|it| !matches!(it.address, Address::Publisher(_)))
    }

    pub fn name(&self) -> String {
        if let Some(run) = &self.run_name
            && (self.is_run() || !self.is_live())
        {
            return run.shown.clone();
        }
        match &self.kind {
            Kind::Own => "This broker".to_owned(),
            Kind::Attached(_) => self.id.to_string(),
            Kind::Exchange(bound) => excerpt(&bound.exchange.name, 255),
            Kind::Recording(playback) => playback.recording.location().name(),
        }
    }

    pub fn attached(&self) -> Option<&Attached> {
        match &self.kind {
            Kind::Attached(attached) => Some(attached),
            _ => None,
        }
    }

    pub fn bound(&self) -> Option<&Bound> {
        match &self.kind {
            Kind::Exchange(bound) => Some(bound),
            _ => None,
        }
    }

    pub fn syntax(&self) -> Syntax {
        self.bound().map_or(Syntax::Mads, |_| Syntax::Amqp)
    }

    /// Whether a new window could open it with nothing typed, from the remembered connections.
    pub fn can_reconnect(&self) -> bool {
        let has_login = |it: &Bound| it.exchange.password.is_none() || it.saved.is_password_stored;
        self.attached().is_some() || self.bound().is_some_and(has_login)
    }

    pub fn has_ended(&self) -> bool {
        self.is_live() && matches!(self.link, Link::Ended(_))
    }

    /// Why no messages can come from it now, unless it has ended.
    pub fn problem(&self) -> Option<String> {
        let name = self.name();
        match &self.link {
            Link::Down(reason) => Some(format!(
                "Not connected to {name}, and still trying: {reason}"
            )),
            Link::Failed(reason) if self.is_live() => {
                Some(format!("Not connected to {name}: {reason}."))
            }
            Link::Failed(reason) => Some(format!("Not all of {name} is shown: {reason}.")),
            Link::Up { is_full: true, .. } => Some(format!(
                "The server's queue for {name} is full, and loses its oldest messages."
            )),
            _ => None,
        }
    }

    pub fn playback(&self) -> Option<&Playback> {
        match &self.kind {
            Kind::Recording(playback) => Some(playback),
            _ => None,
        }
    }

    pub fn is_live(&self) -> bool {
        self.playback().is_none()
    }

    /// Whether it can be published on.
    pub fn takes_messages(&self) -> bool {
        self.is_live()
            && !self.has_ended()
            && !self
                .attached()
                .is_some_and(|it| matches!(it.address, Address::Publisher(_)))
    }

    pub(super) fn administer(&mut self, effects: &Effects) {
        if let Kind::Attached(it) = &mut self.kind
            && it.remote.is_none()
            && !matches!(it.address, Address::Publisher(_))
        {
            it.remote = Remote::start(
                it.address.clone(),
                &it.options,
                it.login.clone(),
                effects.waker(),
            )
            .ok()
            .map(Arc::new);
        }
    }

    pub(super) fn note_password_stored(&mut self, effects: &mut Effects) {
        if let Kind::Attached(attached) = &mut self.kind {
            attached.saved.is_password_stored = true;
        }
        self.remember(effects);
    }

    pub(super) fn declare(&mut self, format: Option<Format>, effects: &mut Effects) {
        self.format = format;
        effects.store.declare(self.id.clone(), format);
        self.remember(effects);
    }

    pub(super) fn watch(&mut self, watched: Vec<String>, effects: &mut Effects) {
        if let Some(Err(error)) = self.connection.as_ref().map(|it| it.watch(&watched)) {
            return effects.notify(Tone::Error, format!("Not changed: {error}."));
        }
        self.watched = watched;
        self.listening_since = effects.now;
        self.remember(effects);
        if self.is_own() {
            effects.request(BrokerIntent::Watch(self.watched.clone()));
        }
    }

    /// Adds it to the remembered connections, unless it is a run's exchange, which is soon deleted.
    pub(super) fn remember(&self, effects: &mut Effects) {
        let saved = match &self.kind {
            Kind::Attached(attached) => &attached.saved,
            Kind::Exchange(bound) if !bound.exchange.is_run => &bound.saved,
            _ => return,
        };
        let saved = SavedConnection {
            watched: self.watched.clone(),
            format: self.format,
            ..saved.clone()
        };
        effects.remember(move |preferences| preferences.remember_connection(saved.clone()));
    }

    pub(super) fn follow_link(&mut self, effects: &mut Effects) {
        let Some(connection) = &self.connection else {
            return;
        };
        let outages = connection.outages();
        let link = connection.link();
        let is_up = |link: &Link| matches!(link, Link::Up { .. });
        if is_up(&link) && (!is_up(&self.link) || outages != self.outages) {
            self.listening_since = mads_core::now();
        }
        self.outages = outages;
        self.link = link;
        // A recording's warnings were given when it was opened.
        if self.is_live() {
            for warning in connection.take_warnings() {
                effects.notify(Tone::Warning, warning);
            }
        }
    }
}
