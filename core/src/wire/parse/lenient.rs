//! Turns JSON as real senders write it into JSON as jiter reads it.

use std::borrow::Cow;
use std::ops::Range;

/// Without a byte order mark, and without the NULs that firmware sends after its text.
#[inline]
pub(super) fn trimmed(bytes: &[u8]) -> &[u8] {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let is_text = |byte: &u8| *byte != 0 && !byte.is_ascii_whitespace();
    &bytes[..bytes.iter().rposition(is_text).map_or(0, |last| last + 1)]
}

/// Each spelling of a number that is not finite becomes Python's. Half a surrogate pair, and bytes
/// that are not UTF-8, become U+FFFD.
pub(super) fn standardise(bytes: &[u8]) -> Cow<'_, str> {
    let source = String::from_utf8_lossy(bytes);
    let mut scan = Scan {
        source: &source,
        out: String::new(),
        copied: 0,
    };
    let mut at = 0;
    while let Some(byte) = source.as_bytes().get(at) {
        at = match byte {
            b'"' => scan.string(at + 1),
            letter if letter.is_ascii_alphabetic() => scan.word(at),
            _ => at + 1,
        };
    }
    match scan.copied {
        0 => source,
        copied => (scan.out + &source[copied..]).into(),
    }
}

struct Scan<'a> {
    source: &'a str,
    /// The corrected text, up to `copied` in the source.
    out: String,
    copied: usize,
}

impl Scan<'_> {
    /// Returns where the string ends.
    fn string(&mut self, mut at: usize) -> usize {
        let bytes = self.source.as_bytes();
        let is_special = |byte: &u8| matches!(byte, b'"' | b'\\');
        while let Some(plain) = bytes
            .get(at..)
            .and_then(|rest| rest.iter().position(is_special))
        {
            at += plain;
            if bytes[at] == b'"' {
                return at + 1;
            }
            match self.escaped_unit(at) {
                Some(0xd800..0xdc00)
                    if matches!(self.escaped_unit(at + 6), Some(0xdc00..0xe000)) =>
                {
                    at += 6
                }
                Some(0xd800..0xe000) => self.replace(at..at + 6, "\\ufffd"),
                _ => {}
            }
            at += 2;
        }
        bytes.len()
    }

    fn escaped_unit(&self, at: usize) -> Option<u16> {
        u16::from_str_radix(self.source.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok()
    }

    /// Reads the word or the number that has a letter at that place, and returns where it ends.
    fn word(&mut self, letter: usize) -> usize {
        let bytes = self.source.as_bytes();
        let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.()".contains(byte);
        let start = letter - bytes[..letter].iter().rev().take_while(is_part).count();
        let end = letter + bytes[letter..].iter().take_while(is_part).count();
        // Microsoft's printf writes `nan(ind)`.
        let word = self.source[start..end].trim_end_matches("(ind)");
        match word.parse::<f64>() {
            Ok(f64::INFINITY) => self.replace(start..end, "Infinity"),
            Ok(f64::NEG_INFINITY) => self.replace(start..end, "-Infinity"),
            Ok(number) if number.is_nan() => self.replace(start..end, "NaN"),
            _ => {}
        }
        end
    }

    fn replace(&mut self, range: Range<usize>, text: &str) {
        self.out += &self.source[self.copied..range.start];
        self.out += text;
        self.copied = range.end;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_standard_refuses_is_changed() {
        let cases = [
            (
                "[nan,-nan,NAN,-nan(ind),inf,-INF,+inf,Infinity]\0\0",
                "[NaN,NaN,NaN,NaN,Infinity,-Infinity,Infinity,Infinity]",
            ),
            (
                "[1e+9999,-1.5E400,1e308,1e-999,true]\n\0",
                "[Infinity,-Infinity,1e308,1e-999,true]",
            ),
            (
                r#"["nan\"nan","\ud83d\ude00\ud83d","\\ud800"]"#,
                r#"["nan\"nan","\ud83d\ude00\ufffd","\\ud800"]"#,
            ),
            ("[info,nano]", "[info,nano]"),
        ];
        for (sent, expected) in cases {
            assert_eq!(standardise(trimmed(sent.as_bytes())), expected);
        }
    }
}
