//! Making recordings, and publishing them again.

mod replay;
mod view;

use std::collections::BTreeMap;
use std::path::PathBuf;

use mads_core::bag::{Recorder, RecorderStatus, Writer};
use mads_core::file::IfExists;
use mads_core::source::Source;
use mads_core::store::SourceId;
use mads_core::text::{self, counted};
pub use view::{record_intent, record_ui, recording_banners};

use crate::gui::effects::{Effects, Outbox};
use crate::gui::features::broker::BrokerModel;
use crate::gui::features::sources::{OpenSource, Sources};
use crate::gui::kit::theme::Tone;
use crate::units;

#[derive(Clone, Debug, PartialEq)]
pub enum RecordingIntent {
    Start {
        source: SourceId,
        path: PathBuf,
        if_exists: IfExists,
    },
    Stop(SourceId),
    /// Publishes an open recording on another source's network, from this time on.
    Replay {
        recording: SourceId,
        to: SourceId,
        from: f64,
    },
}

pub enum RecordingOutcome {
    /// The file for this source has been made.
    Created(SourceId, Box<Writer>, PathBuf),
}

/// The recordings that are being made, by their sources.
#[derive(Default)]
pub struct Recorders(BTreeMap<SourceId, Running>);

pub struct Running {
    pub path: PathBuf,
    recorder: Recorder,
    started_at: f64,
    status: RecorderStatus,
}

impl Recorders {
    pub fn iter(&self) -> impl Iterator<Item = (&SourceId, &Running)> {
        self.0.iter()
    }

    pub fn get(&self, source: &SourceId) -> Option<&Running> {
        self.0.get(source)
    }

    pub fn update(
        &mut self,
        intent: RecordingIntent,
        broker: &BrokerModel,
        sources: &Sources,
        effects: &mut Effects,
    ) {
        match intent {
            RecordingIntent::Start {
                source,
                path,
                if_exists,
            } => self.create(source, path, if_exists, sources, effects),
            RecordingIntent::Stop(source) => self.stop(&source, effects),
            RecordingIntent::Replay {
                recording,
                to,
                from,
            } => {
                if let Some(playback) = sources.get(&recording).and_then(OpenSource::playback)
                    && let Some(network) = sources.get(&to)
                {
                    replay::start(playback, from, network, broker, effects);
                }
            }
        }
    }

    pub fn take_in(&mut self, outcome: RecordingOutcome, sources: &Sources, effects: &mut Effects) {
        let RecordingOutcome::Created(id, writer, path) = outcome;
        self.stop(&id, effects);
        let Some(source) = sources.get(&id) else {
            return effects.dispose(writer);
        };
        match Recorder::start(*writer, &source.inlet, effects.waker()) {
            Ok(recorder) => {
                let (started_at, status) = (effects.uptime, RecorderStatus::default());
                self.0.insert(
                    id,
                    Running {
                        path,
                        recorder,
                        started_at,
                        status,
                    },
                );
            }
            Err(error) => effects.notify(Tone::Error, format!("Not recording: {error}.")),
        }
    }

    /// Reads how each recorder is doing, and ends one that has failed.
    pub fn refresh(&mut self, effects: &mut Effects) {
        for running in self.0.values_mut() {
            running.status = running.recorder.status();
        }
        for (_, failed) in self.0.extract_if(.., |_, it| it.status.failure.is_some()) {
            effects.with_files(|outbox| failed.finish(outbox));
        }
    }

    /// Waits until every file is complete.
    pub fn finish(self, outbox: &Outbox) {
        for running in self.0.into_values() {
            running.finish(outbox);
        }
    }

    fn create(
        &self,
        id: SourceId,
        mut path: PathBuf,
        mut if_exists: IfExists,
        sources: &Sources,
        effects: &mut Effects,
    ) {
        let Some(watched) = sources.get(&id).map(|source| source.watched.clone()) else {
            return;
        };
        if Source::recording(&path).is_none() {
            path.as_mut_os_string().push(".bag");
            if_exists = IfExists::Refuse;
        }
        let played = sources
            .iter()
            .filter_map(|it| Some(it.playback()?.recording.path().to_owned()));
        let in_use: Vec<PathBuf> = played
            .chain(self.0.values().map(|it| it.path.clone()))
            .collect();
        effects.with_files(move |outbox| {
            let create = || -> anyhow::Result<Writer> {
                let is_open = |open| same_file::is_same_file(open, &path).unwrap_or(false);
                anyhow::ensure!(
                    !in_use.iter().any(is_open),
                    "{} is open in this window",
                    path.display()
                );
                let mut writer = Writer::create(&path, if_exists, &watched)?;
                writer.publish()?;
                Ok(writer)
            };
            match create() {
                Ok(writer) => outbox.send(RecordingOutcome::Created(id, Box::new(writer), path)),
                Err(error) => outbox.notify(Tone::Error, format!("Not recording: {error}.")),
            }
        });
    }

    fn stop(&mut self, source: &SourceId, effects: &mut Effects) {
        if let Some(running) = self.0.remove(source) {
            effects.with_files(|outbox| running.finish(outbox));
        }
    }
}

impl Running {
    /// Waits until the file is complete, and says how it went.
    fn finish(self, outbox: &Outbox) {
        let status = self.recorder.finish();
        let made = format!(
            "Recorded {} ({}) in {}.",
            counted(status.messages as usize, "message"),
            units::bytes(status.bytes as f64),
            self.path.display()
        );
        match (status.failure, status.missing) {
            (Some(failure), _) => outbox.notify(
                Tone::Error,
                format!("The recording has stopped: {failure}."),
            ),
            (None, 0) => outbox.done(made, &[]),
            (None, missing) => outbox.done(
                made,
                &[format!(
                    "{} more are missing from it.",
                    text::count(missing)
                )],
            ),
        }
    }
}
