//! What the name of a column says: whether it is a time, in which zone, and its place in a payload.

use std::sync::LazyLock;

use regex::Regex;

use super::cell::is_missing;
use super::shape::Step;
use crate::Pointer;
use crate::value::array_index;

const TIMES: &[&str] = &[
    "time",
    "times",
    "timestamp",
    "timestamps",
    "stamp",
    "datetime",
    "date",
    "ts",
    "elapsed",
    "epoch",
    "unixtime",
    "utc",
    "millis",
    "micros",
    "nanos",
    "seconds",
    "secs",
    "sec",
    "milliseconds",
    "microseconds",
    "tempo",
    "ora",
    "orario",
    "zeit",
    "uhrzeit",
    "zeitstempel",
    "datum",
    "temps",
    "heure",
    "tiempo",
    "fecha",
    "hora",
    "aika",
];
const UNITS: &[&str] = &[
    "s", "sec", "secs", "second", "seconds", "ms", "msec", "us", "µs", "usec", "ns", "nsec", "min",
    "minutes", "h", "hr", "hours", "d", "days",
];
const QUALIFIERS: &[&str] = &[
    "unix", "local", "iso", "gmt", "rel", "relative", "abs", "absolute", "test", "in", "of", "day",
    "and", "log", "system",
];

static UNIT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let metric = "[pnµμumcdhkMG]?(?:[msgNVAWJKTlLΩ]|Pa|Hz|Nm|Wh|Ah|VA|bar|rad|mol|[Oo]hms?)";
    let other = "(?i:sec|seconds?|min|h|hr|rpm|U|rev|deg|deg ?[CF]|°[CF]?|%|%RH|volts?|amps?|in|ft|lbf?|kgf|psi|ppm|dB|lux|counts?|[µu]?strain|µε)";
    let factor = format!("(?:{metric}|{other})(?:\\^?-?[23²³])?");
    Regex::new(&format!("^(?:1/)?{factor}(?:[/*·. ]{factor})*$")).ok()
});
static OFFSET: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new("(?i:UTC|GMT) ?([-+])([0-9]{1,2}):?([0-9]{2})?").ok());

/// How surely a name is that of the rows' time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likelihood {
    /// Such as `Time (s)`.
    Sure,
    /// Such as `sensor_time`, which is the time only if it never goes back.
    Possible,
    /// Such as `created_at`, which is the time only if it has dates.
    IfDated,
}

pub(in crate::recording) fn is_time_name(name: &str) -> bool {
    likelihood(name) == Some(Likelihood::Sure)
}

/// Whether it is a usual unit of measurement.
pub(in crate::recording) fn is_unit(text: &str) -> bool {
    UNIT.as_ref().is_some_and(|it| it.is_match(text)) && (text == "nA" || !is_missing(text))
}

/// The zone in a name such as `Time (UTC)`, as it would follow a time.
pub(super) fn zone_of(name: &str) -> Option<String> {
    if let Some(found) = OFFSET.as_ref()?.captures(name) {
        let minutes = found.get(3).map_or("00", |it| it.as_str());
        return Some(format!("{}{:0>2}:{minutes}", &found[1], &found[2]));
    }
    let is_place = |it: &&str| it.contains('/') && jiff::tz::TimeZone::get(it).is_ok();
    let mut parts = name.split([' ', ',', '(', ')', '[', ']']);
    let place = parts.find(is_place).or_else(|| abbreviated_zone(name));
    let is_utc = words_of(name).iter().any(|it| it == "utc" || it == "gmt");
    place.or(is_utc.then_some("UTC")).map(String::from)
}

/// People write the winter's name all year, so it stands for the wall clock of a place.
fn abbreviated_zone(name: &str) -> Option<&'static str> {
    name.split(|it: char| !it.is_alphabetic()).find_map(|word| {
        Some(match word {
            "CET" | "CEST" | "MEZ" | "MESZ" => "Europe/Berlin",
            "EET" | "EEST" => "Europe/Helsinki",
            "EST" | "EDT" => "America/New_York",
            "PST" | "PDT" => "America/Los_Angeles",
            "JST" => "Asia/Tokyo",
            _ => return None,
        })
    })
}

