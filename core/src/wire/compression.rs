//! The ways in which a payload can be compressed.

use std::borrow::Cow;
use std::io::Read;

use flate2::read::{MultiGzDecoder, ZlibDecoder};

use super::{DecodeError, MAX_PAYLOAD_BYTES};

/// More bytes than these are not worth filling with zeros.
const LONG_STRETCH: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Compression {
    None = 0,
    Snappy = 1,
    /// MADS has no numbers for these two. Only an AMQP body that could not be expanded keeps one.
    Gzip = 0xf0,
    Deflate = 0xf1,
}

impl Compression {
    /// As for agents, an unknown number in a header is no compression.
    pub(super) fn of_number(number: u8) -> Self {
        let known = [Self::Snappy, Self::Gzip, Self::Deflate];
        known
            .into_iter()
            .find(|&it| it as u8 == number)
            .unwrap_or(Self::None)
    }

    /// From a `content_encoding`, in which a character set may follow.
    pub(crate) fn of_name(name: &str) -> Self {
        match name
            .split([':', ','])
            .next()
            .unwrap_or_default()
            .trim()
            .to_lowercase()
            .as_str()
        {
            "gzip" | "x-gzip" => Self::Gzip,
            "deflate" | "zlib" => Self::Deflate,
            _ => Self::None,
        }
    }

    pub(crate) fn expand(self, bytes: &[u8]) -> Result<Cow<'_, [u8]>, DecodeError> {
        if self == Self::None {
            return Ok(bytes.into());
        }
        let mut expanded = Vec::new();
        self.expand_in(bytes, &mut expanded)?;
        Ok(expanded.into())
    }

    /// The same, where `buffer` takes what has to be expanded.
    #[inline]
    pub(super) fn expand_in<'a>(
        self,
        bytes: &'a [u8],
        buffer: &'a mut Vec<u8>,
    ) -> Result<&'a [u8], DecodeError> {
        match self {
            Self::None => return Ok(bytes),
            Self::Snappy => snappy(bytes, buffer)?,
            Self::Gzip => inflate("gzip", MultiGzDecoder::new(bytes), buffer)?,
            Self::Deflate => inflate("deflate", ZlibDecoder::new(bytes), buffer)?,
        }
        Ok(buffer)
    }
}

fn snappy(bytes: &[u8], out: &mut Vec<u8>) -> Result<(), DecodeError> {
    let failed = |error: snap::Error| {
        DecodeError::Compressed(
            "Snappy",
            error.to_string().trim_start_matches("snappy: ").to_owned(),
        )
    };
    let length = snap::raw::decompress_len(bytes).map_err(failed)?;
    if length > MAX_PAYLOAD_BYTES {
        return Err(DecodeError::TooLarge(length));
    }
    if length > out.len() + LONG_STRETCH {
        // New zeros cost nothing until they are written over, and a damaged length writes few.
        *out = vec![0; length];
    }
    out.resize(length, 0);
    let mut decoder = snap::raw::Decoder::new();
    decoder.decompress(bytes, out).map(drop).map_err(failed)
}

fn inflate(name: &'static str, decoder: impl Read, out: &mut Vec<u8>) -> Result<(), DecodeError> {
    out.clear();
    match decoder.take(MAX_PAYLOAD_BYTES as u64 + 1).read_to_end(out) {
        Ok(length) if length > MAX_PAYLOAD_BYTES => Err(DecodeError::ExpandsTooFar),
        Ok(_) => Ok(()),
        Err(error) => Err(DecodeError::Compressed(name, error.to_string())),
    }
}
