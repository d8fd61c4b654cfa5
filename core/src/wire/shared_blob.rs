//! Blobs that an agent has left in shared memory, of which only a reference crosses the broker.

use std::sync::LazyLock;

use super::header::{self, Header};
use super::segment::Segment;
use super::{Message, decode, rewrite};
use crate::Value;

const MAGIC: &[u8; 8] = b"MADSSHM1";
const LAYOUT_VERSION: u32 = 1;
const RECORD_BYTES: u64 = 64;
const PAGE_BYTES: u64 = 4096;
const MAX_BLOB_BYTES: u64 = 256 << 20;

impl Message {
    /// Whether it stands for a blob in shared memory.
    pub fn is_reference(&self) -> bool {
        self.declared.is_none() && is_reference(self.parts().next())
    }

    /// For a reference, the message with the blob's bytes in it, as MADS records it. There is none
    /// if the blob is on another computer, is another user's, or has been overwritten.
    pub(crate) fn with_shared_blob(&self) -> Option<Self> {
        let metadata = self.is_reference().then(|| decode(self).payload.ok())??;
        let bytes = read(metadata.get("shm")?)?;
        let plain = rewrite(self, &["shm"], None)?;
        let [topic, head, metadata] = *Vec::from_iter(plain.frames().take(3)) else {
            return None;
        };
        Some(self.with_frames(&[topic, &header::for_inline_blob(head), metadata, &bytes]))
    }
}

/// Whether the frame after a topic announces a blob in shared memory.
pub(crate) fn is_reference(header: Option<&[u8]>) -> bool {
    header
        .and_then(Header::parse)
        .is_some_and(|it| it.shared_memory)
}

/// The reference is from the network, so each of its numbers is checked against the segment's.
fn read(reference: &Value) -> Option<Vec<u8>> {
    static HOST: LazyLock<String> = LazyLock::new(crate::host::token);
    let text = |key: &str| reference.get(key)?.as_str();
    let number = |key: &str| u64::try_from(reference.get(key)?.as_i64()?).ok();
    let slot = number("slot")?;
    let sequence = number("seq")?;
    let size = number("size")?;
    let is_ring = |name: &&str| {
        name.strip_prefix("/mads_")
            .is_some_and(|id| id.len() == 16 && id.bytes().all(|it| it.is_ascii_hexdigit()))
    };
    if text("host")? != *HOST || sequence == 0 || sequence % 2 == 1 || size > MAX_BLOB_BYTES {
        return None;
    }
    let segment = Segment::open(text("seg").filter(is_ring)?)?;
    let head = segment.read(0, RECORD_BYTES)?;
    let word = |at: usize| {
        head[at..]
            .first_chunk()
            .map(|bytes| u64::from_ne_bytes(*bytes))
    };
    let half_word = |at: usize| {
        head[at..]
            .first_chunk()
            .map(|bytes| u32::from_ne_bytes(*bytes))
    };
    let slots = u64::from(half_word(12)?);
    let slot_bytes = word(16)?;
    let stride = slot_bytes.checked_next_multiple_of(PAGE_BYTES)?;
    let data_at = (RECORD_BYTES * (1 + slots)).next_multiple_of(PAGE_BYTES);
    let nonce = String::from_iter(head[48..].iter().map(|byte| format!("{byte:02x}")));
    let is_sound = head.starts_with(MAGIC)
        && half_word(8)? == LAYOUT_VERSION
        && (slots >= 2 && slot_bytes > 0)
        && (word(24)?, word(32)?) == (stride, data_at)
        && slots.checked_mul(stride)?.checked_add(data_at)? <= segment.size()
        && nonce.eq_ignore_ascii_case(text("nonce")?)
        && (slot < slots && size <= slot_bytes);
    let is_current = || {
        segment
            .read(RECORD_BYTES * (1 + slot), 8)
            .is_some_and(|counter| counter == sequence.to_ne_bytes())
    };
    // The producer does not wait for readers, so the copy counts only if the slot is the same after
    // it.
    if !is_sound || !is_current() {
        return None;
    }
    let copy = segment.read(data_at + slot * stride, size)?;
    is_current().then_some(copy)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::Write as _;

    use super::*;

    #[test]
    fn only_a_reference_that_agrees_with_its_segment_is_read() {
        let id = format!("{:08x}7e57b10b", std::process::id());
        let mut file = tempfile::Builder::new()
            .prefix(&format!("mads_{id}"))
            .rand_bytes(0)
            .tempfile_in("/dev/shm")
            .unwrap();
        let mut ring = [&MAGIC[..], &1_u32.to_ne_bytes(), &2_u32.to_ne_bytes()].concat();
        ring.extend(
            [10, 4096, 4096, 0, !0, !0]
                .map(u64::to_ne_bytes)
                .as_flattened(),
        );
        ring.resize(128, 0);
        ring.extend(6_u64.to_ne_bytes());
        ring.resize(8192, 0);
        ring.extend(b"picture");
        ring.resize(12_288, 0);
        file.write_all(&ring).unwrap();
        let right = serde_json::json!({"seg": format!("/mads_{id}"), "slot": 1, "seq": 6, "size": 7, "nonce": "F".repeat(32), "host": crate::host::token()});
        let resolved = |key: &str, value: serde_json::Value| {
            let mut reference = right.clone();
            reference[key] = value;
            let metadata =
                rmp_serde::to_vec(&serde_json::json!({"w": 2, "shm": reference})).unwrap();
            Message::new(
                5.0,
                &[&b"cam"[..], b"MADS\x01\x01\x00\x03\0\0\0\0", &metadata, b""],
            )
            .with_shared_blob()
        };
        let inline = Message::new(
            5.0,
            &[
                &b"cam"[..],
                b"MADS\x01\x01\x00\x01\0\0\0\0",
                b"\x81\xa1w\x02",
                b"picture",
            ],
        );
        assert_eq!(resolved("size", 7.into()), Some(inline));
        let outside = format!("/../shm/mads_{id}");
        for (key, value) in [
            ("seq", 4.into()),
            ("slot", 2.into()),
            ("size", 11.into()),
            ("nonce", "".into()),
            ("host", "pi".into()),
            ("seg", outside.into()),
        ] {
            assert_eq!(resolved(key, value), None, "{key}");
        }
        file.as_file().set_len(8200).unwrap();
        assert_eq!(resolved("size", 7.into()), None);
    }
}
