//! One tab's layout, which can be undone and follows the signals.

use std::collections::BTreeMap;

use mads_core::signal::{Rgb, Signals};
use mads_core::store::SourceId;

use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Effects;
use crate::gui::model::layout::{
    Change, Control, MAX_TRACES, NamedLayout, PlotLayout, Trace, Undo, tab_label,
};
use crate::gui::model::sources::{OpenSource, Sources};

#[derive(Default)]
pub struct Dashboard {
    pub name: String,
    pub layout: PlotLayout,
    pub undo: Undo,
    /// Its sources last only for this session, so it is not stored.
    pub is_temporary: bool,
    /// When the layout last changed, unless it has been stored since.
    pub(super) changed_at: Option<f64>,
    /// The revision of the signals that the traces are in step with.
    resolved_with: Option<u64>,
    /// What is yet to be done with the signals that the layout has brought.
    merge: Option<Merge>,
}

#[derive(Clone, Copy)]
pub(super) enum Merge {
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
    pub(super) fn new(named: NamedLayout, merge: Merge, effects: &Effects) -> Self {
        let NamedLayout { name, mut layout } = named;
        layout.resolve_views(&effects.views);
        Self {
            name,
            layout,
            merge: Some(merge),
            ..Self::default()
        }
    }

    pub fn label(&self) -> &str {
        tab_label(&self.name)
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

    /// Returns whether there was room.
    pub fn change(&mut self, change: Change, effects: &mut Effects) -> bool {
        let outcome = self.edit(effects, |layout| layout.change(change));
        if let Err(problem) = &outcome {
            effects.notify(Tone::Warning, problem);
        }
        outcome.is_ok()
    }

    pub fn replace(&mut self, other: PlotLayout, effects: &Effects) {
        self.edit(effects, |layout| *layout = other);
        self.merge = Some(Merge::Import);
    }

    /// This is no step to undo.
    pub(super) fn allow(&mut self, reviewed: &Control, effects: &Effects) {
        for control in self.layout.controls_mut() {
            control.needs_review &= !control.sends_the_same_as(reviewed);
        }
        self.touch(effects);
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

    /// A recorded run gets the plots that were used on its platform.
    pub fn inherit_from_platform(&mut self, id: &SourceId, sources: &Sources, effects: &Effects) {
        if let Some(source) = sources.get(id).filter(|it| !it.is_live())
            && let Some(run) = sources.run_of(source)
            && let Some(mut layout) = PlotLayout::of_platform(run, effects.preferences())
        {
            layout.resolve_views(&effects.views);
            self.layout = layout;
            self.merge = Some(Merge::Import);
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

    /// Whether its traces have yet to follow that revision of the signals.
    pub(super) fn is_behind(&self, revision: u64) -> bool {
        self.resolved_with != Some(revision) && !matches!(self.merge, Some(Merge::AwaitOrigin))
    }

    /// It adds to the signals those that the layout has brought.
    pub(super) fn catch_up(&mut self, signals: &mut Signals, revision: u64) {
        match self.merge.take() {
            Some(Merge::Fill) => {
                let needed = self
                    .layout
                    .traces()
                    .filter_map(|it| it.name.as_ref())
                    .filter(|it| !signals.signals.contains_key(*it));
                for (name, definition) in self.layout.own_signals().subset(needed).signals {
                    signals.signals.entry(name).or_insert(definition);
                }
            }
            Some(Merge::Import) => self
                .layout
                .rename(&signals.import(&self.layout.own_signals())),
            Some(Merge::Follow) => self.layout.follow(signals),
            Some(Merge::AwaitOrigin) | None => {}
        }
        self.layout.resolve(signals);
        self.resolved_with = Some(revision);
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

    pub(super) fn touch(&mut self, effects: &Effects) {
        self.changed_at = Some(effects.uptime);
        self.resolved_with = None;
    }
}
