//! A field's history: a curve for each sender, which takes its samples as they come.

use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::clock::Clock;
use super::intake::{Arrival, Intake, MAX_LABEL_CHARS};
use super::{Filter, Line, Point, TimeUnit, Timing};

/// The most senders that one field is split into.
pub const MAX_SENDERS: usize = 128;
const MAX_STATES: usize = 100_000;
/// A late point is put in its place only if that moves no more points than this.
const MAX_MOVED_POINTS: usize = 1 << 16;

/// The curves of one field.
#[derive(Clone, Debug, Default)]
pub(crate) struct Series {
    curves: BTreeMap<String, Curve>,
    filters: Vec<Filter>,
    unit: Option<TimeUnit>,
    unstamped: u64,
    crowded_out: u64,
}

/// What one sender gave a field.
#[derive(Clone, Debug, Default)]
pub struct Curve {
    clock: Clock,
    line: Line,
    filtered: Vec<(Filter, Line)>,
    /// Each change of text, in order of time. `None` is anything that is not text.
    states: Arc<VecDeque<(f64, Option<Arc<str>>)>>,
    dropped_states: u64,
    /// Points that are yet to be sorted into the line.
    pending: Vec<Point>,
    lead: f64,
    replaces: bool,
}

impl Series {
    /// Each sender's name and curve. A field that is not split has one, with an empty name.
    pub(crate) fn curves(&self) -> impl ExactSizeIterator<Item = (&str, &Curve)> {
        self.curves
            .iter()
            .map(|(name, curve)| (name.as_str(), curve))
    }

    /// The unit in which the latest stamp was read, if it was a number.
    pub(crate) fn unit(&self) -> Option<TimeUnit> {
        self.unit
    }

    /// How many messages lacked the field's stamp, and so gave no point.
    pub(crate) fn unstamped(&self) -> u64 {
        self.unstamped
    }

    /// How many messages came from senders past [`MAX_SENDERS`].
    pub(crate) fn crowded_out(&self) -> u64 {
        self.crowded_out
    }

    pub(crate) fn add(&mut self, intake: Intake, timing: &Timing) {
        let Intake {
            arrivals,
            mut points,
            states,
            unit,
            ..
        } = intake;
        let (mut points, mut states) = (points.as_mut_slice(), states.into_iter());
        self.unit = unit.or(self.unit);
        for arrivals in arrivals.chunk_by(|a, b| Arc::ptr_eq(&a.sender, &b.sender)) {
            let name: &str = &arrivals[0].sender;
            if self.curves.len() < MAX_SENDERS && !self.curves.contains_key(name) {
                let filtered = self.filters.iter().map(|&filter| (filter, Line::default()));
                let curve = Curve {
                    filtered: filtered.collect(),
                    replaces: timing.replaces,
                    ..Curve::default()
                };
                self.curves.insert(name.to_owned(), curve);
            }
            let mut curve: Option<&mut Curve> = self.curves.get_mut(name);
            for arrival in arrivals {
                let points = points.split_off_mut(..arrival.points).unwrap_or_default();
                let states: Vec<(usize, Arc<str>)> = states.by_ref().take(arrival.states).collect();
                self.unstamped += u64::from(arrival.points == 0);
                match &mut curve {
                    Some(curve) => curve.add(arrival, points, states, timing),
                    None => self.crowded_out += 1,
                }
            }
        }
        self.curves.values_mut().for_each(Curve::settle);
    }

    /// Keeps a line under each of these filters, and works out those that are new.
    pub(crate) fn set_filters(&mut self, filters: Vec<Filter>) {
        for Curve { line, filtered, .. } in self.curves.values_mut() {
            filtered.retain(|(known, _)| filters.contains(known));
            let new = filters
                .iter()
                .filter(|filter| !self.filters.contains(filter));
            filtered.extend(new.map(|&filter| (filter, filter.of_line(line))));
        }
        self.filters = filters;
    }

    pub(crate) fn filters(&self) -> &[Filter] {
        &self.filters
    }

    pub(crate) fn emptied(&self) -> Self {
        Self {
            filters: self.filters.clone(),
            ..Self::default()
        }
    }

    pub(crate) fn curves_mut(&mut self) -> impl Iterator<Item = &mut Curve> {
        self.curves.values_mut()
    }
}

impl Curve {
    /// Its numbers under a filter, if that is among the filters that are tracked.
    pub fn line(&self, filter: Filter) -> Option<&Line> {
        match filter {
            Filter::None => Some(&self.line),
            _ => self
                .filtered
                .iter()
                .find_map(|(known, line)| (*known == filter).then_some(line)),
        }
    }

    /// For how long its sender can say nothing without that being a gap.
    pub fn silence(&self) -> f64 {
        self.clock.silence()
    }

    /// The usual time between its messages; 0 until there are two.
    pub fn period(&self) -> f64 {
        self.clock.period()
    }

    /// By how much the latest message's time is ahead of its arrival.
    pub fn lead(&self) -> f64 {
        self.lead
    }

    /// How many of its oldest changes of text have gone, for lack of room.
    pub fn dropped_states(&self) -> u64 {
        self.dropped_states
    }

