//! What one plot needs from the store for one frame.

use std::ops::RangeInclusive;
use std::sync::Arc;

use eframe::egui::{Color32, Ui};
use mads_core::series::{
    Calibration, Continuity, Field, Lane, Line, MAX_SENDERS, Point, Statistics,
};
use mads_core::store::{Answer, Detail, SenderLine};
use mads_core::text::{counted, excerpt};

use super::{absence, lanes, line};
use crate::gui::kit::format;
use crate::gui::kit::theme::{SERIES_SHADES, palette};
use crate::gui::model::layout::{Plot, Timeline, Trace, View};
use crate::gui::model::plots::{Plotted, is_off_arrival};

/// No younger value is called stale, however fast its sender was.
const LEAST_STALE_SECONDS: f64 = 2.0;

pub struct Scene<'a> {
    pub timeline: Timeline,
    /// What time it is on the timeline.
    pub edge: f64,
    pub span: RangeInclusive<f64>,
    /// Whether the times are a simulation's, which are shown in UTC.
    pub is_simulated: bool,
    /// Whether something in view moves as time passes.
    pub is_scrolling: bool,
    pub lines: Vec<PlotLine<'a>>,
    /// Where messages were skipped.
    pub gaps: Vec<RangeInclusive<f64>>,
    hover: Option<f64>,
    columns: usize,
}

/// One sender's part of a trace. A trace that has no sender yet has one too.
#[derive(Default)]
pub struct PlotLine<'a> {
    /// The trace's index in its plot.
    pub trace: usize,
    pub sender: &'a str,
    pub data: Option<&'a Line>,
    /// What brings the times of its data to the timeline.
    pub shift: f64,
    pub name: String,
    /// A shorter name for the legend.
    pub label: Option<String>,
    /// Until when its last value holds.
    pub end: f64,
    pub colour: Color32,
    pub is_stepped: bool,
    /// For a time plot, the line to draw.
    pub outline: Vec<[f64; 2]>,
    /// On its sender's own clock.
    pub lane: Lane,
    /// At the pointer, or else at the end of the span.
    pub reading: Reading,
    /// Why it has no value at the end of the span.
    pub absence: Option<String>,
    /// The age of that reading, if its sender has been silent for unusually long.
    pub stale_for: Option<f64>,
    /// Its recording ends before the span does.
    pub has_ended: bool,
    pub at_cursors: Option<[Reading; 2]>,
    /// Between the cursors, or else of the span.
    pub statistics: Option<Statistics>,
    /// Those leave out some samples.
    pub is_partial: bool,
    /// The line has a gap in the span that those are of.
    pub has_gap: bool,
    /// Where its history begins, if that is cut by the budget.
    pub cut_at: Option<f64>,
    pub warning: Option<String>,
    /// The input of a formula that has stopped coming while others go on.
    pub stale_input: Option<Field>,
}

#[derive(Clone, Default)]
pub enum Reading {
    #[default]
    Nothing,
    Number {
        time: f64,
        value: f64,
    },
    State(Arc<str>),
}

impl Reading {
    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Number { value, .. } => Some(*value),
            _ => None,
        }
    }

    pub fn text(&self, unit: &str, number: impl Fn(f64) -> String) -> String {
        match self {
            Self::Nothing => "no value".to_owned(),
            Self::Number { value, .. } => {
                format!("{} {unit}", number(*value)).trim_end().to_owned()
            }
            Self::State(text) => excerpt(text, 24),
        }
    }
}

