//! The plots: their layout, the series that they claim, and what is worked out from those.

mod analysis;
mod angles;
mod dashboard;
mod export;
mod origin;
mod overlays;
mod past;
mod plotted;
mod recall;
mod runs;
mod search;
mod senders;
mod tabs;
mod timeline;
mod trials;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use analysis::Analyses;
pub use analysis::{Analysis, Part};
use dashboard::Dashboard;
use mads_core::alarm::Episode;
use mads_core::signal::Signals;
use mads_core::store::{Probe, SeriesKey, SourceId};
pub use origin::Origin;
use past::Moment;
pub use plotted::Plotted;
pub use runs::component_of;
pub use search::Onsets;
use search::{Found, Mark, Search};
pub use senders::narrowed_signal;
pub use tabs::Tabs;
pub use timeline::is_off_arrival;

use crate::gui::kit::theme::Tone;
use crate::gui::model::broker::BrokerModel;
use crate::gui::model::controls::{ControlsModel, Reach};
use crate::gui::model::effects::Outcome;
use crate::gui::model::effects::{Claims, Effects};
use crate::gui::model::intent::{
    Goal, MessageIntent, Pane, PlaybackIntent, PlotsIntent, Selected, SourcesIntent,
};
use crate::gui::model::layout::{Change, Control, Dashboards, PlotId, PlotLayout, Timeline};
use crate::gui::model::signals::SignalsModel;
use crate::gui::model::sources::{OpenSource, Sources};
use crate::gui::model::trials::TrialsModel;

pub enum PlotsOutcome {
    Analysed(PlotId, Box<Analysis>),
    /// What was searched for, and where it is.
    Found(Goal, Option<Found>, Onsets),
    /// The present signals of the other network that this recording is of, if they can be read.
    SignalsOfOrigin(SourceId, Option<Signals>),
}

impl Outcome for PlotsOutcome {}

#[derive(Default)]
pub struct PlotsModel {
    pub shown: Tabs,
    /// The dashboards fill the screen, and cannot be edited.
    pub is_locked: bool,
    /// The key of the session's signals, if they are remembered.
    network: Option<String>,
    /// The recording that is on show, and the session's own plots, which wait meanwhile.
    visit: Option<(SourceId, Tabs)>,
    /// The open recordings, to notice those that come and go.
    recordings: Vec<SourceId>,
    /// Recordings that are being opened for the overlays that were stored.
    reopening: BTreeSet<SourceId>,
    overlaid: Option<trials::Overlaid>,
    pub analyses: Analyses,
    pub search: Option<Search>,
    mark: Option<Mark>,
    moment: Option<Moment>,
    exports: Vec<export::Waiting>,
    series: Claims<SeriesKey>,
    recalls: Claims<(SeriesKey, Range<f64>)>,
    messages: Claims<Probe>,
}

/// All that plots are drawn from.
#[derive(Clone, Copy)]
pub struct PlotsInputs<'a> {
    pub model: &'a PlotsModel,
    pub sources: &'a Sources,
    pub signals: &'a Signals,
    pub episodes: &'a [Episode],
    pub broker: &'a BrokerModel,
    pub controls: &'a ControlsModel,
    pub trials: &'a TrialsModel,
}

impl<'a> PlotsInputs<'a> {
    /// The source whose fields a new formula is made from.
    pub fn home(&self) -> SourceId {
        let plotted = self.plotted();
        let shown = plotted.layout.traces().find(|it| {
            self.sources.get(&it.source).is_some() && plotted.source_to_name(it).is_none()
        });
        self.model
            .visited()
            .or(shown.map(|it| &it.source))
            .or(self.sources.most_useful().map(|it| &it.id))
            .cloned()
            .unwrap_or_default()
    }

    pub fn reach(&self) -> Reach<'a> {
        self.model.reach(self.broker, self.sources)
    }

    pub fn plotted(&self) -> Plotted<'a> {
        Plotted {
            layout: self.model.layout(),
            sources: self.sources,
        }
    }
}

