//! What one plot needs from the store for one frame.

mod absence;
mod digits;
mod inputs;
mod outline;
mod pens;
mod plot_line;
mod reading;
mod warning;

use std::ops::RangeInclusive;

pub use digits::Digits;
use eframe::egui::Ui;
pub use inputs::TileInputs;
use mads_core::journal::Gap;
use mads_core::series::{Continuity, Line};
use mads_core::store::{Answer, Detail, SenderLine};
pub use outline::clipped;
pub use plot_line::{PlotLine, Reading};

use crate::gui::kit::theme::palette;
use crate::gui::model::layout::{Plot, Timeline, Trace};
use crate::gui::model::plots::Plotted;

/// In points. A briefer state is a mark, or a part of a mixed band.
pub const LEAST_STATE_WIDTH: f32 = 3.0;

pub struct Scene<'a> {
    pub timeline: Timeline,
    /// What time it is on the timeline.
    pub edge: f64,
    pub span: RangeInclusive<f64>,
    /// Whether something in view moves as time passes.
    pub is_scrolling: bool,
    pub lines: Vec<PlotLine<'a>>,
    /// Where messages were skipped.
    pub gaps: Vec<RangeInclusive<f64>>,
    pub journal_gaps: Vec<Gap>,
    /// Where a journal begins that has deleted older messages.
    pub thinned_until: Option<f64>,
    /// While a journal is being read for it, the share that is done.
    pub recalling: Option<f64>,
    /// The time at the pointer, if that is over a plot of this timeline.
    pub hover: Option<f64>,
    columns: usize,
}

