//! Writes payloads as agents do.

use jiff::Zoned;
use serde::{Deserialize, Serialize};

use super::{Compression, Format, header};
use crate::{Value, clock};

/// The form in which a payload is sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Encoding {
    /// Compressed JSON with no header, which agents of every version read.
    #[default]
    Json,
    /// Uncompressed JSON after a header, for MADS 2.2 and later. It is all that boards read.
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
    if encoding == Encoding::MsgPack {
        let packed = rmp_serde::to_vec(payload).map_err(|error| EncodeError(error.to_string()))?;
        return Ok(vec![
            topic.into(),
            header(Format::MsgPack, Compression::None),
            packed,
        ]);
    }
    encode_json(
        topic,
        payload.to_string().as_bytes(),
        encoding == Encoding::Json,
    )
}

/// The same for a payload that is JSON text already.
pub(crate) fn encode_json(topic: &[u8], json: &[u8], compresses: bool) -> Encoded {
    if !compresses {
        return Ok(vec![
            topic.into(),
            header(Format::Json, Compression::None),
            json.into(),
        ]);
    }
    let compressed = snap::raw::Encoder::new().compress_vec(json);
    Ok(vec![
        topic.into(),
        compressed.map_err(|error| EncodeError(error.to_string()))?,
    ])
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
