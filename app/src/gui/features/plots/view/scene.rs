//! What one plot needs from the store for one frame.

use std::ops::RangeInclusive;
use std::sync::Arc;

use eframe::egui::{Color32, Ui};
use mads_core::series::{Curve, Filter, Line, MAX_SENDERS, Point, Statistics};
use mads_core::store::{Answer, Detail, SenderLine, Snapshot};
use mads_core::text::{counted, excerpt};

use super::line;
use crate::gui::features::plots::layout::{Plot, Style};
use crate::gui::features::plots::{Plotted, Timeline, Trace, View};
use crate::gui::kit::format;
use crate::gui::kit::theme::palette;

/// The most points of a line that an XY path, a spectrum or a histogram is made from.
pub const MAX_SAMPLES: usize = 1 << 15;
/// Stamps further than this from their arrival, in seconds, would be off the screen.
const NEAR_ARRIVAL: f64 = 5.0;

pub struct Scene {
    pub timeline: Timeline,
    /// What time it is on the timeline.
    pub edge: f64,
    pub span: RangeInclusive<f64>,
    /// Whether something in view moves as time passes.
    pub is_scrolling: bool,
    pub strands: Vec<Strand>,
    /// Where messages were skipped.
    pub gaps: Vec<RangeInclusive<f64>>,
}

/// One sender's part of a trace. A trace that has no sender yet has one too.
#[derive(Default)]
pub struct Strand {
    /// The trace's index in its plot.
    pub trace: usize,
    pub name: String,
    pub colour: Color32,
    /// For a time plot, the line to draw; for the other views, the latest points in the span.
    pub outline: Vec<[f64; 2]>,
    pub samples: Vec<Point>,
    pub states: Vec<(f64, Option<Arc<str>>)>,
    /// At the pointer, or else at the end of the span.
    pub reading: Reading,
    pub at_cursors: Option<[Reading; 2]>,
    pub statistics: Option<Statistics>,
    /// Where its history begins, if that is cut by the budget or is part of a larger recording.
    pub cut_at: Option<f64>,
    pub warning: Option<String>,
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

impl Scene {
    pub fn of(
        ui: &Ui,
        plotted: Plotted<'_>,
        plot: &Plot,
        mut colours: Vec<usize>,
        width: f32,
        hover: Option<&(Timeline, f64)>,
    ) -> Self {
        let history = &plotted.sources.history;
        let (timeline, edge) = timeline_of(plot, plotted);
        let time = &plotted.layout.time;
        let mut scene = Self {
            span: time.span(&timeline, edge),
            timeline,
            edge,
            is_scrolling: false,
            strands: Vec::new(),
            gaps: Vec::new(),
        };
        let hover = hover
            .filter(|(on, _)| *on == scene.timeline)
            .map(|&(_, time)| time);
        let columns: usize = (width * ui.pixels_per_point().min(1.5)) as usize;
        for (index, trace) in plot.traces.iter().enumerate() {
            let is_drawn = plot.view == View::Time && !trace.style.is_hidden;
            let detail = Detail {
                columns: if is_drawn { columns } else { 0 },
                holds_values: trace.style.is_stepped,
            };
            let answer = history.query(&trace.key(), scene.span.clone(), detail);
            if index == 0 && scene.timeline == Timeline::Live {
                scene.gaps.clone_from(&answer.gaps);
            }
            let playback = plotted
                .sources
                .get(&trace.source)
                .and_then(|source| source.playback());
            let playback = playback.filter(|_| matches!(scene.timeline, Timeline::Recording(_)));
            let loaded_from = playback.and_then(|it| {
                Some(*it.loaded.as_ref()?.start()).filter(|from| from > it.span.start())
            });
            let senders = answer.lines.iter().map(Some);
            for sender in senders.chain(answer.lines.is_empty().then_some(None)) {
                let colour = match scene.strands.last() {
                    Some(last) if last.trace == index => {
                        super::colours::take_unlike(&mut colours, |_| true)
                    }
                    _ => colours[index],
                };
                let mut strand = Strand {
                    trace: index,
                    name: plotted.series_name(
                        trace,
                        sender
                            .filter(|_| answer.lines.len() > 1)
                            .map(|it| it.sender),
                    ),
                    colour: palette(ui.visuals()).series_colour(colour),
                    warning: warning(
                        trace,
                        &answer,
                        sender.map(|it| it.curve),
                        plotted,
                        &scene.timeline,
                    ),
                    ..Strand::default()
                };
                if let Some(sender @ SenderLine { curve, line, .. }) = sender {
                    let read = |time: f64| scene.read(curve, line, &trace.style, time);
                    strand.reading =
                        hover.map_or_else(|| scene.read_end(curve, line, &trace.style), read);
                    strand.at_cursors = time
                        .cursors_on(&scene.timeline)
                        .map(|cursors| cursors.map(read));
                    scene.fill(&mut strand, sender, &trace.style, plot.view, columns);
                }
                strand.cut_at = strand.cut_at.or(loaded_from);
                scene.strands.push(strand);
            }
        }
        let has_ink = |strand: &Strand| !strand.outline.is_empty() || !strand.states.is_empty();
        scene.is_scrolling = scene.timeline == Timeline::Live
            && !time.is_frozen()
            && scene.strands.iter().any(has_ink);
        scene
    }

    pub fn seconds(&self) -> f64 {
        self.span.end() - self.span.start()
    }

