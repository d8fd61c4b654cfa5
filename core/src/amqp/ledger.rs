//! Which deliveries of a named queue wait for their reader's confirmation.

use std::collections::{BTreeMap, HashMap, VecDeque};

/// Messages are numbered from 1, in the order in which the reader gets them.
#[derive(Debug, Default)]
pub(super) struct Ledger {
    count: u64,
    /// By number, each unacknowledged message of this connection.
    open: BTreeMap<u64, Entry>,
    open_bytes: usize,
    /// By digest, the numbers of the messages that an earlier connection left unacknowledged.
    orphans: HashMap<u64, VecDeque<u64>>,
}

#[derive(Debug)]
struct Entry {
    tag: u64,
    digest: u64,
    bytes: usize,
}

impl Ledger {
    /// Returns whether the reader has yet to get this message.
    pub(super) fn add(
        &mut self,
        tag: u64,
        digest: u64,
        bytes: usize,
        is_redelivered: bool,
    ) -> bool {
        // The server sends all redeliveries before any new message.
        if !is_redelivered && !self.orphans.is_empty() {
            self.orphans = HashMap::new();
        }
        let known = self.orphans.get_mut(&digest).and_then(VecDeque::pop_front);
        self.count += u64::from(known.is_none());
        self.open
            .insert(known.unwrap_or(self.count), Entry { tag, digest, bytes });
        self.open_bytes += bytes;
        known.is_none()
    }

    /// The tags to acknowledge, once the reader has confirmed all but its last `unconfirmed`.
    pub(crate) fn settle(&mut self, unconfirmed: u64) -> Vec<u64> {
        let rest = self
            .open
            .split_off(&(self.count.saturating_sub(unconfirmed) + 1));
        let settled = std::mem::replace(&mut self.open, rest);
        self.open_bytes -= settled.values().map(|it| it.bytes).sum::<usize>();
        settled.into_values().map(|it| it.tag).collect()
    }

    /// The connection has ended, so the server will send the open ones again under new tags.
    pub(crate) fn forget_tags(&mut self) {
        self.open_bytes = 0;
        for (number, Entry { digest, .. }) in std::mem::take(&mut self.open).into_iter().rev() {
            self.orphans.entry(digest).or_default().push_front(number);
        }
    }

    pub(super) fn open_messages(&self) -> usize {
        self.open.len()
    }

    pub(super) fn open_bytes(&self) -> usize {
        self.open_bytes
    }

    pub(super) fn has_begun(&self) -> bool {
        self.count > 0
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.open.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_confirmed_is_acknowledged_and_nothing_is_read_twice() {
        let mut ledger = Ledger::default();
        assert!((1..=3).all(|tag| ledger.add(tag, 7, 10, false)));
        assert_eq!(ledger.settle(2), [1]);
        assert_eq!((ledger.open_messages(), ledger.open_bytes()), (2, 20));
        ledger.forget_tags();
        assert_eq!(
            [11, 12, 13].map(|tag| ledger.add(tag, 7, 10, true)),
            [false, false, true]
        );
        assert_eq!(
            (ledger.settle(1), ledger.settle(0)),
            (vec![11, 12], vec![13])
        );
        assert_eq!(ledger.open_bytes(), 0);
    }
}
