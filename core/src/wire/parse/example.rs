//! Reads JSON by comparing it with an earlier payload.
//!
//! A sender's payloads mostly differ only in some numbers and strings. Bytes that are the same
//! have been checked already, and give a tree of the same shape. So only the scalars that differ,
//! and those that are wanted, go through the parser.

use super::tree::{Builder, put_float};
use super::{decimal, json};
use crate::Value;

/// A longer payload is rarely followed by one of exactly its shape.
const MAX_BYTES: usize = 256 << 10;
/// After each miss in a row, twice as many payloads pass before the next example, up to this many.
const MAX_PAUSE: u32 = 64;

#[derive(Debug, Default)]
pub(super) struct Example {
    /// It is empty while there is no example.
    text: Vec<u8>,
    pub scalars: Vec<Scalar>,
    /// How many payloads are to pass before the next example, and how many have.
    pause: u32,
    passed: u32,
}

/// Where the example has a number, a string or a boolean.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scalar {
    pub start: usize,
    pub end: usize,
    /// It is in the tree.
    pub is_built: bool,
}

impl Example {
    /// Whether to note the scalars of a payload that is about to be parsed. The first is never
    /// taken, since it may be the only one.
    pub(super) fn wants(&mut self, text: &[u8]) -> bool {
        self.scalars.clear();
        self.passed = self.passed.saturating_add(1);
        self.passed > self.pause.max(1) && text.len() <= MAX_BYTES
    }

    /// That payload is standard JSON, and its scalars have been noted.
    pub(super) fn keep(&mut self, text: &[u8]) {
        self.text.extend_from_slice(text);
    }

    /// The tree is no longer that of the example.
    pub(super) fn forget(&mut self) {
        self.text.clear();
    }

    /// Turns the example's tree into that of `text`, if the two differ only in their scalars.
    #[inline]
    pub(super) fn update(&mut self, text: &[u8], builder: &mut Builder, tree: &mut Value) -> bool {
        if self.text.is_empty() {
            return false;
        }
        let mut comparison = Comparison {
            builder,
            example: &self.text,
            scalars: self.scalars.iter(),
            rest: text,
            passed: 0,
            same_until: common_length(&self.text, text),
        };
        if comparison.through(tree).is_some() {
            self.pause = 0;
            return true;
        }
        self.forget();
        self.pause = (2 * self.pause).clamp(1, MAX_PAUSE);
        self.passed = 0;
        false
    }
}

/// Each step gives `None` if the payload has another shape, or is not JSON.
struct Comparison<'a> {
    builder: &'a mut Builder,
    example: &'a [u8],
    scalars: std::slice::Iter<'a, Scalar>,
    /// What follows the latest scalar that was parsed, and where that ends in the example.
    rest: &'a [u8],
    passed: usize,
    /// From there on, the two agree up to this place in the example.
    same_until: usize,
}

impl Comparison<'_> {
    #[inline]
    fn through(&mut self, tree: &mut Value) -> Option<()> {
        self.update(tree)?;
        self.pass_unbuilt()?;
        let has_same_end = self.same_until == self.example.len()
            && self.rest.len() == self.example.len() - self.passed;
        has_same_end.then_some(())
    }

    /// The tree has the built scalars in the order of the text.
    #[inline(always)]
    fn update(&mut self, value: &mut Value) -> Option<()> {
        match value {
            Value::Null => Some(()),
            Value::Array(items) => self.update_items(items),
            Value::Object(entries) => self.update_entries(entries),
            _ => {
                self.pass_unbuilt()?;
                let scalar = *self.scalars.next()?;
                self.parse(scalar, Some(value))
            }
        }
    }

    fn update_items(&mut self, items: &mut [Value]) -> Option<()> {
        for item in items {
            self.update(item)?;
        }
        Some(())
    }

    fn update_entries(&mut self, entries: &mut [(String, Value)]) -> Option<()> {
        for (_, value) in entries {
            self.update(value)?;
        }
        Some(())
    }

    /// Goes on to the next scalar that is built, or to the end.
    #[inline(always)]
    fn pass_unbuilt(&mut self) -> Option<()> {
        while let [scalar, later @ ..] = self.scalars.as_slice()
            && !scalar.is_built
        {
            self.scalars = later.iter();
            // A number is the same only if the byte after it is too.
            if scalar.end >= self.same_until {
                self.parse(*scalar, None)?;
            }
        }
        Some(())
    }

    /// Parses what the payload has in place of that scalar.
    #[inline(always)]
    fn parse(&mut self, scalar: Scalar, out: Option<&mut Value>) -> Option<()> {
        if scalar.start > self.same_until {
            return None;
        }
        let text = self.rest.get(scalar.start - self.passed..)?;
        let length = match out {
            None => decimal::length(text).or_else(|| json::scalar(self.builder, text, None))?,
            Some(out)
                if scalar.end - scalar.start <= decimal::MAX_LENGTH
                    && let Some((length, number)) = decimal::read(text) =>
            {
                put_float(out, number);
                length
            }
            out => json::scalar(self.builder, text, out)?,
        };
        self.rest = &text[length..];
        self.passed = scalar.end;
        self.same_until = scalar.end + common_length(&self.example[scalar.end..], self.rest);
        Some(())
    }
}

/// How many bytes at their starts are the same.
#[inline(always)]
fn common_length(a: &[u8], b: &[u8]) -> usize {
    const WORD: usize = size_of::<u64>();
    let mut length = 0;
    for (a, b) in std::iter::zip(a.as_chunks::<WORD>().0, b.as_chunks::<WORD>().0) {
        let difference = u64::from_le_bytes(*a) ^ u64::from_le_bytes(*b);
        if difference != 0 {
            return length + difference.trailing_zeros() as usize / 8;
        }
        length += WORD;
    }
    let pairs = std::iter::zip(&a[length..], &b[length..]);
    length + pairs.take_while(|(a, b)| a == b).count()
}

#[cfg(test)]
mod tests {
    use super::super::{Format, Parser, Selection};

    #[test]
    fn an_example_serves_until_the_shape_changes_and_is_then_taken_ever_more_rarely() {
        let selection = Selection::of([&["v".to_owned()][..]].into_iter());
        let mut parser = Parser::new(&selection);
        let mut example_after = |json: &str| {
            parser.parse(json.as_bytes(), Format::Json).unwrap();
            String::from_utf8(parser.example.text.clone()).unwrap()
        };
        assert_eq!(example_after(r#"{"id":"a","v":1}"#), "");
        for json in [r#"{"id":"b","v":2}"#, r#"{"id":7.5,"v":"off"}"#] {
            assert_eq!(example_after(json), r#"{"id":"b","v":2}"#);
        }
        let shapes = (0..1000).map(|n| format!(r#"{{"k{n}":1}}"#));
        let taken = shapes.filter(|json| example_after(json) == *json).count();
        assert!((15..25).contains(&taken), "{taken}");
    }
}
