//! Finds the payload among a message's frames, and reads it.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::embedded::open_strings;
use super::header::Header;
use super::parse::parse;
use super::selection::WHOLE;
use super::{Compression, MAX_DEPTH, MAX_PAYLOAD_BYTES, MAX_VALUES, Message};
use crate::Value;

/// How a payload is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// JSON text.
    Json,
    /// MessagePack.
    MsgPack,
    /// Bytes that could not be read as either.
    Raw,
}

/// Why a payload can only be shown as bytes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// There is no frame where the payload should be.
    #[error("the message has no payload frame")]
    NoPayload,
    /// More frames than any form without a header has.
    #[error("{0} frames with no MADS header: agents send two or three")]
    TooManyFrames(usize),
    /// The header announces a blob that is not there.
    #[error("the header announces a blob, but its frame is missing")]
    NoBlob,
    /// Decompression failed.
    #[error("not {0} data: {1}")]
    Compressed(&'static str, String),
    /// A message with no header is in none of the forms that agents send.
    #[error("{0}. If it is not from MADS, name its format with --format json or --format msgpack")]
    Undeclared(Box<DecodeError>),
    /// Parsing failed.
    #[error("not JSON: {0}")]
    Json(String),
    /// Parsing failed.
    #[error("not MsgPack: {0}")]
    MsgPack(String),
    /// Past [`MAX_PAYLOAD_BYTES`].
    #[error("a payload of {0} bytes is past the limit of {limit} MiB", limit = MAX_PAYLOAD_BYTES >> 20)]
    TooLarge(usize),
    /// The same, where the size is not known.
    #[error("it expands past the limit of {limit} MiB", limit = MAX_PAYLOAD_BYTES >> 20)]
    ExpandsTooFar,
    /// Past [`MAX_DEPTH`].
    #[error("nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
    /// Past [`MAX_VALUES`].
    #[error("holds more than {MAX_VALUES} values")]
    TooManyValues,
}

/// What a message says.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Decoded {
    /// How the payload was written; [`Format::Raw`] if it could not be read.
    pub format: Format,
    /// Whether it was compressed.
    pub compressed: bool,
    /// The payload, or a blob's metadata.
    pub payload: Result<Value, DecodeError>,
    /// The size of the blob that came with it.
    pub blob_bytes: Option<usize>,
}

/// The payload frame, and what the other frames say about it.
pub(super) struct Layout<'a> {
    payload: &'a [u8],
    /// Which frame that is.
    pub position: usize,
    pub format: Format,
    pub compression: Compression,
    blob: Option<&'a [u8]>,
}

/// Reads any form that a MADS agent sends. It never fails: what is wrong is part of the result.
pub fn decode(message: &Message) -> Decoded {
    let decoded = read(message, |layout| {
        let mut expanded = Vec::new();
        let bytes = layout.uncompressed_in(&mut expanded)?;
        Ok(Decoded {
            format: layout.format,
            compressed: layout.compression != Compression::None,
            payload: Ok(parse(bytes, layout.format, &WHOLE)?),
            blob_bytes: layout.blob.map(<[u8]>::len),
        })
    });
    match decoded {
        Ok(decoded) => decoded,
        Err(error) => Decoded {
            format: Format::Raw,
            compressed: false,
            payload: Err(error),
            blob_bytes: None,
        },
    }
}

/// The same for pointers, which can step into strings that hold JSON.
pub(crate) fn decode_opened(message: &Message) -> Decoded {
    let mut decoded = decode(message);
    decoded.payload.iter_mut().for_each(open_strings);
    decoded
}

/// Finds a message's payload for `parse`.
#[inline]
pub(super) fn read<T>(
    message: &Message,
    parse: impl FnOnce(Layout<'_>) -> Result<T, DecodeError>,
) -> Result<T, DecodeError> {
    use DecodeError::{Compressed, Json, NoPayload, TooLarge, TooManyFrames, Undeclared};
    let is_undeclared =
        || message.declared.is_none() && message.parts().next().and_then(Header::parse).is_none();
    Layout::of(message)
        .and_then(parse)
        .map_err(|error| match error {
            NoPayload | TooManyFrames(_) | Compressed(..) | Json(_) | TooLarge(_)
                if is_undeclared() =>
            {
                Undeclared(error.into())
            }
            other => other,
        })
}

/// Reads `json` or `msgpack`.
impl FromStr for Format {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "json" => Ok(Self::Json),
            "msgpack" => Ok(Self::MsgPack),
            _ => Err("expected json or msgpack"),
        }
    }
}

