//! What one plot needs from the store for one frame.

use std::ops::RangeInclusive;
use std::sync::Arc;

use eframe::egui::{Color32, Ui};
use mads_core::series::{Curve, Filter, Line, MAX_SENDERS, Point, Statistics};
use mads_core::store::{Answer, Detail, SenderLine};
use mads_core::text::{counted, excerpt};

use super::line;
use crate::gui::features::plots::layout::{Plot, Style};
use crate::gui::features::plots::timeline::is_off_arrival;
use crate::gui::features::plots::{Plotted, Timeline, Trace, View};
use crate::gui::kit::format;
use crate::gui::kit::theme::palette;

/// The most points of a line that an XY path, a spectrum or a histogram is made from.
pub const MAX_SAMPLES: usize = 1 << 15;

pub struct Scene {
    pub timeline: Timeline,
    /// What time it is on the timeline.
    pub edge: f64,
    pub span: RangeInclusive<f64>,
    /// Whether the times are a simulation's, which are shown in UTC.
    pub is_simulated: bool,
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
    /// A shorter name for the legend.
    pub label: Option<String>,
    /// Until when its last value holds.
    pub end: f64,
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
        let (timeline, edge) = plotted.timeline_of(plot);
        let time = &plotted.layout.time;
        let mut scene = Self {
            span: time.span(&timeline, edge),
            is_simulated: matches!(timeline, Timeline::Stamps(_))
                && plot.traces.iter().any(Trace::is_simulated),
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
                    label: sender.and_then(|it| plotted.result_label(trace, it.sender)),
                    end: scene.edge,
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
                    let hold = plotted.hold(trace, curve);
                    if let Some((latest, hold)) = line.latest().zip(hold) {
                        strand.end = latest.time + hold;
                    }
                    let (end, epoch) = (
                        hold.map(|_| strand.end),
                        hold.filter(|_| trace.is_by_epoch()),
                    );
                    let is_simulated_at = |time: f64| {
                        let is_in_epoch =
                            |epoch: f64| line.at(time).is_some_and(|it| time <= it.time + epoch);
                        end.is_none_or(|end| time <= end) && epoch.is_none_or(is_in_epoch)
                    };
                    let read = |time: f64| match is_simulated_at(time) {
                        true => scene.read(curve, line, &trace.style, time),
                        false => Reading::Nothing,
                    };
                    strand.reading = match hover {
                        Some(time) => read(time),
                        None if hold.is_some() && time.is_frozen() => read(*scene.span.end()),
                        None => scene.read_end(curve, line, &trace.style),
                    };
                    strand.at_cursors = time
                        .cursors_on(&scene.timeline)
                        .map(|cursors| cursors.map(read));
                    scene.fill(&mut strand, sender, &trace.style, plot.view, columns, epoch);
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
        epoch_seconds: Option<f64>,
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
                if let Some(epoch) = epoch_seconds {
                    outline = line::with_gaps(&outline, epoch, self.seconds() / columns as f64);
                }
                if style.is_stepped {
                    outline = line::stepped(&outline, strand.end);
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
