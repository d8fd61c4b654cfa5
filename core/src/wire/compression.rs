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
        Ok(match self {
            Self::None => bytes.into(),
            Self::Snappy => snappy(bytes)?.into(),
            Self::Gzip => inflate("gzip", MultiGzDecoder::new(bytes))?.into(),
            Self::Deflate => inflate("deflate", ZlibDecoder::new(bytes))?.into(),
        })
    }
}

fn snappy(bytes: &[u8]) -> Result<Vec<u8>, DecodeError> {
    let failed = |error: snap::Error| {
        DecodeError::Compressed(
            "Snappy",
            error.to_string().trim_start_matches("snappy: ").to_owned(),
        )
    };
    match snap::raw::decompress_len(bytes).map_err(failed)? {
        length if length > MAX_PAYLOAD_BYTES => Err(DecodeError::TooLarge(length)),
        _ => snap::raw::Decoder::new()
            .decompress_vec(bytes)
            .map_err(failed),
    }
}

fn inflate(name: &'static str, decoder: impl Read) -> Result<Vec<u8>, DecodeError> {
    let mut bytes = Vec::new();
    match decoder
        .take(MAX_PAYLOAD_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
    {
        Ok(length) if length > MAX_PAYLOAD_BYTES => Err(DecodeError::ExpandsTooFar),
        Ok(_) => Ok(bytes),
        Err(error) => Err(DecodeError::Compressed(name, error.to_string())),
    }
}
