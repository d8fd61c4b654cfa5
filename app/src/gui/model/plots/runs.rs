//! Plots of simulation runs: their time, and the same field across several runs.

use std::collections::BTreeMap;

use mads_core::Pointer;
use mads_core::amqp::Exchange;
use mads_core::series::Line;
use mads_core::signal::Rgb;
use mads_core::simulation::SENDER_KEY;
use mads_core::store::SourceId;
use mads_core::text::excerpt;

use super::plotted::Plotted;
use super::senders::words_of;
use crate::gui::model::layout::{Dashboards, MAX_TRACES, Plot, PlotLayout, Trace};
use crate::gui::model::preferences::Preferences;
use crate::gui::model::sources::{OpenRun, Sources};

impl Plot {
    /// Adds that source's line for each of its own for which `is_wanted`, unless it has that
    /// already.
    pub(super) fn include(&mut self, run: &SourceId, is_wanted: impl Fn(&Trace) -> bool) {
        for index in 0..self.traces.len() {
            let trace = self.traces[index].on_source(run);
            let is_shown = self.traces.iter().any(|it| it.is_same(&trace));
            if !is_shown && is_wanted(&trace) {
                self.traces.push(trace);
            }
        }
    }
}

/// The component whose result that sender's line is. A named signal has a colour of its own.
pub fn component_of<'a>(trace: &'a Trace, sender: &'a str) -> Option<&'a str> {
    if !trace.is_simulated() || trace.name.is_some() {
        return None;
    }
    let is_key = |pointer: &Pointer| pointer.steps() == [SENDER_KEY];
    let field = &trace.field;
    if let Some((_, name)) = field.conditions.iter().find(|(at, _)| is_key(at)) {
        return name.as_str();
    }
    let place = field.split.iter().position(is_key)?;
    let name = words_of(sender, &field.split).map_or(sender, |words| words[place]);
    (!name.is_empty()).then_some(name)
}

impl<'a> Plotted<'a> {
    pub fn run_of(&self, trace: &Trace) -> Option<OpenRun<'a>> {
        self.sources.run_of(self.sources.get(&trace.source)?)
    }

    /// The runs whose results are plotted, each with its place among the open runs.
    pub fn runs(&self) -> Vec<(usize, OpenRun<'a>)> {
        let is_plotted = |run: &OpenRun<'_>| {
            self.layout
                .traces()
                .any(|it| it.is_simulated() && it.source == run.source.id)
        };
        let runs = self.sources.runs().enumerate();
        runs.filter(|(_, run)| is_plotted(run)).collect()
    }

    /// For how long a simulated value holds: an epoch, or a step of its time series.
    pub fn hold(&self, trace: &Trace, line: &Line) -> Option<f64> {
        if !trace.is_simulated() {
            return None;
        }
        let epoch = match self.run_of(trace) {
            Some(it) if trace.is_by_epoch() => {
                it.run.epochs().rev().take(3).find_map(|it| it.simulated)
            }
            _ => None,
        };
        let period = Some(line.pace().period)
            .filter(|it| *it > 0.0)
            .unwrap_or(1.0);
        Some(epoch.map_or(period, |[start, end]| end - start))
    }

    /// The components whose results are plotted, each with a colour that the user has chosen for one.
    pub(super) fn components(&self) -> BTreeMap<String, Option<Rgb>> {
        let mut components = BTreeMap::new();
        for trace in self.layout.traces().filter(|it| it.is_simulated()) {
            let chosen = self.layout.chosen_colour(trace);
            for (sender, _) in self.lines(trace) {
                if let Some(name) = component_of(trace, sender) {
                    let colour: &mut Option<Rgb> = components.entry(name.to_owned()).or_default();
                    *colour = colour.or(chosen);
                }
            }
        }
        components
    }

    /// Such as `Load2 RealPower`, which a legend has room for.
    pub fn result_label(&self, trace: &Trace, sender: &str) -> Option<String> {
        let is_by_component = trace
            .field
            .split
            .iter()
            .any(|it| it.steps() == [SENDER_KEY]);
        self.run_of(trace)?;
        let steps = trace.field.pointer.steps().iter().map(String::as_str);
        let quantity =
            Vec::from_iter(steps.filter(|step| !["Value", "Values", "Series", "*"].contains(step)))
                .join("/");
        let is_alike = |other: &Trace| {
            other.field.pointer == trace.field.pointer
                && !other.is_same(trace)
                && other.source == trace.source
        };
        let mut label = format!("{} {quantity}", excerpt(sender, 24));
        // One component can send a quantity on several topics, as a grid does for its buses.
        if let Some((_, place)) = trace.field.topic.to_string().rsplit_once('.')
            && self.layout.traces().any(is_alike)
            && !sender.starts_with(place)
        {
            label += &format!(" at {}", excerpt(place, 16));
        }
        (is_by_component && trace.name.is_none()).then_some(label)
    }

    /// The plot with the lines of every open run, unless it has those already.
    pub fn compared(&self, plot: &Plot) -> Option<Plot> {
        plot.traces.iter().find(|it| it.is_simulated())?;
        let mut wider = plot.clone();
        for run in self.sources.runs() {
            wider.include(&run.source.id, |trace| {
                trace.is_simulated() && has_topic(run, trace)
            });
        }
        wider.traces.truncate(MAX_TRACES);
        (wider.traces.len() > plot.traces.len()).then_some(wider)
    }
}

impl PlotLayout {
    /// Gives a new run the plots of the others. Runs that are no longer open leave those plots, and
    /// in a full plot so do the oldest lines. Returns whether anything has changed.
    pub(super) fn include_run(&mut self, id: &SourceId, sources: &Sources) -> bool {
        if self.traces().any(|it| it.source == *id) {
            return false;
        }
        // A live run has sent nothing yet.
        let recorded = sources
            .get(id)
            .filter(|it| !it.is_live())
            .and_then(|it| sources.run_of(it));
        for plot in &mut self.plots {
            plot.include(id, |trace| {
                trace.is_simulated() && recorded.is_none_or(|run| has_topic(run, trace))
            });
            if plot.traces.iter().any(|it| it.source == *id) {
                plot.traces
                    .retain(|it| !it.is_simulated() || sources.get(&it.source).is_some());
                plot.traces
                    .drain(..plot.traces.len().saturating_sub(MAX_TRACES));
            }
        }
        self.traces().any(|it| it.source == *id)
    }

    /// For a recorded run: the plots that were used on the platform, at best with that very run.
    pub(super) fn of_platform(run: OpenRun<'_>, preferences: &Preferences) -> Option<Self> {
        let is_own = |trace: &Trace| {
            trace
                .source
                .to_string()
                .parse::<Exchange>()
                .is_ok_and(|it| run.run.exchange == Some(it.name))
        };
        let stored = preferences
            .plots
            .iter()
            .filter(|(key, _)| Exchange::is_meant(key));
        let mut layout = stored
            .filter_map(|(_, it)| Dashboards::restore(it).ok())
            .flat_map(|it| it.all)
            .map(|it| it.layout)
            .max_by_key(|it| {
                (
                    it.traces().any(is_own),
                    it.traces()
                        .any(|trace| trace.is_simulated() && has_topic(run, trace)),
                )
            })?;
        layout.retain(|it| it.is_simulated() && has_topic(run, it));
        Some(layout).filter(|it| it.traces().next().is_some())
    }
}

fn has_topic(run: OpenRun<'_>, trace: &Trace) -> bool {
    run.run.senders().contains_key(&trace.field.topic)
}
