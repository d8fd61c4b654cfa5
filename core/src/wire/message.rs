//! A message as it crossed the wire.

use std::num::NonZeroU64;
use std::sync::Arc;

use super::Format;

const LENGTH_BYTES: usize = size_of::<usize>();

/// The frames of one message, undecoded, and when it arrived. Cloning is cheap.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    received_at: f64,
    publisher: Option<NonZeroU64>,
    /// What the user says that its last frame is.
    pub(super) declared: Option<Format>,
    /// Its place among the messages of its source, in a store. Many can have one time of arrival.
    pub(crate) order: u32,
    /// Each frame after its length: one allocation, and none of libzmq's.
    packed: Arc<[u8]>,
}

/// Appends a frame in the form that [`Message::from_packed`] takes.
pub(crate) fn pack_frame(packed: &mut Vec<u8>, frame: &[u8]) {
    packed.extend_from_slice(&frame.len().to_ne_bytes());
    packed.extend_from_slice(frame);
}

impl Message {
    /// A message of these frames, the topic first.
    pub fn new(received_at: f64, frames: &[impl AsRef<[u8]>]) -> Self {
        let size = frames
            .iter()
            .map(|frame| LENGTH_BYTES + frame.as_ref().len());
        let mut packed: Vec<u8> = Vec::with_capacity(size.sum());
        for frame in frames {
            pack_frame(&mut packed, frame.as_ref());
        }
        Self::from_packed(received_at, None, &packed)
    }

    /// The same arrival with other frames.
    pub(super) fn with_frames(&self, frames: &[&[u8]]) -> Self {
        Self {
            publisher: self.publisher,
            ..Self::new(self.received_at, frames)
        }
    }

    pub(crate) fn from_packed(
        received_at: f64,
        publisher: Option<NonZeroU64>,
        packed: &[u8],
    ) -> Self {
        Self {
            received_at,
            publisher,
            declared: None,
            order: 0,
            packed: packed.into(),
        }
    }

    /// When it arrived, in seconds since the Unix epoch.
    pub fn received_at(&self) -> f64 {
        self.received_at
    }

    /// The id of the connection that it came over, if it is from a broker's tap.
    pub fn publisher(&self) -> Option<u64> {
        self.publisher.map(NonZeroU64::get)
    }

    /// Every frame, the topic first.
    pub fn frames(&self) -> impl Iterator<Item = &[u8]> {
        let mut rest: &[u8] = &self.packed;
        std::iter::from_fn(move || {
            let (length, after) = rest.split_first_chunk::<LENGTH_BYTES>()?;
            let (frame, after) = after.split_at_checked(usize::from_ne_bytes(*length))?;
            rest = after;
            Some(frame)
        })
    }

    /// The first frame, unless that is the only one, and is declared to be the payload or looks
    /// like JSON.
    pub fn topic(&self) -> &[u8] {
        self.frames()
            .next()
            .filter(|_| self.has_topic())
            .unwrap_or_default()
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

    pub(super) fn has_topic(&self) -> bool {
        let mut frames = self.frames();
        let looks_like_payload = frames.next().is_some_and(crate::topic::is_payload);
        (self.declared.is_none() && !looks_like_payload) || frames.next().is_some()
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
