//! Values and times, with no more digits than are needed.

use jiff::tz::TimeZone;

use crate::units;
use crate::units::is_date;

pub(super) const DAY: f64 = 86_400.0;

/// The nearest number that has no digits below those of `step`.
pub fn rounded(value: f64, step: f64) -> Option<f64> {
    let unit = 10_f64.powf(step.log10().floor());
    value_label((value / unit).round() * unit, unit)
        .parse()
        .ok()
        .filter(|it: &f64| it.is_finite())
}

/// With as many digits as tell apart values that are `step` from each other.
pub fn value_label(value: f64, step: f64) -> String {
    let place = (step.log10() + 1e-9).floor();
    if value == 0.0 {
        "0".to_owned()
    } else if (-6.0..6.0).contains(&place) {
        format!("{value:.decimals$}", decimals = (-place).max(0.0) as usize)
    } else {
        let digits: usize =
            ((value.abs().log10() + 1e-9).floor() - place).clamp(0.0, 15.0) as usize;
        format!("{value:.digits$e}")
    }
}

/// With as many digits as tell apart times that are `step` from each other. A simulated time is in
/// UTC, as its messages have it, or is the number of an epoch.
pub fn time_label(time: f64, step: f64, is_simulated: bool) -> String {
    if !is_date(time) {
        return value_label(time, step.min(1.0)) + if is_simulated { "" } else { " s" };
    }
    let (format, unit): (&str, f64) = match step {
        DAY.. => ("%Y-%m-%d", 1.0),
        3600.0.. => ("%b %-d %H:%M", 1.0),
        60.0.. => ("%H:%M", 1.0),
        1.0.. => ("%H:%M:%S", 1.0),
        0.00099.. => ("%H:%M:%S%.3f", 1e-3),
        _ => ("%H:%M:%S%.6f", 1e-6),
    };
    let zone = if is_simulated {
        TimeZone::UTC
    } else {
        TimeZone::system()
    };
    units::time_in(zone, (time / unit).round() * unit, format)
}
