//! Finding a moment in all that a source has: an extreme, or where a condition begins to hold.

use mads_core::series::{ALL_TIME, Line};
use mads_core::signal::{Signal, Signals};
use mads_core::store::Claim;

use super::{PlotId, PlotsIntent, PlotsOutcome, Plotted, Timeline};
use crate::gui::effects::Effects;
use crate::gui::features::sources::Sources;
use crate::gui::kit::theme::Tone;

/// The view closes in until it has about this many samples.
const SAMPLES_IN_VIEW: f64 = 2000.0;

#[derive(Clone, Debug, PartialEq)]
pub enum Goal {
    /// Of the trace with that index.
    Maximum(usize),
    Minimum(usize),
    /// The next time after cursor A at which this formula begins to hold.
    Condition(String),
}

pub struct Search {
    pub goal: Goal,
    plot: PlotId,
    signal: Signal,
    /// On the signal's own clock.
    after: Option<f64>,
    stage: Stage,
    /// It keeps a condition's series for the next search.
    _claim: Claim,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// For the series to be complete, so that the answer does not depend on when it is asked.
    Waiting,
    Running,
    Done,
}

impl Search {
    pub fn begin(
        plotted: Plotted<'_>,
        id: PlotId,
        goal: Goal,
        signals: &Signals,
        effects: &mut Effects,
    ) -> Option<Self> {
        let plot = plotted.layout.plot(id)?;
        let signal = match &goal {
            Goal::Maximum(index) | Goal::Minimum(index) => plot.traces.get(*index)?.signal()?,
            Goal::Condition(text) => {
                let compiled = signals.compile(text, &plot.traces.first()?.source);
                compiled
                    .inspect_err(|error| {
                        effects.notify(Tone::Error, format!("Cannot search: {error}."))
                    })
                    .ok()?
            }
        };
        let (timeline, _) = plotted.timeline_of(plot);
        let after = plotted
            .layout
            .time
            .cursors_on(&timeline)
            .map(|[a, _]| a - plotted.shift(signal.key.lead().0, &timeline));
        Some(Self {
            goal,
            plot: id,
            after,
            stage: Stage::Waiting,
            _claim: effects.store.claim(signal.key.clone()),
            signal,
        })
    }

    pub fn condition(&self) -> Option<(PlotId, &Goal)> {
        matches!(self.goal, Goal::Condition(_)).then_some((self.plot, &self.goal))
    }

    pub fn is_busy(&self) -> bool {
        self.stage != Stage::Done
    }

    pub fn refresh(&mut self, sources: &Sources, effects: &mut Effects) {
        let Some((series, is_complete)) = sources
            .history
            .series(&self.signal.key)
            .filter(|_| self.stage == Stage::Waiting)
        else {
            return;
        };
        if is_complete {
            let lines = Vec::from_iter(series.curves().map(|(_, curve)| curve.line().complete()));
            let (goal, signal, after) = (self.goal.clone(), self.signal.clone(), self.after);
            self.stage = Stage::Running;
            effects.spawn(move |outbox, _| {
                let time = find(&goal, &lines, &signal, after);
                outbox.send(PlotsOutcome::Found(goal, time));
            });
        } else if let Some(failure) = sources.history.index_failure(&self.signal.key) {
            self.stage = Stage::Done;
            effects.notify(Tone::Error, format!("Nothing was searched. {failure}"));
        }
    }

    pub fn show(&mut self, found: Option<f64>, plotted: Plotted<'_>, effects: &mut Effects) {
        self.stage = Stage::Done;
        let Some((found, plot)) = found.zip(plotted.layout.plot(self.plot)) else {
            let text = match (&self.goal, self.after) {
                (Goal::Condition(text), Some(_)) => {
                    format!("After cursor A, {text} does not begin to hold again.")
                }
                (Goal::Condition(text), None) => format!("{text} never holds."),
                _ => "That line has no numbers.".to_owned(),
            };
            return effects.notify(Tone::Info, text);
        };
        let (timeline, mut time): (Timeline, _) =
            (plotted.timeline_of(plot).0, plotted.layout.time.clone());
        let curves = plotted
            .sources
            .history
            .series(&self.signal.key)
            .into_iter()
            .flat_map(|(it, _)| it.curves());
        let steps = curves.filter_map(|(_, it)| {
            it.line()
                .span()
                .map(|span| (span.end() - span.start()) / it.line().count(&span) as f64)
        });
        let close = SAMPLES_IN_VIEW * steps.fold(0.0, f64::max);
        if close > 0.0 && close < time.seconds(&timeline) {
            time.set_seconds(&timeline, close);
        }
        time.mark(
            &timeline,
            found + plotted.shift(self.signal.key.lead().0, &timeline),
        );
        effects.request(PlotsIntent::GoTo(time));
    }
}

fn find(goal: &Goal, lines: &[Line], signal: &Signal, after: Option<f64>) -> Option<f64> {
    let extremes = || {
        lines
            .iter()
            .filter_map(|line| line.extremes(ALL_TIME))
            .flatten()
    };
    let onset = |line: &Line| {
        let from = after.map_or(Some(f64::NEG_INFINITY), |after| {
            Some(line.first_that_is(false, &(after..=f64::INFINITY))?.time)
        })?;
        Some(line.first_that_is(true, &(from..=f64::INFINITY))?.time)
    };
    match goal {
        Goal::Maximum(_) => extremes()
            .max_by(|a, b| signal.apply(a.value).total_cmp(&signal.apply(b.value)))
            .map(|it| it.time),
        Goal::Minimum(_) => extremes()
            .min_by(|a, b| signal.apply(a.value).total_cmp(&signal.apply(b.value)))
            .map(|it| it.time),
        Goal::Condition(_) => lines.iter().filter_map(onset).reduce(f64::min),
    }
}
