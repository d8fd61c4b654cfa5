//! Records one trial, from the marker that began it.

use std::path::PathBuf;

use mads_core::bag::{Recorder, Writer};
use mads_core::store::SourceId;

use super::{Recorders, RecordingOutcome, Running};
use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::{PlotsIntent, TrialsIntent};

pub struct RecordedTrial {
    pub source: SourceId,
    start: f64,
    pub running: Running,
}

pub fn create(source: SourceId, start: f64, folder: PathBuf, stem: String, effects: &mut Effects) {
    effects.with_files(move |outbox| match Writer::create_in(&folder, &stem) {
        Ok(writer) => outbox.send(RecordingOutcome::ForTrial(source, start, Box::new(writer))),
        Err(error) => outbox.notify(Tone::Error, format!("The trial is not saved: {error:#}.")),
    });
}

impl Recorders {
    /// Ends the recording of any trial but the one that began at that time, and of one that has failed.
    pub fn follow_trial(&mut self, running: Option<f64>, effects: &mut Effects) {
        let is_over = |it: &mut RecordedTrial| {
            Some(it.start) != running || it.running.status.failure.is_some()
        };
        if let Some(ended) = self.trial.take_if(is_over) {
            effects.with_files(|outbox| ended.running.finish(outbox));
        }
    }

    /// What has arrived since the marker is still in the store, so the bag misses nothing.
    pub(super) fn record_trial(
        &mut self,
        source: SourceId,
        start: f64,
        mut writer: Writer,
        effects: &mut Effects,
    ) {
        self.follow_trial(None, effects);
        writer.end_with_trial(start);
        let path = writer.path().to_owned();
        let snapshot = effects.store.snapshot();
        let whole_since = snapshot.source(&source).and_then(|it| it.whole_since());
        if whole_since.is_some_and(|since| since > start) {
            let text = "The trial's bag lacks its first messages, which were no longer in memory.";
            effects.notify(Tone::Warning, text);
        }
        let (held, stream, tee) = effects.store.tee(source.clone());
        let earlier = move || {
            let mut messages = held.recv().unwrap_or_default().messages;
            messages.retain(|it| it.received_at() >= start);
            messages
        };
        match Recorder::start_after(writer, earlier, stream, effects.waker()) {
            Ok(recorder) => {
                effects.request(PlotsIntent::NoteRecording(path.clone()));
                effects.request(TrialsIntent::NoteBag(start, path.clone()));
                let running = Running::new(path, Some(tee), recorder, effects);
                self.trial = Some(RecordedTrial {
                    source,
                    start,
                    running,
                });
            }
            Err(error) => effects.notify(Tone::Error, format!("The trial is not saved: {error}.")),
        }
    }
}
