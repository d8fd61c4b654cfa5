//! Between an AMQP message and the frames of a MADS one.

use super::envelope::{Envelope, Properties};
use crate::wire::{self, Format, Message};

/// The index of the optional frame of properties. It follows the key, the header and the body.
const PROPERTIES_FRAME: usize = 3;

/// Senders seldom give a content type. JSON begins with ASCII or a byte order mark, and no MsgPack
/// map, array or string does.
pub(super) fn message(
    envelope: &Envelope,
    body: &[u8],
    keeps_properties: bool,
    received_at: f64,
) -> Message {
    let declared = String::from_utf8_lossy(envelope.properties.content_type().unwrap_or_default());
    let is_packed = declared.contains("msgpack")
        || body
            .first()
            .is_some_and(|first| !first.is_ascii() && *first != 0xef);
    let header = wire::plain_header(if is_packed {
        Format::MsgPack
    } else {
        Format::Json
    });
    let frames = [&envelope.key, &header, body, &envelope.properties.0];
    Message::new(
        received_at,
        &frames[..PROPERTIES_FRAME + usize::from(keeps_properties)],
    )
}

/// The body and the properties of a message that has kept them.
pub(crate) fn parts(message: &Message) -> Option<(&[u8], Properties)> {
    let mut frames = message.frames().skip(PROPERTIES_FRAME - 1);
    Some((frames.next()?, Properties(frames.next()?.to_vec())))
}

/// A message's payload as plain JSON. The error is a reason, to be followed by the topic's name.
pub(super) fn json(message: &Message) -> Result<Vec<u8>, &'static str> {
    let decoded = wire::decode(message);
    match decoded.payload {
        _ if decoded.blob_bytes.is_some() => Err("An exchange takes no blobs, as on"),
        Ok(payload) => Ok(payload.to_string().into_bytes()),
        Err(_) => Err("There was no readable payload on"),
    }
}
