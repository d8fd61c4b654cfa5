//! Says why a text is not TOML, in the terms of somebody who took it for classic INI.

use super::complaints::in_plain_words;
use super::{limits, toml_string};

/// Where and why a text is not TOML.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct SyntaxError {
    /// Counted from 1.
    pub line: usize,
    /// What is wrong there.
    pub message: String,
    /// That line as it was probably meant.
    pub(crate) mended: Option<String>,
}

impl SyntaxError {
    pub(super) fn new(text: &str, error: &toml_edit::TomlError) -> Self {
        let offset = error.span().map_or(0, |span| span.start);
        Self::at(text, offset, error.message())
    }

    /// For what a parser says about the byte at `offset`.
    pub(crate) fn at(text: &str, offset: usize, complaint: &str) -> Self {
        let line = line_at(text, offset);
        let written = text.lines().nth(line - 1).unwrap_or_default();
        // The parser may have stopped here for a fault above, such as a bracket left open.
        let is_culprit = !is_toml(written) && !written.contains('\r');
        match diagnose(written).filter(|(_, mended)| is_culprit && is_toml(mended)) {
            Some((message, mended)) => Self {
                line,
                message: message.to_owned(),
                mended: Some(mended),
            },
            None if written.contains('\r') => {
                let message =
                    "lines end in a bare carriage return: save the file with LF or CRLF".to_owned();
                Self {
                    line,
                    message,
                    mended: None,
                }
            }
            None => Self {
                line,
                message: in_plain_words(complaint),
                mended: None,
            },
        }
    }
}

pub(crate) fn line_at(text: impl AsRef<[u8]>, offset: usize) -> usize {
    let before = text.as_ref().iter().take(offset);
    1 + before.filter(|&&byte| byte == b'\n').count()
}

fn is_toml(line: &str) -> bool {
    limits::check(line, false).is_ok() && toml_edit::Document::parse(line).is_ok()
}

/// A likely cause, and the line without it.
fn diagnose(line: &str) -> Option<(&'static str, String)> {
    let plain = line
        .replace(['\u{a0}', '\u{202f}'], " ")
        .replace(['\u{200b}', '\u{feff}'], "");
    if plain != line && is_toml(&plain) {
        return Some((
            "it has an invisible character, such as a no-break space from a web page",
            plain,
        ));
    }
    let (code, comment) = line.split_at(comment_start(line));
    let mended_comment = comment
        .strip_prefix(';')
        .map_or(comment.to_owned(), |rest| format!("#{rest}"));
    if is_toml(code) {
        let cause = "this file is TOML, not classic INI: a comment starts with #, not ;";
        return Some((cause, format!("{code}{mended_comment}")));
    }
    let (key, rest) = code.split_once('=')?;
    let value = rest.trim();
    let (cause, toml) = match value
        .strip_prefix('"')
        .and_then(|inner| inner.strip_suffix('"'))
    {
        Some(inner) if inner.contains('\\') => (
            "in double quotes a backslash starts an escape: put a Windows path in single quotes",
            toml_string(inner, Some("'")),
        ),
        _ if value.contains(['“', '”', '‘', '’']) => (
            "these are curly quotes: TOML needs straight ones",
            value.replace(['“', '”'], "\"").replace(['‘', '’'], "'"),
        ),
        _ if value.is_empty() => {
            return Some((
                "the key has no value: empty text is written \"\"",
                format!("{key}= \"\"{mended_comment}"),
            ));
        }
        _ if value.starts_with(['"', '\'', '[', '{']) => return None,
        _ if ["true", "false"].contains(&&*value.to_lowercase()) => (
            "true and false are written in lower case",
            value.to_lowercase(),
        ),
        // A decimal comma, or a unit: quoting it would hide the mistake.
        _ if value
            .chars()
            .all(|c| c.is_ascii_digit() || ",-".contains(c)) =>
        {
            return None;
        }
        _ => (
            "this file is TOML, not classic INI: text needs quotes",
            toml_string(value, None),
        ),
    };
    Some((
        cause,
        format!("{key}={}{mended_comment}", rest.replacen(value, &toml, 1)),
    ))
}

/// Where a `#` or a `;` begins a comment, or the end of the line. One in the middle of a bare word,
/// as in a password, belongs to the word.
fn comment_start(line: &str) -> usize {
    let mut quote = None;
    let starts = |&(at, c): &(usize, char)| {
        match quote {
            Some(open) if open == c => quote = None,
            None if c == '"' || c == '\'' => quote = Some(c),
            _ => {}
        }
        let ends_word = at == 0 || line[..at].ends_with([' ', '\t', '"', '\'', ']', '}']);
        quote.is_none() && ends_word && (c == '#' || c == ';')
    };
    line.char_indices()
        .find(starts)
        .map_or(line.len(), |(at, _)| at)
}

#[cfg(test)]
mod tests {
    use crate::settings::Settings;

    #[test]
    fn the_habits_of_ini_files_are_named_and_mended() {
        let cases = [
            ("; note", "not ;", Some("# note")),
            ("x = \"a;b\" ; note", "not ;", Some("x = \"a;b\" # note")),
            (
                "x =  tcp://*:1 ; port",
                "needs quotes",
                Some("x =  \"tcp://*:1\" # port"),
            ),
            ("x = \"C:\\data\"", "backslash", Some("x = 'C:\\data'")),
            ("x = [“a”]", "curly", Some("x = [\"a\"]")),
            ("x = True", "lower case", Some("x = true")),
            ("x\u{a0}= 1", "invisible", Some("x = 1")),
            ("x =", "no value", Some("x = \"\"")),
            (
                "x = C:/a;b#c # d",
                "needs quotes",
                Some("x = \"C:/a;b#c\" # d"),
            ),
            ("x = 1,5", "", None),
            ("x = [1 2]", "", None),
            ("x = 1\ry = 2", "carriage return", None),
        ];
        for (line, cause, mended) in cases {
            let error = Settings::parse(format!("[a]\r\n{line}\r\n")).unwrap_err();
            assert!(
                error.line == 2 && error.message.contains(cause),
                "{line}: {error}"
            );
            assert_eq!(error.mended.as_deref(), mended);
        }
    }
}
