//! Between an AMQP message and the frames of a MADS one.

use super::envelope::{Envelope, Properties};
use crate::wire::{self, Compression, Format, Message};

/// The index of the optional frame of properties. It follows the key, the header and the body. If
/// the body came compressed, one more frame has it as it came.
const PROPERTIES_FRAME: usize = 3;

/// Senders seldom give a content type. JSON begins with ASCII or a byte order mark, and no MsgPack
/// map, array or string does.
pub(super) fn message(
    envelope: &Envelope,
    body: &[u8],
    keeps_properties: bool,
    received_at: f64,
) -> Message {
    let Envelope { key, properties } = envelope;
    let declared = String::from_utf8_lossy(properties.content_type().unwrap_or_default());
    let compression = compression(properties);
    // A body that cannot be expanded is kept as it is, and the decoder says why.
    let (payload, left) = match compression.expand(body) {
        Ok(payload) => (payload, Compression::None),
        Err(_) => (body.into(), compression),
    };
    let is_packed = declared.contains("msgpack")
        || payload
            .first()
            .is_some_and(|first| !first.is_ascii() && *first != 0xef);
    let header = wire::header(
        if is_packed {
            Format::MsgPack
        } else {
            Format::Json
        },
        left,
    );
    let kept = usize::from(keeps_properties) * (1 + usize::from(left != compression));
    Message::new(
        received_at,
        &[key, &header, &*payload, &properties.0, body][..PROPERTIES_FRAME + kept],
    )
}

pub(super) fn compression(properties: &Properties) -> Compression {
    Compression::of_name(&String::from_utf8_lossy(
        properties.content_encoding().unwrap_or_default(),
    ))
}

/// The body and the properties of a message that has kept them.
pub(crate) fn parts(message: &Message) -> Option<(&[u8], Properties)> {
    let mut frames = message.frames().skip(PROPERTIES_FRAME - 1);
    let body = frames.next()?;
    let properties = Properties(frames.next()?.to_vec());
    Some((frames.next().unwrap_or(body), properties))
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
