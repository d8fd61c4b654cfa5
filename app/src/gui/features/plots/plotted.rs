//! A layout together with the sources that it draws from.

use mads_core::series::Filter;
use mads_core::store::{Probe, Which};

use super::{PlotLayout, Timeline, Trace};
use crate::gui::features::sources::{OpenSource, Sources};

#[derive(Clone, Copy)]
pub struct Plotted<'a> {
    pub layout: &'a PlotLayout,
    pub sources: &'a Sources,
}

impl Plotted<'_> {
    /// The field and its filter, with the sender and the source where those are needed.
    pub fn series_name(&self, trace: &Trace, sender: Option<&str>) -> String {
        let mut name = match trace.style.filter {
            Filter::None => trace.field.to_string(),
            Filter::Derivative => format!("d/dt {}", trace.field),
            Filter::Average(count) => format!("{} mean of {count}", trace.field),
        };
        if let Some(sender) = sender {
            name += &format!(" [{sender}]");
        }
        let source = self.sources.get(&trace.source);
        let is_first = self
            .sources
            .first()
            .is_some_and(|first| first.id == trace.source);
        let is_only_run = source.is_some_and(|it| it.bound().is_some())
            && self.layout.traces().all(|it| it.source == trace.source);
        if !is_first && !is_only_run {
            name += &format!(
                " ({})",
                source.map_or_else(|| trace.source.to_string(), OpenSource::name)
            );
        }
        name
    }

    /// For a view of one message: the one at the end of the span that the other plots show.
    pub fn probe_of(&self, trace: &Trace) -> Probe {
        let playback = self
            .sources
            .get(&trace.source)
            .and_then(OpenSource::playback);
        let end = playback
            .map(|it| it.position)
            .or(self.layout.time.frozen_at(&Timeline::Live));
        Probe::new(
            trace.source.clone(),
            trace.field.topic.clone(),
            end.map_or(Which::Latest, Which::At),
        )
    }

    pub(super) fn probes(&self) -> Vec<Probe> {
        let plots = self
            .layout
            .plots
            .iter()
            .filter(|plot| plot.view.is_of_one_message());
        plots
            .flat_map(|plot| &plot.traces)
            .map(|trace| self.probe_of(trace))
            .collect()
    }
}
