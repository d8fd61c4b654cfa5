//! The forms of a message that agents of different versions can or cannot read.

use serde::{Deserialize, Serialize};

use super::header::Header;
use super::{Compression, Encoding, Format};

/// What a message looks like from outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    /// With no header.
    CompressedJson,
    /// Uncompressed, and with no header.
    BareJson,
    /// Metadata and bytes, with no header.
    Blob,
    /// Uncompressed, after a header.
    PlainJson,
    /// Anything else after a header, which agents send only with `wire_format = "msgpack"`.
    #[serde(other)]
    MsgPack,
}

impl Form {
    pub(crate) const ALL: [Self; 5] = [
        Self::CompressedJson,
        Self::BareJson,
        Self::Blob,
        Self::PlainJson,
        Self::MsgPack,
    ];

    /// From the frame after the topic, and whether more follow.
    pub(crate) fn of(frame: &[u8], has_more: bool) -> Self {
        match Header::parse(frame) {
            Some(Header {
                format: Format::Json,
                compression: Compression::None,
                blob: false,
                ..
            }) => Self::PlainJson,
            Some(_) => Self::MsgPack,
            None if has_more => Self::Blob,
            // Snappy's data cannot begin so.
            None if frame.starts_with(b"{\"") => Self::BareJson,
            None => Self::CompressedJson,
        }
    }

    /// As the window and the manual call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::CompressedJson => "compressed JSON",
            Self::BareJson => "JSON with no header",
            Self::Blob => "a blob",
            Self::PlainJson => "plain JSON",
            Self::MsgPack => "MsgPack",
        }
    }
}

impl From<Encoding> for Form {
    fn from(encoding: Encoding) -> Self {
        match encoding {
            Encoding::Json => Self::CompressedJson,
            Encoding::PlainJson => Self::PlainJson,
            Encoding::MsgPack => Self::MsgPack,
        }
    }
}
