//! Turns messages into the JSON that MCAP holds. Any thread can do that.

use std::borrow::Cow;
use std::sync::Arc;

use base64::Engine as _;

use super::shape::Shape;
use crate::Value;
use crate::wire::{Message, PayloadReader};

pub(super) struct Payload {
    pub json: Vec<u8>,
    /// Neighbours that have the same shape share it.
    pub shape: Arc<Shape>,
}

/// There is none for a message that cannot be read.
pub(super) fn payloads_of(messages: &[Cow<'_, Message>]) -> Vec<Option<Payload>> {
    let mut reader = PayloadReader::of_whole_payloads();
    let mut shape = Arc::new(Shape::Other);
    let payload_of = |message: &Cow<'_, Message>| {
        let mut value = Cow::Borrowed(reader.read(message).ok()?);
        if let Some(blob) = message.blob() {
            let bytes = Value::Text(base64::engine::general_purpose::STANDARD.encode(blob));
            value = Cow::Owned(Value::object([
                ("metadata", value.into_owned()),
                ("data", bytes),
            ]));
        }
        if !shape.is_of(&value) {
            shape = Arc::new(Shape::of(&value));
        }
        let mut json = Vec::with_capacity(message.size());
        serde_json::to_writer(&mut json, &*value).ok()?;
        Some(Payload {
            json,
            shape: shape.clone(),
        })
    };
    messages.iter().map(payload_of).collect()
}
