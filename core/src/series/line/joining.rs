//! Puts lines that were made apart end to end, without copying their points.

use super::Line;
use crate::series::Point;
use crate::series::pace::LEAST_SILENCE;

impl Line {
    /// Adds a line of the same sender's later samples. The result is only for reading.
    pub(crate) fn extend(&mut self, later: &Self) {
        let first = self.sweeps.len();
        let is_unbroken = self.close_before(later);
        self.sweeps.extend(later.sweeps.iter().cloned());
        if let Some(sweep) = self.sweeps.get_mut(first) {
            sweep.is_continuation = is_unbroken;
        }
        self.states.extend(&later.states, later.span());
        // A line of one message has no period.
        let period = self.pace.period;
        self.pace = later.pace;
        if self.pace.period == 0.0 {
            self.pace.period = period;
        }
    }

    /// Ends it with a gap if its sender went stale before `later`. Returns whether nothing parts them.
    fn close_before(&mut self, later: &Self) -> bool {
        let end = self.sweeps.back().and_then(|it| Some(*it.span()?.end()));
        let start = later
            .sweeps
            .front()
            .and_then(|it| Some(*it.span()?.start()));
        let Some((end, start)) = end.zip(start) else {
            return false;
        };
        match self.pace.stale_after {
            Some(seconds) if start - end > seconds => {
                let time = end + seconds.min((start - end) / 2.0);
                self.replace_last(0, &[Point::new(time, f64::NAN)]);
                self.states.note(time, None);
                false
            }
            _ => start > end - LEAST_SILENCE,
        }
    }
}
