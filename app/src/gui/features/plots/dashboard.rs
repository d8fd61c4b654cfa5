//! A layout that is remembered, can be undone, and follows the signals.

use std::collections::BTreeMap;
use std::path::PathBuf;

use mads_core::bag::Recording;
use mads_core::signal::Signals;
use mads_core::store::SourceId;

use super::layout::{MAX_TRACES, Undo};
use super::{Change, PlotLayout, TimeView, Timeline, Trace, View};
use crate::gui::effects::Effects;
use crate::gui::features::signals::{SignalsIntent, SignalsModel};
use crate::gui::features::sources::{OpenSource, Sources};
use crate::gui::kit::theme::Tone;
use crate::gui::shell::preferences::Preferences;

/// A layout is stored once it has stayed the same for this long.
const SETTLING_SECONDS: f64 = 1.0;
const MAX_RECORDED: usize = 500;

#[derive(Default)]
pub struct Dashboard {
    pub layout: PlotLayout,
    pub undo: Undo,
    /// The name under which the layout is remembered, if it is.
    key: Option<String>,
    /// When the layout last changed, unless it has been stored since.
    changed_at: Option<f64>,
    /// The revision of the signals that the traces are in step with.
    resolved_with: Option<u64>,
    /// What is yet to be done with the signals that the layout has brought.
    merge: Option<Merge>,
}

#[derive(Clone, Copy)]
enum Merge {
    /// They are this network's own, so its file knows them better. Only missing ones are added.
    Fill,
    /// One whose name means something else here gets another.
    Import,
}

impl Dashboard {
    /// A recording that has no plots of its own gets those of its network. That is likeliest the
    /// one with the layout `beside`.
    pub fn restore(
        key: String,
        source: Option<&OpenSource>,
        beside: Option<&PlotLayout>,
        effects: &mut Effects,
    ) -> Self {
        let stored = effects.preferences().plots.get(&key);
        let merge = if beside.is_none() && stored.is_some_and(PlotLayout::is_of_this_version) {
            Merge::Fill
        } else {
            Merge::Import
        };
        let recorded = source.and_then(|it| Some((&it.id, &it.playback()?.recording)));
        let layout = match (stored.map(PlotLayout::restore), recorded) {
            (Some(Ok(stored)), _) => stored,
            (Some(Err(reason)), _) => {
                effects.notify(
                    Tone::Warning,
                    format!("The stored plots are left as they are, and not shown: {reason}."),
                );
                return Self::default();
            }
            (None, Some((id, recording))) => {
                let inherited = recording
                    .simulations()
                    .run()
                    .is_none()
                    .then(|| inherited(recording, beside, effects.preferences()));
                let mut layout = PlotLayout {
                    time: TimeView::default(),
                    ..inherited.flatten().unwrap_or_default()
                };
                layout.move_to(id);
                layout
                    .time
                    .set_whole(&Timeline::Recording(id.clone()), true);
                layout
            }
            (None, None) => PlotLayout::default(),
        };
        Self {
            layout,
            key: Some(key),
            merge: Some(merge),
            ..Self::default()
        }
    }

    pub fn change(&mut self, change: Change, effects: &mut Effects) {
        if let Err(problem) = self.edit(effects, |layout| layout.change(change)) {
            effects.notify(Tone::Warning, problem);
        }
    }

    pub fn replace(&mut self, other: PlotLayout, effects: &Effects) {
        self.edit(effects, |layout| *layout = other);
        self.merge = Some(Merge::Import);
    }

    pub fn undo(&mut self, is_back: bool, effects: &Effects) {
        self.undo.step(&mut self.layout, is_back);
        self.touch(effects);
    }

    pub fn rename(&mut self, renamed: &BTreeMap<String, String>, effects: &Effects) {
        self.layout.rename(renamed);
        self.undo.rename(renamed);
        self.touch(effects);
    }

    pub fn include_run(&mut self, id: &SourceId, sources: &Sources, effects: &Effects) {
        let recorded = sources
            .get(id)
            .filter(|it| !it.is_live() && self.layout.plots.is_empty());
        if let Some(layout) = recorded
            .and_then(|it| PlotLayout::of_platform(sources.run_of(it)?, effects.preferences()))
        {
            (self.layout, self.merge) = (layout, Some(Merge::Import));
        }
        if self.layout.include_run(id, sources) {
            self.touch(effects);
        }
    }

