//! Writes payloads as agents do.

use jiff::Zoned;

use super::Format;
use super::header::plain_header;
use crate::{Value, clock};

/// The form in which a payload is sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// Compressed JSON with no header, which agents of every version read.
    #[default]
    Json,
    /// JSON after a header, for MADS 2.2 and later.
    PlainJson,
    /// MsgPack after a header, for MADS 2.2 and later.
    MsgPack,
}

/// The frames of a message, the topic first, or why there are none.
pub(crate) type Encoded = Result<Vec<Vec<u8>>, EncodeError>;

/// The payload is too large for the form that was asked for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the payload cannot be encoded: {0}")]
pub struct EncodeError(String);

/// A message of that payload.
pub fn encode(topic: &[u8], payload: &Value, encoding: Encoding) -> Encoded {
    let failed = |error: &dyn ToString| EncodeError(error.to_string());
    let json = || payload.to_string().into_bytes();
    Ok(match encoding {
        Encoding::Json => {
            let compressed = snap::raw::Encoder::new().compress_vec(&json());
            vec![topic.into(), compressed.map_err(|error| failed(&error))?]
        }
        Encoding::PlainJson => vec![topic.into(), plain_header(Format::Json), json()],
        Encoding::MsgPack => {
            let packed = rmp_serde::to_vec(payload).map_err(|error| failed(&error))?;
            vec![topic.into(), plain_header(Format::MsgPack), packed]
        }
    })
}

/// Adds to an object the fields that agents add to theirs, unless it has them.
pub fn stamp(payload: &mut Value, timecode_fps: u32) {
    let Value::Object(entries) = payload else {
        return;
    };
    let now = Zoned::now();
    let date = now.strftime("%Y-%m-%dT%H:%M:%S%.3f%z").to_string();
    let stamps = [
        ("agent_id", "".into()),
        ("hostname", Value::Text(crate::host::name())),
        ("timecode", clock::timecode(&now, timecode_fps).into()),
        ("timestamp", Value::object([("$date", Value::Text(date))])),
    ];
    for (key, value) in stamps {
        if entries.iter().all(|(present, _)| present != key) {
            entries.push((key.to_owned(), value));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::{Message, decode};

    #[test]
    fn each_encoding_reads_back_with_its_stamps() {
        let mut payload = Value::object([("hostname", "mine".into())]);
        stamp(&mut payload, 25);
        assert_eq!(payload.get("hostname"), Some(&"mine".into()));
        let date = payload.get("timestamp").unwrap().get("$date").unwrap();
        assert_eq!(
            date.as_str().unwrap().len(),
            "2026-03-30T19:49:53.005+0200".len()
        );

        for (encoding, count) in [
            (Encoding::Json, 2),
            (Encoding::PlainJson, 3),
            (Encoding::MsgPack, 3),
        ] {
            let frames = encode(b"t", &payload, encoding).unwrap();
            assert_eq!(frames.len(), count);
            assert_eq!(
                decode(&Message::new(0.0, &frames)).payload.unwrap(),
                payload
            );
        }
    }
}
