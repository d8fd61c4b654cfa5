//! Reads the same few parts of many payloads.

use super::decode::read;
use super::embedded::open_strings;
use super::parse::Parser;
use super::selection::WHOLE;
use super::{DecodeError, Format, Message, Selection};
use crate::Value;

/// Each payload takes the memory of the one before, so one of the same shape allocates nothing.
#[derive(Debug)]
pub(crate) struct PayloadReader<'a> {
    parser: Parser<'a>,
    expanded: Vec<u8>,
}

impl<'a> PayloadReader<'a> {
    pub(crate) fn new(selection: &'a Selection) -> Self {
        Self {
            parser: Parser::new(selection),
            expanded: Vec::new(),
        }
    }

    pub(crate) fn of_whole_payloads() -> Self {
        Self::new(&WHOLE)
    }

    /// The selected parts, for pointers. Other keys are left out, and other items are null. It
    /// fails exactly when [`decode`](super::decode) does.
    #[inline]
    pub(crate) fn read(&mut self, message: &Message) -> Result<&Value, DecodeError> {
        read(message, |layout| {
            let bytes = layout.uncompressed_in(&mut self.expanded)?;
            self.parser.parse(bytes, layout.format)
        })?;
        if self.parser.has_text() {
            open_strings(&mut self.parser.tree);
        }
        Ok(&self.parser.tree)
    }

    /// The selected parts of a text, as [`parse_json`](super::parse_json) gives them.
    pub(crate) fn read_json(&mut self, text: &[u8]) -> Result<&Value, DecodeError> {
        self.parser.parse(text, Format::Json)?;
        Ok(&self.parser.tree)
    }
}

/// The same for one message.
pub(crate) fn decode_selection(
    message: &Message,
    selection: &Selection,
) -> Result<Value, DecodeError> {
    let mut reader = PayloadReader::new(selection);
    reader.read(message)?;
    Ok(reader.parser.tree)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Pointer;
    use crate::wire::{Encoding, encode, parse_json};

    #[test]
    fn a_payload_takes_the_memory_of_the_one_before() {
        let pointer: Pointer = "/rows/1/name".parse().unwrap();
        let selection = Selection::of([pointer.steps()].into_iter());
        for encoding in [Encoding::Json, Encoding::PlainJson, Encoding::MsgPack] {
            let mut reader = PayloadReader::new(&selection);
            let mut places = Vec::new();
            for name in ["first", "other", "last"] {
                let json = format!(r#"{{"id":"{name}","rows":[7,{{"name":"{name}"}}]}}"#);
                let frames = encode(b"t", &parse_json(json.as_bytes()).unwrap(), encoding);
                let payload = reader.read(&Message::new(0.0, &frames.unwrap())).unwrap();
                let found = pointer.find(payload).unwrap();
                assert_eq!(found.as_str(), Some(name));
                places.push((std::ptr::from_ref(found), found.as_str().unwrap().as_ptr()));
            }
            assert_eq!(places[1..], [places[0]; 2]);
        }
    }
}
