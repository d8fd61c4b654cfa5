//! Whether an alarm is blind, and when that is told.

use super::Blindness;
use crate::series::LEAST_SILENCE;

/// Blind spans that are closer than this count as one, and the first value may take this long.
const SETTLING_SECONDS: f64 = LEAST_SILENCE;

/// All times are elapsed time.
#[derive(Debug, Default)]
pub(super) struct Sight {
    /// Why it is blind now, and since when.
    present: Option<(Blindness, f64)>,
    told: Option<Blindness>,
    /// When it began to see again, until that has been told.
    regained_at: Option<f64>,
    /// What is to be told.
    pub changes: Vec<(Option<Blindness>, f64)>,
}

impl Sight {
    pub(super) fn blindness(&self) -> Option<&Blindness> {
        Some(&self.present.as_ref()?.0)
    }

    pub(super) fn is_told_blind(&self) -> bool {
        self.told.is_some()
    }

    /// The watch begins at that time. Nothing has been told, and no blindness is news yet.
    pub(super) fn begin_anew(&mut self, at: f64) {
        let initial = |(blindness, _): (Blindness, f64)| Blindness {
            is_initial: true,
            ..blindness
        };
        *self = Self {
            present: self.present.take().map(|it| (initial(it), at)),
            ..Self::default()
        };
    }

    pub(super) fn lose(&mut self, blindness: Blindness, at: f64) {
        let is_initial = blindness.is_initial;
        if !is_initial {
            self.settle(at);
        }
        self.regained_at = None;
        let since = match &self.present {
            Some((earlier, since)) if earlier.is_initial && self.told.is_none() => *since,
            _ => at,
        };
        if self.blindness() != Some(&blindness) {
            self.present = Some((blindness, since));
        }
        if !is_initial {
            self.settle(at);
        }
    }

    pub(super) fn regain(&mut self, at: f64) {
        self.settle(at);
        if let Some((_, since)) = self.present.take()
            && self.told.is_some()
        {
            self.regained_at = Some(at.max(since));
        }
    }

    /// Tells what has lasted long enough by then.
    pub(super) fn settle(&mut self, now: f64) {
        if let Some(at) = self.regained_at.take_if(|at| *at + SETTLING_SECONDS <= now) {
            self.told = None;
            self.changes.push((None, at));
        }
        if let Some((blindness, since)) = &self.present
            && self.told.as_ref() != Some(blindness)
            && (!blindness.is_initial || since + SETTLING_SECONDS < now)
        {
            self.told = Some(blindness.clone());
            self.changes.push((self.told.clone(), *since));
        }
    }
}
