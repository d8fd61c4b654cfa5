//! Figures as the window shows them.

use glam::{DQuat, DVec3};
use mads_core::pose::roll_pitch_yaw;
use mads_core::text;
use mads_core::wire::Format;

use crate::units;

/// Such as `0.5/s` or `1,200/s`.
pub fn rate(per_second: f64) -> String {
    if per_second < 9.95 {
        format!("{per_second:.1}/s")
    } else {
        format!("{}/s", text::count(per_second.round() as u64))
    }
}

pub fn bandwidth(bytes_per_second: f64) -> String {
    format!("{}/s", units::bytes(bytes_per_second))
}

/// How long ago something was, and every how many seconds that is worth redrawing. It gets coarser
/// soon, so that a window with nothing new to show can rest.
pub fn age(seconds: f64) -> (String, f64) {
    let step: f64 = if seconds < 10.0 { 1.0 } else { 10.0 };
    (units::duration((seconds / step).floor() * step), step)
}

/// A length of time to three digits, such as `2.5 ms` or `90 s`.
pub fn interval(seconds: f64) -> String {
    let units: [(f64, f64, &str); 5] = [
        (172_800.0, 86_400.0, "d"),
        (3600.0, 3600.0, "h"),
        (120.0, 60.0, "min"),
        (1.0, 1.0, "s"),
        (1e-3, 1e-3, "ms"),
    ];
    let fitting = units
        .into_iter()
        .find(|&(from, ..)| seconds.abs() >= from * 0.9995);
    let (_, length, unit) = fitting.unwrap_or((0.0, 1e-6, "µs"));
    let number = seconds / length;
    let tenths: f64 = 10_f64.powi(2 - number.abs().log10().floor().clamp(0.0, 2.0) as i32);
    format!("{} {unit}", (number * tenths).round() / tenths)
}

pub fn payload_format(format: Format) -> &'static str {
    match format {
        Format::Json => "JSON",
        Format::MsgPack => "MsgPack",
        Format::Raw => "bytes",
    }
}

pub fn file_name(path: &std::path::Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}

/// A measured value, to five significant digits.
pub fn reading(value: f64) -> String {
    match value.abs() {
        _ if value.is_nan() => "no value".to_owned(),
        size if size < 1e12 && value.fract() == 0.0 => format!("{value}"),
        size if (1e-3..1e9).contains(&size) => {
            let decimals: usize = (4.0 - size.log10().floor()).clamp(0.0, 5.0) as usize;
            format!("{value:.decimals$}")
        }
        _ => format!("{value:.4e}"),
    }
}

/// A reading with its unit, if it has one.
pub fn quantity(value: f64, unit: &str) -> String {
    let text = format!("{} {}", reading(value), text::excerpt(unit, 16));
    text.trim_end().to_owned()
}

/// Such as `0.25, 1, -3 m`.
pub fn position(point: DVec3, unit: &str) -> String {
    let coordinates = point.to_array().map(reading).join(", ");
    format!("{coordinates} {}", text::excerpt(unit, 12))
        .trim_end()
        .to_owned()
}

/// Such as `roll 0.00°, pitch -12.50°, yaw 90.00°`.
pub fn angles(rotation: DQuat) -> String {
    // Adding zero takes the sign off a zero.
    let rounded = |angle: f64| (angle.to_degrees() * 100.0).round() / 100.0 + 0.0;
    let [roll, pitch, yaw] = roll_pitch_yaw(rotation).map(rounded);
    format!("roll {roll:.2}°, pitch {pitch:.2}°, yaw {yaw:.2}°")
}

/// As the content of an XML element.
pub fn in_markup(text: &str) -> String {
    let printable = text::printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    printable
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}

pub fn capitalised(text: &str) -> String {
    let mut chars = text.chars();
    chars
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(chars)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_keep_three_digits() {
        let shown = [0.00025, 0.012345, 10.0, -90.0, 600.0, 3600.0].map(interval);
        assert_eq!(
            shown,
            ["250 µs", "12.3 ms", "10 s", "-90 s", "10 min", "1 h"]
        );
    }

    #[test]
    fn readings_keep_five_digits_at_any_size() {
        let shown = [0.0, 24.61234, -0.012345, 1234567.8, 1e-7, f64::NAN].map(reading);
        assert_eq!(
            shown,
            [
                "0",
                "24.612",
                "-0.01235",
                "1234568",
                "1.0000e-7",
                "no value"
            ]
        );
    }
}
