//! Numbers and times as people read them.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use unit_prefix::NumberPrefix;

/// Such as `150 B` or `4.1 kB`.
pub fn bytes(amount: f64) -> String {
    // What would be rounded up to 1000 takes the next prefix.
    const ROUNDING: f64 = 1000.0 / 999.5;
    match NumberPrefix::decimal(amount * ROUNDING) {
        NumberPrefix::Standalone(_) => format!("{amount:.0} B"),
        NumberPrefix::Prefixed(prefix, scaled) => {
            let scaled = scaled / ROUNDING;
            format!("{scaled:.*} {prefix}B", usize::from(scaled < 99.95))
        }
    }
}

/// Such as `3 s` or `2 h`, rounded down.
pub fn duration(seconds: f64) -> String {
    match seconds.max(0.0) as u64 {
        whole @ 0..120 => format!("{whole} s"),
        whole @ 120..7200 => format!("{} min", whole / 60),
        whole @ 7200..172_800 => format!("{} h", whole / 3600),
        whole => format!("{} d", whole / 86_400),
    }
}

/// Local time in a `strftime` format.
pub fn local_time(unix_seconds: f64, format: &str) -> String {
    // A table's seconds from its start are the same in every zone.
    let zone = if is_date(unix_seconds) {
        TimeZone::system()
    } else {
        TimeZone::UTC
    };
    time_in(zone, unix_seconds, format)
}

/// The time of day, after the date unless that is today's.
#[cfg(feature = "gui")]
pub fn dated_time(unix_seconds: f64, now: f64) -> String {
    let format = if local_time(unix_seconds, "%F") == local_time(now, "%F") {
        "%H:%M:%S"
    } else {
        "%a %b %-d %H:%M:%S"
    };
    local_time(unix_seconds, format)
}

/// Closer to 0 than this, a time counts from a start-up or from midnight, and is no date.
pub fn is_date(time: f64) -> bool {
    time.abs() >= 1e8
}

/// A sample's time: local, or in seconds on a clock of its sender's own.
pub fn moment(time: f64) -> String {
    if is_date(time) {
        local_time(time, "%Y-%m-%d %H:%M:%S%.f")
    } else {
        format!("{time} s")
    }
}

pub fn time_in(zone: TimeZone, unix_seconds: f64, format: &str) -> String {
    let time = Timestamp::from_microsecond((unix_seconds * 1e6).round() as i64).unwrap_or_default();
    time.to_zoned(zone).strftime(format).to_string()
}

/// By how many seconds local time is ahead of UTC at that time.
#[cfg(feature = "gui")]
pub fn zone_offset(unix_seconds: f64) -> f64 {
    let time = Timestamp::from_second(unix_seconds as i64).unwrap_or_default();
    TimeZone::system().to_offset(time).seconds().into()
}

/// Such as `00 ff 7a`.
pub fn hex(bytes: &[u8], separator: &str) -> String {
    let pairs: Vec<String> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    pairs.join(separator)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_scaled() {
        assert_eq!(
            [bytes(150.0), bytes(999.6), bytes(2.5e8)],
            ["150 B", "1.0 kB", "250 MB"]
        );
    }
}
