//! The functions of formulas: their names, what they take, and the units that they give.

use super::evaluator::{Figure, Filter};
use super::program::Operator;

const MAX_COUNT: f64 = 1e7;

/// Each function as it is written, and what it gives.
#[rustfmt::skip]
pub const FUNCTIONS: [(&str, &str); 36] = [
    ("abs(x)", "The size, without the sign"),
    ("acos(x)", "The angle with that cosine, in radians"),
    ("asin(x)", "The angle with that sine, in radians"),
    ("atan(x)", "The angle with that tangent, in radians"),
    ("atan2(y, x)", "The angle of a point, in radians"),
    ("average(x, count)", "The mean of the last samples"),
    ("bandpass(x, low, high)", "Only those frequencies, in hertz"),
    ("cos(x)", "The cosine, of radians"),
    ("degrees(x)", "From radians to degrees"),
    ("delay(x, seconds)", "The value of that long ago"),
    ("derivative(x)", "The change per second"),
    ("exp(x)", "e to that power"),
    ("floor(x)", "Rounded down"),
    ("highest(x, seconds)", "The greatest value in that time"),
    ("highpass(x, hz)", "Without the frequencies below that"),
    ("if(c, a, b)", "a where c holds, and otherwise b"),
    ("integral(x, reset)", "The sum over time; reset is optional"),
    ("ln(x)", "The natural logarithm"),
    ("log10(x)", "The logarithm to base 10"),
    ("lowest(x, seconds)", "The least value in that time"),
    ("lowpass(x, hz)", "Without the frequencies above that"),
    ("max(a, b)", "The greatest of two or more"),
    ("mean(x, seconds)", "The mean over that time"),
    ("median(x, count)", "The middle value of the last samples"),
    ("min(a, b)", "The least of two or more"),
    ("pitch(w, x, y, z)", "Of a quaternion or a 3×3 matrix, in radians"),
    ("radians(x)", "From degrees to radians"),
    ("rms(x, seconds)", "The root mean square over that time"),
    ("roll(w, x, y, z)", "Of a quaternion or a 3×3 matrix, in radians"),
    ("round(x)", "The nearest whole number"),
    ("sin(x)", "The sine, of radians"),
    ("sqrt(x)", "The square root"),
    ("std(x, seconds)", "The standard deviation over that time"),
    ("tan(x)", "The tangent, of radians"),
    ("unwrap(x, period)", "An angle that goes on past a full turn"),
    ("yaw(w, x, y, z)", "Of a quaternion or a 3×3 matrix, in radians"),
];

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.iter().map(|(usage, _)| name_in(usage))
}

/// How the function of that name is written.
pub(super) fn usage_of(name: &str) -> Option<&'static str> {
    let mut usages = FUNCTIONS.iter().map(|(usage, _)| *usage);
    usages.find(|usage| name_in(usage) == name)
}

/// Whether the function that is written like this takes that many arguments.
pub(super) fn takes(usage: &str, count: usize) -> bool {
    match name_in(usage) {
        "min" | "max" => count >= 2,
        "roll" | "pitch" | "yaw" => count == 4 || count == 9,
        "integral" => count <= 2,
        _ => count == usage.split(',').count(),
    }
}

/// There is none for a function with a memory.
pub(super) fn operator_of(name: &str, operands: usize) -> Option<Operator> {
    Some(match name {
        "abs" => Operator::Abs,
        "acos" => Operator::Acos,
        "asin" => Operator::Asin,
        "atan" => Operator::Atan,
        "atan2" => Operator::Atan2,
        "cos" => Operator::Cos,
        "degrees" => Operator::Degrees,
        "exp" => Operator::Exp,
        "floor" => Operator::Floor,
        "if" => Operator::If,
        "ln" => Operator::Ln,
        "log10" => Operator::Log10,
        "max" => Operator::Max,
        "min" => Operator::Min,
        "pitch" => Operator::Angle { axis: 1, operands },
        "radians" => Operator::Radians,
        "roll" => Operator::Angle { axis: 0, operands },
        "round" => Operator::Round,
        "sin" => Operator::Sin,
        "sqrt" => Operator::Sqrt,
        "tan" => Operator::Tan,
        "yaw" => Operator::Angle { axis: 2, operands },
        _ => return None,
    })
}

/// `sizes` are the numbers after the signal, each above 0. An error follows the function's name.
pub(super) fn filter_of(name: &str, sizes: &[f64]) -> Result<Filter, &'static str> {
    Ok(match (name, sizes) {
        ("derivative", []) => Filter::Derivative,
        ("integral", []) => Filter::Integral,
        ("mean", &[seconds]) => Filter::Window(Figure::Mean, seconds),
        ("rms", &[seconds]) => Filter::Window(Figure::Rms, seconds),
        ("std", &[seconds]) => Filter::Window(Figure::Deviation, seconds),
        ("lowest", &[seconds]) => Filter::Window(Figure::Lowest, seconds),
        ("highest", &[seconds]) => Filter::Window(Figure::Highest, seconds),
        ("delay", &[seconds]) => Filter::Delay(seconds),
        ("average", &[count]) => Filter::Average(whole(count)?),
        ("median", &[count]) => Filter::Median(whole(count)?),
        ("unwrap", &[period]) => Filter::Unwrap(period),
        ("lowpass", &[hertz]) => Filter::LowPass(hertz),
        ("highpass", &[hertz]) => Filter::HighPass(hertz),
        ("bandpass", &[low, high]) if low < high => Filter::BandPass([low, high]),
        _ => return Err("takes the lower frequency first"),
    })
}

/// The unit of a filter's result, from that of its input.
pub(super) fn unit_after(filter: Filter, unit: &str) -> String {
    match filter {
        _ if unit.is_empty() => String::new(),
        Filter::Derivative if unit.ends_with("/s") => format!("{unit}²"),
        Filter::Derivative => format!("{unit}/s"),
        Filter::Integral => unit_of_integral(unit),
        _ => unit.to_owned(),
    }
}

/// The unit of a quantity's sum over time. It is empty if the quantity's is.
pub(super) fn unit_of_integral(unit: &str) -> String {
    if let Some(stem) = unit.strip_suffix("/s²") {
        format!("{stem}/s")
    } else if let Some(stem) = unit.strip_suffix("/s") {
        stem.to_owned()
    } else if unit.is_empty() {
        String::new()
    } else {
        format!("{unit}·s")
    }
}

fn name_in(usage: &str) -> &str {
    usage.split('(').next().unwrap_or_default()
}

fn whole(count: f64) -> Result<usize, &'static str> {
    if count.fract() == 0.0 && count <= MAX_COUNT {
        Ok(count as usize)
    } else {
        Err("takes a whole number of samples, up to 10 million")
    }
}
