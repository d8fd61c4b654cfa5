//! The plots: their layout, the series that they claim, and their export.

mod export;
mod layout;
mod plotted;
mod runs;
mod timeline;
mod view;

use std::path::PathBuf;

use derive_more::From;
pub use export::Extent;
pub use layout::{Change, Choice, PlotLayout, Target, TimeView, Timeline, Trace, View};
use mads_core::file::IfExists;
use mads_core::store::{Probe, SeriesKey, SourceId};
pub use plotted::Plotted;
pub use view::{Dragged, PlotsView, drag_source, dragged_ui};

use crate::gui::effects::{Claims, Effects};
use crate::gui::features::message::Selected;
use crate::gui::features::sources::{OpenSource, PlaybackIntent, Sources, SourcesIntent};
use crate::gui::kit::theme::Tone;
use crate::gui::shell::Pane;

/// A layout is stored once it has stayed the same for this long.
const SETTLING_SECONDS: f64 = 1.0;

#[derive(Clone, Debug, PartialEq, From)]
pub enum PlotsIntent {
    #[from]
    Change(Change),
    /// Freezes the plots as given, and shows them.
    GoTo(TimeView),
    /// Adds a run that has just been opened to the plots of other runs' results.
    IncludeRun(SourceId),
    OpenLayout(PathBuf),
    UseLayout(Box<PlotLayout>),
    Export {
        traces: Vec<(Trace, Extent)>,
        path: PathBuf,
        if_exists: IfExists,
    },
}

#[derive(Default)]
pub struct PlotsModel {
    pub layout: PlotLayout,
    /// The name under which the layout is remembered, if it is.
    key: Option<String>,
    /// When the layout last changed, unless it has been stored since.
    changed_at: Option<f64>,
    series: Claims<SeriesKey>,
    messages: Claims<Probe>,
}

impl PlotsModel {
    /// The plots that were last shown under that name.
    pub fn restore(key: String, sources: &Sources, effects: &mut Effects) -> Self {
        let mut layout = PlotLayout::default();
        match effects
            .preferences()
            .plots
            .get(&key)
            .map(PlotLayout::restore)
        {
            Some(Ok(stored)) => layout = stored,
            Some(Err(reason)) => {
                effects.notify(
                    Tone::Warning,
                    format!("The stored plots are left as they are, and not shown: {reason}."),
                );
                return Self::default();
            }
            None => {
                if let Some(playback) = sources.first().and_then(OpenSource::playback) {
                    let seconds = (playback.position - playback.span.start()).max(1.0);
                    layout.time.set_seconds(&Timeline::Live, seconds);
                }
            }
        }
        Self {
            layout,
            key: Some(key),
            ..Self::default()
        }
    }

    pub fn update(
        &mut self,
        intent: PlotsIntent,
        sources: &Sources,
        selected: Option<&Selected>,
        effects: &mut Effects,
    ) {
        match intent {
            PlotsIntent::Change(change) => self.change(change, effects),
            PlotsIntent::GoTo(time) => {
                self.change(Change::Time(time), effects);
                effects.show(Pane::Plots);
            }
            PlotsIntent::IncludeRun(id) => {
                let recorded = sources
                    .get(&id)
                    .filter(|it| !it.is_live() && self.layout.plots.is_empty());
                if let Some(layout) = recorded.and_then(|it| {
                    PlotLayout::of_platform(sources.run_of(it)?, effects.preferences())
                }) {
                    self.layout = layout;
                }
                if self.layout.include_run(&id, sources) {
                    self.changed_at = Some(effects.uptime);
                }
            }
            PlotsIntent::OpenLayout(path) => {
                effects.with_files(move |outbox| match PlotLayout::read(&path) {
                    Ok(layout) => outbox.request(PlotsIntent::UseLayout(Box::new(layout))),
                    Err(reason) => outbox.notify(Tone::Error, reason),
                })
            }
            PlotsIntent::UseLayout(mut layout) => {
                let home = selected
                    .map(|it| &it.source)
                    .or(sources.first().map(|it| &it.id));
                if let Some(home) = home
                    && layout
                        .traces()
                        .all(|trace| sources.get(&trace.source).is_none())
                {
                    layout.move_to(home);
                }
                (self.layout, self.changed_at) = (*layout, Some(effects.uptime));
                effects.show(Pane::Plots);
            }
            PlotsIntent::Export {
                traces,
                path,
                if_exists,
            } => {
                export::start(
                    Plotted {
                        layout: &self.layout,
                        sources,
                    },
                    traces,
                    path,
                    if_exists,
                    effects,
                );
            }
        }
    }

    pub fn refresh(&mut self, sources: &Sources, effects: &mut Effects) {
        let plotted = Plotted {
            layout: &self.layout,
            sources,
        };
        let probes = plotted.probes();
        if let Some(seconds) = self
            .layout
            .time
            .fits_runs
            .then(|| plotted.simulated_seconds())
            .flatten()
        {
            self.layout.time.fit(seconds);
        }
        self.series
            .keep(self.layout.keys(), |key| effects.store.claim(key));
        self.messages
            .keep(probes, |probe| effects.store.inspect(probe));
        match self.changed_at {
            Some(at) if effects.uptime - at >= SETTLING_SECONDS => self.store_layout(effects),
            Some(_) => effects
                .context
                .request_repaint_after_secs(SETTLING_SECONDS as f32),
            None => {}
        }
    }

    /// Stores the layout if it has changed.
    pub fn store_layout(&mut self, effects: &mut Effects) {
        let Some((_, key)) = self.changed_at.take().zip(self.key.clone()) else {
            return;
        };
        let stored = self.layout.stored();
        if effects.preferences().plots.get(&key) != Some(&stored) {
            effects.remember(move |preferences| {
                preferences.plots.insert(key.clone(), stored.clone());
            });
        }
    }

    fn change(&mut self, mut change: Change, effects: &mut Effects) {
        match &mut change {
            Change::Add(..) => effects.show(Pane::Plots),
            Change::Time(time) => {
                for (source, position) in time.take_seeks() {
                    for step in [PlaybackIntent::Play(false), PlaybackIntent::Seek(position)] {
                        effects.request(SourcesIntent::Playback(source.clone(), step));
                    }
                }
            }
            _ => {}
        }
        self.changed_at = Some(effects.uptime);
        if let Err(problem) = self.layout.change(change) {
            effects.notify(Tone::Warning, problem);
        }
    }
}
