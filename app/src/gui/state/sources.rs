//! Adding, narrowing and closing sources.

use std::io;
use std::sync::Arc;

use mads_core::amqp::Exchange;
use mads_core::bag::Recording;
use mads_core::broker::Command;
use mads_core::simulation::MANAGEMENT_EXCHANGE;
use mads_core::source::{Address, Connection, JoinOptions, Request, Source};
use mads_core::store::SourceId;
use mads_core::topic::{Subscription, Syntax};

use super::exchanges::read_password;
use super::{Attached, Bound, Kind, OpenSource, Playback, State, waker};
use crate::gui::action::SourceAction;
use crate::gui::dock::Pane;
use crate::gui::preferences::SavedConnection;
use crate::gui::theme::Tone;

/// The name under which brokers log this window.
const AGENT_NAME: &str = "studio";

/// A source other than the window's own broker, read and ready.
#[derive(Debug)]
pub enum Guest {
    Network(Address, SavedConnection, Box<JoinOptions>),
    Exchange(Box<Exchange>, SavedConnection),
    Recording(Arc<Recording>),
}

impl Guest {
    /// Reads the keys or the password, if there are any.
    pub(super) fn network(connection: SavedConnection) -> anyhow::Result<Self> {
        if let Source::Exchange(mut exchange) = connection.address.parse()? {
            exchange.password = connection
                .is_password_stored
                .then(|| read_password(&exchange))
                .transpose()?;
            return Ok(Self::Exchange(Box::new(exchange), connection));
        }
        let mut options: JoinOptions = join_options();
        if let Some(keys) = &connection.keys {
            options.credentials = Some(keys.folder().credentials(&keys.own, &keys.broker)?);
        }
        Ok(Self::Network(
            connection.address.parse()?,
            connection,
            options.into(),
        ))
    }

    /// Where the user goes on from.
    pub(super) fn first_pane(&self) -> Pane {
        match self {
            Self::Exchange(exchange, _) if exchange.name == MANAGEMENT_EXCHANGE => Pane::Sources,
            _ => Pane::Topics,
        }
    }

    pub(super) fn id(&self) -> SourceId {
        match self {
            Self::Network(address, ..) => address.to_string().as_str().into(),
            Self::Exchange(exchange, _) => exchange.to_string().as_str().into(),
            Self::Recording(recording) => recording.path().to_string_lossy().as_ref().into(),
        }
    }
}

pub(super) fn join_options() -> JoinOptions {
    let mut options = JoinOptions::default();
    options.name = AGENT_NAME.to_owned();
    options
}

pub(super) fn subscriptions(watched: &[String]) -> Vec<Subscription> {
    (watched
        .iter()
        .map(|text| Subscription::new(Syntax::Mads, text)))
    .collect()
}

impl State {
    pub(super) fn manage_source(&mut self, id: SourceId, action: SourceAction) {
        match action {
            SourceAction::Watch(watched) => self.watch(&id, watched),
            SourceAction::Clear => {
                self.store.clear(id);
                self.session
                    .iter_mut()
                    .for_each(|session| session.show_latest());
            }
            SourceAction::Close => self.close_source(&id),
            SourceAction::Publish {
                topic,
                payload,
                encoding,
            } => self.publish(&id, topic, payload, encoding),
            SourceAction::Record(writer, path) => self.begin_recording(&id, *writer, path),
            SourceAction::StopRecording => self.stop_recording(&id),
            SourceAction::OpenRun(name) => self.open_run(&id, &name),
            SourceAction::OpenNewRuns(is_on) => {
                let now: f64 = self.now;
                if let Some(Kind::Exchange(bound)) =
                    self.source_mut(&id).map(|source| &mut source.kind)
                {
                    bound.opens_runs_since = is_on.then_some(now);
                }
            }
            SourceAction::Playback(action) => self.control_playback(&id, action),
        }
    }

