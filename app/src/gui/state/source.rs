//! One source of messages that a session shows.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;

use mads_core::Progress;
use mads_core::amqp::{self, Consumer, Exchange};
use mads_core::record::{Recorder, RecorderStatus, Recording};
use mads_core::source::{Address, Attachment, Inlet, JoinOptions, Link};
use mads_core::store::SourceId;
use mads_core::topic::Syntax;

use crate::gui::preferences::Connection;

pub struct OpenSource {
    pub id: SourceId,
    /// Before the recorder, so that nothing more arrives while that finishes.
    pub kind: Kind,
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
    pub attachment: Attachment,
    pub address: Address,
    pub connection: Connection,
    pub options: JoinOptions,
    pub link: Link,
}

pub struct Bound {
    pub consumer: Consumer,
    pub exchange: Exchange,
    pub connection: Connection,
    pub link: amqp::Link,
    /// Runs that are announced after this time open by themselves.
    pub opens_runs_since: Option<f64>,
}

pub struct Playback {
    pub recording: Arc<Recording>,
    pub span: RangeInclusive<f64>,
    /// The part that is in the store, or on its way there.
    pub loaded: Option<(RangeInclusive<f64>, Progress)>,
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
    pub fn new(id: SourceId, kind: Kind, inlet: Inlet, watched: Vec<String>) -> Self {
        Self {
            id,
            kind,
            recorder: None,
            inlet,
            watched,
        }
    }

    pub fn name(&self) -> String {
        match &self.kind {
            Kind::Own => "This broker".to_owned(),
            Kind::Attached(_) => self.id.to_string(),
            Kind::Exchange(bound) => crate::gui::format::excerpt(&bound.exchange.name, 255),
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
        self.bound()
            .is_some_and(|bound| matches!(bound.link, amqp::Link::Ended(_)))
    }

    /// Why no messages can come from it now, unless it has ended.
    pub fn problem(&self) -> Option<String> {
        let trying = |reason: &dyn std::fmt::Display| {
            Some(format!(
                "Not connected to {}, and still trying: {reason}",
                self.name()
            ))
        };
        match &self.kind {
            Kind::Attached(attached) if let Link::Down(reason) = &attached.link => trying(reason),
            Kind::Exchange(bound) => match &bound.link {
                amqp::Link::Down(error) => trying(error),
                amqp::Link::Failed(error) => {
                    Some(format!("Not connected to {}: {error}.", self.name()))
                }
                amqp::Link::Up { is_full: true, .. } => Some(format!(
                    "The server's queue for {} is full, and loses its oldest messages.",
                    self.name()
                )),
                _ => None,
            },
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

impl Drop for Playback {
    fn drop(&mut self) {
        self.loaded.iter().for_each(|(_, loading)| loading.cancel());
    }
}
