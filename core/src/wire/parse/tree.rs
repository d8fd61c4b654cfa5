//! Writes a value over an earlier one. A sender's payloads mostly have one shape, and then nothing
//! is allocated or freed.

use super::{DecodeError, MAX_DEPTH, MAX_VALUES, Step};
use crate::Value;

/// What is kept track of while a payload is built.
#[derive(Debug, Default)]
pub(super) struct Builder {
    /// How many values and keys it has had.
    values: usize,
    pub has_text: bool,
    /// Of the last array, if that was short. The rows of a table all have one length.
    pub row_length: usize,
}

/// The array that is being written.
pub(super) struct Items<'a> {
    items: &'a mut Vec<Value>,
    written: usize,
}

/// The object that is being written.
pub(super) struct Entries<'a> {
    entries: &'a mut Vec<(String, Value)>,
    written: usize,
}

impl Builder {
    pub(super) fn begin(&mut self) {
        self.values = 0;
        self.has_text = false;
    }

    /// Counts a value or a key that begins inside that many arrays and objects.
    #[inline]
    pub(super) fn admit(&mut self, depth: usize) -> Step {
        self.values += 1;
        if depth > MAX_DEPTH || self.values > MAX_VALUES {
            return Err(passed_limit(depth));
        }
        Ok(())
    }
}

#[cold]
fn passed_limit(depth: usize) -> Box<DecodeError> {
    Box::new(if depth > MAX_DEPTH {
        DecodeError::TooDeep
    } else {
        DecodeError::TooManyValues
    })
}

impl<'a> Items<'a> {
    /// `capacity` is for when `out` is no array yet.
    #[inline]
    pub(super) fn over(out: &'a mut Value, capacity: usize) -> Self {
        if !matches!(out, Value::Array(_)) {
            *out = Value::Array(Vec::with_capacity(capacity));
        }
        let Value::Array(items) = out else {
            unreachable!("it has just been made an array")
        };
        Self { items, written: 0 }
    }

    /// The place of that item. Those that were skipped before it become null.
    #[inline(always)]
    pub(super) fn place(&mut self, index: usize) -> &mut Value {
        while self.items.len() <= index {
            self.items.push(Value::Null);
        }
        for skipped in &mut self.items[self.written..index] {
            if !matches!(skipped, Value::Null) {
                *skipped = Value::Null;
            }
        }
        self.written = index + 1;
        &mut self.items[index]
    }

    /// Gives its length.
    #[inline]
    pub(super) fn end(self) -> usize {
        if self.written < self.items.len() {
            self.items.truncate(self.written);
            self.items.shrink_to(2 * self.written);
        }
        self.written
    }
}

impl<'a> Entries<'a> {
    #[inline]
    pub(super) fn over(out: &'a mut Value) -> Self {
        if !matches!(out, Value::Object(_)) {
            *out = Value::Object(Vec::new());
        }
        let Value::Object(entries) = out else {
            unreachable!("it has just been made an object")
        };
        Self {
            entries,
            written: 0,
        }
    }

    /// Adds an entry, and gives the place of its value.
    #[inline(always)]
    pub(super) fn place(&mut self, key: &str) -> &mut Value {
        match self.entries.get_mut(self.written) {
            Some((earlier, _)) => replace_text(earlier, key),
            None => self.entries.push((key.to_owned(), Value::Null)),
        }
        self.written += 1;
        &mut self.entries[self.written - 1].1
    }

    #[inline]
    pub(super) fn end(self) {
        if self.written < self.entries.len() {
            self.entries.truncate(self.written);
            self.entries.shrink_to(2 * self.written);
        }
    }
}

#[inline]
pub(super) fn put_float(out: &mut Value, number: f64) {
    match out {
        Value::Float(earlier) => *earlier = number,
        _ => *out = Value::Float(number),
    }
}

#[inline]
pub(super) fn put_integer(out: &mut Value, number: impl Into<i128>) {
    match out {
        Value::Integer(earlier) => *earlier = number.into(),
        _ => *out = Value::Integer(number.into()),
    }
}

#[inline]
pub(super) fn put_text(out: &mut Value, text: &str) {
    match out {
        Value::Text(earlier) => replace_text(earlier, text),
        _ => *out = text.into(),
    }
}

/// A long text's memory is not kept for a short one, or each place would grow to its longest.
#[inline]
fn replace_text(earlier: &mut String, text: &str) {
    const SPARE_BYTES: usize = 64;
    if earlier.capacity() > 2 * text.len() + SPARE_BYTES {
        *earlier = text.to_owned();
    } else {
        earlier.clear();
        earlier.push_str(text);
    }
}