    /// Adds a recording's line to each that it has the topic for, or takes those off again.
    pub fn overlay(
        &mut self,
        id: &SourceId,
        is_on: bool,
        sources: &Sources,
        effects: &mut Effects,
    ) {
        let recording = sources
            .get(id)
            .and_then(OpenSource::playback)
            .map(|it| &it.recording);
        let is_there = |trace: &Trace| recording.is_some_and(|it| it.has_topic(&trace.field.topic));
        if is_on && !self.layout.traces().any(is_there) {
            return effects.notify(
                Tone::Info,
                "Plot a field that the recording has too, and then lay the recording over it.",
            );
        }
        self.edit(effects, |layout| {
            for plot in &mut layout.plots {
                if is_on && matches!(plot.view, View::Time | View::Spectrum | View::Histogram) {
                    plot.include(id, is_there);
                    plot.traces.truncate(MAX_TRACES);
                } else if !is_on && plot.traces.iter().any(|it| it.source != *id) {
                    plot.traces.retain(|it| it.source != *id);
                }
            }
        });
    }

    pub fn note_recording(&self, path: PathBuf, effects: &mut Effects) {
        if let Some((key, path)) = self.key.clone().zip(std::path::absolute(path).ok()) {
            effects.remember(move |preferences| {
                preferences.recorded.retain(|(known, _)| *known != path);
                preferences.recorded.insert(0, (path.clone(), key.clone()));
                preferences.recorded.truncate(MAX_RECORDED);
            });
        }
    }

    pub fn refresh(&mut self, model: &SignalsModel, effects: &mut Effects) {
        if let Some(revision) = model.revision()
            && self.resolved_with.replace(revision) != Some(revision)
        {
            let signals = self.merged_with(model.signals());
            self.layout.resolve(&signals);
            if signals != *model.signals() {
                effects.request(SignalsIntent::Edit(model.signals().edits_to(&signals)));
                self.changed_at = Some(effects.uptime);
            }
        }
        match self.changed_at {
            Some(at) if effects.uptime - at >= SETTLING_SECONDS => self.store(effects),
            Some(_) => effects
                .context
                .request_repaint_after_secs(SETTLING_SECONDS as f32),
            None => {}
        }
    }

    /// Stores the layout if it has changed.
    pub fn store(&mut self, effects: &mut Effects) {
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

    fn merged_with(&mut self, known: &Signals) -> Signals {
        let mut signals = known.clone();
        match self.merge.take() {
            Some(Merge::Fill) => {
                let needed = self
                    .layout
                    .traces()
                    .filter_map(|it| it.name.as_ref())
                    .filter(|it| !known.signals.contains_key(*it));
                for (name, definition) in self.layout.own_signals().subset(needed).signals {
                    signals.signals.entry(name).or_insert(definition);
                }
            }
            Some(Merge::Import) => self
                .layout
                .rename(&signals.import(&self.layout.own_signals())),
            None => {}
        }
        signals
    }

    fn edit<T>(&mut self, effects: &Effects, change: impl FnOnce(&mut PlotLayout) -> T) -> T {
        let before = self.layout.clone();
        let result = change(&mut self.layout);
        if before.plots != self.layout.plots {
            self.resolved_with = None;
        }
        if before != self.layout {
            self.changed_at = Some(effects.uptime);
        }
        self.undo.note(before, &self.layout, effects.uptime);
        result
    }

    fn touch(&mut self, effects: &Effects) {
        (self.changed_at, self.resolved_with) = (Some(effects.uptime), None);
    }
}

/// The plots of the network that a recording was made from. If that is not known, it is the one
/// with most of its lines in the recording.
fn inherited(
    recording: &Recording,
    beside: Option<&PlotLayout>,
    preferences: &Preferences,
) -> Option<PlotLayout> {
    let fitted = |mut layout: PlotLayout| {
        let source = layout
            .traces()
            .find(|it| recording.has_topic(&it.field.topic))?
            .source
            .clone();
        layout.retain(|it| it.source == source && recording.has_topic(&it.field.topic));
        Some(layout)
    };
    let stored = |key: &String| fitted(PlotLayout::restore(preferences.plots.get(key)?).ok()?);
    let origin = || {
        stored(
            &preferences
                .recorded
                .iter()
                .find(|(path, _)| path == recording.path())?
                .1,
        )
    };
    let likeliest = || {
        let networks = preferences
            .plots
            .keys()
            .filter(|key| mads_core::source::Source::recording(key.as_ref()).is_none());
        networks
            .filter_map(stored)
            .max_by_key(|it| it.traces().count())
    };
    beside
        .cloned()
        .and_then(fitted)
        .or_else(origin)
        .or_else(likeliest)
}
