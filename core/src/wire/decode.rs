//! Finds the payload among a message's frames, and reads it.

use std::borrow::Cow;

use super::header::Header;
use super::parse::{parse_json_parts, parse_msgpack_parts};
use super::selection::{Selection, WHOLE};
use super::{MAX_DEPTH, MAX_PAYLOAD_BYTES, MAX_VALUES, Message};
use crate::Value;

/// How a payload is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    #[error("not Snappy data: {0}")]
    Snappy(String),
    /// Parsing failed.
    #[error("not JSON: {0}")]
    Json(String),
    /// Parsing failed.
    #[error("not MsgPack: {0}")]
    MsgPack(String),
    /// Past [`MAX_PAYLOAD_BYTES`].
    #[error("a payload of {0} bytes is past the limit of {limit} MiB", limit = MAX_PAYLOAD_BYTES >> 20)]
    TooLarge(usize),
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
    pub compressed: bool,
    blob: Option<&'a [u8]>,
}

/// Reads any form that a MADS agent sends. It never fails: what is wrong is part of the result.
pub fn decode(message: &Message) -> Decoded {
    let read = |layout: Layout<'_>| {
        Ok(Decoded {
            format: layout.format,
            compressed: layout.compressed,
            payload: Ok(layout.read(&WHOLE)?),
            blob_bytes: layout.blob.map(<[u8]>::len),
        })
    };
    Layout::of(message)
        .and_then(read)
        .unwrap_or_else(|error: DecodeError| Decoded {
            format: Format::Raw,
            compressed: false,
            payload: Err(error),
            blob_bytes: None,
        })
}

/// The payload with only the selected parts. Other keys are left out, and other items are null.
pub(crate) fn decode_selection(
    message: &Message,
    selection: &Selection,
) -> Result<Value, DecodeError> {
    Layout::of(message)?.read(selection)
}

impl Message {
    /// The bytes that came with the payload, if it is a blob's metadata.
    pub fn blob(&self) -> Option<&[u8]> {
        Layout::of(self).ok()?.blob
    }

    /// The format that the frames announce. Nothing is decoded, so the real format may differ.
    pub fn format(&self) -> Format {
        Layout::of(self).map_or(Format::Raw, |layout| layout.format)
    }
}

impl<'a> Layout<'a> {
    pub(super) fn of(message: &'a Message) -> Result<Self, DecodeError> {
        let mut frames = message.frames().skip(1);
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
                compressed: header.compressed,
                blob,
            });
        }
        let blob = frames.next();
        match frames.count() {
            0 => Ok(Self {
                payload: first,
                position: 1,
                format: Format::Json,
                compressed: blob.is_none() && !is_plain_json(first),
                blob,
            }),
            surplus => Err(DecodeError::TooManyFrames(3 + surplus)),
        }
    }

    pub(crate) fn uncompressed(&self) -> Result<Cow<'a, [u8]>, DecodeError> {
        Ok(if self.compressed {
            decompress(self.payload)?.into()
        } else {
            self.payload.into()
        })
    }

    fn read(&self, selection: &Selection) -> Result<Value, DecodeError> {
        let bytes = self.uncompressed()?;
        match self.format {
            Format::MsgPack => parse_msgpack_parts(&bytes, selection),
            _ => parse_json_parts(&bytes, selection),
        }
    }
}

/// Agents up to 2.0 could send their JSON uncompressed, in the same two frames. A Snappy block
/// begins with its length, which for 123 bytes is `{`, so the first byte alone cannot tell.
fn is_plain_json(frame: &[u8]) -> bool {
    let could_begin_json = |byte: &u8| b"{[\" \t\r\n-0123456789tfnNI".contains(byte);
    // As a Snappy length, such a byte means under 128 bytes, so trying to decompress is cheap.
    frame.first().is_some_and(could_begin_json) && decompress(frame).is_err()
}

fn decompress(frame: &[u8]) -> Result<Vec<u8>, DecodeError> {
    let failed = |error: snap::Error| {
        let text = error.to_string();
        DecodeError::Snappy(text.trim_start_matches("snappy: ").to_owned())
    };
    match snap::raw::decompress_len(frame).map_err(failed)? {
        length if length > MAX_PAYLOAD_BYTES => Err(DecodeError::TooLarge(length)),
        _ => snap::raw::Decoder::new()
            .decompress_vec(frame)
            .map_err(failed),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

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
        let error = |parts: &[&[u8]]| decoded(parts).payload.unwrap_err();
        assert_eq!(error(&[]), DecodeError::NoPayload);
        assert_eq!(error(&[&header(0, 0, 0)]), DecodeError::NoPayload);
        assert_eq!(error(&[&header(0, 0, 1), JSON]), DecodeError::NoBlob);
        assert_eq!(error(&[JSON, JSON, JSON]), DecodeError::TooManyFrames(4));
        assert_eq!(
            error(&[b"\x80\x80\x80\x40"]),
            DecodeError::TooLarge(1 << 27)
        );
        assert!(matches!(error(&[b"\x05\xff"]), DecodeError::Snappy(_)));
        assert!(matches!(error(&[b"{\"a\":"]), DecodeError::Json(_)));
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
