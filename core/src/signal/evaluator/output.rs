//! What a round of the evaluator gives for each series.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::series::{Arrival, Column, Detail, Notes, Series, Span, SpanKind};
use crate::signal::{SeriesKey, SourceId};

/// Every series of an evaluator, and all that those are made from.
#[derive(Clone, Copy)]
pub(crate) struct Outputs<'a> {
    pub(super) outputs: &'a [Output],
    pub(super) places: &'a HashMap<SeriesKey, usize>,
    pub(super) moments: &'a HashMap<SourceId, Arrival>,
    /// This is the last round, in which the watermarks are infinite.
    pub has_ended: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Output {
    /// By sender. A series that is not split has one, with an empty name.
    pub streams: BTreeMap<Arc<str>, Stream>,
    /// That of any sender that has not been heard yet.
    pub watermark: f64,
    pub notes: Notes,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Stream {
    /// This round's points.
    pub column: Column,
    /// In elapsed time. Every point before it is out, unless its sender has come too late.
    pub watermark: f64,
    /// From when to when this round has left out samples that came too late, in elapsed time.
    pub missed: Option<[f64; 2]>,
    /// The rows of this round at which an integral starts again. Each begins a span.
    pub restarts: Vec<usize>,
    /// The last sample in order of the rounds before.
    pub latest: Option<Latest>,
}

#[derive(Clone, Debug)]
pub(crate) struct Latest {
    pub span: Span,
    pub time: f64,
    pub number: f64,
    pub detail: Detail,
}

impl<'a> Outputs<'a> {
    pub(crate) fn get(&self, key: &SeriesKey) -> Option<&'a Output> {
        self.outputs.get(*self.places.get(key)?)
    }

    /// How far the source of a series has come.
    pub(crate) fn moment_of(&self, key: &SeriesKey) -> Option<Arrival> {
        self.moments.get(key.first_field().0).copied()
    }

    /// Adds this round's points to a series. Returns whether it has changed.
    pub(crate) fn add_to(&self, series: &mut Arc<Series>, key: &SeriesKey) -> bool {
        let Some(output) = self.get(key) else {
            return false;
        };
        let mut notes = output.notes.clone();
        if key.as_field().is_none() && !self.has_ended {
            notes.stale_input = self.stale_input(key);
        }
        let mut has_changed = series.notes != notes;
        if has_changed {
            Arc::make_mut(series).notes = notes;
        }
        let replaces = key.first_field().1.timing.replaces;
        for (sender, Stream { column, .. }) in &output.streams {
            // A formula's line begins with its first value.
            let has_begun = || {
                let has_value = |row| column.values.has_value(row);
                series.line(sender).is_some() || (0..column.times.len()).any(has_value)
            };
            if !column.is_empty() && (key.as_field().is_some() || has_begun()) {
                Arc::make_mut(series).add(sender, column, replaces);
                has_changed = true;
            }
        }
        has_changed
    }

    /// The first field of a formula that has gone stale while another goes on.
    fn stale_input(&self, key: &SeriesKey) -> Option<crate::series::Field> {
        let is_stale = |part: &&&SeriesKey| {
            let streams = self
                .get(part)
                .into_iter()
                .flat_map(|it| it.streams.values());
            streams.into_iter().any(Stream::is_stale)
        };
        let mut fields = SeriesKey::parts([key]);
        fields.retain(|part| part.as_field().is_some());
        let first = fields.iter().find(is_stale)?;
        let has_living = fields.iter().any(|it| !is_stale(&it));
        has_living.then(|| first.first_field().1.clone())
    }
}

impl Default for Output {
    fn default() -> Self {
        Self {
            streams: BTreeMap::new(),
            watermark: f64::NEG_INFINITY,
            notes: Notes::default(),
        }
    }
}

impl Output {
    /// The stream of that sender, which begins now if there is none.
    pub(super) fn stream(&mut self, sender: &Arc<str>) -> &mut Stream {
        self.streams.entry(sender.clone()).or_default()
    }

    /// Takes on the senders, the watermarks and the notes of its only input.
    pub(super) fn follow(&mut self, input: &Self) {
        self.notes.clone_from(&input.notes);
        self.watermark = input.watermark;
        self.streams
            .retain(|sender, _| input.streams.contains_key(sender));
        for (sender, source) in &input.streams {
            self.stream(sender).watermark = source.watermark;
        }
    }

    pub(super) fn end_round(&mut self) {
        for stream in self.streams.values_mut() {
            if !stream.column.is_empty() {
                stream.latest = stream.last_sample();
                stream.column.clear();
            }
            stream.missed = None;
            stream.restarts.clear();
        }
    }
}

impl Stream {
    /// The last in order, of this round or of an earlier one.
    pub(crate) fn last_sample(&self) -> Option<Latest> {
        let mut end = self.column.times.len();
        for span in self.column.spans.iter().rev() {
            if span.is_in_order() {
                return Some(Latest {
                    span: *span,
                    time: self.column.times[end - 1],
                    number: self.column.values.numbers[end - 1],
                    detail: self.column.values.detail(end - 1).cloned(),
                });
            }
            end -= span.length;
        }
        self.latest.clone()
    }

    pub(crate) fn is_stale(&self) -> bool {
        self.last_sample()
            .is_some_and(|it| it.expiry() < self.watermark)
    }

    pub(super) fn miss(&mut self, [from, to]: [f64; 2]) {
        let [known_from, known_to] = self.missed.unwrap_or([from, to]);
        self.missed = Some([known_from.min(from), known_to.max(to)]);
    }

    /// For a series that takes only those samples of this one that are in order.
    pub(super) fn pass_misses_to(&self, derived: &mut Self) {
        if let Some(missed) = self.missed {
            derived.miss(missed);
        }
        for (span, rows) in self.column.spans() {
            if matches!(span.kind, SpanKind::Late | SpanKind::Stray) {
                let times = [rows.start, rows.end - 1].map(|row| self.column.times[row]);
                derived.miss(times.map(|time| time + span.offset));
            }
        }
    }
}

impl Latest {
    pub(crate) fn elapsed(&self) -> f64 {
        self.time + self.span.offset
    }

    /// When its value stops holding, in elapsed time.
    pub(crate) fn expiry(&self) -> f64 {
        self.elapsed() + self.span.stale_after
    }
}
