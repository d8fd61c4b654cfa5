//! Puts lines that were made apart end to end, without copying their points.

use std::ops::Range;

use super::Line;
use crate::series::pace::LEAST_SILENCE;
use crate::series::{Point, Sweep};

impl Line {
    /// Adds a line of the same sender's later samples. The result is only for reading.
    pub(crate) fn extend(&mut self, later: &Self) {
        let Some(first) = later.sweeps.front() else {
            return;
        };
        let end = self.sweeps.back().and_then(|it| Some(*it.span()?.end()));
        let step = end.zip(first.span()).map(|(end, span)| end..*span.start());
        let step = step.filter(|it| it.end > it.start - LEAST_SILENCE);
        let number = self.end().sweep + u64::from(step.is_none());
        let is_unbroken = step.is_some_and(|step| !self.mark_if_gap(step));
        for sweep in &later.sweeps {
            let mut sweep = sweep.clone();
            sweep.is_continuation = is_unbroken && sweep.number == first.number;
            sweep.number = number + (sweep.number - first.number);
            self.sweeps.push_back(sweep);
        }
        self.states.extend(&later.states, later.span());
        // A line of one message has no period.
        let period = self.pace.period;
        self.pace = later.pace;
        if self.pace.period == 0.0 {
            self.pace.period = period;
        }
    }

    /// Ends it with a gap if its sender goes stale in that step after its last point. Returns
    /// whether it does.
    fn mark_if_gap(&mut self, step: Range<f64>) -> bool {
        let seconds = step.end - step.start;
        let Some(held) = self.pace.stale_after.filter(|it| *it < seconds) else {
            return false;
        };
        let time = step.start + held.min(seconds / 2.0);
        self.replace_last(0, &[Point::new(time, f64::NAN)]);
        self.states.note(time, None);
        true
    }

    /// The sweeps that have that number. There are several if a line was put together.
    pub(crate) fn sweeps_numbered(&self, number: u64) -> impl Iterator<Item = &Sweep> {
        let first = self.sweeps.partition_point(|it| it.number < number);
        let later = self.sweeps.range(first..);
        later.take_while(move |it| it.number == number)
    }
}
