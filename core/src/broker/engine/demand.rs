//! What publishers are told to send: each prefix that a subscriber or the tap wants.

use std::collections::BTreeMap;

use bytes::Bytes;

use crate::topic::Topic;
use crate::zmtp::codec::put_subscription;
use crate::zmtp::frame::MAX_HEADER_BYTES;

/// What the name and the header of a command add to its prefix.
const OVERHEAD_BYTES: usize = 10 + MAX_HEADER_BYTES;

#[derive(Default)]
pub(super) struct Demand {
    /// Each prefix as publishers know it, and how many want it.
    wanted: BTreeMap<Topic, usize>,
    bytes: usize,
    peak_bytes: usize,
    /// What publishers have yet to be told.
    changes: Vec<(bool, Topic)>,
    /// All of it, for a new publisher: as messages, and as commands.
    whole: [Option<Bytes>; 2],
}

impl Demand {
    /// Returns whether publishers need to know.
    pub(super) fn change(&mut self, is_on: bool, prefix: &[u8]) -> bool {
        let prefix = Topic::from(crate::sockets::safe_prefix(prefix));
        let count = self.wanted.entry(prefix.clone()).or_default();
        *count = count.saturating_add_signed(if is_on { 1 } else { -1 });
        if *count != usize::from(is_on) {
            return false;
        }
        let bytes = prefix.as_bytes().len() + OVERHEAD_BYTES;
        if is_on {
            self.bytes += bytes;
            self.peak_bytes = self.peak_bytes.max(self.bytes);
        } else {
            self.bytes -= bytes;
            self.wanted.remove(&prefix);
        }
        self.changes.push((is_on, prefix));
        self.whole = Default::default();
        true
    }

    /// The most that telling all of it has ever taken.
    pub(super) fn peak_bytes(&self) -> usize {
        self.peak_bytes
    }

    /// The changes since the last call, as messages and as commands.
    pub(super) fn take_changes(&mut self) -> Option<[Bytes; 2]> {
        let changes = Some(std::mem::take(&mut self.changes)).filter(|it| !it.is_empty())?;
        Some(
            [false, true].map(|as_commands| {
                encode(changes.iter().map(|(is_on, it)| (*is_on, it)), as_commands)
            }),
        )
    }

    pub(super) fn whole(&mut self, as_commands: bool) -> Bytes {
        let make = || encode(self.wanted.keys().map(|prefix| (true, prefix)), as_commands);
        self.whole[usize::from(as_commands)]
            .get_or_insert_with(make)
            .clone()
    }
}

fn encode<'a>(changes: impl Iterator<Item = (bool, &'a Topic)>, as_commands: bool) -> Bytes {
    let mut out = Vec::new();
    for (is_on, prefix) in changes {
        put_subscription(&mut out, is_on, prefix.as_bytes(), as_commands);
    }
    out.into()
}
