//! Makes a recording of each of some trials, so that they can be laid over each other.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context as _;
use mads_core::Progress;
use mads_core::bag::Trial;
use mads_core::file::IfExists;
use mads_core::index::IndexFolder;
use mads_core::recording::{Location, Survey};
use mads_core::store::SourceId;
use tempfile::TempDir;

use super::{TrialsModel, stem_for};
use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::{Effects, Outbox, Outcome};
use crate::gui::model::recording::Cut;
use crate::gui::model::sources::Sources;

/// The plots have this many colours that are easy to tell apart.
pub const MAX_OVERLAID: usize = crate::gui::kit::theme::SERIES_COLOURS;

pub struct TrialOverlay {
    /// The source that the trials are of.
    pub source: SourceId,
    /// Each begins with its trial.
    pub recordings: Vec<Arc<Survey>>,
    /// It has those that were made for this overlay.
    pub folder: TempDir,
}

impl Outcome for TrialOverlay {}

struct Wanted {
    title: String,
    stem: String,
    messages: Messages,
}

enum Messages {
    InBag(PathBuf),
    InSource(Cut),
}

pub fn start(
    model: &TrialsModel,
    id: &SourceId,
    trials: &[Trial],
    sources: &Sources,
    effects: &mut Effects,
) {
    let Some(source) = sources.get(id) else {
        return;
    };
    let present = source.playback().map_or(sources.now, |it| *it.span.end());
    let mut wanted = Vec::new();
    for trial in trials.iter().take(MAX_OVERLAID) {
        // The bag of a running trial is still growing.
        let messages = match model.bag_of(trial) {
            Some(bag) if trial.end.is_some() => Messages::InBag(bag.to_owned()),
            _ => Messages::InSource(Cut::of(source, trial.span(present), effects)),
        };
        wanted.push(Wanted {
            title: trial.marker.title(),
            stem: stem_for(trial),
            messages,
        });
    }
    let id = id.clone();
    let indexes = effects.indexes.clone();
    effects.spawn_shown(
        "Reading the trials".to_owned(),
        move |outbox, progress| match gather(id, wanted, &indexes, progress, outbox) {
            _ if progress.cancel.is_cancelled() => {}
            Ok(overlay) => outbox.send(overlay),
            Err(error) => outbox.notify(Tone::Error, format!("{error:#}.")),
        },
    );
}

fn gather(
    source: SourceId,
    wanted: Vec<Wanted>,
    indexes: &IndexFolder,
    progress: &Progress,
    outbox: &Outbox,
) -> anyhow::Result<TrialOverlay> {
    let folder = tempfile::Builder::new().prefix("mads-trials-").tempdir()?;
    let mut recordings = Vec::new();
    for (place, trial) in wanted.into_iter().enumerate() {
        let failure = || format!("{} cannot be shown", trial.title);
        let path = match trial.messages {
            Messages::InBag(bag) => bag,
            Messages::InSource(cut) => {
                // Two trials may have one number.
                let own = folder.path().join(place.to_string());
                std::fs::create_dir(&own)?;
                let path = own.join(format!("{}.bag", trial.stem));
                let written = cut.write(&path, IfExists::Refuse, progress);
                if !written.with_context(failure)?.is_whole {
                    let text = format!("Not all of {} is still there.", trial.title);
                    outbox.notify(Tone::Warning, text);
                }
                path
            }
        };
        let survey = indexes.survey(Location::from(path), progress);
        recordings.push(Arc::new(survey.with_context(failure)?));
    }
    Ok(TrialOverlay {
        source,
        recordings,
        folder,
    })
}
