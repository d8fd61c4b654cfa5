//! The ways in which a payload can be compressed.

use std::borrow::Cow;
use std::io::Read;

use flate2::read::{MultiGzDecoder, ZlibDecoder};

use super::{DecodeError, MAX_PAYLOAD_BYTES};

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
            Self::Snappy => return snappy(bytes, buffer),
            Self::Gzip => inflate("gzip", MultiGzDecoder::new(bytes), buffer)?,
            Self::Deflate => inflate("deflate", ZlibDecoder::new(bytes), buffer)?,
        }
        Ok(buffer)
    }
}

/// The buffer may be longer than the result, unless it was empty.
#[inline]
fn snappy<'a>(bytes: &[u8], buffer: &'a mut Vec<u8>) -> Result<&'a [u8], DecodeError> {
    let mut decoder = snap::raw::Decoder::new();
    let mut outcome = decoder.decompress(bytes, buffer);
    if let Err(snap::Error::BufferTooSmall { min, .. }) = outcome {
        let length = min as usize;
        if length > MAX_PAYLOAD_BYTES {
            return Err(DecodeError::TooLarge(length));
        }
        // New zeros cost nothing until they are written over, and a damaged length writes few.
        *buffer = vec![0; length];
        outcome = decoder.decompress(bytes, buffer);
    }
    match outcome {
        Ok(length) => Ok(&buffer[..length]),
        Err(error) => {
            let cause = error.to_string().trim_start_matches("snappy: ").to_owned();
            Err(DecodeError::Compressed("Snappy", cause))
        }
    }
}

fn inflate(name: &'static str, decoder: impl Read, out: &mut Vec<u8>) -> Result<(), DecodeError> {
    out.clear();
    match decoder.take(MAX_PAYLOAD_BYTES as u64 + 1).read_to_end(out) {
        Ok(length) if length > MAX_PAYLOAD_BYTES => Err(DecodeError::ExpandsTooFar),
        Ok(_) => Ok(()),
        Err(error) => Err(DecodeError::Compressed(name, error.to_string())),
    }
}
