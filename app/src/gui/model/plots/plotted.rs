//! A layout together with the sources that it draws from.

use std::sync::Arc;

use mads_core::pose::{Format, Track};
use mads_core::series::{ALL_TIME, Line};
use mads_core::store::{Probe, SourceId, Which};

use crate::gui::model::layout::{PlotLayout, Timeline, Trace, values_in_words};
use crate::gui::model::sources::{OpenSource, Sources};

#[derive(Clone, Copy)]
pub struct Plotted<'a> {
    pub layout: &'a PlotLayout,
    pub sources: &'a Sources,
}

impl<'a> Plotted<'a> {
    /// Each sender's name and line.
    pub fn lines(&self, trace: &Trace) -> impl Iterator<Item = (&'a Arc<str>, &'a Line)> + use<'a> {
        let series = trace.key().and_then(|key| self.sources.history.series(key));
        series.into_iter().flat_map(|(series, _)| series.lines())
    }

    /// One sender's line of each of a trace's series, once all have one.
    pub fn lines_of(&self, trace: &Trace, sender: &str) -> Option<Vec<&'a Line>> {
        let history = &self.sources.history;
        let line = |key| history.series(key)?.0.line(sender);
        trace.keys().iter().map(line).collect()
    }

    /// One sender's poses, if the trace has poses.
    pub fn track(&self, trace: &'a Trace, sender: &str) -> Option<Track<'a>> {
        Some(Track {
            format: trace.pose.as_ref()?,
            calibration: &trace.calibration,
            lines: self.lines_of(trace, sender)?,
        })
    }

    /// Its name or its field, with the sender, the source and the scale where those tell it from
    /// another.
    pub fn series_name(&self, trace: &Trace, sender: Option<&str>) -> String {
        let mut name = trace.title();
        let is_rival =
            |it: &Trace| it.is_like(trace) && it.source == trace.source && !it.is_same(trace);
        if self.layout.traces().any(is_rival) {
            name.extend(
                (trace.calibration.scale != 1.0).then(|| format!(" × {}", trace.calibration.scale)),
            );
            name.extend(
                (trace.calibration.offset != 0.0)
                    .then(|| format!(" {:+}", trace.calibration.offset)),
            );
        }
        if trace.name.is_none() && !trace.field.conditions.is_empty() {
            name += &format!(" [{}]", values_in_words(&trace.field.conditions));
        }
        if let Some(sender) = sender {
            name += &format!(" [{sender}]");
        }
        let source = self.sources.get(&trace.source);
        let is_first = self
            .sources
            .first()
            .is_some_and(|first| first.id == trace.source);
        let is_only_one = source.is_some_and(|it| it.bound().is_some() || !it.is_live())
            && self.layout.traces().all(|it| it.source == trace.source);
        if !is_first && !is_only_one {
            name += &format!(
                " ({})",
                source.map_or_else(|| trace.source.to_string(), OpenSource::name)
            );
        }
        name
    }

    /// Whether its values hold until the next.
    pub fn is_stepped(&self, trace: &Trace) -> bool {
        // Between 0 and 1, only those two values equal their squares.
        let is_switch = |(_, line): (_, &Line)| {
            let figures = line.statistics(ALL_TIME);
            figures.is_none_or(|it| {
                it.min >= 0.0
                    && it.max <= 1.0
                    && (it.rms().powi(2) - it.mean).abs() <= 1e-9 * it.mean
            })
        };
        trace.style.is_stepped || (trace.style.may_be_switch && self.lines(trace).all(is_switch))
    }

    /// Whether it has had texts, and never a number.
    pub fn is_text(&self, trace: &Trace) -> bool {
        let lines = || self.lines(trace).map(|(_, line)| line);
        lines().any(|it| !it.states().is_empty())
            && lines().all(|it| it.statistics(ALL_TIME).is_none())
    }

    /// The source that a signal made from this trace must name. The first source needs no name, and
    /// a recording or a run stands in for it.
    pub fn source_to_name(&self, trace: &Trace) -> Option<SourceId> {
        let mut others = self.sources.iter().skip(1);
        others
            .any(|it| it.id == trace.source && it.is_live() && !it.is_run())
            .then(|| trace.source.clone())
    }

    /// For a view of one message: cursor A, or else the end of the span. It is none for the latest.
    pub fn moment_of(&self, trace: &Trace) -> Option<f64> {
        let source = trace.lead_source();
        let time = &self.layout.time;
        let (timeline, present) = self.sources.present(source);
        let cursor = |on: &Timeline| Some(time.cursors_on(on)?[0] - self.shift(source, on));
        let end = time
            .frozen_at(&timeline)
            .or((timeline != Timeline::Live).then_some(present));
        cursor(&timeline)
            .or_else(|| cursor(&Timeline::Overlay))
            .or(end)
    }

    pub fn probe_of(&self, trace: &Trace) -> Probe {
        Probe::new(
            trace.lead_source().clone(),
            trace.field.topic.clone(),
            self.moment_of(trace).map_or(Which::Latest, Which::At),
        )
    }

    pub(super) fn probes(&self) -> Vec<Probe> {
        let plots = self
            .layout
            .plots
            .iter()
            .filter(|plot| plot.features.is_of_one_message);
        let is_unsettled = |trace: &&Trace| trace.pose == Some(Format::Matrix { is_flat: None });
        plots
            .flat_map(|plot| &plot.traces)
            .chain(self.layout.traces().filter(is_unsettled))
            .map(|trace| self.probe_of(trace))
            .collect()
    }
}
