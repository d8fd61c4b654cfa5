//! Tells a steady sender, whose silence is a gap, from one that sends only when it has news.

use crate::series::pace::LEAST_SILENCE;

/// A sender is steady once it has kept a pace for this many intervals, and for this long.
const INTERVALS: u32 = 10;
const SECONDS: f64 = 10.0;
/// A steady sender has a new pace after this many.
const INTERVALS_OF_NEW_PACE: u32 = 3;
/// An interval keeps the pace up to this many periods, so one message may be lost, and up to this
/// many seconds however short the period is.
const MAX_PERIODS: f64 = 2.2;
const HICCUP_SECONDS: f64 = 1.0;
const STALE_PERIODS: f64 = 10.0;

#[derive(Clone, Debug, Default)]
pub(crate) struct Steadiness {
    /// Since the latest burst of messages began.
    interval: f64,
    /// The pace that is being tried: its period, and for how many intervals and how long it has held.
    period: f64,
    kept: u32,
    kept_seconds: f64,
    steady_period: Option<f64>,
    /// The intervals since a pace was last kept.
    unpaced: u32,
}

impl Steadiness {
    /// It is infinite unless the sender is steady.
    pub(crate) fn stale_after(&self) -> f64 {
        let silence = |period: f64| (STALE_PERIODS * period).max(LEAST_SILENCE);
        self.steady_period.map_or(f64::INFINITY, silence)
    }

    /// Takes the time from one message to the next.
    pub(crate) fn add(&mut self, step: f64) {
        self.interval += step;
        if self.interval <= self.period / 2.0 {
            return;
        }
        let interval = std::mem::take(&mut self.interval);
        if self.period == 0.0 || interval <= (MAX_PERIODS * self.period).max(HICCUP_SECONDS) {
            self.kept += 1;
            self.kept_seconds += interval;
            self.period += (interval - self.period) / f64::from(self.kept.min(4));
        } else {
            self.kept = 1;
            self.kept_seconds = interval;
            self.period = interval;
        }
        self.unpaced += 1;
        let has_pace = match self.steady_period {
            Some(_) => self.kept >= INTERVALS_OF_NEW_PACE,
            None => self.kept >= INTERVALS && self.kept_seconds >= SECONDS - 1e-3,
        };
        if has_pace {
            self.steady_period = Some(self.period);
            self.unpaced = 0;
        } else if self.unpaced >= INTERVALS {
            self.steady_period = None;
        }
        // After a stall the old pace is tried first, or the stall would swallow the next intervals.
        if let Some(steady) = self.steady_period
            && self.kept == 1
            && interval > self.stale_after()
            && self.unpaced == 1
        {
            self.period = steady;
            self.kept = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(steps: &[(usize, f64)], expected: f64) {
        let mut steadiness = Steadiness::default();
        for &(count, step) in steps {
            (0..count).for_each(|_| steadiness.add(step));
        }
        let found = steadiness.stale_after();
        assert!(
            found == expected || (found / expected - 1.0).abs() < 0.2,
            "{found}"
        );
    }

    #[test]
    fn ten_intervals_and_ten_seconds_make_a_sender_steady() {
        check(&[(9, 5.0)], f64::INFINITY);
        check(&[(10, 5.0)], 50.0);
        check(&[(900, 0.01)], f64::INFINITY);
        check(&[(1000, 0.01)], 2.0);
        check(&[(24, 2e-5), (1, 0.1)].repeat(110), 2.0);
        check(&[(99, 0.01), (1, 0.02)].repeat(11), 2.0);
    }

    #[test]
    fn it_stays_so_through_stalls_and_new_paces_until_it_keeps_none() {
        check(&[(30, 1.0), (1, 16.0), (2, 1.0)], 10.0);
        check(&[(30, 1.0), (1, 36_000.0), (20, 1.0)], 10.0);
        check(&[(2000, 0.01), (4, 5.0)], 50.0);
        check(&[(30, 5.0), (3000, 0.01)], 2.0);
        let ever_longer = Vec::from_iter((1..12).map(|n| (1, 3.0_f64.powi(n))));
        check(&[&[(30, 1.0)], &ever_longer[..]].concat(), f64::INFINITY);
    }
}
