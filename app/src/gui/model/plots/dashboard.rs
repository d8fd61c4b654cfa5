//! A layout that is remembered, can be undone, and follows the signals.

use std::collections::BTreeMap;
use std::path::PathBuf;

use mads_core::recording::Survey;
use mads_core::signal::{Rgb, Signals};
use mads_core::store::SourceId;

use super::origin::Origin;
use super::{PlotsOutcome, origin};
use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::SignalsIntent;
use crate::gui::model::layout::{Change, MAX_TRACES, PlotLayout, TimeView, Timeline, Trace, Undo};
use crate::gui::model::network::{home_in_layout, signals_file};
use crate::gui::model::signals::SignalsModel;
use crate::gui::model::sources::{OpenSource, Sources};

/// A layout is stored once it has stayed the same for this long.
const SETTLING_SECONDS: f64 = 1.0;

const MAX_RECORDED: usize = 500;

#[derive(Default)]
pub struct Dashboard {
    pub layout: PlotLayout,
    pub undo: Undo,
    /// The name under which the layout is remembered, if it is.
    key: Option<String>,
    /// For a network's layout, the source that reaches the network now.
    home: Option<SourceId>,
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
    /// They are an earlier copy of this network's, and give way to the present ones.
    Follow,
    /// They are another network's, whose file is being read.
    AwaitOrigin,
}

impl Dashboard {
    /// The plots that are kept under a network's key. `home` is the source that reaches it now.
    pub fn of_network(key: String, home: &SourceId, effects: &mut Effects) -> Self {
        let stored = effects.preferences().plots.get(&key);
        let merge = if stored.is_some_and(PlotLayout::is_of_this_version) {
            Merge::Fill
        } else {
            Merge::Import
        };
        let Ok(layout) = stored_layout(&key, effects) else {
            return Self::default();
        };
        let mut layout = layout.unwrap_or_default();
        layout.rename_source(&home_in_layout(&key), home);
        layout.resolve_views(&effects.views);
        Self {
            layout,
            key: Some(key),
            home: Some(home.clone()),
            merge: Some(merge),
            ..Self::default()
        }
    }

    /// One that has no plots of its own gets those of its network. `network` is the key of the
    /// session's signals, and `beside` has the session's plots.
    pub fn of_recording(
        id: &SourceId,
        recording: &Survey,
        network: Option<&str>,
        beside: Option<&PlotLayout>,
        effects: &mut Effects,
    ) -> Self {
        let key = id.to_string();
        let Ok(stored) = stored_layout(&key, effects) else {
            return Self::default();
        };
        let preferences = effects.preferences();
        let origin = Origin::of(recording, preferences);
        let foreign = origin
            .as_ref()
            .filter(|it| network.is_some_and(|own| it.is_surely_not(own, preferences)));
        let mut layout = stored.unwrap_or_else(|| {
            let of_session = beside.and_then(|it| origin::fitted(it.clone(), recording));
            let of_origin = origin
                .as_ref()
                .and_then(|it| origin::stored_for(recording, it.key(), preferences));
            let inherited = match foreign {
                _ if recording.simulations().run().is_some() => None,
                Some(_) => of_origin.or(of_session),
                None => of_session.or(of_origin),
            };
            let mut layout = PlotLayout {
                time: TimeView::default(),
                ..inherited.unwrap_or_default()
            };
            layout.move_to(id);
            layout
                .time
                .set_whole(&Timeline::Recording(id.clone()), true);
            layout
        });
        layout.resolve_views(&effects.views);
        let merge = match foreign {
            Some(origin) => {
                read_signals_of(origin.key().clone(), id.clone(), effects);
                Merge::AwaitOrigin
            }
            None => Merge::Follow,
        };
        if let Some(network) = network
            && !matches!(origin, Some(Origin::Known(_)))
        {
            note_guess(id, network, effects);
        }
        Self {
            layout,
            key: Some(key),
            merge: Some(merge),
            ..Self::default()
        }
    }

    /// For a recording of another network, whose signals these are if they could be read.
    pub fn take_signals_of_origin(&mut self, signals: Option<Signals>) {
        if !matches!(self.merge, Some(Merge::AwaitOrigin)) {
            return;
        }
        if let Some(mut signals) = signals {
            self.layout.follow(&mut signals);
            self.layout.resolve(&signals);
        }
        self.merge = Some(Merge::Import);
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
        if self.layout.plots.is_empty()
            && let Some(source) = sources.get(id).filter(|it| !it.is_live())
            && let Some(run) = sources.run_of(source)
            && let Some(mut layout) = PlotLayout::of_platform(run, effects.preferences())
        {
            layout.resolve_views(&effects.views);
            self.layout = layout;
            self.merge = Some(Merge::Import);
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
                "The recording has none of the plotted topics. Select its topic, and drag a value onto a plot.",
            );
        }
        self.edit(effects, |layout| {
            for plot in &mut layout.plots {
                if is_on && plot.features.takes_overlays {
                    plot.include(id, is_there);
                    plot.traces.truncate(MAX_TRACES);
                } else if !is_on && plot.traces.iter().any(|it| it.source != *id) {
                    plot.traces.retain(|it| it.source != *id);
                }
            }
        });
    }

    /// This is no step to undo.
    pub fn colour_components(
        &mut self,
        plotted: &BTreeMap<String, Option<Rgb>>,
        effects: &Effects,
    ) {
        if self.layout.colour_components(plotted) {
            self.changed_at = Some(effects.uptime);
        }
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
            && !matches!(self.merge, Some(Merge::AwaitOrigin))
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
        let mut layout = self.layout.clone();
        if let Some(home) = &self.home {
            layout.rename_source(home, &home_in_layout(&key));
        }
        let stored = layout.stored();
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
            Some(Merge::Follow) => self.layout.follow(&mut signals),
            Some(Merge::AwaitOrigin) | None => {}
        }
        signals
    }

    fn edit<T>(&mut self, effects: &Effects, change: impl FnOnce(&mut PlotLayout) -> T) -> T {
        let before = self.layout.clone();
        let result = change(&mut self.layout);
        self.layout.resolve_views(&effects.views);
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
        self.changed_at = Some(effects.uptime);
        self.resolved_with = None;
    }
}

/// It fails, and says why, if there is one that cannot be read.
fn stored_layout(key: &str, effects: &mut Effects) -> Result<Option<PlotLayout>, String> {
    let stored = effects.preferences().plots.get(key);
    let restored = stored.map(PlotLayout::restore).transpose();
    restored.inspect_err(|reason| {
        effects.notify(
            Tone::Warning,
            format!("The stored plots are left as they are, and not shown: {reason}."),
        )
    })
}

/// A recording keeps the network that it was first taken for.
fn note_guess(id: &SourceId, network: &str, effects: &mut Effects) {
    let path = id.to_string();
    let network = network.to_owned();
    if path != network && !effects.preferences().reached.contains_key(&path) {
        effects.remember(move |preferences| {
            preferences.reached.insert(path.clone(), network.clone());
        });
    }
}

fn read_signals_of(network: String, recording: SourceId, effects: &mut Effects) {
    let preferences = effects.preferences().clone();
    let file = effects.preferences_file().clone();
    effects.with_files(move |outbox| {
        let path = file
            .folder()
            .map(|it| signals_file(&network, &preferences, it));
        let signals = path.and_then(|path| Signals::read(&path).ok());
        outbox.send(PlotsOutcome::SignalsOfOrigin(recording, signals));
    });
}
