//! The roster's time. It begins as the time of day, and goes on evenly when this computer's clock
//! is set.

/// A smaller difference from the time of day is no setting of the clock.
const LEAST_JUMP_SECONDS: f64 = 0.5;

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::broker) struct Clock {
    /// The roster's time at an uptime of 0.
    origin: f64,
    /// The time of day less the roster's time.
    correction: f64,
}

impl Clock {
    pub(in crate::broker) fn start() -> Self {
        Self {
            origin: crate::now() - crate::uptime(),
            correction: 0.0,
        }
    }

    /// Takes the time of day at that uptime, and returns whether the clock has been set.
    pub(super) fn compare(&mut self, unix: f64, uptime: f64) -> bool {
        let correction = unix - self.of_uptime(uptime);
        let was_set = (correction - self.correction).abs() >= LEAST_JUMP_SECONDS;
        if was_set {
            self.correction = correction;
        }
        was_set
    }

    pub(super) fn of_uptime(self, uptime: f64) -> f64 {
        self.origin + uptime
    }

    pub(super) fn of_unix(self, unix: f64) -> f64 {
        unix - self.correction
    }

    pub(super) fn unix(self, time: f64) -> f64 {
        time + self.correction
    }
}
