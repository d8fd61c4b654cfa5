//! The simulation runs that an exchange has announced.

mod view;

use std::collections::BTreeMap;

use mads_core::store::SourceId;
pub use view::runs_ui;

use crate::gui::effects::Effects;
use crate::gui::features::sources::{Sources, SourcesIntent};
use crate::gui::kit::theme::Tone;

/// No further run opens by itself once this many sources are open.
const MAX_SOURCES: usize = 24;

#[derive(Clone, Debug, PartialEq)]
pub enum RunsIntent {
    /// Whether the runs that this source announces open by themselves.
    OpenNewRuns(SourceId, bool),
}

#[derive(Default)]
pub struct Runs {
    /// For each source whose new runs open, the time after which a run is new.
    followed: BTreeMap<SourceId, f64>,
}

impl Runs {
    pub fn update(
        &mut self,
        RunsIntent::OpenNewRuns(source, is_on): RunsIntent,
        effects: &Effects,
    ) {
        if is_on {
            self.followed.insert(source, effects.now);
        } else {
            self.followed.remove(&source);
        }
    }

    pub fn refresh(&mut self, sources: &Sources, effects: &mut Effects) {
        self.followed.retain(|id, _| sources.get(id).is_some());
        let mut open = sources.iter().len();
        for (id, since) in &mut self.followed {
            let known_until = *since;
            let runs = sources
                .history
                .source(id)
                .into_iter()
                .flat_map(|it| it.runs());
            for run in runs.filter(|run| run.announced_at > known_until) {
                *since = since.max(run.announced_at);
                open += 1;
                if open <= MAX_SOURCES {
                    effects.request(SourcesIntent::OpenRun(id.clone(), run.exchange.clone()));
                } else {
                    effects.notify(
                        Tone::Warning,
                        format!("{MAX_SOURCES} sources are open, so new runs are only listed."),
                    );
                }
            }
        }
    }
}
