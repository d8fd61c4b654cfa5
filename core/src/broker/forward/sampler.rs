//! Picks the few messages whose publisher is worth looking up.

pub(super) const SLOTS: usize = 256;
const FIRST_MESSAGES: u32 = 64;
/// With more topics than slots every message would look new.
const MAX_SAMPLES: u32 = 256;

/// Says yes to the first messages, so that publishers who share a topic are all noticed, and then
/// once for each topic, so that a slow topic is noticed beside a fast one.
pub(super) struct Sampler {
    seen: [u32; SLOTS],
    samples: u32,
}

impl Default for Sampler {
    fn default() -> Self {
        Self {
            seen: [0; SLOTS],
            samples: 0,
        }
    }
}

impl Sampler {
    pub(super) fn picks(&mut self, topic: &[u8]) -> bool {
        // A collision only delays a sample.
        let hash: u32 = hash(topic);
        let is_unseen: bool =
            std::mem::replace(&mut self.seen[hash as usize % SLOTS], hash) != hash;
        let is_picked: bool = self.samples
            < if is_unseen {
                MAX_SAMPLES
            } else {
                FIRST_MESSAGES
            };
        self.samples += u32::from(is_picked);
        is_picked
    }
}

/// Of the end of a name alone, which is where names differ.
pub(super) fn hash(topic: &[u8]) -> u32 {
    let tail: &[u8] = &topic[topic.len().saturating_sub(16)..];
    (tail.iter()).fold(1, |hash: u32, &byte| {
        hash.wrapping_mul(31).wrapping_add(byte.into())
    })
}
