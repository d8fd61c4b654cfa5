//! Making recordings, and publishing them again.

mod cut;
mod outages;
mod replay;
mod trial;
mod unfinished;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

pub use cut::Cut;
use mads_core::bag::{Note, Recorder, RecorderStatus, Writer};
use mads_core::file::IfExists;
use mads_core::simulation::file_stem;
use mads_core::store::{SourceId, Tee};
use mads_core::text::{self, counted};
use outages::Outages;
use unfinished::Listed;
pub use unfinished::report_unfinished;

use crate::gui::kit::theme::Tone;
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::effects::Outcome;
use crate::gui::model::effects::{Effects, Outbox};
use crate::gui::model::intent::{PlotsIntent, RecordingIntent};
use crate::gui::model::sources::{OpenSource, Sources};
use crate::units;

pub enum RecordingOutcome {
    /// The file for this source has been made.
    Created(SourceId, Box<Writer>),
    /// So has that for its trial that began at this time.
    ForTrial(SourceId, f64, Box<Writer>),
}

impl Outcome for RecordingOutcome {}

/// The recordings that are being made, by their sources.
#[derive(Default)]
pub struct Recorders {
    running: BTreeMap<SourceId, Running>,
    /// It is recorded besides any recording of the same source.
    trial: Option<trial::RecordedTrial>,
    /// The sources that were recorded to their end.
    saved: BTreeSet<SourceId>,
}

pub struct Running {
    pub path: PathBuf,
    /// For a run or a trial. It is dropped first, so that the recorder gets the last messages.
    tee: Option<Tee>,
    recorder: Recorder,
    pub started_at: f64,
    pub status: RecorderStatus,
    pub outages: Outages,
    listed: Listed,
}

impl Recorders {
    pub fn iter(&self) -> impl Iterator<Item = (&SourceId, &Running)> {
        let of_trial = self.trial.iter().map(|it| (&it.source, &it.running));
        self.running.iter().chain(of_trial)
    }

    pub fn get(&self, source: &SourceId) -> Option<&Running> {
        self.running.get(source)
    }

    pub fn is_saved(&self, source: &SourceId) -> bool {
        self.saved.contains(source)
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
            RecordingIntent::Keep(id, folder) => {
                if let Some(source) = sources.get(&id) {
                    let stem = file_name_for(source);
                    effects.with_files(move |outbox| match Writer::create_in(&folder, &stem) {
                        Ok(writer) => outbox.send(RecordingOutcome::Created(id, Box::new(writer))),
                        Err(error) => {
                            outbox.notify(Tone::Error, format!("A run is not recorded: {error:#}."))
                        }
                    });
                }
            }
            RecordingIntent::Stop(source) => self.stop(&source, effects),
            RecordingIntent::KeepTrial {
                source,
                start,
                folder,
                stem,
            } => trial::create(source, start, folder, stem, effects),
            RecordingIntent::Cut {
                source,
                span,
                path,
                if_exists,
            } => {
                if let Some(source) = sources.get(&source) {
                    cut::start(
                        source,
                        span,
                        path,
                        if_exists,
                        self.files_in_use(sources),
                        effects,
                    );
                }
            }
            RecordingIntent::Replay {
                recording,
                to,
                from,
                options,
                commands,
            } => {
                if let Some(playback) = sources.get(&recording).and_then(OpenSource::playback)
                    && let Some(network) = sources.get(&to)
                {
                    replay::start(playback, from, options, commands, network, broker, effects);
                }
            }
        }
    }

    pub fn take_in(&mut self, outcome: RecordingOutcome, sources: &Sources, effects: &mut Effects) {
        match outcome {
            RecordingOutcome::Created(id, writer) => self.record(id, writer, sources, effects),
            RecordingOutcome::ForTrial(id, start, writer) => {
                self.record_trial(id, start, *writer, effects)
            }
        }
    }

    fn record(
        &mut self,
        id: SourceId,
        writer: Box<Writer>,
        sources: &Sources,
        effects: &mut Effects,
    ) {
        let path = writer.path().to_owned();
        self.stop(&id, effects);
        let Some(source) = sources.get(&id) else {
            return effects.dispose(writer);
        };
        if sources.first().is_some_and(|first| first.id == id) {
            effects.request(PlotsIntent::NoteRecording(path.clone()));
        }
        let (tee, recorder) = if source.is_run() {
            let (held, stream, tee) = effects.store.tee(id.clone());
            let outbox = effects.outbox();
            let name = source.name();
            let earlier = move || {
                let held = held.recv().unwrap_or_default();
                if held.missing > 0 {
                    let count = counted(held.missing as usize, "earlier message");
                    outbox.notify(
                        Tone::Warning,
                        format!(
                            "The recording of {name} lacks {count}, which were no longer in memory."
                        ),
                    );
                }
                held.messages
            };
            (
                Some(tee),
                Recorder::start_after(*writer, earlier, stream, effects.waker()),
            )
        } else {
            (
                None,
                Recorder::start(*writer, &source.inlet, effects.waker()),
            )
        };
        match recorder {
            Ok(recorder) => {
                self.running
                    .insert(id, Running::new(path, tee, recorder, effects));
            }
            Err(error) => effects.notify(Tone::Error, format!("Not recording: {error}.")),
        }
    }

    /// Reads how each recorder is doing, and ends one that has failed or whose source has ended.
    pub fn refresh(&mut self, broker: &BrokerModel, sources: &Sources, effects: &mut Effects) {
        let of_trial = self
            .trial
            .iter_mut()
            .map(|it| (&it.source, &mut it.running));
        for (id, running) in self.running.iter_mut().chain(of_trial) {
            running.status = running.recorder.status();
            if let Some(source) = sources.get(id) {
                running.follow_outages(source, broker, effects);
            }
        }
        self.saved.retain(|id| sources.get(id).is_some());
        let is_over = |id: &SourceId, it: &mut Running| {
            it.status.failure.is_some() || sources.get(id).is_some_and(OpenSource::has_ended)
        };
        for (id, ended) in self.running.extract_if(.., is_over) {
            self.saved.extend(
                (ended.status.failure.is_none() && ended.status.missing == 0).then_some(id),
            );
            effects.with_files(|outbox| ended.finish(outbox));
        }
    }

    /// Waits until every file is complete.
    pub fn finish(self, outbox: &Outbox) {
        let of_trial = self.trial.map(|it| it.running);
        for running in self.running.into_values().chain(of_trial) {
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
        if !Writer::is_meant(&path) {
            path.as_mut_os_string().push(".bag");
            if_exists = IfExists::Refuse;
        }
        let in_use = self.files_in_use(sources);
        effects.with_files(move |outbox| {
            let create = || -> anyhow::Result<Writer> {
                check_unused(&path, &in_use)?;
                let mut writer = Writer::create(&path, if_exists, &watched)?;
                writer.publish()?;
                Ok(writer)
            };
            match create() {
                Ok(writer) => outbox.send(RecordingOutcome::Created(id, Box::new(writer))),
                Err(error) => outbox.notify(Tone::Error, format!("Not recording: {error}.")),
            }
        });
    }

    fn files_in_use(&self, sources: &Sources) -> Vec<PathBuf> {
        let played = sources
            .iter()
            .filter_map(|it| it.playback())
            .flat_map(|it| it.recording.files().to_vec());
        played
            .chain(self.iter().map(|(_, it)| it.path.clone()))
            .collect()
    }

    fn stop(&mut self, source: &SourceId, effects: &mut Effects) {
        if let Some(running) = self.running.remove(source) {
            effects.with_files(|outbox| running.finish(outbox));
        }
    }
}

