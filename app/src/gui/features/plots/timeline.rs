//! Which clock a plot is drawn against, and where that ends.

use mads_core::series::{Curve, Filter};
use mads_core::store::{Detail, SenderLine};

use super::layout::Plot;
use super::{Plotted, Timeline, Trace};

/// Stamps further than this from their arrival, in seconds, would be off the screen.
const NEAR_ARRIVAL: f64 = 5.0;

pub fn is_off_arrival(trace: &Trace, curve: &Curve) -> bool {
    let timing = &trace.field.timing;
    timing.stamp.is_some()
        && !timing.aligned
        && (trace.is_by_epoch() || curve.lead().abs() > NEAR_ARRIVAL)
}

impl Plotted<'_> {
    /// A plot uses the clock of its first trace's source. If all its stamps are far from that
    /// clock, it follows the stamps instead. Also gives what time it is there.
    pub(super) fn timeline_of(&self, plot: &Plot) -> (Timeline, f64) {
        let Some(first) = plot.traces.first() else {
            return (Timeline::Live, self.sources.now);
        };
        let Some(newest) = self
            .stamp_ends(&plot.traces)
            .reduce(|a, b| Some(a?.max(b?)))
            .flatten()
        else {
            return self.sources.present(&first.source);
        };
        // The source's other plots share the axis, unless their clock is so far ahead that nothing
        // would be left in view.
        let timeline = Timeline::Stamps(first.source.clone());
        let others = self
            .stamp_ends(
                self.layout
                    .traces()
                    .filter(|trace| trace.source == first.source),
            )
            .flatten();
        let near = others.filter(|end| end - newest < self.layout.time.seconds(&timeline));
        (timeline.clone(), near.fold(newest, f64::max))
    }

    /// The span that shows every simulated line from its beginning.
    pub(super) fn simulated_seconds(&self) -> Option<f64> {
        let span_of = |plot: &Plot| {
            let simulated = plot.traces.iter().filter(|it| it.is_simulated());
            let lines = simulated.flat_map(|it| self.lines_of(it));
            let start = lines
                .filter_map(|it| Some(it.line.points(f64::MIN..=f64::MAX).next()?.time))
                .reduce(f64::min)?;
            let (timeline, edge) = self.timeline_of(plot);
            matches!(timeline, Timeline::Stamps(_)).then_some(edge - start)
        };
        self.layout
            .plots
            .iter()
            .filter_map(span_of)
            .reduce(f64::max)
    }

    /// Where each curve ends, if it is on a clock of its own.
    fn stamp_ends<'a>(
        &'a self,
        traces: impl IntoIterator<Item = &'a Trace>,
    ) -> impl Iterator<Item = Option<f64>> {
        traces.into_iter().flat_map(move |trace| {
            self.lines_of(trace)
                .into_iter()
                .map(move |SenderLine { curve, .. }| {
                    let end = curve.line(Filter::None)?.latest()?.time
                        + self.hold(trace, curve).unwrap_or(0.0);
                    is_off_arrival(trace, curve).then_some(end)
                })
        })
    }

    fn lines_of(&self, trace: &Trace) -> Vec<SenderLine<'_>> {
        self.sources
            .history
            .query(&trace.key(), 0.0..=0.0, Detail::default())
            .lines
    }
}
