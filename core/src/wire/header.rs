//! The twelve bytes that describe a payload, in MADS 2.2 and later.

use super::{Compression, Format};

const MAGIC: &[u8; 4] = b"MADS";
const BLOB: u8 = 0x01;
const SHARED_MEMORY: u8 = 0x02;

#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    pub format: Format,
    pub compression: Compression,
    /// A frame of bytes follows the payload, which is then its metadata.
    pub blob: bool,
    /// The blob's bytes are in shared memory, and never cross the broker.
    pub shared_memory: bool,
}

impl Header {
    /// As lenient as agents are: unknown formats read as JSON, unknown compressions as none.
    pub(super) fn parse(frame: &[u8]) -> Option<Self> {
        let &[_version, format, compression, flags, _, _, _, _] = frame.strip_prefix(MAGIC)? else {
            return None;
        };
        Some(Self {
            format: match format {
                1 => Format::MsgPack,
                _ => Format::Json,
            },
            compression: Compression::of_number(compression),
            blob: flags & BLOB != 0,
            shared_memory: flags & SHARED_MEMORY != 0,
        })
    }
}

/// The header of a payload with no blob.
pub(crate) fn header(format: Format, compression: Compression) -> Vec<u8> {
    let fields: [u8; 4] = [1, u8::from(format == Format::MsgPack), compression as u8, 0];
    [*MAGIC, fields, crate::PROTOCOL_NUMBER.to_be_bytes()].concat()
}

/// A reference's header, for when its blob follows as a frame.
pub(super) fn for_inline_blob(frame: &[u8]) -> Vec<u8> {
    const FLAGS_AT: usize = 7;
    let inline = |(at, byte): (usize, &u8)| {
        if at == FLAGS_AT {
            (byte | BLOB) & !SHARED_MEMORY
        } else {
            *byte
        }
    };
    frame.iter().enumerate().map(inline).collect()
}
