//! Moves a device's own clock onto another, by the least delayed of its recent messages.
//!
//! A message's delay is its arrival less its last sample's time on the device. No message is early,
//! so the least delay is the nearest to the true offset of the two clocks.

/// The least delay is that of this many seconds, and of as many before them.
const WINDOW_SECONDS: f64 = 10.0;
/// The offset takes about this long to reach the least delay.
const SLEW_SECONDS: f64 = 10.0;
/// A larger error is mended at once.
const MAX_ERROR: f64 = 0.5;

/// An offset that follows the least recent delay slowly, so that the spacing of samples stays true.
#[derive(Clone, Copy, Debug)]
pub(super) struct Drift {
    offset: f64,
    /// The device's time at which the offset is exact, and its change per second.
    at: f64,
    rate: f64,
    least_delay: f64,
    earlier_least_delay: f64,
    /// When the present window began, in elapsed time.
    since: f64,
}

impl Drift {
    pub(super) fn new(delay: f64, device_time: f64, now: f64) -> Self {
        Self {
            offset: delay,
            at: device_time,
            rate: 0.0,
            least_delay: delay,
            earlier_least_delay: delay,
            since: now,
        }
    }

    #[inline]
    pub(super) fn offset_at(&self, device_time: f64) -> f64 {
        self.offset + self.rate * (device_time - self.at)
    }

    /// Takes in a message whose samples begin and end at those times of the device. Returns whether
    /// the offset has jumped.
    pub(super) fn follow(&mut self, first: f64, last: f64, delay: f64, now: f64) -> bool {
        if now - self.since > WINDOW_SECONDS {
            self.earlier_least_delay = std::mem::replace(&mut self.least_delay, delay);
            self.since = now;
        }
        self.least_delay = self.least_delay.min(delay);
        let target = self.least_delay.min(self.earlier_least_delay);
        let step = (first - self.at).max(last - first);
        self.offset = self.offset_at(first);
        self.at = first;
        let has_jumped = (target - self.offset).abs() > MAX_ERROR;
        if has_jumped {
            self.offset = target;
        }
        self.rate = (target - self.offset) / SLEW_SECONDS.max(2.0 * step);
        has_jumped
    }
}
