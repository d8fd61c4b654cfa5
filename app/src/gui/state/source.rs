//! One source of messages that a session shows.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;

use mads_core::amqp::Exchange;
use mads_core::bag::{Recorder, RecorderStatus, Recording};
use mads_core::source::{Address, Connection, Inlet, JoinOptions, Link, Network};
use mads_core::store::SourceId;
use mads_core::text::excerpt;
use mads_core::topic::Syntax;

use crate::gui::preferences::SavedConnection;

pub struct OpenSource {
    pub id: SourceId,
    pub kind: Kind,
    /// Before the recorder, so that nothing more arrives while that finishes.
    pub connection: Option<Connection>,
    pub link: Link,
    pub recorder: Option<Running>,
    pub inlet: Inlet,
    /// The subscriptions that narrow it, as they were typed.
    pub watched: Vec<String>,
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
    /// While it is connected.
    pub network: Option<Network>,
}

pub struct Bound {
    pub exchange: Exchange,
    pub saved: SavedConnection,
    /// Runs that are announced after this time open by themselves.
    pub opens_runs_since: Option<f64>,
}

pub struct Playback {
    pub recording: Arc<Recording>,
    pub span: RangeInclusive<f64>,
    /// The part that is in the store, or on its way there.
    pub loaded: Option<RangeInclusive<f64>>,
    pub position: f64,
    pub is_playing: bool,
    pub speed: f64,
}

/// A recording that is being made.
pub struct Running {
    pub recorder: Recorder,
    pub path: PathBuf,
    pub started_at: f64,
    pub status: RecorderStatus,
}

impl OpenSource {
    pub fn new(
        id: SourceId,
        kind: Kind,
        connection: Option<Connection>,
        inlet: Inlet,
        watched: Vec<String>,
    ) -> Self {
        Self {
            id,
            kind,
            connection,
            link: Link::Connecting,
            recorder: None,
            inlet,
            watched,
        }
    }

    pub fn name(&self) -> String {
        match &self.kind {
            Kind::Own => "This broker".to_owned(),
            Kind::Attached(_) => self.id.to_string(),
            Kind::Exchange(bound) => excerpt(&bound.exchange.name, 255),
            Kind::Recording(playback) => crate::gui::format::file_name(playback.recording.path()),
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
}

impl Playback {
    pub fn seek(&mut self, time: f64) {
        self.position = time.clamp(*self.span.start(), *self.span.end());
        self.is_playing &= self.position < *self.span.end();
    }
}
