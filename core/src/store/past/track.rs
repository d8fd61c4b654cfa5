//! What has been read of one series' past, and what is to be read next.
//!
//! A field's pieces do not depend on each other, so each span is read once. A formula remembers its
//! inputs, so its past is worked out in one piece from the earliest time that is wanted.

use std::ops::Range;
use std::sync::Arc;

use super::blocks;
use super::journal::Journal;
use crate::journal::ROUNDING;
use crate::series::{LEAST_SILENCE, Line, Series};
use crate::signal::SeriesKey;
use crate::topic::Topic;

/// Past this many, those that are furthest from the view go.
const MAX_PIECES: usize = 64;
/// The span of a step that reads no more than it takes to join the journal and the live series.
pub(super) const ONLY_THE_SEAM: Range<f64> = f64::INFINITY..f64::INFINITY;

#[derive(Debug)]
pub(super) struct Track {
    pub topics: Vec<Topic>,
    is_formula: bool,
    /// The spans that are claimed, on our clock.
    pub wanted: Vec<Range<f64>>,
    /// In order of time. They do not overlap.
    pieces: Vec<Piece>,
    /// The piece that ends at the seam, and so follows all the others.
    joint: Option<Piece>,
    /// The piece that is being read.
    growing: Option<Piece>,
    /// All of those as one series.
    pub whole: Option<Series>,
    /// Where the live series begins, on our clock, if it has been begun at a seam.
    pub seam_at: Option<f64>,
    pub failure: Option<String>,
    /// The uptime before which a reading that has failed is not tried again.
    pub retry_at: f64,
}

#[derive(Debug)]
pub(super) struct Piece {
    /// On the broker's clock.
    pub span: Range<f64>,
    pub series: Arc<Series>,
}

/// The series that the store makes of the held messages.
#[derive(Clone, Copy)]
pub(super) struct Live<'a> {
    pub series: &'a Series,
    /// The time from which its source has missed no message.
    pub unbroken_since: f64,
    /// The user has had the source's earlier messages forgotten.
    pub is_cleared: bool,
}

/// Its times are on the broker's clock.
#[derive(Debug, PartialEq)]
pub(super) struct Step {
    pub span: Range<f64>,
    /// Where the piece before it ends.
    pub floor: f64,
}

impl Step {
    /// Whether it goes on to a new seam, where the live series begins anew.
    pub(super) fn joins(&self) -> bool {
        self.span.end == f64::INFINITY
    }
}

impl Live<'_> {
    /// The arrival before which the budget has taken its points.
    pub(super) fn cut_at(&self) -> Option<f64> {
        let lines = self.series.lines();
        let cuts = lines.filter_map(|(_, line)| Some(line.cut_at()? - line.pace().lead));
        cuts.reduce(f64::max)
    }
}

impl Track {
    pub(super) fn new(key: &SeriesKey) -> Self {
        let mut topics = Vec::from_iter(key.fields().iter().map(|(_, it)| it.topic.clone()));
        topics.sort();
        topics.dedup();
        Self {
            topics,
            is_formula: key.as_field().is_none(),
            wanted: Vec::new(),
            pieces: Vec::new(),
            joint: None,
            growing: None,
            whole: None,
            seam_at: None,
            failure: None,
            retry_at: 0.0,
        }
    }

    /// The parts of a span that the journal may have and the series has not. The span is on our
    /// clock, and they are on the broker's.
    pub(super) fn missing(
        &self,
        wanted: &Range<f64>,
        live: Live<'_>,
        journal: &Journal,
    ) -> Vec<Range<f64>> {
        let Some(since) = self.journal_since(journal) else {
            return Vec::new();
        };
        let mut end = journal.broker_time(wanted.end);
        if let Some(joint) = self.sound_joint(live) {
            end = end.min(joint.span.start);
        } else {
            let starts = live.cut_at().into_iter().chain(self.seam_at);
            let whole_since = starts.fold(live.unbroken_since, f64::max);
            if since + ROUNDING >= whole_since {
                return Vec::new();
            }
            end = end.min(journal.broker_time(whole_since));
        }
        let mut start = journal.broker_time(wanted.start.max(since - ROUNDING));
        let mut missing = Vec::new();
        for piece in self.pieces.iter().chain(&self.joint) {
            missing.push(start..piece.span.start.min(end));
            start = start.max(piece.span.end);
        }
        missing.push(start..end);
        missing.retain(|it| !it.is_empty());
        missing
    }

