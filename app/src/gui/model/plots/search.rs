//! Finding a moment in all that a source has: an extreme, or where a condition begins to hold.

use mads_core::series::{ALL_TIME, Field, Line, Point, Series};
use mads_core::signal::{Signal, Signals};
use mads_core::store::{Claim, SeriesKey, SourceId};

use super::PlotsOutcome;
use super::plotted::Plotted;
use super::recall::recall_all;
use crate::gui::kit::theme::Tone;
use crate::gui::model::effects::Effects;
use crate::gui::model::intent::{Goal, MessageIntent, PlotsIntent, Sent, Sought};
use crate::gui::model::layout::PlotId;
use crate::gui::model::sources::Sources;

/// The view closes in until it has about this many samples.
const SAMPLES_IN_VIEW: f64 = 2000.0;
const MAX_ONSETS: usize = 10_000;

pub struct Search {
    pub goal: Goal,
    plot: PlotId,
    signal: Signal,
    /// On the signal's own clock.
    after: Option<f64>,
    stage: Stage,
    onsets: Onsets,
    /// The onset that the user has picked from the list.
    chosen: Option<(String, Point)>,
    /// The fields that the signal is made from, the leading one first.
    inputs: Vec<SeriesKey>,
    /// They keep a condition's series for the next search.
    _claims: Vec<Claim>,
    recalls: Vec<Claim>,
}

/// Each time that a condition begins to hold.
#[derive(Default)]
pub struct Onsets {
    /// Each with its sender, in order of time.
    pub listed: Vec<(String, Point)>,
    pub has_more: bool,
    /// The one that the search has gone to.
    pub shown: Option<usize>,
}

pub struct Found {
    time: f64,
    sample: Option<Box<Sought>>,
}

/// Where a search has put cursor A. Its message stays on show while that is in view.
pub struct Mark {
    plot: PlotId,
    time: f64,
    has_been_in_view: bool,
}

