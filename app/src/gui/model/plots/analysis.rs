//! Runs each plot's analysis, such as a spectrum, as a job, and again when its samples change.

use std::any::Any;
use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use mads_core::Cancel;
use mads_core::pose::{Format, Track};
use mads_core::series::{ALL_TIME, Line};
use mads_core::signal::{Signal, Taper};
use mads_core::store::Inspected;

use super::PlotsOutcome;
use super::plotted::Plotted;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::Page;
use crate::gui::model::layout::{
    Analyse, Extent, Figures, Material, Plot, PlotId, Samples, TriggerOptions, View,
};

/// While new samples keep coming, a job rests this long, or for three times what it took.
const LEAST_REST_SECONDS: f64 = 0.08;

/// One that reads all that is held rests this many times as long.
const LONGER_REST: f64 = 5.0;

#[derive(Default)]
pub struct Analyses(HashMap<PlotId, Slot>);

#[derive(Default)]
struct Slot {
    done: Option<Arc<Analysis>>,
    running: Option<Job>,
    rests_until: f64,
    /// What is done is of another span than the one that the user has chosen since.
    is_outdated: bool,
}

/// Dropping it cancels it.
struct Job {
    request: Request,
    cancel: Cancel,
    started_at: f64,
}

pub struct Analysis {
    request: Request,
    figures: Figures,
}

/// One sender's line of a trace.
#[derive(Clone, PartialEq)]
pub struct Part {
    pub trace: usize,
    pub sender: Arc<str>,
    signal: Signal,
    pose: Option<Format>,
    is_stepped: bool,
}

/// All that decides an analysis.
#[derive(Clone, PartialEq)]
struct Request {
    view: View,
    window: Taper,
    trigger: TriggerOptions,
    extent: Extent,
    cursor: Option<f64>,
    parts: Vec<Part>,
    /// For each part.
    spans: Vec<PartSpan>,
    /// Its series have had all of their messages.
    is_complete: bool,
    /// The span moves by itself.
    is_following: bool,
    /// For a camera, the arrival of its message.
    message_at: Option<f64>,
}

#[derive(Clone, PartialEq)]
struct PartSpan {
    /// On the part's own clock.
    own: RangeInclusive<f64>,
    shift: f64,
    /// How many points it has.
    count: usize,
}

impl Analysis {
    /// Whether `later` is only this with more samples.
    pub fn leads_to(&self, later: &Self) -> bool {
        self.request.leads_to(&later.request)
    }

    pub fn is_complete(&self) -> bool {
        self.request.is_complete
    }

    pub fn parts(&self) -> &[Part] {
        &self.request.parts
    }

    pub fn figures<T: Any>(&self) -> Option<&T> {
        self.figures.downcast_ref()
    }
}

impl Analyses {
    /// The latest, and whether it is being replaced by that of another span.
    pub fn get(&self, plot: PlotId) -> Option<(&Arc<Analysis>, bool)> {
        let slot = self.0.get(&plot)?;
        Some((slot.done.as_ref()?, slot.is_outdated))
    }

    pub fn refresh(&mut self, plotted: Plotted<'_>, effects: &mut Effects) {
        self.0.retain(|id, _| plotted.layout.plot(*id).is_some());
        let is_on_show = effects.pages_on_show.contains(&Page::Plots);
        for plot in &plotted.layout.plots {
            match plot.view.kind_in(&effects.views).and_then(|it| it.analyse) {
                Some(analyse) if is_on_show => {
                    let slot = self.0.entry(plot.id).or_default();
                    slot.refresh(plot, analyse, plotted, effects);
                }
                Some(_) => {}
                None => drop(self.0.remove(&plot.id)),
            }
        }
    }

    pub fn take_in(&mut self, plot: PlotId, analysis: Analysis, effects: &Effects) {
        if let Some(slot) = self.0.get_mut(&plot)
            && let Some(job) = slot.running.take_if(|it| it.request == analysis.request)
        {
            let took = effects.uptime - job.started_at;
            let mut rest = LEAST_REST_SECONDS.max(3.0 * took);
            if job.request.extent == Extent::All {
                rest *= LONGER_REST;
            }
            slot.rests_until = effects.uptime + rest;
            slot.done = Some(Arc::new(analysis));
            slot.is_outdated = false;
        }
    }
}

