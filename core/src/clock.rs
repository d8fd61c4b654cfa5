//! Time as MADS counts it.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Instant;

use jiff::{Timestamp, Zoned};

/// Seconds since the Unix epoch: the unit of every time in this crate.
///
/// It never goes back. If the computer's clock is set back, it goes on at a steady pace, and so
/// stays ahead of that clock until the program ends.
pub fn now() -> f64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    static LEAD: AtomicI64 = AtomicI64::new(i64::MIN);
    let wall: i64 = Timestamp::now().as_microsecond();
    steady(&LEAD, wall, START.elapsed().as_micros() as i64) as f64 / 1e6
}

/// The monotonic time, plus the furthest that the wall clock has ever been ahead of it.
fn steady(lead: &AtomicI64, wall: i64, monotonic: i64) -> i64 {
    monotonic
        + lead
            .fetch_max(wall - monotonic, Relaxed)
            .max(wall - monotonic)
}

/// Seconds since local midnight, rounded down to a whole frame.
pub(crate) fn timecode(now: &Zoned, frames_per_second: u32) -> f64 {
    let seconds: i32 =
        i32::from(now.hour()) * 3600 + i32::from(now.minute()) * 60 + i32::from(now.second());
    let period_ms: f64 = 1000.0 / f64::from(frames_per_second.max(1));
    let ms: f64 = ((f64::from(now.millisecond()) / period_ms).floor() * period_ms).trunc();
    f64::from(seconds) + ms / 1000.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_follows_a_step_forward_and_goes_on_through_a_step_back() {
        let lead = AtomicI64::new(i64::MIN);
        let readings = [(5000, 0), (9001, 1), (5402, 2), (5403, 3)];
        assert_eq!(
            readings.map(|(wall, mono)| steady(&lead, wall, mono)),
            [5000, 9001, 9002, 9003]
        );
    }

    #[test]
    fn a_timecode_is_rounded_down_to_a_frame() {
        let now: Zoned = "2026-05-04T14:03:07.079+02:00[+02:00]".parse().unwrap();
        assert_eq!(timecode(&now, 25), 50587.04);
        assert_eq!(timecode(&now, 30), 50587.066);
        assert_eq!(timecode(&now, 0), 50587.0);
    }
}