impl Mark {
    /// Whether the user has moved on.
    pub fn is_left(&mut self, plotted: Plotted<'_>) -> bool {
        let Some(plot) = plotted.layout.plot(self.plot) else {
            return true;
        };
        let (timeline, edge) = plotted.timeline_of(plot);
        let time = &plotted.layout.time;
        let is_in_view = time
            .cursors_on(&timeline)
            .is_some_and(|[a, _]| a == self.time)
            && time.span(&timeline, edge).contains(&self.time);
        self.has_been_in_view |= is_in_view;
        self.has_been_in_view && !is_in_view
    }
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
            Goal::Maximum(index, _) | Goal::Minimum(index, _) => {
                plot.traces.get(*index)?.signal()?
            }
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
            .map(|[a, _]| a - plotted.shift(signal.key.first_field().0, &timeline));
        let mut fields = signal.key.fields();
        fields.sort_by_key(|it| *it != signal.key.first_field());
        let key_of =
            |(source, field): (&SourceId, &Field)| SeriesKey::field(source.clone(), field.clone());
        let inputs = Vec::from_iter(fields.into_iter().map(key_of));
        let claimed = inputs.iter().chain([&signal.key]);
        Some(Self {
            goal,
            plot: id,
            after,
            stage: Stage::Waiting,
            onsets: Onsets::default(),
            chosen: None,
            _claims: claimed
                .clone()
                .map(|it| effects.store.claim(it.clone()))
                .collect(),
            recalls: claimed.map(|it| recall_all(&effects.store, it)).collect(),
            inputs,
            signal,
        })
    }

    pub fn condition(&self) -> Option<(PlotId, &Goal)> {
        matches!(self.goal, Goal::Condition(_)).then_some((self.plot, &self.goal))
    }

    pub fn onsets(&self) -> Option<&Onsets> {
        (!self.onsets.listed.is_empty()).then_some(&self.onsets)
    }

    /// Goes to one of them.
    pub fn choose(&mut self, place: usize) {
        self.chosen = self.onsets.listed.get(place).cloned();
        self.stage = Stage::Waiting;
    }

    pub fn is_busy(&self) -> bool {
        self.stage != Stage::Done
    }

    pub fn refresh(&mut self, sources: &Sources, effects: &mut Effects) {
        let history = &sources.history;
        if self.stage != Stage::Waiting || !self.recalls.iter().all(|it| history.has_recalled(it)) {
            return;
        }
        let complete = |key: &SeriesKey| match sources.history.series(key) {
            Some((series, true)) => Some((key.clone(), series.clone())),
            _ => None,
        };
        let inputs: Option<Vec<(SeriesKey, Series)>> = self.inputs.iter().map(complete).collect();
        let mut keys = self.inputs.iter().chain([&self.signal.key]);
        let failure = keys.find_map(|it| history.index_failure(it).or(history.recall_failure(it)));
        if let Some(failure) = failure {
            self.stage = Stage::Done;
            effects.notify(Tone::Error, format!("Nothing was searched. {failure}"));
        } else if let Some(((_, series), inputs)) = complete(&self.signal.key).zip(inputs) {
            let goal = self.goal.clone();
            let signal = self.signal.clone();
            let after = self.after;
            let chosen = self.chosen.take();
            self.stage = Stage::Running;
            effects.spawn(move |outbox, _| {
                let target = match &chosen {
                    Some((sender, point)) => Some((sender.as_str(), *point)),
                    None => find(&goal, &series, &signal, after),
                };
                let onsets = match goal {
                    Goal::Condition(_) => Onsets::of(&series, target),
                    _ => Onsets::default(),
                };
                let found = target.map(|(sender, point)| {
                    let mut sample = sample_at(&inputs, sender, point.time).map(Box::new);
                    if let Some(sample) = &mut sample
                        && signal.key.as_field().is_some()
                    {
                        sample.value = Sent::Number(point.value);
                    }
                    Found {
                        time: point.time,
                        sample,
                    }
                });
                outbox.send(PlotsOutcome::Found(goal, found, onsets));
            });
        }
    }

    pub fn show(
        &mut self,
        found: Option<Found>,
        onsets: Onsets,
        plotted: Plotted<'_>,
        effects: &mut Effects,
    ) -> Option<Mark> {
        self.stage = Stage::Done;
        self.onsets = onsets;
        let Some((found, plot)) = found.zip(plotted.layout.plot(self.plot)) else {
            let text = match (&self.goal, self.after) {
                (Goal::Condition(text), Some(_)) => {
                    format!("After cursor A, {text} does not begin to hold again.")
                }
                (Goal::Condition(text), None) => format!("{text} never holds."),
                _ => "That line has no numbers.".to_owned(),
            };
            effects.notify(Tone::Info, text);
            return None;
        };
        let (timeline, _) = plotted.timeline_of(plot);
        let mut time = plotted.layout.time.clone();
        let lines = plotted
            .sources
            .history
            .series(&self.signal.key)
            .into_iter()
            .flat_map(|(it, _)| it.lines());
        let steps = lines.filter_map(|(_, it)| {
            it.span()
                .map(|span| (span.end() - span.start()) / it.count(&span) as f64)
        });
        let close = SAMPLES_IN_VIEW * steps.fold(0.0, f64::max);
        if close > 0.0 && close < time.seconds(&timeline) {
            time.set_seconds(&timeline, close);
        }
        let marked = found.time + plotted.shift(self.signal.key.first_field().0, &timeline);
        time.mark(&timeline, marked);
        effects.request(PlotsIntent::GoTo(time));
        if let Some(mut sample) = found.sample {
            if sample.field.timing.replaces {
                aim_at_epoch(&mut sample, plotted.sources);
            }
            effects.request(MessageIntent::ShowFound(sample));
        }
        Some(Mark {
            plot: self.plot,
            time: marked,
            has_been_in_view: false,
        })
    }
}

