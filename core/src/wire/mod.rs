//! From frames to payloads and back.

mod compression;
mod decode;
mod embedded;
mod encode;
mod form;
mod header;
mod message;
mod packed;
mod parse;
mod payloads;
mod rewrite;
mod segment;
mod selection;
mod shared_blob;
mod side_by_side;

pub(crate) use compression::Compression;
pub(crate) use decode::decode_opened;
pub use decode::{DecodeError, Decoded, Format, decode};
pub use encode::{EncodeError, Encoding, encode, stamp};
pub(crate) use encode::{Encoded, encode_json};
pub use form::Form;
pub(crate) use header::header;
pub use message::Message;
pub(crate) use packed::Packer;
pub use parse::parse_json;
pub(crate) use payloads::{PayloadReader, decode_selection};
pub(crate) use rewrite::{replace_values, rewrite};
pub(crate) use selection::Selection;
pub(crate) use shared_blob::is_reference;
pub use side_by_side::side_by_side;

/// The largest payload that is decoded, after decompression. A blob's bytes have no limit.
pub const MAX_PAYLOAD_BYTES: usize = 64 << 20;
/// The deepest nesting of arrays and objects that is decoded.
pub const MAX_DEPTH: usize = 100;
/// The most values in one payload. One byte on the wire can become 32 in memory.
pub const MAX_VALUES: usize = 4_000_000;