pub(super) fn likelihood(name: &str) -> Option<Likelihood> {
    let (bare, bracketed) = name.split_once(['(', '[']).unwrap_or((name, ""));
    let words = words_of(bare);
    let among = |list: &[&str], word: &String| list.contains(&word.as_str());
    let is_plain = |word| among(TIMES, word) || among(UNITS, word) || among(QUALIFIERS, word);
    if let [first, rest @ ..] = &words[..]
        && first == "t"
    {
        // `T` and `t (°C)` are temperatures.
        let unit = [rest, &words_of(bracketed)[..]].concat();
        let is_time = match &unit[..] {
            [] => !bare.contains('T'),
            _ => unit.iter().all(is_plain),
        };
        return is_time.then_some(Likelihood::Sure);
    }
    let has_time = |word: &String| word.contains("time") || word == "stamp";
    if words.iter().any(|it| among(TIMES, it)) && words.iter().all(is_plain) {
        Some(Likelihood::Sure)
    } else if words.iter().any(has_time) || words == ["ms"] {
        Some(Likelihood::Possible)
    } else if matches!(
        words.first().map(String::as_str),
        Some("index" | "unnamed" | "gmt")
    ) {
        // The first two are what pandas calls an index that has no name.
        Some(Likelihood::IfDated)
    } else if words
        .last()
        .is_none_or(|it| ["at", "data", "day", "date"].contains(&it.as_str()))
    {
        Some(Likelihood::IfDated)
    } else {
        None
    }
}

/// In small letters. A word ends at a sign, and before a capital that follows a small letter.
pub(super) fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_small = false;
    for letter in name.chars() {
        if follows_small && letter.is_uppercase() {
            spaced.push(' ');
        }
        follows_small = letter.is_lowercase();
        match letter {
            // The Greek letter and the sign for micro look alike.
            'μ' => spaced.push('µ'),
            _ => spaced.extend(letter.to_lowercase()),
        }
    }
    let words = spaced.split(|it: char| !it.is_alphanumeric());
    words
        .filter(|it| !it.is_empty())
        .map(String::from)
        .collect()
}

/// The place that `a.b[0]` or `/a/b/0` stands for. Other names, such as `Temp. (C)` and `PM2.5`,
/// are one key.
pub(super) fn steps_of(name: &str) -> Vec<Step> {
    let steps = match name.parse::<Pointer>() {
        Ok(pointer) if !name.is_empty() => steps_of_pointer(&pointer),
        _ if is_prose(name) => Vec::new(),
        _ => steps_of_dotted(name),
    };
    match steps.first() {
        Some(Step::Key(_)) => steps,
        _ => vec![Step::Key(name.to_owned())],
    }
}

/// A row has one of the values that a `*` has unrolled.
pub(super) fn steps_of_pointer(pointer: &Pointer) -> Vec<Step> {
    let step = |text: &String| match text.as_str() {
        Pointer::EVERY => Step::Index(0),
        _ => step_of(text),
    };
    pointer.steps().iter().map(step).collect()
}

pub(super) fn steps_of_dotted(name: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    for mut segment in name.split('.') {
        let mut indices = Vec::new();
        while let Some((before, digits)) =
            segment.strip_suffix(']').and_then(|it| it.rsplit_once('['))
            && let Some(index) = array_index(digits)
            && !before.ends_with(' ')
        {
            indices.push(Step::Index(index));
            segment = before;
        }
        if !segment.is_empty() || indices.is_empty() {
            steps.push(step_of(segment));
        }
        steps.extend(indices.into_iter().rev());
    }
    steps
}

fn step_of(text: &str) -> Step {
    array_index(text).map_or_else(|| Step::Key(text.to_owned()), Step::Index)
}

/// Whether any of its dots is a full stop or a decimal point, or is within a unit.
fn is_prose(name: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let segments = Vec::from_iter(name.split('.'));
    segments.windows(2).any(|pair| {
        let [before, after] = [pair[0], pair[1]];
        let is_decimal = before.ends_with(is_digit)
            && after.starts_with(is_digit)
            && array_index(before).is_none();
        let is_in_brackets =
            before.matches(['(', '[']).count() > before.matches([')', ']']).count();
        before.is_empty()
            || after.is_empty()
            || before.ends_with(' ')
            || after.starts_with(' ')
            || is_decimal
            || is_in_brackets
    })
}