impl PlotsModel {
    /// The plots that were last shown with the session's first source. `network` is the key of its
    /// signals.
    pub fn restore(network: &str, sources: &Sources, effects: &mut Effects) -> Self {
        let Some(first) = sources.first() else {
            return Self::default();
        };
        let shown = match first.playback() {
            Some(it) => Tabs::of_recording(&first.id, &it.recording, Some(network), None, effects),
            None => Tabs::of_network(network.to_owned(), &first.id, effects),
        };
        Self {
            reopening: overlays::reopen(&shown, sources, effects),
            shown,
            network: Some(network.to_owned()),
            recordings: sources.iter().map(|it| it.id.clone()).collect(),
            ..Self::default()
        }
    }

    pub fn layout(&self) -> &PlotLayout {
        &self.shown.layout
    }

    /// The session's own, also while a recording is on show.
    pub fn own_layout(&self) -> &PlotLayout {
        &self
            .visit
            .as_ref()
            .map_or(&self.shown, |(_, own)| own)
            .layout
    }

    /// The recording that is shown in place of the session's own plots.
    pub fn visited(&self) -> Option<&SourceId> {
        Some(&self.visit.as_ref()?.0)
    }

    /// Where the plots have been stopped, if the selected topic's source has a journal to go back in.
    pub fn moment_of(&self, selected: Option<&Selected>, sources: &Sources) -> Option<f64> {
        sources.history.journal(&selected?.source)?;
        let time = &self.layout().time;
        let end = time.frozen_at(&Timeline::Live)?;
        Some(time.cursors_on(&Timeline::Live).map_or(end, |[a, _]| a))
    }

    /// What controls can send on, while these plots are on show.
    pub fn reach<'a>(&self, broker: &'a BrokerModel, sources: &'a Sources) -> Reach<'a> {
        Reach {
            broker,
            sources,
            shows_a_recording: self.visit.is_some(),
        }
    }

    /// Those of every tab, also of the session's own while a recording is on show.
    pub fn controls(&self) -> impl Iterator<Item = &Control> {
        let waiting = self.visit.iter().flat_map(|(_, own)| own.iter());
        let all = self.shown.iter().chain(waiting);
        all.flat_map(|it| it.layout.controls())
    }

    /// The condition that was searched for last, and in which plot.
    pub fn last_condition(&self) -> Option<(PlotId, &Goal)> {
        self.search.as_ref()?.condition()
    }

    pub fn update(
        &mut self,
        intent: PlotsIntent,
        sources: &Sources,
        signals: &Signals,
        selected: Option<&Selected>,
        effects: &mut Effects,
    ) {
        if self.is_locked && intent.is_edit() {
            if matches!(intent, PlotsIntent::OpenLayout(_)) {
                effects.notify(Tone::Info, "Leave the full screen to open a layout.");
            }
            return;
        }
        let plotted = Plotted {
            layout: &self.shown.layout,
            sources,
        };
        match intent {
            PlotsIntent::Tabs(intent) => {
                self.shown.update(intent, effects);
                effects.show(Pane::Plots);
            }
            PlotsIntent::AddDashboard { name, layout } => {
                self.shown.add(name, *layout, effects);
                effects.show(Pane::Plots);
            }
            PlotsIntent::FullScreen(is_on) => {
                self.is_locked = is_on;
                effects.show(Pane::Plots);
            }
            PlotsIntent::Change(change) => self.change(change, signals, effects),
            PlotsIntent::AllowControl(control) => {
                for dashboard in self.shown.iter_mut() {
                    dashboard.allow(&control, effects);
                }
            }
            PlotsIntent::Undo => self.shown.undo(true, effects),
            PlotsIntent::Redo => self.shown.undo(false, effects),
            PlotsIntent::GoTo(time) => {
                self.change(Change::Time(time), signals, effects);
                effects.show(Pane::Plots);
            }
            PlotsIntent::ShowPast { at, subjects } => {
                self.visit(None, sources, effects);
                self.moment = Moment::new(at, subjects, sources, effects);
                effects.context.request_repaint();
                effects.show(Pane::Plots);
            }
            PlotsIntent::Find(plot, goal) => {
                self.search = Search::begin(plotted, plot, goal, signals, effects)
            }
            PlotsIntent::PlotAngles(trace) => angles::plot(&trace, plotted, signals, effects),
            PlotsIntent::GoToOnset(place) => {
                self.search.iter_mut().for_each(|it| it.choose(place));
            }
            PlotsIntent::IncludeRun(id) => self.shown.include_run(&id, sources, effects),
            PlotsIntent::Visit(id) => self.visit(id, sources, effects),
            PlotsIntent::Overlay(id, is_on) => {
                self.visit(None, sources, effects);
                self.shown.overlay(&id, is_on, sources, effects);
            }
            PlotsIntent::NoteRecording(path) => self
                .visit
                .as_ref()
                .map_or(&self.shown, |(_, own)| own)
                .note_recording(path, effects),
            PlotsIntent::Rename(old, new) => {
                let renamed = BTreeMap::from([(old, new)]);
                self.dashboards()
                    .for_each(|it| it.rename(&renamed, effects));
            }
            PlotsIntent::OpenLayout(path) => {
                effects.with_files(move |outbox| match Dashboards::read(&path) {
                    Ok(layout) => outbox.request(PlotsIntent::UseLayout(Box::new(layout))),
                    Err(reason) => outbox.notify(Tone::Error, reason),
                })
            }
            PlotsIntent::UseLayout(dashboards) => {
                self.open(*dashboards, sources, selected, effects)
            }
            PlotsIntent::Export {
                contents,
                path,
                if_exists,
            } => self
                .exports
                .push(export::start(plotted, contents, path, if_exists, effects)),
        }
    }

