//! The one way to read a series.

use std::ops::RangeInclusive;

use super::{SeriesKey, Snapshot};
use crate::series::{Curve, Line, Statistics, TimeUnit};

/// How much of each line a query draws.
#[derive(Clone, Copy, Debug, Default)]
pub struct Detail {
    /// The width in pixels. With none, there is no outline.
    pub columns: usize,
    /// A value lasts until the next, so that a silence does not break the line.
    pub holds_values: bool,
}

/// What a series has in a span of time.
#[derive(Debug, Default)]
pub struct Answer<'a> {
    /// In order of the sender's name.
    pub lines: Vec<SenderLine<'a>>,
    /// The times of arrival, within the span, at which messages came too fast and were skipped.
    pub gaps: Vec<RangeInclusive<f64>>,
    /// Some of the messages that are held have not been read yet.
    pub is_catching_up: bool,
    /// The unit in which the latest stamp was read, if it was a number.
    pub unit: Option<TimeUnit>,
    /// How many messages lacked the field's stamp, and so gave no point.
    pub unstamped: u64,
    /// How many messages came from senders past the limit.
    pub crowded_out: u64,
    is_cut: bool,
}

/// What one sender gave a series.
#[derive(Debug)]
pub struct SenderLine<'a> {
    /// Empty for a field that is not split.
    pub sender: &'a str,
    /// The points to draw, as [`Line::outline`] gives them.
    pub outline: Vec<[f64; 2]>,
    /// Of the span.
    pub statistics: Option<Statistics>,
    /// For reading single points.
    pub line: &'a Line,
    /// Its states and its pace.
    pub curve: &'a Curve,
}

impl Answer<'_> {
    /// Whether the span had samples that are not in it.
    pub fn is_partial(&self) -> bool {
        self.is_cut || self.is_catching_up || !self.gaps.is_empty()
    }
}

impl Snapshot {
    /// Takes time in proportion to the columns, however many points the span has. A series that
    /// nobody has claimed has no lines.
    pub fn query(&self, key: &SeriesKey, span: RangeInclusive<f64>, detail: Detail) -> Answer<'_> {
        let Some(tracked) = self.series.iter().find(|tracked| tracked.has(key)) else {
            return Answer {
                is_catching_up: true,
                ..Answer::default()
            };
        };
        let source = self.source(&key.source);
        let lines = tracked.series.curves().filter_map(|(sender, curve)| {
            let line = curve.line(key.filter)?;
            let silence = if detail.holds_values {
                f64::INFINITY
            } else {
                curve.silence()
            };
            let outline =
                (detail.columns > 0).then(|| line.outline(span.clone(), detail.columns, silence));
            Some(SenderLine {
                sender,
                outline: outline.unwrap_or_default(),
                statistics: line.statistics(span.clone()),
                line,
                curve,
            })
        });
        let lines: Vec<SenderLine<'_>> = lines.collect();
        let gaps = source.into_iter().flat_map(|source| source.gaps());
        let topic = source.and_then(|source| source.topic(&key.field.topic));
        Answer {
            is_cut: lines
                .iter()
                .filter_map(|it| it.line.cut_at())
                .any(|at| at > *span.start()),
            lines,
            gaps: gaps
                .filter(|gap| gap.end() >= span.start() && gap.start() <= span.end())
                .cloned()
                .collect(),
            is_catching_up: topic.is_some_and(|topic| tracked.next < topic.count()),
            unit: tracked.series.unit(),
            unstamped: tracked.series.unstamped(),
            crowded_out: tracked.series.crowded_out(),
        }
    }
}