impl Slot {
    fn refresh(
        &mut self,
        plot: &Plot,
        analyse: Analyse,
        plotted: Plotted<'_>,
        effects: &mut Effects,
    ) {
        let message = match plot.traces.first() {
            Some(trace) if plot.features.is_of_one_message => {
                plotted.sources.history.inspected(&plotted.probe_of(trace))
            }
            _ => None,
        };
        let (request, lines) = Request::of(plot, plotted, message);
        self.running.take_if(|it| !it.request.leads_to(&request));
        self.done.take_if(|it| !it.request.is_of_same(&request));
        self.is_outdated = self
            .done
            .as_ref()
            .is_some_and(|it| !it.request.leads_to(&request));
        let done = self.done.as_ref();
        // What was made of a part of a recording must not stay on show for a whole rest.
        let is_overdue = request.is_complete && done.is_some_and(|it| !it.is_complete());
        let is_wanted = is_overdue || done.is_none_or(|it| it.request.differs_from(&request));
        let may_rest = done.is_some() && !self.is_outdated && !is_overdue;
        if !is_wanted || self.running.is_some() || (lines.is_empty() && message.is_none()) {
            return;
        } else if may_rest && effects.uptime < self.rests_until {
            return effects
                .context
                .request_repaint_after_secs((self.rests_until - effects.uptime) as f32);
        }
        let id = plot.id;
        let message = message.cloned();
        let complete = |lines: Vec<&Line>| Vec::from_iter(lines.into_iter().map(Line::complete));
        let lines = Vec::from_iter(lines.into_iter().map(complete));
        let cancel = Cancel::default();
        self.running = Some(Job {
            request: request.clone(),
            cancel: cancel.clone(),
            started_at: effects.uptime,
        });
        effects.spawn(move |outbox, closing| {
            let stop = cancel.clone();
            let _on_closing = closing.on_cancel(move || stop.cancel());
            let figures = analyse(&Material {
                samples: request.samples(&lines),
                window: request.window,
                trigger: request.trigger,
                cursor: request.cursor,
                message,
                cancel: &cancel,
            });
            if !cancel.is_cancelled() {
                outbox.send(PlotsOutcome::Analysed(
                    id,
                    Box::new(Analysis { request, figures }),
                ));
            }
        });
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

impl Request {
    /// Also gives the lines of each part: one, or those of a pose's numbers.
    fn of<'a>(
        plot: &Plot,
        plotted: Plotted<'a>,
        message: Option<&Arc<Inspected>>,
    ) -> (Self, Vec<Vec<&'a Line>>) {
        let time = &plotted.layout.time;
        let (timeline, edge) = plotted.timeline_of(plot);
        let extent = plot.features.extent;
        let span = if plot.features.has_time_axis || extent == Extent::Moment {
            time.span(&timeline, edge)
        } else {
            time.measured(&timeline, edge)
        };
        let is_moving = plotted
            .open_traces(plot)
            .filter_map(|it| plotted.sources.get(it.lead_source()))
            .any(|it| it.playback().is_none_or(|it| it.is_playing));
        let mut request = Self {
            view: plot.view.clone(),
            window: plot.spectrum.window,
            trigger: plot.trigger,
            extent,
            cursor: match time.cursors_on(&timeline) {
                Some([a, _]) if extent == Extent::Moment => Some(a),
                _ => None,
            },
            parts: Vec::new(),
            spans: Vec::new(),
            is_complete: true,
            is_following: is_moving && time.frozen_at(&timeline).is_none(),
            message_at: message.map(|it| it.message.received_at()),
        };
        let mut lines = Vec::new();
        let is_trigger = |index: usize| index == 0 && plot.features.has_trigger;
        let shown = plot.traces.iter().enumerate().filter(|&(index, it)| {
            (!it.style.is_hidden || is_trigger(index)) && !plot.features.is_of_one_message
        });
        for (index, trace, signal) in
            shown.filter_map(|(index, it)| Some((index, it, it.signal()?)))
        {
            let shift = plotted.shift(trace.lead_source(), &timeline);
            let is_stepped = plotted.is_stepped(trace);
            let series = plotted.sources.history.series(&signal.key);
            request.is_complete &= series.is_none_or(|(_, is_complete)| is_complete);
            for (sender, line) in plotted.lines(trace) {
                if plotted.is_shown_apart(plot, trace, sender) {
                    continue;
                }
                let Some(own_lines) = plotted.lines_of(trace, sender) else {
                    continue;
                };
                let own = match extent {
                    Extent::Span => span.start() - shift..=span.end() - shift,
                    // Ending with the line, it stands still once its sender does.
                    Extent::Moment if request.cursor.is_none() => {
                        let last = line.span().map_or(0.0, |it| *it.end());
                        f64::NEG_INFINITY..=last.min(span.end() - shift)
                    }
                    Extent::Moment | Extent::All => ALL_TIME,
                };
                request.parts.push(Part {
                    trace: index,
                    sender: sender.clone(),
                    signal: signal.clone(),
                    pose: trace.pose.clone(),
                    is_stepped,
                });
                let count = own_lines.iter().map(|it| it.count(&own)).sum();
                request.spans.push(PartSpan { own, shift, count });
                lines.push(own_lines);
            }
        }
        (request, lines)
    }

    fn is_of_same(&self, other: &Self) -> bool {
        self.view == other.view && self.window == other.window && self.parts == other.parts
    }

    /// A result stays on show while these change, so that they can be dragged.
    fn has_the_choices_of(&self, other: &Self) -> bool {
        let mut spans = self.spans.iter().zip(&other.spans);
        self.trigger == other.trigger
            && self.cursor == other.cursor
            && spans.all(|(a, b)| a.shift == b.shift)
    }

    /// Whether `later` is only this with more samples, or moved on by time.
    fn leads_to(&self, later: &Self) -> bool {
        let spans = || self.spans.iter().zip(&later.spans);
        let has_same_spans = spans().all(|(a, b)| a.own == b.own);
        self.is_of_same(later)
            && self.has_the_choices_of(later)
            && (has_same_spans || (self.is_following && later.is_following))
    }

    /// A span that moves over no samples stays the same.
    fn differs_from(&self, later: &Self) -> bool {
        let has_samples = self.spans.iter().chain(&later.spans).any(|it| it.count > 0);
        self.message_at != later.message_at
            || !self.has_the_choices_of(later)
            || (self.spans != later.spans && (has_samples || !self.leads_to(later)))
    }

    fn samples<'a>(&'a self, lines: &'a [Vec<Line>]) -> Vec<Samples<'a>> {
        let parts = lines.iter().zip(&self.parts).zip(&self.spans);
        let samples = parts.map(|((lines, part), span)| Samples {
            trace: part.trace,
            sender: &part.sender,
            track: part.pose.as_ref().map(|format| Track {
                format,
                calibration: &part.signal.calibration,
                lines: lines.iter().collect(),
            }),
            line: &lines[0],
            signal: &part.signal,
            span: &span.own,
            shift: span.shift,
            is_stepped: part.is_stepped,
        });
        samples.collect()
    }
}
