//! The values of the last seconds, to be given again later.

use std::collections::VecDeque;

/// Each change of value, the oldest first.
#[derive(Clone, Debug, Default)]
pub(super) struct DelayLine(VecDeque<Change>);

#[derive(Clone, Copy, Debug)]
struct Change {
    at: f64,
    /// NaN is a gap.
    value: f64,
}

impl DelayLine {
    #[inline]
    pub(super) fn add(&mut self, at: f64, value: f64) {
        // While a clock stands still, only the last value can ever be asked for.
        self.0.pop_back_if(|last| last.at >= at);
        if self.0.back().is_none_or(|last| last.value != value) {
            self.0.push_back(Change { at, value });
        }
    }

    /// The latest value at or before that time.
    pub(super) fn at(&self, time: f64) -> f64 {
        let count = self.0.partition_point(|it| it.at <= time);
        count.checked_sub(1).map_or(f64::NAN, |at| self.0[at].value)
    }

    /// The same, for a time that no later question goes back before.
    #[inline]
    pub(super) fn advance_to(&mut self, time: f64) -> f64 {
        while self.0.get(1).is_some_and(|next| next.at <= time) {
            self.0.pop_front();
        }
        match self.0.front() {
            Some(first) if first.at <= time => first.value,
            _ => f64::NAN,
        }
    }
}
