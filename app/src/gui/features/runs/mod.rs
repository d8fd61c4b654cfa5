//! Simulation runs: opening each new one, keeping it, and exporting it.

mod export;
mod view;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use mads_core::file::IfExists;
use mads_core::store::SourceId;
use serde::{Deserialize, Serialize};
pub use view::{
    RunsInputs, RunsView, export_intent, keep_intent, keep_ui, progress_ui, run_list_ui,
};

use crate::gui::effects::Effects;
use crate::gui::features::plots::PlotsIntent;
use crate::gui::features::recording::{Recorders, RecordingIntent};
use crate::gui::features::sources::{OpenSource, Sources, SourcesIntent};
use crate::gui::kit::theme::Tone;

/// With this many sources open, a new run takes the place of one that has ended and is kept.
const MAX_SOURCES: usize = 24;

#[derive(Clone, Debug, PartialEq)]
pub enum RunsIntent {
    /// For the runs that this source announces.
    Choose(SourceId, RunChoices),
    /// Records each of them in this folder. With none, it stops doing so.
    Keep(SourceId, Option<PathBuf>),
    Export {
        source: SourceId,
        path: PathBuf,
        if_exists: IfExists,
    },
}

/// What is done with each new run. It is remembered for the address.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunChoices {
    pub opens: bool,
    pub plots: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keeps_in: Option<PathBuf>,
}

#[derive(Default)]
pub struct Runs {
    /// For each source that announces runs: its choices, and the time after which a run is new.
    platforms: BTreeMap<SourceId, (RunChoices, f64)>,
    /// The runs that the plots have been told of.
    known: BTreeSet<SourceId>,
    /// Those for which a recording has been asked for.
    kept: BTreeSet<SourceId>,
}

impl Default for RunChoices {
    fn default() -> Self {
        Self {
            opens: true,
            plots: true,
            keeps_in: None,
        }
    }
}

impl Runs {
    /// There are none for a source that announces no runs.
    pub fn choices(&self, source: &SourceId) -> Option<&RunChoices> {
        self.platforms.get(source).map(|(choices, _)| choices)
    }

    pub fn update(&mut self, intent: RunsIntent, sources: &Sources, effects: &mut Effects) {
        match intent {
            RunsIntent::Choose(source, choices) => self.choose(source, choices, effects),
            RunsIntent::Keep(id, folder) => {
                let keeps_in = folder.map(|it| std::path::absolute(&it).unwrap_or(it));
                for run in sources
                    .get(&id)
                    .filter(|_| keeps_in.is_none())
                    .into_iter()
                    .flat_map(|it| runs_of(it, sources))
                {
                    if !run.has_ended() && self.kept.remove(&run.id) {
                        effects.request(RecordingIntent::Stop(run.id.clone()));
                    }
                }
                let choices = RunChoices {
                    keeps_in,
                    ..self.choices(&id).cloned().unwrap_or_default()
                };
                self.choose(id, choices, effects);
            }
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

    pub fn refresh(&mut self, sources: &Sources, recorders: &Recorders, effects: &mut Effects) {
        let is_open = |id: &SourceId| sources.get(id).is_some();
        self.platforms.retain(|id, _| is_open(id));
        self.known.retain(is_open);
        self.kept.retain(is_open);
        for platform in sources.iter().filter(|it| sources.is_management(it)) {
            let remembered = || {
                effects
                    .preferences()
                    .runs
                    .get(&platform.id.to_string())
                    .cloned()
                    .unwrap_or_default()
            };
            let (choices, _) = self
                .platforms
                .entry(platform.id.clone())
                .or_insert_with(|| (remembered(), 0.0))
                .clone();
            self.open_new_runs(platform, sources, recorders, effects);
            for run in runs_of(platform, sources) {
                if self.known.insert(run.id.clone()) && choices.plots {
                    effects.request(PlotsIntent::IncludeRun(run.id.clone()));
                }
                if let Some(folder) = &choices.keeps_in
                    && self.kept.insert(run.id.clone())
                    && recorders.get(&run.id).is_none()
                {
                    effects.request(RecordingIntent::Keep(run.id.clone(), folder.clone()));
                }
            }
        }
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

    fn choose(&mut self, source: SourceId, choices: RunChoices, effects: &mut Effects) {
        if let Some((known, _)) = self.platforms.get_mut(&source) {
            known.clone_from(&choices);
            effects.remember(move |preferences| {
                _ = preferences.runs.insert(source.to_string(), choices.clone())
            });
        }
    }

    fn open_new_runs(
        &mut self,
        platform: &OpenSource,
        sources: &Sources,
        recorders: &Recorders,
        effects: &mut Effects,
    ) {
        let Some(((choices, since), heard)) = self
            .platforms
            .get_mut(&platform.id)
            .zip(sources.simulations(platform))
        else {
            return;
        };
        let latest = heard
            .announcements()
            .back()
            .map_or(*since, |it| it.message.received_at());
        let known_until = std::mem::replace(since, latest);
        let is_wanted = choices.opens || choices.keeps_in.is_some();
        let new = heard
            .announcements()
            .iter()
            .filter(|it| is_wanted && it.message.received_at() > known_until);
        let mut spare =
            runs_of(platform, sources).filter(|it| it.has_ended() && recorders.is_saved(&it.id));
        for (start, open) in new
            .filter(|it| sources.run_named(platform, &it.exchange).is_none())
            .zip(sources.iter().len()..)
        {
            if open >= MAX_SOURCES {
                let Some(oldest) = spare.next() else {
                    let text = format!(
                        "{MAX_SOURCES} sources are open, so new runs are not opened or recorded. Close some."
                    );
                    return effects.notify(Tone::Warning, text);
                };
                effects.request(SourcesIntent::Close(oldest.id.clone()));
            }
            effects.request(SourcesIntent::OpenRun(
                platform.id.clone(),
                start.exchange.clone(),
            ));
        }
    }
}

fn runs_of<'a>(
    platform: &'a OpenSource,
    sources: &'a Sources,
) -> impl Iterator<Item = &'a OpenSource> {
    sources
        .iter()
        .filter(move |it| it.is_run() && it.shares_server_with(platform))
}
