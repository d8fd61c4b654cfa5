//! Which clock a plot is drawn against, and what there is on it.

use std::ops::RangeInclusive;

use mads_core::series::Line;
use mads_core::store::SourceId;

use super::plotted::Plotted;
use crate::gui::model::layout::{Plot, Timeline, Trace};
use crate::gui::model::sources::OpenSource;
use crate::units::is_date;

/// Stamps further than this from their arrival, in seconds, would be off the screen.
const NEAR_ARRIVAL: f64 = 5.0;

pub fn is_off_arrival(trace: &Trace, line: &Line) -> bool {
    let timing = &trace.field.timing;
    timing.stamp.is_some()
        && !timing.aligned
        && (trace.is_by_epoch() || line.pace().lead.abs() > NEAR_ARRIVAL)
}

impl<'a> Plotted<'a> {
    /// A plot uses the clock of its sources. If all its stamps are far from that clock, it follows
    /// the stamps instead. Also gives what time it is there.
    pub fn timeline_of(&self, plot: &Plot) -> (Timeline, f64) {
        let Some(first) = self
            .open_traces(plot)
            .next()
            .or(plot.traces.first())
            .map(Trace::lead_source)
        else {
            return (Timeline::Live, self.sources.now);
        };
        let newest = self
            .stamp_ends(&plot.traces)
            .reduce(|a, b| Some(a?.max(b?)));
        if plot.traces.iter().any(Trace::is_simulated)
            && newest != Some(None)
            && let Some(end) = self.simulated_end(newest.flatten())
        {
            return (Timeline::Simulated, end);
        }
        let Some(newest) = newest.flatten() else {
            return self.arrival_timeline(plot, first);
        };
        // The source's other plots share the axis, unless their clock is so far ahead that nothing
        // would be left in view.
        let timeline = Timeline::Stamps(first.clone());
        let others = self
            .stamp_ends(
                self.layout
                    .traces()
                    .filter(|trace| trace.lead_source() == first),
            )
            .flatten();
        let near = others.filter(|end| end - newest < self.layout.time.seconds(&timeline));
        (timeline.clone(), near.fold(newest, f64::max))
    }

    /// What is added to a source's times to draw them on that timeline.
    pub fn shift(&self, source: &SourceId, timeline: &Timeline) -> f64 {
        match timeline {
            Timeline::Overlay => {
                -(self.start_of(source) + self.layout.time.origins.get(source).unwrap_or(&0.0))
            }
            _ => 0.0,
        }
    }

    /// When its first message arrived.
    pub fn start_of(&self, source: &SourceId) -> f64 {
        let recorded = self
            .sources
            .get(source)
            .and_then(OpenSource::playback)
            .map(|it| *it.span.start());
        recorded
            .or_else(|| self.sources.history.source(source)?.first_at())
            .unwrap_or(self.sources.now)
    }

    /// When the messages arrived that have a trace's samples of that span.
    pub fn arrivals_of(
        &self,
        trace: &Trace,
        timeline: &Timeline,
        span: &RangeInclusive<f64>,
    ) -> RangeInclusive<f64> {
        let line = self.lines(trace).next().map(|(_, line)| line);
        let lead = line
            .filter(|it| is_off_arrival(trace, it))
            .map_or(0.0, |it| it.pace().lead);
        let batch = match line {
            Some(line) if trace.field.pointer.unrolls() => line.pace().period,
            _ => 0.0,
        };
        let shift = self.shift(trace.lead_source(), timeline) + lead;
        span.start() - shift..=span.end() - shift + batch
    }

    /// For each timeline that is to be seen whole, the span that shows all of it.
    pub(super) fn whole_spans(&self) -> Vec<(Timeline, f64)> {
        let mut spans: Vec<(Timeline, f64)> = Vec::new();
        for plot in &self.layout.plots {
            let (timeline, edge) = self.timeline_of(plot);
            if !self.layout.time.shows_whole(&timeline)
                || self.layout.time.frozen_at(&timeline).is_some()
            {
                continue;
            }
            let whole = self.extent_of(plot, &timeline);
            let end = match (&whole, &timeline) {
                (Some(whole), Timeline::Recording(_)) => *whole.end(),
                _ => edge,
            };
            // Rounding must not leave the first sample out.
            let Some(seconds) = whole.map(|it| (end - it.start()) * (1.0 + 1e-9) + 1e-6) else {
                continue;
            };
            match spans.iter_mut().find(|(known, _)| *known == timeline) {
                Some((_, known)) => *known = known.max(seconds),
                None => spans.push((timeline, seconds)),
            }
        }
        spans
    }