impl Onsets {
    fn of(series: &Series, shown: Option<(&str, Point)>) -> Self {
        let mut listed = Vec::new();
        for (sender, line) in series.lines() {
            let line = line.complete();
            let next = |last: &Point| onset(&line, Some(last.time));
            let points = std::iter::successors(onset(&line, None), next);
            listed.extend(
                points
                    .take(MAX_ONSETS + 1)
                    .map(|it| (sender.to_string(), it)),
            );
        }
        listed.sort_by(|a, b| a.1.time.total_cmp(&b.1.time));
        let has_more = listed.len() > MAX_ONSETS;
        listed.truncate(MAX_ONSETS);
        let is_shown = |(sender, point): &(String, Point)| {
            shown.is_some_and(|it| it.0 == sender && it.1.time == point.time)
        };
        Self {
            shown: listed.iter().position(is_shown),
            listed,
            has_more,
        }
    }
}

/// The sender and its point.
fn find<'a>(
    goal: &Goal,
    series: &'a Series,
    signal: &Signal,
    after: Option<f64>,
) -> Option<(&'a str, Point)> {
    let lines = series
        .lines()
        .map(|(sender, line)| (&**sender, line.complete()));
    let (sign, only) = match goal {
        Goal::Maximum(_, only) => (1.0, only),
        Goal::Minimum(_, only) => (-1.0, only),
        Goal::Condition(_) => {
            let onsets = lines.filter_map(|(sender, line)| Some((sender, onset(&line, after)?)));
            return onsets.min_by(|a, b| a.1.time.total_cmp(&b.1.time));
        }
    };
    let height = |value: f64| sign * signal.apply(value);
    lines
        .filter(|(sender, _)| only.as_deref().is_none_or(|it| it == *sender))
        .filter_map(|(sender, line)| Some(line.extremes(ALL_TIME)?.map(|it| (sender, it))))
        .flatten()
        .max_by(|a, b| height(a.1.value).total_cmp(&height(b.1.value)))
}

fn onset(line: &Line, after: Option<f64>) -> Option<Point> {
    let from = match after {
        Some(after) => line.first_that_is(false, &(after..=f64::INFINITY))?.time,
        None => f64::NEG_INFINITY,
    };
    let first = line.first_that_is(true, &(from..=f64::INFINITY))?;
    if Some(first.time) == after {
        // The samples of one time are one moment.
        return line.first_that_is(true, &(first.time.next_up()..=f64::INFINITY));
    }
    Some(first)
}

/// Of the input whose sample gave the point at that time, which is the one that had the latest.
fn sample_at(inputs: &[(SeriesKey, Series)], sender: &str, time: f64) -> Option<Sought> {
    let sample_of = |(key, series): &(SeriesKey, Series)| {
        let (source, field) = key.as_field()?;
        let only = || series.lines().next().map(|(_, line)| line);
        let line: Line = series.line(sender).or_else(only)?.complete();
        let point = line.at(time)?;
        // A batch or a coarse stamp can have several samples at one time.
        let is_alone = line.count(&(point.time..=point.time)) == 1;
        let value = match line.states().at(point.time) {
            Some(text) => Sent::Text(text.clone()),
            None if is_alone && !point.value.is_nan() => Sent::Number(point.value),
            None => Sent::Unknown,
        };
        Some(Sought {
            source: source.clone(),
            field: field.clone(),
            time: point.time,
            value,
            arrival: point.time - line.pace().lead,
            reach: line.pace().silence(),
        })
    };
    let samples = inputs.iter().filter_map(sample_of);
    samples.min_by(|a, b| b.time.total_cmp(&a.time))
}

/// Simulated time says nothing of when a message arrived, but the run knows when each epoch began.
fn aim_at_epoch(sample: &mut Sought, sources: &Sources) {
    let run = sources
        .get(&sample.source)
        .and_then(|it| sources.run_of(it));
    let mut epochs = run.into_iter().flat_map(|it| it.run.epochs().rev());
    let epoch = epochs.find(|it| it.simulated.is_some_and(|[start, _]| start <= sample.time));
    sample.arrival = epoch.map_or(sources.present(&sample.source).1, |it| it.heard_at);
    sample.reach = f64::from(u32::MAX);
}
