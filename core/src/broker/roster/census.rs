//! Counts the instances of one agent: how many should run, and how often they start again.

use std::collections::VecDeque;

/// Boards reconnect each minute, so an instance counts as gone only after this long.
pub(super) const GRACE_SECONDS: f64 = 3.0;
/// This many starts after a crash, within this time, are a loop.
const LOOP_CRASHES: usize = 3;
const LOOP_SECONDS: f64 = 300.0;
/// A loop is over after this long with no crash, and three times its slowest turn.
const CALM_SECONDS: f64 = 60.0;

#[derive(Debug, Default)]
pub(super) struct Census {
    /// Those that have started, and have not ended properly.
    expected: usize,
    /// Those that have ended properly, and have not been replaced.
    ended: usize,
    /// Those that were still missing after the last start. Their starts follow no new crash.
    owed: usize,
    /// How many are missing now, and since when.
    missing: usize,
    pub missing_since: f64,
    /// Those of them that have been missing for long enough.
    pub lost: usize,
    pub starts: u64,
    pub restarts: u64,
    pub last_start: f64,
    crashes: VecDeque<f64>,
}

impl Census {
    /// For an agent of an earlier run of the broker.
    pub(super) fn restored(restarts: u64, is_lost: bool) -> Self {
        Self {
            expected: is_lost.into(),
            restarts,
            ..Self::default()
        }
    }

    /// An instance starts while `others` run. Returns whether it replaces one that has crashed.
    pub(super) fn start(&mut self, others: usize, is_planned: bool, now: f64) -> bool {
        self.starts += 1;
        self.last_start = now;
        if others >= self.expected {
            self.expected = others + 1;
            self.restarts += u64::from(self.ended > 0);
            self.ended = self.ended.saturating_sub(1);
            return false;
        }
        self.restarts += 1;
        let vacancies = self.expected - others;
        let is_crash = !is_planned && vacancies > self.owed;
        self.owed = vacancies - 1;
        if is_crash {
            self.crashes.push_back(now);
        }
        is_crash
    }

    /// When the instance went that one which starts now replaces. It may not have been missed yet.
    pub(super) fn vacant_since(&self, now: f64) -> f64 {
        if self.missing > 0 {
            self.missing_since
        } else {
            now
        }
    }

    /// An instance has ended properly.
    pub(super) fn end(&mut self) {
        self.expected = self.expected.saturating_sub(1);
        self.ended += 1;
    }

    /// This many of those that ended properly should have started again.
    pub(super) fn expect_again(&mut self, count: usize) {
        let count = count.min(self.ended);
        self.ended -= count;
        self.expected += count;
    }

    /// Of the instances that run, `staying` have not said that they would end.
    pub(super) fn count(&mut self, running: usize, staying: usize, now: f64) {
        self.expected = self.expected.max(staying);
        let missing = self.expected.saturating_sub(running);
        if std::mem::replace(&mut self.missing, missing) != missing {
            self.missing_since = now;
        }
        self.owed = self.owed.min(missing);
        if missing < self.lost || now - self.missing_since >= GRACE_SECONDS {
            self.lost = missing;
        }
        while self
            .crashes
            .pop_front_if(|at| now - *at > LOOP_SECONDS)
            .is_some()
        {}
    }

    /// Those that are missing are off on purpose.
    pub(super) fn forget_missing(&mut self) {
        self.expected = self.expected.saturating_sub(self.missing);
        self.missing = 0;
        self.lost = 0;
    }

    /// It is 0 unless they make a loop.
    pub(super) fn recent_crashes(&self, now: f64) -> usize {
        let turns = self.crashes.iter().zip(self.crashes.iter().skip(1));
        let slowest = turns.map(|(a, b)| b - a).fold(0.0, f64::max);
        let goes_on = |last: &f64| now - last < CALM_SECONDS.max(3.0 * slowest);
        if self.crashes.len() >= LOOP_CRASHES && self.crashes.back().is_some_and(goes_on) {
            self.crashes.len()
        } else {
            0
        }
    }
}
