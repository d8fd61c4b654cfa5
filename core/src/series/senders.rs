//! A series: a line for each sender.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::archive::Archive;
use super::line::SavedLine;
use super::{Column, Field, Intake, Line, TimeUnit};
use crate::text::counted;

/// The most senders that one field is split into.
pub const MAX_SENDERS: usize = 128;

/// The lines of a field or a formula.
#[derive(Clone, Debug, Default)]
pub struct Series {
    lines: BTreeMap<Arc<str>, Line>,
    /// What was noticed while it was made.
    pub notes: Notes,
}

/// Why a series may lack points that were expected.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Notes {
    /// The unit in which the latest stamp was read, if it was a number.
    pub unit: Option<TimeUnit>,
    /// Only the speed of the stamps has told that.
    pub is_unit_guessed: bool,
    /// How many messages lacked the field's stamp, and so gave no point.
    pub unstamped: u64,
    /// How many messages came from senders past [`MAX_SENDERS`].
    pub crowded_out: u64,
    /// How many messages on its topic could not be read.
    pub unreadable: u64,
    /// How many samples came after later ones had been passed on.
    pub late: u64,
    /// The input for whose silence a formula has no value now.
    #[serde(skip)]
    pub stale_input: Option<Field>,
    /// Why a formula has gaps, or an index is incomplete.
    pub trouble: Option<String>,
}

/// A series as an archive's table has it.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedSeries(Vec<(Arc<str>, SavedLine)>, Notes);

impl Notes {
    /// The first reason for which points are missing, as a sentence.
    pub fn shortfall(&self) -> Option<String> {
        let messages = |count: u64| counted(count as usize, "message");
        match self {
            Self {
                trouble: Some(trouble),
                ..
            } => Some(trouble.clone()),
            Self {
                crowded_out: 1.., ..
            } => Some(format!("Only the first {MAX_SENDERS} senders are read.")),
            Self {
                unstamped: count @ 1..,
                ..
            } => Some(format!(
                "{} had no time there, and gave no point.",
                messages(*count)
            )),
            Self {
                unreadable: count @ 1..,
                ..
            } => Some(format!(
                "{} on its topic could not be read.",
                messages(*count)
            )),
            Self {
                late: count @ 1.., ..
            } => Some(format!(
                "{} came late. A filter, or a formula of several signals, leaves those out.",
                counted(*count as usize, "sample")
            )),
            _ => None,
        }
    }

    pub(crate) fn add(&mut self, intake: &Intake) {
        self.unit = intake.unit.or(self.unit);
        self.unreadable += intake.unreadable;
    }

    /// Those of a formula. Inputs often share their messages, so it has the greatest of each count.
    pub(crate) fn of_inputs<'a>(inputs: impl Iterator<Item = &'a Self>) -> Self {
        let mut notes = Self::default();
        for input in inputs {
            notes.unit = notes.unit.or(input.unit);
            notes.is_unit_guessed |= input.is_unit_guessed;
            notes.unstamped = notes.unstamped.max(input.unstamped);
            notes.crowded_out = notes.crowded_out.max(input.crowded_out);
            notes.unreadable = notes.unreadable.max(input.unreadable);
            notes.late = notes.late.max(input.late);
            if notes.trouble.is_none() {
                notes.trouble.clone_from(&input.trouble);
            }
        }
        notes
    }
}

impl Series {
    /// Each sender's name and line. A field that is not split has one, with an empty name.
    pub fn lines(&self) -> impl ExactSizeIterator<Item = (&Arc<str>, &Line)> {
        self.lines.iter()
    }

    /// One sender's line.
    pub fn line(&self, sender: &str) -> Option<&Line> {
        self.lines.get(sender)
    }

    pub(crate) fn lines_mut(&mut self) -> impl Iterator<Item = (&Arc<str>, &mut Line)> {
        self.lines.iter_mut()
    }

    pub(crate) fn add(&mut self, sender: &Arc<str>, column: &Column, replaces: bool) {
        let line = self.lines.entry(sender.clone()).or_default();
        line.add(column, replaces);
    }

    /// Adds the same series of a later span. The result is only for reading.
    pub(crate) fn extend(&mut self, later: &Self) {
        for (sender, line) in &later.lines {
            match self.lines.get_mut(sender) {
                Some(earlier) => earlier.extend(line),
                None => drop(self.lines.insert(sender.clone(), line.clone())),
            }
        }
        let earlier = std::mem::replace(&mut self.notes, later.notes.clone());
        self.notes.unstamped += earlier.unstamped;
        self.notes.crowded_out += earlier.crowded_out;
        self.notes.unreadable += earlier.unreadable;
        self.notes.late += earlier.late;
        self.notes.unit = self.notes.unit.or(earlier.unit);
        self.notes.trouble = self.notes.trouble.take().or(earlier.trouble);
    }

    /// Says that points before those that it has were never read.
    pub(crate) fn mark_cut(&mut self) {
        self.lines.values_mut().for_each(Line::mark_cut);
    }

    /// A copy for a view, which never waits for the disk.
    pub(crate) fn non_blocking(&self) -> Self {
        let mut series = self.clone();
        for line in series.lines.values_mut() {
            line.set_non_blocking(true);
        }
        series
    }

    pub(crate) fn saved(&self) -> SavedSeries {
        let lines = self
            .lines
            .iter()
            .map(|(name, line)| (name.clone(), line.saved()));
        SavedSeries(lines.collect(), self.notes.clone())
    }

    pub(crate) fn restored(SavedSeries(lines, notes): SavedSeries, archive: &Arc<Archive>) -> Self {
        let lines = lines
            .into_iter()
            .map(|(name, line)| (name, Line::restored(line, archive)));
        Self {
            lines: lines.collect(),
            notes,
        }
    }
}
