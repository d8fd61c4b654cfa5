//! Time as MADS counts it.

use std::sync::LazyLock;
use std::time::Instant;

use jiff::{Timestamp, Zoned};

/// Seconds since the Unix epoch, by this computer's clock: the unit of every time in this crate.
/// It jumps when that clock is set.
pub fn now() -> f64 {
    Timestamp::now().as_microsecond() as f64 / 1e6
}

/// Seconds since some moment of this run. Unlike [`now`] it never jumps, so it can time a wait.
pub fn uptime() -> f64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_secs_f64()
}

/// The time that has passed in a series of arrivals. A step back of the clock counts as zero.
#[derive(Clone, Copy, Debug, Default)]
pub struct Elapsed {
    /// The latest arrival since the clock was last set back.
    latest: Option<f64>,
    seconds: f64,
    /// How far the last arrival was behind that.
    lag: f64,
}

impl Elapsed {
    /// A shorter step back, in seconds, is a message out of order, and not a clock that was set.
    pub const MAX_DISORDER: f64 = 2.0;

    /// Takes the next arrival, and gives the seconds by which it moves the time on.
    pub fn advance(&mut self, time: f64) -> f64 {
        let step = time - self.latest.unwrap_or(time);
        if step < 0.0 && -step < Self::MAX_DISORDER {
            self.lag = -step;
            return 0.0;
        }
        self.latest = Some(time);
        self.lag = 0.0;
        self.seconds += step.max(0.0);
        step.max(0.0)
    }

    /// Since the first arrival.
    pub fn seconds(&self) -> f64 {
        self.seconds
    }

    /// From the first arrival to the last one taken, which is less if that was out of order.
    pub fn of_last(&self) -> f64 {
        self.seconds - self.lag
    }
}

/// Seconds since local midnight, rounded down to a whole frame.
pub(crate) fn timecode(now: &Zoned, frames_per_second: u32) -> f64 {
    let seconds =
        i32::from(now.hour()) * 3600 + i32::from(now.minute()) * 60 + i32::from(now.second());
    let period_ms: f64 = 1000.0 / f64::from(frames_per_second.max(1));
    let ms = ((f64::from(now.millisecond()) / period_ms).floor() * period_ms).trunc();
    f64::from(seconds) + ms / 1000.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_back_takes_no_time() {
        let mut elapsed = Elapsed::default();
        let steps = [5000.0, 5002.0, 1402.0, 1406.0].map(|time| elapsed.advance(time));
        assert_eq!((steps, elapsed.seconds()), ([0.0, 2.0, 0.0, 4.0], 6.0));
    }

    #[test]
    fn arrivals_out_of_order_add_no_time() {
        let mut elapsed = Elapsed::default();
        let places = [10.0, 11.0, 10.5, 12.0, 11.5].map(|time| {
            elapsed.advance(time);
            elapsed.of_last()
        });
        assert_eq!(places, [0.0, 1.0, 0.5, 2.0, 1.5]);
        assert_eq!(elapsed.seconds(), 2.0);
    }

    #[test]
    fn a_timecode_is_rounded_down_to_a_frame() {
        let now: Zoned = "2026-05-04T14:03:07.079+02:00[+02:00]".parse().unwrap();
        assert_eq!(timecode(&now, 25), 50587.04);
        assert_eq!(timecode(&now, 30), 50587.066);
        assert_eq!(timecode(&now, 0), 50587.0);
    }
}
