//! The one way to read a series, whether it is in memory or on disk.

use std::ops::RangeInclusive;

use super::{SeriesKey, Snapshot};
use crate::series::{Line, Notes, Series, Statistics};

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
    /// Some of its messages have not been read yet.
    pub is_catching_up: bool,
    /// Some of its points are being read from the disk, and are only outlined.
    pub is_loading: bool,
    /// Why it may lack points that were expected.
    pub notes: Notes,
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
    /// The whole of it, with its states and its pace.
    pub line: &'a Line,
}

impl Answer<'_> {
    /// Whether the span had samples that are not in it.
    pub fn is_partial(&self) -> bool {
        self.lacks_samples() || self.is_loading
    }

    /// Whether even a reader that waits for the disk would miss some.
    pub fn lacks_samples(&self) -> bool {
        self.is_cut || self.is_catching_up || !self.gaps.is_empty()
    }
}

impl Snapshot {
    /// A series that has been claimed, and whether it has had all of its messages.
    pub fn series(&self, key: &SeriesKey) -> Option<(&Series, bool)> {
        let indexed = || self.indexes.get(key.first_field().0)?.series.get(key);
        indexed()
            .or_else(|| self.series.get(key))
            .map(|(series, is_complete)| (&**series, *is_complete))
    }

    /// Why a series of a recording will not become complete.
    pub fn index_failure(&self, key: &SeriesKey) -> Option<&String> {
        let is_complete = self.series(key).is_some_and(|(_, is_complete)| is_complete);
        self.indexes
            .get(key.first_field().0)?
            .failure
            .as_ref()
            .filter(|_| !is_complete)
    }

    /// Takes time in proportion to the columns, however many points the span has, and never waits
    /// for the disk. A series that nobody has claimed has no lines.
    pub fn query(&self, key: &SeriesKey, span: RangeInclusive<f64>, detail: Detail) -> Answer<'_> {
        let found = self.series(key);
        let is_complete = found.is_some_and(|(_, is_complete)| is_complete);
        let mut notes = found
            .map(|(series, _)| series.notes.clone())
            .unwrap_or_default();
        notes.trouble = self.index_failure(key).cloned().or(notes.trouble);
        let requests = self.cache.requests();
        let lines = found
            .into_iter()
            .flat_map(|(series, _)| series.lines())
            .map(|(sender, line)| {
                let gap = if detail.holds_values {
                    f64::INFINITY
                } else {
                    line.pace().gap()
                };
                let outline =
                    (detail.columns > 0).then(|| line.outline(span.clone(), detail.columns, gap));
                SenderLine {
                    sender,
                    outline: outline.unwrap_or_default(),
                    statistics: line.statistics(span.clone()),
                    line,
                }
            });
        let lines: Vec<SenderLine<'_>> = lines.collect();
        let mut sources = Vec::from_iter(key.fields().into_iter().map(|(source, _)| source));
        sources.dedup();
        // The gaps are in times of arrival, from which a sender's own clock may be far.
        let lead = lines.first().map_or(0.0, |it| it.line.pace().lead);
        let gaps = sources
            .into_iter()
            .filter_map(|id| self.source(id))
            .flat_map(|source| source.gaps());
        let overlaps = |gap: &&RangeInclusive<f64>| {
            gap.end() + lead.max(0.0) >= *span.start() && gap.start() + lead.min(0.0) <= *span.end()
        };
        Answer {
            is_cut: lines.iter().any(|it| {
                it.line.is_damaged() || it.line.cut_at().is_some_and(|at| at > *span.start())
            }),
            lines,
            gaps: gaps.filter(overlaps).cloned().collect(),
            is_catching_up: !is_complete,
            is_loading: self.cache.requests() != requests,
            notes,
        }
    }
}
