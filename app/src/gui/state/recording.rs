//! Making a recording.

use std::path::PathBuf;

use mads_core::bag::{Recorder, RecorderStatus, Writer};
use mads_core::file::IfExists;
use mads_core::source::Source;
use mads_core::store::SourceId;
use mads_core::text;
use mads_core::text::counted;

use super::{OpenSource, Running, State, waker};
use crate::gui::action::{Action, SourceAction};
use crate::gui::theme::Tone;
use crate::units;

impl State {
    pub(super) fn create_recording(
        &mut self,
        id: SourceId,
        mut path: PathBuf,
        mut if_exists: IfExists,
    ) {
        if Source::recording(&path).is_none() {
            path.as_mut_os_string().push(".bag");
            if_exists = IfExists::Refuse;
        }
        let sources = self.session.iter().flat_map(|session| &session.sources);
        let in_use: Vec<PathBuf> = sources.filter_map(OpenSource::file).collect();
        let watched = self
            .source_mut(&id)
            .map(|it| it.watched.clone())
            .unwrap_or_default();
        self.jobs.run(move || {
            if in_use
                .iter()
                .any(|open| same_file::is_same_file(open, &path).unwrap_or(false))
            {
                return Some(Action::error(format!(
                    "Not recording: {} is open in this window.",
                    path.display()
                )));
            }
            let created = Writer::create(&path, if_exists, &watched)
                .and_then(|mut writer| writer.publish().map(|()| writer));
            Some(match created {
                Ok(writer) => Action::Source(id, SourceAction::Record(Box::new(writer), path)),
                Err(error) => Action::error(format!("Not recording: {error}.")),
            })
        });
    }

    pub(super) fn begin_recording(&mut self, id: &SourceId, writer: Writer, path: PathBuf) {
        self.stop_recording(id);
        let (waker, started_at) = (waker(&self.context), self.uptime);
        let Some(source) = self.source_mut(id) else {
            return;
        };
        match Recorder::start(writer, &source.inlet, waker) {
            Ok(recorder) => {
                let status = RecorderStatus::default();
                source.recorder = Some(Running {
                    recorder,
                    path,
                    started_at,
                    status,
                });
            }
            Err(error) => self.notify(Tone::Error, format!("Not recording: {error}.")),
        }
    }

    pub(super) fn stop_recording(&mut self, id: &SourceId) {
        if let Some(running) = self
            .source_mut(id)
            .and_then(|source| source.recorder.take())
        {
            self.jobs.run(move || Some(running.finish()));
        }
    }

    /// Reads how each recorder is doing, and ends one that has failed.
    pub(super) fn follow_recorders(&mut self) {
        for source in self
            .session
            .iter_mut()
            .flat_map(|session| &mut session.sources)
        {
            source
                .recorder
                .iter_mut()
                .for_each(|running| running.status = running.recorder.status());
            if let Some(failed) = source
                .recorder
                .take_if(|running| running.status.failure.is_some())
            {
                self.jobs.run(move || Some(failed.finish()));
            }
        }
    }
}

impl OpenSource {
    /// The file that it reads or writes.
    fn file(&self) -> Option<PathBuf> {
        let read = self
            .playback()
            .map(|playback| playback.recording.path().to_owned());
        read.or(self.recorder.as_ref().map(|running| running.path.clone()))
    }
}

impl Running {
    /// Waits until the file is complete, and says how it went.
    fn finish(self) -> Action {
        let status: RecorderStatus = self.recorder.finish();
        let made: String = format!(
            "Recorded {} ({}) in {}.",
            counted(status.messages as usize, "message"),
            units::bytes(status.bytes as f64),
            self.path.display()
        );
        match (status.failure, status.missing) {
            (Some(failure), _) => Action::error(format!("The recording has stopped: {failure}.")),
            (None, 0) => Action::Notify(Tone::Good, made),
            (None, missing) => Action::Notify(
                Tone::Warning,
                format!("{made} {} more are missing from it.", text::count(missing)),
            ),
        }
    }
}