impl Message {
    /// The bytes that came with the payload, if it is a blob's metadata.
    pub fn blob(&self) -> Option<&[u8]> {
        Layout::of(self).ok()?.blob
    }

    /// About the size of its payload once that is expanded. Nothing is decoded.
    pub(crate) fn payload_bytes(&self) -> usize {
        match Layout::of(self) {
            Ok(layout) if layout.compression == Compression::Snappy => {
                snap::raw::decompress_len(layout.payload).unwrap_or(0)
            }
            Ok(layout) => layout.payload.len(),
            Err(_) => 0,
        }
    }

    /// The format that the frames announce. Nothing is decoded, so the real format may differ.
    pub fn format(&self) -> Format {
        Layout::of(self).map_or(Format::Raw, |layout| layout.format)
    }
}

impl<'a> Layout<'a> {
    #[inline]
    pub(super) fn of(message: &'a Message) -> Result<Self, DecodeError> {
        if let Some((format, (position, payload))) = message
            .declared
            .and_then(|it| Some((it, message.frames().enumerate().last()?)))
        {
            return Ok(Self {
                payload,
                position,
                format,
                compression: Compression::None,
                blob: None,
            });
        }
        let mut frames = message.parts();
        let first = frames.next().ok_or(DecodeError::NoPayload)?;
        if let Some(header) = Header::parse(first) {
            let payload = frames.next().ok_or(DecodeError::NoPayload)?;
            let blob = if header.blob && !header.shared_memory {
                Some(frames.next().ok_or(DecodeError::NoBlob)?)
            } else {
                None
            };
            return Ok(Self {
                payload,
                position: 2,
                format: header.format,
                compression: header.compression,
                blob,
            });
        }
        let blob = frames.next();
        let compression = if blob.is_some() || is_plain_json(first) {
            Compression::None
        } else {
            Compression::Snappy
        };
        match frames.count() {
            0 => Ok(Self {
                payload: first,
                position: message.has_topic().into(),
                format: Format::Json,
                compression,
                blob,
            }),
            surplus => Err(DecodeError::TooManyFrames(3 + surplus)),
        }
    }

    #[inline]
    pub(super) fn uncompressed_in<'b>(
        &self,
        buffer: &'b mut Vec<u8>,
    ) -> Result<&'b [u8], DecodeError>
    where
        'a: 'b,
    {
        self.compression.expand_in(self.payload, buffer)
    }
}

