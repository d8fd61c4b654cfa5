//! How long after their times a sender's samples have lately come.

/// A sender is waited for no longer, however old its samples have been.
const MAX_SECONDS: f64 = 3600.0;
/// A lateness is remembered for at least this long, and for a few times its own length, so that it
/// lasts from one burst to the next.
const MEMORY_SECONDS: f64 = 20.0;
const MEMORY_LENGTHS: f64 = 3.0;

#[derive(Clone, Debug, Default)]
pub(super) struct Lateness {
    longest: f64,
    earlier_longest: f64,
    /// When the present window began, in elapsed time.
    since: f64,
}

impl Lateness {
    pub(super) fn add(&mut self, seconds: f64, now: f64) {
        if now - self.since > MEMORY_SECONDS.max(MEMORY_LENGTHS * self.longest) {
            self.earlier_longest = std::mem::take(&mut self.longest);
            self.since = now;
        }
        self.longest = self.longest.max(seconds.min(MAX_SECONDS));
    }

    pub(super) fn longest(&self) -> f64 {
        self.longest.max(self.earlier_longest)
    }
}
