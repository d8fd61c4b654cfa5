//! Opening, playing and replaying a recording.

use std::path::PathBuf;
use std::sync::Arc;

use mads_core::Progress;
use mads_core::record::{Recording, Replay, Replayed};
use mads_core::store::SourceId;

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
                    _ if progress.is_cancelled() => Action::NotOpened(None),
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
        self.tasks
            .run(format!("Publishing {name}"), move |progress| {
                let run = || -> anyhow::Result<Replayed> {
                    let (destination, options) = destination()?;
                    Ok(replay.run(&destination, &options, progress)?)
                };
                Some(match run() {
                    Ok(Replayed { sent, warnings, .. }) => {
                        let count: String = units::counted(sent as usize, "message");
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
            let loaded = playback.loaded.as_ref().map(|(span, _)| span);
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
                .span_around(middle, bytes)
                .filter(|it| Some(it) != loaded)
            else {
                continue;
            };
            playback
                .loaded
                .iter()
                .for_each(|(_, loading)| loading.cancel());
            source.inlet = self.store.open(source.id.clone());
            let (recording, inlet) = (playback.recording.clone(), source.inlet.clone());
            let loading: Progress = self.tasks.run(
                format!("Loading {}", format::file_name(recording.path())),
                move |progress| {
                    recording
                        .load(middle, bytes, &inlet, progress)
                        .err()
                        .map(Action::error)
                },
            );
            playback.loaded = Some((wanted, loading));
        }
    }

    /// The rest of the budget is for the plots and the other sources.
    pub(super) fn bytes_for_a_recording(&self) -> usize {
        self.preferences.history_bytes() / 2
    }
}
