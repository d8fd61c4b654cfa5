//! Simulation runs: opening each new one, keeping it, and exporting it.

mod export;
mod platform;
mod recorded;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use mads_core::source::Link;
use mads_core::store::SourceId;
pub use platform::listed_runs;
use platform::{Platform, runs_of};
use recorded::Listing;
pub use recorded::RecordedRuns;

use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::{PlotsIntent, RecordingIntent, RunsIntent};
use crate::gui::model::preferences::RunChoices;
use crate::gui::model::recording::Recorders;
use crate::gui::model::sources::{OpenSource, Sources};

#[derive(Default)]
pub struct Runs {
    pub recorded: RecordedRuns,
    platforms: BTreeMap<SourceId, Platform>,
    /// The runs that the plots have been told of.
    known: BTreeSet<SourceId>,
    /// Those for which a recording has been asked for.
    kept: BTreeSet<SourceId>,
    /// Those whose recording has been called a part.
    partial: BTreeSet<SourceId>,
}

impl Runs {
    /// There are none for a source that announces no runs.
    pub fn choices(&self, source: &SourceId) -> Option<&RunChoices> {
        self.platforms.get(source).map(|it| &it.choices)
    }

    pub fn update(&mut self, intent: RunsIntent, sources: &Sources, effects: &mut Effects) {
        match intent {
            RunsIntent::Choose(source, choices) => self.choose(source, choices, effects),
            RunsIntent::Keep(id, folder) => self.keep(id, folder, sources, effects),
            RunsIntent::ListRecorded => self.recorded.list(effects),
            RunsIntent::Export {
                source,
                path,
                if_exists,
            } => {
                if let Some(run) = sources.get(&source).and_then(|it| sources.run_of(it)) {
                    export::start(run, path, if_exists, effects);
                }
            }
        }
    }

    pub fn take_in(&mut self, listing: Listing) {
        self.recorded.listing = listing;
    }

    pub fn refresh(&mut self, sources: &Sources, recorders: &Recorders, effects: &mut Effects) {
        let is_open = |id: &SourceId| sources.get(id).is_some();
        self.platforms.retain(|id, _| is_open(id));
        self.known.retain(is_open);
        self.kept.retain(is_open);
        self.partial.retain(is_open);
        for source in sources.iter() {
            self.follow_platform(source, sources, recorders, effects);
        }
        self.tell_of_parts(sources, recorders, effects);
        let folders = self
            .platforms
            .values()
            .filter_map(|it| it.choices.folder().cloned());
        self.recorded
            .refresh(folders.collect(), sources, recorders, effects);
        for recorded in sources
            .runs()
            .map(|it| it.source)
            .filter(|it| !it.is_live())
        {
            if self.known.insert(recorded.id.clone()) {
                effects.request(PlotsIntent::IncludeRun(recorded.id.clone()));
            }
        }
    }

    fn keep(
        &mut self,
        id: SourceId,
        folder: Option<PathBuf>,
        sources: &Sources,
        effects: &mut Effects,
    ) {
        let mut choices = self.choices(&id).cloned().unwrap_or_default();
        if let Some(folder) = folder {
            choices.keeps_in = Some(std::path::absolute(&folder).unwrap_or(folder));
            choices.kept_in = None;
        } else if let Some(platform) = sources.get(&id) {
            choices.kept_in = choices.folder().cloned();
            choices.keeps_in = None;
            for run in runs_of(platform, sources) {
                if !run.has_ended() && self.kept.remove(&run.id) {
                    effects.request(RecordingIntent::Stop(run.id.clone()));
                }
            }
        }
        self.choose(id, choices, effects);
    }

    fn choose(&mut self, source: SourceId, choices: RunChoices, effects: &mut Effects) {
        if let Some(platform) = self.platforms.get_mut(&source) {
            platform.choices.clone_from(&choices);
            effects.remember(move |preferences| {
                _ = preferences.runs.insert(source.to_string(), choices.clone())
            });
        }
    }

    fn follow_platform(
        &mut self,
        source: &OpenSource,
        sources: &Sources,
        recorders: &Recorders,
        effects: &mut Effects,
    ) {
        if !self.platforms.contains_key(&source.id) {
            // One with a name of its own is known by its choices, before it has announced a run.
            let remembered = effects.preferences().runs.get(&source.id.to_string());
            if remembered.is_some() || sources.is_management(source) {
                let platform = Platform::new(remembered.cloned().unwrap_or_default());
                self.platforms.insert(source.id.clone(), platform);
            }
        }
        let Some(platform) = self.platforms.get_mut(&source.id) else {
            return;
        };
        // Taken first, since the runs that are opened now are not among the sources yet.
        let unfinished = platform.unfinished(source, sources);
        platform.open_runs(source, sources, recorders, effects);
        let choices = platform.choices.clone();
        for run in runs_of(source, sources).filter(|it| sources.has_heard(it)) {
            if self.known.insert(run.id.clone()) && choices.plots {
                effects.request(PlotsIntent::IncludeRun(run.id.clone()));
            }
            // An exchange that is gone, or left over from a dead run, gets no bag.
            if let Some(folder) = &choices.keeps_in
                && (matches!(run.link, Link::Up { .. }) || sources.run_of(run).is_some())
                && self.kept.insert(run.id.clone())
                && recorders.get(&run.id).is_none()
            {
                effects.request(RecordingIntent::Keep(run.id.clone(), folder.clone()));
            }
        }
        if unfinished != choices.unfinished {
            let choices = RunChoices {
                unfinished,
                ..choices
            };
            self.choose(source.id.clone(), choices, effects);
        }
    }

    fn tell_of_parts(&mut self, sources: &Sources, recorders: &Recorders, effects: &mut Effects) {
        for run in sources.runs() {
            let id = &run.source.id;
            if (recorders.get(id).is_some() || recorders.is_saved(id))
                && !self.partial.contains(id)
                && let Some(gaps) = run.gaps()
            {
                self.partial.insert(id.clone());
                let text = format!("The recording has only a part of {}: {gaps}.", run.name());
                effects.notify(Tone::Warning, text);
            }
        }
    }
}
