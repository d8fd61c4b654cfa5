//! Goes to a moment of the past, on a dashboard that shows what happened then.

use mads_core::Pointer;
use mads_core::series::ENVELOPE;
use mads_core::signal::Signals;
use mads_core::store::{Inspected, Probe, SourceId, Which};
use mads_core::text;
use mads_core::topic::Topic;

use super::Tabs;
use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::{Subject, TabsIntent};
use crate::gui::model::layout::{Change, Choice, PlotLayout, Target, Timeline, Trace};
use crate::gui::model::sources::Sources;

const LEAST_SPAN_SECONDS: f64 = 60.0;
/// A journal elsewhere has this long to say that it has a topic, and this long to give a message.
const LISTING_SECONDS: f64 = 2.0;
const READING_SECONDS: f64 = 10.0;
/// More plots than this would be too small to read.
const MAX_NEW_PLOTS: usize = 4;

/// A moment that has been asked for. A topic's fields are known only once a message has come.
pub(super) struct Moment {
    at: f64,
    subjects: Vec<Subject>,
    home: SourceId,
    asked_at: f64,
}

impl Moment {
    /// There is none without a source.
    pub(super) fn new(
        at: f64,
        subjects: Vec<Subject>,
        sources: &Sources,
        effects: &Effects,
    ) -> Option<Self> {
        Some(Self {
            at,
            subjects,
            home: sources.first()?.id.clone(),
            asked_at: effects.uptime,
        })
    }

    /// The messages that it waits for.
    pub(super) fn probes(&self) -> impl Iterator<Item = Probe> {
        self.topics().map(|it| self.probe(it))
    }

    /// Returns whether it is on show, or else has to wait.
    pub(super) fn show(
        &self,
        tabs: &mut Tabs,
        sources: &Sources,
        signals: &Signals,
        effects: &mut Effects,
    ) -> bool {
        let shows_all = |layout: &PlotLayout| self.subjects.iter().all(|it| self.is_in(it, layout));
        if !shows_all(&tabs.layout) {
            if let Some(other) = tabs.iter().find(|it| shows_all(&it.layout)) {
                tabs.update(TabsIntent::Show(other.name.clone()), effects);
            } else if self.is_waiting(sources, effects) {
                return false;
            } else {
                self.add_dashboard(tabs, sources, signals, effects);
            }
        }
        let mut time = tabs.layout.time.clone();
        let seconds = time.seconds(&Timeline::Live).max(LEAST_SPAN_SECONDS);
        time.set_seconds(&Timeline::Live, seconds);
        time.mark(&Timeline::Live, self.at);
        tabs.change(Change::Time(time), effects);
        true
    }

    fn topics(&self) -> impl Iterator<Item = &Topic> {
        self.subjects.iter().filter_map(|subject| match subject {
            Subject::Topic(topic) => Some(topic),
            Subject::Signal(_) => None,
        })
    }

    fn probe(&self, topic: &Topic) -> Probe {
        Probe::new(self.home.clone(), topic.clone(), Which::At(self.at))
    }

    fn is_in(&self, subject: &Subject, layout: &PlotLayout) -> bool {
        let mut traces = layout.of_series().flat_map(|plot| &plot.traces);
        traces.any(|trace| match subject {
            _ if trace.source != self.home || trace.style.is_hidden => false,
            Subject::Signal(name) => trace.name.as_ref() == Some(name),
            Subject::Topic(topic) => trace.field.topic == *topic,
        })
    }

    fn is_waiting(&self, sources: &Sources, effects: &Effects) -> bool {
        let history = &sources.history;
        let source = history.source(&self.home);
        let wait_for = |topic: &Topic| match source.and_then(|it| it.topic(topic)) {
            _ if history.inspected(&self.probe(topic)).is_some() => 0.0,
            Some(_) => READING_SECONDS,
            None => LISTING_SECONDS,
        };
        let longest = self.topics().map(wait_for).fold(0.0, f64::max);
        let left = self.asked_at + longest - effects.uptime;
        if left <= 0.0 {
            return false;
        }
        effects.context.request_repaint_after_secs(left as f32);
        true
    }

    fn add_dashboard(
        &self,
        tabs: &mut Tabs,
        sources: &Sources,
        signals: &Signals,
        effects: &mut Effects,
    ) {
        let mut layout = PlotLayout::default();
        for subject in &self.subjects {
            for choice in self.choices_for(subject, sources, signals) {
                // What finds no room is left out.
                let _ = layout.change(Change::Add(choice, Target::Fitting));
            }
        }
        layout.plots.truncate(MAX_NEW_PLOTS);
        let name = text::list(self.subjects.iter().map(Subject::to_string), 2);
        if layout.plots.is_empty() {
            effects.notify(
                Tone::Info,
                format!("There is nothing of {name} to plot at that time."),
            );
        } else {
            tabs.add(name, layout, effects);
        }
    }

    fn choices_for(&self, subject: &Subject, sources: &Sources, signals: &Signals) -> Vec<Choice> {
        match subject {
            Subject::Signal(name) => {
                Vec::from_iter(Trace::of_signal(name, &self.home, signals).map(Choice::from))
            }
            Subject::Topic(topic) => match sources.history.inspected(&self.probe(topic)) {
                Some(message) => choices_in(message, &self.home),
                None => Vec::new(),
            },
        }
    }
}

/// All its numbers, or else its first few parts.
fn choices_in(message: &Inspected, source: &SourceId) -> Vec<Choice> {
    if let Ok(whole) = Choice::suggested(source, message, &Pointer::default()) {
        return vec![whole];
    }
    let entries = message.decoded.payload.iter().flat_map(|it| it.entries());
    let keys = entries.map(|(key, _)| key.as_str());
    let own = keys.filter(|key| !ENVELOPE.contains(key));
    own.take(MAX_NEW_PLOTS)
        .filter_map(|key| Choice::suggested(source, message, &Pointer::from_iter([key])).ok())
        .collect()
}
