//! The one way to read a series, whether it is in memory or on disk.

use std::ops::RangeInclusive;

use super::{Journal, SeriesKey, Snapshot};
use crate::journal::Gap;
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
    /// The journal's gaps within the span, where its points are from that.
    pub journal_gaps: Vec<Gap>,
    /// The journal has deleted the messages of the span before this time.
    pub thinned_until: Option<f64>,
    /// Some of the span is still being read from the journal.
    pub is_recalling: bool,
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
        self.is_cut || self.is_catching_up || !self.gaps.is_empty() || !self.journal_gaps.is_empty()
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
        if is_complete {
            return None;
        }
        self.indexes.get(key.first_field().0)?.failure.as_ref()
    }

    /// Why a series lacks some of what a journal has.
    pub fn recall_failure(&self, key: &SeriesKey) -> Option<&String> {
        self.recalled.get(key)?.failure.as_ref()
    }

    /// Takes time in proportion to the columns, however many points the span has, and never waits
    /// for the disk. A series that nobody has claimed has no lines.
    pub fn query(&self, key: &SeriesKey, span: RangeInclusive<f64>, detail: Detail) -> Answer<'_> {
        let found = self.series(key);
        let is_complete = found.is_some_and(|(_, is_complete)| is_complete);
        let mut notes = found
            .map(|(series, _)| series.notes.clone())
            .unwrap_or_default();
        let failure = self.index_failure(key).or(self.recall_failure(key));
        notes.trouble = failure.cloned().or(notes.trouble);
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
        let overlaps = |from: f64, to: f64| {
            to + lead.max(0.0) >= *span.start() && from + lead.min(0.0) <= *span.end()
        };
        let past = self.recalled.get(key);
        let mut missing = past.into_iter().flat_map(|it| &it.missing);
        let lacks_past = missing.any(|it| overlaps(it.start, it.end));
        let is_recalling = lacks_past && past.is_some_and(|it| it.is_reading);
        let seam_at = past.and_then(|it| it.seam_at).unwrap_or(f64::NEG_INFINITY);
        let journal = self.journal(key.first_field().0);
        let journal_gaps = journal.into_iter().flat_map(Journal::gaps);
        let journal_gaps =
            journal_gaps.filter(|it| it.since < seam_at && overlaps(it.since, it.until));
        let fields = key.fields().into_iter();
        let starts = lines
            .iter()
            .filter_map(|it| Some(*it.line.span()?.start() - lead));
        let first = starts.fold(f64::INFINITY, f64::min);
        // The line may still have what the journal has deleted.
        let thinned_until = fields
            .filter_map(|(_, field)| journal?.thinned_until(&field.topic))
            .reduce(f64::max)
            .map(|until| until.min(first))
            .filter(|until| past.is_some() && until + lead > *span.start());
        let gaps = gaps.filter(|it| *it.end() >= seam_at && overlaps(*it.start(), *it.end()));
        Answer {
            thinned_until,
            is_cut: lacks_past
                || thinned_until.is_some()
                || lines.iter().any(|it| {
                    it.line.is_damaged() || it.line.cut_at().is_some_and(|at| at > *span.start())
                }),
            lines,
            gaps: gaps.cloned().collect(),
            journal_gaps: journal_gaps.collect(),
            is_recalling,
            is_catching_up: !is_complete || is_recalling,
            is_loading: self.cache.requests() != requests,
            notes,
        }
    }
}
