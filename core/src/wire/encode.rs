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

/// The frames of a message, the topic first.
pub fn encode(topic: &[u8], payload: &Value, encoding: Encoding) -> Vec<Vec<u8>> {
    let with_header =
        |format: Format, body: Vec<u8>| vec![topic.into(), plain_header(format), body];
    if encoding == Encoding::MsgPack
        && let Ok(packed) = rmp_serde::to_vec(payload)
    {
        return with_header(Format::MsgPack, packed);
    }
    let json: Vec<u8> = payload.to_string().into_bytes();
    // Snappy refuses only what is over 4 GiB, which then goes uncompressed.
    if encoding == Encoding::Json
        && let Ok(compressed) = snap::raw::Encoder::new().compress_vec(&json)
    {
        return vec![topic.into(), compressed];
    }
    with_header(Format::Json, json)
}

/// Adds to an object the fields that agents add to theirs, unless it has them.
pub fn stamp(payload: &mut Value, timecode_fps: u32) {
    let Value::Object(entries) = payload else {
        return;
    };
    let now = Zoned::now();
    let date: String = now.strftime("%Y-%m-%dT%H:%M:%S%.3f%z").to_string();
    let stamps: [(&str, Value); 4] = [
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
            let frames = encode(b"t", &payload, encoding);
            assert_eq!(frames.len(), count);
            assert_eq!(
                decode(&Message::new(0.0, &frames)).payload.unwrap(),
                payload
            );
        }
    }
}
