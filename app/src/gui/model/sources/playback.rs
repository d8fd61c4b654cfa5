//! Playing a recording.

use std::ops::RangeInclusive;
use std::sync::Arc;

use mads_core::bag::Note;
use mads_core::recording::Survey;
use mads_core::source::{Connection, Request, Source};

use super::source::{Kind, OpenSource};
use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::PlaybackIntent;
use crate::units;

pub struct Playback {
    pub recording: Arc<Survey>,
    pub span: RangeInclusive<f64>,
    /// The part whose messages are in the store, or on their way there. Plots have the whole file.
    pub loaded: Option<RangeInclusive<f64>>,
    /// Those that are stored beside it.
    pub notes: Vec<Note>,
    pub position: f64,
    pub is_playing: bool,
    pub speed: f64,
}

impl Playback {
    /// Starts paused at its end, so that all of it is in view. `None` for an empty file.
    pub(super) fn new(recording: Arc<Survey>) -> Option<Self> {
        let span = recording.span()?;
        Some(Self {
            recording,
            position: *span.end(),
            span,
            loaded: None,
            notes: Vec::new(),
            is_playing: false,
            speed: 1.0,
        })
    }

    /// Says which part of a large file the topics, their counts and the messages are of.
    pub fn part_remark(&self) -> Option<String> {
        let loaded = self.loaded.as_ref().filter(|it| **it != self.span)?;
        let [from, to] =
            [loaded.start(), loaded.end()].map(|time| units::local_time(*time, "%H:%M:%S"));
        Some(format!("Messages of {from} to {to}"))
    }

    pub(super) fn update(&mut self, intent: PlaybackIntent) {
        match intent {
            PlaybackIntent::Seek(time) => self.seek(time),
            PlaybackIntent::Speed(speed) => self.speed = speed,
            PlaybackIntent::Play(is_playing) => {
                self.is_playing = is_playing;
                if is_playing && self.position >= *self.span.end() {
                    self.position = *self.span.start();
                }
            }
        }
    }

    fn seek(&mut self, time: f64) {
        self.position = time.clamp(*self.span.start(), *self.span.end());
        self.is_playing &= self.position < *self.span.end();
    }
}

impl OpenSource {
    /// Moves a recording on by `elapsed` seconds, and loads the part that it has come to.
    pub(super) fn follow_playback(&mut self, elapsed: f64, effects: &mut Effects) {
        let Kind::Recording(playback) = &mut self.kind else {
            return;
        };
        if playback.is_playing {
            playback.seek(playback.position + elapsed * playback.speed);
            effects.context.request_repaint_after_secs(0.03);
        }
        if playback
            .loaded
            .as_ref()
            .is_some_and(|it| it.contains(&playback.position))
        {
            return;
        }
        let wanted = playback
            .recording
            .span_around(playback.position, part_bytes(effects));
        let Some(wanted) = wanted.filter(|it| Some(it) != playback.loaded.as_ref()) else {
            return;
        };
        playback.loaded = Some(wanted.clone());
        self.inlet = effects.store.open(self.id.clone());
        effects.dispose(self.connection.take());
        let file = Source::Recording(playback.recording.location().clone());
        let request = Request {
            span: wanted.clone().into(),
            shortcut: Some(playback.recording.shortcut_to(wanted.into())),
            ..Request::default()
        };
        match Connection::open(&file, &request, self.inlet.clone(), effects.waker()) {
            Ok(connection) => self.connection = Some(Arc::new(connection)),
            Err(error) => effects.notify(Tone::Error, error),
        }
    }
}

/// The rest of the budget is for the plots and the other sources.
fn part_bytes(effects: &Effects) -> usize {
    effects.preferences().history_bytes() / 2
}
