//! Between the body of an AMQP message and the frames of a MADS one.

use lapin::message::Delivery;

use crate::wire::{self, Format, Message};

/// Senders seldom give a content type. JSON begins with ASCII or a byte order mark, and no MsgPack
/// map, array or string does.
pub(super) fn message(delivery: &Delivery, received_at: f64) -> Message {
    let declared: Option<&str> = delivery
        .properties
        .content_type()
        .as_ref()
        .map(|it| it.as_str());
    let is_packed: bool = match delivery.data.as_slice() {
        _ if declared.is_some_and(|declared| declared.contains("msgpack")) => true,
        [0xef, 0xbb, 0xbf, ..] => false,
        bytes => bytes.first().is_some_and(|first| !first.is_ascii()),
    };
    let header: Vec<u8> = wire::plain_header(if is_packed {
        Format::MsgPack
    } else {
        Format::Json
    });
    Message::new(
        received_at,
        &[
            delivery.routing_key.as_str().as_bytes(),
            &header,
            &delivery.data,
        ],
    )
}

/// A message as plain JSON, or what it is if it cannot be that.
pub(super) fn json(message: &Message) -> Result<Vec<u8>, &'static str> {
    let decoded = wire::decode(message);
    match decoded.payload {
        _ if decoded.blob_bytes.is_some() => Err("An exchange takes no blobs, as on"),
        Ok(payload) => Ok(payload.to_string().into_bytes()),
        Err(_) => Err("There was no readable payload on"),
    }
}
