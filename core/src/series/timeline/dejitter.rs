//! Even spacing, for samples whose times cannot be better: bunched arrivals, and repeating stamps.

use std::collections::VecDeque;

/// A step is taken for bunching if it is shorter than this, and than a share of the mean.
const BUNCHED_SECONDS: f64 = 1e-3;
const BUNCHED_SHARE: f64 = 0.1;
/// Before this much time has passed, the mean says nothing.
const WARM_UP_SECONDS: f64 = 0.25;
/// The steps that it gives are never ahead of the true ones by more than this in all.
const MAX_LEAD_SECONDS: f64 = 0.25;
/// The mean is over this many marks, which are at least that far apart.
const MARKS: usize = 16;
const MARK_SECONDS: f64 = 0.1;

/// It measures from the first sample of one bunch to that of another.
#[derive(Clone, Debug, Default)]
pub(super) struct Dejitter {
    /// The time and the samples since it began.
    seconds: f64,
    samples: u64,
    marks: VecDeque<(f64, u64)>,
    mean: Option<f64>,
    /// The time until which steps are replaced by the mean.
    is_bunched_until: Option<f64>,
    /// The step before the latest bunch.
    pause: f64,
    /// The time that has passed, but that no step has been given for yet.
    lag: f64,
}

impl Dejitter {
    /// The recent step from one sample to the next.
    pub(super) fn mean(&self) -> Option<f64> {
        self.mean
    }

    /// The samples have had a gap. Those that were only held up may share that many seconds of it.
    pub(super) fn pause(&mut self, seconds: f64) {
        *self = Self {
            mean: self.mean,
            pause: seconds,
            lag: seconds,
            ..Self::default()
        };
    }

    /// Takes a message that comes `step` after the one before, and gives the spacing of its samples.
    /// That is 0 while it cannot be known. Unless it `may_be_bunched`, a short step is a true one.
    #[inline(always)]
    pub(super) fn add(&mut self, step: f64, samples: usize, may_be_bunched: bool) -> f64 {
        self.seconds += step;
        self.samples += samples as u64;
        let spacing = step / samples as f64;
        let is_short = match self.mean {
            Some(mean) if self.seconds >= WARM_UP_SECONDS => spacing < BUNCHED_SHARE * mean,
            _ => true,
        };
        let is_bunched = step == 0.0 || (may_be_bunched && step < BUNCHED_SECONDS && is_short);
        let memory = (10.0 * self.mean.unwrap_or(0.0) * samples as f64).max(2.0);
        if is_bunched {
            self.is_bunched_until = Some(self.seconds + memory.max(2.0 * self.pause));
        } else {
            self.pause = step;
        }
        if !is_bunched || (self.mean.is_none() && self.seconds >= WARM_UP_SECONDS) {
            self.mark();
        }
        if self
            .is_bunched_until
            .is_none_or(|until| self.seconds > until && self.mean.is_some())
        {
            self.lag = 0.0;
            return spacing;
        }
        self.lag = (self.lag + step).min(memory.max(2.0 * self.pause));
        let even = self.mean.unwrap_or(0.0);
        // The pause before an unforeseen bunch has been counted already.
        if self.lag + MAX_LEAD_SECONDS < even * samples as f64 {
            return 0.0;
        }
        self.lag -= even * samples as f64;
        even
    }

    fn mark(&mut self) {
        if self.marks.is_empty() {
            // After a gap, what came before this message may be a backlog.
            let is_first = self.mean.is_none();
            self.marks.push_back(if is_first {
                (0.0, 0)
            } else {
                (self.seconds, self.samples)
            });
        }
        let (first_seconds, first_samples) = self.marks[0];
        if self.samples > first_samples {
            self.mean =
                Some((self.seconds - first_seconds) / (self.samples - first_samples) as f64);
        }
        let latest = self.marks.back().map_or(0.0, |(seconds, _)| *seconds);
        if self.seconds - latest >= MARK_SECONDS {
            self.marks.push_back((self.seconds, self.samples));
            if self.marks.len() > MARKS {
                self.marks.pop_front();
            }
        }
    }
}
