//! Spectra, histograms, paths and camera pictures. They read every sample of a span, so jobs make
//! them.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use mads_core::Cancel;
use mads_core::series::{Continuity, Line};
use mads_core::signal::distribution::{self, Coordinate, Path};
use mads_core::signal::{Signal, Spectrogram, Spectrum, Taper};
use mads_core::store::Inspected;

use super::PlotsOutcome;
use super::plotted::Plotted;
use crate::gui::kit::picture;
use crate::gui::kit::picture::Decoded;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::Page;
use crate::gui::model::layout::{Plot, PlotId, View};

/// While new samples keep coming, a job rests this long, or for three times what it took.
const LEAST_REST_SECONDS: f64 = 0.08;

const MAX_BINS: usize = 80;

const SPECTROGRAM_COLUMNS: usize = 400;

#[derive(Default)]
pub struct Analyses(HashMap<PlotId, Slot>);

#[derive(Default)]
struct Slot {
    done: Option<Arc<Analysis>>,
    /// What a job is working on, and since when.
    running: Option<(Request, Cancel, f64)>,
    rests_until: f64,
    /// What is done is of another span than the one that the user has chosen since.
    is_outdated: bool,
}

pub struct Analysis {
    request: Request,
    pub figures: Figures,
}

/// Each list has an item for each of [`Analysis::parts`].
pub enum Figures {
    /// With its bins as a line.
    Spectra(Vec<Option<(Spectrum, Line)>>),
    Spectrogram(Option<Spectrogram>),
    Histograms(RangeInclusive<f64>, Vec<Vec<u64>>),
    /// The first part is X, and has an empty one.
    Paths(Vec<Path>),
    Picture(Arc<Inspected>, Result<Decoded, String>),
}

/// One sender's line of a trace.
#[derive(Clone, PartialEq)]
pub struct Part {
    pub trace: usize,
    pub sender: Arc<str>,
    signal: Signal,
    is_stepped: bool,
}

/// All that decides an analysis.
#[derive(Clone, PartialEq)]
struct Request {
    view: View,
    window: Taper,
    parts: Vec<Part>,
    /// For each part: its span on its own clock, and how many points that has.
    spans: Vec<(RangeInclusive<f64>, usize)>,
    /// The span moves by itself.
    is_following: bool,
    /// For a camera, the arrival of its message.
    message_at: Option<f64>,
}

impl Analysis {
    pub fn parts(&self) -> &[Part] {
        &self.request.parts
    }
}

impl Analyses {
    /// The latest, and whether it is being replaced by that of another span.
    pub fn get(&self, plot: PlotId) -> Option<(&Arc<Analysis>, bool)> {
        let slot = self.0.get(&plot)?;
        Some((slot.done.as_ref()?, slot.is_outdated))
    }

    pub fn refresh(&mut self, plotted: Plotted<'_>, effects: &mut Effects) {
        let is_analysed = |plot: &&Plot| {
            matches!(
                plot.view,
                View::Xy | View::Spectrum | View::Spectrogram | View::Histogram | View::Camera
            )
        };
        self.0
            .retain(|id, _| plotted.layout.plot(*id).filter(is_analysed).is_some());
        if effects.pages_on_show.contains(&Page::Plots) {
            for plot in plotted.layout.plots.iter().filter(is_analysed) {
                self.0
                    .entry(plot.id)
                    .or_default()
                    .refresh(plot, plotted, effects);
            }
        }
    }

    pub fn take_in(&mut self, plot: PlotId, analysis: Analysis, effects: &Effects) {
        if let Some(slot) = self.0.get_mut(&plot)
            && let Some((.., since)) = slot
                .running
                .take_if(|(request, ..)| *request == analysis.request)
        {
            slot.rests_until =
                effects.uptime + LEAST_REST_SECONDS.max(3.0 * (effects.uptime - since));
            (slot.done, slot.is_outdated) = (Some(Arc::new(analysis)), false);
        }
    }
}

impl Slot {
    fn refresh(&mut self, plot: &Plot, plotted: Plotted<'_>, effects: &mut Effects) {
        let message = plot
            .traces
            .first()
            .filter(|_| plot.view == View::Camera)
            .and_then(|it| plotted.sources.history.inspected(&plotted.probe_of(it)));
        let (request, lines) = Request::of(plot, plotted, message);
        if let Some((_, cancel, _)) = self
            .running
            .take_if(|(running, ..)| !running.leads_to(&request))
        {
            cancel.cancel();
        }
        self.done.take_if(|it| !it.request.is_of_same(&request));
        self.is_outdated = self
            .done
            .as_ref()
            .is_some_and(|it| !it.request.leads_to(&request));
        let is_wanted = self
            .done
            .as_ref()
            .is_none_or(|it| it.request.differs_from(&request));
        if !is_wanted || self.running.is_some() || (lines.is_empty() && message.is_none()) {
            return;
        } else if self.done.is_some() && !self.is_outdated && effects.uptime < self.rests_until {
            return effects
                .context
                .request_repaint_after_secs((self.rests_until - effects.uptime) as f32);
        }
        let (id, message, cancel) = (plot.id, message.cloned(), Cancel::default());
        let lines = Vec::from_iter(lines.into_iter().map(Line::complete));
        self.running = Some((request.clone(), cancel.clone(), effects.uptime));
        effects.spawn(move |outbox, closing| {
            let stop = cancel.clone();
            let _on_closing = closing.on_cancel(move || stop.cancel());
            let figures = request.work_out(&lines, message, &cancel);
            if !cancel.is_cancelled() {
                outbox.send(PlotsOutcome::Analysed(
                    id,
                    Box::new(Analysis { request, figures }),
                ));
            }
        });
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.running
            .iter()
            .for_each(|(_, cancel, _)| cancel.cancel());
    }
}

