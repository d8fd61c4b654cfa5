//! The spans of the plots that are to be read from a broker's journal.

use std::ops::{Range, RangeInclusive};

use mads_core::series::ALL_TIME;
use mads_core::store::{Claim, SeriesKey, Store};

use super::plotted::Plotted;
use crate::gui::model::layout::{Plot, Timeline, Trace};

/// A span is read in steps of at least this many seconds.
const LEAST_STEP: f64 = 16.0;

/// Claims all that a journal has of a series.
pub fn recall_all(store: &Store, key: &SeriesKey) -> Claim {
    store.recall(key.clone(), *ALL_TIME.start()..*ALL_TIME.end())
}

impl Plotted<'_> {
    /// The times of arrival of what is in view, and of what is between the cursors.
    pub(super) fn recalls(&self) -> Vec<(SeriesKey, Range<f64>)> {
        let mut recalls = Vec::new();
        for plot in self.layout.of_series() {
            let recorded = |it: &&Trace| self.sources.history.journal(it.lead_source()).is_some();
            for trace in plot.traces.iter().filter(recorded) {
                for span in self.spans_of(plot, trace) {
                    recalls.extend(trace.keys().iter().map(|key| (key.clone(), span.clone())));
                }
            }
        }
        recalls
    }

    fn spans_of(&self, plot: &Plot, trace: &Trace) -> Vec<Range<f64>> {
        let time = &self.layout.time;
        let (timeline, edge) = self.timeline_of(plot);
        // An overlay's run begins with the first message that this window has had.
        if timeline == Timeline::Overlay {
            return Vec::new();
        }
        let arrivals = |span| with_margins(&self.arrivals_of(trace, &timeline, &span));
        let mut view = arrivals(time.span(&timeline, edge));
        if time.frozen_at(&timeline).is_none() {
            view.end = f64::INFINITY;
            if time.shows_whole(&timeline) {
                view.start = f64::NEG_INFINITY;
            }
            let source = self.sources.get(trace.lead_source());
            if let Some(cleared_at) = source.and_then(|it| it.cleared_at) {
                view.start = view.start.max(cleared_at);
            }
        }
        let between = time.between_cursors(&timeline).map(arrivals);
        [view].into_iter().chain(between).collect()
    }
}

/// Its ends are round, so that they change seldom while a plot moves.
fn with_margins(span: &RangeInclusive<f64>) -> Range<f64> {
    let quarter = (span.end() - span.start()) / 4.0;
    let step = quarter.log2().floor().exp2().max(LEAST_STEP);
    let start = (span.start() / step - 0.25).floor();
    let end = (span.end() / step + 0.25).ceil();
    start * step..end * step
}
