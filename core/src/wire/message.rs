//! A message as it crossed the wire.

use std::num::NonZeroU64;

use super::Format;
use super::packed::Packed;

/// The frames of one message, undecoded, and when it arrived. Cloning is cheap.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    received_at: f64,
    publisher: Option<NonZeroU64>,
    /// What the user says that its last frame is.
    pub(super) declared: Option<Format>,
    /// Its time was written by whoever measured it, as in a table's row, so no network has moved it.
    pub(crate) has_own_time: bool,
    /// Its place among the messages of its source, in a store. Many can have one time of arrival.
    pub(crate) order: u32,
    pub(super) packed: Packed,
}

impl Message {
    /// A message of these frames, the topic first.
    pub fn new(received_at: f64, frames: &[impl AsRef<[u8]>]) -> Self {
        Self::from_packed(received_at, None, Packed::of(frames))
    }

    /// The same arrival with other frames.
    pub(super) fn with_frames(&self, frames: &[&[u8]]) -> Self {
        Self {
            publisher: self.publisher,
            has_own_time: self.has_own_time,
            ..Self::new(self.received_at, frames)
        }
    }

    pub(super) fn from_packed(
        received_at: f64,
        publisher: Option<NonZeroU64>,
        packed: Packed,
    ) -> Self {
        Self {
            received_at,
            publisher,
            declared: None,
            has_own_time: false,
            order: 0,
            packed,
        }
    }

    /// When it arrived, in seconds since the Unix epoch.
    pub fn received_at(&self) -> f64 {
        self.received_at
    }

    pub(crate) fn set_received_at(&mut self, time: f64) {
        self.received_at = time;
    }

    /// The id of the connection that it came over, if it is from a broker's tap.
    pub fn publisher(&self) -> Option<u64> {
        self.publisher.map(NonZeroU64::get)
    }

    /// Every frame, the topic first.
    pub fn frames(&self) -> impl Iterator<Item = &[u8]> {
        self.packed.frames()
    }

    /// The first frame, unless that is the only one, and is declared to be the payload or looks
    /// like JSON.
    #[inline]
    pub fn topic(&self) -> &[u8] {
        if self.has_topic() {
            self.frames().next().unwrap_or_default()
        } else {
            &[]
        }
    }

    /// The frames after the topic.
    pub fn parts(&self) -> impl Iterator<Item = &[u8]> {
        self.frames().skip(self.has_topic().into())
    }

    /// Says that its last frame is just that, as programs other than MADS's send it. With none,
    /// it is in one of MADS's forms.
    pub(crate) fn declare(&mut self, format: Option<Format>) {
        self.declared = format;
    }

    #[inline]
    pub(super) fn has_topic(&self) -> bool {
        let mut frames = self.frames();
        let first = frames.next();
        frames.next().is_some()
            || (self.declared.is_none() && !first.is_some_and(crate::topic::is_payload))
    }

    /// The bytes in all its frames.
    pub fn size(&self) -> usize {
        self.frames().map(<[u8]>::len).sum()
    }

    /// The memory that keeping it costs, with the allocator's share.
    pub(crate) fn footprint(&self) -> usize {
        // A queue has up to twice the room that it uses.
        self.packed.len() + 2 * size_of::<Self>() + 32
    }
}
