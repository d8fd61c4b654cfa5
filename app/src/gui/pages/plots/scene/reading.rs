//! Reads a line's value at the pointer, at the cursors, or at the end of the span.

use mads_core::series::{Line, Point};

use super::{PlotLine, Reading, Scene};
use crate::gui::model::layout::{Timeline, Trace};
use crate::gui::model::plots::Plotted;

/// No younger value is called stale, however fast its sender was.
const LEAST_STALE_SECONDS: f64 = 2.0;

impl Scene<'_> {
    /// Whether the trace is read at the present.
    pub fn is_live(&self, plotted: Plotted<'_>, trace: &Trace) -> bool {
        let source = plotted.sources.get(trace.lead_source());
        source.is_none_or(|it| it.playback().is_none())
            && plotted.layout.time.frozen_at(&self.timeline).is_none()
    }

    /// `hold` is for how long a simulated value holds.
    pub(super) fn read(
        &self,
        line: &mut PlotLine<'_>,
        data: &Line,
        trace: &Trace,
        hold: Option<f64>,
        plotted: Plotted<'_>,
    ) {
        let time = &plotted.layout.time;
        let shift = line.shift;
        let playback = plotted
            .sources
            .get(trace.lead_source())
            .and_then(|it| it.playback());
        match (data.latest().zip(hold), playback) {
            (Some((latest, hold)), _) => line.end = latest.time + hold,
            (None, Some(playback)) if self.timeline == Timeline::Overlay => {
                line.end = playback.span.end() + shift
            }
            _ => {}
        }
        let end = line.end;
        let is_stepped = line.is_stepped;
        let reach = data.pace().silence().max(self.seconds() / 100.0);
        let is_simulated_at = |time: f64, hold: f64| {
            time <= end
                && (!trace.is_by_epoch() || data.at(time).is_some_and(|it| time <= it.time + hold))
        };
        let reading = |point: Option<Point>, own: f64| match point.filter(|it| !it.value.is_nan()) {
            Some(point) => Reading::Number {
                time: point.time + shift,
                value: trace.calibration.apply(point.value),
            },
            None => data
                .states()
                .at(own)
                .cloned()
                .map_or(Reading::Nothing, Reading::State),
        };
        // A line is read at its nearest point, unless the time is in a gap.
        let at = |time: f64| match time - shift {
            own if hold.is_some_and(|hold| !is_simulated_at(own, hold)) => Reading::Nothing,
            own if is_stepped => reading(data.at(own), own),
            own => reading(
                data.nearest(own)
                    .filter(|it| (it.time - own).abs() <= reach),
                own,
            ),
        };
        line.at_cursors = time
            .cursors_on(&self.timeline)
            .map(|cursors| cursors.map(at));
        if let Some(moment) = self
            .hover
            .or((hold.is_some() && time.is_frozen()).then_some(*self.span.end()))
        {
            line.reading = at(moment);
            return;
        }
        let own_end = self.span.end() - shift;
        let is_live = self.is_live(plotted, trace);
        let last = if is_live {
            data.latest()
        } else {
            data.at(own_end)
        };
        let read_at = match last {
            Some(last) if is_live => last.time,
            _ => own_end,
        };
        line.reading = reading(last, read_at);
        let present = if is_live {
            plotted.sources.now + data.pace().lead
        } else {
            own_end
        };
        line.has_ended = self.timeline == Timeline::Overlay
            && playback.is_some_and(|it| own_end > *it.span.end());
        let usual = data.pace().silence().max(LEAST_STALE_SECONDS);
        line.stale_for = last
            .map(|it| present - it.time)
            .filter(|age| *age > usual && hold.is_none());
    }
}
