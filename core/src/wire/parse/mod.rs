//! JSON and MsgPack to a [`Value`], within the limits.
//!
//! Only the selected parts are built. The rest is checked, so a payload is readable or not whatever
//! is selected. A payload is written over the one before, and takes that one's memory.

mod decimal;
mod example;
mod json;
mod lenient;
mod msgpack;
#[cfg(test)]
mod tests;
mod tree;

use example::Example;
pub(super) use msgpack::key_text;
use tree::Builder;

use super::selection::{Selection, WHOLE};
use super::{DecodeError, Format, MAX_DEPTH, MAX_PAYLOAD_BYTES, MAX_VALUES};
use crate::Value;

/// Parses JSON, also as firmware and libraries write it: with `NaN`, `inf` or a final NUL.
pub fn parse_json(bytes: &[u8]) -> Result<Value, DecodeError> {
    parse(bytes, Format::Json, &WHOLE)
}

pub(super) fn parse(
    bytes: &[u8],
    format: Format,
    selection: &Selection,
) -> Result<Value, DecodeError> {
    let mut parser = Parser::new(selection);
    parser.parse(bytes, format)?;
    Ok(parser.tree)
}

/// Reads one payload after another.
#[derive(Debug)]
pub(super) struct Parser<'a> {
    selection: &'a Selection,
    builder: Builder,
    example: Example,
    /// The latest payload, or anything after a failure. Its shape must be left as it is.
    pub tree: Value,
}

/// It is boxed, so that each step's result fits in a register.
type Step<T = ()> = Result<T, Box<DecodeError>>;

impl<'a> Parser<'a> {
    pub(super) fn new(selection: &'a Selection) -> Self {
        Self {
            selection,
            builder: Builder::default(),
            example: Example::default(),
            tree: Value::Null,
        }
    }

    #[inline]
    pub(super) fn parse(&mut self, bytes: &[u8], format: Format) -> Result<(), DecodeError> {
        if bytes.len() > MAX_PAYLOAD_BYTES {
            return Err(DecodeError::TooLarge(bytes.len()));
        }
        self.builder.begin();
        let parsed = if format == Format::MsgPack {
            self.example.forget();
            msgpack::parse(&mut self.builder, bytes, self.selection, &mut self.tree)
        } else {
            self.parse_json(lenient::trimmed(bytes))
        };
        parsed.map_err(|error| *error)
    }

    /// Whether the latest payload may have a string.
    pub(super) fn has_text(&self) -> bool {
        self.builder.has_text
    }

    fn parse_json(&mut self, text: &[u8]) -> Step {
        if self.example.update(text, &mut self.builder, &mut self.tree) {
            return Ok(());
        }
        let is_example = self.example.wants(text);
        let scalars = is_example.then_some(&mut self.example.scalars);
        match json::parse(
            &mut self.builder,
            text,
            self.selection,
            scalars,
            &mut self.tree,
        ) {
            Ok(()) if is_example => {
                self.example.keep(text);
                Ok(())
            }
            Err(refusal) if matches!(*refusal, DecodeError::Json(_)) => {
                self.parse_corrected(text, refusal)
            }
            outcome => outcome,
        }
    }

    /// Nearly every payload is standard JSON, so only one that is refused is looked at for this.
    fn parse_corrected(&mut self, text: &[u8], refusal: Box<DecodeError>) -> Step {
        let corrected = lenient::standardise(text);
        let corrected = corrected.as_bytes();
        if corrected == text {
            return Err(refusal);
        }
        self.builder.begin();
        json::parse(
            &mut self.builder,
            corrected,
            self.selection,
            None,
            &mut self.tree,
        )
    }
}
