//! The bytes of a bag: a header, records, and an index that is written last.
//!
//! | Part | Layout, little-endian |
//! |---|---|
//! | header | `MBAG`, u32 version, u32 flags |
//! | record | u32 length, i64 nanoseconds, sized topic, u32 count, sized parts, u32 CRC if flagged |
//! | footer | `MBFT`, u64 count, i64 first time, i64 last time, u64 offset of each record |
//! | trailer | `MBTR`, u64 offset of the footer, u32 version |

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::wire::Message;

/// The largest record that is written or read.
pub(crate) const MAX_RECORD_BYTES: usize = 1 << 30;

pub(super) const VERSION: u32 = 1;
pub(super) const HAS_CRC: u32 = 1;
pub(super) const HEADER: &[u8; 4] = b"MBAG";
pub(super) const FOOTER: &[u8; 4] = b"MBFT";
pub(super) const TRAILER: &[u8; 4] = b"MBTR";
pub(super) const HEADER_BYTES: u64 = 12;
/// The size of the footer without its list of offsets.
pub(super) const FOOTER_BYTES: u64 = 28;
pub(super) const TRAILER_BYTES: u64 = 16;

/// Why a recording cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum BagError {
    #[error("{} is not a MADS recording", path.display())]
    NotABag { path: PathBuf },
    #[error("{} is a recording of version {version}, and only version {VERSION} is known", path.display())]
    Version { path: PathBuf, version: u32 },
    #[error("{} already exists", path.display())]
    Exists { path: PathBuf },
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot write {}: {cause}. Its first {kept} messages are whole", path.display())]
    Write {
        path: PathBuf,
        cause: io::Error,
        kept: u64,
    },
    #[error("cannot create {}: {cause}", path.display())]
    Create { path: PathBuf, cause: io::Error },
}

impl BagError {
    pub(super) fn creating(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| match cause.kind() {
            io::ErrorKind::AlreadyExists => Self::Exists {
                path: path.to_owned(),
            },
            _ => Self::Create {
                path: path.to_owned(),
                cause,
            },
        }
    }

    pub(super) fn reading(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| Self::Read {
            path: path.to_owned(),
            cause,
        }
    }
}

/// Rounds to microseconds: in an `f64` of seconds since 1970, the finer digits are noise.
pub(crate) fn nanoseconds(seconds: f64) -> i64 {
    ((seconds * 1e6).round() as i64).saturating_mul(1000)
}

/// What a message adds to a file: its record, and its place in the index.
pub(crate) fn size_of(message: &Message) -> u64 {
    28 + message
        .frames()
        .map(|frame| 4 + frame.len() as u64)
        .sum::<u64>()
}

/// Appends a record, unless it would be too large.
pub(super) fn encode(message: &Message, out: &mut Vec<u8>) -> bool {
    let length: usize = 16
        + message
            .frames()
            .map(|frame| 4 + frame.len())
            .sum::<usize>()
            .max(4);
    if length > MAX_RECORD_BYTES {
        return false;
    }
    out.extend((length as u32).to_le_bytes());
    let start = out.len();
    put_body(nanoseconds(message.received_at()), message.frames(), out);
    out.extend(crc32fast::hash(&out[start..]).to_le_bytes());
    true
}

/// The start of a bag.
pub(crate) fn header(flags: u32) -> Vec<u8> {
    [*HEADER, VERSION.to_le_bytes(), flags.to_le_bytes()].concat()
}

/// Appends a record with no CRC.
#[inline]
pub(crate) fn put_plain_record<'a>(
    nanoseconds: i64,
    frames: impl Iterator<Item = &'a [u8]>,
    out: &mut Vec<u8>,
) {
    out.extend_from_slice(&[0; 4]);
    let start = out.len();
    put_body(nanoseconds, frames, out);
    let length = (out.len() - start) as u32;
    out[start - 4..start].copy_from_slice(&length.to_le_bytes());
}

/// The records with no CRC at the start of `bytes`, each with its place there.
pub(crate) fn plain_records(bytes: &[u8]) -> impl Iterator<Item = (Record<'_>, Range<usize>)> {
    let mut rest = bytes;
    std::iter::from_fn(move || {
        let start = bytes.len() - rest.len();
        let record = Record::decode(take_sized(&mut rest)?, false)?;
        Some((record, start..bytes.len() - rest.len()))
    })
}

#[inline]
fn put_body<'a>(nanoseconds: i64, mut frames: impl Iterator<Item = &'a [u8]>, out: &mut Vec<u8>) {
    let put_sized = |bytes: &[u8], out: &mut Vec<u8>| {
        out.extend_from_slice(&(bytes.len() as u32).to_le_bytes());
        out.extend_from_slice(bytes);
    };
    out.extend_from_slice(&nanoseconds.to_le_bytes());
    put_sized(frames.next().unwrap_or_default(), out);
    let count_at = out.len();
    out.extend_from_slice(&[0; 4]);
    let mut count: u32 = 0;
    for part in frames {
        put_sized(part, out);
        count += 1;
    }
    out[count_at..count_at + 4].copy_from_slice(&count.to_le_bytes());
}

/// A record in which nothing is wrong.
pub(crate) struct Record<'a> {
    pub nanoseconds: i64,
    pub received_at: f64,
    topic: &'a [u8],
    /// Each after its size.
    parts: &'a [u8],
}

impl<'a> Record<'a> {
    /// Reads what follows a record's length.
    #[inline]
    pub(super) fn decode(mut body: &'a [u8], has_crc: bool) -> Option<Self> {
        if has_crc {
            let (checked, crc) = body.split_last_chunk()?;
            body = (crc32fast::hash(checked) == u32::from_le_bytes(*crc)).then_some(checked)?;
        }
        let nanoseconds = i64::from_le_bytes(take(&mut body)?);
        let topic = take_sized(&mut body)?;
        let count = u32::from_le_bytes(take(&mut body)?);
        let parts = body;
        for _ in 0..count {
            take_sized(&mut body)?;
        }
        let fraction = (nanoseconds % 1_000_000_000) as f64 / 1e9;
        body.is_empty().then_some(Self {
            nanoseconds,
            received_at: (nanoseconds / 1_000_000_000) as f64 + fraction,
            topic,
            parts,
        })
    }

    /// The topic first.
    pub(crate) fn frames(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let mut parts = self.parts;
        std::iter::once(self.topic).chain(std::iter::from_fn(move || take_sized(&mut parts)))
    }
}

#[inline]
pub(crate) fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

#[inline]
pub(crate) fn take_sized<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u32::from_le_bytes(take(bytes)?);
    bytes.split_off(..length as usize)
}