    /// The text that holds at that time.
    pub fn state_at(&self, time: f64) -> Option<&Arc<str>> {
        let next = self.states.partition_point(|&(at, _)| at <= time);
        self.states.get(next.checked_sub(1)?)?.1.as_ref()
    }

    /// The changes of text in a span, after the one that holds at its start. Of those within
    /// `grain` seconds of each other, only the first and the last are given.
    pub fn states(&self, span: RangeInclusive<f64>, grain: f64) -> Vec<(f64, Option<Arc<str>>)> {
        let after = |time: f64| self.states.partition_point(|&(at, _)| at <= time);
        let (mut at, end): (usize, usize) =
            (after(*span.start()).saturating_sub(1), after(*span.end()));
        let mut changes: Vec<(f64, Option<Arc<str>>)> = Vec::new();
        while at < end {
            let next = if grain > 0.0 {
                after(self.states[at].0 + grain).clamp(at + 1, end)
            } else {
                at + 1
            };
            changes.push(self.states[at].clone());
            changes.extend((next - 1 > at).then(|| self.states[next - 1].clone()));
            at = next;
        }
        changes
    }

    fn add(
        &mut self,
        arrival: &Arrival,
        points: &mut [Point],
        states: Vec<(usize, Arc<str>)>,
        timing: &Timing,
    ) {
        // A clock can restart in the middle of a batch, and what came before belongs to the old
        // one.
        let silence = self.clock.silence();
        let parts = points.chunk_by_mut(|a, b| b.time > a.time - silence);
        for part in parts {
            if self.clock.place(part, arrival.at, timing) {
                self.break_before(part[0].time);
            }
            self.pending.extend_from_slice(part);
        }
        self.lead = points
            .last()
            .map_or(self.lead, |last| last.time - arrival.at);
        if !states.is_empty() || !self.states.is_empty() {
            let mut states = states.into_iter().peekable();
            for (index, point) in points.iter().enumerate() {
                let state = states.next_if(|(at, _)| *at == index);
                self.note_state(point.time, state.map(|(_, text)| text));
            }
        }
    }

    fn note_state(&mut self, time: f64, state: Option<Arc<str>>) {
        if self.state_at(time) != state.as_ref() {
            let place = self.states.partition_point(|&(at, _)| at <= time);
            Arc::make_mut(&mut self.states).insert(place, (time, state));
            self.drop_states(self.states.len().saturating_sub(MAX_STATES));
        }
    }

    fn drop_states(&mut self, count: usize) {
        if count > 0 {
            Arc::make_mut(&mut self.states).drain(..count);
            self.dropped_states += count as u64;
        }
    }

    fn break_before(&mut self, time: f64) {
        self.settle();
        match self.line.latest() {
            Some(latest) if latest.time <= time => {
                self.pending.push(Point::new(latest.time, f64::NAN))
            }
            Some(_) => self.begin_run(),
            None => {}
        }
    }

    fn begin_run(&mut self) {
        self.line.begin_run();
        for (_, line) in &mut self.filtered {
            line.begin_run();
        }
    }

    /// Sorts the pending points into the line, and works out the filtered lines from there on.
    fn settle(&mut self) {
        let Some(earliest) = self.pending.iter().map(|point| point.time).reduce(f64::min) else {
            return;
        };
        let later = self.line.runs.back().map(|run| {
            let later = run
                .count_while(|time| time < earliest || (time == earliest && !self.replaces))
                ..run.len();
            (run, later)
        });
        let mut points: Vec<Point> = match later {
            Some((run, later)) if later.len() <= MAX_MOVED_POINTS => run.range(later).collect(),
            _ => {
                self.begin_run();
                Vec::new()
            }
        };
        let moved = points.len();
        let pending = std::mem::take(&mut self.pending);
        if moved == 0 {
            points = pending
        } else {
            points.extend(pending)
        }
        points.sort_by(|a, b| a.time.total_cmp(&b.time));
        if self.replaces {
            // The gap that marks a jump has the same time as the point before it, and must not
            // replace that point.
            points.reverse();
            points.dedup_by(|earlier, later| earlier.time == later.time && !later.value.is_nan());
            points.reverse();
        }
        self.line.replace_last(moved, &points);
        if let Some(run) = self.line.runs.back() {
            for (filter, line) in &mut self.filtered {
                line.replace_last(moved, &filter.of(run, run.len() - points.len()..run.len()));
            }
        }
    }

    pub(crate) fn footprint(&self) -> usize {
        let filtered: usize = self.filtered.iter().map(|(_, line)| line.footprint()).sum();
        self.line.footprint() + filtered + self.states.len() * STATE_BYTES
    }

    /// Drops the oldest of everything, in proportion, until no more than `bytes` are taken.
    pub(crate) fn shrink_to(&mut self, bytes: usize) {
        let kept = bytes as f64 / self.footprint() as f64;
        if kept < 1.0 {
            let filtered = self.filtered.iter_mut().map(|(_, line)| line);
            for line in filtered.chain([&mut self.line]) {
                line.shrink_to((line.footprint() as f64 * kept) as usize);
            }
            self.drop_states((self.states.len() as f64 * (1.0 - kept)) as usize);
        }
    }
}

/// What a change of state is taken to cost, with its text.
const STATE_BYTES: usize = 64 + MAX_LABEL_CHARS;

#[cfg(test)]
mod tests;