    /// What to read for the first of the missing parts of a span.
    pub(super) fn next_step(
        &self,
        wanted: &Range<f64>,
        live: Live<'_>,
        journal: &Journal,
    ) -> Option<Step> {
        let missing = self.missing(wanted, live, journal).into_iter().next();
        if missing.is_none() && !self.may_lack_held_value(wanted, live, journal) {
            return None;
        }
        let step = match missing.zip(self.joint.as_ref()) {
            _ if self.is_formula => self.step_of_formula(self.sound_joint(live), journal),
            Some((span, joint)) if span.end <= joint.span.start => {
                self.step_over(blocks::first_part(span))
            }
            _ => self.step_over(ONLY_THE_SEAM),
        };
        let is_harmful = step.joins() && self.would_lose(live, journal);
        (!is_harmful).then_some(step)
    }

    fn step_over(&self, span: Range<f64>) -> Step {
        let ends = self.pieces.iter().map(|it| it.span.end);
        let earlier = ends.filter(|end| *end <= span.start);
        Step {
            floor: earlier.fold(f64::NEG_INFINITY, f64::max),
            span,
        }
    }

    /// A value that was sent before the source listened may still hold in that span.
    fn may_lack_held_value(&self, wanted: &Range<f64>, live: Live<'_>, journal: &Journal) -> bool {
        let since = live.unbroken_since;
        let is_joined = self.joint.is_some() && self.seam_at.is_some_and(|it| it >= since);
        let has_earlier = self
            .topics
            .iter()
            .any(|it| journal.reaches_before(it, since));
        has_earlier && wanted.end > since && !is_joined && !live.is_cleared
    }

    /// A new seam leaves all before it to the journal, which may lack some of that. This says
    /// whether that would take more from the live series than the last outage has.
    fn would_lose(&self, live: Live<'_>, journal: &Journal) -> bool {
        let since = self.journal_since(journal).unwrap_or(f64::INFINITY);
        let gaps = journal.gaps().map(|it| it.span());
        let lacking = Vec::from_iter(gaps.chain([f64::NEG_INFINITY..since]));
        let loses = |line: &Line| {
            let lead = line.pace().lead;
            let resumed_at = live.unbroken_since + lead;
            let Some(last) = line.at(resumed_at - LEAST_SILENCE) else {
                return false;
            };
            let first = line.span().map_or(last.time, |it| *it.start());
            let lost_in = |part: &Range<f64>| {
                let from = (part.start + lead).max(first) + LEAST_SILENCE;
                let to = (part.end + lead).min(last.time) - LEAST_SILENCE;
                if from < to && line.statistics(from..=to).is_some() {
                    to - from
                } else {
                    0.0
                }
            };
            lacking.iter().map(lost_in).sum::<f64>() > resumed_at - last.time
        };
        live.series.lines().any(|(_, line)| loses(line))
    }

    /// Whether a claim wants any of that span, which is on the broker's clock.
    pub(super) fn wants(&self, span: &Range<f64>, journal: &Journal) -> bool {
        self.distance_to(span, journal) == 0.0
    }

    /// The share of a claim that is done when that share of a step is. A field takes several steps,
    /// from its earliest time on.
    pub(super) fn progress(&self, step: &Range<f64>, share: f64, journal: &Journal) -> f64 {
        let at = step.start + share * (step.end - step.start) + journal.clock_offset;
        let claim = self.wanted.iter().find(|it| it.contains(&at));
        let Some((claim, since)) = claim.zip(self.journal_since(journal)) else {
            return share;
        };
        if self.is_formula {
            return share;
        }
        let start = claim.start.max(since);
        let end = claim.end.min(crate::now());
        ((at - start) / (end - start).max(1.0)).clamp(0.0, 1.0)
    }

    pub(super) fn add(&mut self, piece: Piece) {
        if self.is_formula {
            self.pieces.clear();
        }
        let place = self
            .pieces
            .partition_point(|it| it.span.start < piece.span.start);
        self.pieces.insert(place, piece);
        self.show_growing(None);
    }

    /// The live series has begun anew after that piece, at that time on our clock.
    pub(super) fn join(&mut self, piece: Piece, seam_at: f64) {
        if self.is_formula {
            self.pieces.clear();
        }
        self.joint = Some(piece);
        self.seam_at = Some(seam_at);
        self.show_growing(None);
    }

