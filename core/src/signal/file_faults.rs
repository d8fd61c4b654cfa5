//! Says what is wrong in a signals file, in the terms of somebody who writes one.

use toml::Spanned;
use toml::de::{DeTable, DeValue, Error};

use super::webhook::HOW_TO_WRITE;
use crate::settings::{SyntaxError, TypedNumber, line_at};
use crate::text::excerpt;

/// Why a text is not TOML, with its line.
pub(super) fn of_syntax(text: &str, error: &Error) -> String {
    let offset = error.span().map_or(0, |span| span.start);
    let fault = SyntaxError::at(text, offset, error.message());
    let written = text.lines().nth(fault.line - 1).unwrap_or_default();
    let cause = match (misspelt_number(written), &fault.mended) {
        _ if may_hold_webhook(written) => HOW_TO_WRITE.to_owned(),
        (Some(cause), _) => cause,
        (None, Some(mended)) => format!("{}. Write {}", fault.message, mended.trim()),
        (None, None) => fault.message,
    };
    format!("line {}: {}", fault.line, excerpt(&cause, 400))
}

/// Such a line is never quoted.
fn may_hold_webhook(line: &str) -> bool {
    let line = line.trim_start().to_lowercase();
    let is_of_notify = line.starts_with("url") || line.starts_with("notify");
    is_of_notify || line.contains("http://") || line.contains("https://")
}

/// Why an entry cannot be read, with its line. `title` is such as `the signal "x"`.
pub(super) fn of_entry(
    text: &str,
    title: &str,
    entry: &Spanned<DeValue<'_>>,
    error: &Error,
) -> String {
    let offset = error.span().unwrap_or(entry.span()).start;
    // An error of the entry as a whole says what it means.
    let is_of_a_part = error.span().is_some_and(|it| it != entry.span());
    let table = entry.get_ref().as_table();
    let cause = table
        .and_then(|table| is_of_a_part.then(|| wrong_value(text, table, offset))?)
        .unwrap_or_else(|| error.message().replace("unknown field", "unknown key"));
    format!(
        "line {}: {title}: {}",
        line_at(text, offset),
        excerpt(cause.trim(), 500)
    )
}

/// What the key takes whose value is at `offset`.
fn wrong_value(text: &str, table: &DeTable<'_>, offset: usize) -> Option<String> {
    table.iter().find_map(|(key, value)| {
        let key: &str = key.get_ref();
        match value.get_ref().as_table() {
            Some(inner) if key == "record" => wrong_value(text, inner, offset),
            Some(_) if key == "where" => None,
            _ if value.span().contains(&offset) => {
                let written = excerpt(text.get(value.span())?, 60);
                Some(format!("`{key}` takes {}, not {written}", expected(key)?))
            }
            _ => None,
        }
    })
}

fn expected(key: &str) -> Option<&'static str> {
    Some(match key {
        "for" | "before" | "after" => "a number of seconds with no quotes and no unit, such as 5",
        "scale" | "offset" => "a number with no quotes, such as 0.5",
        "rate" => "a number of samples per second with no quotes and no unit, such as 1000",
        "align" | "replaces" | "decimal_comma" | "hold" => "true or false, with no quotes",
        "field" => r#"a topic and a pointer in quotes, such as "imu:/accel/x""#,
        "formula" | "when" | "until" => r#"a formula in quotes, such as "force > 2000""#,
        "silent" => "the name of a signal, in quotes",
        "topic" | "publish" => "a topic, in quotes",
        "source" => "an address, in quotes",
        "unit" => r#"a text in quotes, such as "N""#,
        "color" => r##"a colour as "#rrggbb""##,
        "time" => r#"a pointer in quotes, such as "/timestamp""#,
        "time_unit" => r#""s", "ms", "us", "ns", "day" or "epoch""#,
        "split" => r#"a pointer such as "/agent_id", or a list of pointers"#,
        "where" => r#"pointers and their values, such as { "/agent_id" = "tank" }"#,
        "record" => "the seconds on each side, such as { before = 10, after = 5 }",
        _ => return None,
    })
}

/// Explains the first number on a line that has a decimal comma or a unit.
fn misspelt_number(line: &str) -> Option<String> {
    // Every other part is within quotes.
    let mut code = line.split(['"', '\'']).step_by(2);
    code.find_map(|part| {
        let part = part.split('#').next()?;
        part.split('=').skip(1).find_map(|value| {
            let value = value.trim_start();
            let is_numeric = |c: char| c.is_ascii_digit() || "+-.,".contains(c);
            let number = value.split(|c| !is_numeric(c)).next()?;
            let number = number.trim_end_matches(',');
            number.replace(',', ".").parse::<f64>().ok()?;
            let unit = value[number.len()..].split([',', '}']).next()?.trim();
            let is_unit = unit.starts_with(|c: char| c.is_alphabetic() || "%°".contains(c))
                && !unit.contains(|c: char| c.is_ascii_digit());
            match TypedNumber::read(number, false) {
                TypedNumber::Ambiguous([decimal, whole]) => {
                    Some(format!("a number has no comma: write {decimal} or {whole}"))
                }
                TypedNumber::Plain(plain) if plain != number => Some(format!(
                    "a number has a decimal point: write {plain}, not {number}"
                )),
                TypedNumber::Plain(_) => is_unit.then(|| {
                    format!(
                        "a number has no unit, such as the {unit} here, and times are in seconds"
                    )
                }),
            }
        })
    })
}