impl Request {
    fn of<'a>(
        plot: &Plot,
        plotted: Plotted<'a>,
        message: Option<&Arc<Inspected>>,
    ) -> (Self, Vec<&'a Line>) {
        let (time, (timeline, edge)) = (&plotted.layout.time, plotted.timeline_of(plot));
        let span = if plot.view.has_time_axis() {
            time.span(&timeline, edge)
        } else {
            time.measured(&timeline, edge)
        };
        let is_moving = plotted
            .open_traces(plot)
            .filter_map(|it| plotted.sources.get(it.lead_source()))
            .any(|it| it.playback().is_none_or(|it| it.is_playing));
        let mut request = Self {
            view: plot.view,
            window: plot.spectrum.window,
            parts: Vec::new(),
            spans: Vec::new(),
            is_following: is_moving && time.frozen_at(&timeline).is_none(),
            message_at: message.map(|it| it.message.received_at()),
        };
        let mut lines = Vec::new();
        let shown = plot
            .traces
            .iter()
            .enumerate()
            .filter(|(_, it)| !it.style.is_hidden && !plot.view.is_of_one_message());
        for (index, trace, signal) in
            shown.filter_map(|(index, it)| Some((index, it, it.signal()?)))
        {
            let shift = plotted.shift(trace.lead_source(), &timeline);
            let is_stepped = plotted.is_stepped(trace);
            for (sender, line) in plotted.lines(trace) {
                if plotted.is_shown_apart(plot, trace, sender) {
                    continue;
                }
                let own = span.start() - shift..=span.end() - shift;
                request.parts.push(Part {
                    trace: index,
                    sender: sender.clone(),
                    signal: signal.clone(),
                    is_stepped,
                });
                request.spans.push((own.clone(), line.count(&own)));
                lines.push(line);
            }
        }
        (request, lines)
    }

    fn is_of_same(&self, other: &Self) -> bool {
        (self.view, self.window, &self.parts) == (other.view, other.window, &other.parts)
    }

    /// Whether `later` is only this with more samples, or moved on by time.
    fn leads_to(&self, later: &Self) -> bool {
        let has_same_spans = self.spans.iter().zip(&later.spans).all(|(a, b)| a.0 == b.0);
        self.is_of_same(later) && (has_same_spans || (self.is_following && later.is_following))
    }

    /// A span that moves over no samples stays the same.
    fn differs_from(&self, later: &Self) -> bool {
        let has_samples = self
            .spans
            .iter()
            .chain(&later.spans)
            .any(|(_, count)| *count > 0);
        self.message_at != later.message_at
            || (self.spans != later.spans && (has_samples || !self.leads_to(later)))
    }

    fn work_out(
        &self,
        lines: &[Line],
        message: Option<Arc<Inspected>>,
        cancel: &Cancel,
    ) -> Figures {
        let mut inputs = lines
            .iter()
            .zip(&self.parts)
            .zip(&self.spans)
            .map(|((line, part), (span, _))| (line, &part.signal, span));
        match (self.view, message) {
            (_, Some(message)) => Figures::Picture(message.clone(), picture::decode(&message)),
            (View::Spectrum, _) => {
                let spectra = inputs.map(|(line, signal, span)| {
                    Spectrum::of(line, span, signal, self.window, cancel)
                });
                Figures::Spectra(
                    spectra
                        .map(|it| it.map(|it| (it.clone(), it.bins().collect())))
                        .collect(),
                )
            }
            (View::Spectrogram, _) => {
                Figures::Spectrogram(inputs.next().and_then(|(line, signal, span)| {
                    Spectrogram::of(line, span, signal, self.window, SPECTROGRAM_COLUMNS, cancel)
                }))
            }
            (View::Histogram, _) => {
                let figures = inputs.clone().filter_map(|(line, signal, span)| {
                    Some(
                        line.statistics(span.clone())?
                            .calibrated(&signal.calibration),
                    )
                });
                let (low, high, most) = figures
                    .map(|it| (it.min, it.max, it.count))
                    .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1), a.2.max(b.2)))
                    .unwrap_or_default();
                let margin: f64 = if low < high {
                    0.0
                } else {
                    (low.abs() * 0.01).max(0.5)
                };
                let (range, bins) = (
                    low - margin..=high + margin,
                    (2 * most.isqrt() as usize).clamp(5, MAX_BINS),
                );
                Figures::Histograms(
                    range.clone(),
                    inputs
                        .map(|(line, signal, span)| {
                            distribution::histogram(line, signal, span, range.clone(), bins, cancel)
                        })
                        .collect(),
                )
            }
            _ => {
                let mut axes = lines
                    .iter()
                    .zip(&self.parts)
                    .map(|(line, part)| Coordinate {
                        line,
                        signal: &part.signal,
                        continuity: Continuity {
                            pace: line.pace(),
                            is_stepped: part.is_stepped,
                        },
                    });
                let x = axes.next();
                let paths = axes
                    .zip(self.spans.iter().skip(1))
                    .filter_map(|(y, (span, _))| Some(distribution::path([x?, y], span, cancel)));
                Figures::Paths([Path::default()].into_iter().chain(paths).collect())
            }
        }
    }
}
