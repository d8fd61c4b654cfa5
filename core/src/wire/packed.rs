//! The frames of messages in memory: each frame after its length.

use std::fmt;
use std::num::NonZeroU64;
use std::ops::{Deref, Range};
use std::sync::Arc;

use super::Message;

const LENGTH_BYTES: usize = size_of::<usize>();

/// Those of one message, in one allocation at most, and none of libzmq's.
#[derive(Clone)]
pub(super) enum Packed {
    Own(Arc<[u8]>),
    Shared(Arc<Vec<u8>>, Range<u32>),
}

/// Gathers messages in one buffer.
#[derive(Clone, Debug, Default)]
pub(crate) struct Packer {
    bytes: Vec<u8>,
    entries: Vec<Entry>,
}

#[derive(Clone, Debug)]
struct Entry {
    received_at: f64,
    publisher: Option<NonZeroU64>,
    bytes: Range<usize>,
}

impl Packed {
    pub(super) fn of(frames: &[impl AsRef<[u8]>]) -> Self {
        let sizes = frames.iter().map(|it| LENGTH_BYTES + it.as_ref().len());
        let mut bytes: Vec<u8> = Vec::with_capacity(sizes.sum());
        for frame in frames {
            pack(frame.as_ref(), &mut bytes);
        }
        Self::Own(bytes.into())
    }

    #[inline]
    pub(super) fn frames(&self) -> impl Iterator<Item = &[u8]> {
        let mut rest: &[u8] = self;
        std::iter::from_fn(move || {
            let (length, after) = rest.split_first_chunk::<LENGTH_BYTES>()?;
            let (frame, after) = after.split_at_checked(usize::from_ne_bytes(*length))?;
            rest = after;
            Some(frame)
        })
    }
}

impl Packer {
    /// With room for that many messages, whose frames and lengths take that many bytes.
    pub(crate) fn with_capacity(messages: usize, bytes: usize) -> Self {
        Self {
            bytes: Vec::with_capacity(bytes),
            entries: Vec::with_capacity(messages),
        }
    }

    /// With copies of these.
    pub(crate) fn of(messages: &[Message]) -> Self {
        let bytes = messages.iter().map(|it| it.packed.len()).sum();
        let mut packer = Self::with_capacity(messages.len(), bytes);
        for message in messages {
            let start = packer.bytes.len();
            packer.bytes.extend_from_slice(&message.packed);
            packer.end_message(start, message.received_at(), message.publisher());
        }
        packer
    }

    /// Adds a message of these frames, the topic first. Returns the bytes in them.
    #[inline]
    pub(crate) fn add<'a>(
        &mut self,
        received_at: f64,
        publisher: Option<u64>,
        frames: impl IntoIterator<Item = &'a [u8]>,
    ) -> usize {
        let start = self.bytes.len();
        let mut size = 0;
        for frame in frames {
            pack(frame, &mut self.bytes);
            size += frame.len();
        }
        self.end_message(start, received_at, publisher);
        size
    }

    /// How many messages it has.
    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(crate) fn footprint(&self) -> usize {
        self.bytes.capacity() + self.entries.capacity() * size_of::<Entry>()
    }

    /// Each message in memory of its own.
    pub(crate) fn copies(&self) -> Vec<Message> {
        let copy =
            |entry: &Entry| entry.message(Packed::Own(self.bytes[entry.bytes.clone()].into()));
        Vec::from_iter(self.entries.iter().map(copy))
    }

    /// The messages, with no allocation for each. Any of them keeps the memory of all, so they are
    /// for a reader that goes through them and keeps few.
    pub(crate) fn into_shared(self) -> Vec<Message> {
        if u32::try_from(self.bytes.len()).is_err() {
            return self.copies();
        }
        let buffer = Arc::new(self.bytes);
        let share = |entry: &Entry| {
            let bytes = entry.bytes.start as u32..entry.bytes.end as u32;
            entry.message(Packed::Shared(buffer.clone(), bytes))
        };
        Vec::from_iter(self.entries.iter().map(share))
    }

    /// The same messages, sharing memory that holds little else.
    pub(crate) fn compacted(messages: Vec<Message>) -> Vec<Message> {
        let Some(Packed::Shared(first, _)) = messages.first().map(|it| &it.packed) else {
            return Self::of(&messages).into_shared();
        };
        let bytes_in_first = |message: &Message| match &message.packed {
            Packed::Shared(buffer, part) if Arc::ptr_eq(buffer, first) => Some(part.len()),
            _ => None,
        };
        let used: Option<usize> = messages.iter().map(bytes_in_first).sum();
        if used.is_some_and(|used| 2 * used >= first.capacity()) {
            messages
        } else {
            Self::of(&messages).into_shared()
        }
    }

    #[inline]
    fn end_message(&mut self, start: usize, received_at: f64, publisher: Option<u64>) {
        self.entries.push(Entry {
            received_at,
            publisher: publisher.and_then(NonZeroU64::new),
            bytes: start..self.bytes.len(),
        });
    }
}

impl Entry {
    fn message(&self, packed: Packed) -> Message {
        Message::from_packed(self.received_at, self.publisher, packed)
    }
}

#[inline]
fn pack(frame: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(&frame.len().to_ne_bytes());
    out.extend_from_slice(frame);
}

impl Deref for Packed {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Own(bytes) => bytes,
            Self::Shared(buffer, part) => &buffer[part.start as usize..part.end as usize],
        }
    }
}

impl PartialEq for Packed {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl fmt::Debug for Packed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_that_share_their_memory_are_like_any_others() {
        let all: [&[&[u8]]; 4] = [&[b"t", b"1"], &[], &[b"", b"", b"blob"], &[b"u"]];
        let expected = all.map(|frames| Message::new(1.5, frames));
        let mut packer = Packer::default();
        for frames in all {
            packer.add(1.5, None, frames.iter().copied());
        }
        assert_eq!(packer.copies(), expected);
        let shared = packer.into_shared();
        assert_eq!(shared, expected);
        assert_eq!(Packer::of(&shared[1..]).into_shared(), expected[1..]);
    }

    #[test]
    fn a_few_messages_do_not_keep_the_memory_of_many() {
        let many = Packer::of(&vec![Message::new(0.0, &["t", "1"]); 10]).into_shared();
        let is_moved = |part: &[Message]| {
            let compacted = Packer::compacted(part.to_vec());
            assert_eq!(compacted, part);
            compacted[0].topic().as_ptr() != part[0].topic().as_ptr()
        };
        assert!(!is_moved(&many[..9]) && is_moved(&many[..4]));
    }
}