    fn fill(
        &self,
        strand: &mut Strand,
        sender: &SenderLine<'_>,
        style: &Style,
        view: View,
        columns: usize,
    ) {
        let SenderLine { curve, line, .. } = sender;
        let span = || self.span.clone();
        strand.statistics = sender
            .statistics
            .map(|figures| figures.scaled(style.scale, style.offset));
        strand.cut_at = line.cut_at();
        match view {
            _ if style.is_hidden => {}
            View::Time => {
                let scaled = |&[time, value]: &[f64; 2]| [time, style.apply(value)];
                let mut outline: Vec<[f64; 2]> = sender.outline.iter().map(scaled).collect();
                if style.is_stepped {
                    outline = line::stepped(&outline, self.edge);
                }
                strand.outline = line::clipped(outline, &self.span);
                if style.filter == Filter::None {
                    let grain = self.seconds() / columns as f64;
                    strand.states = curve.states(span(), 2.0 * grain);
                    strand.states.drain(
                        ..strand
                            .states
                            .iter()
                            .take_while(|(_, text)| text.is_none())
                            .count(),
                    );
                }
            }
            View::Xy | View::Spectrum | View::Histogram => {
                strand.samples = line.last_points(span(), MAX_SAMPLES);
                for point in &mut strand.samples {
                    point.value = style.apply(point.value);
                }
            }
            View::Readout | View::Curve | View::HeatMap => {}
        }
    }

    /// The value at that time. A line is read at its nearest point, unless the time is in a gap.
    fn read(&self, curve: &Curve, line: &Line, style: &Style, time: f64) -> Reading {
        let reach = curve.silence().max(self.seconds() / 100.0);
        let point = if style.is_stepped {
            line.at(time)
        } else {
            line.nearest(time)
                .filter(|point| (point.time - time).abs() <= reach)
        };
        reading(curve, style, point, time)
    }

    fn read_end(&self, curve: &Curve, line: &Line, style: &Style) -> Reading {
        if self.timeline == Timeline::Live && *self.span.end() == self.edge {
            reading(
                curve,
                style,
                line.latest(),
                line.latest().map_or(self.edge, |point| point.time),
            )
        } else {
            reading(curve, style, line.at(*self.span.end()), *self.span.end())
        }
    }
}

fn reading(curve: &Curve, style: &Style, point: Option<Point>, time: f64) -> Reading {
    match point.filter(|point| !point.value.is_nan()) {
        Some(point) => Reading::Number {
            time: point.time,
            value: style.apply(point.value),
        },
        None => curve
            .state_at(time)
            .cloned()
            .map_or(Reading::Nothing, Reading::State),
    }
}

fn is_off_arrival(trace: &Trace, curve: &Curve) -> bool {
    trace.field.timing.stamp.is_some()
        && !trace.field.timing.aligned
        && curve.lead().abs() > NEAR_ARRIVAL
}

/// A plot uses the clock of its first trace's source. If all its stamps are far from that clock, it
/// follows the stamps instead.
fn timeline_of(plot: &Plot, plotted: Plotted<'_>) -> (Timeline, f64) {
    let (history, now) = (&plotted.sources.history, plotted.sources.now);
    let Some(first) = plot.traces.first() else {
        return (Timeline::Live, now);
    };
    let Some(newest) = stamp_ends(&plot.traces, history)
        .reduce(|a, b| Some(a?.max(b?)))
        .flatten()
    else {
        return plotted.sources.present(&first.source);
    };
    // The source's other plots share the axis, unless their clock is so far ahead that nothing
    // would be left in view.
    let timeline = Timeline::Stamps(first.source.clone());
    let others = stamp_ends(
        plotted
            .layout
            .traces()
            .filter(|trace| trace.source == first.source),
        history,
    )
    .flatten();
    let near = others.filter(|end| end - newest < plotted.layout.time.seconds(&timeline));
    (timeline.clone(), near.fold(newest, f64::max))
}

/// Where each curve ends, if it is on a clock of its own.
fn stamp_ends<'a>(
    traces: impl IntoIterator<Item = &'a Trace>,
    history: &'a Snapshot,
) -> impl Iterator<Item = Option<f64>> {
    traces.into_iter().flat_map(|trace| {
        let lines = history
            .query(&trace.key(), 0.0..=0.0, Detail::default())
            .lines;
        lines.into_iter().map(move |SenderLine { curve, .. }| {
            // The last value of a simulation holds for its epoch.
            let held: f64 = if trace.field.timing.replaces {
                curve.period()
            } else {
                0.0
            };
            Some(curve.line(Filter::None)?.latest()?.time + held)
                .filter(|_| is_off_arrival(trace, curve))
        })
    })
}

/// Why a strand may not look as expected.
fn warning(
    trace: &Trace,
    answer: &Answer<'_>,
    curve: Option<&Curve>,
    plotted: Plotted<'_>,
    timeline: &Timeline,
) -> Option<String> {
    if plotted.sources.get(&trace.source).is_none() {
        return Some(format!("Its source, {}, is not open.", trace.source));
    }
    let curve = curve?;
    let is_on_stamps = matches!(timeline, Timeline::Stamps(_));
    if !is_on_stamps && plotted.sources.present(&trace.source).0 != *timeline {
        Some(
            "Its source runs on another clock than this plot. Drag it to a plot of its own."
                .to_owned(),
        )
    } else if !is_on_stamps && is_off_arrival(trace, curve) {
        Some(format!(
            "Its times are {} from their arrival. Align them, or drag it to a plot of its own.",
            format::interval(curve.lead().abs())
        ))
    } else if answer.crowded_out > 0 {
        Some(format!("Only the first {MAX_SENDERS} senders are drawn."))
    } else if answer.unstamped > 0 {
        let count = counted(answer.unstamped as usize, "message");
        Some(format!("{count} had no time there, so they are not drawn."))
    } else if curve.dropped_states() > 0 {
        Some(format!(
            "{} no longer held.",
            counted(curve.dropped_states() as usize, "older state")
        ))
    } else {
        None
    }
}