impl<'a> Scene<'a> {
    /// With a `width` of 0 it has only figures, and nothing to draw.
    pub fn of(
        ui: &Ui,
        plotted: Plotted<'a>,
        plot: &Plot,
        width: f32,
        hover: Option<&(Timeline, f64)>,
    ) -> Self {
        let time = &plotted.layout.time;
        let features = plot.features;
        let (timeline, edge) = plotted.timeline_of(plot);
        let mut scene = Self {
            span: time.span(&timeline, edge),
            hover: hover
                .filter(|(on, _)| *on == timeline && features.has_time_axis)
                .map(|&(_, time)| time),
            columns: (width * ui.pixels_per_point().min(1.5)) as usize,
            timeline,
            edge,
            is_scrolling: false,
            lines: Vec::new(),
            gaps: Vec::new(),
            journal_gaps: Vec::new(),
            thinned_until: None,
            recalling: None,
        };
        (0..plot.traces.len()).for_each(|index| scene.add(plotted, plot, index));
        pens::assign(&mut scene.lines, plot, plotted, palette(ui.visuals()));
        let has_ink = |it: &PlotLine<'_>| {
            if features.draws_lines {
                !it.outline.is_empty() || !it.lane.is_empty()
            } else {
                features.has_time_axis && it.statistics.is_some()
            }
        };
        scene.is_scrolling = scene.timeline == Timeline::Live
            && !time.is_frozen()
            && scene.lines.iter().any(has_ink);
        scene
    }

    pub fn seconds(&self) -> f64 {
        self.span.end() - self.span.start()
    }

    /// Whether the times are a simulation's, which are shown in UTC.
    pub fn is_simulated(&self) -> bool {
        self.timeline == Timeline::Simulated
    }

    fn add(&mut self, plotted: Plotted<'a>, plot: &Plot, index: usize) {
        let trace = &plot.traces[index];
        let is_series = !plot.features.is_of_one_message;
        let shift = plotted.shift(trace.lead_source(), &self.timeline);
        let is_stepped = plotted.is_stepped(trace);
        let query = |span: &RangeInclusive<f64>, columns: usize| match trace.key() {
            Some(key) if is_series => {
                let detail = Detail {
                    columns,
                    holds_values: is_stepped,
                };
                let own = span.start() - shift..=span.end() - shift;
                plotted.sources.history.query(key, own, detail)
            }
            _ => Answer::default(),
        };
        let is_drawn = plot.features.draws_lines && !trace.style.is_hidden && self.columns > 0;
        let answer = query(&self.span, if is_drawn { self.columns } else { 0 });
        let cursors = plotted.layout.time.between_cursors(&self.timeline);
        let between = cursors.as_ref().map(|span| query(span, 0));
        let measured = between.as_ref().unwrap_or(&answer);
        if index == 0 && self.timeline == Timeline::Live {
            self.gaps.clone_from(&answer.gaps);
        }
        if self.journal_gaps.is_empty() && self.timeline == Timeline::Live {
            self.journal_gaps.clone_from(&answer.journal_gaps);
        }
        if self.timeline == Timeline::Live {
            self.thinned_until = self.thinned_until.or(answer.thinned_until);
        }
        if answer.is_recalling {
            let share = plotted.sources.history.recalling(trace.lead_source());
            self.recalling = share.or(Some(0.0));
        }
        for place in 0..answer.lines.len().max(1) {
            let sender = answer.lines.get(place);
            if sender.is_some_and(|it| plotted.is_shown_apart(plot, trace, it.sender)) {
                continue;
            }
            let data = sender.map(|it| it.line);
            let figures = measured.lines.get(place).and_then(|it| it.statistics);
            let one_of_several = match sender {
                Some(it) if answer.lines.len() > 1 => Some(it.sender),
                _ => None,
            };
            let mut line = PlotLine {
                trace: index,
                sender: sender.map_or("", |it| it.sender),
                data,
                shift,
                name: plotted.series_name(trace, one_of_several),
                label: sender.and_then(|it| plotted.result_label(trace, it.sender)),
                end: self.edge,
                is_stepped,
                statistics: figures.map(|it| it.calibrated(&trace.calibration)),
                is_partial: measured.is_partial(),
                cut_at: data.and_then(|it| Some(it.cut_at()? + shift)),
                stale_input: answer.notes.stale_input.clone(),
                warning: warning::warning(trace, &answer, data, plotted, &self.timeline),
                ..PlotLine::default()
            };
            if let Some(sender) = sender {
                let hold = plotted.hold(trace, sender.line);
                self.read(&mut line, sender.line, trace, hold, plotted);
                // It only looks stale because the rest of it has not been read yet.
                if answer.is_catching_up && line.stale_for.take().is_some() {
                    line.reading = Reading::Nothing;
                }
                if plotted.layout.shows_statistics && hold.is_none() {
                    let span = cursors.as_ref().unwrap_or(&self.span);
                    line.has_gap = self.has_gap(&line, sender.line, span);
                }
                if is_drawn {
                    self.draw(&mut line, sender, trace, hold);
                }
            }
            let is_read = self.hover.is_none() || data.is_none();
            if is_series && is_read && matches!(line.reading, Reading::Nothing) {
                let moment = (!self.is_live(plotted, trace)).then(|| self.span.end() - shift);
                line.absence = Some(absence::cause(
                    trace,
                    &answer,
                    data,
                    moment,
                    plotted.sources,
                ));
            }
            self.lines.push(line);
        }
    }

    fn has_gap(&self, line: &PlotLine<'_>, data: &Line, span: &RangeInclusive<f64>) -> bool {
        let pace = data.pace();
        // Samples that are still on their way are not missing.
        let present = if self.timeline.is_of_stamps() {
            line.end
        } else {
            line.end + pace.lead.min(0.0)
        };
        let own = span.start() - line.shift..=span.end().min(present) - line.shift;
        let is_stepped = line.is_stepped;
        Continuity { pace, is_stepped }.has_gap(data, &own)
    }

    fn draw(
        &self,
        line: &mut PlotLine<'_>,
        sender: &SenderLine<'_>,
        trace: &Trace,
        hold: Option<f64>,
    ) {
        let shift = line.shift;
        let grain = self.seconds() / self.columns as f64;
        let place = |&[time, value]: &[f64; 2]| [time + shift, trace.calibration.apply(value)];
        let mut path = Vec::from_iter(sender.outline.iter().map(place));
        if let Some(epoch) = hold
            && trace.is_by_epoch()
        {
            path = outline::with_gaps(&path, epoch, grain);
        }
        // A steady sender's last step, or state, ends when it goes stale.
        let last = sender.line.latest().zip(sender.line.pace().stale_after);
        let end = last.map_or(line.end, |(last, seconds)| {
            line.end.min(last.time + shift + seconds)
        });
        if line.is_stepped {
            path = outline::stepped(&path, end);
        }
        line.outline = clipped(path, &self.span);
        line.lane = sender.line.states().lane(
            &(self.span.start() - shift..=self.span.end() - shift),
            end - shift,
            f64::from(LEAST_STATE_WIDTH) * grain,
        );
    }
}