/// Agents up to 2.0 could send their JSON uncompressed, in the same two frames. A Snappy block
/// begins with its length, which for 123 bytes is `{`, so the first byte alone cannot tell.
fn is_plain_json(frame: &[u8]) -> bool {
    match frame {
        [
            b'{' | b'[' | b'"' | b' ' | b'\t' | b'\r' | b'\n' | b'-' | b'0'..=b'9',
            ..,
        ]
        | [b't' | b'f' | b'n' | b'i' | b'N' | b'I', ..] => {
            // As a Snappy length, such a byte means under 128 bytes.
            let mut snappy = snap::raw::Decoder::new();
            snappy.decompress(frame, &mut [0; 128]).is_err()
        }
        _ => frame.starts_with("\u{feff}".as_bytes()) && Compression::Snappy.expand(frame).is_err(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::wire::{Selection, decode_selection};

    const JSON: &[u8] = br#"{"a":1}"#;
    const PACKED: &[u8] = b"\x81\xa1a\x01";

    fn header(format: u8, compression: u8, flags: u8) -> Vec<u8> {
        [&b"MADS\x01"[..], &[format, compression, flags], &[0; 4]].concat()
    }

    fn snappy(bytes: &[u8]) -> Vec<u8> {
        snap::raw::Encoder::new().compress_vec(bytes).unwrap()
    }

    fn decoded(parts: &[&[u8]]) -> Decoded {
        decode(&Message::new(0.0, &[&[&b"t"[..]], parts].concat()))
    }

    #[track_caller]
    fn check(parts: &[&[u8]], format: Format, compressed: bool, blob_bytes: Option<usize>) {
        let payload = Ok(Value::object([("a", Value::Integer(1))]));
        let expected = Decoded {
            format,
            compressed,
            payload,
            blob_bytes,
        };
        assert_eq!(decoded(parts), expected);
    }

    #[test]
    fn reads_every_form_that_agents_send() {
        use Format::{Json, MsgPack};
        check(&[&snappy(JSON)], Json, true, None);
        check(&[JSON], Json, false, None);
        check(&[JSON, b"abc"], Json, false, Some(3));
        check(&[&header(0, 0, 0), JSON], Json, false, None);
        check(&[&header(7, 7, 0), JSON, b"surplus"], Json, false, None);
        check(&[&header(1, 1, 0), &snappy(PACKED)], MsgPack, true, None);
        check(&[&header(1, 0, 1), PACKED, b"ab"], MsgPack, false, Some(2));
        check(&[&header(1, 0, 3), PACKED, b""], MsgPack, false, None);
        check(&[&header(1, 0, 2), PACKED], MsgPack, false, None);
    }

    #[test]
    fn compressed_json_whose_length_looks_like_a_brace_is_still_compressed() {
        let padded = [JSON, &[b' '; 116]].concat();
        assert_eq!(snappy(&padded)[0], b'{');
        check(&[&snappy(&padded)], Format::Json, true, None);
    }

    #[test]
    fn says_why_a_message_cannot_be_read() {
        let cases: [(&[&[u8]], &str, bool); 8] = [
            (&[], "no payload frame", true),
            (&[&header(0, 0, 0)], "no payload frame", false),
            (&[&header(0, 0, 1), JSON], "its frame is missing", false),
            (&[JSON, JSON, JSON], "4 frames", true),
            (&[b"\x80\x80\x80\x40"], "134217728 bytes", true),
            (&[PACKED], "not Snappy", true),
            (&[b"{\"a\":"], "not JSON", true),
            (&[&header(0, 0xf0, 0), JSON], "not gzip", false),
        ];
        for (parts, cause, names_the_option) in cases {
            let error = decoded(parts).payload.unwrap_err().to_string();
            assert!(
                error.contains(cause) && error.contains("--format") == names_the_option,
                "{error}"
            );
        }
    }

    #[test]
    fn an_odd_byte_does_not_cost_the_message_in_any_form() {
        let sent = b"\xef\xbb\xbf{\"a\":1}\0\0";
        check(&[sent], Format::Json, false, None);
        check(&[&snappy(sent)], Format::Json, true, None);
        check(
            &[&header(1, 0, 0), b"\x81\xc4\x01a\x01"],
            Format::MsgPack,
            false,
            None,
        );
    }

    #[test]
    fn a_declared_format_is_that_of_the_last_frame() {
        let cases: [(&[&[u8]], Format, &str); 3] = [
            (&[b"t", PACKED], Format::MsgPack, "t"),
            (&[b"t", b"", b"id", JSON], Format::Json, "t"),
            (&[JSON], Format::Json, ""),
        ];
        for (frames, format, topic) in cases {
            let mut message = Message::new(0.0, frames);
            message.declare(Some(format));
            assert_eq!(
                (
                    message.topic(),
                    decode(&message).payload.unwrap().to_string().as_bytes()
                ),
                (topic.as_bytes(), JSON)
            );
        }
    }

    #[test]
    fn a_pointer_steps_into_a_string_that_stays_a_string() {
        let json = r#"{"b":" {\"v\":[4.5],\"c\":\"[7]\"}","x":"{open"}"#;
        let pointers =
            ["/b", "/b/v/0", "/b/c/0", "/x"].map(|it| it.parse::<crate::Pointer>().unwrap());
        let selection = Selection::of(pointers.iter().map(crate::Pointer::steps));
        let payload = decode_selection(&Message::new(0.0, &["t", json]), &selection).unwrap();
        assert_eq!(payload.to_string(), json);
        assert_eq!(
            pointers.map(|it| it.find(&payload).unwrap().as_point()),
            [None, Some(4.5), Some(7.0), None]
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_frames_give_a_payload_or_a_reason(
            flags in proptest::option::of((0..3u8, 0..3u8, 0..4u8)),
            parts in proptest::collection::vec(proptest::collection::vec(any::<u8>(), 0..24), 0..4),
        ) {
            let header = flags.map(|(format, compression, flags)| header(format, compression, flags));
            let parts: Vec<&[u8]> = header.iter().chain(&parts).map(Vec::as_slice).collect();
            let decoded = decoded(&parts);
            prop_assert_eq!(decoded.payload.is_err(), decoded.format == Format::Raw);
        }
    }
}