    pub fn open_traces<'p>(&self, plot: &'p Plot) -> impl Iterator<Item = &'p Trace> + use<'a, 'p> {
        let sources = self.sources;
        plot.traces
            .iter()
            .filter(move |it| sources.get(it.lead_source()).is_some())
    }

    /// The plots of all runs end together. One whose `own` end is only the number of an epoch
    /// cannot share an axis with dates.
    fn simulated_end(&self, own: Option<f64>) -> Option<f64> {
        let results = self.layout.traces().filter(|it| it.is_simulated());
        let ends = self.stamp_ends(results).flatten();
        ends.filter(|&end| own.is_none_or(|own| is_date(own) == is_date(end)))
            .reduce(f64::max)
    }

    fn arrival_timeline(&self, plot: &Plot, first: &SourceId) -> (Timeline, f64) {
        let (timeline, present) = self.sources.present(first);
        if self
            .open_traces(plot)
            .any(|it| self.sources.present(it.lead_source()).0 != timeline)
        {
            // Overlays share their axis, so all end together.
            let ends = self
                .layout
                .traces()
                .filter_map(|it| self.sources.get(it.lead_source()))
                .map(|it| {
                    it.playback().map_or(self.sources.now, |it| *it.span.end())
                        + self.shift(&it.id, &Timeline::Overlay)
                });
            return (Timeline::Overlay, ends.fold(f64::MIN, f64::max));
        }
        // A sender whose clock is a little ahead has samples after the last arrival.
        let playback = self
            .sources
            .get(first)
            .and_then(OpenSource::playback)
            .filter(|it| it.position == *it.span.end());
        let of_source = playback
            .into_iter()
            .flat_map(|_| self.layout.traces())
            .filter(|it| it.lead_source() == first);
        let ends = of_source
            .flat_map(|it| self.lines(it))
            .filter_map(|(_, line)| Some(*line.span()?.end()));
        (
            timeline,
            ends.filter(|end| *end < present + NEAR_ARRIVAL)
                .fold(present, f64::max),
        )
    }

    fn extent_of(&self, plot: &Plot, timeline: &Timeline) -> Option<RangeInclusive<f64>> {
        let is_on_stamps = timeline.is_of_stamps();
        let mut spans: Vec<RangeInclusive<f64>> = Vec::new();
        for trace in &plot.traces {
            let lines = self
                .lines(trace)
                .filter(|(_, it)| is_off_arrival(trace, it) == is_on_stamps);
            let playback = match self.sources.get(trace.lead_source()) {
                Some(source) if !is_on_stamps => source.playback(),
                _ => None,
            };
            let own = lines
                .filter_map(|(_, it)| it.span())
                .chain(playback.map(|it| it.span.clone()));
            let shift = self.shift(trace.lead_source(), timeline);
            // What a journal has from before an overlay's run is no part of it.
            let has_journal = self.sources.history.journal(trace.lead_source()).is_some();
            let earliest = match timeline {
                Timeline::Overlay if has_journal => self.start_of(trace.lead_source()),
                _ => f64::NEG_INFINITY,
            };
            spans.extend(own.map(|it| it.start().max(earliest) + shift..=it.end() + shift));
        }
        spans
            .into_iter()
            .reduce(|a, b| a.start().min(*b.start())..=a.end().max(*b.end()))
    }

    /// Where each line ends, if it is on a clock of its own.
    fn stamp_ends<'t>(
        &'t self,
        traces: impl IntoIterator<Item = &'t Trace>,
    ) -> impl Iterator<Item = Option<f64>> {
        traces.into_iter().flat_map(move |trace| {
            self.lines(trace).map(move |(_, line)| {
                let end = line.latest()?.time + self.hold(trace, line).unwrap_or(0.0);
                is_off_arrival(trace, line).then_some(end)
            })
        })
    }
}