impl<'a> Scene<'a> {
    pub fn of(
        ui: &Ui,
        plotted: Plotted<'a>,
        plot: &Plot,
        width: f32,
        hover: Option<&(Timeline, f64)>,
    ) -> Self {
        let (time, (timeline, edge)) = (&plotted.layout.time, plotted.timeline_of(plot));
        let mut scene = Self {
            span: time.span(&timeline, edge),
            is_simulated: matches!(timeline, Timeline::Stamps(_))
                && plot.traces.iter().any(Trace::is_simulated),
            hover: hover
                .filter(|(on, _)| *on == timeline && plot.view.has_time_axis())
                .map(|&(_, time)| time),
            columns: (width * ui.pixels_per_point().min(1.5)) as usize,
            timeline,
            edge,
            is_scrolling: false,
            lines: Vec::new(),
            gaps: Vec::new(),
        };
        (0..plot.traces.len()).for_each(|index| scene.add(plotted, plot, index));
        scene.colour(ui, plot);
        let has_ink = |it: &PlotLine<'_>| {
            !it.outline.is_empty()
                || !it.lane.is_empty()
                || (plot.view == View::Spectrogram && it.statistics.is_some())
        };
        scene.is_scrolling = scene.timeline == Timeline::Live
            && !time.is_frozen()
            && scene.lines.iter().any(has_ink);
        scene
    }

    pub fn seconds(&self) -> f64 {
        self.span.end() - self.span.start()
    }

    fn add(&mut self, plotted: Plotted<'a>, plot: &Plot, index: usize) {
        let (trace, history) = (&plot.traces[index], &plotted.sources.history);
        let (shift, is_stepped) = (
            plotted.shift(trace.lead_source(), &self.timeline),
            plotted.is_stepped(trace),
        );
        let query = |span: &RangeInclusive<f64>, columns: usize| {
            let key = trace.key().filter(|_| !plot.view.is_of_one_message());
            key.map(|key| {
                history.query(
                    key,
                    span.start() - shift..=span.end() - shift,
                    Detail {
                        columns,
                        holds_values: is_stepped,
                    },
                )
            })
            .unwrap_or_default()
        };
        let is_drawn = plot.view == View::Time && !trace.style.is_hidden;
        let answer = query(&self.span, if is_drawn { self.columns } else { 0 });
        let cursors = plotted.layout.time.between_cursors(&self.timeline);
        let between = cursors.as_ref().map(|span| query(span, 0));
        let measured = between.as_ref().unwrap_or(&answer);
        if index == 0 && self.timeline == Timeline::Live {
            self.gaps.clone_from(&answer.gaps);
        }
        for place in 0..answer.lines.len().max(1) {
            let sender = answer.lines.get(place);
            if sender.is_some_and(|it| plotted.is_shown_apart(plot, trace, it.sender)) {
                continue;
            }
            let figures = measured.lines.get(place).and_then(|it| it.statistics);
            let mut line = PlotLine {
                trace: index,
                sender: sender.map_or("", |it| it.sender),
                data: sender.map(|it| it.line),
                shift,
                name: plotted.series_name(
                    trace,
                    sender
                        .filter(|_| answer.lines.len() > 1)
                        .map(|it| it.sender),
                ),
                label: sender.and_then(|it| plotted.result_label(trace, it.sender)),
                end: self.edge,
                is_stepped,
                statistics: figures.map(|it| it.calibrated(&trace.calibration)),
                is_partial: measured.is_partial(),
                cut_at: sender.and_then(|it| Some(it.line.cut_at()? + shift)),
                stale_input: answer.notes.stale_input.clone(),
                warning: warning(
                    trace,
                    &answer,
                    sender.map(|it| it.line),
                    plotted,
                    &self.timeline,
                ),
                ..PlotLine::default()
            };
            if let Some(sender) = sender {
                let hold = plotted.hold(trace, sender.line);
                self.read(&mut line, sender.line, trace, hold, plotted);
                // The rest of it has only not been read yet.
                if line.stale_for.take_if(|_| answer.is_catching_up).is_some() {
                    line.reading = Reading::Nothing;
                }
                if plotted.layout.shows_statistics && hold.is_none() {
                    let span = cursors.as_ref().unwrap_or(&self.span);
                    line.has_gap = self.has_gap(&line, sender.line, span);
                }
                if is_drawn {
                    self.draw(
                        &mut line,
                        sender,
                        &trace.calibration,
                        hold.filter(|_| trace.is_by_epoch()),
                    );
                }
            }
            let is_read = self.hover.is_none() || line.data.is_none();
            if is_read && matches!(line.reading, Reading::Nothing) && !plot.view.is_of_one_message()
            {
                let moment = (!self.is_live(plotted, trace)).then(|| self.span.end() - shift);
                let cause = absence::cause(trace, &answer, line.data, moment, plotted.sources);
                line.absence = Some(cause);
            }
            self.lines.push(line);
        }
    }

    /// Whether the trace is read at the present.
    fn is_live(&self, plotted: Plotted<'_>, trace: &Trace) -> bool {
        let source = plotted.sources.get(trace.lead_source());
        source.is_none_or(|it| it.playback().is_none())
            && plotted.layout.time.frozen_at(&self.timeline).is_none()
    }

    fn has_gap(&self, line: &PlotLine<'_>, data: &Line, span: &RangeInclusive<f64>) -> bool {
        let pace = data.pace();
        // Samples that are still on their way are not missing.
        let present = match self.timeline {
            Timeline::Stamps(_) => line.end,
            _ => line.end + pace.lead.min(0.0),
        };
        let own = span.start() - line.shift..=span.end().min(present) - line.shift;
        let is_stepped = line.is_stepped;
        Continuity { pace, is_stepped }.has_gap(data, &own)
    }

    /// A trace's further senders take the colours that the plot does not have yet.
    fn colour(&mut self, ui: &Ui, plot: &Plot) {
        let colours = palette(ui.visuals());
        let own = Vec::from_iter(plot.traces.iter().map(|it| {
            it.style
                .color
                .map_or(colours.accent, |rgb| colours.shown(rgb))
        }));
        let mut spare = (0..SERIES_SHADES)
            .map(|index| colours.series_colour(index))
            .filter(|it| !own.contains(it))
            .cycle();
        let mut previous = None;
        for line in &mut self.lines {
            let is_further = previous.replace(line.trace) == Some(line.trace);
            line.colour = is_further
                .then(|| spare.next())
                .flatten()
                .unwrap_or(own[line.trace]);
        }
    }

    fn draw(
        &self,
        line: &mut PlotLine<'_>,
        sender: &SenderLine<'_>,
        calibration: &Calibration,
        epoch_seconds: Option<f64>,
    ) {
        let (shift, grain) = (line.shift, self.seconds() / self.columns as f64);
        let mut outline = Vec::from_iter(
            sender
                .outline
                .iter()
                .map(|&[time, value]| [time + shift, calibration.apply(value)]),
        );
        if let Some(epoch) = epoch_seconds {
            outline = line::with_gaps(&outline, epoch, grain);
        }
        // A steady sender's last step, or state, ends when it goes stale.
        let last = sender.line.latest().zip(sender.line.pace().stale_after);
        let end = last.map_or(line.end, |(last, seconds)| {
            line.end.min(last.time + shift + seconds)
        });
        if line.is_stepped {
            outline = line::stepped(&outline, end);
        }
        line.outline = line::clipped(outline, &self.span);
        line.lane = sender.line.states().lane(
            &(self.span.start() - shift..=self.span.end() - shift),
            end - shift,
            f64::from(lanes::LEAST_WIDTH) * grain,
        );
    }

    /// `hold` is for how long a simulated value holds.
    fn read(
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
        let (end, is_stepped) = (line.end, line.is_stepped);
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
        line.reading = reading(last, last.filter(|_| is_live).map_or(own_end, |it| it.time));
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

/// Why a line may not look as expected.
fn warning(
    trace: &Trace,
    answer: &Answer<'_>,
    data: Option<&Line>,
    plotted: Plotted<'_>,
    timeline: &Timeline,
) -> Option<String> {
    let messages = |count: u64| counted(count as usize, "message");
    let notes = &answer.notes;
    if let Some(fault) = trace.fault() {
        Some(format!("It cannot be worked out: {fault}."))
    } else if plotted.sources.get(trace.lead_source()).is_none() {
        Some(format!("Its source, {}, is not open.", trace.lead_source()))
    } else if notes.trouble.is_some() {
        notes.trouble.clone()
    } else if let Some(data) =
        data.filter(|it| !matches!(timeline, Timeline::Stamps(_)) && is_off_arrival(trace, it))
    {
        Some(format!(
            "Its times are {} from their arrival. Align them, or drag it to a plot of its own.",
            format::interval(data.pace().lead.abs())
        ))
    } else if let Some(input) = &notes.stale_input {
        Some(format!("Its input {input} has stopped coming."))
    } else if notes.crowded_out > 0 {
        Some(format!("Only the first {MAX_SENDERS} senders are drawn."))
    } else if notes.unstamped > 0 {
        Some(format!(
            "{} had no time there, so they are not drawn.",
            messages(notes.unstamped)
        ))
    } else if notes.unreadable > 0 {
        Some(format!("{} could not be read.", messages(notes.unreadable)))
    } else if notes.late > 0 {
        notes.shortfall()
    } else if let Some(unit) = notes.unit.filter(|_| notes.is_unit_guessed) {
        Some(format!(
            "Its stamps are taken as {unit}, going by how fast they advance."
        ))
    } else {
        let dropped = data
            .map(|it| it.states().dropped())
            .filter(|count| *count > 0)?;
        Some(format!(
            "{} no longer held.",
            counted(dropped as usize, "older state")
        ))
    }
}
