//! Opening, playing and replaying a recording.

use std::path::PathBuf;
use std::sync::Arc;

use mads_core::bag::Recording;
use mads_core::source::{Connection, Replay, Replayed, Request, Source};
use mads_core::store::SourceId;
use mads_core::text::counted;

use super::{Guest, Kind, Opening, State};
use crate::gui::action::{Action, PlaybackAction};
use crate::gui::format;
use crate::units;

impl State {
    pub(super) fn prepare_recording(&mut self, path: PathBuf) {
        self.is_opening = true;
        self.tasks.run(
            format!("Reading {}", format::file_name(&path)),
            move |progress| {
                let path: PathBuf = std::path::absolute(&path).unwrap_or(path);
                Some(match Recording::survey(&path, progress) {
                    _ if progress.cancel.is_cancelled() => Action::NotOpened(None),
                    Ok(recording) if recording.messages() == 0 => Action::NotOpened(Some(format!(
                        "{} has no whole message in it.",
                        path.display()
                    ))),
                    Ok(recording) => Action::Opened(Box::new(Opening::Guest(Guest::Recording(
                        Arc::new(recording),
                    )))),
                    Err(error) => Action::NotOpened(Some(format!("Not opened: {error}."))),
                })
            },
        );
    }

    pub(super) fn control_playback(&mut self, id: &SourceId, action: PlaybackAction) {
        let Some(Kind::Recording(playback)) = self.source_mut(id).map(|source| &mut source.kind)
        else {
            return;
        };
        match action {
            PlaybackAction::Seek(time) => playback.seek(time),
            PlaybackAction::Speed(speed) => playback.speed = speed,
            PlaybackAction::Play(is_playing) => {
                playback.is_playing = is_playing;
                if is_playing && playback.position >= *playback.span.end() {
                    playback.position = *playback.span.start();
                }
            }
            PlaybackAction::Replay { to, from } => {
                let mut replay = Replay::new(playback.recording.path());
                (replay.speed, replay.from) = (playback.speed, from);
                return self.replay(replay, &to);
            }
        }
        if let Some(session) = self
            .session
            .as_mut()
            .filter(|it| it.selected.as_ref().is_some_and(|s| s.source == *id))
        {
            session.show_latest();
        }
    }

    fn replay(&mut self, replay: Replay, to: &SourceId) {
        let (destination, name) = (self.destination(to), format::file_name(&replay.path));
        let post = self.jobs.poster();
        let announce = move |wait: std::time::Duration| {
            let wait = units::duration(wait.as_secs_f64().round());
            post(Action::Notify(
                crate::gui::theme::Tone::Info,
                format!("The recording has a gap: its next message is published in {wait}."),
            ));
        };
        self.tasks
            .run(format!("Publishing {name}"), move |progress| {
                let run = || -> anyhow::Result<Replayed> {
                    let (destination, options) = destination()?;
                    Ok(replay.run(&destination, &options, progress, &announce)?)
                };
                Some(match run() {
                    Ok(Replayed { sent, warnings, .. }) => {
                        let count: String = counted(sent as usize, "message");
                        Action::done(format!("Published {count} of {name}."), &warnings)
                    }
                    Err(error) => {
                        Action::error(format!("Publishing {name} has stopped: {error:#}"))
                    }
                })
            });
    }

    /// Moves each recording on by `elapsed` seconds, and loads the part that it has come to.
    pub(super) fn follow_playback(&mut self, elapsed: f64) {
        let bytes: usize = self.bytes_for_a_recording();
        for source in self
            .session
            .iter_mut()
            .flat_map(|session| &mut session.sources)
        {
            let Kind::Recording(playback) = &mut source.kind else {
                continue;
            };
            if playback.is_playing {
                playback.seek(playback.position + elapsed * playback.speed);
                self.context.request_repaint_after_secs(0.03);
            }
            let loaded = playback.loaded.as_ref();
            // At first the position is at the end of the part that begins the file.
            let middle: f64 = if loaded.is_some() {
                playback.position
            } else {
                *playback.span.start()
            };
            if loaded.is_some_and(|loaded| loaded.contains(&middle)) {
                continue;
            }
            let Some(wanted) = playback
                .recording
                .part_around(middle, bytes)
                .filter(|it| Some(&it.span) != loaded)
            else {
                continue;
            };
            source.inlet = self.store.open(source.id.clone());
            let (file, waker) = (
                Source::Recording(playback.recording.path().to_owned()),
                super::waker(&self.context),
            );
            let request = Request {
                part: Some(wanted.bytes),
                ..Request::default()
            };
            let opened = Connection::open(&file, &request, source.inlet.clone(), waker);
            let opened = opened
                .map_err(|error| self.jobs.poster()(Action::error(error)))
                .ok();
            let earlier = std::mem::replace(&mut source.connection, opened);
            self.jobs.run(move || {
                drop(earlier);
                None
            });
            playback.loaded = Some(wanted.span);
        }
    }

    /// The rest of the budget is for the plots and the other sources.
    pub(super) fn bytes_for_a_recording(&self) -> usize {
        self.preferences.history_bytes() / 2
    }
}
