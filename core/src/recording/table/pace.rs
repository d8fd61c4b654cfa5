//! Chooses between the two instants that a local time can be when the clocks are set back.

/// Rows that are less than this many seconds apart may be of one moment, and in any order.
const JITTER: f64 = 60.0;

/// How the latest rows have followed each other.
#[derive(Clone, Default)]
pub(super) struct Pace {
    /// The latest moment, and how many rows it has so far.
    moment: Option<f64>,
    rows: usize,
    /// How far the moment before is from it, and how many rows that had.
    step: f64,
    rows_before: usize,
}

impl Pace {
    pub(super) fn add(&mut self, time: f64) {
        let step = self.moment.map(|it| (time - it).abs());
        if step.is_none_or(|it| it >= JITTER) {
            self.moment = Some(time);
            self.step = step.unwrap_or(0.0);
            self.rows_before = std::mem::take(&mut self.rows);
        }
        self.rows += 1;
    }

    /// Whether that reading is so plainly the next that no other need be looked for.
    pub(super) fn expects(&self, time: f64) -> bool {
        self.step < 10.0 * JITTER && self.moment.is_some_and(|it| (time - it).abs() < JITTER)
    }

    /// Of two readings, in the order in which the table passes them.
    pub(super) fn choose(&self, first: f64, second: f64) -> f64 {
        let Some(moment) = self.moment else {
            return first;
        };
        let ahead = (first - moment) * (second - first).signum();
        // An hourly log has the same time twice in a row.
        let is_due =
            (self.step - (second - first).abs()).abs() < JITTER && self.rows == self.rows_before;
        if ahead <= -JITTER || (ahead < JITTER && is_due) {
            second
        } else {
            first
        }
    }
}