    pub(super) fn open_guest(&mut self, guest: Guest) -> io::Result<OpenSource> {
        let id: SourceId = guest.id();
        let inlet = self.store.open(id.clone());
        let (kind, live): (Kind, Option<(Source, Request)>) = match guest {
            Guest::Network(address, saved, options) => {
                let request = Request {
                    topics: saved.watched.clone(),
                    join: (*options).clone(),
                    ..Request::default()
                };
                self.remember_connection(saved.clone());
                let attached = Attached {
                    address: address.clone(),
                    saved,
                    options: *options,
                    network: None,
                };
                (
                    Kind::Attached(Box::new(attached)),
                    Some((Source::Network(address), request)),
                )
            }
            Guest::Exchange(exchange, saved) => {
                let request = Request {
                    topics: saved.watched.clone(),
                    ..Request::default()
                };
                // A run is over soon, and its exchange with it.
                if !exchange.is_run {
                    self.remember_connection(saved.clone());
                }
                let bound = Bound {
                    exchange: (*exchange).clone(),
                    saved,
                    opens_runs_since: None,
                };
                (
                    Kind::Exchange(Box::new(bound)),
                    Some((Source::Exchange(*exchange), request)),
                )
            }
            Guest::Recording(recording) => {
                let span = recording
                    .span()
                    .ok_or_else(|| io::Error::other("the recording is empty"))?;
                (recording.warnings().iter())
                    .for_each(|text| self.notify(Tone::Warning, text.clone()));
                let first_part = recording
                    .part_around(*span.start(), self.bytes_for_a_recording())
                    .map(|part| part.span);
                let playback = Playback {
                    position: *first_part.as_ref().unwrap_or(&span).end(),
                    recording,
                    span,
                    loaded: None,
                    is_playing: false,
                    speed: 1.0,
                };
                (Kind::Recording(playback), None)
            }
        };
        let open = |(source, request): &(Source, Request)| {
            Connection::open(source, request, inlet.clone(), waker(&self.context))
        };
        let connection = live
            .as_ref()
            .map(open)
            .transpose()
            .map_err(io::Error::other)?;
        let watched = live.map(|(_, request)| request.topics).unwrap_or_default();
        Ok(OpenSource::new(id, kind, connection, inlet, watched))
    }

    /// One that is open already is opened anew.
    pub(super) fn add_source(&mut self, guest: Guest) {
        let place: Option<usize> = self.remove_source(&guest.id());
        match (self.open_guest(guest), &mut self.session) {
            (Ok(source), Some(session)) => session
                .sources
                .insert(place.unwrap_or(session.sources.len()), source),
            (Err(error), _) => self.notify(Tone::Error, format!("Cannot open it: {error}.")),
            (Ok(_), None) => {}
        }
        self.end_if_empty();
    }

    fn close_source(&mut self, id: &SourceId) {
        self.remove_source(id);
        self.end_if_empty();
    }

    fn end_if_empty(&mut self) {
        if self
            .session
            .as_ref()
            .is_some_and(|session| session.sources.is_empty())
        {
            self.switch(None);
        }
    }

    /// Returns the place that it had.
    fn remove_source(&mut self, id: &SourceId) -> Option<usize> {
        self.stop_recording(id);
        let session = self.session.as_mut()?;
        let index: usize = session.sources.iter().position(|source| source.id == *id)?;
        let source: OpenSource = session.sources.remove(index);
        session.selected.take_if(|selected| selected.source == *id);
        self.store.close(id.clone());
        // Closing waits for its sockets.
        self.jobs.run(move || {
            drop(source);
            None
        });
        Some(index)
    }

    fn watch(&mut self, id: &SourceId, watched: Vec<String>) {
        let Some(source) = self.source_mut(id) else {
            return;
        };
        if let Some(Err(error)) = source.connection.as_ref().map(|it| it.watch(&watched)) {
            return self.notify(Tone::Error, format!("Not changed: {error}."));
        }
        let connection: Option<&mut SavedConnection> = match &mut source.kind {
            Kind::Attached(attached) => Some(&mut attached.saved),
            Kind::Exchange(bound) => Some(&mut bound.saved).filter(|_| !bound.exchange.is_run),
            _ => None,
        };
        let connection: Option<SavedConnection> = connection.map(|connection| {
            connection.watched.clone_from(&watched);
            connection.clone()
        });
        source.watched.clone_from(&watched);
        if matches!(source.kind, Kind::Own) {
            self.command(Command::Watch(subscriptions(&watched)));
            self.change_memory(move |memory| memory.watched.clone_from(&watched));
        }
        connection
            .into_iter()
            .for_each(|connection| self.remember_connection(connection));
    }

    fn remember_connection(&mut self, connection: SavedConnection) {
        self.remember(move |preferences| preferences.remember_connection(connection.clone()));
    }

    pub(super) fn source_mut(&mut self, id: &SourceId) -> Option<&mut OpenSource> {
        self.session
            .as_mut()?
            .sources
            .iter_mut()
            .find(|source| source.id == *id)
    }
}
