//! Turns JSON as real senders write it into JSON as the standard has it, in one pass.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;

use super::{MAX_DEPTH, MAX_VALUES};

/// A number of fewer characters, with an exponent under 100, is always finite.
const LONG_NUMBER: usize = 200;

pub(super) struct Standard<'a> {
    pub text: Cow<'a, str>,
    /// The numbers that are written as `null` there, each with how many `null`s come before it.
    pub non_finite: VecDeque<(usize, f64)>,
    /// Whether it is sure to be within the limits, so that a parser may skip parts unchecked.
    pub is_small: bool,
}

struct Scan<'a> {
    source: &'a str,
    /// The corrected text, up to `copied` in the source.
    out: String,
    copied: usize,
    nulls: usize,
    non_finite: VecDeque<(usize, f64)>,
}

/// `NaN`, `inf` and numbers past the largest become `null`, and half a surrogate pair U+FFFD.
pub(super) fn standardise(source: &str) -> Standard<'_> {
    let source = source.trim_end_matches(|c: char| c == '\0' || c.is_ascii_whitespace());
    let bytes = source.as_bytes();
    let mut at = 0;
    let mut depth = 0;
    let mut scan = Scan {
        source,
        out: String::new(),
        copied: 0,
        nulls: 0,
        non_finite: VecDeque::new(),
    };
    // A value takes two bytes at least.
    let mut is_small = bytes.len() < 2 * MAX_VALUES;
    while at < bytes.len() {
        let rest = &bytes[at..];
        let plain = plain_length(rest);
        let is_digits = |part: &[u8]| part.iter().all(u8::is_ascii_digit);
        is_small &= !rest[..plain].chunks_exact(LONG_NUMBER / 2).any(is_digits);
        at += plain;
        at = match bytes.get(at) {
            Some(b'"') => scan.string(at + 1),
            Some(letter) if letter.is_ascii_alphabetic() => scan.word(at),
            other => {
                depth += isize::from(matches!(other, Some(b'[' | b'{')));
                depth -= isize::from(matches!(other, Some(b']' | b'}')));
                is_small &= depth <= MAX_DEPTH as isize;
                at + 1
            }
        };
    }
    let text = match scan.copied {
        0 => source.into(),
        copied => (scan.out + &source[copied..]).into(),
    };
    Standard {
        text,
        non_finite: scan.non_finite,
        is_small,
    }
}

/// How many bytes at the start are digits, signs, commas and the like, which need no look.
fn plain_length(bytes: &[u8]) -> usize {
    const BLOCK: usize = 32;
    let is_special = |byte: &u8| *byte > b':' || *byte == b'"';
    if let Some(length) = bytes.iter().take(BLOCK).position(is_special) {
        return length;
    }
    // With no early exit, the processor tests a whole block at once.
    let is_plain = |block: &&[u8; BLOCK]| {
        !block
            .iter()
            .fold(false, |found, byte| found | is_special(byte))
    };
    let passed = BLOCK * bytes.as_chunks().0.iter().take_while(is_plain).count();
    bytes[passed..]
        .iter()
        .position(is_special)
        .map_or(bytes.len(), |more| passed + more)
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
        let exponent = self.source[letter..end].strip_prefix(['e', 'E']);
        let is_finite = word.len() < LONG_NUMBER
            && exponent
                .is_some_and(|it| it.starts_with('-') || it.trim_start_matches('+').len() < 3);
        if word == "null" {
            self.nulls += 1;
        } else if !is_finite
            && let Ok(number) = word.parse::<f64>()
            && !number.is_finite()
        {
            // Past the limit the parser stops before it needs more.
            self.non_finite
                .extend((self.nulls <= MAX_VALUES).then_some((self.nulls, number)));
            self.nulls += 1;
            self.replace(start..end, "null");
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
                "[null,null,null,null,null,null,null,null]",
            ),
            (
                "[1e+9999,-1.5E400,1e308,1e-999,true]\n\0",
                "[null,null,1e308,1e-999,true]",
            ),
            (
                r#"["nan\"nan","\ud83d\ude00\ud83d","\\ud800"]"#,
                r#"["nan\"nan","\ud83d\ude00\ufffd","\\ud800"]"#,
            ),
            ("[info,nano]", "[info,nano]"),
        ];
        for (sent, expected) in cases {
            assert_eq!(standardise(sent).text, expected);
        }
    }
}
