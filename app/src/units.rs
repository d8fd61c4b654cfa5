//! Numbers and times as people read them.

use jiff::Timestamp;
use jiff::tz::TimeZone;

/// Such as `1,234,567`.
pub fn count(number: u64) -> String {
    let digits: String = number.to_string();
    let groups = digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// Such as `1 agent` or `2 agents`.
pub fn counted(number: usize, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        count(number as u64),
        if number == 1 { "" } else { "s" }
    )
}

/// Such as `150 B` or `4.1 kB`.
pub fn bytes(amount: f64) -> String {
    let (mut scaled, mut unit): (f64, &str) = (amount, "B");
    for larger in ["kB", "MB", "GB", "TB"] {
        if scaled >= 999.5 {
            (scaled, unit) = (scaled / 1000.0, larger);
        }
    }
    let decimals: usize = usize::from(unit != "B" && scaled < 99.95);
    format!("{scaled:.decimals$} {unit}")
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
    let time = Timestamp::from_microsecond((unix_seconds * 1e6).round() as i64).unwrap_or_default();
    time.to_zoned(TimeZone::system())
        .strftime(format)
        .to_string()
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
    fn numbers_are_grouped_and_scaled() {
        assert_eq!(
            [count(0), count(737), count(1_234_567)],
            ["0", "737", "1,234,567"]
        );
        assert_eq!(
            [bytes(150.0), bytes(999.6), bytes(2.5e8)],
            ["150 B", "1.0 kB", "250 MB"]
        );
    }
}
