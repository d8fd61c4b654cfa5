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
    previous: Option<f64>,
    seconds: f64,
}

impl Elapsed {
    /// Takes the next arrival, and gives the seconds since the one before.
    pub fn advance(&mut self, time: f64) -> f64 {
        let step = (time - self.previous.replace(time).unwrap_or(time)).max(0.0);
        self.seconds += step;
        step
    }

    /// Since the first arrival.
    pub fn seconds(&self) -> f64 {
        self.seconds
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
    fn a_timecode_is_rounded_down_to_a_frame() {
        let now: Zoned = "2026-05-04T14:03:07.079+02:00[+02:00]".parse().unwrap();
        assert_eq!(timecode(&now, 25), 50587.04);
        assert_eq!(timecode(&now, 30), 50587.066);
        assert_eq!(timecode(&now, 0), 50587.0);
    }
}