    pub fn take_in(&mut self, outcome: PlotsOutcome, sources: &Sources, effects: &mut Effects) {
        match outcome {
            PlotsOutcome::Analysed(plot, analysis) => {
                self.analyses.take_in(plot, *analysis, effects)
            }
            PlotsOutcome::SignalsOfOrigin(id, signals) => {
                if self.visited() == Some(&id) {
                    for dashboard in self.shown.iter_mut() {
                        dashboard.take_signals_of_origin(signals.clone());
                    }
                }
            }
            PlotsOutcome::Found(goal, found, onsets) => {
                let plotted = Plotted {
                    layout: &self.shown.layout,
                    sources,
                };
                if let Some(search) = self.search.as_mut().filter(|it| it.goal == goal) {
                    self.mark = search
                        .show(found, onsets, plotted, effects)
                        .or(self.mark.take());
                }
            }
        }
    }

    pub fn refresh(&mut self, sources: &Sources, signals: &SignalsModel, effects: &mut Effects) {
        self.follow_recordings(sources, effects);
        self.moment
            .take_if(|it| it.show(&mut self.shown, sources, signals.signals(), effects));
        self.follow_overlaid(effects);
        self.shown.refresh(signals, effects);
        let plotted = Plotted {
            layout: &self.shown.layout,
            sources,
        };
        let whole_spans = plotted.whole_spans();
        let components = plotted.components();
        let plots = plotted.layout.of_series();
        let timelines = Vec::from_iter(plots.map(|it| plotted.timeline_of(it).0));
        self.shown.layout.time.drop_moment_foreign_to(&timelines);
        self.shown.colour_components(&components, effects);
        for (timeline, seconds) in whole_spans {
            self.shown.layout.time.resize(&timeline, seconds);
        }
        let plotted = Plotted {
            layout: &self.shown.layout,
            sources,
        };
        let keys = self.series_keys(sources);
        self.series.keep(keys, |key| effects.store.claim(key));
        let mut probes = plotted.probes();
        probes.extend(self.moment.iter().flat_map(Moment::probes));
        self.recalls.keep(plotted.recalls(), |(key, span)| {
            effects.store.recall(key, span)
        });
        self.messages
            .keep(probes, |probe| effects.store.inspect(probe));
        self.analyses.refresh(plotted, effects);
        self.exports.retain(|it| !it.proceed(sources));
        if let Some(search) = &mut self.search {
            search.refresh(sources, effects);
        }
        if self.mark.take_if(|it| it.is_left(plotted)).is_some() {
            effects.request(MessageIntent::ForgetFound);
        }
    }