    /// It is shown only where it overlaps nothing else, which a formula's may.
    pub(super) fn show_growing(&mut self, piece: Option<Piece>) {
        self.growing = piece;
        let mut pieces = Vec::from_iter(self.pieces.iter().chain(&self.joint));
        if let Some(growing) = &self.growing {
            if self.is_formula {
                pieces = Vec::from_iter(&self.joint);
            }
            pieces.push(growing);
            pieces.sort_by(|a, b| a.span.start.total_cmp(&b.span.start));
        }
        let mut series = pieces.iter().map(|it| &*it.series);
        self.whole = series.next().cloned();
        if let Some(whole) = &mut self.whole {
            series.for_each(|later| whole.extend(later));
        }
    }

    /// The time on our clock before which a growing piece overlaps nothing that stays on show.
    pub(super) fn shown_since(&self, live: Live<'_>) -> f64 {
        let lines = self.joint.iter().flat_map(|it| it.series.lines());
        let lines = lines.chain(live.series.lines());
        let starts = lines.filter_map(|(_, line)| Some(*line.span()?.start()));
        starts.fold(f64::INFINITY, f64::min)
    }

    /// Forgets all that has been read. The live series stays as it is.
    pub(super) fn forget(&mut self) {
        self.pieces.clear();
        self.joint = None;
        self.show_growing(None);
    }

    /// Keeps its pieces few, and those that no claim wants within that memory.
    pub(super) fn tidy(&mut self, max_bytes: usize, journal: &Journal) {
        let count = self.pieces.len();
        while self.pieces.len() > MAX_PIECES || self.footprint() > max_bytes {
            let distances = self
                .pieces
                .iter()
                .map(|it| self.distance_to(&it.span, journal));
            match distances.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)) {
                Some((place, distance)) if distance > 0.0 => drop(self.pieces.remove(place)),
                // They are all in view, and are read again as one.
                _ if self.pieces.len() > MAX_PIECES => self.pieces.clear(),
                _ => break,
            }
        }
        if self.pieces.len() < count {
            self.show_growing(None);
        }
    }

    pub(super) fn footprint(&self) -> usize {
        let pieces = self.pieces.iter().chain(&self.joint);
        let lines = pieces.flat_map(|it| it.series.lines());
        lines.map(|(_, line)| line.footprint()).sum()
    }

    /// The joint, unless the live series has lost anything since.
    fn sound_joint(&self, live: Live<'_>) -> Option<&Piece> {
        if self.seam_at? < live.unbroken_since || live.cut_at().is_some() {
            return None;
        }
        self.joint.as_ref()
    }

    fn journal_since(&self, journal: &Journal) -> Option<f64> {
        let starts = self.topics.iter().filter_map(|it| journal.since(it));
        starts.reduce(f64::min)
    }

    /// One piece serves all claims. It is joined to the live series unless that is far away.
    fn step_of_formula(&self, joint: Option<&Piece>, journal: &Journal) -> Step {
        let since = self.journal_since(journal).unwrap_or(0.0) - ROUNDING;
        let starts = self.wanted.iter().map(|it| it.start);
        let start = journal.broker_time(starts.fold(f64::INFINITY, f64::min).max(since));
        let ends = self.wanted.iter().map(|it| it.end);
        let end = journal.broker_time(ends.fold(f64::NEG_INFINITY, f64::max));
        let width = end - start;
        let joined_since = joint.map_or(journal.broker_time(crate::now()), |it| it.span.start);
        let is_far = end + width < joined_since;
        let span = match joint {
            Some(_) if is_far => start - width..end + width,
            None if is_far => ONLY_THE_SEAM,
            // Twice as far each time, so that a drag does not read it again at every step.
            Some(joint) => start.min(2.0 * joint.span.start - joint.span.end)..f64::INFINITY,
            None => start..f64::INFINITY,
        };
        Step {
            floor: f64::NEG_INFINITY,
            span,
        }
    }

    fn distance_to(&self, span: &Range<f64>, journal: &Journal) -> f64 {
        let distance = |wanted: &Range<f64>| {
            let before = journal.broker_time(wanted.start) - span.end;
            let after = span.start - journal.broker_time(wanted.end);
            before.max(after).max(0.0)
        };
        let distances = self.wanted.iter().map(distance);
        distances.fold(f64::INFINITY, f64::min)
    }
}
