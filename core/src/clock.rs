//! Time as MADS counts it.

use jiff::{Timestamp, Zoned};

/// Seconds since the Unix epoch: the unit of every time in this crate.
pub fn now() -> f64 {
    Timestamp::now().as_microsecond() as f64 / 1e6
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
    fn a_timecode_is_rounded_down_to_a_frame() {
        let now: Zoned = "2026-05-04T14:03:07.079+02:00[+02:00]".parse().unwrap();
        assert_eq!(timecode(&now, 25), 50587.04);
        assert_eq!(timecode(&now, 30), 50587.066);
        assert_eq!(timecode(&now, 0), 50587.0);
    }
}