    /// Stores the layouts that have changed.
    pub fn store_layout(&mut self, effects: &mut Effects) {
        self.shown.store(effects);
        if let Some((_, own)) = &mut self.visit {
            own.store(effects);
        }
    }

    /// Those of every tab, so that a hidden one keeps its data.
    fn series_keys(&self, sources: &Sources) -> Vec<SeriesKey> {
        let waiting = self.visit.iter().flat_map(|(_, own)| own.iter());
        let mut keys = Vec::new();
        for Dashboard { layout, .. } in self.shown.iter().chain(waiting) {
            keys.extend(layout.keys());
            keys.extend(Plotted { layout, sources }.sender_keys());
        }
        keys
    }

    fn dashboards(&mut self) -> impl Iterator<Item = &mut Dashboard> {
        let waiting = self.visit.iter_mut().flat_map(|(_, own)| own.iter_mut());
        waiting.chain(self.shown.iter_mut())
    }

    /// A layout none of whose sources is open is applied to the one that is being looked at.
    fn open(
        &mut self,
        mut dashboards: Dashboards,
        sources: &Sources,
        selected: Option<&Selected>,
        effects: &mut Effects,
    ) {
        let home = self
            .visited()
            .or(selected.map(|it| &it.source))
            .or(sources.first().map(|it| &it.id));
        for layout in dashboards.layouts_mut() {
            if let Some(home) = home
                && layout.sources().all(|it| sources.get(it).is_none())
            {
                layout.move_to(home);
            }
            for control in layout.controls_mut() {
                let mut allowed = self.controls().filter(|it| !it.needs_review);
                control.needs_review &= !allowed.any(|it| it.sends_the_same_as(control));
            }
        }
        self.shown.open(dashboards, effects);
        effects.show(Pane::Plots);
    }

    fn change(&mut self, mut change: Change, signals: &Signals, effects: &mut Effects) {
        match &mut change {
            Change::Add(choice, _) => {
                for trace in &mut choice.traces {
                    trace.take_known_name(signals);
                    self.controls().for_each(|it| trace.hold_if_set_by(it));
                }
                effects.show(Pane::Plots);
            }
            Change::AddControl(_) => effects.show(Pane::Plots),
            Change::Time(time) => {
                for (source, position) in time.take_seeks() {
                    for step in [PlaybackIntent::Play(false), PlaybackIntent::Seek(position)] {
                        effects.request(SourcesIntent::Playback(source.clone(), step));
                    }
                }
            }
            _ => {}
        }
        self.shown.change(change, effects);
    }

    /// A recording that is added is what the user wants to see. A run joins the other runs instead.
    fn follow_recordings(&mut self, sources: &Sources, effects: &mut Effects) {
        let open = sources
            .iter()
            .filter(|it| !it.is_live() && sources.run_of(it).is_none());
        let earlier =
            std::mem::replace(&mut self.recordings, open.map(|it| it.id.clone()).collect());
        let mut added = Vec::from_iter(self.recordings.iter().filter(|it| !earlier.contains(it)));
        added.retain(|it| !self.reopening.remove(it));
        if let Some(added) = added.pop()
            && sources.are_several()
        {
            self.visit(Some(added.clone()), sources, effects);
        }
        for closed in earlier.iter().filter(|it| sources.get(it).is_none()) {
            if self.visited() == Some(closed) {
                self.visit(None, sources, effects);
            }
            self.dashboards()
                .for_each(|it| it.overlay(closed, false, sources, effects));
        }
    }

    fn visit(&mut self, recording: Option<SourceId>, sources: &Sources, effects: &mut Effects) {
        self.store_layout(effects);
        if let Some((_, own)) = self.visit.take() {
            self.shown = own;
        }
        if let Some(id) = recording
            && let Some(playback) = sources.get(&id).and_then(OpenSource::playback)
        {
            let other = Tabs::of_recording(
                &id,
                &playback.recording,
                self.network.as_deref(),
                Some(self.shown.dashboards()),
                effects,
            );
            self.visit = Some((id, std::mem::replace(&mut self.shown, other)));
            effects.show(Pane::Plots);
        }
    }
}