/// It tells the time, and a run's name. It has no ending.
pub fn file_name_for(source: &OpenSource) -> String {
    let name = if source.is_run() {
        file_stem(&source.name())
    } else {
        "mads".to_owned()
    };
    name + &units::local_time(mads_core::now(), "-%Y%m%d-%H%M%S")
}

fn check_unused(path: &std::path::Path, in_use: &[PathBuf]) -> anyhow::Result<()> {
    let is_open = |open| same_file::is_same_file(open, path).unwrap_or(false);
    anyhow::ensure!(
        !in_use.iter().any(is_open),
        "{} is open in this window",
        path.display()
    );
    Ok(())
}

impl Running {
    fn new(path: PathBuf, tee: Option<Tee>, recorder: Recorder, effects: &mut Effects) -> Self {
        Self {
            listed: Listed::new(&path, effects),
            outages: Outages::default(),
            path,
            tee,
            recorder,
            started_at: effects.uptime,
            status: RecorderStatus::default(),
        }
    }

    /// Notes beside the file show each gap to whoever opens it later.
    fn follow_outages(&mut self, source: &OpenSource, broker: &BrokerModel, effects: &mut Effects) {
        let notes = self.outages.follow(source, broker, effects.now);
        if notes.is_empty() {
            return;
        }
        let path = self.path.clone();
        effects.with_files(move |outbox| {
            if let Err(error) = Note::change_beside(&path, |all| all.extend_from_slice(&notes)) {
                let text = format!("A gap in {} is not noted: {error}.", path.display());
                outbox.notify(Tone::Warning, text);
            }
        });
    }

    /// Waits until the file is complete, and says how it went.
    fn finish(self, outbox: &Outbox) {
        drop(self.tee);
        let status = self.recorder.finish();
        self.listed.strike_off();
        let outages = self.outages.describe(mads_core::now());
        let made = format!(
            "Recorded {} ({}) in {}.",
            counted(status.messages as usize, "message"),
            units::bytes(status.bytes as f64),
            self.path.display()
        );
        let missing = (status.missing > 0)
            .then(|| format!("{} more are missing from it.", text::count(status.missing)));
        match status.failure {
            Some(failure) => outbox.notify(
                Tone::Error,
                match status.warning {
                    Some(warning) => format!("The recording has stopped: {failure}. {warning}"),
                    None => format!("The recording has stopped: {failure}."),
                },
            ),
            None => {
                let warnings = Vec::from_iter(missing.into_iter().chain(status.warning));
                match outages {
                    // It comes first, because a narrow bar shows only the start of a notice.
                    Some(lack) => {
                        let sentences = [vec![format!("The recording {lack}"), made], warnings];
                        outbox.notify(Tone::Warning, sentences.concat().join(" "));
                    }
                    None => outbox.done(made, &warnings),
                }
            }
        }
    }
}
